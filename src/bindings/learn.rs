//! The steps of inside-outside, and the learners. Each object is immutable: a step makes a new one.

use std::num::NonZeroU64;

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use super::grammar::PyGrammar;
use super::parser::{self, PySentence};
use super::support::run;
use crate::Result;
use crate::learn::{CheckpointV1, Estimate, HistogramLearner, OnlineEm};
use crate::parallel::Job;

type Array<'py> = Bound<'py, PyArray1<f64>>;

#[pyclass(frozen, name = "Estimate", module = "pcfgrs._core")]
struct PyEstimate(Estimate);

#[pymethods]
impl PyEstimate {
    #[new]
    #[pyo3(signature = (grammar, sparse = false))]
    fn new(py: Python<'_>, grammar: &PyGrammar, sparse: bool) -> Result<Self> {
        let make = if sparse { Estimate::sparse } else { Estimate::new };
        py.detach(|| make(grammar.0.clone())).map(Self)
    }

    #[getter]
    fn is_dense(&self) -> bool {
        self.0.is_dense()
    }

    fn grammar(&self, py: Python<'_>) -> PyGrammar {
        py.detach(|| self.0.grammar()).into()
    }

    fn probs<'py>(&self, py: Python<'py>) -> Array<'py> {
        PyArray1::from_slice(py, self.0.probs())
    }

    fn with_probs(&self, probs: PyReadonlyArray1<f64>) -> PyResult<Self> {
        Ok(Self(self.0.with_probs(probs.as_slice()?.to_vec())?))
    }

    /// The E-step: each rule's expected count, and each sentence's log probability. The counts are
    /// empty unless `count` is set.
    fn expect<'py>(
        &self,
        py: Python<'py>,
        sentences: Vec<PySentence>,
        count: bool,
        threads: Option<usize>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<(Array<'py>, Array<'py>)> {
        let found = run(py, threads, progress, |job| {
            self.0.expect(&parser::sentences(sentences), count, job)
        })?;
        Ok((found.counts.into_pyarray(py), found.logprobs.into_pyarray(py)))
    }

    fn maximize(&self, counts: PyReadonlyArray1<f64>, smoothing: f64) -> PyResult<Self> {
        Ok(Self(self.0.maximize(counts.as_slice()?, smoothing)?))
    }

    fn checkpoint(&self, run: String, loglik: Vec<f64>, held_out: Vec<f64>) -> Vec<u8> {
        CheckpointV1 { run, probs: self.0.probs().to_vec(), loglik, held_out }.to_bytes()
    }
}

/// The run's digest, the probabilities, and the two lists of log-likelihoods.
#[pyfunction]
fn read_checkpoint<'py>(
    py: Python<'py>,
    data: &[u8],
) -> Result<(String, Array<'py>, Vec<f64>, Vec<f64>)> {
    let CheckpointV1 { run, probs, loglik, held_out } = CheckpointV1::from_bytes(data)?;
    Ok((run, probs.into_pyarray(py), loglik, held_out))
}

#[pyclass(frozen, name = "OnlineEM", module = "pcfgrs._core")]
struct PyOnlineEm(OnlineEm);

#[pymethods]
impl PyOnlineEm {
    #[new]
    fn new(grammar: &PyGrammar, batch_size: NonZeroU64, decay: f64) -> Result<Self> {
        OnlineEm::new(grammar.0.clone(), batch_size, decay).map(Self)
    }

    #[staticmethod]
    fn from_bytes(data: &[u8]) -> Result<Self> {
        OnlineEm::from_bytes(data).map(Self)
    }

    fn to_bytes(&self) -> Vec<u8> {
        self.0.to_bytes()
    }

    fn grammar(&self) -> Result<PyGrammar> {
        Ok(self.0.grammar()?.into())
    }

    /// The sentences learned from, and those skipped.
    fn tally(&self) -> (u64, u64) {
        (self.0.tally().parsed, self.0.tally().skipped)
    }

    fn read(
        &self,
        py: Python<'_>,
        sentences: Vec<PySentence>,
        threads: Option<usize>,
    ) -> PyResult<Self> {
        let threads = if self.0.wants_threads() { threads } else { Some(1) };
        let mut learner = self.0.clone();
        run(py, threads, None, |job| learner.update(&parser::sentences(sentences), job))?;
        Ok(Self(learner))
    }
}

#[pyclass(frozen, name = "HistogramLearner", module = "pcfgrs._core")]
struct PyHistogramLearner(HistogramLearner);

#[pymethods]
impl PyHistogramLearner {
    #[classattr]
    const MAX_SIZE: u64 = HistogramLearner::MAX_SIZE;

    #[new]
    fn new(py: Python<'_>, grammar: &PyGrammar, size: u64, step: f64, seed: u64) -> PyResult<Self> {
        let new = |job: &Job| HistogramLearner::new(grammar.0.clone(), size, step, seed, job);
        run(py, Some(1), None, new).map(Self)
    }

    #[staticmethod]
    fn from_bytes(py: Python<'_>, data: &[u8]) -> PyResult<Self> {
        run(py, Some(1), None, |job| HistogramLearner::from_bytes(data, job)).map(Self)
    }

    fn to_bytes(&self) -> Vec<u8> {
        self.0.to_bytes()
    }

    fn grammar(&self) -> PyGrammar {
        self.0.grammar().into()
    }

    /// The sentences learned from, and those skipped.
    fn tally(&self) -> (u64, u64) {
        (self.0.tally().parsed, self.0.tally().skipped)
    }

    fn iterations(&self) -> u64 {
        self.0.iterations()
    }

    fn divergence(&self) -> f64 {
        self.0.divergence()
    }

    fn read(
        &self,
        py: Python<'_>,
        sentences: Vec<PySentence>,
        threads: Option<usize>,
    ) -> PyResult<Self> {
        let mut learner = self.0.clone();
        run(py, threads, None, |job| learner.observe(&parser::sentences(sentences), job))?;
        Ok(Self(learner))
    }

    fn learn(&self, py: Python<'_>, iterations: u64) -> PyResult<Self> {
        let mut learner = self.0.clone();
        run(py, Some(1), None, |job| learner.learn(iterations, job))?;
        Ok(Self(learner))
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PyEstimate>()?;
    module.add_class::<PyOnlineEm>()?;
    module.add_class::<PyHistogramLearner>()?;
    module.add_function(wrap_pyfunction!(read_checkpoint, module)?)
}
