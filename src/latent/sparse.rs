//! The edges of a sentence from the sparse left-to-right chart, with no coarser pass before it.
//!
//! The sentence is read in a [`crate::beam`] chart, under the grammar without its back-off. The
//! posteriors of its edges are then summed under their coarse rules, which gives the same kind of
//! graph as coarse-to-fine parsing ends with.

use super::graph::{CoarseEdge, CoarseRules, Graph};
use crate::beam::{Chart, Edge, Room, Tables, Weight, Width};
use crate::compile::Binary;
use crate::cyk::Sentence;
use crate::grammar::{Lexicon, RuleId, Symbol};
use crate::names::Id;
use crate::parallel::{Job, Spares};
use crate::semiring::Semiring;
use crate::simd::InstructionSet;
use crate::{Grammar, Result};

/// The beam's threshold, as a fraction of the threshold for posteriors. An item's share of the
/// prefix is often lower than its posterior, since later words may favour it.
const BEAM: f32 = 0.1;
/// If a beam with `NARROWER` times the threshold would keep less than `LEAST_FIRMNESS` of the
/// sentence's probability, then the beam itself has probably lost much. The sentence is read again
/// with `WIDER` times the threshold. All three were chosen by F1 and time on development trees.
const NARROWER: f32 = 4.0;
const LEAST_FIRMNESS: f64 = 0.4;
const WIDER: f32 = 0.05;
/// The factor on the threshold for the spans that end with the last word. The sentence is known to
/// end there, however unlikely the words so far make that.
const AT_END: f32 = 1e-3;

/// The threshold for the posteriors of edges is never above this. A node's posterior is spread over
/// many edges between subsymbols, so a higher one would lose even the nodes that are certain.
const MOST_FOR_EDGES: f32 = 1e-4;

/// One member of a latent grammar, compiled for the sparse chart.
pub struct Sparse {
    tables: Tables<0>,
    lexicon: Lexicon,
    /// The coarse rule of each rule of the binary form, and that of each tag's lexical rules.
    of_rules: Vec<Option<RuleId>>,
    of_tags: Vec<Option<RuleId>>,
    rooms: Spares<Room<0>>,
    simd: InstructionSet,
}

impl Sparse {
    /// Compiles the symbols of `grammar` for which `coarse` names a coarse symbol. The result is
    /// `None` if the sparse chart cannot hold them.
    pub fn new(
        grammar: &Grammar,
        coarse: &[Option<Symbol>],
        rules: &CoarseRules,
        job: &Job,
    ) -> Result<Option<Self>> {
        let binary = Binary::new(grammar);
        let of = |symbol: Symbol| *coarse.get(symbol.index())?;
        let (empty, pending) =
            (vec![Weight::zero(); binary.symbols], vec![Weight::one(); binary.symbols]);
        let Some(tables) = Tables::new(&binary, |it| of(it).is_some(), [&empty, &pending], job)?
        else {
            return Ok(None);
        };
        let of_rules = binary.rules.iter().map(|rule| {
            let children: Option<Vec<_>> = rule.body.children().map(of).collect();
            let hands_on =
                |child| grammar.latent.as_ref().is_some_and(|it| it.hands_on(rule.lhs, child));
            rules.find(of(rule.lhs)?, &children?).filter(|_| !rule.body.children().any(hands_on))
        });
        Ok(Some(Self {
            tables,
            lexicon: Lexicon::of(grammar, |symbol| of(symbol).is_some()),
            of_rules: of_rules.collect(),
            of_tags: coarse.iter().map(|&tag| rules.find(tag?, &[])).collect(),
            rooms: Spares::default(),
            simd: InstructionSet::chosen()?,
        }))
    }

    /// The graph of a sentence under the `coarse` grammar, with each edge's posterior; `None` if
    /// even a wider beam loses its trees.
    pub fn graph(
        &self,
        [grammar, coarse]: [&Grammar; 2],
        sentence: &Sentence,
        prune: f64,
        job: &Job,
    ) -> Result<Option<(Graph, Vec<f32>)>> {
        sentence.check()?;
        let (tokens, mut emissions) = (sentence.look_up(grammar), Vec::new());
        let (mut room, mut edges) = (self.rooms.take().unwrap_or_default(), Vec::new());
        let mut least = prune as f32 * BEAM;
        'attempts: for is_last in [false, true] {
            let width = Width { least, least_firm: least * NARROWER };
            least *= WIDER;
            let mut chart = Chart::new(&self.tables, &mut room, width, self.simd);
            for &token in &tokens {
                job.check()?;
                self.lexicon.read(grammar, token, &mut emissions);
                if chart.read(emissions.iter().map(|it| (it.tag, it.prob)))?.firmness.is_nan() {
                    continue 'attempts;
                }
            }
            chart.width = width.scaled(AT_END);
            if chart.end().firmness >= if is_last { 0.0 } else { LEAST_FIRMNESS } {
                chart.posteriors(
                    (prune as f32).min(MOST_FOR_EDGES),
                    |start, end, edge, posterior| {
                        let (rule, split) = match edge {
                            Edge::Word(tag) => (self.of_tags[tag.index()], start),
                            Edge::Unary(rule) => (self.of_rules[rule as usize], end),
                            Edge::Pair(rule, split) => (self.of_rules[rule as usize], split),
                        };
                        edges.extend(
                            rule.map(|rule| (CoarseEdge::new(start, split, end, rule), posterior)),
                        );
                    },
                );
                break;
            }
        }
        if room.is_small() {
            self.rooms.keep(room, job.threads());
        }
        Ok(Graph::from_edges(coarse, tokens.len(), edges))
    }
}
