//! Starting at another symbol, or at a label that the grammar has split into several.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::{Builder, Grammar, Item, Rule, Symbol};
use crate::Result;
use crate::linalg::{self, Matrix};
use crate::memory::Meter;
use crate::names::{Id, Role};
use crate::parallel::Job;

impl Grammar {
    /// The same rules, starting at `name`. If trees show several symbols as `name`, the start is a
    /// new symbol that stands for any of them, each in proportion to its expected count in the
    /// grammar's trees.
    pub fn with_start(mut self, name: &str, job: &Job) -> Result<Self> {
        let starts = self.starts(name)?;
        if let [start] = starts[..] {
            return Ok(Self { start, ..self });
        }
        let mut counts = self.expected_counts(job)?;
        let total: f64 = starts.iter().map(|symbol| counts[symbol.index()]).sum();
        if !total.is_normal() {
            counts.fill(1.0);
        }
        let starts: Vec<_> = starts.into_iter().filter(|it| counts[it.index()] > 0.0).collect();
        // Merging the symbols' rules keeps one derivation for each tree, so it is preferred. A
        // helper that chooses among the symbols is used instead in a latent grammar, whose parser
        // sums over derivations anyway, and for rules that leave their word open, which cannot be
        // merged.
        let is_open = |rule: &Rule| rule.leaves_word_open() && starts.contains(&rule.lhs);
        if self.latent.is_some() || self.rules.iter().any(is_open) {
            self.start = self.add_symbol(name, Role::Helper);
            for (symbol, prob) in shares(&starts, &counts) {
                self.rules.push(Rule {
                    lhs: self.start,
                    rhs: smallvec![Item::Symbol(symbol)],
                    prob,
                });
            }
        } else {
            self.start = self.add_merged(starts, name, &counts, job)?;
        }
        Ok(self)
    }

    /// The symbols that `name` stands for as a start: those that trees show as `name`, or else the
    /// symbol with that name.
    pub fn starts(&self, name: &str) -> Result<Vec<Symbol>> {
        if name == self.symbols.text(self.start) {
            return Ok(vec![self.start]);
        }
        let totals = self.totals();
        let is_refinement =
            |&symbol: &Symbol| self.shown(symbol) == Some(name) && totals[symbol.index()] > 0.0;
        let mut refinements: Vec<_> =
            (0..totals.len()).map(Symbol::new).filter(is_refinement).collect();
        // The new start symbol of a normal form only repeats the symbol that it was made from, so
        // it must not be counted too.
        if refinements.len() > 1
            && !self.rules.iter().any(|rule| rule.rhs.contains(&Item::Symbol(self.start)))
        {
            refinements.retain(|&symbol| symbol != self.start);
        }
        Ok(if refinements.is_empty() { vec![self.left_side(name)?] } else { refinements })
    }

    /// The expected number of each symbol's nodes in a tree. It is infinite for a critical or
    /// supercritical grammar.
    pub fn expected_counts(&self, job: &Job) -> Result<Vec<f64>> {
        let rules = self.rules.iter().filter(|rule| rule.prob > 0.0);
        let parents = rules
            .flat_map(|rule| rule.children().map(|child| (child.index(), (rule.lhs.0, rule.prob))));
        let mut at_root = vec![0.0; self.symbols.len()];
        at_root[self.start.index()] = 1.0;
        linalg::solve(&Matrix::grouped(at_root.len(), parents), &at_root, &|_| 0.0, job)
    }

    fn add_symbol(&mut self, name: &str, role: Role) -> Symbol {
        self.roles.push(role);
        self.symbols.fresh(name)
    }

    /// Adds a symbol that has the rules of all of `symbols`, weighted by their `counts`. Rules that
    /// differ only in a helper become one rule, whose helper is merged in the same way, so that a
    /// tree still has one derivation.
    fn add_merged(
        &mut self,
        symbols: Vec<Symbol>,
        name: &str,
        counts: &[f64],
        job: &Job,
    ) -> Result<Symbol> {
        let (by_lhs, mut meter) = (self.rules_by_lhs(), Meter::new("the start symbol's rules"));
        let is_taken = self.symbols.get(name).is_some();
        let top =
            self.add_symbol(name, if is_taken { Role::Refined(name.into()) } else { Role::Plain });
        let (mut agenda, mut merged) = (vec![(top, symbols)], FxHashMap::default());
        while let Some((lhs, members)) = agenda.pop() {
            job.check()?;
            // Rules are grouped by the position of their helper, if any, and their other items.
            // Each group has its total weight and its set of helpers.
            let mut groups = BTreeMap::<_, (f64, BTreeSet<Symbol>)>::new();
            for (member, share) in shares(&members, counts) {
                for rule in by_lhs[member.index()].iter().map(|id| &self.rules[id.index()]) {
                    let is_helper =
                        |item: &Item| matches!(*item, Item::Symbol(it) if self.shown(it).is_none());
                    let (place, mut others) =
                        (rule.rhs.iter().position(is_helper), rule.rhs.clone());
                    let helper = place.map(|place| others.remove(place));
                    let (prob, helpers) = groups.entry((place, others)).or_default();
                    *prob += share * rule.prob;
                    if let Some(Item::Symbol(helper)) = helper.filter(|_| rule.prob > 0.0) {
                        helpers.insert(helper);
                    }
                }
            }
            meter.add(groups.len() * Builder::BYTES_A_RULE)?;
            for ((place, mut rhs), (prob, helpers)) in
                groups.into_iter().filter(|group| group.1.0 > 0.0)
            {
                let helpers = Vec::from_iter(helpers);
                let helper = match helpers[..] {
                    [] | [_] => helpers.first().copied(),
                    _ => Some(*merged.entry(helpers.clone()).or_insert_with(|| {
                        let new = self
                            .add_symbol(&format!("{name}|<{}>", self.roles.len()), Role::Helper);
                        agenda.push((new, helpers));
                        new
                    })),
                };
                if let Some((place, helper)) = place.zip(helper) {
                    rhs.insert(place, Item::Symbol(helper));
                }
                self.rules.push(Rule { lhs, rhs, prob: prob.min(1.0) });
            }
        }
        Ok(top)
    }
}

/// Each symbol with its fraction of their total count. The fractions are equal if that total is
/// zero or infinite.
fn shares(symbols: &[Symbol], counts: &[f64]) -> Vec<(Symbol, f64)> {
    let total: f64 = symbols.iter().map(|symbol| counts[symbol.index()]).sum();
    let share = |symbol: Symbol| match total.is_normal() {
        true => counts[symbol.index()] / total,
        false => 1.0 / symbols.len() as f64,
    };
    symbols.iter().map(|&symbol| (symbol, share(symbol))).collect()
}
