//! From weights to a probability distribution over finite trees.

use crate::fixpoint::{finite_mass, mass_with, narrowed};
use crate::grammar::text::is_about_one;
use crate::grammar::{Rule, Symbol};
use crate::names::Id;
use crate::parallel::Job;
use crate::semiring::{Semiring, Wide};
use crate::{Error, Grammar, Result};

/// The command that corresponds to `conditioned()`, for remedies in error messages.
const CONDITION: &str = "`pcfgrs grammar --to conditioned`";
/// If less probability than this is lost to infinite trees, it is taken for rounding in a critical
/// grammar.
const NEGLIGIBLE_LOSS: f64 = 1e-9;

/// The probability of each rule in the distribution over the trees of `roots`. It is the rule's
/// weight divided by its left side's total, which must be close to 1, or 0 if `roots` cannot reach
/// the rule. Fails if the weights do not define such a distribution.
pub fn probabilities(grammar: &Grammar, roots: &[Symbol], job: &Job) -> Result<Vec<f64>> {
    let totals = grammar.totals();
    let reached = reachable(grammar, roots);
    let name = |symbol: usize| grammar.symbols.text(Symbol::new(symbol));
    if let Some(&symbol) = reached.iter().find(|&&symbol| !is_about_one(totals[symbol])) {
        let (name, total) = (name(symbol), totals[symbol]);
        const FAULT: &str = "so the grammar is not a probability distribution";
        return Err(if total == 0.0 {
            let remedy = |how| format!("add some, or use {how} to keep only the finite trees");
            Error::Grammar(format!("{name} has no rules with any weight, {FAULT}"))
                .with_remedy(remedy("conditioned()"), remedy(CONDITION))
        } else {
            let remedy = |divide, condition| {
                format!(
                    "use {divide} to divide each left side by its total, or {condition} to keep \
                     the trees' relative weights"
                )
            };
            Error::Grammar(format!("the rules of {name} total {}, not 1, {FAULT}", rounded(total)))
                .with_remedy(
                    remedy("normalize()", "conditioned()"),
                    remedy("--normalize", CONDITION),
                )
        });
    }
    let mut divisors = vec![f64::INFINITY; totals.len()];
    reached.iter().for_each(|&symbol| divisors[symbol] = totals[symbol]);
    let probs: Vec<_> =
        grammar.rules.iter().map(|rule| rule.prob / divisors[rule.lhs.index()]).collect();
    let mass = mass_with(grammar, |at| probs[at], job)?;
    let is_short = |symbol: &&usize| mass[**symbol].to_f64() < 1.0 - NEGLIGIBLE_LOSS;
    match reached.iter().find(is_short) {
        None => Ok(probs),
        Some(&symbol) if mass[symbol].is_zero() => Err(no_trees(grammar, Symbol::new(symbol))),
        Some(&symbol) => Err(Error::Grammar(format!(
            "the finite trees of {} have total probability {}, and the rest is lost to trees \
             that never end",
            name(symbol),
            rounded(mass[symbol].to_f64())
        ))
        .with_remedy(
            "use conditioned() to keep only the finite trees",
            format!("use {CONDITION} to keep only the finite trees"),
        )),
    }
}

/// The grammar with each left side's weights divided by their total.
pub fn normalized(grammar: &Grammar) -> Result<Grammar> {
    let totals = grammar.totals();
    let mut grammar = Grammar { name: None, ..grammar.copied()? };
    for rule in grammar.rules.iter_mut().filter(|rule| rule.prob > 0.0) {
        rule.prob /= totals[rule.lhs.index()];
    }
    Ok(grammar)
}

/// The grammar conditioned on finite trees: each finite tree's probability is its weight divided by
/// the total weight of all of them. Rules that occur in no finite tree are removed.
pub fn conditioned(grammar: &Grammar, job: &Job) -> Result<Grammar> {
    let mass = finite_mass(grammar, job)?;
    if mass[grammar.start.index()].is_zero() {
        return Err(no_trees(grammar, grammar.start));
    }
    let weight = |rule: &Rule| {
        rule.children().fold(Wide::from(rule.prob), |own, child| own.mul(&mass[child.index()]))
    };
    // In theory these totals equal the masses. Dividing by the totals makes each left side sum to 1
    // despite any error in the masses.
    let mut totals = vec![Wide::zero(); mass.len()];
    grammar.rules.iter().for_each(|rule| totals[rule.lhs.index()].add(&weight(rule)));
    let mut conditioned = Grammar { name: None, ..grammar.copied()? };
    conditioned.rules.retain(|rule| !weight(rule).is_zero());
    for rule in &mut conditioned.rules {
        let name = grammar.symbols.text(rule.lhs);
        let what = || format!("on finite trees, the probability of a rule of {name}");
        rule.prob = narrowed(share(weight(rule), totals[rule.lhs.index()]), what)?;
    }
    Ok(conditioned)
}

/// The indices of `roots` and of all symbols that a derivation from them can reach, nearest first.
pub fn reachable(grammar: &Grammar, roots: &[Symbol]) -> Vec<usize> {
    grammar.reachable(roots, |rule| rule.prob > 0.0)
}

/// `part / total`, and exactly 1 if they are equal.
fn share(part: Wide, total: Wide) -> Wide {
    if part == total { Wide::one() } else { part.mul(&total.recip()) }
}

fn no_trees(grammar: &Grammar, symbol: Symbol) -> Error {
    let name = grammar.symbols.text(symbol);
    let remedy = |how| match symbol == grammar.start {
        true => "give it a rule that ends the recursion".to_owned(),
        false => format!("give it a rule that ends the recursion, or use {how} to drop it"),
    };
    Error::Grammar(format!("{name} has no finite trees (their total probability is 0)"))
        .with_remedy(remedy("conditioned()"), remedy(CONDITION))
}

/// Rounds a number for a message to six decimals, unless that would make it look like 0 or 1.
fn rounded(value: f64) -> f64 {
    let short = (value * 1e6).round() / 1e6;
    if short == 0.0 || short == 1.0 { value } else { short }
}
