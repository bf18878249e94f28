//! New trees and treebanks from the nodes of others.

use std::sync::Arc;

use super::links::renumbered;
use super::{Name, Names, Node, Tree, TreeRef, Treebank};
use crate::error::Location;
use crate::names::Role;

impl Treebank {
    /// The trees with these numbers, in this order. They share the names.
    pub fn select(&self, indices: impl IntoIterator<Item = usize>) -> Self {
        let (mut nodes, mut origins) = (Vec::new(), Vec::new());
        for index in indices {
            nodes.extend(self.get(index).nodes);
            origins.push(self.origins[index].clone());
        }
        Self::new(self.names.clone(), nodes, origins)
    }

    /// A treebank of trees from any sources, with a new table of just the names that they use.
    /// Labels keep their roles.
    pub fn gather<'a>(
        trees: impl Iterator<Item = TreeRef<'a>> + Clone,
        origins: Vec<Option<Location>>,
    ) -> Self {
        let (names, nodes) = merge(trees, Names::default(), Vec::new());
        Self::new(Arc::new(names), nodes, origins)
    }

    /// The same trees without the names that none of them uses.
    pub fn compact(&self) -> Self {
        Self::gather(self.iter(), self.origins.clone())
    }

    /// The trees of all `parts`, one after another.
    pub fn concat(parts: &[&Self]) -> Self {
        let origins = parts.iter().flat_map(|part| &part.origins).cloned().collect();
        if let [first, others @ ..] = parts
            && others.iter().all(|other| Arc::ptr_eq(&other.names, &first.names))
        {
            // Selections from one treebank need no new names.
            let nodes: Vec<_> = parts.iter().map(|part| part.nodes()).collect();
            return Self::new(first.names.clone(), nodes.concat(), origins);
        }
        Self::gather(parts.iter().flat_map(|part| part.iter()), origins)
    }
}

impl Tree {
    /// The subtree whose root is entry `at`, as a tree of its own: its words count from 0.
    pub fn subtree(&self, at: usize) -> Self {
        let part = self.view().subtree(at);
        let nodes = if part.is_crossing() { renumbered(part.nodes) } else { part.nodes.to_vec() };
        Self { nodes, names: self.names.clone(), origin: self.origin.clone() }
    }

    /// The tree that has these subtrees and words under `label`, one after another.
    pub fn join<'a>(label: &str, children: impl Iterator<Item = TreeRef<'a>> + Clone) -> Self {
        let mut names = Names::default();
        let root = Node { name: names.strings.intern(label), extent: 1 };
        let (names, mut nodes) = merge(children.clone(), names, vec![root]);
        nodes[0].extent = nodes.len() as i32;
        if children.clone().any(TreeRef::is_crossing) {
            let (mut words, mut before) = (nodes.iter_mut().filter(|node| node.is_word()), 0);
            for child in children {
                for (position, word) in child.positions().zip(&mut words) {
                    *word = Node::word_at(word.name, before + position);
                }
                before += child.positions().count();
            }
        }
        Self { nodes, names: Arc::new(names), origin: None }
    }
}

/// Appends `trees` to `nodes`, and their strings to `names`. Plain names are added first. So if a
/// user's label is spelt like a helper or a part from another tree, the user's label keeps its
/// spelling and the other is primed.
fn merge<'a>(
    trees: impl Iterator<Item = TreeRef<'a>> + Clone,
    mut names: Names,
    mut nodes: Vec<Node>,
) -> (Names, Vec<Node>) {
    let entries =
        trees.clone().flat_map(|tree| tree.nodes.iter().map(move |node| (*node, tree.names)));
    let is_part = |label, old: &Names| {
        !old.parts.is_empty() && old.parts.get(old.strings.text(label)).is_some()
    };
    let is_marked = |node: Node, old: &Names| {
        !node.is_word() && (*old.role(node.name) != Role::Plain || is_part(node.name, old))
    };
    let start = nodes.len();
    let mut any_marked = false;
    nodes.extend(entries.clone().map(|(node, old)| {
        let marked = is_marked(node, old);
        any_marked |= marked;
        let name = if marked { Name(0) } else { names.strings.intern(old.strings.text(node.name)) };
        Node { name, ..node }
    }));
    if any_marked {
        // Copy all the parts of each source, because a refined label may stand for a part that no
        // node has as its own label.
        let mut last: Option<&Names> = None;
        for TreeRef { names: old, .. } in trees {
            if !last.replace(old).is_some_and(|last| std::ptr::eq(last, old)) {
                old.parts.iter().for_each(|(label, part)| _ = names.add_part(label, part));
            }
        }
        for (new, (node, old)) in nodes[start..].iter_mut().zip(entries) {
            if is_marked(node, old) {
                let (text, role) = (old.strings.text(node.name), old.role(node.name));
                new.name = match old.parts.get(text) {
                    Some(part) => names.add_part(text, part),
                    None => names.add_marked(text.into(), role.clone(), true),
                };
                if names.features.of(new.name).is_empty() {
                    names.features.set(new.name, old.features.of(node.name).clone());
                }
            }
        }
    }
    (names, nodes)
}
