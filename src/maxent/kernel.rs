//! Arithmetic on one score per outcome, in blocks of a cache line.
//!
//! The compiler turns each loop over a block into vector instructions. No operation is fused or
//! reordered, so every instruction set gives the same bits.

use crate::simd::{Buffer, InstructionSet};

pub const LANES: usize = 8;

pub type Block = [f64; LANES];

/// exp(x) is taken to be 0 for x below this. The square of a smaller probability could be a
/// subnormal number, and arithmetic on those is slow.
const LEAST_EXPONENT: f64 = -300.0;

/// Numbers that start on a cache line and fill whole blocks.
#[derive(Debug)]
pub struct Blocks(Buffer<f64>);

impl Blocks {
    pub fn filled(blocks: usize, value: f64) -> Self {
        Self(Buffer::filled(blocks * LANES, value))
    }

    /// Scores that make `outcomes` outcomes equally likely and the padding impossible.
    pub fn uniform(outcomes: usize) -> Self {
        let mut scores = Self::filled(outcomes.div_ceil(LANES), f64::NEG_INFINITY);
        scores[..outcomes].fill(0.0);
        scores
    }

    #[inline(always)]
    pub fn blocks(&self) -> &[Block] {
        self.as_chunks().0
    }

    #[inline(always)]
    pub fn blocks_mut(&mut self) -> &mut [Block] {
        self.as_chunks_mut().0
    }
}

impl std::ops::Deref for Blocks {
    type Target = [f64];

    #[inline(always)]
    fn deref(&self) -> &[f64] {
        self.0.items()
    }
}

impl std::ops::DerefMut for Blocks {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f64] {
        self.0.items_mut()
    }
}

/// Runs an `#[inline(always)]` closure, compiled for the instruction set `simd`. The `FnOnce` bound
/// matters: any other kind of closure would be called through a shim that is compiled without
/// vectors.
#[inline(always)]
pub fn vectorized<R>(simd: InstructionSet, kernel: impl FnOnce() -> R) -> R {
    simd.run(kernel)
}

/// `sum + factor * block`.
#[inline(always)]
pub fn add_scaled(mut sum: Block, factor: f64, block: Block) -> Block {
    for lane in 0..LANES {
        sum[lane] += factor * block[lane];
    }
    sum
}

/// Turns scores into probabilities. Returns the top score and the sum of exp(score − top), which
/// make up the normalizer.
#[inline(always)]
pub fn softmax(scores: &mut Blocks) -> (f64, f64) {
    let larger = |a: f64, b: f64| if a > b { a } else { b };
    let mut tops = [f64::NEG_INFINITY; LANES];
    for block in scores.blocks() {
        for lane in 0..LANES {
            tops[lane] = larger(tops[lane], block[lane]);
        }
    }
    let top = fold_lanes(tops, larger);
    let mut sums = [0.0; LANES];
    for block in scores.blocks_mut() {
        *block = exp_below(*block, top);
        sums = add_scaled(sums, 1.0, *block);
    }
    let total = fold_lanes(sums, |a, b| a + b);
    for block in scores.blocks_mut() {
        *block = add_scaled([0.0; LANES], 1.0 / total, *block);
    }
    (top, total)
}

#[inline(always)]
fn fold_lanes(b: Block, join: impl Fn(f64, f64) -> f64) -> f64 {
    join(join(join(b[0], b[4]), join(b[2], b[6])), join(join(b[1], b[5]), join(b[3], b[7])))
}

/// exp(x − top) for x ≤ top, as 2ᵏ times a Taylor series in the remainder.
#[inline(always)]
fn exp_below(mut block: Block, top: f64) -> Block {
    // Adding this rounds to an integer and leaves it, biased as an exponent, in the low bits.
    const ROUNDER: f64 = (3u64 << 51) as f64 + 1023.0;
    // ln 2 in two parts, the first short enough that its multiples are exact.
    const LN_2_HIGH: f64 = 0.693_145_751_953_125;
    const LN_2_LOW: f64 = 1.428_606_820_309_417_3e-6;
    const TAYLOR: [f64; 14] = {
        let (mut terms, mut n) = ([1.0; 14], 1);
        while n < terms.len() {
            terms[n] = terms[n - 1] / n as f64;
            n += 1;
        }
        terms
    };
    for lane in &mut block {
        let x = *lane - top;
        let rounded = x * std::f64::consts::LOG2_E + ROUNDER;
        let k = rounded - ROUNDER;
        let r = x - k * LN_2_HIGH - k * LN_2_LOW;
        let (r2, c) = (r * r, TAYLOR);
        let r4 = r2 * r2;
        let low = (c[0] + c[1] * r) + (c[2] + c[3] * r) * r2;
        let middle = (c[4] + c[5] * r) + (c[6] + c[7] * r) * r2;
        let high = (c[8] + c[9] * r) + (c[10] + c[11] * r) * r2 + (c[12] + c[13] * r) * r4;
        let power = (low + (middle + high * r4) * r4) * f64::from_bits(rounded.to_bits() << 52);
        *lane = if x >= LEAST_EXPONENT { power } else { 0.0 };
    }
    block
}
