//! Drawing derivations from a grammar.

use std::ops::Range;

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

use crate::grammar::lexicon::WordSampler;
use crate::grammar::{Grammar, RuleId, Symbol, TreeMaker};
use crate::lottery::Lottery;
use crate::memory::Meter;
use crate::names::Id;
use crate::parallel::Job;
use crate::rows::Rows;
use crate::tree::Node;
use crate::{Error, Result, Tree, entropy};

/// The most rules in a sampled tree.
pub const MAX_RULES: usize = 1_000_000;
/// The most rules that may be drawn, over all attempts, to get one tree within the bounds on its
/// size.
const PATIENCE: usize = 50 * MAX_RULES;
const TREES_A_TASK: u64 = 128;
const TASKS_AHEAD: usize = 2;
/// The memory of a tree for each rule of its derivation, which makes about two nodes.
const BYTES_A_RULE: usize = 2 * size_of::<Node>();
const WHAT: &str = "the sampled trees";

/// Chooses among each left side's rules in proportion to their weights.
#[derive(Clone, Debug)]
pub struct Sampler {
    /// For each symbol, its rules.
    choices: Lottery<RuleId>,
    /// Draws the words of rules that leave their word open, as a factored lexicon's do.
    open_words: WordSampler,
    /// For each rule, its nonterminals from right to left.
    children: Rows<Symbol>,
    /// For each rule, its number of words.
    words: Vec<u32>,
    start: Symbol,
}

/// Sampled trees.
#[derive(Debug, Default)]
pub struct Samples {
    /// The trees, in the user's own symbols.
    pub trees: Vec<Tree>,
    /// How many draws were abandoned at [`MAX_RULES`] rules and made again.
    pub oversized: usize,
    /// The memory that the trees' nodes take.
    pub bytes: usize,
}

/// Why a draw was abandoned: it had too many rules, it had too many words, or it met a symbol
/// without rules.
enum Stop {
    Rules,
    Words,
    DeadEnd,
}

impl Sampler {
    /// A sampler of the grammar's distribution. Fails if it has none.
    pub fn checked(grammar: &Grammar, job: &Job) -> Result<Self> {
        Ok(Self::weighted(grammar, entropy::probabilities(grammar, &[grammar.start], job)?))
    }

    /// A sampler with one of `weights` for each rule.
    pub fn weighted(grammar: &Grammar, weights: impl IntoIterator<Item = f64>) -> Self {
        let weighted = grammar.rules.iter().zip(weights).zip(0..);
        let choices = weighted.map(|((rule, weight), id)| (rule.lhs.index(), weight, RuleId(id)));
        let choices = Lottery::new(grammar.symbols.len(), choices);
        let (mut children, mut words) = (Rows::default(), Vec::new());
        for rule in &grammar.rules {
            children.push(rule.children().rev());
            words.push((rule.rhs.len() - rule.children().count()) as u32);
        }
        Self {
            choices,
            open_words: WordSampler::new(grammar),
            children,
            words,
            start: grammar.start,
        }
    }

    /// Replaces `derivation` by a random one, in leftmost order. Returns false, and leaves it
    /// unfinished, if it needs more than `max_rules` or meets a symbol without rules.
    pub fn derive(
        &self,
        rng: &mut impl Rng,
        max_rules: usize,
        derivation: &mut Vec<RuleId>,
    ) -> bool {
        self.draw(rng, max_rules, usize::MAX, derivation).is_ok()
    }

    /// The trees at these `positions` in the endless series that `seed` determines. Each position
    /// has its own random stream, so a tree does not depend on which others are asked for. A tree
    /// with more than `max_words` words or [`MAX_RULES`] rules is drawn again. The sampler must
    /// have been made from `grammar`.
    pub fn trees(
        &self,
        grammar: &Grammar,
        seed: u64,
        positions: Range<u64>,
        max_words: usize,
        job: &Job,
    ) -> Result<Samples> {
        let series: u64 = Pcg64Mcg::seed_from_u64(seed).random();
        let tasks = positions.end.saturating_sub(positions.start).div_ceil(TREES_A_TASK);
        let work = |derivation: &mut Vec<RuleId>, task: usize| {
            let first = positions.start + task as u64 * TREES_A_TASK;
            let mut maker = TreeMaker::new(grammar, &[""; 0]);
            let (mut oversized, mut meter) = (0, Meter::new(WHAT));
            for position in first..positions.end.min(first + TREES_A_TASK) {
                let mut rng = Pcg64Mcg::seed_from_u64(series.wrapping_add(position));
                oversized += self.persist(&mut rng, max_words, derivation, job)?;
                // Every thread may have a task as large as this one under way.
                meter.add(BYTES_A_RULE * derivation.len() * TASKS_AHEAD * job.threads())?;
                let rules = derivation.iter().map(|id| &grammar.rules[id.index()]);
                maker.push_with_words(derivation, &self.open_words.draw(rules, &mut rng));
            }
            Ok(Samples { trees: maker.finish(), oversized, bytes: 0 })
        };
        let (mut samples, mut meter) = (Samples::default(), Meter::new(WHAT));
        job.stream(tasks as usize, TASKS_AHEAD, Vec::new, work, |part| {
            let nodes: usize = part.trees.iter().map(|tree| tree.nodes.capacity()).sum();
            samples.bytes += nodes * size_of::<Node>();
            meter.reach(samples.bytes)?;
            samples.trees.extend(part.trees);
            samples.oversized += part.oversized;
            Ok(())
        })?;
        Ok(samples)
    }

    /// Draws until a derivation is within the bounds, and returns how many draws were abandoned at
    /// [`MAX_RULES`].
    fn persist(
        &self,
        rng: &mut Pcg64Mcg,
        max_words: usize,
        derivation: &mut Vec<RuleId>,
        job: &Job,
    ) -> Result<usize> {
        let (mut spent, mut oversized) = (0, 0);
        while spent < PATIENCE {
            job.check()?;
            match self.draw(rng, MAX_RULES, max_words, derivation) {
                Ok(()) => return Ok(oversized),
                Err(Stop::Rules) => oversized += 1,
                Err(Stop::Words | Stop::DeadEnd) => {}
            }
            // Starting a draw costs about as much as drawing ten rules.
            spent += derivation.len() + 10;
        }
        Err(if oversized * MAX_RULES > PATIENCE / 2 {
            let fault = "the grammar's trees are too large to sample";
            Error::Limit(format!("{fault}: the limit is {MAX_RULES} rules"))
        } else {
            Error::Limit(format!("sentences of at most {max_words} words are too rare"))
                .with_remedy("raise max_length=", "raise --max-length")
        })
    }

    fn draw(
        &self,
        rng: &mut impl Rng,
        max_rules: usize,
        max_words: usize,
        derivation: &mut Vec<RuleId>,
    ) -> std::result::Result<(), Stop> {
        derivation.clear();
        let mut pending = smallvec::SmallVec::<[Symbol; 32]>::from_slice(&[self.start]);
        let mut words = 0;
        while let Some(symbol) = pending.pop() {
            let rule = self.choices.draw(symbol.index(), rng).ok_or(Stop::DeadEnd)?;
            derivation.push(rule);
            pending.extend_from_slice(&self.children[rule.index()]);
            words += self.words[rule.index()] as usize;
            if words > max_words {
                return Err(Stop::Words);
            }
            // Words count against the bound too, since one rule may hold any number of them.
            if words.max(derivation.len() + pending.len()) > max_rules {
                return Err(Stop::Rules);
            }
        }
        Ok(())
    }
}
