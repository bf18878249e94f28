//! Trying a pattern's tests on trees.
//!
//! Most tests give only a yes or a no: [`Matcher::holds`]. One that names nodes can hold in several
//! ways, and a later test may reject some of them. [`Matcher::each_way`] therefore takes the rest
//! of the search as a function, calls it once for each way, and undoes its bindings afterwards.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::description::Labels;
use super::relations::Relatives;
use super::test::{Kind, Pattern, Relation, Test};
use crate::memory::Meter;
use crate::parallel::Job;
use crate::tree::Treebank;
use crate::tree::transform::heads::HeadRules;
use crate::{Error, Result};

/// The node of a name that is not bound.
pub const UNBOUND: u32 = u32::MAX;
/// The most nodes that are visited between two checks for an interruption.
const CHECK_EVERY: usize = 1 << 22;
/// The most outcomes remembered at a time.
const MAX_REMEMBERED: usize = 1 << 20;
/// The memory of one entry in `Matcher::seen`, not counting its list of nodes.
const BYTES_A_BINDING: usize = 96;

/// A continuation, which runs the rest of the search. It returns true to stop the search at this
/// node.
type Then<'t, 'a> = &'t mut dyn FnMut(&mut Matcher<'a>) -> bool;

/// One thread's search.
pub struct Matcher<'a> {
    pattern: &'a Pattern,
    bank: &'a Treebank,
    labels: &'a Labels<'a>,
    heads: &'a HeadRules,
    all_bindings: bool,
    job: &'a Job<'a>,
    /// The node of each name, and the text of each variable.
    named: Vec<u32>,
    variables: Vec<Option<&'a str>>,
    /// A cache of the outcomes of nested relations in this tree, keyed by the test's address and
    /// the node. Without it they would take exponential time.
    remembered: FxHashMap<(usize, usize), bool>,
    /// The bindings already given for the node being tried.
    seen: FxHashSet<Vec<u32>>,
    found: Vec<u32>,
    meter: Meter<'static>,
    effort: usize,
    /// An interruption or a lack of memory. Once it is set, every loop ends at once and outcomes
    /// are meaningless.
    failure: Option<Error>,
}

impl<'a> Matcher<'a> {
    pub fn new(
        pattern: &'a Pattern,
        bank: &'a Treebank,
        labels: &'a Labels<'a>,
        heads: &'a HeadRules,
        all_bindings: bool,
        job: &'a Job<'a>,
    ) -> Self {
        Self {
            pattern,
            bank,
            labels,
            heads,
            all_bindings,
            job,
            named: vec![UNBOUND; pattern.names.len()],
            variables: vec![None; pattern.variables],
            remembered: FxHashMap::default(),
            seen: FxHashSet::default(),
            found: Vec::new(),
            meter: Meter::new("so many matches"),
            effort: 0,
            failure: None,
        }
    }

    /// For each match in these trees: its tree, its node, and the node of each name.
    pub fn search(&mut self, trees: Range<usize>) -> Result<Vec<u32>> {
        let (root, labels) = (&self.pattern.root, self.labels);
        let required = root.required_label();
        for number in trees {
            let relatives = Relatives::new(self.bank.get(number), labels, self.heads);
            self.remembered.clear();
            for (at, node) in relatives.tree.nodes.iter().enumerate() {
                if required.is_some_and(|description| !labels.fits(description, node.name)) {
                    continue;
                }
                self.seen.clear();
                self.each_way(root, &relatives, at, &mut |matcher| matcher.keep(number, at));
                self.failure.take().map_or(Ok(()), Err)?;
            }
            labels.check()?;
        }
        Ok(std::mem::take(&mut self.found))
    }

    /// Records a match with the current bindings, and returns whether to stop the search at this
    /// node.
    fn keep(&mut self, tree: usize, at: usize) -> bool {
        if self.all_bindings && !self.seen.insert(self.named.clone()) {
            return false;
        }
        self.found.extend([tree as u32, at as u32]);
        self.found.extend(&self.named);
        let seen = self.seen.len() * (BYTES_A_BINDING + size_of_val(&self.named[..]));
        // Every thread may hold as many results while they wait to be collected.
        let held = (4 * size_of_val(&self.found[..]) + seen) * self.job.threads();
        self.failure = self.failure.take().or(self.meter.reach(held).err());
        !self.all_bindings || self.failure.is_some()
    }

    /// Like [`Relatives::any`], but checks for interruptions. With `in_order` it visits the nodes
    /// in Tregex's order, which matters only if names are bound.
    #[inline]
    fn any(
        &mut self,
        relatives: &Relatives,
        relation: Relation,
        at: usize,
        in_order: bool,
        mut visit: impl FnMut(&mut Self, usize) -> bool,
    ) -> bool {
        self.effort += relatives.tree.nodes.len();
        if self.effort >= CHECK_EVERY {
            self.effort = 0;
            self.failure = self.failure.take().or(self.job.check().err());
        }
        let visit = |node| self.failure.is_some() || visit(self, node);
        if in_order {
            relatives.any_in_order(relation, at, visit)
        } else {
            relatives.any(relation, at, visit)
        }
    }

    /// Whether a test holds at a node, without binding any name. The test must be
    /// [independent](Test::is_independent).
    #[inline]
    fn holds(&mut self, test: &Test, relatives: &Relatives, at: usize) -> bool {
        match test.kind {
            Kind::Label(description) => {
                self.labels.fits(description, relatives.tree.nodes[at].name)
            }
            _ => self.compound_holds(test, relatives, at),
        }
    }

    fn compound_holds(&mut self, test: &Test, relatives: &Relatives, at: usize) -> bool {
        match &test.kind {
            Kind::IsRoot => at == 0,
            Kind::All(tests) => tests.iter().all(|test| self.holds(test, relatives, at)),
            Kind::Any(tests) => tests.iter().any(|test| self.holds(test, relatives, at)),
            Kind::Not(test) => !self.holds(test, relatives, at),
            Kind::Related(relation, inner) => {
                self.any(relatives, *relation, at, false, |matcher, node| {
                    if inner.reach < 2 {
                        return matcher.holds(inner, relatives, node);
                    }
                    matcher.holds_as_before(inner, relatives, node)
                })
            }
            _ => true,
        }
    }

    /// Like [`Matcher::holds`], but through the cache of outcomes.
    fn holds_as_before(&mut self, test: &Test, relatives: &Relatives, at: usize) -> bool {
        let name = relatives.tree.nodes[at].name;
        if test.required_label().is_some_and(|description| !self.labels.fits(description, name)) {
            return false;
        }
        let key = (std::ptr::from_ref(test).addr(), at);
        if let Some(&holds) = self.remembered.get(&key) {
            return holds;
        }
        let holds = self.holds(test, relatives, at);
        if self.remembered.len() == MAX_REMEMBERED {
            self.remembered.clear();
        }
        self.remembered.insert(key, holds);
        holds
    }

    /// Calls `then` for each way in which `test` holds, until it returns true.
    fn each_way(
        &mut self,
        test: &Test,
        relatives: &Relatives<'a>,
        at: usize,
        then: Then<'_, 'a>,
    ) -> bool {
        if !test.is_independent {
            return self.each_binding(test, relatives, at, then);
        }
        if !self.holds(test, relatives, at) {
            return false;
        }
        if !test.binds {
            return then(self);
        }
        // No later test depends on this one's bindings. So if the rest of the search fails with one
        // way, it fails with all, and only `all_bindings` needs the others.
        let mut ended = false;
        self.each_binding(test, relatives, at, &mut |matcher| {
            ended = then(matcher);
            ended || !matcher.all_bindings
        });
        ended
    }

    fn each_binding(
        &mut self,
        test: &Test,
        relatives: &Relatives<'a>,
        at: usize,
        then: Then<'_, 'a>,
    ) -> bool {
        let nodes = relatives.tree.nodes;
        match &test.kind {
            &Kind::Name(name) if self.named[name] == UNBOUND => {
                self.named[name] = at as u32;
                let ended = then(self);
                self.named[name] = UNBOUND;
                ended
            }
            &Kind::Name(name) | &Kind::IsNamed(name) => self.named[name] == at as u32 && then(self),
            &Kind::LabelOf(name) => {
                let other = nodes.get(self.named[name] as usize);
                other.is_some_and(|other| other.name == nodes[at].name) && then(self)
            }
            &Kind::Capture { description, group, variable } => {
                let label = relatives.tree.subtree(at).label();
                let text = self.pattern.descriptions[description].capture(label, group);
                let before = self.variables[variable];
                self.variables[variable] = before.or(text);
                let ended = (before.is_none() || before == text) && then(self);
                self.variables[variable] = before;
                ended
            }
            Kind::Related(relation, inner) => {
                let visit =
                    |matcher: &mut Self, node| matcher.each_way(inner, relatives, node, then);
                self.any(relatives, *relation, at, true, visit)
            }
            Kind::All(tests) => self.each_way_of_all(tests, relatives, at, then),
            Kind::Any(tests) => tests.iter().any(|test| self.each_way(test, relatives, at, then)),
            Kind::Not(test) => !self.each_way(test, relatives, at, &mut |_| true) && then(self),
            Kind::Optional(test) => {
                let mut held = false;
                let ended = self.each_way(test, relatives, at, &mut |matcher| {
                    held = true;
                    then(matcher)
                });
                ended || (!held && then(self))
            }
            Kind::Label(_) | Kind::IsRoot => self.holds(test, relatives, at) && then(self),
        }
    }

    fn each_way_of_all(
        &mut self,
        tests: &[Test],
        relatives: &Relatives<'a>,
        at: usize,
        then: Then<'_, 'a>,
    ) -> bool {
        for (number, test) in tests.iter().enumerate() {
            if !test.is_plain() {
                let rest = &tests[number + 1..];
                return self.each_way(test, relatives, at, &mut |matcher| {
                    matcher.each_way_of_all(rest, relatives, at, then)
                });
            }
            if !self.holds(test, relatives, at) {
                return false;
            }
        }
        then(self)
    }
}
