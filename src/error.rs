//! The crate's one error type. Its messages are written for the user.

use std::fmt;
use std::sync::Arc;

/// The result of any fallible operation in this crate.
pub type Result<T> = std::result::Result<T, Error>;

/// A place in a user's file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// The path as the user gave it; `None` for text given directly.
    pub file: Option<Arc<str>>,
    /// Counted from 1.
    pub line: u32,
    /// For a tree from CoNLL-U, the lines that begin there. They hold what the tree does not show,
    /// such as lemmas and morphology.
    pub conllu: Option<Arc<str>>,
}

impl Location {
    /// A line of a file.
    pub fn new(file: Option<Arc<str>>, line: u32) -> Self {
        Self { file, line, conllu: None }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.file {
            Some(file) => write!(f, "{file}, line {}", self.line),
            None => write!(f, "line {}", self.line),
        }
    }
}

/// Advice on how to mend an error, worded once for Python and once for the command line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remedy {
    /// In Python, such as `use normalize()`.
    pub python: String,
    /// On the command line, such as `use --normalize`.
    pub command: String,
}

/// A failure. Its message names the cause.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A malformed tree.
    #[error("{}{message}", .at.as_ref().map(|at| format!("{at}: ")).unwrap_or_default())]
    Tree {
        /// What is wrong.
        message: String,
        /// The file and line, if they are known.
        at: Option<Location>,
    },
    /// A grammar that is malformed, or unfit for what was asked of it.
    #[error("{0}")]
    Grammar(String),
    /// Any other bad input: an argument, a data file, a saved file.
    #[error("{0}")]
    Input(String),
    /// A sentence has no parse.
    #[error("{0}")]
    NoParse(String),
    /// Input or a request past a stated limit.
    #[error("{0}")]
    Limit(String),
    /// Another error, with advice on how to mend it.
    #[error("{}; {}", .0, .1.python)]
    Remedied(Box<Error>, Remedy),
    /// The caller asked a running job to stop.
    #[error("interrupted")]
    Interrupted,
    /// An output could not be written.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl Error {
    /// The same error, with advice on how to mend it in Python and on the command line.
    pub fn with_remedy(self, python: impl Into<String>, command: impl Into<String>) -> Self {
        Self::Remedied(Box::new(self), Remedy { python: python.into(), command: command.into() })
    }

    /// The error without its remedy.
    pub fn cause(&self) -> &Self {
        match self {
            Self::Remedied(error, _) => error.cause(),
            error => error,
        }
    }

    /// Separates the errors that concern one sentence from those that end its batch. Having no
    /// parse or passing a limit becomes the inner result, and any other error the outer one.
    pub fn keep_going<T>(result: Result<T>) -> Result<Result<T>> {
        match result {
            Err(error) if !matches!(error.cause(), Error::NoParse(_) | Error::Limit(_)) => {
                Err(error)
            }
            result => Ok(result),
        }
    }
}
