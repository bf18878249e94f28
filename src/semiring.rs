//! The semirings: the kinds of weight that the chart's one recurrence can compute with.
//!
//! | type | a sum over derivations gives |
//! |---|---|
//! | `f64` | their probability |
//! | [`Wide`] | the same, with no underflow |
//! | [`Best`] | the log probability of the best |
//! | [`Rounded`] | a tight upper bound on that, in 16 or 32 bits |
//! | [`Count`] | how many there are |
//!
//! [`Lanes`] runs the same arithmetic on one weight or on a vector of them.

mod best;
mod count;
mod lanes;
mod wide;

pub use best::{Best, Cost16, Cost32, Rounded};
pub use count::Count;
pub use lanes::{Lanes, Single, Vectorized};
pub use wide::Wide;

/// A cycle this close to weight 1 counts as divergent: its sum would be mostly rounding error.
const CYCLE_MARGIN: f64 = 1e-9;

/// A commutative semiring.
pub trait Semiring: Clone + Send + Sync + 'static {
    /// The weight of no derivation.
    fn zero() -> Self;
    /// The weight of the derivation that uses no rule.
    fn one() -> Self;
    /// Whether this is [`Semiring::zero`].
    fn is_zero(&self) -> bool;
    /// Adds the weight of an alternative derivation.
    fn add(&mut self, other: &Self);
    /// The weight of a derivation that has both parts.
    fn mul(&self, other: &Self) -> Self;
    /// Adds the weight of an alternative that has the two parts `a` and `b`.
    #[inline(always)]
    fn add_product(&mut self, a: &Self, b: &Self) {
        self.add(&a.mul(b));
    }
}

/// A closed semiring: one in which the sum over any number of turns round a cycle is defined. It
/// can also represent a rule's probability.
pub trait Closed: Semiring {
    /// The weight of a rule with this probability.
    fn from_prob(prob: f64) -> Self;
    /// 1 + x + x² + …, or `None` if that diverges.
    fn star(&self) -> Option<Self>;
}

/// A weight that stands for a probability.
pub trait Probability: Semiring + Copy {
    /// The natural logarithm of the probability.
    fn ln(self) -> f64;
}

impl Semiring for f64 {
    #[inline(always)]
    fn zero() -> Self {
        0.0
    }
    #[inline(always)]
    fn one() -> Self {
        1.0
    }
    #[inline(always)]
    fn is_zero(&self) -> bool {
        *self == 0.0
    }
    #[inline(always)]
    fn add(&mut self, other: &Self) {
        *self += other;
    }
    #[inline(always)]
    fn mul(&self, other: &Self) -> Self {
        self * other
    }
}

impl Closed for f64 {
    fn from_prob(prob: f64) -> Self {
        prob
    }
    fn star(&self) -> Option<Self> {
        (*self < 1.0 - CYCLE_MARGIN).then(|| 1.0 / (1.0 - self))
    }
}

impl Probability for f64 {
    #[inline]
    fn ln(self) -> f64 {
        f64::ln(self)
    }
}
