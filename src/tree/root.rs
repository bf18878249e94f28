//! The top of a tree. Treebanks differ in whether an outer bracket wraps the sentence, and in
//! what they call it.

use rustc_hash::FxHashSet;

use super::TreeRef;
use super::labels::{Cut, ROOT, is_wrapper};
use crate::error::Location;

/// How a tree gets the top label that a grammar starts with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RootFit {
    /// It has that label, or no wrapper can give it.
    Keep,
    /// Its wrapper is the grammar's under another name.
    Rename,
    /// It lacks the grammar's wrapper, which goes above it.
    Wrap,
    /// It has a wrapper and the grammar has none: the wrapper's only child is the tree.
    Unwrap,
}

impl RootFit {
    /// The fit of a tree with the label `top` to a grammar that begins with `start`. A label that
    /// `is_category` in the grammar wraps nothing, however it is spelt.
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

/// Categories that head real sentences, even with one child.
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

/// So many different numbered labels, which stand nowhere but on top, are no categories.
const MANY_IDENTIFIERS: usize = 10;

/// The top labels that number their sentences, as in `(s12 (S ...))`, and so only wrap them.
///
/// The evidence is that of all the trees, and of each file's. The manual states the rule.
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
        // A few must look the part, unlike `(S-1 (VP ...))`.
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
