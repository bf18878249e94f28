//! Rules for combinations of features that the trees happen to lack.
//!
//! Some groups of features pass through a rule independently, as agreement and negative polarity
//! do. If "no owl had ever" and "the owl has" are in the trees, then "no owl has ever" is English
//! too. The rules that differ only in such features form a *family*. The values that one group's
//! features have on a rule's parent and children form a *pattern*. If the groups are independent,
//! the expected count of a combination of patterns is the family's count times each pattern's
//! relative frequency.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::Grammar;
use crate::features::PART_OF;
use crate::grammar::{Item, Rule, Symbol};
use crate::names::Id;

/// A combination that is expected this often and still is not seen is taken to be impossible.
const TOO_OFTEN: f64 = 10.0;

/// For each symbol of a rule, parent first, one of that symbol's [`keys`].
type Sides<'a> = Vec<&'a str>;

/// The counts to add to a grammar's rules, given the `groups` of independent features. A
/// combination whose expected count is e is raised to e / (1 + e), unless that is below `least`
/// or its family's count is below `least_family`. One that needs no raising is listed with 0, which tells
/// training to keep it however rare it is.
pub fn missing_combinations(
    counts: &Grammar,
    groups: &[Vec<&str>],
    least: f64,
    least_family: f64,
) -> Vec<Rule> {
    let keys = keys(counts, groups);
    let by_keys = keys.iter().enumerate().map(|(symbol, keys)| {
        (keys.iter().map(String::as_str).collect::<Vec<_>>(), Symbol::new(symbol))
    });
    let symbols: FxHashMap<_, _> = by_keys.collect();

    // For each family: its count, and for each group the counts of its patterns.
    let mut families = BTreeMap::<Sides, (f64, Vec<BTreeMap<Sides, f64>>)>::new();
    let mut seen = FxHashMap::<Vec<Symbol>, f64>::default();
    for rule in counts.rules.iter().filter(|it| !it.is_lexical() && it.lhs != counts.start) {
        let sides: Vec<_> = [rule.lhs].into_iter().chain(rule.children()).collect();
        let key = |at: usize| sides.iter().map(|symbol| &*keys[symbol.index()][at]).collect();
        let (total, patterns) = families.entry(key(0)).or_default();
        *total += rule.prob;
        patterns.resize(groups.len(), BTreeMap::new());
        for (group, patterns) in patterns.iter_mut().enumerate() {
            *patterns.entry(key(1 + group)).or_default() += rule.prob;
        }
        seen.insert(sides, rule.prob);
    }

    let mut added = Vec::new();
    for (family, (total, patterns)) in families.iter().filter(|it| it.1.0 >= least_family) {
        let mut combinations = vec![(vec![family], *total)];
        for patterns in patterns {
            let longer = combinations.iter().flat_map(|(chosen, expected)| {
                patterns.iter().map(move |(pattern, count)| {
                    ([&chosen[..], &[pattern]].concat(), expected * count / total)
                })
            });
            // Each further group can only lower the expected count, so a combination that is
            // already too rare is dropped now.
            combinations = longer.filter(|&(_, expected)| discounted(expected) >= least).collect();
        }
        for (chosen, expected) in combinations {
            let symbol = |at: usize| {
                symbols.get(&chosen.iter().map(|sides| sides[at]).collect::<Vec<_>>()).copied()
            };
            let Some(sides) = (0..family.len()).map(symbol).collect::<Option<Vec<_>>>() else {
                continue;
            };
            let prob = (discounted(expected) - seen.get(&sides).unwrap_or(&0.0)).max(0.0);
            if (expected < TOO_OFTEN || seen.contains_key(&sides)) && sides[0] != counts.start {
                let rhs = sides[1..].iter().copied().map(Item::Symbol).collect();
                added.push(Rule { lhs: sides[0], rhs, prob });
            }
        }
    }
    added
}

fn discounted(expected: f64) -> f64 {
    expected / (1.0 + expected)
}

/// For each symbol, the keys that together identify it: first its label with the features that are
/// in no group, and then its features of each group.
fn keys(counts: &Grammar, groups: &[Vec<&str>]) -> Vec<Vec<String>> {
    let mut is_tag = vec![false; counts.symbols.len()];
    counts.rules.iter().for_each(|rule| is_tag[rule.lhs.index()] |= rule.is_lexical());
    let keys = counts.symbols.iter().map(|(symbol, name)| {
        let (features, mut keys) =
            (counts.features.of(symbol), vec![String::new(); 1 + groups.len()]);
        // A tag's features depend on its words and cannot vary freely, so they all go in the
        // family's key.
        if is_tag[symbol.index()] {
            keys[0] = name.into();
            return keys;
        }
        keys[0] = match counts.shown(symbol) {
            Some(label) => format!("{label}^"),
            None => format!("{}|", features.get(PART_OF).unwrap_or(name)),
        };
        for (feature, value) in features.iter().filter(|pair| pair.0 != PART_OF) {
            let group = groups.iter().position(|group| group.contains(&feature));
            keys[group.map_or(0, |group| 1 + group)].extend([feature, "=", value]);
        }
        keys
    });
    keys.collect()
}
