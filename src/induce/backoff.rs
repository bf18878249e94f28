//! The rules that give every sequence of tokens a parse.
//!
//! With a probability of one in a million, a sentence is a flat *row* of pieces, each of which is a
//! tag or a common phrase:
//!
//! ```text
//! ROOT -> ROW        ROW -> piece ROW | tag
//! ```
//!
//! A dependency tree has one bare tag under its root. There the last tag is the head, and each tag
//! before it gets a phrase of its own.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use crate::Result;
use crate::grammar::{Builder, Grammar, Item, Symbol};
use crate::names::{Id, Role};
use crate::tree::dependencies::ANY_RELATION;

/// The probability that the start symbol backs off.
pub(super) const BACKOFF: f64 = 1e-6;
/// The probability that a row continues after a piece.
const GO_ON: f64 = 0.75;
/// The number of phrase labels that can be pieces.
const PHRASES: usize = 8;

/// Adds the back-off to a smoothed grammar whose weights are still counts.
pub(super) fn with_backoff(mut counts: Grammar) -> Result<Grammar> {
    let (start, mut totals) = (counts.start, counts.totals());
    let mut builder = Builder::like(&counts);
    let mut words = vec![0; totals.len()];
    for rule in &counts.rules {
        words[rule.lhs.index()] += usize::from(rule.is_lexical());
    }
    let is_tag = |symbol: &Symbol| words[symbol.index()] > 0;

    // Use only one refinement of each label, so that a row has one derivation. For a tag it is the
    // refinement with the most words, to which smoothing has given all the tag's words.
    let mut symbols: Vec<Symbol> = (0..totals.len()).map(Symbol::new).collect();
    symbols.sort_by_key(|symbol| Reverse((words[symbol.index()], totals[symbol.index()] as u64)));
    let mut labels = FxHashSet::default();
    symbols.retain(|&symbol| match counts.shown(symbol) {
        Some(label) => labels.insert((label, is_tag(&symbol))),
        None => is_tag(&symbol),
    });
    let (mut tags, phrases): (Vec<_>, Vec<_>) = symbols.into_iter().partition(is_tag);
    let phrases = phrases.into_iter().filter(|&phrase| phrase != start).take(PHRASES);
    let label = counts.symbols.text(start);
    // Words without a tag of their own have helper tags. Those look the same in trees, so they are
    // merged into one.
    let hidden: FxHashSet<_> =
        tags.iter().copied().filter(|&tag| counts.shown(tag).is_none()).collect();
    let merged =
        (hidden.len() > 1).then(|| builder.fresh(&format!("{label}|<any word>"), Role::Helper));
    if let Some(merged) = merged {
        totals.push(0.0);
        for rule in counts.rules.iter().filter(|rule| hidden.contains(&rule.lhs)) {
            builder.add(merged, &rule.rhs, rule.prob);
            totals[merged.index()] += rule.prob;
        }
        tags.retain(|tag| !hidden.contains(tag));
        tags.push(merged);
    }
    let mut pieces: Vec<_> = phrases.collect();
    let derives_dependencies = counts.derives_dependencies();
    if derives_dependencies {
        let role = Role::Refined(ANY_RELATION.into());
        let dependent = builder.fresh(&format!("{ANY_RELATION}^<...>"), role);
        tags.iter()
            .for_each(|&tag| _ = builder.add(dependent, &[Item::Symbol(tag)], totals[tag.index()]));
        totals.push(tags.iter().map(|tag| totals[tag.index()]).sum());
        pieces.push(dependent);
    } else {
        pieces.extend(&tags);
    }

    let row = builder.fresh(&format!("{label}|<...>"), Role::Helper);
    // If the start symbol has any rule other than one over a single phrase, a row directly under it
    // could look like an ordinary tree and give that tree a second derivation. The row then gets a
    // visible node of its own.
    let mut start_rules = counts.rules.iter().filter(|rule| rule.lhs == start);
    let mut top = row;
    if !derives_dependencies
        && !start_rules.all(|rule| matches!(&rule.rhs[..], [Item::Symbol(child)] if !is_tag(child)))
    {
        top = builder.fresh(&format!("{label}^<...>"), Role::Refined(label.into()));
        builder.add(top, &[Item::Symbol(row)], 1.0);
    }
    builder.add(start, &[Item::Symbol(top)], totals[start.index()] * BACKOFF / (1.0 - BACKOFF));
    for (firsts, rest, mass) in [(pieces, Some(row), GO_ON), (tags, None, 1.0 - GO_ON)] {
        let total: f64 = firsts.iter().map(|first: &Symbol| totals[first.index()]).sum();
        for first in firsts {
            let rhs: Vec<_> = [first].into_iter().chain(rest).map(Item::Symbol).collect();
            builder.add(row, &rhs, mass * totals[first.index()] / total);
        }
    }
    let added = builder.finish(Some(start))?;
    counts.rules.extend(added.rules);
    Ok(Grammar { rules: counts.rules, ..added })
}
