//! The best derivations of a weighted hypergraph, one after another.
//!
//! This is algorithm 3 of Huang and Chiang (2005), "Better k-best parsing", without recursion and
//! for graphs with cycles. The graph need not be stored: it is enough to list a node's edges and
//! to estimate its best weight. Estimates only guide the search; every weight returned is summed
//! afresh in `f64`, and every edge whose estimate leaves it a chance is compared that way.
//!
//! The k-th best derivation of a node is its k-th best choice of an edge and of a rank for each of
//! the edge's tails. After the choice (edge, [a, b]) is taken, only (edge, [a + 1, b]) and (edge,
//! [a, b + 1]) become new candidates. Each node that the search meets is a `Vertex`, which holds
//! its derivations so far, best first, and a heap of its candidates.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::hash::{DefaultHasher, Hash, Hasher};

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::memory::Meter;
use crate::parallel::Job;
use crate::{Error, Result};

/// The most edges in one derivation. Only nested empty rules come near it.
pub const MAX_DERIVATION: usize = 1_000_000;

/// The relative amount by which an estimate may fall below the true weight, because its sum was
/// taken in another order.
const NOISE: f64 = 1e-11;

/// One way to build a node.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Edge<N, L> {
    /// What the caller wants to know of the edge, such as its rule.
    pub label: L,
    /// The edge's own log weight.
    pub weight: f64,
    /// The children, from left to right. An only child is in the first entry.
    pub tails: [Option<N>; 2],
}

/// A hypergraph whose cycles all have negative log weight.
pub trait Forest {
    /// An item, such as a symbol over a span.
    type Node: Copy + Eq + Hash;
    /// The name of an edge.
    type Label: Copy + PartialEq;

    /// The log weight of the node's best derivation, or up to [`Forest::slack`] more.
    fn estimate(&self, node: Self::Node) -> f64;

    /// How far the estimate of this node, or of an edge into it, may be from the truth.
    fn slack(&self, node: Self::Node) -> f64;

    /// Visits, always in the same order, the edges into `node` whose estimate (their weight plus
    /// their tails' estimates) is finite and at least `floor`.
    fn edges(
        &self,
        node: Self::Node,
        floor: f64,
        visit: impl FnMut(Edge<Self::Node, Self::Label>, f64),
    );

    /// The *look* of an edge: a hash of what it shows in the user's tree. If a forest gives looks,
    /// a node keeps only the best of the derivations that show the same tree. Some derivations that
    /// go round a cycle may then be missed.
    fn look(&self, _label: Self::Label) -> Option<u64> {
        None
    }
}

/// A derivation of a vertex: an edge, whose tails are numbers of vertices, and the rank of the
/// derivation chosen for each tail.
#[derive(Clone, Copy)]
struct Derivation<L> {
    score: f64,
    edge: Edge<u32, L>,
    ranks: [u32; 2],
    /// A hash of the looks of all the derivation's edges, or zero if the forest gives none.
    look: u64,
}

/// A derivation in a vertex's queue. Unless `exact` is set, its score is only an upper bound.
struct Candidate<L> {
    derivation: Derivation<L>,
    exact: bool,
}

impl<L> Ord for Candidate<L> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.derivation.score.total_cmp(&other.derivation.score)
    }
}

impl<L> PartialOrd for Candidate<L> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<L> PartialEq for Candidate<L> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl<L> Eq for Candidate<L> {}

/// How far the search has come with a vertex.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    New,
    /// The search for its best derivation has begun.
    Open,
    /// Its best derivation is known.
    Settled,
    /// The first derivation of each of its other edges is in its queue.
    Queued,
    /// All its derivations are known.
    Exhausted,
}

struct Vertex<F: Forest> {
    node: F::Node,
    stage: Stage,
    derivations: SmallVec<[Derivation<F::Label>; 1]>,
    queue: BinaryHeap<Candidate<F::Label>>,
    /// The last derivation to leave the queue, if it was dropped for having the look of an earlier
    /// one. Its successors must still be queued.
    repeated: Option<Box<Derivation<F::Label>>>,
    /// Whether the search is now looking for this vertex's next derivation.
    sought: bool,
}

/// The search, which remembers what it has found.
pub struct KBest<'a, F: Forest> {
    forest: &'a F,
    job: &'a Job<'a>,
    limit: usize,
    numbers: FxHashMap<F::Node, u32>,
    vertices: Vec<Vertex<F>>,
    /// The (vertex, look) pairs of the derivations found so far.
    looks: FxHashSet<(u32, u64)>,
    /// How many derivations have been queued.
    queued: usize,
    /// How many more edges the search may compare while it looks for nodes' best derivations.
    patience: usize,
    meter: Meter<'a>,
}

impl<'a, F: Forest> KBest<'a, F> {
    /// A search that will be asked for ranks below `limit`.
    pub fn new(forest: &'a F, limit: usize, job: &'a Job<'a>) -> Self {
        let (numbers, vertices, looks) = Default::default();
        let meter = Meter::new("the search for the best trees");
        Self {
            forest,
            job,
            limit,
            numbers,
            vertices,
            looks,
            queued: 0,
            patience: usize::MAX,
            meter,
        }
    }

    /// Makes the search fail with [`Error::Limit`] once it has had to compare more than this many
    /// edges. This is for a caller that can try again with closer estimates.
    pub fn with_patience(self, patience: usize) -> Self {
        Self { patience, ..self }
    }

    /// The log weight of the derivation of `node` at `rank` (0 is the best), if there is one.
    /// `visit` gets its nodes with their edges' labels, in preorder.
    pub fn derivation(
        &mut self,
        node: F::Node,
        rank: usize,
        mut visit: impl FnMut(F::Node, F::Label),
    ) -> Result<Option<f64>> {
        let root = self.number(node);
        self.reach(root, rank)?;
        let Some(found) = self.vertices[root as usize].derivations.get(rank) else {
            return Ok(None);
        };
        let mut pending = vec![(root, rank as u32)];
        for _ in 0..=MAX_DERIVATION {
            let Some((number, rank)) = pending.pop() else { return Ok(Some(found.score)) };
            let vertex = &self.vertices[number as usize];
            let Derivation { edge, ranks, .. } = vertex.derivations[rank as usize];
            visit(vertex.node, edge.label);
            pending.extend([1, 0].into_iter().filter_map(|at| Some((edge.tails[at]?, ranks[at]))));
        }
        Err(too_large())
    }

    /// The log weight and the top edge of the best derivation of `node`.
    #[allow(clippy::type_complexity)]
    pub fn best_edge(&mut self, node: F::Node) -> Result<Option<(f64, Edge<F::Node, F::Label>)>> {
        let number = self.number(node);
        self.settle(number)?;
        Ok(self.vertices[number as usize].derivations.first().map(|best| {
            let Edge { label, weight, tails } = best.edge;
            let tails = tails.map(|tail| tail.map(|tail| self.vertices[tail as usize].node));
            (best.score, Edge { label, weight, tails })
        }))
    }

    fn number(&mut self, node: F::Node) -> u32 {
        *self.numbers.entry(node).or_insert_with(|| {
            let (derivations, queue, repeated, sought) = Default::default();
            self.vertices.push(Vertex {
                node,
                stage: Stage::New,
                derivations,
                queue,
                repeated,
                sought,
            });
            self.vertices.len() as u32 - 1
        })
    }

    fn numbered(
        &mut self,
        Edge { label, weight, tails }: Edge<F::Node, F::Label>,
    ) -> Edge<u32, F::Label> {
        Edge { label, weight, tails: tails.map(|tail| tail.map(|node| self.number(node))) }
    }

    /// The derivation that takes `edge` and these ranks of its tails, or `None` if a tail has no
    /// derivation of that rank yet.
    fn combine(&self, edge: Edge<u32, F::Label>, ranks: [u32; 2]) -> Option<Derivation<F::Label>> {
        let (mut score, mut looks) = (edge.weight, [0; 2]);
        for (side, &tail) in edge.tails.iter().flatten().enumerate() {
            let part = self.vertices[tail as usize].derivations.get(ranks[side] as usize)?;
            score += part.score;
            looks[side] = part.look;
        }
        let look = self.forest.look(edge.label).map_or(0, |own| {
            let mut hasher = DefaultHasher::new();
            (own, looks).hash(&mut hasher);
            hasher.finish()
        });
        Some(Derivation { score, edge, ranks, look })
    }

    /// Fails if the job should stop, or the search has outgrown the memory budget.
    fn check(&mut self) -> Result<()> {
        let vertices = self.vertices.len() * (size_of::<Vertex<F>>() + size_of::<(F::Node, u32)>());
        let derivations = self.queued * size_of::<Candidate<F::Label>>() + self.looks.len() * 16;
        // While a list doubles, it needs both its old and its new memory.
        self.meter.reach(3 * (vertices + derivations))?;
        self.job.check()
    }

    /// Finds the best derivation, depth first through the edges that may be part of it.
    fn settle(&mut self, root: u32) -> Result<()> {
        let forest = self.forest;
        // Two stacks hold the edges of the open vertices, each edge with its rank in the forest's
        // order. `untried` also has the estimates, and keeps each vertex's most promising edge on
        // top.
        let (mut untried, mut tried) = (Vec::new(), Vec::<(usize, Edge<u32, F::Label>)>::new());
        // For each open vertex: its number, where its edges begin in `untried` and in `tried`, and
        // its best score so far.
        let mut path: Vec<(u32, usize, usize, f64)> = Vec::new();
        let (mut on_cycles, mut own) = (Vec::new(), Vec::new());
        let mut next = Some(root).filter(|&root| self.is_new(root));
        loop {
            if let Some(number) = next {
                if number % 64 == 0 {
                    self.check()?;
                }
                let vertex = &mut self.vertices[number as usize];
                vertex.stage = Stage::Open;
                let (node, first) = (vertex.node, untried.len());
                path.push((number, first, tried.len(), f64::NEG_INFINITY));
                let floor = forest.estimate(node) - forest.slack(node);
                forest.edges(node, floor, |edge, estimate| {
                    untried.push((estimate, untried.len(), edge))
                });
                let too_many = || Error::Limit("too many trees are nearly the best".into());
                self.patience =
                    self.patience.checked_sub(untried.len() - first).ok_or_else(too_many)?;
                untried[first..].sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            }
            let Some((number, first_untried, first_tried, best)) = path.last_mut() else { break };
            if let Some(&(_, edge)) = tried[*first_tried..].last() {
                next = edge.tails.into_iter().flatten().find(|&tail| self.is_new(tail));
                if next.is_some() {
                    continue;
                }
                *best = self.combine(edge, [0, 0]).map_or(*best, |it| it.score.max(*best));
            }
            next = None;
            if let Some(&(estimate, rank, edge)) = untried[*first_untried..].last()
                && estimate + NOISE * (1.0 + estimate.abs()) >= *best
            {
                untried.pop();
                tried.push((rank, self.numbered(edge)));
                continue;
            }
            untried.truncate(*first_untried);
            tried[*first_tried..].sort_unstable_by_key(|&(rank, _)| rank);
            own.clear();
            own.extend(tried.drain(*first_tried..).map(|(_, edge)| edge));
            let number = *number;
            self.improve(number, &own);
            let mut tails = own.iter().flat_map(|edge| edge.tails).flatten();
            if tails.any(|tail| self.vertices[tail as usize].stage == Stage::Open) {
                on_cycles.push((number, own.clone()));
            } else {
                self.vertices[number as usize].stage = Stage::Settled;
            }
            path.pop();
        }
        while on_cycles.iter().fold(false, |any, (number, own)| self.improve(*number, own) | any) {
            self.job.check()?;
        }
        on_cycles.iter().for_each(|(n, _)| self.vertices[*n as usize].stage = Stage::Settled);
        Ok(())
    }

    fn is_new(&self, number: u32) -> bool {
        self.vertices[number as usize].stage == Stage::New
    }

    /// Makes the best of `edges` the vertex's best derivation, preferring the first in a tie.
    /// Returns whether that raised the vertex's score.
    fn improve(&mut self, number: u32, edges: &[Edge<u32, F::Label>]) -> bool {
        let options = edges.iter().filter_map(|&edge| self.combine(edge, [0, 0]));
        let Some(best) = options.reduce(|a, b| if b.score > a.score { b } else { a }) else {
            return false;
        };
        let known = &mut self.vertices[number as usize].derivations;
        let before = known.pop();
        known.push(best);
        before.is_none_or(|before| best.score > before.score)
    }

    /// Finds derivations of `root` up to `rank`, or all that it has.
    fn reach(&mut self, root: u32, rank: usize) -> Result<()> {
        self.settle(root)?;
        let mut wanted = vec![(root, rank)];
        while let Some(&(number, rank)) = wanted.last() {
            let lacks = self.lacks(number, rank);
            let vertex = &mut self.vertices[number as usize];
            let last = vertex.repeated.as_deref().or(vertex.derivations.last()).filter(|_| lacks);
            vertex.sought = last.is_some();
            let Some(&last) = last else {
                wanted.pop();
                continue;
            };
            // The left rank is raised only while the right rank is 0, so each pair of ranks is
            // reached just once.
            let steps = (0..2).filter(|&side| side == 1 || last.ranks[1] == 0);
            let steps = steps.filter_map(|side| Some((side, last.edge.tails[side]?)));
            let needs = steps.clone().map(|(side, tail)| (tail, last.ranks[side] as usize + 1));
            // A tail that is being sought already lies on a cycle, and waiting for it would never
            // end. That can happen only after a derivation was dropped for its look.
            let mut needs = needs.filter(|&(tail, _)| !self.vertices[tail as usize].sought);
            if let Some(need) = needs.find(|&(tail, rank)| self.lacks(tail, rank)) {
                wanted.push(need);
                continue;
            }
            if self.vertices[number as usize].stage == Stage::Settled {
                self.queue_edges(number)?;
            }
            for (side, _) in steps {
                let mut ranks = last.ranks;
                ranks[side] += 1;
                self.offer(number, last.edge, ranks);
            }
            self.take_next(number)?;
            if self.queued % 256 < 2 {
                self.check()?;
            }
        }
        Ok(())
    }

    fn lacks(&self, number: u32, rank: usize) -> bool {
        let vertex = &self.vertices[number as usize];
        vertex.derivations.len() <= rank && vertex.stage != Stage::Exhausted
    }

    fn offer(&mut self, number: u32, edge: Edge<u32, F::Label>, ranks: [u32; 2]) {
        let candidate =
            self.combine(edge, ranks).map(|derivation| Candidate { derivation, exact: true });
        self.vertices[number as usize].queue.extend(candidate);
        self.queued += 1;
    }

    /// Queues the vertex's edges other than the best, leaving out those that cannot be among its
    /// first `limit` derivations.
    fn queue_edges(&mut self, number: u32) -> Result<()> {
        self.check()?;
        let node = self.vertices[number as usize].node;
        let slack = self.forest.slack(node);
        let mut found = Vec::new();
        self.forest.edges(node, f64::NEG_INFINITY, |edge, estimate| found.push((edge, estimate)));
        if found.len() > self.limit {
            let last = found.select_nth_unstable_by(self.limit, |a, b| b.1.total_cmp(&a.1)).1.1;
            found.retain(|(_, estimate)| *estimate >= last - 2.0 * slack);
        }
        let Derivation { edge: best, look, .. } = self.vertices[number as usize].derivations[0];
        self.looks.extend((look != 0).then_some((number, look)));
        self.queued += found.len();
        let candidates = found.into_iter().filter_map(|(edge, estimate)| {
            let edge = self.numbered(edge);
            let derivation = Derivation { score: estimate + slack, edge, ranks: [0, 0], look: 0 };
            (edge != best).then_some(Candidate { derivation, exact: false })
        });
        self.vertices[number as usize].queue = candidates.collect();
        self.vertices[number as usize].stage = Stage::Queued;
        Ok(())
    }

    /// Moves the best candidate to the vertex's derivations.
    fn take_next(&mut self, number: u32) -> Result<()> {
        loop {
            let vertex = &mut self.vertices[number as usize];
            match vertex.queue.pop() {
                None => vertex.stage = Stage::Exhausted,
                Some(Candidate { derivation, exact: true }) => {
                    let is_new =
                        derivation.look == 0 || self.looks.insert((number, derivation.look));
                    vertex.repeated = (!is_new).then(|| Box::new(derivation));
                    vertex.derivations.extend(is_new.then_some(derivation));
                }
                Some(Candidate { derivation: Derivation { edge, .. }, .. }) => {
                    edge.tails.into_iter().flatten().try_for_each(|tail| self.settle(tail))?;
                    self.offer(number, edge, [0, 0]);
                    continue;
                }
            }
            return Ok(());
        }
    }
}

/// The error for a derivation of more than [`MAX_DERIVATION`] edges.
pub fn too_large() -> Error {
    Error::Limit(format!("a tree of this sentence has more than {MAX_DERIVATION} nodes"))
}
