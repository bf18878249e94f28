//! Trees drawn from a sentence's posterior.

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;
use rustc_hash::FxHashMap;

use super::best::Derivation;
use super::chart::Purpose;
use super::engine::Filled;
use super::sums::{ChartReader, Real};
use super::{Parser, Sentence};
use crate::Result;
use crate::forest::kbest::{Forest, MAX_DERIVATION, too_large};
use crate::memory::{self, Meter};
use crate::parallel::Job;

const WHAT: &str = "the sampled trees";

impl Parser {
    /// Draws `count` derivations from the sentence's posterior, each in proportion to its
    /// probability.
    pub fn sample(
        &self,
        sentence: &Sentence,
        count: usize,
        seed: u64,
        job: &Job,
    ) -> Result<Vec<Derivation>> {
        let scanned = self.scan(sentence)?;
        memory::require(count.saturating_mul(Derivation::bytes(1, scanned.len())), WHAT)?;
        self.sum(&[&scanned], &mut Draws { parser: self, count, seed, job }, job)?.remove(0)
    }
}

struct Draws<'a> {
    parser: &'a Parser,
    count: usize,
    seed: u64,
    job: &'a Job<'a>,
}

impl ChartReader for Draws<'_> {
    type Output = Vec<Derivation>;
    const PURPOSE: Purpose = Purpose::Trees;

    fn read<W: Real>(&mut self, filled: &mut Filled<W>) -> Result<Vec<Option<Self::Output>>> {
        if filled.totals[0].is_zero() {
            return Ok(vec![None]);
        }
        let forest = filled.forest(0, 0.0)?;
        let (mut rng, mut meter) = (Pcg64::seed_from_u64(self.seed), Meter::new(WHAT));
        // For each node met so far, its edges with the running total of their probabilities given
        // the node.
        let mut choices = FxHashMap::default();
        let draw = |_| {
            let (mut pending, mut rules, mut score) = (vec![forest.root()], Vec::new(), 0.0);
            for step in 0..=MAX_DERIVATION {
                if step % 64 == 0 {
                    self.job.check()?;
                }
                let Some(node) = pending.pop() else {
                    meter.add(Derivation::bytes(rules.len(), forest.sentence.len()))?;
                    return Ok(Derivation { rules, logprob: forest.sentence.logprob(score) });
                };
                let mut new_bytes = 0;
                let edges = choices.entry(node).or_insert_with(|| {
                    let (whole, mut sum, mut edges) = (forest.estimate(node), 0.0, Vec::new());
                    forest.edges(node, f64::NEG_INFINITY, |edge, weight| {
                        sum += (weight - whole).exp();
                        edges.push((sum, edge));
                    });
                    new_bytes = 2 * size_of_val(&edges[..]);
                    edges
                });
                meter.add(new_bytes)?;
                let point = rng.random::<f64>() * edges[edges.len() - 1].0;
                let chosen = edges.partition_point(|(sum, _)| *sum <= point).min(edges.len() - 1);
                let edge = edges[chosen].1;
                score += edge.weight;
                rules.extend(self.parser.binary.rules[edge.label as usize].origin);
                pending.extend(edge.tails.into_iter().rev().flatten());
            }
            Err(too_large())
        };
        Ok(vec![Some((0..self.count).map(draw).collect::<Result<_>>()?)])
    }
}
