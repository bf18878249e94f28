//! The incremental parser and its states.

use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::PyBytes;

use super::grammar::PyGrammar;
use super::support::{one_of, run};
use super::tree::PyTree;
use crate::prefix::{Continuation, IncrementalParser, Measures, State, Wanted};

/// A function that reads one measure from a token's measures, and one that asks the parser to
/// compute it.
type Column = (fn(&Measures) -> f64, fn(&mut Wanted));

const COLUMNS: [(&str, Column); 12] = [
    ("surprisal", (|row| row.surprisal, |_| {})),
    ("prefix_logprob", (|row| row.prefix_logprob, |_| {})),
    ("entropy", (|row| row.entropy.bits, |it| it.entropy = true)),
    ("entropy_change", (|row| row.entropy.change, |it| it.entropy = true)),
    ("entropy_reduction", (|row| row.entropy.reduction(), |it| it.entropy = true)),
    ("syntactic_surprisal", (Measures::syntactic_surprisal, |it| it.parts = true)),
    ("lexical_surprisal", (|row| row.lexical_surprisal, |it| it.parts = true)),
    ("next_word_entropy", (|row| row.next_word_entropy, |it| it.next_word_entropy = true)),
    ("structure_entropy", (|row| row.structure.bits, |it| it.structure = true)),
    ("structure_reduction", (|row| row.structure.reduction(), |it| it.structure = true)),
    ("ratio", (|row| row.ratio, |it| it.ratio = true)),
    ("unproved_ratio", (|row| row.ratio_is_unproved.into(), |it| it.ratio = true)),
];

#[pyclass(frozen, name = "IncrementalParser", module = "pcfgrs._core")]
struct PyIncrementalParser(Arc<IncrementalParser>);

#[pymethods]
impl PyIncrementalParser {
    #[new]
    fn new(py: Python<'_>, grammar: &PyGrammar) -> PyResult<Self> {
        Ok(Self(Arc::new(run(py, Some(1), None, |job| IncrementalParser::new(&grammar.0, job))?)))
    }

    #[getter]
    fn start_entropy(&self) -> f64 {
        self.0.start_measures().entropy.bits
    }

    #[getter]
    fn start_structure_entropy(&self) -> f64 {
        self.0.start_measures().structure.bits
    }

    fn start(&self) -> PyState {
        PyState(State::start(Arc::clone(&self.0)))
    }

    /// The measures of some sentences, as the bytes of columns. First comes a column of `f64` for
    /// each measure in `names`, with a row for each token, and with `end` one for each sentence's
    /// end. Then comes a byte for each row that says whether its word is unknown. Last comes a byte
    /// for each sentence that says whether it is over a limit, in which case all its measures are
    /// NaN.
    #[allow(clippy::too_many_arguments)]
    fn measure<'py>(
        &self,
        py: Python<'py>,
        sentences: Vec<Vec<PyBackedStr>>,
        end: bool,
        names: Vec<String>,
        prune: f64,
        threads: Option<usize>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Vec<Bound<'py, PyBytes>>> {
        let columns = names.iter().map(|name| one_of("a measure", name, &COLUMNS));
        let columns = columns.collect::<crate::Result<Vec<_>>>()?;
        let mut wanted = Wanted { end, prune, ..Wanted::default() };
        columns.iter().for_each(|(_, ask)| ask(&mut wanted));
        let filled = run(py, threads, progress, |job| {
            let terminals = |tokens: &Vec<PyBackedStr>| {
                self.0.grammar().terminals(tokens.iter().map(AsRef::as_ref)).collect()
            };
            let sentences: Vec<Vec<_>> = sentences.iter().map(terminals).collect();
            let found = self.0.measure(&sentences, wanted, job)?;
            let over_limit = found.iter().map(|rows| u8::from(rows.is_none())).collect();
            let undefined =
                |tokens: &Vec<_>| vec![Measures::UNDEFINED; tokens.len() + usize::from(end)];
            let rows = found.into_iter().zip(&sentences);
            let rows: Vec<_> =
                rows.map(|(rows, it)| rows.unwrap_or_else(|| undefined(it))).collect();
            let doubles = |(read, _): &Column| {
                rows.iter().flatten().flat_map(|row| read(row).to_ne_bytes()).collect()
            };
            let mut filled: Vec<Vec<u8>> = columns.iter().map(doubles).collect();
            let unknown = sentences.iter().flat_map(|tokens| {
                let flags = tokens.iter().map(|token| token.is_none_or(|token| token.unknown));
                flags.chain(end.then_some(false)).map(u8::from)
            });
            filled.push(unknown.collect());
            filled.push(over_limit);
            Ok(filled)
        })?;
        Ok(filled.iter().map(|column| PyBytes::new(py, column)).collect())
    }
}

#[pyclass(frozen, name = "State", module = "pcfgrs._core")]
struct PyState(State);

#[pymethods]
impl PyState {
    fn advance(&self, py: Python<'_>, tokens: Vec<PyBackedStr>) -> PyResult<Self> {
        run(py, Some(1), None, |job| job.in_turn(|| self.0.advance(&tokens, job))).map(Self)
    }

    fn end(&self, py: Python<'_>) -> PyResult<Self> {
        run(py, Some(1), None, |job| job.in_turn(|| self.0.end(job))).map(Self)
    }

    fn tokens(&self) -> Vec<&str> {
        self.0.tokens().iter().map(|token| &**token).collect()
    }

    /// Surprisal, its parts, the entropy measures or the prefix's log probability, by name.
    fn measure(&self, name: &str) -> PyResult<f64> {
        Ok(one_of("a measure", name, &COLUMNS)?.0(&self.0.measures()))
    }

    /// The structure entropy and its reduction.
    fn structure(&self, py: Python<'_>) -> PyResult<(f64, f64)> {
        let entropy = run(py, Some(1), None, |job| job.in_turn(|| self.0.structure(job)))?;
        Ok((entropy.bits, entropy.reduction()))
    }

    fn tags(&self, py: Python<'_>, position: usize) -> PyResult<Vec<(&str, f64)>> {
        run(py, Some(1), None, |job| job.in_turn(|| self.0.tags(position, job)))
    }

    /// The `k` likeliest continuations, under these names for an unknown word and the end.
    fn next_words(
        &self,
        py: Python<'_>,
        k: usize,
        unknown: &str,
        end: &str,
    ) -> PyResult<Vec<(String, f64)>> {
        let named = |(next, probability)| {
            let name = match next {
                Continuation::Word(word) => self.0.parser().grammar().words.text(word),
                Continuation::Unknown => unknown,
                Continuation::End => end,
            };
            (name.to_owned(), probability)
        };
        run(py, Some(1), None, |_| {
            Ok(self.0.continuations().into_iter().take(k).map(named).collect())
        })
    }

    fn next_word_entropy(&self, py: Python<'_>) -> PyResult<f64> {
        run(py, Some(1), None, |_| self.0.next_word_entropy())
    }

    /// Each analysis as its tree, its share and its log probability. If the search reached its
    /// limit before it proved the list right, the second value is the share of the probability that
    /// it left unexamined.
    #[expect(clippy::type_complexity, reason = "Python gives the parts their names")]
    fn analyses(
        &self,
        py: Python<'_>,
        k: usize,
    ) -> PyResult<(Vec<(PyTree, f64, f64)>, Option<f64>)> {
        let found = run(py, Some(1), None, |job| job.in_turn(|| self.0.analyses(k, job)))?;
        let parts = &self.0.parser().grammar().parts;
        let best = found
            .best
            .into_iter()
            .map(|one| (PyTree(parts.join(one.tree)), one.share, one.logprob));
        Ok((best.collect(), found.unweighed))
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PyIncrementalParser>()?;
    module.add_class::<PyState>()
}
