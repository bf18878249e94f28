//! Whether some two matches of a fragment have nothing more in common.
//!
//! Give each match a row: its tree, its context (which child of which production it is), and the
//! production under each site. If two rows agree at a site, their common fragment goes on below it;
//! if they agree in the context, it goes on above; and matches in one tree do not count. So the
//! fragment is recurring exactly when two rows differ in every column. Such a pair is a *witness*.
//!
//! Finding one is the orthogonal vectors problem, hard in general; but where rows are many a
//! small sample nearly always holds one, and up to 64 rows fit in bit masks.
//!
//! `values` holds the rows column by column. For few rows, each row starts with a mask of all rows,
//! and each column clears the bits of those that agree with it there; a bit that is left is a
//! witness.

use std::rc::Rc;

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use super::index::Index;
use super::productions::Production;
use crate::Result;
use crate::parallel::Job;

/// The most matches that one mask holds.
pub(super) const MAX_MASKED: usize = 64;
/// The sizes of the random samples tried before the exact search. Only speed depends on them.
const SAMPLES: [usize; 3] = [6, 24, MAX_MASKED];

/// Reads the row of a match from the index.
#[derive(Clone, Copy)]
pub(super) struct Columns<'a> {
    pub index: &'a Index,
    /// Where the fragment's code has sites.
    pub sites: &'a [u32],
    /// Whether the matches must lie in different treebanks, not just in different trees.
    pub across: bool,
}

impl Columns<'_> {
    fn count(self) -> usize {
        self.sites.len() + 2
    }

    /// Writes the rows of the matches rooted at `cursors` into `values`, one column after another.
    /// Going by columns lets the reads for different rows overlap.
    #[inline]
    fn read(self, cursors: &mut [u32], values: &mut [u32]) {
        let (index, rows, boundary) = (self.index, cursors.len(), self.index.boundary());
        for (row, &root) in cursors.iter().enumerate() {
            let node = index.node(root);
            values[row] = if self.across { u32::from(root < boundary) } else { node.tree };
            values[rows + row] = node.context;
        }
        let mut decided = 0;
        for (&site, column) in self.sites.iter().zip(values[2 * rows..].chunks_exact_mut(rows)) {
            for (cursor, value) in cursors.iter_mut().zip(column) {
                // Between two sites, each step of the code is one node of the match.
                let at = *cursor + site - decided;
                let node = index.node(at);
                // Two childless nodes share no production.
                *value = if node.production == Production::SITE { !at } else { node.production.0 };
                *cursor = node.end;
            }
            decided = site + 1;
        }
    }
}

/// A small hash table: for each value in one column of up to 64 rows, the mask of the rows that
/// hold it. A bucket is free while its mask is 0.
struct Masks {
    values: [u32; 256],
    masks: [u64; 256],
    /// Each row's bucket.
    buckets: [u8; MAX_MASKED],
}

impl Masks {
    #[inline(always)]
    fn bucket(&self, value: u32) -> usize {
        let mut bucket = (value.wrapping_mul(0x9E37_79B1) >> 24) as u8;
        while (self.masks[bucket as usize] != 0) & (self.values[bucket as usize] != value) {
            bucket = bucket.wrapping_add(1);
        }
        bucket as usize
    }

    /// Calls `read` while the table holds `column`.
    #[inline(always)]
    fn with(&mut self, column: impl Iterator<Item = u32>, read: impl FnOnce(&Self)) {
        let mut rows = 0;
        for value in column {
            let bucket = self.bucket(value);
            self.values[bucket] = value;
            self.masks[bucket] |= 1 << rows;
            self.buckets[rows] = bucket as u8;
            rows += 1;
        }
        read(self);
        self.buckets[..rows].iter().for_each(|&bucket| self.masks[bucket as usize] = 0);
    }
}

/// The mask of the first `rows` rows, of which there are 1 to 64.
fn first(rows: usize) -> u64 {
    u64::MAX >> (MAX_MASKED - rows)
}

/// A part of the exact search: all pairs of one row from `these` and one from `those`.
struct Pairs {
    these: Rc<[u32]>,
    /// A column and a value: rows of `these` that have it are left out when their turn comes.
    unlike: Option<(usize, u32)>,
    those: Rc<[u32]>,
}

/// One thread's scratch space.
pub(super) struct Witness {
    /// The rows under test, one column after another.
    values: Vec<u32>,
    cursors: Vec<u32>,
    masks: Masks,
    dice: Pcg32,
}

impl Witness {
    pub fn new() -> Self {
        let masks = Masks { values: [0; 256], masks: [0; 256], buckets: [0; MAX_MASKED] };
        Self { values: Vec::new(), cursors: Vec::new(), masks, dice: Pcg32::seed_from_u64(0) }
    }

    #[inline]
    fn load(&mut self, columns: Columns, rows: usize, root: impl Fn(usize) -> u32) {
        if self.values.len() < rows * columns.count() {
            self.values.resize(rows * columns.count(), 0);
        }
        self.cursors.clear();
        self.cursors.extend((0..rows).map(root));
        columns.read(&mut self.cursors, &mut self.values);
    }

    /// For each of up to 64 matches, the mask of those that make a witness with it.
    /// True if there is any.
    #[inline]
    pub fn partners(
        &mut self,
        columns: Columns,
        root: impl Fn(usize) -> u32,
        out: &mut [u64],
    ) -> bool {
        let rows = out.len();
        self.load(columns, rows, root);
        out.fill(first(rows));
        for column in self.values[..rows * columns.count()].chunks_exact(rows) {
            self.masks.with(column.iter().copied(), |table| {
                for (partners, &bucket) in out.iter_mut().zip(&table.buckets) {
                    *partners &= !table.masks[bucket as usize];
                }
            });
        }
        out.iter().any(|&partners| partners != 0)
    }

    /// Whether there is a witness among any number of matches.
    pub fn exists(
        &mut self,
        columns: Columns,
        rows: usize,
        root: impl Fn(usize) -> u32,
        job: &Job,
    ) -> Result<bool> {
        let mut sample = [0; MAX_MASKED];
        for size in SAMPLES.into_iter().filter(|&size| 2 * size <= rows) {
            sample[..size].fill_with(|| root(self.dice.random_range(0..rows as u32) as usize));
            if self.partners(columns, |row| sample[row], &mut [0; MAX_MASKED][..size]) {
                return Ok(true);
            }
        }
        self.load(columns, rows, root);
        let table: Vec<_> = self.values[..rows * columns.count()].chunks_exact(rows).collect();
        let all: Rc<[u32]> = (0..rows as u32).collect();
        let mut open = vec![Pairs { these: all.clone(), unlike: None, those: all }];
        while let Some(Pairs { mut these, unlike, mut those }) = open.pop() {
            job.check()?;
            if let Some((column, value)) = unlike {
                let differs = |&row: &u32| table[column][row as usize] != value;
                these = these.iter().copied().filter(differs).collect();
            }
            if these.len() > those.len() {
                std::mem::swap(&mut these, &mut those);
            }
            let found = match these.len() {
                0 => false,
                1..=MAX_MASKED => any_pair(&table, &these, &those, &mut self.masks),
                _ => split(&table, these, &those, &mut open),
            };
            if found {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Whether one of a `few` rows and one of `many` differ in every column.
fn any_pair(table: &[&[u32]], few: &[u32], many: &[u32], masks: &mut Masks) -> bool {
    let mut alive: Vec<_> = many.iter().map(|&row| (row, first(few.len()))).collect();
    for column in table {
        masks.with(few.iter().map(|&row| column[row as usize]), |table| {
            alive.retain_mut(|(row, partners)| {
                *partners &= !table.masks[table.bucket(column[*row as usize])];
                *partners != 0
            });
        });
        if alive.is_empty() {
            return false;
        }
    }
    true
}

/// Takes one of `these` as a pivot, and returns true if one of `those` differs from it everywhere.
/// Otherwise each of `those` agrees with the pivot in some column, and so can only be a witness
/// with rows that differ from the pivot there. For each column, that smaller search is added to
/// `open`.
fn split(table: &[&[u32]], these: Rc<[u32]>, those: &[u32], open: &mut Vec<Pairs>) -> bool {
    let pivot = these[these.len() / 2] as usize;
    let agrees = |column: usize, row: u32| table[column][row as usize] == table[column][pivot];
    let mut order: Vec<_> = (0..table.len()).collect();
    order.sort_by_cached_key(|&column| those.iter().filter(|&&row| !agrees(column, row)).count());
    let mut rest = those.to_vec();
    for column in order {
        let those: Rc<[u32]> = rest.extract_if(.., |row| agrees(column, *row)).collect();
        if !those.is_empty() {
            let unlike = Some((column, table[column][pivot]));
            open.push(Pairs { these: these.clone(), unlike, those });
        }
    }
    !rest.is_empty()
}
