//! Pruning for DOP: an ordinary PCFG's posteriors, themselves found coarse to fine, say which parts
//! of a chart a still finer model should fill.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::coarse::Coarse;
use super::graph::NONE;
use super::level::Level;
use super::markov::without_parents;
use super::posteriors::Workspace;
use super::projection::{expected_counts, project};
use crate::cyk::{self, Attempts, Sentence};
use crate::forest::Mask;
use crate::grammar::Symbol;
use crate::names::Id;
use crate::parallel::Job;
use crate::{Error, Grammar, Result};

/// A coarse edge is kept if its posterior is at least this fraction of the threshold, since a
/// symbol's posterior is often the sum of many small edges'.
const EDGE_PRUNE: f64 = 0.1;

/// The most symbols that share a coarse one. The cost of an edge grows with their number.
const LARGEST_GROUP: usize = 256;

/// The expected count given to a symbol that is never reached, so that the coarse grammar still has
/// its rules.
const LEAST_COUNT: f64 = 1e-12;

/// What pruning has left of one sentence's chart.
pub struct Kept {
    /// The symbols of the grammar that each span may hold.
    pub symbols: Mask,
    /// The points at which each span may be split in two.
    pub splits: Mask<u16>,
}

/// A binary grammar, together with a coarser one that has no parent annotation.
pub struct Pruner {
    coarse: Coarse,
    level: Level,
}

impl Pruner {
    /// Compiles a grammar in which each rule has one word, or one or two symbols.
    pub fn new(grammar: Arc<Grammar>, job: &Job) -> Result<Self> {
        let counts: Vec<_> =
            expected_counts(&grammar, job)?.iter().map(|count| count.max(LEAST_COUNT)).collect();
        let mut sizes = FxHashMap::<_, usize>::default();
        let classes = without_parents(&grammar);
        let group = |symbol: Symbol| {
            let size = sizes.entry(&classes[symbol.index()]).or_default();
            *size += 1;
            (&classes[symbol.index()], *size / LARGEST_GROUP)
        };
        let (coarse, to_coarse) = project(&grammar, &counts, group);
        let coarse = Coarse::new(coarse, job)?;
        let level = Level::new(grammar, to_coarse.into_iter().map(Some).collect(), &coarse.rules);
        Ok(Self { coarse, level })
    }

    /// The grammar.
    pub fn grammar(&self) -> &Arc<Grammar> {
        &self.level.grammar
    }

    /// The parser of the coarse grammar, which has the same words and tags.
    pub fn coarse(&self) -> &cyk::Parser {
        &self.coarse.parser
    }

    /// Runs `work` on each sentence with the part of its chart whose posteriors are above
    /// `threshold`, and returns the results in order. If `work` fails with [`Error::NoParse`], it
    /// is run again with less pruning, and finally with `None`, which means no pruning.
    pub fn each<R: Send>(
        &self,
        sentences: &[Sentence],
        threshold: f64,
        job: &Job,
        work: impl Fn(&Sentence, Option<&Kept>) -> Result<R> + Sync,
    ) -> Result<Vec<Result<R>>> {
        let persist = |workspace: &mut Workspace, mut attempts: Attempts| {
            while let Some(prune) = attempts.next_threshold().filter(|&prune| prune > 0.0) {
                let kept = self.keep(&mut attempts, prune, workspace, job)?;
                match kept.map(|kept| work(attempts.sentence, Some(&kept))) {
                    None | Some(Err(Error::NoParse(_))) => {}
                    Some(outcome) => return outcome,
                }
            }
            work(attempts.sentence, None)
        };
        self.coarse().pruned(sentences, (threshold, true), job, Workspace::default, persist)
    }

    fn keep(
        &self,
        attempts: &mut Attempts,
        prune: f64,
        workspace: &mut Workspace,
        job: &Job,
    ) -> Result<Option<Kept>> {
        let (sentence, simd) = (attempts.sentence, self.coarse().instruction_set());
        let Some(graph) =
            self.coarse.graph(attempts, (prune, prune * EDGE_PRUNE), workspace, job)?
        else {
            return Ok(None);
        };
        let Some(posteriors) =
            workspace.posteriors(&self.level, &graph, sentence, prune, simd, job)?
        else {
            return Ok(None);
        };
        let (len, mut symbols, mut splits) = (sentence.tokens.len(), Vec::new(), Vec::new());
        let mut by_split = vec![0.0; len];
        for (number, cell) in graph.cells.iter().enumerate() {
            let (start, end) = (cell.span.start as u16, cell.span.end as u16);
            for node in cell.nodes.clone() {
                let own = &self.level.symbols[graph.nodes[node].symbol.0 as usize];
                let likely =
                    own.iter().zip(workspace.counts(node)).filter(|it| it.1 > prune as f32);
                symbols.extend(likely.map(|(&symbol, _)| (start, end, symbol)));
            }
            let edges = graph.edges[number].iter().zip(&posteriors[graph.edges.span(number)]);
            for (edge, posterior) in edges.filter(|(edge, _)| edge.children[0] != NONE) {
                let left = graph.nodes[edge.children[0] as usize].cell;
                by_split[graph.cells[left as usize].span.end] += posterior;
            }
            let is_likely = |&at: &usize| std::mem::take(&mut by_split[at]) > prune as f32;
            splits.extend(cell.span.clone().filter(is_likely).map(|at| (start, end, at as u16)));
        }
        Ok(Some(Kept { symbols: Mask::new(len, symbols), splits: Mask::new(len, splits) }))
    }
}
