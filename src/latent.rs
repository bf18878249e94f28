//! Parsing with latent annotations.
//!
//! The most probable tree of such a grammar is NP-hard to find, since each tree sums over many
//! derivations. Instead every *edge* (a coarse rule over given words) gets its posterior, and the
//! best tree has the largest product of them (Petrov and Klein 2007). In an ensemble the product
//! also runs over the members (Petrov 2010). An ensemble's posteriors are reliable enough that it
//! does better by default to seek the most expected correct constituents (Goodman 1996).
//!
//! The edges come from one of two searches. Usually each member reads the sentence from left to right
//! in a [`Sparse`] chart. An ensemble's product also needs edges that some member dislikes, so every
//! member then scores the [`union`] of those charts.
//!
//! Coarse-to-fine search serves for sentences with given brackets, and for whatever the sparse search
//! cannot parse. In it the coarse grammar goes first, in the lanes of [`crate::cyk`]. Each finer
//! [`Level`] then visits only the edges that the one before it left. It is the less accurate, since the
//! coarse grammar rules out some edges that the members would choose.

mod coarse;
mod decoding;
mod graph;
mod level;
mod markov;
mod posteriors;
mod projection;
mod pruner;
mod sparse;
mod splits;
mod union;

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashSet;

use coarse::Coarse;
use graph::Graph;
use level::Level;
use posteriors::Workspace;
pub use pruner::{Kept, Pruner};
use sparse::Sparse;
pub use splits::{Subsymbol, subsymbols};

use crate::cyk::{Attempts, Sentence};
use crate::forest::ScoredTrees;
use crate::forest::consensus::Labels;
use crate::grammar::{Symbol, TreeScorer};
use crate::memory::Meter;
use crate::parallel::{Job, cached};
use crate::semiring::Count;
use crate::simd::InstructionSet;
use crate::{Error, Grammar, Result, Tree};

/// The posterior below which a label or an edge is dropped by default.
pub const PRUNE: f64 = 1e-4;
/// Later members skip an edge if its summed posterior under the earlier ones is below this fraction
/// of the threshold.
const MEMBER_PRUNE: f64 = 1e-2;

/// Under this threshold the sparse chart is no faster, and nears the limits of its single precision.
const LEAST_SPARSE_PRUNE: f64 = 1e-10;

/// The k-best search examines at least this many more derivations than the trees that are wanted,
/// since several derivations may give the same tree.
const SPARE: usize = 64;

/// What makes a tree the best.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Objective {
    /// The largest product of its rules' posteriors.
    Rules,
    /// The most expected correct constituents.
    Constituents,
}

/// A latent grammar, compiled.
pub struct Parser {
    grammar: Arc<Grammar>,
    coarse: Coarse,
    /// For each symbol, its coarse symbol, and (below) its expected count in a tree.
    to_coarse: Vec<Symbol>,
    counts: Vec<f64>,
    /// The sparse search of each member, if it is to be used and the sparse chart can hold them.
    sparse: Option<Vec<Sparse>>,
    /// This and the next two are built on first use, which with the sparse search may be never. The
    /// level of the base symbols exists only if its size lies well between the coarse grammar's and
    /// the members'.
    bases: OnceLock<Option<Level>>,
    members: Vec<OnceLock<Level>>,
    scorer: OnceLock<TreeScorer>,
    /// Whether every tree of the coarse grammar has a probability.
    has_backoff: bool,
    labels: Labels,
    objective: Objective,
    /// The posterior above which [`Objective::Constituents`] finds a constituent worth having.
    threshold: f32,
}

impl Parser {
    /// Compiles a grammar that has a [`Grammar::latent`] table. If it never `prunes`, it has no use
    /// for the sparse search.
    pub fn new(
        grammar: Arc<Grammar>,
        prunes: bool,
        objective: Option<Objective>,
        threshold: f32,
        job: &Job,
    ) -> Result<Self> {
        let latent = grammar
            .latent
            .clone()
            .ok_or_else(|| Error::Grammar("the grammar has no latent symbols".into()))?;
        let counts = projection::expected_counts(&grammar, job)?;
        // A symbol without a lineage stays apart.
        let group = |symbol| latent.lineage(symbol).map(|it| it.coarse).ok_or(symbol);
        let (coarse, to_coarse) = projection::project(&grammar, &counts, group);
        let coarse = Coarse::new(coarse, job)?;
        let mut lineages = latent.lineages.iter().zip(&counts);
        // The phrases of a dependency tree only encode its arcs, and are not what it is scored by.
        let is_for_brackets = latent.members() > 1 && !grammar.derives_dependencies();
        let usual = if is_for_brackets { Objective::Constituents } else { Objective::Rules };
        let mut parser = Self {
            objective: objective.unwrap_or(usual),
            threshold,
            has_backoff: lineages
                .any(|(it, &count)| count > 0.0 && it.is_some_and(|it| it.member.is_none())),
            members: (0..latent.members()).map(|_| OnceLock::new()).collect(),
            labels: Labels::new(&coarse.level.grammar),
            sparse: None,
            bases: OnceLock::new(),
            scorer: OnceLock::new(),
            to_coarse,
            counts,
            coarse,
            grammar,
        };
        if prunes {
            let (grammar, rules) = (&parser.grammar, &parser.coarse.rules);
            let sparse = |member| Sparse::new(grammar, &parser.symbols_of(member), rules, job);
            parser.sparse = (0..latent.members()).map(sparse).collect::<Result<_>>()?;
        }
        Ok(parser)
    }

    /// For each symbol that belongs to a member, its coarse symbol.
    fn symbols_of(&self, member: usize) -> Vec<Option<Symbol>> {
        let belongs = |symbol| {
            let lineage = self.grammar.latent.as_ref().and_then(|latent| latent.lineage(symbol));
            lineage.is_none_or(|it| it.member == Some(member as u16))
        };
        let symbols = self.grammar.symbols.iter().zip(&self.to_coarse);
        symbols.map(|((symbol, _), &coarse)| belongs(symbol).then_some(coarse)).collect()
    }

    fn member(&self, number: usize) -> Result<&Level> {
        let make = || Level::new(self.grammar.clone(), self.symbols_of(number), &self.coarse.rules);
        cached(&self.members[number], || Ok(make()))
    }

    fn bases(&self) -> Result<Option<&Level>> {
        let make = || {
            let (grammar, latent) = (&self.grammar, self.grammar.latent.as_ref()?);
            let lies_between = latent.bases.len() > 2 * self.coarse.rules.symbols
                && grammar.symbols.len() > 2 * latent.bases.len();
            let group = |symbol| latent.lineage(symbol).map(|it| it.base).ok_or(symbol);
            let (bases, to_base) =
                lies_between.then(|| projection::project(grammar, &self.counts, group))?;
            let mut classes = vec![None; bases.symbols.len()];
            for (base, &coarse) in to_base.iter().zip(&self.to_coarse) {
                classes[base.0 as usize] = Some(coarse);
            }
            Some(Level::new(Arc::new(bases), classes, &self.coarse.rules))
        };
        Ok(cached(&self.bases, || Ok(make()))?.as_ref())
    }

    /// Has each member score the edges of a graph, if it has a tree there.
    fn vote(
        &self,
        graph: &mut Graph,
        sentence: &Sentence,
        prune: f64,
        workspace: &mut Workspace,
        job: &Job,
    ) -> Result<()> {
        for number in 0..self.members.len() {
            let (level, simd) = (self.member(number)?, self.instruction_set());
            if let Some(found) = workspace.posteriors(level, graph, sentence, prune, simd, job)? {
                graph.vote(&found, (prune * MEMBER_PRUNE) as f32, self.has_backoff);
            }
        }
        Ok(())
    }

    /// The instruction set that the coarse pass uses.
    pub fn instruction_set(&self) -> InstructionSet {
        self.coarse.parser.instruction_set()
    }

    /// The number of visible trees.
    pub fn count(&self, sentence: &Sentence, job: &Job) -> Result<Count> {
        self.coarse.parser.count(sentence, job)
    }

    /// Each sentence's `k` best distinct trees, with their log probabilities. If pruning leaves too
    /// few, those that looser pruning adds come after them.
    ///
    /// Scoring a tree costs nearly as much as finding it. So unless `scores` is set, a tree that is
    /// sure to be possible has NaN, and the caller can ask for its [`Parser::logprob`] later.
    pub fn kbest(
        &self,
        sentences: &[Sentence],
        (k, scores): (usize, bool),
        prune: f64,
        job: &Job,
    ) -> Result<Vec<Result<ScoredTrees>>> {
        self.each(sentences, prune, job, |search| {
            let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
            let mut meter = Meter::new("the list of trees");
            while found.len() < k {
                let Some(mut graph) = search.next_graph(found.is_empty())? else { break };
                if self.objective == Objective::Constituents {
                    graph.score_constituents(&self.labels.classes, self.threshold);
                }
                let (Sentence { tokens, tags, .. }, mut impossible) =
                    (search.attempts.sentence, None);
                decoding::best_derivations(&graph, k.saturating_add(k.max(SPARE)), job, |rules| {
                    let tree =
                        self.grammar.parts.join(self.coarse.level.grammar.tree(rules, tokens));
                    if !scores && self.has_backoff && self.grammar.parts.is_empty() {
                        found.push((tree, f64::NAN));
                    } else if seen.insert(tree.view().to_string()) {
                        meter.add(2048 + 128 * rules.len())?;
                        let logprob = self.logprob(&tree, tags, job)?;
                        // Without a back-off, or with parts of discontinuous nodes, edges that are
                        // each possible may combine into a tree that is not.
                        if logprob.is_finite() {
                            found.push((tree, logprob));
                        } else {
                            impossible.get_or_insert((tree, logprob));
                        }
                    }
                    Ok(found.len() < k)
                })?;
                if found.is_empty() && (self.has_backoff || !tags.is_empty()) {
                    found.extend(impossible);
                }
            }
            if found.is_empty() { Err(no_parse()) } else { Ok(found) }
        })
    }

    /// The log probability of a tree, summed over its derivations. `tags` are those that the user
    /// gave its words, if any.
    pub fn logprob(&self, tree: &Tree, tags: &[Option<String>], job: &Job) -> Result<f64> {
        let scorer = cached(&self.scorer, || TreeScorer::new(&self.grammar))?;
        scorer.logprob(&self.grammar, tree.view(), tags, self.grammar.start, job)
    }

    /// Each sentence's tree with the most expected correct brackets, under the mean of the members'
    /// posteriors.
    pub fn consensus(
        &self,
        sentences: &[Sentence],
        threshold: f64,
        prune: f64,
        job: &Job,
    ) -> Result<Vec<Result<Tree>>> {
        let derives_dependencies = self.grammar.derives_dependencies();
        self.each(sentences, prune, job, |search| {
            let posterior =
                search.next_graph(true)?.ok_or_else(no_parse)?.posterior(&self.labels.classes);
            let tree =
                self.labels.consensus(&posterior, &search.attempts.sentence.tokens, threshold);
            // Brackets that are chosen one by one may leave a phrase with no head, or with several.
            Ok(if derives_dependencies {
                tree.well_formed()
            } else {
                self.grammar.parts.join(tree)
            })
        })
    }

    fn each<R: Send>(
        &self,
        sentences: &[Sentence],
        prune: f64,
        job: &Job,
        work: impl Fn(&mut Search) -> Result<R> + Sync,
    ) -> Result<Vec<Result<R>>> {
        let sparse = self.sparse.as_deref().filter(|_| prune >= LEAST_SPARSE_PRUNE);
        let search = |workspace: &mut Workspace, attempts: Attempts| {
            let sparse = sparse.filter(|_| attempts.sentence.brackets.is_empty());
            work(&mut Search {
                parser: self,
                sparse: sparse.map(|it| (it, prune)),
                attempts,
                workspace,
                job,
            })
        };
        let bracketed = sentences.iter().filter(|it| !it.brackets.is_empty()).count();
        let together = sparse.is_none() || 2 * bracketed > sentences.len();
        self.coarse.parser.pruned(sentences, (prune, together), job, Workspace::default, search)
    }
}

fn no_parse() -> Error {
    Error::NoParse("no parse: the words are known, but no derivation fits them".into())
}

/// The search in one sentence.
struct Search<'a> {
    parser: &'a Parser,
    /// The sparse search and its threshold, until it has been tried.
    sparse: Option<(&'a [Sparse], f64)>,
    attempts: Attempts<'a>,
    workspace: &'a mut Workspace,
    job: &'a Job<'a>,
}

impl Search<'_> {
    /// The scored graph of the next attempt that has a tree. If `insist` is set, an attempt in
    /// which only the back-off has a tree is skipped, as long as another pruned attempt follows it.
    fn next_graph(&mut self, insist: bool) -> Result<Option<Graph>> {
        let Self { parser, sparse, attempts, workspace, job } = self;
        let (sentence, simd) = (attempts.sentence, parser.instruction_set());
        let grammars = [&*parser.grammar, &*parser.coarse.level.grammar];
        match sparse.take() {
            Some(([only], prune)) => {
                if let Some((mut graph, found)) = only.graph(grammars, sentence, prune, job)? {
                    graph.vote(&found, 0.0, true);
                    return Ok(Some(graph));
                }
            }
            Some((members, prune)) => {
                if let Some(mut graph) = union::graph(members, grammars, sentence, prune, job)? {
                    parser.vote(&mut graph, sentence, prune, workspace, job)?;
                    if graph.votes > 0 {
                        return Ok(Some(graph));
                    }
                }
            }
            None => {}
        }
        while let Some(prune) = attempts.next_threshold() {
            let Some(mut graph) = parser.coarse.graph(attempts, (prune, prune), workspace, job)?
            else {
                continue;
            };
            let mut narrow = None;
            if prune > 0.0
                && let Some(bases) = parser.bases()?
                && let Some(found) =
                    workspace.posteriors(bases, &graph, sentence, prune, simd, job)?
            {
                narrow.insert(graph.clone()).filter(&found, prune as f32);
            }
            let narrow = narrow.as_mut().unwrap_or(&mut graph);
            parser.vote(narrow, sentence, prune, workspace, job)?;
            if narrow.votes > 0 {
                return Ok(Some(std::mem::take(narrow)));
            }
            // Only the back-off has a tree, and its rules are the coarse ones.
            if parser.has_backoff
                && !(insist && attempts.prunes_again())
                && let Some(found) = workspace.posteriors(
                    &parser.coarse.level,
                    &graph,
                    sentence,
                    prune,
                    simd,
                    job,
                )?
            {
                graph.vote(&found, 0.0, true);
                return Ok(Some(graph));
            }
        }
        Ok(None)
    }
}
