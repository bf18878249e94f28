//! Drawing the words that a grammar's rules leave open.
//!
//! In a factored table, a subtag's words are a mixture of two lists: the words that have a weight
//! of their own under it, and those that its tag shares among all its subtags. Drawing from the
//! mixture needs no list of all words for each subtag.

use rand::Rng;

use super::factored::{FactoredTable, WordTag};
use crate::grammar::{Grammar, Rule, Symbol, Word};
use crate::lottery::Lottery;
use crate::names::Id;

/// Draws from a grammar's [`WordChoices`](super::WordChoices).
#[derive(Clone, Debug)]
pub struct WordSampler(Option<Mixtures>);

impl WordSampler {
    /// The sampler of a grammar.
    pub fn new(grammar: &Grammar) -> Self {
        let table = grammar.word_choices.0.as_ref();
        Self(table.map(|table| Mixtures::new(table, grammar.symbols.len())))
    }

    /// A word for each rule of a derivation that leaves its word open, from left to right.
    pub fn draw<'a>(&self, rules: impl Iterator<Item = &'a Rule>, rng: &mut impl Rng) -> Vec<Word> {
        let Some(mixtures) = &self.0 else { return Vec::new() };
        let open = rules.filter(|rule| rule.leaves_word_open());
        open.map(|rule| mixtures.draw(rule.lhs, rng).unwrap_or_default()).collect()
    }
}

#[derive(Clone, Debug)]
struct Mixtures {
    /// For each symbol, the words with a weight of their own.
    own: Lottery<Word>,
    /// For each tag, the words that all its subtags share.
    shared: Lottery<Word>,
    /// For each symbol that is a subtag, its tag and its prior.
    subtags: Vec<(usize, f64)>,
}

impl Mixtures {
    fn new(table: &FactoredTable, symbols: usize) -> Self {
        let (mut own, mut shared) = (Vec::new(), Vec::new());
        for word in (0..table.tags.len()).map(Word::new) {
            for entry in table.tags.span(word.index()) {
                let WordTag { tag, prob, shared: share } = table.tags.entries()[entry];
                shared.push((tag as usize, f64::from(prob) * f64::from(share), word));
                own.extend(table.own[entry].iter().map(|&(place, weight)| {
                    let (symbol, _) = table.subtags[tag as usize][usize::from(place)];
                    (symbol.index(), f64::from(prob) * f64::from(weight), word)
                }));
            }
        }
        let mut subtags = vec![(0, 0.0); symbols];
        for (tag, members) in table.subtags.iter().enumerate() {
            for &(symbol, prior) in members {
                subtags[symbol.index()] = (tag, f64::from(prior));
            }
        }
        let shared = Lottery::new(table.subtags.len(), shared);
        Self { own: Lottery::new(symbols, own), shared, subtags }
    }

    /// A word of `subtag`; `None` if it has none.
    fn draw(&self, subtag: Symbol, rng: &mut impl Rng) -> Option<Word> {
        let (tag, prior) = self.subtags[subtag.index()];
        let own = self.own.total(subtag.index());
        if rng.random::<f64>() * (own + prior * self.shared.total(tag)) < own {
            self.own.draw(subtag.index(), rng)
        } else {
            self.shared.draw(tag, rng)
        }
    }
}
