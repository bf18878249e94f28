//! Parsing with latent grammars, and describing their splits.

use pyo3::prelude::*;

use super::grammar::PyGrammar;
use super::parser::{PySentence, finite, outcomes, scored, sentence, sentences};
use super::support::{one_of, run};
use super::tree::PyTree;
use crate::latent::{self, Objective, PRUNE, Parser};

const OBJECTIVES: [(&str, Objective); 2] =
    [("rules", Objective::Rules), ("constituents", Objective::Constituents)];

#[pyclass(frozen, name = "LatentParser", module = "pcfgrs._core")]
struct PyLatentParser(Parser);

#[pymethods]
impl PyLatentParser {
    #[classattr]
    const PRUNE: f64 = PRUNE;

    #[new]
    fn new(
        py: Python<'_>,
        grammar: &PyGrammar,
        prunes: bool,
        objective: Option<&str>,
        threshold: f32,
    ) -> PyResult<Self> {
        let objective = objective
            .map(|it| one_of("a latent grammar's objective", it, &OBJECTIVES))
            .transpose()?;
        run(py, Some(1), None, |job| {
            Parser::new(grammar.0.clone(), prunes, objective, threshold, job)
        })
        .map(Self)
    }

    #[getter]
    fn instruction_set(&self) -> &'static str {
        self.0.instruction_set().name()
    }

    /// For each sentence, its `k` best trees with their log probabilities. Without `scores`, a log
    /// probability that would cost extra work is NaN.
    #[allow(clippy::too_many_arguments)]
    fn kbest(
        &self,
        py: Python<'_>,
        given: Vec<PySentence>,
        k: usize,
        scores: bool,
        prune: f64,
        threads: Option<usize>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Vec<Py<PyAny>>> {
        let found = run(py, threads, progress, |job| {
            self.0.kbest(&sentences(given), (k, scores), prune, job)
        })?;
        outcomes(py, found.into_iter().map(|trees| trees.map(scored)))
    }

    fn consensus(
        &self,
        py: Python<'_>,
        given: Vec<PySentence>,
        threshold: f64,
        prune: f64,
        threads: Option<usize>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Vec<Py<PyAny>>> {
        let found = run(py, threads, progress, |job| {
            self.0.consensus(&sentences(given), threshold, prune, job)
        })?;
        outcomes(py, found.into_iter().map(|tree| tree.map(PyTree)))
    }

    fn logprob(&self, py: Python<'_>, tree: &PyTree, tags: Vec<Option<String>>) -> PyResult<f64> {
        run(py, Some(1), None, |job| self.0.logprob(&tree.0, &tags, job))
    }

    fn count(&self, py: Python<'_>, words: PySentence) -> PyResult<Option<num_bigint::BigUint>> {
        run(py, Some(1), None, |job| self.0.count(&sentence(words), job).map(finite))
    }
}

type Subsymbol = (String, String, u16, String, f64, Vec<String>);

/// Each subsymbol's name, base, member, path of splits, expected count and likeliest words.
#[pyfunction]
fn subsymbols(py: Python<'_>, grammar: &PyGrammar, words: usize) -> PyResult<Vec<Subsymbol>> {
    let found = run(py, Some(1), None, |job| latent::subsymbols(&grammar.0, words, job))?;
    let plain = |it: latent::Subsymbol| {
        let words = it.words.into_iter().map(String::from).collect();
        (it.name.into(), it.base.into(), it.member, it.path, it.count, words)
    };
    Ok(found.into_iter().map(plain).collect())
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(subsymbols, module)?)?;
    module.add_class::<PyLatentParser>()
}
