//! The inside weights of the spans that end with some new words.
//!
//! Positions count the words to their left. With β the inside weights, the spans that end at k are
//! filled for i = k−1 down to 0:
//!
//! ```text
//! β[i,k][A]   = Σ_j Σ_B β[i,j][B] X[j][A → B]      join: binary rules, split at j
//! β[i,k]      = U* β[i,k]                          close: unary chains
//! X[i][A → B] = Σ_C w(A → B C) β[i,k][C]           complete: the stems that waited at i
//! ```
//!
//! `X[j][A → B]` is a *completed stem*: the weight of an A that has its right child over j..k and
//! still lacks a B on its left. With it, the sum over rules stays out of the loop over j, as in
//! Nowak and Cotterell (2023).
//!
//! Only the spans of the current start are held, in [`Room::cells`], and X is in [`Completed`].
//! Later words need only the weights of left children, which are kept in an [`Ended`] for each end.
//!
//! The SIMD lanes are consecutive ends k. So each rule is read once for all of them, and they have
//! the same live symbols. One lane's span can be a left child in the later lanes, so each lane is
//! closed under unary rules on its own, as soon as the splits before its end have been joined.
//!
//! In a long sentence X outgrows the cache. So the split points up to a position called the pass's
//! *anchor* are joined first, for a block of starts at once, which reuses each part of X while it
//! is in the cache.

use std::ops::Range;
use std::sync::Arc;

use pulp::Simd;

use super::completed::{Completed, WHAT};
use super::ended::Ended;
use super::live::Column;
use super::packing::{LATE, Packing};
use super::tables::Tables;
use super::weights::{LANES, Weight};
use crate::names::Id;
use crate::parallel::Job;
use crate::rows::Rows;
use crate::semiring::Semiring;
use crate::simd::Buffer;
use crate::{Result, memory};

/// The number of starts in a block.
pub const BLOCK: usize = 8;
/// The anchors are the multiples of `ANCHOR_STEP`, from `FIRST_ANCHOR` on. They do not depend on
/// how words are grouped into passes, so neither does the order of any sum.
const ANCHOR_STEP: usize = 2 * BLOCK;
const FIRST_ANCHOR: usize = 4 * ANCHOR_STEP;

/// A left's weights are also held in each lane's list, which grows by doubling, and are sorted for
/// the forward weights. All that takes about this many times their own memory.
const COPIES_OF_A_LEFT: usize = 4;

/// The last anchor before `end`, or 0.
fn anchor(end: usize) -> usize {
    if end > FIRST_ANCHOR { (end - 1) / ANCHOR_STEP * ANCHOR_STEP } else { 0 }
}

/// How many of the ends from `first` to `last` the next pass fills. All the ends of a pass have the
/// same anchor.
pub fn pass_size(first: usize, last: usize) -> usize {
    let next_anchor = FIRST_ANCHOR.max(anchor(first) + ANCHOR_STEP);
    // If the ends do not fill whole vectors, the first pass takes the remainder, since it is the
    // cheapest.
    (last.min(next_anchor) - first) % LANES + 1
}

/// The working memory of a pass.
pub struct Room<V> {
    /// For each start of a block, the inside weight of each symbol. All entries are zero between
    /// passes.
    cells: Buffer<V>,
    completed: Completed<V>,
    /// The wide lefts that begin before the new words, each with its start; and (below) their
    /// inside weights.
    pub spans: Vec<(u32, u32)>,
    pub insides: Vec<V>,
}

impl<V: Semiring + Copy> Room<V> {
    /// Empty working memory for these tables.
    pub fn new<W: Weight>(tables: &Tables<W>) -> Self {
        let (cells, spans, insides) = Default::default();
        Self { cells, completed: Completed::new(tables), spans, insides }
    }

    /// Roughly the memory held.
    pub fn bytes(&self) -> usize {
        self.cells.bytes() + self.completed.bytes() + self.insides.capacity() * size_of::<V>()
    }

    /// Empties the lists of lefts, and makes room for all that may begin at these `columns`.
    fn reset_lefts<W>(&mut self, columns: &[Arc<Column<W>>]) -> Result<()> {
        self.spans.clear();
        self.insides.clear();
        let most: usize = columns.iter().map(|column| column.live.wide).sum();
        if self.insides.capacity() < most {
            // Round up, so that a sentence that grows word by word does not allocate for each word.
            let most = most.next_power_of_two();
            memory::require(most * COPIES_OF_A_LEFT * size_of::<V>().max(32), WHAT)?;
            (self.spans, self.insides) = (Vec::with_capacity(most), Vec::with_capacity(most));
        }
        Ok(())
    }
}

/// A function that is called for each finished span with its start, its live symbols, and their
/// inside weights.
pub type Observer<'a, W> = &'a mut dyn FnMut(usize, &[u32], Vec<W>) -> Result<()>;

/// One pass over the chart.
pub struct Pass<'a, 'b, W> {
    /// The rules.
    pub tables: &'a Tables<W>,
    /// The columns of the words, at least up to the last new end.
    pub columns: &'a [Arc<Column<W>>],
    /// What has ended at each position that is filled already, from 0 on.
    pub earlier: &'a [Arc<Ended<W>>],
    /// For each new end, the factor that scales the word before it, and (below) the place for its
    /// result.
    pub scales: &'a [W],
    pub found: &'a mut [Ended<W>],
    pub observe: &'a mut Option<Observer<'b, W>>,
    pub job: &'a Job<'a>,
}

impl<W: Weight> Pass<'_, '_, W> {
    /// Fills the spans.
    #[inline(always)]
    pub fn fill<P: Packing<W>>(
        mut self,
        simd: impl Simd,
        room: &mut Room<P::Vector>,
    ) -> Result<()> {
        let (tables, symbols) = (self.tables, self.tables.symbols());
        let (first, last) = (self.earlier.len(), self.earlier.len() + self.scales.len() - 1);
        room.reset_lefts(&self.columns[..last])?;
        let (anchor, completed) = (anchor(first), &mut room.completed);
        completed.reset(tables, self.columns.len())?;
        let cells =
            room.cells.take(if anchor > 0 { BLOCK } else { 1 } * symbols, P::Vector::zero())?;
        self.found.iter_mut().for_each(|ended| ended.lefts.clear());
        // Whether the spans that begin at a position all end in the second half of the lanes.
        let is_late = |position: usize| position + 1 >= first + LATE;
        for start in (0..last).rev() {
            // The split points that are joined for the whole block of starts at once.
            let far = (start + 1).next_multiple_of(BLOCK)..anchor + 1;
            if start + 1 == far.start {
                self.job.check()?;
                self.join_block::<P>(simd, far.clone(), completed, cells)?;
            }
            let cell =
                &mut cells[if far.is_empty() { 0 } else { start % BLOCK } * symbols..][..symbols];
            let Column { word, live, waiting } = &*self.columns[start];
            if let Some(lane) = (start + 1).checked_sub(first) {
                for &(tag, prob) in &**word {
                    P::put(
                        W::from_prob(prob).mul(&self.scales[lane]),
                        &mut cell[tag.index()],
                        lane,
                    );
                }
            }
            for end in (start + 1..=last).filter(|end| !far.contains(end)) {
                let ended = match end.checked_sub(first) {
                    Some(lane) => {
                        self.finish::<P>(simd, start, lane, cell)?;
                        &self.found[lane]
                    }
                    None => &*self.earlier[end],
                };
                if end == last {
                    break;
                }
                let lefts = ended.over(end - start);
                if is_late(end) {
                    for &left in lefts {
                        completed.join::<W, P::Late>(simd, end, left, cell);
                    }
                } else {
                    for &left in lefts {
                        completed.join::<W, P>(simd, end, left, cell);
                    }
                }
            }
            // Which stems are predicted at a new end is not known until the pass is over, so all
            // live ones are completed there.
            let stems = self.earlier.get(start).map_or(&live.stems, |ended| &ended.waiting);
            let waiting = waiting.iter().map(|&left| (left as usize, &stems[left as usize]));
            match is_late(start) {
                true => completed.add::<W, P::Late>(simd, tables, start, waiting, cell),
                false => completed.add::<W, P>(simd, tables, start, waiting, cell),
            }
            for &left in &live.lefts[..if start + 1 < first { live.wide } else { 0 }] {
                let inside = cell[tables.lefts[left as usize] as usize];
                if !inside.is_zero() {
                    room.spans.push((left, start as u32));
                    room.insides.push(inside);
                }
            }
            for &symbol in &live.symbols {
                cell[symbol as usize] = P::Vector::zero();
            }
        }
        Ok(())
    }

    /// Joins the split points `splits` for the block of starts that comes just before them. The
    /// terms are sorted by left, since consecutive splits of one left add to the same few parents.
    #[inline(always)]
    fn join_block<P: Packing<W>>(
        &self,
        simd: impl Simd,
        splits: Range<usize>,
        completed: &Completed<P::Vector>,
        cells: &mut [P::Vector],
    ) -> Result<()> {
        let (symbols, mut terms) = (self.tables.symbols(), Vec::new());
        for first in splits.clone().step_by(ANCHOR_STEP) {
            self.job.check()?;
            for split in first..splits.end.min(first + ANCHOR_STEP) {
                for start in splits.start - BLOCK..splits.start {
                    let term = |&(left, inside): &(u32, W)| {
                        (left as usize, (split as u16, (start % BLOCK) as u16, left, inside))
                    };
                    terms.extend(self.earlier[split].over(split - start).iter().map(term));
                }
            }
            let terms = Rows::grouped(self.tables.lefts.len(), terms.drain(..));
            for &(split, start, left, inside) in terms.entries() {
                let cell = &mut cells[usize::from(start) * symbols..][..symbols];
                completed.join::<W, P>(simd, split.into(), (left, inside), cell);
            }
        }
        Ok(())
    }

    /// Closes one lane under unary rules, and keeps what longer spans need of it.
    #[inline(always)]
    fn finish<P: Packing<W>>(
        &mut self,
        simd: impl Simd,
        start: usize,
        lane: usize,
        cell: &mut [P::Vector],
    ) -> Result<()> {
        let (tables, live, ended) =
            (self.tables, &*self.columns[start].live, &mut self.found[lane]);
        for (step, &target) in live.unary_targets.iter().enumerate() {
            let mut sum = W::zero();
            for &(source, weight) in &live.unary_terms[step] {
                sum = W::mul_add(simd, sum, weight, P::get(&cell[source as usize], lane));
            }
            P::put(sum, &mut cell[target as usize], lane);
        }
        let inside = |symbol: u32| P::get(&cell[symbol as usize], lane);
        for &left in if ended.lefts.is_empty() { &live.lefts } else { &live.lefts[..live.wide] } {
            let weight = inside(tables.lefts[left as usize]);
            if !weight.is_zero() {
                ended.lefts.add((left, weight));
            }
        }
        ended.lefts.end_row();
        if start == 0 {
            ended.complete = inside(tables.start as u32);
        }
        if let Some(observe) = self.observe {
            observe(start, &live.symbols, live.symbols.iter().copied().map(inside).collect())?;
        }
        Ok(())
    }
}
