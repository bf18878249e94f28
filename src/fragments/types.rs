//! The number of distinct fragments, without listing any.
//!
//! A partly decided fragment leaves, at each of its matches, a *stack* of undecided subtrees. The
//! number of ways to finish it depends only on the set of those stacks: the top subtree is a site,
//! which pops every stack, or has some production, which keeps the stacks that have it there.
//! With U(S) for the ways to finish a set S of stacks:
//!
//! U(S) = U({rest of s : s in S}) + Σ over productions p of U({children of top, rest of s : top has
//! p})
//!
//! Equal subtrees and equal stacks share an id, and each set is solved once. The problem contains
//! counting the models of a monotone DNF formula, which is #P-hard, so the work has a budget.

use std::borrow::{Borrow, Cow};

use num_bigint::BigUint;
use num_traits::{One, ToPrimitive};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::index::Index;
use super::productions::Production;
use crate::memory::Meter;
use crate::names::Id;
use crate::parallel::Job;
use crate::rows::Rows;
use crate::tree::Name;
use crate::{Error, Result};

/// Multiplies in one machine word for as long as it can, which saves most allocations.
fn product(factors: impl Iterator<Item = impl Borrow<BigUint>>) -> BigUint {
    let (mut small, mut large) = (1u64, BigUint::one());
    for factor in factors {
        match factor.borrow().to_u64().and_then(|factor| small.checked_mul(factor)) {
            Some(grown) => small = grown,
            None => large *= factor.borrow(),
        }
    }
    large * small
}

/// The distinct subtrees of an index.
#[derive(Default)]
struct Subtrees {
    /// The production at the top of each.
    productions: Vec<Production>,
    /// The ids of each one's labelled children.
    children: Rows<u32>,
    /// The ways to decide each: as a site, or as any fragment rooted in it.
    ways: Vec<BigUint>,
}

impl Subtrees {
    fn new(index: &Index, job: &Job) -> Result<Self> {
        let mut subtrees = Self::default();
        let mut known = FxHashMap::<SmallVec<[u32; 4]>, u32>::default();
        let mut finished = Vec::new();
        for tree in 0..index.trees() {
            job.check()?;
            finished.clear();
            for production in index.nodes_of(tree).rev().map(|node| index.node(node).production) {
                let below = finished.len() - index.productions().arity(production) as usize;
                let key = [production.0].into_iter().chain(finished.drain(below..).rev()).collect();
                let add = |key: &SmallVec<_>| subtrees.add(production, &key[1..]);
                finished.push(*known.entry(key).or_insert_with_key(add));
            }
        }
        Ok(subtrees)
    }

    fn add(&mut self, production: Production, children: &[u32]) -> u32 {
        let rooted = product(children.iter().map(|&child| &self.ways[child as usize]));
        self.ways.push(rooted + u32::from(production != Production::SITE));
        self.children.push(children.iter().copied());
        self.productions.push(production);
        self.productions.len() as u32 - 1
    }

    /// The number of ways to finish a fragment that fit two stacks at once, given as pairs of their
    /// subtrees. Adds the work that this takes to `steps`.
    fn common_ways(&self, pairs: impl Iterator<Item = (u32, u32)>, steps: &mut u64) -> BigUint {
        enum Task {
            Compare(u32, u32),
            /// Multiplies the factors from this position on, which are those of one pair's
            /// children.
            Join(usize),
        }
        let compare = |(a, b)| Task::Compare(a, b);
        let mut tasks: SmallVec<[Task; 32]> = pairs.map(compare).collect();
        let mut factors = SmallVec::<[Cow<BigUint>; 16]>::new();
        while let Some(task) = tasks.pop() {
            *steps += 1;
            match task {
                Task::Join(first) => {
                    let expanded = product(factors.drain(first..));
                    factors.push(Cow::Owned(expanded + 1u32));
                }
                Task::Compare(a, b) => {
                    let (a, b) = (a as usize, b as usize);
                    if a == b {
                        factors.push(Cow::Borrowed(&self.ways[a]));
                    } else if self.productions[a] == self.productions[b] {
                        tasks.push(Task::Join(factors.len()));
                        let children = self.children[a].iter().zip(&self.children[b]);
                        tasks.extend(children.map(|(&a, &b)| Task::Compare(a, b)));
                    }
                }
            }
        }
        product(factors.into_iter())
    }
}

/// The stack without subtrees.
const EMPTY: u32 = 0;
/// The bytes that a stack and a solved set take in their hash tables, allowing for their growth.
const BYTES_A_STACK: usize = 56;
const BYTES_A_SET: usize = 192;

/// One call of U that is under way. The calls are kept in a list, since they may nest very deeply.
struct Frame {
    set: Vec<u32>,
    /// The sets whose counts are still to be added to `sum`.
    open: Vec<Vec<u32>>,
    /// The subtree that all stacks have on top, if they agree. Its ways then multiply the sum.
    factor: Option<u32>,
    sum: BigUint,
}

/// Counts the fragments rooted in one production.
struct Counter<'a> {
    subtrees: &'a Subtrees,
    /// Each stack as its top subtree and the stack below.
    stacks: Vec<(u32, u32)>,
    stack_ids: FxHashMap<(u32, u32), u32>,
    solved: FxHashMap<Vec<u32>, BigUint>,
    steps: u64,
}

impl<'a> Counter<'a> {
    fn new(subtrees: &'a Subtrees) -> Self {
        let (stack_ids, solved) = Default::default();
        Self { subtrees, stacks: vec![(0, EMPTY)], stack_ids, solved, steps: 0 }
    }

    /// The stack with a subtree's children on top of `below`.
    fn expanded(&mut self, subtree: u32, below: u32) -> u32 {
        let children = &self.subtrees.children[subtree as usize];
        self.steps += children.len() as u64;
        children.iter().rev().fold(below, |below, &top| {
            *self.stack_ids.entry((top, below)).or_insert_with(|| {
                self.stacks.push((top, below));
                self.stacks.len() as u32 - 1
            })
        })
    }

    fn items(&self, mut stack: u32) -> impl Iterator<Item = u32> {
        std::iter::from_fn(move || {
            let top;
            (top, stack) = (stack != EMPTY).then(|| self.stacks[stack as usize])?;
            Some(top)
        })
    }

    fn ways(&self, stack: u32, steps: &mut u64) -> BigUint {
        let items = self.items(stack).inspect(|_| *steps += 1);
        product(items.map(|subtree| &self.subtrees.ways[subtree as usize]))
    }

    /// U of a sorted set, if it was solved before or has only one or two stacks.
    fn known(&mut self, set: &[u32]) -> Option<BigUint> {
        let mut steps = set.len() as u64;
        let count = match *set {
            [only] => Some(self.ways(only, &mut steps)),
            [a, b] => {
                let both = self.subtrees.common_ways(self.items(a).zip(self.items(b)), &mut steps);
                Some(self.ways(a, &mut steps) + self.ways(b, &mut steps) - both)
            }
            _ => self.solved.get(set).cloned(),
        };
        self.steps += steps;
        count
    }

    /// Decides the top subtree of a set of stacks in every way.
    fn open(&mut self, set: Vec<u32>) -> Frame {
        let productions = &self.subtrees.productions;
        let mut cells: Vec<_> = set.iter().map(|&stack| self.stacks[stack as usize]).collect();
        let mut open = vec![cells.iter().map(|&(_, below)| below).collect()];
        let factor = Some(cells[0].0).filter(|&first| cells.iter().all(|&(top, _)| top == first));
        if factor.is_none() {
            let production = |&(top, _): &(u32, u32)| productions[top as usize];
            cells.retain(|cell| production(cell) != Production::SITE);
            cells.sort_unstable_by_key(production);
            for group in cells.chunk_by(|a, b| production(a) == production(b)) {
                open.push(group.iter().map(|&(top, below)| self.expanded(top, below)).collect());
            }
        }
        Frame { set, open, factor, sum: BigUint::ZERO }
    }

    /// The distinct fragments rooted in any of these subtrees, which have one production.
    fn count(mut self, roots: &[u32], budget: u64, job: &Job) -> Result<BigUint> {
        let all = roots.iter().map(|&root| self.expanded(root, EMPTY)).collect();
        let mut frame =
            Frame { set: Vec::new(), open: vec![all], factor: None, sum: BigUint::ZERO };
        let mut waiting = Vec::new();
        let (mut meter, mut set_bytes) = (Meter::new("counting distinct fragments"), 0);
        loop {
            if let Some(mut set) = frame.open.pop() {
                set.sort_unstable();
                set.dedup();
                if let Some(count) = self.known(&set) {
                    frame.sum += count;
                    continue;
                }
                job.check()?;
                set_bytes += size_of_val(&set[..]) + BYTES_A_SET;
                meter.reach((set_bytes + self.stacks.len() * BYTES_A_STACK) * job.threads())?;
                waiting.push(std::mem::replace(&mut frame, self.open(set)));
                if self.steps > budget {
                    let message = format!(
                        "counting distinct fragments ran out of its budget of {budget} steps for \
                         one rule"
                    );
                    return Err(Error::Limit(message).with_remedy(
                        "raise budget, or count occurrences, which needs none",
                        "raise --budget, or use --count, which needs none",
                    ));
                }
                continue;
            }
            let Some(parent) = waiting.pop() else { return Ok(frame.sum) };
            let Frame { set, factor, mut sum, .. } = std::mem::replace(&mut frame, parent);
            if let Some(subtree) = factor {
                sum *= &self.subtrees.ways[subtree as usize];
            }
            frame.sum += &sum;
            self.solved.insert(set, sum);
        }
    }
}

/// The number of distinct fragments for each root label. No one root production may take more than
/// `budget` steps, each of which holds a few bytes. Progress is in trees.
pub fn types_by_root(index: &Index, budget: u64, job: &Job) -> Result<FxHashMap<Name, BigUint>> {
    const RUN: usize = 8;
    // Stack ids are 32 bits wide, and a step makes one at most.
    let budget = budget.min(1 << 31);
    let subtrees = Subtrees::new(index, job)?;
    let productions = index.productions();
    let owners = subtrees.productions.iter().zip(0..).map(|(owner, id)| (owner.index(), id));
    let roots = Rows::grouped(productions.bound(), owners);
    let all: Vec<_> = productions.iter().collect();
    let runs: Vec<_> = all.chunks(RUN).collect();
    let work = |_: &mut (), run: usize| {
        let count = |&root: &Production| {
            Ok((root, Counter::new(&subtrees).count(&roots[root.index()], budget, job)?))
        };
        runs[run].iter().map(count).collect::<Result<Vec<_>>>()
    };
    let mut totals = FxHashMap::<Name, BigUint>::default();
    let (mut nodes_done, mut trees_done) = (0, 0);
    job.stream(
        runs.len(),
        runs.len(),
        || (),
        work,
        |counts| {
            for (root, count) in counts {
                *totals.entry(productions.label(root)).or_default() += count;
                nodes_done += index.occurrences(root).len() as u64;
            }
            let share = nodes_done * index.trees() as u64 / index.size() as u64;
            job.advance(share - std::mem::replace(&mut trees_done, share));
            Ok(())
        },
    )?;
    Ok(totals)
}
