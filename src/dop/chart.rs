//! A sparse chart of pieces under a mask of labels, in any semiring.
//!
//! The caller says what each cell is made from, so that a cell can be a span of a sentence or a
//! node of a given tree.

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

/// Bisecting a list of uses for a label costs about as much as reading this many.
const BISECTION_COST: usize = 12;

/// The size of a cell's quick test for a piece.
const BITS: usize = 2048;

/// One way to build a piece. That a fragment fills the site in its cell is not recorded.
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
    /// The labels that it may hold, in order; `None` for all.
    pub labels: Option<&'a [Symbol]>,
    /// The pieces that a word gives, with their weights.
    pub leaves: &'a [(Piece, f64)],
    /// Pairs of cells that it joins.
    pub splits: &'a [(usize, usize)],
    /// Cells that it is one unary rule above.
    pub below: &'a [usize],
    /// Whether unary rules apply within it.
    pub climbs: bool,
}

pub struct Cell<W> {
    pub entries: Range<usize>,
    /// The unary edges between its own entries come last, children before parents.
    pub edges: Range<usize>,
    pub index: FxHashMap<Piece, EntryId>,
    /// A bit for each piece of `index`, by its number. Others share it, but a clear bit is sure.
    bits: [u64; BITS / 64],
    /// The entries with uses as a left child and as a right one, and where those uses lie.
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
    /// Each piece that is a chain over a site, that site's number, and the chain's weight.
    pub pieces: Vec<(EntryId, u32, W)>,
    /// Sums the ways from site to site.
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
    /// Whether to keep edges, and entries that nothing is built from.
    records: bool,
    pub max_bytes: usize,
    /// The size up to which the memory budget has been asked.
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
        // Set aside, so that the chart can grow while they are read.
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

    /// Builds the pieces that are listed under a child in `own` and have the other in `other`.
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
                        // One branch, which is seldom taken, is easier to predict than two.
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

    /// Adds an edge whose tails weigh `below`; returns its head and what that gained.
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

    /// Lets the cell's fragments fill its sites, with all the unary chains before and after.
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

        // A site's weight is not final until the closure has summed the cycles through it. So the
        // chains above each site are first gathered with their own weights alone.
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

        // In the reduction, a piece can be climbed once for each site below it.
        let mut within = self.edges.split_off(first_edge);
        within.sort_unstable_by_key(|edge| (self.pieces[edge.tails[0] as usize], edge.head));
        within.dedup_by_key(|edge| (edge.tails[0], edge.head));
        self.edges.append(&mut within);
        Ok(Chains { sites, pieces, closure })
    }

    /// Makes the entries of the cell being filled ready for larger cells.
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

    /// About how much memory the chart takes. An entry is also in its cell's index and keys, and a
    /// search for derivations holds the edges three times over.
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
            // There must be room for the vectors to double. Other threads grow too, so ask often.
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
