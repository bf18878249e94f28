//! The inside pass of a DOP model: a sparse chart of pieces, in any semiring.
//!
//! The caller says what each cell is made from, so a cell can be a span of a sentence or a node of
//! a given tree. For a cell c, a piece P with children L and R, and a label X:
//!
//! ```text
//! inside[c][P]       = Σ inside[l][L] inside[r][R] p      over the pairs of cells (l, r) of c
//! inside[c][site(X)] = Σ weight(F) inside[c][F]           over the fragments F with root X
//! ```
//!
//! A piece with one child takes that child's weight, from the same cell or from one below. The
//! factor p is 1, except in Goodman's reduction, where it is the probability of choosing a subtree
//! or a site for each child. Unary pieces over sites can form cycles, which a [`Closure`] sums.
//!
//! An *entry* is a piece in a cell. `pieces` and `inside` hold the entries of all cells, one cell
//! after another. A *recording* chart also keeps its `edges`, for the outside pass and for the
//! search for derivations.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Model;
use super::pieces::Piece;
use super::rules::{ALONE, Facts, LEFT, PieceIndex, RIGHT, Use};
use crate::compile::Closure;
use crate::grammar::Symbol;
use crate::linalg::Diverges;
use crate::memory;
use crate::names::Id;
use crate::parallel::Job;
use crate::semiring::{Closed, Single};
use crate::simd::prefetch;
use crate::{Error, Result};

/// A piece in a cell, by its number in the chart.
pub type EntryId = u32;

/// Stands in for an entry or a number that is not there.
pub const NONE: u32 = u32::MAX;

/// Finding one label in a list of uses by bisection costs about as much as scanning this many uses.
const BISECTION_COST: usize = 12;

/// The number of bits in a cell's filter, [`Cell::bits`].
const BITS: usize = 2048;

/// One way to build an entry from others. The substitution of a fragment at a site is not stored as
/// an edge; [`PieceChart::substitutions`] makes those when they are needed.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub head: EntryId,
    /// Left to right, padded with [`NONE`].
    pub tails: [EntryId; 2],
    pub weight: f64,
}

/// What a cell is made from.
#[derive(Clone, Copy, Default)]
pub struct Sources<'a> {
    /// The labels that the cell may hold, in ascending order, or `None` for all.
    pub labels: Option<&'a [Symbol]>,
    /// The pieces directly above the cell's word, with their weights.
    pub leaves: &'a [(Piece, f64)],
    /// The pairs of cells, left and right, whose pieces combine in this one.
    pub splits: &'a [(usize, usize)],
    /// The cells whose pieces can be the only child of a piece in this one.
    pub below: &'a [usize],
    /// Whether a piece in this cell can be the only child of another in the same cell.
    pub climbs: bool,
}

pub struct Cell<W> {
    pub entries: Range<usize>,
    /// The cell's range in [`PieceChart::edges`]. Unary edges between its own entries come last,
    /// children before parents.
    pub edges: Range<usize>,
    pub index: FxHashMap<Piece, EntryId>,
    /// A one-hash Bloom filter over the pieces in `index`. If a piece's bit is clear, the piece is
    /// absent.
    bits: [u64; BITS / 64],
    /// The entries that can be a left child, and those that can be a right child, each with the
    /// range of its uses in [`PieceIndex::uses`].
    keys: [Vec<(EntryId, Range<u32>)>; 2],
    pub chains: Chains<W>,
}

impl<W> Cell<W> {
    #[inline(always)]
    fn may_have(&self, piece: Piece) -> bool {
        self.bits[piece.index() % BITS / 64] >> (piece.index() % 64) & 1 != 0
    }
}

/// The unary chains that start from a cell's sites, which can form cycles.
pub struct Chains<W> {
    /// The cell's sites. A site's position here is its *number*.
    pub sites: Vec<EntryId>,
    /// Each entry that is a unary chain over a site, with that site's number and the chain's
    /// weight.
    pub pieces: Vec<(EntryId, u32, W)>,
    /// The closure over the ways in which a unary fragment leads from one site to another.
    pub closure: Option<Closure<W>>,
}

pub struct PieceChart<'a, W> {
    pub model: &'a Model,
    pub job: &'a Job<'a>,
    /// Turns a fragment's weight into the semiring's.
    pub weigh: fn(f64) -> W,
    pub pieces: Vec<Piece>,
    pub inside: Vec<W>,
    pub edges: Vec<Edge>,
    pub cells: Vec<Cell<W>>,
    /// Whether the chart keeps its edges, and also the entries that no larger piece can use.
    records: bool,
    pub max_bytes: usize,
    /// The size in bytes up to which the chart may grow before the memory budget is asked again.
    granted: usize,
    /// For each label, whether the cell being filled may hold it.
    allowed: Vec<bool>,
    /// For each label, the number of its site in the cell being filled.
    site_numbers: Vec<u32>,
    /// The entries of the cell being filled.
    index: FxHashMap<Piece, EntryId>,
}

impl<'a, W: Closed> PieceChart<'a, W> {
    /// A chart that will give inside weights alone.
    pub fn new(model: &'a Model, max_bytes: usize, job: &'a Job<'a>) -> Self {
        let labels = model.pcfg().symbols.len();
        Self {
            model,
            job,
            weigh: W::from_prob,
            pieces: Vec::new(),
            inside: Vec::new(),
            edges: Vec::new(),
            cells: Vec::new(),
            records: false,
            max_bytes,
            granted: 0,
            allowed: vec![false; labels],
            site_numbers: vec![NONE; labels],
            index: FxHashMap::default(),
        }
    }

    /// A chart that also keeps its edges.
    pub fn recording(model: &'a Model, max_bytes: usize, job: &'a Job<'a>) -> Self {
        Self { records: true, ..Self::new(model, max_bytes, job) }
    }

    /// The entry of the start symbol's site in a cell.
    pub fn goal(&self, cell: usize) -> Option<EntryId> {
        self.cells[cell].index.get(&Piece::site(self.model.pcfg().start)).copied()
    }

    pub fn is_site(&self, entry: EntryId) -> bool {
        self.pieces[entry as usize].index() < self.site_numbers.len()
    }

    /// The edges from the fragments of a recorded cell to the sites that they fill.
    pub fn substitutions(&self, cell: &Cell<W>) -> Vec<Edge> {
        let sites = cell.chains.sites.iter().map(|&site| (self.pieces[site as usize], site));
        let sites: FxHashMap<_, _> = sites.collect();
        let edge = |entry: usize| {
            let Facts { weight, label, .. } = self.model.rules.facts[self.pieces[entry].index()];
            let tails = [entry as EntryId, NONE];
            (weight > 0.0).then(|| Edge { head: sites[&Piece::site(label)], tails, weight })
        };
        cell.entries.clone().filter_map(edge).collect()
    }

    /// Fills a new cell, and returns its number; `None` if it stays empty.
    pub fn fill(&mut self, sources: Sources) -> Result<Option<usize>> {
        let rules = &self.model.rules;
        let (first_entry, first_edge) = (self.pieces.len(), self.edges.len());
        self.allow(sources.labels, true);
        for &(piece, weight) in sources.leaves {
            if self.allowed[rules.facts[piece.index()].label.index()] {
                self.add(piece, [NONE; 2], weight, W::one());
            }
        }
        // The cells are taken out of `self` for the moment, so that entries can be added while they
        // are read.
        let cells = std::mem::take(&mut self.cells);
        for &(left, right) in sources.splits {
            self.join(&cells[left], LEFT, &cells[right], sources.labels);
            self.join(&cells[right], RIGHT, &cells[left], sources.labels);
            self.check_room()?;
        }
        for tail in sources.below.iter().flat_map(|&cell| cells[cell].entries.clone()) {
            for found in rules.uses(self.pieces[tail], ALONE) {
                if self.allowed[found.label.index()] {
                    let below = self.inside[tail].clone();
                    self.add(found.parent, [tail as EntryId, NONE], found.weight, below);
                }
            }
        }
        self.cells = cells;
        let chains = self.substitute(first_entry, sources.climbs)?;
        self.allow(sources.labels, false);
        self.check_room()?;
        Ok((self.pieces.len() > first_entry).then(|| self.close(first_entry, first_edge, chains)))
    }

    fn allow(&mut self, labels: Option<&[Symbol]>, allowed: bool) {
        match labels {
            Some(labels) => labels.iter().for_each(|label| self.allowed[label.index()] = allowed),
            None => self.allowed.fill(allowed),
        }
    }

    /// Builds the binary pieces that have one child in the cell `own`, on the side `place`, and the
    /// other child in the cell `other`. Only pieces that are indexed under the first of these are
    /// found, so the caller tries both ways round.
    fn join(&mut self, own: &Cell<W>, place: usize, other: &Cell<W>, labels: Option<&[Symbol]>) {
        let rules: &PieceIndex = &self.model.rules;
        for (entry, span) in &own.keys[place] {
            let mut uses = &rules.uses[span.start as usize..span.end as usize];
            match labels {
                Some(labels) if labels.len() * BISECTION_COST < uses.len() => {
                    for &label in labels {
                        uses = &uses[uses.partition_point(|found| found.label < label)..];
                        for found in uses.iter().take_while(|found| found.label == label) {
                            self.pair(*entry, place, found, other);
                        }
                    }
                }
                _ => {
                    for found in uses {
                        // `&` makes one branch, which is seldom taken and so easier to predict than
                        // two.
                        if self.allowed[found.label.index()] & other.may_have(found.sibling) {
                            self.pair(*entry, place, found, other);
                        }
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn pair(&mut self, entry: EntryId, place: usize, found: &Use, other: &Cell<W>) {
        if let Some(&sibling) = other.index.get(&found.sibling) {
            let below = self.inside[entry as usize].mul(&self.inside[sibling as usize]);
            let tails = if place == LEFT { [entry, sibling] } else { [sibling, entry] };
            self.add(found.parent, tails, found.weight, below);
        }
    }

    /// Adds an edge into `piece`, whose tails together weigh `below`. Returns the entry of `piece`,
    /// and the weight that was added to it.
    #[inline]
    fn add(&mut self, piece: Piece, tails: [EntryId; 2], weight: f64, below: W) -> (EntryId, W) {
        let gain = if weight == 1.0 { below } else { below.mul(&W::from_prob(weight)) };
        let head = self.entry(piece);
        self.inside[head as usize].add(&gain);
        if self.records {
            self.edges.push(Edge { head, tails, weight });
        }
        (head, gain)
    }

    #[inline]
    fn entry(&mut self, piece: Piece) -> EntryId {
        *self.index.entry(piece).or_insert_with(|| {
            prefetch(&self.model.rules.facts, piece.index());
            self.pieces.push(piece);
            self.inside.push(W::zero());
            self.pieces.len() as EntryId - 1
        })
    }

    fn site_number(&mut self, label: Symbol, sites: &mut Vec<EntryId>) -> usize {
        if self.site_numbers[label.index()] == NONE {
            self.site_numbers[label.index()] = sites.len() as u32;
            sites.push(self.entry(Piece::site(label)));
        }
        self.site_numbers[label.index()] as usize
    }

    /// Substitutes the cell's fragments at its sites. With `climbs`, it also applies all unary
    /// chains, both below the substitutions and above them.
    fn substitute(&mut self, first_entry: usize, climbs: bool) -> Result<Chains<W>> {
        let rules = &self.model.rules;
        let first_edge = self.edges.len();
        let (mut sites, mut pending) = (Vec::new(), Vec::new());
        for entry in first_entry..self.pieces.len() {
            match self.is_site(entry as EntryId) {
                true => _ = self.site_number(Symbol(self.pieces[entry].0), &mut sites),
                false => pending.push((entry as EntryId, self.inside[entry].clone())),
            }
        }
        while let Some((entry, gain)) = pending.pop() {
            let piece = self.pieces[entry as usize];
            let facts = &rules.facts[piece.index()];
            if facts.weight > 0.0 {
                let number = self.site_number(facts.label, &mut sites);
                self.inside[sites[number] as usize].add_product(&gain, &(self.weigh)(facts.weight));
            }
            for found in if climbs { rules.uses(piece, ALONE) } else { &[] } {
                if self.allowed[found.label.index()] {
                    pending.push(self.add(found.parent, [entry, NONE], found.weight, gain.clone()));
                }
            }
        }

        // A site's weight is not final until the closure has summed the cycles through it. So first
        // collect the chains above each site with only their own weights, and multiply the site's
        // weight in afterwards.
        let (mut pieces, mut links, mut number) = (Vec::new(), Vec::new(), 0);
        while climbs && number < sites.len() {
            pending.push((sites[number], W::one()));
            while let Some((entry, below)) = pending.pop() {
                for found in rules.uses(self.pieces[entry as usize], ALONE) {
                    if !self.allowed[found.label.index()] {
                        continue;
                    }
                    let (head, _) = self.add(found.parent, [entry, NONE], found.weight, W::zero());
                    let chain = below.mul(&W::from_prob(found.weight));
                    let weight = rules.facts[found.parent.index()].weight;
                    if weight > 0.0 {
                        let above = self.site_number(found.label, &mut sites);
                        links.push((above, number, chain.mul(&(self.weigh)(weight))));
                    }
                    pieces.push((head, number as u32, chain.clone()));
                    pending.push((head, chain));
                }
            }
            number += 1;
        }
        sites.iter().for_each(|&site| self.site_numbers[self.pieces[site as usize].index()] = NONE);
        let closure = (!links.is_empty()).then(|| Closure::of(sites.len(), links, self.job));
        let closure = closure.transpose()?.transpose();
        let closure = closure.map_err(|Diverges(number)| self.diverges(sites[number]))?;
        let mut sums: Vec<_> = sites.iter().map(|&at| self.inside[at as usize].clone()).collect();
        closure.iter().for_each(|closure| closure.apply(Single::default(), &mut sums));
        for (entry, number, chain) in &pieces {
            self.inside[*entry as usize].add_product(chain, &sums[*number as usize]);
        }
        sites.iter().zip(sums).for_each(|(&site, sum)| self.inside[site as usize] = sum);

        // In the reduction, the same unary edge can be reached once for each site below it, so
        // remove the repeats.
        let mut within = self.edges.split_off(first_edge);
        within.sort_unstable_by_key(|edge| (self.pieces[edge.tails[0] as usize], edge.head));
        within.dedup_by_key(|edge| (edge.tails[0], edge.head));
        self.edges.append(&mut within);
        Ok(Chains { sites, pieces, closure })
    }

    /// Finishes the cell being filled: drops the entries that are not needed, and indexes the rest
    /// for use in larger cells. Returns the cell's number.
    fn close(&mut self, first_entry: usize, first_edge: usize, mut chains: Chains<W>) -> usize {
        let rules = &self.model.rules;
        let start = Piece::site(self.model.pcfg().start);
        let (mut keys, mut end) = ([Vec::new(), Vec::new()], first_entry);
        let mut kept = Vec::with_capacity(self.pieces.len() - first_entry);
        for entry in first_entry..self.pieces.len() {
            let piece = self.pieces[entry];
            let facts = &rules.facts[piece.index()];
            if facts.is_child || piece == start {
                kept.push((piece, end as EntryId));
            } else if !self.records {
                continue;
            }
            for place in [LEFT, RIGHT] {
                let uses = facts.bounds[place]..facts.bounds[place + 1];
                prefetch(&rules.uses, uses.start as usize);
                keys[place].extend((!uses.is_empty()).then_some((end as EntryId, uses)));
            }
            self.pieces.swap(entry, end);
            self.inside.swap(entry, end);
            end += 1;
        }
        self.pieces.truncate(end);
        self.inside.truncate(end);
        self.index.clear();
        if !self.records {
            chains = Chains { sites: Vec::new(), pieces: Vec::new(), closure: None };
        }
        let (entries, edges) = (first_entry..end, first_edge..self.edges.len());
        let mut bits = [0; BITS / 64];
        kept.iter()
            .for_each(|(piece, _)| bits[piece.index() % BITS / 64] |= 1 << (piece.index() % 64));
        let index = kept.into_iter().collect();
        self.cells.push(Cell { entries, edges, index, bits, keys, chains });
        self.cells.len() - 1
    }

    /// An estimate of the chart's memory. An entry is also in its cell's `index` and `keys`, and a
    /// search for derivations makes two more copies of the edges.
    pub fn bytes(&self) -> usize {
        self.pieces.len() * (size_of::<W>() + 32) + self.edges.len() * size_of::<Edge>() * 3
    }

    fn check_room(&mut self) -> Result<()> {
        let bytes = self.bytes();
        if bytes > self.max_bytes || self.pieces.len() > NONE as usize / 2 {
            let most = self.max_bytes as f64 / 1e6;
            return Err(Error::Limit(format!(
                "the chart of this sentence needs more than {most} MB"
            ))
            .with_remedy(
                "raise max_memory, or parse with more pruning",
                "raise --max-memory, or parse with more pruning",
            ));
        }
        if bytes > self.granted {
            // Leave room for the vectors to double. Other threads' charts grow too, so ask again
            // soon.
            memory::require(2 * bytes, "the chart of this sentence")?;
            self.granted = bytes + bytes / 4;
        }
        self.job.check()
    }

    fn diverges(&self, site: EntryId) -> Error {
        let label = self.model.pcfg().symbols.text(Symbol(self.pieces[site as usize].0));
        Error::Grammar(format!(
            "fragments lead from {label} back to {label} with a weight of 1 or more, so their \
             sum is infinite"
        ))
    }
}
