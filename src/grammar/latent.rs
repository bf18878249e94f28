//! What the symbols of a latent grammar refine.
//!
//! Such a grammar derives one visible tree in many ways. It holds one or more *members*, which are
//! separately trained grammars, and a back-off. Each symbol of a member is a *subsymbol* of a
//! *base* symbol, such as `NP` or `NP` with features. Bases that trees show under the same label
//! share a *coarse* symbol.

use std::sync::Arc;

use super::{Grammar, Rule, Symbol};
use crate::names::{Id, Vocabulary};
use crate::{Error, Result, id_type};

id_type! {
    /// A symbol as it was before any splitting.
    Base
}

/// What one symbol refines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lineage {
    /// The symbol that was split.
    pub base: Base,
    /// The number of its coarse symbol.
    pub coarse: u32,
    /// The member that it belongs to; `None` in the back-off.
    pub member: Option<u16>,
    /// Its path in the hierarchy of splits, as bits: a leading 1, and then one bit for each split
    /// that made it.
    pub path: u32,
}

impl Lineage {
    /// The path of a *pool* that stands for any subsymbol of its base, as a child in a rare rule.
    pub const ANY: u32 = u32::MAX - 1;
    /// The path of the pool that has the rare rules which all subsymbols of its base share.
    pub const REST: u32 = u32::MAX;

    /// Whether the symbol is one of the two pools, and so no subsymbol.
    pub fn is_pool(&self) -> bool {
        self.path >= Self::ANY
    }
}

/// The table of what each symbol refines.
#[derive(Clone, Debug, Default)]
pub struct Latent {
    /// The lineage of each symbol. A symbol that has none, or lies past the end, is shared by all
    /// members, as the start symbol is.
    pub lineages: Vec<Option<Lineage>>,
    /// The names of the bases.
    pub bases: Vocabulary<Base>,
}

impl Latent {
    /// What `symbol` refines.
    pub fn lineage(&self, symbol: Symbol) -> Option<Lineage> {
        *self.lineages.get(symbol.index())?
    }

    /// Whether a unary rule only hands on between a pool and a subsymbol, and so adds no node to a tree.
    pub fn hands_on(&self, parent: Symbol, child: Symbol) -> bool {
        let path = |symbol| self.lineage(symbol).map(|it| it.path);
        path(parent) == Some(Lineage::ANY) || path(child) == Some(Lineage::REST)
    }

    /// The number of members.
    pub fn members(&self) -> usize {
        let members = self.lineages.iter().filter_map(|lineage| lineage.as_ref()?.member);
        members.max().map_or(1, |last| usize::from(last) + 1)
    }
}

impl Grammar {
    /// This grammar as a latent grammar with one member, given the name of each symbol's base. Its
    /// roles must already show each subsymbol as its label. Fails unless [`Grammar::is_binary`].
    pub fn with_latent(&self, bases: &[impl AsRef<str>]) -> Result<Self> {
        assert_eq!(bases.len(), self.symbols.len(), "one base for each symbol");
        if !self.is_binary() {
            let message = "each rule of a latent grammar has one word, or one or two symbols";
            return Err(Error::Grammar(message.into()));
        }
        let mut latent = Latent::default();
        for name in bases {
            let base = latent.bases.intern(name.as_ref());
            latent.lineages.push(Some(Lineage { base, coarse: base.0, member: Some(0), path: 1 }));
        }
        Ok(Self { latent: Some(Arc::new(latent)), ..self.copied()? })
    }

    /// Whether a rule only hands on between a pool and a subsymbol.
    pub fn hands_on(&self, rule: &Rule) -> bool {
        let found = self.latent.as_ref().zip(rule.children().next());
        found.is_some_and(|(latent, child)| latent.hands_on(rule.lhs, child))
    }

    /// Whether each rule has one word, or one or two symbols.
    pub(super) fn is_binary(&self) -> bool {
        self.rules
            .iter()
            .all(|rule| rule.rhs.len() == 1 || (rule.rhs.len(), rule.children().count()) == (2, 2))
    }
}
