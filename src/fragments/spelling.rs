//! From a fragment's code to its text, by copying snippets that are spelt once for each production.
//!
//! `NP → the N` has the snippets `(NP `, `the (N ` and `)`. The first is written only for a root;
//! otherwise the parent has opened the bracket.

use std::io::Write;

use super::batch::Batch;
use super::productions::{Production, Productions};
use crate::names::Id;
use crate::tree::Name;
use crate::tree::brackets::escape;

/// Most snippets are no longer than this. Copying exactly so many bytes is one instruction, and the
/// next snippet overwrites the excess.
const SHORT: usize = 16;

#[derive(Clone, Copy, Debug)]
struct Snippet {
    start: usize,
    length: u32,
    /// Whether a labelled child's contents come next.
    opens: bool,
}

/// The text of each production, cut where the contents of a labelled child go.
#[derive(Debug)]
pub(super) struct Spellings {
    text: Vec<u8>,
    /// For each production, its opening as a root and then its contents.
    snippets: Vec<Snippet>,
    /// For each production, the number of the first snippet of its contents.
    contents: Vec<usize>,
}

impl Spellings {
    pub fn new(productions: &Productions) -> Self {
        let written = |name: Name| escape(productions.names().strings.text(name));
        let (mut text, mut snippets, mut contents) = (String::new(), Vec::new(), vec![0]);
        let mut start = 0;
        let mut cut = |text: &str, opens| {
            snippets.push(Snippet { start, length: (text.len() - start) as u32, opens });
            start = text.len();
            snippets.len()
        };
        text.push(')');
        cut(&text, false);
        for production in productions.iter() {
            text.extend(["(", &written(productions.label(production)), " "]);
            contents.push(cut(&text, true));
            for (at, child) in productions.children(production).iter().enumerate() {
                text.extend((at > 0).then_some(' '));
                if child.is_word() {
                    text.push_str(&written(child.name()));
                } else {
                    text.extend(["(", &written(child.name()), " "]);
                    cut(&text, true);
                }
            }
            text.push(')');
            cut(&text, false);
        }
        let mut text = text.into_bytes();
        text.extend([0; SHORT]);
        Self { text, snippets, contents }
    }

    /// Writes snippet number `snippet` into `line` at `at`, and returns that snippet.
    #[inline(always)]
    fn copy(&self, snippet: usize, line: &mut Vec<u8>, at: usize) -> Snippet {
        let snippet = self.snippets[snippet];
        let length = snippet.length as usize;
        if line.len() < at + length + SHORT {
            line.resize(at + length + SHORT, 0);
        }
        if length <= SHORT {
            line[at..at + SHORT].copy_from_slice(&self.text[snippet.start..snippet.start + SHORT]);
        } else {
            line[at..at + length]
                .copy_from_slice(&self.text[snippet.start..snippet.start + length]);
        }
        snippet
    }
}

/// One step of the fragment last written, with all that is needed to go on writing from there.
#[derive(Clone, Copy)]
struct Mark {
    step: Production,
    /// Where its contents begin in the line.
    at: usize,
    /// Its parent's step number, and the snippet with which the parent goes on after it.
    parent: usize,
    resume: usize,
}

/// Lines being written. A search lists fragments that begin alike one after another, so each is
/// made from the one before: the text of their common first steps stays, and the rest is written
/// over.
pub(super) struct Lines<'a> {
    pub text: Vec<u8>,
    spellings: &'a Spellings,
    /// The text of the fragment last written, and a mark for each of its steps.
    line: Vec<u8>,
    marks: Vec<Mark>,
}

impl<'a> Lines<'a> {
    pub fn new(spellings: &'a Spellings) -> Self {
        Self { text: Vec::new(), spellings, line: Vec::new(), marks: Vec::new() }
    }

    /// Appends a fragment in brackets.
    pub fn fragment(&mut self, code: &[Production]) {
        let Self { text, spellings, line, marks } = self;
        let mut same = 0;
        while same + 1 < marks.len().min(code.len()) && marks[same].step == code[same] {
            same += 1;
        }
        let mut mark = if same > 0 {
            marks[same]
        } else {
            let opening = spellings.copy(spellings.contents[code[0].index()] - 1, line, 0);
            Mark { step: code[0], at: opening.length as usize, parent: 0, resume: 0 }
        };
        marks.truncate(same);
        for &step in &code[same..] {
            let (mut node, mut next) = (marks.len(), spellings.contents[step.index()]);
            marks.push(Mark { step, ..mark });
            loop {
                let snippet = spellings.copy(next, line, mark.at);
                mark.at += snippet.length as usize;
                if snippet.opens || node == 0 {
                    (mark.parent, mark.resume) = (node, next + 1);
                    break;
                }
                (node, next) = (marks[node].parent, marks[node].resume);
            }
        }
        text.extend_from_slice(&line[..mark.at]);
    }

    /// Appends a separator and a number.
    #[inline]
    pub fn number(&mut self, before: &str, number: u64) {
        self.text.extend_from_slice(before.as_bytes());
        match number {
            digit @ 0..10 => self.text.push(b'0' + digit as u8),
            number => write!(self.text, "{number}").expect("a vector takes any bytes"),
        }
    }
}

impl Batch for Lines<'_> {
    fn push(&mut self, code: &[Production], counts: &[u64]) {
        self.fragment(code);
        counts.iter().for_each(|&count| self.number("\t", count));
        self.text.push(b'\n');
    }

    fn bytes(&self) -> usize {
        self.text.len()
    }

    fn clear(&mut self) {
        self.text.clear();
    }
}
