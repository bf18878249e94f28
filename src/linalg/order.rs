//! An order of elimination that keeps a sparse system sparse.
//!
//! Eliminating a node joins each of its predecessors to each of its successors. Markowitz's (1957)
//! rule takes next the node with the fewest such pairs.

use std::collections::BTreeSet;
use std::mem::take;

use rustc_hash::FxHashSet;

use crate::Result;
use crate::memory::Meter;
use crate::parallel::Job;

/// The name of this work in an error about memory.
pub const WHAT: &str = "the sums over the grammar's cycles";
/// The ordering stops once every node is joined to about one in this many of the others. From there
/// on the matrix becomes dense in any order.
const DENSE_SHARE: usize = 6;
/// Below this many nodes, following the rule to the end costs nothing.
const FEW_NODES: usize = 64;
/// The memory of an edge, which is stored in two hash sets that are at least half full.
const BYTES_AN_EDGE: usize = 24;

/// The nodes in the order in which to eliminate them.
pub struct Order {
    pub nodes: Vec<u32>,
    /// How many of the last nodes end up joined to nearly all of each other.
    pub dense: usize,
}

/// The order for the graph on `0..nodes` with these (from, to) edges.
pub fn sparse_order(
    nodes: usize,
    edges: impl Iterator<Item = (u32, u32)>,
    job: &Job,
) -> Result<Order> {
    type Neighbours = Vec<FxHashSet<u32>>;
    let mut meter = Meter::new(WHAT);
    let mut successors: Neighbours = vec![FxHashSet::default(); nodes];
    let mut predecessors = successors.clone();
    for (from, to) in edges.filter(|(from, to)| from != to) {
        meter.add(BYTES_AN_EDGE)?;
        successors[from as usize].insert(to);
        predecessors[to as usize].insert(from);
    }
    let mut pairs: Vec<_> =
        (0..nodes).map(|node| successors[node].len() * predecessors[node].len()).collect();
    let mut waiting: BTreeSet<_> = pairs.iter().copied().zip(0u32..).collect();
    let mut order = Vec::with_capacity(nodes);
    while let Some(&(fewest, node)) = waiting.first()
        && (waiting.len() <= FEW_NODES || fewest.isqrt() * DENSE_SHARE < waiting.len())
    {
        waiting.pop_first();
        order.push(node);
        let after = take(&mut successors[node as usize]);
        let before = take(&mut predecessors[node as usize]);
        for &from in &before {
            job.check()?;
            successors[from as usize].remove(&node);
            for &to in &after {
                if to != from && successors[from as usize].insert(to) {
                    meter.add(BYTES_AN_EDGE)?;
                    predecessors[to as usize].insert(from);
                }
            }
        }
        for &to in &after {
            predecessors[to as usize].remove(&node);
        }
        for &other in before.iter().chain(&after) {
            let at = other as usize;
            waiting.remove(&(pairs[at], other));
            pairs[at] = successors[at].len() * predecessors[at].len();
            waiting.insert((pairs[at], other));
        }
    }
    order.extend(waiting.iter().map(|&(_, node)| node));
    Ok(Order { nodes: order, dense: waiting.len() })
}
