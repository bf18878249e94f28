//! Entropy and the other properties of a grammar as a distribution.

use pyo3::prelude::*;

use super::grammar::PyGrammar;
use super::support::run;
use crate::entropy::{self, Branching};
use crate::grammar::Symbol;
use crate::names::Id;
use crate::{Error, Grammar, Result, fixpoint};

/// A symbol's name, entropy, choice entropy, children's entropy and expected length.
type Row = (String, f64, f64, f64, f64);

/// The symbol of this name, or without a name the start symbol. If the grammar has split that
/// label, the error names some of its refinements.
fn find(grammar: &Grammar, name: Option<&str>) -> Result<Symbol> {
    let Some(name) = name else { return Ok(grammar.start) };
    let is_split = |&(id, own): &(Symbol, &str)| own != name && grammar.shown(id) == Some(name);
    let splits: Vec<_> = grammar.symbols.iter().filter(is_split).take(6).map(|it| it.1).collect();
    // In a latent grammar, a symbol that kept the label's name is only one of its refinements.
    let is_whole =
        |&symbol: &Symbol| grammar.latent.is_none() || splits.is_empty() || symbol == grammar.start;
    grammar.symbols.get(name).filter(is_whole).ok_or_else(|| {
        let mut message = format!("the grammar has no nonterminal {name:?}");
        if !splits.is_empty() {
            message +=
                &format!("; it splits that label into symbols such as {}", splits.join(", "));
        }
        Error::Input(message)
    })
}

/// A row for each of `symbols`; by default for the start symbol and all that it reaches.
#[pyfunction]
#[pyo3(signature = (grammar, symbols=None))]
fn symbol_entropies(
    py: Python<'_>,
    grammar: &PyGrammar,
    symbols: Option<Vec<String>>,
) -> PyResult<Vec<Row>> {
    let grammar = &*grammar.0;
    run(py, Some(1), None, |job| {
        let roots: Vec<_> = match symbols {
            Some(names) => {
                names.iter().map(|name| find(grammar, Some(name))).collect::<Result<_>>()?
            }
            None => {
                entropy::reachable(grammar, &[grammar.start]).into_iter().map(Symbol::new).collect()
            }
        };
        let probs = entropy::probabilities(grammar, &roots, job)?;
        let process = Branching::new(grammar, &probs);
        let choice = process.choice_entropy();
        let total = process.over_trees(&choice, job)?;
        let (below, length) = (process.over_children(&total), process.expected_length(job)?);
        let row = |symbol: Symbol| {
            let at = symbol.index();
            (grammar.symbols.text(symbol).into(), total[at], choice[at], below[at], length[at])
        };
        Ok(roots.into_iter().map(row).collect())
    })
}

/// The spectral radius of the expected child counts, over what the start symbol reaches.
#[pyfunction]
fn spectral_radius(py: Python<'_>, grammar: &PyGrammar) -> PyResult<f64> {
    run(py, Some(1), None, |job| entropy::spectral_radius(&grammar.0, job))
}

/// The total weight of a symbol's finite trees.
#[pyfunction]
#[pyo3(signature = (grammar, symbol=None))]
fn finite_mass(py: Python<'_>, grammar: &PyGrammar, symbol: Option<&str>) -> PyResult<f64> {
    let symbol = find(&grammar.0, symbol)?;
    let mass = run(py, Some(1), None, |job| fixpoint::finite_mass(&grammar.0, job))?;
    let what = || format!("the weight of the finite trees of {}", grammar.0.symbols.text(symbol));
    Ok(fixpoint::narrowed(mass[symbol.index()], what)?)
}

/// The grammar with each left side's weights divided by their total.
#[pyfunction]
fn normalized(py: Python<'_>, grammar: &PyGrammar) -> Result<PyGrammar> {
    py.detach(|| entropy::normalized(&grammar.0)).map(PyGrammar::from)
}

/// The grammar conditioned on its finite trees.
#[pyfunction]
fn conditioned(py: Python<'_>, grammar: &PyGrammar) -> PyResult<PyGrammar> {
    run(py, Some(1), None, |job| entropy::conditioned(&grammar.0, job)).map(PyGrammar::from)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(symbol_entropies, module)?)?;
    module.add_function(wrap_pyfunction!(spectral_radius, module)?)?;
    module.add_function(wrap_pyfunction!(finite_mass, module)?)?;
    module.add_function(wrap_pyfunction!(normalized, module)?)?;
    module.add_function(wrap_pyfunction!(conditioned, module)?)
}
