//! The E-step as matrix products, for grammars that have most binary rules over their symbols.
//!
//! As in the chart parser, each token's weights are scaled up to those of a grammar with one word,
//! so no inside or outside weight grows large. What a product drops as too small (see [`product`])
//! is then lost from the total at no more than its own size, and a total far above that is right.
//! Any other sentence is declined, and goes to the chart parser.

mod pass;
mod placement;
mod product;

use std::sync::{Arc, Mutex};

use pass::{DensePass, Workspace};
pub(super) use placement::Placement;
use product::stored;

use super::EStep;
use crate::compile::MAX_TOKENS;
use crate::cyk::Sentence;
use crate::memory;
use crate::parallel::{Job, groups_by_length, lock};
use crate::simd::{Buffer, InstructionSet};
use crate::{Grammar, Result};

/// A task has its own derivatives, and this many tokens repay clearing and summing them.
const TOKENS_A_TASK: usize = 128;
/// The most weights in a chart. The parser shares out the memory for larger ones.
const MAX_CHART: usize = 40_000_000;

/// The weights of a [`Placement`], in the order of each product that reads them.
pub(super) struct Dense {
    placement: Arc<Placement>,
    /// Rules of two phrases, by left child, right child and parent.
    pairs: Buffer<f64>,
    /// The same by left child, parent and right child.
    pairs_down: Buffer<f64>,
    /// Rules with a tag, by hook, tag and parent.
    hooks: Buffer<f64>,
    /// The same by hook, parent and tag.
    hooks_down: Buffer<f64>,
    /// For each tag, the total weight of its words.
    lexical_mass: Vec<f64>,
}

/// What one task found.
#[derive(Default)]
struct TaskResult {
    /// `None` for a sentence that is declined.
    logprobs: Vec<(usize, Option<f64>)>,
    /// Expected uses of lexical and unary rules.
    uses: Vec<(u32, f64)>,
    /// Of the log-likelihood, by the weights of `pairs_down` and then those of `hooks`.
    derivatives: Buffer<f64>,
}

impl Dense {
    pub fn new(placement: Arc<Placement>, probs: &[f64]) -> Result<Self> {
        let Placement { phrases, width, tag_width, .. } = *placement;
        let (mut pairs, mut pairs_down) = (Buffer::default(), Buffer::default());
        let up = pairs.take(phrases * width * width, 0.0)?;
        let down = pairs_down.take(placement.pairs_size(), 0.0)?;
        for entry in &placement.pairs {
            let (parent, left, right) = entry.places();
            let weight = stored(probs[entry.rule as usize]);
            up[(left * width + right) * width + parent] = weight;
            down[placement.pair_place(entry)] = weight;
        }
        let (mut hooks, mut hooks_down) = (Buffer::default(), Buffer::default());
        let up = hooks.take(placement.hooks_size(), 0.0)?;
        let down = hooks_down.take(placement.hook_count() * phrases * tag_width, 0.0)?;
        for entry in &placement.hooks {
            let (parent, hook, tag) = entry.places();
            let weight = stored(probs[entry.rule as usize]);
            up[placement.hook_place(entry)] = weight;
            down[(hook * phrases + parent) * tag_width + tag] = weight;
        }
        let mut lexical_mass = vec![0.0; placement.tags];
        for &(tag, rule) in placement.lexicon.entries() {
            lexical_mass[tag as usize] += probs[rule as usize];
        }
        Ok(Self { placement, pairs, pairs_down, hooks, hooks_down, lexical_mass })
    }

    /// The evidence of the sentences, but for those declined, whose positions come with it.
    pub fn expect(
        &self,
        grammar: &Grammar,
        probs: &[f64],
        sentences: &[Sentence],
        count: bool,
        simd: InstructionSet,
        job: &Job,
    ) -> Result<(EStep, Vec<usize>)> {
        let placement = &*self.placement;
        let size = if count { placement.pairs_size() + placement.hooks_size() } else { 0 };
        let tasks = tasks(sentences);
        let spare = Mutex::new(Vec::new());
        let work = |workspace: &mut Workspace, task: usize| {
            let derivatives: Buffer<f64> = lock(&spare).pop().unwrap_or_default();
            let mut part = TaskResult { derivatives, ..TaskResult::default() };
            let derivatives = part.derivatives.take(size, 0.0)?;
            derivatives.fill(0.0);
            for &at in &tasks[task] {
                let sentence = &sentences[at];
                let logprob = if self.takes(sentence, job) {
                    let pass = DensePass::new(self, probs, sentence, simd, job);
                    pass.run(grammar, workspace, count.then_some((derivatives, &mut part.uses)))?
                } else {
                    None
                };
                job.advance(u64::from(logprob.is_some()));
                part.logprobs.push((at, logprob));
            }
            Ok(part)
        };
        let mut counts = vec![0.0; if count { probs.len() } else { 0 }];
        let (mut logprobs, mut declined) = (vec![f64::NAN; sentences.len()], Vec::new());
        let mut derivatives = vec![0.0; size];
        let sum = |part: TaskResult| {
            for (at, logprob) in part.logprobs {
                match logprob {
                    Some(logprob) => logprobs[at] = logprob,
                    None => declined.push(at),
                }
            }
            part.uses.iter().for_each(|&(rule, uses)| counts[rule as usize] += uses);
            let (sums, own) = (&mut derivatives[..size], &part.derivatives.items()[..size]);
            (0..size).for_each(|at| sums[at] += own[at]);
            lock(&spare).push(part.derivatives);
            Ok(())
        };
        job.stream(tasks.len(), 2, Workspace::default, work, sum)?;
        if count {
            let (pairs, hooks) = derivatives.split_at(placement.pairs_size());
            let mut add = |rule: u32, derivative: f64| {
                counts[rule as usize] += probs[rule as usize] * derivative;
            };
            placement
                .pairs
                .iter()
                .for_each(|entry| add(entry.rule, pairs[placement.pair_place(entry)]));
            placement
                .hooks
                .iter()
                .for_each(|entry| add(entry.rule, hooks[placement.hook_place(entry)]));
        }
        Ok((EStep { counts, logprobs }, declined))
    }

    /// Whether this kernel reads a sentence. It leaves to the parser those with given tags, those
    /// that call for a message, and all for which memory is short.
    fn takes(&self, sentence: &Sentence, job: &Job) -> bool {
        let len = sentence.tokens.len();
        len <= MAX_TOKENS
            && len * len * self.placement.width <= MAX_CHART
            && memory::is_ample(len * len * self.placement.width * size_of::<f64>() * job.threads())
            && sentence.tags.is_empty()
            && sentence.brackets.iter().all(|&(start, end)| start < end && end <= len)
    }
}

/// The positions of the sentences in groups, the longest first so that threads end together.
fn tasks(sentences: &[Sentence]) -> Vec<Vec<usize>> {
    let len = |at: usize| sentences[at].tokens.len();
    let order = groups_by_length((0..sentences.len()).map(|at| (at, len(at))), usize::MAX);
    let (mut tasks, mut tokens) = (Vec::<Vec<usize>>::new(), 0);
    for at in order.into_iter().flatten() {
        match tasks.last_mut() {
            Some(task) if tokens < TOKENS_A_TASK => task.push(at),
            _ => {
                tasks.push(vec![at]);
                tokens = 0;
            }
        }
        tokens += len(at);
    }
    tasks
}
