//! Random choice from lists of weighted alternatives.

use rand::Rng;

use crate::rows::Rows;

/// For each row, its choices of positive weight, with the running total of the weights.
#[derive(Clone, Debug)]
pub struct Lottery<T>(Rows<(f64, T)>);

impl<T: Copy> Lottery<T> {
    /// A lottery with `rows` rows, from (row, weight, choice) triples.
    pub fn new(rows: usize, choices: impl IntoIterator<Item = (usize, f64, T)>) -> Self {
        let mut totals = vec![0.0; rows];
        let positive = choices.into_iter().filter(|&(_, weight, _)| weight > 0.0);
        let running = positive.map(|(row, weight, choice)| {
            totals[row] += weight;
            (row, (totals[row], choice))
        });
        Self(Rows::grouped(rows, running))
    }

    /// The total weight of a row.
    pub fn total(&self, row: usize) -> f64 {
        self.0[row].last().map_or(0.0, |&(total, _)| total)
    }

    /// Draws one of a row's choices in proportion to its weight. The result is `None` if the row
    /// has none.
    #[inline]
    pub fn draw(&self, row: usize, rng: &mut impl Rng) -> Option<T> {
        let (&(total, _), others) = self.0[row].split_last()?;
        let point = rng.random::<f64>() * total;
        Some(self.0[row][others.partition_point(|&(below, _)| below <= point)].1)
    }
}
