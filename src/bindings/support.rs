//! What all bindings share: exceptions, and running a job without the GIL.

use std::sync::Mutex;

use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::import_exception;
use pyo3::prelude::*;

use crate::parallel::{Job, lock};
use crate::simd::InstructionSet;
use crate::{Error, Result, memory, store};

import_exception!(pcfgrs.errors, GrammarError);
import_exception!(pcfgrs.errors, InputError);
import_exception!(pcfgrs.errors, LimitError);
import_exception!(pcfgrs.errors, NoParseError);
import_exception!(pcfgrs.errors, TreeError);

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        match error {
            Error::Tree { message, at } => {
                let file = at.as_ref().and_then(|at| at.file.as_deref().map(String::from));
                TreeError::new_err((message, file, at.map(|at| at.line)))
            }
            Error::Grammar(message) => GrammarError::new_err(message),
            Error::Input(message) => InputError::new_err(message),
            Error::NoParse(message) => NoParseError::new_err(message),
            Error::Limit(message) => LimitError::new_err(message),
            Error::Remedied(error, remedy) => Python::attach(|py| {
                let error = PyErr::from(*error);
                let mended =
                    error.value(py).call_method1("with_remedy", (remedy.python, remedy.command));
                mended.map_or(error, PyErr::from_value)
            }),
            Error::Interrupted => PyKeyboardInterrupt::new_err(()),
            // A Python exception that was wrapped on its way through a writer comes out as it was.
            Error::Io(error) => error.into(),
        }
    }
}

/// Runs `work` without the GIL. Ctrl-C stops it, and `progress` is told the units done so far.
pub fn run<T: Send>(
    py: Python<'_>,
    threads: Option<usize>,
    progress: Option<Py<PyAny>>,
    work: impl FnOnce(&Job) -> Result<T> + Send,
) -> PyResult<T> {
    let report = |py: Python<'_>, done: u64| match &progress {
        Some(progress) => progress.call1(py, (done,)).map(drop),
        None => Ok(()),
    };
    let raised = Mutex::new(None);
    let watcher = |done| {
        let outcome = Python::attach(|py| py.check_signals().and_then(|()| report(py, done)));
        outcome.map_err(|error| *lock(&raised) = Some(error)).is_ok()
    };
    let job = Job::new(threads).watched(&watcher);
    let result = py.detach(|| work(&job));
    if let Some(error) = lock(&raised).take() {
        return Err(error);
    }
    let result = result?;
    report(py, job.done())?;
    Ok(result)
}

/// The instruction sets that this processor can run, from scalar to the widest.
#[pyfunction]
fn instruction_sets() -> Vec<&'static str> {
    InstructionSet::available().into_iter().map(InstructionSet::name).collect()
}

/// The kind of a saved file, or None for any other bytes.
#[pyfunction]
fn saved_kind(data: &[u8]) -> Option<String> {
    store::kind(data).map(String::from)
}

/// The value that `name` stands for, among the choices of an option.
pub fn one_of<T: Copy>(option: &str, name: &str, choices: &[(&str, T)]) -> Result<T> {
    choices.iter().find(|choice| choice.0 == name).map(|choice| choice.1).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|choice| choice.0).collect();
        Error::Input(format!("{option} must be one of {}, not '{name}'", names.join(", ")))
    })
}

/// The bytes that one call may take now.
#[pyfunction]
fn memory_budget() -> usize {
    memory::budget()
}

/// The threads that a call may start: those asked for, or one for each core, as memory allows.
#[pyfunction]
fn usable_threads(threads: Option<usize>) -> usize {
    Job::new(threads).threads().min(memory::most_threads())
}

/// Fails with a `LimitError` that names `what`, unless `size` bytes are within the budget.
#[pyfunction]
fn require_memory(size: f64, what: &str) -> Result<()> {
    memory::require(size as usize, what)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(memory_budget, module)?)?;
    module.add_function(wrap_pyfunction!(usable_threads, module)?)?;
    module.add_function(wrap_pyfunction!(require_memory, module)?)?;
    module.add_function(wrap_pyfunction!(instruction_sets, module)?)?;
    module.add_function(wrap_pyfunction!(saved_kind, module)?)
}
