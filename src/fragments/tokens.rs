//! The number of fragment occurrences, without listing any.
//!
//! Let t(n) be the number of fragments rooted at node n. Each labelled child is either a site or
//! the root of one of its own fragments, so t(n) = Π (1 + t(child)). A childless node has t = 0. An
//! array holds t for each node of one tree, and is filled from the last node back to the root.

use std::ops::{AddAssign, Range};

use num_bigint::BigUint;
use num_traits::{CheckedAdd, CheckedMul, One, Zero};
use rustc_hash::FxHashMap;

use super::index::Index;
use super::productions::Production;
use crate::Result;
use crate::parallel::Job;
use crate::tree::Name;

/// A count. Nearly all trees fit in `u128`; one that overflows is done again with big integers.
trait Count: Clone + Zero + One + CheckedAdd + CheckedMul {}

impl Count for u128 {}
impl Count for BigUint {}

/// t(`node`), from the values of its children. `counts` begins at node number `first`.
fn rooted_at<C: Count>(index: &Index, node: u32, first: u32, counts: &[C]) -> Option<C> {
    if index.node(node).production == Production::SITE {
        return Some(C::zero());
    }
    index.children(node).try_fold(C::one(), |product, child| {
        product.checked_mul(&counts[(child - first) as usize].checked_add(&C::one())?)
    })
}

/// The fragments rooted at each node of a tree; `None` on overflow.
fn by_node<C: Count>(index: &Index, nodes: Range<u32>) -> Option<Vec<C>> {
    let mut counts = vec![C::zero(); nodes.len()];
    for node in nodes.clone().rev() {
        counts[(node - nodes.start) as usize] = rooted_at(index, node, nodes.start, &counts)?;
    }
    Some(counts)
}

/// The number of fragment occurrences for each root label.
pub fn tokens_by_root(index: &Index, job: &Job) -> Result<FxHashMap<Name, BigUint>> {
    type Sums = FxHashMap<Name, BigUint>;
    fn add<C>(sums: &mut Sums, index: &Index, nodes: Range<u32>, counts: Vec<C>)
    where
        BigUint: AddAssign<C>,
    {
        for (production, count) in nodes.map(|node| index.node(node).production).zip(counts) {
            if production != Production::SITE {
                *sums.entry(index.productions().label(production)).or_default() += count;
            }
        }
    }
    let work = |_: &mut (), trees: Range<usize>| {
        let mut sums = Sums::default();
        for nodes in trees.map(|tree| index.nodes_of(tree)) {
            job.check()?;
            if let Some(counts) = by_node::<u128>(index, nodes.clone()) {
                add(&mut sums, index, nodes, counts);
            } else if let Some(counts) = by_node::<BigUint>(index, nodes.clone()) {
                add(&mut sums, index, nodes, counts);
            }
        }
        Ok(sums)
    };
    let mut totals = Sums::default();
    index.by_trees(
        job,
        || (),
        work,
        |sums| {
            sums.into_iter().for_each(|(label, sum)| *totals.entry(label).or_default() += sum);
            Ok(())
        },
    )?;
    Ok(totals)
}

/// The number of fragment occurrences of each depth, from depth 1 to the greatest.
pub fn tokens_by_depth(index: &Index, job: &Job) -> Result<Vec<BigUint>> {
    let work = |_: &mut (), trees: Range<usize>| {
        let mut sums = Vec::new();
        for nodes in trees.map(|tree| index.nodes_of(tree)) {
            if by_node::<u128>(index, nodes.clone()).is_some() {
                add_depths::<u128>(index, nodes, &mut sums, job)?;
            } else {
                add_depths::<BigUint>(index, nodes, &mut sums, job)?;
            }
        }
        Ok(sums)
    };
    let mut totals = Vec::new();
    index.by_trees(
        job,
        || (),
        work,
        |sums: Vec<BigUint>| {
            totals.resize(totals.len().max(sums.len()), BigUint::ZERO);
            totals.iter_mut().zip(sums).for_each(|(total, sum)| *total += sum);
            Ok(())
        },
    )?;
    Ok(totals)
}

/// Adds one tree's fragments to `sums`, by depth. After d rounds of the recurrence, starting from
/// zeros, `counts` has the fragments of depth d at most. So what round d adds has exactly that
/// depth.
fn add_depths<C>(index: &Index, nodes: Range<u32>, sums: &mut Vec<BigUint>, job: &Job) -> Result<()>
where
    C: Count + PartialEq + for<'a> std::ops::Sub<&'a C, Output = C>,
    BigUint: AddAssign<C>,
{
    let mut counts = vec![C::zero(); nodes.len()];
    let mut growing: Vec<_> = nodes.clone().collect();
    for round in 0.. {
        job.check()?;
        // Parents come first, so they see their children's counts from the round before.
        growing.retain(|&node| {
            let at = (node - nodes.start) as usize;
            let count = rooted_at(index, node, nodes.start, &counts).expect("the total fits");
            if count == counts[at] {
                return false;
            }
            sums.resize(sums.len().max(round + 1), BigUint::ZERO);
            sums[round] += count.clone() - &counts[at];
            counts[at] = count;
            true
        });
        if growing.is_empty() {
            break;
        }
    }
    Ok(())
}
