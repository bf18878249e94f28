//! Dividing a word's count under a tag T among the symbols t that refine T.
//!
//! With c the counts of the word w:
//!
//! ```text
//! P(t | T, w) = (c(t, w) + β P(t | T)) / (c(T, w) + β)
//! ```

use super::entries::Entries;
use super::tags::Tags;
use crate::induce::weights::{Weights, merge, merged, normalized, pruned, total};

/// How many uses' worth of trust a word puts in its tag's usual refinements. If this were below
/// borrowing's α, an unknown word could be likelier than a known one.
const BETA: f64 = 2.0;

pub struct Refinements<'a> {
    tags: &'a Tags<'a>,
    /// P(t | T) for each tag.
    usual: Vec<Weights>,
    /// Memory that is used again for each word.
    mixed: Weights,
}

impl<'a> Refinements<'a> {
    /// Every word has one vote on P(t | T), so that auxiliaries do not speak for all verbs.
    pub fn new(entries: &Entries, tags: &'a Tags<'a>) -> Self {
        let mut votes = vec![Weights::new(); tags.len()];
        let all = entries.iter().flat_map(|(.., entry)| normalized(entry.by_symbol.clone()));
        for (symbol, vote) in merged(all) {
            votes[tags.place(symbol).0].push((symbol, vote));
        }
        let usual = votes.into_iter().map(|votes| pruned(normalized(votes))).collect();
        Self { tags, usual, mixed: Weights::new() }
    }

    /// Calls `add` with each symbol of `tag` and its part of `count`, for a word that was `seen`
    /// under these symbols.
    pub fn divide(
        &mut self,
        seen: &[(usize, f64)],
        tag: usize,
        count: f64,
        mut add: impl FnMut(usize, f64),
    ) {
        // A tag may have been seen only with spellings that are read as unknown words.
        if self.usual[tag].is_empty() {
            return add(self.tags[tag].symbols[0].0, count);
        }
        self.mixed.clear();
        self.mixed.extend(seen.iter().filter(|&&(symbol, _)| self.tags.place(symbol).0 == tag));
        self.mixed.extend(self.usual[tag].iter().map(|&(symbol, prob)| (symbol, BETA * prob)));
        merge(&mut self.mixed);
        let scale = count / total(&self.mixed);
        self.mixed.iter().for_each(|&(symbol, weight)| add(symbol, scale * weight));
    }
}
