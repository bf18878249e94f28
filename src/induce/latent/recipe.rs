//! How long EM runs and how much it is smoothed, for each kind of treebank.

use super::model::Smoothing;
use crate::Grammar;

/// The settings of training that the user does not choose.
#[derive(Clone, Copy)]
pub struct Recipe {
    /// EM iterations after a split, and after a merge.
    pub iterations: [usize; 2],
    pub smoothing: Smoothing,
}

/// For phrase-structure trees. Stopping EM early is one more guard against overfitting. The numbers
/// were tuned on held-out training trees of GUM, for single grammars and ensembles alike. The choice
/// between the last two candidates was made on the development sets of GUM and CRAFT.
const PHRASES: Recipe = Recipe {
    iterations: [9, 8],
    smoothing: Smoothing {
        rules: 15.0,
        common_rules: 0.03,
        words: 15.0,
        drop: 0.01,
        negligible: 1e-4,
    },
};

/// For a treebank so large that it is read in batches, or that its rare rules are pooled. Batches
/// need more iterations, and the common rules are well attested.
const LARGE: Recipe = Recipe {
    iterations: [25, 8],
    smoothing: Smoothing { rules: 40.0, common_rules: 0.0, words: 10.0, ..PHRASES.smoothing },
};

/// Morphology leaves a dependency grammar with rarer rules and words, which must keep more of their
/// own counts. The numbers were chosen on held-out training trees in three languages.
const DEPENDENCIES: Recipe =
    Recipe { smoothing: Smoothing { rules: 10.0, words: 5.0, ..LARGE.smoothing }, ..LARGE };

impl Recipe {
    /// The recipe for splitting the symbols of `base`.
    pub fn of(base: &Grammar, is_large: bool) -> Self {
        match (base.derives_dependencies(), is_large) {
            (true, _) => DEPENDENCIES,
            (false, true) => LARGE,
            (false, false) => PHRASES,
        }
    }
}
