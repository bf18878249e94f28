//! Training against enumeration: every assignment of subsymbols to the nodes of small trees.

use std::collections::BTreeMap;
use std::sync::Arc;

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;

use super::corpus::{Corpus, NONE, Node};
use super::em::Trainer;
use super::model::{Model, Smoothing};
use crate::Treebank;
use crate::blocks::numbers;
use crate::induce::mle;
use crate::parallel::Job;
use crate::tree::{Builder, Names};

/// Random trees of up to three words, under a root.
fn corpus(job: &Job) -> Corpus {
    fn grow(words: usize, trees: &mut Builder, names: &mut Names, rng: &mut Pcg64) {
        let is_tag = words == 1 && rng.random_bool(0.85);
        let label = [["A", "B"], ["x", "y"]][usize::from(is_tag)][rng.random_range(0..2)];
        trees.open(names.strings.intern(label));
        if is_tag {
            trees.word(names.strings.intern(["p", "q", "r"][rng.random_range(0..3)]));
        } else {
            let left = rng.random_range(1..words.max(2));
            [left, words - left]
                .into_iter()
                .filter(|&n| n > 0)
                .for_each(|n| grow(n, trees, names, rng));
        }
        trees.close();
    }
    let (mut trees, mut names, mut rng) =
        (Builder::default(), Names::default(), Pcg64::seed_from_u64(1));
    for _ in 0..90 {
        trees.open(names.strings.intern("ROOT"));
        grow(rng.random_range(1..=3), &mut trees, &mut names, &mut rng);
        trees.close();
    }
    let bank = Treebank::new(Arc::new(names), trees.finish(), Vec::new());
    Corpus::new(&mle(&bank, job).unwrap(), &[(&bank, 1.0), (&bank, 0.5)], &[], job).unwrap()
}

/// A count of a rule (false, rule, a, b, c) or of a word (true, tag, subtag, word, 0).
type Key = (bool, usize, [usize; 3]);

fn counts(model: &Model) -> BTreeMap<Key, f64> {
    let mut counts = BTreeMap::new();
    for (rule, block) in model.blocks.iter().enumerate() {
        block.entries(|at, count| _ = counts.insert((false, rule, at), f64::from(count)));
    }
    for (tag, it) in model.subsymbols.iter().enumerate() {
        for (word, row) in it.word_counts.chunks(it.runs()).enumerate() {
            let row = numbers(row).iter().enumerate().filter(|(_, count)| **count > 0.0);
            counts.extend(row.map(|(a, &count)| ((true, tag, [a, word, 0]), f64::from(count))));
        }
    }
    counts
}

struct Enumeration<'a> {
    model: &'a Model,
    counts: BTreeMap<Key, f64>,
    nodes: &'a [Node],
    first: usize,
}

impl Enumeration<'_> {
    fn assignments(&self) -> impl Iterator<Item = Vec<usize>> {
        let size = |node: &Node| self.model.subsymbols[node.category as usize].paths.len();
        let sizes: Vec<_> = self.nodes.iter().map(size).collect();
        (0..sizes.iter().product()).map(move |mut number: usize| {
            sizes.iter().map(|size| (number % size, number /= size).0).collect()
        })
    }

    fn key(&self, at: usize, own: usize, assigned: &[usize]) -> Key {
        let node = self.nodes[at];
        let of = |child: u32| if child == NONE { 0 } else { assigned[child as usize - self.first] };
        match node.right {
            NONE => (true, node.category as usize, [own, node.choice as usize, 0]),
            _ => (false, node.choice as usize, [own, of(node.left), of(node.right)]),
        }
    }

    fn total(&self, at: usize, own: usize) -> f64 {
        numbers(&self.model.subsymbols[self.nodes[at].category as usize].counts)[own].into()
    }

    /// The probability of an assignment, with one node's pair from `first` on merged.
    fn prob(&self, assigned: &[usize], merged: Option<(usize, usize)>) -> f64 {
        let of_node = |at: usize| {
            let own = match merged {
                Some((node, first)) if node == at && (first..first + 2).contains(&assigned[at]) => {
                    first..first + 2
                }
                _ => assigned[at]..assigned[at] + 1,
            };
            let count = |own| self.counts.get(&self.key(at, own, assigned)).copied().unwrap_or(0.0);
            own.clone().map(count).sum::<f64>() / own.map(|own| self.total(at, own)).sum::<f64>()
        };
        (0..self.nodes.len()).map(of_node).product()
    }
}

#[test]
fn the_e_step_and_the_merge_loss_equal_enumeration() {
    let job = Job::new(Some(2));
    let corpus = corpus(&job);
    let trainer = Trainer::new(&corpus, &job).unwrap();
    let (mut model, pairs) =
        Model::new(&corpus, Smoothing::default()).split(&corpus, 20.0, 3, &job).unwrap();
    for _ in 0..12 {
        model = trainer.step(&model, 0, 1).unwrap().0;
    }
    assert_eq!(pairs.len(), 4);
    let (mut likelihood, mut expected, mut losses) =
        (0.0, BTreeMap::<Key, f64>::new(), vec![0.0; pairs.len()]);
    for (task, (nodes, weight)) in
        corpus.tasks.iter().flat_map(|task| task.trees.iter().map(move |tree| (task, tree)))
    {
        let tree = Enumeration {
            model: &model,
            counts: counts(&model),
            nodes: &task.nodes[nodes.clone()],
            first: nodes.start,
        };
        let total =
            |merged| tree.assignments().map(|assigned| tree.prob(&assigned, merged)).sum::<f64>();
        let (whole, weight) = (total(None), f64::from(*weight));
        likelihood += weight * whole.ln();
        for assigned in tree.assignments() {
            let share = weight * tree.prob(&assigned, None) / whole;
            (0..nodes.len()).for_each(|at| {
                *expected.entry(tree.key(at, assigned[at], &assigned)).or_default() += share
            });
        }
        for (at, node) in tree.nodes.iter().enumerate() {
            for (loss, pair) in
                losses.iter_mut().zip(&pairs).filter(|(_, pair)| pair.0 == node.category as usize)
            {
                *loss -= weight * (total(Some((at, pair.1))) / whole).ln();
            }
        }
    }
    let (next, found) = trainer.step(&model, 0, 1).unwrap();
    assert!((found - likelihood).abs() < 1e-5 * likelihood.abs(), "{found} {likelihood}");
    let found = counts(&next);
    for (key, count) in expected {
        assert!((found.get(&key).unwrap_or(&0.0) - count).abs() < 1e-3, "{key:?}");
    }
    assert!(losses.iter().any(|&loss| loss > 0.1));
    for (found, loss) in trainer.merge_losses(&model, &pairs).unwrap().into_iter().zip(losses) {
        assert!((found - loss).abs() < 1e-3, "{found} {loss}");
    }
}

#[test]
fn without_smoothing_the_likelihood_never_falls() {
    let job = Job::new(Some(1));
    let corpus = corpus(&job);
    let trainer = Trainer::new(&corpus, &job).unwrap();
    let mut model = Model::new(&corpus, Smoothing::default());
    let start = trainer.step(&model, 0, 1).unwrap().1;
    let mut last = start;
    for cycle in 0..4 {
        (model, last) = (model.split(&corpus, 20.0, cycle, &job).unwrap().0, f64::NEG_INFINITY);
        for _ in 0..20 {
            let (next, likelihood) = trainer.step(&model, 0, 1).unwrap();
            assert!(likelihood > last - 1e-3, "{last} fell to {likelihood}");
            (model, last) = (next, likelihood);
        }
    }
    assert!(last > start + 10.0);
}
