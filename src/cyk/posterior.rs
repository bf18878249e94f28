//! Expected counts given a sentence: of symbols over spans, and of rules.

use super::batches::Batch;
use super::chart::Purpose;
use super::engine::Filled;
use super::outside::FinishedCell;
use super::sentence::Scanned;
use super::sums::{ChartReader, Real};
use super::{Parser, Sentence};
use crate::compile::Closure;
use crate::forest::consensus::Labels;
use crate::forest::{Posterior, SpanCount};
use crate::grammar::Symbol;
use crate::linalg::Diverges;
use crate::memory::Meter;
use crate::names::Id;
use crate::parallel::Job;
use crate::semiring::{Semiring, Single, Wide};
use crate::{Result, Tree};

/// Consensus trees ignore posteriors below this, which are too small to decide a word's tag.
const NEGLIGIBLE: f64 = 1e-9;

/// The E-step of inside-outside.
#[derive(Debug)]
pub struct Expectations {
    /// For each of the user's rules, its expected uses in all the sentences that have a parse.
    pub counts: Vec<f64>,
    /// The natural log of each sentence's probability.
    pub logprobs: Vec<Result<f64>>,
}

impl Parser {
    /// For each sentence, the labelled spans whose expected count is above `threshold`. `classes`
    /// maps each of the user's symbols to a class. The counts of one class's symbols are summed,
    /// and a symbol without a class is left out.
    pub fn posteriors(
        &self,
        sentences: &[Sentence],
        classes: &[Option<u32>],
        threshold: f64,
        job: &Job,
    ) -> Result<Vec<Result<Posterior>>> {
        self.each::<f64, _>(sentences, Purpose::Outside, job, |batch| {
            self.sum(batch.scanned, &mut Spans { parser: self, classes, threshold }, job)
        })
    }

    /// Each sentence's tree with the most expected correct brackets; see [`Labels::consensus`].
    pub fn consensus(
        &self,
        sentences: &[Sentence],
        labels: &Labels,
        threshold: f64,
        job: &Job,
    ) -> Result<Vec<Result<Tree>>> {
        self.each::<f64, _>(sentences, Purpose::Outside, job, |batch| {
            let (classes, least) = (&labels.classes, threshold.min(NEGLIGIBLE));
            let mut spans = Spans { parser: self, classes, threshold: least };
            let found = self.sum(batch.scanned, &mut spans, job)?.into_iter().zip(batch.sentences);
            let trees = found.map(|(it, s)| Ok(labels.consensus(&it?, &s.tokens, threshold)));
            Ok(trees.map(|tree: Result<_>| Ok(self.grammar.parts.join(tree?))).collect())
        })
    }

    /// The expected number of uses of each rule.
    pub fn expectations(&self, sentences: &[Sentence], job: &Job) -> Result<Expectations> {
        let mut uses = vec![0.0; self.binary.rules.len()];
        let mut empties = vec![0.0; self.binary.symbols];
        let sum = |part: Uses| {
            part.rules.iter().for_each(|&(rule, count)| uses[rule as usize] += count);
            part.empties.iter().for_each(|&(symbol, count)| empties[symbol.index()] += count);
        };
        let work = |batch: &Batch| {
            let mut part = Uses { parser: self, rules: Vec::new(), empties: Vec::new() };
            Ok((self.sum(batch.scanned, &mut part, job)?, part))
        };
        let logprobs =
            self.each_and_sum::<f64, _, _>(sentences, Purpose::Outside, job, work, sum)?;
        self.expand_empties(empties, &mut uses, job)?;
        let mut counts = vec![0.0; self.grammar.rules.len()];
        for (rule, count) in self.binary.rules.iter().zip(uses) {
            if let Some(origin) = rule.origin {
                counts[origin.index()] = count;
            }
        }
        Ok(Expectations { counts, logprobs })
    }

    /// Adds to `uses` the expected uses of rules inside empty subtrees, which the chart does not
    /// hold. `empties` gives the expected number of empty subtrees with each symbol at their top.
    fn expand_empties(&self, mut empties: Vec<f64>, uses: &mut [f64], job: &Job) -> Result<()> {
        let mass = |symbol: Symbol| self.empty[symbol.index()];
        let rules = self.binary.empty_rules().filter(|(_, rule)| !mass(rule.lhs).is_zero());
        let shares = rules.map(|(at, rule)| {
            let weight = rule.body.children().fold(Wide::from(rule.prob), |w, c| w.mul(&mass(c)));
            (at, rule, weight.mul(&mass(rule.lhs).recip()).to_f64())
        });
        let shares: Vec<_> = shares.collect();
        let children = shares.iter().flat_map(|&(_, rule, share)| {
            rule.body.children().map(move |child| (rule.lhs.index(), child.index(), share))
        });
        Closure::of(self.binary.symbols, children, job)?
            .map_err(|Diverges(symbol)| self.binary.diverges(&self.grammar, Symbol::new(symbol)))?
            .apply_transposed(Single::default(), &mut empties);
        shares.iter().for_each(|&(at, rule, share)| uses[at] += empties[rule.lhs.index()] * share);
        Ok(())
    }
}

/// Reads the expected counts of classes of symbols over spans.
struct Spans<'a> {
    parser: &'a Parser,
    classes: &'a [Option<u32>],
    threshold: f64,
}

impl ChartReader for Spans<'_> {
    type Output = Posterior;
    const PURPOSE: Purpose = Purpose::Outside;

    fn read<W: Real>(&mut self, filled: &mut Filled<W>) -> Result<Vec<Option<Posterior>>> {
        let Self { parser: Parser { layout, .. }, classes, threshold } = *self;
        let (sentences, weigh) = (filled.sentences(), filled.weigh());
        let class_of = |symbol: &Symbol| classes.get(symbol.index()).copied().flatten();
        let by_place: Vec<_> = layout.symbols().iter().map(class_of).collect();
        let begin = |logprob| Posterior { logprob, ..Posterior::default() };
        let mut found: Vec<_> = filled.logprobs().map(|logprob| logprob.map(begin)).collect();
        // For each class, its count in one cell: of all its nodes, and of those that are tags.
        let class_count = by_place.iter().flatten().max().map_or(0, |&last| last as usize + 1);
        let (mut sums, mut meter) = (vec![(0.0, 0.0); class_count], Meter::new("the marginals"));
        let mut visit = |cell: &FinishedCell<W>| {
            for (lane, sentence) in sentences.iter().enumerate() {
                let total = cell.total(lane).to_f64();
                found[lane].take_if(|_| !total.is_finite());
                let Some(posterior) = found[lane].as_mut().filter(|_| total > threshold) else {
                    continue;
                };
                for (count, class) in cell.counts(lane).zip(&by_place) {
                    class.iter().for_each(|&class| sums[class as usize].0 += count.to_f64());
                }
                for (place, _, count) in tag_counts(cell, lane, sentence, weigh) {
                    by_place[place].iter().for_each(|&class| sums[class as usize].1 += count);
                }
                let (start, end) = layout.oriented(cell.start, cell.end, sentence.len());
                let (start, end) = (start as u16, end as u16);
                for (sum, class) in sums.iter_mut().zip(0..) {
                    let (all, tag) = std::mem::take(sum);
                    let lists = [(all - tag, &mut posterior.phrases), (tag, &mut posterior.tags)];
                    for (expected, list) in lists.into_iter().filter(|it| it.0 > threshold) {
                        // The factor leaves room for the list to double, and for its copy in
                        // Python.
                        meter.add(10 * size_of::<SpanCount>())?;
                        list.push(SpanCount { start, end, class, expected });
                    }
                }
            }
            Ok(())
        };
        filled.visit_posteriors(&mut visit)?;
        Ok(found)
    }
}

/// Gathers the expected uses of each binarized rule, and the expected number of empty subtrees
/// under each symbol.
struct Uses<'a> {
    parser: &'a Parser,
    rules: Vec<(u32, f64)>,
    empties: Vec<(Symbol, f64)>,
}

impl ChartReader for Uses<'_> {
    /// The sentence's log probability.
    type Output = f64;
    const PURPOSE: Purpose = Purpose::Outside;

    fn read<W: Real>(&mut self, filled: &mut Filled<W>) -> Result<Vec<Option<f64>>> {
        let Parser { binary, layout, .. } = self.parser;
        let (sentences, weigh, tables) = (filled.sentences(), filled.weigh(), filled.tables());
        let (mut logprobs, lanes) = (filled.logprobs().collect::<Vec<_>>(), filled.lanes());
        if logprobs.iter().all(Option::is_none) {
            return Ok(logprobs);
        }
        let before = (self.rules.len(), self.empties.len());
        let mut visit = |cell: &FinishedCell<W>| {
            for (lane, sentence) in sentences.iter().enumerate() {
                let counts = tag_counts(cell, lane, sentence, weigh);
                self.rules.extend(counts.map(|(_, rule, count)| (rule, count)));
            }
            Ok(())
        };
        // A rule's expected count is its weight times the derivative of the log total with respect
        // to that weight. The seeds make these derivatives those of the log.
        let mut derivatives =
            filled.outside(&filled.seeds(), true, &mut visit)?.chunks_exact(lanes);
        let mut count = |weight: W| {
            let lanes = derivatives.next().expect("a derivative for each weight");
            lanes.iter().map(|derivative| derivative.mul(&weight).to_f64()).sum::<f64>()
        };
        let entries = layout.entry_rules().iter().zip(&tables.entries);
        self.rules.extend(entries.map(|(&rule, &weight)| (rule, count(weight))));
        for edge in layout.unary() {
            let sibling = edge.empty_sibling.map_or(W::one(), |s| tables.empty[s.index()]);
            let count = count(weigh(binary.rules[edge.rule].prob).mul(&sibling));
            self.rules.push((edge.rule as u32, count));
            self.empties.extend(edge.empty_sibling.map(|sibling| (sibling, count)));
        }
        let empty = sentences.iter().zip(&logprobs).filter(|(s, it)| s.len() == 0 && it.is_some());
        self.empties.extend(empty.map(|_| (binary.start, 1.0)));
        if !self.rules[before.0..].iter().all(|(_, count)| count.is_finite()) {
            self.rules.truncate(before.0);
            self.empties.truncate(before.1);
            logprobs.fill(None);
        }
        Ok(logprobs)
    }
}

/// For the cell of one word: the tag's place, the lexical rule and the expected count of each
/// emission. A wider cell has none.
fn tag_counts<W: Real>(
    cell: &FinishedCell<W>,
    lane: usize,
    sentence: &Scanned,
    weigh: fn(f64) -> W,
) -> impl Iterator<Item = (usize, u32, f64)> {
    let is_word = cell.end - cell.start == 1 && cell.end <= sentence.len();
    let emissions = if is_word { &sentence.emissions[cell.start] } else { &[] };
    emissions.iter().map(move |emission| {
        let place = emission.place as usize;
        (place, emission.rule, cell.outside(place, lane).mul(&weigh(emission.weight)).to_f64())
    })
}
