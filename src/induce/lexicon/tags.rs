//! The groups of symbols whose words are smoothed together.

use std::hash::Hash;
use std::ops::Index;

use rustc_hash::FxHashMap;

use crate::features::{FRAME, Features};
use crate::grammar::Symbol;
use crate::induce::weights::{Weights, merged, total};
use crate::language::Language;
use crate::names::{Id, Vocabulary};
use crate::{Grammar, Result, id_type};

id_type! {
    /// A subcategorization frame.
    Frame
}

/// One group of symbols.
pub struct Tag<'a> {
    /// The treebank's label.
    pub label: &'a str,
    /// The features of its first symbol.
    pub features: &'a Features,
    /// Whether it is of an open class, so that words may get it that were never seen with it.
    pub is_open: bool,
    pub is_proper_name: bool,
    pub is_passive: bool,
    /// Its symbols, each with its frame if they are a verb's and differ in that.
    pub symbols: Vec<(usize, Option<Frame>)>,
}

impl Tag<'_> {
    pub fn has_frames(&self) -> bool {
        self.symbols[0].1.is_some()
    }
}

/// The tags of a grammar, by number.
#[derive(Default)]
pub struct Tags<'a> {
    tags: Vec<Tag<'a>>,
    /// The names of the frames.
    pub frames: Vocabulary<Frame>,
    /// For each symbol with words, its tag and its frame.
    places: Vec<Option<(usize, Option<Frame>)>>,
}

impl<'a> Tags<'a> {
    /// A tag for each label of the treebank, since nothing tells which refinements matter to the
    /// choice of word. All are taken to be open.
    pub fn by_label(counts: &'a Grammar) -> Self {
        let symbols = counts.rules.iter().filter(|rule| rule.is_lexical()).map(|rule| rule.lhs);
        Self::grouped(counts, symbols, |symbol| (label(counts, symbol), None))
    }

    /// A tag for each symbol, since features such as number belong to its words. Only a verb's
    /// symbols that differ in nothing but their frames make one tag, if `with_frames`.
    pub fn by_features(
        counts: &'a Grammar,
        language: &dyn Language,
        with_frames: bool,
    ) -> Result<Self> {
        let lexical = counts.rules.iter().filter(|rule| rule.is_lexical());
        let mut symbols: Vec<_> = lexical.map(|rule| rule.lhs).collect();
        symbols.sort_unstable();
        let mut all = Self::grouped(counts, symbols.into_iter(), |symbol| {
            let features = counts.features.of(symbol);
            let frame = features.get(FRAME).filter(|_| with_frames);
            let others: Vec<_> = features.iter().filter(|pair| pair.0 != FRAME).collect();
            (frame.map(|_| (label(counts, symbol), others)).ok_or(symbol), frame)
        });
        for tag in &mut all.tags {
            let features = tag.features;
            tag.is_open = language.is_open_class(tag.label, features);
            tag.is_proper_name = language.is_proper_name(tag.label);
            tag.is_passive = features.is_passive();
        }
        // Unknown words need some tag.
        if !all.tags.iter().any(|tag| tag.is_open) {
            all.tags.iter_mut().for_each(|tag| tag.is_open = true);
        }
        let tags: Vec<_> = all.tags.iter().map(|tag| tag.label).collect();
        let labels = counts.symbols.iter().filter_map(|(symbol, _)| counts.shown(symbol));
        language.check_labels(&tags, &labels.collect::<Vec<_>>())?;
        Ok(all)
    }

    /// Groups `symbols`, which may repeat. `describe` gives a symbol's group and its frame.
    fn grouped<Group: Eq + Hash>(
        counts: &'a Grammar,
        symbols: impl Iterator<Item = Symbol>,
        describe: impl Fn(Symbol) -> (Group, Option<&'a str>),
    ) -> Self {
        let mut all = Self { places: vec![None; counts.symbols.len()], ..Self::default() };
        let mut groups = FxHashMap::default();
        for symbol in symbols {
            if all.places[symbol.index()].is_some() {
                continue;
            }
            let (group, frame) = describe(symbol);
            let frame = frame.map(|frame| all.frames.intern(frame));
            let tag = *groups.entry(group).or_insert_with(|| {
                let (label, symbols) = (label(counts, symbol), Vec::new());
                let (is_open, is_proper_name, is_passive) = (true, false, false);
                let features = counts.features.of(symbol);
                all.tags.push(Tag {
                    label,
                    features,
                    is_open,
                    is_proper_name,
                    is_passive,
                    symbols,
                });
                all.tags.len() - 1
            });
            all.tags[tag].symbols.push((symbol.index(), frame));
            all.places[symbol.index()] = Some((tag, frame));
        }
        all
    }

    /// The number of tags.
    pub fn len(&self) -> usize {
        self.tags.len()
    }

    /// The tag and the frame of a symbol that has words.
    #[inline]
    pub fn place(&self, symbol: usize) -> (usize, Option<Frame>) {
        self.places[symbol].unwrap_or_default()
    }

    /// Counts by symbol, summed for each tag.
    pub fn summed<'w>(&self, by_symbol: impl IntoIterator<Item = &'w (usize, f64)>) -> Weights {
        merged(by_symbol.into_iter().map(|&(symbol, count)| (self.place(symbol).0, count)))
    }

    /// Whether most of these counts by tag are of closed classes, as a function word's are.
    pub fn are_mostly_closed(&self, by_tag: &[(usize, f64)]) -> bool {
        let closed = by_tag.iter().filter(|&&(tag, _)| !self[tag].is_open);
        2.0 * closed.map(|&(_, count)| count).sum::<f64>() > total(by_tag)
    }
}

impl<'a> Index<usize> for Tags<'a> {
    type Output = Tag<'a>;

    fn index(&self, tag: usize) -> &Tag<'a> {
        &self.tags[tag]
    }
}

/// The treebank's label for a symbol; for a helper, its own name.
fn label(grammar: &Grammar, symbol: Symbol) -> &str {
    grammar.shown(symbol).unwrap_or(grammar.symbols.text(symbol))
}
