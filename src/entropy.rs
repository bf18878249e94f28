//! Grenander's (1967) entropy of a grammar's symbols, and other expectations over its trees.
//!
//! Let `M[A][B]` be the expected number of children B of a node A. Take any quantity that is a sum
//! over the rules of a tree, such as its length or its information. Its expectation x, as a vector
//! over symbols, satisfies x = Mx + b, where `b[A]` is the expected contribution of A's own rule.

mod distribution;

pub use distribution::{conditioned, normalized, probabilities, reachable};

use crate::grammar::Rule;
use crate::linalg::{self, Matrix};
use crate::names::Id;
use crate::parallel::Job;
use crate::{Grammar, Result};

/// A branching component counts as critical if its spectral radius is within this of 1, because the
/// weights are not precise enough to tell the difference. Expectations are then infinite.
const CRITICAL_MARGIN: f64 = 1e-9;

/// The information in an event of probability `p`, weighted by `p`, in bits.
pub fn weighted_bits(p: f64) -> f64 {
    if p > 0.0 && p < 1.0 { -p * p.log2() } else { 0.0 }
}

/// The spectral radius of the matrix of expected children: the factor by which, in the long run,
/// each generation of nonterminals outnumbers the one before. It uses the weights as written, and
/// only the symbols that the start symbol reaches.
pub fn spectral_radius(grammar: &Grammar, job: &Job) -> Result<f64> {
    let mut reached = vec![0.0; grammar.symbols.len()];
    reachable(grammar, &[grammar.start]).into_iter().for_each(|symbol| reached[symbol] = 1.0);
    let weights: Vec<_> =
        grammar.rules.iter().map(|rule| rule.prob * reached[rule.lhs.index()]).collect();
    linalg::spectral_radius(&Branching::new(grammar, &weights).offspring, job)
}

/// Each symbol's entropy over its trees, in bits.
pub struct Entropies {
    /// The entropy of the whole tree, words included.
    pub total: Vec<f64>,
    /// The structure entropy, which leaves out the tags' choices of word.
    pub structure: Vec<f64>,
}

/// A grammar as a branching process. Expectations are infinite for a symbol that can reach a
/// critical component, and 0 for one whose rules all have probability 0.
pub struct Branching<'a> {
    grammar: &'a Grammar,
    probs: &'a [f64],
    offspring: Matrix,
}

impl<'a> Branching<'a> {
    /// The process in which the rules have these probabilities.
    pub fn new(grammar: &'a Grammar, probs: &'a [f64]) -> Self {
        let used = grammar.rules.iter().zip(probs).filter(|&(_, &prob)| prob > 0.0);
        let entries = used.flat_map(|(rule, &prob)| {
            rule.children().map(move |child| (rule.lhs.index(), (child.0, prob)))
        });
        Self { grammar, probs, offspring: Matrix::grouped(grammar.symbols.len(), entries) }
    }

    /// Each symbol's entropy over its trees, with and without the choices of word.
    pub fn entropies(&self, job: &Job) -> Result<Entropies> {
        Ok(Entropies {
            total: self.over_trees(&self.choice_entropy(), job)?,
            structure: self.over_trees(&self.structure_choice_entropy(), job)?,
        })
    }

    /// For each symbol, the entropy in bits of its choice of rule, plus that of the choice of word
    /// under any rule to [`Item::AnyWord`](crate::grammar::Item::AnyWord).
    pub fn choice_entropy(&self) -> Vec<f64> {
        let words = &self.grammar.word_choices;
        self.over_rules(|rule, prob| weighted_bits(prob) + prob * words.entropy(rule))
    }

    /// Like [`Branching::choice_entropy`], but all of a tag's lexical rules count as one choice. A
    /// helper that has siblings does not count as a tag, because its word would not be an only
    /// child in the user's tree.
    fn structure_choice_entropy(&self) -> Vec<f64> {
        let mut is_tag = vec![true; self.offspring.len()];
        for rule in self.grammar.rules.iter().filter(|rule| rule.rhs.len() > 1) {
            let helpers = rule.children().filter(|&child| self.grammar.shown(child).is_none());
            helpers.for_each(|helper| is_tag[helper.index()] = false);
        }
        let is_lexical = |rule: &Rule| rule.is_lexical() && is_tag[rule.lhs.index()];
        let lexical = self.over_rules(|rule, prob| if is_lexical(rule) { prob } else { 0.0 });
        let others =
            self.over_rules(|rule, prob| if is_lexical(rule) { 0.0 } else { weighted_bits(prob) });
        // A tag with only lexical rules has no choice. Its total may miss 1 by rounding, which must
        // not show as entropy.
        let bits =
            |(others, lexical)| if others > 0.0 { others + weighted_bits(lexical) } else { 0.0 };
        others.into_iter().zip(lexical).map(bits).collect()
    }

    /// For each symbol, the expected sum of `values` over its children.
    pub fn over_children(&self, values: &[f64]) -> Vec<f64> {
        (0..self.offspring.len()).map(|symbol| self.offspring.dot(symbol, values) + 0.0).collect()
    }

    /// Each symbol's expected number of words.
    pub fn expected_length(&self, job: &Job) -> Result<Vec<f64>> {
        let words = |rule: &Rule| (rule.rhs.len() - rule.children().count()) as f64;
        self.over_trees(&self.over_rules(|rule, prob| prob * words(rule)), job)
    }

    /// For each symbol, the sum of `term(rule, probability)` over its rules.
    fn over_rules(&self, term: impl Fn(&Rule, f64) -> f64) -> Vec<f64> {
        let mut sums = vec![0.0; self.offspring.len()];
        for (rule, &prob) in self.grammar.rules.iter().zip(self.probs) {
            sums[rule.lhs.index()] += term(rule, prob);
        }
        sums
    }

    /// For each symbol, the expected sum of `per_node` over the nodes of its trees.
    pub fn over_trees(&self, per_node: &[f64], job: &Job) -> Result<Vec<f64>> {
        // Only a rule with two children in its own component can make that component critical.
        let components = self.offspring.components();
        let branches = self.over_rules(|rule, prob| {
            let home = components.of(rule.lhs.index());
            let inside = rule.children().filter(|&child| components.of(child.index()) == home);
            if inside.count() > 1 { prob } else { 0.0 }
        });
        let margin = |members: &[u32]| {
            let can_be_critical = members.iter().any(|&symbol| branches[symbol as usize] > 0.0);
            if can_be_critical { CRITICAL_MARGIN } else { 0.0 }
        };
        linalg::solve(&self.offspring, per_node, &margin, job)
    }
}
