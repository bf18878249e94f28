//! Which fragments to find.

use super::productions::{Production, Productions};

/// The size of a fragment, or of the part of one that is decided so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    /// Levels of productions: a single rule has depth 1.
    pub depth: u32,
    /// Words and sites.
    pub leaves: u32,
    /// Words alone.
    pub words: u32,
    /// Substitution sites alone.
    pub sites: u32,
}

impl Size {
    /// No bound on any measure.
    pub const UNLIMITED: Self =
        Self { depth: u32::MAX, leaves: u32::MAX, words: u32::MAX, sites: u32::MAX };

    /// The size before the first step, when only the root is there and is undecided. An undecided
    /// node counts as a leaf, so no step makes any measure smaller.
    pub(super) const SEED: Self = Self { depth: 0, leaves: 1, words: 0, sites: 0 };

    /// The size of the fragment with this code.
    pub fn of(code: &[Production], productions: &Productions) -> Self {
        let mut levels = smallvec::SmallVec::<[u32; 32]>::from_elem(0, 1);
        code.iter().fold(Self::SEED, |size, &step| {
            let level = levels.pop().expect("a code has a step for each node");
            levels.extend((0..productions.arity(step)).map(|_| level + 1));
            size.after(step, level, productions)
        })
    }

    /// The size once a node with `level` productions above it is decided.
    #[inline(always)]
    pub(super) fn after(self, step: Production, level: u32, productions: &Productions) -> Self {
        if step == Production::SITE {
            return Self { sites: self.sites + 1, ..self };
        }
        let children = productions.children(step).len() as u32;
        Self {
            depth: self.depth.max(level + 1),
            leaves: self.leaves + children - 1,
            words: self.words + children - productions.arity(step),
            sites: self.sites,
        }
    }

    /// Whether no measure exceeds that of `most`.
    #[inline]
    pub fn within(self, most: Self) -> bool {
        self.depth <= most.depth
            && self.leaves <= most.leaves
            && self.words <= most.words
            && self.sites <= most.sites
    }
}

/// Bounds on each fragment. All but `min_words` prune the search.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The largest size.
    pub most: Size,
    /// The fewest words.
    pub min_words: u32,
    /// The fewest occurrences, in all indexed treebanks together.
    pub min_count: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self { most: Size::UNLIMITED, min_words: 0, min_count: 1 }
    }
}

/// A set of fragments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Every fragment.
    All,
    /// For each two nodes in different trees, the largest fragment that they have in common,
    /// unless it extends to their parents (Sangati, Zuidema and Bod 2010).
    Recurring,
    /// The same for one node in the first treebank and one in the second, with a count for each.
    Shared,
}

/// One of `of` consecutive parts of a search. Joined in order, their results are the whole one's.
#[derive(Clone, Copy, Debug)]
pub struct Part {
    /// From 0; less than `of`.
    pub number: u32,
    /// The number of parts.
    pub of: u32,
}

impl Part {
    /// The whole search.
    pub const WHOLE: Self = Self { number: 0, of: 1 };

    /// The tasks in each part, which are the units of a search's progress.
    pub const TASKS: usize = 256;
}

/// A search for fragments.
#[derive(Clone, Copy, Debug)]
pub struct Query {
    /// The set to draw from.
    pub kind: Kind,
    /// The bounds on its fragments.
    pub limits: Limits,
    /// Also find every fragment of the first treebank up to this size, whatever the limits.
    pub cover: Option<Size>,
    /// Keep only this many, the most frequent first; ties go to those found first.
    pub top: Option<usize>,
    /// The part of the search to run.
    pub part: Part,
    /// Refuse to list more fragments than this, unless `top` bounds them.
    pub max_fragments: u64,
    /// Refuse to hold a table of more bytes than this.
    pub max_bytes: usize,
}

impl Query {
    /// The most fragments that an enumeration lists unless told otherwise.
    pub const MAX_ENUMERATED: u64 = 10_000_000;

    /// The whole search for a set, without limits.
    pub fn new(kind: Kind) -> Self {
        Self {
            kind,
            limits: Limits::default(),
            cover: None,
            top: None,
            part: Part::WHOLE,
            max_fragments: if kind == Kind::All { Self::MAX_ENUMERATED } else { u64::MAX },
            max_bytes: usize::MAX,
        }
    }

    /// The number of counts that each fragment has.
    pub(super) fn columns(&self) -> usize {
        if self.kind == Kind::Shared { 2 } else { 1 }
    }
}
