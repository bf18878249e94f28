//! The largest eigenvalue of a non-negative matrix.

use super::{Matrix, solve_connected};
use crate::Result;
use crate::parallel::Job;

const POWER_STEPS: usize = 1000;
const TOLERANCE: f64 = 1e-13;

/// The spectral radius, which is the largest of any component's.
pub fn spectral_radius(matrix: &Matrix, job: &Job) -> Result<f64> {
    let components = matrix.components();
    (0..components.len()).try_fold(0.0, |largest, component| {
        Ok(connected_radius(&matrix.block(&components, component), job)?.max(largest))
    })
}

/// The spectral radius of a strongly connected block. For a positive x, it lies between the least
/// and the greatest (Mx)ᵢ/xᵢ (Collatz and Wielandt). Power iteration narrows that interval, and
/// bisection finishes the job if that converges slowly.
fn connected_radius(block: &Matrix, job: &Job) -> Result<f64> {
    let size = block.len();
    let (mut low, mut high) = (0.0_f64, f64::INFINITY);
    let mut x = vec![1.0; size];
    for _ in 0..POWER_STEPS {
        job.check()?;
        let image: Vec<_> = (0..size).map(|row| block.dot(row, &x)).collect();
        let ratios = || image.iter().zip(&x).map(|(image, x)| image / x);
        low = low.max(ratios().fold(f64::INFINITY, f64::min));
        high = high.min(ratios().fold(0.0, f64::max));
        if high - low <= TOLERANCE * high {
            break;
        }
        // Keeping some of x damps the oscillation of a periodic matrix.
        for (x, image) in x.iter_mut().zip(image) {
            *x = (0.25 * *x + 0.75 * image / high).max(1e-200);
        }
    }
    while high - low > TOLERANCE * high {
        let middle = low.midpoint(high);
        let scaled = block.map(|&(column, value)| (column, value / middle));
        *if solve_connected(&scaled, &x, job)?.is_some() { &mut high } else { &mut low } = middle;
    }
    Ok(low.midpoint(high))
}
