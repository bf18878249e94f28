//! The same arithmetic on one weight or on a SIMD vector of them.

use std::marker::PhantomData;

use bytemuck::{cast_slice, cast_slice_mut, pod_read_unaligned};
use pulp::Simd;

use super::{Best, Cost16, Cost32, Count, Semiring, Wide};

/// Arithmetic on vectors of [`Lanes::COUNT`] independent weights.
pub trait Lanes: Copy {
    /// The weight in one lane.
    type Scalar: Semiring;
    /// One weight for each lane.
    type Vector: Clone;
    /// The number of lanes.
    const COUNT: usize;

    /// Scalars as vectors. The slice must be aligned, as a [`crate::simd::Buffer`] is.
    fn vectors(scalars: &mut [Self::Scalar]) -> &mut [Self::Vector];
    /// Vectors as scalars.
    fn scalars(vectors: &[Self::Vector]) -> &[Self::Scalar];
    /// Vectors as scalars, to write to.
    fn scalars_mut(vectors: &mut [Self::Vector]) -> &mut [Self::Scalar];
    /// The vector that begins a slice, which need not be aligned.
    fn load(self, scalars: &[Self::Scalar]) -> Self::Vector;
    /// The same weight in every lane.
    fn splat(self, weight: &Self::Scalar) -> Self::Vector;
    /// [`Semiring::add`] in each lane.
    fn add(self, sum: &mut Self::Vector, other: &Self::Vector);
    /// [`Semiring::mul`] in each lane.
    fn mul(self, a: &Self::Vector, b: &Self::Vector) -> Self::Vector;
    /// [`Semiring::add_product`] in each lane.
    fn add_product(self, sum: &mut Self::Vector, a: &Self::Vector, b: &Self::Vector);

    /// Zero in every lane.
    #[inline(always)]
    fn zero(self) -> Self::Vector {
        self.splat(&Self::Scalar::zero())
    }

    /// Writes a vector at the beginning of a slice, which need not be aligned.
    #[inline(always)]
    fn store(self, scalars: &mut [Self::Scalar], vector: &Self::Vector) {
        let lanes = Self::scalars(std::slice::from_ref(vector));
        scalars[..Self::COUNT].clone_from_slice(lanes);
    }

    /// The sum of some vectors, lane by lane.
    #[inline(always)]
    fn sum(self, vectors: &[Self::Vector]) -> Self::Vector {
        let (pairs, last) = vectors.as_chunks::<2>();
        let (mut even, mut odd) = (last.first().cloned().unwrap_or(self.zero()), self.zero());
        for [first, second] in pairs {
            self.add(&mut even, first);
            self.add(&mut odd, second);
        }
        self.add(&mut even, &odd);
        even
    }

    /// Sets every vector to zero.
    #[inline(always)]
    fn clear(self, vectors: &mut [Self::Vector]) {
        for vector in vectors {
            *vector = self.zero();
        }
    }

    /// Adds `weight` times `vector` to `sum`.
    #[inline(always)]
    fn add_scaled(self, sum: &mut Self::Vector, weight: &Self::Scalar, vector: &Self::Vector) {
        self.add_product(sum, &self.splat(weight), vector);
    }

    /// Whether every lane is zero.
    #[inline(always)]
    fn is_zero(self, vector: &Self::Vector) -> bool {
        // No early exit, so that this is one vector comparison.
        Self::scalars(std::slice::from_ref(vector))
            .iter()
            .fold(true, |all, lane| all & lane.is_zero())
    }
}

/// A weight that has vector arithmetic under each instruction set. Some weights have just one lane.
pub trait Vectorized: Semiring {
    /// Its arithmetic under one instruction set.
    type Lanes<S: Simd>: Lanes<Scalar = Self>;
    /// Returns that arithmetic. Having an `S` proves that the processor supports the instruction
    /// set.
    fn lanes<S: Simd>(simd: S) -> Self::Lanes<S>;
}

/// One lane of any weight.
pub struct Single<W>(PhantomData<W>);

impl<W> Default for Single<W> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<W> Clone for Single<W> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<W> Copy for Single<W> {}

impl<W: Semiring> Lanes for Single<W> {
    type Scalar = W;
    type Vector = W;
    const COUNT: usize = 1;

    #[inline(always)]
    fn vectors(scalars: &mut [W]) -> &mut [W] {
        scalars
    }
    #[inline(always)]
    fn scalars(vectors: &[W]) -> &[W] {
        vectors
    }
    #[inline(always)]
    fn scalars_mut(vectors: &mut [W]) -> &mut [W] {
        vectors
    }
    #[inline(always)]
    fn load(self, scalars: &[W]) -> W {
        scalars[0].clone()
    }
    #[inline(always)]
    fn splat(self, weight: &W) -> W {
        weight.clone()
    }
    #[inline(always)]
    fn add(self, sum: &mut W, other: &W) {
        sum.add(other);
    }
    #[inline(always)]
    fn mul(self, a: &W, b: &W) -> W {
        a.mul(b)
    }
    #[inline(always)]
    fn add_product(self, sum: &mut W, a: &W, b: &W) {
        sum.add_product(a, b);
    }
    #[inline(always)]
    fn add_scaled(self, sum: &mut W, weight: &W, vector: &W) {
        sum.add_product(weight, vector);
    }
}

macro_rules! one_lane {
    ($($weight:ty),*) => {$(
        impl Vectorized for $weight {
            type Lanes<S: Simd> = Single<Self>;
            #[inline(always)]
            fn lanes<S: Simd>(_: S) -> Single<Self> {
                Single::default()
            }
        }
    )*};
}

one_lane!(Best, Count, Wide);

/// Vectors of one kind of weight, under the instruction set `S`.
#[derive(Clone, Copy)]
pub struct Vectors<W, S>(S, PhantomData<W>);

/// Implements [`Vectorized`] and [`Lanes`] for a weight. The items passed in are its arithmetic.
macro_rules! many_lanes {
    ($weight:ty, $vector:ident, $count:ident, $($arithmetic:item)*) => {
        impl Vectorized for $weight {
            type Lanes<S: Simd> = Vectors<Self, S>;
            #[inline(always)]
            fn lanes<S: Simd>(simd: S) -> Vectors<Self, S> {
                Vectors(simd, PhantomData)
            }
        }

        impl<S: Simd> Lanes for Vectors<$weight, S> {
            type Scalar = $weight;
            type Vector = S::$vector;
            const COUNT: usize = S::$count;

            #[inline(always)]
            fn vectors(scalars: &mut [$weight]) -> &mut [S::$vector] {
                cast_slice_mut(scalars)
            }
            #[inline(always)]
            fn scalars(vectors: &[S::$vector]) -> &[$weight] {
                cast_slice(vectors)
            }
            #[inline(always)]
            fn scalars_mut(vectors: &mut [S::$vector]) -> &mut [$weight] {
                cast_slice_mut(vectors)
            }
            #[inline(always)]
            fn load(self, scalars: &[$weight]) -> S::$vector {
                pod_read_unaligned(cast_slice(&scalars[..Self::COUNT]))
            }
            $(#[inline(always)] $arithmetic)*
        }
    };
}

many_lanes! {
    f64, f64s, F64_LANES,
    fn splat(self, weight: &f64) -> S::f64s {
        self.0.splat_f64s(*weight)
    }
    fn add(self, sum: &mut S::f64s, other: &S::f64s) {
        *sum = self.0.add_f64s(*sum, *other);
    }
    fn mul(self, a: &S::f64s, b: &S::f64s) -> S::f64s {
        self.0.mul_f64s(*a, *b)
    }
    fn add_product(self, sum: &mut S::f64s, a: &S::f64s, b: &S::f64s) {
        *sum = self.0.mul_add_e_f64s(*a, *b, *sum);
    }
}

many_lanes! {
    Cost16, u16s, U16_LANES,
    fn splat(self, weight: &Cost16) -> S::u16s {
        self.0.splat_u16s(weight.0)
    }
    fn add(self, sum: &mut S::u16s, other: &S::u16s) {
        *sum = self.0.min_u16s(*sum, *other);
    }
    fn mul(self, a: &S::u16s, b: &S::u16s) -> S::u16s {
        // The compiler makes this one saturating addition, which `pulp` has no portable name for.
        self.0.add_u16s(*a, self.0.min_u16s(*b, self.0.xor_u16s(*a, self.zero())))
    }
    fn add_product(self, sum: &mut S::u16s, a: &S::u16s, b: &S::u16s) {
        self.add(sum, &self.mul(a, b));
    }
}

many_lanes! {
    Cost32, u32s, U32_LANES,
    fn splat(self, weight: &Cost32) -> S::u32s {
        self.0.splat_u32s(weight.0)
    }
    fn add(self, sum: &mut S::u32s, other: &S::u32s) {
        *sum = self.0.min_u32s(*sum, *other);
    }
    fn mul(self, a: &S::u32s, b: &S::u32s) -> S::u32s {
        self.0.min_u32s(self.0.add_u32s(*a, *b), self.zero())
    }
    fn add_product(self, sum: &mut S::u32s, a: &S::u32s, b: &S::u32s) {
        self.add(sum, &self.0.add_u32s(*a, *b));
    }
}
