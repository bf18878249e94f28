//! Sums over all paths of a weighted graph, cycles included.
//!
//! For edge weights M, the closure maps b to the least x with x = b + Mx. It is kept as the steps
//! of a Gaussian elimination, component by component, and not as a matrix: an acyclic graph costs
//! one product an edge, however long its paths.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::mem::replace;

use super::Components;
use super::order::{WHAT, sparse_order};
use crate::memory::{self, Meter};
use crate::parallel::Job;
use crate::rows::Rows;
use crate::semiring::{Closed, Lanes, Semiring};

/// A variable whose least solution is infinite, on the cycle that makes it so.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Diverges(pub usize);

/// One step of the closure, which sets `x[target] = x[target] * repeat + Σ weight * x[source]`. The
/// sources and their weights are the step's row in [`Closure::sources`].
#[derive(Clone, Debug)]
struct Assignment<W> {
    target: u32,
    /// The sum over the cycles through the target, if there are any.
    repeat: Option<W>,
}

/// The closure of a graph, ready to apply.
#[derive(Clone, Debug)]
pub struct Closure<W> {
    steps: Vec<Assignment<W>>,
    sources: Rows<(u32, W)>,
}

impl<W: Closed> Closure<W> {
    /// The closure of the `(from, to, weight)` edges on `0..nodes`. Parallel edges add.
    /// The outer error is an interruption or a lack of memory.
    pub fn of(
        nodes: usize,
        edges: impl IntoIterator<Item = (usize, usize, W)>,
        job: &Job,
    ) -> crate::Result<Result<Self, Diverges>> {
        Self::with_star(nodes, edges, W::star, job)
    }

    /// Like [`Closure::of`], with the caller's own `star`. That takes a cycle's weight w to 1 + w +
    /// w² + …, or to `None` if the sum diverges.
    pub(super) fn with_star(
        nodes: usize,
        edges: impl IntoIterator<Item = (usize, usize, W)>,
        star: fn(&W) -> Option<W>,
        job: &Job,
    ) -> crate::Result<Result<Self, Diverges>> {
        let rows = merged_rows(nodes, edges);
        let components = Components::new(nodes, |node| rows[node].iter().map(|to| to.0 as usize));
        let mut elimination = Elimination {
            closure: Self { steps: Vec::new(), sources: Rows::default() },
            rows: &rows,
            places: vec![None; nodes],
            star,
            meter: Meter::new(WHAT),
            job,
        };
        for (component, members) in components.iter().enumerate() {
            if let &[node] = members
                && rows[node as usize].iter().all(|&(to, _)| to != node)
            {
                elimination.push(node, None, rows[node as usize].to_vec())?;
                continue;
            }
            let inner = members.iter().zip(0..).flat_map(|(&node, from)| {
                let places = rows[node as usize].iter();
                let places = places.filter_map(|to| components.place_in(component, to.0 as usize));
                places.map(move |to| (from, to as u32))
            });
            let order = sparse_order(members.len(), inner, job)?;
            memory::require(2 * order.dense.pow(2) * size_of::<(u32, W)>(), WHAT)?;
            let members: Vec<_> = order.nodes.iter().map(|&at| members[at as usize]).collect();
            if let Err(diverges) = elimination.solve(&members)? {
                return Ok(Err(diverges));
            }
        }
        Ok(Ok(elimination.closure))
    }
}

/// Each node's outgoing edges, without those of weight zero, and with parallel edges added up.
fn merged_rows<W: Semiring>(
    nodes: usize,
    edges: impl IntoIterator<Item = (usize, usize, W)>,
) -> Rows<(u32, W)> {
    let edges = edges.into_iter().filter(|edge| !edge.2.is_zero());
    let mut edges: Vec<_> = edges.map(|(from, to, w)| (from as u32, to as u32, w)).collect();
    edges.sort_by_key(|&(from, to, _)| (from, to));
    edges.dedup_by(|next, kept| {
        let parallel = (next.0, next.1) == (kept.0, kept.1);
        if parallel {
            kept.2.add(&next.2);
        }
        parallel
    });
    let (mut rows, mut edges) = (Rows::default(), edges.into_iter().peekable());
    for node in 0..nodes as u32 {
        let own = std::iter::from_fn(|| edges.next_if(|edge| edge.0 == node));
        rows.push(own.map(|(_, to, weight)| (to, weight)));
    }
    rows
}

/// The state of the Gaussian elimination that builds a closure.
struct Elimination<'a, W> {
    closure: Closure<W>,
    rows: &'a Rows<(u32, W)>,
    /// For each node of the component at hand, its place in the order of elimination.
    places: Vec<Option<u32>>,
    star: fn(&W) -> Option<W>,
    meter: Meter<'a>,
    job: &'a Job<'a>,
}

impl<W: Semiring> Elimination<'_, W> {
    /// Adds the steps that solve one component. The steps of all components that it depends on must
    /// have been added already.
    fn solve(&mut self, members: &[u32]) -> crate::Result<Result<(), Diverges>> {
        members.iter().zip(0..).for_each(|(&node, at)| self.places[node as usize] = Some(at));
        // The upper triangular factor: for each member, its weights on the members that are
        // eliminated after it.
        let mut upper: Vec<Vec<(u32, W)>> = Vec::with_capacity(members.len());
        let mut row = SparseRow::<W>::new(members.len());
        for (&node, place) in members.iter().zip(0..) {
            self.job.check()?;
            let (mut known, mut later, mut cycles) = (Vec::new(), Vec::new(), None);
            for (to, weight) in &self.rows[node as usize] {
                match self.places[*to as usize] {
                    Some(other) => row.at(other).add(weight),
                    None => known.push((*to, weight.clone())),
                }
            }
            while let Some((other, weight)) = row.pop_first() {
                if other < place {
                    // This member was eliminated already, so substitute its row.
                    for (further, onward) in &upper[other as usize] {
                        row.at(*further).add_product(&weight, onward);
                    }
                    known.push((members[other as usize], weight));
                } else if other == place {
                    cycles = Some(weight);
                } else {
                    later.push((other, weight));
                }
            }
            let repeat = match cycles.as_ref().map(self.star) {
                Some(None) => return Ok(Err(Diverges(node as usize))),
                repeat => repeat.flatten(),
            };
            if let Some(repeat) = &repeat {
                later.iter_mut().chain(&mut known).for_each(|(_, w)| *w = w.mul(repeat));
            }
            self.push(node, repeat, known)?;
            self.meter.add(later.capacity() * size_of::<(u32, W)>())?;
            upper.push(later);
        }
        for (&node, mut later) in members.iter().zip(upper).rev() {
            later.iter_mut().for_each(|(source, _)| *source = members[*source as usize]);
            self.push(node, None, later)?;
            self.places[node as usize] = None;
        }
        Ok(Ok(()))
    }

    fn push(&mut self, target: u32, repeat: Option<W>, from: Vec<(u32, W)>) -> crate::Result<()> {
        if repeat.is_some() || !from.is_empty() {
            self.meter.add(2 * size_of_val(&from[..]))?;
            self.closure.steps.push(Assignment { target, repeat });
            self.closure.sources.push(from);
        }
        Ok(())
    }
}

/// A sparse row that accepts additions in any order, and yields its entries from left to right.
struct SparseRow<W> {
    weights: Vec<W>,
    is_present: Vec<bool>,
    present: BinaryHeap<Reverse<u32>>,
}

impl<W: Semiring> SparseRow<W> {
    fn new(len: usize) -> Self {
        let present = BinaryHeap::new();
        Self { weights: vec![W::zero(); len], is_present: vec![false; len], present }
    }

    #[inline(always)]
    fn at(&mut self, column: u32) -> &mut W {
        if !self.is_present[column as usize] {
            self.is_present[column as usize] = true;
            self.present.push(Reverse(column));
        }
        &mut self.weights[column as usize]
    }

    fn pop_first(&mut self) -> Option<(u32, W)> {
        let Reverse(column) = self.present.pop()?;
        self.is_present[column as usize] = false;
        Some((column, replace(&mut self.weights[column as usize], W::zero())))
    }
}

impl<W: Semiring> Closure<W> {
    /// The same closure with each weight converted.
    pub fn map<V>(&self, convert: impl Fn(&W) -> V) -> Closure<V> {
        let step = |step: &Assignment<W>| Assignment {
            target: step.target,
            repeat: step.repeat.as_ref().map(&convert),
        };
        Closure {
            steps: self.steps.iter().map(step).collect(),
            sources: self.sources.map(|(source, weight)| (*source, convert(weight))),
        }
    }

    /// The steps of [`Closure::apply`] in order: target, factor on its own value, and sources.
    pub fn steps(&self) -> impl DoubleEndedIterator<Item = (usize, Option<&W>, &[(u32, W)])> {
        let steps = self.steps.iter().zip(self.sources.iter());
        steps.map(|(step, sources)| (step.target as usize, step.repeat.as_ref(), sources))
    }

    /// The most weights that [`Closure::apply`] multiplies along any one path.
    pub fn depth(&self, nodes: usize) -> usize {
        let mut depths = vec![0; nodes];
        for (target, _, sources) in self.steps() {
            let deepest = sources.iter().map(|(source, _)| depths[*source as usize]).max();
            depths[target] = 1 + deepest.unwrap_or(0).max(depths[target]);
        }
        depths.into_iter().max().unwrap_or(0)
    }

    /// Returns a function that maps a node to every node that it reaches, itself included, with the
    /// total weight of the paths there. It computes [`Closure::apply_transposed`] for one node, and
    /// runs only the steps that the node reaches.
    pub fn into_paths(self, nodes: usize) -> impl Fn(usize) -> BTreeMap<usize, W> {
        let targets = self.steps.iter().map(|step| step.target as usize);
        let steps_of = Rows::grouped(nodes, targets.zip(0..self.steps.len()));
        move |from| {
            let mut sums = BTreeMap::from([(from, W::one())]);
            let mut agenda: BinaryHeap<_> = steps_of[from].iter().copied().collect();
            while let Some(at) = agenda.pop() {
                let target = self.steps[at].target as usize;
                let own = sums[&target].clone();
                for (source, weight) in &self.sources[at] {
                    let sum = sums.entry(*source as usize).or_insert_with(|| {
                        agenda.extend(steps_of[*source as usize].iter().filter(|&&step| step < at));
                        W::zero()
                    });
                    sum.add_product(weight, &own);
                }
                if let Some(repeat) = &self.steps[at].repeat {
                    sums.insert(target, own.mul(repeat));
                }
            }
            sums
        }
    }

    /// Replaces the vector b by M* b. Each node's value becomes the weighted sum of the values of
    /// all nodes that it reaches, as the inside pass needs.
    #[inline(always)]
    pub fn apply<L: Lanes<Scalar = W>>(&self, lanes: L, x: &mut [L::Vector]) {
        for (at, step) in self.steps.iter().enumerate() {
            let own = &x[step.target as usize];
            let mut sum = match &step.repeat {
                Some(repeat) => lanes.mul(own, &lanes.splat(repeat)),
                None => own.clone(),
            };
            for (source, weight) in &self.sources[at] {
                lanes.add_scaled(&mut sum, weight, &x[*source as usize]);
            }
            x[step.target as usize] = sum;
        }
    }

    /// Replaces the vector b by b M*. Each node adds its weighted value to all nodes that it
    /// reaches, as the outside pass needs.
    #[inline(always)]
    pub fn apply_transposed<L: Lanes<Scalar = W>>(&self, lanes: L, x: &mut [L::Vector]) {
        for (at, step) in self.steps.iter().enumerate().rev() {
            let own = x[step.target as usize].clone();
            for (source, weight) in &self.sources[at] {
                lanes.add_scaled(&mut x[*source as usize], weight, &own);
            }
            if let Some(repeat) = &step.repeat {
                x[step.target as usize] = lanes.mul(&own, &lanes.splat(repeat));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;
    use crate::semiring::Single;

    #[test]
    fn equals_the_sum_of_powers_in_both_directions() {
        let mut rng = rand_pcg::Pcg64::seed_from_u64(0);
        let job = Job::new(Some(1));
        for nodes in (1..9).cycle().take(200).chain([300]) {
            let mut edge = || (rng.random_range(0..nodes), rng.random_range(0..nodes));
            let edges: Vec<_> = (0..2 * nodes).map(|_| edge()).collect();
            let weight = 0.45 / nodes as f64;
            let closure = Closure::of(nodes, edges.iter().map(|&(a, b)| (a, b, weight)), &job);
            let closure = closure.unwrap().unwrap();
            let b: Vec<f64> = (0..nodes).map(|_| rng.random()).collect();
            let (mut gathered, mut spread) = (b.clone(), b.clone());
            for _ in 0..400 {
                let (mut next_gathered, mut next_spread) = (b.clone(), b.clone());
                for &(from, to) in &edges {
                    next_gathered[from] += weight * gathered[to];
                    next_spread[to] += weight * spread[from];
                }
                (gathered, spread) = (next_gathered, next_spread);
            }
            let (mut x, mut y) = (b.clone(), b);
            closure.apply(Single::default(), &mut x);
            closure.apply_transposed(Single::default(), &mut y);
            for node in 0..nodes {
                assert!((x[node] - gathered[node]).abs() < 1e-10);
                assert!((y[node] - spread[node]).abs() < 1e-10);
            }
        }
    }

    #[test]
    fn a_cycle_of_weight_one_diverges() {
        let cycle = [(0, 1, 1.0), (1, 0, 1.0)];
        assert!(Closure::of(2, cycle, &Job::new(Some(1))).unwrap().is_err());
    }
}
