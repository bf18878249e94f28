//! The chart parser.

use std::sync::OnceLock;

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use super::grammar::PyGrammar;
use super::support::run;
use super::tree::PyTree;
use crate::cyk::{BackPointer, Parser, Sentence};
use crate::forest::consensus::Labels;
use crate::forest::{Posterior, SpanCount};
use crate::parallel::Job;
use crate::semiring::Count;
use crate::{Result, Tree};

/// Tokens, tags and brackets; the last two may be empty.
pub type PySentence = (Vec<String>, Vec<Option<String>>, Vec<(usize, usize)>);

pub fn sentence((tokens, tags, brackets): PySentence) -> Sentence {
    Sentence { tokens, tags, brackets }
}

pub fn sentences(given: Vec<PySentence>) -> Vec<Sentence> {
    given.into_iter().map(sentence).collect()
}

/// Each sentence's result as a Python object. A failure becomes an exception object in the list,
/// and is not raised.
pub fn outcomes<'py, T: IntoPyObject<'py>>(
    py: Python<'py>,
    results: impl IntoIterator<Item = Result<T>>,
) -> PyResult<Vec<Py<PyAny>>> {
    let convert = |result: Result<T>| match result {
        Ok(value) => value.into_py_any(py),
        Err(error) => Ok(PyErr::from(error).into_value(py).into_any()),
    };
    results.into_iter().map(convert).collect()
}

/// Trees with their log probabilities, for Python.
pub fn scored(trees: Vec<(Tree, f64)>) -> Vec<(PyTree, f64)> {
    trees.into_iter().map(|(tree, logprob)| (PyTree(tree), logprob)).collect()
}

/// A count for Python, where None stands for infinitely many.
pub fn finite(count: Count) -> Option<num_bigint::BigUint> {
    match count {
        Count::Finite(count) => Some(count),
        Count::Infinite => None,
    }
}

/// Start, end, label and expected count.
pub type Spans = Vec<(u16, u16, u32, f64)>;

/// The tags and the phrases of a posterior.
pub fn spans(posterior: &Posterior) -> (Spans, Spans) {
    let plain = |span: &SpanCount| (span.start, span.end, span.class, span.expected);
    (posterior.tags.iter().map(plain).collect(), posterior.phrases.iter().map(plain).collect())
}

/// The symbol; the logs of its best, inside and outside weights; and its back-pointers.
type Entry = (String, f64, f64, f64, Vec<BackPointer>);

#[pyclass(frozen, name = "Parser", module = "pcfgrs._core")]
pub struct PyParser {
    parser: Parser,
    labels: OnceLock<Labels>,
}

impl PyParser {
    fn tree_labels(&self) -> &Labels {
        self.labels.get_or_init(|| Labels::new(self.parser.grammar()))
    }

    /// Each sentence's `k` best trees. With crossing branches the search may stop at a limit, and
    /// each sentence for which it does gets a warning.
    #[allow(clippy::type_complexity)]
    fn best_trees(
        &self,
        py: Python<'_>,
        sentences: Vec<PySentence>,
        k: usize,
        threads: Option<usize>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Vec<Result<Vec<(PyTree, f64)>>>> {
        let sentences = self::sentences(sentences);
        let found = run(py, threads, progress, |job| self.parser.best_trees(&sentences, k, job))?;
        for (sentence, best) in sentences.iter().zip(&found) {
            if best.as_ref().is_ok_and(|best| !best.is_proved) {
                let start = sentence.tokens[..sentence.tokens.len().min(6)].join(" ");
                let message = format!(
                    "the search for crossing branches reached its limit in the sentence that \
                     begins {start:?}, so a likelier tree with gaps may be missing"
                );
                let kind = py.import("pcfgrs.errors")?.getattr("PcfgrsWarning")?;
                py.import("warnings")?.call_method1("warn", (message, kind))?;
            }
        }
        Ok(found.into_iter().map(|best| Ok(scored(best?.trees))).collect())
    }
}

#[pymethods]
impl PyParser {
    #[new]
    fn new(py: Python<'_>, grammar: &PyGrammar) -> PyResult<Self> {
        let parser = run(py, Some(1), None, |job| Parser::new(grammar.0.clone(), job))?;
        Ok(Self { parser, labels: OnceLock::new() })
    }

    #[getter]
    fn instruction_set(&self) -> &'static str {
        self.parser.instruction_set().name()
    }

    fn labels(&self) -> Vec<&str> {
        self.tree_labels().names.iter().map(|(_, label)| label).collect()
    }

    fn parse(
        &self,
        py: Python<'_>,
        sentences: Vec<PySentence>,
        threads: Option<usize>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Vec<Py<PyAny>>> {
        let found = self.best_trees(py, sentences, 1, threads, progress)?;
        outcomes(py, found.into_iter().map(|best| Ok(best?.swap_remove(0))))
    }

    fn logprobs(
        &self,
        py: Python<'_>,
        sentences: Vec<PySentence>,
        threads: Option<usize>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Vec<Py<PyAny>>> {
        let sentences = self::sentences(sentences);
        outcomes(py, run(py, threads, progress, |job| self.parser.logprobs(&sentences, job))?)
    }

    /// For each sentence, its k best trees.
    fn kbest(
        &self,
        py: Python<'_>,
        sentences: Vec<PySentence>,
        k: usize,
        threads: Option<usize>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Vec<Py<PyAny>>> {
        outcomes(py, self.best_trees(py, sentences, k, threads, progress)?)
    }

    fn count(&self, py: Python<'_>, words: PySentence) -> PyResult<Option<num_bigint::BigUint>> {
        let words = sentence(words);
        run(py, Some(1), None, |job| job.in_turn(|| self.parser.count(&words, job)).map(finite))
    }

    fn sample(
        &self,
        py: Python<'_>,
        words: PySentence,
        count: usize,
        seed: u64,
    ) -> PyResult<Vec<(PyTree, f64)>> {
        let words = sentence(words);
        run(py, Some(1), None, |job| {
            let drawn = job.in_turn(|| self.parser.sample(&words, count, seed, job))?;
            self.parser.trees(drawn, &words, job).map(scored)
        })
    }

    /// The expected counts of tags and of phrases, as (start, end, label, count).
    fn marginals(&self, py: Python<'_>, words: PySentence) -> PyResult<(Spans, Spans)> {
        let (words, classes) = ([sentence(words)], &self.tree_labels().classes);
        let work = |job: &Job| self.parser.posteriors(&words, classes, 0.0, job)?.remove(0);
        Ok(spans(&run(py, Some(1), None, work)?))
    }

    fn consensus(
        &self,
        py: Python<'_>,
        sentences: Vec<PySentence>,
        threshold: f64,
        threads: Option<usize>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Vec<Py<PyAny>>> {
        let (sentences, labels) = (self::sentences(sentences), self.tree_labels());
        let work = |job: &Job| self.parser.consensus(&sentences, labels, threshold, job);
        outcomes(py, run(py, threads, progress, work)?.into_iter().map(|tree| tree.map(PyTree)))
    }

    /// For each cell: start, end, entries, and how many more it has.
    #[allow(clippy::type_complexity)]
    fn table(
        &self,
        py: Python<'_>,
        words: PySentence,
        per_cell: usize,
        all_pointers: bool,
    ) -> PyResult<Vec<(usize, usize, Vec<Entry>, usize)>> {
        let cells = run(py, Some(1), None, |job| {
            let words = sentence(words);
            job.in_turn(|| self.parser.table(&words, per_cell, all_pointers, job))
        })?;
        let plain = cells.into_iter().map(|cell| {
            let entries = cell
                .entries
                .into_iter()
                .map(|e| (e.symbol, e.best, e.inside, e.outside, e.back_pointers));
            (cell.start, cell.end, entries.collect(), cell.omitted)
        });
        Ok(plain.collect())
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("MAX_TOKENS", crate::compile::MAX_TOKENS)?;
    module.add_class::<PyParser>()
}
