//! Where each symbol and rule sits in a chart. The layout does not depend on the weights, so all
//! semirings share one.
//!
//! A *wide* symbol can cover two words or more. The others, *tags*, only ever cover one, so a rule
//! whose left child is a tag has a single split point and stays out of the cubic loop.
//!
//! For the rules `A -> B C` with a wide `B`, a *slot* is a distinct pair (B, A). When a cell is
//! finished, each slot gets a *hook*: the sum over `C` of the rule's weight times the weight of `C`
//! in that cell. The hook is an `A` that still lacks a `B` on its left. The cubic loop joins each
//! `B` to a hook, so it runs over slots and not over rules. Right-factored grammars have few
//! slots; a left-factored one is mirrored, and read from right to left, to get the same.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::{Binary, Body, UnaryEdge};
use crate::Result;
use crate::grammar::Symbol;
use crate::names::Id;
use crate::parallel::Job;
use crate::rows::Rows;

/// The most slots in a [`Block`], which is as many sums as the cubic loop keeps in registers.
pub const BLOCK: usize = 8;

/// Consecutive rows of a [`Table`] that have the same number of entries. Rows are sorted into such
/// runs so that the loop over a row's entries has a length that the processor can predict.
#[derive(Clone, Debug)]
pub struct RowRun {
    /// Entries in each row.
    pub len: usize,
    /// The rows' positions in [`Layout::targets`].
    pub rows: Range<usize>,
    /// The position of the first row's entries in [`Layout::sources`].
    pub first_entry: usize,
}

/// The binary rules as a sparse matrix. A row adds to one target (a slot or a parent), and has an
/// entry for the right child of each of its rules. Tags cannot occur in a cell of two words or
/// more, so there are two forms: one that reads a cell of one word, and one for wider cells.
#[derive(Clone, Debug)]
pub struct Table([Vec<RowRun>; 2]);

impl Table {
    /// The rows that read a cell of this width.
    #[inline(always)]
    pub fn for_width(&self, width: usize) -> &[RowRun] {
        &self.0[usize::from(width > 1)]
    }
}

/// Up to [`BLOCK`] consecutive slots with the same left child. The cubic loop sums them together,
/// so that it loads the left child's weight once for all of them.
#[derive(Clone, Copy, Debug)]
pub struct Block {
    /// The left child's place.
    pub left: u32,
    /// The first slot.
    pub first: u32,
    /// How many slots, up to [`BLOCK`].
    pub len: u8,
    /// Whether all the right children are tags. They then cover one word, so only the last split
    /// point can contribute.
    pub last_split_only: bool,
}

impl Block {
    /// The least width of the left child that can contribute to a cell of `width` words, or `None`
    /// if none can. `least_widths` gives, for each left child, the least width at which it has any
    /// weight.
    #[inline(always)]
    pub fn first_split(&self, least_widths: &[u16], width: usize) -> Option<usize> {
        let least = usize::from(least_widths[self.left as usize]);
        (least < width).then_some(if self.last_split_only { width - 1 } else { least })
    }
}

/// A binary rule, with its symbols given by their places. In a mirrored layout, the children are
/// swapped.
#[derive(Clone, Copy, Debug)]
pub struct Pair {
    /// The left side.
    pub parent: u32,
    /// The child read first.
    pub left: u32,
    /// The child read second.
    pub right: u32,
    /// The position in [`Binary::rules`].
    pub rule: u32,
}

/// The structure of the tables. A symbol's *place* is its position in a cell: first the wide left
/// children, then the other wide symbols, then the tags.
///
/// The kernels index by these tables unchecked, so nothing can change them once they are checked.
#[derive(Debug)]
pub struct Layout {
    mirrored: bool,
    places: Vec<u32>,
    symbols: Vec<Symbol>,
    /// The number of wide left children. The other fields are described at their accessors.
    lefts: usize,
    wide: usize,
    /// For each place, whether the symbol can cover exactly one word.
    short: Vec<bool>,
    pairs: Vec<Pair>,
    unary: Vec<UnaryEdge>,
    slot_parents: Vec<u32>,
    blocks: Vec<Block>,
    hooks: Table,
    tags: Vec<(u32, Table)>,
    targets: Vec<u32>,
    sources: Vec<u32>,
    entry_rules: Vec<u32>,
}

impl Layout {
    /// Whether children are swapped and sentences reversed.
    #[inline(always)]
    pub fn mirrored(&self) -> bool {
        self.mirrored
    }

    /// The place of each symbol.
    #[inline(always)]
    pub fn places(&self) -> &[u32] {
        &self.places
    }

    /// The symbol at each place.
    #[inline(always)]
    pub fn symbols(&self) -> &[Symbol] {
        &self.symbols
    }

    /// The number of wide left children.
    #[inline(always)]
    pub fn lefts(&self) -> usize {
        self.lefts
    }

    /// The number of wide symbols, which is the size of a cell of two words or more.
    #[inline(always)]
    pub fn wide(&self) -> usize {
        self.wide
    }

    /// The rules of two children that can both cover words.
    #[inline(always)]
    pub fn pairs(&self) -> &[Pair] {
        &self.pairs
    }

    /// The unary rules, and the binary rules in which one child can be empty.
    #[inline(always)]
    pub fn unary(&self) -> &[UnaryEdge] {
        &self.unary
    }

    /// The parent of each slot.
    #[inline(always)]
    pub fn slot_parents(&self) -> &[u32] {
        &self.slot_parents
    }

    /// The slots, grouped into the blocks that the cubic loop works on.
    #[inline(always)]
    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    /// The table that computes a cell's hooks: a row for each slot, and an entry for each right
    /// child. The form for cells of one word has a row for every slot, even an empty one.
    #[inline(always)]
    pub fn hooks(&self) -> &Table {
        &self.hooks
    }

    /// For each tag that is a left child: its place, and a table with a row for each parent and an
    /// entry for each right child.
    #[inline(always)]
    pub fn tags(&self) -> &[(u32, Table)] {
        &self.tags
    }

    /// For each row of the tables, the slot or the parent's place that it adds to.
    #[inline(always)]
    pub fn targets(&self) -> &[u32] {
        &self.targets
    }

    /// For each entry of the tables, the place of its right child.
    #[inline(always)]
    pub fn sources(&self) -> &[u32] {
        &self.sources
    }

    /// The position in [`Binary::rules`] of each entry of the tables.
    #[inline(always)]
    pub fn entry_rules(&self) -> &[u32] {
        &self.entry_rules
    }

    /// Lays out a grammar.
    pub fn new(binary: &Binary, job: &Job) -> Result<Self> {
        let unary = binary.unary_edges();
        let (short, wide, mut pairs) = widths(binary, &unary);
        job.check()?;
        let slot_count = |child: fn(&Pair) -> u32| {
            let hooked = pairs.iter().filter(|pair| wide[child(pair) as usize]);
            hooked.map(|pair| (child(pair), pair.parent)).collect::<FxHashSet<_>>().len()
        };
        let mirrored = slot_count(|pair| pair.right) < slot_count(|pair| pair.left);
        if mirrored {
            pairs.iter_mut().for_each(|pair| std::mem::swap(&mut pair.left, &mut pair.right));
        }

        // Parents that share a left child get neighbouring places, because the cubic loop writes to
        // them together.
        let mut is_left = vec![false; binary.symbols];
        let mut first_child = vec![u32::MAX; binary.symbols];
        for pair in &pairs {
            is_left[pair.left as usize] = wide[pair.left as usize];
            first_child[pair.parent as usize] = first_child[pair.parent as usize].min(pair.left);
        }
        let mut symbols: Vec<_> = (0..binary.symbols).map(Symbol::new).collect();
        symbols.sort_by_key(|s| (!is_left[s.index()], !wide[s.index()], first_child[s.index()]));
        let mut places = vec![0; binary.symbols];
        symbols.iter().zip(0..).for_each(|(symbol, place)| places[symbol.index()] = place);
        for pair in &mut pairs {
            for symbol in [&mut pair.parent, &mut pair.left, &mut pair.right] {
                *symbol = places[*symbol as usize];
            }
        }
        job.check()?;
        pairs.sort_unstable_by_key(|pair| (pair.left, pair.parent, pair.right, pair.rule));

        let mut layout = Self {
            mirrored,
            places,
            lefts: is_left.iter().filter(|&&left| left).count(),
            wide: wide.iter().filter(|&&wide| wide).count(),
            short: symbols.iter().map(|symbol| short[symbol.index()]).collect(),
            symbols,
            pairs: Vec::new(),
            unary,
            slot_parents: Vec::new(),
            blocks: Vec::new(),
            hooks: Table([Vec::new(), Vec::new()]),
            tags: Vec::new(),
            targets: Vec::new(),
            sources: Vec::new(),
            entry_rules: Vec::new(),
        };
        layout.add_tables(&pairs, job)?;
        layout.pairs = pairs;
        assert!(layout.is_sound(), "the layout's tables point outside the chart");
        Ok(layout)
    }

    /// Checks what the kernels' unchecked indexing relies on: a row reads only places that exist in
    /// a cell of its width, and adds only to a slot or to a wide symbol's place.
    fn is_sound(&self) -> bool {
        let all_below = |items: &[u32], bound: usize| items.iter().all(|&at| (at as usize) < bound);
        let in_range = |table: &Table, targets: usize| {
            [(1, self.symbols.len()), (2, self.wide)].into_iter().all(|(width, cell_size)| {
                table.for_width(width).iter().all(|run| {
                    let sources = &self.sources[run.first_entry..][..run.len * run.rows.len()];
                    all_below(sources, cell_size)
                        && all_below(&self.targets[run.rows.clone()], targets)
                })
            })
        };
        in_range(&self.hooks, self.slot_parents.len())
            && self.tags.iter().all(|(_, table)| in_range(table, self.wide))
            && all_below(&self.slot_parents, self.wide)
    }

    /// The position of a symbol in a cell.
    #[inline]
    pub fn place(&self, symbol: Symbol) -> usize {
        self.places[symbol.index()] as usize
    }

    /// Whether the symbol at `place` can cover `width` words. `width` must be at least 1.
    #[inline]
    pub fn fits(&self, place: usize, width: usize) -> bool {
        if width == 1 { self.short[place] } else { place < self.wide }
    }

    /// Converts a span of the sentence to the same span of its chart, which is reversed if the
    /// layout is mirrored. The same call converts back.
    #[inline]
    pub fn oriented(&self, start: usize, end: usize, len: usize) -> (usize, usize) {
        if self.mirrored { (len - end, len - start) } else { (start, end) }
    }

    /// Builds the slots, blocks and tables from `pairs`, which are sorted by left child and parent.
    fn add_tables(&mut self, pairs: &[Pair], job: &Job) -> Result<()> {
        let mut slots = Vec::new();
        for of_left in pairs.chunk_by(|a, b| a.left == b.left) {
            job.check()?;
            let left = of_left[0].left;
            let rows = of_left.chunk_by(|a, b| a.parent == b.parent);
            if left as usize >= self.wide {
                let table =
                    self.table(&rows.map(|row| (row[0].parent, row)).collect::<Vec<_>>(), false);
                self.tags.push((left, table));
                continue;
            }
            let (every_split, last_split): (Vec<_>, Vec<_>) =
                rows.partition(|row| (row[0].right as usize) < self.wide);
            for (rows, last_split_only) in [(every_split, false), (last_split, true)] {
                for block in rows.chunks(BLOCK) {
                    let (first, len) = (slots.len() as u32, block.len() as u8);
                    self.blocks.push(Block { left, first, len, last_split_only });
                    slots.extend((first..).zip(block.iter().copied()));
                }
            }
        }
        self.slot_parents = slots.iter().map(|(_, row)| row[0].parent).collect();
        self.hooks = self.table(&slots, true);
        Ok(())
    }

    /// Builds a table from rows of (target, rules). With `every_row`, the form for one word keeps
    /// its empty rows, so that the kernel overwrites every target and need not clear them first.
    fn table(&mut self, rows: &[(u32, &[Pair])], every_row: bool) -> Table {
        Table([1, 2].map(|width| {
            let mut entries = Rows::default();
            for (_, row) in rows {
                entries.push(row.iter().filter(|pair| self.fits(pair.right as usize, width)));
            }
            let mut order: Vec<_> = (0..rows.len()).collect();
            order.retain(|&row| !entries[row].is_empty() || (every_row && width == 1));
            order.sort_by_key(|&row| entries[row].len());
            let runs = order.chunk_by(|&a, &b| entries[a].len() == entries[b].len()).map(|run| {
                let (first_row, first_entry) = (self.targets.len(), self.sources.len());
                for &row in run {
                    self.targets.push(rows[row].0);
                    self.sources.extend(entries[row].iter().map(|pair| pair.right));
                    self.entry_rules.extend(entries[row].iter().map(|pair| pair.rule));
                }
                RowRun {
                    len: entries[run[0]].len(),
                    rows: first_row..self.targets.len(),
                    first_entry,
                }
            });
            runs.collect()
        }))
    }
}

/// For each symbol, whether it can cover exactly one word, and whether it can cover more; and the
/// binary rules in which both children can cover words.
fn widths(binary: &Binary, unary: &[UnaryEdge]) -> (Vec<bool>, Vec<bool>, Vec<Pair>) {
    let rules = &binary.rules;
    let lexical = || rules.iter().filter(|r| r.body.is_lexical()).map(|r| r.lhs.0);
    let has_words = &binary.has_words;
    let pairs = rules.iter().zip(0..).filter_map(|(rule, at)| match rule.body {
        Body::Pair(left, right) if has_words[left.index()] && has_words[right.index()] => {
            Some(Pair { parent: rule.lhs.0, left: left.0, right: right.0, rule: at })
        }
        _ => None,
    });
    let pairs: Vec<_> = pairs.collect();
    let above = Rows::grouped(binary.symbols, unary.iter().map(|e| (e.child.index(), e.parent.0)));
    (above.reached(lexical()), above.reached(pairs.iter().map(|pair| pair.parent)), pairs)
}
