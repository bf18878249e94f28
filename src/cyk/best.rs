//! The best tree of a sentence (Viterbi parsing), and the k best trees.
//!
//! The chart is filled with [`Rounded`] weights, two or four times as many to a vector as doubles.
//! They only guide the search, which sums each derivation again in `f64`. A sentence whose trees lie
//! beyond the range of 16 bits is filled again with 32, and then with doubles.

use std::slice::from_ref;

use super::batches::Batch;
use super::chart::Purpose;
use super::crossing::BestTrees;
use super::hypergraph::ChartForest;
use super::sentence::Scanned;
use super::{Parser, RoundedEngine, Sentence};
use crate::Result;
use crate::forest::ScoredTrees;
use crate::forest::kbest::KBest;
use crate::grammar::{RuleId, TreeMaker};
use crate::memory::Meter;
use crate::parallel::Job;
use crate::semiring::{Best, Cost16, Cost32, Probability, Rounded, Vectorized};

/// The longest sentence that is tried in 16 bits. Under a treebank grammar, the best tree of this
/// many tokens is still within their range.
const LONGEST_ROUGH: usize = 64;

/// The weights of a chart that is searched for best trees.
trait Searched: Probability {
    /// How many nearly best edges the search may compare, per token, before it gives up on this
    /// chart and a more precise one is filled.
    const PATIENCE: usize = usize::MAX;
    /// The least scaled log weight that the chart can represent. A derivation below it may be
    /// missing from the chart.
    const FLOOR: f64;
}

impl Searched for Cost16 {
    /// Beyond this many comparisons, it is quicker to fill the chart again in 32 bits.
    const PATIENCE: usize = 200;
    const FLOOR: f64 = Self::RANGE;
}

impl Searched for Cost32 {
    const FLOOR: f64 = Self::RANGE;
}

impl Searched for Best {
    const FLOOR: f64 = f64::NEG_INFINITY;
}

/// The best derivations of a sentence, or `None` if no chart so far has had the range for them.
type Found = Option<Result<Vec<Derivation>>>;

/// A derivation of a sentence.
#[derive(Clone, Debug)]
pub struct Derivation {
    /// The user's rules, in leftmost order.
    pub rules: Vec<RuleId>,
    /// The natural log of its probability.
    pub logprob: f64,
}

impl Derivation {
    /// An estimate of the memory of a derivation, its tree, and the Python objects around that.
    pub(super) fn bytes(rules: usize, tokens: usize) -> usize {
        400 + 24 * rules + 16 * tokens
    }
}

impl Parser {
    /// The `k` best trees of each sentence, best first, with their log probabilities. A sentence
    /// has at least one or fails, and `k` must be at least 1.
    pub fn best_trees(
        &self,
        sentences: &[Sentence],
        k: usize,
        job: &Job,
    ) -> Result<Vec<Result<BestTrees>>> {
        let work = |batch: &Batch| {
            let found =
                self.best_derivations(batch.scanned, k, job)?.into_iter().zip(batch.sentences);
            let trees = |(found, sentence): (Result<_>, &&Sentence)| {
                self.best_joined(sentence, self.split_trees(found?, sentence, job)?, k, job)
            };
            Ok(found.map(trees).collect())
        };
        // Build the tables before the threads start, or each thread would build its own.
        self.rule_index()?;
        if k == 1 {
            self.rounded(&self.rough, job)?;
            self.each::<Cost16, _>(sentences, Purpose::Trees, job, work)
        } else {
            self.rounded(&self.fine, job)?;
            self.each::<Cost32, _>(sentences, Purpose::Trees, job, work)
        }
    }

    /// The trees of some derivations of one sentence, with their log probabilities.
    pub fn trees(
        &self,
        derivations: Vec<Derivation>,
        sentence: &Sentence,
        job: &Job,
    ) -> Result<ScoredTrees> {
        let split = self.split_trees(derivations, sentence, job)?;
        split.into_iter().map(|split| self.joined(split, sentence, job)).collect()
    }

    /// The trees of one sentence's `k` best derivations. Discontinuous nodes are still split into
    /// their parts.
    pub(super) fn best_split(
        &self,
        sentence: &Sentence,
        k: usize,
        job: &Job,
    ) -> Result<ScoredTrees> {
        let found = self.best_derivations(&[&self.scan(sentence)?], k, job)?.remove(0);
        self.split_trees(found?, sentence, job)
    }

    fn split_trees(
        &self,
        derivations: Vec<Derivation>,
        sentence: &Sentence,
        job: &Job,
    ) -> Result<ScoredTrees> {
        let mut maker = TreeMaker::new(&self.grammar, &sentence.tokens);
        for derivation in &derivations {
            job.check()?;
            maker.push(&derivation.rules);
        }
        let trees = maker.finish().into_iter();
        Ok(trees.zip(derivations).map(|(tree, derivation)| (tree, derivation.logprob)).collect())
    }

    fn best_derivations(
        &self,
        sentences: &[&Scanned],
        k: usize,
        job: &Job,
    ) -> Result<Vec<Result<Vec<Derivation>>>> {
        let mut found: Vec<_> = sentences.iter().map(|_| None).collect();
        // The 16-bit chart serves only for the single best tree. For a longer list, its rounding
        // would leave too many trees in doubt.
        if k == 1 && sentences.iter().all(|sentence| sentence.len() <= LONGEST_ROUGH) {
            self.search_rounded(&self.rough, sentences, &mut found, k, job)?;
            found.iter_mut().for_each(|found| _ = found.take_if(|found| found.is_err()));
        }
        self.search_rounded(&self.fine, sentences, &mut found, k, job)?;
        let found = found.into_iter().zip(sentences);
        Ok(found.map(|(it, s)| it.unwrap_or_else(|| self.search_doubles(s, k, job))).collect())
    }

    /// Fills a chart of rounded weights for the sentences that have no entry in `found` yet, and
    /// searches it.
    fn search_rounded<W: Searched + Rounded + Vectorized>(
        &self,
        engine: &RoundedEngine<W>,
        sentences: &[&Scanned],
        found: &mut [Found],
        k: usize,
        job: &Job,
    ) -> Result<()> {
        let open = found.iter_mut().zip(sentences).filter(|(found, _)| found.is_none());
        let (mut found, sentences): (Vec<_>, Vec<_>) = open.map(|(it, &s)| (it, s)).unzip();
        let lanes = self.lanes::<W>();
        for (found, sentences) in found.chunks_mut(lanes).zip(sentences.chunks(lanes)) {
            let Some((engine, rounding)) = self.rounded(engine, job)? else { break };
            let filled = self.fill(engine, sentences, Purpose::Trees, job)?;
            for (lane, found) in found.iter_mut().enumerate() {
                if !filled.totals[lane].is_zero() {
                    let best = self.search(&filled.forest(lane, *rounding)?, k, job);
                    // If fewer than `k` were found, more may lie below this chart's range. The
                    // sentence is then left for the next chart.
                    **found = Some(best).filter(|best| !best.as_ref().is_ok_and(|it| it.len() < k));
                }
            }
        }
        Ok(())
    }

    fn search_doubles(&self, sentence: &Scanned, k: usize, job: &Job) -> Result<Vec<Derivation>> {
        let filled = self.fill(self.best(job)?, from_ref(&sentence), Purpose::Trees, job)?;
        let found = self.search(&filled.forest(0, 0.0)?, k, job)?;
        if found.is_empty() { Err(self.no_derivation(sentence)) } else { Ok(found) }
    }

    /// The `k` best derivations, or fewer if the others lie below the chart's range.
    fn search<W: Searched>(
        &self,
        forest: &ChartForest<W>,
        k: usize,
        job: &Job,
    ) -> Result<Vec<Derivation>> {
        let patience = W::PATIENCE.saturating_mul(1 + forest.sentence.len());
        let mut search = KBest::new(forest, k, job).with_patience(patience);
        let mut meter = Meter::new("the best trees");
        let (mut found, mut rules) = (Vec::new(), Vec::new());
        while found.len() < k {
            rules.clear();
            let record = |_, rule: u32| rules.extend(self.binary.rules[rule as usize].origin);
            let score = search.derivation(forest.root(), found.len(), record)?;
            let Some(score) = score.filter(|&score| score >= W::FLOOR) else { break };
            // The search meters its own memory, which is about as much again, so leave room for it.
            meter.add(2 * Derivation::bytes(rules.len(), forest.sentence.len()))?;
            let logprob = forest.sentence.logprob(score);
            found.push(Derivation { rules: rules.clone(), logprob });
            job.check()?;
        }
        Ok(found)
    }
}
