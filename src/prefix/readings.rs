//! The likeliest analyses of a prefix, and Jurafsky's (1996) ratio between the first two.
//!
//! An analysis is a partial tree as users see it. If the grammar has no helpers or refinements, an
//! analysis is a leftmost derivation, and the k-best search finds them in order. Otherwise the
//! search proposes the trees that have the best single derivations, and each is then *weighed*:
//! summed over all of its derivations. The search goes on until the share of the prefix that no
//! proposed tree accounts for is too small to hold a better tree.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::compiled::Compiled;
use super::cursor::{Cursor, Detail};
use super::derivations::{Derivations, Piece, RuleIndex};
use super::forward::Forward;
use super::measures::Tally;
use super::shapes::Shapes;
use super::weights::Exact;
use crate::forest::kbest::KBest;
use crate::grammar::{Cover, RuleId, Symbol, TreeMaker, TreeScorer, Word};
use crate::memory::{self, Meter};
use crate::names::{Id, Role};
use crate::parallel::Job;
use crate::semiring::{Best, Probability, Semiring, Wide};
use crate::{Result, Tree};

/// To find the best `k` analyses, at most 2 `k` plus this many candidates are weighed.
const SPARE_CANDIDATES: usize = 5000;
/// The corresponding number for the ratio. It is lower, because the ratio is computed at every
/// word.
const SPARE_FOR_RATIO: usize = 200;
/// Once this many analyses are found, their mean size is used to check that all `k` will fit in
/// memory.
const SAMPLE_SIZE: usize = 2000;
/// The rounding error in a sum of shares.
const NOISE: f64 = 1e-9;
/// Roughly the memory for each rule of an analysis, from the search to the caller's list of trees.
const BYTES_PER_RULE: usize = 64;

/// A partial tree that stops at the last word read.
#[derive(Clone, Debug)]
pub struct Analysis {
    /// The tree, in the user's symbols. Symbols that are still to be expanded have no children.
    pub tree: Tree,
    /// The natural log of its probability.
    pub logprob: f64,
    /// Its share of the prefix probability.
    pub share: f64,
}

/// The likeliest analyses of a prefix, best first.
pub struct Analyses<T = Analysis> {
    /// As many as were asked for, or all.
    pub best: Vec<T>,
    /// `None` if the list is proved to hold the best. Otherwise the search reached its limit, and
    /// this is the total share of the analyses that it did not weigh.
    pub unweighed: Option<f64>,
}

/// The tables that rank a grammar's analyses. Pending symbols weigh one.
pub struct Ranking {
    rules: RuleIndex,
    /// The scorer that sums a tree's derivations, or `None` if each tree has only one.
    scorer: Option<TreeScorer>,
    /// The forward weights before any word.
    start: Forward<Best>,
    /// The ratio ignores everything above the lowest node that covers all the words read. These are
    /// the symbols that such a node can have: all except helpers, which are part of their parent's
    /// rule.
    is_top: Vec<bool>,
    /// The forward weights before any word, for the ratio. Each symbol in `is_top` weighs the sum
    /// over all its chains of ancestors, so analyses that differ only above it count as one.
    tops: Forward<Best>,
}

impl Ranking {
    /// Indexes a grammar.
    pub fn new(compiled: &Compiled, job: &Job) -> Result<Self> {
        let Compiled { grammar, binary, tags, .. } = compiled;
        let hides = grammar.roles.iter().any(|role| *role != Role::Plain);
        let rules = RuleIndex::new(compiled, hides, job)?;
        let (tables, pending) = (&rules.tables, vec![Best::one(); binary.symbols]);
        let corners = Arc::new(tables.left_corners(compiled.rules(), &pending, job)?);
        let start = Forward::new(corners);

        let is_top: Vec<_> =
            (0..binary.symbols).map(|at| tags.labels[at].is_some() || at == tables.start).collect();
        let sums = first_weights(compiled, &start.positions[0], job)?;
        let weight =
            |(sum, &is_top): (Wide, &bool)| if is_top { Best(sum.ln()) } else { Best::zero() };
        let mut weights: Vec<_> = sums.into_iter().zip(&is_top).map(weight).collect();
        tables.descend_to(compiled.rules(), &pending, |child| !is_top[child], &mut weights, job)?;
        let mut tops = start.clone();
        tops.positions[0] = Arc::new(weights);
        let scorer = hides.then(|| TreeScorer::new(grammar)).transpose()?;
        Ok(Self { rules, scorer, start, is_top, tops })
    }

    /// The `k` best analyses of `tokens`, whose tally is `prefix` and which must be possible. If
    /// the sentence has `ended`, they are its best trees.
    pub fn analyses(
        &self,
        compiled: &Compiled,
        tokens: &[Arc<str>],
        ended: bool,
        prefix: &Tally,
        k: usize,
        job: &Job,
    ) -> Result<Analyses> {
        let terminals = compiled.grammar.terminals(tokens.iter().map(AsRef::as_ref));
        let words: Vec<_> = terminals.flatten().map(|terminal| terminal.word).collect();
        let graph = Derivations::new(compiled, &self.rules, &self.start, None, &words, job)?;
        let mut search = self.search(compiled, &graph, k, SPARE_CANDIDATES, job);
        let Analyses { best: found, unweighed } =
            search.best(&words, ended, None, prefix.mass.ln())?;
        drop(search);
        let mut trees = TreeMaker::new(&compiled.grammar, tokens);
        for (derivation, _) in &found {
            job.check()?;
            trees.push(derivation);
        }
        let analysis = |(tree, (_, logshare)): (_, (_, f64))| {
            let logshare = logshare.min(0.0);
            Analysis {
                tree,
                logprob: logshare + prefix.measures.prefix_logprob,
                share: logshare.exp(),
            }
        };
        Ok(Analyses {
            best: trees.finish().into_iter().zip(found).map(analysis).collect(),
            unweighed,
        })
    }

    /// The ratio at each of `words`, and perhaps at the end, with whether it is proved. `masses`
    /// has the log of [`Tally::mass`] at each of those places, all of which must be possible.
    pub fn ratios(
        &self,
        compiled: &Compiled,
        words: &[Word],
        masses: &[f64],
        job: &Job,
    ) -> Result<Vec<(f64, bool)>> {
        let graph =
            Derivations::new(compiled, &self.rules, &self.tops, Some(&self.is_top), words, job)?;
        let mut search = self.search(compiled, &graph, 2, SPARE_FOR_RATIO, job);
        let ratio = |(length, &mass): (usize, _)| {
            let ended = length > words.len();
            let tops = (!ended).then_some((&self.is_top[..], &self.tops.positions[0][..]));
            let found = search.best(&words[..length.min(words.len())], ended, tops, mass)?;
            let ratio = match found.best[..] {
                [(_, first), (_, second)] => (first - second).exp(),
                _ => f64::INFINITY,
            };
            Ok((ratio, found.unweighed.is_none()))
        };
        (1..).zip(masses).map(ratio).collect()
    }

    fn search<'a>(
        &'a self,
        compiled: &'a Compiled,
        graph: &'a Derivations,
        k: usize,
        spare: usize,
        job: &'a Job,
    ) -> Search<'a> {
        let shapes = self.scorer.as_ref().map(|scorer| Shapes::new(compiled, scorer));
        // Any number of derivations may give the same tree, so their number cannot be limited.
        let limit = if shapes.is_some() { usize::MAX } else { k };
        let candidates =
            if shapes.is_some() { k.saturating_mul(2).saturating_add(spare) } else { k };
        Search { compiled, derivations: KBest::new(graph, limit, job), shapes, k, candidates, job }
    }
}

/// Each symbol's forward weight before any word. The weights of the `best` chains of ancestors show
/// whether doubles have the range for that.
fn first_weights(compiled: &Compiled, best: &[Best], job: &Job) -> Result<Vec<Wide>> {
    if best.iter().all(|best| best.is_zero() || best.0 > 1e-250f64.ln()) {
        let cursor = Cursor::new(compiled, Detail::Entropy, false, job)?;
        return Ok((0..best.len()).map(|at| cursor.forward(0, Symbol::new(at))).collect());
    }
    let chart = compiled.chart::<Exact>(&compiled.exact, false, job)?;
    Ok(chart.forwards[0].positions[0].iter().map(|weight| weight.mass).collect())
}

/// The search in one sentence, which keeps what it has found from one prefix to the next.
struct Search<'a> {
    compiled: &'a Compiled,
    derivations: KBest<'a, Derivations<'a>>,
    shapes: Option<Shapes<'a>>,
    k: usize,
    /// The most analyses to weigh.
    candidates: usize,
    job: &'a Job<'a>,
}

impl Search<'_> {
    /// The `k` best analyses of `words`, each as one of its derivations and the log of its share.
    /// `mass` is the log of the prefix's probability. An analysis begins at the start symbol or, if
    /// `tops` is given, at one of those symbols.
    fn best(
        &mut self,
        words: &[Word],
        ended: bool,
        tops: Option<(&[bool], &[Best])>,
        mass: f64,
    ) -> Result<Analyses<(Vec<RuleId>, f64)>> {
        let (binary, k) = (&self.compiled.binary, self.k);
        let goal = if ended {
            Piece::Inside(0, words.len(), binary.start)
        } else {
            Piece::Prefix(words.len())
        };
        let root_weight = |symbol: Symbol| match tops {
            Some((is_top, weights)) if is_top[symbol.index()] => weights[symbol.index()].0,
            None if symbol == binary.start => 0.0,
            _ => f64::NEG_INFINITY,
        };
        let (mut found, mut seen) = (Vec::<(_, f64)>::new(), FxHashSet::default());
        let (mut meter, mut bytes) = (Meter::new("the analyses"), 0);
        let (mut rank, mut unweighed, mut next_proof) = (0, 1.0, k);
        let is_proved = loop {
            self.job.check()?;
            let mut rules = Vec::new();
            let add =
                |_, rule: Option<usize>| rules.extend(rule.and_then(|at| binary.rules[at].origin));
            let Some(mut weight) = self.derivations.derivation(goal, rank, add)? else {
                break true;
            };
            rank += 1;
            if let Some(shapes) = self.shapes.as_mut().filter(|_| !rules.is_empty()) {
                let shape = shapes.of(&rules, words, self.job)?;
                if !seen.insert(shape) {
                    continue;
                }
                let terms = shapes.covers(shape).iter().filter_map(|(&item, inside)| match item {
                    Cover::Symbol(root) => Some(root_weight(root) + inside.ln()),
                    Cover::Word(_) | Cover::WordOf(_) => None,
                });
                let largest = terms.clone().fold(weight, f64::max);
                weight = largest + terms.map(|term| (term - largest).exp()).sum::<f64>().ln();
            }
            bytes += (rules.len() + 8) * BYTES_PER_RULE;
            meter.reach(bytes)?;
            unweighed -= (weight - mass).exp();
            found.push((rules, weight - mass));
            if found.len() == SAMPLE_SIZE && k > SAMPLE_SIZE {
                memory::require((bytes / SAMPLE_SIZE).saturating_mul(k), &format!("{k} analyses"))?;
            }
            if found.len() == next_proof.min(self.candidates) {
                // Without hidden symbols the analyses are found in order. Otherwise the list is
                // complete once its k-th entry outweighs all the unweighed analyses together.
                found.sort_by(|a, b| b.1.total_cmp(&a.1));
                let is_proved = self.shapes.is_none() || found[k - 1].1.exp() > unweighed + NOISE;
                if is_proved || found.len() == self.candidates {
                    break is_proved;
                }
                next_proof += 1 + next_proof / 16;
            }
        };
        found.sort_by(|a, b| b.1.total_cmp(&a.1));
        found.truncate(k);
        Ok(Analyses { best: found, unweighed: (!is_proved).then_some(unweighed.max(0.0)) })
    }
}
