//! Dependency trees, as trees of phrases.
//!
//! Each word has a phrase, which is labelled with the word's relation. The phrase's one bare tag is
//! its head, and its other children are the phrases of the word's dependents:
//!
//! ```text
//! (root (nsubj (det (DET the)) (NOUN owl)) (VERB hoots))
//! ```
//!
//! Crossing arcs are crossing branches. The top label is always [`ROOT_RELATION`].

use std::sync::Arc;

use super::links::Links;
use super::{Name, Names, Node, Tree, TreeRef};
use crate::names::Vocabulary;
use crate::rows::Rows;

/// The relation of the word that heads the sentence.
pub const ROOT_RELATION: &str = "root";
/// The relation of a word whose real relation is not known.
pub const ANY_RELATION: &str = "dep";
/// The tag of a word whose real tag is not known.
const ANY_TAG: &str = "X";

/// The relations of Universal Dependencies, version 2.
const UNIVERSAL_RELATIONS: &str = "acl advcl advmod amod appos aux case cc ccomp clf compound conj \
    cop csubj dep det discourse dislocated expl fixed flat goeswith iobj list mark nmod nsubj \
    nummod obj obl orphan parataxis punct reparandum root vocative xcomp";

/// One word of a sentence, with the arc that leads to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dependent<'a> {
    /// The word.
    pub form: &'a str,
    /// Its tag.
    pub tag: &'a str,
    /// The position of its head, from 0; `None` for the root.
    pub head: Option<usize>,
    /// Its relation to that head.
    pub relation: &'a str,
}

/// A relation without its subtype: `nsubj` for `nsubj:pass`.
pub fn without_subtype(relation: &str) -> &str {
    relation.split_once(':').map_or(relation, |parts| parts.0)
}

/// Whether a label is a relation of Universal Dependencies, with or without a subtype.
pub(super) fn is_universal_relation(label: &str) -> bool {
    let relation = without_subtype(label);
    relation.starts_with(char::is_lowercase)
        && UNIVERSAL_RELATIONS.split(' ').any(|known| known == relation)
}

impl<'a> TreeRef<'a> {
    /// Whether this is a whole dependency tree.
    pub fn is_dependency_tree(self) -> bool {
        let fits = |node: Self| node.root().is_word() || node.is_tag() || node.has_one_bare_tag();
        self.label() == ROOT_RELATION
            && self.has_one_bare_tag()
            && (1..self.nodes.len()).all(|at| fits(self.subtree(at)))
    }

    /// Whether this is a word's phrase in a tree of Universal Dependencies.
    pub(super) fn is_universal_phrase(self) -> bool {
        is_universal_relation(self.label()) && self.has_one_bare_tag()
    }

    pub(super) fn is_tag(self) -> bool {
        self.nodes.len() == 2 && self.nodes[1].is_word()
    }

    fn has_one_bare_tag(self) -> bool {
        self.children().all(|child| !child.root().is_word())
            && self.children().filter(|child| child.is_tag()).count() == 1
    }

    /// The words with their arcs, in the order of the sentence.
    ///
    /// The arcs always form a tree with one root, even if the phrases are not those of a dependency
    /// tree. A phrase is then headed by its first tag, or else by its first child, and a word that
    /// has no phrase of its own gets [`ANY_RELATION`].
    pub fn dependents(self) -> Vec<Dependent<'a>> {
        let Links { entries, leaves } = Links::of(self.nodes);
        // For each entry, the position of its head word.
        let (mut head_words, mut words) = (vec![None; entries.len()], Vec::new());
        for &(_, at) in leaves.iter().filter(|leaf| entries[leaf.1].is_word) {
            let above = self.subtree(entries[at].parent);
            let tag = if above.is_tag() { above.label() } else { ANY_TAG };
            head_words[at] = Some(words.len());
            let form = self.subtree(at).label();
            words.push(Dependent { form, tag, head: None, relation: ROOT_RELATION });
        }
        let is_phrase = |node: Self| !node.root().is_word() && !node.is_tag();
        for at in (0..entries.len()).rev().filter(|&at| !entries[at].is_word) {
            let children = self.subtree(at).children().scan(at + 1, |next, child| {
                Some((std::mem::replace(next, *next + child.nodes.len()), child))
            });
            let children = children.filter_map(|(at, child)| Some((head_words[at]?, child)));
            let head = children.clone().min_by_key(|&(_, child)| is_phrase(child)).map(|it| it.0);
            for (word, child) in children.filter(|child| Some(child.0) != head) {
                words[word].head = head;
                words[word].relation = if is_phrase(child) { child.label() } else { ANY_RELATION };
            }
            head_words[at] = head;
        }
        words
    }
}

impl Tree {
    /// The dependency tree that has this tree's [`TreeRef::dependents`]. A tree without words stays
    /// as it is.
    pub fn well_formed(self) -> Self {
        let mut names = Names::default();
        match phrases(&self.view().dependents(), &mut names.strings) {
            Some(nodes) => Self { nodes, names: Arc::new(names), origin: self.origin },
            None => self,
        }
    }
}

/// The nodes of the dependency tree of some words, of which one must be the root. The result is
/// `None` if there is no root, or if some heads form a cycle.
pub(super) fn phrases(words: &[Dependent], strings: &mut Vocabulary<Name>) -> Option<Vec<Node>> {
    let root = words.iter().position(|word| word.head.is_none())?;
    // The root's phrase is link 0, and the other words' phrases follow in order.
    let phrase =
        |word: usize| if word == root { Links::ROOT } else { word + usize::from(word < root) };
    let mut links = Links::new(strings.intern(ROOT_RELATION));
    for word in words {
        if let Some(head) = word.head {
            links.add_node(strings.intern(word.relation), phrase(head));
        }
    }
    for (position, word) in words.iter().enumerate() {
        let tag = links.add_node(strings.intern(word.tag), phrase(position));
        links.entries[tag].is_head = true;
        links.add_word(strings.intern(word.form), tag, position);
    }
    links.flatten()
}

/// For each word, the positions of its dependents from left to right.
pub fn dependents_of_each(words: &[Dependent]) -> Rows<usize> {
    let arcs = words.iter().enumerate().filter_map(|(at, word)| Some((word.head?, at)));
    Rows::grouped(words.len(), arcs)
}

/// Makes a tree projective. A dependent that other words separate from its head's phrase is
/// attached to the head's head, as often as needed (Kahane et al. 1998). It keeps its relation.
/// The result says for each word whether it was moved.
pub fn lift_crossing_arcs(words: &mut [Dependent]) -> Vec<bool> {
    let mut below: Vec<_> = dependents_of_each(words).iter().map(<[usize]>::to_vec).collect();
    let mut from_top: Vec<_> = (0..words.len()).filter(|&at| words[at].head.is_none()).collect();
    for next in 0..words.len() {
        from_top.extend(&below[from_top[next]]);
    }
    // The first and last word of each finished phrase, and for each such word the head of the
    // widest finished phrase that it bounds.
    let mut spans: Vec<_> = (0..words.len()).map(|at| (at, at)).collect();
    let mut widest: Vec<_> = (0..words.len()).collect();
    let mut is_lifted = vec![false; words.len()];
    for &head in from_top.iter().rev() {
        let (mut first, mut last) = (head, head);
        let own = |edge: usize| widest.get(edge).filter(|&&word| words[word].head == Some(head));
        while let Some(&word) = first.checked_sub(1).and_then(own) {
            first = spans[word].0;
        }
        while let Some(&word) = own(last + 1) {
            last = spans[word].1;
        }
        (spans[head], widest[first], widest[last]) = ((first, last), head, head);
        for word in std::mem::take(&mut below[head]) {
            if let Some(above) = words[head].head.filter(|_| !(first..=last).contains(&word)) {
                (words[word].head, is_lifted[word]) = (Some(above), true);
                below[above].push(word);
            }
        }
    }
    is_lifted
}
