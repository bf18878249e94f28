//! EM over fixed trees, and the loss in likelihood from merging a pair of subsymbols.
//!
//! The trees are given, so the only sums are over subsymbols. For a node whose rule is A → B C,
//! with a, b and c ranging over the subsymbols of those:
//!
//! ```text
//! inside[node][a]   = Σ_b,c P(a → b c) inside[left][b] inside[right][c]
//! outside[left][b]  = Σ_a,c P(a → b c) outside[node][a] inside[right][c]     and so for right
//! count(a → b c)   += P(a → b c) outside[node][a] inside[left][b] inside[right][c]
//! ```
//!
//! A tag's inside vector is its word's probability under each subtag. A rule's
//! [`Block`](crate::blocks::Block) holds counts, and P is a count divided by that of a.
//!
//! The trees are processed in waves. First the threads divide a wave's trees among them, and
//! compute each node's inside and outside vectors. Then they divide the rules, and each rule's
//! counts are summed over its own nodes in order. So no thread needs its own copy of the counts,
//! and no sum depends on the number of threads.
//!
//! A large corpus is not read whole in each iteration. Stepwise EM (Liang and Klein 2009) reads one
//! batch of waves, and moves each rule's counts part of the way to what that batch suggests.
//!
//! An inside vector is scaled to sum to 1, and an outside vector so that the product of the two is
//! the node's posterior times the tree's weight.

use std::sync::Mutex;

use super::corpus::{Corpus, NONE, Node, Occurrence, Task, WAVE};
use super::model::Model;
use crate::Result;
use crate::blocks::{NO_CHILD, Run, numbers};
use crate::parallel::{Job, lock};
use crate::simd::{InstructionSet, Kernel, prefetch};

/// An inside weight below this fraction of its node's total is set to zero.
const TINY: f32 = 1e-12;
/// If a rule has more nodes than this in a wave, they are summed separately first and then added to
/// the total, which loses fewer digits in `f32`.
const MANY: usize = 64;

/// The waves in a batch of stepwise EM, which is about a quarter of a million words.
const BATCH: usize = 10;

/// A rule's nodes lie far apart, so their vectors are fetched this many nodes ahead.
const AHEAD: usize = 6;

/// The vectors of the nodes of one task.
#[derive(Default)]
struct Vectors {
    /// Where each node's vectors begin, and where the last one's end.
    starts: Vec<u32>,
    inside: Vec<Run>,
    /// The outside vectors. Once a node is done, its vector is replaced by what counting needs. For
    /// a tag that is the posterior. For a phrase it is the outside weights, multiplied by the same
    /// scales as its inside weights were.
    outside: Vec<Run>,
    /// For each phrase, the factor that made its inside weights sum to 1.
    scales: Vec<f32>,
    scratch: Vec<Run>,
}

impl Vectors {
    #[inline(always)]
    fn span(starts: &[u32], node: u32) -> std::ops::Range<usize> {
        starts[node as usize] as usize..starts[node as usize + 1] as usize
    }

    #[inline(always)]
    fn children<'a>(starts: &[u32], inside: &'a [Run], node: Node) -> [&'a [Run]; 2] {
        let left =
            if node.left == NONE { NO_CHILD } else { &inside[Self::span(starts, node.left)] };
        [left, &inside[Self::span(starts, node.right)]]
    }

    #[inline(always)]
    fn prefetch(&self, occurrence: &Occurrence) {
        prefetch(&self.outside, self.starts[occurrence.at as usize] as usize);
        if occurrence.node.right != NONE {
            // The left child comes just before its parent.
            prefetch(&self.inside, self.starts[occurrence.at as usize] as usize - 1);
            prefetch(&self.inside, self.starts[occurrence.node.right as usize] as usize);
        }
    }

    /// Fills the vectors, and returns the task's log-likelihood. `visit` gets each node's category,
    /// inside vector, outside vector and weight.
    #[inline(always)]
    fn fill(
        &mut self,
        model: &Model,
        task: &Task,
        least: f32,
        mut visit: impl FnMut(usize, &[Run], &[Run], f32),
    ) -> f64 {
        let mut end = 0;
        self.starts.clear();
        self.starts.push(0);
        self.starts.extend(task.nodes.iter().map(|node| {
            end += model.subsymbols[node.category as usize].runs() as u32;
            end
        }));
        for vectors in [&mut self.inside, &mut self.outside] {
            vectors.resize(vectors.len().max(end as usize), Run::ZERO);
            bytemuck::fill_zeroes(&mut vectors[..end as usize]);
        }
        self.scales.resize(task.nodes.len(), 0.0);
        let mut likelihood = 0.0;
        for (nodes, weight) in &task.trees {
            let (mut logs, mut product) = (0.0, 1.0_f64);
            for at in nodes.clone() {
                let (log, factor) = self.inside(model, task.nodes[at], at as u32);
                (logs, product) = (logs + f64::from(log), product * f64::from(factor));
                if product < 1e-200 {
                    (logs, product) = (logs + product.ln(), 1.0);
                }
            }
            // Very rarely, dropping small weights leaves a tree without a derivation. It then
            // contributes no counts.
            if logs.is_finite() {
                likelihood += f64::from(*weight) * (logs + product.ln());
                self.outside[self.starts[nodes.end - 1] as usize].0[0] = *weight;
                for at in nodes.clone().rev() {
                    let (node, own) = (task.nodes[at], Self::span(&self.starts, at as u32));
                    visit(
                        node.category as usize,
                        &self.inside[own.clone()],
                        &self.outside[own],
                        *weight,
                    );
                    self.outside(model, node, at as u32, least * weight);
                }
            }
        }
        likelihood
    }

    /// Computes a node's inside vector. Returns the scale that was divided out of it, as a
    /// logarithm and a factor, from which the tree's probability is recovered.
    #[inline(always)]
    fn inside(&mut self, model: &Model, node: Node, at: u32) -> (f32, f32) {
        let (category, span) =
            (&model.subsymbols[node.category as usize], Self::span(&self.starts, at));
        let (below, own) = self.inside[..span.end].split_at_mut(span.start);
        if node.right == NONE {
            let word = node.choice as usize;
            for at in 0..own.len() {
                own[at] = category.emissions[word * own.len() + at];
            }
            return (category.log_scales[word], 1.0);
        }
        let [left, right] = Self::children(&self.starts, below, node);
        model.blocks[node.choice as usize].inside(left, right, 1.0, own);
        let mut sum = Run::ZERO;
        for at in 0..own.len() {
            own[at] = own[at] * category.scales[at];
            sum += own[at];
        }
        let sum = sum.sum();
        let scale = if sum > 1e-30 { 1.0 / sum } else { 0.0 };
        for own in own {
            *own = (*own * scale).flushed(TINY);
        }
        self.scales[at as usize] = scale;
        (0.0, if scale > 0.0 { sum } else { 0.0 })
    }

    #[inline(always)]
    fn outside(&mut self, model: &Model, node: Node, at: u32, least: f32) {
        let span = Self::span(&self.starts, at);
        let (below, own) = self.outside[..span.end].split_at_mut(span.start);
        let inside = &self.inside[span];
        if node.right == NONE {
            for at in 0..own.len() {
                own[at] = own[at] * inside[at];
            }
            return;
        }
        let scales = &model.subsymbols[node.category as usize].scales;
        let scale = self.scales[at as usize];
        for at in 0..own.len() {
            own[at] = (own[at] * scales[at] * scale).where_at_least(own[at] * inside[at], least);
        }
        // The right child comes first in the array.
        let right = Self::span(&self.starts, node.right);
        let (before, after) = below.split_at_mut(right.end);
        let mut unused = [Run::ZERO];
        let left = match node.left {
            NONE => &mut unused[..],
            left => &mut after[self.starts[left as usize] as usize - right.end..],
        };
        let children = Self::children(&self.starts, &self.inside, node);
        let block = &model.blocks[node.choice as usize];
        block.outside(own, 1.0, children, [left, &mut before[right]], &mut self.scratch);
    }
}

/// Runs EM on one corpus, and keeps its memory from one iteration to the next.
pub struct Trainer<'a> {
    corpus: &'a Corpus,
    simd: InstructionSet,
    vectors: Vec<Mutex<Vectors>>,
    job: &'a Job<'a>,
}

impl<'a> Trainer<'a> {
    /// A trainer on these trees.
    pub fn new(corpus: &'a Corpus, job: &'a Job<'a>) -> Result<Self> {
        let vectors = (0..WAVE).map(|_| Mutex::default()).collect();
        Ok(Self { corpus, simd: InstructionSet::chosen()?, vectors, job })
    }

    /// How many batches the trees make. Fewer than four would save little, so up to a million words
    /// are one batch.
    pub fn batches(&self) -> usize {
        Some(self.corpus.waves.len() / BATCH).filter(|&batches| batches >= 4).unwrap_or(1)
    }

    /// One iteration on one of so many batches of the trees: the next model, and the log-likelihood
    /// of all the trees under this one, as far as the batch tells it.
    pub fn step(&self, model: &Model, batch: usize, batches: usize) -> Result<(Model, f64)> {
        let Self { corpus, simd, job, .. } = *self;
        let rules = model.blocks.iter().map(|block| block.weights.len());
        let sizes = rules.chain(model.subsymbols.iter().map(|tag| tag.word_counts.len()));
        let sums: Vec<_> = sizes.map(|size| Mutex::new(vec![Run::ZERO; size])).collect();
        let mut likelihood = 0.0;
        let waves = corpus.tasks.chunks(WAVE).zip(&corpus.waves);
        for (tasks, occurrences) in waves.skip(batch).step_by(batches) {
            let fill = |(): &mut (), task: usize| {
                let mut vectors = lock(&self.vectors[task]);
                Ok(simd.run_narrow(Kernel(
                    #[inline(always)]
                    || {
                        vectors.fill(
                            model,
                            &tasks[task],
                            model.smoothing.negligible,
                            |_, _, _, _| (),
                        )
                    },
                )))
            };
            likelihood += job.map(tasks.len(), || (), fill)?.into_iter().sum::<f64>();
            let vectors: Vec<_> = self.vectors.iter().map(lock).collect();
            let count = |apart: &mut Vec<Run>, part: usize| {
                for row in
                    (part..sums.len()).step_by(WAVE).filter(|&row| !occurrences[row].is_empty())
                {
                    let (nodes, mut sums) = (&occurrences[row], lock(&sums[row]));
                    apart.clear();
                    apart.resize(if nodes.len() > MANY { sums.len() } else { 0 }, Run::ZERO);
                    let target = if apart.is_empty() { &mut sums[..] } else { &mut apart[..] };
                    simd.run_narrow(Kernel(
                        #[inline(always)]
                        || {
                            for at in 0..nodes.len() {
                                if let Some(later) = nodes.get(at + AHEAD) {
                                    vectors[later.task as usize].prefetch(later);
                                }
                                count_node(
                                    model,
                                    &vectors[nodes[at].task as usize],
                                    &nodes[at],
                                    target,
                                );
                            }
                        },
                    ));
                    (0..apart.len()).for_each(|at| sums[at] += apart[at]);
                }
                Ok(())
            };
            job.map(WAVE, Vec::new, count)?;
        }
        let take = |row: usize| std::mem::take(&mut *lock(&sums[row]));
        let reestimate = |(): &mut (), part: usize| {
            let rules = corpus.rules.iter().enumerate().skip(part * MANY).take(MANY);
            let block =
                |(at, rule)| model.reestimated(rule, &model.blocks[at], take(at), batches > 1);
            Ok(rules.map(block).collect::<Vec<_>>())
        };
        let blocks = job.map(corpus.rules.len().div_ceil(MANY), || (), reestimate)?;
        let categories = model.subsymbols.iter().enumerate();
        let categories = categories.map(|(at, old)| {
            let counts = take(corpus.rules.len() + at);
            (old.paths.clone(), if batches > 1 { old.words_after_batch(counts) } else { counts })
        });
        let likelihood = likelihood * corpus.waves.len() as f64
            / (corpus.waves.len() - batch).div_ceil(batches) as f64;
        let blocks = blocks.into_iter().flatten().collect();
        Ok((Model::from_counts(corpus, categories, blocks, model.smoothing), likelihood))
    }

    /// For each pair of subsymbols, given as (category, place of the first), an estimate of the
    /// log-likelihood that merging them would lose. It is the sum, over the category's nodes, of
    /// the loss from merging them at that node alone. `pairs` must be sorted.
    pub fn merge_losses(&self, model: &Model, pairs: &[(usize, usize)]) -> Result<Vec<f64>> {
        let first_pair = |category| pairs.partition_point(|pair| pair.0 < category);
        let starts: Vec<_> = (0..=model.subsymbols.len()).map(first_pair).collect();
        let of_task = |vectors: &mut Vectors, task: usize| {
            let mut losses = vec![0.0; pairs.len()];
            let mut visit = |category: usize, inside: &[Run], outside: &[Run], weight: f32| {
                let counts = numbers(&model.subsymbols[category].counts);
                for pair in starts[category]..starts[category + 1] {
                    let two =
                        |vector: &[f32]| [0, 1].map(|at| f64::from(vector[pairs[pair].1 + at]));
                    let ([i, j], [o, p], [m, n]) =
                        (two(numbers(inside)), two(numbers(outside)), two(counts));
                    let joined = (m * i + n * j) / (m + n).max(f64::MIN_POSITIVE) * (o + p);
                    let change = (joined - i * o - j * p) / f64::from(weight);
                    losses[pair] -= f64::from(weight) * change.max(-1.0 + 1e-7).ln_1p();
                }
            };
            self.simd.run_narrow(Kernel(
                #[inline(always)]
                || vectors.fill(model, &self.corpus.tasks[task], 0.0, &mut visit),
            ));
            Ok(losses)
        };
        let mut losses = vec![0.0; pairs.len()];
        let add = |part: Vec<f64>| {
            losses.iter_mut().zip(part).for_each(|(loss, part)| *loss += part);
            Ok(())
        };
        self.job.stream(self.corpus.tasks.len(), 4, Vectors::default, of_task, add)?;
        Ok(losses)
    }
}

#[inline(always)]
fn count_node(
    model: &Model,
    vectors: &Vectors,
    &Occurrence { node, at, .. }: &Occurrence,
    sums: &mut [Run],
) {
    let own = &vectors.outside[Vectors::span(&vectors.starts, at)];
    if node.right == NONE {
        for at in 0..own.len() {
            sums[node.choice as usize * own.len() + at] += own[at];
        }
    } else {
        let children = Vectors::children(&vectors.starts, &vectors.inside, node);
        model.blocks[node.choice as usize].count(own, children, sums);
    }
}
