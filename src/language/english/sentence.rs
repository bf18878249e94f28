//! A tree in a form that is easy to walk in every direction, without its empty elements.

use std::ops::{Index, IndexMut};

use smallvec::SmallVec;

use super::values::Values;
use crate::tree::labels::{EMPTY_TAG, Label};
use crate::tree::{Name, Step, TreeRef};

/// The function tags of a phrase that is no argument of its verb.
const ADVERBIAL: [&str; 8] = ["ADV", "TMP", "LOC", "DIR", "MNR", "EXT", "PRP", "VOC"];

/// A phrase or a tag. Other nodes are named by their places in [`Constituents::nodes`].
#[derive(Default)]
pub struct Constituent<'a> {
    pub label: Name,
    pub category: &'a str,
    /// Whether this is a wh-phrase that the treebank labels `NP`. Its category is then `WHNP`.
    pub repaired: bool,
    /// The word under a tag.
    pub word: Option<Name>,
    /// That word in lower case, with a plain apostrophe.
    pub text: String,
    pub parent: Option<usize>,
    pub children: SmallVec<[usize; 4]>,
    /// The head child; a tag is its own.
    pub head: usize,
    /// The first child that is a verb's tag, in a verb phrase or clause.
    pub verb: Option<usize>,
    pub subject: Option<usize>,
    /// Whether the gap is right here: the verb or preposition among the children lacks its object.
    pub lacks_object: bool,
    /// The coindex of a wh-phrase or a topic among the children, which may be an empty element.
    pub binds: Option<u32>,
    /// The child that is the filler of a gap, if it is spoken.
    pub filler: Option<usize>,
    /// The first of its function tags that the features use, with `ADV` for all the adverbial ones.
    pub function: &'a str,
    /// The coindices of the wh-traces that stood as noun phrases among the children.
    pub traces: Vec<u32>,
    pub features: Values<'a>,
}

impl Constituent<'_> {
    pub fn is(&self, category: &str) -> bool {
        self.category == category
    }

    pub fn is_clause(&self) -> bool {
        matches!(self.category, "S" | "SQ" | "SINV")
    }

    /// Whether this is the tag of a verb, a modal or *to*.
    pub fn is_verb(&self) -> bool {
        self.word.is_some() && (self.category.starts_with("VB") || self.is("MD") || self.is("TO"))
    }

    pub fn is_noun(&self) -> bool {
        self.category.starts_with("NN")
    }

    /// Whether this is a noun phrase that a verb can have as its object.
    pub fn is_object(&self) -> bool {
        self.is("NP") && !matches!(self.features.role, "subject" | "adverbial" | "topic")
    }
}

/// The nodes of a tree in preorder.
pub struct Constituents<'a> {
    pub nodes: Vec<Constituent<'a>>,
}

impl<'a> Constituents<'a> {
    /// `None` if the tree has only empty elements.
    pub fn of(tree: TreeRef<'a>) -> Option<Self> {
        let mut nodes = Vec::<Constituent>::with_capacity(tree.nodes.len());
        // Each open node, the index of a trace right under it, and its own index.
        let mut open = Vec::<(usize, Option<u32>, Option<u32>)>::new();
        let mut walk = tree.walk();
        while let Some(step) = walk.next() {
            match step {
                Step::Open(node) if node.label() == EMPTY_TAG => {
                    let index = node.leaves().find_map(|word| word.strip_prefix("*T*"));
                    if let Some((_, trace, own_index)) = open.last_mut() {
                        // Some treebanks put the index on the trace's phrase, and not on the trace.
                        *trace = index.and_then(|index| match index.strip_prefix('-') {
                            Some(index) => index.parse().ok(),
                            None => *own_index,
                        });
                    }
                    walk.skip_node();
                }
                Step::Open(node) => {
                    let label = Label::parse(node.label(), node.is_preterminal());
                    let (parent, head) = (open.last().map(|open| open.0), nodes.len());
                    let has = |name: &&str| label.functions().any(|own| own == *name);
                    let function = ["SBJ", "PRD", "TPC"].into_iter().find(has);
                    let function = function.or(ADVERBIAL.iter().any(has).then_some("ADV"));
                    let (function, category) = (function.unwrap_or_default(), label.category);
                    let is_filler =
                        category.starts_with("WH") || (category, function) == ("NP", "TPC");
                    if let Some(parent) = parent.filter(|_| is_filler) {
                        nodes[parent].binds = label.index();
                    }
                    open.push((head, None, label.index()));
                    let label = node.root().name;
                    nodes.push(Constituent {
                        label,
                        category,
                        function,
                        parent,
                        head,
                        ..Default::default()
                    });
                }
                Step::Word(word) => {
                    let tag = nodes.last_mut()?;
                    tag.word = Some(word);
                    tag.text = tree.names.strings.text(word).to_lowercase();
                    if tag.text.contains('’') {
                        tag.text = tag.text.replace('’', "'");
                    }
                }
                Step::Close => {
                    let (at, trace, _) = open.pop()?;
                    let Constituent { parent, category, word, ref children, .. } = nodes[at];
                    if word.is_none() && children.is_empty() {
                        nodes.pop();
                        nodes[parent?].traces.extend(trace.filter(|_| category == "NP"));
                    } else if let Some(parent) = parent {
                        nodes[parent].children.push(at);
                    }
                }
            }
        }
        (!nodes.is_empty()).then_some(Self { nodes })
    }

    /// The nodes above one, nearest first.
    pub fn ancestors(&self, at: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self[at].parent, |&above| self[above].parent)
    }

    /// The category of a node's parent; empty at the top.
    pub fn above(&self, at: usize) -> &'a str {
        self[at].parent.map_or("", |parent| self[parent].category)
    }

    /// The first child that fits.
    pub fn child(&self, at: usize, fits: impl Fn(&Constituent<'a>) -> bool) -> Option<usize> {
        self[at].children.iter().copied().find(|&child| fits(&self[child]))
    }

    /// The children of `at` that follow its child `child`.
    pub fn after(&self, at: usize, child: usize) -> &[usize] {
        let children = &self[at].children;
        &children[children.partition_point(|&other| other <= child)..]
    }

    /// Says what the head word of the phrase `at` takes, on its tag and on the phrases between the two.
    pub fn select(&mut self, mut at: usize, takes: &'a str) {
        while self[at].word.is_none() {
            at = self[at].head;
            self[at].features.takes = takes;
        }
    }

    /// The tag of a node's first word.
    pub fn first_tag(&self, at: usize) -> &Constituent<'a> {
        self.nodes[at..].iter().find(|node| node.word.is_some()).expect("every node has a word")
    }
}

impl<'a> Index<usize> for Constituents<'a> {
    type Output = Constituent<'a>;

    fn index(&self, at: usize) -> &Self::Output {
        &self.nodes[at]
    }
}

impl IndexMut<usize> for Constituents<'_> {
    fn index_mut(&mut self, at: usize) -> &mut Self::Output {
        &mut self.nodes[at]
    }
}
