//! How a predicate's features lie in memory.
//!
//! Most predicates occur with only one or two outcomes, and their weights are read feature by
//! feature. The few predicates that occur often, or with many outcomes, make up most of the work.
//! Each of those gets a *dense row*, which has an entry for every outcome and is summed in SIMD
//! vectors.
//!
//! The two kernels are [`Layout::score`], which computes `scores[o] = base[o] + Σ_p value[p]
//! weight[p,o]` over a context's predicates p, and [`Layout::count`], which adds `value[p]
//! probability[o]` to `total[p,o]`. Weights and totals are both [`Table`]s.

use std::ops::Range;

use super::events::{Features, value_at};
use super::kernel::{Block, Blocks, LANES, add_scaled};
use crate::simd::prefetch;

/// Where a predicate's weights lie in a [`Table`]: a range of features, or the first block of a
/// dense row.
#[derive(Clone, Copy, Debug, Default)]
pub struct Row {
    start: u32,
    /// The number of features, or 0 for a dense row.
    features: u32,
}

impl Row {
    #[inline(always)]
    pub fn is_dense(self) -> bool {
        self.features == 0
    }

    /// The blocks of a dense row.
    #[inline(always)]
    pub fn blocks(self, width: usize) -> Range<usize> {
        self.start as usize..self.start as usize + width
    }

    /// The features of a sparse row.
    #[inline(always)]
    pub fn features(self) -> Range<usize> {
        self.start as usize..(self.start + self.features) as usize
    }
}

/// The active predicates of one context.
#[derive(Clone, Copy, Debug)]
pub struct Context<'a> {
    /// The predicates' rows. Dense rows come first, and among those the rows of frequent
    /// predicates.
    pub rows: &'a [Row],
    /// The value of each predicate. It is empty if every value is 1.
    pub values: &'a [f64],
}

/// Moves the wanted rows, and their values if any, to the front. Returns how many there are.
#[inline(always)]
fn to_front(rows: &mut [Row], values: &mut [f64], is_wanted: impl Fn(Row) -> bool) -> usize {
    let mut moved = 0;
    for at in 0..rows.len() {
        // Always swapping costs less than a branch that cannot be predicted.
        let wanted = is_wanted(rows[at]);
        rows.swap(moved, at);
        if !values.is_empty() {
            values.swap(moved, at);
        }
        moved += usize::from(wanted);
    }
    moved
}

/// A number for each feature, such as its weight. The features in dense rows have a second copy in
/// `dense`.
#[derive(Debug)]
pub struct Table {
    pub by_feature: Vec<f64>,
    pub dense: Blocks,
}

/// The features of a model and their rows.
#[derive(Debug)]
pub struct Layout {
    pub features: Features,
    pub outcomes: usize,
    /// The predicates with dense rows, in order.
    dense: Vec<usize>,
    /// The number of blocks in the frequent predicates' dense rows. They come first, and need no
    /// prefetching.
    cached: u32,
}

impl Layout {
    /// The layout, with each predicate's row: `None` if it has no features. `is_frequent` says
    /// whether the predicate with these features recurs so often that its row stays in the cache.
    pub fn new(
        features: Features,
        outcomes: usize,
        is_frequent: impl Fn(Range<usize>) -> bool,
    ) -> (Self, Vec<Option<Row>>) {
        let width = outcomes.div_ceil(LANES);
        let (mut dense, mut infrequent) = (Vec::new(), Vec::new());
        let mut rows = Vec::with_capacity(features.len());
        for predicate in 0..features.len() {
            let own = features.span(predicate);
            if 6 * own.len() >= width && is_frequent(own.clone()) {
                dense.push(predicate);
            } else if own.len() > 2 * width {
                infrequent.push(predicate);
            }
            let sparse = Row { start: own.start as u32, features: own.len() as u32 };
            rows.push((!own.is_empty()).then_some(sparse));
        }
        let cached = (dense.len() * width) as u32;
        dense.extend(infrequent);
        for (row, &predicate) in dense.iter().enumerate() {
            rows[predicate] = Some(Row { start: (row * width) as u32, features: 0 });
        }
        (Self { features, outcomes, dense, cached }, rows)
    }

    /// Puts the rows of one context, and their values if any, in the order that [`Context`] needs.
    #[inline(always)]
    pub fn arrange(&self, rows: &mut [Row], values: &mut [f64]) {
        let dense = to_front(rows, values, Row::is_dense);
        if self.cached > 0 {
            to_front(&mut rows[..dense], values, |row| row.start < self.cached);
        }
    }

    /// The blocks in a dense row.
    #[inline(always)]
    pub fn width(&self) -> usize {
        self.outcomes.div_ceil(LANES)
    }

    /// The memory that one table takes.
    pub fn table_bytes(&self) -> usize {
        size_of::<f64>() * self.features.entries().len()
            + size_of::<Block>() * self.dense.len() * self.width()
    }

    /// A table with these numbers for the features. Entries of dense rows that belong to no feature
    /// are set to `gap`.
    pub fn table(&self, by_feature: Vec<f64>, gap: f64) -> Table {
        let dense = Blocks::filled(self.dense.len() * self.width(), gap);
        let mut table = Table { by_feature, dense };
        self.spread(&mut table);
        table
    }

    /// Copies the features' numbers into the dense rows.
    pub fn spread(&self, Table { by_feature, dense }: &mut Table) {
        self.each_dense_place(|feature, place| dense[place] = by_feature[feature]);
    }

    /// Copies the dense rows' numbers back to their features.
    pub fn collect(&self, Table { by_feature, dense }: &mut Table) {
        self.each_dense_place(|feature, place| by_feature[feature] = dense[place]);
    }

    fn each_dense_place(&self, mut visit: impl FnMut(usize, usize)) {
        for (row, &predicate) in self.dense.iter().enumerate() {
            let start = row * self.width() * LANES;
            for feature in self.features.span(predicate) {
                visit(feature, start + self.features.entries()[feature] as usize);
            }
        }
    }

    /// Prefetches the entries of `tables` that a context will read. The tables of a large model far
    /// exceed the cache, and without this most of the time goes to waiting for memory.
    #[inline(always)]
    pub fn prefetch<const N: usize>(&self, rows: &[Row], tables: [&Table; N]) {
        let mut rest = rows;
        while let [before @ .., row] = rest {
            rest = before;
            if row.is_dense() {
                if row.start < self.cached {
                    return;
                }
                for table in tables {
                    for block in row.blocks(self.width()) {
                        prefetch(&table.dense, block * LANES);
                    }
                }
            } else {
                prefetch(self.features.entries(), row.features().start);
                for table in tables {
                    prefetch(&table.by_feature, row.features().start);
                    prefetch(&table.by_feature, row.features().end - 1);
                }
            }
        }
    }

    /// Sets `scores` to `base` plus the weights of the context's features.
    #[inline(always)]
    pub fn score(&self, weights: &Table, context: Context, base: &[Block], scores: &mut Blocks) {
        let Context { rows, values } = context;
        let (blocks, score_blocks) = (weights.dense.blocks(), scores.blocks_mut());
        let (mut offset, mut dense) = (0, 0);
        while offset < base.len() {
            let (blocks, base) = (blocks.get(offset..).unwrap_or_default(), &base[offset..]);
            let scores = &mut score_blocks[offset..];
            (offset, dense) = match base.len() {
                6.. => (offset + 6, sum_dense::<6>(blocks, context, base, scores)),
                3.. => (offset + 3, sum_dense::<3>(blocks, context, base, scores)),
                _ => (offset + 1, sum_dense::<1>(blocks, context, base, scores)),
            };
        }
        let (scores, outcomes) = (&mut **scores, self.features.entries());
        let weights = &weights.by_feature[..outcomes.len()];
        for at in dense..rows.len() {
            let value = value_at(values, at);
            for feature in rows[at].features() {
                scores[outcomes[feature] as usize] += value * weights[feature];
            }
        }
    }

    /// Adds each outcome's probability to the totals of the context's features.
    #[inline(always)]
    pub fn count(&self, context: Context, probabilities: &Blocks, totals: &mut Table) {
        let Context { rows, values } = context;
        let (blocks, probability_blocks) = (totals.dense.blocks_mut(), probabilities.blocks());
        let (mut offset, mut dense) = (0, 0);
        while offset < probability_blocks.len() {
            let blocks = blocks.get_mut(offset..).unwrap_or_default();
            let added = &probability_blocks[offset..];
            (offset, dense) = match added.len() {
                6.. => (offset + 6, add_to_dense::<6>(blocks, context, added)),
                3.. => (offset + 3, add_to_dense::<3>(blocks, context, added)),
                _ => (offset + 1, add_to_dense::<1>(blocks, context, added)),
            };
        }
        let (probabilities, outcomes) = (&**probabilities, self.features.entries());
        let totals = &mut totals.by_feature[..outcomes.len()];
        for at in dense..rows.len() {
            let value = value_at(values, at);
            for feature in rows[at].features() {
                totals[feature] += value * probabilities[outcomes[feature] as usize];
            }
        }
    }
}

/// Sets `N` blocks of `scores` to `base` plus the dense rows, summed in registers.
/// Returns the number of dense rows.
#[inline(always)]
fn sum_dense<const N: usize>(
    weights: &[Block],
    Context { rows, values }: Context,
    base: &[Block],
    scores: &mut [Block],
) -> usize {
    let mut sums: [Block; N] = *base.first_chunk().expect("N blocks remain");
    let mut at = 0;
    while at < rows.len() && rows[at].is_dense() {
        let (own, value) = (&weights[rows[at].blocks(N)], value_at(values, at));
        for block in 0..N {
            sums[block] = add_scaled(sums[block], value, own[block]);
        }
        at += 1;
    }
    *scores.first_chunk_mut().expect("N blocks remain") = sums;
    at
}

/// Adds `N` blocks to each dense row. Returns the number of dense rows.
#[inline(always)]
fn add_to_dense<const N: usize>(
    totals: &mut [Block],
    Context { rows, values }: Context,
    added: &[Block],
) -> usize {
    let added: [Block; N] = *added.first_chunk().expect("N blocks remain");
    let mut at = 0;
    while at < rows.len() && rows[at].is_dense() {
        let (own, value) = (&mut totals[rows[at].blocks(N)], value_at(values, at));
        for block in 0..N {
            own[block] = add_scaled(own[block], value, added[block]);
        }
        at += 1;
    }
    at
}
