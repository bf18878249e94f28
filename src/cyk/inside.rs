//! The inside pass, which fills a chart. One recurrence serves every semiring and both packings of
//! lanes.
//!
//! For each end j, and each start i from j - 1 down to 0, the pass computes the following. A, B and
//! C are symbols, T is a tag, w is a rule's weight, and U* is the closure over unary rules.
//! [`Layout`] explains wide symbols, tags, slots and hooks.
//!
//! ```text
//! cell[i,j][A]   = Σ_T cell[i,i+1][T] Σ_C w(A → T C) cell[i+1,j][C]     tags as left children
//!                + Σ_B Σ_k cell[i,k][B] hook[k][B,A]                    the cubic loop
//! cell[i,j]      = U* cell[i,j]                                         unary chains
//! hook[i][B,A]   = Σ_C w(A → B C) cell[i,j][C]
//! ```
//!
//! The arrays are these, and [`Geometry`] gives their offsets:
//!
//! - `cells` holds `cell[i,j][A]`, the inside weight of A over the tokens from i up to j.
//! - `lefts` is a copy of `cell[i,k][B]` for the wide left children B, ordered by start so that the
//!   cubic loop reads it in sequence. `tags` is such a copy of `cell[i,i+1][T]`.
//! - `hooks` holds `hook[k][B,A]` for the current end j only: the weight of an A that has its right
//!   child over k..j and still lacks a B on its left.
//! - `peaks` holds the sum of each cell's weights, if trees are to be read from the chart.
//!
//! Where sentences share vectors, a shorter sentence's lane holds zeros past its end. With a single
//! lane, the compiler vectorizes over the slots of a block instead.
#![allow(unsafe_code)]

use std::ops::Range;
use std::slice::from_ref;

use super::chart::{Geometry, Purpose};
use super::sentence::Scanned;
use crate::Result;
use crate::compile::layout::{BLOCK, RowRun};
use crate::compile::{Closure, Layout, Tables};
use crate::parallel::Job;
use crate::semiring::{Lanes, Semiring};
use crate::simd::Prefetcher;

/// A function that is called on the scalars of each cell, both before its unary chains are applied
/// and after. It may change them.
pub(super) type Inspector<'a, W> = Option<&'a dyn Fn(&mut [W])>;

/// The inputs of the passes over one chart.
pub(super) struct Pass<'a, W> {
    pub layout: &'a Layout,
    pub tables: &'a Tables<W>,
    /// Turns an emission's scaled probability into a weight.
    pub weigh: fn(f64) -> W,
    /// The start symbol's place.
    pub root: usize,
    /// The sentences, at most one for each lane. A sentence with brackets must be the only one.
    pub sentences: &'a [&'a Scanned],
    pub geometry: Geometry,
    pub job: &'a Job<'a>,
}

/// The left children that have had a weight above zero in some lane so far. The loops skip all the
/// others.
pub(super) struct Support {
    /// The positions in [`Layout::tags`] of the tags that some word has, in order.
    pub tags: Vec<usize>,
    /// For each start, the least width at which each wide left child has any weight. With
    /// [`Packing::Ends`](super::chart::Packing::Ends), one row serves all starts.
    least_widths: Vec<u16>,
}

/// The arrays that `join` reads to fill the cell of i..j, besides the cell of i+1..j.
struct Sources<'a, L: Lanes> {
    lefts: &'a [L::Scalar],
    tags: &'a [L::Scalar],
    hooks: &'a [L::Vector],
    support: &'a Support,
}

impl<W: Semiring> Pass<'_, W> {
    /// Fills the chart in `memory`, which must have the size that the geometry gives. Returns the
    /// start symbol's weight over each sentence, and the [`Support`] for the outside pass.
    #[inline(always)]
    pub fn inside<L: Lanes<Scalar = W>>(
        &self,
        lanes: L,
        memory: &mut [W],
        inspect: Inspector<W>,
    ) -> Result<(Vec<W>, Support)> {
        let Self { layout, geometry, .. } = *self;
        let (cells, rest) = L::vectors(memory).split_at_mut(geometry.cells());
        let (copies, hooks) =
            rest.split_at_mut(geometry.lefts() + geometry.peaks() + geometry.tags());
        if geometry.step > 1 {
            lanes.clear(copies);
        }
        let (lefts, rest) = L::scalars_mut(copies).split_at_mut(geometry.lefts() * L::COUNT);
        let (peaks, tags) = rest.split_at_mut(geometry.peaks() * L::COUNT);
        lanes.clear(&mut cells[..geometry.word_cells()]);
        self.scan(L::scalars_mut(cells));
        let least_widths = vec![u16::MAX; geometry.len * layout.lefts()];
        let mut support = Support { tags: Vec::new(), least_widths };
        let mut totals = vec![W::zero(); self.sentences.len()];
        for end in geometry.ends() {
            for start in (0..end).rev() {
                let width = end - start;
                if width % 16 == 1 {
                    self.job.check()?;
                }
                if width > 1 {
                    let sources = Sources { lefts, tags, hooks, support: &support };
                    self.join(lanes, start, end, cells, sources);
                }
                let cell = &mut cells[geometry.cell(start, end)];
                inspect.iter().for_each(|inspect| inspect(L::scalars_mut(cell)));
                self.chains(start, end, cell, lanes).apply(lanes, cell);
                inspect.iter().for_each(|inspect| inspect(L::scalars_mut(cell)));
                if width == 1 {
                    for (tag, (place, _)) in layout.tags().iter().enumerate() {
                        lanes.store(&mut tags[geometry.tag(tag, start)..], &cell[*place as usize]);
                        if !lanes.is_zero(&cell[*place as usize])
                            && let Err(at) = support.tags.binary_search(&tag)
                        {
                            support.tags.insert(at, tag);
                        }
                    }
                }
                let rows = geometry.lefts_from(start);
                let least_widths = &mut support.least_widths[self.support_of(start)];
                for (left, least) in least_widths.iter_mut().enumerate() {
                    lanes.store(&mut lefts[rows.at(left, width)..], &cell[left]);
                    if usize::from(*least) > width && !lanes.is_zero(&cell[left]) {
                        *least = width as u16;
                    }
                }
                if !peaks.is_empty() {
                    lanes.store(&mut peaks[geometry.peak(start, end)..], &lanes.sum(cell));
                }
                if start > 0 {
                    self.hook(lanes, start, end, cell, hooks);
                    continue;
                }
                let total = match geometry.purpose {
                    Purpose::AnySymbol => lanes.sum(cell),
                    _ => cell.get(self.root).cloned().unwrap_or(lanes.zero()),
                };
                for (lane, _) in self.sentences.iter().enumerate().filter(|(_, s)| s.len() == end) {
                    totals[lane] = L::scalars(from_ref(&total))[lane + geometry.step - 1].clone();
                }
            }
        }
        Ok((totals, support))
    }

    /// Writes the emissions into the cells of single words.
    fn scan(&self, cells: &mut [W]) {
        for (lane, sentence) in self.sentences.iter().enumerate() {
            for (start, emissions) in sentence.emissions.iter().enumerate() {
                let cell = &mut cells[self.geometry.locate(start, start + 1) + lane..];
                for emission in emissions {
                    cell[emission.place as usize * self.geometry.lanes] =
                        (self.weigh)(emission.weight);
                }
            }
        }
    }

    /// Applies the binary rules to a cell of two words or more: first those whose left child is a
    /// tag, and then the cubic loop.
    #[inline(always)]
    fn join<L: Lanes<Scalar = W>>(
        &self,
        lanes: L,
        start: usize,
        end: usize,
        cells: &mut [L::Vector],
        Sources { lefts, tags, hooks, support }: Sources<L>,
    ) {
        let Self { layout, geometry, .. } = *self;
        let spans = [geometry.cell(start, end), geometry.cell(start + 1, end)];
        // When all cells are kept, the next one is not in the cache yet. Prefetch a part of it with
        // each block.
        let next = if geometry.kept() && start > 0 { geometry.cell(start - 1, end) } else { 0..0 };
        let mut upcoming = Prefetcher::new(&cells[next], layout.blocks().len());
        let next = if geometry.step == 1 && start > 0 {
            geometry.lefts_below(start - 1, end)
        } else {
            0..0
        };
        let mut upcoming_lefts = Prefetcher::new(&lefts[next], layout.blocks().len());
        let [cell, rest] = cells.get_disjoint_mut(spans).expect("two different cells");
        lanes.clear(cell);
        for &tag in &support.tags {
            let word = lanes.load(&tags[geometry.tag(tag, start)..]);
            if lanes.is_zero(&word) {
                continue;
            }
            self.sum_rows(
                lanes,
                layout.tags()[tag].1.for_width(end - start - 1),
                rest,
                #[inline(always)]
                |parent, sum| {
                    // SAFETY: `Layout::new` checked that a parent is wide, and so has a place in `cell`.
                    lanes.add_product(unsafe { cell.get_unchecked_mut(parent) }, &word, &sum);
                },
            );
        }
        let (rows, least_widths) = (geometry.lefts_from(start), self.least_widths(start, support));
        for block in layout.blocks() {
            upcoming.step();
            upcoming_lefts.step();
            let Some(first) = block.first_split(least_widths, end - start) else { continue };
            let splits = Splits::<L> {
                count: end - start - first,
                lefts: &lefts[rows.at(block.left as usize, first)..],
                left_stride: rows.stride,
                hooks: &hooks[(start + first) * geometry.hook_stride + block.first as usize..],
                hook_stride: geometry.hook_stride,
            };
            let parents = &layout.slot_parents()[block.first as usize..][..block.len as usize];
            // With one lane a whole block fits one vector, so its unused slots cost nothing.
            match if L::COUNT == 1 { BLOCK } else { parents.len() } {
                1 => splits.sum::<1>(lanes, parents, cell),
                2 => splits.sum::<2>(lanes, parents, cell),
                3 => splits.sum::<3>(lanes, parents, cell),
                4 => splits.sum::<4>(lanes, parents, cell),
                5 | 6 => splits.sum::<6>(lanes, parents, cell),
                _ => splits.sum::<BLOCK>(lanes, parents, cell),
            }
        }
    }

    /// The closure over unary rules that applies in a cell. Only helpers may cover a span that
    /// crosses one of the user's brackets, so there this also zeroes the weights of the visible
    /// symbols.
    #[inline(always)]
    pub fn chains<L: Lanes<Scalar = W>>(
        &self,
        start: usize,
        end: usize,
        cell: &mut [L::Vector],
        lanes: L,
    ) -> &Closure<W> {
        if end - start == 1 {
            return &self.tables.word_chains;
        }
        if !self.sentences[0].crosses(start, end) {
            return &self.tables.phrase_chains;
        }
        self.tables.shown.iter().for_each(|&place| cell[place as usize] = lanes.zero());
        &self.tables.helper_chains
    }

    /// For each wide left child, the least width at which it has any weight when it begins at
    /// `start`.
    #[inline(always)]
    pub fn least_widths<'a>(&self, start: usize, support: &'a Support) -> &'a [u16] {
        &support.least_widths[self.support_of(start)]
    }

    #[inline(always)]
    fn support_of(&self, start: usize) -> Range<usize> {
        let row = if self.geometry.step > 1 { 0 } else { start };
        row * self.layout.lefts()..(row + 1) * self.layout.lefts()
    }

    /// Computes the hooks of a finished cell.
    #[inline(always)]
    pub fn hook<L: Lanes<Scalar = W>>(
        &self,
        lanes: L,
        start: usize,
        end: usize,
        cell: &[L::Vector],
        hooks: &mut [L::Vector],
    ) {
        let hooks = &mut hooks[start * self.geometry.hook_stride..][..self.geometry.hook_stride];
        self.sum_rows(
            lanes,
            self.layout.hooks().for_width(end - start),
            cell,
            // SAFETY: `Layout::new` checked that the targets are slots; the stride exceeds them.
            #[inline(always)]
            |slot, sum| unsafe { *hooks.get_unchecked_mut(slot) = sum },
        );
    }

    /// Multiplies a table by `cell`. For each row, calls `emit` with the row's target and the sum
    /// over its entries of rule weight times right child. `cell` must be a whole cell of the width
    /// that `runs` was chosen for.
    #[inline(always)]
    fn sum_rows<L: Lanes<Scalar = W>>(
        &self,
        lanes: L,
        runs: &[RowRun],
        cell: &[L::Vector],
        mut emit: impl FnMut(usize, L::Vector),
    ) {
        for run in runs {
            let targets = &self.layout.targets()[run.rows.clone()];
            let entries = run.first_entry..run.first_entry + run.len * targets.len();
            let (sources, weights) =
                (&self.layout.sources()[entries.clone()], &self.tables.entries[entries]);
            // SAFETY: each row has `run.len` entries, and `Layout::new` checked that the sources
            // lie within a cell of this width.
            let entry = |at: usize| unsafe {
                (weights.get_unchecked(at), cell.get_unchecked(*sources.get_unchecked(at) as usize))
            };
            // Sums the entries `at..at + len`. `len` is a constant or the same for the whole run,
            // so the loop is unrolled or predicted.
            macro_rules! sum {
                ($at:expr, $len:expr) => {{
                    let (weight, source) = entry($at);
                    let mut sum = lanes.mul(&lanes.splat(weight), source);
                    let mut next = 1;
                    while next < $len {
                        let (weight, source) = entry($at + next);
                        lanes.add_scaled(&mut sum, weight, source);
                        next += 1;
                    }
                    sum
                }};
            }
            macro_rules! rows {
                (|$at:ident| $sum:expr) => {
                    for row in 0..targets.len() {
                        let $at = row * run.len;
                        emit(targets[row] as usize, $sum);
                    }
                };
            }
            match run.len {
                0 => rows!(|_at| lanes.zero()),
                1 => rows!(|at| sum!(at, 1)),
                2 => rows!(|at| sum!(at, 2)),
                3 => rows!(|at| sum!(at, 3)),
                len => rows!(|at| {
                    // Summing in independent groups of four lets the processor overlap the
                    // additions.
                    let mut total = sum!(at, (len - 1) % 4 + 1);
                    for quad in 0..(len - 1) / 4 {
                        lanes.add(&mut total, &sum!(at + len - 4 * (quad + 1), 4));
                    }
                    total
                }),
            }
        }
    }
}

/// The operands of the cubic loop for one block, from its first split point on.
struct Splits<'a, L: Lanes> {
    count: usize,
    lefts: &'a [L::Scalar],
    left_stride: usize,
    hooks: &'a [L::Vector],
    hook_stride: usize,
}

impl<L: Lanes> Splits<'_, L> {
    /// Computes `N` sums of left child times hook over the split points, and adds each to its
    /// slot's parent. `N` may exceed the number of `parents`; the extra sums are dropped.
    #[inline(always)]
    fn sum<const N: usize>(&self, lanes: L, parents: &[u32], cell: &mut [L::Vector]) {
        let Self { count, lefts, left_stride, hooks, hook_stride } = *self;
        assert!((count - 1) * left_stride + L::COUNT <= lefts.len());
        assert!((count - 1) * hook_stride + N <= hooks.len());
        let zero = || lanes.zero();
        let mut sums: [_; BLOCK] = [zero(), zero(), zero(), zero(), zero(), zero(), zero(), zero()];
        for split in 0..count {
            let (left, slots) = (split * left_stride, split * hook_stride);
            // SAFETY: the assertions above cover the last split.
            let (left, hooks) = unsafe {
                (lefts.get_unchecked(left..left + L::COUNT), hooks.get_unchecked(slots..slots + N))
            };
            let left = lanes.load(left);
            for slot in 0..N {
                lanes.add_product(&mut sums[slot], &left, &hooks[slot]);
            }
        }
        for slot in 0..N {
            let Some(&parent) = parents.get(slot) else { break };
            // SAFETY: `Layout::new` checked that a parent is wide, and so has a place in `cell`.
            lanes.add(unsafe { cell.get_unchecked_mut(parent as usize) }, &sums[slot]);
        }
    }
}
