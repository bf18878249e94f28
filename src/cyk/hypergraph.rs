//! A filled chart as a hypergraph, for the searches that read trees from it. A chart keeps no
//! back-pointers, so the edges into a node are found again from the rules and the cells' weights.

use super::chart::Chart;
use super::sentence::Scanned;
use crate::compile::{Binary, Layout};
use crate::forest::kbest::{Edge, Forest};
use crate::grammar::Symbol;
use crate::names::Id;
use crate::rows::Rows;
use crate::semiring::Probability;

/// A symbol, by its place, over a span of the chart. All empty spans are (0, 0).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Constituent {
    pub place: u32,
    pub start: u16,
    pub end: u16,
}

impl Constituent {
    pub fn new(place: usize, start: usize, end: usize) -> Self {
        Self { place: place as u32, start: start as u16, end: end as u16 }
    }

    pub fn width(self) -> usize {
        usize::from(self.end - self.start)
    }
}

/// The right child of a rule, by its place, with the rule's log weight and its position in
/// [`Binary::rules`].
#[derive(Clone, Copy)]
struct Ending {
    weight: f64,
    place: u32,
    rule: u32,
}

/// The rules of one parent and one left child.
#[derive(Clone, Copy)]
struct Group {
    left: u32,
    /// The group's first row in [`RuleIndex::endings`], which has the right children that can cover
    /// one word. The next row has those that can cover more.
    row: u32,
}

/// The rules of a grammar, by the place of their left side.
pub(super) struct RuleIndex {
    groups: Rows<Group>,
    /// The right children of each group, with the most probable rule first.
    endings: Rows<Ending>,
    /// For each parent, its unary edges: the position in [`Layout::unary`], and the log weight.
    unary: Rows<(u32, f64)>,
    /// For each parent, the positions in [`Binary::rules`] of its rules that can derive the empty
    /// string.
    empty: Rows<u32>,
}

impl RuleIndex {
    pub fn new(binary: &Binary, layout: &Layout) -> Self {
        let (mut groups, mut endings) = (Vec::new(), Rows::default());
        for pairs in layout.pairs().chunk_by(|a, b| (a.left, a.parent) == (b.left, b.parent)) {
            let ending = |pair: &crate::compile::layout::Pair| Ending {
                weight: binary.rules[pair.rule as usize].prob.ln(),
                place: pair.right,
                rule: pair.rule,
            };
            let mut all: Vec<_> = pairs.iter().map(ending).collect();
            all.sort_by(|a, b| b.weight.total_cmp(&a.weight));
            let group = Group { left: pairs[0].left, row: endings.len() as u32 };
            groups.push((pairs[0].parent as usize, group));
            for width in [1, 2] {
                endings.push(all.iter().copied().filter(|e| layout.fits(e.place as usize, width)));
            }
        }
        let unary =
            layout.unary().iter().zip(0..).map(|(edge, at)| {
                (layout.place(edge.parent), (at, binary.rules[edge.rule].prob.ln()))
            });
        let empty = binary.empty_rules().map(|(at, rule)| (layout.place(rule.lhs), at as u32));
        Self {
            groups: Rows::grouped(binary.symbols, groups),
            endings,
            unary: Rows::grouped(binary.symbols, unary),
            empty: Rows::grouped(binary.symbols, empty),
        }
    }
}

/// One sentence's chart with the rules that built it. Edges are labelled with their position in
/// [`Binary::rules`], and their tails are in the sentence's own order.
pub(super) struct ChartForest<'a, W> {
    pub binary: &'a Binary,
    pub layout: &'a Layout,
    pub rules: &'a RuleIndex,
    /// The weight with which each symbol derives the empty string.
    pub empty: &'a [W],
    pub sentence: &'a Scanned,
    pub chart: Chart<'a, W>,
    /// The most by which the chart's rounded log weights can exceed the true ones, per word of a
    /// span.
    pub rounding: f64,
}

impl<W: Probability> ChartForest<'_, W> {
    /// The start symbol over the whole sentence.
    pub fn root(&self) -> Constituent {
        Constituent::new(self.layout.place(self.binary.start), 0, self.sentence.len())
    }

    fn empty_node(&self, symbol: Symbol) -> Constituent {
        Constituent::new(self.layout.place(symbol), 0, 0)
    }

    /// Visits the binary edges into `node` in which both children cover words, if their estimate is
    /// at least `floor`.
    #[inline]
    fn split_edges(
        &self,
        node: Constituent,
        floor: f64,
        visit: &mut impl FnMut(Edge<Constituent, u32>, f64),
    ) {
        let (start, end) = (node.start as usize, node.end as usize);
        for &Group { left, row } in &self.rules.groups[node.place as usize] {
            let left = left as usize;
            let mut split_at = |split: usize, left_weight: W| {
                if left_weight.is_zero() {
                    return;
                }
                let (left_score, cell) = (left_weight.ln(), self.chart.cell(split, end));
                let peak = self.chart.peak(split, end).ln();
                for ending in &self.rules.endings[row as usize + usize::from(end - split > 1)] {
                    if ending.weight + left_score + peak < floor {
                        break;
                    }
                    let estimate = ending.weight + left_score + cell(ending.place as usize).ln();
                    if estimate >= floor {
                        let right = Constituent::new(ending.place as usize, split, end);
                        let mut tails = [Some(Constituent::new(left, start, split)), Some(right)];
                        if self.layout.mirrored() {
                            tails.reverse();
                        }
                        visit(Edge { label: ending.rule, weight: ending.weight, tails }, estimate);
                    }
                }
            };
            if left < self.layout.wide() {
                let weights = self.chart.left(left, start);
                (start + 1..end).for_each(|split| split_at(split, weights(split)));
            } else {
                split_at(start + 1, self.chart.cell(start, start + 1)(left));
            }
        }
    }
}

impl<W: Probability> Forest for ChartForest<'_, W> {
    type Node = Constituent;
    type Label = u32;

    #[inline]
    fn estimate(&self, node: Constituent) -> f64 {
        let place = node.place as usize;
        match node.width() {
            0 => self.empty[self.layout.symbols()[place].index()].ln(),
            width if self.layout.fits(place, width) => {
                self.chart.cell(node.start.into(), node.end.into())(place).ln()
            }
            _ => f64::NEG_INFINITY,
        }
    }

    fn slack(&self, node: Constituent) -> f64 {
        // The second term allows for rounding in `f64` sums that were taken in another order.
        self.rounding * node.width().max(1) as f64 + 1e-11 * (1.0 + self.estimate(node).abs())
    }

    fn edges(
        &self,
        node: Constituent,
        floor: f64,
        mut visit: impl FnMut(Edge<Constituent, u32>, f64),
    ) {
        let (place, floor) = (node.place as usize, floor.max(f64::MIN));
        if node.width() > 1 {
            self.split_edges(node, floor, &mut visit);
        }
        let mut offer = |label: u32, weight: f64, tails: [Option<Constituent>; 2]| {
            let estimate = tails.iter().flatten().fold(weight, |sum, &t| sum + self.estimate(t));
            if estimate >= floor {
                visit(Edge { label, weight, tails }, estimate);
            }
        };
        if node.width() == 0 {
            for &at in &self.rules.empty[place] {
                let rule = &self.binary.rules[at as usize];
                let mut tails = rule.body.children().map(|child| self.empty_node(child));
                offer(at, rule.prob.ln(), [tails.next(), tails.next()]);
            }
            return;
        }
        if node.width() == 1 {
            let emissions = self.sentence.emissions[node.start as usize].iter();
            for emission in emissions.filter(|emission| emission.place == node.place) {
                offer(emission.rule, emission.weight.ln(), [None, None]);
            }
        }
        let peak = self.chart.peak(node.start.into(), node.end.into()).ln();
        for &(at, weight) in &self.rules.unary[place] {
            let edge = &self.layout.unary()[at as usize];
            if weight + peak < floor && edge.empty_sibling.is_none() {
                continue;
            }
            let child = Constituent { place: self.layout.place(edge.child) as u32, ..node };
            let mut tails = [Some(child), edge.empty_sibling.map(|empty| self.empty_node(empty))];
            if edge.empty_first {
                tails.reverse();
            }
            offer(edge.rule as u32, weight, tails);
        }
    }
}
