//! The outside pass: the derivative of the inside pass, taken backwards through the same loops.
//!
//! A symbol's outside weight over a span is the derivative of the sentence's total by its inside
//! weight there. Divided by the total, outside times inside is the expected number of such nodes.
//! Below, `d_x` is the derivative of the total by `x`.
//!
//! Differentiating the recurrence in [`inside`](super::inside) gives the following, for each end j
//! from the last one down and each start i from 0 up:
//!
//! ```text
//! d_hook[i][B,A]  = Σ_h cell[h,i][B] d_cell[h,j][A]                   over starts h < i
//! d_cell[i,j][C]  = d_left[i,j][C]                                    as a left child
//!                 + Σ_A,B w(A → B C) d_hook[i][B,A]                   to the right of a wide B
//!                 + Σ_A,T w(A → T C) cell[i-1,i][T] d_cell[i-1,j][A]  to the right of a tag T
//! d_cell[i,j]     = d_cell[i,j] U*                                    unary chains
//! d_left[i,k][B] += Σ_A d_cell[i,j][A] hook[k][B,A]                   for each split point k
//! ```
//!
//! Only two cells of outside weights are held at a time: `d_cell` for i..j, and `d_rest`, which
//! gathers the third term for i+1..j. A caller sees each one as it is finished. `d_lefts` has the
//! layout of the chart's left children, and `d_words` holds what tags receive as left children.
//! `by_slot` keeps `d_cell[h,j][A]` for the starts h of the column so far, in the order of the
//! slots. The inside pass kept only its last column's hooks, so each column's are computed again.
#![allow(unsafe_code)]

use std::ops::Range;
use std::slice::from_ref;

use super::inside::{Pass, Support};
use crate::Result;
use crate::compile::layout::{BLOCK, RowRun};
use crate::names::Id;
use crate::semiring::{Lanes, Semiring};
use crate::simd::Prefetcher;

/// A cell whose outside weights are complete. Its arrays are indexed by place, and then by lane.
pub(super) struct FinishedCell<'a, W> {
    pub start: usize,
    pub end: usize,
    inside: &'a [W],
    outside: &'a [W],
    /// For each lane, the sum of its [`FinishedCell::counts`].
    totals: &'a [W],
}

impl<W: Semiring + Copy> FinishedCell<'_, W> {
    #[inline(always)]
    pub fn inside(&self, place: usize, lane: usize) -> W {
        self.inside[place * self.totals.len() + lane]
    }

    #[inline(always)]
    pub fn outside(&self, place: usize, lane: usize) -> W {
        self.outside[place * self.totals.len() + lane]
    }

    /// Outside times inside, for each place.
    #[inline(always)]
    pub fn counts(&self, lane: usize) -> impl Iterator<Item = W> {
        let lanes = self.totals.len();
        let places = self.outside.chunks_exact(lanes).zip(self.inside.chunks_exact(lanes));
        places.map(move |(outside, inside)| outside[lane].mul(&inside[lane]))
    }

    /// The sum of the cell's expected counts. Most cells take part in almost no tree, and a caller
    /// can skip those by this one number.
    #[inline(always)]
    pub fn total(&self, lane: usize) -> W {
        self.totals[lane]
    }
}

pub(super) type CellVisitor<'a, W> = &'a mut dyn FnMut(&FinishedCell<W>) -> Result<()>;

/// What the outside pass starts from, and what it is to give.
pub(super) struct Backward<'a, W> {
    /// For each lane, the outside weight of the start symbol over the whole sentence.
    pub seeds: &'a [W],
    /// Whether to compute the derivatives with respect to the rules' weights, as EM needs.
    pub by_rules: bool,
    pub visit: CellVisitor<'a, W>,
}

/// Calls a function with a block's length as its last constant parameter.
macro_rules! by_length {
    ($block:expr, $function:ident::<$lanes:ty>($($argument:expr),* $(,)?)) => {
        match $block.len {
            1 => $function::<$lanes, 1>($($argument),*),
            2 => $function::<$lanes, 2>($($argument),*),
            3 => $function::<$lanes, 3>($($argument),*),
            4 => $function::<$lanes, 4>($($argument),*),
            5 => $function::<$lanes, 5>($($argument),*),
            6 => $function::<$lanes, 6>($($argument),*),
            7 => $function::<$lanes, 7>($($argument),*),
            _ => $function::<$lanes, BLOCK>($($argument),*),
        }
    };
}

impl<W: Semiring> Pass<'_, W> {
    /// Runs the outside pass over a chart that has one sentence in each lane. With `by_rules`,
    /// `scratch` begins afterwards with the derivative with respect to each table entry's weight,
    /// and then each unary edge's.
    #[inline(always)]
    pub fn outside<L: Lanes<Scalar = W>>(
        &self,
        lanes: L,
        chart: &mut [W],
        support: &Support,
        scratch: &mut [W],
        Backward { seeds, by_rules, visit }: Backward<W>,
    ) -> Result<()> {
        let Self { layout, geometry, .. } = *self;
        let (symbols, stride) = (layout.symbols().len(), geometry.hook_stride);
        let (cells, rest) = L::vectors(chart).split_at_mut(geometry.cells());
        let (lefts, hooks) = rest.split_at_mut(geometry.lefts() + geometry.tags());
        let scratch = L::vectors(scratch);
        let unused = if by_rules { 0 } else { layout.sources().len() };
        lanes.clear(&mut scratch[unused..]);
        let (d_entries, rest) = scratch.split_at_mut(layout.sources().len());
        let mut d_entries = by_rules.then_some(d_entries);
        let (d_unary, rest) = rest.split_at_mut(layout.unary().len());
        let (d_words, rest) = rest.split_at_mut(geometry.len * symbols);
        let (mut d_cell, rest) = rest.split_at_mut(symbols);
        let (mut d_rest, rest) = rest.split_at_mut(symbols);
        let (d_lefts, rest) = rest.split_at_mut(geometry.lefts());
        // For each start in the column, the outside weight of each slot's parent.
        let (by_slot, d_hooks) = rest.split_at_mut(geometry.hooks());
        let unary = layout.unary().iter().map(|edge| {
            (
                layout.places()[edge.parent.index()] as usize,
                layout.places()[edge.child.index()] as usize,
            )
        });
        let unary: Vec<_> = unary.filter(|_| by_rules).collect();

        for end in (1..=geometry.len).rev() {
            for start in 1..end {
                // The hooks read a cell in random order, and by now it has left the cache, so
                // prefetch it.
                Prefetcher::new(&cells[geometry.cell((start + 1).min(end - 1), end)], 1).step();
                self.hook(lanes, start, end, &cells[geometry.cell(start, end)], hooks);
            }
            lanes.clear(d_cell);
            for (lane, sentence) in self.sentences.iter().enumerate() {
                if sentence.len() == end {
                    L::scalars_mut(d_cell)[self.root * L::COUNT + lane] = seeds[lane].clone();
                }
            }
            for start in 0..end {
                let width = end - start;
                if width % 16 == 1 {
                    self.job.check()?;
                }
                let cell = &cells[geometry.cell(start, end)];
                let outside = &mut d_cell[..cell.len()];
                let rows = geometry.lefts_from(start);
                let d_word = &mut d_words[geometry.cell(start, start + 1)];
                for left in 0..layout.lefts() {
                    lanes.add(&mut outside[left], &d_lefts[rows.at(left, width) / L::COUNT]);
                }
                if start > 0 {
                    for block in layout.blocks() {
                        // These slots' right children are all tags, which a wider cell does not
                        // have.
                        if width > 1 && block.last_split_only {
                            continue;
                        }
                        let (left, first) = (block.left as usize, block.first as usize);
                        let term = |from: usize| {
                            let at = geometry.lefts_from(from).at(left, start - from) / L::COUNT;
                            (&lefts[at], &by_slot[from * stride + first..])
                        };
                        by_length!(
                            block,
                            gather_hooks::<L>(lanes, 0..start, term, &mut d_hooks[first..])
                        );
                    }
                    let runs = layout.hooks().for_width(width);
                    self.spread_rows(lanes, runs, d_hooks, None, cell, outside, &mut d_entries);
                }
                if width == 1 {
                    for place in layout.wide()..symbols {
                        lanes.add(&mut outside[place], &d_word[place]);
                    }
                }
                self.chains(start, end, outside, lanes).apply_transposed(lanes, outside);
                for (edge, &(parent, child)) in unary.iter().enumerate() {
                    if let Some(child) = cell.get(child) {
                        lanes.add_product(&mut d_unary[edge], &outside[parent], child);
                    }
                }
                let mut total = lanes.zero();
                for (outside, inside) in outside.iter().zip(cell) {
                    lanes.add_product(&mut total, outside, inside);
                }
                visit(&FinishedCell {
                    start,
                    end,
                    inside: L::scalars(cell),
                    outside: L::scalars(outside),
                    totals: L::scalars(from_ref(&total)),
                })?;
                if width == 1 {
                    break;
                }

                let (word, rest) = (
                    &cells[geometry.cell(start, start + 1)],
                    &cells[geometry.cell(start + 1, end)],
                );
                let d_next = &mut d_rest[..rest.len()];
                lanes.clear(d_next);
                for &tag in &support.tags {
                    let (place, table) = &layout.tags()[tag];
                    if lanes.is_zero(&word[*place as usize]) {
                        continue;
                    }
                    let (runs, tag) = (table.for_width(width - 1), Some(&word[*place as usize]));
                    let d_tag =
                        self.spread_rows(lanes, runs, outside, tag, rest, d_next, &mut d_entries);
                    lanes.add(&mut d_word[*place as usize], &d_tag);
                }
                let by_slot = &mut by_slot[start * stride..][..stride];
                for (slot, &parent) in layout.slot_parents().iter().enumerate() {
                    by_slot[slot] = outside[parent as usize].clone();
                }
                let least_widths = self.least_widths(start, support);
                let next = &cells[geometry.cell((start + 2).min(end - 1), end)];
                let mut upcoming = Prefetcher::new(next, layout.blocks().len());
                for block in layout.blocks() {
                    upcoming.step();
                    let Some(first) = block.first_split(least_widths, width) else { continue };
                    let left = rows.at(block.left as usize, first) / L::COUNT;
                    let d_left = (&mut d_lefts[left..], layout.lefts(), width - first);
                    let outside = &by_slot[block.first as usize..];
                    let hooks = &hooks[(start + first) * stride + block.first as usize..];
                    by_length!(block, spread_to_left::<L>(lanes, outside, hooks, stride, d_left));
                }
                std::mem::swap(&mut d_cell, &mut d_rest);
            }
        }
        Ok(())
    }

    /// The derivative of `sum_rows`, where each row's sum over `cell` was multiplied by `factor`
    /// and added to the row's target. Adds to `d_cell` and to any `d_entries`, and returns the
    /// derivative with respect to `factor`.
    #[inline(always)]
    #[allow(clippy::too_many_arguments)]
    fn spread_rows<L: Lanes<Scalar = W>>(
        &self,
        lanes: L,
        runs: &[RowRun],
        d_targets: &[L::Vector],
        factor: Option<&L::Vector>,
        cell: &[L::Vector],
        d_cell: &mut [L::Vector],
        d_entries: &mut Option<&mut [L::Vector]>,
    ) -> L::Vector {
        let mut d_factor = lanes.zero();
        assert_eq!(d_cell.len(), cell.len());
        for run in runs {
            let targets = &self.layout.targets()[run.rows.clone()];
            let entries = run.first_entry..run.first_entry + run.len * targets.len();
            let sources = &self.layout.sources()[entries.clone()];
            let weights = &self.tables.entries[entries.clone()];
            let mut d_entries = d_entries.as_mut().map(|all| &mut all[entries]);
            macro_rules! rows {
                ($len:expr) => {
                    for (row, &target) in targets.iter().enumerate() {
                        let d_target = d_targets[target as usize].clone();
                        let d_sum = match factor {
                            Some(factor) => lanes.mul(&d_target, factor),
                            None => d_target.clone(),
                        };
                        let mut sum = lanes.zero();
                        for at in row * $len..(row + 1) * $len {
                            // SAFETY: each row has `run.len` entries, and `Layout::new` checked
                            // that the sources lie within a cell of this width.
                            unsafe {
                                let source = *sources.get_unchecked(at) as usize;
                                let weight = lanes.splat(weights.get_unchecked(at));
                                let inside = cell.get_unchecked(source);
                                if factor.is_some() {
                                    lanes.add_product(&mut sum, &weight, inside);
                                }
                                if let Some(d_entries) = &mut d_entries {
                                    lanes.add_product(
                                        d_entries.get_unchecked_mut(at),
                                        &d_sum,
                                        inside,
                                    );
                                }
                                lanes.add_product(
                                    d_cell.get_unchecked_mut(source),
                                    &weight,
                                    &d_sum,
                                );
                            }
                        }
                        if factor.is_some() {
                            lanes.add(&mut d_factor, &lanes.mul(&d_target, &sum));
                        }
                    }
                };
            }
            match run.len {
                0 => {}
                1 => rows!(1),
                2 => rows!(2),
                len => rows!(len),
            }
        }
        d_factor
    }
}

/// Updates `d_left` for one block's left child. At each split point it adds the sum, over the
/// block's `N` slots, of the hook times the outside weight of the slot's parent.
#[inline(always)]
fn spread_to_left<L: Lanes, const N: usize>(
    lanes: L,
    outside: &[L::Vector],
    hooks: &[L::Vector],
    stride: usize,
    (d_left, left_stride, splits): (&mut [L::Vector], usize, usize),
) {
    assert!((splits - 1) * stride + N <= hooks.len());
    let at = |slot: usize| outside[slot.min(N - 1)].clone();
    let outside: [_; BLOCK] = [at(0), at(1), at(2), at(3), at(4), at(5), at(6), at(7)];
    for split in 0..splits {
        // SAFETY: the assertion above covers the last split.
        let hooks = unsafe { hooks.get_unchecked(split * stride..split * stride + N) };
        let mut sum = lanes.mul(&outside[0], &hooks[0]);
        for slot in 1..N {
            lanes.add_product(&mut sum, &outside[slot], &hooks[slot]);
        }
        lanes.add(&mut d_left[split * left_stride], &sum);
    }
}

/// Computes `d_hook` for one block's `N` slots: the sum, over earlier starts, of the left child
/// times the outside weight of the slot's parent. For each start, `term` gives the left child's
/// inside weight and the outside weights from the block's first slot on.
#[inline(always)]
fn gather_hooks<'a, L: Lanes<Vector: 'a>, const N: usize>(
    lanes: L,
    starts: Range<usize>,
    term: impl Fn(usize) -> (&'a L::Vector, &'a [L::Vector]),
    d_hooks: &mut [L::Vector],
) {
    let zero = || lanes.zero();
    let mut sums: [_; BLOCK] = [zero(), zero(), zero(), zero(), zero(), zero(), zero(), zero()];
    for start in starts {
        let (left, outside) = term(start);
        let outside = &outside[..N];
        for slot in 0..N {
            lanes.add_product(&mut sums[slot], left, &outside[slot]);
        }
    }
    d_hooks[..N].clone_from_slice(&sums[..N]);
}
