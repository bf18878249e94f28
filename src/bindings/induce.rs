//! Grammars from treebanks, and what the tokenizer asks of a lexicon.

use std::borrow::Cow;
use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::{PyList, PyString};

use super::grammar::PyGrammar;
use super::support::run;
use super::tree::PyTreebank;
use crate::grammar::lexicon::{self, LONGEST_WORD};
use crate::induce::latent::{self, Progress};
use crate::induce::{self, LanguageOptions, Options, VerbFrames};
use crate::language::{self, Context, LANGUAGES, Language, Marking, show_features};
use crate::tree::Cleaning;
use crate::tree::transform::{Speech, Transform};
use crate::writing;
use crate::{Error, Grammar, Treebank};

/// The relative frequencies of the rules in the trees as they are.
#[pyfunction]
fn mle(py: Python<'_>, bank: &PyTreebank) -> PyResult<PyGrammar> {
    run(py, Some(1), None, |job| induce::mle(&bank.0, job)).map(PyGrammar::from)
}

/// The checked options of `from_treebank`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Settings {
    horizontal: Option<usize>,
    vertical: usize,
    verb_frames: bool,
    /// The name of the trees' language, if the lexicon is to use it.
    language: Option<String>,
    /// Whether that language also marks the trees.
    features: bool,
    keep_functions: bool,
    speech: bool,
    frames_by_lemma: bool,
    /// The text of that language's dictionary, and the file's name.
    inflections: Option<(String, String)>,
    cycles: usize,
    ensemble: usize,
    seed: u64,
    least_count: Option<f32>,
    name: Option<String>,
}

/// A smoothed grammar with word classes and a back-off, from treebanks with weights.
///
/// `observer` is told (iterations done, iterations in all, member, cycle, symbols, likelihood).
#[pyfunction]
fn from_treebank(
    py: Python<'_>,
    banks: Vec<(PyRef<'_, PyTreebank>, f64)>,
    settings: Settings,
    threads: Option<usize>,
    observer: Option<Py<PyAny>>,
) -> PyResult<PyGrammar> {
    let (banks, weights): (Vec<&Treebank>, Vec<f64>) =
        banks.iter().map(|(bank, weight)| -> (&Treebank, f64) { (&bank.0, *weight) }).unzip();
    let Settings { horizontal, vertical, verb_frames, features, cycles, ensemble, .. } = settings;
    let observe = |now: Progress| {
        let state = (now.done, now.total, now.member, now.cycle, now.symbols, now.log_likelihood);
        let told = Python::attach(|py| observer.as_ref().map(|it| it.call1(py, state)).transpose());
        told.map(drop).map_err(|error| Error::Io(error.into()))
    };
    let latent = latent::Options {
        cycles,
        ensemble,
        seed: settings.seed,
        least_count: settings.least_count,
        observer: Some(&observe),
        ..latent::Options::default()
    };
    let grammar = run(py, threads, None, |job| {
        let language = settings.language.as_deref().map(language::named).transpose()?;
        let dictionary = language.zip(settings.inflections.as_ref());
        let dictionary =
            dictionary.map(|(it, (text, file))| it.read_dictionary(text, file)).transpose()?;
        let marker = language.filter(|_| features);
        let marking: &dyn Transform = match marker {
            Some(language) => &Marking(
                language,
                Context { horizontal, vertical, keeps_functions: settings.keep_functions },
            ),
            None => &Options { horizontal, vertical, verb_frames },
        };
        let cleaning = cleaning(marker, settings.keep_functions);
        let steps: &[&dyn Transform] =
            if settings.speech { &[&cleaning, &Speech] } else { &[&cleaning] };
        let trees = induce::prepare_with(&banks, steps, marking, job)?;
        let trees: Vec<_> = trees.iter().zip(weights).collect();
        let options = language.map(|language| LanguageOptions {
            language,
            dictionary: dictionary.as_ref(),
            has_features: features,
            frames_by_lemma: settings.frames_by_lemma,
        });
        let is_latent = features || cycles > 0 || ensemble != 1;
        let mut grammar =
            induce::estimate(&trees, options.as_ref(), is_latent.then_some(&latent), job)?;
        if settings.speech {
            grammar.writing = Some(language::writing_for_speech(&banks).into());
        }
        Ok(grammar)
    })?;
    Ok(Grammar { name: settings.name, ..grammar }.into())
}

/// The cleaned trees with a language's features in their labels.
#[pyfunction]
#[pyo3(signature = (bank, language = "english"))]
fn with_features(py: Python<'_>, bank: &PyTreebank, language: &str) -> PyResult<PyTreebank> {
    let shown = run(py, Some(1), None, |job| {
        let language = language::named(language)?;
        let marking =
            Marking(language, Context { horizontal: Some(0), vertical: 1, keeps_functions: true });
        let cleaning = cleaning(Some(language), true);
        show_features(&induce::prepare_with(&[&bank.0], &[&cleaning], &marking, job)?[0], job)
    });
    shown.map(PyTreebank::from)
}

/// How trees are cleaned before a language, or else Markovization, marks them.
fn cleaning(marker: Option<&dyn Language>, keep_functions: bool) -> Cleaning {
    let mut cleaning = marker.map_or_else(Cleaning::default, Language::cleaning);
    cleaning.cut.functions &= !keep_functions;
    cleaning
}

/// The key by which a token that a lexicon lacks is looked up.
#[pyfunction]
fn folded(token: &str) -> Cow<'_, str> {
    lexicon::folded(token)
}

/// The parts of a written word that are heard, as they are spelt there.
#[pyfunction]
fn heard_parts(word: &str) -> Vec<&str> {
    writing::heard_parts(word).collect()
}

/// A token without case and punctuation; empty if it is not heard.
#[pyfunction]
fn heard_key(token: &str) -> String {
    writing::heard_key(&lexicon::folded(token))
}

/// The subcategorization frames of a grammar's verbs.
#[pyclass(frozen, name = "Frames", module = "pcfgrs._core")]
struct PyFrames(Arc<Grammar>, VerbFrames);

#[pymethods]
impl PyFrames {
    #[new]
    fn new(py: Python<'_>, grammar: &PyGrammar) -> PyResult<Self> {
        let frames = run(py, Some(1), None, |job| VerbFrames::new(&grammar.0, job))?;
        Ok(Self(grammar.0.clone(), frames))
    }

    /// Each frame of a verb with its probability, the likeliest first.
    fn of(&self, word: &str) -> Vec<(String, f64)> {
        self.1.of(&self.0, word)
    }
}

/// The words of a grammar.
#[pyclass(frozen, name = "Lexicon", module = "pcfgrs._core")]
struct PyLexicon(Arc<Grammar>);

#[pymethods]
impl PyLexicon {
    #[new]
    fn new(grammar: &PyGrammar) -> Self {
        Self(grammar.0.clone())
    }

    /// Whether unknown words have classes.
    #[getter]
    fn has_classes(&self) -> bool {
        self.0.unknown.is_some()
    }

    /// Whether the grammar's treebank makes a hyphen inside a word a token of its own.
    #[getter]
    fn splits_hyphens(&self) -> bool {
        self.0.unknown.as_ref().is_some_and(|unknown| unknown.splits_hyphens)
    }

    /// Whether the token spells a terminal, at least as a first word.
    fn knows(&self, token: &Bound<'_, PyString>) -> bool {
        token.to_str().is_ok_and(|token| self.0.word(token, true).is_some())
    }

    /// Those of the tokens that spell no terminal.
    fn unknown<'py>(&self, tokens: &Bound<'py, PyList>) -> PyResult<Vec<Bound<'py, PyString>>> {
        let mut unknown = Vec::new();
        for token in tokens {
            let token = token.cast_into::<PyString>()?;
            if !self.knows(&token) {
                unknown.push(token);
            }
        }
        Ok(unknown)
    }

    /// The known words that hold `text`.
    fn containing(&self, text: &str) -> Vec<&str> {
        let words = self.0.words.iter().filter(|&(word, _)| !self.0.is_class(word));
        words.map(|(_, word)| word).filter(|word| word.contains(text)).collect()
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("LONGEST_WORD", LONGEST_WORD)?;
    module.add("LANGUAGES", LANGUAGES.map(|language| language.0))?;
    module.add_function(wrap_pyfunction!(mle, module)?)?;
    module.add_function(wrap_pyfunction!(from_treebank, module)?)?;
    module.add_function(wrap_pyfunction!(folded, module)?)?;
    module.add_function(wrap_pyfunction!(heard_parts, module)?)?;
    module.add_function(wrap_pyfunction!(heard_key, module)?)?;
    module.add_function(wrap_pyfunction!(with_features, module)?)?;
    module.add_class::<PyFrames>()?;
    module.add_class::<PyLexicon>()
}
