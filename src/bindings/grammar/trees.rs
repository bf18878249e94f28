//! Sampling trees from a grammar, and scoring them.

use std::sync::{Arc, Mutex};

use pyo3::prelude::*;

use super::PyGrammar;
use crate::bindings::support::run;
use crate::bindings::tree::PyTree;
use crate::grammar::TreeScorer;
use crate::parallel::lock;
use crate::sample::{MAX_RULES, Sampler};
use crate::{Grammar, Result};

#[pyclass(frozen, name = "Sampler", module = "pcfgrs._core")]
struct PySampler(Arc<Grammar>, Sampler);

#[pymethods]
impl PySampler {
    #[classattr]
    const MAX_RULES: usize = MAX_RULES;

    #[new]
    fn new(py: Python<'_>, grammar: &PyGrammar) -> PyResult<Self> {
        let sampler = run(py, Some(1), None, |job| Sampler::checked(&grammar.0, job))?;
        Ok(Self(Arc::clone(&grammar.0), sampler))
    }

    /// The trees numbered `first..end` in the sequence that `seed` gives. Also returns the number
    /// of draws that grew too large and were made again, and the bytes that the trees take.
    fn trees(
        &self,
        py: Python<'_>,
        seed: u64,
        first: u64,
        end: u64,
        max_words: Option<usize>,
        threads: Option<usize>,
    ) -> PyResult<(Vec<PyTree>, usize, usize)> {
        let max_words = max_words.unwrap_or(usize::MAX);
        let samples =
            run(py, threads, None, |job| self.1.trees(&self.0, seed, first..end, max_words, job))?;
        Ok((
            samples.trees.into_iter().map(|tree| PyTree(self.0.parts.join(tree))).collect(),
            samples.oversized,
            samples.bytes,
        ))
    }
}

#[pyclass(frozen, name = "TreeScorer", module = "pcfgrs._core")]
struct PyTreeScorer {
    own: Scored,
    /// A start that stands for several refined symbols needs a copy of the grammar with a new start
    /// symbol. This caches the copy for the last such start.
    other: Mutex<Option<(String, Arc<Scored>)>>,
}

type Scored = (Arc<Grammar>, TreeScorer);

#[pymethods]
impl PyTreeScorer {
    #[new]
    fn new(py: Python<'_>, grammar: &PyGrammar) -> Result<Self> {
        let scorer = py.detach(|| TreeScorer::new(&grammar.0))?;
        Ok(Self { own: (Arc::clone(&grammar.0), scorer), other: Mutex::default() })
    }

    fn logprob(
        &self,
        py: Python<'_>,
        tree: &PyTree,
        start: Option<&str>,
        tags: Vec<Option<String>>,
    ) -> PyResult<f64> {
        let (grammar, scorer) = &self.own;
        run(py, Some(1), None, |job| {
            let tree = tree.0.view();
            let Some(name) = start else {
                return scorer.logprob(grammar, tree, &tags, grammar.start, job);
            };
            if let [start] = grammar.starts(name)?[..] {
                return scorer.logprob(grammar, tree, &tags, start, job);
            }
            let cached = lock(&self.other).clone().filter(|(last, _)| last == name);
            let other = match cached {
                Some((_, other)) => other,
                None => {
                    let grammar = grammar.copied()?.with_start(name, job)?;
                    let scorer = TreeScorer::new(&grammar)?;
                    Arc::new((Arc::new(grammar), scorer))
                }
            };
            *lock(&self.other) = Some((name.into(), Arc::clone(&other)));
            other.1.logprob(&other.0, tree, &tags, other.0.start, job)
        })
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PySampler>()?;
    module.add_class::<PyTreeScorer>()
}
