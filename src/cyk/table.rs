//! The CYK table as a textbook shows it: probabilities and back-pointers.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::chart::Purpose;
use super::hypergraph::Constituent;
use super::outside::FinishedCell;
use super::{Parser, Sentence};
use crate::Result;
use crate::compile::Helper;
use crate::forest::kbest::{Edge, Forest, KBest};
use crate::grammar::Symbol;
use crate::memory::Meter;
use crate::parallel::Job;
use crate::semiring::{Probability, Semiring, Wide};

/// An estimate of the memory of an entry, and of each back-pointer, in Rust and Python together.
const ENTRY_BYTES: usize = 700;

/// Log probabilities closer than this differ by rounding, and do not decide the order of entries.
const TIE: f64 = 1e-9;

/// One way to build an entry: its children, each with its start and end; none over a word.
pub type BackPointer = Vec<(String, usize, usize)>;

/// One symbol over one span.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The symbol's name. A helper for the last children of a long rule is shown as those children
    /// in angle brackets.
    pub symbol: String,
    /// The log probability of the best subtree under this symbol.
    pub best: f64,
    /// The log inside probability: the sum over all subtrees under this symbol.
    pub inside: f64,
    /// The log outside probability: the sum over all contexts of this symbol in trees of the
    /// sentence.
    pub outside: f64,
    /// The back-pointer of the best subtree, followed by the others if they were asked for.
    pub back_pointers: Vec<BackPointer>,
}

/// The symbols over one span, likeliest first.
#[derive(Clone, Debug)]
pub struct Cell {
    /// The first token.
    pub start: usize,
    /// One past the last token.
    pub end: usize,
    /// The likeliest entries.
    pub entries: Vec<Entry>,
    /// How many less likely entries were left out.
    pub omitted: usize,
}

impl Parser {
    /// Every cell of the chart, with up to `per_cell` entries each. An entry lists its best
    /// back-pointer, or with `all_pointers` every one.
    pub fn table(
        &self,
        sentence: &Sentence,
        per_cell: usize,
        all_pointers: bool,
        job: &Job,
    ) -> Result<Vec<Cell>> {
        let scanned = [&self.scan(sentence)?];
        let best = self.fill(self.best(job)?, &scanned, Purpose::Trees, job)?;
        let best = best.forest(0, 0.0)?;
        let (mut search, mut meter) = (KBest::new(&best, 1, job), Meter::new("the table"));
        let (len, mut cells) = (sentence.tokens.len(), Vec::new());
        // For each span of the chart: its cell's number, and the places of the cell's entries.
        let mut listed = FxHashMap::default();
        for (start, end) in (1..=len).flat_map(|w| (0..=len - w).map(move |i| (i, i + w))) {
            job.check()?;
            let (from, to) = self.layout.oriented(start, end, len);
            let nodes =
                self.layout.places().iter().map(|&at| Constituent::new(at as usize, from, to));
            let mut nodes: Vec<_> = nodes.filter(|&node| best.estimate(node).is_finite()).collect();
            nodes.sort_by_key(|&node| Reverse((best.estimate(node) / TIE).round() as i64));
            let omitted = nodes.len().saturating_sub(per_cell);
            let (mut entries, mut places) = (Vec::new(), Vec::new());
            for node in nodes.into_iter().take(per_cell) {
                let Some((score, edge)) = search.best_edge(node)? else { continue };
                let mut back_pointers = vec![self.back_pointer(edge, start)];
                if all_pointers {
                    best.edges(node, f64::NEG_INFINITY, |other, _| {
                        back_pointers
                            .extend((other != edge).then(|| self.back_pointer(other, start)));
                    });
                }
                meter.add((1 + back_pointers.len()) * ENTRY_BYTES)?;
                let (symbol, best) = (self.name(node), score + scanned[0].log_scale(from, to));
                entries.push(Entry { symbol, best, inside: 0.0, outside: 0.0, back_pointers });
                places.push(node.place as usize);
            }
            listed.insert((from, to), (cells.len(), places));
            cells.push(Cell { start, end, entries, omitted });
        }

        let mut add_sums = |cell: &FinishedCell<Wide>| {
            let (number, places) = &listed[&(cell.start, cell.end)];
            let scale = scanned[0].log_scale(cell.start, cell.end);
            for (entry, &place) in cells[*number].entries.iter_mut().zip(places) {
                entry.inside = cell.inside(place, 0).ln() + scale;
                entry.outside = scanned[0].logprob(cell.outside(place, 0).ln()) - scale;
            }
            Ok(())
        };
        let mut sums = self.fill(self.wide(job)?, &scanned, Purpose::Outside, job)?;
        sums.outside(&[Wide::one()], false, &mut add_sums)?;
        Ok(cells)
    }

    fn back_pointer(&self, edge: Edge<Constituent, u32>, mut at: usize) -> BackPointer {
        let children = edge.tails.into_iter().flatten().map(|child| {
            at += child.width();
            (self.name(child), at - child.width(), at)
        });
        children.collect()
    }

    fn name(&self, node: Constituent) -> String {
        let single = |symbol: Symbol| match self.binary.helper(symbol) {
            Some(Helper::Word(word)) => format!("'{}'", self.grammar.words.text(word)),
            _ => self.grammar.symbols.text(symbol).to_owned(),
        };
        let (mut symbol, mut parts) = (self.layout.symbols()[node.place as usize], Vec::new());
        while let Some(Helper::Sequence(head, rest)) = self.binary.helper(symbol) {
            parts.push(single(head));
            symbol = rest;
        }
        parts.push(single(symbol));
        if parts.len() == 1 { parts.remove(0) } else { format!("⟨{}⟩", parts.join(" ")) }
    }
}
