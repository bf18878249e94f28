//! Probabilities for a fixed set of rules, with the two steps of EM.

use std::sync::{Arc, Mutex, OnceLock};

use super::dense::{Dense, Placement};
use super::{in_range, learnable};
use crate::cyk::{Parser, Sentence};
use crate::names::Id;
use crate::parallel::{Job, cached, lock};
use crate::simd::InstructionSet;
use crate::{Error, Grammar, Result};

/// A total that exceeds 1 by less than this is a rounding error.
const ROUNDING: f64 = 1e-9;

/// The result of an E-step over some sentences.
#[derive(Debug, Default)]
pub struct EStep {
    /// For each rule, its expected uses in the sentences that have a parse; empty if not asked for.
    pub counts: Vec<f64>,
    /// The natural log of each sentence's probability: `-inf` without a parse, NaN past a limit.
    pub logprobs: Vec<f64>,
}

/// The parts of an estimate that no update changes, and that all estimates of one run share.
struct FixedParts {
    grammar: Arc<Grammar>,
    left_sides: Vec<u32>,
    dense: Option<Arc<Placement>>,
    simd: InstructionSet,
    /// The most recent estimate's parser, whose layout the next estimate reuses.
    last_parser: Mutex<Option<Arc<Parser>>>,
}

/// The rules' probabilities at one step of learning. They are compiled into a parser or into
/// matrices when first used.
pub struct Estimate {
    rules: Arc<FixedParts>,
    probs: Vec<f64>,
    dense: OnceLock<Dense>,
    parser: OnceLock<Arc<Parser>>,
}

impl Estimate {
    /// The first estimate, from the grammar's own weights. A left side whose total is above 1 is
    /// scaled down to 1, or the first update could lower the likelihood.
    pub fn new(grammar: Arc<Grammar>) -> Result<Self> {
        let grammar = learnable(grammar)?;
        let dense = Placement::of(&grammar).map(Arc::new);
        Self::with_placement(grammar, dense)
    }

    /// Like [`Estimate::new`], but always uses the chart parser and never matrix products.
    pub fn sparse(grammar: Arc<Grammar>) -> Result<Self> {
        Self::with_placement(learnable(grammar)?, None)
    }

    fn with_placement(grammar: Arc<Grammar>, dense: Option<Arc<Placement>>) -> Result<Self> {
        let totals = grammar.totals();
        let weights = grammar.rules.iter().map(|rule| match totals[rule.lhs.index()] {
            total if total > 1.0 + ROUNDING => rule.prob / total,
            _ => rule.prob.min(1.0),
        });
        let probs = weights.collect();
        let left_sides = grammar.rules.iter().map(|rule| rule.lhs.0).collect();
        let rules = FixedParts {
            grammar,
            left_sides,
            dense,
            simd: InstructionSet::chosen()?,
            last_parser: Mutex::default(),
        };
        Ok(Self::at(Arc::new(rules), probs))
    }

    fn at(rules: Arc<FixedParts>, probs: Vec<f64>) -> Self {
        Self { rules, probs, dense: OnceLock::new(), parser: OnceLock::new() }
    }

    /// The same rules with other probabilities, such as those in a checkpoint. Fails if they do not
    /// fit the rules.
    pub fn with_probs(&self, probs: Vec<f64>) -> Result<Self> {
        if !in_range(&probs, self.probs.len(), 1.0)
            || self.totals(&probs).iter().any(|&total| total > 1.0 + 2.0 * ROUNDING)
        {
            return Err(Error::Input("the probabilities do not fit the grammar's rules".into()));
        }
        Ok(Self::at(self.rules.clone(), probs))
    }

    /// The probability of each rule.
    pub fn probs(&self) -> &[f64] {
        &self.probs
    }

    /// The rules with these probabilities.
    pub fn grammar(&self) -> Grammar {
        self.rules.grammar.with_probs(&self.probs)
    }

    /// Whether the E-step is made of matrix products.
    pub fn is_dense(&self) -> bool {
        self.rules.dense.is_some()
    }

    /// The E-step. Without `count`, only the inside pass runs, and the result has no counts.
    pub fn expect(&self, sentences: &[Sentence], count: bool, job: &Job) -> Result<EStep> {
        let Some(placement) = &self.rules.dense else {
            return self.by_parser(sentences, count, job);
        };
        let dense = cached(&self.dense, || Dense::new(placement.clone(), &self.probs))?;
        let FixedParts { grammar, simd, .. } = &*self.rules;
        let (mut evidence, declined) =
            dense.expect(grammar, &self.probs, sentences, count, *simd, job)?;
        if !declined.is_empty() {
            let others: Vec<_> = declined.iter().map(|&at| sentences[at].clone()).collect();
            let rest = self.by_parser(&others, count, job)?;
            evidence.counts.iter_mut().zip(rest.counts).for_each(|(sum, count)| *sum += count);
            declined.iter().zip(rest.logprobs).for_each(|(&at, own)| evidence.logprobs[at] = own);
        }
        Ok(evidence)
    }

    /// The M-step: each rule's share of its left side's counts, with `smoothing` added to each.
    /// A left side without counts keeps its probabilities.
    pub fn maximize(&self, counts: &[f64], smoothing: f64) -> Result<Self> {
        if !in_range(counts, self.probs.len(), f64::MAX) {
            return Err(Error::Input("the counts do not fit the grammar's rules".into()));
        }
        let totals = self.totals(counts);
        let mut smoothed = totals.clone();
        if smoothing > 0.0 {
            self.rules.left_sides.iter().for_each(|&lhs| smoothed[lhs as usize] += smoothing);
        }
        let mut probs = self.probs.clone();
        for (rule, &lhs) in self.rules.left_sides.iter().enumerate() {
            if totals[lhs as usize] > 0.0 {
                probs[rule] = (counts[rule] + smoothing) / smoothed[lhs as usize];
            }
        }
        Ok(Self::at(self.rules.clone(), probs))
    }

    /// For each rule, whether any rule of its left side has a count.
    pub(super) fn in_use(&self, counts: &[f64]) -> impl Iterator<Item = bool> {
        let totals = self.totals(counts);
        self.rules.left_sides.iter().map(move |&lhs| totals[lhs as usize] > 0.0)
    }

    fn totals(&self, weights: &[f64]) -> Vec<f64> {
        let mut totals = vec![0.0; self.rules.grammar.symbols.len()];
        for (rule, &lhs) in self.rules.left_sides.iter().enumerate() {
            totals[lhs as usize] += weights[rule];
        }
        totals
    }

    fn by_parser(&self, sentences: &[Sentence], count: bool, job: &Job) -> Result<EStep> {
        let parser = cached(&self.parser, || {
            let (grammar, last) = (Arc::new(self.grammar()), lock(&self.rules.last_parser).clone());
            let parser = Arc::new(match last {
                Some(last) => last.reweighted(grammar, job)?,
                None => Parser::new(grammar, job)?,
            });
            *lock(&self.rules.last_parser) = Some(Arc::clone(&parser));
            Ok(parser)
        })?;
        let (counts, logprobs) = if count {
            let found = parser.expectations(sentences, job)?;
            (found.counts, found.logprobs)
        } else {
            (Vec::new(), parser.logprobs(sentences, job)?)
        };
        let number = |logprob: Result<f64>| match logprob {
            Ok(logprob) => logprob,
            Err(Error::NoParse(_)) => f64::NEG_INFINITY,
            Err(_) => f64::NAN,
        };
        Ok(EStep { counts, logprobs: logprobs.into_iter().map(number).collect() })
    }
}
