//! Generalized Iterative Scaling (Darroch and Ratcliff 1972), which never lowers the objective.
//!
//! With C the largest feature total of any event and outcome, each weight moves by the δ for which
//!
//! ```text
//! observed = expected · exp(Cδ) + (w + δ)/σ²
//! ```
//!
//! The correction feature, whose value is C minus the total of all other features, is optional
//! (Curran and Clark 2003). Raising its weight has the same effect as lowering every other weight
//! by the same amount, and that is how it is applied here. So a model needs no correction feature
//! when it predicts, and the prior keeps its meaning.

use super::objective::{Objective, Report, Stopping, sweep};
use crate::Result;
use crate::parallel::Job;

/// A correction total below this share of all totals is rounding error.
const NEGLIGIBLE: f64 = 1e-10;

pub fn train(
    objective: &Objective,
    correction: bool,
    stopping: Stopping,
    job: &Job,
) -> Result<(Vec<f64>, Report)> {
    let (tallies, precision) = (&objective.tallies, objective.precision);
    let bound = objective.largest_total(job)?;
    let all_totals = bound * objective.gold.len() as f64;
    let observed_correction = all_totals - tallies.iter().map(|tally| tally.observed).sum::<f64>();
    // A correction feature that is never observed would get the weight log 0; it is left out.
    let correction = correction && observed_correction > NEGLIGIBLE * all_totals;

    let mut weights = objective.constant(0.0);
    let mut expected = vec![0.0; tallies.len()];
    let mut report = Report::default();
    while report.goes_on(objective.evaluate(&mut weights, &mut expected, job)?, stopping, job) {
        let sums = sweep(job, &mut weights.by_feature, |features, weights| {
            let (mut expected_sum, mut weight_sum) = (0.0, 0.0);
            for (feature, weight) in features.zip(weights) {
                let wanted = tallies[feature].observed - precision * *weight;
                *weight += step(wanted, expected[feature], precision / bound) / bound;
                expected_sum += expected[feature];
                weight_sum += *weight;
            }
            (expected_sum, weight_sum)
        })?;
        let expected_correction = all_totals - sums.iter().map(|sum| sum.0).sum::<f64>();
        if correction && expected_correction > NEGLIGIBLE * all_totals {
            let wanted =
                observed_correction + precision * sums.iter().map(|sum| sum.1).sum::<f64>();
            let stiffness = precision * tallies.len() as f64 / bound;
            let change = step(wanted, expected_correction, stiffness) / bound;
            sweep(job, &mut weights.by_feature, |_, part| {
                part.iter_mut().for_each(|w| *w -= change)
            })?;
        }
    }
    Ok((weights.by_feature, report))
}

/// The x for which `expected · exp(x) + stiffness · x = wanted`.
fn step(wanted: f64, expected: f64, stiffness: f64) -> f64 {
    let expected = expected.max(f64::MIN_POSITIVE);
    if stiffness == 0.0 {
        return (wanted / expected).min(f64::MAX).ln();
    }
    // The left side is convex and rising, so Newton's method descends to the root from any x above
    // it. Its own first step from 0 is such an x, and so is the root without the prior.
    let mut x = (wanted - expected) / (expected + stiffness);
    if x > 1.0 {
        x = x.min(wanted.ln() - expected.ln());
    }
    let mut change = x;
    // Each step leaves an error of at most half its square.
    while change * change > 1e-6 * x.abs() {
        let scaled = expected * x.exp();
        change = (scaled + stiffness * x - wanted) / (scaled + stiffness);
        if change <= 0.0 {
            break;
        }
        x -= change;
    }
    x
}
