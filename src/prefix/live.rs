//! The part of the grammar that can matter at one position.
//!
//! A symbol is *live* at a position if it can begin with the word there. That is known before any
//! weight is computed, and it applies to spans of any width. A symbol that is not live has the
//! weight zero, so leaving it out is exact and is not pruning.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::tables::{Stem, Tables};
use super::tags::Entry;
use super::weights::Weight;
use crate::grammar::Symbol;
use crate::rows::Rows;

/// The most memory for the cache of live symbols.
const MOST_REMEMBERED: usize = 64 << 20;

/// What is known about a position once the word after it is known. It never changes.
pub struct Column<W> {
    /// The tags of that word, and (below) the symbols that can begin with it.
    pub word: Arc<[Entry]>,
    pub live: Arc<Live<W>>,
    /// The lefts that may end here, in ascending order: the wide ones that were live at any earlier
    /// position, and the previous word's tags.
    pub waiting: Vec<u32>,
}

/// Makes columns. Words with the same tags have the same live symbols, so those are cached by the
/// tags.
pub struct Columns<W> {
    by_tags: FxHashMap<Vec<Symbol>, Arc<Live<W>>>,
    bytes: usize,
}

impl<W: Weight> Columns<W> {
    /// A maker with an empty cache.
    pub fn new() -> Self {
        Self { by_tags: FxHashMap::default(), bytes: 0 }
    }

    /// The column of `word`, which follows the column `previous`, and the bytes that making it
    /// took.
    pub fn next(
        &mut self,
        tables: &Tables<W>,
        previous: Option<&Column<W>>,
        word: Arc<[Entry]>,
    ) -> (Column<W>, usize) {
        if self.bytes > MOST_REMEMBERED {
            *self = Self::new();
        }
        let before = self.bytes;
        let tags = word.iter().map(|&(tag, _)| tag).collect();
        let live = self.by_tags.entry(tags).or_insert_with_key(|tags| {
            let live = Live::new(tables, tags);
            self.bytes += live.bytes();
            Arc::new(live)
        });
        let mut waits = vec![false; tables.lefts.len()];
        if let Some(Column { live, waiting, .. }) = previous {
            let wide = waiting.iter().take_while(|&&left| (left as usize) < tables.wide);
            wide.chain(&live.lefts).for_each(|&left| waits[left as usize] = true);
        }
        let bytes = self.bytes - before + waits.len() * size_of::<u32>();
        (Column { word, live: Arc::clone(live), waiting: positions(waits.into_iter()) }, bytes)
    }
}

/// The symbols that can begin with a word, and their rules.
pub struct Live<W> {
    /// For each symbol, whether it is live; and (below) the live symbols in ascending order.
    pub is_live: Vec<bool>,
    pub symbols: Vec<u32>,
    /// The lefts among them, in ascending order, and how many of those are wide.
    pub lefts: Vec<u32>,
    pub wide: usize,
    /// For each left, its stems that have a live right child.
    pub stems: Rows<Stem>,
    /// The steps of the unary closure: each sets one symbol to a weighted sum of symbols.
    pub unary_targets: Vec<u32>,
    pub unary_terms: Rows<(u32, W)>,
}

impl<W: Weight> Live<W> {
    fn new(tables: &Tables<W>, tags: &[Symbol]) -> Self {
        let is_live = tables.parents.reached(tags.iter().map(|tag| tag.0));
        let (mut unary_targets, mut terms) = (Vec::new(), Rows::default());
        for (target, repeat, sources) in tables.unary.steps().filter(|step| is_live[step.0]) {
            sources
                .iter()
                .filter(|term| is_live[term.0 as usize])
                .for_each(|&term| terms.add(term));
            if repeat.is_some() || !terms.open_row().is_empty() {
                terms.add((target as u32, repeat.copied().unwrap_or_else(W::one)));
                terms.end_row();
                unary_targets.push(target as u32);
            }
        }
        let mut stems = Rows::default();
        for of_left in tables.stems.iter() {
            for stem in of_left {
                let rights = tables.rules(stem).iter();
                stems.add_if(rights.fold(false, |any, rule| any | is_live[rule.0 as usize]), *stem);
            }
            stems.end_row();
        }
        let lefts = positions(tables.lefts.iter().map(|&symbol| is_live[symbol as usize]));
        Self {
            symbols: positions(is_live.iter().copied()),
            is_live,
            wide: lefts.partition_point(|&left| (left as usize) < tables.wide),
            lefts,
            // Cloning drops the spare capacity, which the cache would otherwise hold on to.
            stems: stems.clone(),
            unary_targets,
            unary_terms: terms,
        }
    }

    /// Roughly the memory held.
    pub fn bytes(&self) -> usize {
        let lists = [&self.symbols, &self.lefts, &self.unary_targets];
        let indices: usize = lists.iter().map(|list| list.capacity()).sum();
        let stems = size_of_val(self.stems.entries()) + size_of_val(self.stems.starts());
        self.is_live.len()
            + indices * size_of::<u32>()
            + stems
            + 2 * size_of_val(self.unary_terms.entries())
    }
}

/// The positions of the flags that are set.
fn positions(flags: impl ExactSizeIterator<Item = bool>) -> Vec<u32> {
    // Writing every position and counting only the set ones avoids a branch that is hard to
    // predict.
    let (mut kept, mut count) = (vec![0; flags.len()], 0);
    for (at, flag) in flags.enumerate() {
        kept[count] = at as u32;
        count += usize::from(flag);
    }
    kept.truncate(count);
    kept
}
