//! Any language, in dependency trees with the tags and features of Universal Dependencies.
//! docs/dependencies.md describes the grammars.
//!
//! | file | job |
//! |---|---|
//! | `sentence` | A tree's words with their arcs and morphology |
//! | `agreement` | Learns which features agree across which relations |
//! | `marking` | Binarizes from each head outwards, and carries features between the words that agree |
//! | `fused` | Learns the words that are written as one, such as French *au* |

mod agreement;
mod fused;
mod marking;
mod sentence;

pub use fused::learn_fused_words;

use crate::Result;
use crate::features::Features;
use crate::grammar::lexicon::ClassOptions;
use crate::language::{Context, Language};
use crate::parallel::Job;
use crate::tree::labels::Cut;
use crate::tree::{Cleaning, Treebank};

/// The universal tags of function words. Any other tag is taken to be of an open class.
const CLOSED_CLASSES: [&str; 8] = ["ADP", "AUX", "CCONJ", "DET", "PART", "PRON", "PUNCT", "SCONJ"];

pub struct Universal;

impl Language for Universal {
    /// A dependency tree has no traces, and a hyphen in its labels marks no function tag.
    fn cleaning(&self) -> Cleaning {
        let cut = Cut { functions: false, indices: false };
        Cleaning { traces: false, cut, metadata: false, ..Cleaning::default() }
    }

    fn mark(&self, bank: &Treebank, context: Context, job: &Job) -> Result<Treebank> {
        marking::mark(&bank.join_gaps(job)?, context, job)
    }

    fn independent_features(&self) -> Vec<Vec<&str>> {
        vec![vec!["Number"], vec!["Gender"], vec!["Person"], vec!["Case"]]
    }

    /// Marking has checked the shape of the trees, and any tags and relations will do.
    fn check_labels(&self, _tags: &[&str], _labels: &[&str]) -> Result<()> {
        Ok(())
    }

    fn is_open_class(&self, tag: &str, _features: &Features) -> bool {
        !CLOSED_CLASSES.contains(&tag)
    }

    fn is_proper_name(&self, tag: &str) -> bool {
        tag == "PROPN"
    }

    fn has_fine_tags(&self) -> bool {
        true
    }

    fn word_classes(&self) -> ClassOptions {
        ClassOptions { longest_suffix: 6, suffix_support: 4, parent_weight: 6.0, uses_stems: true }
    }
}
