//! The weight with which each symbol derives the empty string, in each semiring.

use super::{Binary, BinaryRule};
use crate::fixpoint::{System, Unsolved};
use crate::grammar::{Grammar, Symbol};
use crate::linalg::Components;
use crate::names::Id;
use crate::parallel::Job;
use crate::rows::Rows;
use crate::semiring::{Closed, Count, Semiring, Wide};
use crate::{Error, Result};

/// The most bits in a count of empty derivations. Such counts can square with each symbol, as in
/// `A -> B B`, so a short grammar could otherwise fill the memory.
const MAX_COUNT_BITS: u64 = 1 << 16;

impl Binary {
    /// The rules whose children can all derive the empty string, with their positions in
    /// [`Binary::rules`].
    pub fn empty_rules(&self) -> impl Iterator<Item = (usize, &BinaryRule)> {
        self.rules.iter().enumerate().filter(|(_, rule)| {
            !rule.body.is_lexical()
                && rule.body.children().all(|child| self.nullable[child.index()])
        })
    }

    /// The total weight of each symbol's empty derivations. `grammar` names symbols in errors.
    pub fn empty_weights(&self, grammar: &Grammar, job: &Job) -> Result<Vec<Wide>> {
        self.empty_system().least_solution(job)?.map_err(|unsolved| match unsolved {
            Unsolved::Diverges(symbol) => self.diverges(grammar, Symbol::new(symbol)),
            Unsolved::Vanishes(symbol) => Error::Grammar(format!(
                "the empty derivations of {} weigh too little to compute with",
                self.name(grammar, Symbol::new(symbol))
            )),
        })
    }

    /// The equations for the weights of empty derivations.
    pub(super) fn empty_system(&self) -> System {
        let mut system = System::new(self.symbols);
        for (_, rule) in self.empty_rules() {
            system.add(rule.lhs.index(), rule.prob, rule.body.children().map(|child| child.0));
        }
        system
    }

    /// The weight of each symbol's best empty derivations, in a semiring that keeps the best one
    /// or two.
    pub fn empty_best<W: Closed + PartialEq>(&self) -> Vec<W> {
        let (rules, components) = self.empty_graph();
        let mut best = vec![W::zero(); self.symbols];
        for members in components.iter() {
            // The n-th best derivation has no symbol more than n times on one path, so twice as
            // many rounds as there are symbols are enough to find the best two.
            for _ in 0..2 * members.len() {
                let mut improved = false;
                for &symbol in members {
                    let weight = total(&rules[symbol as usize], &best);
                    improved |= weight != best[symbol as usize];
                    best[symbol as usize] = weight;
                }
                if !improved {
                    break;
                }
            }
        }
        best
    }

    /// The number of each symbol's empty derivations; `None` if one has over 19,000 digits.
    pub fn empty_counts(&self) -> Option<Vec<Count>> {
        let (rules, components) = self.empty_graph();
        let mut counts = vec![Count::zero(); self.symbols];
        for members in components.iter() {
            for symbol in members.iter().map(|&symbol| symbol as usize) {
                let mut children = rules[symbol].iter().flat_map(|rule| rule.body.children());
                let cyclic = children.any(|c| components.of(c.index()) == components.of(symbol));
                counts[symbol] =
                    if cyclic { Count::Infinite } else { total(&rules[symbol], &counts) };
                if matches!(&counts[symbol], Count::Finite(n) if n.bits() > MAX_COUNT_BITS) {
                    return None;
                }
            }
        }
        Some(counts)
    }

    /// The [`Binary::empty_rules`] of each left side, and the strongly connected components of the
    /// graph from left sides to children. Children's components come first.
    fn empty_graph(&self) -> (Rows<&BinaryRule>, Components) {
        let by_lhs = self.empty_rules().map(|(_, rule)| (rule.lhs.index(), rule));
        let rules = Rows::grouped(self.symbols, by_lhs);
        let components = Components::new(self.symbols, |symbol| {
            rules[symbol].iter().flat_map(|rule| rule.body.children().map(Id::index))
        });
        (rules, components)
    }
}

/// The sum over `rules` of each rule's weight times the `weights` of its children.
fn total<W: Closed>(rules: &[&BinaryRule], weights: &[W]) -> W {
    let mut sum = W::zero();
    for rule in rules {
        let children = rule.body.children().map(|child| &weights[child.index()]);
        sum.add(&children.fold(W::from_prob(rule.prob), |product, child| product.mul(child)));
    }
    sum
}
