//! A tree as links from each entry to its parent, in which branches can be moved and may cross.

use super::{Builder, Name, Node};
use crate::rows::Rows;

/// Entries are numbered in the order added, from the root at 0.
#[derive(Clone, Debug)]
pub struct Links {
    pub entries: Vec<Link>,
    /// The words and the childless nodes, each as (position, entry). Only the order of the
    /// positions matters.
    pub leaves: Vec<(usize, usize)>,
}

#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub name: Name,
    pub parent: usize,
    pub is_word: bool,
    /// See [`Node::is_marked_head`].
    pub is_head: bool,
}

impl Links {
    pub const ROOT: usize = 0;

    pub fn new(root: Name) -> Self {
        let root = Link { name: root, parent: Self::ROOT, is_word: false, is_head: false };
        Self { entries: vec![root], leaves: Vec::new() }
    }

    /// The links of a flat tree, whose entries keep their numbers.
    pub fn of(nodes: &[Node]) -> Self {
        let mut links = Self::new(nodes[0].name);
        let (mut open, mut words, mut position) = (vec![Self::ROOT], 0, 0);
        for (at, node) in nodes.iter().enumerate().skip(1) {
            while open.pop_if(|start| *start + nodes[*start].size() == at).is_some() {}
            let parent = open[open.len() - 1];
            if node.is_word() {
                position = node.position().unwrap_or(words);
                words += 1;
                links.add_word(node.name, parent, position);
                continue;
            }
            open.push(links.add_node(node.name, parent));
            links.entries[at].is_head = node.is_marked_head();
            if node.size() == 1 {
                // A childless node has no position of its own, so it is placed just after the word
                // before it.
                links.leaves.push((position, at));
            }
        }
        links.leaves.sort_by_key(|(position, _)| *position);
        links
    }

    /// Adds a labelled node and returns its number.
    pub fn add_node(&mut self, label: Name, parent: usize) -> usize {
        self.entries.push(Link { name: label, parent, is_word: false, is_head: false });
        self.entries.len() - 1
    }

    pub fn add_word(&mut self, word: Name, parent: usize, position: usize) {
        self.leaves.push((position, self.entries.len()));
        self.entries.push(Link { name: word, parent, is_word: true, is_head: false });
    }

    /// Converts the links to a flat tree, leaving out nodes that have no leaf under them. Words
    /// carry positions only if branches cross. The result is `None` if the links above some word
    /// form a cycle.
    pub fn flatten(mut self) -> Option<Vec<Node>> {
        self.leaves.sort_by_key(|(position, _)| *position);
        // Climbing from each leaf in turn reaches a node's children in the order of their first words.
        let (mut edges, mut reached) = (Vec::new(), vec![false; self.entries.len()]);
        let (mut positions, mut words) = (vec![0; self.entries.len()], 0);
        for &(_, mut at) in &self.leaves {
            positions[at] = words;
            words += usize::from(self.entries[at].is_word);
            while at != Self::ROOT && !std::mem::replace(&mut reached[at], true) {
                edges.push((self.entries[at].parent, at));
                at = self.entries[at].parent;
            }
        }
        let children = Rows::grouped(self.entries.len(), edges.iter().copied());
        let mut tree = Builder::default();
        tree.open(self.entries[Self::ROOT].name);
        let mut open = vec![children[Self::ROOT].iter()];
        while let Some(rest) = open.last_mut() {
            match rest.next().map(|&at| (at, self.entries[at])) {
                Some((at, link)) if link.is_word => {
                    tree.nodes.push(Node::word_at(link.name, positions[at]));
                }
                Some((at, link)) => {
                    tree.open_as(link.name, link.is_head);
                    open.push(children[at].iter());
                }
                None => {
                    tree.close();
                    open.pop();
                }
            }
        }
        let mut nodes = tree.finish();
        if nodes.iter().filter_map(|node| node.position()).is_sorted() {
            nodes.iter_mut().filter(|node| node.is_word()).for_each(|word| word.extent = 0);
        }
        (nodes.len() == edges.len() + 1).then_some(nodes)
    }

    /// The entries above `entry`, nearest first.
    fn ancestors(&self, entry: usize) -> impl Iterator<Item = usize> {
        let parent = |&at: &usize| (at != Self::ROOT).then(|| self.entries[at].parent);
        std::iter::successors(parent(&entry), parent)
    }
}

/// Moves each punctuation mark that hangs from the root to the lowest node above the words on both
/// sides of it, where it causes no discontinuity. `is_punctuation` is given a word and its tag.
pub fn attach_punctuation(tree: &mut [Node], is_punctuation: impl Fn(Name, Name) -> bool) {
    if tree.iter().all(|node| node.position().is_none()) {
        return;
    }
    let mut links = Links::of(tree);
    // For each entry, the most recent word that it was found to dominate. This serves to find
    // common ancestors.
    let mut above = vec![Links::ROOT; tree.len()];
    let (mut before, mut waiting) = (None, Vec::new());
    for (_, leaf) in links.leaves.clone() {
        let Link { name, parent: tag, is_word, .. } = links.entries[leaf];
        let is_loose = is_word && tree[tag].size() == 2 && links.entries[tag].parent == Links::ROOT;
        if is_loose && is_punctuation(name, tree[tag].name) {
            waiting.push(tag);
            continue;
        }
        if let Some(before) = before.filter(|_| !waiting.is_empty()) {
            links.ancestors(before).for_each(|node| above[node] = before);
            let common = links.ancestors(leaf).find(|&node| above[node] == before);
            waiting
                .iter()
                .for_each(|&tag| links.entries[tag].parent = common.unwrap_or(Links::ROOT));
        }
        waiting.clear();
        before = Some(leaf);
    }
    tree.copy_from_slice(&links.flatten().expect("a moved tag makes no circle"));
}

/// Restores the invariants of a tree with crossing branches after words were removed or numbered in
/// any order: positions count from 0, and children are sorted by their first words.
pub fn renumbered(nodes: &[Node]) -> Vec<Node> {
    Links::of(nodes).flatten().expect("a flat tree has no circle")
}
