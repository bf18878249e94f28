//! Searching trees.

use std::sync::Arc;

use pyo3::prelude::*;

use super::support::run;
use super::tree::{PyHeadRules, PyTreebank};
use crate::Treebank;
use crate::tree::TreeRef;
use crate::tree::pattern::{Matches, Pattern};

/// Stands for the gap in a discontinuous phrase, when its words are shown.
const GAP: &str = "…";

#[pyclass(frozen, name = "Pattern", module = "pcfgrs._core")]
pub struct PyPattern(Pattern);

#[pymethods]
impl PyPattern {
    #[new]
    fn new(text: &str) -> PyResult<Self> {
        Ok(Self(Pattern::parse(text)?))
    }

    #[getter]
    fn names(&self) -> Vec<String> {
        self.0.names.clone()
    }

    fn search(
        &self,
        py: Python<'_>,
        bank: &PyTreebank,
        heads: Option<&PyHeadRules>,
        all_bindings: bool,
        threads: Option<usize>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<PyMatches> {
        let heads = heads.map(|rules| &rules.0);
        let matches =
            run(py, threads, progress, |job| self.0.search(&bank.0, heads, all_bindings, job))?;
        Ok(PyMatches { bank: bank.0.clone(), matches })
    }
}

/// The matches of a pattern in a treebank. In each method, the nodes of a match are the node that
/// matched and then one for each name in the pattern.
#[pyclass(frozen, name = "Matches", module = "pcfgrs._core")]
pub struct PyMatches {
    bank: Arc<Treebank>,
    matches: Matches,
}

/// A node's label, the start and end of its words, and those words.
type Summary<'a> = (&'a str, usize, usize, String);

#[pymethods]
impl PyMatches {
    fn __len__(&self) -> usize {
        self.matches.len()
    }

    /// For each match, the number of its tree and that tree's file and line.
    fn places(&self, rows: Vec<usize>) -> Vec<(usize, Option<&str>, Option<u32>)> {
        let place = |row| {
            let tree = self.matches.tree(row);
            let origin = self.bank.origin(tree);
            (tree, origin.and_then(|at| at.file.as_deref()), origin.map(|at| at.line))
        };
        rows.into_iter().map(place).collect()
    }

    /// For each node of a match, the child numbers that lead to it.
    fn paths(&self, row: usize) -> Vec<Option<Vec<usize>>> {
        let nodes = self.bank.get(self.matches.tree(row)).nodes;
        let path_to = |target: usize| {
            let (mut path, mut at) = (Vec::new(), 0);
            while at != target {
                let mut number = 0;
                at += 1;
                while at + nodes[at].size() <= target {
                    (at, number) = (at + nodes[at].size(), number + 1);
                }
                path.push(number);
            }
            path
        };
        self.matches.nodes(row).map(|node| node.map(path_to)).collect()
    }

    /// For each match, each node's label, start, end and words.
    fn summaries(&self, rows: Vec<usize>) -> Vec<Vec<Option<Summary<'_>>>> {
        self.each(rows, |words, row| {
            self.matches.nodes(row).map(|node| Some(words.summary(node?))).collect()
        })
    }

    /// For each match, up to `context` words before it, its own words, and those after it.
    fn concordance(&self, rows: Vec<usize>, context: usize) -> Vec<(String, String, String)> {
        self.each(rows, |words, row| {
            let node = self.matches.nodes(row).next().flatten().expect("a match has its node");
            let (_, start, end, own) = words.summary(node);
            let left = &words.in_order[start.saturating_sub(context)..start];
            let right = &words.in_order[end..end.saturating_add(context).min(words.in_order.len())];
            (left.join(" "), own, right.join(" "))
        })
    }
}

impl PyMatches {
    /// Calls `make` on each of these matches. The words of a tree are collected once for
    /// consecutive matches in it.
    fn each<'a, T>(&'a self, rows: Vec<usize>, make: impl Fn(&Words<'a>, usize) -> T) -> Vec<T> {
        let mut made = Vec::with_capacity(rows.len());
        for run in rows.chunk_by(|&a, &b| self.matches.tree(a) == self.matches.tree(b)) {
            let words = Words::of(self.bank.get(self.matches.tree(run[0])));
            made.extend(run.iter().map(|&row| make(&words, row)));
        }
        made
    }
}

/// The words of a tree, and which of them lie under each node.
struct Words<'a> {
    tree: TreeRef<'a>,
    in_order: Vec<&'a str>,
    /// Each word's place in the sentence, in preorder.
    positions: Vec<usize>,
    /// For each node, and for the end, the number of words before it in preorder.
    before: Vec<usize>,
}

impl<'a> Words<'a> {
    fn of(tree: TreeRef<'a>) -> Self {
        let mut before = vec![0];
        for (at, node) in tree.nodes.iter().enumerate() {
            before.push(before[at] + usize::from(node.is_word()));
        }
        Self {
            tree,
            in_order: tree.leaves().collect(),
            positions: tree.positions().collect(),
            before,
        }
    }

    fn summary(&self, at: usize) -> Summary<'a> {
        let node = self.tree.subtree(at);
        let mut own = self.positions[self.before[at]..self.before[at + node.nodes.len()]].to_vec();
        own.sort_unstable();
        let start = own.first().copied().unwrap_or(self.before[at]);
        let runs = own.chunk_by(|a, b| a + 1 == *b);
        let runs: Vec<_> = runs.map(|run| self.in_order[run[0]..][..run.len()].join(" ")).collect();
        let end = own.last().map_or(start, |last| last + 1);
        (node.label(), start, end, runs.join(&format!(" {GAP} ")))
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PyPattern>()?;
    module.add_class::<PyMatches>()
}
