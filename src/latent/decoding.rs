//! The trees of a scored graph, best first.

use super::graph::{Edge, Graph, NONE};
use crate::Result;
use crate::forest::kbest::{self, Forest, KBest};
use crate::grammar::RuleId;
use crate::parallel::Job;
use crate::rows::Rows;

struct Scored {
    by_parent: Rows<Edge>,
    /// The score of each node's best tree.
    best: Vec<f64>,
}

fn score(best: &[f64], edge: &Edge) -> f64 {
    let below = edge.children.map(|child| if child == NONE { 0.0 } else { best[child as usize] });
    f64::from(edge.score) + below[0] + below[1]
}

impl Forest for Scored {
    type Node = u32;
    type Label = RuleId;

    fn estimate(&self, node: u32) -> f64 {
        self.best[node as usize]
    }

    fn slack(&self, _: u32) -> f64 {
        1e-9
    }

    fn edges(&self, node: u32, floor: f64, mut visit: impl FnMut(kbest::Edge<u32, RuleId>, f64)) {
        for edge in &self.by_parent[node as usize] {
            let estimate = score(&self.best, edge);
            if estimate.is_finite() && estimate >= floor {
                let mut children = edge.children.into_iter().filter(|&child| child != NONE);
                let tails = [children.next(), children.next()];
                visit(kbest::Edge { label: edge.rule, weight: edge.score.into(), tails }, estimate);
            }
        }
    }
}

/// Calls `visit` with the best derivations of the coarse grammar in turn, until it returns false or
/// `limit` is reached.
pub fn best_derivations(
    graph: &Graph,
    limit: usize,
    job: &Job,
    mut visit: impl FnMut(&[RuleId]) -> Result<bool>,
) -> Result<()> {
    let mut best = vec![f64::NEG_INFINITY; graph.nodes.len()];
    for mut edges in graph.edges.iter() {
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for edge in edges {
                let score = score(&best, edge);
                if score > best[edge.parent as usize] {
                    (best[edge.parent as usize], changed) = (score, true);
                }
            }
            edges = &edges[edges.partition_point(|edge| !edge.is_unary())..];
        }
    }
    let edges = graph.edges.entries().iter().map(|edge| (edge.parent as usize, *edge));
    let scored = Scored { by_parent: Rows::grouped(graph.nodes.len(), edges), best };
    if scored.estimate(graph.goal).is_finite() {
        let (mut search, mut rules) = (KBest::new(&scored, limit, job), Vec::new());
        for rank in 0..limit {
            rules.clear();
            if search.derivation(graph.goal, rank, |_, rule| rules.push(rule))?.is_none()
                || !visit(&rules)?
            {
                break;
            }
        }
    }
    Ok(())
}
