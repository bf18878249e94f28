//! The depth-first search that grows fragments one node at a time, with all their matches.
//!
//! A *match* is a place in the treebank where the fragment so far fits. At each step the first
//! undecided node, in preorder, is either expanded by some production, which keeps the matches that
//! have it there, or left as a site, which keeps them all. Each such choice is a *branch*. So each
//! fragment is reached once, and its count is the number of its matches.
//!
//! For recurring fragments a branch lives only while two of its matches are a *witness* (see
//! `witness`). Some recurring fragment then lies below it, so the work follows the size of the
//! output, not the number of pairs of trees. Once a branch has at most 64 matches it is *masked*:
//! each match carries a bit mask of those with which it is a witness, and a step only updates it.
//!
//! The walk keeps two stacks. `branches` has the choices still to try, and `matches` has their
//! matches, one range for each branch and in the same order. The invariant: a branch's range holds
//! every place where its code fits, ordered by root node, each with its cursor on the next
//! undecided node. Taking a branch off the stack cuts `code` back to the length at which that
//! choice was made.

use std::sync::atomic::Ordering::Relaxed;

use super::productions::Production;
use super::query::{Kind, Size};
use super::schedule::{Schedule, Stretch};
use super::witness::{Columns, MAX_MASKED, Witness};
use crate::names::Id;
use crate::parallel::Job;
use crate::{Error, Result};

/// Matches handled between two looks at whether the job should stop.
const CHECK_EVERY: usize = 1 << 15;
/// Matches that a walk may hold, besides two for each node. Only a rule that repeats thousands of
/// levels deep comes near it.
const MAX_MATCHES: usize = 1 << 26;
const NONE: u32 = u32::MAX;

/// A complete fragment.
pub(super) struct Found<'a> {
    pub code: &'a [Production],
    pub size: Size,
    /// Its matches in the first treebank and in the second.
    pub counts: [u64; 2],
}

/// Takes a fragment, and says whether there is room for another.
pub(super) type Emit<'a> = &'a mut dyn FnMut(Found) -> Result<bool>;

/// One match of the fragment so far.
#[derive(Clone, Copy, Default)]
struct Match {
    /// The node that the next step decides.
    cursor: u32,
    /// Which match this is: its root node, or in a masked branch the number of its bit in the
    /// masks.
    key: u32,
    /// In a masked branch, the matches that make a witness with this one.
    partners: u64,
}

/// The nodes that are still to be decided, as a linked stack. On top are the last `left` children
/// of step number `parent`, which have `level` productions above them. Below them come those of
/// `Walk::after_subtree[parent]`.
#[derive(Clone, Copy)]
struct Undecided {
    level: u32,
    left: u32,
    parent: u32,
}

/// A step that is still to be taken.
#[derive(Clone, Copy)]
struct Branch {
    step: Production,
    /// The length of the code before the step.
    length: u32,
    /// The undecided nodes before the step, which decides the first of them.
    before: Undecided,
    /// The size after the step.
    size: Size,
    /// The matches after the step, as a range of the walk's matches.
    first: usize,
    end: usize,
    /// Whether the matches carry masks of their partners.
    masked: bool,
    stretch: Stretch,
}

/// The matches that have one production under their cursor.
struct Group {
    step: Production,
    count: u32,
    /// In a masked branch, the bits of these matches, and the union of their partners.
    members: u64,
    partners: u64,
    /// Where in `Walk::matches` its next match goes; 0 if the group is dropped.
    target: usize,
}

/// A search in progress. It runs tasks in rising order, and can pause inside one.
pub(super) struct Walk<'a> {
    schedule: &'a Schedule<'a>,
    max_matches: usize,
    /// The production whose fragments come once `branches` is empty.
    next_root: usize,
    /// The branches still to take, the next one last.
    branches: Vec<Branch>,
    /// The matches of those branches, as a stack in the same order.
    matches: Vec<Match>,
    /// The fragment so far.
    code: Vec<Production>,
    /// For each step of the code, what is undecided once its whole subtree is decided.
    after_subtree: Vec<Undecided>,
    /// Where the code has sites.
    sites: Vec<u32>,
    groups: Vec<Group>,
    /// For each production, the number of its group. All `NONE` between two groupings.
    group_of: Vec<u32>,
    /// For each match being grouped, its group and the end of the node under its cursor.
    seen: Vec<(u32, u32)>,
    witness: Witness,
    /// The matches handled since the last look at whether to stop.
    effort: usize,
}

impl<'a> Walk<'a> {
    /// A walk whose matches take at most `max_bytes`.
    pub fn new(schedule: &'a Schedule<'a>, max_bytes: usize) -> Self {
        Self {
            schedule,
            max_matches: MAX_MATCHES.min(max_bytes / (2 * size_of::<Match>())),
            next_root: 1,
            branches: Vec::new(),
            matches: Vec::new(),
            code: Vec::new(),
            after_subtree: Vec::new(),
            sites: Vec::new(),
            groups: Vec::new(),
            group_of: vec![NONE; schedule.index.productions().bound()],
            seen: Vec::new(),
            witness: Witness::new(),
            effort: 0,
        }
    }

    /// Runs a task until it is finished, which gives true, or until `emit` has no more room.
    pub fn run(&mut self, task: u64, emit: Emit, job: &Job) -> Result<bool> {
        let (from, to) = (task * self.schedule.task_width, (task + 1) * self.schedule.task_width);
        let is_past = |stretch: Stretch| stretch.start + stretch.width.max(1) <= from;
        loop {
            let Some(mut branch) = self.branches.pop() else {
                let Some(&[start, end]) = self.schedule.starts[self.next_root..].first_chunk()
                else {
                    return Ok(true);
                };
                if start >= to {
                    return Ok(true);
                }
                let stretch = self.schedule.stretch(start, end - start);
                if !is_past(stretch) {
                    self.push_root(Production::new(self.next_root), stretch);
                }
                self.next_root += 1;
                continue;
            };
            if branch.stretch.start >= to {
                self.branches.push(branch);
                return Ok(true);
            }
            let count = branch.end - branch.first;
            if is_past(branch.stretch) || count < self.schedule.floor.load(Relaxed) as usize {
                continue;
            }
            self.effort += count;
            if self.effort >= CHECK_EVERY {
                self.effort = 0;
                self.check(job)?;
            }
            let undecided = self.take_step(&branch);
            if self.schedule.kind != Kind::All
                && !branch.masked
                && !self.has_witness(&mut branch, job)?
            {
                continue;
            }
            if branch.masked && count == 2 {
                if !self.finish_pair(&mut branch, undecided) {
                    continue;
                }
            } else if undecided.left > 0 {
                self.branch_out(&branch, undecided);
                continue;
            }
            // If the branch begins before this task's stretch, an earlier task has listed it.
            if branch.stretch.start >= from && !emit(self.found(&branch))? {
                return Ok(false);
            }
        }
    }

    fn check(&self, job: &Job) -> Result<()> {
        if self.matches.len() > self.max_matches + 2 * self.schedule.index.size() {
            return Err(Error::Limit("these trees repeat one rule too deeply to search".into())
                .with_remedy("give max_depth", "give --max-depth"));
        }
        job.check()
    }

    /// Pushes the first branch of the fragments that are rooted in one production.
    fn push_root(&mut self, root: Production, stretch: Stretch) {
        let Schedule { index, limits, .. } = self.schedule;
        let size = Size::SEED.after(root, 0, index.productions());
        let nodes = index.occurrences(root);
        if nodes.len() < limits.min_count as usize || !size.within(limits.most) {
            return;
        }
        self.matches.clear();
        self.matches.extend(nodes.iter().map(|&key| Match { cursor: key + 1, key, partners: 0 }));
        let before = Undecided { level: 0, left: 1, parent: NONE };
        let (first, end, masked) = (0, nodes.len(), false);
        self.branches.push(Branch {
            step: root,
            length: 0,
            before,
            size,
            first,
            end,
            masked,
            stretch,
        });
    }

    /// Makes the code that of `branch`, and returns the nodes still undecided.
    #[inline(always)]
    fn take_step(&mut self, branch: &Branch) -> Undecided {
        let Branch { step, length, before, size, .. } = *branch;
        let is_site = step == Production::SITE;
        self.matches.truncate(branch.end);
        self.code.truncate(length as usize);
        self.after_subtree.truncate(length as usize);
        self.sites.truncate(size.sites as usize - usize::from(is_site));
        let rest = match self.after_subtree.get(before.parent as usize) {
            Some(&above) if before.left == 1 => above,
            _ => Undecided { left: before.left - 1, ..before },
        };
        self.code.push(step);
        self.after_subtree.push(rest);
        if is_site {
            self.sites.push(length);
        }
        match self.schedule.index.productions().arity(step) {
            0 => rest,
            left => Undecided { level: before.level + 1, left, parent: length },
        }
    }

    /// Whether a branch without masks has a witness. If its matches are few enough, they get masks.
    fn has_witness(&mut self, branch: &mut Branch, job: &Job) -> Result<bool> {
        let matches = &mut self.matches[branch.first..];
        let across = self.schedule.kind == Kind::Shared;
        let columns = Columns { index: self.schedule.index, sites: &self.sites, across };
        if matches.len() > MAX_MASKED {
            return self.witness.exists(columns, matches.len(), |each| matches[each].key, job);
        }
        let partners = &mut [0; MAX_MASKED][..matches.len()];
        let found = self.witness.partners(columns, |each| matches[each].key, partners);
        for (bit, each) in matches.iter_mut().enumerate() {
            (each.key, each.partners) = (bit as u32, partners[bit]);
        }
        branch.masked = true;
        Ok(found)
    }

    /// Two matches leave no choice: the fragment is what they have in common. Most branches end
    /// this way. False if the fragment is too large.
    #[inline]
    fn finish_pair(&mut self, branch: &mut Branch, mut undecided: Undecided) -> bool {
        let Schedule { index, limits, .. } = self.schedule;
        let (mut first, mut second) =
            (self.matches[branch.first].cursor, self.matches[branch.first + 1].cursor);
        while undecided.left > 0 {
            let (a, b) = (index.node(first), index.node(second));
            // A childless node ends where the next begins, so it needs no case of its own.
            (branch.step, first, second) = if a.production == b.production {
                (a.production, first + 1, second + 1)
            } else {
                (Production::SITE, a.end, b.end)
            };
            branch.size = branch.size.after(branch.step, undecided.level, index.productions());
            (branch.length, branch.before) = (branch.length + 1, undecided);
            undecided = self.take_step(branch);
        }
        self.effort += self.code.len();
        branch.size.within(limits.most)
    }

    /// The complete fragment of `branch`, with its matches counted for each treebank.
    fn found(&self, branch: &Branch) -> Found<'_> {
        let matches = &self.matches[branch.first..];
        // Matches stay in the order of their roots, and a cursor never passes the end of its tree.
        let boundary = self.schedule.index.boundary();
        let first = if boundary as usize == self.schedule.index.size() {
            matches.len()
        } else {
            matches.partition_point(|each| each.cursor <= boundary)
        };
        let counts = [first as u64, (matches.len() - first) as u64];
        Found { code: &self.code, size: branch.size, counts }
    }

    /// Groups the matches from `first` on by the production under their cursors, into `groups` and
    /// `seen`. Returns the union of their bits, which means something only in a masked branch.
    #[inline]
    fn group(&mut self, first: usize) -> u64 {
        let Self { groups, group_of, seen, .. } = self;
        let (index, matches) = (self.schedule.index, &self.matches[first..]);
        if seen.len() < matches.len() {
            seen.resize(matches.len(), (0, 0));
        }
        // These reads miss the cache. In a loop of their own, many are under way at once.
        for (each, seen) in matches.iter().zip(seen.iter_mut()) {
            let node = index.node(each.cursor);
            *seen = (node.production.0, node.end);
        }
        groups.clear();
        let mut everyone = 0;
        for (each, (production, _)) in matches.iter().zip(seen.iter_mut()) {
            let number = &mut group_of[*production as usize];
            if *number == NONE {
                *number = groups.len() as u32;
                let step = Production(*production);
                groups.push(Group { step, count: 0, members: 0, partners: 0, target: 0 });
            }
            let (group, bit) = (&mut groups[*number as usize], 1u64.wrapping_shl(each.key));
            group.count += 1;
            group.members |= bit;
            group.partners |= each.partners;
            everyone |= bit;
            *production = *number;
        }
        groups.iter().for_each(|group| group_of[group.step.index()] = NONE);
        everyone
    }

    /// Pushes every way to decide the next node. Each production gets a copy of its matches. The
    /// site keeps them all, so it is pushed first, comes out last, and takes over the parent's.
    fn branch_out(&mut self, parent: &Branch, before: Undecided) {
        let (productions, limits) = (&**self.schedule.index.productions(), self.schedule.limits);
        let everyone = self.group(parent.first);
        let stretch = Stretch { width: 0, ..parent.stretch };
        let template = Branch { length: parent.length + 1, before, stretch, ..*parent };
        let child = |step, first, end| {
            let size = parent.size.after(step, before.level, productions);
            size.within(limits.most).then_some(Branch { step, size, first, end, ..template })
        };

        // All matches have the same production here. With a site in its place no two would differ
        // there, so there would be no witness.
        if let [Group { step, .. }] = self.groups[..]
            && step != Production::SITE
            && self.schedule.kind != Kind::All
        {
            self.matches[parent.first..].iter_mut().for_each(|each| each.cursor += 1);
            let only = child(step, parent.first, parent.end);
            self.branches.extend(only.map(|only| Branch { stretch: parent.stretch, ..only }));
            return;
        }

        let site = child(Production::SITE, parent.first, parent.end);
        let bottom = self.branches.len();
        self.branches.extend(site);
        let mut top = parent.end;
        for group in self.groups.iter_mut().rev() {
            if group.step == Production::SITE {
                // Childless nodes share no production, so they stay partners.
                group.members = 0;
            } else if group.count >= limits.min_count
                && (!parent.masked || group.members & group.partners != 0)
                && let Some(branch) = child(group.step, top, top + group.count as usize)
            {
                (group.target, top) = (top, branch.end);
                self.branches.push(branch);
            }
        }

        self.matches.resize(top, Match::default());
        // At a site, matches with the same production stop being each other's partners.
        let mut partners = 0;
        for (at, &(number, end)) in (parent.first..parent.end).zip(&self.seen) {
            let (each, group) = (self.matches[at], &mut self.groups[number as usize]);
            if group.target != 0 {
                self.matches[group.target] = Match { cursor: each.cursor + 1, ..each };
                group.target += 1;
            }
            self.matches[at] =
                Match { cursor: end, partners: each.partners & !group.members, ..each };
            partners |= each.partners & !group.members;
        }
        if parent.masked && partners & everyone == 0 && site.is_some() {
            self.branches.remove(bottom);
        }
        if parent.stretch.width > 0 {
            self.share(parent.stretch, bottom);
        }
    }

    /// Divides a stretch among the branches from `bottom` up, in the order in which they come out.
    fn share(&mut self, stretch: Stretch, bottom: usize) {
        let count = |branch: &Branch| (branch.end - branch.first) as u64;
        let branches = &mut self.branches[bottom..];
        let unit = stretch.width / branches.iter().map(count).sum::<u64>().max(1);
        let mut start = stretch.start;
        for branch in branches.iter_mut().rev() {
            branch.stretch = self.schedule.stretch(start, unit * count(branch));
            start += unit * count(branch);
        }
    }
}
