//! Grammars.

mod trees;

use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyTuple};

use super::support::run;
use crate::compile::{Binary, normal_form};
use crate::grammar::Item;
use crate::language::ENGLISH_WRITING;
use crate::names::{Id, Role};
use crate::writing::Writing;
use crate::{Grammar, Result, memory, store};

#[pyclass(frozen, name = "Grammar", module = "pcfgrs._core")]
pub struct PyGrammar(pub Arc<Grammar>);

impl From<Grammar> for PyGrammar {
    fn from(grammar: Grammar) -> Self {
        Self(Arc::new(grammar))
    }
}

type RuleOut<'py> = (Bound<'py, PyAny>, Bound<'py, PyTuple>, f64);

/// The named lists of a [`Writing`], its fused words, whether it has ordinals, and whether it is
/// for speech.
type WritingOut = (Vec<(&'static str, Vec<String>)>, Vec<(String, Vec<String>)>, bool, bool);

fn writing_out(mut writing: Writing) -> WritingOut {
    let lists = writing.lists().map(|(name, words)| (name, std::mem::take(words)));
    (lists.into(), writing.fused, writing.has_ordinals, writing.is_speech)
}

/// How English is written.
#[pyfunction]
fn english_writing() -> WritingOut {
    writing_out(ENGLISH_WRITING.clone())
}

#[pymethods]
impl PyGrammar {
    #[classattr]
    const MAGIC: &[u8] = store::MAGIC;

    #[staticmethod]
    fn from_bytes(py: Python<'_>, data: &[u8]) -> Result<Self> {
        py.detach(|| Grammar::from_bytes(data)).map(Self::from)
    }

    #[staticmethod]
    fn random(
        py: Python<'_>,
        words: Vec<String>,
        nonterminals: usize,
        preterminals: usize,
        seed: u64,
    ) -> Result<Self> {
        py.detach(|| Grammar::random(&words, nonterminals, preterminals, seed)).map(Self::from)
    }

    fn to_bytes<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        PyBytes::new(py, &py.detach(|| self.0.to_bytes()))
    }

    fn with_start(&self, py: Python<'_>, start: &str) -> PyResult<Self> {
        run(py, Some(1), None, |job| self.0.copied()?.with_start(start, job)).map(Self::from)
    }

    fn decode_roles(&self) -> Result<Self> {
        self.0.decode_roles().map(Self::from)
    }

    fn chomsky_normal_form(&self, py: Python<'_>) -> PyResult<Self> {
        run(py, Some(1), None, |job| normal_form::chomsky(&self.0, job)).map(Self::from)
    }

    fn unique_normal_form(&self, py: Python<'_>) -> Result<Self> {
        py.detach(|| normal_form::unique(&self.0)).map(Self::from)
    }

    /// For each symbol in any rule: its name, its number of rules, their total weight, and whether
    /// it is reachable, productive and nullable.
    fn survey(&self) -> Vec<(&str, usize, f64, bool, bool, bool)> {
        let grammar = &*self.0;
        let (rules, totals) = (grammar.rules_by_lhs(), grammar.totals());
        let (mut reachable, used) = (vec![false; grammar.symbols.len()], grammar.used());
        grammar
            .reachable(&[grammar.start], |_| true)
            .into_iter()
            .for_each(|at| reachable[at] = true);
        let binary = Binary::new(grammar);
        let mut productive = vec![false; binary.symbols];
        binary.rules.iter().for_each(|rule| productive[rule.lhs.index()] = true);
        let symbols = grammar.symbols.iter().map(|(symbol, name)| (symbol.index(), name));
        let row = |(at, name): (usize, _)| {
            (name, rules[at].len(), totals[at], reachable[at], productive[at], binary.nullable[at])
        };
        symbols.filter(|&(at, _)| used[at]).map(row).collect()
    }

    /// The number of rules, with one for each word of each tag.
    fn __len__(&self) -> usize {
        self.0.written_out_len()
    }

    #[getter]
    fn name(&self) -> Option<&str> {
        self.0.name.as_deref()
    }

    fn with_name(&self, name: String) -> Result<Self> {
        Ok(Grammar { name: Some(name), ..self.0.copied()? }.into())
    }

    #[getter]
    fn weighted(&self) -> bool {
        !self.0.is_unweighted
    }

    /// Whether some symbols stand for the parts of nodes with gaps.
    #[getter]
    fn has_parts(&self) -> bool {
        !self.0.parts.is_empty()
    }

    /// How its language is written, if not as English is.
    fn writing(&self) -> Option<WritingOut> {
        self.0.writing.as_deref().cloned().map(writing_out)
    }

    #[getter]
    fn is_latent(&self) -> bool {
        self.0.latent.is_some()
    }

    #[getter]
    fn start(&self) -> &str {
        self.0.symbols.text(self.0.start)
    }

    fn symbols(&self) -> Vec<&str> {
        self.0.symbols.iter().map(|(_, name)| name).collect()
    }

    /// Whether each of `symbols()` is in any rule.
    fn used(&self) -> Vec<bool> {
        self.0.used()
    }

    /// Each terminal, and whether it is a class of unknown words.
    fn words(&self) -> Vec<(&str, bool)> {
        self.0.words.iter().map(|(word, text)| (text, self.0.is_class(word))).collect()
    }

    /// The symbols that trees do not show as they are, each with the label shown, if any.
    fn hidden(&self) -> Vec<(&str, Option<&str>)> {
        let symbols = self.0.symbols.iter();
        let hidden = symbols.filter(|(symbol, _)| self.0.roles[symbol.index()] != Role::Plain);
        hidden.map(|(symbol, name)| (name, self.0.shown(symbol))).collect()
    }

    /// Every rule, with all lexical rules written out. `symbols` and `words` are Python objects in
    /// the order of `symbols()` and `words()`, which the rules share instead of each making its own
    /// strings.
    fn rules<'py>(
        &self,
        py: Python<'py>,
        symbols: Vec<Bound<'py, PyAny>>,
        words: Vec<Bound<'py, PyAny>>,
    ) -> PyResult<Vec<RuleOut<'py>>> {
        let spelt = |item: &Item| match item {
            Item::Symbol(symbol) => &symbols[symbol.index()],
            Item::Word(word) => &words[word.index()],
            Item::AnyWord => unreachable!("the rules are written out"),
        };
        const PYTHON_RULE_BYTES: usize = 400;
        memory::require(
            self.__len__() * PYTHON_RULE_BYTES,
            "the grammar's rules as Python objects",
        )?;
        let grammar = self.0.written_out()?;
        let rules = grammar.rules.iter().map(|rule| {
            let rhs = PyTuple::new(py, rule.rhs.iter().map(spelt))?;
            Ok((symbols[rule.lhs.index()].clone(), rhs, rule.prob))
        });
        rules.collect()
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    trees::register(module)?;
    module.add_function(wrap_pyfunction!(english_writing, module)?)?;
    module.add_class::<PyGrammar>()
}
