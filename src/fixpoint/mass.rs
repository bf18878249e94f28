//! The total weight of a grammar's trees.

use super::system::{System, Unsolved};
use crate::grammar::Symbol;
use crate::grammar::text::LEAST_PRECISE;
use crate::names::Id;
use crate::parallel::Job;
use crate::semiring::{Probability, Semiring, Wide};
use crate::{Error, Grammar, Result};

/// For each symbol, the total weight of its finite trees.
pub fn finite_mass(grammar: &Grammar, job: &Job) -> Result<Vec<Wide>> {
    mass_with(grammar, |at| grammar.rules[at].prob, job)
}

/// Like [`finite_mass`], but the rule at each position has the weight `weight(position)`.
pub fn mass_with(grammar: &Grammar, weight: impl Fn(usize) -> f64, job: &Job) -> Result<Vec<Wide>> {
    let mut system = System::new(grammar.symbols.len());
    for (at, rule) in grammar.rules.iter().enumerate() {
        system.add(rule.lhs.index(), weight(at), rule.children().map(|child| child.0));
    }
    let name = |symbol| grammar.symbols.text(Symbol::new(symbol));
    system.least_solution(job)?.map_err(|unsolved| match unsolved {
        Unsolved::Diverges(symbol) => Error::Grammar(format!(
            "the weights of the finite trees of {} add up to infinity",
            name(symbol)
        ))
        .with_remedy(
            "normalize() divides each left side's rules by their total",
            "--normalize divides each left side's rules by their total",
        ),
        Unsolved::Vanishes(symbol) => Error::Grammar(format!(
            "the finite trees of {} weigh too little to compute with",
            name(symbol)
        )),
    })
}

/// Converts a weight to a double. Fails if it is so small that a double would lose its digits;
/// `what` then names the weight in the message.
pub fn narrowed(weight: Wide, what: impl FnOnce() -> String) -> Result<f64> {
    let narrow = weight.to_f64();
    if narrow >= LEAST_PRECISE || weight.is_zero() || weight == narrow.into() {
        return Ok(narrow);
    }
    Err(Error::Grammar(format!(
        "{} is about 1e{:.0}, which is too small for a floating-point number",
        what(),
        weight.ln() / std::f64::consts::LN_10
    )))
}
