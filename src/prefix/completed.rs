//! The completed stems of one pass: the array X of [`spans`](super::spans), stored without its
//! zeros.
//!
//! [`Completed::add`] computes `X[i][A → B] = Σ_C w(A → B C) β[i,k][C]` for one position i, and
//! [`Completed::join`] adds `β[i,j][B] X[j][A → B]` to `β[i,k][A]` for one left child B. This join
//! is the cubic loop.
#![allow(unsafe_code)]

use std::ops::Range;

use pulp::Simd;

use super::packing::Packing;
use super::tables::{Stem, Tables};
use super::weights::{LANES, Weight};
use crate::semiring::Semiring;
use crate::simd::on_huge_pages;
use crate::{Result, memory};

/// The name of this work in an error about memory.
pub const WHAT: &str = "the chart of this sentence";

/// The completed stems of the positions so far. Positions are added from the last to the first.
pub struct Completed<V> {
    weights: Vec<V>,
    /// The parent of the stem of each entry of `weights`.
    parents: Vec<u32>,
    /// For each position and each left, the range of its stems in `weights` and `parents`. Only the
    /// ranges of waiting lefts are set.
    stems: Vec<Range<usize>>,
    /// The numbers of lefts and of symbols.
    lefts: usize,
    symbols: usize,
    /// The number of entries of `weights` that later positions must not overwrite.
    kept: usize,
}

impl<V: Semiring + Copy> Completed<V> {
    /// An empty array, which must be used with only these tables.
    pub fn new<W: Weight>(tables: &Tables<W>) -> Self {
        let (weights, parents, stems) = Default::default();
        Self {
            weights,
            parents,
            stems,
            lefts: tables.lefts.len(),
            symbols: tables.symbols(),
            kept: 0,
        }
    }

    /// Roughly the memory held.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.weights[..])
            + size_of_val(&self.parents[..])
            + size_of_val(&self.stems[..])
    }

    /// Removes all positions, and makes room for `length` of them.
    pub fn reset<W: Weight>(&mut self, tables: &Tables<W>, length: usize) -> Result<()> {
        self.kept = 0;
        // Round up, so that a sentence that grows word by word does not allocate for each word.
        let length = length.next_multiple_of(LANES);
        let most = length * tables.stems.starts()[tables.wide] + tables.stems.entries().len();
        if self.parents.len() < most || self.stems.len() < length * self.lefts {
            let ranges = length * self.lefts * size_of::<Range<usize>>();
            memory::require(most * (size_of::<V>() + size_of::<u32>()) + ranges, WHAT)?;
            (self.parents, self.stems) = (vec![0; most], vec![0..0; length * self.lefts]);
            // The pages that a pass does not reach are never touched, and so cost nothing.
            self.weights = on_huge_pages(most);
        }
        Ok(())
    }

    /// Completes the stems that wait at `position`. `waiting` lists lefts in ascending order, each
    /// with some of its stems, and `cell` has the inside weights of their right children.
    #[inline(always)]
    pub fn add<'a, W: Weight, P: Packing<W, Vector = V>>(
        &mut self,
        simd: impl Simd,
        tables: &Tables<W>,
        position: usize,
        waiting: impl Iterator<Item = (usize, &'a [Stem])>,
        cell: &[V],
    ) {
        assert_eq!(cell.len(), tables.symbols());
        let (rules, mut from) = (&tables.rights[..], self.kept);
        for (left, waiting) in waiting {
            let room = from..from + waiting.len();
            if self.weights.len() < room.end {
                self.weights.resize(room.end, V::zero());
            }
            let (parents, completed) = (&mut self.parents[room.clone()], &mut self.weights[room]);
            let mut count = 0;
            for &Stem { parent, first, end, .. } in waiting {
                let (mut sum, mut rule, end) = (P::Vector::zero(), first as usize, end as usize);
                loop {
                    // SAFETY: a stem has at least one rule, and they lie before its `end`. Right children
                    // are symbols of the tables, and `cell` has them all.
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
            self.stems[position * self.lefts + left] = from..from + count;
            from += count;
            // The stems whose left is a tag are read only for the next start, so that start may
            // overwrite them.
            self.kept = if left < tables.wide { from } else { self.kept };
        }
    }

    /// Adds to `cell` the product of a `left` child's `inside` weight and each of its completed
    /// stems at `position`.
    #[inline(always)]
    pub fn join<W: Weight, P: Packing<W, Vector = V>>(
        &self,
        simd: impl Simd,
        position: usize,
        (left, inside): (u32, W),
        cell: &mut [V],
    ) {
        assert_eq!(cell.len(), self.symbols);
        let stems = &self.stems[position * self.lefts + left as usize];
        for (&parent, &right) in
            self.parents[stems.clone()].iter().zip(&self.weights[stems.clone()])
        {
            debug_assert!((parent as usize) < cell.len());
            // SAFETY: parents are symbols of the tables, and `cell` has them all.
            let sum = unsafe { cell.get_unchecked_mut(parent as usize) };
            *sum = P::mul_add(simd, *sum, inside, right);
        }
    }
}
