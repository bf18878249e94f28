//! A grammar's rules as the left-to-right recurrence reads them, in one semiring.

use std::sync::Arc;

use pulp::{Scalar, Simd};

use super::weights::Weight;
use crate::compile::{Binary, Body};
use crate::grammar::Symbol;
use crate::linalg::{Closure, Diverges};
use crate::names::Id;
use crate::parallel::Job;
use crate::rows::Rows;
use crate::semiring::Single;
use crate::{Grammar, Result, memory};

/// The rules, indexed.
///
/// A *stem* is a binary rule without its right child: `A -> B C` and `A -> B D` share the stem
/// `A -> B`. A *left* is a symbol that is the left child of some stem. Lefts are numbered.
pub struct Tables<W> {
    /// The start symbol.
    pub start: usize,
    /// The symbol of each left.
    pub lefts: Vec<u32>,
    /// The number of *wide* lefts, which come first. The other lefts have only lexical rules.
    pub wide: usize,
    /// For each left, its stems.
    pub stems: Rows<Stem>,
    /// The right child and the weight of each rule.
    pub rights: Vec<(u32, W)>,
    /// For each symbol, the parents that can begin with it.
    pub parents: Rows<u32>,
    /// The closure over unary chains, which completes the inside weights of a span.
    pub unary: Closure<W>,
    /// For each symbol, the weight with which it derives the empty string.
    pub empty: Vec<W>,
}

/// A stem, listed under its left.
#[derive(Clone, Copy, Default)]
pub struct Stem {
    /// Its position in [`Tables::stems`].
    pub number: u32,
    /// The left side of its rules.
    pub parent: u32,
    /// The range of its rules in [`Tables::rights`], from `first` up to `end`. There is at least
    /// one.
    pub first: u32,
    pub end: u32,
}

/// The left-corner closure, which leads from the symbols that are expected at a position to all
/// that can begin there. A step down to a left child leaves its right sibling pending, and includes
/// that sibling's weight.
pub struct LeftCorners<W> {
    closure: Closure<W>,
    /// The forward weights before any word.
    pub first: Arc<Vec<W>>,
}

impl<W: Weight> LeftCorners<W> {
    /// Spreads the forward weights of the expected symbols to all their left corners, or only to
    /// those that are `wanted`.
    #[inline(always)]
    pub fn descend(&self, simd: impl Simd, wanted: Option<&[bool]>, weights: &mut [W]) {
        for (target, repeat, sources) in self.closure.steps() {
            if wanted.is_some_and(|wanted| !wanted[target]) {
                continue;
            }
            // With several sums, an addition need not wait for the one before.
            let (mut sums, (fours, rest)) = ([W::zero(); 4], sources.as_chunks::<4>());
            for four in fours {
                for (sum, &(source, weight)) in sums.iter_mut().zip(four) {
                    *sum = W::mul_add(simd, *sum, weight, weights[source as usize]);
                }
            }
            let [mut sum, others @ ..] = sums;
            others.iter().for_each(|part| sum.add(part));
            for &(source, weight) in rest {
                sum = W::mul_add(simd, sum, weight, weights[source as usize]);
            }
            weights[target] =
                W::mul_add(simd, sum, repeat.copied().unwrap_or_else(W::one), weights[target]);
        }
    }
}

/// A grammar with its binary form.
#[derive(Clone, Copy)]
pub struct BothForms<'a>(pub &'a Grammar, pub &'a Binary);

impl<W: Weight> Tables<W> {
    /// The tables of a grammar whose symbols derive the empty string with the weights `empty`.
    pub fn new(rules: BothForms, empty: Vec<W>, job: &Job) -> Result<Self> {
        let BothForms(_, binary) = rules;
        let (mut pairs, mut has_children) = (Vec::new(), vec![false; binary.symbols]);
        for rule in &binary.rules {
            has_children[rule.lhs.index()] |= rule.body.children().next().is_some();
            if let Body::Pair(left, right) = rule.body
                && binary.has_words[left.index()]
                && binary.has_words[right.index()]
            {
                pairs.push((left.0, rule.lhs.0, right.0, rule.prob));
            }
        }
        // This covers the index, and the lists from which it and the closures are made.
        memory::require(6 * pairs.len() * size_of::<(u32, W)>(), "the grammar's tables")?;
        pairs.sort_unstable_by_key(|&(left, parent, right, _)| {
            (!has_children[left as usize], left, parent, right)
        });
        let (mut lefts, mut stems, mut rights) = (Vec::new(), Rows::default(), Vec::new());
        for of_left in pairs.chunk_by(|a, b| a.0 == b.0) {
            job.check()?;
            // Stems are sorted by their number of rules, so that the processor can predict the
            // length of each stem's loop from the one before.
            let mut of_stems: Vec<_> = of_left.chunk_by(|a, b| a.1 == b.1).collect();
            of_stems.sort_by_key(|rules| rules.len());
            lefts.push(of_left[0].0);
            let numbers = stems.entries().len() as u32..;
            stems.push(numbers.zip(of_stems).map(|(number, rules)| {
                let first = rights.len() as u32;
                rights.extend(rules.iter().map(|&(.., right, prob)| (right, W::from_prob(prob))));
                Stem { number, parent: rules[0].1, first, end: rights.len() as u32 }
            }));
        }

        let unary = binary.first_children(&empty, &empty);
        let mut parents: Vec<_> =
            unary.iter().map(|&(child, parent, _)| (child, parent as u32)).collect();
        parents.extend(pairs.iter().map(|&(left, parent, ..)| (left as usize, parent)));
        parents.sort_unstable();
        parents.dedup();
        let upward = unary.iter().map(|&(child, parent, weight)| (parent, child, weight));
        Ok(Self {
            start: binary.start.index(),
            wide: lefts.partition_point(|&left| has_children[left as usize]),
            lefts,
            stems,
            rights,
            parents: Rows::grouped(binary.symbols, parents),
            unary: close(rules, upward, job)?,
            empty,
        })
    }

    /// The number of symbols.
    pub fn symbols(&self) -> usize {
        self.parents.len()
    }

    /// The right child and the weight of each of a stem's rules.
    #[inline(always)]
    pub fn rules(&self, stem: &Stem) -> &[(u32, W)] {
        &self.rights[stem.first as usize..stem.end as usize]
    }

    /// The left-corner closure in which each symbol that is still to come weighs as in `pending`.
    pub fn left_corners(
        &self,
        rules: BothForms,
        pending: &[W],
        job: &Job,
    ) -> Result<LeftCorners<W>> {
        let edges = rules.1.first_children(&self.empty, pending);
        let mut first = vec![W::zero(); self.symbols()];
        first[self.start] = W::one();
        let corners =
            LeftCorners { closure: close(rules, edges.into_iter(), job)?, first: Arc::default() };
        corners.descend(Scalar::new(), None, &mut first);
        Ok(LeftCorners { first: Arc::new(first), ..corners })
    }

    /// Spreads `weights` as the left-corner closure does, but only to children that `follow` accepts.
    pub fn descend_to(
        &self,
        rules: BothForms,
        pending: &[W],
        follow: impl Fn(usize) -> bool,
        weights: &mut [W],
        job: &Job,
    ) -> Result<()> {
        let edges = rules.1.first_children(&self.empty, pending).into_iter();
        close(rules, edges.filter(|&(child, ..)| follow(child)), job)?
            .apply(Single::default(), weights);
        Ok(())
    }
}

fn close<W: Weight>(
    BothForms(grammar, binary): BothForms,
    edges: impl Iterator<Item = (usize, usize, W)>,
    job: &Job,
) -> Result<Closure<W>> {
    Closure::of(binary.symbols, edges, job)?
        .map_err(|Diverges(symbol)| binary.diverges(grammar, Symbol::new(symbol)))
}
