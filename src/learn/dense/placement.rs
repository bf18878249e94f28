//! Which grammars are dense, and where each of their rules goes in the matrices.

use super::product::padded;
use crate::grammar::{Grammar, Item, Symbol};
use crate::names::Id;
use crate::rows::Rows;

/// Matrix products beat the chart parser if at least one entry in this many holds a rule.
const SPARSEST: usize = 6;
/// With fewer binary rules than this, the chart parser is faster, because it runs several sentences
/// at once.
const FEWEST_RULES: usize = 200;

/// A binary rule in one of the matrices.
pub(in crate::learn) struct PlacedRule {
    pub rule: u32,
    places: [u16; 3],
}

impl PlacedRule {
    fn new(rule: u32, parent: usize, first: usize, second: usize) -> Self {
        Self { rule, places: [parent as u16, first as u16, second as u16] }
    }

    /// The places of the parent and the two children; or, for a rule with a tag, of the parent, the
    /// hook and the tag.
    #[inline]
    pub fn places(&self) -> (usize, usize, usize) {
        (self.places[0].into(), self.places[1].into(), self.places[2].into())
    }
}

/// A symbol that can top a tree, by its place, with the unary rule from the start symbol to it. The
/// start symbol itself has no such rule.
pub(super) type Root = (usize, Option<u32>);

/// The positions of a dense grammar's rules in the matrices. The grammar must be in Chomsky normal
/// form, except that the start symbol may have unary rules if no rule has it as a child.
///
/// A *phrase* is a symbol that has binary rules, and a *tag* is one that has words. A symbol may be
/// both. A tag covers one token, so the rules with a tag as a child can be summed over that tag
/// once for each token. The result is a *hook*: a parent that still lacks its other child. Hooks
/// are numbered by that missing child: first the phrases to the right, then the tags to the right,
/// and then the phrases to the left.
pub(in crate::learn) struct Placement {
    pub(super) phrases: usize,
    pub(super) tags: usize,
    /// The length of a row of phrases, with its padding.
    pub(super) width: usize,
    /// The length of a row of tags, with its padding.
    pub(super) tag_width: usize,
    pub(super) pairs: Vec<PlacedRule>,
    pub(super) hooks: Vec<PlacedRule>,
    /// For each word, its tags and their rules.
    pub(super) lexicon: Rows<(u32, u32)>,
    pub(super) root_phrases: Vec<Root>,
    pub(super) root_tags: Vec<Root>,
    /// The phrases that are nodes in the user's trees, and so may not cross a bracket.
    pub(super) shown: Vec<usize>,
}

/// A numbering from 0 of a subset of the symbols: the phrases, or the tags.
struct Places {
    of: Vec<Option<usize>>,
    count: usize,
}

impl Places {
    fn add(&mut self, symbol: Symbol) {
        if self.of[symbol.index()].is_none() {
            self.of[symbol.index()] = Some(self.count);
            self.count += 1;
        }
    }
}

impl Placement {
    /// The placement of a grammar's rules, or `None` if the grammar is not dense. The weights play
    /// no part, so one placement serves all updates of EM.
    pub fn of(grammar: &Grammar) -> Option<Self> {
        let (phrases, tags) = places(grammar)?;
        let mut placement = Self {
            phrases: phrases.count,
            tags: tags.count,
            width: padded(phrases.count),
            tag_width: padded(tags.count),
            pairs: Vec::new(),
            hooks: Vec::new(),
            lexicon: Rows::default(),
            root_phrases: Vec::new(),
            root_tags: Vec::new(),
            shown: Vec::new(),
        };
        // A quick test before any tables are built. A rule has at most four entries, since each
        // child may be both a phrase and a tag.
        let could_fill = (4 * SPARSEST * grammar.rules.len()) as f64;
        let symbols = (placement.phrases + placement.tags) as f64;
        if symbols * symbols * placement.width as f64 > could_fill
            || placement.hook_count() > 1 << 16
        {
            return None;
        }
        let kinds = |symbol: Symbol| (phrases.of[symbol.index()], tags.of[symbol.index()]);
        placement.add_root(kinds(grammar.start), None);
        let mut lexicon = Vec::new();
        for (rule, id) in grammar.rules.iter().zip(0..) {
            match (&rule.rhs[..], kinds(rule.lhs)) {
                (&[Item::Word(word)], (_, Some(tag))) => {
                    lexicon.push((word.index(), (tag as u32, id)));
                }
                (&[Item::Symbol(child)], _) => placement.add_root(kinds(child), Some(id)),
                (&[Item::Symbol(left), Item::Symbol(right)], (Some(parent), _)) => {
                    placement.add_binary(id, parent, kinds(left), kinds(right));
                }
                _ => return None,
            }
        }
        placement.lexicon = Rows::grouped(grammar.words.len(), lexicon);
        let shown =
            (0..grammar.symbols.len()).filter(|&at| grammar.shown(Symbol::new(at)).is_some());
        placement.shown = shown.filter_map(|at| phrases.of[at]).collect();
        let entries = placement.pairs.len() + placement.hooks.len();
        let full = entries * SPARSEST >= placement.pairs_size() + placement.hooks_size();
        (full && entries >= FEWEST_RULES && placement.tags > 0).then_some(placement)
    }

    fn add_root(&mut self, (phrase, tag): Kinds, rule: Option<u32>) {
        self.root_phrases.extend(phrase.map(|place| (place, rule)));
        self.root_tags.extend(tag.map(|place| (place, rule)));
    }

    fn add_binary(&mut self, rule: u32, parent: usize, left: Kinds, right: Kinds) {
        let entry = |(first, second)| PlacedRule::new(rule, parent, first, second);
        self.pairs.extend(left.0.zip(right.0).map(entry));
        let tag_right = right.1.map(|tag| self.first_tag_hook() + tag);
        let phrase_left = left.0.map(|phrase| self.first_left_hook() + phrase);
        for (hook, tag) in [(right.0, left.1), (tag_right, left.1), (phrase_left, right.1)] {
            if let Some(places) = hook.zip(tag) {
                self.hooks.push(entry(places));
            }
        }
    }

    pub(super) fn first_tag_hook(&self) -> usize {
        self.phrases
    }

    pub(super) fn first_left_hook(&self) -> usize {
        self.phrases + self.tags
    }

    pub(super) fn hook_count(&self) -> usize {
        2 * self.phrases + self.tags
    }

    /// The size of a table by left child, parent and right child.
    pub(super) fn pairs_size(&self) -> usize {
        self.phrases * self.phrases * self.width
    }

    #[inline]
    pub(super) fn pair_place(&self, entry: &PlacedRule) -> usize {
        let (parent, left, right) = entry.places();
        (left * self.phrases + parent) * self.width + right
    }

    /// The size of a table by hook, tag and parent.
    pub(super) fn hooks_size(&self) -> usize {
        self.hook_count() * self.tags * self.width
    }

    #[inline]
    pub(super) fn hook_place(&self, entry: &PlacedRule) -> usize {
        let (parent, hook, tag) = entry.places();
        (hook * self.tags + tag) * self.width + parent
    }
}

/// A symbol's place as a phrase, and as a tag.
type Kinds = (Option<usize>, Option<usize>);

/// Numbers the phrases and the tags. The result is `None` if some rule has a form that the products
/// do not cover.
fn places(grammar: &Grammar) -> Option<(Places, Places)> {
    let unnumbered = || Places { of: vec![None; grammar.symbols.len()], count: 0 };
    let (mut phrases, mut tags) = (unnumbered(), unnumbered());
    let (mut has_unary, mut start_is_used) = (false, false);
    for rule in &grammar.rules {
        match rule.rhs[..] {
            [Item::Word(_)] => tags.add(rule.lhs),
            [Item::Symbol(_), Item::Symbol(_)] => phrases.add(rule.lhs),
            [Item::Symbol(_)] if rule.lhs == grammar.start => has_unary = true,
            _ => return None,
        }
        start_is_used |= rule.rhs.contains(&Item::Symbol(grammar.start));
    }
    (!(has_unary && start_is_used)).then_some((phrases, tags))
}
