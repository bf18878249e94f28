//! An unfinished run of inside-outside, on disk.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::store::{Format, damaged};

const FORMAT: Format = Format { kind: "checkpoint", version: 1 };

/// The state after some updates. Its fields are the layout of the file.
#[derive(Debug, Serialize, Deserialize)]
pub struct CheckpointV1 {
    /// A digest of the run's inputs, so that a run with other inputs does not resume from this
    /// file.
    pub run: String,
    /// The probability of each rule.
    pub probs: Vec<f64>,
    /// The log-likelihood before each update.
    pub loglik: Vec<f64>,
    /// The log-likelihood of the held-out sentences before each update. It is empty if there are
    /// none.
    pub held_out: Vec<f64>,
}

impl CheckpointV1 {
    /// The bytes of a saved file.
    pub fn to_bytes(&self) -> Vec<u8> {
        FORMAT.encode(self)
    }

    /// The checkpoint in a saved file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let saved: Self = FORMAT.decode(bytes)?;
        let sound = saved.loglik.iter().all(|loglik| loglik.is_finite())
            && (saved.held_out.is_empty() || saved.held_out.len() == saved.loglik.len());
        sound.then_some(saved).ok_or_else(|| damaged("its likelihoods are not those of a run"))
    }
}
