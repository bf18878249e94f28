//! Viterbi weights: the best alternative wins.

use bytemuck::{Pod, Zeroable};

use super::{CYCLE_MARGIN, Closed, Probability, Semiring};

/// The natural log of the best derivation's probability.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Best(pub f64);

impl Semiring for Best {
    #[inline(always)]
    fn zero() -> Self {
        Self(f64::NEG_INFINITY)
    }
    #[inline(always)]
    fn one() -> Self {
        Self(0.0)
    }
    #[inline(always)]
    fn is_zero(&self) -> bool {
        self.0 == f64::NEG_INFINITY
    }
    #[inline(always)]
    fn add(&mut self, other: &Self) {
        // One instruction, where `f64::max` must also handle NaN.
        self.0 = if self.0 > other.0 { self.0 } else { other.0 };
    }
    #[inline(always)]
    fn mul(&self, other: &Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl Closed for Best {
    fn from_prob(prob: f64) -> Self {
        Self(prob.ln())
    }
    fn star(&self) -> Option<Self> {
        (self.0 < -CYCLE_MARGIN).then(Self::one)
    }
}

impl Probability for Best {
    #[inline]
    fn ln(self) -> f64 {
        self.0
    }
}

/// A log probability rounded up to a whole number of units.
///
/// Sums of these integers are exact. So at any sentence length, a chart of them overestimates a
/// derivation by less than one unit for each weight in it. A weight below the range becomes the
/// semiring's zero. No log weight is positive, so every part of a derivation within the range is
/// within it too.
pub trait Rounded: Probability + Pod {
    /// The resolution, in nats.
    const UNIT: f64;
    /// The least log weight that can be represented.
    const RANGE: f64;

    /// Rounds up a weight whose probability is at most 1.
    fn above(weight: &Best) -> Self;
}

/// The number of units by which a log probability is below zero, in 16 bits.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Cost16(pub(super) u16);

/// The number of units by which a log probability is below zero, in 32 bits.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Cost32(pub(super) u32);

macro_rules! cost {
    ($cost:ident, $most:expr, $units_a_nat:expr) => {
        impl Rounded for $cost {
            const UNIT: f64 = 1.0 / $units_a_nat;
            const RANGE: f64 = (1.0 - $most as f64) * Self::UNIT;

            fn above(weight: &Best) -> Self {
                Self((-weight.0 / Self::UNIT).min($most as f64) as _)
            }
        }

        impl Semiring for $cost {
            #[inline(always)]
            fn zero() -> Self {
                Self($most)
            }
            #[inline(always)]
            fn one() -> Self {
                Self(0)
            }
            #[inline(always)]
            fn is_zero(&self) -> bool {
                self.0 == $most
            }
            #[inline(always)]
            fn add(&mut self, other: &Self) {
                self.0 = self.0.min(other.0);
            }
            #[inline(always)]
            fn mul(&self, other: &Self) -> Self {
                Self(self.0.saturating_add(other.0).min($most))
            }
        }

        impl Probability for $cost {
            #[inline]
            fn ln(self) -> f64 {
                if self.is_zero() { f64::NEG_INFINITY } else { f64::from(self.0) * -Self::UNIT }
            }
        }
    };
}

cost!(Cost16, u16::MAX, 256.0);
// SIMD has no saturating addition in 32 bits, so the largest cost is low enough that two can be
// added without overflow.
cost!(Cost32, u32::MAX / 2, 262_144.0);
