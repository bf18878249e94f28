//! Classifiers.

use std::sync::Arc;

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyList, PyMapping, PyString, PyTuple};

use crate::Error;
use crate::bindings::support::run;
use crate::maxent::{Algorithm, Events, Model, OutcomeType, Queries, Settings};

/// The fields of `pcfgrs.maxent.settings.Settings`, already checked.
#[derive(FromPyObject)]
pub struct PySettings {
    algorithm: String,
    iterations: usize,
    cutoff: u64,
    variance: Option<f64>,
    correction: bool,
    tolerance: f64,
    rate: f64,
    seed: u64,
}

impl From<PySettings> for Settings {
    fn from(given: PySettings) -> Self {
        let PySettings { iterations, cutoff, variance, correction, tolerance, rate, seed, .. } =
            given;
        let algorithm = match given.algorithm.as_str() {
            "gis" => Algorithm::Gis { correction },
            "lbfgs" => Algorithm::Lbfgs,
            _ => Algorithm::AdaGrad { rate, seed },
        };
        Self { algorithm, iterations, cutoff, variance, tolerance }
    }
}

#[pyclass(frozen, name = "MaxEnt", module = "pcfgrs._core")]
pub struct PyMaxEnt(pub Arc<Model>);

#[pymethods]
impl PyMaxEnt {
    #[staticmethod]
    fn train(
        events: &Bound<'_, PyAny>,
        settings: PySettings,
        threads: Option<usize>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Self> {
        let py = events.py();
        let (mut gathered, mut outcome_type) = (Events::default(), None);
        for (number, event) in events.try_iter()?.enumerate() {
            py.check_signals()?;
            let event = event?;
            let Some([predicates, outcome]) =
                fields(&event).and_then(|pair| <[_; 2]>::try_from(pair).ok())
            else {
                return Err(unexpected(
                    &format!("event {number} must be (predicates, outcome)"),
                    &event,
                ));
            };
            each_predicate(&predicates, |name, value| gathered.add(name, value))?;
            let (text, kind) = outcome_text(&outcome)?;
            if *outcome_type.get_or_insert(kind) != kind {
                return Err(unexpected("the outcomes must all be of one type", &outcome));
            }
            gathered.end(&text)?;
        }
        let mut model =
            run(py, threads, progress, |job| Model::train(gathered, settings.into(), job))?;
        model.outcome_type = outcome_type.unwrap_or_default();
        Ok(Self(Arc::new(model)))
    }

    #[staticmethod]
    fn from_bytes(py: Python<'_>, data: &[u8]) -> PyResult<Self> {
        Ok(Self(Arc::new(py.detach(|| Model::from_bytes(data))?)))
    }

    fn to_bytes<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        PyBytes::new(py, &py.detach(|| self.0.to_bytes()))
    }

    fn outcomes<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let typed = |text: &str| match self.0.outcome_type {
            OutcomeType::Text => Ok(PyString::new(py, text).into_any()),
            OutcomeType::Integer => Ok(text.parse::<i64>()?.into_pyobject(py)?.into_any()),
            OutcomeType::Boolean => Ok(PyBool::new(py, text == "True").to_owned().into_any()),
        };
        self.0.outcomes().map(typed).collect()
    }

    /// The numbers of predicates and of features.
    fn sizes(&self) -> (usize, usize) {
        (self.0.predicate_count(), self.0.feature_count())
    }

    fn real_valued(&self) -> bool {
        self.0.real_valued
    }

    fn has_predicate(&self, name: &str) -> bool {
        self.0.has_predicate(name)
    }

    fn report(&self) -> (Vec<f64>, Vec<f64>, f64, bool) {
        let report = self.0.report.clone();
        (report.loglik, report.objective, report.gap, report.converged)
    }

    fn heaviest(&self, count: usize, outcome: Option<usize>) -> Vec<(&str, usize, f64)> {
        self.0.heaviest(count, outcome)
    }

    fn logprobs<'py>(
        &self,
        contexts: &Bound<'py, PyList>,
        threads: Option<usize>,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let mut queries = Queries::default();
        for predicates in contexts {
            each_predicate(&predicates, |name, value| queries.add(name, value))?;
            queries.end();
        }
        let py = contexts.py();
        Ok(run(py, threads, None, |job| self.0.logprobs(&queries, job))?.into_pyarray(py))
    }
}

/// Visits the predicates of a context: a string of names, a mapping from names to values, or an
/// iterable of names and (name, value) pairs. A value is a number, or a category: a string or a
/// bool.
fn each_predicate(
    context: &Bound<'_, PyAny>,
    mut add: impl FnMut(&str, Option<f64>) -> crate::Result<()>,
) -> PyResult<()> {
    if let Ok(text) = context.cast::<PyString>() {
        return Ok(text.to_str()?.split_ascii_whitespace().try_for_each(|name| add(name, None))?);
    }
    let is_plain = context.is_instance_of::<PyList>() || context.is_instance_of::<PyTuple>();
    let items = match (!is_plain).then(|| context.cast::<PyMapping>().ok()).flatten() {
        Some(mapping) => mapping.items()?.try_iter(),
        None => context.try_iter(),
    };
    for item in items.map_err(|_| unexpected("predicates must be a list or a dict", context))? {
        let item = item?;
        if let Ok(name) = item.cast::<PyString>() {
            add(name.to_str()?, None)?;
            continue;
        }
        let wrong = || unexpected("a predicate must be a string, or a string with a value", &item);
        let pair = fields(&item).and_then(|pair| <[_; 2]>::try_from(pair).ok());
        let [name, value] = pair.ok_or_else(wrong)?;
        let name = name.cast::<PyString>().map_err(|_| wrong())?.to_str()?;
        if let Ok(category) = value.cast::<PyString>() {
            add(&format!("{name}={}", category.to_str()?), None)?;
        } else if let Ok(truth) = value.extract::<bool>() {
            // `False` becomes a predicate of its own. As the value 0 it would have no effect on the
            // model.
            add(&if truth { name.into() } else { format!("{name}=False") }, None)?;
        } else {
            add(name, Some(value.extract().map_err(|_| wrong())?))?;
        }
    }
    Ok(())
}

fn outcome_text(outcome: &Bound<'_, PyAny>) -> PyResult<(String, OutcomeType)> {
    if let Ok(text) = outcome.cast::<PyString>() {
        Ok((text.to_str()?.into(), OutcomeType::Text))
    } else if let Ok(truth) = outcome.extract::<bool>() {
        Ok((if truth { "True" } else { "False" }.into(), OutcomeType::Boolean))
    } else if let Ok(number) = outcome.extract::<i64>() {
        Ok((number.to_string(), OutcomeType::Integer))
    } else {
        Err(unexpected("an outcome must be a string, a whole number or a bool", outcome))
    }
}

/// The items of a tuple or a list.
pub fn fields<'py>(value: &Bound<'py, PyAny>) -> Option<Vec<Bound<'py, PyAny>>> {
    match value.cast::<PyTuple>() {
        Ok(tuple) => Some(tuple.iter().collect()),
        Err(_) => value.cast::<PyList>().ok().map(|list| list.iter().collect()),
    }
}

/// The error for an argument that is not as `rule` says it must be.
pub fn unexpected(rule: &str, value: &Bound<'_, PyAny>) -> PyErr {
    let shown: String = format!("{value:?}").chars().take(80).collect();
    Error::Input(format!("{rule}; found {shown}")).into()
}
