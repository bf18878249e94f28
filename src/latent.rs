//! Parsing with latent annotations: coarse to fine, and decoded by max-rule-product.
//!
//! The most probable tree of such a grammar is NP-hard to find, since each tree sums over many
//! derivations. Instead every *edge* (a coarse rule over given words) gets its posterior, and the
//! best tree has the largest product of them (Petrov and Klein 2007). In an ensemble the product
//! also runs over the members (Petrov 2010).
//!
//! The coarse grammar goes first, in the lanes of [`crate::cyk`]. Finer [`Level`]s then visit only the
//! edges that the one before them left.

mod coarse;
mod decoding;
mod graph;
mod level;
mod posteriors;
mod projection;
mod pruner;
mod splits;

use std::sync::Arc;

use rustc_hash::FxHashSet;

use coarse::Coarse;
use graph::Graph;
use level::Level;
use posteriors::Workspace;
pub use pruner::{Kept, Pruner};
pub use splits::{Subsymbol, subsymbols};

use crate::cyk::{Attempts, Sentence};
use crate::forest::ScoredTrees;
use crate::forest::consensus::Labels;
use crate::grammar::{Symbol, TreeScorer};
use crate::memory::Meter;
use crate::parallel::Job;
use crate::semiring::Count;
use crate::simd::InstructionSet;
use crate::{Error, Grammar, Result, Tree};

/// The posterior under the coarse grammar below which a label or an edge is dropped by default.
pub const PRUNE: f64 = 1e-4;
/// Later members skip the edges whose posteriors under the earlier ones are below this part of the
/// threshold.
const MEMBER_PRUNE: f64 = 1e-2;

/// At least this many more derivations than trees are looked at, since some may repeat a tree.
const SPARE: usize = 64;

/// A latent grammar, compiled.
pub struct Parser {
    grammar: Arc<Grammar>,
    coarse: Coarse,
    /// The grammar of the bases, if it lies between the coarse one and the members.
    bases: Option<Level>,
    members: Vec<Level>,
    /// Whether every tree of the coarse grammar has a probability.
    has_backoff: bool,
    scorer: TreeScorer,
    labels: Labels,
}

impl Parser {
    /// Compiles a grammar that has a [`Grammar::latent`] table. If it never `prunes`, the level of
    /// the bases would only be passed over, and is not built.
    pub fn new(grammar: Arc<Grammar>, prunes: bool, job: &Job) -> Result<Self> {
        let latent = grammar
            .latent
            .clone()
            .ok_or_else(|| Error::Grammar("the grammar has no latent symbols".into()))?;
        let counts = projection::expected_counts(&grammar, job)?;
        // A symbol without a lineage stays apart.
        let lineage = |symbol: Symbol| latent.lineage(symbol).ok_or(symbol);
        let (coarse, to_coarse) =
            projection::project(&grammar, &counts, |it| lineage(it).map(|it| it.coarse));
        let coarse = Coarse::new(coarse, job)?;
        let lies_between = latent.bases.len() > 2 * coarse.rules.symbols
            && grammar.symbols.len() > 2 * latent.bases.len();
        let bases = (prunes && lies_between).then(|| {
            let (bases, to_base) =
                projection::project(&grammar, &counts, |it| lineage(it).map(|it| it.base));
            let mut classes = vec![None; bases.symbols.len()];
            to_base
                .iter()
                .zip(&to_coarse)
                .for_each(|(base, &coarse)| classes[base.0 as usize] = Some(coarse));
            Level::new(Arc::new(bases), classes, &coarse.rules)
        });
        let member = |number: usize| {
            let belongs =
                |symbol| latent.lineage(symbol).is_none_or(|it| it.member == Some(number as u16));
            let classes = grammar
                .symbols
                .iter()
                .zip(&to_coarse)
                .map(|((symbol, _), &class)| belongs(symbol).then_some(class));
            job.check().map(|()| Level::new(grammar.clone(), classes.collect(), &coarse.rules))
        };
        Ok(Self {
            members: (0..latent.members()).map(member).collect::<Result<_>>()?,
            has_backoff: latent.lineages.iter().flatten().any(|lineage| lineage.member.is_none()),
            scorer: TreeScorer::new(&grammar)?,
            labels: Labels::new(&coarse.level.grammar),
            coarse,
            bases,
            grammar,
        })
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
    pub fn kbest(
        &self,
        sentences: &[Sentence],
        k: usize,
        prune: f64,
        job: &Job,
    ) -> Result<Vec<Result<ScoredTrees>>> {
        self.each(sentences, prune, job, |search| {
            let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
            let mut meter = Meter::new("the list of trees");
            while found.len() < k {
                let Some(graph) = search.next_graph(found.is_empty())? else { break };
                let (Sentence { tokens, tags, .. }, mut impossible) =
                    (search.attempts.sentence, None);
                decoding::best_derivations(&graph, k.saturating_add(k.max(SPARE)), job, |rules| {
                    let tree =
                        self.grammar.parts.join(self.coarse.level.grammar.tree(rules, tokens));
                    if seen.insert(tree.view().to_string()) {
                        meter.add(2048 + 128 * rules.len())?;
                        let logprob = self.logprob(&tree, tags, job)?;
                        // Without a back-off, or with parts of nodes, edges that are each possible
                        // may make a tree that is not.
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
        self.scorer.logprob(&self.grammar, tree.view(), tags, self.grammar.start, job)
    }

    /// Each sentence's tree with the most expected correct brackets, by the members' mean.
    pub fn consensus(
        &self,
        sentences: &[Sentence],
        threshold: f64,
        prune: f64,
        job: &Job,
    ) -> Result<Vec<Result<Tree>>> {
        self.each(sentences, prune, job, |search| {
            let posterior =
                search.next_graph(true)?.ok_or_else(no_parse)?.posterior(&self.labels.classes);
            Ok(self.grammar.parts.join(self.labels.consensus(
                &posterior,
                &search.attempts.sentence.tokens,
                threshold,
            )))
        })
    }

    fn each<R: Send>(
        &self,
        sentences: &[Sentence],
        prune: f64,
        job: &Job,
        work: impl Fn(&mut Search) -> Result<R> + Sync,
    ) -> Result<Vec<Result<R>>> {
        self.coarse.parser.pruned(
            sentences,
            prune,
            job,
            Workspace::default,
            |workspace, attempts| work(&mut Search { parser: self, attempts, workspace, job }),
        )
    }
}

fn no_parse() -> Error {
    Error::NoParse("no parse: the words are known, but no derivation fits them".into())
}

/// The search in one sentence.
struct Search<'a> {
    parser: &'a Parser,
    attempts: Attempts<'a>,
    workspace: &'a mut Workspace,
    job: &'a Job<'a>,
}

impl Search<'_> {
    /// The scored graph of the next attempt that has a tree. If `insist`, an attempt in which no
    /// member has one is passed over while there is a cheap one after it.
    fn next_graph(&mut self, insist: bool) -> Result<Option<Graph>> {
        let Self { parser, attempts, workspace, job } = self;
        let (sentence, simd) = (attempts.sentence, parser.instruction_set());
        while let Some(prune) = attempts.next_threshold() {
            let Some(mut graph) = parser.coarse.graph(attempts, (prune, prune), workspace, job)?
            else {
                continue;
            };
            let mut posteriors = |level, graph: &Graph| {
                workspace.posteriors(level, graph, sentence, prune, simd, job)
            };
            let mut narrow = None;
            if let Some(bases) = parser.bases.as_ref().filter(|_| prune > 0.0)
                && let Some(found) = posteriors(bases, &graph)?
            {
                narrow.insert(graph.clone()).filter(&found, prune as f32);
            }
            let narrow = narrow.as_mut().unwrap_or(&mut graph);
            for level in &parser.members {
                if let Some(found) = posteriors(level, narrow)? {
                    narrow.vote(&found, (prune * MEMBER_PRUNE) as f32, parser.has_backoff);
                }
            }
            if narrow.votes > 0 {
                return Ok(Some(std::mem::take(narrow)));
            }
            // Only the back-off has a tree, and its rules are the coarse ones.
            if parser.has_backoff
                && !(insist && attempts.prunes_again())
                && let Some(found) = posteriors(&parser.coarse.level, &graph)?
            {
                graph.vote(&found, 0.0, true);
                return Ok(Some(graph));
            }
        }
        Ok(None)
    }
}
