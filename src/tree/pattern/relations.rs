//! The nodes that stand in some relation to a given one.
//!
//! Nodes are numbered in preorder, words included. A *leaf* is a word or a childless node.

use std::cell::OnceCell;
use std::iter::successors;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::description::Labels;
use super::test::{Direction, Link, Relation, Side};
use crate::tree::TreeRef;
use crate::tree::transform::heads::HeadRules;

/// One tree, with the tables that relations need. Each is built when it is first used.
pub struct Relatives<'a> {
    pub tree: TreeRef<'a>,
    pub labels: &'a Labels<'a>,
    rules: &'a HeadRules,
    family: OnceCell<Vec<Family>>,
    order: OnceCell<Order>,
    heads: OnceCell<Vec<OnceCell<Option<usize>>>>,
}

/// A node's parent and left sister, which cannot be read off the preorder directly. A node that
/// lacks one has its own number there.
#[derive(Clone, Copy)]
struct Family {
    parent: u32,
    left_sister: u32,
}

/// Where the nodes lie in the sentence.
struct Order {
    /// The leaves, from left to right.
    leaves: Vec<u32>,
    /// For each node, the places of its first and last leaf among those.
    edges: Vec<(u32, u32)>,
}

impl<'a> Relatives<'a> {
    pub fn new(tree: TreeRef<'a>, labels: &'a Labels<'a>, rules: &'a HeadRules) -> Self {
        let (family, order, heads) = Default::default();
        Self { tree, labels, rules, family, order, heads }
    }

    /// Calls `visit` on each node in `relation` to `at`, until it returns true.
    #[inline]
    pub fn any(&self, relation: Relation, at: usize, mut visit: impl FnMut(usize) -> bool) -> bool {
        let (size, end) = (self.tree.nodes.len(), self.end(at));
        match relation {
            Relation::Child(Link::Any) => self.children(at).any(visit),
            Relation::Child(link) => self.child(at, link).is_some_and(visit),
            Relation::Parent(link) => self.parent_by(at, link).is_some_and(visit),
            Relation::Descendant(Link::Any) => (at + 1..end).any(visit),
            Relation::Descendant(link) => path(at, |node| self.child(node, link)).any(visit),
            Relation::Ancestor(link) => path(at, |node| self.parent_by(node, link)).any(visit),
            Relation::Sister(side, true) => self.sister(at, side).is_some_and(visit),
            Relation::Sister(side, false) => path(at, |node| self.sister(node, side)).any(visit),
            Relation::AnySister => self
                .parent(at)
                .is_some_and(|parent| self.children(parent).filter(|&node| node != at).any(visit)),
            Relation::SisterBeside(side, touching) => {
                // Only among crossing branches can a sister beyond the nearest touch this node.
                let most = if touching && !self.tree.is_crossing() { 1 } else { size };
                let sisters = path(at, |node| self.sister(node, side)).take(most);
                sisters.filter(|&node| self.is_beside(at, node, side, touching)).any(visit)
            }
            Relation::Beside(side, true) => self.touching(at, side).into_iter().any(visit),
            Relation::Beside(side, false) => {
                // Where branches cross, a node that is earlier in preorder may still lie to the
                // right.
                let first = if side == Side::Right && !self.tree.is_crossing() { end } else { 0 };
                (first..size).filter(|&node| self.is_beside(at, node, side, false)).any(visit)
            }
            Relation::Chain(direction, over) => self.along_chain(at, direction, over, &mut visit),
            Relation::Leaf(None) => (at + 1..end).filter(|&node| self.is_leaf(node)).any(visit),
            Relation::Leaf(Some(number)) => {
                // As in Tregex, a leaf is its own first leaf.
                let (Order { leaves, edges }, below) = (self.order(), at..end);
                let between = &leaves[edges[at].0 as usize..=edges[at].1 as usize];
                let own = between.iter().map(|&leaf| leaf as usize).filter(|it| below.contains(it));
                numbered(own, number).is_some_and(visit)
            }
            Relation::Itself => visit(at),
            Relation::ItselfOrChild => visit(at) || self.children(at).any(visit),
            Relation::Anywhere => (0..size).any(visit),
        }
    }

    /// Like [`Relatives::any`], in the order in which Tregex tries the nodes. That decides which of
    /// them a name is given to.
    pub fn any_in_order(
        &self,
        relation: Relation,
        at: usize,
        mut visit: impl FnMut(usize) -> bool,
    ) -> bool {
        match relation {
            // Tregex tries the farthest node first.
            Relation::Sister(_, false)
            | Relation::SisterBeside(_, false)
            | Relation::Chain(Direction::Along(_), _) => {
                let mut nodes = SmallVec::<[usize; 16]>::new();
                self.any(relation, at, |node| {
                    nodes.push(node);
                    false
                });
                nodes.into_iter().rev().any(visit)
            }
            // Tregex starts with the sisters of the highest ancestor, nearest first, and visits
            // each with all that is under it. Sisters on the other side can qualify only where
            // branches cross.
            Relation::Beside(side, false) => {
                let line: SmallVec<[usize; 32]> =
                    successors(Some(at), |&node| self.parent(node)).collect();
                let other = if side == Side::Left { Side::Right } else { Side::Left };
                let sides = &[side, other][..1 + usize::from(self.tree.is_crossing())];
                let sisters = line.into_iter().rev().flat_map(|node| {
                    sides
                        .iter()
                        .flat_map(move |&side| path(node, move |node| self.sister(node, side)))
                });
                let mut nodes = sisters.flat_map(|sister| sister..self.end(sister));
                nodes.any(|node| self.is_beside(at, node, side, false) && visit(node))
            }
            _ => self.any(relation, at, visit),
        }
    }

    fn along_chain(
        &self,
        at: usize,
        direction: Direction,
        over: usize,
        visit: &mut dyn FnMut(usize) -> bool,
    ) -> bool {
        let goes_on = |node: usize| self.labels.fits(over, self.tree.nodes[node].name);
        match direction {
            Direction::Down => {
                let next = |node: usize| if goes_on(node) { node + 1 } else { self.end(node) };
                let within = |node: usize| (node < self.end(at)).then_some(node);
                successors(within(at + 1), |&node| within(next(node))).any(visit)
            }
            Direction::Up => {
                path(at, |node| self.parent(node).filter(|_| node == at || goes_on(node)))
                    .any(visit)
            }
            Direction::Along(side) => {
                // The search is depth first. Of the nodes that are adjacent to a node, the highest
                // comes first.
                let (mut open, mut seen) = (self.touching(at, side), FxHashSet::default());
                open.reverse();
                while let Some(node) = open.pop() {
                    if !seen.insert(node) {
                        continue;
                    } else if visit(node) {
                        return true;
                    } else if goes_on(node) {
                        open.extend(self.touching(node, side).into_iter().rev());
                    }
                }
                false
            }
        }
    }

    #[inline]
    fn end(&self, at: usize) -> usize {
        at + self.tree.nodes[at].size()
    }

    fn is_leaf(&self, at: usize) -> bool {
        self.tree.nodes[at].size() == 1
    }

    #[inline]
    fn children(&self, at: usize) -> impl Iterator<Item = usize> {
        let end = self.end(at);
        let within = move |node: usize| (node < end).then_some(node);
        successors(within(at + 1), move |&child| within(self.end(child)))
    }

    /// The child that `link` selects. For [`Link::Any`] it is the first child.
    fn child(&self, at: usize, link: Link) -> Option<usize> {
        let first = self.children(at).next()?;
        match link {
            Link::Any => Some(first),
            Link::Only => (self.end(first) == self.end(at)).then_some(first),
            Link::Number(number @ 1..) => self.children(at).nth(number as usize - 1),
            Link::Number(number) => {
                let last = self.children(at).last();
                successors(last, |&node| self.sister(node, Side::Left))
                    .nth(number.unsigned_abs() - 1)
            }
            Link::Head => {
                let heads = self.heads.get_or_init(|| vec![OnceCell::new(); self.tree.nodes.len()]);
                *heads[at]
                    .get_or_init(|| Some(at + self.rules.head_child(self.tree.subtree(at), true)?))
            }
        }
    }

    /// The parent of `at`, if `at` is the child of it that `link` selects.
    fn parent_by(&self, at: usize, link: Link) -> Option<usize> {
        self.parent(at).filter(|&parent| match link {
            Link::Any => true,
            // Count sisters from this node, so that the children of a wide node do not each walk
            // over all the others.
            Link::Number(number) => {
                let side = if number > 0 { Side::Left } else { Side::Right };
                let sisters = path(at, |node| self.sister(node, side));
                sisters.take(number.unsigned_abs()).count() + 1 == number.unsigned_abs()
            }
            _ => self.child(parent, link) == Some(at),
        })
    }

    #[inline]
    fn parent(&self, at: usize) -> Option<usize> {
        Some(self.family()[at].parent as usize).filter(|&parent| parent != at)
    }

    #[inline]
    fn sister(&self, at: usize, side: Side) -> Option<usize> {
        match side {
            Side::Left => Some(self.family()[at].left_sister as usize).filter(|&left| left != at),
            Side::Right => Some(self.end(at))
                .filter(|&next| self.parent(at).is_some_and(|parent| next < self.end(parent))),
        }
    }

    fn is_beside(&self, at: usize, other: usize, side: Side, touching: bool) -> bool {
        let edges = &self.order().edges;
        let (left, right) = if side == Side::Right { (at, other) } else { (other, at) };
        if touching { edges[left].1 + 1 == edges[right].0 } else { edges[left].1 < edges[right].0 }
    }

    /// The nodes that begin right after `at`, or end right before it; the highest first.
    fn touching(&self, at: usize, side: Side) -> SmallVec<[usize; 8]> {
        let Order { leaves, edges } = self.order();
        let place = if side == Side::Right { edges[at].1 + 1 } else { edges[at].0.wrapping_sub(1) };
        let leaf = leaves.get(place as usize).map(|&leaf| leaf as usize);
        let upwards = successors(leaf, |&node| self.parent(node));
        let mut nodes: SmallVec<_> =
            upwards.take_while(|&node| self.is_beside(at, node, side, true)).collect();
        nodes.reverse();
        nodes
    }

    #[inline]
    fn family(&self) -> &[Family] {
        self.family.get_or_init(|| {
            let mut family = vec![Family { parent: 0, left_sister: 0 }; self.tree.nodes.len()];
            for parent in 0..family.len() {
                let mut left = parent + 1;
                for child in self.children(parent) {
                    family[child] = Family { parent: parent as u32, left_sister: left as u32 };
                    left = child;
                }
            }
            family
        })
    }

    fn order(&self) -> &Order {
        self.order.get_or_init(|| {
            let nodes = self.tree.nodes;
            let mut leaves: Vec<_> =
                (0..nodes.len() as u32).filter(|&node| self.is_leaf(node as usize)).collect();
            if self.tree.is_crossing() {
                // A childless node has no position, so it is placed just after the word before it.
                let mut latest = None;
                leaves.sort_by_cached_key(|&leaf| {
                    latest = nodes[leaf as usize].position().or(latest);
                    latest
                });
            }
            let mut edges = vec![(u32::MAX, 0); nodes.len()];
            for (place, &leaf) in (0..).zip(&leaves) {
                edges[leaf as usize] = (place, place);
            }
            for (node, family) in self.family().iter().enumerate().skip(1).rev() {
                let ((first, last), parent) = (edges[node], &mut edges[family.parent as usize]);
                *parent = (parent.0.min(first), parent.1.max(last));
            }
            Order { leaves, edges }
        })
    }
}

/// The nodes that repeating `step` reaches from `start`, without `start` itself.
fn path(start: usize, step: impl Fn(usize) -> Option<usize>) -> impl Iterator<Item = usize> {
    successors(step(start), move |&node| step(node))
}

/// An item by its number from 1, or back from -1.
fn numbered(mut items: impl DoubleEndedIterator<Item = usize>, number: isize) -> Option<usize> {
    let skipped = number.unsigned_abs() - 1;
    if number > 0 { items.nth(skipped) } else { items.nth_back(skipped) }
}
