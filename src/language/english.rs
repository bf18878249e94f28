//! English, in the labels of the Penn Treebank. docs/english.md has the tables of its features.
//!
//! | file | job |
//! |---|---|
//! | `marking` | Runs the seven steps below on each tree, and writes it out binarized |
//! | `sentence`, `values` | The tree that the steps work on, and the features of one node |
//! | `words` | 1. Classes of function words, and the gender of nouns |
//! | `structure` | 2. Heads, subjects, verb forms and the kinds of phrases |
//! | `gaps` | 3. Filler-gap dependencies |
//! | `dummies` | 4. Dummy subjects and their predicates |
//! | `subcategorization` | 5. The frames of verbs, and the clauses that nouns and adjectives take |
//! | `polarity` | 6. Negative polarity items and their licensers |
//! | `percolation` | 7. Agreement in number and gender |
//! | `inflections` | Lemmas, from a dictionary or by the rules of spelling |
//! | `writing` | Abbreviations, clitics and the other conventions of written English |
//! | `lists` | Reads the word lists, which are the `.txt` files |

mod dummies;
mod gaps;
mod inflections;
mod lists;
mod marking;
mod percolation;
mod polarity;
mod sentence;
mod structure;
mod subcategorization;
mod values;
mod words;
mod writing;

pub use writing::{WRITING, is_english};

use crate::features::Features;
use crate::language::{Context, Inflections, Language};
use crate::parallel::Job;
use crate::tree::labels::Cut;
use crate::tree::{Cleaning, Treebank};
use crate::{Error, Result};

/// How the tags of the open classes begin.
const OPEN_CLASSES: [&str; 9] = ["NN", "VB", "JJ", "RB", "CD", "FW", "UH", "SYM", "ADD"];

pub struct English;

impl Language for English {
    /// Marking uses traces, indices and function tags, and then removes them itself.
    fn cleaning(&self) -> Cleaning {
        Cleaning {
            traces: false,
            cut: Cut { functions: false, indices: false },
            ..Cleaning::default()
        }
    }

    fn mark(&self, bank: &Treebank, context: Context, job: &Job) -> Result<Treebank> {
        marking::mark(bank, context, job)
    }

    fn independent_features(&self) -> Vec<Vec<&str>> {
        vec![
            vec!["number", "agrees", "gender", "asks"],
            vec!["gap"],
            vec!["polarity"],
            vec!["subject"],
        ]
    }

    fn check_labels(&self, tags: &[&str], labels: &[&str]) -> Result<()> {
        let has = |names: &[&str], prefix| names.iter().any(|name| name.starts_with(prefix));
        let problem =
            "the features and inflections of English need Penn labels, such as VP and VBD";
        if has(tags, "VB") && has(labels, "VP") {
            Ok(())
        } else {
            Err(Error::Input(problem.into()))
        }
    }

    /// A tag with a `kind` is that of a listed class of function words.
    fn is_open_class(&self, tag: &str, features: &Features) -> bool {
        features.get("kind").is_none() && OPEN_CLASSES.iter().any(|open| tag.starts_with(open))
    }

    fn admits(&self, word: &str, tag: &str, features: &Features) -> bool {
        words::fits(word, tag, features)
    }

    fn is_proper_name(&self, tag: &str) -> bool {
        tag.starts_with("NNP")
    }

    fn basic_frames(&self) -> &[&str] {
        &["none", "NP", "PP"]
    }

    fn read_dictionary(&self, text: &str, file: &str) -> Result<Inflections> {
        inflections::read_agid(text, file)
    }

    fn rules_out(&self, dictionary: &Inflections, word: &str, tag: &str) -> bool {
        inflections::rules_out(dictionary, word, tag)
    }

    fn guess_inflections(&self, tagged: &[(&str, &str)]) -> Inflections {
        inflections::guess(tagged)
    }
}
