//! Data-Oriented Parsing models.

use std::sync::Arc;

use num_bigint::BigUint;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use super::grammar::PyGrammar;
use super::parser::{PySentence, Spans, outcomes, scored, sentences, spans};
use super::support::{one_of, run};
use super::tree::{PyTree, PyTreebank};
use crate::Result;
use crate::dop::{Derivation, Estimator, Kind, Model, Objective, Search, Training};
use crate::fragments::{Limits, Size};
use crate::induce::Options;
use crate::semiring::Count;

const KINDS: [(&str, Kind); 3] =
    [("double", Kind::Double), ("dop1", Kind::Dop1), ("reduction", Kind::Reduction)];
const ESTIMATORS: [(&str, Estimator); 3] = [
    ("frequency", Estimator::Frequency),
    ("equal", Estimator::Equal),
    ("bonnema", Estimator::Bonnema),
];
const OBJECTIVES: [(&str, Objective); 4] = [
    ("constituents", Objective::Constituents),
    ("parse", Objective::Parse),
    ("derivation", Objective::Derivation),
    ("shortest", Objective::Shortest),
];

fn name_of<T: PartialEq>(choices: &[(&'static str, T)], value: T) -> &'static str {
    choices.iter().find(|choice| choice.1 == value).expect("every variant has a name").0
}

/// The fields of a [`Search`]: the objective, `prune`, `threshold`, `k`, and the most bytes for one
/// chart.
type PySearch = (String, f64, f64, usize, usize);
type PyDerivation = (Vec<PyTree>, f64);

fn derivation(Derivation { fragments, logprob }: Derivation) -> PyDerivation {
    (fragments.into_iter().map(PyTree).collect(), logprob)
}

/// A DOP model with the settings of its search.
#[pyclass(frozen, name = "DopModel", module = "pcfgrs._core")]
struct PyModel {
    model: Arc<Model>,
    search: Search,
}

impl PyModel {
    fn new(model: Arc<Model>, search: PySearch) -> Result<Self> {
        let (objective, prune, threshold, k, max_bytes) = search;
        let objective = one_of("objective", &objective, &OBJECTIVES)?;
        model.check_objective(objective)?;
        Ok(Self { model, search: Search { objective, prune, threshold, k, max_bytes } })
    }
}

#[pymethods]
impl PyModel {
    #[classattr]
    const SAVED_KIND: &'static str = Model::SAVED_KIND;

    #[classattr]
    const MAX_K: usize = Search::MAX_K;

    /// `limits` has a fragment's greatest depth, leaves and words, and its least count. `context`
    /// has the horizontal and vertical Markovization and `verb_frames`, or is `None` for a model
    /// without smoothing.
    #[staticmethod]
    #[allow(clippy::too_many_arguments)]
    #[pyo3(signature = (
        bank, kind, estimator, size_bias, limits, context, keep_functions, max_bytes, search, threads, progress=None
    ))]
    fn train(
        py: Python<'_>,
        bank: &PyTreebank,
        kind: &str,
        estimator: &str,
        size_bias: f64,
        limits: (u32, u32, u32, u32),
        context: Option<(Option<usize>, usize, bool)>,
        keep_functions: bool,
        max_bytes: usize,
        search: PySearch,
        threads: Option<usize>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Self> {
        let (depth, leaves, words, min_count) = limits;
        let most = Size { depth, leaves, words, ..Size::UNLIMITED };
        let training = Training {
            kind: one_of("kind", kind, &KINDS)?,
            estimator: one_of("estimator", estimator, &ESTIMATORS)?,
            size_bias,
            limits: Limits { most, min_count, ..Limits::default() },
            smoothing: context.map(|(horizontal, vertical, verb_frames)| Options {
                horizontal,
                vertical,
                verb_frames,
            }),
            keep_functions,
            max_bytes,
        };
        let model = run(py, threads, progress, |job| Model::train(&bank.0, &training, job))?;
        Ok(Self::new(model.into(), search)?)
    }

    #[staticmethod]
    fn from_fragments(
        py: Python<'_>,
        trees: &PyTreebank,
        weights: Vec<f64>,
        counts: bool,
        start: Option<&str>,
        search: PySearch,
    ) -> PyResult<Self> {
        let model = run(py, Some(1), None, |job| {
            Model::from_fragments(&trees.0, &weights, counts, start, job)
        })?;
        Ok(Self::new(model.into(), search)?)
    }

    #[staticmethod]
    fn from_bytes(py: Python<'_>, data: &[u8]) -> PyResult<Self> {
        let (model, search) = run(py, Some(1), None, |job| Model::from_bytes(data, job))?;
        Ok(Self { model: model.into(), search })
    }

    fn to_bytes<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        PyBytes::new(py, &py.detach(|| self.model.to_bytes(&self.search)))
    }

    fn with_search(&self, search: PySearch) -> Result<Self> {
        Self::new(self.model.clone(), search)
    }

    #[getter]
    fn search(&self) -> PySearch {
        let Search { objective, prune, threshold, k, max_bytes } = self.search;
        (name_of(&OBJECTIVES, objective).into(), prune, threshold, k, max_bytes)
    }

    /// The kind, the estimator, the size bias, and whether the model is smoothed.
    #[getter]
    fn recipe(&self) -> (&'static str, Option<&'static str>, f64, bool) {
        let recipe = self.model.recipe();
        let estimator = recipe.estimator.map(|estimator| name_of(&ESTIMATORS, estimator));
        (name_of(&KINDS, recipe.kind), estimator, recipe.size_bias, recipe.smooth)
    }

    #[getter]
    fn instruction_set(&self) -> &'static str {
        self.model.instruction_set().name()
    }

    #[getter]
    fn size(&self) -> usize {
        self.model.size()
    }

    #[getter]
    fn pcfg(&self) -> PyGrammar {
        PyGrammar(self.model.pcfg().clone())
    }

    fn labels(&self) -> Vec<&str> {
        self.model.labels().names.iter().map(|(_, label)| label).collect()
    }

    fn fragments(&self, py: Python<'_>) -> PyResult<(PyTreebank, Vec<f64>)> {
        let (trees, weights) = run(py, Some(1), None, |job| self.model.fragments(job))?;
        Ok((PyTreebank(trees.into()), weights))
    }

    fn to_grammar(&self, py: Python<'_>) -> PyResult<PyGrammar> {
        run(py, Some(1), None, |job| self.model.to_grammar(job)).map(PyGrammar::from)
    }

    fn tree_logprob(&self, py: Python<'_>, tree: &PyTree) -> PyResult<f64> {
        let max_bytes = self.search.max_bytes;
        run(py, Some(1), None, |job| self.model.tree_logprob(tree.0.view(), max_bytes, job))
    }

    fn count_derivations(&self, py: Python<'_>, tree: &PyTree) -> PyResult<BigUint> {
        let (tree, max_bytes) = (tree.0.view(), self.search.max_bytes);
        match run(py, Some(1), None, |job| self.model.count_derivations(tree, max_bytes, job))? {
            Count::Finite(count) => Ok(count),
            Count::Infinite => unreachable!("the chart of a tree has no cycles"),
        }
    }

    fn derivations(&self, py: Python<'_>, tree: &PyTree, k: usize) -> PyResult<Vec<PyDerivation>> {
        let (tree, max_bytes) = (tree.0.view(), self.search.max_bytes);
        let found = run(py, Some(1), None, |job| self.model.derivations(tree, k, max_bytes, job))?;
        Ok(found.into_iter().map(derivation).collect())
    }

    /// For each sentence: the tree, its log probability, a derivation if the objective gives one,
    /// and whether the tree is proved to be the best.
    fn parse(
        &self,
        py: Python<'_>,
        words: Vec<PySentence>,
        threads: Option<usize>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Vec<Py<PyAny>>> {
        let words = sentences(words);
        let found = run(py, threads, progress, |job| self.model.parse(&words, &self.search, job))?;
        let plain = found.into_iter().map(|best| {
            best.map(|p| (PyTree(p.tree), p.logprob, p.derivation.map(derivation), p.proved))
        });
        outcomes(py, plain)
    }

    fn logprobs(
        &self,
        py: Python<'_>,
        words: Vec<PySentence>,
        threads: Option<usize>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Vec<Py<PyAny>>> {
        let words = sentences(words);
        let found =
            run(py, threads, progress, |job| self.model.logprobs(&words, &self.search, job));
        outcomes(py, found?)
    }

    fn best_trees(
        &self,
        py: Python<'_>,
        words: Vec<PySentence>,
        count: usize,
        threads: Option<usize>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Vec<Py<PyAny>>> {
        let words = sentences(words);
        let found = run(py, threads, progress, |job| {
            self.model.best_trees(&words, count, &self.search, job)
        })?;
        outcomes(py, found.into_iter().map(|trees| trees.map(scored)))
    }

    /// The expected counts of tags and of phrases, as (start, end, label, count).
    fn marginals(&self, py: Python<'_>, words: PySentence) -> PyResult<(Spans, Spans)> {
        let found = run(py, Some(1), None, |job| {
            self.model.posteriors(&sentences(vec![words]), &self.search, job)?.remove(0)
        })?;
        Ok(spans(&found))
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PyModel>()
}
