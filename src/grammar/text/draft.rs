//! Rules as a reader found them, and the checks that turn them into a grammar.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::fault::{Read, TextFault, listed};
use super::fields::LEAST_PRECISE;
use crate::grammar::{Builder, Grammar, Item, RuleId, Symbol};
use crate::memory::{self, Meter};
use crate::names::Id;
use crate::parallel::Job;

/// A total this near 1 comes from weights that were rounded for writing.
pub const TOTAL_SLACK: f64 = 0.02 + ROUNDING;
/// The error of floating-point sums.
const ROUNDING: f64 = 1e-9;
const WHAT: &str = "the grammar's rules";
/// The number of rules between two checks for an interruption.
const RULES_A_CHECK: usize = 4096;

/// Whether a left side's total is 1, but for rounding.
pub fn is_about_one(total: f64) -> bool {
    (total - 1.0).abs() <= TOTAL_SLACK
}

/// What a file's weights are.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum WeightKind {
    /// Probabilities, to be used as they are.
    #[default]
    AsWritten,
    /// Counts, to be divided by their left side's total.
    Counts,
    /// Scores, which are divided like counts. A share too small for a double becomes zero, where
    /// for counts it is an error.
    Scores,
    /// Counts if any left side totals more than 1, and otherwise probabilities.
    Either,
}

/// What a grammar's text says.
pub struct Draft<'a> {
    /// The symbols and words. Rules go through [`Draft::add`].
    pub builder: Builder,
    /// The start symbol, if the text or its format settles it.
    pub start: Option<String>,
    /// What the weights are.
    pub weights: WeightKind,
    /// Warnings for the user.
    pub warnings: Vec<String>,
    lines: RuleLines,
    left_sides: Vec<LeftSide>,
    /// The rules whose memory is already granted.
    reserved: usize,
    meter: Meter<'a>,
    job: &'a Job<'a>,
}

/// For each rule as it was written, its id and its line. The line is 0 if it is not known.
#[derive(Default)]
pub struct RuleLines(Vec<(RuleId, u32)>);

#[derive(Clone, Copy, Default)]
struct LeftSide {
    has_weights: bool,
    /// The line of its first rule without a weight.
    unweighted: Option<u32>,
}

impl<'a> Draft<'a> {
    /// No rules yet.
    pub fn new(job: &'a Job<'a>) -> Self {
        Self {
            builder: Builder::default(),
            start: None,
            weights: WeightKind::default(),
            warnings: Vec::new(),
            lines: RuleLines::default(),
            left_sides: Vec::new(),
            reserved: 0,
            meter: Meter::new(WHAT),
            job,
        }
    }

    /// Makes room for this many rules, or refuses them before any is read.
    pub fn reserve(&mut self, rules: usize) -> Read<()> {
        memory::require(rules * Builder::BYTES_A_RULE, WHAT)?;
        self.builder.reserve(rules);
        self.lines.0.reserve_exact(rules);
        self.reserved = rules;
        Ok(())
    }

    /// Adds a rule. Without a weight, it is as likely as the others of its left side.
    pub fn add(&mut self, lhs: Symbol, rhs: &[Item], weight: Option<f64>, line: u32) -> Read<()> {
        if self.lines.0.len().is_multiple_of(RULES_A_CHECK) {
            self.job.check()?;
        }
        let short = if self.lines.0.len() < self.reserved { 0 } else { Builder::BYTES_A_RULE };
        self.meter.add(short + if rhs.len() > 2 { 2 * size_of_val(rhs) } else { 0 })?;
        if self.left_sides.len() <= lhs.index() {
            self.left_sides.resize(lhs.index() + 1, LeftSide::default());
        }
        let side = &mut self.left_sides[lhs.index()];
        side.has_weights |= weight.is_some();
        side.unweighted = side.unweighted.or(weight.is_none().then_some(line));
        if let (true, Some(line)) = (side.has_weights, side.unweighted) {
            let name = self.builder.name(lhs);
            return Err(TextFault::new(
                line,
                format!("a rule of {name} has no weight, while another has one"),
            ));
        }
        self.lines.0.push((self.builder.add(lhs, rhs, weight.unwrap_or(0.0)), line));
        Ok(())
    }

    /// The name of the first rule's left side.
    pub fn first_left_side(&self) -> Option<String> {
        self.builder.rules().first().map(|rule| self.builder.name(rule.lhs).to_owned())
    }

    /// `name`, if it is a left side.
    pub fn left_side(&self, name: &str) -> Option<String> {
        let side = self.left_sides.get(self.builder.known(name)?.index())?;
        (side.has_weights || side.unweighted.is_some()).then(|| name.to_owned())
    }

    /// Checks the weights and makes the grammar. With `normalize`, they are counts.
    pub fn finish(self, normalize: bool) -> Read<(Grammar, RuleLines)> {
        let Self { builder, start, weights, lines, left_sides, .. } = self;
        let known = start.as_ref().and_then(|name| builder.known(name));
        let mut grammar = builder.finish(known)?;
        grammar.is_unweighted = left_sides.iter().all(|side| !side.has_weights);
        let is_weighted = |lhs: Symbol| left_sides[lhs.index()].has_weights;
        grammar
            .rules
            .iter_mut()
            .filter(|rule| !is_weighted(rule.lhs))
            .for_each(|rule| rule.prob = 1.0);
        let totals = exact_totals(&grammar);
        let is_over = |lhs: Symbol| is_weighted(lhs) && totals[lhs.index()] > 1.0 + TOTAL_SLACK;
        let are_counts = normalize
            || matches!(weights, WeightKind::Counts | WeightKind::Scores)
            || weights == WeightKind::Either && grammar.rules.iter().any(|rule| is_over(rule.lhs));
        for at in 0..grammar.rules.len() {
            let (lhs, weight) = (grammar.rules[at].lhs, grammar.rules[at].prob);
            let (name, total) = (|| grammar.symbols.text(lhs), totals[lhs.index()]);
            let of_rule = |fault: String| lines.fault(fault, |id| id.index() == at);
            let of_side = |fault| lines.fault(fault, |id| grammar.rules[id.index()].lhs == lhs);
            if !total.is_finite() {
                return Err(of_side(format!("the weights of {} are too large to add up", name())));
            }
            grammar.rules[at].prob = if are_counts || !is_weighted(lhs) {
                let share = if total > 0.0 { weight / total } else { 0.0 };
                let is_lost = share < LEAST_PRECISE && share < weight * (1.0 - ROUNDING);
                if is_lost && weights != WeightKind::Scores {
                    let fault = "is too small a part of their total for a floating-point number";
                    return Err(of_rule(format!("one of the weights of {} {fault}", name())));
                }
                share
            } else if weight > 1.0 + ROUNDING {
                let fault =
                    format!("a rule of {} has the weight {weight}, which is above 1", name());
                return Err(of_rule(fault).unless_counts());
            } else if is_over(lhs) {
                let total = (total * 1e6).round() / 1e6;
                return Err(
                    of_side(format!("the weights of {} total {total}", name())).unless_counts()
                );
            } else {
                weight.min(1.0)
            };
        }
        if let Some(start) = start {
            grammar.start = grammar.left_side(&start)?;
        }
        Ok((grammar, lines))
    }
}

impl RuleLines {
    /// The fault of these rules, which lie on a cycle whose sum diverges.
    pub fn divergence(&self, grammar: &Grammar, cycle: &[RuleId]) -> TextFault {
        let symbols: BTreeSet<_> = cycle.iter().map(|id| grammar.rules[id.index()].lhs).collect();
        let names = listed(symbols.into_iter().map(|symbol| grammar.symbols.text(symbol)));
        let cycle: FxHashSet<_> = cycle.iter().collect();
        let fault =
            format!("the cycle through {names} has a weight of 1 or more, so its sum diverges");
        self.fault(fault, |id| cycle.contains(&id)).mended_by("lower a weight on it", "", "")
    }

    /// An error that is placed on the first line of the rules that `guilty` selects, and that lists
    /// the lines of all of them.
    fn fault(&self, fault: String, guilty: impl Fn(RuleId) -> bool) -> TextFault {
        let lines: BTreeSet<_> = self.0.iter().filter(|at| guilty(at.0)).map(|at| at.1).collect();
        let first = lines.first().copied().unwrap_or(0);
        match lines.len() {
            0 | 1 => TextFault::new(first, fault),
            _ => TextFault::new(first, format!("{fault} (lines {})", listed(lines.iter()))),
        }
    }
}

/// Each left side's total by compensated summation, so that weights that total 1 stay as they are.
fn exact_totals(grammar: &Grammar) -> Vec<f64> {
    let mut sums = vec![(0.0, 0.0); grammar.symbols.len()];
    for rule in &grammar.rules {
        let (sum, lost) = &mut sums[rule.lhs.index()];
        let next = *sum + rule.prob;
        *lost += f64::max(*sum, rule.prob) - next + f64::min(*sum, rule.prob);
        *sum = next;
    }
    sums.into_iter().map(|(sum, lost)| sum + lost).collect()
}
