//! The least solution of x = Mx + b, for M and b that are not negative.

use super::{Closure, Matrix};
use crate::Result;
use crate::parallel::Job;
use crate::semiring::Single;

/// Up to this size, elimination is quicker than iterating.
const SMALL_SIZE: usize = 96;
/// The most Gauss–Seidel sweeps before falling back on elimination, which can need quadratic
/// memory.
const MAX_SWEEPS: usize = 2000;
const TOLERANCE: f64 = 1e-15;

/// Solves (I − M)x = b as the sum b + Mb + M²b + …, component by component.
/// An entry is infinite where that sum diverges; `b` may hold infinities too.
/// A component also diverges if its spectral radius is within `margin(its members)` of 1, where a
/// finite answer would be rounding error.
pub fn solve(
    matrix: &Matrix,
    b: &[f64],
    margin: &dyn Fn(&[u32]) -> f64,
    job: &Job,
) -> Result<Vec<f64>> {
    let components = matrix.components();
    let mut x = vec![0.0; matrix.len()];
    for (component, members) in components.iter().enumerate() {
        // The members' own entries of x are still zero, so this is the constant part of their
        // equations: b, plus the terms from components that are already solved.
        let inflow = |&row: &u32| b[row as usize] + matrix.dot(row as usize, &x);
        if let &[row] = members
            && matrix[row as usize].iter().all(|&(column, _)| column != row)
        {
            x[row as usize] = inflow(&row);
            continue;
        }
        let inflow: Vec<_> = members.iter().map(inflow).collect();
        let block = matrix.block(&components, component);
        let solution = match solve_connected(&block, &inflow, job)? {
            Some(x) if is_critical(&block, &inflow, &x, margin(members), job)? => None,
            solution => solution,
        };
        for (place, &row) in members.iter().enumerate() {
            x[row as usize] = solution.as_ref().map_or(f64::INFINITY, |solution| solution[place]);
        }
    }
    Ok(x)
}

/// Whether the block's spectral radius is within `margin` of 1. One step of inverse iteration from
/// the solution `x` gives an upper bound on 1 − radius.
fn is_critical(block: &Matrix, b: &[f64], x: &[f64], margin: f64, job: &Job) -> Result<bool> {
    let dwarfs = |large: &[f64], small: &[f64], by: f64| {
        large.iter().zip(small).all(|(large, small)| *small < large * by)
    };
    Ok(dwarfs(x, b, 1e-3) && solve_connected(block, x, job)?.is_none_or(|y| dwarfs(&y, x, margin)))
}

/// Solves one strongly connected system; `None` if it diverges.
pub fn solve_connected(block: &Matrix, b: &[f64], job: &Job) -> Result<Option<Vec<f64>>> {
    series(block, b, Goal::Sum, job)
}

/// Whether the spectral radius of a strongly connected block is below 1.
pub fn converges(block: &Matrix, job: &Job) -> Result<bool> {
    Ok(series(block, &vec![1.0; block.len()], Goal::Verdict, job)?.is_some())
}

/// How far to follow a series.
#[derive(Clone, Copy, PartialEq)]
enum Goal {
    Sum,
    /// Only until it is certain that the series converges.
    Verdict,
}

/// Sums b + Mb + M²b + … for a strongly connected block M. The result is `None` if the sum
/// diverges.
fn series(block: &Matrix, b: &[f64], goal: Goal, job: &Job) -> Result<Option<Vec<f64>>> {
    if b.iter().all(|&value| value == 0.0) {
        return Ok(Some(b.to_vec()));
    }
    if b.iter().any(|value| value.is_infinite()) {
        return Ok(None);
    }
    let is_small = block.len() <= SMALL_SIZE;
    let x = if is_small { eliminate(block, b, job) } else { iterate(block, b, goal, job) }?;
    Ok(x.filter(|x| x.iter().all(|value| value.is_finite())))
}

/// Gaussian elimination. The pivots of I − M are all positive exactly if the sum converges, and
/// nothing else is subtracted, so tiny entries of the solution keep their digits.
fn eliminate(block: &Matrix, b: &[f64], job: &Job) -> Result<Option<Vec<f64>>> {
    let edges = (0..block.len())
        .flat_map(|row| block[row].iter().map(move |&(to, value)| (row, to as usize, value)));
    // The parsers' `star` refuses cycles whose weight is very close to 1, but Newton's method needs
    // their sums.
    let star = |cycle: &f64| (*cycle < 1.0).then(|| 1.0 / (1.0 - cycle));
    let Ok(closure) = Closure::with_star(block.len(), edges, star, job)? else { return Ok(None) };
    let mut x = b.to_vec();
    closure.apply(Single::default(), &mut x);
    Ok(Some(x))
}

/// Gauss–Seidel iteration, written in terms of the increments of x. Each increment is a
/// non-negative matrix times the one before. So the least and the greatest ratio between two
/// successive increments give geometric series that bound the rest of the sum.
fn iterate(block: &Matrix, b: &[f64], goal: Goal, job: &Job) -> Result<Option<Vec<f64>>> {
    let size = block.len();
    let (mut x, mut step) = (vec![0.0; size], vec![0.0; size]);
    for sweep in 0..MAX_SWEEPS {
        job.check()?;
        let (mut least, mut most, mut largest) = (f64::INFINITY, 0.0_f64, 0.0_f64);
        for row in 0..size {
            let next = block.dot(row, &step) + if sweep == 0 { b[row] } else { 0.0 };
            x[row] += next;
            // `min` and `max` pass over the NaN of 0/0.
            least = least.min(next / step[row]);
            most = most.max(next / step[row]);
            largest = largest.max(next / x[row]);
            step[row] = next;
        }
        if largest < TOLERANCE / 16.0 || (goal == Goal::Verdict && most < 1.0) {
            return Ok(Some(x));
        }
        if sweep > 0 && least >= 1.0 {
            return Ok(None);
        }
        let tail = |ratio: f64| ratio / (1.0 - ratio);
        let settled = (tail(most) - tail(least)) * largest < TOLERANCE;
        if most < 1.0 && (settled || most - least < 4.0 * TOLERANCE) {
            let rest = tail(least.midpoint(most));
            return Ok(Some(x.iter().zip(step).map(|(sum, step)| sum + step * rest).collect()));
        }
    }
    eliminate(block, b, job)
}
