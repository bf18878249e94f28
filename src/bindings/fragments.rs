//! Counting and finding fragments.

use num_bigint::BigUint;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use rustc_hash::FxHashMap;

use super::support::run;
use super::tree::PyTreebank;
use crate::fragments::{self, Index, Kind, Limits, Part, Query, Size};
use crate::tree::Name;
use crate::{Error, Result};

mod table;

pub use table::PyFragmentTable;

type Progress = Option<Py<PyAny>>;

/// The checked fields of a `FragmentSearch`.
#[derive(FromPyObject)]
struct Options {
    kind: String,
    max_depth: Option<u32>,
    max_leaves: Option<u32>,
    max_words: Option<u32>,
    max_sites: Option<u32>,
    min_words: u32,
    min_count: u64,
    cover: Option<u32>,
    cover_sites: Option<u32>,
    top: Option<usize>,
    max_fragments: Option<u64>,
}

impl Options {
    fn query(&self, (number, of): (u32, u32), max_bytes: usize) -> Query {
        let defaults = Query::new(match self.kind.as_str() {
            "all" => Kind::All,
            "shared" => Kind::Shared,
            _ => Kind::Recurring,
        });
        let [depth, leaves, words, sites, cover_sites] =
            [self.max_depth, self.max_leaves, self.max_words, self.max_sites, self.cover_sites]
                .map(|most| most.unwrap_or(u32::MAX));
        let most = Size { depth, leaves, words, sites };
        // No count within one index reaches the largest `u32`.
        let min_count = u32::try_from(self.min_count).unwrap_or(u32::MAX);
        Query {
            limits: Limits { most, min_words: self.min_words, min_count },
            cover: self.cover.map(|depth| Size { depth, sites: cover_sites, ..Size::UNLIMITED }),
            top: self.top,
            part: Part { number, of },
            max_fragments: self.max_fragments.unwrap_or(defaults.max_fragments),
            max_bytes,
            ..defaults
        }
    }
}

/// Passes bytes to a Python function; an exception that it raises comes out as it was.
fn writer(write: &Py<PyAny>) -> impl FnMut(&[u8]) -> Result<()> {
    move |bytes| {
        // Small copies stay in the cache, and a slow reader leaves time for Ctrl-C.
        bytes.chunks(1 << 18).try_for_each(|chunk| {
            Python::attach(|py| {
                py.check_signals()?;
                write.call1(py, (PyBytes::new(py, chunk),)).map(drop)
            })
            .map_err(|error| Error::Io(std::io::Error::other(error)))
        })
    }
}

#[pyclass(frozen, name = "FragmentIndex", module = "pcfgrs._core")]
pub struct PyFragmentIndex(pub Index);

#[pymethods]
impl PyFragmentIndex {
    /// Each treebank is a list of its blocks. The second is empty unless two are compared.
    #[new]
    fn new(
        py: Python<'_>,
        first: Vec<Py<PyTreebank>>,
        second: Vec<Py<PyTreebank>>,
        threads: Option<usize>,
    ) -> PyResult<Self> {
        let [first, second]: [Vec<_>; 2] =
            [&first, &second].map(|blocks| blocks.iter().map(|bank| &*bank.get().0).collect());
        run(py, threads, None, |job| Index::of_two(&first, &second, job).map(Self))
    }

    /// The number of trees.
    fn __len__(&self) -> usize {
        self.0.trees()
    }

    fn tokens_by_root(
        &self,
        py: Python<'_>,
        threads: Option<usize>,
        progress: Progress,
    ) -> PyResult<Vec<(&str, BigUint)>> {
        Ok(self
            .labelled(run(py, threads, progress, |job| fragments::tokens_by_root(&self.0, job))?))
    }

    fn tokens_by_depth(
        &self,
        py: Python<'_>,
        threads: Option<usize>,
        progress: Progress,
    ) -> PyResult<Vec<BigUint>> {
        run(py, threads, progress, |job| fragments::tokens_by_depth(&self.0, job))
    }

    fn types_by_root(
        &self,
        py: Python<'_>,
        budget: u64,
        threads: Option<usize>,
        progress: Progress,
    ) -> PyResult<Vec<(&str, BigUint)>> {
        let types =
            run(py, threads, progress, |job| fragments::types_by_root(&self.0, budget, job))?;
        Ok(self.labelled(types))
    }

    fn find(
        &self,
        py: Python<'_>,
        search: Options,
        part: (u32, u32),
        max_bytes: usize,
        threads: Option<usize>,
        progress: Progress,
    ) -> PyResult<PyFragmentTable> {
        let query = search.query(part, max_bytes);
        Ok(run(py, threads, progress, |job| self.0.find(&query, job))?.into())
    }

    fn write(
        &self,
        write: Bound<'_, PyAny>,
        search: Options,
        part: (u32, u32),
        max_bytes: usize,
        threads: Option<usize>,
        progress: Progress,
    ) -> PyResult<()> {
        let (py, write, query) = (write.py(), write.unbind(), search.query(part, max_bytes));
        run(py, threads, progress, |job| self.0.write(&query, job, &mut writer(&write)))
    }
}

impl PyFragmentIndex {
    fn labelled(&self, counts: FxHashMap<Name, BigUint>) -> Vec<(&str, BigUint)> {
        let strings = &self.0.productions().names().strings;
        counts.into_iter().map(|(label, count)| (strings.text(label), count)).collect()
    }
}

/// The trees that repeat no earlier one.
#[pyfunction]
fn unique_trees(py: Python<'_>, bank: &PyTreebank) -> PyTreebank {
    py.detach(|| fragments::unique_trees(&bank.0)).into()
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("FRAGMENT_TASKS", Part::TASKS)?;
    module.add("MAX_ENUMERATED", Query::MAX_ENUMERATED)?;
    module.add_function(wrap_pyfunction!(unique_trees, module)?)?;
    module.add_class::<PyFragmentIndex>()?;
    module.add_class::<PyFragmentTable>()
}
