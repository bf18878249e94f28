//! Chomsky normal form and unique normal form. Both give every sentence the probability that it has
//! under the original grammar.

mod chains;

pub use chains::diverging_rules;

use smallvec::{SmallVec, smallvec};

use super::{Binary, Body, Helper};
use crate::fixpoint::narrowed;
use crate::grammar::{Builder, Grammar, Item, Symbol, Word};
use crate::memory::{self, Meter};
use crate::names::{Id, Role};
use crate::parallel::Job;
use crate::rows::Rows;
use crate::semiring::{Semiring, Wide};
use crate::{Error, Result};

/// The most symbols that a helper's name lists, of those that the helper stands for.
const NAMED_CHILDREN: usize = 6;

const WHAT: &str = "the normal form";

/// A weight that exceeds 1 by less than this is a rounding error, and is set to 1.
const ROUNDING: f64 = 1e-12;

/// Chomsky normal form: each rule has one word or two symbols. If the empty sentence has any
/// probability, a new start symbol that no rule uses has an empty rule too.
pub fn chomsky(grammar: &Grammar, job: &Job) -> Result<Grammar> {
    let grammar = &*grammar.written_out()?;
    let binary = Binary::new(grammar);
    let empty = binary.empty_weights(grammar, job)?;
    let chains_from = chains::chains(grammar, &binary, &empty, job)?;
    let mut builder = Builder::like(grammar);
    add_helpers(grammar, &binary, &mut builder);
    let kept = binary.rules.iter().filter(|rule| match rule.body {
        Body::Word(_) | Body::AnyWord => true,
        Body::Pair(left, right) => {
            binary.has_words[left.index()] && binary.has_words[right.index()]
        }
        Body::Empty | Body::Unary(_) => false,
    });
    let kept = Rows::grouped(binary.symbols, kept.map(|rule| (rule.lhs.index(), rule)));
    // Without empty rules, a symbol stands only for its trees that have words. Dividing its rules
    // by the probability of those trees keeps their total at 1. The symbol's parent is multiplied
    // by the same number, so the probability of a whole tree does not change.
    let mass = |symbol: Symbol| match empty[symbol.index()].to_f64() {
        empty if empty < 1.0 => Wide::from(1.0 - empty),
        _ => Wide::one(),
    };
    let narrow = |weight, symbol| {
        let name = || binary.name(grammar, symbol);
        narrowed(weight, || format!("in the normal form, the weight of a rule of {}", name()))
    };

    let old_start = grammar.start;
    let mut agenda = vec![(old_start, old_start, mass(old_start))];
    let mut seen = vec![false; binary.symbols];
    if binary.nullable[old_start.index()] {
        let role =
            grammar.shown(old_start).map_or(Role::Helper, |label| Role::Refined(label.into()));
        let start = builder.fresh(&format!("{}^<START>", builder.name(old_start)), role);
        builder.add(start, &[], narrow(empty[old_start.index()], old_start)?);
        agenda[0] = (start, old_start, Wide::one());
    } else {
        seen[old_start.index()] = true;
    }
    let (mut next, mut meter) = (0, Meter::new(WHAT));
    while let Some(&(lhs, source, divisor)) = agenda.get(next) {
        next += 1;
        job.check()?;
        // Weights that underflow a double. That is an error only if the rule is still that light
        // after the weights of all its other chains have been added to it.
        let mut lost = Vec::new();
        for (below, chain) in chains_from(source.index()) {
            meter.reach((builder.rules().len() + kept[below].len()) * Builder::BYTES_A_RULE)?;
            for rule in &kept[below] {
                let own = chain.mul(&rule.prob.into()).mul(&divisor.recip());
                let weight = rule.body.children().fold(own, |own, child| own.mul(&mass(child)));
                let rhs: SmallVec<[Item; 2]> = match rule.body {
                    Body::Word(word) => smallvec![Item::Word(word)],
                    body => body.children().map(Item::Symbol).collect(),
                };
                let id = builder.add(lhs, &rhs, weight.to_f64());
                if weight.to_f64() < f64::MIN_POSITIVE {
                    lost.push((id, weight));
                }
                for child in rule.body.children() {
                    if !std::mem::replace(&mut seen[child.index()], true) {
                        agenda.push((child, child, mass(child)));
                    }
                }
            }
        }
        for (id, weight) in lost {
            if builder.rules()[id.index()].prob < f64::MIN_POSITIVE {
                narrow(weight, source)?;
            }
        }
    }
    if builder.rules().is_empty() {
        let start = grammar.symbols.text(old_start);
        return Err(Error::Grammar(format!(
            "{start} derives no sentence, so no rule would remain"
        )));
    }
    let mut normal = builder.finish(Some(agenda[0].0))?;
    for rule in normal.rules.iter_mut().filter(|rule| rule.prob < 1.0 + ROUNDING) {
        rule.prob = rule.prob.min(1.0);
    }
    Ok(normal)
}

/// Unique normal form: each word is in just one rule, of a helper that rewrites to nothing else.
/// The old rules keep their ids and weights, with those helpers in place of their words.
pub fn unique(grammar: &Grammar) -> Result<Grammar> {
    let grammar = &*grammar.written_out()?;
    memory::require((grammar.rules.len() + grammar.words.len()) * Builder::BYTES_A_RULE, WHAT)?;
    let mut builder = Builder::like(grammar);
    let mut helpers = vec![None; grammar.words.len()];
    for rule in &grammar.rules {
        let without_word = |&item: &Item| match item {
            Item::Symbol(_) | Item::AnyWord => item,
            Item::Word(word) => Item::Symbol(
                *helpers[word.index()].get_or_insert_with(|| add_tag(grammar, word, &mut builder)),
            ),
        };
        let rhs: Vec<_> = rule.rhs.iter().map(without_word).collect();
        builder.add(rule.lhs, &rhs, rule.prob);
    }
    for (word, helper) in helpers.into_iter().enumerate() {
        if let Some(helper) = helper {
            builder.add(helper, &[Item::Word(Word::new(word))], 1.0);
        }
    }
    builder.finish(Some(grammar.start))
}

/// Adds a named symbol for each helper of the binary form. They are added in order, so each keeps
/// its id.
fn add_helpers(grammar: &Grammar, binary: &Binary, builder: &mut Builder) {
    let name = |symbol| match binary.helper(symbol) {
        Some(Helper::Word(word)) => grammar.words.text(word),
        _ => grammar.symbols.text(symbol),
    };
    for (number, &helper) in binary.helpers.iter().enumerate() {
        let (head, mut rest) = match helper {
            Helper::Sequence(head, rest) => (head, rest),
            Helper::Word(word) => {
                add_tag(grammar, word, builder);
                continue;
            }
        };
        let mut names = vec![name(head).to_owned()];
        while let Some(Helper::Sequence(head, further)) = binary.helper(rest)
            && names.len() < NAMED_CHILDREN - 1
        {
            names.push(name(head).into());
            rest = further;
        }
        names.push(match binary.helper(rest) {
            Some(Helper::Sequence(..)) => format!("...{number}"),
            _ => name(rest).into(),
        });
        builder.fresh(&format!("SEQ|<{}>", names.join("-")), Role::Helper);
    }
}

fn add_tag(grammar: &Grammar, word: Word, builder: &mut Builder) -> Symbol {
    builder.fresh(&format!("WORD|<{}>", grammar.words.text(word)), Role::Helper)
}
