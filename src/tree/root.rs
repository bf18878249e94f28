//! The top of a tree. Treebanks differ in whether an outer bracket wraps the sentence, and in
//! what they call it.

use rustc_hash::FxHashSet;

use super::TreeRef;
use super::labels::{Cut, ROOT, is_wrapper};
use crate::error::Location;

/// What must be done to a tree so that its top label is a grammar's start symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RootFit {
    /// Nothing: it has that label already, or changing its wrapper would not help.
    Keep,
    /// Its wrapper has another name than the grammar's, and is renamed.
    Rename,
    /// It has no wrapper, so the grammar's is put above it.
    Wrap,
    /// It has a wrapper and the grammar has none: the wrapper's only child is the tree.
    Unwrap,
}

impl RootFit {
    /// How a tree with the label `top` fits a grammar whose start symbol is `start`. If the grammar
    /// uses `top` as an ordinary category (`is_category`), it is not a wrapper, however it is
    /// spelt.
    pub fn of(top: &str, start: &str, is_category: bool) -> Self {
        match (is_wrapper(top) && !is_category, is_wrapper(start)) {
            _ if top == start => Self::Keep,
            (true, true) => Self::Rename,
            (true, false) => Self::Unwrap,
            (false, true) => Self::Wrap,
            (false, false) => Self::Keep,
        }
    }
}

/// The label that a grammar of `trees` starts with: the one that all have on top, or else `ROOT`.
pub fn common_root<'a>(trees: impl Iterator<Item = TreeRef<'a>>) -> &'a str {
    let mut tops = trees.map(TreeRef::label);
    tops.next().filter(|first| tops.all(|top| top == *first)).unwrap_or(ROOT)
}

/// Labels that are never taken for a custom wrapper, because they top real sentences even with one
/// child.
const CATEGORIES: [&str; 22] = [
    "ADJP", "ADVP", "AP", "CP", "DP", "FRAG", "INTJ", "IP", "NML", "NP", "PP", "PRN", "QP", "S",
    "SBAR", "SBARQ", "SINV", "SQ", "TP", "UCP", "VP", "X",
];

/// The label that wraps all of `trees`, if one does: it is at the top of each and nowhere else,
/// mostly has a single child, and is not a common category.
pub fn custom_wrapper<'a>(trees: impl Iterator<Item = TreeRef<'a>> + Clone) -> Option<&'a str> {
    let label = trees.clone().next()?.label();
    let only_on_top = |tree: TreeRef<'_>| {
        let top = tree.root().name;
        tree.label() == label
            && tree.nodes[1..].iter().all(|node| node.is_word() || node.name != top)
    };
    let unary = trees.clone().filter(|tree| tree.children().count() == 1).count();
    let is_category = CATEGORIES.contains(&Cut::ALL.apply(label, false).to_uppercase().as_str());
    (!is_category && 2 * unary > trees.clone().count() && trees.clone().all(only_on_top))
        .then_some(label)
}

/// If there are this many different top labels with digits, and they occur nowhere else, they are
/// identifiers and not categories.
const MANY_IDENTIFIERS: usize = 10;

/// The top labels that number their sentences, as in `(s12 (S ...))`, and so only wrap them.
///
/// Such a label has a digit, stands only on top of trees, and is not right above a word. Most trees
/// must have one, with `MANY_IDENTIFIERS` different ones. Two suffice if every tree has its own,
/// above a single child. The test is applied to each file's trees, and to all the trees together.
pub fn identifiers<'a>(
    trees: impl Iterator<Item = (TreeRef<'a>, Option<&'a Location>)> + Clone,
) -> FxHashSet<&'a str> {
    let is_numbered = |tree: TreeRef<'_>| {
        tree.label().contains(|letter: char| letter.is_ascii_digit()) && !tree.is_preterminal()
    };
    let numbered = trees.clone().map(|(tree, _)| tree).filter(|&tree| is_numbered(tree));
    let mut candidates: FxHashSet<_> = numbered.map(TreeRef::label).collect();
    if candidates.len() < 2 {
        return FxHashSet::default();
    }
    let trees: Vec<_> = trees.map(|(tree, at)| (tree, at.map(|at| &at.file))).collect();
    for (tree, _) in &trees {
        let below = tree.nodes[1..].iter().filter(|node| !node.is_word());
        below.for_each(|node| _ = candidates.remove(tree.names.strings.text(node.name)));
    }
    let mut found = FxHashSet::default();
    for group in trees.chunk_by(|a, b| a.1 == b.1).chain([&trees[..]]) {
        let tops = group.iter().map(|&(tree, _)| tree).filter(|it| candidates.contains(it.label()));
        let labels: FxHashSet<_> = tops.clone().map(TreeRef::label).collect();
        // If there are only a few such labels, each must have one child and must not be a common
        // category with an index, as in `(S-1 (VP ...))`.
        let wraps = |tree: TreeRef<'_>| {
            let category = Cut::ALL.apply(tree.label(), false);
            tree.children().count() == 1 && !CATEGORIES.contains(&category.as_str())
        };
        let is_clear = match labels.len() {
            0 | 1 => false,
            MANY_IDENTIFIERS.. => 2 * tops.count() > group.len(),
            few => few == group.len() && tops.clone().all(wraps),
        };
        found.extend(labels.into_iter().filter(|_| is_clear));
    }
    found
}
