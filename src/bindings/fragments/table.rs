//! Tables of fragments, and looking them up.

use std::sync::OnceLock;

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use super::{Progress, PyFragmentIndex, writer};
use crate::bindings::support::run;
use crate::bindings::tree::PyTreebank;
use crate::fragments::{Column, Matcher, Table, TreeLists};
use crate::parallel::{Job, cached};
use crate::{Result, memory};

type Array<'py, T> = Bound<'py, PyArray1<T>>;

#[pyclass(frozen, name = "FragmentTable", module = "pcfgrs._core")]
pub struct PyFragmentTable {
    pub table: Table,
    /// Built at the first lookup, and kept for other treebanks.
    matcher: OnceLock<Matcher>,
    /// Built when a row is first asked for by its text.
    text_hashes: OnceLock<Vec<(u64, usize)>>,
}

impl From<Table> for PyFragmentTable {
    fn from(table: Table) -> Self {
        Self { table, matcher: OnceLock::new(), text_hashes: OnceLock::new() }
    }
}

#[pymethods]
impl PyFragmentTable {
    #[staticmethod]
    fn from_bytes(py: Python<'_>, data: &[u8]) -> PyResult<Self> {
        Ok(py.detach(|| Table::from_bytes(data))?.into())
    }

    fn to_bytes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(py, &run(py, None, None, |job| self.table.to_bytes(job))?))
    }

    #[staticmethod]
    fn from_trees(py: Python<'_>, trees: &PyTreebank) -> PyResult<Self> {
        Ok(run(py, Some(1), None, |job| Table::from_trees(&trees.0, job))?.into())
    }

    #[staticmethod]
    fn concat(py: Python<'_>, tables: Vec<Bound<'_, Self>>) -> PyResult<Self> {
        let tables: Vec<_> = tables.iter().map(|table| &table.get().table).collect();
        Ok(run(py, None, None, |job| Table::concat(&tables, job))?.into())
    }

    fn __len__(&self) -> usize {
        self.table.len()
    }

    #[getter]
    fn columns(&self) -> usize {
        self.table.columns()
    }

    fn slice(&self, start: isize, step: isize, length: isize) -> Self {
        self.table.select((0..length).map(|at| (start + at * step) as usize)).into()
    }

    fn select(&self, rows: PyReadonlyArray1<'_, i64>) -> Self {
        self.table.select(rows.as_array().iter().map(|&row| row as usize)).into()
    }

    fn distinct(&self, py: Python<'_>) -> Self {
        py.detach(|| self.table.distinct()).into()
    }

    fn row_of(&self, py: Python<'_>, text: &str) -> Result<Option<usize>> {
        let hashes = cached(&self.text_hashes, || {
            memory::require(self.table.len() * size_of::<(u64, usize)>(), "finding rows by text")?;
            Ok(py.detach(|| self.table.text_hashes()))
        })?;
        Ok(self.table.row_of(text, hashes))
    }

    /// The offsets and the bytes of an Arrow column of the fragments' texts.
    fn text_column<'py>(&self, py: Python<'py>) -> (Array<'py, i64>, Array<'py, u8>) {
        let (offsets, text) = py.detach(|| self.table.text_column());
        (offsets.into_pyarray(py), text.into_pyarray(py))
    }

    /// The same fragments with counts that were summed elsewhere.
    fn with_counts(&self, counts: PyReadonlyArray1<'_, u64>) -> PyResult<Self> {
        Ok(self.table.with_counts(counts.as_slice()?).into())
    }

    fn texts(&self) -> Vec<String> {
        self.rows().map(|row| self.table.text(row)).collect()
    }

    /// One column of counts as a list, which needs no NumPy.
    fn count_list(&self, column: usize) -> Vec<u64> {
        self.rows().map(|row| self.table.counts(row)[column]).collect()
    }

    fn counts<'py>(&self, py: Python<'py>, column: usize) -> Array<'py, i64> {
        self.array(py, |row| self.table.counts(row)[column] as i64)
    }

    fn totals<'py>(&self, py: Python<'py>, column: usize) -> Array<'py, i64> {
        self.array(py, |row| self.table.totals(row)[column] as i64)
    }

    /// Depth, leaves, words and sites, one fragment after another.
    fn sizes<'py>(&self, py: Python<'py>) -> Array<'py, i32> {
        let measures = |row| {
            let size = self.table.size(row);
            [size.depth, size.leaves, size.words, size.sites].map(|measure| measure as i32)
        };
        py.detach(|| self.rows().flat_map(measures).collect::<Vec<_>>()).into_pyarray(py)
    }

    /// The number of each root label, and the names by number.
    fn roots<'py>(&self, py: Python<'py>) -> (Array<'py, i64>, Vec<&str>) {
        let names = self.table.productions().names().strings.iter().map(|(_, text)| text);
        (self.array(py, |row| self.table.root(row).0.into()), names.collect())
    }

    fn to_trees(&self, py: Python<'_>) -> PyTreebank {
        py.detach(|| self.table.to_trees()).into()
    }

    fn write(
        &self,
        write: Bound<'_, PyAny>,
        fractions: bool,
        threads: Option<usize>,
        progress: Progress,
    ) -> PyResult<()> {
        let (py, write) = (write.py(), write.unbind());
        let column = if fractions { Column::Fractions } else { Column::Counts };
        run(py, threads, progress, |job| self.table.write(column, job, &mut writer(&write)))
    }

    /// For each treebank, `banks` has where each fragment's list begins, and the trees of all
    /// lists.
    fn write_occurrences(
        &self,
        write: Bound<'_, PyAny>,
        banks: Vec<(PyReadonlyArray1<'_, i64>, PyReadonlyArray1<'_, i64>)>,
        threads: Option<usize>,
        progress: Progress,
    ) -> PyResult<()> {
        let (py, write, mut lists) = (write.py(), write.unbind(), Vec::new());
        for (starts, trees) in &banks {
            lists.push(TreeLists { starts: starts.as_slice()?, trees: trees.as_slice()? });
        }
        let column = Column::Trees(&lists);
        run(py, threads, progress, |job| self.table.write(column, job, &mut writer(&write)))
    }

    /// Builds the trie for lookups now, so that threads need not each build one. Returns a number
    /// above those of all its edges.
    fn prepare(&self, py: Python<'_>) -> PyResult<usize> {
        run(py, Some(1), None, |job| Ok(self.matcher(job)?.edge_bound()))
    }

    /// A sparse matrix with a row for each document: the counts, their columns and where each row
    /// begins.
    fn matrix<'py>(
        &self,
        py: Python<'py>,
        index: &PyFragmentIndex,
        ends: Vec<usize>,
        threads: Option<usize>,
        progress: Progress,
    ) -> PyResult<(Array<'py, i32>, Array<'py, i32>, Array<'py, i64>)> {
        let (counts, columns, starts): (Vec<_>, Vec<_>, Vec<_>) =
            run(py, threads, progress, |job| {
                let matrix = self.matcher(job)?.matrix(&index.0, &ends, job)?;
                let cells = matrix.entries().iter();
                let (counts, columns) =
                    cells.map(|&(row, count)| (count as i32, row as i32)).unzip();
                Ok((counts, columns, matrix.starts().iter().map(|&at| at as i64).collect()))
            })?;
        Ok((counts.into_pyarray(py), columns.into_pyarray(py), starts.into_pyarray(py)))
    }

    /// Each fragment's number of occurrences, and then the tree of each occurrence.
    fn occurrences<'py>(
        &self,
        py: Python<'py>,
        index: &PyFragmentIndex,
        threads: Option<usize>,
        progress: Progress,
    ) -> PyResult<(Array<'py, i64>, Array<'py, u32>)> {
        let lists =
            run(py, threads, progress, |job| self.matcher(job)?.occurrences(&index.0, job))?;
        let sizes = PyArray1::from_iter(py, lists.iter().map(|trees| trees.len() as i64));
        Ok((sizes, PyArray1::from_slice(py, lists.entries())))
    }

    /// The number, the count and the first root of each edge that has matches, one after another.
    fn edge_uses<'py>(
        &self,
        py: Python<'py>,
        index: &PyFragmentIndex,
        threads: Option<usize>,
        progress: Progress,
    ) -> PyResult<Array<'py, u32>> {
        let fields = run(py, threads, progress, |job| {
            let uses = self.matcher(job)?.edge_uses(&index.0, job)?;
            Ok(Vec::from_iter(uses.iter().flat_map(|it| [it.number, it.count, it.first_root])))
        })?;
        Ok(fields.into_pyarray(py))
    }

    /// These rows in the order in which one search would list them.
    fn sort_as_found(
        &self,
        py: Python<'_>,
        mut rows: Vec<usize>,
        first_matches: PyReadonlyArray1<'_, i64>,
    ) -> PyResult<Vec<usize>> {
        let first_matches = first_matches.as_slice()?;
        run(py, Some(1), None, |job| {
            self.matcher(job)?.sort_as_found(&mut rows, first_matches);
            Ok(rows)
        })
    }
}

impl PyFragmentTable {
    fn rows(&self) -> std::ops::Range<usize> {
        0..self.table.len()
    }

    fn array<'py>(&self, py: Python<'py>, value: impl Fn(usize) -> i64 + Send) -> Array<'py, i64> {
        py.detach(|| self.rows().map(value).collect::<Vec<_>>()).into_pyarray(py)
    }

    fn matcher(&self, job: &Job) -> Result<&Matcher> {
        cached(&self.matcher, || Matcher::new(&self.table, job))
    }
}
