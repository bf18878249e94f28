//! Coarse-to-fine parsing: this grammar's posteriors tell a finer grammar where to look.

use super::batches::Batch;
use super::chart::Purpose;
use super::engine::Filled;
use super::outside::FinishedCell;
use super::sums::{ChartReader, Real};
use super::{Parser, Sentence};
use crate::forest::Mask;
use crate::names::Id;
use crate::parallel::Job;
use crate::{Error, Result};

/// The factors on the pruning threshold in successive attempts at a sentence.
const LOOSER: [f64; 4] = [1.0, 1e-2, 1e-4, 0.0];

/// The attempts at one sentence, with ever less pruning, and at last with none.
pub struct Attempts<'a> {
    /// The sentence.
    pub sentence: &'a Sentence,
    parser: &'a Parser,
    thresholds: &'a [f64],
    /// The mask for the first threshold, if it was computed in advance with those of other
    /// sentences.
    first: Option<Mask>,
    job: &'a Job<'a>,
}

impl Attempts<'_> {
    /// The threshold of the next attempt, if there is one.
    pub fn next_threshold(&mut self) -> Option<f64> {
        self.thresholds.split_off_first().copied()
    }

    /// Whether an attempt that prunes is still to come.
    pub fn prunes_again(&self) -> bool {
        self.thresholds.len() > 1
    }

    /// The mask of the symbols, helpers included, whose posterior is above `threshold`. That must
    /// be the threshold of the current attempt.
    pub fn mask(&mut self, threshold: f64) -> Result<Mask> {
        let Self { parser, sentence, job, .. } = *self;
        match self.first.take() {
            Some(mask) => Ok(mask),
            None => parser
                .sum(&[&parser.scan(sentence)?], &mut Masks { parser, threshold }, job)?
                .remove(0),
        }
    }
}

impl Parser {
    /// Runs `work` on the [`Attempts`] of each sentence, and returns the results in order. The
    /// first attempt has this `threshold`. With `together`, the first masks are computed for many
    /// sentences at once, which is faster if most sentences will need theirs.
    ///
    /// The job advances by one for each sentence. Each thread gets its own `scratch`.
    pub fn pruned<S, R: Send>(
        &self,
        sentences: &[Sentence],
        (threshold, together): (f64, bool),
        job: &Job,
        scratch: impl Fn() -> S + Sync,
        work: impl Fn(&mut S, Attempts) -> Result<R> + Sync,
    ) -> Result<Vec<Result<R>>> {
        let mut thresholds = LOOSER.map(|factor| factor * threshold).to_vec();
        thresholds.dedup();
        let finish = |scratch: &mut S, sentence, first: Result<Option<Mask>>| {
            let outcome = first.and_then(|mut first| {
                job.in_turn(|| {
                    let (thresholds, first) = (&thresholds, first.take());
                    work(scratch, Attempts { sentence, parser: self, thresholds, first, job })
                })
            });
            job.advance(1);
            Error::keep_going(outcome)
        };
        if threshold == 0.0 || !together {
            let alone = |scratch: &mut S, at| finish(scratch, &sentences[at], Ok(None));
            return job.map(sentences.len(), scratch, alone);
        }
        let groups = self.groups::<f64>(sentences, Purpose::Outside);
        let run = |scratch: &mut S, group: &[usize]| {
            let group: Vec<_> = group.iter().map(|&at| &sentences[at]).collect();
            let prune = |batch: &Batch| {
                Ok((self.sum(batch.scanned, &mut Masks { parser: self, threshold }, job)?, ()))
            };
            let (masks, _) = self.together(&group, job, &prune)?;
            let both = group.into_iter().zip(masks);
            both.map(|(sentence, mask)| finish(scratch, sentence, mask.map(Some))).collect()
        };
        let found = job.map_groups(sentences.len(), &groups, scratch, run)?;
        Ok(found.into_iter().flatten().collect())
    }
}

struct Masks<'a> {
    parser: &'a Parser,
    threshold: f64,
}

impl ChartReader for Masks<'_> {
    type Output = Mask;
    const PURPOSE: Purpose = Purpose::Outside;

    fn read<W: Real>(&mut self, filled: &mut Filled<W>) -> Result<Vec<Option<Mask>>> {
        let Self { parser: Parser { grammar, layout, .. }, threshold } = *self;
        let sentences = filled.sentences();
        let mut kept: Vec<_> = filled.logprobs().map(|it| it.map(|_| Vec::new())).collect();
        filled.visit_posteriors(&mut |cell: &FinishedCell<W>| {
            for (lane, sentence) in sentences.iter().enumerate() {
                let total = cell.total(lane).to_f64();
                kept[lane].take_if(|_| !total.is_finite());
                let Some(kept) = kept[lane].as_mut().filter(|_| total > threshold) else {
                    continue;
                };
                let (start, end) = layout.oriented(cell.start, cell.end, sentence.len());
                for (count, &symbol) in cell.counts(lane).zip(layout.symbols()) {
                    if count.to_f64() > threshold && symbol.index() < grammar.symbols.len() {
                        kept.push((start as u16, end as u16, symbol));
                    }
                }
            }
            Ok(())
        })?;
        Ok(kept.into_iter().zip(sentences).map(|(it, s)| Some(Mask::new(s.len(), it?))).collect())
    }
}
