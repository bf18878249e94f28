//! Charts over sentences, pruned by the PCFG's posteriors or not at all.

use super::chart::{EntryId, PieceChart, Sources};
use super::pieces::Piece;
use super::{Model, Search};
use crate::cyk::Sentence;
use crate::grammar::{Emission, Symbol, Token};
use crate::latent::Kept;
use crate::parallel::Job;
use crate::semiring::{Closed, Probability, Wide};
use crate::{Error, Result};

/// A sentence, and what pruning has left of its chart.
#[derive(Clone, Copy)]
pub struct Task<'a> {
    pub sentence: &'a Sentence,
    pub kept: Option<&'a Kept>,
    /// Whether the chart leaves out the symbols for parts of discontinuous nodes.
    pub without_gaps: bool,
    pub search: &'a Search,
    pub job: &'a Job<'a>,
}

impl Model {
    /// The natural log of each sentence's probability. Nothing is pruned.
    pub fn logprobs(
        &self,
        sentences: &[Sentence],
        search: &Search,
        job: &Job,
    ) -> Result<Vec<Result<f64>>> {
        self.each(sentences, &Search { prune: 0.0, ..*search }, job, &|task| self.total(task))
    }

    /// The log of the sum over the derivations that pruning has kept.
    pub(super) fn total(&self, task: Task) -> Result<f64> {
        let mut chart = PieceChart::<Wide>::new(self, task.search.max_bytes, task.job);
        let (goal, _) = chart.fill_sentence(task)?;
        Ok(chart.inside[goal as usize].ln())
    }

    /// The result of `work` for each sentence, in order.
    pub(super) fn each<R: Send>(
        &self,
        sentences: &[Sentence],
        search: &Search,
        job: &Job,
        work: &(dyn Fn(Task) -> Result<R> + Sync),
    ) -> Result<Vec<Result<R>>> {
        let work = |sentence: &Sentence, kept: Option<&Kept>| {
            work(Task { sentence, kept, without_gaps: false, search, job })
        };
        self.pruner.each(sentences, search.prune, job, work)
    }

    /// The pieces directly above a token, each with the token's share of its terminal. If the user
    /// forced a tag that the word lacks, there is no such piece, so the tag's site stands for it.
    pub(super) fn leaves(&self, token: Token) -> Vec<(Piece, f64)> {
        let mut found = Vec::new();
        let is_forced = self.rules.lexicon.read(self.pcfg(), token, &mut found);
        let piece = |it: &Emission| if is_forced { Piece::site(it.tag) } else { Piece(it.rule) };
        found.iter().map(|emission| (piece(emission), emission.prob)).collect()
    }

    /// The error for a sentence without a derivation. If a word is unknown, the PCFG's parser
    /// supplies the message, since it has the same words.
    fn no_parse(&self, Task { sentence, job, .. }: Task) -> Error {
        let grammar = self.pcfg();
        if sentence.look_up(grammar).iter().any(|token| token.terminal.is_none())
            && let Err(error) = self.pruner.coarse().logprob(sentence, job)
        {
            return error;
        }
        let start = grammar.symbols.text(grammar.start);
        Error::NoParse(match sentence.tokens.len() {
            0 => "no parse: the sentence is empty".into(),
            _ => format!("no parse: no fragments derive these words from {start}"),
        })
    }
}

impl<'a, W: Closed> PieceChart<'a, W> {
    /// Fills a cell for each span. Returns the entry of the whole sentence, and each cell's span.
    pub fn fill_sentence(&mut self, task: Task<'a>) -> Result<(EntryId, Vec<(usize, usize)>)> {
        task.sentence.check()?;
        let (model, tokens) = (self.model, task.sentence.look_up(self.model.pcfg()));
        let len = tokens.len();
        let at = |start: usize, end: usize| start * (len + 1) + end;
        let (mut cells, mut spans) = (vec![None; (len + 1) * (len + 1)], Vec::new());
        let (mut splits, mut whole) = (Vec::new(), Vec::new());
        for (start, end) in (1..=len).flat_map(|end| (0..end).rev().map(move |start| (start, end)))
        {
            let mut labels = match task.kept {
                Some(kept) => Some(kept.symbols.at(start, end)),
                None => task.sentence.crosses(start, end).then(|| model.helpers()),
            };
            if task.without_gaps {
                whole.clear();
                match labels {
                    Some(labels) => whole.extend(labels),
                    None => whole.extend(model.pcfg().symbols.iter().map(|(symbol, _)| symbol)),
                }
                whole.retain(|&symbol| !model.pcfg().is_part(symbol));
                labels = Some(&whole);
            }
            if labels.is_some_and(<[Symbol]>::is_empty) {
                continue;
            }
            let leaves = if end - start == 1 { model.leaves(tokens[start]) } else { Vec::new() };
            splits.clear();
            let children = |k: usize| cells[at(start, k)].zip(cells[at(k, end)]);
            match task.kept.map(|kept| kept.splits.at(start, end)) {
                Some(points) => splits.extend(points.iter().filter_map(|&k| children(k.into()))),
                None => splits.extend((start + 1..end).filter_map(children)),
            }
            let sources =
                Sources { labels, leaves: &leaves, splits: &splits, below: &[], climbs: true };
            cells[at(start, end)] = self.fill(sources)?;
            spans.extend(cells[at(start, end)].map(|_| (start, end)));
        }
        let goal = cells[at(0, len)].and_then(|cell| self.goal(cell));
        Ok((goal.ok_or_else(|| model.no_parse(task))?, spans))
    }
}
