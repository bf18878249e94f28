//! Tables as text, in disco-dop's format: `(NP (DT the) (NN ))`, a tab, the count.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::batch::Batch;
use super::spelling::Lines;
use super::table::Table;
use crate::Result;
use crate::parallel::Job;

/// The lines that one task writes.
const BLOCK: usize = 4096;

/// What follows each fragment on its line, once for each treebank.
#[derive(Clone, Copy, Debug)]
pub enum Column<'a> {
    /// Its count.
    Counts,
    /// Its count over the total for its root label, as `3/40`.
    Fractions,
    /// The tree of each occurrence, as `[0, 0, 7]`, from the lists of each treebank.
    Trees(&'a [TreeLists<'a>]),
}

/// For each fragment, the number of the tree of each of its occurrences in one treebank.
#[derive(Clone, Copy, Debug)]
pub struct TreeLists<'a> {
    /// Where each fragment's list begins in `trees`, and where the last one ends.
    pub starts: &'a [i64],
    /// All lists end to end.
    pub trees: &'a [i64],
}

impl Table {
    /// A fragment in brackets.
    pub fn text(&self, row: usize) -> String {
        let mut lines = Lines::new(self.spellings());
        lines.fragment(self.code(row));
        String::from_utf8(lines.text).expect("names are text")
    }

    /// The texts of all fragments end to end, after the offsets at which each begins and the last
    /// ends. That is how Arrow lays out a column of strings.
    pub fn text_column(&self) -> (Vec<i64>, Vec<u8>) {
        let (mut offsets, mut lines) = (vec![0], Lines::new(self.spellings()));
        for row in 0..self.len() {
            lines.fragment(self.code(row));
            offsets.push(lines.text.len() as i64);
        }
        (offsets, lines.text)
    }

    /// The hash of each fragment's text with its row, sorted, for [`Table::row_of`].
    pub fn text_hashes(&self) -> Vec<(u64, usize)> {
        let mut lines = Lines::new(self.spellings());
        let hashed = |row| {
            lines.clear();
            lines.fragment(self.code(row));
            (FxBuildHasher.hash_one(&lines.text[..]), row)
        };
        let mut hashes: Vec<_> = (0..self.len()).map(hashed).collect();
        hashes.sort_unstable();
        hashes
    }

    /// The first row whose [`Table::text`] is `text`, given the table's [`Table::text_hashes`].
    pub fn row_of(&self, text: &str, hashes: &[(u64, usize)]) -> Option<usize> {
        let wanted = FxBuildHasher.hash_one(text.as_bytes());
        let from = &hashes[hashes.partition_point(|&(hash, _)| hash < wanted)..];
        let alike = from.iter().take_while(|&&(hash, _)| hash == wanted);
        alike.map(|&(_, row)| row).find(|&row| self.text(row) == text)
    }

    /// Hands `write` one line for each fragment, in order and in blocks. Lines are progress.
    pub fn write(
        &self,
        column: Column,
        job: &Job,
        write: &mut dyn FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let spellings = self.spellings();
        let block = |_: &mut (), block: usize| {
            let mut lines = Lines::new(spellings);
            let rows = block * BLOCK..self.len().min((block + 1) * BLOCK);
            job.advance(rows.len() as u64);
            rows.for_each(|row| self.line(row, column, &mut lines));
            Ok(lines.text)
        };
        job.stream(self.len().div_ceil(BLOCK), 4, || (), block, |text| write(&text))
    }

    fn line(&self, row: usize, column: Column, lines: &mut Lines) {
        lines.fragment(self.code(row));
        match column {
            Column::Counts => self.counts(row).iter().for_each(|&count| lines.number("\t", count)),
            Column::Fractions => {
                for (&count, &total) in self.counts(row).iter().zip(self.totals(row)) {
                    lines.number("\t", count);
                    lines.number("/", total);
                }
            }
            Column::Trees(banks) => {
                for TreeLists { starts, trees } in banks {
                    lines.text.extend(b"\t[");
                    let own = &trees[starts[row] as usize..starts[row + 1] as usize];
                    for (at, &tree) in own.iter().enumerate() {
                        lines.number(if at == 0 { "" } else { ", " }, tree as u64);
                    }
                    lines.text.push(b']');
                }
            }
        }
        lines.text.push(b'\n');
    }
}
