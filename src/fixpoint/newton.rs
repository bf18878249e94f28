//! Newton's method on one strongly connected system whose least solution is positive.
//!
//! Starting from x = 0, each step solves (I − J) step = F(x) − x, where J is the Jacobian of F at
//! x, and adds the step to x. If that linear system diverges, the least solution is infinite.
//! `noise` holds the relative rounding error of each equation, which decides when to stop.

use super::polynomials::Polynomials;
use crate::Result;
use crate::linalg::{Matrix, converges, solve_connected};
use crate::parallel::Job;

/// The most Newton steps. Near a double root a step gains only one bit, and elsewhere far more.
const MAX_STEPS: usize = 2000;
/// A spectral radius that exceeds 1 by less than this is taken to be 1.
const RADIUS_SLACK: f64 = 1e-12;
/// The step size at which extrapolating to a double root is most accurate.
const EXTRAPOLATE_BELOW: f64 = 4e-6;

/// The least solution, or `None` if it is infinite.
pub fn solve(system: &Polynomials<f64>, job: &Job) -> Result<Option<Vec<f64>>> {
    let size = system.constants.len();
    let mut noise = vec![1.0_f64; size];
    system.terms.iter().for_each(|&(variable, _)| noise[variable as usize] += 1.0);
    noise.iter_mut().for_each(|terms| *terms = terms.sqrt() * f64::EPSILON);
    let ones = vec![1.0; size];
    let totals = system.at(&ones);
    let is_process = (0..size).all(|at| (totals[at] - 1.0).abs() <= 256.0 * noise[at]);
    if is_process {
        // The coefficients of each equation total 1, so this is a branching process. Unless it is
        // supercritical it dies out with certainty, and the solution is exactly 1. For a critical
        // process Newton's method would find only half of the digits, and the next component that
        // depends on it would keep only half of those.
        let damped = jacobian(system, &ones).map(|&(at, m)| (at, m / (1.0 + RADIUS_SLACK)));
        if converges(&damped, job)? {
            return Ok(Some(ones));
        }
    }

    // A barely supercritical process has two roots close to 1. Doubles can tell them apart only in
    // terms of 1 − x, the probability of survival, so that is tracked beside x.
    let (mut x, mut survival) = (vec![0.0; size], ones);
    let mut last_step = f64::INFINITY;
    let mut double_root: Option<(Vec<f64>, f64)> = None;
    for _ in 0..MAX_STEPS {
        let (mut residual, mut scale) = (system.at(&x), x.clone());
        (0..size).for_each(|at| residual[at] = (residual[at] - x[at]).max(0.0));
        if is_process {
            let next = survival_a_generation_more(system, &survival);
            for at in (0..size).filter(|&at| survival[at] < 0.5) {
                (residual[at], scale[at]) = ((survival[at] - next[at]).max(0.0), survival[at]);
            }
        }
        let within = |slack: f64| (0..size).all(|at| residual[at] <= slack * noise[at] * scale[at]);
        if within(1.0) {
            break;
        }
        let Some(step) = solve_connected(&jacobian(system, &x), &residual, job)? else {
            if within(256.0) || is_process {
                break;
            }
            return Ok(None);
        };
        for at in 0..size {
            survival[at] = f64::max(survival[at] - step[at], 0.0);
            x[at] = if is_process && survival[at] < 0.5 {
                1.0 - survival[at]
            } else {
                x[at] + step[at]
            };
        }
        last_step = (0..size).map(|at| step[at] / x[at]).fold(0.0, f64::max);
        if !is_process && double_root.is_none() && last_step < EXTRAPOLATE_BELOW {
            double_root = Some(((0..size).map(|at| x[at] + step[at]).collect(), last_step));
        }
    }
    // Near a double root, each step covers half of the remaining distance. If the steps went on
    // halving until rounding stopped them, then doubling an earlier step gives a better answer.
    let confirmed = double_root.filter(|(root, step)| {
        last_step < step / 8.0
            && (0..size).all(|at| (root[at] - x[at]).abs() <= 2.0 * last_step * x[at])
    });
    let x = confirmed.map_or(x, |(root, _)| root);
    Ok(x.iter().all(|value| value.is_finite()).then_some(x))
}

/// The probability of surviving one more generation, 1 − F(1 − `survival`), for coefficients that
/// total 1. It is computed in a way that loses no digits when `survival` is tiny.
fn survival_a_generation_more(system: &Polynomials<f64>, survival: &[f64]) -> Vec<f64> {
    let mut next = vec![0.0; survival.len()];
    for (variable, coefficient, factors) in system.terms() {
        let any = factors.iter().fold(0.0, |any, &at| any + (1.0 - any) * survival[at as usize]);
        next[variable] += coefficient * any;
    }
    next
}

fn jacobian(system: &Polynomials<f64>, x: &[f64]) -> Matrix {
    let mut entries = Vec::with_capacity(system.factors.entries().len());
    for (variable, coefficient, factors) in system.terms() {
        // The derivative with respect to a factor is the product of all the others: first multiply
        // in those before it, and then those after it.
        let first = entries.len();
        let (mut before, mut after) = (coefficient, 1.0);
        for &factor in factors {
            entries.push((variable, (factor, before)));
            before *= x[factor as usize];
        }
        for (_, (factor, slope)) in entries[first..].iter_mut().rev() {
            *slope *= after;
            after *= x[*factor as usize];
        }
    }
    Matrix::grouped(x.len(), entries.into_iter().filter(|&(_, (_, slope))| slope > 0.0))
}
