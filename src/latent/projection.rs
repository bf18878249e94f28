//! Projection onto a coarser grammar: groups of symbols are merged, and each symbol's rules are
//! weighted by its expected count (Petrov and Klein 2007).

use std::hash::Hash;

use rustc_hash::FxHashMap;

use crate::grammar::{Item, Lexicon, Rule, Symbol};
use crate::names::{Id, Role};
use crate::parallel::Job;
use crate::{Grammar, Result};

/// The expected count of each symbol in a tree, or 1 where that is infinite.
pub fn expected_counts(grammar: &Grammar, job: &Job) -> Result<Vec<f64>> {
    let counts = grammar.expected_counts(job)?;
    Ok(counts.into_iter().map(|count| if count.is_finite() { count } else { 1.0 }).collect())
}

/// The grammar with one symbol for each value of `group`, and the symbol that each old one became.
pub fn project<Group: Eq + Hash>(
    grammar: &Grammar,
    counts: &[f64],
    mut group: impl FnMut(Symbol) -> Group,
) -> (Grammar, Vec<Symbol>) {
    let mut new = Grammar {
        words: grammar.words.clone(),
        unknown: grammar.unknown.clone(),
        writing: grammar.writing.clone(),
        ..Grammar::default()
    };
    let mut groups = FxHashMap::default();
    let mut symbols = Vec::new();
    for (symbol, name) in grammar.symbols.iter() {
        symbols.push(*groups.entry(group(symbol)).or_insert_with(|| {
            new.roles.push(
                grammar.shown(symbol).map_or(Role::Helper, |label| Role::Refined(label.into())),
            );
            new.symbols.fresh(name)
        }));
    }
    new.start = symbols[grammar.start.index()];

    // Leave out the rules by which the back-off's tags rewrite to subtags, and those that hand on to
    // or from a pool. They would become unary loops, and the rules below them are counted anyway.
    let mut is_tag = vec![false; symbols.len()];
    grammar
        .rules
        .iter()
        .for_each(|rule| is_tag[rule.lhs.index()] |= rule.children().next().is_none());
    let lineage = |symbol| grammar.latent.as_ref()?.lineage(symbol);
    let hands_on = |rule: &Rule| {
        grammar.hands_on(rule)
            || lineage(rule.lhs).is_some_and(|parent| {
                let is_alike = |child| lineage(child).is_some_and(|it| it.coarse == parent.coarse);
                parent.member.is_none()
                    && rule.children().any(|child| is_tag[child.index()])
                    && rule.children().all(is_alike)
            })
    };
    let mut ids = FxHashMap::default();
    let is_used = |rule: &&Rule| rule.prob * counts[rule.lhs.index()] > 0.0 && !hands_on(rule);
    for rule in grammar.rules.iter().filter(is_used) {
        let lhs = symbols[rule.lhs.index()];
        let item = |item: &Item| match item {
            Item::Symbol(child) => Item::Symbol(symbols[child.index()]),
            Item::Word(_) | Item::AnyWord => Item::AnyWord,
        };
        let rhs = rule.rhs.iter().map(item).collect();
        let id = *ids.entry((lhs, Clone::clone(&rhs))).or_insert_with(|| {
            new.rules.push(Rule { lhs, rhs, prob: 0.0 });
            new.rules.len() - 1
        });
        new.rules[id].prob += rule.prob * counts[rule.lhs.index()];
    }
    let totals = new.totals();
    new.rules.iter_mut().for_each(|rule| rule.prob /= totals[rule.lhs.index()]);
    let share =
        |(count, symbol): (&f64, &Symbol)| count / totals[symbol.index()].max(f64::MIN_POSITIVE);
    let shares: Vec<_> = counts.iter().zip(&symbols).map(share).collect();
    new.word_choices = Lexicon::of(grammar, |_| true).merged(&symbols, &shares, totals.len());
    (new, symbols)
}
