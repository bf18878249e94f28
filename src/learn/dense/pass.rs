//! The inside and outside passes over one sentence.
//!
//! With A, B and C phrases, T and U tags, and w a rule's weight, the inside pass computes the
//! following for spans of growing length. [`Placement`] explains phrases, tags and hooks.
//!
//! ```text
//! hooks[t][right C][A] = Σ_T tags[t][T] w(A → T C)
//! hooks[t][left B][A]  = Σ_T tags[t][T] w(A → B T)
//! hooks[t][tag U][A]   = Σ_T tags[t][T] w(A → T U)
//! pairs[i,j][B,C]      = Σ_k inside[i,k][B] inside[k,j][C]            for i + 2 ≤ k ≤ j - 2
//! inside[i,j][A]       = Σ_B,C pairs[i,j][B,C] w(A → B C)
//!                      + Σ_C inside[i+1,j][C] hooks[i][right C][A]
//!                      + Σ_B inside[i,j-1][B] hooks[j-1][left B][A]
//! inside[i,i+2][A]     = Σ_U tags[i+1][U] hooks[i][tag U][A]          for two tokens
//! ```
//!
//! `tags[t][T]` is the scaled probability of token t under T. The *pair sums* of one span are one
//! matrix product, and a second product applies the rules to a block of spans of one length. The
//! outside pass is the derivative of all this. [`Workspace`] gives the order of each array's
//! indices.

use super::Dense;
use super::placement::{Placement, Root};
use super::product::{Multiplier, ONE, Operand, padded, stored, transpose};
use crate::cyk::{Sentence, is_reliable};
use crate::grammar::Word;
use crate::names::Id;
use crate::parallel::Job;
use crate::simd::{Buffer, InstructionSet};
use crate::{Grammar, Result};

/// The most spans whose pair sums are held at once.
const SPANS_A_BLOCK: usize = 48;
/// Padding that is added to long strides. Without it, the rows would all map to the same few sets
/// of the processor's cache.
const STAGGER: usize = padded(1);

/// One thread's working memory. The padding in each buffer stays zero, because the buffer either
/// keeps one layout or is cleared.
#[derive(Default)]
pub(super) struct Workspace {
    words: Vec<Word>,
    /// The inside and outside weights of the tags, indexed by token and tag.
    tags: Buffer<f64>,
    tags_outside: Buffer<f64>,
    /// The inside and outside weights of the phrases, indexed by start, end and phrase.
    inside: Buffer<f64>,
    outside: Buffer<f64>,
    /// The hooks, indexed by token, hook and parent. At the end of the outside pass it holds their
    /// derivatives instead.
    hooks: Buffer<f64>,
    /// The hooks transposed for the outside pass, indexed by token, kind of hook, parent and child.
    hooks_down: Buffer<f64>,
    /// The pair sums, indexed by span, left child and right child.
    pairs: Buffer<f64>,
    pair_transposed: Buffer<f64>,
    /// The outside weights of a block of spans.
    parents: Buffer<f64>,
}

/// The sums that the outside pass adds to: derivatives, and uses of lexical and unary rules.
pub(super) type Gradient<'a> = (&'a mut [f64], &'a mut Vec<(u32, f64)>);

pub(super) struct DensePass<'a> {
    dense: &'a Dense,
    placement: &'a Placement,
    probs: &'a [f64],
    sentence: &'a Sentence,
    job: &'a Job<'a>,
    multiply: Multiplier,
    len: usize,
    /// The stride from a cell to the one with the same end that starts a token later.
    next_start: usize,
    /// The stride from one token's hooks to the next token's.
    next_hooks: usize,
    /// The stride from one span's pair sums to the next span's.
    next_pairs: usize,
}

impl<'a> DensePass<'a> {
    pub fn new(
        dense: &'a Dense,
        probs: &'a [f64],
        sentence: &'a Sentence,
        simd: InstructionSet,
        job: &'a Job<'a>,
    ) -> Self {
        let (placement, len) = (&*dense.placement, sentence.tokens.len());
        Self {
            dense,
            placement,
            probs,
            sentence,
            job,
            multiply: Multiplier::new(simd),
            len,
            next_start: (len + 1) * placement.width + STAGGER,
            next_hooks: placement.hook_count() * placement.width + STAGGER,
            next_pairs: placement.phrases * placement.width + STAGGER,
        }
    }

    /// Runs the inside pass, and also the outside pass if `sums` is given. Returns the sentence's
    /// log probability. If that is too small to be trusted, returns `None` and adds nothing to
    /// `sums`.
    pub fn run(
        &self,
        grammar: &Grammar,
        memory: &mut Workspace,
        sums: Option<Gradient>,
    ) -> Result<Option<f64>> {
        let log_scale = self.scan(grammar, memory)?;
        if self.len == 0 || log_scale == f64::NEG_INFINITY {
            return Ok(Some(f64::NEG_INFINITY));
        }
        self.inside(memory)?;
        let top = if self.len == 1 {
            memory.tags.items()
        } else {
            &memory.inside.items()[self.cell(0, self.len)..]
        };
        let shares = self.roots().iter().map(|root| self.weight(root) * top[root.0] / ONE);
        let total: f64 = shares.clone().sum();
        if !is_reliable(total) {
            return Ok(None);
        }
        if let Some((derivatives, uses)) = sums {
            let unary = self.roots().iter().zip(shares);
            uses.extend(unary.filter_map(|(&(_, rule), share)| Some((rule?, share / total))));
            let (by_pairs, by_hooks) = derivatives.split_at_mut(self.placement.pairs_size());
            let count = self.multiply.dividing(total);
            self.outside(memory, count, by_pairs)?;
            self.outside_of_hooks(memory, count, by_hooks, uses)?;
        }
        Ok(Some(total.ln() + log_scale))
    }

    fn cell(&self, start: usize, end: usize) -> usize {
        start * self.next_start + end * self.placement.width
    }

    /// The offset of a token's hook number `first`.
    fn hook(&self, token: usize, first: usize) -> usize {
        token * self.next_hooks + first * self.placement.width
    }

    fn roots(&self) -> &[Root] {
        if self.len == 1 { &self.placement.root_tags } else { &self.placement.root_phrases }
    }

    fn weight(&self, &(_, rule): &Root) -> f64 {
        rule.map_or(1.0, |rule| self.probs[rule as usize])
    }

    /// The first start and the number of spans, for each block of spans of one length.
    fn blocks(&self, length: usize) -> impl Iterator<Item = (usize, usize)> {
        let spans = self.len + 1 - length;
        (0..spans).step_by(SPANS_A_BLOCK).map(move |at| (at, SPANS_A_BLOCK.min(spans - at)))
    }

    fn cleared_chart<'b>(&self, buffer: &'b mut Buffer<f64>) -> Result<&'b mut [f64]> {
        let chart = buffer.take((self.len + 1) * self.next_start, 0.0)?;
        for start in 0..self.len {
            chart[self.cell(start, start + 1)..self.cell(start, self.len + 1)].fill(0.0);
        }
        Ok(chart)
    }

    /// If the span i..j crosses one of the user's brackets, zeroes the weights of its visible
    /// phrases.
    fn obey_brackets(&self, chart: &mut [f64], i: usize, j: usize) {
        if self.sentence.crosses(i, j) {
            self.placement.shown.iter().for_each(|&phrase| chart[self.cell(i, j) + phrase] = 0.0);
        }
    }

    /// Fills the tags of each token. Returns the log of the product of the tokens' scales.
    fn scan(&self, grammar: &Grammar, memory: &mut Workspace) -> Result<f64> {
        let tags = memory.tags.take(self.len * self.placement.tag_width, 0.0)?;
        tags.fill(0.0);
        memory.words.clear();
        let mut log_scale = 0.0;
        let terminals = grammar.terminals(self.sentence.tokens.iter().map(String::as_str));
        for (terminal, row) in terminals.zip(tags.chunks_mut(self.placement.tag_width)) {
            let Some(terminal) = terminal else { return Ok(f64::NEG_INFINITY) };
            let readings = self.placement.lexicon[terminal.word.index()].iter();
            let readings = readings.map(|&(tag, rule)| (tag as usize, self.probs[rule as usize]));
            // A tag without any words gives 0 / 0, and `max` ignores that NaN.
            let relative = readings.clone().map(|(tag, prob)| prob / self.dense.lexical_mass[tag]);
            let scale = relative.fold(0.0, f64::max);
            if scale == 0.0 {
                return Ok(f64::NEG_INFINITY);
            }
            readings.for_each(|(tag, prob)| row[tag] = stored(prob / scale));
            log_scale += scale.ln() + terminal.share.ln();
            memory.words.push(terminal.word);
        }
        Ok(log_scale)
    }

    /// Computes the pair sums of a block of spans, over the split points that leave at least two
    /// tokens on each side.
    fn pair_sums(&self, inside: &[f64], length: usize, block: (usize, usize), pairs: &mut [f64]) {
        let Placement { phrases, width, .. } = *self.placement;
        for span in 0..block.1 {
            let (i, j) = (block.0 + span, block.0 + span + length);
            self.multiply.set(
                [phrases, length - 3, width],
                Operand::columns(&inside[self.cell(i, i + 2)..], width),
                (&inside[self.cell(i + 2, j)..], self.next_start),
                (&mut pairs[span * self.next_pairs..], width),
            );
        }
    }

    fn inside(&self, memory: &mut Workspace) -> Result<()> {
        let Placement { phrases, tags: tag_count, width, tag_width, .. } = *self.placement;
        let (len, multiply, tags) = (self.len, self.multiply, memory.tags.items());
        let hooks = memory.hooks.take(len * self.next_hooks, 0.0)?;
        for hook in 0..self.placement.hook_count() {
            multiply.set(
                [len, tag_count, width],
                Operand::rows(tags, tag_width),
                (&self.dense.hooks.items()[hook * tag_count * width..], width),
                (&mut hooks[self.hook(0, hook)..], self.next_hooks),
            );
        }
        let inside = self.cleared_chart(&mut memory.inside)?;
        let pairs = memory.pairs.take(SPANS_A_BLOCK.min(len) * self.next_pairs, 0.0)?;
        let attach = |child: &[f64], terms: usize, hook: usize, parent: &mut [f64]| {
            multiply.add(
                [1, terms, width],
                Operand::rows(child, 0),
                (&hooks[hook..], width),
                (parent, 0),
            );
        };
        for length in 2..=len {
            for block @ (first, spans) in self.blocks(length) {
                self.job.check()?;
                if length > 3 {
                    self.pair_sums(inside, length, block, pairs);
                    multiply.set(
                        [spans, phrases * width, width],
                        Operand::rows(pairs, self.next_pairs),
                        (self.dense.pairs.items(), width),
                        (&mut inside[self.cell(first, first + length)..], self.cell(1, 1)),
                    );
                }
                for i in first..first + spans {
                    let (j, cell) = (i + length, self.cell(i, i + length));
                    let (before, rest) = inside.split_at_mut(cell);
                    let (parent, after) = rest.split_at_mut(width);
                    if length == 2 {
                        let hook = self.hook(i, self.placement.first_tag_hook());
                        attach(&tags[(i + 1) * tag_width..], tag_count, hook, parent);
                    } else {
                        attach(&after[self.next_start - width..], phrases, self.hook(i, 0), parent);
                        let hook = self.hook(j - 1, self.placement.first_left_hook());
                        attach(&before[cell - width..], phrases, hook, parent);
                    }
                    self.obey_brackets(inside, i, j);
                }
            }
        }
        Ok(())
    }

    /// Fills the outside chart, and adds to `sums` the derivatives with respect to the rules whose
    /// children are both phrases.
    fn outside(&self, memory: &mut Workspace, count: Multiplier, sums: &mut [f64]) -> Result<()> {
        let Placement { phrases, tags, width, tag_width, .. } = *self.placement;
        let (len, multiply, inside) = (self.len, self.multiply, memory.inside.items());
        let (square, next_down) = (phrases * width, phrases * (2 * width + tag_width));
        let (to_right, to_left, to_tag) = (0, square, 2 * square);
        let hooks_down = memory.hooks_down.take(len * next_down, 0.0)?;
        for token in 0..len {
            for (first, children, to) in [
                (0, phrases, to_right),
                (self.placement.first_left_hook(), phrases, to_left),
                (self.placement.first_tag_hook(), tags, to_tag),
            ] {
                transpose(
                    [children, phrases],
                    (&memory.hooks.items()[self.hook(token, first)..], width),
                    (&mut hooks_down[token * next_down + to..], padded(children)),
                );
            }
        }
        let outside = self.cleared_chart(&mut memory.outside)?;
        let tags_outside = memory.tags_outside.take(len * tag_width, 0.0)?;
        tags_outside.fill(0.0);
        let top = if len == 1 { &mut *tags_outside } else { &mut outside[self.cell(0, len)..] };
        self.roots().iter().for_each(|root| top[root.0] += stored(self.weight(root)));

        let pairs = memory.pairs.take(SPANS_A_BLOCK.min(len) * self.next_pairs, 0.0)?;
        let transposed = memory.pair_transposed.take(square, 0.0)?;
        let parents = memory.parents.take(SPANS_A_BLOCK * width, 0.0)?;
        let detach =
            |parent: &[f64], token: usize, to: usize, columns: usize, child: &mut [f64]| {
                let hook = (&hooks_down[token * next_down + to..], columns);
                multiply.add([1, phrases, columns], Operand::rows(parent, 0), hook, (child, 0));
            };
        for length in (2..=len).rev() {
            for block @ (first, spans) in self.blocks(length) {
                self.job.check()?;
                for span in 0..spans {
                    let (i, j) = (first + span, first + span + length);
                    self.obey_brackets(outside, i, j);
                    let parent = &mut parents[span * width..][..width];
                    parent.copy_from_slice(&outside[self.cell(i, j)..][..width]);
                    if length == 2 {
                        detach(
                            parent,
                            i,
                            to_tag,
                            tag_width,
                            &mut tags_outside[(i + 1) * tag_width..],
                        );
                    } else {
                        detach(parent, i, to_right, width, &mut outside[self.cell(i + 1, j)..]);
                        detach(parent, j - 1, to_left, width, &mut outside[self.cell(i, j - 1)..]);
                    }
                }
                if length <= 3 {
                    continue;
                }
                // Computing the pair sums again is cheaper than keeping those of the inside pass,
                // which would not fit in the cache.
                self.pair_sums(inside, length, block, pairs);
                for left in 0..phrases {
                    count.add(
                        [phrases, spans, width],
                        Operand::columns(parents, width),
                        (&pairs[left * width..], self.next_pairs),
                        (&mut sums[left * square..], width),
                    );
                    multiply.set(
                        [spans, phrases, width],
                        Operand::rows(parents, width),
                        (&self.dense.pairs_down.items()[left * square..], width),
                        (&mut pairs[left * width..], self.next_pairs),
                    );
                }
                for span in 0..spans {
                    let (i, j) = (first + span, first + span + length);
                    let (lefts, rights) = (self.cell(i, i + 2), self.cell(i + 2, j));
                    let pair = &pairs[span * self.next_pairs..];
                    multiply.add(
                        [length - 3, phrases, width],
                        Operand::rows(&inside[lefts..], width),
                        (pair, width),
                        (&mut outside[rights..], self.next_start),
                    );
                    transpose([phrases, phrases], (pair, width), (transposed, width));
                    multiply.add(
                        [length - 3, phrases, width],
                        Operand::rows(&inside[rights..], self.next_start),
                        (transposed, width),
                        (&mut outside[lefts..], width),
                    );
                }
            }
        }
        Ok(())
    }

    /// Adds to `sums` the derivatives with respect to the rules that have a tag as a child, and to
    /// `uses` the expected uses of the lexical rules.
    fn outside_of_hooks(
        &self,
        memory: &mut Workspace,
        count: Multiplier,
        sums: &mut [f64],
        uses: &mut Vec<(u32, f64)>,
    ) -> Result<()> {
        let Placement { phrases, tags: tag_count, width, tag_width, .. } = *self.placement;
        let (len, multiply, tags) = (self.len, self.multiply, memory.tags.items());
        let (inside, outside) = (memory.inside.items(), memory.outside.items());
        let hooks = memory.hooks.take(len * self.next_hooks, 0.0)?;
        for at in 0..len {
            multiply.set(
                [phrases, (len - at).saturating_sub(2), width],
                Operand::columns(&inside[self.cell(at + 1, len.min(at + 3))..], width),
                (&outside[self.cell(at, len.min(at + 3))..], width),
                (&mut hooks[self.hook(at, 0)..], width),
            );
            multiply.set(
                [tag_count, usize::from(at + 1 < len), width],
                Operand::columns(&tags[(at + 1) * tag_width..], 0),
                (&outside[self.cell(at, len.min(at + 2))..], 0),
                (&mut hooks[self.hook(at, self.placement.first_tag_hook())..], width),
            );
            multiply.set(
                [phrases, at.saturating_sub(1), width],
                Operand::columns(&inside[self.cell(0, at)..], self.next_start),
                (&outside[self.cell(0, at + 1)..], self.next_start),
                (&mut hooks[self.hook(at, self.placement.first_left_hook())..], width),
            );
        }
        let tags_outside = memory.tags_outside.take(len * tag_width, 0.0)?;
        for hook in 0..self.placement.hook_count() {
            let hooks = &hooks[self.hook(0, hook)..];
            count.add(
                [tag_count, len, width],
                Operand::columns(tags, tag_width),
                (hooks, self.next_hooks),
                (&mut sums[hook * tag_count * width..], width),
            );
            multiply.add(
                [len, phrases, tag_width],
                Operand::rows(hooks, self.next_hooks),
                (&self.dense.hooks_down.items()[hook * phrases * tag_width..], tag_width),
                (tags_outside, tag_width),
            );
        }
        for (token, word) in memory.words.iter().enumerate() {
            uses.extend(self.placement.lexicon[word.index()].iter().map(|&(tag, rule)| {
                let at = token * tag_width + tag as usize;
                (rule, count.times(tags[at], tags_outside[at]))
            }));
        }
        Ok(())
    }
}
