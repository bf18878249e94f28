//! How many words a pass over the chart reads at once.
//!
//! Both ways take the terms of every sum in the same order, so a sentence gets the same bits in either.

use pulp::Simd;

use super::weights::Weight;
use crate::semiring::Semiring;

/// The spans that a pass fills together: they have one start, and a lane for each end.
pub trait Packing<W: Weight> {
    /// The weights of one symbol over those spans.
    type Vector: Semiring + Copy;

    /// The weight in one lane.
    fn get(vector: &Self::Vector, lane: usize) -> W;
    /// Changes that weight.
    fn put(weight: W, vector: &mut Self::Vector, lane: usize);
    /// `sum` + `weight` × `vector`.
    fn mul_add(simd: impl Simd, sum: Self::Vector, weight: W, vector: Self::Vector)
    -> Self::Vector;
}

/// One word.
pub struct OneEnd;

impl<W: Weight> Packing<W> for OneEnd {
    type Vector = W;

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

/// As many words as there are SIMD lanes, or fewer.
pub struct ManyEnds;

impl<W: Weight> Packing<W> for ManyEnds {
    type Vector = W::Vector;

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
        W::mul_add_lanes(simd, sum, weight.splat(), vector)
    }
}
