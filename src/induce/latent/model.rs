//! A grammar in training: expected counts, their smoothing, and splitting and merging them.

use std::ops::Range;

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;

use super::corpus::{BaseRule, Corpus, TOP};
use crate::Result;
use crate::blocks::{Block, NO_CHILD, RUN, Run, numbers, numbers_mut, runs};
use crate::memory::require;
use crate::parallel::Job;
use crate::rows::Rows;

/// A subsymbol is split only if it has at least this many nodes.
pub const LEAST_TO_SPLIT: f32 = 50.0;
/// Stepwise EM trusts a batch as much as all before it if it has this many uses of a word. For a
/// rule, it takes one more use for each [`Run`] of its refinements.
const ENOUGH: f32 = 10.0;
/// Any smaller count is taken as zero.
const TINY: f32 = 1e-10;

/// The ways in which training departs from plain EM. With the default of all zeros, it does not.
#[derive(Clone, Copy, Debug, Default)]
pub struct Smoothing {
    /// For a rule with n nodes, the fraction `rules / (rules + n)` of its count is spread as if the
    /// subsymbols of its parent and children were independent.
    pub rules: f32,
    /// This fraction of the rest is spread in the same way. However common a rule is, it has more
    /// refinements than its nodes can settle.
    pub common_rules: f32,
    /// The pseudo-count with which a word's subtags are smoothed towards those of rare words.
    pub words: f32,
    /// A [`Run`] of a rule's counts is dropped for good if its sum is below this. For a rare rule
    /// the bound is scaled down, in proportion to the count that a run would have under an even
    /// split.
    pub drop: f32,
    /// The outside pass ignores a subsymbol at a node if its posterior there is below this.
    pub negligible: f32,
}

/// A subsymbol, as its category and its place there.
pub type Subsymbol = (usize, usize);

/// A refined rule.
#[derive(Clone, Copy, Debug)]
pub struct RefinedRule {
    /// The left side.
    pub parent: Subsymbol,
    /// The first of two children.
    pub left: Option<Subsymbol>,
    /// The last child.
    pub right: Subsymbol,
    /// Its expected uses in the training trees.
    pub count: f64,
}

impl RefinedRule {
    /// The refinement of `rule` whose parent and children are at these places.
    pub fn of(rule: &BaseRule, [a, b, c]: [usize; 3], count: f64) -> Self {
        let left = rule.left.map(|left| (left, b));
        Self { parent: (rule.parent, a), left, right: (rule.right, c), count }
    }
}

/// The subsymbols of one category.
#[derive(Clone, Debug, Default)]
pub struct Subsymbols {
    /// The path of each subsymbol, as in [`Lineage::path`](crate::grammar::latent::Lineage::path).
    pub paths: Vec<u32>,
    /// The expected count of each subsymbol.
    pub counts: Vec<Run>,
    /// The reciprocals of `counts`.
    pub scales: Vec<Run>,
    /// For a tag, each word's expected counts under the subtags, one vector after another.
    pub word_counts: Vec<Run>,
    /// For a tag, the distribution of subtags among its rare words.
    pub prior: Vec<Run>,
    /// For a tag, each word's probability under each subtag, scaled to sum to 1.
    pub emissions: Vec<Run>,
    /// For a tag, the log of each word's scale.
    pub log_scales: Vec<f32>,
}

impl Subsymbols {
    /// The length, in runs, of a vector over these subsymbols.
    #[inline(always)]
    pub fn runs(&self) -> usize {
        self.counts.len()
    }

    /// Each subsymbol's fraction of the category's count.
    fn shares(&self) -> Vec<Run> {
        let total: f32 = numbers(&self.counts).iter().sum();
        self.counts.iter().map(|&run| run * (1.0 / total)).collect()
    }

    /// The counts of a tag's words after a step of stepwise EM, from their counts in the batch.
    pub fn words_after_batch(&self, mut counts: Vec<Run>) -> Vec<Run> {
        let words = counts.chunks_mut(self.runs()).zip(self.word_counts.chunks(self.runs()));
        for (new, old) in words {
            let [seen, all] = [&*new, old].map(|word| word.iter().map(|run| run.sum()).sum());
            let (step, scale) = step_size(seen, all, ENOUGH);
            new.iter_mut()
                .zip(old)
                .for_each(|(new, &old)| *new = old * (1.0 - step) + *new * (step * scale));
        }
        counts
    }

    /// Sets the counts and emissions of a tag from the counts of its words.
    fn estimate_words(&mut self, smoothing: f32) {
        let width = self.runs();
        let size = |word: &[Run]| word.iter().map(|run| run.sum()).sum::<f32>().max(TINY);
        self.prior = vec![Run::ZERO; width];
        for word in self.word_counts.chunks(width) {
            // Every word contributes to the prior, and rarer words more, so that a tag without rare
            // words still has one.
            let vote = 1.0 / (size(word) * size(word).max(1.0));
            for at in 0..width {
                self.counts[at] += word[at];
                self.prior[at] += word[at] * vote;
            }
        }
        let votes = size(&self.prior);
        self.prior.iter_mut().for_each(|run| *run = *run * (1.0 / votes));

        let mut totals = vec![Run::ZERO; width];
        self.emissions.clear();
        for word in self.word_counts.chunks(width) {
            let kept = size(word) / (size(word) + smoothing);
            for at in 0..width {
                let count = (word[at] + self.prior[at] * smoothing) * kept;
                totals[at] += count;
                self.emissions.push(count);
            }
        }
        let scales = reciprocals(&totals);
        self.log_scales.clear();
        for word in self.emissions.chunks_mut(width) {
            word.iter_mut().zip(&scales).for_each(|(run, &scale)| *run = *run * scale);
            let sum = word.iter().map(|run| run.sum()).sum::<f32>().max(f32::MIN_POSITIVE);
            word.iter_mut().for_each(|run| *run = (*run * (1.0 / sum)).flushed(TINY));
            self.log_scales.push(sum.ln());
        }
    }
}

/// How far stepwise EM moves towards a batch that has `seen` of `all` the uses of a rule or a word,
/// and the factor that scales the batch's counts up to all. The step is half the way if the batch
/// has `enough` uses, and never less than the batch's share.
fn step_size(seen: f32, all: f32, enough: f32) -> (f32, f32) {
    match seen > TINY {
        true => ((seen / all).max(seen / (seen + enough)).min(1.0), all / seen),
        false => (0.0, 0.0),
    }
}

fn reciprocals(counts: &[Run]) -> Vec<Run> {
    let reciprocal = |count: f32| if count > TINY { 1.0 / count } else { 0.0 };
    counts.iter().map(|run| Run(run.0.map(reciprocal))).collect()
}

/// The expected counts of every refined rule and word.
#[derive(Clone, Debug)]
pub struct Model {
    /// The subsymbols of each category.
    pub subsymbols: Vec<Subsymbols>,
    /// The counts of the refinements of each of the corpus's rules.
    pub blocks: Vec<Block>,
    /// How it is smoothed.
    pub smoothing: Smoothing,
}

/// For each category and each of its old subsymbols, the range of new subsymbols that get its
/// counts.
type Mapping = Vec<Vec<Range<usize>>>;

impl Model {
    /// The plain counts, with one subsymbol for each category.
    pub fn new(corpus: &Corpus, smoothing: Smoothing) -> Self {
        let words =
            |words: &[(_, f64)]| words.iter().map(|word| NO_CHILD[0] * word.1 as f32).collect();
        let subsymbols = corpus.categories.iter().map(|category| (vec![1], words(&category.words)));
        let blocks = corpus.rules.iter().map(|rule| Block::new(1, [([0; 3], rule.count as f32)]));
        Self::from_counts(corpus, subsymbols, blocks.collect(), smoothing)
    }

    /// The model with these paths and word counts for each category, and these rule counts.
    pub fn from_counts(
        corpus: &Corpus,
        categories: impl Iterator<Item = (Vec<u32>, Vec<Run>)>,
        blocks: Vec<Block>,
        smoothing: Smoothing,
    ) -> Self {
        let new = |(paths, word_counts): (Vec<u32>, Vec<Run>)| {
            let counts = vec![Run::ZERO; runs(paths.len())];
            Subsymbols { paths, counts, word_counts, ..Subsymbols::default() }
        };
        let mut subsymbols: Vec<_> = categories.map(new).collect();
        for (rule, block) in corpus.rules.iter().zip(&blocks) {
            let counts = numbers_mut(&mut subsymbols[rule.parent].counts);
            for parent in 0..block.children.len() {
                let row = &block.weights[block.children.span(parent)];
                counts[parent] += row.iter().fold(Run::ZERO, |sum, &run| sum + run).sum();
            }
        }
        for category in &mut subsymbols {
            if !category.word_counts.is_empty() {
                category.estimate_words(smoothing.words);
            }
            category.scales = reciprocals(&category.counts);
        }
        Self { subsymbols, blocks, smoothing }
    }

    /// The number of subsymbols in all.
    pub fn size(&self) -> usize {
        self.subsymbols.iter().map(|category| category.paths.len()).sum()
    }

    /// The numbers of subsymbols of a rule's parent, left child and right child.
    pub fn dimensions(&self, rule: &BaseRule) -> [usize; 3] {
        let size = |category: usize| self.subsymbols[category].paths.len();
        [size(rule.parent), rule.left.map_or(1, size), size(rule.right)]
    }

    /// The smoothed counts of a rule, from the sums that [`Block::count`] made in `sums`, over all
    /// the trees or a batch of them.
    #[inline(always)]
    pub fn reestimated(
        &self,
        rule: &BaseRule,
        block: &Block,
        mut sums: Vec<Run>,
        is_batch: bool,
    ) -> Block {
        let shares = |category: usize| self.subsymbols[category].shares();
        let (parents, rights) = (shares(rule.parent), shares(rule.right));
        let lefts = rule.left.map_or(NO_CHILD.to_vec(), shares);
        let (parents, lefts, count) = (numbers(&parents), numbers(&lefts), rule.count as f32);
        let for_rarity = self.smoothing.rules / (self.smoothing.rules + count);
        let moved = for_rarity + (1.0 - for_rarity) * self.smoothing.common_rules;
        let even_share = count / self.dimensions(rule).iter().product::<usize>() as f32;
        let least = self.smoothing.drop * f32::min(even_share * RUN as f32, 1.0).min(count);
        let (step, scale) = if is_batch {
            let seen = sums.iter().zip(&block.weights).map(|(&sum, &weight)| (sum * weight).sum());
            step_size(seen.sum(), count, ENOUGH + sums.len() as f32)
        } else {
            (1.0, 1.0)
        };
        let (mut children, mut kept) = (Rows::default(), 0);
        for parent in 0..block.children.len() {
            for at in block.children.span(parent) {
                let pair = block.children.entries()[at];
                let independent = moved * count * parents[parent] * lefts[usize::from(pair.left)];
                let run = sums[at] * block.weights[at] * ((1.0 - moved) * scale)
                    + rights[usize::from(pair.right)] * independent;
                let run = run * step + block.weights[at] * (1.0 - step);
                if run.sum() > least {
                    children.add(pair);
                    sums[kept] = run.flushed(TINY);
                    kept += 1;
                }
            }
            children.end_row();
        }
        sums.truncate(kept);
        Block { children, weights: sums }
    }

    /// Splits in two each subsymbol that has `least` nodes. Also returns each new pair, as its
    /// category and the place of its first half.
    pub fn split(
        &self,
        corpus: &Corpus,
        least: f32,
        seed: u64,
        job: &Job,
    ) -> Result<(Self, Vec<(usize, usize)>)> {
        let (mut paths, mut mapping, mut pairs) = (Vec::new(), Mapping::new(), Vec::new());
        for (category, old) in self.subsymbols.iter().enumerate() {
            let (mut new, mut targets) = (Vec::new(), Vec::new());
            for (&path, &count) in old.paths.iter().zip(numbers(&old.counts)) {
                let first = new.len();
                if category != TOP && count >= least {
                    pairs.push((category, first));
                    new.extend([2 * path, 2 * path + 1]);
                } else {
                    new.push(path);
                }
                targets.push(first..new.len());
            }
            paths.push(new);
            mapping.push(targets);
        }
        // Each run becomes up to eight, and EM holds them twice.
        let runs: usize = self.blocks.iter().map(|block| block.weights.len()).sum();
        require(runs * 8 * 2 * (size_of::<Run>() + 4), "the next cycle of splitting")?;
        Ok((self.mapped(corpus, paths, &mapping, seed, job)?, pairs))
    }

    /// Joins each listed subsymbol, given as (category, place), with the one after it.
    pub fn merged(&self, corpus: &Corpus, pairs: &[(usize, usize)], job: &Job) -> Result<Self> {
        let mut joins: Vec<_> =
            self.subsymbols.iter().map(|old| vec![false; old.paths.len()]).collect();
        pairs.iter().for_each(|&(category, first)| joins[category][first + 1] = true);
        let (mut paths, mut mapping) = (Vec::new(), Mapping::new());
        for (old, joins) in self.subsymbols.iter().zip(joins) {
            let (mut new, mut targets) = (Vec::new(), Vec::new());
            for (&path, joins) in old.paths.iter().zip(joins) {
                new.truncate(new.len() - usize::from(joins));
                new.push(path >> u32::from(joins));
                targets.push(new.len() - 1..new.len());
            }
            paths.push(new);
            mapping.push(targets);
        }
        self.mapped(corpus, paths, &mapping, 0, job)
    }

    /// The same counts under new subsymbols. A count that goes to several is divided among them at
    /// random.
    fn mapped(
        &self,
        corpus: &Corpus,
        paths: Vec<Vec<u32>>,
        mapping: &Mapping,
        seed: u64,
        job: &Job,
    ) -> Result<Self> {
        let sharer = |stream: usize| Sharer::new(seed ^ ((stream as u64) << 32));
        let block = |dense: &mut Vec<f32>, number: usize| {
            let (rule, mut sharer) = (&corpus.rules[number], sharer(number));
            let (lefts, rights) =
                (rule.left.map_or(1, |left| paths[left].len()), paths[rule.right].len());
            let parents = paths[rule.parent].len();
            dense.clear();
            dense.resize(parents * lefts * rights, 0.0);
            self.blocks[number].entries(|[a, b, c], count| {
                let (a, c) = (mapping[rule.parent][a].clone(), mapping[rule.right][c].clone());
                let b = rule.left.map_or(0..1, |left| mapping[left][b].clone());
                let mut shares = sharer.shares(count, a.len() * b.len() * c.len()).iter();
                for row in a.flat_map(|a| b.clone().map(move |b| (a * lefts + b) * rights)) {
                    dense[row..][c.clone()]
                        .iter_mut()
                        .zip(&mut shares)
                        .for_each(|(cell, share)| *cell += share);
                }
            });
            let entries = dense.chunks(rights).enumerate().flat_map(|(row, counts)| {
                let (a, b) = (row / lefts, row % lefts);
                let counts = counts.iter().enumerate().filter(|(_, count)| **count > 0.0);
                counts.map(move |(c, &count)| ([a, b, c], count))
            });
            Ok(Block::new(parents, entries))
        };
        let blocks = job.map(corpus.rules.len(), Vec::new, block)?;
        let categories = paths.into_iter().enumerate().map(|(category, paths)| {
            let (old, width) = (&self.subsymbols[category], runs(paths.len()));
            let mut sharer = sharer(corpus.rules.len() + category);
            let mut words = vec![Run::ZERO; old.word_counts.len() / old.runs() * width];
            for (new, old) in words.chunks_mut(width).zip(old.word_counts.chunks(old.runs())) {
                for (targets, count) in mapping[category].iter().zip(numbers(old)) {
                    let cells = numbers_mut(new)[targets.clone()].iter_mut();
                    cells
                        .zip(sharer.shares(*count, targets.len()))
                        .for_each(|(cell, share)| *cell += share);
                }
            }
            (paths, words)
        });
        Ok(Self::from_counts(corpus, categories, blocks, self.smoothing))
    }
}

/// Divides counts at random. EM is slow to move away from an even split, especially where the
/// halves differ only several levels further down, so the shares are far from even.
struct Sharer {
    rng: Pcg64,
    shares: [f32; 8],
}

impl Sharer {
    fn new(seed: u64) -> Self {
        Self { rng: Pcg64::seed_from_u64(seed), shares: [0.0; 8] }
    }

    /// Up to eight numbers that sum to `count`.
    fn shares(&mut self, count: f32, parts: usize) -> &[f32] {
        let shares = &mut self.shares[..parts];
        shares.fill_with(|| self.rng.random::<f32>());
        shares.iter_mut().for_each(|share| *share = 0.02 + *share * *share * *share);
        let scale = count / shares.iter().sum::<f32>();
        shares.iter_mut().for_each(|share| *share *= scale);
        shares
    }
}
