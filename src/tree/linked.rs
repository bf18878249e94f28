//! The formats that link each node to its parent, so that branches can cross: NEGRA's export
//! format, TIGER XML and Alpino XML. Secondary edges, lemmas and morphology are passed over.

use super::labels::{ROOT, is_wrapper};
use super::links::Links;
use super::{MAX_DEPTH, Name, Node};
use crate::names::Vocabulary;

pub mod export;
pub mod xml;

/// A phrase or a tagged word, as a file lists it.
#[derive(Debug, Default)]
struct Entry {
    label: String,
    /// The label of the edge from the parent.
    function: String,
    /// The parent's place in the list.
    parent: Option<usize>,
    /// The word under a tag, and its position.
    word: Option<(String, usize)>,
}

/// One sentence of a file: the list of its nodes, or a message about what is wrong with it.
#[derive(Debug)]
pub struct ListedTree {
    /// The line on which it begins, or on which its fault lies.
    pub line: u32,
    entries: Result<Vec<Entry>, String>,
}

impl ListedTree {
    /// Builds the tree, under the wrapper `ROOT`. With `functions`, the label of the edge above a
    /// phrase is appended to the phrase's label as a function tag. A node under an `HD` edge is
    /// always marked as a head.
    pub fn tree(
        self,
        strings: &mut Vocabulary<Name>,
        functions: bool,
    ) -> Result<Vec<Node>, String> {
        let entries = self.entries?;
        let is_top = |entry: &Entry| {
            entry.parent.is_none() && entry.word.is_none() && is_wrapper(&entry.label)
        };
        // Link 0 is the new root, so entry `at` becomes link `at + 1`.
        let parent = |entry: &Entry| match entry.parent {
            Some(at) if !is_top(&entries[at]) => at + 1,
            _ => Links::ROOT,
        };
        let mut links = Links::new(strings.intern(ROOT));
        for entry @ Entry { label, function, word, .. } in &entries {
            let has_function = word.is_none() && function.contains(char::is_alphabetic);
            let label = match functions && has_function {
                true => strings.intern(&format!("{label}-{function}")),
                false => strings.intern(with_round_bracket(label)),
            };
            let link = links.add_node(label, parent(entry));
            links.entries[link].is_head = function.eq_ignore_ascii_case("HD");
        }
        for (at, entry) in entries.iter().enumerate() {
            if let Some((word, position)) = &entry.word {
                links.add_word(strings.intern(word), at + 1, *position);
            }
        }
        if links.leaves.is_empty() {
            return Err("this sentence has no words".into());
        }
        links.leaves.sort_unstable();
        if links.leaves.windows(2).any(|pair| pair[0].0 == pair[1].0) {
            return Err("two words of this sentence have the same position".into());
        }
        let nodes = links.flatten().ok_or("a node of this sentence is its own ancestor")?;
        check_depth(&nodes).map(|()| nodes)
    }
}

/// Fails if a tree is nested deeper than [`MAX_DEPTH`].
pub(super) fn check_depth(nodes: &[Node]) -> Result<(), String> {
    let mut ends = Vec::new();
    for (at, node) in nodes.iter().enumerate().filter(|(_, node)| !node.is_word()) {
        while ends.pop_if(|end| *end <= at).is_some() {}
        ends.push(at + node.size());
        if ends.len() > MAX_DEPTH {
            return Err(too_deep());
        }
    }
    Ok(())
}

/// The message for a tree past [`MAX_DEPTH`].
pub fn too_deep() -> String {
    format!("this tree is nested more than {MAX_DEPTH} deep, which is the limit")
}

/// The spelling of the German tag `$(` in formats where round brackets have a meaning.
pub const SQUARE_TAG: &str = "$[";

/// Restores the tag `$(` from [`SQUARE_TAG`], and leaves any other label as it is.
pub fn with_round_bracket(label: &str) -> &str {
    if label == SQUARE_TAG { "$(" } else { label }
}
