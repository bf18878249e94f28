//! The derivation in a chart whose tree has the most expected correct constituents.

use rustc_hash::FxHashMap;

use super::chart::{Edge, EntryId, NONE, PieceChart};
use super::derivations::Steps;
use crate::Result;
use crate::forest::Posterior;
use crate::names::Id;
use crate::semiring::Wide;

/// A gain smaller than this is a rounding error.
const LEAST_GAIN: f64 = 1e-9;

/// One way to build an entry, from earlier choices for its children. A choice never changes once it
/// is made, so following the children cannot lead round a cycle.
#[derive(Clone, Copy)]
struct Choice {
    entry: EntryId,
    tails: [u32; 2],
    score: f64,
}

struct Choices {
    all: Vec<Choice>,
    /// For each entry, the position in `all` of its best choice so far.
    best: Vec<u32>,
}

impl Choices {
    /// Makes `edge` the best choice for its head if it scores higher than the present one, and
    /// returns whether it did.
    fn offer(&mut self, edge: &Edge, gain: f64) -> bool {
        let (mut tails, mut score) = ([NONE; 2], gain);
        for (at, &tail) in edge.tails.iter().enumerate().filter(|(_, tail)| **tail != NONE) {
            tails[at] = self.best[tail as usize];
            score += self.score(tails[at]);
        }
        let betters = score > self.score(self.best[edge.head as usize]) + LEAST_GAIN;
        if betters {
            self.best[edge.head as usize] = self.all.len() as u32;
            self.all.push(Choice { entry: edge.head, tails, score });
        }
        betters
    }

    fn score(&self, choice: u32) -> f64 {
        self.all.get(choice as usize).map_or(f64::NEG_INFINITY, |choice| choice.score)
    }

    /// The entries of the unary chain that starts at `entry` and follows the best choices down.
    fn chain(&self, entry: EntryId) -> impl Iterator<Item = EntryId> {
        let below = |choice: &&Choice| match choice.tails {
            [only, NONE] => self.all.get(only as usize),
            _ => None,
        };
        let top = self.all.get(self.best[entry as usize] as usize);
        std::iter::successors(top, below).map(|choice| choice.entry)
    }
}

impl PieceChart<'_, Wide> {
    /// The derivation with the highest score, where each node scores its posterior minus
    /// `threshold`. A label that is repeated in a unary chain can be correct only once. The chart
    /// must be recording, and `spans` gives the span of each of its cells.
    pub fn best_constituents(
        &self,
        goal: EntryId,
        spans: &[(usize, usize)],
        posterior: &Posterior,
        threshold: f64,
    ) -> Result<Steps> {
        let mut expected = FxHashMap::default();
        for (is_tag, counts) in [(true, &posterior.tags), (false, &posterior.phrases)] {
            for count in counts {
                let span = (usize::from(count.start), usize::from(count.end));
                expected.insert((span, count.class, is_tag), count.expected.min(1.0));
            }
        }
        let class = |entry: EntryId| {
            let label = self.model.pieces.labels[self.pieces[entry as usize].index()];
            self.model.labels.classes[label.index()]
        };
        let mut choices = Choices { all: Vec::new(), best: vec![NONE; self.pieces.len()] };
        for (cell, &span) in self.cells.iter().zip(spans) {
            self.job.check()?;
            let gain = |edge: &Edge| {
                let key = |class| (span, class, edge.tails[0] == NONE);
                class(edge.head).map_or(0.0, |c| expected.get(&key(c)).unwrap_or(&0.0) - threshold)
            };
            let edges = &self.edges[cell.edges.clone()];
            let is_unary = |edge: &Edge| edge.tails[0] != NONE && edge.tails[1] == NONE;
            let (outer, unary) = edges.split_at(edges.partition_point(|edge| !is_unary(edge)));
            outer.iter().for_each(|edge| _ = choices.offer(edge, gain(edge)));
            let substitutions = self.substitutions(cell);
            let mut changed = true;
            while std::mem::take(&mut changed) {
                substitutions.iter().for_each(|edge| changed |= choices.offer(edge, 0.0));
                for edge in unary {
                    let own = class(edge.head);
                    let same = |entry| !self.is_site(entry) && class(entry) == own;
                    let repeats = own.is_some() && choices.chain(edge.tails[0]).any(same);
                    changed |= choices.offer(edge, if repeats { -threshold } else { gain(edge) });
                }
            }
        }
        let (mut steps, mut pending) = (Vec::new(), vec![choices.best[goal as usize]]);
        while let Some(choice) = pending.pop() {
            let Choice { entry, tails, .. } = choices.all[choice as usize];
            let before = pending.len();
            pending.extend(tails.into_iter().rev().filter(|&tail| tail != NONE));
            steps.push((self.pieces[entry as usize], (pending.len() - before) as u8));
        }
        Ok(steps)
    }
}
