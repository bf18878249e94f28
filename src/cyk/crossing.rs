//! The best trees of a grammar of crossing branches.
//!
//! Such a grammar derives trees whose nodes are split at their gaps. It is context-free, so it also
//! derives some that are no tree's split form, such as one with the first part of a node and not the
//! second. The probability of a tree is that of its split form, so those derivations are passed over.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashSet;

use super::{Parser, Sentence};
use crate::forest::ScoredTrees;
use crate::grammar::TreeScorer;
use crate::parallel::{Job, cached};
use crate::{Error, Result, Tree};

/// How many more derivations than trees are looked at in each attempt. On the Potsdam Commentary
/// Corpus, the last is too few for under 1% of the sentences.
const SPARE: [usize; 3] = [16, 256, 4096];

/// What is built only if a sentence needs it.
#[derive(Default)]
pub(super) struct Fallbacks {
    /// The parser of the rules that have no parts.
    without_gaps: OnceLock<Box<Parser>>,
    scorer: OnceLock<TreeScorer>,
}

impl Parser {
    /// The `k` best trees with their parts joined, given the split trees of the `k` best derivations.
    pub(super) fn best_joined(
        &self,
        sentence: &Sentence,
        first: ScoredTrees,
        k: usize,
        job: &Job,
    ) -> Result<ScoredTrees> {
        if self.grammar.parts.is_empty() {
            return Ok(first);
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
                    return Ok(found);
                }
            }
            let Some(spare) = spares.next().filter(|_| !is_all) else { break is_all };
            asked = k.saturating_mul(2).saturating_add(spare);
            derived = self.best_split(sentence, asked, job)?;
        };
        if !is_all {
            // The trees without gaps that have not come up yet are less probable than all that have.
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
        Ok(found)
    }

    /// The tree of any derivation with its parts joined, and the probability of that tree.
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
