//! Where given fragments occur.
//!
//! The fragments' codes form a trie, whose edges are productions and sites. A match in progress is
//! a cursor into the index: an edge with the production under the cursor moves it to `cursor + 1`,
//! and an edge with a site moves it past the subtree, to `end[cursor]`.
//!
//! The trie is searched depth first, with all the matches of a state at once. That reads each
//! state once, and not once for each match. The invariant: when an edge is taken, its matches are
//! exactly the nodes at which the code up to that edge fits, in the order of the index.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::index::Index;
use super::productions::Production;
use super::table::Table;
use crate::memory::Meter;
use crate::names::Id;
use crate::parallel::Job;
use crate::rows::Rows;
use crate::{Error, Result};

/// An edge of the trie, known by where it leads: the number of a state, or [`COMPLETE`] with a row.
type Edge = u32;

/// Marks an edge that completes a fragment, whose row is in the other bits. No code begins
/// another, so such an edge leads nowhere else.
const COMPLETE: Edge = 1 << 31;
/// Stands for a missing edge. It is the number of the trie's root, to which no edge leads.
const NO_EDGE: Edge = 0;
const NO_GROUP: u32 = u32::MAX;
/// A thread's task is some root productions that together have about this many nodes.
const NODES_A_TASK: usize = 1 << 14;
/// Matches handled between two looks at whether the job should stop.
const CHECK_EVERY: usize = 1 << 16;

/// A state of the trie, with the edges that leave it.
#[derive(Clone, Copy, Debug, Default)]
struct State {
    /// The edge that leaves the next node as a site.
    site: Edge,
    /// One production that may expand the next node, and its edge. Most states have no other.
    step: Production,
    next: Edge,
    /// Whether further productions have edges, which are in `Matcher::more_edges`.
    has_more: bool,
}

/// A place where the code up to some edge fits.
#[derive(Clone, Copy, Default)]
struct Match {
    /// The node that the code's first production matched.
    root: u32,
    /// The node that the next step decides.
    cursor: u32,
}

/// How often one edge of the trie was taken in an index, and where first.
#[derive(Clone, Copy, Debug)]
pub struct EdgeUse {
    /// The fragment's row if the edge completes one. Other edges have the numbers after the rows.
    pub number: u32,
    /// The number of its matches.
    pub count: u32,
    /// The root node of its first match.
    pub first_root: u32,
}

/// The fragments of a table, ready to be looked up in any treebank.
#[derive(Debug)]
pub struct Matcher {
    table: Table,
    states: Vec<State>,
    more_edges: FxHashMap<(u32, Production), Edge>,
    /// For a fragment that the table lists more than once, the nearest earlier row that has it.
    earlier_copies: FxHashMap<u32, u32>,
}

impl Matcher {
    /// Builds the trie of the fragments of `table`.
    pub fn new(table: &Table, job: &Job) -> Result<Self> {
        let mut states = vec![State::default()];
        let (mut more_edges, mut earlier_copies) = (FxHashMap::default(), FxHashMap::default());
        let mut meter = Meter::new("looking up so many fragments");
        for row in 0..table.len() {
            if row % 4096 == 0 {
                job.check()?;
                meter.reach(3 * size_of::<State>() * (states.len() + more_edges.len()))?;
            }
            let (code, mut at) = (table.code(row), 0);
            if (states.len() + code.len()).max(row) >= COMPLETE as usize {
                return Err(Error::Limit("too many fragments to look up at once".into()));
            }
            for (taken, &step) in code.iter().enumerate() {
                let fresh = states.len() as u32;
                let state = &mut states[at as usize];
                let edge = if step == Production::SITE {
                    &mut state.site
                } else if state.next == NO_EDGE || state.step == step {
                    state.step = step;
                    &mut state.next
                } else {
                    state.has_more = true;
                    more_edges.entry((at, step)).or_insert(NO_EDGE)
                };
                if taken + 1 == code.len() {
                    let earlier = std::mem::replace(edge, COMPLETE | row as u32);
                    if earlier != NO_EDGE {
                        earlier_copies.insert(row as u32, earlier ^ COMPLETE);
                    }
                } else if *edge == NO_EDGE {
                    (*edge, at) = (fresh, fresh);
                    states.push(State::default());
                } else {
                    at = *edge;
                }
            }
        }
        Ok(Self { table: table.clone(), states, more_edges, earlier_copies })
    }

    /// For each production of `index`, its id in the table; a site if the table lacks it.
    pub fn translation(&self, index: &Index) -> Vec<Production> {
        self.table.productions().translation(index.productions())
    }

    /// Appends to `rows` the fragments that match at one node of `index`, whose
    /// [`Matcher::translation`] is `ids`.
    pub fn matches_at(&self, index: &Index, ids: &[Production], node: u32, rows: &mut Vec<u32>) {
        self.follow_one(index, ids, 0, node, |edge| rows.extend(self.rows(edge)));
    }

    /// For each document, the fragments in it with their counts, by rising row. A document is a
    /// run of trees, and `ends` has the number of the tree after each. The last is `index.trees()`.
    pub fn matrix(&self, index: &Index, ends: &[usize], job: &Job) -> Result<Rows<(u32, u32)>> {
        let mut documents = Vec::with_capacity(index.trees());
        for (document, &end) in ends.iter().enumerate() {
            documents.resize(end, document as u32);
        }
        let node_ends: Vec<_> = ends.iter().map(|&end| index.first_node(end)).collect();
        let mut entries = self.search(index, job, |edge, matches, entries| {
            for row in self.rows(edge) {
                let mut rest = matches;
                while let Some(first) = rest.first() {
                    let document = documents[index.node(first.root).tree as usize];
                    let end = node_ends[document as usize];
                    let count = rest.iter().take_while(|each| each.root < end).count();
                    entries.push((row, document, count as u32));
                    rest = &rest[count..];
                }
            }
        })?;
        entries.sort_by_key(|&(row, ..)| row);
        let cells = entries.into_iter().map(|(row, at, count)| (at as usize, (row, count)));
        Ok(Rows::grouped(ends.len(), cells))
    }

    /// For each fragment, the tree of each of its occurrences, in rising order.
    pub fn occurrences(&self, index: &Index, job: &Job) -> Result<Rows<u32>> {
        let pairs = self.search(index, job, |edge, matches, pairs| {
            for row in self.rows(edge) {
                pairs.extend(matches.iter().map(|each| (row, index.node(each.root).tree)));
            }
        })?;
        Ok(Rows::grouped(self.table.len(), pairs.into_iter().map(|(row, at)| (row as usize, at))))
    }

    /// One more than the highest [`EdgeUse::number`].
    pub fn edge_bound(&self) -> usize {
        self.table.len() + self.states.len()
    }

    /// The edges that have matches in `index`. The table must list no fragment twice.
    pub fn edge_uses(&self, index: &Index, job: &Job) -> Result<Vec<EdgeUse>> {
        self.search(index, job, |edge, matches, uses| {
            let (count, first_root) = (matches.len() as u32, matches[0].root);
            uses.push(EdgeUse { number: self.number(edge), count, first_root });
        })
    }

    /// Sorts `rows` into the order in which one search of a whole treebank would list them.
    /// `first_matches` has, by [`EdgeUse::number`], where in that treebank each edge first fits.
    ///
    /// A search tries the productions for a node in the order of their first matches, and the site
    /// last. So two fragments are ordered by the first step at which their codes differ.
    pub fn sort_as_found(&self, rows: &mut [usize], first_matches: &[i64]) {
        rows.sort_by_cached_key(|&row| {
            let mut at = 0;
            let key = |&step: &Production| {
                if step == Production::SITE {
                    at = self.states[at as usize].site;
                    return i64::MAX;
                }
                at = self.expansion(at, step);
                first_matches[self.number(at) as usize]
            };
            self.table.code(row).iter().map(key).collect::<Box<[_]>>()
        });
    }

    fn number(&self, edge: Edge) -> u32 {
        if edge & COMPLETE == 0 { self.table.len() as u32 + edge } else { edge ^ COMPLETE }
    }

    /// The rows of the fragment that `edge` completes, if it completes one.
    #[inline]
    fn rows(&self, edge: Edge) -> impl Iterator<Item = u32> {
        let last = (edge & COMPLETE != 0).then_some(edge ^ COMPLETE);
        std::iter::successors(last, |row| self.earlier_copies.get(row).copied())
    }

    /// The edge by which `step` expands the next node in state number `at`, or [`NO_EDGE`].
    #[inline(always)]
    fn expansion(&self, at: u32, step: Production) -> Edge {
        let state = self.states[at as usize];
        if step == state.step {
            state.next
        } else if state.has_more && step != Production::SITE {
            self.more_edges.get(&(at, step)).copied().unwrap_or(NO_EDGE)
        } else {
            NO_EDGE
        }
    }

    /// Calls `visit` with every edge that one match can take from state number `at` on.
    #[inline]
    fn follow_one(
        &self,
        index: &Index,
        ids: &[Production],
        at: u32,
        cursor: u32,
        mut visit: impl FnMut(Edge),
    ) {
        let mut open = SmallVec::<[(u32, u32); 32]>::from_elem((at, cursor), 1);
        while let Some((at, cursor)) = open.pop() {
            let node = index.node(cursor);
            let expansion = self.expansion(at, ids[node.production.index()]);
            let site = self.states[at as usize].site;
            for (edge, cursor) in [(site, node.end), (expansion, cursor + 1)] {
                if edge != NO_EDGE {
                    visit(edge);
                    open.extend((edge & COMPLETE == 0).then_some((edge, cursor)));
                }
            }
        }
    }

    /// Calls `visit` once for each edge that has matches, and returns all that it appends.
    fn search<T: Send>(
        &self,
        index: &Index,
        job: &Job,
        visit: impl Fn(Edge, &[Match], &mut Vec<T>) + Sync,
    ) -> Result<Vec<T>> {
        let ids = self.translation(index);
        let first_edge = |root: Production| (self.expansion(0, ids[root.index()]), root);
        let mut roots: Vec<_> = index.productions().iter().map(first_edge).collect();
        roots.retain(|&(edge, _)| edge != NO_EDGE);
        // Two productions of the index share an edge if one has `(` where the other has `-LRB-`.
        roots.sort_unstable();
        let mut nodes = 0;
        let tasks: Vec<_> = roots
            .chunk_by(|&(edge, root), &(next_edge, _)| {
                nodes += index.occurrences(root).len();
                let is_full = nodes >= NODES_A_TASK && edge != next_edge;
                nodes *= usize::from(!is_full);
                !is_full
            })
            .collect();
        let work = |descent: &mut Descent, task: usize| {
            let mut found = Vec::new();
            for alike in tasks[task].chunk_by(|a, b| a.0 == b.0) {
                let nodes = alike.iter().flat_map(|&(_, root)| index.occurrences(root));
                descent.matches.clear();
                descent.matches.extend(nodes.map(|&root| Match { root, cursor: root + 1 }));
                if alike.len() > 1 {
                    descent.matches.sort_by_key(|each| each.root);
                }
                descent.run(alike[0].0, job, &visit, &mut found)?;
            }
            Ok(found)
        };
        let (mut all, mut meter) = (Vec::new(), Meter::new(OCCURRENCES));
        let scratch = || Descent::new(self, index, &ids);
        job.stream(tasks.len(), 16, scratch, work, |found| {
            meter.add(COPIES * size_of_val(&found[..]))?;
            all.extend(found);
            Ok(())
        })?;
        Ok(all)
    }
}

const OCCURRENCES: &str = "the occurrences of these fragments";
/// A list of results doubles as it grows, and is then sorted and converted.
const COPIES: usize = 5;

/// The matches that have one production under their cursor.
struct Group {
    step: Production,
    count: usize,
    /// Where in `Descent::matches` its next match goes; 0 if no edge has its production.
    target: usize,
}

/// One thread's search of the trie.
struct Descent<'a> {
    matcher: &'a Matcher,
    index: &'a Index,
    ids: &'a [Production],
    /// The edges still to take, the next one last, each with its range of `matches`.
    edges: Vec<(Edge, usize, usize)>,
    /// The matches of those edges, as a stack in the same order.
    matches: Vec<Match>,
    groups: Vec<Group>,
    /// For each production of the table, the number of its group. All `NO_GROUP` between states.
    group_of: Vec<u32>,
    /// For each match of the present state, its group and the end of the node under its cursor.
    seen: Vec<(u32, u32)>,
    /// The matches handled since the last look at whether to stop.
    effort: usize,
}

impl<'a> Descent<'a> {
    fn new(matcher: &'a Matcher, index: &'a Index, ids: &'a [Production]) -> Self {
        let group_of = vec![NO_GROUP; matcher.table.productions().bound()];
        let (edges, matches, groups, seen) = Default::default();
        Self { matcher, index, ids, edges, matches, groups, group_of, seen, effort: 0 }
    }

    /// Visits `first_edge`, whose matches are all of `self.matches`, and every edge below it.
    fn run<T>(
        &mut self,
        first_edge: Edge,
        job: &Job,
        visit: &impl Fn(Edge, &[Match], &mut Vec<T>),
        found: &mut Vec<T>,
    ) -> Result<()> {
        let mut meter = Meter::new(OCCURRENCES);
        self.edges.push((first_edge, 0, self.matches.len()));
        while let Some((edge, first, end)) = self.edges.pop() {
            self.matches.truncate(end);
            self.effort += end - first;
            if self.effort >= CHECK_EVERY {
                self.effort = 0;
                job.check()?;
                meter.reach(2 * (size_of_val(&self.matches[..]) + size_of_val(&found[..])))?;
            }
            visit(edge, &self.matches[first..], found);
            match self.matches[first..] {
                _ if edge & COMPLETE != 0 => {}
                // A single match needs no grouping.
                [only] => {
                    self.matcher.follow_one(self.index, self.ids, edge, only.cursor, |edge| {
                        visit(edge, &[only], found);
                    })
                }
                _ => self.branch_out(edge, first),
            }
        }
        Ok(())
    }

    /// Pushes the edges of state number `at` that the matches from `first` on can take. Each
    /// production gets a copy of its matches, and the site takes over the state's own.
    fn branch_out(&mut self, at: u32, first: usize) {
        let Self { matcher, index, ids, edges, matches, groups, group_of, seen, .. } = self;
        let (state, end) = (matcher.states[at as usize], matches.len());
        if state.site != NO_EDGE {
            edges.push((state.site, first, end));
        }
        if !state.has_more {
            for place in first..end {
                let each = matches[place];
                let node = index.node(each.cursor);
                matches[place].cursor = node.end;
                if state.next != NO_EDGE && ids[node.production.index()] == state.step {
                    matches.push(Match { cursor: each.cursor + 1, ..each });
                }
            }
            edges.extend((matches.len() > end).then_some((state.next, end, matches.len())));
            return;
        }

        // These reads miss the cache. In a loop of their own, many are under way at once.
        let nodes = matches[first..].iter().map(|each| index.node(each.cursor));
        seen.clear();
        seen.extend(nodes.map(|node| (ids[node.production.index()].0, node.end)));
        groups.clear();
        for (step, _) in seen.iter_mut() {
            let number = &mut group_of[*step as usize];
            if *number == NO_GROUP {
                *number = groups.len() as u32;
                groups.push(Group { step: Production(*step), count: 0, target: 0 });
            }
            groups[*number as usize].count += 1;
            *step = *number;
        }
        let mut top = end;
        for group in groups.iter_mut() {
            group_of[group.step.index()] = NO_GROUP;
            let edge = matcher.expansion(at, group.step);
            if edge != NO_EDGE {
                edges.push((edge, top, top + group.count));
                (group.target, top) = (top, top + group.count);
            }
        }
        matches.resize(top, Match::default());
        for (place, &(number, node_end)) in (first..end).zip(seen.iter()) {
            let (each, group) = (matches[place], &mut groups[number as usize]);
            matches[place].cursor = node_end;
            if group.target != 0 {
                matches[group.target] = Match { cursor: each.cursor + 1, ..each };
                group.target += 1;
            }
        }
    }
}
