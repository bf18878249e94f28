//! Treebanks.

use std::sync::Arc;

use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyType};

use super::{PyTree, PyTreebank};
use crate::bindings::support::{one_of, run};
use crate::error::Location;
use crate::parallel::Job;
use crate::tree::labels::Cut;
use crate::tree::linked::export;
use crate::tree::transform::{Speech, Transform};
use crate::tree::{Binarization, Cleaning, Factor, Name, Node, Part, TreeRef, brackets, conllu};
use crate::{Error, Result, Treebank, memory};

impl From<Treebank> for PyTreebank {
    fn from(bank: Treebank) -> Self {
        Self(Arc::new(bank))
    }
}

/// Checks that the memory budget has room for a new treebank. Its lists may double as they grow.
fn make_room(trees: usize, nodes: usize) -> Result<()> {
    let bytes = trees * size_of::<(usize, Location)>() + nodes * size_of::<Node>();
    memory::require(2 * bytes, "the treebank")
}

#[derive(Clone, Copy)]
enum Format {
    Brackets,
    Discbracket,
    Export,
    Conllu,
}

const FORMATS: [(&str, Format); 4] = [
    ("brackets", Format::Brackets),
    ("discbracket", Format::Discbracket),
    ("export", Format::Export),
    ("conllu", Format::Conllu),
];

#[pymethods]
impl PyTreebank {
    #[new]
    fn new(py: Python<'_>, data: &[u8]) -> PyResult<Self> {
        Ok(py.detach(|| Treebank::from_bytes(data))?.into())
    }

    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> Result<(Bound<'py, PyType>, (Bound<'py, PyBytes>,))> {
        Ok((py.get_type::<Self>(), (self.to_bytes(py)?,)))
    }

    #[staticmethod]
    fn from_bytes(py: Python<'_>, data: &[u8]) -> PyResult<Self> {
        Self::new(py, data)
    }

    fn to_bytes<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyBytes>> {
        memory::require(2 * self.0.bytes(), "saving the treebank")?;
        Ok(PyBytes::new(py, &py.detach(|| self.0.to_bytes())))
    }

    #[staticmethod]
    fn gather(py: Python<'_>, trees: Vec<Py<PyTree>>) -> Result<Self> {
        make_room(trees.len(), trees.iter().map(|tree| tree.get().0.nodes.len()).sum())?;
        let origins = trees.iter().map(|tree| tree.get().0.origin.clone()).collect();
        let trees = trees.iter().map(|tree| tree.get().0.view());
        Ok(py.detach(|| Treebank::gather(trees, origins)).into())
    }

    #[staticmethod]
    fn concat(py: Python<'_>, parts: Vec<Py<Self>>) -> Result<Self> {
        let parts: Vec<_> = parts.iter().map(|part| &*part.get().0).collect();
        let nodes = parts.iter().map(|part| part.nodes().len()).sum();
        make_room(parts.iter().map(|part| part.len()).sum(), nodes)?;
        Ok(py.detach(|| Treebank::concat(&parts)).into())
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn tree(&self, index: usize) -> PyResult<PyTree> {
        self.check(index)?;
        memory::trickle(
            size_of::<PyTree>() + size_of_val(self.0.get(index).nodes),
            "so many trees",
        )?;
        Ok(PyTree(self.0.tree(index)))
    }

    fn select(&self, py: Python<'_>, indices: Vec<usize>) -> PyResult<Self> {
        indices.iter().try_for_each(|&index| self.check(index))?;
        make_room(indices.len(), indices.iter().map(|&index| self.0.get(index).nodes.len()).sum())?;
        Ok(py.detach(|| self.0.select(indices)).into())
    }

    fn equals(&self, other: &Self) -> bool {
        self.0.iter().eq(other.0.iter())
    }

    /// Each run of trees from one file: the file, and the number of trees.
    fn file_runs(&self) -> Vec<(Option<&str>, usize)> {
        let file = |index| self.0.origin(index).and_then(|at| at.file.as_deref());
        let files: Vec<_> = (0..self.0.len()).map(file).collect();
        files.chunk_by(|a, b| a == b).map(|run| (run[0], run.len())).collect()
    }

    /// The same trees, each with its own number in place of its line. After a transform that leaves
    /// trees out, `origin_lines` then tells which are left.
    fn numbered(&self, py: Python<'_>) -> PyResult<Self> {
        self.derive(py, |bank, _| {
            let file = |index| bank.origin(index).and_then(|at| at.file.clone());
            let origin = |index| Some(Location::new(file(index), index as u32));
            let origins = (0..bank.len()).map(origin).collect();
            Ok(Treebank::new(bank.names().clone(), bank.nodes().to_vec(), origins))
        })
    }

    /// The line on which each tree begins.
    fn origin_lines(&self) -> Vec<Option<u32>> {
        (0..self.0.len()).map(|index| self.0.origin(index).map(|at| at.line)).collect()
    }

    fn sentence_lengths(&self, py: Python<'_>) -> Vec<usize> {
        py.detach(|| self.0.sentence_lengths())
    }

    /// Up to `count` trees from `start` on, as UTF-8.
    #[pyo3(signature = (start, count, format="brackets"))]
    fn lines<'py>(
        &self,
        py: Python<'py>,
        start: usize,
        count: usize,
        format: &str,
    ) -> Result<Bound<'py, PyBytes>> {
        let (format, mut text) = (one_of("format", format, &FORMATS)?, String::new());
        let write = |index| {
            let (tree, origin) = (self.0.get(index), self.0.origin(index));
            let unfit = |message| Error::Tree { message, at: origin.cloned() };
            match format {
                Format::Brackets => brackets::write(tree, &mut text),
                Format::Discbracket => brackets::write_numbered(tree, &mut text),
                Format::Export => return export::write(tree, index + 1, &mut text).map_err(unfit),
                Format::Conllu => return conllu::write(tree, origin, index + 1, &mut text),
            }
            text.push('\n');
            Ok(())
        };
        py.detach(|| (start..self.0.len()).take(count).try_for_each(write))?;
        Ok(PyBytes::new(py, text.as_bytes()))
    }

    #[expect(clippy::too_many_arguments, reason = "they are the options of the Python method")]
    fn clean(
        &self,
        py: Python<'_>,
        traces: bool,
        functions: bool,
        indices: bool,
        metadata: bool,
        root: Option<String>,
        empty_words: Vec<String>,
        drop: Vec<String>,
    ) -> PyResult<Self> {
        let cut = Cut { functions, indices };
        let options = Cleaning { traces, cut, metadata, root, empty_words, drop };
        self.derive(py, |bank, job| bank.clean(&options, job))
    }

    /// The trees without case and punctuation.
    fn as_speech(&self, py: Python<'_>) -> PyResult<Self> {
        self.derive(py, |bank, job| Speech.apply(bank, job))
    }

    fn is_annotated(&self, py: Python<'_>) -> bool {
        py.detach(|| self.0.is_annotated())
    }

    fn check_style(&self, py: Python<'_>) -> PyResult<()> {
        run(py, Some(1), None, |job| self.0.check_style(job))
    }

    fn renamed(&self, words: bool, replace: &Bound<'_, PyAny>) -> PyResult<Self> {
        make_room(self.0.len(), self.0.nodes().len())?;
        Ok(self.0.renamed(words, |old| replace.call1((old,))?.extract::<String>())?.into())
    }

    fn is_crossing(&self) -> bool {
        self.0.is_crossing()
    }

    /// Whether there are trees, and all are dependency trees.
    fn has_dependency_trees(&self) -> bool {
        !self.0.is_empty() && self.0.iter().all(TreeRef::is_dependency_tree)
    }

    fn split_gaps(&self, py: Python<'_>) -> PyResult<Self> {
        self.derive(py, Treebank::split_gaps)
    }

    fn join_gaps(&self, py: Python<'_>, decode: bool) -> PyResult<Self> {
        self.derive(py, |bank, job| match decode {
            true => bank.decode_parts().join_gaps(job),
            false => bank.join_gaps(job),
        })
    }

    /// A label that is spelt like a part of a node with gaps, if no label is known to be one.
    fn undecoded_part(&self) -> Option<&str> {
        let mut labels = self.label_counts().into_iter().map(|(label, _)| label);
        labels.find(|label| self.0.names().parts.is_empty() && Part::spelt(label).is_some())
    }

    fn binarize(
        &self,
        py: Python<'_>,
        horizontal: Option<usize>,
        vertical: usize,
        left: bool,
    ) -> PyResult<Self> {
        let factor = if left { Factor::Left } else { Factor::Right };
        let options = Binarization { horizontal, vertical, factor };
        self.derive(py, |bank, job| bank.binarize(options, job))
    }

    fn unbinarize(&self, py: Python<'_>) -> PyResult<Self> {
        self.derive(py, Treebank::unbinarize)
    }

    fn decode_roles(&self, py: Python<'_>) -> Self {
        py.detach(|| self.0.decode_roles()).into()
    }

    fn has_roles(&self) -> bool {
        !self.0.names().roles.is_empty()
    }

    fn undecoded_label(&self) -> Option<&str> {
        self.0.undecoded_label()
    }

    fn statistics(&self, py: Python<'_>) -> Vec<(&'static str, usize)> {
        let all = py.detach(|| self.0.statistics());
        vec![
            ("leaves", all.leaves),
            ("empty_elements", all.empty_elements),
            ("nodes", all.nodes),
            ("max_leaves", all.max_leaves),
            ("max_depth", all.max_depth),
            ("max_children", all.max_children),
        ]
    }

    fn word_counts(&self) -> Vec<(&str, usize)> {
        self.spelt(self.0.word_counts())
    }

    fn label_counts(&self) -> Vec<(&str, usize)> {
        self.spelt(self.0.label_counts())
    }
}

impl PyTreebank {
    fn derive(
        &self,
        py: Python<'_>,
        transform: impl FnOnce(&Treebank, &Job) -> Result<Treebank> + Send,
    ) -> PyResult<Self> {
        make_room(self.0.len(), self.0.nodes().len() * 3 / 2)?;
        Ok(run(py, Some(1), None, |job| transform(&self.0, job))?.into())
    }

    fn check(&self, index: usize) -> PyResult<()> {
        if index < self.0.len() {
            Ok(())
        } else {
            Err(PyIndexError::new_err("no tree has this number"))
        }
    }

    fn spelt(&self, counts: Vec<(Name, usize)>) -> Vec<(&str, usize)> {
        counts.into_iter().map(|(name, count)| (self.0.names().strings.text(name), count)).collect()
    }
}
