//! Distributes sentences over SIMD lanes and threads, within the memory budget.
//!
//! The grouping into batches depends on the sentences alone. So the results are the same for any
//! number of threads.

use super::chart::{Packing, Purpose};
use super::engine::BATCH_BYTES;
use super::sentence::Scanned;
use super::{Parser, Sentence};
use crate::compile::MAX_TOKENS;
use crate::parallel::{Job, groups_by_length};
use crate::semiring::Vectorized;
use crate::{Error, Result};

/// Sentences that share one chart, each in its own lane.
pub(super) struct Batch<'a> {
    pub sentences: &'a [&'a Sentence],
    pub scanned: &'a [&'a Scanned],
}

impl Parser {
    /// Runs `work` on batches of the sentences, and returns each sentence's result in the order of
    /// the input.
    pub(super) fn each<W: Vectorized, R: Send>(
        &self,
        sentences: &[Sentence],
        purpose: Purpose,
        job: &Job,
        work: impl Fn(&Batch) -> Result<Vec<Result<R>>> + Sync,
    ) -> Result<Vec<Result<R>>> {
        self.each_and_sum::<W, _, _>(sentences, purpose, job, |b| Ok((work(b)?, ())), |()| ())
    }

    /// Like [`Parser::each`], but `work` also returns a partial sum for its batch, such as expected
    /// counts. `sum` receives these in a fixed order.
    pub(super) fn each_and_sum<W: Vectorized, R: Send, Part: Send>(
        &self,
        sentences: &[Sentence],
        purpose: Purpose,
        job: &Job,
        work: impl Fn(&Batch) -> Result<(Vec<Result<R>>, Part)> + Sync,
        mut sum: impl FnMut(Part),
    ) -> Result<Vec<Result<R>>> {
        let groups = self.groups::<W>(sentences, purpose);
        let run = |(): &mut (), task: usize| {
            let group: Vec<_> = groups[task].iter().map(|&at| &sentences[at]).collect();
            let done = self.together(&group, job, &work)?;
            job.advance(group.len() as u64);
            Ok((task, done))
        };
        let mut all: Vec<_> = sentences.iter().map(|_| None).collect();
        let collect = |(task, (results, parts)): (usize, (Vec<_>, Vec<_>))| {
            groups[task].iter().zip(results).for_each(|(&at, result)| all[at] = Some(result));
            parts.into_iter().for_each(&mut sum);
            Ok(())
        };
        job.stream(groups.len(), 64, || (), run, collect)?;
        all.into_iter().flatten().map(Error::keep_going).collect()
    }

    /// Runs `work` on one group, leaving out the sentences that fail to scan. Returns a result for
    /// every sentence of the group, and the partial sum of each batch that was run.
    pub(super) fn together<R, Part>(
        &self,
        group: &[&Sentence],
        job: &Job,
        work: &impl Fn(&Batch) -> Result<(Vec<Result<R>>, Part)>,
    ) -> Result<(Vec<Result<R>>, Vec<Part>)> {
        let scans: Vec<_> =
            group.iter().map(|sentence| job.in_turn(|| self.scan(sentence))).collect();
        let readable =
            group.iter().zip(&scans).filter_map(|(&s, scan)| Some((s, scan.as_ref().ok()?)));
        let (sentences, scanned): (Vec<_>, Vec<_>) = readable.unzip();
        let (mut found, mut parts) = (Vec::new(), Vec::new());
        let mut size = scanned.len();
        while found.len() < scanned.len() {
            let next = found.len()..found.len() + size;
            let batch = Batch { sentences: &sentences[next.clone()], scanned: &scanned[next] };
            match Error::keep_going(job.in_turn(|| work(&batch)))? {
                Ok((results, part)) => {
                    found.extend(results);
                    parts.push(part);
                }
                // If there is not enough memory for a chart with all the lanes, try the sentences
                // one at a time.
                Err(_) if size > 1 => size = 1,
                Err(error) => found.push(Err(error)),
            }
        }
        let mut found = found.into_iter();
        let result = |scan: Result<_>| scan.and_then(|_| found.next().expect("one for each scan"));
        Ok((scans.into_iter().map(result).collect(), parts))
    }

    /// Groups the sentences' positions by similar length, longest first. A sentence has a group of
    /// its own if it has brackets, if a shared chart would be too large, or if sharing would leave
    /// too many lanes idle.
    pub(super) fn groups<W: Vectorized>(
        &self,
        sentences: &[Sentence],
        purpose: Purpose,
    ) -> Vec<Vec<usize>> {
        let lanes = self.lanes::<W>();
        let len = |at: usize| sentences[at].tokens.len();
        let fits = |at: usize| {
            let size = || self.plan_for(len(at), Packing::Sentences(lanes), purpose).1;
            len(at) <= MAX_TOKENS && size() * size_of::<W>() <= BATCH_BYTES
        };
        let (shared, alone): (Vec<_>, Vec<_>) =
            (0..sentences.len()).partition(|&at| sentences[at].brackets.is_empty() && fits(at));
        let longest_first =
            |all: Vec<usize>| groups_by_length(all.into_iter().map(|at| (at, len(at))), 1);
        let (mut groups, shared) = (longest_first(alone), longest_first(shared).concat());

        // A batch must keep this share of its lanes' work busy to be worth running. A single
        // sentence is vectorized too, though less well, except in the outside pass. So there a
        // batch pays off sooner.
        let least_load = if purpose == Purpose::Outside { 0.25 } else { 0.6 };
        let cost = |&at: &usize| (len(at) as f64).powi(2) * (len(at) as f64 + 40.0);
        let mut rest = shared.as_slice();
        while let Some(longest) = rest.first() {
            let full = &rest[..lanes.min(rest.len())];
            let load = full.iter().map(cost).sum::<f64>() / (cost(longest) * lanes as f64);
            let (group, others) = rest.split_at(if load > least_load { full.len() } else { 1 });
            groups.push(group.to_vec());
            rest = others;
        }
        groups
    }
}
