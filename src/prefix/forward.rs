//! Forward weights: what the words so far predict.
//!
//! The forward weight of a symbol at a position sums over all ways to derive the words before it
//! and then come to that symbol. It includes what is left pending to the right. With β the inside
//! weights and L* the left-corner closure,
//!
//! ```text
//! f[k] = g L*, where g[C] = Σ_i Σ_{A → B C} f[i][A] β[i,k][B] w(A → B C)
//! ```

use std::sync::Arc;

use pulp::Simd;

use super::ended::Ended;
use super::live::Live;
use super::packing::Packing;
use super::tables::{LeftCorners, Tables};
use super::weights::Weight;
use crate::rows::Rows;
use crate::semiring::Semiring;

/// The inner sums `Σ_i f[i][A] β[i,k][B]` at one end k, for each stem A → B. `lefts` says which
/// lefts B have any terms.
#[derive(Clone)]
pub struct Opened<W> {
    stems: Vec<W>,
    lefts: Vec<bool>,
}

impl<W: Weight> Opened<W> {
    /// All zero, as [`Forward::advance`] leaves them.
    pub fn new(tables: &Tables<W>) -> Self {
        let stems = vec![W::zero(); tables.stems.entries().len()];
        Self { stems, lefts: vec![false; tables.lefts.len()] }
    }
}

/// The forward weights of all positions so far. A clone shares them.
#[derive(Clone)]
pub struct Forward<W> {
    corners: Arc<LeftCorners<W>>,
    /// The forward weights, indexed by position and then by symbol.
    pub positions: Vec<Arc<Vec<W>>>,
}

impl<W: Weight> Forward<W> {
    /// The forward weights before any word.
    pub fn new(corners: Arc<LeftCorners<W>>) -> Self {
        Self { positions: vec![Arc::clone(&corners.first)], corners }
    }

    /// Starts the inner sums for all the ends of a pass, one in each lane, with the spans that
    /// begin before the pass's words. `spans` has each span's left and start, in descending order
    /// of start, and `insides` has their weights.
    #[inline(always)]
    pub fn open<P: Packing<W>>(
        &self,
        simd: impl Simd,
        tables: &Tables<W>,
        (spans, insides): (&[(u32, u32)], &[P::Vector]),
        opened: &mut [Opened<W>],
    ) {
        let terms = spans.iter().zip(insides).rev().map(|(&(left, start), inside)| {
            (left as usize, (&self.positions[start as usize][..], inside))
        });
        let terms = Rows::grouped(tables.wide, terms);
        for (left, terms) in terms.iter().enumerate().filter(|(_, terms)| !terms.is_empty()) {
            opened.iter_mut().for_each(|opened| opened.lefts[left] = true);
            for stem in &tables.stems[left] {
                let mut sum = P::Vector::zero();
                for &(forward, inside) in terms {
                    sum = P::mul_add(simd, sum, forward[stem.parent as usize], *inside);
                }
                for (lane, opened) in opened.iter_mut().enumerate() {
                    opened.stems[stem.number as usize] = P::get(&sum, lane);
                }
            }
        }
    }

    /// Computes the forward weights at the next position. `ended` has the spans that end there, and
    /// `opened` the inner sums over the starts before `first`. The stems that wait there are
    /// recorded in `ended`. If `live` is given, only the live symbols' weights are computed, which
    /// is all that the next word needs.
    #[inline(always)]
    pub fn advance(
        &mut self,
        simd: impl Simd,
        tables: &Tables<W>,
        (ended, first): (&mut Ended<W>, usize),
        opened: &mut Opened<W>,
        live: Option<&Live<W>>,
    ) {
        let stems = live.map_or(&tables.stems, |live| &live.stems);
        for (start, forward) in self.positions.iter().enumerate().skip(first) {
            let forward = &forward[..];
            for &(left, inside) in ended.over(self.positions.len() - start) {
                let left = left as usize;
                opened.lefts[left] = true;
                for stem in &stems[left] {
                    let sum = &mut opened.stems[stem.number as usize];
                    *sum = W::mul_add(simd, *sum, forward[stem.parent as usize], inside);
                }
            }
        }
        let mut next = vec![W::zero(); tables.symbols()];
        let waiting = &mut ended.waiting;
        waiting.clear();
        for (left, is_opened) in opened.lefts.iter_mut().enumerate() {
            if std::mem::take(is_opened) {
                for stem in &stems[left] {
                    let sum = opened.stems[stem.number as usize];
                    for &(right, weight) in tables.rules(stem) {
                        let next = &mut next[right as usize];
                        *next = W::mul_add(simd, *next, weight, sum);
                    }
                    waiting.add_if(!sum.is_zero(), *stem);
                }
                opened.stems[tables.stems.span(left)].fill(W::zero());
            }
            waiting.end_row();
        }
        self.corners.descend(simd, live.map(|live| &live.is_live[..]), &mut next);
        self.positions.push(Arc::new(next));
    }
}
