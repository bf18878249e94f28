//! Sums over all trees: the probability of a sentence, and its number of parses.
//!
//! Sums are taken in the cheapest of three ways whose result can be shown to be right.
//!
//! 1. In plain `f64`. An operation that underflows loses less than 1e-323. Outside weights stay
//!    near or below 1 (see [`Scanned`]), so the total loses no more than that either, and a total
//!    far above it is right.
//! 2. In `f64` with the tokens *balanced*: scaled further, until a span of any width weighs about
//!    one. Long sentences start with this way. Outside weights can now be large, so the argument
//!    above fails, and a [`Guard`] checks the result instead.
//! 3. In [`Wide`] numbers, which cannot underflow but are slow, and run in one lane.

use std::slice::from_ref;

use super::chart::Purpose;
use super::engine::Filled;
use super::guard::{Guard, Tiny};
use super::outside::CellVisitor;
use super::sentence::Scanned;
use super::{Parser, Sentence};
use crate::parallel::Job;
use crate::semiring::{Count, Probability, Vectorized, Wide};
use crate::{Error, Result, memory};

/// Sentences longer than this start with balanced tokens. Under a treebank grammar, the plain total
/// of a sentence of this length is still above 1e-200.
const LONG: usize = 80;

/// To balance a sentence, it is cut into this many parts, and the weight lost per token is measured
/// in each.
const PARTS: usize = 8;

/// An upper and a lower bound agree if their relative difference is below this.
const AGREEMENT: f64 = 1e-11;

/// Whether a plain `f64` total is far enough from underflow and overflow to be trusted.
pub(crate) fn is_reliable(total: f64) -> bool {
    (1e-250..1e250).contains(&total)
}

/// A number in which sums over trees are taken: `f64` or [`Wide`].
pub(super) trait Real: Probability + Vectorized {
    fn to_f64(self) -> f64;
    fn recip(self) -> Self;
}

impl Real for f64 {
    #[inline(always)]
    fn to_f64(self) -> f64 {
        self
    }
    fn recip(self) -> Self {
        f64::recip(self)
    }
}

impl Real for Wide {
    #[inline(always)]
    fn to_f64(self) -> f64 {
        Wide::to_f64(self)
    }
    fn recip(self) -> Self {
        Wide::recip(self)
    }
}

/// Reads one kind of result, such as marginals or samples, from a chart of sums. It is generic over
/// the kind of number, so it works in whichever of the three ways the chart was filled.
pub(super) trait ChartReader {
    type Output;
    const PURPOSE: Purpose;

    /// A result for each sentence. It is `None` if the total is zero or the numbers overflow, and
    /// the sentence is then tried in a safer way.
    fn read<W: Real>(&mut self, filled: &mut Filled<W>) -> Result<Vec<Option<Self::Output>>>;
}

impl<W: Real> Filled<'_, W> {
    /// The start symbol's outside weight for each sentence: one over its total. With these seeds,
    /// outside times inside is an expected count.
    pub fn seeds(&self) -> Vec<W> {
        self.totals
            .iter()
            .map(|total| if total.is_zero() { *total } else { total.recip() })
            .collect()
    }

    /// Runs the outside pass, and calls `visit` on each cell with its expected counts. Does nothing
    /// if all totals are zero.
    pub fn visit_posteriors(&mut self, visit: CellVisitor<W>) -> Result<()> {
        if !self.totals.iter().all(W::is_zero) {
            self.outside(&self.seeds(), false, visit)?;
        }
        Ok(())
    }
}

struct Logprobs;

impl ChartReader for Logprobs {
    type Output = f64;
    const PURPOSE: Purpose = Purpose::Total;

    fn read<W: Real>(&mut self, filled: &mut Filled<W>) -> Result<Vec<Option<f64>>> {
        Ok(filled.logprobs().collect())
    }
}

impl Parser {
    /// The natural log of each sentence's probability, summed over all its trees.
    pub fn logprobs(&self, sentences: &[Sentence], job: &Job) -> Result<Vec<Result<f64>>> {
        self.each::<f64, _>(sentences, Purpose::Total, job, |batch| {
            self.sum(batch.scanned, &mut Logprobs, job)
        })
    }

    /// The natural log of one sentence's probability.
    pub fn logprob(&self, sentence: &Sentence, job: &Job) -> Result<f64> {
        self.sum(&[&self.scan(sentence)?], &mut Logprobs, job)?.remove(0)
    }

    /// The number of derivations of a sentence.
    pub fn count(&self, sentence: &Sentence, job: &Job) -> Result<Count> {
        let scanned = [&self.scan(sentence)?];
        // Each count is a big integer whose digits lie outside the chart. They take about four bits
        // for each token.
        let counts = self.plan::<Count>(&scanned, Purpose::Total).1;
        memory::require(counts * (size_of::<Count>() + scanned[0].len() / 2), "the counts")?;
        Ok(self.fill(self.counts(job)?, &scanned, Purpose::Total, job)?.totals.remove(0))
    }

    /// Fills a chart of sums for a batch, and returns what `reader` reads for each sentence. A
    /// sentence whose result cannot be trusted is done again alone, in the next safer way.
    pub(super) fn sum<R: ChartReader>(
        &self,
        sentences: &[&Scanned],
        reader: &mut R,
        job: &Job,
    ) -> Result<Vec<Result<R::Output>>> {
        let is_long = sentences.iter().any(|sentence| sentence.len() > LONG);
        let balances = is_long && Guard::new(self.lightest, Tiny::Raise).is_some();
        let found = match balances {
            true => self.sum_balanced(sentences, reader, job)?,
            false => self.sum_plainly(sentences, reader, job)?,
        };
        let mut again = |sentence: &Scanned| {
            if !(balances && sentences.len() == 1)
                && let Some(found) = self.sum_balanced(&[sentence], reader, job)?.remove(0)
            {
                return found;
            }
            let mut filled = self.fill(self.wide(job)?, from_ref(&sentence), R::PURPOSE, job)?;
            reader.read(&mut filled)?.remove(0).ok_or_else(|| self.no_derivation(sentence))
        };
        let found = found.into_iter().zip(sentences);
        found.map(|(found, it)| Error::keep_going(found.unwrap_or_else(|| again(it)))).collect()
    }

    /// Sums in plain `f64`. The result is `None` for a sentence whose total cannot be trusted.
    fn sum_plainly<R: ChartReader>(
        &self,
        sentences: &[&Scanned],
        reader: &mut R,
        job: &Job,
    ) -> Result<Vec<Option<Result<R::Output>>>> {
        let mut filled = self.fill(&self.sums, sentences, R::PURPOSE, job)?;
        filled.totals.iter_mut().filter(|total| !is_reliable(**total)).for_each(|it| *it = 0.0);
        Ok(reader.read(&mut filled)?.into_iter().map(|found| found.map(Ok)).collect())
    }

    /// Sums with balanced tokens, under a guard. The result is `None` for a sentence whose total
    /// cannot be trusted.
    fn sum_balanced<R: ChartReader>(
        &self,
        sentences: &[&Scanned],
        reader: &mut R,
        job: &Job,
    ) -> Result<Vec<Option<Result<R::Output>>>> {
        let unsettled = || Ok(sentences.iter().map(|_| None).collect());
        let guard = |tiny| Guard::new(self.lightest, tiny);
        let Some((raising, dropping)) = guard(Tiny::Raise).zip(guard(Tiny::Drop)) else {
            return unsettled();
        };
        let balanced = sentences.iter().map(|sentence| self.balanced(sentence, job));
        let balanced = balanced.collect::<Result<Vec<_>>>()?;
        let balanced: Vec<_> = balanced.iter().collect();
        let fill = |guard: &Guard| {
            let inspect = |weights: &mut [f64]| guard.inspect(weights);
            self.fill_with(&self.sums, &balanced, R::PURPOSE, Some(&inspect), job)
        };
        let mut filled = fill(&raising)?;
        if raising.failed() {
            return unsettled();
        }
        let upper = filled.totals.clone();
        if raising.met_tiny() {
            drop(filled);
            filled = fill(&dropping)?;
        }
        for (total, upper) in filled.totals.iter_mut().zip(&upper) {
            if *total < upper * (1.0 - AGREEMENT) || !is_reliable(*total) {
                *total = 0.0;
            }
        }
        let found = reader.read(&mut filled)?.into_iter().zip(upper).zip(sentences);
        let outcomes = found.map(|((found, upper), sentence)| match found {
            // An empty sentence has no cell, so no guard has seen its total.
            None if upper == 0.0 && sentence.len() > 0 => Some(Err(self.no_derivation(sentence))),
            found => found.map(Ok),
        });
        Ok(outcomes.collect())
    }

    /// The sentence with its tokens rescaled so that the inside weights of each of its [`PARTS`]
    /// parts total 1.
    fn balanced(&self, sentence: &Scanned, job: &Job) -> Result<Scanned> {
        let len = sentence.len();
        let parts = (0..PARTS).map(|at| sentence.part(at * len / PARTS..(at + 1) * len / PARTS));
        let parts: Vec<_> = parts.filter(|part| part.len() > 1).collect();
        let (parts, mut rates) = (Vec::from_iter(&parts), Vec::new());
        for parts in parts.chunks(self.lanes::<f64>()) {
            let filled = self.fill(&self.sums, parts, Purpose::AnySymbol, job)?;
            let rate = |(total, part): (&f64, &&Scanned)| total.ln() / part.len() as f64;
            rates.extend(filled.totals.iter().zip(parts).map(rate));
        }
        // A part that no symbol covers gets the mean rate of the others.
        let known = || rates.iter().filter(|rate| rate.is_finite());
        let mean = known().sum::<f64>() / known().count().max(1) as f64;
        let rate = |at: usize| rates.get(at * rates.len() / len).filter(|rate| rate.is_finite());
        Ok(sentence.rescaled(&Vec::from_iter((0..len).map(|at| *rate(at).unwrap_or(&mean)))))
    }
}
