//! Short lists of weights, such as a word's counts under its tags.

/// Smoothing gives a word no new tag or refinement whose probability would be below this.
pub const LEAST_PROB: f64 = 0.02;
/// The factor on that bound where tags are fine, since each part of speech then has dozens.
pub const FOR_FINE_TAGS: f64 = 0.1;

/// A sparse vector: (position, weight) pairs, sorted by position.
pub type Weights = Vec<(usize, f64)>;

/// The sum of the weights at each position.
pub fn merged(weights: impl Iterator<Item = (usize, f64)>) -> Weights {
    let mut weights = weights.collect();
    merge(&mut weights);
    weights
}

pub fn merge(weights: &mut Weights) {
    weights.sort_by_key(|&(at, _)| at);
    weights.dedup_by(|next, kept| {
        let same = next.0 == kept.0;
        if same {
            kept.1 += next.1;
        }
        same
    });
}

pub fn total<T>(weights: &[(T, f64)]) -> f64 {
    weights.iter().map(|(_, weight)| weight).sum()
}

pub fn normalized(mut weights: Weights) -> Weights {
    let total = total(&weights);
    weights.iter_mut().for_each(|(_, weight)| *weight /= total);
    weights
}

/// The least probability that is kept in a distribution whose largest is `likeliest`. In a large
/// tag set even that may be small, so everything within a factor of ten of it is kept.
pub fn least_kept(likeliest: f64) -> f64 {
    LEAST_PROB.min(likeliest / 10.0)
}

/// A distribution without its long tail.
pub fn pruned(mut probs: Weights) -> Weights {
    let least = least_kept(probs.iter().map(|&(_, prob)| prob).fold(0.0, f64::max));
    probs.retain(|&(_, prob)| prob >= least);
    normalized(probs)
}
