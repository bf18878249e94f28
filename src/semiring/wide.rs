//! Probabilities that cannot underflow.

use std::f64::consts::LN_2;

use super::{Closed, Probability, Semiring};

const BIAS: i64 = 1023;
const FRACTION_BITS: u32 = 52;
/// The exponent of zero. It is far below any real exponent, yet two of them can be added without
/// overflow.
const ZERO_EXPONENT: i64 = i64::MIN / 4;

/// A non-negative number with the precision of an `f64` and a 64-bit exponent.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Wide {
    // The exponent comes first so that the derived order is the numeric one.
    exponent: i64,
    /// From 1 up to 2, or 0.
    fraction: f64,
}

/// Two to a power of at most 1023; zero where that would be subnormal.
#[inline(always)]
fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(((exponent + BIAS).max(0) as u64) << FRACTION_BITS)
}

impl Wide {
    /// `value` times two to the `exponent`, for a `value` that is zero or normal.
    #[inline(always)]
    fn scaled(value: f64, exponent: i64) -> Self {
        let shift = (value.to_bits() >> FRACTION_BITS) as i64 - BIAS;
        Self {
            exponent: if value == 0.0 { ZERO_EXPONENT } else { exponent + shift },
            fraction: value * power_of_two(-shift),
        }
    }

    #[inline(always)]
    fn add_scaled(&mut self, value: f64, exponent: i64) {
        let top = self.exponent.max(exponent);
        let mine = self.fraction * power_of_two(self.exponent - top);
        *self = Self::scaled(mine + value * power_of_two(exponent - top), top);
    }

    /// The nearest `f64`, which may be zero or infinite.
    #[inline]
    pub fn to_f64(self) -> f64 {
        let exponent = self.exponent.clamp(-2 * BIAS, 2 * BIAS);
        self.fraction * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2)
    }

    /// One over a number that is not zero.
    #[inline]
    pub fn recip(self) -> Self {
        Self::scaled(1.0 / self.fraction, -self.exponent)
    }
}

impl From<f64> for Wide {
    #[inline]
    fn from(value: f64) -> Self {
        // Moving towards 1 first keeps the largest and the subnormal numbers exact.
        let shift = if value < 1.0 { 64 } else { -64 };
        Self::scaled(value * power_of_two(shift), -shift)
    }
}

impl Semiring for Wide {
    #[inline(always)]
    fn zero() -> Self {
        Self { exponent: ZERO_EXPONENT, fraction: 0.0 }
    }
    #[inline(always)]
    fn one() -> Self {
        Self { exponent: 0, fraction: 1.0 }
    }
    #[inline(always)]
    fn is_zero(&self) -> bool {
        self.fraction == 0.0
    }
    #[inline(always)]
    fn add(&mut self, other: &Self) {
        self.add_scaled(other.fraction, other.exponent);
    }
    #[inline(always)]
    fn mul(&self, other: &Self) -> Self {
        Self::scaled(self.fraction * other.fraction, self.exponent + other.exponent)
    }
    #[inline(always)]
    fn add_product(&mut self, a: &Self, b: &Self) {
        self.add_scaled(a.fraction * b.fraction, a.exponent + b.exponent);
    }
}

impl Closed for Wide {
    fn from_prob(prob: f64) -> Self {
        prob.into()
    }
    fn star(&self) -> Option<Self> {
        self.to_f64().star().map(Self::from)
    }
}

impl Probability for Wide {
    #[inline]
    fn ln(self) -> f64 {
        self.fraction.ln() + self.exponent as f64 * LN_2
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_f64_in_its_range() {
        let values = [0.0, 5e-324, 1e-150, 0.3, 1.0, 7.5, 1e150];
        for a in values {
            assert_eq!(Wide::from(a).to_f64(), a);
            for b in values {
                let mut sum = Wide::from(0.25);
                sum.add_product(&a.into(), &b.into());
                assert_eq!(sum.to_f64(), 0.25 + a * b);
                assert_eq!(Wide::from(a) < Wide::from(b), a < b);
            }
        }
    }

    #[test]
    fn goes_on_below_it() {
        let tiny = (0..100).fold(Wide::one(), |product, _| product.mul(&1e-300.into()));
        let mut twice = Wide::zero();
        twice.add(&tiny);
        twice.add(&tiny);
        assert!((twice.ln() - (100.0 * 1e-300f64.ln() + LN_2)).abs() < 1e-9);
        assert!((twice.mul(&tiny.recip()).to_f64() - 2.0).abs() < 1e-15);
    }
}
