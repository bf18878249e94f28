//! Trees and treebanks as flat arrays.
//!
//! A tree is its nodes in preorder, words included, each with the size of its subtree. A subtree
//! is then a slice, and no walk needs recursion.
//!
//! Where branches cross, preorder is not the order of the sentence. Each word of such a tree then
//! carries its position, and a node's children are sorted by their first words. Code that reads
//! words off a walk must be given ordinary trees: see [`Treebank::split_gaps`].

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::error::Location;
use crate::features::FeatureTable;
use crate::id_type;
use crate::names::{Role, Vocabulary};

pub mod brackets;
pub mod conllu;
pub mod dependencies;
mod gather;
pub mod labels;
pub mod linked;
mod links;
mod parts;
pub mod pattern;
pub mod root;
mod saved;
mod statistics;
mod style;
pub mod transform;

pub use parts::{Part, Parts, PartsV1};
pub use statistics::Statistics;
pub use transform::{Binarization, Cleaning, Factor, is_metadata, spelt_role};

/// The deepest nesting that a tree read from text may have.
pub const MAX_DEPTH: usize = 10_000;

id_type! {
    /// A label or a word, as numbered by a [`Names`] table.
    Name
}

/// The strings of some trees, and what their labels stand for.
#[derive(Clone, Debug, Default)]
pub struct Names {
    /// Labels and words alike: a node says which it holds.
    pub strings: Vocabulary<Name>,
    /// The labels that binarization made. All others are [`Role::Plain`].
    pub roles: FxHashMap<Name, Role>,
    /// The features of the labels that have roles. Only the trees that induction prepares for
    /// itself have any, so a saved treebank has none.
    pub features: FeatureTable<Name>,
    /// The labels that [`Treebank::split_gaps`] made.
    pub parts: Parts,
}

impl Names {
    /// What a label stands for.
    pub fn role(&self, label: Name) -> &Role {
        self.roles.get(&label).unwrap_or(&Role::Plain)
    }

    /// Adds a label that has a role. If `text` is taken, primes are appended until it is new. With
    /// `reuse`, an existing label of the same role is returned instead, if one is met on the way.
    pub fn add_marked(&mut self, text: String, role: Role, reuse: bool) -> Name {
        let primed = std::iter::successors(Some(text.clone()), |text| Some(format!("{text}'")));
        let mut taken = primed.map_while(|text| self.strings.get(&text));
        if reuse && let Some(label) = taken.find(|&label| *self.role(label) == role) {
            return label;
        }
        let label = self.strings.fresh(&text);
        self.roles.insert(label, role);
        label
    }

    /// The label that stands for `part`. If there is none yet, `text` is added, with primes
    /// appended until it is new.
    fn add_part(&mut self, text: &str, part: &Part) -> Name {
        if let Some(known) = self.parts.label(part) {
            return self.strings.intern(known);
        }
        let label = self.strings.fresh(text);
        self.parts.insert(self.strings.text(label), part.clone());
        label
    }
}

/// One entry of a flat tree: a word, or a labelled node followed by its descendants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    /// The label or the word.
    pub name: Name,
    /// For a labelled node, the number of entries in its subtree, itself included, perhaps with
    /// [`HEAD_BIT`] set. For a word it is 0, or `-1 - p` if the word is at position `p` of a tree
    /// with crossing branches.
    extent: i32,
}

/// The most entries that one tree may have.
pub const MAX_SIZE: usize = HEAD_BIT as usize - 1;
const HEAD_BIT: i32 = 1 << 30;

impl Node {
    fn word_at(word: Name, position: usize) -> Self {
        Self { name: word, extent: -1 - position as i32 }
    }

    /// Whether this is a word. A labelled node without children, such as a fragment's frontier
    /// node or an empty rule, is not.
    #[inline]
    pub fn is_word(self) -> bool {
        self.extent <= 0
    }

    /// A word's position in the sentence, if its tree has crossing branches.
    #[inline]
    pub fn position(self) -> Option<usize> {
        usize::try_from(-1 - self.extent).ok()
    }

    /// The number of entries in the subtree, this one included.
    #[inline]
    pub fn size(self) -> usize {
        (self.extent.max(1) & !HEAD_BIT) as usize
    }

    /// Whether the treebank file marked this node as its parent's head, with an edge labelled `HD`.
    /// The mark is ignored when trees are compared.
    pub fn is_marked_head(self) -> bool {
        self.extent > HEAD_BIT
    }

    fn mark_as_head(&mut self) {
        self.extent |= HEAD_BIT;
    }

    /// The extent without [`HEAD_BIT`].
    fn shape(self) -> i32 {
        if self.is_word() { self.extent } else { self.size() as i32 }
    }
}

/// Appends trees in preorder.
#[derive(Clone, Debug, Default)]
pub struct Builder {
    nodes: Vec<Node>,
    open: Vec<usize>,
}

impl Builder {
    /// Begins a labelled node.
    #[inline]
    pub fn open(&mut self, label: Name) {
        self.open_as(label, false);
    }

    /// Begins a labelled node that may be marked as its parent's head.
    #[inline]
    pub fn open_as(&mut self, label: Name, is_head: bool) {
        self.open.push(self.nodes.len());
        self.nodes.push(Node { name: label, extent: 1 + HEAD_BIT * i32::from(is_head) });
    }

    /// Adds a word to the open node.
    #[inline]
    pub fn word(&mut self, word: Name) {
        self.nodes.push(Node { name: word, extent: 0 });
    }

    /// Ends the innermost open node.
    #[inline]
    pub fn close(&mut self) {
        let start = self.open.pop().expect("a node is open");
        self.nodes[start].extent += (self.nodes.len() - start - 1) as i32;
    }

    /// The nodes of all trees built.
    pub fn finish(self) -> Vec<Node> {
        debug_assert!(self.open.is_empty());
        self.nodes
    }
}

/// A borrowed tree, subtree or word.
#[derive(Clone, Copy, Debug)]
pub struct TreeRef<'a> {
    /// Exactly this subtree, root first.
    pub nodes: &'a [Node],
    /// The strings behind the nodes.
    pub names: &'a Names,
}

impl<'a> TreeRef<'a> {
    /// The top node.
    pub fn root(self) -> Node {
        self.nodes[0]
    }

    /// The top node's label, or the word.
    pub fn label(self) -> &'a str {
        self.names.strings.text(self.root().name)
    }

    /// The subtree whose root is entry `at`.
    pub fn subtree(self, at: usize) -> Self {
        Self { nodes: &self.nodes[at..at + self.nodes[at].size()], ..self }
    }

    /// The children, words included.
    pub fn children(self) -> impl Iterator<Item = Self> + Clone {
        let mut at = 1;
        std::iter::from_fn(move || {
            let child = (at < self.nodes.len()).then(|| self.subtree(at))?;
            at += child.nodes.len();
            Some(child)
        })
    }

    /// Whether branches cross in the whole tree that this is part of.
    pub fn is_crossing(self) -> bool {
        let first_word = self.nodes.iter().find(|node| node.is_word());
        first_word.is_some_and(|word| word.position().is_some())
    }

    /// The position in the sentence of each word, with the words in preorder. Unless branches
    /// cross, that is 0, 1, 2 and so on.
    pub fn positions(self) -> impl Iterator<Item = usize> + Clone {
        let words = self.nodes.iter().filter(|node| node.is_word()).enumerate();
        words.map(|(rank, word)| word.position().unwrap_or(rank))
    }

    /// Puts one item for each word, given in preorder, into the order of the sentence.
    pub fn in_sentence_order<T>(self, items: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
        let (mut sorted, mut as_given) = (Vec::new(), Some(items));
        if let Some(items) = as_given.take_if(|_| self.is_crossing()) {
            sorted.extend(self.positions().zip(items));
            sorted.sort_unstable_by_key(|(position, _)| *position);
        }
        as_given.into_iter().flatten().chain(sorted.into_iter().map(|(_, item)| item))
    }

    /// The words, in the order of the sentence.
    pub fn leaves(self) -> impl Iterator<Item = &'a str> {
        let words = self.nodes.iter().filter(|node| node.is_word());
        self.in_sentence_order(words.map(move |node| self.names.strings.text(node.name)))
    }

    /// Whether the top node has children, all of them words.
    pub fn is_preterminal(self) -> bool {
        self.nodes.len() > 1 && self.nodes[1..].iter().all(|node| node.is_word())
    }

    /// The tree as its brackets would be read, left to right.
    pub fn walk(self) -> Walk<'a> {
        Walk { tree: self, at: 0, ends: Vec::new() }
    }

    /// Each word with the label right above it, as (word, tag), in the order of the sentence.
    pub fn tagged(self) -> impl Iterator<Item = (Name, Name)> {
        let mut open = Vec::new();
        self.in_sentence_order(self.walk().filter_map(move |step| {
            match step {
                Step::Open(node) => open.push(node.root().name),
                Step::Close => drop(open.pop()),
                Step::Word(word) => return Some((word, *open.last()?)),
            }
            None
        }))
    }

    /// The number of labelled nodes on the longest path down.
    pub fn depth(self) -> usize {
        let mut walk = self.walk();
        std::iter::from_fn(|| walk.next().map(|_| walk.depth())).max().unwrap_or(0)
    }

    fn content(self) -> impl Iterator<Item = (&'a str, i32)> {
        self.nodes.iter().map(move |node| (self.names.strings.text(node.name), node.shape()))
    }
}

/// Trees are equal when their shapes, labels and words are.
impl PartialEq for TreeRef<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.content().eq(other.content())
    }
}

impl Eq for TreeRef<'_> {}

impl Hash for TreeRef<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.content().for_each(|entry| entry.hash(state));
    }
}

/// One step of a [`Walk`].
#[derive(Clone, Copy, Debug)]
pub enum Step<'a> {
    /// A labelled node begins; this is its subtree.
    Open(TreeRef<'a>),
    /// A word.
    Word(Name),
    /// The innermost open node ends.
    Close,
}

/// A left-to-right pass over a tree.
#[derive(Clone, Debug)]
pub struct Walk<'a> {
    tree: TreeRef<'a>,
    at: usize,
    ends: Vec<usize>,
}

impl Walk<'_> {
    /// The number of nodes now open.
    pub fn depth(&self) -> usize {
        self.ends.len()
    }

    /// The number of entries that the walk has passed.
    pub fn offset(&self) -> usize {
        self.at
    }

    /// Skips the rest of the innermost open node, including its [`Step::Close`].
    pub fn skip_node(&mut self) {
        self.at = self.ends.pop().expect("a node is open");
    }
}

impl<'a> Iterator for Walk<'a> {
    type Item = Step<'a>;

    #[inline]
    fn next(&mut self) -> Option<Step<'a>> {
        if self.ends.pop_if(|end| *end == self.at).is_some() {
            return Some(Step::Close);
        }
        let node = *self.tree.nodes.get(self.at)?;
        let step = if node.is_word() {
            Step::Word(node.name)
        } else {
            self.ends.push(self.at + node.size());
            Step::Open(self.tree.subtree(self.at))
        };
        self.at += 1;
        Some(step)
    }
}

/// An owned tree.
#[derive(Clone, Debug)]
pub struct Tree {
    /// The nodes in preorder. There is at least one.
    pub nodes: Vec<Node>,
    /// The strings behind the nodes, which other trees may share.
    pub names: Arc<Names>,
    /// Where the tree was read.
    pub origin: Option<Location>,
}

impl Tree {
    /// The tree, borrowed.
    pub fn view(&self) -> TreeRef<'_> {
        TreeRef { nodes: &self.nodes, names: &self.names }
    }
}

/// Many trees in one array, with one table of names.
#[derive(Clone, Debug, Default)]
pub struct Treebank {
    names: Arc<Names>,
    nodes: Vec<Node>,
    starts: Vec<usize>,
    origins: Vec<Option<Location>>,
}

impl Treebank {
    /// A treebank of the trees that lie one after another in `nodes`. If `origins` is too short,
    /// the remaining trees have no origin.
    pub fn new(names: Arc<Names>, nodes: Vec<Node>, mut origins: Vec<Option<Location>>) -> Self {
        let mut starts = Vec::with_capacity(origins.len());
        let mut at = 0;
        while at < nodes.len() {
            starts.push(at);
            at += nodes[at].size();
        }
        origins.resize(starts.len(), None);
        Self { names, nodes, starts, origins }
    }

    /// The number of trees.
    pub fn len(&self) -> usize {
        self.starts.len()
    }

    /// Whether there are no trees.
    pub fn is_empty(&self) -> bool {
        self.starts.is_empty()
    }

    /// The memory that the trees take, without their strings.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.nodes[..])
            + size_of_val(&self.starts[..])
            + size_of_val(&self.origins[..])
    }

    /// Whether branches cross in any tree.
    pub fn is_crossing(&self) -> bool {
        self.iter().any(TreeRef::is_crossing)
    }

    /// The strings behind the nodes.
    pub fn names(&self) -> &Arc<Names> {
        &self.names
    }

    /// The nodes of all trees, end to end.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// Tree number `index`, borrowed.
    pub fn get(&self, index: usize) -> TreeRef<'_> {
        TreeRef { nodes: &self.nodes, names: &self.names }.subtree(self.starts[index])
    }

    /// A copy of tree number `index`, which shares the names.
    pub fn tree(&self, index: usize) -> Tree {
        let nodes = self.get(index).nodes.to_vec();
        Tree { nodes, names: self.names.clone(), origin: self.origins[index].clone() }
    }

    /// Where tree number `index` was read.
    pub fn origin(&self, index: usize) -> Option<&Location> {
        self.origins[index].as_ref()
    }

    /// All trees, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = TreeRef<'_>> + Clone {
        (0..self.len()).map(|index| self.get(index))
    }
}
