//! Templates and taggers.

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList, PyString, PyTuple};

use super::model::{PyMaxEnt, PySettings, fields, unexpected};
use crate::Error;
use crate::bindings::support::run;
use crate::maxent::{Search, Sentences, Tagger, Tagging, Templates};
use crate::memory::Meter;

/// The memory of one tagged token in Python: a tuple, and its slot in a list.
const BYTES_A_TOKEN: usize = 72;

#[pyclass(frozen, name = "Templates", module = "pcfgrs._core")]
pub struct PyTemplates(Templates);

#[pymethods]
impl PyTemplates {
    #[new]
    fn new(text: &str) -> PyResult<Self> {
        Ok(Self(Templates::parse(text)?))
    }

    fn texts(&self) -> Vec<&str> {
        self.0.texts().collect()
    }

    fn columns(&self) -> usize {
        self.0.columns()
    }

    fn predicates(&self, sentences: &Bound<'_, PyAny>) -> PyResult<Vec<Vec<String>>> {
        let tagged = gather(sentences, self.0.columns(), true)?;
        run(sentences.py(), Some(1), None, |job| self.0.predicates(&tagged, job))
    }
}

#[pyclass(frozen, name = "Tagger", module = "pcfgrs._core")]
pub struct PyTagger(Tagger);

#[pymethods]
impl PyTagger {
    #[classattr]
    const MAX_BEAM: usize = Tagger::MAX_BEAM;

    #[staticmethod]
    #[allow(clippy::too_many_arguments)]
    fn train(
        sentences: &Bound<'_, PyAny>,
        templates: &PyTemplates,
        settings: PySettings,
        frequent: Option<usize>,
        beam: usize,
        segments: bool,
        threads: Option<usize>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Self> {
        let tagged = gather(sentences, templates.0.columns(), true)?;
        let mut tagger = run(sentences.py(), threads, progress, |job| {
            Tagger::train(&tagged, templates.0.clone(), settings.into(), frequent, job)
        })?;
        (tagger.beam, tagger.segments) = (beam, segments);
        Ok(Self(tagger))
    }

    #[staticmethod]
    fn from_bytes(py: Python<'_>, data: &[u8]) -> PyResult<Self> {
        Ok(Self(py.detach(|| Tagger::from_bytes(data))?))
    }

    fn to_bytes<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        PyBytes::new(py, &py.detach(|| self.0.to_bytes()))
    }

    fn model(&self) -> PyMaxEnt {
        PyMaxEnt(self.0.model.clone())
    }

    fn templates(&self) -> PyTemplates {
        PyTemplates(self.0.templates.clone())
    }

    fn beam(&self) -> usize {
        self.0.beam
    }

    fn segments(&self) -> bool {
        self.0.segments
    }

    // This method and the next four are those of `Lexicon`, so that `pcfgrs.text.tokenizer` can
    // split text by a tagger's vocabulary as it does by a grammar's.

    #[getter]
    fn has_classes(&self) -> bool {
        true
    }

    #[getter]
    fn splits_hyphens(&self) -> bool {
        self.0.splits_hyphens()
    }

    fn knows(&self, token: &Bound<'_, PyString>) -> bool {
        token.to_str().is_ok_and(|token| self.0.knows(token))
    }

    fn unknown<'py>(&self, mut tokens: Vec<Bound<'py, PyString>>) -> Vec<Bound<'py, PyString>> {
        tokens.retain(|token| !self.knows(token));
        tokens
    }

    fn containing(&self, text: &str) -> Vec<&str> {
        self.0.words().filter(|word| word.contains(text)).collect()
    }

    /// For each sentence, up to `best` pairs of its tagged tokens and their log probability; or
    /// its `LimitError`.
    fn tag(
        &self,
        sentences: &Bound<'_, PyList>,
        best: usize,
        beam: usize,
        threads: Option<usize>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Py<PyList>> {
        let py = sentences.py();
        let untagged = gather(sentences, self.0.templates.columns(), false)?;
        let tags: Vec<_> =
            self.0.model.outcomes().map(|tag| PyString::new(py, tag).unbind()).collect();
        let (sentences, results) = (sentences.as_unbound(), PyList::empty(py).unbind());
        // Results are converted to Python objects while the other threads go on tagging.
        let mut meter = Meter::new("so many taggings");
        let mut convert = |py: Python<'_>,
                           some: Vec<crate::Result<Vec<Tagging>>>|
         -> PyResult<()> {
            let results = results.bind(py);
            for taggings in some {
                let taggings = match taggings {
                    Ok(taggings) => taggings,
                    Err(error) => {
                        results.append(PyErr::from(error).into_value(py))?;
                        continue;
                    }
                };
                let tokens = sentences.bind(py).get_item(results.len())?;
                let tokens_tagged: usize =
                    taggings.iter().map(|tagging| tagging.tags.len() + 3).sum();
                meter.add(tokens_tagged * BYTES_A_TOKEN)?;
                let pair =
                    |tagging: Tagging| Ok((with_tags(&tokens, &tagging, &tags)?, tagging.logprob));
                results.append(taggings.into_iter().map(pair).collect::<PyResult<Vec<_>>>()?)?;
            }
            Ok(())
        };
        run(py, threads, progress, |job| {
            self.0.tag(&untagged, Search { best, beam }, job, |some| {
                Python::attach(|py| convert(py, some)).map_err(|error| Error::Io(error.into()))
            })
        })?;
        Ok(results)
    }
}

/// Copies the first `columns` fields of every token and, if `tagged`, the last field too.
fn gather(sentences: &Bound<'_, PyAny>, columns: usize, tagged: bool) -> PyResult<Sentences> {
    let width = columns + usize::from(tagged);
    let mut gathered = Sentences::new(width);
    for (number, sentence) in sentences.try_iter()?.enumerate() {
        sentences.py().check_signals()?;
        let sentence = sentence?;
        let wrong = |found: &Bound<'_, PyAny>| {
            let more = (2..=columns).map(|column| format!(", column {column}")).collect::<String>();
            let token = match (width, tagged) {
                (1, _) => "strings".into(),
                (_, true) => format!("(word{more}, tag) tuples of strings"),
                (_, false) => format!("(word{more}) tuples of strings"),
            };
            unexpected(&format!("sentence {number} must be a list of {token}"), found)
        };
        for token in sentence.try_iter().map_err(|_| wrong(&sentence))? {
            let token = token?;
            let mut push = |field: &Bound<'_, PyAny>| -> PyResult<()> {
                gathered.push(field.cast::<PyString>().map_err(|_| wrong(&token))?.to_str()?);
                Ok(())
            };
            match fields(&token) {
                None if width == 1 => push(&token)?,
                Some(fields) if fields.len() >= width => {
                    let tag = fields.last().filter(|_| tagged);
                    fields[..columns].iter().chain(tag).try_for_each(push)?;
                }
                _ => return Err(wrong(&token)),
            }
        }
        gathered.end();
    }
    Ok(gathered)
}

/// Each token as a tuple of its fields and then its tag.
fn with_tags<'py>(
    tokens: &Bound<'py, PyAny>,
    tagging: &Tagging,
    tags: &[Py<PyString>],
) -> PyResult<Vec<Bound<'py, PyTuple>>> {
    let py = tokens.py();
    let tuple = |(token, &tag): (PyResult<Bound<'py, PyAny>>, &u16)| {
        let (token, tag) = (token?, tags[tag as usize].bind(py).clone().into_any());
        match fields(&token) {
            None => PyTuple::new(py, [token, tag]),
            Some(mut fields) => {
                fields.push(tag);
                PyTuple::new(py, fields)
            }
        }
    };
    tokens.try_iter()?.zip(&tagging.tags).map(tuple).collect()
}
