//! The binary rules that wait at a position: those whose left child ends there, whose parent was
//! predicted, and whose right child can begin with the next word.
#![allow(unsafe_code)]

use super::column::{Column, Item, Waiting, Width};
use super::rough::{Rough, rough_log};
use super::sieve::{Pair, SIEVED, ones, sieve};
use super::tables::Tables;
use super::weight::Weight;
use crate::semiring::Semiring;

/// Items with more than this share are handled first. They make up nearly all of a word's
/// probability, so the threshold for the others is known early.
const STRONG: f32 = 1e-2;

/// The working memory for finding the rules.
#[derive(Default)]
pub struct Expecter {
    /// The rules that are kept, as they were found and then in the order of their right child.
    kept: Vec<Kept>,
    sorted: Vec<Kept>,
    /// For each symbol, where the rules with that right child begin in `sorted`.
    pub starts: Vec<u32>,
}

#[derive(Clone, Copy, Default)]
struct Kept {
    /// The rule's number in the tables, and its left child's among the items.
    rule: u32,
    left: u32,
    /// The right child, and the place of the parent at the left child's start.
    right: u16,
    parent: u16,
    /// The product of the parent's forward probability, the rule's probability, the left child's
    /// inside probability and the right child's lookahead. Divided by the sum of all scores, it is
    /// the rule's share.
    score: f32,
}

impl Expecter {
    /// Lists the rules that are `waiting` after the `items`, and adds to the `forward` weights of
    /// their right children. Returns the sum of their scores.
    #[inline(always)]
    pub fn expect<const E: usize>(
        &mut self,
        tables: &Tables<E>,
        (earlier, items): (&[Column<E>], &[Item<E>]),
        (lookahead, width): (&[Rough], Width),
        (waiting, forward): (&mut Vec<Waiting<E>>, &mut [Weight<E>]),
    ) -> f32 {
        self.kept.clear();
        let mut total = 0.0;
        for is_strong in [true, false] {
            for (item, left) in items.iter().zip(0..) {
                let start = &earlier[usize::from(item.start)];
                if (start.of(item).forward.mass * item.inside.mass > STRONG) == is_strong {
                    // The total so far is a lower bound on the final one, so at worst a rule is
                    // kept that could have been dropped.
                    total += self.keep(tables, start, (item, left), lookahead, width.least * total);
                }
            }
        }
        self.sort(tables.symbols.len());
        let least_firm = width.least_firm * total;
        waiting.clear();
        waiting.reserve(self.sorted.len());
        for &Kept { rule, left, right, parent, score } in &self.sorted {
            let (item, parent) = (&items[left as usize], usize::from(parent));
            let start = &earlier[usize::from(item.start)];
            let weight = tables.weight(rule as usize).firm_if(score > least_firm).mul(&item.inside);
            forward[usize::from(right)].add_product(&start.predicted[parent].forward, &weight);
            let (start, parent) = (item.start.into(), (start.offset + parent) as u32);
            waiting.push(Waiting { weight, start, parent, left, rule });
        }
        total
    }

    /// Keeps the rules with this left child whose score is above `least`, and sums their scores.
    #[inline(always)]
    fn keep<const E: usize>(
        &mut self,
        tables: &Tables<E>,
        start: &Column<E>,
        (item, left): (&Item<E>, u32),
        lookahead: &[Rough],
        least: f32,
    ) -> f32 {
        let (symbol, forward) = (usize::from(start.of(item).symbol), &start.rough_forward[..]);
        let (rules, first) = (&tables.pairs[symbol], tables.pairs.span(symbol).start as u32);
        // The rough log of zero is that of 2^-127. A threshold far above that keeps out impossible
        // rules.
        let least = rough_log((least / item.inside.mass).max(1e-30));
        assert!(forward.len().min(lookahead.len()) >= tables.symbols.len());
        let (blocks, mut sum) = (&tables.blocks[symbol], 0.0);
        for (from, rules) in (0..).step_by(SIEVED).zip(rules.chunks(SIEVED)) {
            // SAFETY: the rules' symbols are those of the tables, and the lengths were checked.
            let passed = unsafe { sieve((blocks, from), [forward, lookahead], least) };
            for at in ones(passed & (u64::MAX >> (SIEVED - rules.len()))) {
                let Pair { parent, right, prob } = rules[at];
                let (before, after) = (forward[usize::from(parent)], lookahead[usize::from(right)]);
                let score = before.get() * item.inside.mass * prob * after.get();
                let (rule, parent) =
                    (first + (from + at) as u32, start.places[usize::from(parent)]);
                self.kept.push(Kept { rule, left, right, parent, score });
                sum += score;
            }
        }
        sum
    }

    /// A counting sort by the right child.
    #[inline(always)]
    fn sort(&mut self, symbols: usize) {
        self.starts.clear();
        self.starts.resize(symbols + 1, 0);
        self.sorted.resize(self.kept.len(), Kept::default());
        let (starts, sorted, mut sum) = (&mut self.starts[..], &mut self.sorted[..], 0);
        for rule in &self.kept {
            starts[usize::from(rule.right)] += 1;
        }
        for start in &mut *starts {
            sum += *start;
            *start = sum;
        }
        for rule in self.kept.iter().rev() {
            let start = &mut starts[usize::from(rule.right)];
            *start -= 1;
            sorted[*start as usize] = *rule;
        }
    }
}
