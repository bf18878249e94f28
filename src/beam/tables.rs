//! A grammar's rules as the sparse chart reads them.
//!
//! The symbols are numbered afresh in 16 bits: first the *phrases*, which have rules with children,
//! and then the tags.

use std::sync::OnceLock;

use super::sieve::{Block, Pair};
use super::weight::Weight;
use crate::compile::{Binary, Body};
use crate::grammar::Symbol;
use crate::linalg::Closure;
use crate::names::Id;
use crate::parallel::Job;
use crate::rows::Rows;
use crate::semiring::{Semiring, Single};
use crate::{Result, memory};

/// A symbol with the weight of the step to it.
type Step<const E: usize> = (u32, Weight<E>);

/// The rules, indexed.
pub struct Tables<const E: usize> {
    /// The grammar's symbol for each number. The start symbol's is 0.
    pub(super) symbols: Vec<Symbol>,
    /// The number of each of the grammar's symbols that has one.
    pub(super) numbers: Vec<Option<u16>>,
    /// How many symbols are phrases.
    pub(super) phrases: usize,
    /// The binary rules by their left child, and (below) the same rules in blocks.
    pub(super) pairs: Rows<Pair>,
    pub(super) blocks: Rows<Block>,
    /// For each of those rules, its surprisal and its position in [`Binary::rules`].
    surprisals: Vec<f32>,
    pub(super) origins: Vec<u32>,
    /// By child, the unary rules: the parent, the probability and the position in [`Binary::rules`].
    pub(super) unary_rules: Rows<(u16, f32, u32)>,
    /// The left-corner closure among the phrases, as the steps of an elimination. In each step a
    /// parent passes its weight to some children, and is then multiplied by the sum over its
    /// cycles.
    pub(super) descent_parents: Vec<u16>,
    pub(super) descent_children: Rows<Step<E>>,
    pub(super) descent_cycles: Vec<Weight<E>>,
    /// The same closure in probabilities, from parent to child.
    pub(super) corners: Closure<f64>,
    /// For each tag, the phrases that have it as their first child. A phrase's row is empty.
    pub(super) tag_parents: Rows<Step<E>>,
    /// The weight of the sentence without words.
    pub(super) empty: Weight<E>,
    /// The closure of the unary rules, from parent to child; and (below) a cache for
    /// [`Tables::ancestors`].
    unary: Closure<Weight<E>>,
    ancestors: Vec<OnceLock<Vec<Step<E>>>>,
}

impl<const E: usize> Tables<E> {
    /// The tables of the rules among the symbols that are `wanted`. `empty` is the weight with
    /// which each symbol derives the empty string, and `pending` its weight while it is still to be
    /// expanded. The result is `None` if there are too many symbols for 16 bits, or if the sum over
    /// some cycle diverges.
    pub fn new(
        binary: &Binary,
        wanted: impl Fn(Symbol) -> bool,
        [empty, pending]: [&[Weight<E>]; 2],
        job: &Job,
    ) -> Result<Option<Self>> {
        memory::require(binary.rules.len() * 200, "the grammar's tables")?;
        let mut is_phrase = vec![false; binary.symbols];
        for rule in &binary.rules {
            is_phrase[rule.lhs.index()] |= rule.body.children().next().is_some();
        }
        is_phrase[binary.start.index()] = true;
        let mut symbols: Vec<_> = (0..binary.symbols).map(Symbol::new).collect();
        symbols.retain(|&it| it == binary.start || (wanted(it) && binary.has_words[it.index()]));
        if symbols.len() >= u16::MAX.into() {
            return Ok(None);
        }
        symbols.sort_by_key(|&symbol| (symbol != binary.start, !is_phrase[symbol.index()]));
        let phrases = symbols.partition_point(|symbol| is_phrase[symbol.index()]);
        let mut numbers = vec![None; binary.symbols];
        symbols.iter().zip(0..).for_each(|(symbol, at)| numbers[symbol.index()] = Some(at));

        let (mut pairs, mut unary_rules) = (Vec::new(), Vec::new());
        for (rule, origin) in binary.rules.iter().zip(0..) {
            let mut children = rule.body.children().map(|child| numbers[child.index()]);
            match (numbers[rule.lhs.index()], children.next(), children.next(), rule.body) {
                (Some(parent), Some(Some(left)), Some(Some(right)), _) => {
                    let pair = Pair { parent, right, prob: rule.prob as f32 };
                    pairs.push((usize::from(left), pair, -rule.prob.log2() as f32, origin));
                }
                (Some(parent), Some(Some(child)), _, Body::Unary(_)) => {
                    unary_rules.push((usize::from(child), (parent, rule.prob as f32, origin)));
                }
                _ => {}
            }
        }
        pairs.sort_by_key(|&(left, pair, ..)| (left, pair.right, pair.parent));

        let downward = |after| {
            binary.first_children(empty, after).into_iter().filter_map(|(child, parent, weight)| {
                Some((usize::from(numbers[parent]?), usize::from(numbers[child]?), weight))
            })
        };
        let (corners, mut to_tags): (Vec<_>, Vec<_>) =
            downward(pending).partition(|&(_, child, _)| child < phrases);
        to_tags.sort_by_key(|&(parent, child, _)| (child, parent));
        let to_tags = to_tags.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)).map(|steps| {
            let mut sum = Weight::zero();
            steps.iter().for_each(|step| sum.add(&step.2));
            (steps[0].1, (steps[0].0 as u32, sum))
        });
        let Ok(corners) = Closure::of(phrases, corners, job)? else { return Ok(None) };
        let Ok(unary) = Closure::of(symbols.len(), downward(empty), job)? else { return Ok(None) };
        let mut descent_children = Rows::default();
        corners.steps().rev().for_each(|step| descent_children.push(step.2.iter().copied()));
        let cycles = corners.steps().rev().map(|step| step.1.copied().unwrap_or(Weight::one()));
        let by_left = Rows::grouped(symbols.len(), pairs.iter().map(|rule| (rule.0, rule.1)));
        let mut blocks = Rows::default();
        by_left.iter().for_each(|rules| blocks.push(Block::all(rules)));
        Ok(Some(Self {
            phrases,
            pairs: by_left,
            blocks,
            surprisals: pairs.iter().map(|rule| rule.2).collect(),
            origins: pairs.iter().map(|rule| rule.3).collect(),
            unary_rules: Rows::grouped(symbols.len(), unary_rules),
            descent_parents: corners.steps().rev().map(|step| step.0 as u16).collect(),
            descent_children,
            descent_cycles: cycles.collect(),
            corners: corners.map(|weight| weight.mass.into()),
            tag_parents: Rows::grouped(symbols.len(), to_tags),
            empty: empty[binary.start.index()],
            unary,
            ancestors: symbols.iter().map(|_| OnceLock::new()).collect(),
            symbols,
            numbers,
        }))
    }

    /// The weight of one of the binary rules.
    #[inline(always)]
    pub(super) fn weight(&self, rule: usize) -> Weight<E> {
        let bits = if E > 0 { self.surprisals[rule] } else { 0.0 };
        Weight::new(self.pairs.entries()[rule].prob, [bits; E])
    }

    /// The symbols that derive `symbol` by a chain of one or more unary rules, each with the total
    /// weight of those chains. The heaviest come first.
    #[inline(always)]
    pub(super) fn ancestors(&self, symbol: u16) -> &[Step<E>] {
        let known = self.ancestors[usize::from(symbol)].get();
        known.unwrap_or_else(|| self.find_ancestors(symbol.into()))
    }

    #[cold]
    fn find_ancestors(&self, symbol: usize) -> &Vec<Step<E>> {
        let mut weights = vec![Weight::zero(); self.symbols.len()];
        weights[symbol] = Weight::one();
        self.unary.apply(Single::default(), &mut weights);
        // The closure also counts the chain of no rules, so subtract that.
        weights[symbol].add(&Weight::new(-1.0, [0.0; E]));
        let mut row: Vec<_> = (0..).zip(weights).filter(|(_, it)| it.mass > 0.0).collect();
        row.sort_by(|a, b| b.1.mass.total_cmp(&a.1.mass));
        self.ancestors[symbol].get_or_init(|| row)
    }
}
