//! AdaGrad (Duchi, Hazan and Singer 2011): a step after every event, in random order, shorter for
//! the features that have moved most. A few passes give a good classifier, long before convergence.
//! The result is an average of the weights along the way, which evens out the noise of single steps.

use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;

use super::events::value_at;
use super::kernel::{Blocks, LANES, softmax, vectorized};
use super::layout::{Context, Table};
use super::objective::{EVENTS_PER_CHECK, Objective, Report, Stopping};
use crate::Result;
use crate::parallel::Job;

/// Where each sum of squared gradients starts, so that a tiny first gradient takes a tiny step.
const INITIAL_SQUARES: f64 = 0.03;

/// An event counts as well predicted if the probability of its outcome is within this of 1.
const SMALL_ERROR: f64 = 0.02;

const SNAPSHOTS_PER_PASS: usize = 8;

struct Learner<'a> {
    objective: &'a Objective,
    rate: f64,
    weights: Table,
    /// Each feature's sum of squared gradients. It is infinite where a dense row has no feature, so
    /// those weights never move.
    squares: Table,
    /// The weight decay of each feature under a Gaussian prior: 1/σ², divided by the number of
    /// events in which its predicate is active.
    decay: Option<Table>,
    base: Blocks,
    errors: Blocks,
    random: Pcg64,
}

pub fn train(
    objective: &Objective,
    rate: f64,
    seed: u64,
    stopping: Stopping,
    job: &Job,
) -> Result<(Vec<f64>, Report)> {
    let size = objective.tallies.len();
    let (base, errors) = objective.score_buffers();

    let mut learner = Learner {
        objective,
        rate,
        weights: objective.constant(0.0),
        squares: objective.layout.table(vec![INITIAL_SQUARES; size], f64::INFINITY),
        decay: (objective.precision > 0.0).then(|| decay(objective)),
        base,
        errors,
        random: Pcg64::seed_from_u64(seed),
    };
    let mut order: Vec<usize> = (0..objective.gold.len()).collect();

    let mut expected = vec![0.0; size];
    let (mut average, mut snapshots) = (objective.constant(0.0), 0.0);
    let mut report = Report::default();
    while report.goes_on(objective.evaluate(&mut average, &mut expected, job)?, stopping, job) {
        order.shuffle(&mut learner.random);
        for part in order.chunks(order.len().div_ceil(SNAPSHOTS_PER_PASS)) {
            for events in part.chunks(EVENTS_PER_CHECK) {
                job.check()?;
                vectorized(
                    objective.simd,
                    #[inline(always)]
                    || learner.learn_all(events),
                );
            }
            objective.layout.collect(&mut learner.weights);
            // In the average, snapshot n has a weight proportional to about n², so the poor early
            // ones fade.
            snapshots += 1.0;
            let share = 3.0 / (snapshots + 2.0);
            for (mean, weight) in average.by_feature.iter_mut().zip(&learner.weights.by_feature) {
                *mean += share * (weight - *mean);
            }
        }
    }
    Ok((average.by_feature, report))
}

fn decay(objective: &Objective) -> Table {
    let layout = &objective.layout;
    let mut active = objective.constant(0.0);
    let everything = Blocks::filled(layout.width(), 1.0);
    for event in 0..objective.gold.len() {
        let binary = Context { values: &[], ..objective.context(event) };
        layout.count(binary, &everything, &mut active);
    }
    layout.collect(&mut active);
    layout.table(active.by_feature.iter().map(|count| objective.precision / count).collect(), 0.0)
}

impl Learner<'_> {
    #[inline(always)]
    fn learn_all(&mut self, events: &[usize]) {
        for at in 0..events.len() {
            let ahead = |by: usize| events[(at + by).min(events.len() - 1)];
            self.objective.prefetch(ahead(4), ahead(8));
            let upcoming = self.objective.context(ahead(1)).rows;
            self.objective.layout.prefetch(upcoming, [&self.weights]);
            self.learn(events[at]);
        }
    }

    #[inline(always)]
    fn learn(&mut self, event: usize) {
        let Self { objective, rate, weights, squares, decay, base, errors, random } = self;
        let (layout, context, rate) = (&objective.layout, objective.context(event), *rate);
        layout.score(weights, context, base.blocks(), errors);
        softmax(errors);
        errors[objective.gold[event] as usize] -= 1.0;
        // Most events are soon predicted well. To save time, such an event takes a step only with
        // some probability, and the step is longer by the inverse of that. Under a prior, every
        // event also pulls the weights towards 0, so none is skipped.
        let error = -errors[objective.gold[event] as usize];
        let chance = if decay.is_none() { (error / SMALL_ERROR).min(1.0) } else { 1.0 };
        if random.random::<f64>() >= chance {
            return;
        }
        layout.prefetch(context.rows, [squares]);
        for (at, row) in context.rows.iter().enumerate() {
            let value = value_at(context.values, at) / chance;
            if row.is_dense() {
                let own = row.blocks(layout.width());
                for block in own.clone() {
                    let error = errors.blocks()[block - own.start];
                    let decay = decay.as_ref().map_or([0.0; LANES], |d| d.dense.blocks()[block]);
                    let (mut weight, mut square) =
                        (weights.dense.blocks()[block], squares.dense.blocks()[block]);
                    for lane in 0..LANES {
                        let gradient = value * error[lane] + decay[lane] * weight[lane];
                        descend(&mut weight[lane], &mut square[lane], gradient, rate);
                    }
                    weights.dense.blocks_mut()[block] = weight;
                    squares.dense.blocks_mut()[block] = square;
                }
            } else {
                for feature in row.features() {
                    let decay = decay.as_ref().map_or(0.0, |decay| decay.by_feature[feature]);
                    let weight = &mut weights.by_feature[feature];
                    let error = errors[layout.features.entries()[feature] as usize];
                    let gradient = value * error + decay * *weight;
                    descend(weight, &mut squares.by_feature[feature], gradient, rate);
                }
            }
        }
    }
}

#[inline(always)]
fn descend(weight: &mut f64, squares: &mut f64, gradient: f64, rate: f64) {
    *squares += gradient * gradient;
    *weight -= rate * gradient / squares.sqrt();
}
