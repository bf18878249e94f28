//! The inside and outside passes over a graph's edges, for the subsymbols of one level.
//!
//! Each node of the graph has a vector over the subsymbols of its coarse symbol, in `inside` and in
//! `outside`. With w the level's weights for an edge's rule, and the sums of [`crate::blocks`]:
//!
//! ```text
//! inside[parent][a] = Σ_edges Σ_b,c w(a, b, c) inside[left][b] inside[right][c]
//! outside[left][b]  = Σ_edges Σ_a,c w(a, b, c) outside[parent][a] inside[right][c]
//! posterior(edge)   = Σ_a,b,c w(a, b, c) outside[parent][a] inside[left][b] inside[right][c]
//! ```
//!
//! A right child's outside weights are like a left child's. A cell's unary edges may form cycles,
//! so they are applied in rounds until the weights settle.
//!
//! Each cell's inside weights are divided by a power of two that brings the largest near 1, and its
//! outside weights are scaled so that a product of the two is a posterior. Nothing then underflows,
//! however long the sentence.

use std::ops::Range;

use super::graph::{Edge, Graph, NONE};
use super::level::Level;
use crate::Result;
use crate::blocks::{NO_CHILD, Run, dot, numbers, numbers_mut, runs};
use crate::cyk::Sentence;
use crate::grammar::Emission;
use crate::memory::require;
use crate::names::Id;
use crate::parallel::Job;
use crate::simd::{InstructionSet, Kernel};

/// An inside weight below this fraction of its cell's largest is set to zero.
const TINY: f32 = 1e-18;
/// The exponent of a cell with no weight.
const EMPTY: i32 = i32::MIN / 4;
/// Unary rules are applied again until no node's weight grows by more than this fraction.
const SETTLED: f32 = 1e-6;
/// A cycle of unary rules with a weight up to 0.9 settles within this many rounds.
const MAX_ROUNDS: usize = 128;
/// The outside pass ignores a subsymbol whose posterior is below this fraction of the pruning
/// threshold.
const NEGLIGIBLE: f64 = 1e-4;

/// Memory that one thread keeps from sentence to sentence.
#[derive(Default)]
pub struct Workspace {
    /// Where each node's vector begins, and where the last one ends.
    starts: Vec<usize>,
    inside: Vec<Run>,
    outside: Vec<Run>,
    /// For each cell, the power of two that its inside weights were divided by.
    exponents: Vec<i32>,
    /// For one cell: what the last round of unary rules added, and what this one adds.
    added: [Vec<Run>; 2],
    /// For each node of that cell, whether the last round added enough to go on.
    is_active: Vec<bool>,
    emissions: Vec<Emission>,
    /// The inside weights that the words alone give, before unary rules.
    words: Vec<Run>,
    scratch: Vec<Run>,
}

/// 2 to the power of `exponent`, or nearly 0 if that is too small.
#[inline(always)]
fn power(exponent: i32) -> f32 {
    f32::from_bits(((exponent.clamp(-127, 127) + 127) as u32) << 23)
}

#[inline(always)]
fn span(starts: &[usize], node: u32) -> Range<usize> {
    starts[node as usize]..starts[node as usize + 1]
}

#[inline(always)]
fn shifted(range: Range<usize>, first: usize) -> Range<usize> {
    range.start - first..range.end - first
}

impl Workspace {
    /// Each edge's expected uses under `level`; `None` if the level has no tree in the graph.
    pub fn posteriors(
        &mut self,
        level: &Level,
        graph: &Graph,
        sentence: &Sentence,
        prune: f64,
        simd: InstructionSet,
        job: &Job,
    ) -> Result<Option<Vec<f32>>> {
        let Some(start) = level.start() else { return Ok(None) };
        // Only the nodes that still have an edge get a vector.
        let mut is_used = vec![false; graph.nodes.len()];
        for edge in graph.edges.entries() {
            for node in edge.children.into_iter().chain([edge.parent]).filter(|&node| node != NONE)
            {
                is_used[node as usize] = true;
            }
        }
        self.starts.clear();
        self.starts.push(0);
        let mut end = 0;
        self.starts.extend(graph.nodes.iter().zip(is_used).map(|(node, is_used)| {
            end += usize::from(is_used) * runs(level.symbols[node.symbol.index()].len());
            end
        }));
        require(
            2 * end.saturating_sub(self.inside.capacity()) * size_of::<Run>(),
            "a sentence's chart",
        )?;
        for vectors in [&mut self.inside, &mut self.outside] {
            vectors.clear();
            vectors.resize(end, Run::ZERO);
        }
        self.read_words(level, graph, sentence);
        simd.run_narrow(Kernel(
            #[inline(always)]
            || {
                self.exponents.clear();
                for cell in 0..graph.cells.len() {
                    job.check()?;
                    self.fill_inside(level, graph, cell);
                }
                let goal = span(&self.starts, graph.goal);
                let Some(&total) =
                    numbers(&self.inside[goal.clone()]).get(start).filter(|&&total| total > 0.0)
                else {
                    return Ok(None);
                };
                numbers_mut(&mut self.outside[goal])[start] = 1.0 / total;
                let mut posteriors = vec![0.0; graph.edges.entries().len()];
                for cell in (0..graph.cells.len()).rev() {
                    job.check()?;
                    let posteriors = &mut posteriors[graph.edges.span(cell)];
                    self.fill_outside(level, graph, cell, (prune * NEGLIGIBLE) as f32, posteriors);
                }
                Ok(Some(posteriors))
            },
        ))
    }

    /// The expected count of each of a node's subsymbols, after [`Workspace::posteriors`].
    pub fn counts(&self, node: usize) -> impl Iterator<Item = f32> {
        let own = span(&self.starts, node as u32);
        let outside = numbers(&self.outside[own.clone()]);
        numbers(&self.inside[own]).iter().zip(outside).map(|(inside, outside)| inside * outside)
    }

    /// Sets the inside weights of the lexical edges. Each token's are divided by their largest,
    /// which cancels in every posterior.
    fn read_words(&mut self, level: &Level, graph: &Graph, sentence: &Sentence) {
        let tokens = sentence.look_up(&level.grammar);
        for (cell, edges) in
            graph.cells.iter().zip(graph.edges.iter()).filter(|(cell, _)| cell.span.len() == 1)
        {
            level.lexicon.read(&level.grammar, tokens[cell.span.start], &mut self.emissions);
            let largest = self.emissions.iter().map(|emission| emission.prob).fold(0.0, f64::max);
            for edge in edges.iter().take_while(|edge| edge.children[1] == NONE) {
                let symbol = graph.nodes[edge.parent as usize].symbol;
                let own = numbers_mut(&mut self.inside[span(&self.starts, edge.parent)]);
                for emission in &self.emissions {
                    let (coarse, place) = level.place(emission.tag);
                    if coarse == symbol {
                        own[place] = (emission.prob / largest) as f32;
                    }
                }
            }
        }
        self.words.clone_from(&self.inside);
    }

    /// The sum of the exponents of a binary edge's children.
    #[inline(always)]
    fn exponent(exponents: &[i32], graph: &Graph, edge: &Edge) -> i32 {
        let [left, right] = edge.children;
        exponents[graph.nodes[left as usize].cell as usize]
            + exponents[graph.nodes[right as usize].cell as usize]
    }

    #[inline(always)]
    fn fill_inside(&mut self, level: &Level, graph: &Graph, cell: usize) {
        let Self { starts, inside, exponents, added: [last, next], is_active, .. } = self;
        let (nodes, edges) = (graph.cells[cell].nodes.clone(), &graph.edges[cell]);
        let (others, unary) = edges.split_at(edges.partition_point(|edge| !edge.is_unary()));
        let first = starts[nodes.start];
        let (below, own) = inside[..starts[nodes.end]].split_at_mut(first);
        let mut exponent = 0;
        if graph.cells[cell].span.len() > 1 {
            exponent = others
                .iter()
                .map(|edge| Self::exponent(exponents, graph, edge))
                .fold(EMPTY, i32::max);
            for edge in others {
                let factor = power(Self::exponent(exponents, graph, edge) - exponent);
                let (left, right) = (
                    &below[span(starts, edge.children[0])],
                    &below[span(starts, edge.children[1])],
                );
                let parent = &mut own[shifted(span(starts, edge.parent), first)];
                level.blocks[edge.rule.index()].inside(left, right, factor, parent);
            }
        }
        let largest = numbers(own)
            .iter()
            .fold(0.0, |most: f32, &weight| if weight > most { weight } else { most });
        let shift = if graph.cells[cell].span.len() > 1 {
            (largest.to_bits() >> 23) as i32 - 127
        } else {
            0
        };
        exponents.push(if largest > 0.0 { exponent + shift } else { EMPTY });
        for run in own.iter_mut() {
            *run = (*run * power(-shift)).flushed(TINY);
        }

        last.clear();
        last.extend_from_slice(own);
        is_active.clear();
        is_active.resize(nodes.len(), !unary.is_empty() || !level.hand_ons.is_empty());
        for _ in 0..MAX_ROUNDS {
            if !is_active.contains(&true) {
                break;
            }
            next.clear();
            next.resize(own.len(), Run::ZERO);
            for edge in unary {
                if is_active[edge.children[1] as usize - nodes.start] {
                    let child = &last[shifted(span(starts, edge.children[1]), first)];
                    let parent = &mut next[shifted(span(starts, edge.parent), first)];
                    level.blocks[edge.rule.index()].inside(NO_CHILD, child, 1.0, parent);
                }
            }
            for (node, is_active) in nodes.clone().zip(is_active.iter_mut()) {
                // A node that pruning has left without edges has no weights at all.
                let place = shifted(span(starts, node as u32), first);
                if *is_active
                    && !place.is_empty()
                    && let Some(block) = level.hand_ons.get(graph.nodes[node].symbol.index())
                {
                    block.inside(NO_CHILD, &last[place.clone()], 1.0, &mut next[place.clone()]);
                }
                let mut unsettled = Run::ZERO;
                for at in place {
                    next[at] = next[at].flushed(TINY);
                    own[at] += next[at];
                    unsettled += next[at].where_at_least(next[at] + own[at] * -SETTLED, 0.0);
                }
                *is_active = unsettled.sum() > 0.0;
            }
            std::mem::swap(last, next);
        }
    }

    #[inline(always)]
    fn fill_outside(
        &mut self,
        level: &Level,
        graph: &Graph,
        cell: usize,
        least: f32,
        posteriors: &mut [f32],
    ) {
        let Self {
            starts,
            inside,
            outside,
            exponents,
            added: [last, next],
            is_active,
            words,
            scratch,
            ..
        } = self;
        let (nodes, edges) = (graph.cells[cell].nodes.clone(), &graph.edges[cell]);
        let first_unary = edges.partition_point(|edge| !edge.is_unary());
        let first = starts[nodes.start];
        let (below, own) = outside[..starts[nodes.end]].split_at_mut(first);
        let least = least.max(f32::MIN_POSITIVE);

        next.clear();
        next.extend_from_slice(own);
        own.fill(Run::ZERO);
        is_active.resize(nodes.len(), false);
        for _ in 0..MAX_ROUNDS {
            for (node, is_active) in nodes.clone().zip(is_active.iter_mut()) {
                let (mut new, mut all) = (Run::ZERO, Run::ZERO);
                for at in shifted(span(starts, node as u32), first) {
                    next[at] = next[at].where_at_least(next[at] * inside[first + at], least);
                    own[at] += next[at];
                    new += next[at] * inside[first + at];
                    all += own[at] * inside[first + at];
                }
                *is_active = new.sum() > SETTLED * all.sum();
            }
            std::mem::swap(last, next);
            if (first_unary == edges.len() && level.hand_ons.is_empty())
                || !is_active.contains(&true)
            {
                break;
            }
            next.clear();
            next.resize(own.len(), Run::ZERO);
            for node in nodes.clone().filter(|node| is_active[node - nodes.start]) {
                let Some(block) = level.hand_ons.get(graph.nodes[node].symbol.index()) else {
                    break;
                };
                let place = span(starts, node as u32);
                let own = shifted(place.clone(), first);
                let targets = [&mut [Run::ZERO][..], &mut next[own.clone()]];
                block.outside(&last[own], 1.0, [NO_CHILD, &inside[place]], targets, scratch);
            }
            for (edge, posterior) in edges.iter().zip(posteriors.iter_mut()).skip(first_unary) {
                if is_active[edge.parent as usize - nodes.start] {
                    let (parent, child) =
                        (shifted(span(starts, edge.parent), first), span(starts, edge.children[1]));
                    let targets = [&mut [Run::ZERO][..], &mut next[shifted(child.clone(), first)]];
                    let block = &level.blocks[edge.rule.index()];
                    *posterior += block.outside(
                        &last[parent],
                        1.0,
                        [NO_CHILD, &inside[child]],
                        targets,
                        scratch,
                    );
                }
            }
        }

        for (edge, posterior) in edges[..first_unary].iter().zip(posteriors) {
            let parent = &own[shifted(span(starts, edge.parent), first)];
            if edge.children[1] == NONE {
                *posterior = dot(parent, &words[span(starts, edge.parent)]);
                continue;
            }
            let (left, right) = (span(starts, edge.children[0]), span(starts, edge.children[1]));
            let factor = power(Self::exponent(exponents, graph, edge) - exponents[cell]);
            // The left child ends first, so its cell comes first.
            let (before, after) = below[..right.end].split_at_mut(right.start);
            let (children, targets) =
                ([&inside[left.clone()], &inside[right]], [&mut before[left], after]);
            *posterior =
                level.blocks[edge.rule.index()].outside(parent, factor, children, targets, scratch);
        }
    }
}
