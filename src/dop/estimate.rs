//! Choosing a model's fragments and their weights.

use rustc_hash::FxHashSet;

use super::pieces::{Body, Interner, Piece, Pieces};
use super::spines::Spines;
use super::{Estimator, Kind, Model, Recipe};
use crate::fragments::{self, Index, Limits, Matcher, Production, Query, Size, Table};
use crate::grammar::text::is_about_one;
use crate::grammar::{Builder, Grammar, Item, Rule};
use crate::induce::{Options, estimate, prepare_with, smooth_lexicon};
use crate::language::writing_of;
use crate::memory::Meter;
use crate::names::Id;
use crate::parallel::Job;
use crate::tree::labels::Cut;
use crate::tree::transform::{Cleaning, SplitGaps};
use crate::{Error, Result, Treebank, entropy};

/// How to estimate a model.
#[derive(Clone, Copy, Debug)]
pub struct Training {
    /// Which fragments.
    pub kind: Kind,
    /// Their scores.
    pub estimator: Estimator,
    /// See [`Recipe::size_bias`].
    pub size_bias: f64,
    /// Bounds on the fragments of more than one rule. The reduction has none.
    pub limits: Limits,
    /// The context in the labels of a smoothed model; `None` takes the cleaned trees as they are.
    pub smoothing: Option<Options>,
    /// Whether labels keep their function tags.
    pub keep_functions: bool,
    /// The memory for the list of fragments.
    pub max_bytes: usize,
}

impl Model {
    /// Estimates a model from trees as a treebank has them.
    pub fn train(bank: &Treebank, training: &Training, job: &Job) -> Result<Self> {
        let plain = Options { horizontal: Some(0), vertical: 1, verb_frames: false };
        let cut = Cut { functions: !training.keep_functions, ..Cut::ALL };
        let cleaning = Cleaning { cut, ..Cleaning::default() };
        let marking = training.smoothing.as_ref().unwrap_or(&plain);
        let trees = prepare_with(&[bank], &[&cleaning, &SplitGaps], marking, job)?.remove(0);
        let (smoothed, trees) = match training.smoothing {
            Some(_) => (Some(estimate(&[(&trees, 1.0)], None, None, job)?), trees),
            None => (None, trees.unbinarize(job)?),
        };
        let index = Index::new(&[&trees], job)?;
        let mut seen = smoothed.as_ref().map_or_else(Builder::default, Builder::like);
        let count = |production| index.occurrences(production).len() as f64;
        let spines = Spines::new(index.productions(), count, &mut seen);
        let start = seen.symbol(trees.get(0).label());
        let seen = seen.finish(Some(start))?;
        let grammar = match smoothed {
            Some(grammar) => grammar,
            None => Grammar {
                writing: writing_of(&[&trees]),
                ..entropy::normalized(&smooth_lexicon(seen.clone(), &[], None, job)?)?
            },
        };
        let grammar = Grammar { parts: trees.names().parts.clone(), ..grammar };

        let mut interner = Interner::new(grammar.symbols.len());
        if training.kind == Kind::Reduction {
            add_subtrees(&index, &spines, training, &grammar, &mut interner, job)?;
        } else {
            let table = fragments(&index, training, job)?;
            let scores = scores(&table, &index, training, job)?;
            add_fragments(&table, &scores, &spines, &grammar, &mut interner, job)?;
        }
        normalize(&mut interner.pieces)?;
        let smooth = training.smoothing.is_some();
        add_lexicon(&grammar, smooth, &mut interner);
        add_backoff(&grammar, &seen, &mut interner);
        let mut pieces = interner.pieces;
        if training.kind == Kind::Reduction {
            pieces.odds.resize(pieces.len(), f64::INFINITY);
        }
        let Training { kind, estimator, size_bias, .. } = *training;
        Self::new(
            Recipe { kind, estimator: Some(estimator), size_bias, smooth },
            grammar,
            pieces,
            job,
        )
    }

    /// A tree-substitution grammar: `trees` are its fragments, whose childless nodes are sites.
    /// The weights stand as written, unless they are `counts`.
    pub fn from_fragments(
        trees: &Treebank,
        weights: &[f64],
        counts: bool,
        start: Option<&str>,
        job: &Job,
    ) -> Result<Self> {
        let table = Table::from_trees(trees, job)?;
        assert_eq!(table.len(), weights.len(), "one weight for each fragment");
        let mut uses = vec![0.0; table.productions().bound()];
        for (row, weight) in weights.iter().enumerate() {
            table.code(row).iter().for_each(|step| uses[step.index()] += weight);
        }
        let mut rules = Builder::default();
        let spines = Spines::new(table.productions(), |step| uses[step.index()], &mut rules);
        rules.normalize();
        let mut grammar = rules.finish(None)?;

        let mut interner = Interner::new(grammar.symbols.len());
        add_fragments(&table, weights, &spines, &grammar, &mut interner, job)?;
        let mut pieces = interner.pieces;
        if counts {
            normalize(&mut pieces)?;
        }
        let totals = totals(&pieces, |_| true);
        let too_high = |total: f64| total > 1.0 && !is_about_one(total);
        if let Some((label, name)) = grammar.symbols.iter().find(|s| too_high(totals[s.0.index()]))
        {
            return Err(Error::Grammar(format!(
                "the weights of the fragments of {name} total {}",
                totals[label.index()]
            ))
            .with_remedy(
                "if they are counts, give normalize=True",
                "if they are counts, give --normalize",
            ));
        }
        let start = start.unwrap_or(grammar.symbols.text(grammar.start));
        let found = grammar.symbols.get(start).filter(|start| totals[start.index()] > 0.0);
        grammar.start = found
            .ok_or_else(|| Error::Grammar(format!("the start symbol {start} has no fragments")))?;
        let recipe = Recipe { kind: Kind::Dop1, estimator: None, size_bias: 1.0, smooth: false };
        Self::new(recipe, grammar, pieces, job)
    }
}

fn fragments(index: &Index, training: &Training, job: &Job) -> Result<Table> {
    let kind = if training.kind == Kind::Double {
        fragments::Kind::Recurring
    } else {
        fragments::Kind::All
    };
    let query = Query {
        limits: training.limits,
        cover: Some(Size { depth: 1, ..Size::UNLIMITED }),
        max_bytes: training.max_bytes,
        ..Query::new(kind)
    };
    index.find(&query, job).map_err(|error| match error.cause() {
        Error::Limit(_) => Error::Limit(
            "these trees have too many fragments to list; lower max_depth, max_leaves or \
             max_words, raise min_count, or train the kind reduction, which lists none"
                .into(),
        ),
        _ => error,
    })
}

fn scores(table: &Table, index: &Index, training: &Training, job: &Job) -> Result<Vec<f64>> {
    let mut scores: Vec<f64> = (0..table.len()).map(|row| table.counts(row)[0] as f64).collect();
    if training.estimator == Estimator::Equal {
        scores.fill(0.0);
        let matcher = Matcher::new(table, job)?;
        let (ids, mut rows) = (matcher.translation(index), Vec::new());
        for tree in 0..index.trees() {
            job.check()?;
            job.advance(1);
            for node in index.nodes_of(tree) {
                matcher.matches_at(index, &ids, node, &mut rows);
                let vote = 1.0 / rows.len() as f64;
                rows.drain(..).for_each(|row| scores[row as usize] += vote);
            }
        }
    }
    for (row, score) in scores.iter_mut().enumerate() {
        let below = &table.code(row)[1..];
        let rules = below.iter().filter(|&&step| step != Production::SITE).count();
        *score *= training.size_bias.powi(rules as i32);
        *score *= training.node_factor().powi(below.len() as i32);
    }
    Ok(scores)
}

impl Training {
    /// The factor by which each node below a fragment's root multiplies its score.
    fn node_factor(&self) -> f64 {
        if self.estimator == Estimator::Bonnema { 0.5 } else { 1.0 }
    }
}

fn add_fragments(
    table: &Table,
    scores: &[f64],
    spines: &Spines,
    grammar: &Grammar,
    interner: &mut Interner,
    job: &Job,
) -> Result<()> {
    let (mut stack, mut meter) = (Vec::new(), Meter::new("the model"));
    for (row, score) in scores.iter().enumerate() {
        meter.reach(interner.bytes())?;
        if row % 4096 == 0 {
            job.check()?;
            job.advance(1);
        }
        for &step in table.code(row).iter().rev() {
            let is_rule = step != Production::SITE;
            let piece = is_rule.then(|| spines.piece(step, &mut stack, grammar, interner));
            stack.push(piece);
        }
        let root = stack.pop().flatten().expect("a fragment's root is no site");
        interner.pieces.weights[root.index()] += score;
    }
    Ok(())
}

/// Adds the pieces of Goodman's reduction. Equal subtrees are merged into one piece, whose score is
/// the sum of the scores of all the fragments at its root.
fn add_subtrees(
    index: &Index,
    spines: &Spines,
    training: &Training,
    grammar: &Grammar,
    interner: &mut Interner,
    job: &Job,
) -> Result<()> {
    // For each subtree on the stack: the number of fragments at its root, and the odds that a
    // parent's fragment continues into it.
    let (mut stack, mut sizes) = (Vec::new(), Vec::<(f64, f64)>::new());
    let mut meter = Meter::new("the model");
    for tree in 0..index.trees() {
        meter.reach(interner.bytes())?;
        job.check()?;
        job.advance(1);
        for node in index.nodes_of(tree).rev() {
            let production = index.node(node).production;
            let first = sizes.len() - index.productions().arity(production) as usize;
            let (count, score) = sizes.drain(first..).fold((1.0, 1.0), |(count, score), child| {
                (count * (1.0 + child.0), score * training.node_factor() * (1.0 + child.1))
            });
            let odds = training.size_bias * score;
            if !(count + odds).is_finite() {
                return Err(out_of_range());
            }
            let piece = spines.piece(production, &mut stack, grammar, interner);
            let pieces = &mut interner.pieces;
            pieces.odds.resize(pieces.len(), f64::INFINITY);
            pieces.odds[piece.index()] = odds;
            pieces.weights[piece.index()] +=
                if training.estimator == Estimator::Equal { score / count } else { score };
            stack.push(Some(piece));
            sizes.push((count, odds));
        }
        stack.clear();
        sizes.clear();
    }
    Ok(())
}

/// For each label, the total weight of those of its pieces whose body `counted` accepts.
fn totals(pieces: &Pieces, counted: impl Fn(Body) -> bool) -> Vec<f64> {
    let mut totals = vec![0.0; pieces.bodies.partition_point(|body| *body == Body::Site)];
    for (piece, label, _) in pieces.iter().filter(|&(.., body)| counted(body)) {
        totals[label.index()] += pieces.weights[piece.index()];
    }
    totals
}

fn normalize(pieces: &mut Pieces) -> Result<()> {
    let totals = totals(pieces, |_| true);
    if !totals.iter().all(|total| total.is_finite()) {
        return Err(out_of_range());
    }
    for (weight, label) in pieces.weights.iter_mut().zip(&pieces.labels).filter(|w| *w.0 > 0.0) {
        *weight /= totals[label.index()];
    }
    Ok(())
}

fn out_of_range() -> Error {
    Error::Limit(
        "the scores of these fragments pass 1e308; leave out the largest trees, or lower size_bias"
            .into(),
    )
}

/// Redistributes each tag's weight on single words in the proportions of the PCFG's smoothed
/// lexicon. Without `smooth`, known words keep their weights, and only the classes of unknown words
/// are added.
fn add_lexicon(grammar: &Grammar, smooth: bool, interner: &mut Interner) {
    let is_word = |body| matches!(body, Body::Word(_));
    let masses = totals(&interner.pieces, is_word);
    let lexical = grammar.rules.iter().filter_map(|rule| match body_of(rule) {
        Body::Word(word) => Some((rule, word)),
        _ => None,
    });
    let mut theirs = vec![0.0; masses.len()];
    lexical.clone().for_each(|(rule, _)| theirs[rule.lhs.index()] += rule.prob);
    for (rule, word) in lexical.filter(|&(_, word)| smooth || grammar.is_class(word)) {
        let (piece, tag) = (interner.piece(rule.lhs, Body::Word(word)), rule.lhs.index());
        // A tag that only the back-off has is in no fragment.
        let mass = if masses[tag] > 0.0 { masses[tag] } else { theirs[tag] };
        interner.pieces.weights[piece.index()] = mass * rule.prob / theirs[tag];
    }
}

/// Adds the PCFG's phrasal rules that no tree has, at the probabilities that it gives them.
fn add_backoff(grammar: &Grammar, seen: &Grammar, interner: &mut Interner) {
    let seen: FxHashSet<_> = seen.rules.iter().map(|rule| (rule.lhs, body_of(rule))).collect();
    let unseen = grammar.rules.iter().filter(|rule| {
        !matches!(body_of(rule), Body::Word(_)) && !seen.contains(&(rule.lhs, body_of(rule)))
    });
    let mut left = vec![1.0; grammar.symbols.len()];
    unseen.clone().for_each(|rule| left[rule.lhs.index()] -= rule.prob);
    let Pieces { weights, labels, .. } = &mut interner.pieces;
    for (weight, label) in weights.iter_mut().zip(labels).filter(|w| *w.0 > 0.0) {
        *weight *= left[label.index()];
    }
    for rule in unseen {
        let piece = interner.piece(rule.lhs, body_of(rule));
        interner.pieces.weights[piece.index()] = rule.prob;
    }
}

/// A rule of the pruning PCFG, as a fragment.
fn body_of(rule: &Rule) -> Body {
    match rule.rhs[..] {
        [Item::Word(word)] => Body::Word(word),
        [Item::Symbol(child)] => Body::Unary(Piece::site(child)),
        [Item::Symbol(left), Item::Symbol(right)] => {
            Body::Binary(Piece::site(left), Piece::site(right))
        }
        _ => unreachable!("the rules of prepared trees are binary, and words stand alone"),
    }
}
