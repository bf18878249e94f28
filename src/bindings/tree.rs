//! Trees.

use std::hash::BuildHasher;
use std::sync::Arc;

use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::types::PyString;
use rustc_hash::FxBuildHasher;

use crate::error::Location;
use crate::parallel::Job;
use crate::tree::transform::heads::HeadRules;
use crate::tree::{Builder, Name, Names, Node, Step, TreeRef, brackets, conllu, labels};
use crate::{Result, Tree, Treebank, memory};

mod bank;
mod node;
mod reader;

#[pyclass(frozen, name = "Tree", module = "pcfgrs._core")]
pub struct PyTree(pub Tree);

#[pyclass(frozen, weakref, name = "Treebank", module = "pcfgrs._core")]
pub struct PyTreebank(pub Arc<Treebank>);

#[pyclass(frozen, name = "HeadRules", module = "pcfgrs._core")]
pub struct PyHeadRules(pub HeadRules);

#[pymethods]
impl PyHeadRules {
    #[new]
    fn new(text: &str, file: Option<&str>) -> Result<Self> {
        HeadRules::parse(text, file).map(Self)
    }
}

#[derive(FromPyObject)]
enum Child<'py> {
    Word(String),
    Tree(Bound<'py, PyTree>),
}

#[pymethods]
impl PyTree {
    #[new]
    fn new(label: &str, children: Vec<Child<'_>>) -> Result<Self> {
        let (mut names, mut words) = (Names::default(), Builder::default());
        for child in &children {
            if let Child::Word(word) = child {
                words.word(names.strings.intern(word));
            }
        }
        let words = words.finish();
        let mut words = words.chunks(1).map(|nodes| TreeRef { nodes, names: &names });
        let children = children.iter().filter_map(|child| match child {
            Child::Word(_) => words.next(),
            Child::Tree(tree) => Some(tree.get().0.view()),
        });
        let children: Vec<_> = children.collect();
        let size: usize = children.iter().map(|child| child.nodes.len()).sum();
        if size >= crate::tree::MAX_SIZE {
            return Err(crate::Error::Limit(format!("a tree cannot have {size} nodes")));
        }
        memory::require(2 * size * size_of::<Node>(), "the tree")?;
        Ok(Self(Tree::join(label, children.into_iter())))
    }

    #[staticmethod]
    fn parse(text: &str) -> PyResult<Self> {
        Ok(Self(brackets::parse(text)?))
    }

    /// Converts a tree of NLTK's or Stanza's.
    #[staticmethod]
    fn convert(tree: &Bound<'_, PyAny>) -> PyResult<Self> {
        node::flattened(tree).map(Self)
    }

    #[getter]
    fn label(&self) -> &str {
        self.0.view().label()
    }

    #[getter]
    fn origin(&self) -> Option<(Option<&str>, u32)> {
        self.0.origin.as_ref().map(|at| (at.file.as_deref(), at.line))
    }

    /// The same tree, as if it had been read at this place.
    #[pyo3(signature = (file, line, conllu=None))]
    fn with_origin(&self, file: Option<&str>, line: u32, conllu: Option<&str>) -> Self {
        let (file, conllu) = (file.map(Arc::from), conllu.map(Arc::from));
        Self(Tree { origin: Some(Location { file, line, conllu }), ..self.0.clone() })
    }

    fn is_dependency_tree(&self) -> bool {
        self.0.view().is_dependency_tree()
    }

    /// Each word with its tag, the number of its head from 1 or else 0, and its relation.
    fn dependents(&self) -> Vec<(&str, &str, usize, &str)> {
        let words = self.0.view().dependents().into_iter();
        words.map(|it| (it.form, it.tag, it.head.map_or(0, |at| at + 1), it.relation)).collect()
    }

    /// The tree's lines in CoNLL-U. `number` is its id, unless it has one.
    fn to_conllu(&self, number: usize) -> Result<String> {
        let (mut text, origin) = (String::new(), self.0.origin.as_ref());
        conllu::write(self.0.view(), origin, number, &mut text)?;
        Ok(text)
    }

    /// The dependency tree that has these `dependents`.
    fn well_formed(&self) -> Self {
        Self(self.0.clone().well_formed())
    }

    fn children<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        self.child_offsets(0).map(|at| self.entry(py, at)).collect()
    }

    /// The number in preorder of the entry that these child numbers lead to.
    fn locate(&self, path: Vec<isize>) -> PyResult<usize> {
        path.iter().try_fold(0, |at, &number| {
            let count = || self.child_offsets(at).count();
            let place = usize::try_from(number).ok().or_else(|| count().checked_add_signed(number));
            place.and_then(|place| self.child_offsets(at).nth(place)).ok_or_else(|| {
                let label = self.0.view().subtree(at).label();
                PyIndexError::new_err(format!(
                    "{label} has no child number {number} among {}",
                    count()
                ))
            })
        })
    }

    /// The subtree or word that has this number in preorder.
    fn entry<'py>(&self, py: Python<'py>, at: usize) -> PyResult<Bound<'py, PyAny>> {
        match self.0.nodes.get(at) {
            Some(node) if node.is_word() => Ok(PyString::new(py, self.text(node.name)).into_any()),
            Some(_) => Ok(Bound::new(py, Self(self.0.subtree(at)))?.into_any()),
            None => Err(PyIndexError::new_err("no node has this number")),
        }
    }

    fn is_crossing(&self) -> bool {
        self.0.view().is_crossing()
    }

    /// The position of each word, in preorder.
    fn positions(&self) -> Vec<usize> {
        self.0.view().positions().collect()
    }

    /// For each entry in preorder, the number of its head child, if it has children.
    fn head_children(&self, rules: Option<&PyHeadRules>) -> Result<Vec<Option<usize>>> {
        let tree = self.0.view();
        let rules = match rules {
            Some(rules) => &rules.0,
            None => {
                HeadRules::check_labels([tree].into_iter(), &Job::new(Some(1)))?;
                HeadRules::penn()
            }
        };
        let head = |at| Some(at + rules.head_child(tree.subtree(at), false)?);
        Ok((0..tree.nodes.len()).map(head).collect())
    }

    fn leaves(&self) -> Vec<&str> {
        self.0.view().leaves().collect()
    }

    fn pos(&self) -> Vec<(&str, &str)> {
        self.0.view().tagged().map(|(word, tag)| (self.text(word), self.text(tag))).collect()
    }

    fn depth(&self) -> usize {
        self.0.view().depth()
    }

    /// Labels and words in preorder, each with its parent's position and whether it is a word.
    fn preorder(&self) -> Vec<(&str, Option<usize>, bool)> {
        let (mut entries, mut open) = (Vec::new(), Vec::new());
        for step in self.0.view().walk() {
            match step {
                Step::Word(word) => entries.push((self.text(word), open.last().copied(), true)),
                Step::Open(node) => {
                    entries.push((node.label(), open.last().copied(), false));
                    open.push(entries.len() - 1);
                }
                Step::Close => drop(open.pop()),
            }
        }
        entries
    }

    fn __str__(&self) -> String {
        self.0.view().to_string()
    }

    fn equals(&self, other: &Self) -> bool {
        self.0.view() == other.0.view()
    }

    fn content_hash(&self) -> u64 {
        FxBuildHasher.hash_one(self.0.view())
    }
}

impl PyTree {
    fn child_offsets(&self, parent: usize) -> impl Iterator<Item = usize> {
        let children = self.0.view().subtree(parent).children();
        children.scan(parent + 1, |at, child| Some(std::mem::replace(at, *at + child.nodes.len())))
    }

    fn text(&self, name: Name) -> &str {
        self.0.names.strings.text(name)
    }
}

/// A word or label as the one token that stands for it in brackets.
#[pyfunction]
fn escape_token(text: &str) -> String {
    brackets::escape(text).into_owned()
}

/// Whether a label at the top of a tree only wraps the sentence.
#[pyfunction]
fn is_wrapper(label: &str) -> bool {
    labels::is_wrapper(label)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(escape_token, module)?)?;
    module.add_function(wrap_pyfunction!(is_wrapper, module)?)?;
    module.add_function(wrap_pyfunction!(reader::tree_start, module)?)?;
    module.add_function(wrap_pyfunction!(reader::count_lines, module)?)?;
    module.add_function(wrap_pyfunction!(reader::unparsed_conllu, module)?)?;
    module.add_class::<PyHeadRules>()?;
    module.add_class::<PyTree>()?;
    module.add_class::<node::PyNode>()?;
    module.add_class::<PyTreebank>()?;
    module.add_class::<reader::TreeReader>()
}
