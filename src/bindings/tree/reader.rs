//! Reading treebanks.

use pyo3::prelude::*;

use super::PyTreebank;
use crate::bindings::support::run;
use crate::error::Location;
use crate::tree::brackets::{self, Problem, ReadOptions, ReadTrees, Reader};
use crate::tree::conllu::{self, Sentence};
use crate::tree::linked::{export, xml};
use crate::{Error, Result};

type Found = (PyTreebank, Vec<(String, Option<String>, u32)>, Vec<usize>, Vec<u8>);

/// Where among these whole lines a tree begins, with an indent of at most `margin`.
#[pyfunction]
pub fn tree_start(py: Python<'_>, lines: &[u8], margin: usize) -> Option<usize> {
    py.detach(|| brackets::tree_start(lines, margin))
}

/// The line ends in `text`. Python's own count is slow enough to hold up the threads that read.
#[pyfunction]
pub fn count_lines(text: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', text).count()
}

/// The sentences in some CoNLL-U that begins at `first_line` of a file, as a parser takes them. Each
/// has its line, its words, and its lines without any analysis.
#[pyfunction]
pub fn unparsed_conllu(text: &str, first_line: u32) -> Result<Vec<(u32, Vec<&str>, String)>> {
    let unparsed = |(before, lines)| {
        let start = first_line.saturating_add(before);
        let mut sentence = Sentence::parse(lines).map_err(|(line, message)| Error::Tree {
            message,
            at: Some(Location::new(None, start.saturating_add(line))),
        })?;
        sentence.remove_analysis();
        Ok((start, sentence.words.iter().map(|word| word.form()).collect(), sentence.lines()))
    };
    conllu::split(text).map(unparsed).collect()
}

#[pyclass(module = "pcfgrs._core")]
pub struct TreeReader(Reader);

#[pymethods]
impl TreeReader {
    #[new]
    #[pyo3(signature = (skip_bad, lemmas, bare_punctuation, attach_punctuation=false, edge_labels=false, allow_text=false))]
    fn new(
        skip_bad: bool,
        lemmas: bool,
        bare_punctuation: bool,
        attach_punctuation: bool,
        edge_labels: bool,
        allow_text: bool,
    ) -> Self {
        Self(Reader::new(ReadOptions {
            skip_bad,
            allow_text,
            lemmas,
            attach_punctuation,
            edge_labels,
            bare_punctuation,
            bracketed_words: false,
        }))
    }

    #[pyo3(signature = (file, bracketed_words=false, line=1))]
    fn begin(&mut self, file: Option<&str>, bracketed_words: bool, line: u64) {
        self.0.begin(file, bracketed_words, u32::try_from(line).unwrap_or(u32::MAX));
    }

    /// Takes a whole file in TIGER or Alpino XML, in CoNLL-U, or else in the export format.
    fn add_linked(&mut self, py: Python<'_>, text: &str, format: &str) -> PyResult<()> {
        run(py, Some(1), None, |job| match format {
            "xml" => self.0.add(xml::sentences(text), job),
            "conll" => self.0.add_conllu(text, job),
            _ => self.0.add(export::sentences(text), job),
        })
    }

    /// Takes the next piece of the file, or returns False if it is not UTF-8.
    fn feed(&mut self, py: Python<'_>, piece: &[u8], threads: Option<usize>) -> PyResult<bool> {
        run(py, threads, None, |job| match std::str::from_utf8(piece) {
            Ok(text) => self.0.feed(text, job).map(|()| true),
            Err(_) => Ok(false),
        })
    }

    fn lines(&self) -> usize {
        self.0.lines()
    }

    fn end(&mut self, py: Python<'_>) -> PyResult<()> {
        Ok(py.detach(|| self.0.end())?)
    }

    /// The trees, the problems, and for each place where a tree is missing its position and its
    /// kind.
    fn finish(&mut self) -> Found {
        let reader = std::mem::replace(&mut self.0, Reader::new(ReadOptions::default()));
        let ReadTrees { trees, problems, gaps } = reader.finish();
        let problem =
            |Problem { message, at }| (message, at.file.as_deref().map(String::from), at.line);
        let (indices, kinds) = gaps.iter().map(|gap| (gap.index, gap.kind as u8)).unzip();
        (trees.into(), problems.into_iter().map(problem).collect(), indices, kinds)
    }
}
