//! The outside pass of a DOP model, which gives the posteriors of labelled spans.
//!
//! It goes through the recorded edges of each cell in reverse. An edge adds its head's outside
//! weight, times its own weight and its other tail's inside weight, to the outside weight of each
//! tail. `outside` has a weight for each entry. The goal starts with one over the total, so outside
//! times inside is an expected count.

use super::chart::{Cell, EntryId, NONE, PieceChart};
use crate::Result;
use crate::forest::{Posterior, SpanCount};
use crate::names::Id;
use crate::semiring::{Probability, Semiring, Single, Wide};

impl PieceChart<'_, Wide> {
    /// The posteriors of the user's labels, in a recording chart whose cells are these `spans`.
    pub fn posterior(&self, goal: EntryId, spans: &[(usize, usize)]) -> Result<Posterior> {
        let (facts, classes) = (&self.model.rules.facts, &self.model.labels.classes);
        let total = self.inside[goal as usize];
        let mut posterior = Posterior { logprob: total.ln(), ..Posterior::default() };
        let mut outside = vec![Wide::zero(); self.pieces.len()];
        outside[goal as usize] = total.recip();
        let mut by_label = vec![Wide::zero(); classes.len()];
        // For each class, its expected count as a phrase and as a tag.
        let (mut counts, mut present) = (vec![[0.0; 2]; classes.len()], Vec::new());
        for (cell, &(start, end)) in self.cells.iter().zip(spans).rev() {
            self.job.check()?;
            self.enter(cell, &mut outside, &mut by_label);
            for edge in self.edges[cell.edges.clone()].iter().rev() {
                let mut above = outside[edge.head as usize];
                if above.is_zero() {
                    continue;
                }
                if edge.weight != 1.0 {
                    above = above.mul(&edge.weight.into());
                }
                let [left, right] = edge.tails.map(|tail| tail as usize);
                let expected = match edge.tails {
                    [NONE, _] => above,
                    [tail, NONE] => {
                        // A site has already received this weight, through the closure in `enter`.
                        if !self.is_site(tail) {
                            outside[left].add(&above);
                        }
                        above.mul(&self.inside[left])
                    }
                    _ => {
                        let around = above.mul(&self.inside[right]);
                        outside[left].add(&around);
                        outside[right].add_product(&above, &self.inside[left]);
                        around.mul(&self.inside[left])
                    }
                };
                let label = facts[self.pieces[edge.head as usize].index()].label;
                if let Some(class) = classes[label.index()] {
                    let count = &mut counts[class as usize];
                    present.extend((*count == [0.0; 2]).then_some(class));
                    count[usize::from(edge.tails[0] == NONE)] += expected.to_f64();
                }
            }
            for class in present.drain(..) {
                let [phrase, tag] = std::mem::take(&mut counts[class as usize]);
                let (start, end) = (start as u16, end as u16);
                let span = |expected| {
                    (expected > 0.0).then_some(SpanCount { start, end, class, expected })
                };
                posterior.phrases.extend(span(phrase));
                posterior.tags.extend(span(tag));
            }
        }
        Ok(posterior)
    }

    /// Completes the outside weights of a cell's sites by summing the unary cycles, and passes them
    /// down to the fragments that fill those sites.
    fn enter(&self, cell: &Cell<Wide>, outside: &mut [Wide], by_label: &mut [Wide]) {
        let chains = &cell.chains;
        let mut sums: Vec<_> = chains.sites.iter().map(|&site| outside[site as usize]).collect();
        for (entry, number, chain) in &chains.pieces {
            sums[*number as usize].add_product(chain, &outside[*entry as usize]);
        }
        if let Some(closure) = &chains.closure {
            closure.apply_transposed(Single::default(), &mut sums);
        }
        for (&site, sum) in chains.sites.iter().zip(sums) {
            outside[site as usize] = sum;
            by_label[self.pieces[site as usize].index()] = sum;
        }
        for entry in cell.entries.clone() {
            let facts = &self.model.rules.facts[self.pieces[entry].index()];
            if facts.weight > 0.0 {
                outside[entry].add_product(&by_label[facts.label.index()], &facts.weight.into());
            }
        }
    }
}
