//! Fragments with their counts.

use std::cmp::Reverse;
use std::sync::{Arc, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};

use super::batch::Batch;
use super::index::Index;
use super::productions::{Production, Productions};
use super::query::Size;
use super::spelling::Spellings;
use crate::memory::Meter;
use crate::names::Id;
use crate::parallel::Job;
use crate::rows::Rows;
use crate::tree::{Builder, Name};
use crate::{Error, Result, Treebank};

/// Codes, each with one count or two.
#[derive(Debug)]
pub(super) struct Fragments {
    codes: Rows<Production>,
    counts: Vec<u64>,
    columns: usize,
}

impl Fragments {
    pub fn new(columns: usize) -> Self {
        Self { codes: Rows::default(), counts: Vec::new(), columns }
    }

    pub fn len(&self) -> usize {
        self.codes.len()
    }

    fn counts(&self, row: usize) -> &[u64] {
        &self.counts[row * self.columns..][..self.columns]
    }

    /// A fragment's occurrences in all treebanks together.
    pub fn count(&self, row: usize) -> u64 {
        self.counts(row).iter().sum()
    }

    pub fn append(&mut self, other: &Self) {
        other.codes.iter().for_each(|code| self.codes.push(code.iter().copied()));
        self.counts.extend(&other.counts);
    }

    /// The `top` most frequent, in falling order; ties keep their order.
    pub fn most_frequent(&self, top: usize) -> Self {
        let mut order: Vec<_> = (0..self.len()).collect();
        order.sort_by_key(|&row| Reverse(self.count(row)));
        let mut best = Self::new(self.columns);
        order.into_iter().take(top).for_each(|row| best.push(&self.codes[row], self.counts(row)));
        best
    }
}

impl Batch for Fragments {
    fn push(&mut self, code: &[Production], counts: &[u64]) {
        self.codes.push(code.iter().copied());
        self.counts.extend(counts);
    }

    fn bytes(&self) -> usize {
        size_of_val(self.codes.entries()) + size_of_val(&self.counts[..]) + 8 * self.len()
    }

    fn clear(&mut self) {
        self.codes.clear();
        self.counts.clear();
    }
}

/// For each root label, the sum of each column of counts.
pub(super) type Totals = FxHashMap<Name, [u64; 2]>;

/// A list of fragments with their counts. Selections of it share its memory.
#[derive(Clone, Debug)]
pub struct Table {
    productions: Arc<Productions>,
    fragments: Arc<Fragments>,
    totals: Arc<Totals>,
    /// Made when the first fragment is written.
    spellings: Arc<OnceLock<Spellings>>,
    /// The rows of `fragments` that this table shows, unless it shows all in order.
    selection: Option<Arc<[usize]>>,
}

impl Table {
    pub(super) fn new(productions: Arc<Productions>, fragments: Fragments) -> Self {
        let mut totals = Totals::default();
        for (row, code) in fragments.codes.iter().enumerate() {
            let sums = totals.entry(productions.label(code[0])).or_default();
            sums.iter_mut().zip(fragments.counts(row)).for_each(|(sum, &n)| *sum += n);
        }
        Self::with_totals(productions, fragments, totals)
    }

    pub(super) fn with_totals(
        productions: Arc<Productions>,
        fragments: Fragments,
        totals: Totals,
    ) -> Self {
        Self {
            productions,
            fragments: fragments.into(),
            totals: totals.into(),
            spellings: Arc::default(),
            selection: None,
        }
    }

    /// Each tree as one fragment, with its childless nodes as sites and a count of 0.
    pub fn from_trees(trees: &Treebank, job: &Job) -> Result<Self> {
        let index = Index::new(&[trees], job)?;
        let (mut fragments, mut code) = (Fragments::new(1), Vec::new());
        for tree in 0..index.trees() {
            code.clear();
            code.extend(index.nodes_of(tree).map(|at| index.node(at).production));
            if code.first().is_none_or(|&root| root == Production::SITE) {
                let label = trees.get(tree).label();
                return Err(Error::Tree {
                    message: format!("({label} ) is no fragment: its root has no children"),
                    at: trees.origin(tree).cloned(),
                });
            }
            fragments.push(&code, &[0]);
        }
        Ok(Self::new(index.productions().clone(), fragments))
    }

    /// The rows of all `tables`, in order. Relative frequencies are then those within the result.
    pub fn concat(tables: &[&Self], job: &Job) -> Result<Self> {
        let columns = tables.first().map_or(1, |table| table.columns());
        if tables.iter().any(|table| table.columns() != columns) {
            return Err(Error::Input("tables of one treebank and of two cannot be joined".into()));
        }
        let mut productions = Productions::new(Arc::default());
        let (mut fragments, mut code) = (Fragments::new(columns), Vec::new());
        let mut meter = Meter::new("the joined table");
        for table in tables {
            let mut ids = vec![None; table.productions.bound()];
            for row in 0..table.len() {
                if row % 4096 == 0 {
                    job.check()?;
                    meter.reach(2 * fragments.bytes())?;
                }
                code.clear();
                code.extend(table.code(row).iter().map(|&step| {
                    *ids[step.index()]
                        .get_or_insert_with(|| productions.adopt(&table.productions, step))
                }));
                fragments.push(&code, table.counts(row));
            }
        }
        Ok(Self::new(productions.into(), fragments))
    }

    /// The same fragments with one new count each.
    pub fn with_counts(&self, counts: &[u64]) -> Self {
        let mut fragments = Fragments::new(1);
        (0..self.len()).for_each(|row| fragments.push(self.code(row), &counts[row..=row]));
        Self::new(self.productions.clone(), fragments)
    }

    /// The first row of each fragment.
    pub fn distinct(&self) -> Self {
        let mut seen = FxHashSet::with_capacity_and_hasher(self.len(), Default::default());
        self.select((0..self.len()).filter(|&row| seen.insert(self.code(row))))
    }

    /// The given rows, in the given order. Their relative frequencies stay as they were.
    pub fn select(&self, rows: impl IntoIterator<Item = usize>) -> Self {
        let selection = rows.into_iter().map(|row| self.stored(row)).collect();
        Self { selection: Some(selection), ..self.clone() }
    }

    /// Where in `fragments` a row of this table is.
    #[inline]
    fn stored(&self, row: usize) -> usize {
        self.selection.as_ref().map_or(row, |selection| selection[row])
    }

    /// The productions that the codes refer to.
    pub fn productions(&self) -> &Arc<Productions> {
        &self.productions
    }

    pub(super) fn spellings(&self) -> &Spellings {
        self.spellings.get_or_init(|| Spellings::new(&self.productions))
    }

    /// The number of fragments.
    pub fn len(&self) -> usize {
        self.selection.as_ref().map_or(self.fragments.len(), |selection| selection.len())
    }

    /// Whether there are no fragments.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of counts that each fragment has: one for each treebank.
    pub fn columns(&self) -> usize {
        self.fragments.columns
    }

    /// A fragment's nodes in preorder, as productions and sites.
    #[inline]
    pub fn code(&self, row: usize) -> &[Production] {
        &self.fragments.codes[self.stored(row)]
    }

    /// A fragment's occurrences in each treebank.
    #[inline]
    pub fn counts(&self, row: usize) -> &[u64] {
        self.fragments.counts(self.stored(row))
    }

    /// A fragment's root label.
    pub fn root(&self, row: usize) -> Name {
        self.productions.label(self.code(row)[0])
    }

    /// A fragment's size.
    pub fn size(&self, row: usize) -> Size {
        Size::of(self.code(row), &self.productions)
    }

    /// The summed counts of all fragments with this one's root label: what a relative frequency
    /// divides by.
    pub fn totals(&self, row: usize) -> &[u64] {
        &self.totals[&self.root(row)][..self.columns()]
    }

    /// The fragments as trees, whose sites are childless nodes.
    pub fn to_trees(&self) -> Treebank {
        let mut trees = Builder::default();
        (0..self.len()).for_each(|row| self.productions.build(self.code(row), &mut trees));
        Treebank::new(self.productions.names().clone(), trees.finish(), Vec::new())
    }
}
