//! The rules that trees and fragments are made of, as small integers.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::id_type;
use crate::names::{Id, Role};
use crate::rows::Rows;
use crate::tree::brackets::escape;
use crate::tree::{Builder, Name, Names};

id_type! {
    /// A label with its children's labels and words, as numbered by a [`Productions`] table.
    Production
}

impl Production {
    /// Stands for a node without children: a substitution site. It has no label of its own.
    pub const SITE: Self = Self(0);
}

/// A label or a word in a production.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Child(u32);

impl Child {
    /// The word or the label called `name`.
    #[inline]
    pub fn new(name: Name, is_word: bool) -> Self {
        Self(name.0 << 1 | u32::from(is_word))
    }

    /// The label or the word.
    #[inline]
    pub fn name(self) -> Name {
        Name(self.0 >> 1)
    }

    /// Whether this is a word.
    #[inline]
    pub fn is_word(self) -> bool {
        self.0 & 1 == 1
    }

    /// A word if this is a word, and else a label, but called `name`.
    pub(super) fn renamed(self, name: Name) -> Self {
        Self::new(name, self.is_word())
    }
}

/// A production's label, followed by its children.
pub(super) type Symbols = SmallVec<[Child; 4]>;

/// Distinct productions, numbered from 1 in order of arrival.
#[derive(Debug)]
pub struct Productions {
    names: Arc<Names>,
    /// For each production, its label and then its children.
    symbols: Rows<Child>,
    /// For each production, the number of its children that are not words.
    arities: Vec<u32>,
    ids: FxHashMap<Symbols, Production>,
}

impl Productions {
    /// A table that holds only [`Production::SITE`].
    pub(super) fn new(names: Arc<Names>) -> Self {
        let mut symbols = Rows::default();
        symbols.push([Child(0)]);
        Self { names, symbols, arities: vec![0], ids: FxHashMap::default() }
    }

    /// The strings behind labels and words.
    pub fn names(&self) -> &Arc<Names> {
        &self.names
    }

    /// One more than the highest id.
    pub fn bound(&self) -> usize {
        self.arities.len()
    }

    /// All productions but [`Production::SITE`], in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Production> + use<> {
        (1..self.bound()).map(Production::new)
    }

    /// The left side.
    #[inline]
    pub fn label(&self, production: Production) -> Name {
        self.symbols(production)[0].name()
    }

    /// The right side.
    #[inline]
    pub fn children(&self, production: Production) -> &[Child] {
        &self.symbols(production)[1..]
    }

    /// The labels on the right side, without its words.
    pub fn sites(&self, production: Production) -> impl DoubleEndedIterator<Item = Name> {
        let labels = self.children(production).iter().filter(|child| !child.is_word());
        labels.map(|child| child.name())
    }

    /// The number of children that are not words.
    #[inline]
    pub fn arity(&self, production: Production) -> u32 {
        self.arities[production.index()]
    }

    /// Appends the fragment with this code to `trees`, with its sites as childless nodes.
    pub fn build(&self, code: &[Production], trees: &mut Builder) {
        let mut steps = code[1..].iter();
        trees.open(self.label(code[0]));
        let mut open = vec![self.children(code[0]).iter()];
        while let Some(children) = open.last_mut() {
            match children.next() {
                Some(child) if child.is_word() => trees.word(child.name()),
                Some(child) => {
                    trees.open(child.name());
                    let step = steps.next().expect("a code has a step for each node");
                    open.push(self.children(*step).iter());
                }
                None => {
                    trees.close();
                    open.pop();
                }
            }
        }
    }

    /// For each of `other`'s productions, the id of the one here that has the same strings, or
    /// [`Production::SITE`] if there is none.
    pub fn translation(&self, other: &Self) -> Vec<Production> {
        let (own, theirs) = (&self.names.strings, &other.names.strings);
        let mut known = FxHashMap::default();
        let mut rename = |child: &Child| {
            let text = || theirs.text(child.name());
            // A fragment that was once text has `-LRB-` where its tree has a bracket.
            let find = || own.get(text()).or_else(|| own.get(&escape(text())));
            // Labels recur in many productions, and words in few.
            let name = match child.is_word() {
                true => find(),
                false => *known.entry(child.name()).or_insert_with(find),
            };
            Some(child.renamed(name?))
        };
        let find = |production| {
            let symbols: Option<Symbols> =
                other.symbols(production).iter().map(&mut rename).collect();
            symbols.and_then(|symbols| self.ids.get(&symbols).copied()).unwrap_or(Production::SITE)
        };
        std::iter::once(Production::SITE).chain(other.iter().map(find)).collect()
    }

    #[inline]
    pub(super) fn symbols(&self, production: Production) -> &[Child] {
        &self.symbols[production.index()]
    }

    /// The context of this production's first labelled child. Its other children have the numbers
    /// that follow, and no child of another production has any of them.
    #[inline]
    pub(super) fn first_context(&self, production: Production) -> u32 {
        self.symbols.span(production.index()).start as u32
    }

    /// The id of a label with these children, which is added if new.
    #[inline]
    pub(super) fn intern(&mut self, symbols: &[Child]) -> Production {
        if symbols.len() == 1 {
            return Production::SITE;
        }
        self.ids.get(symbols).copied().unwrap_or_else(|| self.add(symbols))
    }

    fn add(&mut self, symbols: &[Child]) -> Production {
        let production = Production::new(self.bound());
        self.ids.insert(symbols.into(), production);
        self.symbols.push(symbols.iter().copied());
        self.arities.push(self.sites(production).count() as u32);
        production
    }

    /// Like [`Productions::intern`] for one of `other`'s productions, whose strings are copied.
    pub(super) fn adopt(&mut self, other: &Self, production: Production) -> Production {
        let symbols = other.symbols(production);
        if production == Production::SITE || Arc::ptr_eq(&self.names, &other.names) {
            return self.intern(symbols);
        }
        let names = Arc::make_mut(&mut self.names);
        let rename = |child: &Child| {
            let name = names.strings.intern(other.names.strings.text(child.name()));
            let role = other.names.role(child.name());
            if *role != Role::Plain {
                names.roles.insert(name, role.clone());
            }
            child.renamed(name)
        };
        let renamed: Symbols = symbols.iter().map(rename).collect();
        self.intern(&renamed)
    }
}
