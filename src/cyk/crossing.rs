//! The best trees under a grammar that was induced from trees with crossing branches.
//!
//! Such a grammar derives trees in which each discontinuous node is split into its continuous
//! parts. Being context-free, it also derives trees that are not the split form of any tree, such
//! as one with the first part of a node and not the second. The probability of a tree is defined as
//! that of its split form, so the search skips those derivations.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashSet;

use super::{Parser, Sentence};
use crate::forest::ScoredTrees;
use crate::grammar::TreeScorer;
use crate::parallel::{Job, cached};
use crate::{Error, Result, Tree};

/// How many derivations are examined in each attempt, beyond twice the number of trees wanted. On
/// the Potsdam Commentary Corpus, the last number is too few for under 1% of the sentences.
const SPARE: [usize; 3] = [16, 256, 4096];

/// The best trees of one sentence.
pub struct BestTrees {
    /// The trees with their log probabilities, best first.
    pub trees: ScoredTrees,
    /// False if the search gave up among derivations that are no split forms, so that a likelier
    /// tree with gaps may be missing.
    pub is_proved: bool,
}

/// The tools for sentences whose best derivations are not split forms. Each is built on first use.
#[derive(Default)]
pub(super) struct Fallbacks {
    /// A parser for the grammar without the rules of parts, which derives only continuous trees.
    without_gaps: OnceLock<Box<Parser>>,
    scorer: OnceLock<TreeScorer>,
}

impl Parser {
    /// The `k` best trees, with the parts of each node joined again. `first` holds the split trees
    /// of the `k` best derivations.
    pub(super) fn best_joined(
        &self,
        sentence: &Sentence,
        first: ScoredTrees,
        k: usize,
        job: &Job,
    ) -> Result<BestTrees> {
        if self.grammar.parts.is_empty() {
            return Ok(BestTrees { trees: first, is_proved: true });
        }
        let last_resort = first[0].clone();
        let (mut derived, mut asked, mut found) = (first, k, ScoredTrees::new());
        let mut spares = SPARE.into_iter();
        let is_all = loop {
            let is_all = derived.len() < asked;
            found.clear();
            for (split, logprob) in derived {
                job.check()?;
                let (tree, is_exact) = self.grammar.parts.join_checked(split, job)?;
                found.extend(is_exact.then_some((tree, logprob)));
                if found.len() == k {
                    return Ok(BestTrees { trees: found, is_proved: true });
                }
            }
            let Some(spare) = spares.next().filter(|_| !is_all) else { break is_all };
            asked = k.saturating_mul(2).saturating_add(spare);
            derived = self.best_split(sentence, asked, job)?;
        };
        if !is_all {
            // The attempts have run out, so fill the list with the best continuous trees. Any that
            // was not met above is less probable than all that were, so the list stays in order.
            let mut more = match self.without_gaps(job)?.best_split(sentence, k, job) {
                Err(Error::NoParse(_)) => Vec::new(),
                more => more?,
            };
            let listed: FxHashSet<_> =
                found.iter().map(|(tree, _)| tree.view().to_string()).collect();
            more.retain(|(tree, _)| !listed.contains(&tree.view().to_string()));
            found.extend(more.into_iter().take(k - found.len()));
        }
        if found.is_empty() {
            found.push(self.joined(last_resort, sentence, job)?);
        }
        Ok(BestTrees { trees: found, is_proved: is_all })
    }

    /// Joins the parts of any derivation's tree, and returns it with its log probability. If the
    /// derivation was not that tree's split form, the tree is scored afresh.
    pub(super) fn joined(
        &self,
        (split, logprob): (Tree, f64),
        sentence: &Sentence,
        job: &Job,
    ) -> Result<(Tree, f64)> {
        let (tree, is_exact) = self.grammar.parts.join_checked(split, job)?;
        if is_exact {
            return Ok((tree, logprob));
        }
        let scorer = cached(&self.crossing.scorer, || TreeScorer::new(&self.grammar))?;
        let start = self.grammar.start;
        let logprob = scorer.logprob(&self.grammar, tree.view(), &sentence.tags, start, job)?;
        Ok((tree, logprob))
    }

    fn without_gaps(&self, job: &Job) -> Result<&Parser> {
        let compile = || {
            let mut grammar = self.grammar.copied()?;
            grammar.rules.retain(|rule| !self.grammar.is_part(rule.lhs));
            Parser::new(Arc::new(grammar), job).map(Box::new)
        };
        cached(&self.crossing.without_gaps, compile).map(|parser| &**parser)
    }
}
