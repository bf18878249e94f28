//! How many words a pass over the chart reads at once.
//!
//! A pass reads either one word or up to [`LANES`]. Both add the terms of every sum in the same
//! order, so a sentence gets exactly the same result either way.

use pulp::Simd;

use super::weights::{LANES, Weight};
use crate::semiring::Semiring;

/// The first lane of a vector's second half.
pub const LATE: usize = LANES / 2;

/// The spans that a pass fills together: they have one start, and a lane for each end.
pub trait Packing<W: Weight> {
    /// The weights of one symbol over those spans.
    type Vector: Semiring + Copy;

    /// The same packing, for vectors that are known to be zero in the lanes before [`LATE`].
    type Late: Packing<W, Vector = Self::Vector>;

    /// The weight in one lane.
    fn get(vector: &Self::Vector, lane: usize) -> W;
    /// Sets the weight in one lane.
    fn put(weight: W, vector: &mut Self::Vector, lane: usize);
    /// `sum` + `weight` × `vector`.
    fn mul_add(simd: impl Simd, sum: Self::Vector, weight: W, vector: Self::Vector)
    -> Self::Vector;
}

/// A pass over one word.
pub struct OneEnd;

impl<W: Weight> Packing<W> for OneEnd {
    type Vector = W;
    type Late = Self;

    #[inline(always)]
    fn get(vector: &W, _: usize) -> W {
        *vector
    }
    #[inline(always)]
    fn put(weight: W, vector: &mut W, _: usize) {
        *vector = weight;
    }
    #[inline(always)]
    fn mul_add(simd: impl Simd, sum: W, weight: W, vector: W) -> W {
        W::mul_add(simd, sum, weight, vector)
    }
}

/// A pass over as many words as there are SIMD lanes, or fewer. Products skip the lanes before
/// `FIRST`.
pub struct ManyEnds<const FIRST: usize = 0>;

impl<W: Weight, const FIRST: usize> Packing<W> for ManyEnds<FIRST> {
    type Vector = W::Vector;
    type Late = ManyEnds<LATE>;

    #[inline(always)]
    fn get(vector: &W::Vector, lane: usize) -> W {
        W::get(vector, lane)
    }
    #[inline(always)]
    fn put(weight: W, vector: &mut W::Vector, lane: usize) {
        weight.put(vector, lane);
    }
    #[inline(always)]
    fn mul_add(simd: impl Simd, sum: W::Vector, weight: W, vector: W::Vector) -> W::Vector {
        W::mul_add_lanes::<_, FIRST>(simd, sum, weight.splat(), vector)
    }
}
