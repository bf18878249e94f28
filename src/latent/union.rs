//! The edges that any member of an ensemble finds in its sparse chart.

use super::graph::{CoarseEdge, Graph, NONE};
use super::sparse::Sparse;
use crate::cyk::Sentence;
use crate::parallel::Job;
use crate::{Grammar, Result};

/// The graph of all members' edges, which no member has scored yet; `None` if none has a tree.
pub fn graph(
    members: &[Sparse],
    grammars @ [_, coarse]: [&Grammar; 2],
    sentence: &Sentence,
    prune: f64,
    job: &Job,
) -> Result<Option<Graph>> {
    let mut edges = Vec::new();
    for member in members {
        let Some((graph, posteriors)) = member.graph(grammars, sentence, prune, job)? else {
            continue;
        };
        let span = |node: u32| &graph.cells[graph.nodes[node as usize].cell as usize].span;
        edges.extend(graph.edges.entries().iter().zip(posteriors).map(|(edge, posterior)| {
            let whole = span(edge.parent);
            let split = match edge.children {
                [NONE, NONE] => whole.start,
                [NONE, _] => whole.end,
                [left, _] => span(left).end,
            };
            let edge = CoarseEdge::new(whole.start, split, whole.end, edge.rule);
            (edge, posterior / members.len() as f32)
        }));
    }
    Ok(Graph::from_edges(coarse, sentence.tokens.len(), edges).map(|(mut graph, posteriors)| {
        // This drops nothing, and records the mean posteriors, which keep one member from ruling out
        // an edge that the others favour.
        graph.filter(&posteriors, 0.0);
        graph
    }))
}
