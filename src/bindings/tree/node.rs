//! Python's `Tree`, as far as a walk or a build needs it once for each node. `tree/tree.py` adds
//! the other methods to this class.
//!
//! The core keeps a tree as one flat array, which would make every subtree and every new parent a
//! copy. So a [`PyNode`] is either a place in such an array, or a label with its children as Python
//! objects. It makes a flat array of its own only when a method asks for `_core`.

use std::sync::{Arc, OnceLock};

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyInt, PyIterator, PyList, PyString, PyTuple};

use super::PyTree;
use crate::memory::Meter;
use crate::tree::{Builder, MAX_SIZE, Names, Node, Step, TreeRef};
use crate::{Error, Tree};

enum Source {
    /// Entry number `at` of a flat tree.
    Entry { tree: Py<PyTree>, at: usize },
    /// A node that was built from its children. `size` counts all the nodes and words under it.
    Built { label: Py<PyString>, size: usize },
}

#[pyclass(frozen, subclass, name = "Node", module = "pcfgrs._core")]
pub struct PyNode {
    source: Source,
    /// Words and `Tree`s. Python frees nested tuples without recursion, however deep they go.
    children: OnceLock<Py<PyTuple>>,
    flat: OnceLock<Py<PyTree>>,
}

#[pymethods]
impl PyNode {
    /// A label over children. Inside the package, a flat tree may take the place of both.
    #[new]
    #[pyo3(signature = (label, children=None))]
    fn new(label: &Bound<'_, PyAny>, children: Option<&Bound<'_, PyAny>>) -> PyResult<Self> {
        if let Ok(label) = label.cast::<PyString>() {
            return Self::build(label, children);
        }
        let tree = label.cast::<PyTree>().map_err(|_| label_error(label))?;
        Ok(Self::entry(tree.clone().unbind(), 0))
    }

    #[getter]
    fn _core(slf: &Bound<'_, Self>) -> PyResult<Py<PyTree>> {
        let (py, node) = (slf.py(), slf.get());
        let flat = match (&node.source, node.flat.get()) {
            (Source::Entry { tree, at: 0 }, _) | (_, Some(tree)) => return Ok(tree.clone_ref(py)),
            (Source::Entry { tree, at }, None) => tree.get().0.subtree(*at),
            (Source::Built { .. }, None) => flattened(slf.as_any())?,
        };
        let flat = Py::new(py, PyTree(flat))?;
        Ok(node.flat.get_or_init(|| flat).clone_ref(py))
    }

    /// The label of the top node; empty for an unlabelled bracket.
    #[getter]
    fn label<'py>(&self, py: Python<'py>) -> Bound<'py, PyString> {
        match &self.source {
            Source::Entry { tree, at } => PyString::new(py, view(tree, *at).label()),
            Source::Built { label, .. } => label.bind(py).clone(),
        }
    }

    /// The subtrees and words right under the top node.
    #[getter]
    fn children<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        Ok(self.child_tuple(py)?.to_list())
    }

    fn __len__(&self, py: Python<'_>) -> PyResult<usize> {
        match (&self.source, self.children.get()) {
            (Source::Entry { tree, at }, None) => Ok(view(tree, *at).children().count()),
            _ => Ok(self.child_tuple(py)?.len()),
        }
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyIterator>> {
        self.child_tuple(py)?.try_iter()
    }

    /// A child by its number. `_select` handles paths, slices and mistakes.
    fn __getitem__<'py>(
        slf: &Bound<'py, Self>,
        index: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        if index.is_exact_instance_of::<PyInt>()
            && let Ok(child) = slf.get().child_tuple(slf.py())?.as_any().get_item(index)
        {
            return Ok(child);
        }
        slf.call_method1(intern!(slf.py(), "_select"), (index,))
    }

    /// This tree and all below it in preorder, or only those that have `label`.
    fn _subtrees<'py>(
        slf: &Bound<'py, Self>,
        label: Option<&str>,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let py = slf.py();
        let (tree, top) = match &slf.get().source {
            Source::Entry { tree, at } => (tree.clone_ref(py), *at),
            Source::Built { .. } => (Self::_core(slf)?, 0),
        };
        let TreeRef { nodes, names } = view(&tree, top);
        let wanted = label.map(|label| names.strings.get(label));
        let is_wanted =
            |node: Node| !node.is_word() && wanted.is_none_or(|it| it == Some(node.name));
        (0..nodes.len())
            .filter(|&at| is_wanted(nodes[at]))
            .map(|at| if at == 0 { Ok(slf.as_any().clone()) } else { part(py, &tree, top + at) })
            .collect()
    }
}

impl PyNode {
    fn entry(tree: Py<PyTree>, at: usize) -> Self {
        Self {
            source: Source::Entry { tree, at },
            children: OnceLock::new(),
            flat: OnceLock::new(),
        }
    }

    fn build(label: &Bound<'_, PyString>, children: Option<&Bound<'_, PyAny>>) -> PyResult<Self> {
        let (py, text) = (label.py(), text_of(label)?);
        let children = match children {
            None => PyTuple::empty(py),
            Some(list) if list.is_exact_instance_of::<PyList>() => {
                list.cast::<PyList>()?.to_tuple()
            }
            Some(one) if one.is_instance_of::<PyString>() || one.is_instance_of::<Self>() => {
                PyTuple::new(py, [one])?
            }
            Some(many) => py.get_type::<PyTuple>().call1((many,))?.cast_into()?,
        };
        if children.is_empty()
            && text.trim_start().starts_with('(')
            && text.trim_end().ends_with(')')
        {
            return Err(tree_error("to read a tree from brackets, use Tree.from_string"));
        }
        if text.is_empty() && !children.get_item(0).is_ok_and(|it| it.is_instance_of::<Self>()) {
            return Err(unlabelled_error());
        }
        let (mut size, mut is_plain) = (1, true);
        for child in children.iter_borrowed() {
            if child.is_instance_of::<PyString>() {
                size += word_of(&child).map(|_| 1)?;
                continue;
            }
            size += match &child.cast::<Self>().map_err(|_| child_error(&child))?.get().source {
                Source::Built { size, .. } => *size,
                Source::Entry { tree, at } => {
                    let part = view(tree, *at);
                    let names = part.names;
                    is_plain &= names.roles.is_empty() && names.parts.is_empty();
                    is_plain &= !part.is_crossing();
                    part.nodes.len()
                }
            };
        }
        if size > MAX_SIZE {
            return Err(Error::Limit(format!("a tree cannot have {size} nodes")).into());
        }
        if !is_plain {
            // Only the core's own joining keeps the roles of labels and the positions of words.
            let core = |child| -> PyResult<_> {
                match Bound::cast::<Self>(&child) {
                    Ok(node) => Ok(Self::_core(node)?.into_bound(py).into_any()),
                    Err(_) => Ok(child),
                }
            };
            let cores = children.iter().map(core).collect::<PyResult<Vec<_>>>()?;
            let joined = py.get_type::<PyTree>().call1((label, cores))?;
            return Ok(Self::entry(joined.cast_into::<PyTree>()?.unbind(), 0));
        }
        let source = Source::Built { label: label.clone().unbind(), size };
        Ok(Self { source, children: children.unbind().into(), flat: OnceLock::new() })
    }

    fn child_tuple<'py>(&self, py: Python<'py>) -> PyResult<&Bound<'py, PyTuple>> {
        if let (Source::Entry { tree, at }, None) = (&self.source, self.children.get()) {
            let (mut next, mut children) = (at + 1, smallvec::SmallVec::<[_; 8]>::new());
            for child in view(tree, *at).children() {
                children.push(part(py, tree, next)?);
                next += child.nodes.len();
            }
            _ = self.children.set(PyTuple::new(py, children)?.unbind());
        }
        Ok(self.children.get().expect("a built node has its children from the start").bind(py))
    }
}

fn view(tree: &Py<PyTree>, at: usize) -> TreeRef<'_> {
    tree.get().0.view().subtree(at)
}

/// Entry number `at` of a flat tree, as a string or as a Python `Tree`.
fn part<'py>(py: Python<'py>, tree: &Py<PyTree>, at: usize) -> PyResult<Bound<'py, PyAny>> {
    let part = view(tree, at);
    match part.root().is_word() {
        true => Ok(PyString::new(py, part.label()).into_any()),
        false => Ok(Bound::new(py, PyNode::entry(tree.clone_ref(py), at))?.into_any()),
    }
}

/// The flat form of a tree of Python objects: ours, NLTK's or Stanza's.
pub fn flattened(root: &Bound<'_, PyAny>) -> PyResult<Tree> {
    let py = root.py();
    let (mut names, mut nodes) = (Names::default(), Builder::default());
    let (mut size, mut meter) = (0, Meter::new("the tree"));
    // For each open node, its children that are still to come.
    let mut open = vec![PyTuple::new(py, [root])?.try_iter()?];
    let mut is_under_unlabelled = false;
    while let Some(siblings) = open.last_mut() {
        let item = siblings.next().transpose()?.map(|item| Item::of(&item)).transpose()?;
        if std::mem::take(&mut is_under_unlabelled) && matches!(item, None | Some(Item::Word(_))) {
            return Err(unlabelled_error());
        }
        size += 1;
        match item {
            None => {
                open.pop();
                if !open.is_empty() {
                    nodes.close();
                }
            }
            Some(Item::Word(word)) => nodes.word(names.strings.intern(word_of(&word)?)),
            Some(Item::Labelled(label, children)) => {
                let label = text_of(&label)?;
                is_under_unlabelled = label.is_empty();
                nodes.open(names.strings.intern(label));
                open.push(children.try_iter()?);
            }
            Some(Item::Flat(tree, at)) => {
                let part = view(&tree, at);
                size += part.nodes.len();
                for step in part.walk() {
                    match step {
                        Step::Open(node) => {
                            let label = names.strings.intern(node.label());
                            nodes.open_as(label, node.root().is_marked_head());
                        }
                        Step::Word(word) => {
                            nodes.word(names.strings.intern(part.names.strings.text(word)));
                        }
                        Step::Close => nodes.close(),
                    }
                }
            }
        }
        // Another library's tree may even contain itself.
        meter.reach(2 * size * size_of::<Node>() + 128 * open.len())?;
        if size > 2 * MAX_SIZE {
            return Err(Error::Limit(format!("a tree cannot have over {MAX_SIZE} nodes")).into());
        }
    }
    Ok(Tree { nodes: nodes.finish(), names: Arc::new(names), origin: None })
}

/// What a Python object stands for in a tree.
enum Item<'py> {
    Word(Bound<'py, PyAny>),
    /// A label, and something that yields the children.
    Labelled(Bound<'py, PyString>, Bound<'py, PyAny>),
    Flat(Py<PyTree>, usize),
}

impl<'py> Item<'py> {
    fn of(item: &Bound<'py, PyAny>) -> PyResult<Self> {
        let py = item.py();
        if item.is_instance_of::<PyString>() {
            return Ok(Self::Word(item.clone()));
        }
        if let Ok(node) = item.cast::<PyNode>() {
            return Ok(match &node.get().source {
                Source::Entry { tree, at } => Self::Flat(tree.clone_ref(py), *at),
                Source::Built { label, .. } => {
                    let children = node.get().child_tuple(py)?;
                    Self::Labelled(label.bind(py).clone(), children.as_any().clone())
                }
            });
        }
        Ok(match item.getattr_opt(intern!(py, "label"))? {
            // In NLTK, `label` is a method and a node is the list of its children.
            Some(label) if label.is_callable() => {
                Self::Labelled(label.call0()?.str()?, item.clone())
            }
            // In Stanza, a word is a node without children.
            Some(label) => match item.getattr(intern!(py, "children"))? {
                children if children.is_empty()? => Self::Word(label),
                children if label.is_none() => Self::Labelled(PyString::new(py, ""), children),
                children => Self::Labelled(label.str()?, children),
            },
            None => match item.cast::<PyTuple>().ok().filter(|pair| pair.len() == 2) {
                // NLTK's chunkers have a word and its tag as a pair.
                Some(pair) => {
                    let tag = pair.get_item(1)?;
                    let tag = tag.cast::<PyString>().map_err(|_| label_error(&tag))?;
                    Self::Labelled(tag.clone(), pair.get_slice(0, 1).into_any())
                }
                None => Self::Word(item.str()?.into_any()),
            },
        })
    }
}

/// The text of a string, unless it holds a lone surrogate, which `valid_unicode` then reports.
fn text_of<'a>(string: &'a Bound<'_, PyString>) -> PyResult<&'a str> {
    string.to_str().or_else(|error| {
        string.py().import("pcfgrs._base.strings")?.call_method1("valid_unicode", (string,))?;
        Err(error)
    })
}

fn word_of<'a>(word: &'a Bound<'_, PyAny>) -> PyResult<&'a str> {
    let text = word.cast::<PyString>().map_or(Ok(""), text_of)?;
    if text.is_empty() { Err(child_error(word)) } else { Ok(text) }
}

fn tree_error(message: impl Into<String>) -> PyErr {
    Error::Tree { message: message.into(), at: None }.into()
}

fn label_error(label: &Bound<'_, PyAny>) -> PyErr {
    tree_error(format!("a label must be a string, not {label:?}"))
}

fn child_error(child: &Bound<'_, PyAny>) -> PyErr {
    tree_error(format!("a child must be a Tree or a word, not {child:?}"))
}

fn unlabelled_error() -> PyErr {
    tree_error("a node without a label must begin with a subtree")
}
