//! What every trainer maximizes: the log-likelihood, less Σw²/2σ² under a Gaussian prior.
//!
//! Work is cut by the size of the data alone and summed in order, so no bit of a result depends on
//! the number of threads.

use std::ops::Range;
use std::sync::Mutex;

use super::events::{Events, Features, Tally, upcoming};
use super::kernel::{Block, Blocks, softmax, vectorized};
use super::layout::{Context, Layout, Row, Table};
use crate::parallel::{Job, lock};
use crate::rows::Rows;
use crate::simd::{InstructionSet, prefetch};
use crate::{Result, memory};

/// The number of events between two checks for an interruption.
pub const EVENTS_PER_CHECK: usize = 512;

/// A predicate is frequent if it recurs within this many events, on average.
const RECURRENCE: usize = 300;

/// The number of events that go through each stage together, so that the processor can overlap
/// their work.
const GROUP: usize = 8;

/// The number of a vector's entries that one task of [`sweep`] takes.
const STRETCH: usize = 1 << 15;

/// The progress of training.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// The log-likelihood of the events after 0, 1, 2… iterations.
    pub loglik: Vec<f64>,
    /// The log-likelihood less the prior's penalty, after each number of iterations.
    pub objective: Vec<f64>,
    /// The largest relative difference left between a feature's observed and expected totals,
    /// allowing for the prior. It is 0 at the optimum.
    pub gap: f64,
    /// Whether the gap is within the tolerance.
    pub converged: bool,
}

/// When to stop.
#[derive(Clone, Copy, Debug)]
pub struct Stopping {
    pub iterations: usize,
    pub tolerance: f64,
}

/// The objective at some weights.
#[derive(Clone, Copy, Debug)]
pub struct Value {
    pub loglik: f64,
    pub objective: f64,
    pub gap: f64,
}

impl Report {
    /// Records the value after one more iteration, and returns whether training should go on.
    pub(super) fn goes_on(&mut self, value: Value, stopping: Stopping, job: &Job) -> bool {
        job.advance(u64::from(!self.loglik.is_empty()));
        self.loglik.push(value.loglik);
        self.objective.push(value.objective);
        self.gap = value.gap;
        self.converged = value.gap <= stopping.tolerance;
        !self.converged && self.loglik.len() <= stopping.iterations
    }
}

/// Events in the form that the kernels read.
pub struct Objective {
    pub layout: Layout,
    pub tallies: Vec<Tally>,
    /// 1/σ², or 0 without a prior.
    pub precision: f64,
    pub gold: Vec<u16>,
    pub simd: InstructionSet,
    /// The rows of each event's predicates, and (below) the value of each of those entries.
    rows: Rows<Row>,
    values: Vec<f64>,
    /// The events are divided into a fixed number of *shards*. Each has its own table of expected
    /// feature totals, so that threads need not share one.
    shards: Vec<Mutex<Table>>,
}

impl Objective {
    /// The objective over the (predicate, outcome) pairs that occur more than `cutoff` times. The
    /// events are stored in the given `order`.
    pub fn new(
        events: &Events,
        order: &[usize],
        cutoff: u64,
        precision: f64,
        job: &Job,
    ) -> Result<Self> {
        let (features, tallies) = events.select(cutoff, job)?;
        let is_frequent = |own: Range<usize>| {
            let count: usize = tallies[own].iter().map(|tally| tally.count as usize).sum();
            count > events.gold.len() / RECURRENCE
        };
        let (layout, row_of) = Layout::new(features, events.outcomes.len(), is_frequent);
        let entries = events.predicates.entries();
        memory::require(2 * (8 * entries.len() + 8 * events.values.len()), "these events")?;
        let (mut rows, mut values) = (Rows::default(), Vec::new());
        for &event in order {
            if rows.len() % EVENTS_PER_CHECK == 0 {
                job.check()?;
            }
            let start = values.len();
            for at in events.predicates.span(event) {
                prefetch(&row_of, upcoming(entries, at));
                if let Some(row) = row_of[entries[at] as usize] {
                    rows.add(row);
                    values.extend(events.values.get(at));
                }
            }
            layout.arrange(rows.open_row(), &mut values[start..]);
            rows.end_row();
        }
        let active = rows.entries().len();
        // Clearing and summing a shard's table must cost little compared with counting its events.
        let affordable = (active / (2 * tallies.len() + 1)).clamp(2, 32);
        let shards = if active < STRETCH { 1 } else { 1 << affordable.ilog2() };
        // No trainer keeps more than five tables of its own.
        memory::require((shards + 5) * layout.table_bytes(), "training so many weights")?;
        let shard = |_| Mutex::new(layout.table(vec![0.0; tallies.len()], 0.0));
        let shards = (0..shards).map(shard).collect();
        let gold = order.iter().map(|&event| events.gold[event]).collect();
        let simd = InstructionSet::chosen()?;
        Ok(Self { layout, tallies, precision, gold, simd, rows, values, shards })
    }

    /// Frees everything but the features.
    pub fn into_features(self) -> Features {
        self.layout.features
    }

    /// A table with the same number for every feature.
    pub fn constant(&self, number: f64) -> Table {
        self.layout.table(vec![number; self.tallies.len()], 0.0)
    }

    #[inline(always)]
    pub fn context(&self, event: usize) -> Context<'_> {
        let values = self.values.get(self.rows.span(event)).unwrap_or_default();
        Context { rows: &self.rows[event], values }
    }

    /// Prefetches the rows of the event `sooner`, and the offset of the rows of the event `later`.
    #[inline(always)]
    pub fn prefetch(&self, sooner: usize, later: usize) {
        let start = self.rows.starts()[sooner];
        // Fetching a fixed number of cache lines avoids a branch, and covers most events.
        for line in 0..5 {
            prefetch(self.rows.entries(), start + line * size_of::<Block>() / size_of::<Row>());
        }
        prefetch(&self.gold, sooner);
        prefetch(self.rows.starts(), later);
    }

    /// The largest sum of feature values that any event has with any outcome.
    pub fn largest_total(&self, job: &Job) -> Result<f64> {
        let ones = self.constant(1.0);
        let largest = |(base, totals): &mut (Blocks, Blocks), shard| {
            let mut largest = 0.0;
            for events in self.batches(shard) {
                job.check()?;
                for event in events {
                    self.layout.score(&ones, self.context(event), base.blocks(), totals);
                    largest = totals.iter().copied().fold(largest, f64::max);
                }
            }
            Ok(largest)
        };
        let by_shard = job.map(self.shards.len(), || self.score_buffers(), largest)?;
        Ok(by_shard.into_iter().fold(0.0, f64::max))
    }

    /// The objective at `weights.by_feature`. Sets `expected` to the model's feature totals.
    pub fn evaluate(&self, weights: &mut Table, expected: &mut [f64], job: &Job) -> Result<Value> {
        self.layout.spread(weights);
        let weights = &*weights;
        let base = Blocks::uniform(self.layout.outcomes);
        let buffers = || std::array::from_fn(|_| Blocks::uniform(self.layout.outcomes));
        let count_shard = |scores: &mut [Blocks; GROUP], shard: usize| {
            let totals = &mut *lock(&self.shards[shard]);
            totals.by_feature.fill(0.0);
            totals.dense.fill(0.0);
            let mut loglik = 0.0;
            for events in self.batches(shard) {
                job.check()?;
                loglik += vectorized(
                    self.simd,
                    #[inline(always)]
                    || self.count_events(events, weights, &base, scores, totals),
                );
            }
            self.layout.collect(totals);
            Ok(loglik)
        };
        let by_shard = job.map(self.shards.len(), buffers, count_shard)?;
        let loglik: f64 = by_shard.into_iter().sum();

        let shards: Vec<_> = self.shards.iter().map(lock).collect();
        let shards: Vec<&[f64]> = shards.iter().map(|totals| &totals.by_feature[..]).collect();
        let parts = sweep(job, expected, |features, expected| {
            expected.fill(0.0);
            for shard in &shards {
                expected.iter_mut().zip(&shard[features.clone()]).for_each(|(sum, x)| *sum += x);
            }
            let (mut squares, mut gap) = (0.0, 0.0f64);
            for (feature, &expected) in features.zip(&*expected) {
                let weight = weights.by_feature[feature];
                squares += weight * weight;
                let slope = self.slope(feature, weight, expected);
                gap = gap.max(slope.abs() / self.tallies[feature].mass);
            }
            (squares, gap)
        })?;
        let squares: f64 = parts.iter().map(|part| part.0).sum();
        let gap = parts.iter().map(|part| part.1).fold(0.0, f64::max);
        Ok(Value { loglik, objective: loglik - self.precision * squares / 2.0, gap })
    }

    /// The objective's derivative with respect to one weight.
    #[inline(always)]
    pub fn slope(&self, feature: usize, weight: f64, expected: f64) -> f64 {
        self.tallies[feature].observed - expected - self.precision * weight
    }

    /// Two buffers of scores: one to keep as those of an empty context, and one to work in.
    pub fn score_buffers(&self) -> (Blocks, Blocks) {
        (Blocks::uniform(self.layout.outcomes), Blocks::uniform(self.layout.outcomes))
    }

    /// Adds these events' expected feature totals to `totals`, and returns their log-likelihood.
    #[inline(always)]
    fn count_events(
        &self,
        events: Range<usize>,
        weights: &Table,
        base: &Blocks,
        scores: &mut [Blocks; GROUP],
        totals: &mut Table,
    ) -> f64 {
        let mut loglik = 0.0;
        for first in events.clone().step_by(GROUP) {
            let size = GROUP.min(events.end - first);
            for at in 0..size {
                let ahead = |by: usize| (first + at + by).min(self.gold.len() - 1);
                self.prefetch(ahead(2 * GROUP), ahead(4 * GROUP));
                self.layout.prefetch(self.context(ahead(GROUP / 2)).rows, [weights, totals]);
                self.layout.score(
                    weights,
                    self.context(first + at),
                    base.blocks(),
                    &mut scores[at],
                );
            }
            let mut product = 1.0;
            for at in 0..size {
                let gold_score = scores[at][self.gold[first + at] as usize];
                let (top, total) = softmax(&mut scores[at]);
                loglik += gold_score - top;
                product *= total;
            }
            loglik -= product.ln();
            for at in 0..size {
                self.layout.count(self.context(first + at), &scores[at], totals);
            }
        }
        loglik
    }

    /// A shard's events, in batches. Batches are dealt to the shards in turn, which balances them
    /// whatever the order of the data.
    fn batches(&self, shard: usize) -> impl Iterator<Item = Range<usize>> {
        let events = self.gold.len();
        let starts =
            (shard * EVENTS_PER_CHECK..events).step_by(EVENTS_PER_CHECK * self.shards.len());
        starts.map(move |start| start..events.min(start + EVENTS_PER_CHECK))
    }
}

/// Runs `work` on fixed stretches of a vector, each with its range, and returns the results in order.
pub fn sweep<R: Send>(
    job: &Job,
    vector: &mut [f64],
    work: impl Fn(Range<usize>, &mut [f64]) -> R + Sync,
) -> Result<Vec<R>> {
    let stretches: Vec<_> = vector.chunks_mut(STRETCH).map(Mutex::new).collect();
    let task = |_: &mut (), index: usize| {
        let mut stretch = lock(&stretches[index]);
        Ok(work(index * STRETCH..index * STRETCH + stretch.len(), &mut stretch))
    };
    job.map(stretches.len(), || (), task)
}
