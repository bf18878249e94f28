//! The first pass of a coarse-to-fine parser, whatever grammar comes after it.

use std::sync::Arc;

use super::graph::{CoarseRules, Graph};
use super::level::Level;
use super::posteriors::Workspace;
use crate::cyk::{self, Attempts};
use crate::parallel::Job;
use crate::{Grammar, Result};

/// The coarse grammar, compiled for a whole chart and for a graph.
pub struct Coarse {
    /// The exhaustive parser, which finds the masks for many sentences at once.
    pub parser: cyk::Parser,
    pub rules: CoarseRules,
    pub level: Level,
}

impl Coarse {
    /// Compiles a projection of the finer grammar.
    pub fn new(grammar: Grammar, job: &Job) -> Result<Self> {
        let (rules, grammar) = (CoarseRules::new(&grammar), Arc::new(grammar));
        let itself = grammar.symbols.iter().map(|(symbol, _)| Some(symbol)).collect();
        let level = Level::new(grammar.clone(), itself, &rules);
        Ok(Self { parser: cyk::Parser::new(grammar, job)?, rules, level })
    }

    /// The graph of the current attempt, whose threshold is `prune`: the edges within its mask
    /// whose posterior is at least `least`. The result is `None` if the mask holds no tree.
    pub fn graph(
        &self,
        attempts: &mut Attempts,
        (prune, least): (f64, f64),
        workspace: &mut Workspace,
        job: &Job,
    ) -> Result<Option<Graph>> {
        let (sentence, simd) = (attempts.sentence, self.parser.instruction_set());
        let Some(mut graph) = Graph::new(&self.rules, &attempts.mask(prune)?, sentence, job)?
        else {
            return Ok(None);
        };
        let posteriors = workspace.posteriors(&self.level, &graph, sentence, prune, simd, job)?;
        Ok(posteriors.map(|posteriors| {
            graph.filter(&posteriors, least as f32);
            graph
        }))
    }
}
