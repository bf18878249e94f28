//! The words of tags that have no rule for each word.
//!
//! A latent grammar would need millions of rules `subtag -> word`. It has one rule
//! `subtag -> AnyWord` for each subtag instead, and keeps the choice of word in a table.

use std::borrow::Cow;
use std::sync::Arc;

use smallvec::smallvec;

use super::factored::{FactoredTable, WordTag};
use crate::grammar::{Grammar, Item, Rule, Symbol};
use crate::names::Id;
use crate::rows::Rows;
use crate::{Result, memory};

/// The distribution of the word that an [`Item::AnyWord`] stands for, given its tag. It is empty in
/// a grammar whose rules name their words. If it is not empty, no rule names a word.
#[derive(Clone, Debug, Default)]
pub struct WordChoices(pub(super) Option<Arc<FactoredTable>>);

impl WordChoices {
    /// Word choices in which the subtags of a tag share its words. `subtags` lists each tag's
    /// subtags with their priors, and `tags` lists each terminal's tags. For each entry of `tags`,
    /// `own` has the word's own weights, sorted by the subtag's place in its tag. `factored.rs` has
    /// the formula.
    pub fn factored(
        subtags: Rows<(Symbol, f32)>,
        tags: Rows<WordTag>,
        own: Rows<(u16, f32)>,
    ) -> Self {
        Self::of(FactoredTable::new(subtags, tags, own))
    }

    pub(super) fn of(table: FactoredTable) -> Self {
        Self(Some(Arc::new(table)))
    }

    /// The probability of a subtag given its tag, as the weights of the words imply it.
    pub fn share(&self, subtag: Symbol) -> f64 {
        self.0.as_ref().map_or(0.0, |table| table.share(subtag))
    }

    /// The entropy in bits of the word that `rule` leaves open; 0 if it leaves none open.
    pub fn entropy(&self, rule: &Rule) -> f64 {
        let table = self.0.as_ref().filter(|_| rule.leaves_word_open());
        table.map_or(0.0, |table| table.entropy(rule.lhs))
    }
}

impl Grammar {
    /// The same distribution with a rule for each word, for code that reads or changes rules one by
    /// one. If the lexicon was factored, the result is no longer marked as a latent grammar.
    pub fn written_out(&self) -> Result<Cow<'_, Self>> {
        let Some(table) = &self.word_choices.0 else { return Ok(Cow::Borrowed(self)) };
        let count = self.written_out_len();
        memory::require(2 * count * size_of::<Rule>(), "the grammar's lexicon as rules")?;
        let mut masses = vec![0.0; self.symbols.len()];
        let mut rules = Vec::with_capacity(count);
        for rule in &self.rules {
            match rule.leaves_word_open() {
                true => masses[rule.lhs.index()] = rule.prob,
                false => rules.push(rule.clone()),
            }
        }
        for (word, _) in self.words.iter() {
            table.emissions(word, |lhs, prob| {
                if masses[lhs.index()] > 0.0 {
                    let prob = masses[lhs.index()] * prob;
                    rules.push(Rule { lhs, rhs: smallvec![Item::Word(word)], prob });
                }
            });
        }
        rules.sort_by_key(|rule| (rule.lhs != self.start, rule.lhs));
        let word_choices = WordChoices::default();
        Ok(Cow::Owned(Self { rules, word_choices, latent: None, ..self.clone() }))
    }

    /// The number of rules that [`Grammar::written_out`] gives, counting any of weight 0.
    pub fn written_out_len(&self) -> usize {
        let Some(table) = &self.word_choices.0 else { return self.rules.len() };
        self.rules.iter().filter(|rule| !rule.leaves_word_open()).count() + table.rule_count()
    }
}
