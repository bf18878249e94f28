//! Reading grammars from text, and from rules given in Python.

use pyo3::prelude::*;
use pyo3::types::{PyString, PyType};

use super::grammar::PyGrammar;
use super::support::{one_of, run};
use crate::Grammar;
use crate::compile::normal_form::diverging_rules;
use crate::grammar::text::{self, Draft, GrammarFormat, Read, RuleLines, Source, TextFault};
use crate::parallel::Job;

const FORMATS: [(&str, GrammarFormat); 8] = [
    ("text", GrammarFormat::Text),
    ("nltk", GrammarFormat::Nltk),
    ("johnson", GrammarFormat::Johnson),
    ("earleyx", GrammarFormat::EarleyX),
    ("collins", GrammarFormat::Collins),
    ("bitpar", GrammarFormat::BitPar),
    ("discodop", GrammarFormat::DiscoDop),
    ("berkeley", GrammarFormat::Berkeley),
];

type PyRule<'py> = (Bound<'py, PyString>, Vec<Bound<'py, PyString>>, Option<f64>);

/// The grammar in a text, and the warnings. `lexicon` is a file's text and name.
#[pyfunction]
fn read_grammar(
    py: Python<'_>,
    rules: &str,
    lexicon: Option<(Bound<'_, PyString>, String)>,
    format: Option<&str>,
    start: Option<&str>,
    normalize: bool,
    named_like_rules: bool,
) -> PyResult<(PyGrammar, Vec<String>)> {
    let format = format.map(|name| one_of("format", name, &FORMATS)).transpose()?;
    let words = lexicon.as_ref().map(|(text, _)| text.to_str()).transpose()?;
    let source = Source { rules, lexicon: words, format, normalize, named_like_rules };
    let read = |job: &Job| {
        let (grammar, lines, warnings) = text::read(source, job)?;
        Ok((checked(grammar, &lines, start, job)?, warnings))
    };
    let outcome = run(py, Some(1), None, |job| Ok(read(job)))?;
    outcome.map_err(|fault| raised(py, fault, lexicon.map(|(_, name)| name)))
}

/// The grammar of these rules, whose items of the class `word` are terminals.
#[pyfunction]
fn grammar_of_rules(
    py: Python<'_>,
    rules: &Bound<'_, PyAny>,
    word: &Bound<'_, PyType>,
    start: Option<&str>,
    normalize: bool,
) -> PyResult<PyGrammar> {
    let job = Job::new(Some(1));
    let mut draft = Draft::new(&job);
    for rule in rules.try_iter()? {
        let (lhs, rhs, weight): PyRule = rule?.extract()?;
        let children = rhs.iter().map(|item| Ok((item.to_str()?, item.is_instance(word)?)));
        let children = children.collect::<PyResult<Vec<_>>>()?;
        let added = text::add_rule(&mut draft, lhs.to_str()?, children, weight, 0);
        added.map_err(|fault| raised(py, fault, None))?;
    }
    let (grammar, lines) = draft.finish(normalize).map_err(|fault| raised(py, fault, None))?;
    let outcome = run(py, Some(1), None, |job| Ok(checked(grammar, &lines, start, job)))?;
    outcome.map_err(|fault| raised(py, fault, None))
}

/// Whether a line begins as a rule with an arrow does.
#[pyfunction]
fn is_rule(line: &str) -> bool {
    text::is_rule(line)
}

/// The grammar with `start` as its start symbol. It is refused if the weights around a cycle of
/// rules have an infinite sum.
fn checked(
    mut grammar: Grammar,
    lines: &RuleLines,
    start: Option<&str>,
    job: &Job,
) -> Read<PyGrammar> {
    if let Some(start) = start {
        grammar = grammar.with_start(start, job)?;
    }
    match &diverging_rules(&grammar, job)?[..] {
        [] => Ok(grammar.into()),
        cycle => Err(lines.divergence(&grammar, cycle)),
    }
}

/// The exception for a fault in grammar text, with its line, and with the lexicon file's name if it
/// lies there.
fn raised(py: Python<'_>, fault: TextFault, lexicon: Option<String>) -> PyErr {
    let error = PyErr::from(fault.error);
    let placed =
        error.value(py).call_method1("at", (lexicon.filter(|_| fault.in_lexicon), fault.line));
    placed.map_or(error, PyErr::from_value)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("TOTAL_SLACK", text::TOTAL_SLACK)?;
    module.add_function(wrap_pyfunction!(read_grammar, module)?)?;
    module.add_function(wrap_pyfunction!(grammar_of_rules, module)?)?;
    module.add_function(wrap_pyfunction!(is_rule, module)?)
}
