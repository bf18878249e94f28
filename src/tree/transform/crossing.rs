//! From crossing branches to ordinary trees and back (Boyd 2007).
//!
//! A node with gaps is split into one node for each unbroken stretch of its words:
//! `(S (VP 0=a 2=c) 1=b)` becomes `(S (VP*1 a) b (VP*2 c))`. What each new label stands for is kept
//! in [`Names::parts`], and read from the spelling only on request.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::Result;
use crate::memory::Meter;
use crate::parallel::Job;
use crate::tree::links::Links;
use crate::tree::{Builder, Names, Node, Part, Parts, Tree, TreeRef, Treebank};

impl Treebank {
    /// Ordinary trees, in which each node with gaps is split. A binarization is undone first,
    /// unless there is nothing to split.
    pub fn split_gaps(&self, job: &Job) -> Result<Self> {
        if !self.is_crossing() {
            return Ok(self.clone());
        }
        if !self.names.roles.is_empty() {
            return self.unbinarize(job)?.split_gaps(job);
        }
        let (mut names, mut trees) = (Names::clone(&self.names), Builder::default());
        let mut meter = Meter::new("the split trees");
        for tree in self.iter() {
            match tree.is_crossing() {
                true => split(tree.nodes, &mut names, &mut trees, &mut meter, job)?,
                false => trees.nodes.extend(tree.nodes),
            }
        }
        Ok(Self::new(Arc::new(names), trees.finish(), self.origins.clone()))
    }

    /// The inverse of [`Treebank::split_gaps`].
    pub fn join_gaps(&self, job: &Job) -> Result<Self> {
        if self.names.parts.is_empty() {
            return Ok(self.clone());
        }
        if !self.names.roles.is_empty() {
            return self.unbinarize(job)?.join_gaps(job);
        }
        let (mut names, mut nodes) = (Names::clone(&self.names), Vec::new());
        let parts = std::mem::take(&mut names.parts);
        for tree in self.iter() {
            job.check()?;
            nodes.extend(join(tree.nodes, &parts, &mut names));
        }
        Ok(Self::new(Arc::new(names), nodes, self.origins.clone()).compact())
    }

    /// The same trees, with each label that is spelt like a part taken for one.
    pub fn decode_parts(&self) -> Self {
        let mut names = Names::clone(&self.names);
        for (label, _) in self.label_counts() {
            let label = self.names.strings.text(label);
            Part::spelt(label).into_iter().for_each(|part| names.parts.insert(label, part));
        }
        Self { names: Arc::new(names), ..self.clone() }
    }
}

impl Parts {
    /// Joins the parts in a parse by a grammar with these parts, which restores the crossing
    /// branches.
    pub fn join(&self, tree: Tree) -> Tree {
        if self.is_empty() {
            return tree;
        }
        let (mut names, nodes) = own_names(tree.view());
        let nodes = join(&nodes, self, &mut names);
        Tree { nodes, names: Arc::new(names), origin: tree.origin }
    }

    /// Like [`Parts::join`], and also says whether the parse was exactly the split form of the
    /// result. It was not if it has a part alone, parts in the wrong order, or two parts with no
    /// gap between them.
    pub fn join_checked(&self, parse: Tree, job: &Job) -> Result<(Tree, bool)> {
        if self.is_empty() {
            return Ok((parse, true));
        }
        let joined = self.join(parse.clone());
        let split = self.split(joined.view(), job)?;
        let is_exact = split.as_ref().unwrap_or(&joined).view() == parse.view();
        Ok((joined, is_exact))
    }

    /// Splits the user's tree into the form that a grammar with these parts derives. The result is
    /// `None` if the tree has no crossing branches, and so needs no change.
    pub fn split(&self, tree: TreeRef<'_>, job: &Job) -> Result<Option<Tree>> {
        if !tree.is_crossing() {
            return Ok(None);
        }
        let ((mut names, nodes), mut built) = (own_names(tree), Builder::default());
        names.parts = self.clone();
        split(&nodes, &mut names, &mut built, &mut Meter::new("the split tree"), job)?;
        Ok(Some(Tree { nodes: built.finish(), names: Arc::new(names), origin: None }))
    }
}

/// Copies a tree's nodes with a small table of names of their own, to which labels can be added.
fn own_names(tree: TreeRef<'_>) -> (Names, Vec<Node>) {
    let mut names = Names::default();
    let rename = |node: &Node| Node {
        name: names.strings.intern(tree.names.strings.text(node.name)),
        ..*node
    };
    let nodes = tree.nodes.iter().map(rename).collect();
    (names, nodes)
}

/// Appends the split form of a tree to `built`. The words are taken in the order of the sentence.
/// If a word's ancestor has been closed already, that node has a gap, and is opened again as its
/// next part.
fn split(
    nodes: &[Node],
    names: &mut Names,
    built: &mut Builder,
    meter: &mut Meter,
    job: &Job,
) -> Result<()> {
    let Links { entries, leaves } = Links::of(nodes);
    let (mut is_open, mut stretches) = (vec![false; entries.len()], vec![0; entries.len()]);
    let (mut open, mut to_open) = (vec![Links::ROOT], Vec::new());
    // For each node that is built: its position in `built`, its entry in the old tree, and which
    // part of that entry it is.
    let mut made = Vec::new();
    built.open(entries[Links::ROOT].name);
    is_open[Links::ROOT] = true;
    for (_, mut at) in leaves {
        job.check()?;
        while !is_open[at] {
            to_open.push(at);
            at = entries[at].parent;
        }
        while let Some(ended) = open.pop_if(|last| *last != at) {
            is_open[ended] = false;
            built.close();
        }
        meter.add(2 * to_open.len() * size_of::<(Node, usize, usize, u32)>())?;
        while let Some(at) = to_open.pop() {
            if entries[at].is_word {
                built.word(entries[at].name);
                continue;
            }
            stretches[at] += 1;
            made.push((built.nodes.len(), at, stretches[at]));
            built.open(entries[at].name);
            is_open[at] = true;
            open.push(at);
        }
    }
    open.iter().for_each(|_| built.close());
    let (mut twins, mut seen) = (vec![0; entries.len()], FxHashMap::default());
    for (place, at, number) in made.into_iter().filter(|made| stretches[made.1] > 1) {
        if number == 1 {
            let earlier = seen.entry((entries[at].parent, entries[at].name)).or_insert(0);
            twins[at] = std::mem::replace(earlier, *earlier + 1);
            meter.add(4 * twins[at] as usize)?;
        }
        let whole = names.strings.text(entries[at].name).into();
        let part = Part { whole, twin: twins[at], number };
        built.nodes[place].name = names.add_part(&part.spelling(), &part);
    }
    Ok(())
}

/// The tree in which the parts of each node are merged again. A parser may produce a part without
/// its partners, and that becomes a whole node.
fn join(nodes: &[Node], parts: &Parts, names: &mut Names) -> Vec<Node> {
    let mut links = Links::of(nodes);
    // For each entry, the entry that it was merged into, which takes over its children.
    let mut merged: Vec<_> = (0..nodes.len()).collect();
    let mut wholes = FxHashMap::default();
    for (at, link) in links.entries.iter_mut().enumerate() {
        link.parent = merged[link.parent];
        let part = (nodes[at].size() > 1).then(|| parts.get(names.strings.text(link.name)));
        if let Some(part) = part.flatten() {
            link.name = names.strings.intern(&part.whole);
            if at != Links::ROOT {
                merged[at] = *wholes.entry((link.parent, link.name, part.twin)).or_insert(at);
            }
        }
    }
    links.flatten().expect("joining makes no circle")
}
