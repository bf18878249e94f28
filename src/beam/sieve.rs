//! Picking out the few rules that are worth a closer look.
//!
//! Only about one rule in 25 passes, and which one is hard to predict. So the rules are tested in
//! blocks, without a branch, and the answers come as the bits of a number.
#![allow(unsafe_code)]

use super::rough::{LOG_ONE, Rough, rough_log};

const BLOCK: usize = 16;
/// The rules are sieved this many at a time.
pub const SIEVED: usize = 64;

/// A binary rule without its left child, under which it is listed.
#[derive(Clone, Copy)]
pub struct Pair {
    pub parent: u16,
    pub right: u16,
    pub prob: f32,
}

/// Some of those rules, laid out for vector instructions.
#[derive(Clone, Copy, Default)]
pub struct Block {
    parents: [u16; BLOCK],
    rights: [u16; BLOCK],
    /// Each rule's rough log, less twice [`LOG_ONE`]. Adding two more rough logs to it then gives
    /// the rough log of the product.
    logs: [i16; BLOCK],
}

impl Block {
    /// The blocks that hold these rules.
    pub fn all(rules: &[Pair]) -> impl Iterator<Item = Self> {
        rules.chunks(BLOCK).map(|rules| {
            let mut block = Self::default();
            for (at, rule) in rules.iter().enumerate() {
                (block.parents[at], block.rights[at]) = (rule.parent, rule.right);
                block.logs[at] = rough_log(rule.prob) - 2 * LOG_ONE;
            }
            block
        })
    }
}

/// Tests the rules from number `first` on, up to [`SIEVED`] of them. A rule's bit is set if its
/// probability, times its parent's `forward` probability and its right child's `lookahead`, has a
/// rough log above `least`. The bits past the last rule mean nothing.
///
/// # Safety
///
/// `forward` and `lookahead` must have an entry for symbol 0 and for each symbol of the rules.
#[inline(always)]
pub unsafe fn sieve(
    (blocks, first): (&[Block], usize),
    [forward, lookahead]: [&[Rough]; 2],
    least: i16,
) -> u64 {
    let mut passed = 0;
    for (number, block) in blocks[first / BLOCK..].iter().take(SIEVED / BLOCK).enumerate() {
        // With a loop for each step, the compiler keeps each array in one vector register.
        let (mut before, mut after, mut bits) = ([0; BLOCK], [0; BLOCK], 0u16);
        for (log, &parent) in before.iter_mut().zip(&block.parents) {
            // SAFETY: the caller promises this entry.
            *log = unsafe { forward.get_unchecked(usize::from(parent)) }.log();
        }
        for (log, &right) in after.iter_mut().zip(&block.rights) {
            // SAFETY: the caller promises this entry.
            *log = unsafe { lookahead.get_unchecked(usize::from(right)) }.log();
        }
        for at in 0..BLOCK {
            let log = before[at].saturating_add(block.logs[at]).saturating_add(after[at]);
            bits |= u16::from(log > least) << at;
        }
        passed |= u64::from(bits) << (number * BLOCK);
    }
    passed
}

/// The positions of the bits that are set, from the lowest.
#[inline(always)]
pub fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then_some(bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}
