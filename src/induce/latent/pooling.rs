//! Pooling the rare refinements of a rule, so that a small grammar keeps every rule of the trees.
//!
//! Dropping a refinement that the trees have a few times would leave some subsymbols without that
//! rule, and with them whole constructions. So rare refinements are summed over the subsymbols of a
//! child, of the parent, or of several of the three, until the sum is common enough. Each category
//! has two hidden *pools* that stand in those places:
//!
//! ```text
//! A^1 → A|rest        A|rest → B^2 C|any        C|any → C^3
//! ```
//!
//! The outer two rules *hand on*, and all of a category's pooled rules share them. Every subsymbol
//! and every rule of the trees keeps its expected count.

use std::collections::BTreeMap;

use super::corpus::{BaseRule, Corpus};
use super::model::{Model, RefinedRule, Subsymbol};
use crate::blocks::Block;
use crate::grammar::latent::Lineage;

/// The names and paths of a category's pools, whose places follow those of its subsymbols.
pub const POOLS: [(&str, u32); 2] = [("any", Lineage::ANY), ("rest", Lineage::REST)];

/// Whether the parent, the left child and the right child are summed over, in the order tried.
const SUMMED: [[bool; 3]; 8] = [
    [false, false, false],
    [false, true, false],
    [false, false, true],
    [true, false, false],
    [false, true, true],
    [true, false, true],
    [true, true, false],
    [true, true, true],
];

/// A base rule with less than this fraction of the threshold is taken for an annotator's slip,
/// unless its features lead one to expect it.
const SLIP: f64 = 1.0 / 15.0;

/// The rules of `model`, pooled until each has the count `least` or is all that is left of its base rule.
pub fn pooled_rules(corpus: &Corpus, model: &Model, least: f64) -> Vec<RefinedRule> {
    let mut pooling = Pooling { model, least, rules: Vec::new(), handed: BTreeMap::new() };
    for (rule, block) in corpus.rules.iter().zip(&model.blocks) {
        if rule.is_expected || rule.count >= least * SLIP {
            pooling.add(rule, block);
        }
    }
    let hand_on = |((parent, right), count)| RefinedRule { parent, left: None, right, count };
    pooling.rules.into_iter().chain(pooling.handed.into_iter().map(hand_on)).collect()
}

struct Pooling<'a> {
    model: &'a Model,
    least: f64,
    rules: Vec<RefinedRule>,
    /// The count of each rule that hands on, by its two sides.
    handed: BTreeMap<(Subsymbol, Subsymbol), f64>,
}

impl Pooling<'_> {
    fn add(&mut self, rule: &BaseRule, block: &Block) {
        let sizes = self.model.dimensions(rule);
        let categories = [rule.parent, rule.left.unwrap_or_default(), rule.right];
        let mut unplaced = Vec::new();
        block.entries(|places, count| unplaced.push((places, f64::from(count))));
        unplaced.retain(|&(_, count)| count > 0.0);
        for summed in SUMMED {
            let is_last = summed == [true; 3];
            if rule.count < self.least && !is_last {
                continue;
            }
            // A category that was never split needs no pools.
            let pooled = |places: [usize; 3]| -> [usize; 3] {
                std::array::from_fn(|side| match summed[side] && sizes[side] > 1 {
                    true => sizes[side] + usize::from(side == 0),
                    false => places[side],
                })
            };
            let mut sums = BTreeMap::<_, f64>::new();
            for &(places, count) in &unplaced {
                *sums.entry(pooled(places)).or_default() += count;
            }
            sums.retain(|_, sum| is_last || *sum >= self.least);
            for (places, count) in unplaced.extract_if(.., |it| sums.contains_key(&pooled(it.0))) {
                for (side, (own, pool)) in places.into_iter().zip(pooled(places)).enumerate() {
                    if own != pool {
                        let [own, pool] = [own, pool].map(|place| (categories[side], place));
                        let sides = if side == 0 { (own, pool) } else { (pool, own) };
                        *self.handed.entry(sides).or_default() += count;
                    }
                }
            }
            self.rules.extend(
                sums.into_iter().map(|(places, count)| RefinedRule::of(rule, places, count)),
            );
        }
    }
}
