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
//! The sum over rules stays out of the loop over j, as in Nowak and Cotterell (2023).
//!
//! SIMD lanes are neighbouring k, so each rule is read once for all of them, and they have the same
//! live symbols. A lane can be a left child of later ones, so it is closed alone, as soon as the
//! splits before its end are joined.
#![allow(unsafe_code)]

use std::sync::Arc;

use pulp::Simd;

use super::ended::Ended;
use super::live::Column;
use super::packing::Packing;
use super::tables::{Stem, Tables};
use super::weights::Weight;
use crate::names::Id;
use crate::parallel::Job;
use crate::semiring::Semiring;
use crate::simd::{Buffer, on_huge_pages};
use crate::{Result, memory};

/// What a refusal for want of memory calls it.
pub const WHAT: &str = "the chart of this sentence";

/// The working memory of a pass.
pub struct Room<V> {
    /// By symbol, the spans of the start at hand. It is all zero between starts.
    cell: Buffer<V>,
    /// X without its zeros, and the parent of each of those stems.
    completed: Vec<V>,
    parents: Vec<u32>,
    /// By position and then by left, where its stems lie in those. Only waiting lefts' are set.
    stems: Vec<(usize, usize)>,
    /// The wide lefts that begin before the new words, each with its start; and their weights.
    pub spans: Vec<(u32, u32)>,
    pub insides: Vec<V>,
}

impl<V: Semiring> Room<V> {
    /// An empty one.
    pub fn new() -> Self {
        let (cell, completed, parents, stems, spans, insides) = Default::default();
        Self { cell, completed, parents, stems, spans, insides }
    }

    /// Roughly the memory held.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.completed[..]) + size_of_val(&self.stems[..])
    }

    /// Makes room for a sentence of `length` words.
    fn grow<W: Weight>(&mut self, tables: &Tables<W>, length: usize) -> Result<()> {
        let stems = length * tables.stems.starts()[tables.wide] + tables.stems.entries().len();
        if self.parents.len() < stems || self.stems.len() < length * tables.lefts.len() {
            let lefts = length * tables.lefts.len();
            let bytes =
                stems * (size_of::<V>() + size_of::<u32>()) + lefts * size_of::<(usize, usize)>();
            memory::require(bytes, WHAT)?;
            (self.parents, self.stems) = (vec![0; stems], vec![(0, 0); lefts]);
            // Only the part that a pass comes to is ever touched.
            self.completed = on_huge_pages(stems);
        }
        self.cell.take(tables.symbols(), V::zero()).map(drop)
    }
}

/// Given each finished span: where it begins, its live symbols, and their inside weights.
pub type Observer<'a, W> = &'a mut dyn FnMut(usize, &[u32], Vec<W>) -> Result<()>;

/// One pass over the chart.
pub struct Pass<'a, 'b, W> {
    /// The rules.
    pub tables: &'a Tables<W>,
    /// At least those of the words up to the last new end.
    pub columns: &'a [Arc<Column<W>>],
    /// For each end that has been filled, from 0 on.
    pub earlier: &'a [Arc<Ended<W>>],
    /// For each new end: what the weights of the word before it are multiplied by, and its result.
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
        let (tables, lefts) = (self.tables, self.tables.lefts.len());
        room.grow(tables, self.columns.len())?;
        let cell = &mut room.cell.items_mut()[..tables.symbols()];
        let (completed, parents) = (&mut room.completed, &mut room.parents[..]);
        let mut kept = 0;
        room.spans.clear();
        room.insides.clear();
        let (first, last) = (self.earlier.len(), self.earlier.len() + self.scales.len() - 1);
        self.found.iter_mut().for_each(|ended| ended.lefts.clear());
        for start in (0..last).rev() {
            if start % 8 == 0 {
                self.job.check()?;
            }
            let Column { word, live, waiting: waiting_lefts } = &*self.columns[start];
            if let Some(lane) = (start + 1).checked_sub(first) {
                for &(tag, prob) in &**word {
                    P::put(
                        W::from_prob(prob).mul(&self.scales[lane]),
                        &mut cell[tag.index()],
                        lane,
                    );
                }
            }
            for end in start + 1..=last {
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
                let stems = &room.stems[end * lefts..][..lefts];
                for &(left, inside) in ended.over(end - start) {
                    let (from, to) = stems[left as usize];
                    join::<W, P>(simd, inside, &parents[from..to], &completed[from..to], cell);
                }
            }
            let (stems, mut to) = (&mut room.stems[start * lefts..][..lefts], kept);
            // Which stems are predicted at a new end is not known until the pass is over.
            let waiting = self.earlier.get(start).map_or(&live.stems, |ended| &ended.waiting);
            for &left in waiting_lefts {
                let (left, from) = (left as usize, to);
                let waiting = &waiting[left];
                if completed.len() < to + waiting.len() {
                    completed.resize(to + waiting.len(), P::Vector::zero());
                }
                let out = (&mut parents[to..], &mut completed[to..]);
                to += complete::<W, P>(simd, &tables.rights, waiting, cell, out);
                stems[left] = (from, to);
                // Only the next start reads the stems of tags, so its own may overwrite them.
                kept = if left < tables.wide { to } else { kept };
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

/// Adds to `cell` what one left with this `inside` weight makes of its completed stems.
#[inline(always)]
fn join<W: Weight, P: Packing<W>>(
    simd: impl Simd,
    inside: W,
    parents: &[u32],
    completed: &[P::Vector],
    cell: &mut [P::Vector],
) {
    for (&parent, &right) in parents.iter().zip(completed) {
        debug_assert!((parent as usize) < cell.len());
        // SAFETY: parents are symbols of the tables, and `fill` gives `cell` a place for each.
        let sum = unsafe { cell.get_unchecked_mut(parent as usize) };
        *sum = P::mul_add(simd, *sum, inside, right);
    }
}

/// Sums the rules of each stem, with their right children in `cell`. Lists the sums that
/// are not zero with their parents, and gives their number.
#[inline(always)]
fn complete<W: Weight, P: Packing<W>>(
    simd: impl Simd,
    rules: &[(u32, W)],
    stems: &[Stem],
    cell: &[P::Vector],
    (parents, completed): (&mut [u32], &mut [P::Vector]),
) -> usize {
    let (parents, completed) = (&mut parents[..stems.len()], &mut completed[..stems.len()]);
    let mut count = 0;
    for &Stem { parent, first, end, .. } in stems {
        let (mut sum, mut rule, end) = (P::Vector::zero(), first as usize, end as usize);
        loop {
            // SAFETY: a stem has at least one rule, and they lie before its `end`. Right children
            // are symbols of the tables, and `fill` gives `cell` a place for each.
            let (weight, right) = unsafe {
                let &(right, weight) = rules.get_unchecked(rule);
                (weight, cell.get_unchecked(right as usize))
            };
            sum = P::mul_add(simd, sum, weight, *right);
            rule += 1;
            if rule >= end {
                break;
            }
        }
        // Every sum is written, since a branch on its being zero would be hard to predict.
        (parents[count], completed[count]) = (parent, sum);
        count += usize::from(!sum.is_zero());
    }
    count
}
