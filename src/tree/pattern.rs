//! Searching trees with patterns in the language of Tregex (Levy and Andrew 2006).
//!
//! `NP < (PP=p < IN)` finds each `NP` with a child `PP` that has a child `IN`, and calls that `PP`
//! `p`. `syntax` reads such text into the tests of `test`, `relations` lists the nodes that stand in
//! a relation to another, and `matcher` tries the tests on one tree.

use super::Treebank;
use super::transform::heads::HeadRules;
use crate::Result;
use crate::memory::Meter;
use crate::parallel::Job;

mod description;
mod java;
mod matcher;
mod relations;
mod scanner;
mod syntax;
mod test;

use description::Labels;
use matcher::{Matcher, UNBOUND};
pub use test::Pattern;

const TREES_A_TASK: usize = 256;

/// What a search found, in the order of the trees and then in preorder.
#[derive(Debug)]
pub struct Matches {
    /// For each match: its tree, its node, and the node of each of the pattern's names.
    numbers: Vec<u32>,
    width: usize,
}

impl Pattern {
    /// Reads a pattern. An error points at the place.
    pub fn parse(text: &str) -> Result<Self> {
        syntax::parse(text)
    }

    /// Finds each node that matches: once, or with `all_bindings` once for each distinct choice of
    /// the named nodes. Without `heads`, the built-in head rules apply. The job advances by one for
    /// each tree.
    pub fn search(
        &self,
        bank: &Treebank,
        heads: Option<&HeadRules>,
        all_bindings: bool,
        job: &Job,
    ) -> Result<Matches> {
        if heads.is_none() && self.root.uses_heads() {
            HeadRules::check_labels(bank.iter(), job)?;
        }
        let heads = heads.unwrap_or(HeadRules::tregex());
        let labels = Labels::new(&self.descriptions, bank.names())?;
        let work = |matcher: &mut Matcher, task: usize| {
            let trees = task * TREES_A_TASK..bank.len().min((task + 1) * TREES_A_TASK);
            job.advance(trees.len() as u64);
            matcher.search(trees)
        };
        let (mut numbers, mut meter) = (Vec::new(), Meter::new("so many matches"));
        job.stream(
            bank.len().div_ceil(TREES_A_TASK),
            16,
            || Matcher::new(self, bank, &labels, heads, all_bindings, job),
            work,
            |found| {
                meter.add(2 * size_of_val(&found[..]))?;
                numbers.extend(found);
                Ok(())
            },
        )?;
        Ok(Matches { numbers, width: 2 + self.names.len() })
    }
}

impl Matches {
    /// The number of matches.
    pub fn len(&self) -> usize {
        self.numbers.len() / self.width
    }

    /// Whether nothing was found.
    pub fn is_empty(&self) -> bool {
        self.numbers.is_empty()
    }

    /// The number of a match's tree.
    pub fn tree(&self, row: usize) -> usize {
        self.numbers[row * self.width] as usize
    }

    /// The positions in its tree of a match's node, and then of each named node. A name that was
    /// not bound gives `None`.
    pub fn nodes(&self, row: usize) -> impl Iterator<Item = Option<usize>> {
        let nodes = &self.numbers[row * self.width..][1..self.width];
        nodes.iter().map(|&node| (node != UNBOUND).then_some(node as usize))
    }
}
