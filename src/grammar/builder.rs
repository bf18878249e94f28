//! Putting a grammar together, rule by rule.

use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::{Grammar, Item, Rule, RuleId, Symbol, UnknownWords, Word};
use crate::features::FeatureTable;
use crate::names::{Id, Role, Vocabulary};
use crate::tree::Parts;
use crate::writing::Writing;
use crate::{Error, Result};

const USUAL_STARTS: [&str; 3] = ["ROOT", "TOP", "S"];

/// Collects rules, and adds up the weights of those with the same sides.
#[derive(Clone, Debug, Default)]
pub struct Builder {
    symbols: Vocabulary<Symbol>,
    roles: Vec<Role>,
    /// The features of the symbols.
    pub features: FeatureTable<Symbol>,
    pub(super) words: Vocabulary<Word>,
    rules: Vec<Rule>,
    /// An index from the hash of a rule's sides to its id. After a collision, the next free key is
    /// used. Storing the sides themselves as keys would double the memory.
    ids: FxHashMap<u32, RuleId>,
    /// The word classes that the grammar will have.
    pub unknown: Option<UnknownWords>,
    parts: Parts,
    writing: Option<Arc<Writing>>,
    is_unweighted: bool,
}

impl Builder {
    /// The memory that a short rule takes here, with room for the tables to double.
    pub const BYTES_A_RULE: usize = 2 * size_of::<Rule>() + 24;

    /// No rules yet, but the symbols, words and word classes of `grammar` under the same ids.
    pub fn like(grammar: &Grammar) -> Self {
        Self {
            symbols: grammar.symbols.clone(),
            roles: grammar.roles.clone(),
            features: grammar.features.clone(),
            words: grammar.words.clone(),
            unknown: grammar.unknown.clone(),
            parts: grammar.parts.clone(),
            writing: grammar.writing.clone(),
            is_unweighted: grammar.is_unweighted,
            ..Self::default()
        }
    }

    /// The symbol called `name`. If it is new, its role is [`Role::Plain`].
    pub fn symbol(&mut self, name: &str) -> Symbol {
        self.symbol_as(name, Role::Plain)
    }

    /// The symbol called `name`; a new one gets `role`.
    pub fn symbol_as(&mut self, name: &str, role: Role) -> Symbol {
        let symbol = self.symbols.intern(name);
        if symbol.index() == self.roles.len() {
            self.roles.push(role);
        }
        symbol
    }

    /// The symbol called `name`, if there is one yet.
    pub fn known(&self, name: &str) -> Option<Symbol> {
        self.symbols.get(name)
    }

    /// A new symbol, called `name` with primes after it if that name is taken.
    pub fn fresh(&mut self, name: &str, role: Role) -> Symbol {
        self.roles.push(role);
        self.symbols.fresh(name)
    }

    /// The name of a symbol.
    pub fn name(&self, symbol: Symbol) -> &str {
        self.symbols.text(symbol)
    }

    /// The terminal spelt `text`.
    pub fn word(&mut self, text: &str) -> Word {
        self.words.intern(text)
    }

    /// Adds `weight` to the rule with these sides.
    pub fn add(&mut self, lhs: Symbol, rhs: &[Item], weight: f64) -> RuleId {
        let mut key = FxBuildHasher.hash_one((lhs, rhs)) as u32;
        loop {
            let id = *self.ids.entry(key).or_insert(RuleId::new(self.rules.len()));
            match self.rules.get_mut(id.index()) {
                None => self.rules.push(Rule { lhs, rhs: SmallVec::from_slice(rhs), prob: weight }),
                Some(rule) if rule.lhs == lhs && rule.rhs[..] == *rhs => rule.prob += weight,
                Some(_) => {
                    key = key.wrapping_add(1);
                    continue;
                }
            }
            return id;
        }
    }

    /// Reserves exactly the room for this many more rules, which avoids the waste of doubling.
    pub fn reserve(&mut self, rules: usize) {
        self.rules.reserve_exact(rules);
        self.ids.reserve(rules);
    }

    /// The rules so far.
    pub fn rules(&self) -> &[Rule] {
        &self.rules
    }

    /// Takes the weights as counts, and divides each by the total of its left side.
    pub fn normalize(&mut self) {
        let mut totals = vec![0.0; self.symbols.len()];
        for rule in &self.rules {
            totals[rule.lhs.index()] += rule.prob;
        }
        for rule in self.rules.iter_mut().filter(|rule| rule.prob > 0.0) {
            rule.prob /= totals[rule.lhs.index()];
        }
    }

    /// The grammar. Without a `start`, it starts at the first of `ROOT`, `TOP` and `S` that is or
    /// reaches the first left side, or else at the first left side.
    pub fn finish(self, start: Option<Symbol>) -> Result<Grammar> {
        let Self {
            symbols,
            roles,
            features,
            words,
            rules,
            unknown,
            parts,
            writing,
            is_unweighted,
            ids,
        } = self;
        drop(ids);
        let first =
            rules.first().ok_or_else(|| Error::Grammar("the grammar has no rules".into()))?.lhs;
        let mut grammar = Grammar {
            symbols,
            roles,
            features,
            words,
            rules,
            start: first,
            unknown,
            parts,
            writing,
            is_unweighted,
            ..Grammar::default()
        };
        let usual = || {
            let mut present = USUAL_STARTS.iter().filter_map(|name| grammar.symbols.get(name));
            let reaches = |symbol| grammar.reachable(&[symbol], |_| true).contains(&first.index());
            present.find(|&symbol| symbol == first || reaches(symbol))
        };
        grammar.start = start.or_else(usual).unwrap_or(first);
        Ok(grammar)
    }
}
