//! The E-step as matrix products, for grammars that have most binary rules over their symbols.
//!
//! As in the chart parser, each token's weights are scaled up as far as they remain those of a
//! grammar, so no inside or outside weight grows large. A value that a product drops as too small
//! (see [`product`]) then changes the total by no more than its own size, so a total far above that
//! size is right. A sentence with a smaller total is *declined*, and goes to the chart parser.
//!
//! `placement` decides whether a grammar is dense and where its rules go in the matrices, `pass`
//! runs over one sentence, and `product` multiplies.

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

/// The tokens in one task. Each task clears and sums its own table of derivatives, and with this
/// many tokens that cost is small.
const TOKENS_A_TASK: usize = 128;
/// The most weights in a dense chart. Longer sentences go to the chart parser, which can share
/// memory among threads.
const MAX_CHART: usize = 40_000_000;

/// The rules' weights as matrices. Each set of rules is stored twice, in the order that the inside
/// pass reads and in the order that the outside pass reads.
pub(super) struct Dense {
    placement: Arc<Placement>,
    /// The rules whose children are both phrases, indexed by left child, right child and parent.
    pairs: Buffer<f64>,
    /// The same rules, indexed by left child, parent and right child.
    pairs_down: Buffer<f64>,
    /// The rules with a tag as a child, indexed by hook, tag and parent.
    hooks: Buffer<f64>,
    /// The same rules, indexed by hook, parent and tag.
    hooks_down: Buffer<f64>,
    /// For each tag, the total weight of its words.
    lexical_mass: Vec<f64>,
}

/// What one task found.
#[derive(Default)]
struct TaskResult {
    /// Each sentence's position and log probability, which is `None` if the sentence was declined.
    logprobs: Vec<(usize, Option<f64>)>,
    /// Expected uses of lexical and unary rules.
    uses: Vec<(u32, f64)>,
    /// The derivatives of the log-likelihood with respect to the weights in `pairs_down`, followed
    /// by those in `hooks`.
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

    /// The E-step over the sentences that this kernel can do, and the positions of those that it
    /// declined. Without `count`, only the log probabilities are computed.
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

    /// Whether this kernel can do a sentence. It leaves to the chart parser any sentence that has
    /// given tags, that is invalid and needs an error message, or for which memory is short.
    fn takes(&self, sentence: &Sentence, job: &Job) -> bool {
        let len = sentence.tokens.len();
        len <= MAX_TOKENS
            && len * len * self.placement.width <= MAX_CHART
            && memory::is_ample(len * len * self.placement.width * size_of::<f64>() * job.threads())
            && sentence.tags.is_empty()
            && sentence.brackets.iter().all(|&(start, end)| start < end && end <= len)
    }
}

/// Groups the sentences' positions into tasks. The longest sentences come first, so that the
/// threads finish at about the same time.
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
