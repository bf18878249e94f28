//! The weights that go with a [`Layout`], in one semiring.

use super::{Binary, Closure, Layout};
use crate::grammar::{Grammar, Symbol};
use crate::linalg::Diverges;
use crate::names::Id;
use crate::parallel::Job;
use crate::semiring::{Closed, Semiring};
use crate::{Result, memory};

/// All the weights that the kernels multiply by, except those of the lexicon.
#[derive(Debug)]
pub struct Tables<W> {
    /// The weight of each entry of [`Layout::sources`].
    pub entries: Vec<W>,
    /// The weight with which each symbol derives the empty string.
    pub empty: Vec<W>,
    /// The closure over unary edges in a cell of one word. It is indexed by place.
    pub word_chains: Closure<W>,
    /// The closure over unary edges in a cell of two words or more.
    pub phrase_chains: Closure<W>,
    /// The closure over unary edges between helpers. It applies to a span that crosses one of the
    /// user's brackets, where no visible node may stand.
    pub helper_chains: Closure<W>,
    /// The places of the wide symbols that are visible in the user's trees.
    pub shown: Vec<u32>,
}

impl<W: Closed> Tables<W> {
    /// The tables of a layout. `empty` is the weight with which each symbol derives the empty
    /// string. Fails if the sum over a cycle of unary edges diverges.
    pub fn new(
        grammar: &Grammar,
        binary: &Binary,
        layout: &Layout,
        empty: Vec<W>,
        job: &Job,
    ) -> Result<Self> {
        memory::require(2 * layout.sources().len() * size_of::<W>(), "the compiled grammar")?;
        let shown = |s: Symbol| binary.helper(s).is_none() && grammar.shown(s).is_some();
        let weight = |rule: usize| W::from_prob(binary.rules[rule].prob);
        let chains = |width, helpers_only: bool| {
            let edges = layout.unary().iter().filter(|edge| {
                layout.fits(layout.place(edge.child), width)
                    && !(helpers_only && (shown(edge.parent) || shown(edge.child)))
            });
            let weighted = edges.map(|edge| {
                let sibling = edge.empty_sibling.map_or(W::one(), |s| empty[s.index()].clone());
                (
                    layout.place(edge.parent),
                    layout.place(edge.child),
                    weight(edge.rule).mul(&sibling),
                )
            });
            Closure::of(binary.symbols, weighted, job)?
                .map_err(|Diverges(place)| binary.diverges(grammar, layout.symbols()[place]))
        };
        let is_shown = |place: &u32| shown(layout.symbols()[*place as usize]);
        Ok(Self {
            entries: layout.entry_rules().iter().map(|&rule| weight(rule as usize)).collect(),
            word_chains: chains(1, false)?,
            phrase_chains: chains(2, false)?,
            helper_chains: chains(2, true)?,
            shown: (0..layout.wide() as u32).filter(is_shown).collect(),
            empty,
        })
    }
}

impl<W: Semiring> Tables<W> {
    /// The same tables with each weight converted.
    pub fn map<V>(&self, convert: impl Fn(&W) -> V) -> Tables<V> {
        Tables {
            entries: self.entries.iter().map(&convert).collect(),
            empty: self.empty.iter().map(&convert).collect(),
            word_chains: self.word_chains.map(&convert),
            phrase_chains: self.phrase_chains.map(&convert),
            helper_chains: self.helper_chains.map(&convert),
            shown: self.shown.clone(),
        }
    }
}
