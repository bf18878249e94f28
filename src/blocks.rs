//! The weights of one rule's refinements, and the sums over them that training and parsing share.
//!
//! A rule A → B C has a weight w(a, b, c) for each subsymbol a of A, b of B and c of C. Most are
//! almost zero, so a block keeps only some *runs*: the weights of one a, one b and eight
//! consecutive c. A unary rule has its child in the place of C, and [`NO_CHILD`] in the place of B.
//!
//! A vector over a symbol's subsymbols is a slice of runs too. The three sums are:
//!
//! ```text
//! inside:   parent[a]       += Σ_b,c w(a, b, c) left[b] right[c]
//! outside:  left_outside[b] += Σ_a,c w(a, b, c) parent_outside[a] right[c]    and so for right
//! count:    sums[a, b, c]   += parent_outside[a] left[b] right[c]
//! ```

use std::hint::black_box;
use std::ops::{Add, AddAssign, Mul};

use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};

use crate::rows::Rows;

/// The numbers in a [`Run`].
pub const RUN: usize = 8;

/// Neighbouring runs are added into this many separate sums, so that an addition need not wait
/// for the one before it.
const APART: usize = 4;

/// Eight numbers that one instruction works on. The arithmetic is never fused, so that every
/// instruction set gives the same bits.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(32))]
pub struct Run(pub [f32; RUN]);

/// The inside weights of the child that a unary rule lacks.
pub const NO_CHILD: &[Run] = &[Run([1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0])];

impl Run {
    /// Eight zeros.
    pub const ZERO: Self = Self([0.0; RUN]);

    /// The sum of the eight.
    #[inline(always)]
    pub fn sum(self) -> f32 {
        let Self([a, b, c, d, e, f, g, h]) = self;
        ((a + e) + (c + g)) + ((b + f) + (d + h))
    }

    /// A mask with a bit set for each number above zero. A loop over the set bits has fewer
    /// mispredicted branches than a test of each number.
    #[inline(always)]
    fn positive(self) -> u32 {
        let mut bits = 0;
        for at in 0..RUN {
            bits |= u32::from(self.0[at] > 0.0) << at;
        }
        bits
    }

    /// Replaces each number below `least` by zero, because arithmetic on subnormal numbers is slow.
    #[inline(always)]
    pub fn flushed(self, least: f32) -> Self {
        self.where_at_least(self, least)
    }

    /// The numbers in the places where `test` is at least `least`, and zero elsewhere.
    #[inline(always)]
    pub fn where_at_least(mut self, test: Self, least: f32) -> Self {
        for at in 0..RUN {
            self.0[at] = if test.0[at] >= least { self.0[at] } else { 0.0 };
        }
        self
    }
}

impl Add for Run {
    type Output = Self;
    #[inline(always)]
    fn add(mut self, other: Self) -> Self {
        for at in 0..RUN {
            self.0[at] += other.0[at];
        }
        self
    }
}

impl AddAssign for Run {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Mul for Run {
    type Output = Self;
    #[inline(always)]
    fn mul(mut self, other: Self) -> Self {
        for at in 0..RUN {
            self.0[at] *= other.0[at];
        }
        self
    }
}

impl Mul<f32> for Run {
    type Output = Self;
    #[inline(always)]
    fn mul(mut self, factor: f32) -> Self {
        for at in 0..RUN {
            self.0[at] *= factor;
        }
        self
    }
}

/// How many runs it takes to hold a number for each subsymbol. The last is padded with zeros.
pub fn runs(subsymbols: usize) -> usize {
    subsymbols.div_ceil(RUN)
}

/// The numbers of some runs, as one slice.
#[inline(always)]
pub fn numbers(runs: &[Run]) -> &[f32] {
    cast_slice(runs)
}

/// The numbers of some runs, as one mutable slice.
#[inline(always)]
pub fn numbers_mut(runs: &mut [Run]) -> &mut [f32] {
    cast_slice_mut(runs)
}

/// The sum of the products of two vectors.
#[inline(always)]
pub fn dot(a: &[Run], b: &[Run]) -> f32 {
    let mut sum = Run::ZERO;
    for at in 0..a.len() {
        sum += a[at] * b[at];
    }
    sum.sum()
}

/// The subsymbols of the children that one run of weights belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Children {
    /// The subsymbol of the left child.
    pub left: u16,
    /// Which eight subsymbols of the right child: those from [`RUN`] times this number on.
    pub right: u16,
}

impl Children {
    #[inline(always)]
    fn indices(self) -> (usize, usize) {
        (self.left.into(), self.right.into())
    }
}

/// The weights of one rule's refinements.
#[derive(Clone, Debug, Default)]
pub struct Block {
    /// For each subsymbol of the parent, the children of each of its runs.
    pub children: Rows<Children>,
    /// The run of weights for each entry of `children`.
    pub weights: Vec<Run>,
}

impl Block {
    /// The block of these `([a, b, c], weight)` entries, which are in order.
    pub fn new(parents: usize, entries: impl IntoIterator<Item = ([usize; 3], f32)>) -> Self {
        let mut block = Self::default();
        let mut entries = entries.into_iter().peekable();
        for parent in 0..parents {
            while let Some(([_, left, right], weight)) = entries.next_if(|(at, _)| at[0] == parent)
            {
                let children = Children { left: left as u16, right: (right / RUN) as u16 };
                if block.children.open_row().last() != Some(&children) {
                    block.children.add(children);
                    block.weights.push(Run::ZERO);
                }
                block.weights.last_mut().expect("a run is open").0[right % RUN] += weight;
            }
            block.children.end_row();
        }
        block
    }

    /// Calls `visit` with `[a, b, c]` and the weight of each entry above zero, in order.
    #[inline]
    pub fn entries(&self, mut visit: impl FnMut([usize; 3], f32)) {
        for parent in 0..self.children.len() {
            let (children, runs) = self.row(parent);
            for (children, run) in children.iter().zip(runs) {
                let first = usize::from(children.right) * RUN;
                for (at, &weight) in run.0.iter().enumerate().filter(|(_, weight)| **weight > 0.0) {
                    visit([parent, children.left.into(), first + at], weight);
                }
            }
        }
    }

    /// The runs of one subsymbol of the parent.
    #[inline(always)]
    pub fn row(&self, parent: usize) -> (&[Children], &[Run]) {
        let span = self.children.span(parent);
        (&self.children.entries()[span.start..span.end], &self.weights[span])
    }

    /// Adds `factor` Σ w(a, b, c) left(b) right(c) to each parent(a).
    #[inline(always)]
    pub fn inside(&self, left: &[Run], right: &[Run], factor: f32, parent: &mut [Run]) {
        let (left, parent) = (numbers(left), numbers_mut(parent));
        for a in 0..self.children.len() {
            let (children, weights) = self.row(a);
            let mut sum = Run::ZERO;
            for at in 0..children.len() {
                let (b, c) = children[at].indices();
                sum += weights[at] * right[c] * left[b];
            }
            // If the compiler could see the horizontal sum here, it would vectorize the loop above
            // in pairs of numbers and not in eights.
            parent[a] += factor * black_box(sum).sum();
        }
    }

    /// The derivative of [`Block::inside`]: from the parent's outside weights, and the children's
    /// inside weights, adds to the children's outside weights. Returns the rule's expected uses.
    /// `scratch` is all zeros before and after.
    #[inline(always)]
    pub fn outside(
        &self,
        parent: &[Run],
        factor: f32,
        [left, right]: [&[Run]; 2],
        [left_outside, right_outside]: [&mut [Run]; 2],
        scratch: &mut Vec<Run>,
    ) -> f32 {
        let (lefts, width) = (numbers(left), right.len());
        if scratch.len() < lefts.len() + APART * width {
            scratch.resize(lefts.len() + APART * width, Run::ZERO);
        }
        let (by_left, by_right) = scratch.split_at_mut(lefts.len());
        let mut is_used = false;
        for run in 0..parent.len().min(runs(self.children.len())) {
            let mut positive = parent[run].positive();
            is_used |= positive != 0;
            while let Some(place) = next_bit(&mut positive) {
                let (children, weights) = self.row(run * RUN + place);
                let outside = parent[run].0[place] * factor;
                for at in 0..children.len() {
                    let ((b, c), weights) = (children[at].indices(), weights[at] * outside);
                    by_left[b] += weights * right[c];
                    by_right[c * APART + at % APART] += weights * lefts[b];
                }
            }
        }
        if !is_used {
            return 0.0;
        }
        for at in 0..APART * width {
            right_outside[at / APART] += std::mem::replace(&mut by_right[at], Run::ZERO);
        }
        let mut uses = Run::ZERO;
        for at in 0..left.len() {
            let mut sums = Run::ZERO;
            for place in 0..RUN {
                sums.0[place] = std::mem::replace(&mut by_left[at * RUN + place], Run::ZERO).sum();
            }
            left_outside[at] += sums;
            uses += sums * left[at];
        }
        uses.sum()
    }

    /// Adds parent(a) left(b) right(c) to the sum of each entry, from the parent's outside and the
    /// children's inside weights. Times the entry's weight, that is its expected uses.
    #[inline(always)]
    pub fn count(&self, parent: &[Run], [left, right]: [&[Run]; 2], sums: &mut [Run]) {
        let left = numbers(left);
        for run in 0..parent.len() {
            let mut positive = parent[run].positive();
            while let Some(place) = next_bit(&mut positive) {
                let (a, outside) = (run * RUN + place, parent[run].0[place]);
                let (children, sums) = (self.row(a).0, &mut sums[self.children.span(a)]);
                for at in 0..children.len() {
                    let (b, c) = children[at].indices();
                    sums[at] += right[c] * (outside * left[b]);
                }
            }
        }
    }
}

/// Clears the lowest set bit of a mask, and returns its position.
#[inline(always)]
fn next_bit(bits: &mut u32) -> Option<usize> {
    let lowest = (*bits != 0).then_some(bits.trailing_zeros() as usize % RUN);
    *bits &= bits.wrapping_sub(1);
    lowest
}
