//! Reading files of trees, piece by piece, and recovering from bad ones.
//!
//! A tree ends where its brackets balance, whatever the layout. The margin (see `layout`) serves
//! only to recover from a fault. One closing bracket too many ends a tree early, and the rest of it
//! then reads as further trees. So after a fault, the reader discards everything since the last
//! tree that began in the margin, and resumes at the next such tree.

use std::sync::Arc;

use super::layout::{continues, end_of_aside, end_of_score, in_margin, is_message, resume};
use super::scanner::{Cursor, Fault, ReadOptions, Scanner};
use super::tokens::{is_space, token};
use crate::error::Location;
use crate::memory;
use crate::parallel::Job;
use crate::tree::conllu::{self, Sentence};
use crate::tree::linked::ListedTree;
use crate::tree::{Names, Node, Treebank};
use crate::{Error, Result};

mod shares;

/// A bad tree, or text that is no tree.
#[derive(Clone, Debug)]
pub struct Problem {
    /// What is wrong.
    pub message: String,
    /// Where it begins.
    pub at: Location,
}

/// A place between trees that may stand for a sentence which a parser failed on. Scoring needs
/// these to keep two files aligned.
#[derive(Clone, Copy, Debug)]
pub struct Gap {
    /// The number of trees before it.
    pub index: usize,
    /// What stands there.
    pub kind: GapKind,
}

/// What stands in a [`Gap`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GapKind {
    /// A blank line.
    Blank = 0,
    /// `(())`.
    FailedParse = 1,
    /// A bad tree that was skipped.
    BadTree = 2,
    /// A line of text, which may be a parser's message or only a title.
    Text = 3,
}

/// All that a [`Reader`] found.
#[derive(Debug)]
pub struct ReadTrees {
    /// The sound trees.
    pub trees: Treebank,
    /// What was skipped.
    pub problems: Vec<Problem>,
    /// Failed parses, skipped trees and blank lines, in order.
    pub gaps: Vec<Gap>,
}

/// A point that the reader can go back to.
#[derive(Clone, Copy, Debug)]
struct Mark {
    cursor: Cursor,
    line_start: usize,
    nodes: usize,
    trees: usize,
    gaps: usize,
}

/// Reads any number of files into one treebank.
#[derive(Debug)]
pub struct Reader {
    options: ReadOptions,
    scanner: Scanner,
    starts: Vec<usize>,
    origins: Vec<Option<Location>>,
    problems: Vec<Problem>,
    gaps: Vec<Gap>,
    file: Option<Arc<str>>,
    /// The text that must be read again when more of the file arrives, and (below) the number of
    /// its first line.
    pending: String,
    line: u32,
    /// Whether `pending` starts at the beginning of a line. It does not if it follows a skipped
    /// tree on the same line.
    begins_line: bool,
    /// The length that `pending` must reach before it is read again. Waiting until it has doubled
    /// keeps the total time linear.
    retry_at: usize,
    /// The indent of the file's first tree.
    margin: Option<usize>,
}

impl Reader {
    /// A reader whose caches are sized for large files.
    pub fn new(options: ReadOptions) -> Self {
        Self::sized(options, usize::MAX)
    }

    fn sized(options: ReadOptions, text_size: usize) -> Self {
        Self {
            options,
            scanner: Scanner::new(options, text_size),
            starts: Vec::new(),
            origins: Vec::new(),
            problems: Vec::new(),
            gaps: Vec::new(),
            file: None,
            pending: String::new(),
            line: 1,
            begins_line: true,
            retry_at: 0,
            margin: None,
        }
    }

    /// Reads text that comes from no file.
    pub fn read(text: &str, options: ReadOptions) -> Result<ReadTrees> {
        let mut reader = Self::sized(options, text.len());
        reader.scan(text, true)?;
        Ok(reader.finish())
    }

    /// Begins a file at its line number `line`. With `bracketed_words`, each of its words has a
    /// bracket of its own.
    pub fn begin(&mut self, file: Option<&str>, bracketed_words: bool, line: u32) {
        self.options.bracketed_words = bracketed_words;
        self.scanner.options = self.options;
        self.file = file.map(Arc::from);
        self.pending.clear();
        (self.line, self.begins_line, self.retry_at, self.margin) = (line, true, 0, None);
    }

    /// Takes the next piece of the file, which may end anywhere. Lines end in `\n`.
    pub fn feed(&mut self, piece: &str, job: &Job) -> Result<()> {
        self.make_room(self.pending.len() + piece.len())?;
        let mut text = std::mem::take(&mut self.pending);
        text.push_str(piece);
        if text.len() >= self.retry_at {
            let whole_lines = text.rfind('\n').map_or(0, |end| end + 1);
            let shared = self.scan_shares(&text[..whole_lines], job)?;
            text.drain(..shared + self.scan(&text[shared..whole_lines], false)?);
            self.retry_at = 2 * text.len();
        }
        self.pending = text;
        Ok(())
    }

    /// Takes the sentences of a file in a format that has no brackets.
    pub fn add(&mut self, sentences: impl Iterator<Item = ListedTree>, job: &Job) -> Result<()> {
        for sentence in sentences {
            job.check()?;
            let here = self.mark(Cursor { at: 0, line: sentence.line }, 0);
            match sentence.tree(&mut self.scanner.tokens.strings, self.options.edge_labels) {
                Ok(nodes) => {
                    self.make_room(nodes.len())?;
                    self.scanner.nodes.extend(nodes);
                    self.scanner.attach_punctuation(here.nodes);
                    self.starts.push(here.nodes);
                    self.origins.push(Some(self.location(here)));
                }
                Err(message) => {
                    self.refuse(message, here)?;
                    self.add_gap(GapKind::BadTree);
                }
            }
        }
        Ok(())
    }

    /// Takes a whole file in CoNLL-U.
    pub fn add_conllu(&mut self, text: &str, job: &Job) -> Result<()> {
        for (before, lines) in conllu::split(text) {
            job.check()?;
            self.make_room(lines.len())?;
            let mut here = self.mark(Cursor { at: 0, line: before.saturating_add(1) }, 0);
            match Sentence::parse(lines).and_then(|it| it.tree(&mut self.scanner.tokens.strings)) {
                Ok(nodes) => {
                    self.scanner.nodes.extend(nodes);
                    self.starts.push(here.nodes);
                    let conllu = Some(lines.into());
                    self.origins.push(Some(Location { conllu, ..self.location(here) }));
                }
                Err((line, message)) => {
                    here.cursor.line = here.cursor.line.saturating_add(line);
                    self.refuse(message, here)?;
                    self.add_gap(GapKind::BadTree);
                }
            }
        }
        Ok(())
    }

    /// Asks the memory budget for what reading `bytes` more bytes may take, including any growth of
    /// the lists.
    fn make_room(&self, bytes: usize) -> Result<()> {
        let growth = |length: usize, capacity: usize, more: usize| match length + more > capacity {
            true => 2 * capacity.max(more),
            false => 0,
        };
        // These are generous bounds: real text has far more than 3 bytes for each node and 16 for
        // each tree.
        let nodes = growth(self.scanner.nodes.len(), self.scanner.nodes.capacity(), bytes / 3);
        let trees = growth(self.origins.len(), self.origins.capacity(), bytes / 16);
        let gaps = growth(self.gaps.len(), self.gaps.capacity(), bytes / 16);
        let lists = nodes * size_of::<Node>()
            + trees * size_of::<(usize, Location)>()
            + gaps * size_of::<Gap>();
        memory::require(2 * bytes + lists, "the treebank")
    }

    /// The number of whole lines of this file that have been fed.
    pub fn lines(&self) -> usize {
        self.line as usize - 1 + self.pending.matches('\n').count()
    }

    /// Ends the file.
    pub fn end(&mut self) -> Result<()> {
        let text = std::mem::take(&mut self.pending);
        self.scan(&text, true).map(drop)
    }

    /// All that was read.
    pub fn finish(self) -> ReadTrees {
        let Scanner { tokens, mut nodes, .. } = self.scanner;
        nodes.shrink_to_fit();
        let names = Names { strings: tokens.strings, ..Names::default() };
        let trees =
            Treebank { names: Arc::new(names), nodes, starts: self.starts, origins: self.origins };
        // Tokens such as `2=rich` were interned with their positions, so drop those unused names.
        let trees = if trees.is_crossing() { trees.compact() } else { trees };
        ReadTrees { trees, problems: self.problems, gaps: self.gaps }
    }

    /// Reads `text`, and returns how many of its bytes are done with. Unless it is the `last` piece
    /// of its file, the last tree in the margin and all that follows are undone, to be read again
    /// with the next piece.
    fn scan(&mut self, text: &str, last: bool) -> Result<usize> {
        let bytes = text.as_bytes();
        let mut cursor = Cursor { at: 0, line: self.line };
        let (mut line_start, mut line_is_blank) = (0, self.begins_line);
        // `anchor` is the point to go back to after a fault: the start of the last tree in the
        // margin, or else the point where reading resumed.
        let (mut anchor, mut anchored) = (self.mark(cursor, 0), false);
        // The offsets of brackets that are known never to close. Searching again from each would
        // take quadratic time.
        let mut unclosed = Vec::new();
        while let Some(&byte) = bytes.get(cursor.at) {
            if is_space(byte) {
                cursor.at += 1;
                if byte == b'\n' {
                    if line_is_blank {
                        self.add_gap(GapKind::Blank);
                    }
                    (line_start, line_is_blank) = (cursor.at, true);
                    cursor.line = cursor.line.saturating_add(1);
                }
                continue;
            }
            let starts_line = std::mem::replace(&mut line_is_blank, false);
            let here = self.mark(cursor, line_start);
            let indent = starts_line.then(|| cursor.at - line_start);
            let follows_tree = byte == b'(' && self.margin.is_some();
            if follows_tree && let Some(end) = end_of_score(text, cursor.at) {
                cursor.at = end;
                continue;
            }
            let (from, message) = if byte == b'(' {
                let margin = *self.margin.get_or_insert(indent.unwrap_or(0));
                let in_margin =
                    indent.is_some_and(|indent| in_margin(text, cursor.at, indent, margin));
                if (in_margin && !(anchored && continues(text, anchor.cursor.at, cursor.at)))
                    || (starts_line && !anchored)
                {
                    (anchor, anchored) = (here, true);
                }
                let fault = if unclosed.binary_search(&cursor.at).is_ok() {
                    Fault::Unclosed
                } else {
                    let Err(fault) = self.scanner.tree(text, &mut cursor) else {
                        self.starts.push(here.nodes);
                        self.origins.push(Some(self.location(here)));
                        continue;
                    };
                    if matches!(fault, Fault::Unclosed | Fault::Interrupted) {
                        unclosed = self.scanner.unclosed().collect();
                    }
                    if fault == Fault::Unclosed && !last {
                        break;
                    }
                    fault
                };
                if fault == Fault::FailedParse {
                    self.go_back(here);
                    self.add_gap(GapKind::FailedParse);
                    continue;
                }
                (here, fault.message())
            } else if let Some(end) = end_of_aside(text, cursor.at, starts_line) {
                if starts_line && text[cursor.at..].starts_with('\u{feff}') {
                    (line_start, line_is_blank) = (end, true);
                }
                cursor.at = end;
                continue;
            } else {
                let belongs_to_tree = anchored && (byte == b')' || !starts_line);
                (
                    if belongs_to_tree { anchor } else { here },
                    stray(text, cursor.at, belongs_to_tree),
                )
            };
            let is_tree = bytes[from.cursor.at] == b'(';
            let next = if cursor.at > here.cursor.at {
                cursor.at
            } else {
                let margin = self.margin.unwrap_or(usize::MAX);
                resume(text, from.cursor.at, here.cursor.at, margin)
            };
            let goes_on = self.options.skip_bad || self.options.allow_text && !is_tree;
            if goes_on && next == text.len() && !last {
                break;
            }
            self.go_back(from);
            let skipped = text[from.cursor.at..next].split_inclusive('\n').map(str::trim);
            if is_tree || !(self.options.allow_text && skipped.clone().all(is_message)) {
                self.refuse(message, from)?;
            }
            if is_tree {
                self.add_gap(GapKind::BadTree);
            } else {
                skipped.for_each(|line| {
                    self.add_gap(if line.is_empty() { GapKind::Blank } else { GapKind::Text })
                });
            }
            let lines = memchr::memchr_iter(b'\n', &bytes[from.cursor.at..next]).count();
            cursor = Cursor { at: next, line: from.cursor.line.saturating_add(lines as u32) };
            (line_start, line_is_blank) = (next, bytes[next - 1] == b'\n');
            (anchor, anchored) = (self.mark(cursor, next), false);
        }
        if !last {
            self.go_back(anchor);
            self.line = anchor.cursor.line;
            let before = bytes[..anchor.line_start].last();
            self.begins_line = anchored || before.map_or(self.begins_line, |&byte| byte == b'\n');
        }
        Ok(anchor.line_start)
    }

    fn mark(&self, cursor: Cursor, line_start: usize) -> Mark {
        let (nodes, trees, gaps) = (self.scanner.nodes.len(), self.origins.len(), self.gaps.len());
        Mark { cursor, line_start, nodes, trees, gaps }
    }

    fn go_back(&mut self, mark: Mark) {
        self.scanner.nodes.truncate(mark.nodes);
        self.starts.truncate(mark.trees);
        self.origins.truncate(mark.trees);
        self.gaps.truncate(mark.gaps);
    }

    fn location(&self, mark: Mark) -> Location {
        Location::new(self.file.clone(), mark.cursor.line)
    }

    fn add_gap(&mut self, kind: GapKind) {
        self.gaps.push(Gap { index: self.origins.len(), kind });
    }

    fn refuse(&mut self, message: String, mark: Mark) -> Result<()> {
        let at = self.location(mark);
        if !self.options.skip_bad {
            return Err(Error::Tree { message, at: Some(at) });
        }
        self.problems.push(Problem { message, at });
        Ok(())
    }
}

/// Describes the text at `at`, which is in no bracket.
fn stray(text: &str, at: usize, after_tree: bool) -> String {
    let shown: String = token(text, at).chars().take(30).collect();
    match (shown.as_str(), after_tree) {
        ("", true) => "this tree has a closing bracket too many".into(),
        ("", false) => "this closing bracket closes nothing".into(),
        (_, true) => format!("this tree is followed by {shown:?}, outside its brackets"),
        (_, false) => {
            format!("expected a tree in round brackets, found {shown:?} (a comment begins with #)")
        }
    }
}
