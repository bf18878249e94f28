//! The leftmost derivations of a sentence's prefixes, as a graph for the k-best search.
//!
//! One pass of the recurrence in the Viterbi semiring scores every node. Edges are not stored: they
//! are read off the rules when the search asks for them.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use super::chart::PrefixChart;
use super::compiled::Compiled;
use super::forward::Forward;
use super::tables::Tables;
use crate::Result;
use crate::compile::{Body, Helper};
use crate::forest::kbest::{Edge, Forest};
use crate::grammar::{Emission, Symbol, Word};
use crate::memory::Meter;
use crate::names::Id;
use crate::parallel::Job;
use crate::rows::Rows;
use crate::semiring::{Best, Semiring};

/// The rules of the binary form, indexed for the search.
pub struct RuleIndex {
    /// The tables of the Viterbi pass.
    pub tables: Arc<Tables<Best>>,
    logprobs: Vec<f64>,
    /// The rules that are not lexical, by left side.
    by_parent: Rows<usize>,
    /// Rules by child, with whether it is the right one.
    by_child: Rows<(usize, bool)>,
    /// A hash of each rule as trees show it, if they hide anything.
    looks: Option<Vec<u64>>,
}

impl RuleIndex {
    /// The index of a grammar. With `hides`, derivations that look alike are to count as one.
    pub fn new(compiled: &Compiled, hides: bool, job: &Job) -> Result<Self> {
        let binary = &compiled.binary;
        let (mut others, mut uses) = (Vec::new(), Vec::new());
        for (at, rule) in binary.rules.iter().enumerate() {
            if !rule.body.is_lexical() {
                others.push((rule.lhs.index(), at));
            }
            let children = rule.body.children().zip([false, true]);
            uses.extend(children.map(|(child, is_right)| (child.index(), (at, is_right))));
        }
        let tables = Tables::new(compiled.rules(), binary.empty_best(), job)?;
        Ok(Self {
            tables: Arc::new(tables),
            logprobs: binary.rules.iter().map(|rule| rule.prob.ln()).collect(),
            by_parent: Rows::grouped(binary.symbols, others),
            by_child: Rows::grouped(binary.symbols, uses),
            looks: hides.then(|| looks(compiled)),
        })
    }
}

/// A hash of each rule of the binary form, by the labels that trees show for its symbols.
fn looks(Compiled { grammar, binary, tags, .. }: &Compiled) -> Vec<u64> {
    fn hash(value: impl Hash) -> u64 {
        let mut hasher = DefaultHasher::new();
        value.hash(&mut hasher);
        hasher.finish()
    }
    let mut symbols: Vec<_> = tags.labels[..grammar.symbols.len()].iter().map(hash).collect();
    for helper in &binary.helpers {
        symbols.push(match *helper {
            Helper::Word(word) => hash(word),
            Helper::Sequence(head, rest) => hash([symbols[head.index()], symbols[rest.index()]]),
        });
    }
    let look = |lhs: Symbol, body: Body| {
        let mut children = body.children().map(|child| symbols[child.index()]);
        hash((symbols[lhs.index()], body == Body::Empty, children.next(), children.next()))
    };
    binary.rules.iter().map(|rule| look(rule.lhs, rule.body)).collect()
}

/// A node of the graph: a set of partial derivations. Positions count the words to their left.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Piece {
    /// Derivations from the start symbol up to and including this many words.
    Prefix(usize),
    /// Derivations from the start symbol up to the point where this symbol is the next to be
    /// expanded, at this position.
    Forward(usize, Symbol),
    /// A rule that has been begun, by its position in the binary form; and the span of its left
    /// child, if that child is finished.
    Begun(usize, Option<(usize, usize)>),
    /// A whole subtree over this span, which may be empty.
    Inside(usize, usize, Symbol),
}

/// What is known of the pieces that begin at one position.
#[derive(Default)]
struct Position {
    /// The lexical rules for the word there, each with the log of the fraction of its probability
    /// that goes to that word. The fraction is below 1 only for a factored lexicon.
    lexical: Vec<(usize, f64)>,
    forward: Arc<Vec<Best>>,
    /// The live symbols, and their inside weights over one word, two words and so on.
    symbols: Vec<u32>,
    inside: Vec<Vec<Best>>,
}

/// The graph of one sentence. Its edges are labelled with rules of the binary form.
pub struct Derivations<'a> {
    compiled: &'a Compiled,
    rules: &'a RuleIndex,
    /// If this is given, derivations begin at the symbols that it marks, and have no rules above
    /// them.
    roots: Option<&'a [bool]>,
    positions: Vec<Position>,
}

impl<'a> Derivations<'a> {
    /// The graph of `words`, of which each prefix must be possible. `start` has the forward weights
    /// before any word. Derivations begin at the start symbol or, given `roots`, at any symbol that
    /// it marks.
    pub fn new(
        compiled: &'a Compiled,
        rules: &'a RuleIndex,
        start: &Forward<Best>,
        roots: Option<&'a [bool]>,
        words: &[Word],
        job: &Job,
    ) -> Result<Self> {
        let lexical = |word: Word| {
            let mut found = Vec::new();
            compiled.lexicon.emissions(word, |Emission { rule, prob, .. }| {
                found.push((rule as usize, prob.ln() - rules.logprobs[rule as usize]));
            });
            found
        };
        let position = |&word| Position { lexical: lexical(word), ..Position::default() };
        let mut positions: Vec<_> = words.iter().map(position).collect();
        let mut meter = Meter::new("the chart of the best analyses");
        let mut record = |begin: usize, symbols: &[u32], cell: Vec<Best>| {
            let position = &mut positions[begin];
            if position.inside.is_empty() {
                position.symbols = symbols.to_vec();
                meter.add(size_of_val(&cell[..]) * (words.len() - begin))?;
            }
            position.inside.push(cell);
            Ok(())
        };
        let entries: Vec<_> = words.iter().map(|&word| compiled.entries_of(word)).collect();
        let mut unscaled = |_: &_, words: Range<usize>| Some(vec![Best::one(); words.len()]);
        let mut chart = PrefixChart::new(Arc::clone(&rules.tables), vec![start.clone()], None);
        chart.read((&entries, true), &mut unscaled, Some(&mut record), job)?;
        for (position, forward) in positions.iter_mut().zip(&chart.forwards[0].positions) {
            position.forward = Arc::clone(forward);
        }
        Ok(Self { compiled, rules, roots, positions })
    }

    /// Visits the edges into a piece. Their rules, in preorder, are a leftmost derivation.
    fn each_edge(&self, piece: Piece, mut visit: impl FnMut(Edge<Piece, Option<usize>>)) {
        let (binary, index) = (&self.compiled.binary, self.rules);
        let mut edge = |label: Option<usize>, extra: f64, tails: [Option<Piece>; 2]| {
            let weight = extra + label.map_or(0.0, |rule| index.logprobs[rule]);
            visit(Edge { label, weight, tails });
        };
        let begun = |from, rule: usize, left| {
            [Some(Piece::Forward(from, binary.rules[rule].lhs)), Some(Piece::Begun(rule, left))]
        };
        let inside = |from, to, symbol| Some(Piece::Inside(from, to, symbol));
        match piece {
            Piece::Prefix(0) => edge(None, 0.0, [None, None]),
            Piece::Prefix(length) => {
                for &(rule, share) in &self.positions[length - 1].lexical {
                    edge(None, share, begun(length - 1, rule, None));
                }
            }
            Piece::Forward(0, symbol) if self.roots.is_some_and(|roots| roots[symbol.index()]) => {
                edge(None, self.estimate(piece), [None, None]);
            }
            Piece::Forward(at, symbol) => {
                if at == 0 && symbol == binary.start {
                    edge(None, 0.0, [None, None]);
                }
                for &(rule, is_right) in &index.by_child[symbol.index()] {
                    if is_right {
                        (0..=at)
                            .for_each(|from| edge(None, 0.0, begun(from, rule, Some((from, at)))));
                    } else {
                        edge(None, 0.0, begun(at, rule, None));
                    }
                }
            }
            Piece::Begun(rule, span) => edge(Some(rule), 0.0, [self.left_child(rule, span), None]),
            Piece::Inside(from, to, symbol) => {
                if from + 1 == to {
                    for &(rule, share) in &self.positions[from].lexical {
                        if binary.rules[rule].lhs == symbol {
                            edge(Some(rule), share, [None, None]);
                        }
                    }
                }
                for &rule in &index.by_parent[symbol.index()] {
                    match binary.rules[rule].body {
                        Body::Empty if from == to => edge(Some(rule), 0.0, [None, None]),
                        Body::Unary(child) => {
                            edge(Some(rule), 0.0, [inside(from, to, child), None])
                        }
                        Body::Pair(left, right) => (from..=to).for_each(|split| {
                            edge(
                                Some(rule),
                                0.0,
                                [inside(from, split, left), inside(split, to, right)],
                            );
                        }),
                        Body::Empty | Body::Word(_) | Body::AnyWord => {}
                    }
                }
            }
        }
    }

    fn left_child(&self, rule: usize, span: Option<(usize, usize)>) -> Option<Piece> {
        let (from, to) = span?;
        Some(Piece::Inside(from, to, self.compiled.binary.rules[rule].body.children().next()?))
    }

    /// The log weight of an edge with the best of each tail.
    fn best_with(&self, edge: &Edge<Piece, Option<usize>>) -> f64 {
        let mut weight = edge.weight;
        for &tail in edge.tails.iter().flatten() {
            weight += if weight.is_finite() { self.estimate(tail) } else { 0.0 };
        }
        weight
    }
}

impl Forest for Derivations<'_> {
    type Node = Piece;
    type Label = Option<usize>;

    fn estimate(&self, piece: Piece) -> f64 {
        match piece {
            Piece::Forward(at, symbol) => self.positions[at].forward[symbol.index()].0,
            Piece::Inside(from, to, symbol) if from == to => {
                self.rules.tables.empty[symbol.index()].0
            }
            Piece::Inside(from, to, symbol) => {
                let Position { symbols, inside, .. } = &self.positions[from];
                let place = symbols.binary_search(&symbol.0);
                place.map_or(f64::NEG_INFINITY, |place| inside[to - from - 1][place].0)
            }
            Piece::Begun(rule, span) => {
                let left = self.left_child(rule, span);
                self.rules.logprobs[rule] + left.map_or(0.0, |left| self.estimate(left))
            }
            Piece::Prefix(_) => {
                let mut best = f64::NEG_INFINITY;
                self.each_edge(piece, |edge| best = best.max(self.best_with(&edge)));
                best
            }
        }
    }

    fn slack(&self, piece: Piece) -> f64 {
        1e-12 * (1.0 + self.estimate(piece).abs())
    }

    fn edges(
        &self,
        piece: Piece,
        floor: f64,
        mut visit: impl FnMut(Edge<Piece, Self::Label>, f64),
    ) {
        self.each_edge(piece, |edge| {
            let estimate = self.best_with(&edge);
            if estimate.is_finite() && estimate >= floor {
                visit(edge, estimate);
            }
        });
    }

    fn look(&self, rule: Self::Label) -> Option<u64> {
        self.rules.looks.as_ref().map(|looks| rule.map_or(0, |rule| looks[rule]))
    }
}
