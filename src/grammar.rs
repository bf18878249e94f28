//! Weighted context-free grammars, with the rules as the user wrote them.

use std::sync::Arc;

use smallvec::SmallVec;

use crate::features::{DEPENDENCY_ROOT, FeatureTable};
use crate::names::{Id, Role, Vocabulary};
use crate::rows::Rows;
use crate::tree::Parts;
use crate::writing::Writing;
use crate::{Error, Result, id_type, memory};

mod builder;
mod derivation;
pub mod latent;
pub mod lexicon;
mod random;
mod saved;
mod score;
mod spelling;
mod start;
pub mod text;

pub use builder::Builder;
pub use derivation::TreeMaker;
pub use latent::Latent;
pub use lexicon::{Emission, Lexicon, NextWords, Terminal, Token, UnknownWords, WordChoices};
pub use score::{Cover, Covers, TreeScorer};

id_type! {
    /// A nonterminal.
    Symbol
}

id_type! {
    /// A terminal: a word, or a class of unknown words.
    Word
}

id_type! {
    /// A position in [`Grammar::rules`].
    RuleId
}

/// One place on the right side of a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Item {
    /// A nonterminal.
    Symbol(Symbol),
    /// A terminal.
    Word(Word),
    /// Any terminal, which [`Grammar::word_choices`] chooses given the rule's left side. This item
    /// is always the whole right side.
    AnyWord,
}

/// A weighted rule. The right side may have any length, zero included.
#[derive(Clone, Debug, PartialEq)]
pub struct Rule {
    /// The left side.
    pub lhs: Symbol,
    /// The right side.
    pub rhs: SmallVec<[Item; 2]>,
    /// The weight, from 0 to 1.
    pub prob: f64,
}

impl Rule {
    /// The nonterminals of the right side, in order.
    pub fn children(&self) -> impl DoubleEndedIterator<Item = Symbol> + Clone {
        self.rhs.iter().filter_map(|item| match item {
            Item::Symbol(symbol) => Some(*symbol),
            Item::Word(_) | Item::AnyWord => None,
        })
    }

    /// Whether the right side is one terminal.
    pub fn is_lexical(&self) -> bool {
        matches!(self.rhs[..], [Item::Word(_) | Item::AnyWord])
    }

    /// Whether this is a lexical rule that does not name its terminal.
    pub fn leaves_word_open(&self) -> bool {
        matches!(self.rhs[..], [Item::AnyWord])
    }
}

/// A grammar. No two rules have the same sides, and every id is in range.
#[derive(Clone, Debug, Default)]
pub struct Grammar {
    /// The nonterminals.
    pub symbols: Vocabulary<Symbol>,
    /// What each nonterminal stands for.
    pub roles: Vec<Role>,
    /// The features of the nonterminals. A subsymbol has those of the symbol that was split.
    pub features: FeatureTable<Symbol>,
    /// The terminals, word classes included.
    pub words: Vocabulary<Word>,
    /// The rules, in the order written.
    pub rules: Vec<Rule>,
    /// The start symbol.
    pub start: Symbol,
    /// How tokens outside `words` map to word classes, in a grammar that has them.
    pub unknown: Option<UnknownWords>,
    /// The words of the rules that leave their word open. Parsers read them through a [`Lexicon`].
    pub word_choices: WordChoices,
    /// What the symbols refine, in a grammar that derives one tree in many ways.
    pub latent: Option<Arc<Latent>>,
    /// The labels that stand for parts of discontinuous nodes, in a grammar of trees with crossing
    /// branches.
    pub parts: Parts,
    /// How the grammar's language is cut into sentences and tokens. `None` means as English is.
    pub writing: Option<Arc<Writing>>,
    /// Whether the grammar's text gave no weights at all, so that each left side's rules were made
    /// equally likely.
    pub is_unweighted: bool,
    /// A name with a version, for a grammar that papers cite.
    pub name: Option<String>,
}

impl Grammar {
    /// The label that a symbol has in the user's trees; `None` for a helper.
    pub fn shown(&self, symbol: Symbol) -> Option<&str> {
        self.roles[symbol.index()].shown(self.symbols.text(symbol))
    }

    /// Whether a symbol stands for one part of a discontinuous node.
    pub fn is_part(&self, symbol: Symbol) -> bool {
        self.shown(symbol).is_some_and(|label| self.parts.get(label).is_some())
    }

    /// Whether the grammar was made so that all its trees are dependency trees.
    pub fn derives_dependencies(&self) -> bool {
        let is_root = |symbol| self.features.of(symbol).iter().any(|it| it == DEPENDENCY_ROOT);
        self.symbols.iter().any(|(symbol, _)| is_root(symbol))
    }

    /// A copy, if there is memory for one.
    pub fn copied(&self) -> Result<Self> {
        memory::require(size_of_val(&self.rules[..]), "a copy of the grammar")?;
        Ok(self.clone())
    }

    /// The same rules under the same ids, with these weights.
    pub fn with_probs(&self, weights: &[f64]) -> Self {
        assert_eq!(weights.len(), self.rules.len(), "one weight for each rule");
        let mut grammar = self.clone();
        for (rule, &weight) in grammar.rules.iter_mut().zip(weights) {
            rule.prob = weight;
        }
        grammar
    }

    /// The total weight of each symbol's rules.
    pub fn totals(&self) -> Vec<f64> {
        let mut totals = vec![0.0; self.symbols.len()];
        for rule in &self.rules {
            totals[rule.lhs.index()] += rule.prob;
        }
        totals
    }

    /// Each symbol's rules, in the order written.
    pub fn rules_by_lhs(&self) -> Vec<Vec<RuleId>> {
        let mut groups = vec![Vec::new(); self.symbols.len()];
        for (index, rule) in self.rules.iter().enumerate() {
            groups[rule.lhs.index()].push(RuleId::new(index));
        }
        groups
    }

    /// The indices of `roots` and of all symbols that they reach, nearest first, using only the
    /// rules that `follow` accepts.
    pub fn reachable(&self, roots: &[Symbol], follow: impl Fn(&Rule) -> bool) -> Vec<usize> {
        let rules = self.rules.iter().filter(|rule| follow(rule));
        let edges = rules.flat_map(|rule| rule.children().map(|child| (rule.lhs.index(), child)));
        let below = Rows::grouped(self.symbols.len(), edges);
        let mut seen = vec![false; below.len()];
        let mut is_new = |symbol: &usize| !std::mem::replace(&mut seen[*symbol], true);
        let mut reached: Vec<_> =
            roots.iter().map(|root| root.index()).filter(&mut is_new).collect();
        let mut next = 0;
        while let Some(&symbol) = reached.get(next) {
            reached.extend(below[symbol].iter().map(|child| child.index()).filter(&mut is_new));
            next += 1;
        }
        reached
    }

    /// For each symbol, whether it occurs in any rule. A conversion, such as to a normal form, may
    /// leave unused symbols.
    pub fn used(&self) -> Vec<bool> {
        let mut used = vec![false; self.symbols.len()];
        let symbols = self.rules.iter().flat_map(|rule| rule.children().chain([rule.lhs]));
        symbols.for_each(|symbol| used[symbol.index()] = true);
        used
    }

    /// The symbol called `name`, if it has rules and so can be the start.
    pub fn left_side(&self, name: &str) -> Result<Symbol> {
        let has_rules = |symbol: &Symbol| self.rules.iter().any(|rule| rule.lhs == *symbol);
        self.symbols
            .get(name)
            .filter(has_rules)
            .ok_or_else(|| Error::Grammar(format!("the start symbol {name} has no rules")))
    }
}
