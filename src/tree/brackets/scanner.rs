//! Matching the brackets of one tree.

use super::layout::{line_end, opens_wrapper};
use super::numbered::{Numbering, place_words};
use super::tokens::{Tokens, is_space, skip_spaces};
use crate::tree::labels::CROSSING_PUNCTUATION;
use crate::tree::linked::too_deep;
use crate::tree::links::attach_punctuation;
use crate::tree::{MAX_DEPTH, Node};

/// How to read. By default trees are taken exactly as written, and a bad one is an error.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReadOptions {
    /// List bad trees and go on.
    pub skip_bad: bool,
    /// Allow lines of text between trees, where a parser says that it failed.
    pub allow_text: bool,
    /// Leaves are `(tag word lemma)`: keep the word alone.
    pub lemmas: bool,
    /// Read `(,)` as `(, ,)`.
    pub bare_punctuation: bool,
    /// Each word has a bracket of its own: `(NN (owls))`.
    pub bracketed_words: bool,
    /// Where branches cross, move punctuation from the root to where it makes no gap.
    pub attach_punctuation: bool,
    /// Add the label of the edge above a phrase to its own, as a function tag.
    pub edge_labels: bool,
}

/// A place in the text.
#[derive(Clone, Copy, Debug)]
pub struct Cursor {
    pub at: usize,
    pub line: u32,
}

/// Why some text is not a tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The text ended first.
    Unclosed,
    /// The next tree began first.
    Interrupted,
    /// The brackets balance, but a parser wrote them in place of a tree.
    FailedParse,
    /// The brackets balance, but some belong to a word.
    BracketInWord,
    TooDeep,
    /// The words have positions, but some are missing or repeated.
    Numbering,
}

impl Fault {
    pub fn message(self) -> String {
        match self {
            Self::Unclosed | Self::Interrupted => "this tree lacks a closing bracket".into(),
            Self::FailedParse => "this is a failed parse".into(),
            Self::BracketInWord => "this tree has an empty bracket, or a bracket in a word; \
                write those in words as -LRB- and -RRB-"
                .into(),
            Self::TooDeep => too_deep(),
            Self::Numbering => "the words of this tree have positions, as in 0=word, \
                but a position or a word is missing, or a position is repeated"
                .into(),
        }
    }
}

/// Appends trees to one array.
#[derive(Debug)]
pub struct Scanner {
    pub tokens: Tokens,
    pub nodes: Vec<Node>,
    /// The open nodes: their place in `nodes` and in the text.
    open: Vec<(usize, usize)>,
    pub options: ReadOptions,
}

impl Scanner {
    pub fn new(options: ReadOptions, text_size: usize) -> Self {
        Self { tokens: Tokens::new(text_size), nodes: Vec::new(), open: Vec::new(), options }
    }

    /// The offsets in the text of the brackets that the last tree left open, in ascending order.
    pub fn unclosed(&self) -> impl Iterator<Item = usize> {
        self.open.iter().map(|&(_, at)| at)
    }

    /// Reads the tree whose bracket is at `cursor`, and moves past it if its brackets balance.
    /// After a fault the caller removes the nodes.
    pub fn tree(&mut self, text: &str, cursor: &mut Cursor) -> Result<(), Fault> {
        let bytes = text.as_bytes();
        let (Cursor { mut at, mut line }, first) = (*cursor, self.nodes.len());
        let (mut depth, mut odd_brackets, mut last_opened) = (0, false, 0);
        self.open.clear();
        loop {
            match *bytes.get(at).ok_or(Fault::Unclosed)? {
                b'(' => {
                    self.open.push((self.nodes.len(), at));
                    last_opened = at;
                    depth = depth.max(self.open.len());
                    at += 1;
                    while let Some(&byte) = bytes.get(at).filter(|&&byte| is_space(byte)) {
                        line += u32::from(byte == b'\n');
                        at += 1;
                    }
                    let (name, length) = self.tokens.take(text, at);
                    self.nodes.push(Node { name, extent: 1 });
                    at += length;
                    at += usize::from(bytes.get(at) == Some(&b' '));
                }
                b')' => {
                    let (start, opened_at) = self.open.pop().expect("a node is open");
                    let size = self.nodes.len() - start;
                    if self.options.bracketed_words
                        && opened_at == last_opened
                        && !self.open.is_empty()
                        && self.close_word(start, &text[opened_at + 1..at])
                    {
                        at += 1;
                        continue;
                    } else if size == 1 {
                        odd_brackets |= self.close_childless(text, opened_at, at);
                    } else if size > 2 && self.options.lemmas {
                        self.drop_lemma(start);
                    }
                    self.nodes[start].extent = (self.nodes.len() - start) as i32;
                    at += 1;
                    if self.open.is_empty() {
                        break;
                    }
                    at += usize::from(bytes.get(at) == Some(&b' '));
                }
                b'\n' => {
                    line += 1;
                    at = self.begin_line(text, at + 1)?;
                }
                byte if is_space(byte) => at += 1,
                _ => {
                    let (name, length) = self.tokens.take(text, at);
                    self.nodes.push(Node { name, extent: 0 });
                    at += length;
                }
            }
        }
        *cursor = Cursor { at, line };
        let tree = &mut self.nodes[first..];
        match () {
            () if odd_brackets && !tree.iter().any(|node| node.is_word()) => {
                Err(Fault::FailedParse)
            }
            () if odd_brackets => Err(Fault::BracketInWord),
            () if depth > MAX_DEPTH => Err(Fault::TooDeep),
            () => match place_words(tree, &mut self.tokens.strings) {
                Numbering::None => Ok(()),
                Numbering::Broken => Err(Fault::Numbering),
                Numbering::Sound => {
                    // In this format a comment may follow a tab.
                    if text[at..].starts_with('\t') && !text[at + 1..].starts_with('(') {
                        cursor.at = line_end(text, at);
                    }
                    self.attach_punctuation(first);
                    Ok(())
                }
            },
        }
    }

    /// Closes the gaps that punctuation makes in the last tree, which begins at `first`.
    pub fn attach_punctuation(&mut self, first: usize) {
        let strings = &self.tokens.strings;
        if self.options.attach_punctuation {
            attach_punctuation(&mut self.nodes[first..], |word, tag| {
                CROSSING_PUNCTUATION.contains(&strings.text(tag))
                    || !strings.text(word).contains(char::is_alphanumeric)
            });
        }
    }

    /// Replaces an innermost bracket by the one word that is its `content`. Returns false, and does
    /// nothing, if the bracket is empty.
    #[cold]
    fn close_word(&mut self, start: usize, content: &str) -> bool {
        let word = content.split_ascii_whitespace().collect::<Vec<_>>().join("_");
        if !word.is_empty() {
            self.nodes.truncate(start);
            self.nodes.push(Node { name: self.tokens.strings.intern(&word), extent: 0 });
        }
        !word.is_empty()
    }

    /// Examines the start of a line inside a tree, and returns where to read on. If the open node
    /// has no child yet, the line may hold anything. Otherwise `#` begins a comment, and a wrapper
    /// means that the next tree has begun.
    fn begin_line(&self, text: &str, at: usize) -> Result<usize, Fault> {
        let has_children = self.open.last().is_some_and(|&(start, _)| start + 1 < self.nodes.len());
        match text.as_bytes().get(at) {
            Some(b'#') if has_children => Ok(line_end(text, at)),
            Some(b'(') if has_children && opens_wrapper(text, at) => Err(Fault::Interrupted),
            _ => Ok(at),
        }
    }

    /// Ends the childless node whose brackets are at the offsets `open` and `close`. Returns
    /// whether it is suspect: an empty `()`, or the end of a word such as `file(s)`.
    #[cold]
    fn close_childless(&mut self, text: &str, open: usize, close: usize) -> bool {
        let bytes = text.as_bytes();
        let (label, before) = match self.nodes[..] {
            [.., before, node] => (node.name, Some(before)),
            _ => (self.nodes[0].name, None),
        };
        let follows_word = !self.open.is_empty()
            && before.is_some_and(Node::is_word)
            && !super::tokens::is_separator(bytes[open - 1]);
        let is_empty = skip_spaces(bytes, open + 1) == close;
        let is_bare = !is_empty && !is_space(bytes[close - 1]);
        if self.options.bare_punctuation
            && is_bare
            && !text[open..close].contains(char::is_alphanumeric)
        {
            self.nodes.push(Node { name: label, extent: 0 });
        }
        is_empty || follows_word
    }

    fn drop_lemma(&mut self, start: usize) {
        if self.nodes[start + 1..].iter().all(|node| node.is_word()) {
            self.nodes.truncate(start + 2);
        }
    }
}
