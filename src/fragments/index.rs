//! Treebanks as one array of productions.
//!
//! `nodes` has every labelled node of every tree in preorder. A node's first labelled child is the
//! next node, and its next sibling is at its `end`. `sorted` has the same nodes' numbers, grouped
//! by production: a search starts from the occurrences of one production.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashSet;

use super::productions::{Child, Production, Productions};
use crate::names::Id;
use crate::parallel::{Job, lock};
use crate::simd::prefer_huge_pages;
use crate::tree::TreeRef;
use crate::{Error, Result, Treebank, memory};

/// Node numbers stay below this. A number with all its bits flipped is then larger than any id, so
/// it serves as a value that equals no other.
const MAX_NODES: usize = 1 << 31;
/// The fewest trees worth a thread of their own.
const MIN_SHARE: usize = 512;

/// The fields of an [`IndexNode`]. An array of plain integers can be allocated as zeroed pages,
/// which the threads that fill it are then the first to touch.
type Packed = [u32; 4];

/// A labelled node of an [`Index`]. Its first labelled child is the next node.
#[derive(Clone, Copy, Debug)]
pub struct IndexNode {
    /// The node's label and children.
    pub production: Production,
    /// The number of the first node after this one's subtree.
    pub end: u32,
    /// The number of the node's tree.
    pub tree: u32,
    /// Equal for nodes that are the same child of the same production; a root's equals no other.
    pub context: u32,
}

/// The labelled nodes of some treebanks in preorder, end to end.
#[derive(Debug)]
pub struct Index {
    productions: Arc<Productions>,
    nodes: Vec<Packed>,
    /// The first node of each tree, and the number of nodes.
    roots: Vec<u32>,
    /// The number of trees in the first of two treebanks that are compared; otherwise of all trees.
    first_trees: usize,
    /// The numbers of all nodes, sorted by production.
    sorted: Vec<u32>,
    /// Where in `sorted` each production's nodes begin.
    starts: Vec<u32>,
}

/// Consecutive trees of one treebank, which one thread indexes.
struct Share<'a> {
    bank: &'a Treebank,
    trees: Range<usize>,
    /// The number of its first tree among those of all treebanks.
    first_tree: usize,
}

impl<'a> Share<'a> {
    fn iter(&self) -> impl Iterator<Item = TreeRef<'a>> {
        self.trees.clone().map(|tree| self.bank.get(tree))
    }
}

/// What becomes of one of a share's own productions in the whole index.
#[derive(Clone, Copy)]
struct Renumbered {
    production: Production,
    /// Where in `Index::sorted` the share's next node with this production goes.
    next: u32,
}

impl Index {
    /// Indexes the trees of one or more treebanks as one. The first one's [`crate::tree::Name`]s
    /// keep their numbers.
    pub fn new(banks: &[&Treebank], job: &Job) -> Result<Self> {
        let shares = shares(banks, job.threads());
        let roots = roots(&shares, job)?;
        let size = roots[roots.len() - 1] as usize;
        memory::require(size * (size_of::<Packed>() + 4), "the index of these trees")?;
        let mut nodes: Vec<Packed> = vec![Packed::default(); size];
        prefer_huge_pages(&mut nodes);
        let mut rest = nodes.as_mut_slice();
        let start = |share: &Share| roots[share.first_tree];
        let mut own_nodes = Vec::new();
        for share in &shares {
            let size = roots[share.first_tree + share.trees.len()] - start(share);
            let own = rest.split_off_mut(..size as usize).expect("nodes were counted");
            own_nodes.push(Mutex::new(own));
        }

        // Each share numbers its own productions. Merging them in order numbers all productions by
        // their first occurrence, however the trees were shared out.
        let mut productions: Option<Productions> = None;
        let mut merged: Vec<Vec<Renumbered>> = Vec::new();
        job.stream(
            shares.len(),
            2,
            || (),
            |(), at| read(&shares[at], start(&shares[at]), &mut lock(&own_nodes[at]), job),
            |(own, counts)| {
                let ids = (0..own.bound()).map(Production::new);
                let ids: Vec<_> = match &mut productions {
                    Some(all) => ids.map(|id| all.adopt(&own, id)).collect(),
                    None => ids.collect(),
                };
                productions.get_or_insert(own);
                // For now, `next` holds the number of nodes.
                let counted = ids.into_iter().zip(counts);
                merged.push(
                    counted.map(|(production, next)| Renumbered { production, next }).collect(),
                );
                Ok(())
            },
        )?;
        let productions = productions.unwrap_or_else(|| Productions::new(Arc::default()));

        // A counting sort, in which each share has its own stretch of each production's nodes.
        let mut starts = vec![0; productions.bound() + 1];
        merged.iter().flatten().for_each(|own| starts[own.production.index() + 1] += own.next);
        (0..productions.bound()).for_each(|id| starts[id + 1] += starts[id]);
        let mut free = starts.clone();
        for own in merged.iter_mut().flatten() {
            let (count, free) = (own.next, &mut free[own.production.index()]);
            (own.next, *free) = (*free, *free + count);
        }
        let mut sorted = vec![0; size];
        prefer_huge_pages(&mut sorted);
        let sorted: Vec<_> = sorted.into_iter().map(AtomicU32::new).collect();
        let finish = |(): &mut (), at: usize| {
            let (nodes, first) = (&mut lock(&own_nodes[at]), start(&shares[at]));
            renumber(nodes, first, merged[at].clone(), &productions, &sorted);
            Ok(())
        };
        job.map(shares.len(), || (), finish)?;
        drop(own_nodes);
        let sorted = sorted.into_iter().map(AtomicU32::into_inner).collect();
        let (productions, first_trees) = (Arc::new(productions), roots.len() - 1);
        Ok(Self { productions, nodes, roots, first_trees, sorted, starts })
    }

    /// Indexes two treebanks that are to be compared. Each is given as its consecutive blocks.
    pub fn of_two(first: &[&Treebank], second: &[&Treebank], job: &Job) -> Result<Self> {
        let first_trees = first.iter().map(|bank| bank.len()).sum();
        Ok(Self { first_trees, ..Self::new(&[first, second].concat(), job)? })
    }

    /// The productions of all nodes.
    pub fn productions(&self) -> &Arc<Productions> {
        &self.productions
    }

    /// The number of trees.
    pub fn trees(&self) -> usize {
        self.roots.len() - 1
    }

    /// The number of labelled nodes.
    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    /// The nodes of a tree, its root first.
    pub fn nodes_of(&self, tree: usize) -> Range<u32> {
        self.roots[tree]..self.roots[tree + 1]
    }

    /// The root of a tree. For the number of trees, it is the number of nodes.
    pub fn first_node(&self, tree: usize) -> u32 {
        self.roots[tree]
    }

    /// Node number `at`.
    #[inline(always)]
    pub fn node(&self, at: u32) -> IndexNode {
        let [production, end, tree, context] = self.nodes[at as usize];
        IndexNode { production: Production(production), end, tree, context }
    }

    /// The labelled children of a node.
    #[inline]
    pub fn children(&self, at: u32) -> impl Iterator<Item = u32> {
        let end = self.node(at).end;
        let within = move |child: u32| (child < end).then_some(child);
        std::iter::successors(within(at + 1), move |&child| within(self.node(child).end))
    }

    /// The nodes that have this production, in order.
    pub fn occurrences(&self, production: Production) -> &[u32] {
        let at = production.index();
        &self.sorted[self.starts[at] as usize..self.starts[at + 1] as usize]
    }

    /// The number of nodes in the first treebank.
    pub(super) fn boundary(&self) -> u32 {
        self.roots[self.first_trees]
    }

    /// Runs `work` on runs of trees and hands the results to `sink`, in order. Trees are progress.
    pub(super) fn by_trees<S, R: Send>(
        &self,
        job: &Job,
        scratch: impl Fn() -> S + Sync,
        work: impl Fn(&mut S, Range<usize>) -> Result<R> + Sync,
        sink: impl FnMut(R) -> Result<()>,
    ) -> Result<()> {
        const RUN: usize = 128;
        let run = |scratch: &mut S, at: usize| {
            let trees = at * RUN..self.trees().min((at + 1) * RUN);
            job.advance(trees.len() as u64);
            work(scratch, trees)
        };
        job.stream(self.trees().div_ceil(RUN), 4, scratch, run, sink)
    }
}

/// The trees of `bank` that repeat no earlier one.
pub fn unique_trees(bank: &Treebank) -> Treebank {
    let mut seen = FxHashSet::default();
    bank.select((0..bank.len()).filter(|&tree| seen.insert(bank.get(tree).nodes)))
}

fn shares<'a>(banks: &[&'a Treebank], threads: usize) -> Vec<Share<'a>> {
    let trees: usize = banks.iter().map(|bank| bank.len()).sum();
    let size = trees.div_ceil(threads).max(MIN_SHARE);
    let (mut shares, mut before) = (Vec::new(), 0);
    for &bank in banks {
        // An empty first treebank still gives the index its names.
        for first in (0..bank.len().max(1)).step_by(size) {
            let trees = first..bank.len().min(first + size);
            shares.push(Share { bank, trees, first_tree: before + first });
        }
        before += bank.len();
    }
    shares
}

/// The number of each tree's root among all labelled nodes, and then the number of those nodes.
fn roots(shares: &[Share], job: &Job) -> Result<Vec<u32>> {
    let labelled = |tree: TreeRef| tree.nodes.iter().filter(|node| !node.is_word()).count();
    let sizes = job.map(
        shares.len(),
        || (),
        |(), at| Ok(shares[at].iter().map(labelled).collect::<Vec<_>>()),
    )?;
    let (mut roots, mut total) = (vec![0], 0);
    for size in sizes.into_iter().flatten() {
        total += size;
        roots.push(total as u32);
    }
    if total >= MAX_NODES {
        return Err(Error::Limit(format!(
            "these trees have {total} nodes, and one index holds at most {MAX_NODES}"
        )));
    }
    Ok(roots)
}

/// Fills in a share's nodes, the first of which has the number `first`, all but their contexts.
/// Returns the share's own productions, and the number of nodes that have each.
fn read(
    share: &Share,
    first: u32,
    nodes: &mut [Packed],
    job: &Job,
) -> Result<(Productions, Vec<u32>)> {
    let mut productions = Productions::new(share.bank.names().clone());
    let (mut numbers, mut symbols, mut counts) = (Vec::new(), Vec::new(), vec![0]);
    let mut next = first;
    for (offset, tree) in share.iter().enumerate() {
        if offset % 256 == 0 {
            job.check()?;
        }
        // For each entry of the tree, words included, the number of the next labelled node.
        numbers.clear();
        numbers.extend(tree.nodes.iter().map(|node| {
            next += u32::from(!node.is_word());
            next - u32::from(!node.is_word())
        }));
        numbers.push(next);
        let number = (share.first_tree + offset) as u32;
        for (at, node) in tree.nodes.iter().enumerate().filter(|(_, node)| !node.is_word()) {
            symbols.clear();
            symbols.push(Child::new(node.name, false));
            let mut child = at + 1;
            while child < at + node.size() {
                symbols.push(Child::new(tree.nodes[child].name, tree.nodes[child].is_word()));
                child += tree.nodes[child].size();
            }
            let production = productions.intern(&symbols);
            counts.resize(productions.bound(), 0);
            counts[production.index()] += 1;
            // The context is that of a root. `renumber` replaces it in every node that has a
            // parent.
            nodes[(numbers[at] - first) as usize] =
                [production.0, numbers[at + node.size()], number, !number];
        }
    }
    Ok((productions, counts))
}

/// Gives a share's nodes their final productions and their contexts, and enters them in `sorted`.
fn renumber(
    nodes: &mut [Packed],
    first: u32,
    mut renumbered: Vec<Renumbered>,
    all: &Productions,
    sorted: &[AtomicU32],
) {
    for at in 0..nodes.len() {
        let [own, end, ..] = nodes[at];
        let Renumbered { production, next } = &mut renumbered[own as usize];
        nodes[at][0] = production.0;
        sorted[*next as usize].store(first + at as u32, Relaxed);
        *next += 1;
        let (mut child, mut next_context) = (at + 1, all.first_context(*production));
        while child < (end - first) as usize {
            let [_, end, _, context] = &mut nodes[child];
            *context = next_context;
            (child, next_context) = ((*end - first) as usize, next_context + 1);
        }
    }
}
