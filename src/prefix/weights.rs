//! The semirings that the left-to-right recurrence runs in, and their vector forms.

use std::f64::consts::LN_2;

use bytemuck::{cast_slice, pod_read_unaligned};
use pulp::Simd;

use crate::semiring::{Best, Closed, Probability, Semiring, Wide};

/// The number of words that one pass reads. Two AVX2 registers measured better than one.
pub const LANES: usize = 8;

/// A weight that the chart can hold.
pub trait Weight: Closed + Copy {
    /// [`LANES`] weights, laid out so that SIMD instructions can take them as they are.
    type Vector: Semiring + Copy;

    /// This weight in every lane.
    fn splat(self) -> Self::Vector;
    /// The weight in one lane.
    fn get(vector: &Self::Vector, lane: usize) -> Self;
    /// Puts this weight in one lane.
    fn put(self, vector: &mut Self::Vector, lane: usize);

    /// `sum` + `a` × `b`, with the instructions of `S`.
    #[inline(always)]
    fn mul_add<S: Simd>(_: S, mut sum: Self, a: Self, b: Self) -> Self {
        sum.add_product(&a, &b);
        sum
    }

    /// [`Weight::mul_add`] in each lane, with the same rounding. The lanes of `b` before `FIRST`
    /// must be zero.
    #[inline(always)]
    fn mul_add_lanes<S: Simd, const FIRST: usize>(
        _: S,
        mut sum: Self::Vector,
        a: Self::Vector,
        b: Self::Vector,
    ) -> Self::Vector {
        sum.add_product(&a, &b);
        sum
    }
}

/// A weight that sums probabilities, and so is a cheaper form of an [`Exact`] one.
pub trait Mass: Weight {
    /// Converts from an [`Exact`] weight, keeping as much as this type can hold.
    fn narrowed(exact: Exact) -> Self;
    /// Converts to an [`Exact`] weight. A type without entropy gives zero bits.
    fn widened(self) -> Exact;
    /// False once a number has overflowed.
    fn is_finite(self) -> bool;
    /// The probability times `factor`, where the product is in the range of a double.
    fn mass_times(self, factor: Wide) -> f64;
}

/// One number for each lane.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Lanes<T>([T; LANES]);

impl<T: Semiring + Copy> Semiring for Lanes<T> {
    #[inline(always)]
    fn zero() -> Self {
        Self([T::zero(); LANES])
    }
    #[inline(always)]
    fn one() -> Self {
        Self([T::one(); LANES])
    }
    #[inline(always)]
    fn is_zero(&self) -> bool {
        // No early exit, so that this is one vector comparison.
        self.0.iter().fold(true, |all, lane| all & lane.is_zero())
    }
    #[inline(always)]
    fn add(&mut self, other: &Self) {
        for lane in 0..LANES {
            self.0[lane].add(&other.0[lane]);
        }
    }
    #[inline(always)]
    fn mul(&self, other: &Self) -> Self {
        let mut product = *self;
        for lane in 0..LANES {
            product.0[lane] = self.0[lane].mul(&other.0[lane]);
        }
        product
    }
}

macro_rules! one_number {
    ($weight:ty $(, $more:item)*) => {
        impl Weight for $weight {
            type Vector = Lanes<Self>;
            #[inline(always)]
            fn splat(self) -> Self::Vector {
                Lanes([self; LANES])
            }
            #[inline(always)]
            fn get(vector: &Self::Vector, lane: usize) -> Self {
                vector.0[lane]
            }
            #[inline(always)]
            fn put(self, vector: &mut Self::Vector, lane: usize) {
                vector.0[lane] = self;
            }
            $($more)*
        }
    };
}

one_number!(Wide);
one_number!(Ceiling);
one_number!(Best);
one_number!(
    f64,
    #[inline(always)]
    fn mul_add<S: Simd>(_: S, sum: f64, a: f64, b: f64) -> f64 {
        // A processor without vectors may lack fused multiply-add, and emulating it is very slow.
        if S::F64_LANES > 1 { a.mul_add(b, sum) } else { a * b + sum }
    },
    #[inline(always)]
    fn mul_add_lanes<S: Simd, const FIRST: usize>(
        simd: S,
        sum: Lanes<f64>,
        a: Lanes<f64>,
        b: Lanes<f64>,
    ) -> Lanes<f64> {
        let mut result = sum;
        let vector =
            |lanes: &Lanes<f64>, at| pod_read_unaligned(cast_slice(&lanes.0[at..][..S::F64_LANES]));
        for at in (FIRST / S::F64_LANES..LANES / S::F64_LANES).map(|at| at * S::F64_LANES) {
            let part = simd.mul_add_e_f64s(vector(&a, at), vector(&b, at), vector(&sum, at));
            result.0[at..][..S::F64_LANES].copy_from_slice(cast_slice(&[part]));
        }
        result
    }
);

impl Mass for f64 {
    fn narrowed(exact: Exact) -> Self {
        exact.mass.to_f64()
    }
    fn widened(self) -> Exact {
        Exact::constant(self.into())
    }
    fn is_finite(self) -> bool {
        f64::is_finite(self)
    }
    fn mass_times(self, factor: Wide) -> f64 {
        self * factor.to_f64()
    }
}

/// The entropy semiring (Eisner 2002; Hwa 2004), over numbers or vectors of them.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Expected<T> {
    /// Σ p(d), over derivations d.
    pub mass: T,
    /// −Σ p(d) log₂ p(d).
    pub bits: T,
}

/// Entropy weights that cannot underflow.
pub type Exact = Expected<Wide>;

impl<T: Semiring> Semiring for Expected<T> {
    #[inline(always)]
    fn zero() -> Self {
        Self { mass: T::zero(), bits: T::zero() }
    }
    #[inline(always)]
    fn one() -> Self {
        Self { mass: T::one(), bits: T::zero() }
    }
    #[inline(always)]
    fn is_zero(&self) -> bool {
        self.mass.is_zero()
    }
    #[inline(always)]
    fn add(&mut self, other: &Self) {
        self.mass.add(&other.mass);
        self.bits.add(&other.bits);
    }
    #[inline(always)]
    fn mul(&self, other: &Self) -> Self {
        let mut bits = self.mass.mul(&other.bits);
        bits.add_product(&self.bits, &other.mass);
        Self { mass: self.mass.mul(&other.mass), bits }
    }
}

impl<T: Closed + From<f64>> Closed for Expected<T> {
    fn from_prob(prob: f64) -> Self {
        let surprisal = if prob > 0.0 && prob < 1.0 { -prob.log2() } else { 0.0 };
        Self { mass: prob.into(), bits: T::from(prob).mul(&surprisal.into()) }
    }
    fn star(&self) -> Option<Self> {
        let mass = self.mass.star()?;
        Some(Self { bits: self.bits.mul(&mass).mul(&mass), mass })
    }
}

impl<T: Weight + From<f64>> Weight for Expected<T> {
    type Vector = Expected<T::Vector>;
    #[inline(always)]
    fn splat(self) -> Self::Vector {
        Expected { mass: self.mass.splat(), bits: self.bits.splat() }
    }
    #[inline(always)]
    fn get(vector: &Self::Vector, lane: usize) -> Self {
        Self { mass: T::get(&vector.mass, lane), bits: T::get(&vector.bits, lane) }
    }
    #[inline(always)]
    fn put(self, vector: &mut Self::Vector, lane: usize) {
        self.mass.put(&mut vector.mass, lane);
        self.bits.put(&mut vector.bits, lane);
    }
    #[inline(always)]
    fn mul_add<S: Simd>(simd: S, sum: Self, a: Self, b: Self) -> Self {
        let mass = T::mul_add(simd, sum.mass, a.mass, b.mass);
        let bits = T::mul_add(simd, sum.bits, a.bits, b.mass);
        // Adding a product with zero gives both halves the same formula, so that the compiler
        // computes them in one vector register.
        Self {
            mass: T::mul_add(simd, mass, a.mass, T::zero()),
            bits: T::mul_add(simd, bits, a.mass, b.bits),
        }
    }
    #[inline(always)]
    fn mul_add_lanes<S: Simd, const FIRST: usize>(
        simd: S,
        sum: Self::Vector,
        a: Self::Vector,
        b: Self::Vector,
    ) -> Self::Vector {
        let mass = T::mul_add_lanes::<S, FIRST>(simd, sum.mass, a.mass, b.mass);
        let bits = T::mul_add_lanes::<S, FIRST>(simd, sum.bits, a.bits, b.mass);
        Expected { mass, bits: T::mul_add_lanes::<S, FIRST>(simd, bits, a.mass, b.bits) }
    }
}

impl Mass for Expected<f64> {
    fn narrowed(exact: Exact) -> Self {
        Self { mass: exact.mass.to_f64(), bits: exact.bits.to_f64() }
    }
    fn widened(self) -> Exact {
        Exact { mass: self.mass.into(), bits: self.bits.into() }
    }
    fn is_finite(self) -> bool {
        (self.mass + self.bits).is_finite()
    }
    fn mass_times(self, factor: Wide) -> f64 {
        self.mass.mass_times(factor)
    }
}

impl Mass for Exact {
    fn narrowed(exact: Exact) -> Self {
        exact
    }
    fn widened(self) -> Exact {
        self
    }
    fn is_finite(self) -> bool {
        true
    }
    fn mass_times(self, factor: Wide) -> f64 {
        self.mass.mul(&factor).to_f64()
    }
}

impl Exact {
    /// A set of derivations with this total probability and, among themselves, this entropy.
    pub fn new(mass: Wide, entropy: f64) -> Self {
        if mass.is_zero() {
            return Self::zero();
        }
        let mean = if entropy.is_finite() {
            Wide::from((entropy - mass.ln() / LN_2).max(0.0))
        } else {
            // A true infinity would give NaN when multiplied by zero. 2^(2^45) stands in for it: it
            // still overflows a double after being multiplied by any probability.
            (0..45).fold(Wide::from(2.0), |power, _| power.mul(&power))
        };
        Self { mass, bits: mean.mul(&mass) }
    }

    /// A factor that scales a weight and leaves its [`Exact::mean_bits`] alone.
    pub fn constant(factor: Wide) -> Self {
        Self { mass: factor, bits: Wide::zero() }
    }

    /// The mean of −log₂ p(d), in a set that is not empty.
    pub fn mean_bits(&self) -> f64 {
        quotient(self.bits, self.mass)
    }

    /// The entropy among the derivations, in a set that is not empty.
    pub fn entropy(&self) -> f64 {
        self.mean_bits() + self.mass.ln() / LN_2
    }
}

/// `part / whole`, for a `whole` that is not zero.
pub fn quotient(part: Wide, whole: Wide) -> f64 {
    part.mul(&whole.recip()).to_f64()
}

/// An upper bound on a probability: a double that is rounded up wherever it might underflow.
#[derive(Clone, Copy, Debug)]
pub struct Ceiling(f64);

impl Ceiling {
    /// The least value other than zero. Its square is still a normal number.
    const LEAST: f64 = 1e-150;
}

impl Semiring for Ceiling {
    #[inline(always)]
    fn zero() -> Self {
        Self(0.0)
    }
    #[inline(always)]
    fn one() -> Self {
        Self(1.0)
    }
    #[inline(always)]
    fn is_zero(&self) -> bool {
        self.0 == 0.0
    }
    #[inline(always)]
    fn add(&mut self, other: &Self) {
        self.0 += other.0;
    }
    #[inline(always)]
    fn mul(&self, other: &Self) -> Self {
        let product = self.0 * other.0;
        Self(if product < Self::LEAST && product > 0.0 { Self::LEAST } else { product })
    }
}

impl Closed for Ceiling {
    fn from_prob(prob: f64) -> Self {
        Self::narrowed(prob.widened())
    }
    fn star(&self) -> Option<Self> {
        self.0.star().map(Self)
    }
}

impl Mass for Ceiling {
    fn narrowed(exact: Exact) -> Self {
        Self(if exact.is_zero() { 0.0 } else { exact.mass.to_f64().max(Self::LEAST) })
    }
    fn widened(self) -> Exact {
        self.0.widened()
    }
    fn is_finite(self) -> bool {
        self.0.is_finite()
    }
    fn mass_times(self, factor: Wide) -> f64 {
        self.0.mass_times(factor)
    }
}
