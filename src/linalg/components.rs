//! Strongly connected components, by Tarjan's algorithm on an explicit stack.

use std::ops::Deref;

use crate::rows::Rows;

const UNSET: u32 = u32::MAX;

/// The components of a graph, as rows of nodes. Each comes after all that it has an edge to.
#[derive(Clone, Debug)]
pub struct Components {
    members: Rows<u32>,
    /// For each node, its component and its place there.
    homes: Vec<(u32, u32)>,
}

impl Components {
    /// The components of the graph on `0..nodes` with edges from a node to its `successors`.
    pub fn new<I: Iterator<Item = usize>>(nodes: usize, successors: impl Fn(usize) -> I) -> Self {
        let mut found = Self { members: Rows::default(), homes: vec![(UNSET, 0); nodes] };
        // `open` is Tarjan's stack, and a node's number is its position there. `lowest` is the
        // least such number that the node is known to reach.
        let mut lowest = vec![UNSET; nodes];
        let (mut open, mut path) = (Vec::new(), Vec::new());
        for root in 0..nodes {
            let mut entering = (lowest[root] == UNSET).then_some(root);
            loop {
                if let Some(node) = entering.take() {
                    lowest[node] = open.len() as u32;
                    path.push((node, open.len(), successors(node)));
                    open.push(node as u32);
                }
                let Some((node, number, edges)) = path.last_mut() else { break };
                let (node, number) = (*node, *number);
                for next in edges {
                    if lowest[next] == UNSET {
                        entering = Some(next);
                        break;
                    } else if found.homes[next].0 == UNSET {
                        lowest[node] = lowest[node].min(lowest[next]);
                    }
                }
                if entering.is_some() {
                    continue;
                }
                path.pop();
                if lowest[node] as usize == number {
                    // Members are listed deepest first, so that a Gauss–Seidel sweep mostly meets a
                    // node after its successors.
                    for (place, &member) in open[number..].iter().rev().enumerate() {
                        found.homes[member as usize] = (found.members.len() as u32, place as u32);
                    }
                    found.members.push(open.drain(number..).rev());
                } else if let Some(&(parent, ..)) = path.last() {
                    lowest[parent] = lowest[parent].min(lowest[node]);
                }
            }
        }
        found
    }

    /// The component that holds a node.
    #[inline]
    pub fn of(&self, node: usize) -> usize {
        self.homes[node].0 as usize
    }

    /// A node's place among the members of `component`, if it is one of them.
    #[inline]
    pub fn place_in(&self, component: usize, node: usize) -> Option<usize> {
        let (home, place) = self.homes[node];
        (home as usize == component).then_some(place as usize)
    }
}

impl Deref for Components {
    type Target = Rows<u32>;

    fn deref(&self) -> &Rows<u32> {
        &self.members
    }
}
