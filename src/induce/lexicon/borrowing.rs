//! Giving a word tags that it was never seen with.
//!
//! With c the counts of a word w, and a tag T:
//!
//! ```text
//! P(T | w) = (c(T, w) + α Q(T | w)) / (c(w) + α)
//! ```
//!
//! For a word seen once, Q is the distribution of tags in its class of unknown words. For a
//! commoner word that would lend too freely, and [`Borrowing`] has the two ways to hold it back.

use super::entries::{Entries, Entry};
use super::paradigms::Paradigms;
use super::tags::Tags;
use crate::induce::weights::{
    FOR_FINE_TAGS, LEAST_PROB, Weights, merged, normalized, pruned, total,
};

/// How many uses' worth of trust a word puts in the tags that it borrows.
pub const ALPHA: f64 = 0.5;
/// The part of its one use that a word seen once lends to other tags. An unknown token counts as
/// this many uses, and no known word counts as fewer.
const LEAST_USES: f64 = ALPHA / (1.0 + ALPHA);
/// A name such as *Will* is also its lower-case word at the start of a sentence, as often as this
/// part of that word's uses.
const AS_FIRST_WORD: f64 = 0.03;

/// Which tags a word may borrow.
pub enum Borrowing<'a> {
    /// Without paradigms, the trees must tell. Each use after the first moves Q towards the tags
    /// of words with the same tags, so that a past tense may be a participle but hardly a noun.
    /// For each tag T', this holds P(T | T'). The number scales the least probability of a new tag.
    FromSimilarWords(Vec<Weights>, f64),
    /// With a language, related tags come from the word's paradigm. So Q stays that of the class,
    /// less the closed classes and what the dictionary rules out.
    FromOpenClasses { entries: &'a Entries, tags: &'a Tags<'a>, paradigms: &'a Paradigms<'a> },
}

impl<'a> Borrowing<'a> {
    pub fn new(
        entries: &'a Entries,
        tags: &'a Tags<'a>,
        paradigms: Option<&'a Paradigms<'a>>,
        has_fine_tags: bool,
    ) -> Self {
        match paradigms {
            _ if has_fine_tags => {
                Self::FromSimilarWords(companions(entries, tags.len()), FOR_FINE_TAGS)
            }
            Some(paradigms) => Self::FromOpenClasses { entries, tags, paradigms },
            None => Self::FromSimilarWords(companions(entries, tags.len()), 1.0),
        }
    }

    /// A word's counts by tag after borrowing, given the tags of its class.
    pub fn with_borrowed(&self, text: &str, entry: &Entry, of_class: &Weights) -> Weights {
        let count = total(&entry.counts);
        // The more often a word was seen, the likelier a new tag must be.
        let least = LEAST_PROB * count.max(1.0).sqrt();
        let (mut lent, mut as_first_word) = (of_class.clone(), Weights::new());
        match self {
            Self::FromSimilarWords(..) if count <= 1.0 => {}
            Self::FromSimilarWords(companions, scale) => {
                for &(tag, seen) in &entry.counts {
                    let weight = |prob: f64| prob * seen * (count - 1.0) / count;
                    lent.extend(companions[tag].iter().map(|&(other, prob)| (other, weight(prob))));
                }
                lent = normalized(merged(lent.into_iter()));
                lent.retain(|&(_, prob)| prob >= scale * least);
            }
            Self::FromOpenClasses { entries, tags, paradigms } => {
                lent.retain(|&(tag, prob)| {
                    prob >= least && tags[tag].is_open && !paradigms.rules_out(text, tag)
                });
                let lower = text.to_lowercase();
                if let Some(Entry { counts, .. }) = entries.get(&lower).filter(|_| lower != text) {
                    let common = counts.iter().filter(|it| it.1 > LEAST_PROB * total(counts));
                    as_first_word.extend(common.map(|&(tag, count)| (tag, AS_FIRST_WORD * count)));
                }
            }
        }
        // A form that only its paradigm supplies has less than one use, and borrows less too.
        let lent = lent.into_iter().map(|(tag, prob)| (tag, ALPHA * count.min(1.0) * prob));
        let probs = normalized(merged(entry.counts.iter().copied().chain(lent)));
        let counts = probs.into_iter().map(|(tag, prob)| (tag, count.max(LEAST_USES) * prob));
        if as_first_word.is_empty() {
            counts.collect()
        } else {
            merged(counts.chain(as_first_word))
        }
    }
}

/// P(T | T') for each tag T': the tags of the words that have it, among words seen more than once.
fn companions(entries: &Entries, tags: usize) -> Vec<Weights> {
    let mut votes = vec![Weights::new(); tags];
    for (.., Entry { by_tag, .. }) in entries.iter().filter(|it| it.2.uses() > 1.0) {
        for (tag, part) in normalized(by_tag.clone()) {
            votes[tag].extend(by_tag.iter().map(|&(other, _)| (other, part)));
        }
    }
    votes.into_iter().map(|votes| pruned(normalized(merged(votes.into_iter())))).collect()
}
