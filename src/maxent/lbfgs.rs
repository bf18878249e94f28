//! Limited-memory BFGS (Liu and Nocedal 1989), as ascent.
//!
//! The first guess at the inverse Hessian is diagonal, from each feature's count and typical value,
//! since counts span orders of magnitude and values have whatever unit the user chose.

use std::collections::VecDeque;

use super::layout::Table;
use super::objective::{Objective, Report, Stopping, Value, sweep};
use crate::parallel::Job;
use crate::{Result, memory};

/// The number of past steps that approximate the Hessian.
const MEMORY: usize = 8;
/// The Armijo constant: the fraction of the gain predicted by the slope that a step must achieve.
const SUFFICIENT: f64 = 1e-4;
/// Relative changes of the objective below this are rounding error.
const NOISE: f64 = 1e-12;
const MAX_BACKTRACKS: usize = 40;

/// A past step, the decrease of the gradient over that step, and the dot product of the two.
struct Pair {
    step: Vec<f64>,
    fall: Vec<f64>,
    curvature: f64,
}

/// Weights, with the objective and its gradient there.
struct Point {
    weights: Table,
    gradient: Vec<f64>,
    value: Value,
}

pub fn train(objective: &Objective, stopping: Stopping, job: &Job) -> Result<(Vec<f64>, Report)> {
    let size = objective.tallies.len();
    let vectors = 2 * MEMORY.min(stopping.iterations) + 7;
    memory::require(vectors * size * size_of::<f64>(), "the steps that L-BFGS remembers")?;
    let diagonal: Vec<f64> = (objective.tallies.iter())
        .map(|tally| {
            let typical = tally.mass / f64::from(tally.count);
            1.0 / (typical * typical * f64::from(tally.count).sqrt() + objective.precision)
                .max(1e-100)
        })
        .collect();
    let origin = || Point {
        weights: objective.constant(0.0),
        gradient: vec![0.0; size],
        value: Value { loglik: 0.0, objective: 0.0, gap: 0.0 },
    };
    let (mut here, mut next) = (origin(), origin());
    here.evaluate(objective, job)?;

    let mut history = VecDeque::<Pair>::new();
    let (mut direction, mut fall) = (vec![0.0; size], vec![0.0; size]);
    let mut scale = 1.0 / objective.gold.len() as f64;
    let mut report = Report::default();
    while report.goes_on(here.value, stopping, job) {
        let slope = two_loops(&history, &diagonal, scale, &here.gradient, &mut direction, job)?;
        let Some(length) = search(objective, &here, &direction, slope, &mut next, job)? else {
            break;
        };
        update(job, &mut direction, &[], |_, x| x * length)?;
        let curvature =
            update(job, &mut fall, &direction, |at, _| here.gradient[at] - next.gradient[at])?;
        let spread = sweep(job, &mut fall, |features, fall| {
            fall.iter().zip(&diagonal[features]).map(|(y, d)| y * y * d).sum::<f64>()
        })?;
        let ratio = curvature / spread.iter().sum::<f64>();
        if ratio > 0.0 && ratio.is_finite() {
            scale = ratio;
            let oldest = (history.len() == MEMORY).then(|| history.pop_front()).flatten();
            history.push_back(Pair { step: direction, fall, curvature });
            (direction, fall) = oldest
                .map_or_else(|| (vec![0.0; size], vec![0.0; size]), |old| (old.step, old.fall));
        } else {
            // No curvature shows above the rounding error, so try a longer step next time.
            scale *= 4.0 * length;
        }
        std::mem::swap(&mut here, &mut next);
    }
    Ok((here.weights.by_feature, report))
}

impl Point {
    fn evaluate(&mut self, objective: &Objective, job: &Job) -> Result<()> {
        self.value = objective.evaluate(&mut self.weights, &mut self.gradient, job)?;
        let weights = &self.weights.by_feature;
        update(job, &mut self.gradient, &[], |at, expected| {
            objective.slope(at, weights[at], expected)
        })
        .map(drop)
    }
}

/// Sets `direction` to the inverse Hessian times the gradient, and returns the slope along it.
/// Each pass over the vector also takes the dot product that the next one needs.
fn two_loops(
    history: &VecDeque<Pair>,
    diagonal: &[f64],
    scale: f64,
    gradient: &[f64],
    direction: &mut [f64],
    job: &Job,
) -> Result<f64> {
    let step_before = |index: usize| index.checked_sub(1).map_or(&[][..], |at| &history[at].step);
    let fall_at = |index: usize| history.get(index).map_or(gradient, |pair| &pair.fall);
    let mut shares = vec![0.0; history.len()];
    let mut dot = update(job, direction, step_before(history.len()), |at, _| gradient[at])?;
    for (index, pair) in history.iter().enumerate().rev() {
        let share = dot / pair.curvature;
        shares[index] = share;
        dot = update(job, direction, step_before(index), |at, x| x - share * pair.fall[at])?;
    }
    dot = update(job, direction, fall_at(0), |at, x| x * scale * diagonal[at])?;
    for (index, pair) in history.iter().enumerate() {
        let share = shares[index] - dot / pair.curvature;
        dot = update(job, direction, fall_at(index + 1), |at, x| x + share * pair.step[at])?;
    }
    Ok(dot)
}

/// Backtracks from a whole step until the objective rises enough. Leaves the point in `next` and
/// returns the step's length, or `None` if no step helps.
fn search(
    objective: &Objective,
    here: &Point,
    direction: &[f64],
    slope: f64,
    next: &mut Point,
    job: &Job,
) -> Result<Option<f64>> {
    let mut length = 1.0;
    for _ in 0..if slope > 0.0 { MAX_BACKTRACKS } else { 0 } {
        let start = &here.weights.by_feature;
        update(job, &mut next.weights.by_feature, &[], |at, _| start[at] + length * direction[at])?;
        next.evaluate(objective, job)?;
        let (gain, promised) = (next.value.objective - here.value.objective, length * slope);
        // Near the optimum, the gain is lost in rounding error. The slope at the new point still
        // shows whether the step overshot.
        let flat = gain.abs() <= NOISE * here.value.objective.abs().max(1.0);
        let accepted = match flat {
            true => update(job, &mut next.gradient, direction, |_, x| x)? >= -0.9 * slope,
            false => gain >= SUFFICIENT * promised,
        };
        if accepted {
            return Ok(Some(length));
        }
        // Next, try the maximum of the parabola that fits the two values and the first slope.
        let top = promised / (2.0 * (promised - gain));
        length *= if top.is_nan() { 0.1 } else { top.clamp(0.1, 0.5) };
    }
    Ok(None)
}

/// Replaces each entry by `new(position, entry)`, and returns the dot product of the result with
/// `other`, which may be empty.
fn update(
    job: &Job,
    vector: &mut [f64],
    other: &[f64],
    new: impl Fn(usize, f64) -> f64 + Sync,
) -> Result<f64> {
    let dots = sweep(job, vector, |range, part| {
        range.clone().zip(&mut *part).for_each(|(at, x)| *x = new(at, *x));
        part.iter().zip(other.get(range).unwrap_or_default()).map(|(x, y)| x * y).sum::<f64>()
    })?;
    Ok(dots.into_iter().sum())
}
