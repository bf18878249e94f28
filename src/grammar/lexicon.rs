//! From a token to its tags.
//!
//! A token is first looked up: it is a known word, perhaps in another typography, or it falls in a
//! class of unknown words. Either is a *terminal*. A [`Lexicon`] then lists the tags that rewrite to
//! that terminal. Every parser reads its tokens this way, and none needs to know whether the grammar
//! has a rule for each word or keeps its words in a table.
//!
//! | file | job |
//! |---|---|
//! | `terminals`, `folding` | Looking a token up |
//! | `classes`, `signatures` | Classes of unknown words: our own, and the Berkeley parser's |
//! | `stems` | The part of speech of the known words that begin as an unknown word does |
//! | `rare_words` | The tags that the Berkeley parser lends to rare words |
//! | `choices` | The words of tags that have no rule for each word |
//! | `factored`, `sampling` | The table that holds such words, and drawing from it |
//! | `next_words` | The entropy of the next word |
//! | `saved` | All of these in saved files |

mod choices;
mod classes;
mod factored;
mod folding;
mod next_words;
mod rare_words;
mod sampling;
mod saved;
mod signatures;
mod stems;
mod terminals;

use std::sync::Arc;

pub use choices::WordChoices;
pub use classes::{ClassOptions, Evidence, UnknownWords};
use factored::FactoredTable;
pub use factored::WordTag;
pub use folding::folded;
pub use next_words::NextWords;
pub use sampling::WordSampler;
pub(super) use saved::{UnknownWordsV1, UnknownWordsV2, UnknownWordsV3, WordChoicesV2};
pub use signatures::is_signature;
pub use terminals::{LONGEST_WORD, Terminal, Token, plain_apostrophes, precedes_first_word, spelt};

use super::{Grammar, Item, Symbol, Word};
use crate::names::Id;
use crate::rows::Rows;

/// One tag that a terminal or a token can have.
#[derive(Clone, Copy, Debug)]
pub struct Emission {
    /// The tag.
    pub tag: Symbol,
    /// The number that the lexical rule was given when the lexicon was made.
    pub rule: u32,
    /// The probability that the tag rewrites to the terminal or the token.
    pub prob: f64,
}

/// A grammar's lexical rules, which rewrite a symbol to one terminal, indexed by terminal.
#[derive(Debug)]
pub struct Lexicon {
    form: Form,
    /// For each symbol, the number of one of its lexical rules, if it has any. A tag of a factored
    /// lexicon has only this one.
    rules: Vec<Option<u32>>,
    /// For each symbol, the total probability of its lexical rules.
    masses: Vec<f64>,
}

#[derive(Debug)]
enum Form {
    /// Each terminal's rules.
    WrittenOut(Rows<Emission>),
    Factored(Arc<FactoredTable>),
}

impl Lexicon {
    /// The lexicon of the symbols that `is_wanted`. Rules are numbered as in [`Grammar::rules`].
    pub fn of(grammar: &Grammar, is_wanted: impl Fn(Symbol) -> bool) -> Self {
        let rules = grammar.rules.iter().zip(0..).filter_map(|(rule, number)| {
            let is_used = rule.is_lexical() && rule.prob > 0.0 && is_wanted(rule.lhs);
            is_used
                .then(|| (rule.rhs[0], Emission { tag: rule.lhs, rule: number, prob: rule.prob }))
        });
        Self::new(grammar, grammar.symbols.len(), rules)
    }

    /// The lexicon of a model that has the terminals of `grammar` but its own rules, such as the
    /// grammar's binary form. Each of `rules` is a lexical rule's right side, with its tag, number
    /// and probability.
    pub fn new(
        grammar: &Grammar,
        symbols: usize,
        rules: impl IntoIterator<Item = (Item, Emission)>,
    ) -> Self {
        let (mut some_rule, mut masses) = (vec![None; symbols], vec![0.0; symbols]);
        let mut by_word = Vec::new();
        for (item, emission) in rules {
            some_rule[emission.tag.index()].get_or_insert(emission.rule);
            masses[emission.tag.index()] += emission.prob;
            if let Item::Word(word) = item {
                by_word.push((word.index(), emission));
            }
        }
        let form = match &grammar.word_choices.0 {
            Some(table) => Form::Factored(Arc::clone(table)),
            None => Form::WrittenOut(Rows::grouped(grammar.words.len(), by_word)),
        };
        Self { form, rules: some_rule, masses }
    }

    /// For each symbol, the probability that it rewrites to one word, whichever that is.
    pub fn masses(&self) -> &[f64] {
        &self.masses
    }

    /// Calls `visit` with each tag that can rewrite to a terminal.
    #[inline]
    pub fn emissions(&self, word: Word, mut visit: impl FnMut(Emission)) {
        match &self.form {
            Form::WrittenOut(by_word) => by_word[word.index()].iter().copied().for_each(visit),
            Form::Factored(table) => table.emissions(word, |tag, prob| {
                if let Some(rule) = self.rules[tag.index()] {
                    visit(Emission { tag, rule, prob: self.masses[tag.index()] * prob });
                }
            }),
        }
    }

    /// Replaces `found` by the tags of a token. An unknown word gets its share of its class.
    ///
    /// If the user gave the token a tag, only the symbols that trees show as that tag are listed.
    /// Where none of them has the word, the token is read as an unknown word. Where none has its
    /// class either, the tag is *forced*: each of its symbols gets the weight 1, with a rule that is
    /// really for another word. The result says whether that happened.
    pub fn read(&self, grammar: &Grammar, token: Token, found: &mut Vec<Emission>) -> bool {
        let has_label = |symbol: Symbol| {
            let is_own = symbol.index() < grammar.symbols.len();
            token.tag.is_none() || (is_own && grammar.shown(symbol) == token.tag)
        };
        let add = |terminal: Option<Terminal>, found: &mut Vec<Emission>| {
            let Some(Terminal { word, share, .. }) = terminal else { return };
            self.emissions(word, |emission| {
                if has_label(emission.tag) {
                    found.push(Emission { prob: emission.prob * share, ..emission });
                }
            });
        };
        found.clear();
        add(token.terminal, found);
        if token.tag.is_some() && found.is_empty() {
            add(grammar.class_of(token.text), found);
        }
        let is_forced = token.tag.is_some() && found.is_empty();
        if is_forced {
            let tags = self.tags().filter(|&(tag, _)| has_label(tag));
            found.extend(tags.map(|(tag, rule)| Emission { tag, rule, prob: 1.0 }));
        }
        is_forced
    }

    /// The symbols that have lexical rules, each with one of them.
    pub fn tags(&self) -> impl Iterator<Item = (Symbol, u32)> {
        (0..).map(Symbol::new).zip(&self.rules).filter_map(|(tag, rule)| Some((tag, (*rule)?)))
    }

    /// For each terminal w, the sum over the symbols x of `weights[x]` P(x → w). If the weights are
    /// the expected number of each symbol at a position, this is the distribution of the next word.
    pub fn mix(&self, weights: &[f64]) -> Vec<f64> {
        match &self.form {
            Form::WrittenOut(by_word) => {
                let term = |emission: &Emission| weights[emission.tag.index()] * emission.prob;
                by_word.iter().map(|emissions| emissions.iter().map(term).sum()).collect()
            }
            Form::Factored(table) => table.mix(&self.times_masses(weights)),
        }
    }

    /// The matrices that give the entropy of that distribution, in which classes count as one word.
    pub fn next_words(&self, grammar: &Grammar) -> NextWords {
        let is_class = |word| grammar.is_class(word);
        match &self.form {
            Form::WrittenOut(by_word) => {
                let symbols = (0..self.masses.len()).map(|symbol| (symbol, (symbol as u32, 1.0)));
                let columns = Rows::grouped(self.masses.len(), symbols);
                NextWords::new(columns, &by_word.map(|it| (it.tag.0, it.prob)), is_class)
            }
            Form::Factored(table) => {
                let [columns, by_word] = table.factors(&self.masses);
                NextWords::new(columns, &by_word, is_class)
            }
        }
    }

    /// The word choices of a coarser grammar with `count` symbols. Each symbol x of this grammar is
    /// merged into `coarse[x]`, and accounts for the fraction `shares[x]` of that symbol's uses.
    /// All the subtags of one tag must be merged into the same symbol.
    pub fn merged(&self, coarse: &[Symbol], shares: &[f64], count: usize) -> WordChoices {
        let terms = match &self.form {
            Form::WrittenOut(by_word) => {
                by_word.map(|it| (it.tag, it.prob * shares[it.tag.index()]))
            }
            Form::Factored(table) => table.mix_by_tag(&self.times_masses(shares)),
        };
        let terms = terms.map(|&(symbol, prob)| (coarse[symbol.index()], prob));
        WordChoices::of(FactoredTable::unsplit(count, &terms))
    }

    fn times_masses(&self, weights: &[f64]) -> Vec<f64> {
        weights.iter().zip(&self.masses).map(|(weight, mass)| weight * mass).collect()
    }
}
