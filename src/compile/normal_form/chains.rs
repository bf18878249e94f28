//! Chains of unary rules: their total weights, and the cycles among them that diverge.

use std::collections::BTreeMap;

use crate::compile::{Binary, Closure, UnaryEdge};
use crate::fixpoint::Unsolved;
use crate::grammar::{Grammar, Item, RuleId, Symbol};
use crate::linalg::{Components, Diverges};
use crate::names::Id;
use crate::parallel::Job;
use crate::rows::Rows;
use crate::semiring::{Semiring, Wide};
use crate::{Result, memory};

/// Sums the chains of unary rules, and of binary rules whose other child is empty. The result is a
/// function from a symbol to every symbol that a chain leads to, itself included, with the total
/// weight of those chains. `empty` is the weight with which each symbol derives the empty string.
pub fn chains(
    grammar: &Grammar,
    binary: &Binary,
    empty: &[Wide],
    job: &Job,
) -> Result<impl Fn(usize) -> BTreeMap<usize, Wide> + use<>> {
    let closure = Closure::of(binary.symbols, weighted_edges(binary, empty), job)?
        .map_err(|Diverges(symbol)| binary.diverges(grammar, Symbol::new(symbol)))?;
    Ok(closure.into_paths(binary.symbols))
}

/// A (parent, child, weight) edge for each link of a chain that can end in words.
fn weighted_edges(binary: &Binary, empty: &[Wide]) -> Vec<(usize, usize, Wide)> {
    let weighted = |edge: UnaryEdge| {
        let sibling = edge.empty_sibling.map_or(Wide::one(), |sibling| empty[sibling.index()]);
        (edge.parent.index(), edge.child.index(), sibling.mul(&binary.rules[edge.rule].prob.into()))
    };
    let edges = binary.unary_edges().into_iter();
    edges.filter(|edge| binary.has_words[edge.child.index()]).map(weighted).collect()
}

/// The rules of a cycle whose weights have no finite sum, for an error message. The cycle counts if
/// it gives some sentence an infinite weight, or if the grammar derives no sentence at all. The
/// list is empty if there is no such cycle.
pub fn diverging_rules(grammar: &Grammar, job: &Job) -> Result<Vec<RuleId>> {
    let numbered = grammar.rules.iter().enumerate();
    let (unary, weights): (Vec<_>, Vec<_>) = numbered
        .filter_map(|(id, rule)| match rule.rhs[..] {
            [Item::Symbol(child)] => Some((
                (rule.lhs, child, Some(RuleId::new(id))),
                (rule.lhs.index(), child.index(), rule.prob),
            )),
            _ => None,
        })
        .unzip();
    let unary_cycle = Closure::of(grammar.symbols.len(), weights, job)?.err();
    // Most grammars have neither a diverging unary cycle nor an empty rule, and so need not be
    // binarized for this check.
    if unary_cycle.is_none() && grammar.rules.iter().all(|rule| !rule.rhs.is_empty()) {
        return Ok(Vec::new());
    }
    memory::require(grammar.rules.len() * Binary::BYTES_A_RULE, "the grammar's binary form")?;
    let binary = Binary::new(grammar);
    let culprit = match binary.empty_system().least_solution(job)? {
        Ok(empty) => {
            let closure = Closure::of(binary.symbols, weighted_edges(&binary, &empty), job)?;
            closure.err().map(|Diverges(symbol)| symbol)
        }
        Err(Unsolved::Diverges(symbol)) => Some(symbol),
        Err(Unsolved::Vanishes(_)) => None,
    };
    if let Some(symbol) = culprit {
        let edges = binary.unary_edges().into_iter();
        let edges = edges.map(|edge| (edge.parent, edge.child, binary.rules[edge.rule].origin));
        return Ok(rules_around(Symbol::new(symbol), binary.symbols, &edges.collect::<Vec<_>>()));
    }
    let has_sentences = binary.rules.iter().any(|rule| rule.lhs == grammar.start);
    let around =
        |Diverges(symbol)| rules_around(Symbol::new(symbol), grammar.symbols.len(), &unary);
    Ok(unary_cycle.filter(|_| !has_sentences).map(around).unwrap_or_default())
}

/// The rules of the `(parent, child, rule)` edges that lie on a cycle through `symbol`.
fn rules_around(
    symbol: Symbol,
    symbols: usize,
    edges: &[(Symbol, Symbol, Option<RuleId>)],
) -> Vec<RuleId> {
    let below = Rows::grouped(symbols, edges.iter().map(|edge| (edge.0.index(), edge.1.index())));
    let components = Components::new(symbols, |parent| below[parent].iter().copied());
    let inside = |other: Symbol| components.of(other.index()) == components.of(symbol.index());
    edges.iter().filter(|edge| inside(edge.0) && inside(edge.1)).filter_map(|edge| edge.2).collect()
}
