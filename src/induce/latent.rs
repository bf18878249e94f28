//! Latent annotations, learned by splitting and merging symbols (Petrov et al. 2006).
//!
//! A cycle splits each symbol in two, runs EM over the training trees to learn how the halves
//! differ, and merges back the half of the splits that raise the likelihood least. Grammars trained
//! from different seeds make different mistakes, so several can be joined as an ensemble (Petrov
//! 2010).
//!
//! `corpus` numbers the trees' rules, `model` holds the counts and splits and merges them, and `em`
//! is the kernel, which runs as `recipe` says. `thinning` drops the rarest rules or has `pooling` join
//! them, and `assembly` and `lexicon` build the finished grammar.

mod assembly;
mod corpus;
mod em;
mod lexicon;
mod model;
mod pooling;
mod recipe;
#[cfg(test)]
mod tests;
mod thinning;

use crate::blocks::{RUN, Run};
use corpus::{Corpus, TOP};
use em::Trainer;
use model::{LEAST_TO_SPLIT, Model};
use recipe::Recipe;
use thinning::Member;
pub use thinning::pools;

use crate::entropy::spectral_radius;
use crate::grammar::Rule;
use crate::parallel::Job;
use crate::{Error, Grammar, Result, Treebank, memory};

/// The most cycles. Gains end at about six, and each costs some four times the one before.
pub const MAX_CYCLES: usize = 12;
/// The most members of an ensemble.
pub const MAX_ENSEMBLE: usize = 32;

/// The last iterations of all read every tree, and not a batch, so that rare rules are fitted too.
const WHOLE_ITERATIONS: usize = 3;
/// The fraction of a cycle's splits that is merged back.
const MERGED: f64 = 0.5;

/// How to train.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// The number of cycles of splitting and merging. With 0, the base grammar is only put into the
    /// form of a latent grammar.
    pub cycles: usize,
    /// The number of members. Each takes the seed after that of the one before.
    pub ensemble: usize,
    /// The seed of the first member.
    pub seed: u64,
    /// Rules whose expected count in the training trees is below this are left out of the finished
    /// grammar, or pooled if it is above 1. By default the threshold depends on the treebank, and is
    /// lower for a smaller one.
    pub least_count: Option<f32>,
    /// Counts to add to rules of the base grammar's symbols, beyond those in the trees.
    pub unseen: &'a [Rule],
    /// A function that is called after each EM iteration, on the calling thread.
    pub observer: Option<&'a (dyn Fn(Progress) -> Result<()> + Sync)>,
}

impl Options<'_> {
    /// The nodes that a subsymbol needs to be split. Splitting a rarer one would only give rules
    /// that are pooled again.
    fn least_to_split(&self) -> f32 {
        LEAST_TO_SPLIT.max(5.0 * self.least_count.unwrap_or_default())
    }
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self { cycles: 0, ensemble: 1, seed: 0, least_count: None, unseen: &[], observer: None }
    }
}

/// The state of training after an EM iteration.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    /// Iterations done so far.
    pub done: usize,
    /// Iterations in all.
    pub total: usize,
    /// The member in training, from 1.
    pub member: usize,
    /// Its cycle, from 1.
    pub cycle: usize,
    /// Its number of symbols.
    pub symbols: usize,
    /// The log-likelihood of the trees per word, in nats.
    pub log_likelihood: f64,
}

/// Trains a latent grammar on weighted trees, which must be binarized and have each word alone
/// under a tag. `base` has their labels as its symbols, and supplies the words, the classes and
/// P(word | tag).
pub fn refine(
    base: &Grammar,
    trees: &[(&Treebank, f64)],
    options: &Options,
    job: &Job,
) -> Result<Grammar> {
    let Options { cycles, ensemble, .. } = *options;
    if cycles > MAX_CYCLES || ensemble > MAX_ENSEMBLE {
        let limits =
            format!("training takes up to {MAX_CYCLES} cycles and {MAX_ENSEMBLE} grammars");
        return Err(Error::Limit(limits));
    }
    if ensemble == 0 || (ensemble > 1 && cycles == 0) {
        let error = Error::Input(format!(
            "cannot train an ensemble of {ensemble} grammars with {cycles} cycles"
        ));
        return Err(error.with_remedy(
            "give cycles= and ensemble= from 1",
            "give --cycles and --ensemble from 1",
        ));
    }
    let corpus = Corpus::new(base, trees, options.unseen, job)?;
    memory::require(expected_bytes(&corpus, options), &format!("{cycles} cycles on these trees"))?;
    let trainer = Trainer::new(&corpus, job)?;
    let is_pooled = options.least_count.is_some_and(|least| pools(least.into()));
    let recipe = Recipe::of(base, is_pooled || trainer.batches() > 1);
    let mut members = Vec::new();
    for member in 0..ensemble {
        let model = train(&corpus, &trainer, recipe, member, options, job)?;
        members.push(Member::new(&corpus, &model, options.least_count));
        if !members[member].rules.iter().any(|rule| rule.parent.0 == TOP) {
            let error = Error::Input(format!(
                "the rules that are expected {} times or more derive no tree",
                options.least_count.unwrap_or_default()
            ));
            return Err(error.with_remedy("give a lower least_count=", "give more trees"));
        }
    }
    let grammar = assembly::assemble(base, &corpus, &members, recipe.smoothing.words, job)?;
    if spectral_radius(&grammar, job)? >= 1.0 {
        let error = Error::Grammar("the trained grammar loses mass to endless trees".into());
        return Err(error.with_remedy("try another seed=", "try another --seed"));
    }
    Ok(grammar)
}

fn train(
    corpus: &Corpus,
    trainer: &Trainer,
    Recipe { iterations, smoothing }: Recipe,
    member: usize,
    options: &Options,
    job: &Job,
) -> Result<Model> {
    let per_member = options.cycles * iterations.iter().sum::<usize>();
    let (mut done, total) = (member * per_member, options.ensemble * per_member);
    let seed = options.seed.wrapping_add(member as u64).wrapping_mul(MAX_CYCLES as u64 + 1);
    let mut model = Model::new(corpus, smoothing);
    for cycle in 1..=options.cycles {
        let mut iterate = |mut model: Model, iterations: usize| {
            for _ in 0..iterations {
                let likelihood;
                let is_late = (member + 1) * per_member - done <= WHOLE_ITERATIONS;
                let batches = if is_late { 1 } else { trainer.batches() };
                (model, likelihood) = trainer.step(&model, done % per_member % batches, batches)?;
                done += 1;
                let (symbols, log_likelihood) = (model.size(), likelihood / corpus.words());
                let progress =
                    Progress { done, total, member: member + 1, cycle, symbols, log_likelihood };
                options.observer.map_or(Ok(()), |observer| observer(progress))?;
            }
            Ok::<_, Error>(model)
        };
        let (split, pairs) =
            model.split(corpus, options.least_to_split(), seed.wrapping_add(cycle as u64), job)?;
        model = iterate(split, iterations[0])?;
        let mut losses: Vec<_> =
            trainer.merge_losses(&model, &pairs)?.into_iter().zip(pairs).collect();
        losses.sort_by(|a, b| a.0.total_cmp(&b.0));
        losses.truncate((losses.len() as f64 * MERGED) as usize);
        let pairs: Vec<_> = losses.into_iter().map(|(_, pair)| pair).collect();
        model = iterate(model.merged(corpus, &pairs, job)?, iterations[1])?;
    }
    Ok(model)
}

/// An estimate of the memory of the last cycle, assuming that the commonest symbols keep most of
/// their splits.
fn expected_bytes(corpus: &Corpus, options: &Options) -> usize {
    let most = 2.0 * 1.7_f64.powi(options.cycles as i32 - 1);
    let size = |category: usize| {
        (corpus.categories[category].count / f64::from(options.least_to_split())).min(most).max(1.0)
    };
    let runs = |category: usize| (size(category) / RUN as f64).ceil();
    let rules = corpus
        .rules
        .iter()
        .map(|rule| size(rule.parent) * rule.left.map_or(1.0, size) * runs(rule.right));
    let words =
        corpus.categories.iter().enumerate().map(|(at, tag)| tag.words.len() as f64 * runs(at));
    // EM holds each rule's weights and their sums. Words also need their emissions.
    ((2.0 * rules.sum::<f64>() + 4.0 * words.sum::<f64>()) * (size_of::<Run>() + 4) as f64) as usize
}
