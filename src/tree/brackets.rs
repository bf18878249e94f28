//! Trees as bracketed text: `(S (N owls) (V hoot))`.
//!
//! Only ASCII white space and round brackets separate tokens, and a backslash escapes nothing.
//! Where branches cross, each word has its position before it: `(S (VP 0=is 2=rich) 1=John)`.

use std::borrow::Cow;
use std::fmt;

use super::{Step, Tree, TreeRef, Treebank};
use crate::{Error, Result};

mod cutting;
mod layout;
mod numbered;
mod reader;
mod scanner;
mod tokens;

pub use cutting::tree_start;
pub use reader::{Gap, GapKind, Problem, ReadTrees, Reader};
pub use scanner::ReadOptions;

/// The one tree in `text`, exactly as written. A childless node, `(NP )` or `(NP)`, is allowed.
pub fn parse(text: &str) -> Result<Tree> {
    let ReadTrees { trees, gaps, .. } = Reader::read(text, ReadOptions::default())?;
    let message = match trees.len() {
        1 => return Ok(Tree { nodes: trees.nodes, names: trees.names, origin: None }),
        0 if gaps.iter().any(|gap| gap.kind == GapKind::FailedParse) => {
            "this is a failed parse, not a tree".into()
        }
        0 => "there is no tree in the text".into(),
        count => format!("there are {count} trees in the text, where one was expected"),
    };
    Err(Error::Tree { message, at: None })
}

/// All the trees in `text`, exactly as written.
pub fn parse_all(text: &str) -> Result<Treebank> {
    Ok(Reader::read(text, ReadOptions::default())?.trees)
}

/// A word or label as one token: brackets become `-LRB-` and `-RRB-`, and white space `_`.
pub fn escape(text: &str) -> Cow<'_, str> {
    if !text.bytes().any(tokens::is_separator) {
        return Cow::Borrowed(text);
    }
    let text = text.replace('(', "-LRB-").replace(')', "-RRB-");
    Cow::Owned(text.replace(|c| u8::try_from(c).is_ok_and(tokens::is_separator), "_"))
}

/// Appends the one-line form of a tree. A childless node is written `(NP )`. Words get their
/// positions if branches cross. They also do if they all look like `2=rich` already, which would
/// otherwise be read back as positions.
pub fn write(tree: TreeRef<'_>, out: &mut String) {
    let mut words = tree.nodes.iter().filter(|node| node.is_word());
    let seem_numbered = tree.nodes.len() > 1
        && words.clone().next().is_some()
        && words.all(|word| numbered::parts(tree.names.strings.text(word.name)).is_some());
    if seem_numbered || (tree.is_crossing() && !tree.root().is_word()) {
        return write_numbered(tree, out);
    }
    write_with(tree, out, |token, _, out| out.push_str(&escape(token)));
}

/// Appends a tree in the discbracket format, in which each word has its position before it.
pub fn write_numbered(tree: TreeRef<'_>, out: &mut String) {
    let mut positions = tree.positions();
    write_with(tree, out, |token, is_word, out| {
        if is_word {
            out.extend(positions.next().map(|position| format!("{position}=")));
        }
        out.push_str(&escape(&numbered::escape(token, is_word)));
    });
}

/// Appends a tree, and calls `spell` to append each label and word. Its second argument is true for
/// a word.
fn write_with(tree: TreeRef<'_>, out: &mut String, mut spell: impl FnMut(&str, bool, &mut String)) {
    let start = out.len();
    for step in tree.walk() {
        if out.len() > start && !matches!(step, Step::Close) {
            out.push(' ');
        }
        match step {
            Step::Open(node) => {
                out.push('(');
                spell(node.label(), false, out);
                if node.nodes.len() == 1 {
                    out.push(' ');
                }
            }
            Step::Word(word) => match tree.names.strings.text(word) {
                "" => spell("_", true, out),
                word => spell(word, true, out),
            },
            Step::Close => out.push(')'),
        }
    }
}

impl fmt::Display for TreeRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        write(*self, &mut text);
        f.write_str(&text)
    }
}
