//! The incremental parser of one grammar.

use std::sync::OnceLock;

use super::compiled::Compiled;
use super::cursor::Detail;
use super::measures::Measures;
use super::pruned::Pruned;
use super::readings::Ranking;
use super::tokens::Prefix;
use crate::parallel::{Job, cached};
use crate::{Grammar, Result};

/// A grammar, compiled for reading from left to right.
pub struct IncrementalParser {
    pub(super) compiled: Compiled,
    /// The prefix of no words, from which states begin.
    pub(super) start: Prefix,
    ranking: OnceLock<Ranking>,
    /// For pruned measures without entropy, and with both kinds.
    pub(super) pruned: (Pruned<0>, Pruned<2>),
}

impl IncrementalParser {
    /// Compiles a grammar, which must be a distribution over finite trees.
    pub fn new(grammar: &Grammar, job: &Job) -> Result<Self> {
        let compiled = Compiled::new(grammar, job)?;
        let start = Prefix::new(&compiled, Detail::Entropy, true, job)?;
        Ok(Self { compiled, start, ranking: OnceLock::new(), pruned: Default::default() })
    }

    /// The grammar, with the probabilities that the parser uses.
    pub fn grammar(&self) -> &Grammar {
        &self.compiled.grammar
    }

    /// The measures before any word.
    pub fn start_measures(&self) -> Measures {
        self.start.tally.measures
    }

    pub(super) fn ranking(&self, job: &Job) -> Result<&Ranking> {
        cached(&self.ranking, || Ranking::new(&self.compiled, job))
    }
}
