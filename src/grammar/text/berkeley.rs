//! The Berkeley parser's text dump: `NP_3 -> DT_0 NN_1 2.5E-4`, and `NN owl [0.01, 3.0E-5]`.
//!
//! Its unary rules are not the grammar's own, but the best chain of at most two from each substate
//! to each other, and a loop of weight 1 for the empty chain. The loops and the chains of two are
//! dropped: our parsers follow unary rules to any depth, and would otherwise count a chain twice.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::draft::{Draft, WeightKind};
use super::fault::{Read, TextFault};
use super::fields::{fields, first_field, is_number, numbered, weight};
use crate::Result;
use crate::grammar::lexicon::is_signature;
use crate::grammar::{Builder, Grammar, Item, Symbol, UnknownWords};
use crate::names::Role;

const START: &str = "ROOT";
/// A product in the dump is exact but for this.
const ROUNDING: f64 = 1e-12;

/// The weight and line of each unary rule, by parent and child.
type Unary = BTreeMap<(Symbol, Symbol), (f64, u32)>;

/// Whether a line is a rule of such a dump.
pub fn is_rule(line: &str) -> bool {
    split(line).is_some()
}

/// The parent, the children and the weight.
fn split(line: &str) -> Option<(&str, &str, &str)> {
    let (lhs, rest) = first_field(line);
    let (arrow, rest) = first_field(rest);
    let (rhs, weight) = rest.rsplit_once([' ', '\t'])?;
    let are_substates = fields(rhs).chain([lhs]).all(|name| label(name).is_some());
    let fits = arrow == "->" && are_substates && fields(rhs).nth(2).is_none() && is_number(weight);
    fits.then_some((lhs, rhs, weight))
}

/// `NP` for `NP_3`.
fn label(substate: &str) -> Option<&str> {
    let (label, number) = substate.rsplit_once('_')?;
    (!label.is_empty() && number.parse::<u16>().is_ok()).then_some(label)
}

/// Adds the rules of the two files to `draft`.
pub fn read(rules: &str, lexicon: &str, draft: &mut Draft) -> Read<()> {
    let (mut unary, mut loops) = (Unary::new(), 0);
    for (number, line) in numbered(rules) {
        let wanted =
            || TextFault::expected(number, "a rule such as NP_3 -> DT_0 NN_1 2.5E-4", line);
        let (lhs, rhs, field) = split(line).ok_or_else(wanted)?;
        let (lhs, weight) = (substate(&mut draft.builder, lhs), weight(field, number)?);
        let mut children = fields(rhs).map(|name| substate(&mut draft.builder, name));
        match (children.next().ok_or_else(wanted)?, children.next()) {
            (left, Some(right)) => {
                draft.add(lhs, &[Item::Symbol(left), Item::Symbol(right)], Some(weight), number)?;
            }
            (child, None) if child == lhs => loops += 1,
            (child, None) => drop(unary.insert((lhs, child), (weight, number))),
        }
    }
    let mut chains = 0;
    for (&(parent, child), &(weight, line)) in &unary {
        if is_chain(&unary, parent, child, weight) {
            chains += 1;
        } else {
            draft.add(parent, &[Item::Symbol(child)], Some(weight), line)?;
        }
    }
    let classes = read_lexicon(lexicon, draft).map_err(TextFault::of_lexicon)?;
    (draft.weights, draft.start) = (WeightKind::Scores, draft.left_side(START));
    let unknown = match classes {
        0 => "it has no UNK classes, so a sentence with an unknown word has no parse".into(),
        _ => format!(
            "an unknown word is read as one token of its UNK class (there are {classes}), and rare words borrow the tags of those classes"
        ),
    };
    draft.warnings.push(format!(
        "a Berkeley grammar: {loops} self-loops and {chains} shortcuts for unary chains are \
         dropped, and each substate's weights are divided by their total; {unknown}"
    ));
    Ok(())
}

/// The grammar as a latent one, in which the substates of a label refine it.
pub fn as_latent(grammar: &Grammar) -> Result<Grammar> {
    let bases: Vec<_> =
        grammar.symbols.iter().map(|(_, name)| label(name).unwrap_or(name)).collect();
    grammar.with_latent(&bases)
}

/// The symbol for a substate. Binarization made the labels that begin with `@`.
fn substate(builder: &mut Builder, name: &str) -> Symbol {
    if name == "ROOT_0" {
        return builder.symbol(START);
    }
    builder.known(name).unwrap_or_else(|| match label(name).unwrap_or(name) {
        label if label.len() > 1 && label.starts_with('@') => builder.symbol_as(name, Role::Helper),
        label => builder.symbol_as(name, Role::Refined(label.into())),
    })
}

/// Whether the rule from `parent` to `child` has the weight of a chain of two other rules.
fn is_chain(unary: &Unary, parent: Symbol, child: Symbol, weight: f64) -> bool {
    let mut firsts = unary.range((parent, Symbol(0))..=(parent, Symbol(u32::MAX)));
    firsts.any(|(&(_, middle), &(first, _))| {
        let is_product =
            |&(second, _): &(f64, u32)| (first * second - weight).abs() <= ROUNDING * weight;
        first >= weight && unary.get(&(middle, child)).is_some_and(is_product)
    })
}

/// Adds the lexical rules, and returns the number of classes of unknown words.
fn read_lexicon(text: &str, draft: &mut Draft) -> Read<usize> {
    let entry = |(number, line)| {
        let (tag, rest) = first_field(line);
        let (word, scores) = first_field(rest);
        let scores = scores.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        let wanted = || TextFault::expected(number, "an entry such as NN owl [0.01, 3.0E-5]", line);
        Read::Ok((number, tag, word, scores.ok_or_else(wanted)?))
    };
    // The classes are the last terminals, and the one with the most tags is the first of them.
    let mut tags_of_classes = BTreeMap::<_, usize>::new();
    for entry in numbered(text).map(entry) {
        match entry?.2 {
            class if is_signature(class) => *tags_of_classes.entry(class).or_default() += 1,
            word => drop(draft.builder.word(word)),
        }
    }
    let mut classes: Vec<_> = tags_of_classes.keys().copied().collect();
    classes.sort_by_key(|class| usize::MAX - tags_of_classes[class]);
    if numbered(text).next().is_none() {
        return Err(TextFault::new(0, "the lexicon has no words"));
    } else if !classes.is_empty() {
        draft.builder.unknown =
            Some(UnknownWords::of_signatures(&classes, &mut draft.builder.words));
    }
    let mut substates = FxHashMap::<&str, Vec<Symbol>>::default();
    for entry in numbered(text).map(entry) {
        let (number, tag, word, scores) = entry?;
        let (rhs, known) =
            ([Item::Word(draft.builder.word(word))], substates.entry(tag).or_default());
        for (at, score) in scores.split(',').enumerate() {
            if at == known.len() {
                known.push(substate(&mut draft.builder, &format!("{tag}_{at}")));
            }
            let weight = weight(score.trim(), number)?;
            if weight > 0.0 {
                draft.add(known[at], &rhs, Some(weight), number)?;
            }
        }
    }
    Ok(classes.len())
}
