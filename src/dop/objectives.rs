//! Choosing a sentence's best tree.

use rustc_hash::{FxHashMap, FxHashSet};

use super::chart::PieceChart;
use super::derivations::{Derivation, Drawer};
use super::sentence::Task;
use super::{Kind, Model, Objective, Search};
use crate::cyk::Sentence;
use crate::forest::Posterior;
use crate::parallel::Job;
use crate::semiring::{Best, Closed, Wide};
use crate::{Error, Result, Tree};

/// The cost in nats that the search for the shortest derivation adds for each fragment. It is far
/// larger than any difference in log probability between a sentence's derivations, so those only
/// break ties.
const FRAGMENT_COST: f64 = 1e6;
/// The fraction of a sentence's probability that may be rounding error.
const ROUNDING: f64 = 1e-11;

/// The tree that an objective chose.
#[derive(Clone, Debug)]
pub struct Parse {
    /// In the user's own labels and words.
    pub tree: Tree,
    /// The natural log of the sum over all the tree's derivations.
    pub logprob: f64,
    /// The derivation that the objective chose, or else the tree's most probable one. It is `None`
    /// under the reduction.
    pub derivation: Option<Derivation>,
    /// For the most probable parse: whether it was proved that no other tree is more probable.
    pub proved: Option<bool>,
}

impl Model {
    /// Each sentence's best tree.
    pub fn parse(
        &self,
        sentences: &[Sentence],
        search: &Search,
        job: &Job,
    ) -> Result<Vec<Result<Parse>>> {
        self.check_objective(search.objective)?;
        self.each(sentences, search, job, &|task| match search.objective {
            Objective::Constituents => self.most_constituents(task),
            Objective::Parse => self.most_probable_parse(task),
            Objective::Derivation => self.best_derivation(Best::from_prob, task),
            Objective::Shortest => self.best_derivation(|p| Best(p.ln() - FRAGMENT_COST), task),
        })
    }

    /// Fails if the objective is about derivations that this model lacks.
    pub fn check_objective(&self, objective: Objective) -> Result<()> {
        match objective {
            Objective::Derivation => self.need_fragments("most probable derivation"),
            Objective::Shortest => self.need_fragments("shortest derivation"),
            Objective::Constituents | Objective::Parse => Ok(()),
        }
    }

    /// For each sentence, the posteriors of the user's labels within what pruning leaves.
    pub fn posteriors(
        &self,
        sentences: &[Sentence],
        search: &Search,
        job: &Job,
    ) -> Result<Vec<Result<Posterior>>> {
        self.each(sentences, search, job, &|task| {
            let mut chart = PieceChart::<Wide>::recording(self, search.max_bytes, job);
            let (goal, spans) = chart.fill_sentence(task)?;
            chart.posterior(goal, &spans)
        })
    }

    /// For each sentence, the `count` most probable among the trees of its best derivations, each
    /// with its log probability.
    #[allow(clippy::type_complexity)]
    pub fn best_trees(
        &self,
        sentences: &[Sentence],
        count: usize,
        search: &Search,
        job: &Job,
    ) -> Result<Vec<Result<Vec<(Tree, f64)>>>> {
        self.each(sentences, search, job, &|task| {
            Ok(self.candidates(task)?.into_iter().take(count).collect())
        })
    }

    /// The tree with the most expected correct constituents. The best of all bracketings is quick
    /// to find, and the model can usually derive it. If it cannot, the derivations in the chart are
    /// searched instead.
    fn most_constituents(&self, task: Task) -> Result<Parse> {
        let (tokens, threshold) = (&task.sentence.tokens, task.search.threshold);
        let mut chart = PieceChart::<Wide>::recording(self, task.search.max_bytes, task.job);
        let (goal, spans) = chart.fill_sentence(task)?;
        let posterior = chart.posterior(goal, &spans)?;
        let consensus =
            self.pcfg().parts.join(self.labels.consensus(&posterior, tokens, threshold));
        let best = self.scored(consensus, None, task)?;
        if best.logprob.is_finite() {
            return Ok(best);
        }
        let mut drawer = Drawer::new(self, tokens);
        let tree = drawer.tree(&chart.best_constituents(goal, &spans, &posterior, threshold)?);
        self.joined(drawer.finish()(tree), None, task)
    }

    /// The parse for a derivation's tree, in which discontinuous nodes are still split. If that is
    /// not the split form of any tree, the derivation does not belong to the joined tree, and the
    /// model may give the joined tree no probability at all. In that case the most probable tree is
    /// returned instead.
    fn joined(&self, split: Tree, chosen: Option<Derivation>, task: Task) -> Result<Parse> {
        let (tree, is_exact) = self.pcfg().parts.join_checked(split, task.job)?;
        let parse = self.scored(tree, chosen.filter(|_| is_exact), task)?;
        if is_exact || parse.logprob.is_finite() {
            return Ok(parse);
        }
        self.scored(self.candidates(task)?.swap_remove(0).0, None, task)
    }

    fn scored(&self, tree: Tree, chosen: Option<Derivation>, task: Task) -> Result<Parse> {
        let (max_bytes, job) = (task.search.max_bytes, task.job);
        let derivation = match chosen {
            None if self.recipe.kind != Kind::Reduction => {
                self.derivations(tree.view(), 1, max_bytes, job)?.pop()
            }
            chosen => chosen,
        };
        let logprob = self.tree_logprob(tree.view(), max_bytes, job)?;
        Ok(Parse { tree, logprob, derivation, proved: None })
    }

    fn best_derivation(&self, weigh: fn(f64) -> Best, task: Task) -> Result<Parse> {
        let mut chart = PieceChart::recording(self, task.search.max_bytes, task.job);
        chart.weigh = weigh;
        let (goal, _) = chart.fill_sentence(task)?;
        let (mut drawer, mut drawn) = (Drawer::new(self, &task.sentence.tokens), None);
        chart.derivations(goal, 1, &mut |steps, logprob| {
            drawn = Some((drawer.tree(steps), drawer.fragments(steps), logprob));
        })?;
        let (tree, fragments, logprob) = drawn.expect("an entry has a derivation");
        let to_tree = drawer.finish();
        let fragments = fragments.into_iter().map(&to_tree).collect();
        self.joined(to_tree(tree), Some(Derivation { fragments, logprob }), task)
    }

    /// The distinct trees of the `k` best derivations, each with its probability summed over all
    /// its derivations, best first.
    fn candidates(&self, task: Task) -> Result<Vec<(Tree, f64)>> {
        let Task { search, job, .. } = task;
        let mut chart = PieceChart::<Best>::recording(self, search.max_bytes, job);
        let (goal, _) = chart.fill_sentence(task)?;
        let (mut drawer, mut ranks) =
            (Drawer::new(self, &task.sentence.tokens), FxHashMap::default());
        chart.derivations(goal, search.k, &mut |steps, _| {
            let rank = ranks.len();
            ranks.entry(drawer.tree(steps)).or_insert(rank);
        })?;
        let to_tree = drawer.finish();
        let mut ranked: Vec<_> = ranks.into_iter().collect();
        ranked.sort_unstable_by_key(|&(_, rank)| rank);
        let (mut found, mut impossible, mut seen) = (Vec::new(), None, FxHashSet::default());
        for (nodes, _) in ranked {
            let (tree, is_exact) = self.pcfg().parts.join_checked(to_tree(nodes), job)?;
            // Several split trees may join to the same one.
            if self.pcfg().parts.is_empty() || seen.insert(tree.view().to_string()) {
                let logprob = self.tree_logprob(tree.view(), search.max_bytes, job)?;
                match is_exact || logprob.is_finite() {
                    true => found.push((tree, logprob)),
                    false => _ = impossible.get_or_insert((tree, logprob)),
                }
            }
        }
        if found.is_empty() {
            // Every derivation had a part without its partners, so try again without any parts. If
            // pruning has left no such derivation, the error makes the caller prune less.
            return match self.candidates(Task { without_gaps: true, ..task }) {
                Err(Error::NoParse(_)) if task.kept.is_none() => Ok(Vec::from_iter(impossible)),
                outcome => outcome,
            };
        }
        found.sort_by(|a, b| b.1.total_cmp(&a.1));
        Ok(found)
    }

    /// The most probable of the candidates. It is proved to be the best of all trees if the trees
    /// that are not candidates together weigh no more than it does.
    fn most_probable_parse(&self, task: Task) -> Result<Parse> {
        let mut candidates = self.candidates(task)?;
        let suffices = |total: f64| {
            let share = |(_, logprob): &(Tree, f64)| (logprob - total).exp();
            1.0 - candidates.iter().map(share).sum::<f64>() <= share(&candidates[0]) + ROUNDING
        };
        // The pruned total is a lower bound on the true one. If the proof fails even with that,
        // there is no need to fill an unpruned chart.
        let proved = suffices(self.total(task)?)
            && (task.kept.is_none()
                || match self.total(Task { kept: None, ..task }) {
                    Err(error) if matches!(error.cause(), Error::Limit(_)) => false,
                    total => suffices(total?),
                });
        let best = self.scored(candidates.swap_remove(0).0, None, task)?;
        Ok(Parse { proved: Some(proved), ..best })
    }
}
