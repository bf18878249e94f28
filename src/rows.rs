//! Many short lists in one allocation.

use std::ops::{Index, Range};

/// A list of lists, stored as compressed sparse rows.
#[derive(Clone, Debug)]
pub struct Rows<T> {
    starts: Vec<usize>,
    entries: Vec<T>,
}

impl<T> Default for Rows<T> {
    fn default() -> Self {
        Self { starts: vec![0], entries: Vec::new() }
    }
}

impl<T: Copy> Rows<T> {
    /// Sorts (row, entry) pairs into `rows` rows, each in the order given.
    pub fn grouped(rows: usize, pairs: impl IntoIterator<Item = (usize, T)>) -> Self {
        let pairs: Vec<_> = pairs.into_iter().collect();
        let mut starts = vec![0; rows + 1];
        pairs.iter().for_each(|&(row, _)| starts[row] += 1);
        (0..rows).for_each(|row| starts[row + 1] += starts[row]);
        let mut entries: Vec<_> = pairs.iter().map(|&(_, entry)| entry).collect();
        for &(row, entry) in pairs.iter().rev() {
            starts[row] -= 1;
            entries[starts[row]] = entry;
        }
        Self { starts, entries }
    }
}

impl<T> Rows<T> {
    /// Adds a row at the end.
    pub fn push(&mut self, row: impl IntoIterator<Item = T>) {
        self.entries.extend(row);
        self.starts.push(self.entries.len());
    }

    /// Adds an entry to the *open row*, which follows the last row and is not yet counted.
    #[inline(always)]
    pub fn add(&mut self, entry: T) {
        self.entries.push(entry);
    }

    /// Like [`Rows::add`], without a branch on a `condition` that is hard to predict.
    #[inline(always)]
    pub fn add_if(&mut self, condition: bool, entry: T) {
        self.entries.push(entry);
        self.entries.truncate(self.entries.len() - usize::from(!condition));
    }

    /// The entries added since the last row.
    #[inline(always)]
    pub fn open_row(&mut self) -> &mut [T] {
        &mut self.entries[self.starts[self.starts.len() - 1]..]
    }

    /// Makes the open row the last row.
    #[inline(always)]
    pub fn end_row(&mut self) {
        self.starts.push(self.entries.len());
    }

    /// Removes all rows, and keeps their memory.
    #[inline(always)]
    pub fn clear(&mut self) {
        self.starts.truncate(1);
        self.entries.clear();
    }

    /// Where each row begins in [`Rows::entries`], and where the last one ends.
    #[inline(always)]
    pub fn starts(&self) -> &[usize] {
        &self.starts
    }

    /// The number of rows.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The rows in order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &[T]> + ExactSizeIterator {
        (0..self.len()).map(|row| &self[row])
    }

    /// All entries, row after row.
    #[inline(always)]
    pub fn entries(&self) -> &[T] {
        &self.entries
    }

    /// Where a row lies in [`Rows::entries`].
    #[inline(always)]
    pub fn span(&self, row: usize) -> Range<usize> {
        self.starts[row]..self.starts[row + 1]
    }

    /// The same rows with each entry converted.
    pub fn map<U>(&self, convert: impl FnMut(&T) -> U) -> Rows<U> {
        Rows { starts: self.starts.clone(), entries: self.entries.iter().map(convert).collect() }
    }
}

impl Rows<u32> {
    /// Reads the rows as a graph's adjacency lists, and marks the `seeds` and every node that they
    /// reach.
    pub fn reached(&self, seeds: impl Iterator<Item = u32>) -> Vec<bool> {
        let mut found = vec![false; self.len()];
        let mut agenda: Vec<_> = seeds.collect();
        while let Some(node) = agenda.pop() {
            if !std::mem::replace(&mut found[node as usize], true) {
                agenda.extend(&self[node as usize]);
            }
        }
        found
    }
}

impl<T> Index<usize> for Rows<T> {
    type Output = [T];

    #[inline(always)]
    fn index(&self, row: usize) -> &[T] {
        &self.entries[self.span(row)]
    }
}
