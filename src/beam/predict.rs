//! The first half of a step: given the next word, the symbols that are predicted before it.

use super::column::{Column, Predicted, Width};
use super::expect::Expecter;
use super::lookahead::Lookaheads;
use super::rough::Rough;
use super::sieve::{SIEVED, ones};
use super::tables::Tables;
use super::weight::Weight;
use crate::semiring::{Closed, Semiring};

/// The working memory of prediction.
#[derive(Default)]
pub struct Predictor<const E: usize> {
    lookaheads: Lookaheads,
    expecter: Expecter,
    /// For each symbol, its forward weight. They are all zero between words.
    forward: Vec<Weight<E>>,
    /// The phrases whose share is above the threshold.
    likely: Vec<usize>,
}

impl<const E: usize> Predictor<E> {
    /// Fills the predictions of `column`, which follows the `earlier` ones, for a `word` whose tags
    /// are numbered as in the tables. Returns the weight of the prefix with that word. The word's
    /// own weights are divided by its mass, so that the new prefix weighs 1.
    #[inline(always)]
    pub fn predict(
        &mut self,
        tables: &Tables<E>,
        (earlier, column): (&[Column<E>], &mut Column<E>),
        word: &[(u16, f32)],
        width: Width,
    ) -> Weight<E> {
        let Self { lookaheads, expecter, forward, likely } = self;
        forward.resize(tables.symbols.len(), Weight::zero());
        let (forward, lookahead) = (&mut forward[..], lookaheads.of(tables, word));
        let Column { items, predicted, places, rough_forward, waiting, .. } = column;
        let mut total =
            expecter.expect(tables, (earlier, items), (lookahead, width), (waiting, forward));
        if earlier.is_empty() {
            (forward[0], total) = (Weight::one(), lookahead[0].get());
        }
        let width = width.for_symbols().scaled(total);
        descend(tables, lookahead, width, forward);
        let tags = word.iter().map(|tag| usize::from(tag.0)).filter(|&tag| tag >= tables.phrases);
        for tag in tags.clone() {
            gather(tables, tag, forward);
        }

        places.resize(tables.symbols.len(), 0);
        rough_forward.resize(tables.symbols.len(), Rough::default());
        for symbol in predicted.drain(..).map(|old| usize::from(old.symbol)) {
            (places[symbol], rough_forward[symbol]) = (0, Rough::default());
        }
        predicted.push(Predicted { symbol: 0, forward: Weight::zero(), waiting: 0..0 });
        find_likely(&forward[..tables.phrases], lookahead, width.least, likely);
        for symbol in likely.drain(..).chain(tags) {
            let weight = std::mem::replace(&mut forward[symbol], Weight::zero());
            let share = weight.mass * lookahead[symbol].get();
            if share > width.least {
                places[symbol] = predicted.len() as u16;
                rough_forward[symbol] = Rough::new(weight.mass);
                predicted.push(Predicted {
                    symbol: symbol as u16,
                    forward: weight.firm_if(share > width.least_firm),
                    waiting: expecter.starts[symbol]..expecter.starts[symbol + 1],
                });
            }
        }
        forward[..tables.phrases].fill(Weight::zero());
        column.offset = earlier.last().map_or(0, Column::slots);

        let place = |tag: u16| places[usize::from(tag)];
        let (tags, mut prefix) = (word.iter().filter(|tag| place(tag.0) > 0), Weight::zero());
        for &(tag, prob) in tags.clone() {
            let forward = &predicted[usize::from(place(tag))].forward;
            prefix.add_product(forward, &Weight::from_prob(prob.into()));
        }
        let scaled = |prob: f32| Weight::from_prob((prob / prefix.mass).into());
        column.word.clear();
        column.word.extend(tags.map(|&(tag, prob)| (place(tag), scaled(prob))));
        prefix
    }

    /// The forward probability of every symbol at `column`, whatever word comes.
    #[inline(always)]
    pub fn predict_all(
        &mut self,
        tables: &Tables<E>,
        (earlier, column): (&[Column<E>], &Column<E>),
        width: Width,
    ) -> Vec<f32> {
        let lookahead = &vec![Rough::new(1.0); tables.symbols.len()][..];
        let forward = &mut vec![Weight::zero(); tables.symbols.len()][..];
        let found = (&mut Vec::new(), &mut *forward);
        self.expecter.expect(tables, (earlier, &column.items), (lookahead, width), found);
        if earlier.is_empty() {
            forward[0] = Weight::one();
        }
        descend(tables, lookahead, width, forward);
        for tag in tables.phrases..tables.symbols.len() {
            gather(tables, tag, forward);
        }
        forward.iter().map(|weight| weight.mass).collect()
    }
}

/// Spreads the phrases' forward weights to the phrases that can begin them.
#[inline(always)]
fn descend<const E: usize>(
    tables: &Tables<E>,
    lookahead: &[Rough],
    width: Width,
    forward: &mut [Weight<E>],
) {
    for (step, &parent) in tables.descent_parents.iter().enumerate() {
        let parent = usize::from(parent);
        let share = forward[parent].mass * lookahead[parent].get();
        if share > width.least {
            let own = forward[parent].firm_if(share > width.least_firm);
            forward[parent] = own.mul(&tables.descent_cycles[step]);
            for (child, weight) in &tables.descent_children[step] {
                forward[*child as usize].add_product(&own, weight);
            }
        }
    }
}

/// Lists the symbols whose share is above `least`, without a branch on each.
#[inline(always)]
fn find_likely<const E: usize>(
    forward: &[Weight<E>],
    lookahead: &[Rough],
    least: f32,
    likely: &mut Vec<usize>,
) {
    for (number, some) in forward.chunks(SIEVED).zip(lookahead.chunks(SIEVED)).enumerate() {
        let mut passed = 0;
        for (at, (weight, lookahead)) in some.0.iter().zip(some.1).enumerate() {
            passed |= u64::from(weight.mass * lookahead.get() > least) << at;
        }
        for at in ones(passed) {
            likely.push(number * SIEVED + at);
        }
    }
}

/// Adds to a tag's forward weight what it receives as the first child of phrases. A word has only a
/// few tags, so this is less work than having each phrase pass its weight to all its tags.
#[inline(always)]
fn gather<const E: usize>(tables: &Tables<E>, tag: usize, forward: &mut [Weight<E>]) {
    let mut sum = forward[tag];
    for (parent, weight) in &tables.tag_parents[tag] {
        sum.add_product(&forward[*parent as usize], weight);
    }
    forward[tag] = sum;
}
