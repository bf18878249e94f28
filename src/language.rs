//! What induction needs to know of a language, behind one trait.
//!
//! A [`Language`] marks trees with features and binarizes them, and answers the lexicon's
//! questions about its tags. All estimation is in [`crate::induce`], and is the same for every
//! language. To add one, implement the trait in a module here and list it in [`LANGUAGES`].
//!
//! `labels` and `inflections` are for all languages to use.

mod english;
mod inflections;
mod labels;
mod universal;

pub use english::WRITING as ENGLISH_WRITING;
pub use inflections::{Inflections, Lemma};
pub use labels::show_features;

use std::sync::Arc;

use crate::features::Features;
use crate::grammar::lexicon::ClassOptions;
use crate::parallel::Job;
use crate::tree::transform::Transform;
use crate::tree::{Cleaning, Treebank};
use crate::writing::{Usage, Writing};
use crate::{Error, Result};

/// The languages, by the names that users give them.
pub const LANGUAGES: [(&str, &dyn Language); 2] =
    [("english", &english::English), ("universal", &universal::Universal)];

/// The language of this name.
pub fn named(name: &str) -> Result<&'static dyn Language> {
    let found = LANGUAGES.iter().find(|language| language.0 == name);
    Ok(found.ok_or_else(|| Error::Input(format!("there is no language '{name}'")))?.1)
}

/// A treebank with fewer distinct words than this may be an English example that happens to lack
/// `the`.
const SMALLEST_VOCABULARY: usize = 200;

/// Learns from the trees' tokens how their language is written. The result is `None` if English's
/// conventions serve: for English, and for small examples that have neither
/// fused words nor ordinals such as `3.`
pub fn writing_of(banks: &[&Treebank]) -> Option<Arc<Writing>> {
    if english::is_english(banks) {
        return None;
    }
    let mut usage = Usage::default();
    for tree in banks.iter().flat_map(|bank| bank.iter()) {
        usage.add(&tree.leaves().collect::<Vec<_>>());
    }
    let mut writing = usage.writing(&ENGLISH_WRITING);
    universal::learn_fused_words(banks, &mut writing);
    let has_own_rules = writing.has_ordinals || !writing.fused.is_empty();
    (has_own_rules || usage.distinct_tokens() >= SMALLEST_VOCABULARY).then(|| Arc::new(writing))
}

/// The conventions of a grammar for speech, learned from trees that are still as they were written.
pub fn writing_for_speech(banks: &[&Treebank]) -> Writing {
    let written = writing_of(banks).map_or_else(|| ENGLISH_WRITING.clone(), Arc::unwrap_or_clone);
    let trees = banks.iter().flat_map(|bank| bank.iter());
    written.for_speech(trees.map(|tree| tree.leaves().collect()))
}

/// A language, as one style of treebank annotates it.
pub trait Language: Sync {
    /// What is removed from the trees before [`Language::mark`] sees them.
    fn cleaning(&self) -> Cleaning {
        Cleaning::default()
    }

    /// Binary trees whose labels are refined by features. The given trees have one root label, no
    /// crossing branches, and each word alone under a tag. `labels::Labeller` makes the new labels.
    fn mark(&self, bank: &Treebank, context: Context, job: &Job) -> Result<Treebank>;

    /// Groups of features that pass through a rule independently of the other groups, so that a
    /// combination of them that the trees lack may still get a rule.
    fn independent_features(&self) -> Vec<Vec<&str>>;

    /// Fails if a treebank is annotated in another style, judging by its `tags` and by all its
    /// `labels`.
    fn check_labels(&self, tags: &[&str], labels: &[&str]) -> Result<()>;

    /// Whether a tag is of an open class, so that words may get it that were never seen with it.
    fn is_open_class(&self, tag: &str, features: &Features) -> bool;

    /// Whether a known word may get an open-class tag with these features that it was never seen with.
    fn admits(&self, _word: &str, _tag: &str, _features: &Features) -> bool {
        true
    }

    /// Whether a tag is that of proper names, whose capitals are part of their spelling.
    fn is_proper_name(&self, tag: &str) -> bool;

    /// Whether morphology divides the tags so finely that the trees show few of a word's tags.
    /// Words then borrow the tags of similar words, and far less likely ones.
    fn has_fine_tags(&self) -> bool {
        false
    }

    /// How finely unknown words are classed.
    fn word_classes(&self) -> ClassOptions {
        ClassOptions::default()
    }

    /// The subcategorization frames that every verb keeps, however unlikely they are for it.
    fn basic_frames(&self) -> &[&str] {
        &[]
    }

    /// Reads the text of a user's dictionary of inflections. `file` names it in errors.
    fn read_dictionary(&self, _text: &str, file: &str) -> Result<Inflections> {
        Err(Error::Input(format!("{file}: this language takes no dictionary of inflections")))
    }

    /// Whether a dictionary shows that a word cannot have a tag.
    fn rules_out(&self, _dictionary: &Inflections, _word: &str, _tag: &str) -> bool {
        false
    }

    /// The lemmas of the trees' words, given with their tags, for when there is no dictionary.
    fn guess_inflections(&self, _tagged: &[(&str, &str)]) -> Inflections {
        Inflections::default()
    }
}

/// The Markovization that marked labels get, in addition to the language's features.
#[derive(Clone, Copy, Debug)]
pub struct Context {
    /// How many of its children a helper names; `None` for all.
    pub horizontal: Option<usize>,
    /// How many levels a phrase's label names, its own included: 1 means no parent.
    pub vertical: usize,
    /// Whether labels keep their function tags.
    pub keeps_functions: bool,
}

/// [`Language::mark`] as a step of a pipeline.
pub struct Marking<'a>(pub &'a dyn Language, pub Context);

impl Transform for Marking<'_> {
    fn apply(&self, bank: &Treebank, job: &Job) -> Result<Treebank> {
        self.0.mark(bank, self.1, job)
    }
}
