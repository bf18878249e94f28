//! Beam search for the best tag sequences.
//!
//! Hypotheses that agree on all the tags that templates can see have the same future, so only the
//! K best of each such group take up room in the beam.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::extract::{Extractor, History, Sentences};
use super::kernel::{Block, Blocks, vectorized};
use super::lookup::Lookups;
use super::model::{Model, push_logprobs};

use super::tagger::Tagger;
use super::templates::{Source, Template};
use crate::memory::Meter;
use crate::parallel::Job;
use crate::simd::{InstructionSet, prefetch};
use crate::{Error, Result};

const TOKENS_PER_TASK: usize = 1000;
/// How many tasks a thread may finish before their results have been taken.
const AHEAD: usize = 64;
/// The number of tokens whose predicates are looked up together.
const WINDOW: usize = 16;
/// The most hypotheses that one sentence may hold.
const MAX_HYPOTHESES: usize = 1 << 26;
/// The memory of one hypothesis: in the two beams, in the trail and in the table of groups.
const BYTES_A_HYPOTHESIS: usize = 112;
/// The most blocks that a thread keeps in its cache of scores by word type.
const MAX_REMEMBERED: usize = 1 << 20;

/// What to search for.
#[derive(Clone, Copy, Debug)]
pub struct Search {
    /// The number of sequences wanted.
    pub best: usize,
    /// The hypotheses kept after each token; never fewer than `best`.
    pub beam: usize,
}

/// A tag sequence.
#[derive(Clone, Debug)]
pub struct Tagging {
    /// Positions among the model's outcomes.
    pub tags: Vec<u16>,
    /// The sum of the tags' log probabilities, each given the tags before it.
    pub logprob: f64,
}

impl Tagger {
    /// Passes each sentence's best taggings to `sink`, in order and several sentences at a time. A
    /// sentence past a limit has an error instead. Each token must have the columns that the
    /// templates read. The job advances by one for each sentence.
    pub fn tag(
        &self,
        sentences: &Sentences,
        search: Search,
        job: &Job,
        sink: impl FnMut(Vec<Result<Vec<Tagging>>>) -> Result<()>,
    ) -> Result<()> {
        let simd = InstructionSet::chosen()?;
        let mut tasks = Vec::new();
        let mut first = 0;
        for sentence in 0..sentences.len() {
            let tokens = sentences.tokens(sentence).end - sentences.tokens(first).start;
            if tokens >= TOKENS_PER_TASK || sentence + 1 == sentences.len() {
                tasks.push(first..sentence + 1);
                first = sentence + 1;
            }
        }
        let work = |decoder: &mut Decoder, task: usize| {
            let decode = |sentence| {
                let found = job.in_turn(|| {
                    vectorized(
                        simd,
                        #[inline(always)]
                        || decoder.decode(sentence, job),
                    )
                });
                Error::keep_going(found)
            };
            let taggings = tasks[task].clone().map(decode).collect();
            job.advance(tasks[task].len() as u64);
            taggings
        };
        job.stream(tasks.len(), AHEAD, || Decoder::new(self, sentences, search), work, sink)
    }
}

/// A tag sequence so far.
#[derive(Clone, Copy, Debug)]
struct Hypothesis {
    logprob: f64,
    history: History,
    /// The position of its last tag in [`Decoder::trail`].
    step: u32,
}

/// One thread's search.
struct Decoder<'a> {
    tagger: &'a Tagger,
    sentences: &'a Sentences,
    search: Search,
    extractor: Extractor<'a>,
    /// The predicates of the next [`WINDOW`] tokens. Each token has two contexts: one from the
    /// templates `of_word`, and one from `of_context`.
    window: Lookups<'a>,
    /// The predicates from the templates `of_tags`, as one context for each hypothesis.
    histories: Lookups<'a>,
    /// The templates in three groups: those that see only the current word, those that see earlier
    /// tags, and all the others.
    of_word: Vec<&'a Template>,
    of_tags: Vec<&'a Template>,
    of_context: Vec<&'a Template>,
    /// How many earlier tags the templates see.
    order: usize,
    /// For each word type met so far, its scores from the templates `of_word`, and (below) the tags
    /// that it may take.
    word_scores: Vec<Block>,
    word_tags: Vec<Option<&'a [u16]>>,
    uniform: Blocks,
    shared: Blocks,
    scores: Blocks,
    logprobs: Vec<f64>,
    beam: Vec<Hypothesis>,
    next_beam: Vec<Hypothesis>,
    candidates: Vec<Candidate>,
    group_sizes: FxHashMap<History, usize>,
    /// The back-pointers: for each step of any hypothesis, the position here of the step before it,
    /// and its tag.
    trail: Vec<(u32, u16)>,
}

/// A hypothesis extended by one tag. It holds the bits of its negated log probability, which sort
/// in the same order as the number; the hypothesis's position in the beam; and the tag.
type Candidate = Reverse<(u64, u32, u16)>;

impl<'a> Decoder<'a> {
    fn new(tagger: &'a Tagger, sentences: &'a Sentences, search: Search) -> Self {
        let (mut of_word, mut of_tags, mut of_context) = (vec![], vec![], vec![]);
        for template in &tagger.templates.all {
            let atoms = || template.atoms.iter();
            if atoms().all(|atom| atom.source == Source::Column(0) && atom.offset == 0) {
                of_word.push(template);
            } else if atoms().any(|atom| atom.source == Source::Tag) {
                of_tags.push(template);
            } else {
                of_context.push(template);
            }
        }
        let extractor = Extractor::new(&tagger.templates, sentences, &tagger.viewed_tags);
        let uniform = || Blocks::uniform(tagger.model.outcomes.len());
        Self {
            tagger,
            sentences,
            search: Search { beam: search.beam.max(search.best), ..search },
            extractor: extractor.respelling(&tagger.dictionary.words),
            window: Lookups::new(&tagger.model),
            histories: Lookups::new(&tagger.model),
            of_word,
            of_tags,
            of_context,
            order: tagger.templates.history(),
            word_scores: vec![],
            word_tags: vec![],
            uniform: uniform(),
            shared: uniform(),
            scores: uniform(),
            logprobs: vec![],
            beam: vec![],
            next_beam: vec![],
            candidates: vec![],
            group_sizes: FxHashMap::default(),
            trail: vec![],
        }
    }

    #[inline(always)]
    fn decode(&mut self, sentence: usize, job: &Job) -> Result<Vec<Tagging>> {
        if self.word_scores.len() > MAX_REMEMBERED {
            *self = Self::new(self.tagger, self.sentences, self.search);
        }
        let tokens = self.extractor.read(sentence);
        self.trail.clear();
        self.beam.clear();
        self.beam.push(Hypothesis { logprob: 0.0, history: History::START, step: 0 });
        let (mut checked, mut meter) = (0, Meter::new("so wide a beam"));
        for position in 0..tokens.len() {
            if position % WINDOW == 0 {
                self.look_up(position..tokens.len().min(position + WINDOW));
            }
            self.expand(position, &mut meter)?;
            self.prune();
            if self.trail.len() - checked > 1000 {
                job.check()?;
                checked = self.trail.len();
            }
        }
        meter.add(
            self.beam.len().min(self.search.best) * (2 * tokens.len() + size_of::<Tagging>()),
        )?;
        let read_back = |hypothesis: &Hypothesis| {
            let (mut tags, mut step) = (vec![0; tokens.len()], hypothesis.step);
            for tag in tags.iter_mut().rev() {
                (step, *tag) = self.trail[step as usize];
            }
            Tagging { tags, logprob: hypothesis.logprob }
        };
        Ok(self.beam.iter().take(self.search.best).map(read_back).collect())
    }

    #[inline(always)]
    fn look_up(&mut self, positions: Range<usize>) {
        self.window.clear();
        for position in positions {
            let (word, width) = (self.extractor.word_type(position), self.uniform.blocks().len());
            for block in word * width..(word + 1) * width {
                prefetch(&self.word_scores, block);
            }
            let of_word = if word >= self.word_tags.len() { &self.of_word[..] } else { &[] };
            self.window.add(&self.extractor, of_word, position, History::START);
            self.window.add(&self.extractor, &self.of_context, position, History::START);
        }
        self.window.resolve();
    }

    /// Fills `candidates` with every hypothesis of the beam, extended by every tag that the word
    /// may take.
    #[inline(always)]
    fn expand(&mut self, position: usize, meter: &mut Meter) -> Result<()> {
        let Self { extractor, window, histories, scores, shared, logprobs, .. } = self;
        let Model { layout, weights, .. } = &*self.tagger.model;
        let (outcomes, width) = (layout.outcomes, layout.width());
        histories.clear();
        for hypothesis in &self.beam {
            histories.add(extractor, &self.of_tags, position, hypothesis.history);
        }
        let (word, place) = (extractor.word_type(position), 2 * (position % WINDOW));
        if word == self.word_tags.len() {
            layout.score(weights, window.context(place), self.uniform.blocks(), scores);
            self.word_scores.extend_from_slice(scores.blocks());
            let dictionary = &self.tagger.dictionary;
            self.word_tags.push(extractor.known(word).and_then(|word| dictionary.allowed(word)));
        }
        let own = &self.word_scores[word * width..][..width];
        layout.score(weights, window.context(place + 1), own, shared);
        histories.resolve();

        let allowed = self.word_tags[word];
        let choices = allowed.map_or(outcomes, <[u16]>::len);
        if self.trail.len() + self.beam.len() * choices > MAX_HYPOTHESES {
            return Err(Error::Limit(format!(
                "the search of one sentence needs more than {MAX_HYPOTHESES} hypotheses; \
                 narrow the beam or split the sentence"
            )));
        }
        // While a list grows, both its old and its new memory exist, hence the factor of two.
        let kept = self.search.beam.min(self.beam.len() * choices);
        let bytes = size_of::<Candidate>() * self.beam.len() * choices
            + size_of_val(&self.trail[..])
            + kept * (BYTES_A_HYPOTHESIS + 16 * self.of_tags.len());
        meter.reach(2 * bytes)?;
        self.candidates.clear();
        for (index, hypothesis) in self.beam.iter().enumerate() {
            layout.score(weights, histories.context(index), shared.blocks(), scores);
            logprobs.clear();
            push_logprobs(scores, outcomes, logprobs);
            for choice in 0..choices {
                let tag = allowed.map_or(choice as u16, |tags| tags[choice]);
                let cost = (hypothesis.logprob + logprobs[tag as usize]).abs();
                self.candidates.push(Reverse((cost.to_bits(), index as u32, tag)));
            }
        }
        Ok(())
    }

    /// Makes the best candidates the new beam, best first.
    #[inline(always)]
    fn prune(&mut self) {
        let mut queue = BinaryHeap::from(std::mem::take(&mut self.candidates));
        self.group_sizes.clear();
        self.next_beam.clear();
        while self.next_beam.len() < self.search.beam
            && let Some(Reverse((cost, index, tag))) = queue.pop()
        {
            let before = self.beam[index as usize];
            let history = before.history.then(tag).keeping(self.order);
            let group_size = self.group_sizes.entry(history).or_default();
            if *group_size < self.search.best {
                *group_size += 1;
                let (logprob, step) = (0.0 - f64::from_bits(cost), self.trail.len() as u32);
                self.next_beam.push(Hypothesis { logprob, history, step });
                self.trail.push((before.step, tag));
            }
        }
        self.candidates = queue.into_vec();
        std::mem::swap(&mut self.beam, &mut self.next_beam);
    }
}
