//! Learning rule probabilities from sentences without trees.
//!
//! An [`Estimate`] has the two steps of inside-outside (Baker 1979; Lari and Young 1990). The loop
//! over them is the caller's, so that parts of a corpus can go to other machines. [`OnlineEm`] and
//! [`HistogramLearner`] read a stream in constant memory.

mod checkpoint;
mod dense;
mod estimate;
mod histogram;
mod online;

pub use checkpoint::CheckpointV1;
pub use estimate::{EStep, Estimate};
pub use histogram::HistogramLearner;
pub use online::OnlineEm;

use std::borrow::Cow;
use std::sync::Arc;

use crate::{Grammar, Result, memory};

/// The memory that learning takes for each rule: its entry in the dense matrices, its weights and
/// counts, and its copy in the result.
const BYTES_A_RULE: usize = 160;

/// How many sentences a learner has been given.
#[derive(Clone, Copy, Debug, Default)]
pub struct Intake {
    /// Those that it learned from.
    pub parsed: u64,
    /// Those without a parse, or past a limit.
    pub skipped: u64,
}

impl Intake {
    fn add(&mut self, parsed: usize, given: usize) {
        self.parsed = self.parsed.saturating_add(parsed as u64);
        self.skipped = self.skipped.saturating_add((given - parsed) as u64);
    }
}

/// Prepares a grammar for learning. A factored lexicon is written out, so that every weight belongs
/// to a rule. The grammar's name and its mark as unweighted are dropped, since the weights will
/// change.
fn learnable(grammar: Arc<Grammar>) -> Result<Arc<Grammar>> {
    let grammar = match grammar.written_out()? {
        Cow::Borrowed(same) if same.name.is_none() && !same.is_unweighted => Arc::clone(&grammar),
        other => Arc::new(Grammar { name: None, is_unweighted: false, ..other.into_owned() }),
    };
    memory::require(grammar.rules.len() * BYTES_A_RULE, "learning the grammar's weights")?;
    Ok(grammar)
}

/// Checks a list from a saved file: it must have `len` numbers, each from 0 to `most`.
fn in_range(numbers: &[f64], len: usize, most: f64) -> bool {
    numbers.len() == len && numbers.iter().all(|number| (0.0..=most).contains(number))
}
