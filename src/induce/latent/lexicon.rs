//! The subtags of each word, as a factored lexicon.
//!
//! A word's distribution over subtags comes from its expected counts, smoothed towards the
//! distribution of all rare words. A word that was never seen under a tag gets the rare words'
//! distribution, and so does a class of unknown words.

use rustc_hash::FxHashMap;

use super::corpus::Corpus;
use super::thinning::Member;
use crate::Grammar;
use crate::blocks::numbers;
use crate::grammar::lexicon::WordTag;
use crate::grammar::{Item, Symbol, WordChoices};
use crate::names::Id;
use crate::rows::Rows;

/// A word's own weight under a subtag is dropped if it is below this fraction of what the prior
/// gives it.
const LEAST_OWN: f32 = 0.2;

/// The factored lexicon of all members' subtags. `subtags_of` gives the finished grammar's symbols
/// for a tag. Each word is smoothed towards the subtags of rare words with the pseudo-count
/// `smoothing`.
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
                        // This is not rounded, so that the member has exactly the probabilities
                        // that it would have alone.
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

/// Rounds an estimate to two or three digits, which is all that it is good to. Saved files then
/// compress well.
fn rounded(weight: f32) -> f32 {
    f32::from_bits((weight.to_bits() + 0x8000) & !0xffff)
}
