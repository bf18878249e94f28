//! The measures from the sparse chart of [`crate::beam`], as far as its guard trusts them.
//!
//! The *guard* measures how much of the prefix's probability a narrower beam would have lost. What
//! this beam has lost is usually about thirty times less. The guard looks only at the words so far,
//! so a word's measures still depend on no later word.

use std::sync::OnceLock;

use super::compiled::Compiled;
use super::cursor::PrefixWeight;
use super::measures::{Measures, Tally, Terminals, Wanted};
use super::weights::Exact;
use crate::Result;
use crate::beam::{Chart, Room, Step, Tables, Weight, Width};
use crate::grammar::Symbol;
use crate::names::Id;
use crate::parallel::{Job, Spares, cached};
use crate::semiring::{Semiring, Wide};
use crate::simd::InstructionSet;

/// The threshold for rules, as a fraction of the user's threshold. That for symbols is three times
/// as high, so the user's lies between them.
const FOR_RULES: f64 = 0.5;
/// The narrower beam has this many times the threshold.
const NARROWER: f64 = 100.0;
/// The narrower beam may lose this many times the square root of the user's threshold, as a
/// fraction of the prefix: 0.6% at 1e-9.
const TOLERANCE: f64 = 200.0;
/// A word is also not trusted if its probability, divided by that under its likeliest tag, is below
/// this many times the threshold. A single analysis that was dropped could then explain it better
/// than all the rest.
const LEAST_FIT: f64 = 1e3;
/// The factor on the threshold from each reading to the next.
const WIDER: f64 = 3e-3;
/// Under this threshold the exact chart is about as fast, and single precision is the larger error.
const WIDEST: f64 = 5e-14;

/// The thresholds to try, one after another, before falling back on the exact chart.
pub fn thresholds(prune: f64) -> impl Iterator<Item = f64> {
    std::iter::successors(Some(prune * FOR_RULES), |least| Some(least * WIDER))
        .take_while(|&it| it > WIDEST)
}

/// A grammar compiled for the sparse chart when that is first needed, with `E` entropies.
#[derive(Default)]
pub struct Pruned<const E: usize> {
    tables: OnceLock<Option<Tables<E>>>,
    rooms: Spares<Room<E>>,
}

impl<const E: usize> Pruned<E> {
    /// The tables, unless the sparse chart cannot hold the grammar.
    pub fn tables(&self, compiled: &Compiled, job: &Job) -> Result<Option<&Tables<E>>> {
        let make = || {
            let narrowed = |weights: [&Exact; 2]| match weights[0].is_zero() {
                true => Weight::zero(),
                false => {
                    let bits = std::array::from_fn(|at| weights[at].mean_bits() as f32);
                    Weight::new(weights[0].mass.to_f64() as f32, bits)
                }
            };
            let empty: Vec<_> = compiled.empty.iter().map(|it| narrowed([it, it])).collect();
            let total = compiled.pending(&compiled.entropies.total);
            let structure = compiled.pending(&compiled.entropies.structure);
            let pending: Vec<_> =
                total.iter().zip(&structure).map(|it| narrowed(it.into())).collect();
            Tables::new(&compiled.binary, |_| true, [&empty, &pending], job)
        };
        Ok(cached(&self.tables, make)?.as_ref())
    }

    /// The measures of a family's sentences, which must be sorted, when shares under `least` are
    /// dropped. Each sentence's rows stop before its first word that the guard does not trust.
    pub fn read_family(
        &self,
        compiled: &Compiled,
        family: &[&Terminals],
        (least, wanted): (f64, Wanted),
        job: &Job,
    ) -> Result<Vec<Vec<Measures>>> {
        let Some(tables) = self.tables(compiled, job)? else {
            return Ok(vec![Vec::new(); family.len()]);
        };
        let mut room = self.rooms.take().unwrap_or_default();
        let width = Width { least: least as f32, least_firm: (least * NARROWER) as f32 };
        let mut reading = Reading {
            chart: Chart::new(tables, &mut room, width, InstructionSet::chosen()?),
            compiled,
            wanted,
            least_fit: least * LEAST_FIT,
            least_firmness: 1.0 - (TOLERANCE * wanted.prune.sqrt()).min(0.5),
            tallies: vec![Tally::new(compiled)],
        };
        let mut results = Vec::new();
        for (at, sentence) in family.iter().enumerate() {
            let shared = at.checked_sub(1).map_or(0, |before| common(family[before], sentence));
            results.push(reading.rows(sentence, shared, job)?);
        }
        if room.is_small() {
            self.rooms.keep(room, job.threads());
        }
        Ok(results)
    }
}

/// The number of tokens with which both sentences begin.
pub fn common(a: &Terminals, b: &Terminals) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

struct Reading<'a, const E: usize> {
    chart: Chart<'a, E>,
    compiled: &'a Compiled,
    wanted: Wanted,
    least_fit: f64,
    least_firmness: f64,
    /// The tally before any word, and after each word that is trusted.
    tallies: Vec<Tally>,
}

impl<const E: usize> Reading<'_, E> {
    /// The trusted rows of a sentence whose first `shared` tokens are those of the previous
    /// sentence.
    fn rows(&mut self, sentence: &Terminals, shared: usize, job: &Job) -> Result<Vec<Measures>> {
        let Self { compiled, wanted, .. } = *self;
        self.tallies.truncate(shared + 1);
        let first = self.tallies.len() - 1;
        self.chart.truncate(first);
        // For the next word's entropy: what is expected after each new word, and the end's probability.
        let (mut after, mut ends) = (Vec::<Vec<f64>>::new(), Vec::new());
        for &token in &sentence[first..] {
            job.check()?;
            let (mut tally, (word, share)) =
                (self.tallies[self.tallies.len() - 1], compiled.entries(token));
            let before = wanted
                .parts
                .then(|| after.last().cloned().unwrap_or_else(|| self.chart.expected()));
            let step = self.chart.read(word.iter().copied())?;
            let likeliest = word.iter().map(|entry| entry.1).fold(0.0, f64::max);
            let Some(weight) = self.trusted(step, likeliest, tally.mass) else { break };
            let mass = tally.mass;
            let forward = before.map(|it| move |tag: Symbol| mass.mul(&it[tag.index()].into()));
            tally.add(compiled, &word, share, weight, forward);
            self.tallies.push(tally);
            if wanted.next_word_entropy {
                after.push(self.chart.expected());
                ends.push(self.chart.end().prob);
            }
        }
        let entropies = compiled.next_word_entropies(&after, &ends)?;
        for (tally, bits) in self.tallies[first + 1..].iter_mut().zip(entropies) {
            tally.measures.next_word_entropy = bits;
        }
        let mut rows: Vec<_> = self.tallies[1..].iter().map(|tally| tally.measures).collect();
        if wanted.end && rows.len() == sentence.len() {
            let (mut tally, step) = (self.tallies[rows.len()], self.chart.end());
            if let Some(weight) = self.trusted(step, 1.0, tally.mass) {
                tally.end(weight);
                rows.push(tally.measures);
            }
        }
        Ok(rows)
    }

    /// The weight after a step from a prefix with this `mass`, if the guard trusts it. `likeliest`
    /// is the largest probability that any one analysis could give the step.
    fn trusted(&self, step: Step<E>, likeliest: f64, mass: Wide) -> Option<PrefixWeight> {
        let is_trusted = step.firmness >= self.least_firmness
            && step.prob >= self.least_fit * likeliest
            && step.entropies.iter().all(|bits| bits.is_finite());
        let weight = |at: usize| {
            Exact::new(mass.mul(&step.prob.into()), step.entropies.get(at).copied().unwrap_or(0.0))
        };
        is_trusted.then(|| PrefixWeight { total: weight(0), structure: weight(1) })
    }
}
