//! The edges that pruning has left of one sentence's chart.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::Result;
use crate::compile::MAX_TOKENS;
use crate::cyk::Sentence;
use crate::forest::Mask;
use crate::forest::{Posterior, SpanCount};
use crate::grammar::{Grammar, Rule, RuleId, Symbol};
use crate::memory::Meter;
use crate::names::Id;
use crate::parallel::Job;
use crate::rows::Rows;

/// Marks a child that an edge does not have.
pub const NONE: u32 = u32::MAX;
/// Each member's posterior for an edge is raised by this fraction of the edge's coarse posterior,
/// so that one member that cannot use the edge does not rule it out.
const FLOOR: f32 = 1e-6;
/// The weight of the rules' log posteriors beside the constituents' posteriors. It is just enough
/// to choose the tags, and to choose among trees with the same constituents.
const TIE_BREAK: f32 = 0.01;

/// The rules of the coarse grammar, by their children.
pub struct CoarseRules {
    /// The rules with their parents, keyed by left child and last child. Either child may be
    /// [`NONE`].
    by_children: FxHashMap<[u32; 2], SmallVec<[(Symbol, RuleId); 2]>>,
    /// The number of rules.
    pub count: usize,
    /// The number of symbols.
    pub symbols: usize,
    start: Symbol,
}

impl CoarseRules {
    /// The rules of `coarse`.
    pub fn new(coarse: &Grammar) -> Self {
        let mut by_children = FxHashMap::<_, SmallVec<_>>::default();
        for (at, rule) in coarse.rules.iter().enumerate() {
            let key = children(rule).map(|child| child.map_or(NONE, |child| child.0));
            by_children.entry(key).or_default().push((rule.lhs, RuleId::new(at)));
        }
        Self {
            by_children,
            count: coarse.rules.len(),
            symbols: coarse.symbols.len(),
            start: coarse.start,
        }
    }

    /// The rules with these children, each with its parent.
    #[inline]
    pub fn with_children(&self, children: [u32; 2]) -> &[(Symbol, RuleId)] {
        self.by_children.get(&children).map_or(&[], |rules| rules)
    }

    /// The rule with this parent and these children, of which a lexical rule has none.
    pub fn find(&self, parent: Symbol, children: &[Symbol]) -> Option<RuleId> {
        let key = match children {
            [] => [NONE; 2],
            [only] => [NONE, only.0],
            [left, .., last] => [left.0, last.0],
        };
        self.with_children(key).iter().find(|rule| rule.0 == parent).map(|rule| rule.1)
    }
}

/// A rule's left child and last child. A unary rule has only the last, and a lexical one neither.
pub fn children(rule: &Rule) -> [Option<Symbol>; 2] {
    let mut children = rule.children();
    let last = children.next_back();
    [children.next(), last]
}

/// A coarse symbol over a span.
#[derive(Clone, Copy, Debug)]
pub struct Node {
    /// The symbol.
    pub symbol: Symbol,
    /// The position of its span in [`Graph::cells`].
    pub cell: u32,
}

/// A span that has nodes.
#[derive(Clone, Debug)]
pub struct Cell {
    /// The tokens.
    pub span: Range<usize>,
    /// The numbers of its nodes.
    pub nodes: Range<usize>,
}

/// One use of a coarse rule.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    /// The rule.
    pub rule: RuleId,
    /// The node that it builds.
    pub parent: u32,
    /// The left child's node and the last child's, as in [`children`].
    pub children: [u32; 2],
    /// Its posterior under the last filter.
    prior: f32,
    /// The sum of its posteriors under the members so far.
    sum: f32,
    /// What it adds to a tree's score. Voting leaves the sum of the logarithms of those posteriors,
    /// which is its max-rule-product score.
    pub score: f32,
}

impl Edge {
    fn new(rule: RuleId, parent: u32, children: [u32; 2]) -> Self {
        Self { rule, parent, children, prior: 0.0, sum: 0.0, score: 0.0 }
    }

    /// Whether its one child is in the same cell.
    #[inline(always)]
    pub fn is_unary(&self) -> bool {
        self.children[0] == NONE && self.children[1] != NONE
    }
}

/// A coarse rule with its start, split point and end, packed so that it sorts in the order of a
/// [`Graph`]'s edges.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct CoarseEdge(u64);

impl CoarseEdge {
    /// `split` is the start for a lexical rule, and the end for a unary one.
    pub fn new(start: usize, split: usize, end: usize, rule: RuleId) -> Self {
        const { assert!(MAX_TOKENS < 1 << 10) };
        let places = end << 20 | (end - start) << 10 | split;
        Self((places as u64) << 32 | u64::from(rule.0))
    }

    /// The start, the split, the end and the rule.
    fn parts(self) -> (usize, usize, usize, RuleId) {
        let [split, width, end] = [32, 42, 52].map(|shift| (self.0 >> shift) as usize % (1 << 10));
        (end - width, split, end, RuleId(self.0 as u32))
    }

    fn is_in_cell_of(self, other: Self) -> bool {
        self.0 >> 42 == other.0 >> 42
    }
}

/// A hypergraph of coarse symbols over spans.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    /// The spans, each after all the spans inside it.
    pub cells: Vec<Cell>,
    /// The nodes, one cell after another.
    pub nodes: Vec<Node>,
    /// For each cell, the edges into it, the unary ones last.
    pub edges: Rows<Edge>,
    /// The start symbol over the whole sentence.
    pub goal: u32,
    /// The number of members that have scored the edges.
    pub votes: usize,
}

impl Graph {
    /// All edges between the nodes of `mask`; `None` if they do not reach the goal.
    pub fn new(
        rules: &CoarseRules,
        mask: &Mask,
        sentence: &Sentence,
        job: &Job,
    ) -> Result<Option<Self>> {
        let (len, mut graph) = (sentence.tokens.len(), Self::default());
        let mut meter = Meter::new("the edges of a sentence's chart");
        let at = |start: usize, end: usize| start * (len + 1) + end;
        let mut spans = vec![0..0; (len + 1) * (len + 1)];
        let mut numbers = vec![NONE; rules.symbols];
        for (start, end) in (1..=len).flat_map(|end| (0..end).rev().map(move |start| (start, end)))
        {
            let symbols = mask.at(start, end);
            if symbols.is_empty() {
                continue;
            }
            job.check()?;
            let (cell, first) = (graph.cells.len() as u32, graph.nodes.len());
            for &symbol in symbols {
                numbers[symbol.index()] = graph.nodes.len() as u32;
                graph.nodes.push(Node { symbol, cell });
            }
            let (Self { nodes, edges, .. }, own) = (&mut graph, first..first + symbols.len());
            let mut add = |children: [u32; 2]| {
                let key = children
                    .map(|child| nodes.get(child as usize).map_or(NONE, |node| node.symbol.0));
                for &(parent, rule) in rules.with_children(key) {
                    let parent = numbers[parent.index()];
                    if parent != NONE {
                        edges.add(Edge::new(rule, parent, children));
                    }
                }
            };
            if end - start == 1 {
                add([NONE; 2]);
            }
            for split in start + 1..end {
                for right in spans[at(split, end)].clone() {
                    spans[at(start, split)]
                        .clone()
                        .for_each(|left: usize| add([left as u32, right as u32]));
                }
            }
            own.clone().for_each(|child| add([NONE, child as u32]));
            edges.end_row();
            // The edges double as they grow, and are copied once.
            meter.reach(3 * size_of_val(edges.entries()))?;
            if (start, end) == (0, len) {
                graph.goal = numbers[rules.start.index()];
            }
            symbols.iter().for_each(|symbol| numbers[symbol.index()] = NONE);
            spans[at(start, end)] = own.clone();
            graph.cells.push(Cell { span: start..end, nodes: own });
        }
        Ok((!spans[at(0, len)].is_empty() && graph.goal != NONE).then_some(graph))
    }

    /// The graph of these edges over `len` tokens, with the sum of the posteriors given for each;
    /// `None` if they do not reach the goal. An edge is left out if no edge builds its child.
    pub fn from_edges(
        coarse: &Grammar,
        len: usize,
        mut edges: Vec<(CoarseEdge, f32)>,
    ) -> Option<(Self, Vec<f32>)> {
        edges.sort_unstable_by_key(|edge| edge.0);
        let (mut graph, mut posteriors) = (Self::default(), Vec::new());
        let mut numbers = FxHashMap::default();
        for of_cell in edges.chunk_by(|a, b| a.0.is_in_cell_of(b.0)) {
            let (start, _, end, _) = of_cell[0].0.parts();
            let (cell, first) = (graph.cells.len() as u32, graph.nodes.len());
            let distinct = of_cell.chunk_by(|a, b| a.0 == b.0);
            for same in distinct.clone() {
                let symbol = coarse.rules[same[0].0.parts().3.index()].lhs;
                numbers.entry((start as u16, end as u16, symbol)).or_insert_with(|| {
                    graph.nodes.push(Node { symbol, cell });
                    graph.nodes.len() as u32 - 1
                });
            }
            for same in distinct {
                let (_, split, _, id) = same[0].0.parts();
                let (rule, node) = (&coarse.rules[id.index()], |start, end, symbol: Option<_>| {
                    symbol.map_or(Some(NONE), |it| {
                        numbers.get(&(start as u16, end as u16, it)).copied()
                    })
                });
                let [left, last] = children(rule);
                let last = node(if left.is_some() { split } else { start }, end, last);
                if let (Some(parent), Some(left), Some(last)) =
                    (node(start, end, Some(rule.lhs)), node(start, split, left), last)
                {
                    graph.edges.add(Edge::new(id, parent, [left, last]));
                    posteriors.push(same.iter().map(|edge| edge.1).sum());
                }
            }
            graph.edges.end_row();
            graph.cells.push(Cell { span: start..end, nodes: first..graph.nodes.len() });
        }
        graph.goal = *numbers.get(&(0, len as u16, coarse.start))?;
        Some((graph, posteriors))
    }

    /// Keeps the edges with a posterior of at least `least`.
    pub fn filter(&mut self, posteriors: &[f32], least: f32) {
        self.update(posteriors, |edge, posterior| {
            edge.prior = posterior;
            posterior >= least
        });
    }

    /// Adds one member's posteriors to the edges' scores, and keeps the edges whose `sum` is at
    /// least `least`. Without a back-off, an edge that this member cannot use is dropped too.
    pub fn vote(&mut self, posteriors: &[f32], least: f32, has_backoff: bool) {
        self.votes += 1;
        self.update(posteriors, |edge, posterior| {
            edge.sum += posterior;
            // The posterior is held below 1, so that going round a unary cycle never raises a
            // tree's score.
            edge.score +=
                (posterior + FLOOR * edge.prior).clamp(f32::MIN_POSITIVE, 1.0 - f32::EPSILON).ln();
            edge.sum >= least && (has_backoff || posterior > 0.0)
        });
    }

    /// Scores each edge by the members' mean posterior of the constituent that it builds, so that
    /// the best tree has the most expected correct ones. A helper has no class, and earns nothing.
    /// A constituent is worth having if its posterior is above `threshold`.
    pub fn score_constituents(&mut self, classes: &[Option<u32>], threshold: f32) {
        let (votes, mut sums) = (self.votes as f32, vec![0.0; self.nodes.len()]);
        for edge in self.edges.entries() {
            sums[edge.parent as usize] += edge.sum;
        }
        self.edges = self.edges.map(|edge| {
            let parent = edge.parent as usize;
            let gain = match (classes[self.nodes[parent].symbol.index()], edge.children) {
                (None, _) | (_, [_, NONE]) => 0.0,
                // A unary edge can only lose, or going round a cycle would raise a tree's score.
                (_, [NONE, _]) => (edge.sum / votes - threshold).min(0.0),
                _ => (sums[parent] / votes).min(1.0) - threshold,
            };
            Edge { score: gain + TIE_BREAK * edge.score / votes, ..*edge }
        });
    }

    fn update(&mut self, posteriors: &[f32], keep: impl Fn(&mut Edge, f32) -> bool) {
        let mut kept = Rows::default();
        for cell in 0..self.cells.len() {
            let edges = self.edges[cell].iter().copied().zip(&posteriors[self.edges.span(cell)]);
            kept.push(
                edges.filter_map(|(mut edge, &posterior)| {
                    keep(&mut edge, posterior).then_some(edge)
                }),
            );
        }
        self.edges = kept;
    }

    /// The members' mean posterior of each class of symbols over each span.
    pub fn posterior(&self, classes: &[Option<u32>]) -> Posterior {
        let mut posterior = Posterior::default();
        for (cell, edges) in self.cells.iter().zip(self.edges.iter()) {
            let firsts = [posterior.tags.len(), posterior.phrases.len()];
            for edge in edges {
                let Some(class) = classes[self.nodes[edge.parent as usize].symbol.index()] else {
                    continue;
                };
                let (counts, first) = match edge.children[1] {
                    NONE => (&mut posterior.tags, firsts[0]),
                    _ => (&mut posterior.phrases, firsts[1]),
                };
                let expected = f64::from(edge.sum) / self.votes as f64;
                match counts[first..].iter_mut().find(|count| count.class == class) {
                    Some(count) => count.expected += expected,
                    None => counts.push(SpanCount {
                        start: cell.span.start as u16,
                        end: cell.span.end as u16,
                        class,
                        expected,
                    }),
                }
            }
        }
        posterior
    }
}
