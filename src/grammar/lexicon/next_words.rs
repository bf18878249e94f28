//! The entropy of the next word, at several positions at once.
//!
//! If f(x) is the expected number of each tag x at a position, the next word has the distribution
//! p(w) = Σ f(x) P(x → w). That is a product with a sparse matrix, which is far larger than the cache.
//! So each of its entries is read once for several positions, one in each SIMD lane.

use std::f64::consts::{LN_2, SQRT_2};

use crate::grammar::Word;
use crate::names::Id;
use crate::rows::Rows;
use crate::simd::{InstructionSet, Kernel};

const LANES: usize = 8;
type Lanes = [f64; LANES];

/// A lexicon as the product of two matrices: from symbols to *columns*, and from those to words.
pub struct NextWords {
    /// For each column, its symbols with their weights.
    columns: Rows<(u32, f64)>,
    /// The words that have several columns, with their weights, sorted by the number of those.
    words: Rows<(u32, f64)>,
    /// For each column, Σ p and Σ p log₂ p over the weights of the words that have no other column.
    /// Their part of the entropy follows from these two sums.
    alone: Vec<[f64; 2]>,
}

impl NextWords {
    /// The matrices with these rows. All the words that are a `class` count as one.
    pub(super) fn new(
        columns: Rows<(u32, f64)>,
        by_word: &Rows<(u32, f64)>,
        is_class: impl Fn(Word) -> bool,
    ) -> Self {
        let (mut unknown, mut alone) = (vec![0.0; columns.len()], vec![[0.0; 2]; columns.len()]);
        let mut rows = Vec::new();
        for (word, row) in by_word.iter().enumerate() {
            match *row {
                _ if is_class(Word::new(word)) => {
                    row.iter().for_each(|&(column, weight)| unknown[column as usize] += weight);
                }
                [(column, weight)] if weight > 0.0 => {
                    alone[column as usize][0] += weight;
                    alone[column as usize][1] += weight * weight.log2();
                }
                _ => rows.push(row),
            }
        }
        // The processor predicts the length of a word's loop from the last.
        rows.sort_by_key(|row| row.len());
        let mut words = Rows::default();
        rows.into_iter().for_each(|row| words.push(row.iter().copied()));
        words.push((0..).zip(unknown).filter(|entry| entry.1 > 0.0));
        Self { columns, words, alone }
    }

    /// −Σ p(w) log₂ p(w) at some positions, given the expected number of each symbol at each.
    pub fn entropies(&self, expected: &[Vec<f64>], simd: InstructionSet) -> Vec<f64> {
        let of_lanes = |positions: &[Vec<f64>]| {
            let mut by_symbol = vec![[0.0; LANES]; positions[0].len()];
            for (lane, counts) in positions.iter().enumerate() {
                by_symbol.iter_mut().zip(counts).for_each(|(lanes, &count)| lanes[lane] = count);
            }
            let sums = simd.run(Kernel(
                #[inline(always)]
                || self.sum(&by_symbol),
            ));
            sums.into_iter().take(positions.len())
        };
        expected.chunks(LANES).flat_map(of_lanes).collect()
    }

    #[inline(always)]
    fn sum(&self, by_symbol: &[Lanes]) -> Lanes {
        let (mut by_column, mut bits) = (vec![[0.0; LANES]; self.columns.len()], [0.0; LANES]);
        for (column, &[mass, weighted_logs]) in self.alone.iter().enumerate() {
            let count = product(&self.columns[column], by_symbol);
            for lane in 0..LANES {
                bits[lane] -= count[lane] * (mass * log2(count[lane]) + weighted_logs);
            }
            by_column[column] = count;
        }
        for word in 0..self.words.len() {
            let prob = product(&self.words[word], &by_column);
            for lane in 0..LANES {
                bits[lane] -= prob[lane] * log2(prob[lane]);
            }
        }
        bits
    }
}

#[inline(always)]
fn product(row: &[(u32, f64)], vectors: &[Lanes]) -> Lanes {
    let mut sum = [0.0; LANES];
    for &(at, weight) in row {
        let vector = vectors[at as usize];
        for lane in 0..LANES {
            sum[lane] += weight * vector[lane];
        }
    }
    sum
}

/// The logarithm to 1e-13, in arithmetic that the compiler turns into vector instructions, as it
/// does not the library's. That of zero is finite, so that 0 log 0 comes out as 0.
#[inline(always)]
fn log2(number: f64) -> f64 {
    // The number is m 2^e, where m lies within a factor of √2 of 1.
    const ONE: u64 = 1f64.to_bits();
    let biased = (number.to_bits() + (ONE - (1.0 / SQRT_2).to_bits())) >> 52;
    let mantissa = f64::from_bits((number.to_bits() + ONE) - (biased << 52));
    // A double from 2^52 up has a whole number in its last bits.
    let exponent = f64::from_bits(biased | (0x433 << 52)) - ((1u64 << 52) + 1023) as f64;
    // ln m = 2 (s + s³/3 + s⁵/5 + …), where s = (m − 1) / (m + 1) is under 0.18.
    let s = (mantissa - 1.0) / (mantissa + 1.0);
    let mut series = 0.0;
    for odd in [15.0, 13.0, 11.0, 9.0, 7.0, 5.0, 3.0, 1.0] {
        series = series * (s * s) + 2.0 / LN_2 / odd;
    }
    exponent + s * series
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_logarithm_agrees_with_the_librarys() {
        for number in (-3000..30).map(|power| 1.2345f64.powi(power)) {
            assert!((super::log2(number) - number.log2()).abs() < 2e-13, "{number}");
        }
        assert_eq!((super::log2(1.0), 0.0 * super::log2(0.0)), (0.0, 0.0));
    }
}
