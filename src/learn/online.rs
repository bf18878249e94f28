//! Stepwise online EM (Liang and Klein 2009).
//!
//! After batch k, the running counts move towards the batch's mean counts by (k + 2)^-decay.

use std::num::NonZeroU64;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Estimate, Intake, in_range};
use crate::cyk::Sentence;
use crate::parallel::Job;
use crate::store::{Format, damaged};
use crate::{Grammar, Result};

const FORMAT: Format = Format { kind: "online EM learner", version: 1 };

/// The least value to which a running count decays. If it reached zero, a rule that a long stream
/// has not used yet would be lost for good.
const FLOOR: f64 = 1e-100;
/// With fewer rules than this, parsing a sentence takes less time than starting a thread.
const FEW_RULES: usize = 200;
/// The smallest batch for which threads pay off under a grammar with [`FEW_RULES`].
const LARGE_BATCH: u64 = 200;

/// The online EM learner. What it learns does not depend on how the stream is divided among calls.
#[derive(Clone)]
pub struct OnlineEm {
    /// The estimate under which the current batch is parsed.
    estimate: Arc<Estimate>,
    state: OnlineState,
}

#[derive(Clone)]
struct OnlineState {
    batch_size: u64,
    decay: f64,
    tally: Intake,
    /// For each rule, its running mean count in a sentence.
    means: Vec<f64>,
    /// For each rule, its count in the unfinished batch.
    pending: Vec<f64>,
}

/// The first layout of a saved file.
#[derive(Serialize, Deserialize)]
struct OnlineEmV1 {
    grammar: Vec<u8>,
    batch_size: u64,
    decay: f64,
    parsed: u64,
    skipped: u64,
    means: Vec<f64>,
    pending: Vec<f64>,
}

impl OnlineEm {
    /// Starts from the grammar's weights, which serve as the first running means.
    pub fn new(grammar: Arc<Grammar>, batch_size: NonZeroU64, decay: f64) -> Result<Self> {
        let batch_size = batch_size.get();
        let estimate = Estimate::new(grammar)?;
        let means = estimate.probs().to_vec();
        let pending = vec![0.0; means.len()];
        let state = OnlineState { batch_size, decay, tally: Intake::default(), means, pending };
        Ok(Self { estimate: Arc::new(estimate), state })
    }

    /// The sentences given so far.
    pub fn tally(&self) -> Intake {
        self.state.tally
    }

    /// Whether a batch is enough work to share among threads.
    pub fn wants_threads(&self) -> bool {
        self.state.means.len() >= FEW_RULES || self.state.batch_size >= LARGE_BATCH
    }

    /// Learns from more sentences. A sentence without a parse does not count towards the size of a
    /// batch.
    pub fn update(&mut self, mut sentences: &[Sentence], job: &Job) -> Result<()> {
        while !sentences.is_empty() {
            let room = self.state.batch_size - self.state.waiting();
            let (part, rest) = sentences.split_at(room.min(sentences.len() as u64) as usize);
            sentences = rest;
            let evidence = self.estimate.expect(part, true, job)?;
            let parsed = evidence.logprobs.iter().filter(|logprob| logprob.is_finite()).count();
            let batches = self.state.batches();
            self.state.pending.iter_mut().zip(evidence.counts).for_each(|(sum, own)| *sum += own);
            self.state.tally.add(parsed, part.len());
            if parsed as u64 == room {
                let (means, estimate) = self.step(batches, self.state.batch_size)?;
                (self.state.means, self.estimate) = (means, Arc::new(estimate));
                self.state.pending.fill(0.0);
            }
        }
        Ok(())
    }

    /// The grammar as learned so far. An unfinished batch contributes a step in proportion to its
    /// size.
    pub fn grammar(&self) -> Result<Grammar> {
        Ok(self.step(self.state.batches(), self.state.waiting())?.1.grammar())
    }

    /// The running means and the estimate after one more step, which takes in the pending counts.
    /// Those come from `sentences` sentences, and `batches` batches came before them.
    fn step(&self, batches: u64, sentences: u64) -> Result<(Vec<f64>, Estimate)> {
        let OnlineState { batch_size, decay, means, pending, .. } = &self.state;
        let weight = (batches as f64 + 2.0).powf(-decay) / *batch_size as f64;
        let kept = 1.0 - weight * sentences as f64;
        let blend =
            |(&mean, &count): (&f64, &f64)| f64::max(kept * mean + weight * count, mean.min(FLOOR));
        let means: Vec<_> = means.iter().zip(pending).map(blend).collect();
        let in_use = self.estimate.in_use(pending).zip(&means);
        let counts: Vec<_> = in_use.map(|(used, &mean)| if used { mean } else { 0.0 }).collect();
        Ok((means, self.estimate.maximize(&counts, 0.0)?))
    }

    /// The bytes of a saved file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let OnlineState { batch_size, decay, tally, means, pending } = self.state.clone();
        let (grammar, Intake { parsed, skipped }) = (self.estimate.grammar().to_bytes(), tally);
        FORMAT.encode(&OnlineEmV1 { grammar, batch_size, decay, parsed, skipped, means, pending })
    }

    /// The learner in a saved file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let OnlineEmV1 { grammar, batch_size, decay, parsed, skipped, means, pending } =
            FORMAT.decode(bytes)?;
        let state =
            OnlineState { batch_size, decay, tally: Intake { parsed, skipped }, means, pending };
        let grammar = Grammar::from_bytes(&grammar)?;
        let sound = state.batch_size > 0
            && !grammar.rules.iter().any(|rule| rule.leaves_word_open())
            && (0.0..=1.0).contains(&state.decay)
            && in_range(&state.means, grammar.rules.len(), 1e100)
            && in_range(&state.pending, grammar.rules.len(), 1e100);
        if !sound {
            return Err(damaged("its counts do not fit its rules"));
        }
        Ok(Self { estimate: Arc::new(Estimate::new(Arc::new(grammar))?), state })
    }
}

impl OnlineState {
    fn batches(&self) -> u64 {
        self.tally.parsed / self.batch_size
    }

    fn waiting(&self) -> u64 {
        self.tally.parsed % self.batch_size
    }
}
