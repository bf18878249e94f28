//! A probability, with its firm part and perhaps with entropies.

use crate::semiring::{Closed, Semiring};

/// The weight of a set of derivations, with `E` entropies.
///
/// Single precision keeps twice as much of the chart in the cache, and its rounding is far below
/// what pruning loses. Its range is enough, since no weight is kept that has a tiny share.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Weight<const E: usize> {
    /// Σ p(d), over the derivations d.
    pub(super) mass: f32,
    /// The same sum, over only the derivations that a narrower beam would have kept.
    pub(super) firm: f32,
    /// −Σ p(d) log₂ p(d), as in the entropy semiring. The entries differ only in the entropy that
    /// they give to the symbols still to come.
    pub(super) bits: [f32; E],
}

impl<const E: usize> Weight<E> {
    /// The weight of derivations that have this total probability, and these means of −log₂ p(d).
    #[inline(always)]
    pub fn new(mass: f32, mean_bits: [f32; E]) -> Self {
        Self { mass, firm: mass, bits: mean_bits.map(|bits| bits * mass) }
    }

    /// This weight, with its firm part set to zero unless `is_firm`.
    #[inline(always)]
    pub(super) fn firm_if(self, is_firm: bool) -> Self {
        Self { firm: self.firm * f32::from(u8::from(is_firm)), ..self }
    }
}

impl<const E: usize> Semiring for Weight<E> {
    #[inline(always)]
    fn zero() -> Self {
        Self { mass: 0.0, firm: 0.0, bits: [0.0; E] }
    }
    #[inline(always)]
    fn one() -> Self {
        Self { mass: 1.0, firm: 1.0, bits: [0.0; E] }
    }
    #[inline(always)]
    fn is_zero(&self) -> bool {
        self.mass == 0.0
    }
    #[inline(always)]
    fn add(&mut self, other: &Self) {
        let mut sum = *self;
        sum.mass += other.mass;
        sum.firm += other.firm;
        for at in 0..E {
            sum.bits[at] += other.bits[at];
        }
        *self = sum;
    }
    #[inline(always)]
    fn mul(&self, other: &Self) -> Self {
        // Adding a product with zero gives all the numbers the same formula, so that the compiler
        // computes them in one vector register.
        let zero = if E == 0 { -0.0 } else { self.mass * 0.0 };
        let mut bits = [0.0; E];
        for at in 0..E {
            bits[at] = self.bits[at] * other.mass + self.mass * other.bits[at];
        }
        Self { mass: self.mass * other.mass + zero, firm: self.firm * other.firm + zero, bits }
    }
}

impl<const E: usize> Closed for Weight<E> {
    #[inline(always)]
    fn from_prob(prob: f64) -> Self {
        let bits =
            if E > 0 && prob > 0.0 { -(prob as f32).max(f32::MIN_POSITIVE).log2() } else { 0.0 };
        Self::new(prob as f32, [bits; E])
    }
    fn star(&self) -> Option<Self> {
        let mass = f64::from(self.mass).star()? as f32;
        Some(Self::new(mass, self.bits.map(|bits| bits * mass)))
    }
}
