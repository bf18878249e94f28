//! Steps from one treebank to another, which callers compose into a pipeline.

mod binarize;
mod clean;
mod crossing;
pub mod heads;
mod speech;

pub use binarize::{Binarization, Factor, MAX_REMEMBERED, spelt_role};
pub use clean::{Cleaning, is_metadata};
pub use speech::Speech;

use std::borrow::Cow;

use super::Treebank;
use crate::parallel::Job;
use crate::{Result, memory};

/// One step of a pipeline.
pub trait Transform: Sync {
    /// The trees after this step.
    fn apply(&self, bank: &Treebank, job: &Job) -> Result<Treebank>;
}

impl Transform for Cleaning {
    fn apply(&self, bank: &Treebank, job: &Job) -> Result<Treebank> {
        bank.clean(self, job)
    }
}

impl Transform for Binarization {
    fn apply(&self, bank: &Treebank, job: &Job) -> Result<Treebank> {
        bank.binarize(*self, job)
    }
}

/// The step [`Treebank::split_gaps`].
#[derive(Clone, Copy, Debug)]
pub struct SplitGaps;

impl Transform for SplitGaps {
    fn apply(&self, bank: &Treebank, job: &Job) -> Result<Treebank> {
        bank.split_gaps(job)
    }
}

impl Treebank {
    /// The trees after each of the steps in turn.
    pub fn transformed(&self, steps: &[&dyn Transform], job: &Job) -> Result<Self> {
        let mut bank = Cow::Borrowed(self);
        for step in steps {
            // A step may add half as many nodes again, to a list that doubles as it grows.
            memory::require(3 * bank.bytes(), "preparing the trees")?;
            bank = Cow::Owned(step.apply(&bank, job)?);
        }
        Ok(bank.into_owned())
    }
}
