//! The probability of a partial tree as users see it, summed over the helpers and refinements that
//! it hides.
//!
//! A *shape* is such a tree or a part of one. Each is numbered and summed once, however many
//! analyses contain it.

use rustc_hash::FxHashMap;

use super::compiled::Compiled;
use super::tags::Label;
use crate::Result;
use crate::grammar::{Cover, Covers, Item, RuleId, Symbol, TreeScorer, Word};
use crate::memory::Meter;
use crate::names::Id;
use crate::parallel::Job;
use crate::semiring::{Semiring, Wide};

#[derive(Clone, PartialEq, Eq, Hash)]
enum Shape {
    /// A word that has been read.
    Read(Word),
    /// A word of a begun rule that is still to come.
    Promised(Word),
    /// A symbol still to be expanded, by its label; `None` for any hidden symbol.
    Pending(Option<Label>),
    /// A node, and the numbers of its children.
    Node(Option<Label>, Vec<usize>),
}

/// The shapes met so far.
pub struct Shapes<'a> {
    compiled: &'a Compiled,
    scorer: &'a TreeScorer,
    numbers: FxHashMap<Shape, usize>,
    /// For each shape: the weight with which each symbol or word derives it, and whether it has
    /// been expanded or read, and is not just pending.
    found: Vec<(Covers, bool)>,
    meter: Meter<'static>,
}

/// A rule in progress.
struct Frame<'a> {
    lhs: Symbol,
    rest: &'a [Item],
    /// How many shapes were finished before its first child.
    first: usize,
}

impl<'a> Shapes<'a> {
    /// No shapes yet.
    pub fn new(compiled: &'a Compiled, scorer: &'a TreeScorer) -> Self {
        let meter = Meter::new("the analyses");
        Self { compiled, scorer, numbers: FxHashMap::default(), found: Vec::new(), meter }
    }

    /// The weight with which each symbol derives a shape.
    pub fn covers(&self, shape: usize) -> &Covers {
        &self.found[shape].0
    }

    /// The number of the shape of a leftmost derivation of `words`, which has at least one rule.
    pub fn of(&mut self, derivation: &[RuleId], words: &[Word], job: &Job) -> Result<usize> {
        let Compiled { grammar, tags, .. } = self.compiled;
        let mut rules = derivation.iter().map(|id| &grammar.rules[id.index()]);
        let (mut words, mut shapes) = (words.iter(), Vec::new());
        let mut open = Vec::from_iter(rules.next().map(|root| Frame {
            lhs: root.lhs,
            rest: &root.rhs,
            first: 0,
        }));
        while let Some(frame) = open.last_mut() {
            let Frame { lhs, first, .. } = *frame;
            let shape = match frame.rest.split_off_first() {
                Some(&Item::Word(word)) => {
                    words.next().map_or(Shape::Promised(word), |&read| Shape::Read(read))
                }
                Some(Item::AnyWord) => Shape::Read(*words.next().expect("its word has been read")),
                Some(&Item::Symbol(symbol)) => match rules.next() {
                    Some(rule) => {
                        open.push(Frame { lhs: symbol, rest: &rule.rhs, first: shapes.len() });
                        continue;
                    }
                    None => Shape::Pending(tags.labels[symbol.index()]),
                },
                None => {
                    open.pop();
                    // A hidden symbol makes no node, so its children become its parent's.
                    if tags.labels[lhs.index()].is_none() && !open.is_empty() {
                        continue;
                    }
                    Shape::Node(tags.labels[lhs.index()], shapes.split_off(first))
                }
            };
            shapes.push(self.number(shape, lhs, job)?);
        }
        Ok(shapes[0])
    }

    /// The number of a shape, which is scored if it is new. For a node, `lhs` is one of the symbols
    /// that derive it.
    fn number(&mut self, shape: Shape, lhs: Symbol, job: &Job) -> Result<usize> {
        if let Some(&number) = self.numbers.get(&shape) {
            return Ok(number);
        }
        let Compiled { grammar, tags, .. } = self.compiled;
        let found = match &shape {
            &Shape::Read(word) => (self.scorer.word(word), true),
            &Shape::Promised(word) => {
                (Covers::from_iter([(Cover::Word(word), Wide::one())]), false)
            }
            Shape::Pending(label) => {
                let symbols = (0..grammar.symbols.len()).filter(|&at| tags.labels[at] == *label);
                (symbols.map(|at| (Cover::Symbol(Symbol::new(at)), Wide::one())).collect(), false)
            }
            Shape::Node(_, children) => {
                let begun = children.iter().filter(|&&child| self.found[child].1).count();
                let children: Vec<_> = children.iter().map(|&child| self.covers(child)).collect();
                (self.scorer.node(lhs, &children, begun, job)?, true)
            }
        };
        let entries = found.0.capacity() * size_of::<(Cover, Wide)>();
        self.meter.add(entries + 4 * size_of::<(Shape, Covers)>())?;
        self.found.push(found);
        self.numbers.insert(shape, self.found.len() - 1);
        Ok(self.found.len() - 1)
    }
}
