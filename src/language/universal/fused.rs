//! Learning the words that are written as one, from a treebank's multiword tokens.
//!
//! Some spellings are fused in one place and whole in another: French *des* is either *de les* or
//! an article. How a word is cut may depend on no later word, so the word before it must decide.

use std::collections::BTreeMap;

use crate::grammar::lexicon::folded;
use crate::tree::Treebank;
use crate::tree::conllu::Sentence;
use crate::writing::Writing;

/// A spelling must be whole this often, for the tag before it to be taken as evidence.
const LEAST_WHOLE: usize = 20;

/// How often a spelling was whole, and how often it was fused.
type Counts = [usize; 2];

/// The uses of one spelling that is fused somewhere.
#[derive(Default)]
struct Uses<'a> {
    all: Counts,
    /// How often it stood for each list of words.
    readings: BTreeMap<Vec<String>, usize>,
    /// Its counts after each word, and after each tag. Both are empty at the start of a sentence.
    after_word: BTreeMap<String, Counts>,
    after_tag: BTreeMap<&'a str, Counts>,
}

/// Adds the spellings that are fused more often than not, with the places where they are not.
pub fn learn_fused_words(banks: &[&Treebank], writing: &mut Writing) {
    let key = |word: &str| folded(word).to_lowercase();
    let sentences = || {
        let origins = banks.iter().flat_map(|bank| (0..bank.len()).map(|at| bank.origin(at)));
        origins.filter_map(|origin| Sentence::parse(origin?.conllu.as_deref()?).ok())
    };
    let mut spellings = BTreeMap::<String, Uses>::new();
    for sentence in sentences() {
        for (words, token) in &sentence.fused {
            let reading = sentence.words[words.clone()].iter().map(|it| key(it.form())).collect();
            *spellings
                .entry(key(token.form()))
                .or_default()
                .readings
                .entry(reading)
                .or_default() += 1;
        }
    }
    let mut tags = BTreeMap::<String, BTreeMap<&str, usize>>::new();
    for sentence in sentences().take(if spellings.is_empty() { 0 } else { usize::MAX }) {
        for word in &sentence.words {
            *tags.entry(key(word.form())).or_default().entry(word.tag()).or_default() += 1;
        }
        for (words, token) in sentence.tokens() {
            let Some(uses) = spellings.get_mut(&key(token.form())) else { continue };
            let before = words.start.checked_sub(1).map(|at| &sentence.words[at]);
            let (word, tag) = before.map_or(("", ""), |word| (word.form(), word.tag()));
            let is_fused = usize::from(words.len() > 1);
            uses.all[is_fused] += 1;
            uses.after_word.entry(key(word)).or_default()[is_fused] += 1;
            uses.after_tag.entry(tag).or_default()[is_fused] += 1;
        }
    }
    let is_whole = |counts: &Counts| counts[0] > counts[1];
    for (spelling, mut uses) in spellings.into_iter().filter(|it| !is_whole(&it.1.all)) {
        // Each word counts as having been seen once more, as words of its usual tag mostly were.
        for (word, tags) in tags.iter().filter(|_| uses.all[0] >= LEAST_WHOLE) {
            let counts = commonest(tags).and_then(|tag| uses.after_tag.get(tag));
            let is_fused = usize::from(!counts.is_some_and(is_whole));
            uses.after_word.entry(word.clone()).or_default()[is_fused] += 1;
        }
        let places = uses.after_word.iter().filter(|place| is_whole(place.1));
        writing.not_fused.extend(places.map(|(before, _)| format!("{before} {spelling}")));
        writing.fused.extend(commonest(&uses.readings).map(|it| (spelling.clone(), it.clone())));
        writing.mostly_fused.push(spelling);
    }
}

fn commonest<T>(counts: &BTreeMap<T, usize>) -> Option<&T> {
    counts.iter().max_by_key(|it| it.1).map(|it| it.0)
}
