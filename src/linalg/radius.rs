//! The largest eigenvalue of a non-negative matrix.

use super::{Matrix, solve_connected};
use crate::Result;
use crate::parallel::Job;

/// Power iteration goes on for as long as each round of this many steps narrows the interval at
/// least fourfold. A step of bisection, which only halves it, can cost as much as two rounds.
const POWER_STEPS: usize = 1000;
const TOLERANCE: f64 = 1e-13;

/// The spectral radius, which is the largest of any component's.
pub fn spectral_radius(matrix: &Matrix, job: &Job) -> Result<f64> {
    let components = matrix.components();
    // Small components go first, since their radius may spare the work on a large one.
    let mut by_size: Vec<_> = components.iter().map(<[_]>::len).zip(0..).collect();
    by_size.sort_unstable();
    by_size.into_iter().try_fold(0.0, |largest, (_, component)| {
        radius_or_floor(&matrix.block(&components, component), largest, job)
    })
}

/// The spectral radius of a strongly connected block, or `floor` if that is larger. For a positive
/// x, the radius lies between the least and the greatest (Mx)ᵢ/xᵢ (Collatz and Wielandt). Power
/// iteration narrows that interval, and bisection finishes the job if that converges slowly.
fn radius_or_floor(block: &Matrix, floor: f64, job: &Job) -> Result<f64> {
    let size = block.len();
    let (mut low, mut high) = (floor, f64::INFINITY);
    let (mut x, mut earlier_width) = (vec![1.0; size], f64::INFINITY);
    for step in 1.. {
        job.check()?;
        let image: Vec<_> = (0..size).map(|row| block.dot(row, &x)).collect();
        let ratios = || image.iter().zip(&x).map(|(image, x)| image / x);
        low = low.max(ratios().fold(f64::INFINITY, f64::min));
        high = high.min(ratios().fold(0.0, f64::max));
        if high - low <= TOLERANCE * high {
            break;
        }
        if step % POWER_STEPS == 0 {
            if high - low >= earlier_width / 4.0 {
                break;
            }
            earlier_width = high - low;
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
    Ok(low.midpoint(high).max(floor))
}
