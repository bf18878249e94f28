//! Heeringa and Oates's learner, which matches histograms of how often a sentence uses each rule.
//!
//! One set of histograms describes the observed sentences, and another the sentences that the
//! learner has sampled recently. Each iteration samples one more sentence. If adding it brings the
//! two sets closer, the weight of each rule in its derivation is multiplied by 1 + step for each
//! use, and otherwise by 1 − step.

use std::slice::from_ref;
use std::sync::Arc;

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;
use serde::{Deserialize, Serialize};

use super::{Intake, in_range, learnable};
use crate::compile::{MAX_TOKENS, normal_form};
use crate::cyk::{Parser, Sentence};
use crate::grammar::{Item, Rule, RuleId};
use crate::names::Id;
use crate::parallel::Job;
use crate::sample::Sampler;
use crate::store::{Format, damaged};
use crate::{Error, Grammar, Result, memory};

const FORMAT: Format = Format { kind: "histogram learner", version: 1 };

/// The last bin, which takes this many uses or more.
const MOST_USES: usize = 11;
/// Added to the learner's fractions, which keeps the relative entropy finite.
const SMOOTHING: f64 = 1e-4;
/// The least probability of a rule, as a fraction of what it would have if its left side's rules
/// were equally likely.
const FLOOR: f64 = 2e-4;
/// The floor at the start of learning. It is higher, because a rule can gain only if it is sampled.
const FIRST_FLOOR: f64 = 0.2;
/// The most rules in a sampled derivation, for each word that the sample may have.
const RULES_A_WORD: usize = 50;
const SENTENCES_A_TASK: usize = 32;

/// The rules that a sentence uses, each with its mean count over the parses.
type RuleUses = Vec<(usize, f64)>;

/// The learner.
#[derive(Clone)]
pub struct HistogramLearner {
    grammar: Arc<Grammar>,
    /// A parser for the grammar's unique normal form, with weights that favour no parse over
    /// another. The user's rules keep their ids in it.
    parser: Arc<Parser>,
    state: HistogramState,
}

#[derive(Clone)]
struct HistogramState {
    size: u64,
    step: f64,
    seed: u64,
    iterations: u64,
    tally: Intake,
    /// The length of the longest sentence observed. A longer sample always lowers the weights of
    /// its rules.
    longest: usize,
    /// The current probability of each rule of the normal form.
    probs: Vec<f64>,
    observed: Histograms,
    recent: Histograms,
}

#[derive(Clone)]
struct Histograms {
    sentences: f64,
    /// For each rule, the number of sentences that use it once, twice and so on. The remaining
    /// sentences do not use it.
    bins: Vec<[f64; MOST_USES]>,
}

/// The first layout of a saved file. Each histogram is its sentences and its bins.
#[derive(Serialize, Deserialize)]
struct HistogramLearnerV1 {
    grammar: Vec<u8>,
    size: u64,
    step: f64,
    seed: u64,
    iterations: u64,
    parsed: u64,
    skipped: u64,
    longest: usize,
    probs: Vec<f64>,
    observed: (f64, Vec<[f64; 11]>),
    recent: (f64, Vec<[f64; 11]>),
}

impl HistogramLearner {
    /// The largest size of the learner's histograms.
    pub const MAX_SIZE: u64 = 1_000_000;

    /// Starts from the grammar's weights. The histograms of recent samples are scaled to hold
    /// `size` sentences.
    pub fn new(grammar: Arc<Grammar>, size: u64, step: f64, seed: u64, job: &Job) -> Result<Self> {
        let grammar = learnable(grammar)?;
        let normal = normal_form::unique(&grammar)?;
        // Each rule has two histograms, and the whole state is copied while a step is under way.
        let bytes = 4 * size_of::<[f64; MOST_USES]>() + 2 * size_of::<Rule>();
        memory::require(normal.rules.len() * bytes, "the learner's histograms")?;
        let empty = Histograms { sentences: 0.0, bins: vec![[0.0; MOST_USES]; normal.rules.len()] };
        let state = HistogramState {
            size,
            step,
            seed,
            iterations: 0,
            tally: Intake::default(),
            longest: 0,
            probs: normal.rules.iter().map(|rule| rule.prob).collect(),
            observed: empty.clone(),
            recent: empty,
        };
        let mut learner = Self { grammar, parser: impartial_parser(&normal, job)?, state };
        learner.normalize(FIRST_FLOOR);
        Ok(learner)
    }

    /// The sentences given so far.
    pub fn tally(&self) -> Intake {
        self.state.tally
    }

    /// The iterations made so far.
    pub fn iterations(&self) -> u64 {
        self.state.iterations
    }

    /// The user's rules with what has been learned.
    pub fn grammar(&self) -> Grammar {
        self.grammar.with_probs(&self.state.probs[..self.grammar.rules.len()])
    }

    /// The relative entropy in bits from the observed histograms to the learner's, over all
    /// rules; NaN before the first iteration.
    pub fn divergence(&self) -> f64 {
        let HistogramState { observed, recent, iterations, .. } = &self.state;
        if *iterations == 0 { f64::NAN } else { observed.divergence(recent) }
    }

    /// Adds sentences to the observed histograms.
    pub fn observe(&mut self, sentences: &[Sentence], job: &Job) -> Result<()> {
        let tasks: Vec<_> = sentences.chunks(SENTENCES_A_TASK).collect();
        let Self { parser, state, .. } = self;
        let work = |_: &mut (), task: usize| {
            let mut parsed = Vec::new();
            for sentence in tasks[task] {
                let found = job.in_turn(|| uses(parser, sentence, job))?;
                parsed.extend(found.map(|uses| (sentence.tokens.len(), uses)));
            }
            Ok((tasks[task].len(), parsed))
        };
        let add = |(given, parsed): (usize, Vec<(usize, RuleUses)>)| {
            state.tally.add(parsed.len(), given);
            for (tokens, uses) in parsed {
                state.longest = state.longest.max(tokens);
                state.observed.add(&uses);
            }
            Ok(())
        };
        job.stream(tasks.len(), 4, || (), work, add)
    }

    /// Makes more iterations.
    pub fn learn(&mut self, iterations: u64, job: &Job) -> Result<()> {
        if self.state.tally.parsed == 0 {
            return Err(Error::Input("nothing to learn from: first observe some sentences".into()));
        }
        let series: u64 = Pcg64Mcg::seed_from_u64(self.state.seed).random();
        let (size, mut before) = (self.state.size as f64, None);
        for _ in 0..iterations {
            let mut rng = Pcg64Mcg::seed_from_u64(series.wrapping_add(self.state.iterations));
            let sampler =
                Sampler::weighted(self.parser.grammar(), self.state.probs.iter().copied());
            while self.state.recent.sentences < size {
                let (_, uses) = self.sample(&sampler, &mut rng, job)?;
                self.state.recent.add(&uses.unwrap_or_default());
            }
            let (rules, uses) = self.sample(&sampler, &mut rng, job)?;
            let HistogramState { observed, recent, probs, step, iterations, .. } = &mut self.state;
            let old = before.unwrap_or_else(|| observed.divergence(recent));
            recent.add(uses.as_deref().unwrap_or_default());
            recent.rescale(size);
            let new = *before.insert(observed.divergence(recent));
            let factor = if new < old && uses.is_some() { 1.0 + *step } else { 1.0 - *step };
            for rule in rules {
                // Thousands of uses of one rule could otherwise overflow.
                probs[rule.index()] = f64::min(probs[rule.index()] * factor, 1e100);
            }
            *iterations = iterations.saturating_add(1);
            self.normalize(FLOOR);
        }
        Ok(())
    }

    /// Samples a derivation. Returns it with the rule counts that parsing its words gives, which is
    /// how observed sentences are counted too. A sample that is longer than any observed sentence
    /// has no counts, and is cut off at the first word too many.
    fn sample(
        &self,
        sampler: &Sampler,
        rng: &mut impl Rng,
        job: &Job,
    ) -> Result<(Vec<RuleId>, Option<RuleUses>)> {
        job.check()?;
        let (normal, longest) = (self.parser.grammar(), self.state.longest);
        let (mut derivation, mut tokens) = (Vec::new(), Vec::new());
        let finished = sampler.derive(rng, RULES_A_WORD * (longest + 1), &mut derivation);
        // In the normal form each word has a rule of its own, so a leftmost derivation lists the
        // words in order.
        for (at, rule) in derivation.iter().enumerate() {
            if let [Item::Word(word)] = normal.rules[rule.index()].rhs[..] {
                tokens.push(normal.words.text(word).to_owned());
            }
            if tokens.len() > longest {
                derivation.truncate(at);
                return Ok((derivation, None));
            }
        }
        let uses = if finished { uses(&self.parser, &tokens.into(), job)? } else { None };
        Ok((derivation, uses))
    }

    /// Makes each left side's probabilities sum to 1, after raising those that are below the
    /// `floor`.
    fn normalize(&mut self, floor: f64) {
        let (normal, probs) = (self.parser.grammar(), &mut self.state.probs);
        let sum = |probs: &[f64]| {
            let mut sums = vec![(0.0, 0.0); normal.symbols.len()];
            for (rule, prob) in normal.rules.iter().zip(probs) {
                let (total, rules) = &mut sums[rule.lhs.index()];
                (*total, *rules) = (*total + prob, *rules + 1.0);
            }
            sums
        };
        let sums = sum(probs);
        for (rule, prob) in normal.rules.iter().zip(probs.iter_mut()) {
            let (total, rules) = sums[rule.lhs.index()];
            // If the total is 0 the quotient is NaN, and `max` then gives the floor.
            *prob = f64::max(*prob / total, floor / rules);
        }
        let sums = sum(probs);
        normal.rules.iter().zip(probs).for_each(|(rule, prob)| *prob /= sums[rule.lhs.index()].0);
    }

    /// The bytes of a saved file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let state = self.state.clone();
        FORMAT.encode(&HistogramLearnerV1 {
            grammar: self.grammar.to_bytes(),
            size: state.size,
            step: state.step,
            seed: state.seed,
            iterations: state.iterations,
            parsed: state.tally.parsed,
            skipped: state.tally.skipped,
            longest: state.longest,
            probs: state.probs,
            observed: (state.observed.sentences, state.observed.bins),
            recent: (state.recent.sentences, state.recent.bins),
        })
    }

    /// The learner in a saved file.
    pub fn from_bytes(bytes: &[u8], job: &Job) -> Result<Self> {
        let saved: HistogramLearnerV1 = FORMAT.decode(bytes)?;
        let histograms = |(sentences, bins)| Histograms { sentences, bins };
        let state = HistogramState {
            size: saved.size,
            step: saved.step,
            seed: saved.seed,
            iterations: saved.iterations,
            tally: Intake { parsed: saved.parsed, skipped: saved.skipped },
            longest: saved.longest,
            probs: saved.probs,
            observed: histograms(saved.observed),
            recent: histograms(saved.recent),
        };
        let grammar = learnable(Arc::new(Grammar::from_bytes(&saved.grammar)?))?;
        let normal = normal_form::unique(&grammar)?;
        let rules = normal.rules.len();
        let fits = |own: &Histograms| {
            (0.0..1e30).contains(&own.sentences)
                && in_range(own.bins.as_flattened(), rules * MOST_USES, 1e30)
        };
        let sound = (1..=Self::MAX_SIZE).contains(&state.size)
            && (0.0..1.0).contains(&state.step)
            && state.longest <= MAX_TOKENS
            && in_range(&state.probs, rules, 1.0)
            && fits(&state.observed)
            && fits(&state.recent);
        if !sound {
            return Err(damaged("its histograms do not fit its rules"));
        }
        Ok(Self { grammar, parser: impartial_parser(&normal, job)?, state })
    }
}

/// A parser under which all parses of a sentence weigh the same. That is impossible if a cycle
/// gives infinitely many parses, and then each left side's rules are made equally likely instead.
fn impartial_parser(normal: &Grammar, job: &Job) -> Result<Arc<Parser>> {
    let ones = Arc::new(normal.with_probs(&vec![1.0; normal.rules.len()]));
    match Parser::new(ones.clone(), job) {
        Err(error) if matches!(error.cause(), Error::Grammar(_)) => {
            let totals = ones.totals();
            let probs: Vec<_> = ones.rules.iter().map(|r| totals[r.lhs.index()].recip()).collect();
            Parser::new(Arc::new(ones.with_probs(&probs)), job)
        }
        parser => parser,
    }
    .map(Arc::new)
}

/// The mean number of uses of each rule over a sentence's parses. It is `None` if the sentence has
/// no parse or is past a limit.
fn uses(parser: &Parser, sentence: &Sentence, job: &Job) -> Result<Option<RuleUses>> {
    let found = parser.expectations(from_ref(sentence), job)?;
    let used = found.counts.into_iter().enumerate().filter(|&(_, count)| count > 0.0);
    Ok(found.logprobs[0].is_ok().then(|| used.collect()))
}

impl Histograms {
    /// Adds one sentence. A fractional count is divided between the bins of the two nearest whole
    /// numbers.
    fn add(&mut self, uses: &[(usize, f64)]) {
        self.sentences += 1.0;
        for &(rule, count) in uses {
            let count = count.min(MOST_USES as f64);
            let (below, part) = (count as usize, count.fract());
            for (uses, share) in [(below, 1.0 - part), (below + 1, part)] {
                if (1..=MOST_USES).contains(&uses) {
                    self.bins[rule][uses - 1] += share;
                }
            }
        }
    }

    fn rescale(&mut self, sentences: f64) {
        let factor = sentences / self.sentences;
        self.sentences = sentences;
        for bin in self.bins.as_flattened_mut() {
            // A bin that decayed for ever would become a subnormal number, and arithmetic on those
            // is slow.
            *bin = if *bin < 1e-100 { 0.0 } else { *bin * factor };
        }
    }

    fn fractions(&self, rule: usize) -> impl Iterator<Item = f64> {
        let unused = f64::max(self.sentences - self.bins[rule].iter().sum::<f64>(), 0.0);
        self.bins[rule].into_iter().chain([unused]).map(|bin| bin / self.sentences)
    }

    fn divergence(&self, other: &Self) -> f64 {
        let pairs = (0..self.bins.len()).flat_map(|r| self.fractions(r).zip(other.fractions(r)));
        pairs.filter(|&(p, _)| p > 0.0).map(|(p, q)| p * (p / (q + SMOOTHING)).log2()).sum()
    }
}
