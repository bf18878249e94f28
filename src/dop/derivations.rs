//! The derivations in a chart, best first, as trees and as lists of fragments.

use std::sync::Arc;

use super::Model;
use super::chart::{Edge, EntryId, NONE, PieceChart};
use super::pieces::{Body, Piece};
use crate::forest::kbest::{self, Forest, KBest};
use crate::memory::Meter;
use crate::names::Id;
use crate::rows::Rows;
use crate::semiring::Best;
use crate::tree::{Builder, Name, Names, Node};
use crate::{Error, Result, Tree};

/// Fragments that build a tree when each fills the leftmost open site.
#[derive(Clone, Debug)]
pub struct Derivation {
    /// The fragments, in the user's labels and words. A helper is shown only where it is a
    /// fragment's root or one of its sites.
    pub fragments: Vec<Tree>,
    /// The natural log of the product of their weights.
    pub logprob: f64,
}

/// A derivation as a list of its pieces in preorder, each with its number of children. A site is
/// followed by the fragment that fills it. A piece without children stands over the next word.
pub type Steps = Vec<(Piece, u8)>;

/// A recording chart as a hypergraph: its edges grouped by head, including the substitutions of
/// fragments at sites.
struct Graph<'a> {
    chart: &'a PieceChart<'a, Best>,
    edges: Rows<Edge>,
}

impl Forest for Graph<'_> {
    type Node = EntryId;
    /// The edge's number of tails, and its true log weight. The weight that guides the search
    /// differs when the search is for the shortest derivation.
    type Label = (u8, f64);

    fn estimate(&self, entry: EntryId) -> f64 {
        self.chart.inside[entry as usize].0
    }

    fn slack(&self, entry: EntryId) -> f64 {
        1e-12 * (1.0 + self.estimate(entry).abs())
    }

    fn edges(
        &self,
        entry: EntryId,
        floor: f64,
        mut visit: impl FnMut(kbest::Edge<EntryId, (u8, f64)>, f64),
    ) {
        for edge in &self.edges[entry as usize] {
            let tails = edge.tails.map(|tail| (tail != NONE).then_some(tail));
            let label = (tails.iter().flatten().count() as u8, edge.weight.ln());
            let substitutes = self.chart.is_site(entry) && label.0 == 1;
            let weight = if substitutes { (self.chart.weigh)(edge.weight).0 } else { label.1 };
            let estimate = tails.iter().flatten().fold(weight, |sum, &at| sum + self.estimate(at));
            if estimate >= floor && estimate.is_finite() {
                visit(kbest::Edge { label, weight, tails }, estimate);
            }
        }
    }
}

impl PieceChart<'_, Best> {
    /// Calls `sink` with each of the `k` best derivations of `goal` and its log probability. There
    /// may be fewer than `k`.
    pub fn derivations(
        &self,
        goal: EntryId,
        k: usize,
        sink: &mut dyn FnMut(&Steps, f64),
    ) -> Result<()> {
        let graph = Graph { chart: self, edges: self.edges_by_head() };
        let mut search = KBest::new(&graph, k, self.job);
        let (mut drawn, mut meter) = (0, Meter::new("the list of derivations"));
        for rank in 0..k {
            self.job.check()?;
            let (mut steps, mut logprob) = (Steps::new(), 0.0);
            let visit = |entry: EntryId, (tails, weight)| {
                steps.push((self.pieces[entry as usize], tails));
                logprob += weight;
            };
            if search.derivation(goal, rank, visit)?.is_none() {
                break;
            }
            // With a cycle, each derivation can be longer than the last, so their memory must be
            // bounded.
            drawn += 2 * size_of_val(&steps[..]);
            if drawn > self.max_bytes {
                let message = format!("{k} derivations need more than max_memory; lower k");
                return Err(Error::Limit(message));
            }
            // Each step may become a fragment, which Python wraps in objects of its own.
            meter.add(steps.len() * 100)?;
            sink(&steps, logprob);
        }
        Ok(())
    }

    fn edges_by_head(&self) -> Rows<Edge> {
        let substitutions = self.cells.iter().flat_map(|cell| self.substitutions(cell));
        let edges = self.edges.iter().copied().chain(substitutions);
        Rows::grouped(self.pieces.len(), edges.map(|edge| (edge.head as usize, edge)))
    }
}

/// Turns the derivations of one sentence into trees that share one table of names.
pub struct Drawer<'a> {
    model: &'a Model,
    names: Names,
    tokens: Vec<Name>,
}

impl<'a> Drawer<'a> {
    pub fn new(model: &'a Model, tokens: &[impl AsRef<str>]) -> Self {
        let mut names = Names::default();
        let tokens = tokens.iter().map(|token| names.strings.intern(token.as_ref())).collect();
        Self { model, names, tokens }
    }

    /// The tree that the steps build.
    pub fn tree(&mut self, steps: &Steps) -> Vec<Node> {
        self.draw(steps, false).swap_remove(0)
    }

    /// The fragments of the steps, in order.
    pub fn fragments(&mut self, steps: &Steps) -> Vec<Vec<Node>> {
        self.draw(steps, true)
    }

    /// Returns a function that makes a [`Tree`] of the nodes from [`Drawer::tree`] or
    /// [`Drawer::fragments`].
    pub fn finish(self) -> impl Fn(Vec<Node>) -> Tree + use<> {
        let names = Arc::new(self.names);
        move |nodes| Tree { nodes, names: Arc::clone(&names), origin: None }
    }

    /// The nodes of the whole tree, or with `cut` those of each fragment.
    fn draw(&mut self, steps: &Steps, cut: bool) -> Vec<Vec<Node>> {
        let (grammar, pieces) = (self.model.pcfg(), &self.model.pieces);
        let (mut trees, mut words) = (vec![Builder::default()], self.tokens.iter());
        // For each unfinished step: how many of its children are still to come, which tree they go
        // in, and whether the step opened a node.
        let mut open: Vec<(u8, usize, bool)> = Vec::new();
        let mut at_root = true;
        for &(piece, tails) in steps {
            let label = pieces.labels[piece.index()];
            let is_site = pieces.bodies[piece.index()] == Body::Site;
            let shown = grammar.shown(label);
            let mut name =
                || self.names.strings.intern(shown.unwrap_or(grammar.symbols.text(label)));
            let mut tree = open.last().map_or(0, |parent| parent.1);
            if is_site && cut && !open.is_empty() {
                trees[tree].open(name());
                trees[tree].close();
                (tree, at_root) = (trees.len(), true);
                trees.push(Builder::default());
            }
            let is_node = !is_site || tails == 0;
            let opens = is_node && (std::mem::take(&mut at_root) || shown.is_some());
            if opens {
                trees[tree].open(name());
            }
            if tails == 0 {
                trees[tree].word(*words.next().expect("a derivation covers its tokens"));
            }
            open.last_mut().into_iter().for_each(|parent| parent.0 -= 1);
            open.push((tails, tree, opens));
            while let Some((_, tree, opened)) = open.pop_if(|step| step.0 == 0) {
                if opened {
                    trees[tree].close();
                }
            }
        }
        trees.into_iter().map(Builder::finish).collect()
    }
}
