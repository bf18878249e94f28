//! The subtags of each word, as a factored lexicon.
//!
//! A word's subtags are those that it was seen under, smoothed towards those of all rare words.
//! A word never seen under a tag, and a class of unknown words, have only those of rare words.

use rustc_hash::FxHashMap;

use super::corpus::Corpus;
use super::thinning::Member;
use crate::Grammar;
use crate::blocks::numbers;
use crate::grammar::lexicon::WordTag;
use crate::grammar::{Item, Symbol, WordChoices};
use crate::names::Id;
use crate::rows::Rows;

/// A word's own weight under a subtag is left out below this part of what the prior gives it.
const LEAST_OWN: f32 = 0.2;

/// The words of the members' subtags. `subtags_of` gives the finished grammar's symbols for a tag.
/// Each word gets `smoothing` uses' worth of the subtags of rare words.
pub fn word_choices(
    base: &Grammar,
    corpus: &Corpus,
    members: &[Member],
    smoothing: f32,
    subtags_of: impl Fn(usize) -> Vec<Symbol>,
) -> WordChoices {
    let (mut subtags, mut tags) = (Rows::default(), vec![None; base.symbols.len()]);
    let mut seen = FxHashMap::default();
    let models = |category: usize| members.iter().map(move |member| &member.subsymbols[category]);
    for (category, tag) in
        corpus.categories.iter().enumerate().filter(|(_, tag)| !tag.words.is_empty())
    {
        tags[tag.base.index()] = Some((subtags.len(), category));
        let priors = models(category).flat_map(|it| &numbers(&it.prior)[..it.paths.len()]);
        subtags.push(subtags_of(category).into_iter().zip(priors.copied()));
        if models(category).any(|it| it.paths.len() > 1) {
            let words = tag.words.iter().enumerate();
            seen.extend(words.map(|(at, &(word, count))| ((category, word), (at, count as f32))));
        }
    }
    let lexical = base.rules.iter().filter_map(|rule| match rule.rhs[..] {
        [Item::Word(word)] if rule.prob as f32 > 0.0 => {
            Some((word.index(), (tags[rule.lhs.index()]?, word, rule.prob)))
        }
        _ => None,
    });
    let mut own = Rows::default();
    let entries = Rows::grouped(base.words.len(), lexical).map(|&((tag, category), word, prob)| {
        let mut shared = 1.0;
        if let Some(&(at, count)) = seen.get(&(category, Some(word))) {
            shared = rounded(smoothing / (count + smoothing));
            let mut first = 0;
            for it in models(category) {
                let uses = numbers(&it.word_counts[at * it.runs()..]);
                for place in 0..it.paths.len() {
                    let weight = uses[place] / (count + smoothing);
                    if it.paths.len() == 1 {
                        // Not rounded, so that the member is just what it would be alone.
                        own.add((first, 1.0 - shared));
                    } else if weight > LEAST_OWN * shared * numbers(&it.prior)[place] {
                        own.add((first + place as u16, rounded(weight)));
                    }
                }
                first += it.paths.len() as u16;
            }
        }
        own.end_row();
        WordTag { tag: tag as u32, prob: prob as f32, shared }
    });
    WordChoices::factored(subtags, entries, own)
}

/// An estimate to two or three digits, which is all that it has. Saved files then compress well.
fn rounded(weight: f32) -> f32 {
    f32::from_bits((weight.to_bits() + 0x8000) & !0xffff)
}
