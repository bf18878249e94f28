//! From a trained model to the few rules that matter.
//!
//! Nearly all refined rules have an expected count far below 1 in the training trees. Without them
//! a grammar is about twenty times smaller, and predicts almost as well. A threshold above 1 would
//! drop rules that the trees do have, so there `pooling` takes over.

use super::corpus::Corpus;
use super::model::{Model, RefinedRule, Subsymbols};
use super::pooling::{POOLS, pooled_rules};
use crate::blocks::numbers;

/// By default, the threshold on counts is chosen so that a member keeps about this many rules.
const USUAL_RULES: usize = 60_000;
/// The range of that default threshold. In a small treebank most rules are rare, and they are
/// needed.
const USUAL_LEAST: [f32; 2] = [0.001, 0.1];

/// Whether the rules below this threshold on counts are pooled, and not dropped.
pub fn pools(least: f64) -> bool {
    least > 1.0
}

/// What a finished grammar keeps of one model.
pub struct Member {
    /// The rules that are kept. Each of their subsymbols derives some words.
    pub rules: Vec<RefinedRule>,
    /// The subsymbols of each category.
    pub subsymbols: Vec<Subsymbols>,
}

impl Member {
    /// Keeps the refined rules of `model` whose count is at least `least`, and drops or pools the rest.
    pub fn new(corpus: &Corpus, model: &Model, least: Option<f32>) -> Self {
        let mut rules = match least.unwrap_or_else(|| usual_least(model)) {
            least if pools(least.into()) => pooled_rules(corpus, model, least.into()),
            least => common_rules(corpus, model, least),
        };
        let marks = |subsymbols: &Subsymbols, mark| {
            [vec![mark; subsymbols.paths.len()], vec![false; POOLS.len()]].concat()
        };
        let mut productive: Vec<_> =
            model.subsymbols.iter().map(|it| marks(it, !it.word_counts.is_empty())).collect();
        let is_complete = |productive: &[Vec<bool>], rule: &RefinedRule| {
            rule.left
                .into_iter()
                .chain([rule.right])
                .all(|(category, place)| productive[category][place])
        };
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for rule in &rules {
                if is_complete(&productive, rule) {
                    changed |=
                        !std::mem::replace(&mut productive[rule.parent.0][rule.parent.1], true);
                }
            }
        }
        rules.retain(|rule| is_complete(&productive, rule));
        Self { rules, subsymbols: model.subsymbols.clone() }
    }
}

/// The refined rules whose count is at least `least`. A base rule whose total count reaches `least`
/// always keeps its largest refinement.
fn common_rules(corpus: &Corpus, model: &Model, least: f32) -> Vec<RefinedRule> {
    let mut rules = Vec::new();
    for (rule, block) in corpus.rules.iter().zip(&model.blocks) {
        let largest = numbers(&block.weights).iter().copied().fold(0.0, f32::max);
        let first = rules.len();
        block.entries(|places, count| {
            if count >= least || (count == largest && rule.count >= f64::from(least)) {
                rules.push(RefinedRule::of(rule, places, count.into()));
            }
        });
        // Rescale what is left to the base rule's count, so that the grammar keeps its mean
        // sentence length.
        let kept: f64 = rules[first..].iter().map(|rule| rule.count).sum();
        rules[first..].iter_mut().for_each(|refined| refined.count *= rule.count / kept);
    }
    rules
}

fn usual_least(model: &Model) -> f32 {
    let [low, high] = USUAL_LEAST;
    let counts = model.blocks.iter().flat_map(|block| numbers(&block.weights)).copied();
    let mut counts: Vec<_> = counts.filter(|&count| count >= low).collect();
    if counts.len() <= USUAL_RULES {
        return low;
    }
    counts.select_nth_unstable_by(USUAL_RULES, |a, b| b.total_cmp(a)).1.min(high)
}
