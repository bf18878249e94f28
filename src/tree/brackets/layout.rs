//! Clues from the layout of a file: which lines are not trees, and where trees are likely to begin.
//!
//! The *margin* is the indent of the file's first tree. A bracket that is first on its line, and no
//! further in than that, probably begins a tree.

use super::tokens::{skip_spaces, token};
use crate::tree::labels::is_wrapper;

/// How comments and copyright banners begin.
const COMMENTS: [&str; 5] = ["#", "*x*", ";;", "%%", "//"];

/// The offset of the line end at or after `at`, or the end of the text.
pub fn line_end(text: &str, at: usize) -> usize {
    memchr::memchr(b'\n', &text.as_bytes()[at..]).map_or(text.len(), |length| at + length)
}

/// If a comment, an SGML tag or a byte order mark starts at `at`, between two trees, returns where
/// it ends.
pub fn end_of_aside(text: &str, at: usize, starts_line: bool) -> Option<usize> {
    let rest = &text[at..];
    if rest.starts_with(['\u{feff}', '\0', '\u{1a}']) {
        return rest.chars().next().map(|mark| at + mark.len_utf8());
    }
    if starts_line && COMMENTS.iter().any(|mark| rest.starts_with(mark)) {
        return Some(line_end(text, at));
    }
    if !rest.starts_with('<') {
        return None;
    }
    let end = rest.find(['>', '\n']).filter(|&end| rest.as_bytes()[end] == b'>')? + 1;
    // Skip the content of an element such as `<DOCID> 17 </DOCID>` too, unless it holds a tree.
    let content =
        rest[end..].find(['<', '(', '\n']).filter(|&next| rest.as_bytes()[end + next] == b'<');
    Some(at + end + content.unwrap_or(0))
}

/// The end of the score in round brackets that starts at `at`, as parsers print one after a tree:
/// `(p=0.25)`, `(logprob: -3.1)` or `(0.25)`.
pub fn end_of_score(text: &str, at: usize) -> Option<usize> {
    let length = text[at + 1..]
        .find(['(', ')', '\n'])
        .filter(|length| text[at + 1 + length..].starts_with(')'))?;
    let inside = &text[at + 1..][..length];
    let (name, value) = inside.split_once(['=', ':']).unwrap_or(("", inside));
    let (name, value) = (name.trim(), value.trim());
    let is_number = value.parse::<f64>().is_ok()
        && (!name.is_empty() || value.ends_with(|it: char| it.is_ascii_digit()));
    // `(NP=2)` is a childless node, and `(: 2)` a tagged word.
    let is_score = match name {
        "" => value == inside.trim(),
        _ => {
            !name.contains(' ')
                && (name.starts_with(char::is_lowercase) || value.contains(['.', '-']))
        }
    };
    (is_number && is_score).then_some(at + length + 2)
}

/// Whether a line could be a parser's message: its brackets, if any, are balanced and not nested.
pub fn is_message(line: &str) -> bool {
    let brackets: Vec<_> = line.bytes().filter(|byte| b"()".contains(byte)).collect();
    brackets.chunks(2).all(|pair| pair == b"()")
}

/// Whether the bracket at `at` has a label that only whole trees have.
pub fn opens_wrapper(text: &str, at: usize) -> bool {
    let start = skip_spaces(text.as_bytes(), at + 1);
    let label = token(text, start);
    // `S1` wraps trees in some treebanks, but in others it is a numbered clause.
    start < text.len() && is_wrapper(label) && !label.eq_ignore_ascii_case("S1")
}

/// Whether the bracket at `at`, the first thing on its line, stands where trees begin.
pub fn in_margin(text: &str, at: usize, indent: usize, margin: usize) -> bool {
    indent <= margin || (indent <= margin.saturating_add(1) && opens_wrapper(text, at))
}

/// Whether the bracket at `at` probably continues the tree at `start`, although it is in the
/// margin. It does if that tree has a wrapper and fills several lines, and this bracket is not a
/// wrapper.
pub fn continues(text: &str, start: usize, at: usize) -> bool {
    skip_spaces(text.as_bytes(), line_end(text, start)) < at
        && opens_wrapper(text, start)
        && !opens_wrapper(text, at)
}

/// Where to read on after the bad tree or text at `start`: the first line past `after` that
/// begins with a bracket in the margin.
pub fn resume(text: &str, start: usize, after: usize, margin: usize) -> usize {
    let is_tree = text[start..].starts_with('(');
    let mut lines = memchr::memchr_iter(b'\n', &text.as_bytes()[after..]).map(|at| after + at + 1);
    let begins = |&line: &usize| {
        let indent = text[line..].bytes().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        let at = line + indent;
        text[at..].starts_with('(')
            && in_margin(text, at, indent, margin)
            && !(is_tree && continues(text, start, at))
    };
    lines.find(begins).unwrap_or(text.len())
}
