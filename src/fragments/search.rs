//! Running a query on threads, into a table or a stream of text, in bounded memory.
//!
//! Each task fills a batch, and batches are handed over in the order of the tasks. A task may find
//! far more than a batch holds. It then pauses, and when its turn comes the thread that takes the
//! batches finishes it, one small batch at a time.

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

use super::batch::Batch;
use super::index::Index;
use super::productions::{Production, Productions};
use super::query::{Kind, Limits, Part, Query};
use super::schedule::Schedule;
use super::spelling::{Lines, Spellings};
use super::table::{Fragments, Table};
use super::text::Column;
use super::walk::{Found, Walk};
use crate::memory::Meter;
use crate::parallel::{Job, lock};
use crate::{Error, Result};

/// The most memory for results that wait for their turn, over all threads. More would gain no
/// speed.
const WAITING_BYTES: usize = 1 << 30;
/// The tasks that a thread may run ahead of the output.
const AHEAD: usize = 8;
/// The bytes of a batch that is handed over as soon as it is full. So few stay in the cache.
const SMALL_BATCH: usize = 1 << 18;

/// One search of the whole index. A query makes one for the set that it asks for, and a second for
/// its cover, if it has one.
struct Pass<'a> {
    query: &'a Query,
    productions: &'a Productions,
    schedule: Schedule<'a>,
    part: Part,
    is_cover: bool,
    /// The most fragments that it may find. Those that `min_words` then drops count too.
    most: u64,
    /// Whether finding a fragment means that the search also finds every smaller version of it, in
    /// which sites stand for some of its subtrees.
    meets_smaller: bool,
}

impl Index {
    /// The fragments that `query` asks for. Their order does not depend on the threads.
    pub fn find(&self, query: &Query, job: &Job) -> Result<Table> {
        self.refuse_too_many(query, job)?;
        let empty = || Fragments::new(query.columns());
        let mut all = empty();
        let (mut floor, mut meter) = (0, Meter::new("a table of these fragments"));
        for pass in self.passes(query) {
            pass.schedule.floor.store(floor, Relaxed);
            pass.run(job, &empty, &mut |batch| {
                // The lists double as they grow.
                meter.reach(2 * (all.bytes() + batch.bytes()))?;
                all.append(batch);
                if let Some(top) = query.top
                    && all.len() >= top.saturating_mul(2)
                {
                    all = all.most_frequent(top);
                    // A later fragment loses a tie, so it needs a higher count than the last of
                    // these.
                    floor = top.checked_sub(1).map_or(u32::MAX, |last| all.count(last) as u32 + 1);
                    pass.schedule.floor.store(floor, Relaxed);
                }
                if all.bytes() > query.max_bytes {
                    let message = format!(
                        "a table of these fragments needs over {} MB, too much of this machine's \
                         memory",
                        query.max_bytes / 1_000_000
                    );
                    let (python, command) = NARROWER;
                    return Err(Error::Limit(message).with_remedy(
                        format!("stream them to a file, or {python}"),
                        format!("stream them to a file, or {command}"),
                    ));
                }
                Ok(())
            })?;
        }
        if let Some(top) = query.top {
            all = all.most_frequent(top);
        }
        Ok(Table::new(self.productions().clone(), all))
    }

    /// Hands `write` the lines of the table that [`Index::find`] would give, without holding it.
    /// A query for too many fragments is refused before anything is written.
    pub fn write(
        &self,
        query: &Query,
        job: &Job,
        write: &mut dyn FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        if query.top.is_some() {
            return self.find(query, job)?.write(Column::Counts, job, write);
        }
        self.refuse_too_many(query, job)?;
        let spellings = Spellings::new(self.productions());
        self.passes(query).try_for_each(|pass| {
            pass.run(job, &|| Lines::new(&spellings), &mut |lines| write(&lines.text))
        })
    }

    /// Fails if there are more fragments than the query allows. It runs the search without keeping
    /// anything, so that a refusal costs little time and no memory.
    fn refuse_too_many(&self, query: &Query, job: &Job) -> Result<()> {
        // This run has a job of its own, so that it does not move the progress bar.
        let goes_on = |_| job.check().is_ok();
        let counting = Job::new(Some(job.threads())).watched(&goes_on);
        let mut bounded = self.passes(query).filter(|pass| pass.most < u64::MAX);
        bounded.try_for_each(|pass| pass.run(&counting, &|| (), &mut |()| Ok(())))
    }

    fn passes<'a>(&'a self, query: &'a Query) -> impl Iterator<Item = Pass<'a>> {
        let own = (query.kind, query.limits, query.part, false);
        let cover = query.cover.filter(|_| query.part.number + 1 == query.part.of);
        let cover =
            cover.map(|most| (Kind::All, Limits { most, ..Limits::default() }, Part::WHOLE, true));
        [own].into_iter().chain(cover).map(move |(kind, limits, part, is_cover)| Pass {
            query,
            productions: self.productions(),
            schedule: Schedule::new(self, kind, limits, part.of),
            part,
            is_cover,
            most: match query.max_fragments {
                _ if query.top.is_some() => u64::MAX,
                u64::MAX if is_cover => Query::MAX_ENUMERATED,
                given => given,
            },
            meets_smaller: kind == Kind::All && limits.most.sites == u32::MAX,
        })
    }
}

/// How to ask for fewer fragments, in Python and on the command line.
const NARROWER: (&str, &str) = (
    "lower max_depth, max_leaves or max_words, raise min_count, or ask for the top few",
    "lower --max-depth, --max-leaves or --max-words, raise --min-count, or ask for the --top few",
);

impl Pass<'_> {
    /// Hands `sink` all fragments in order, a batch at a time.
    fn run<B: Batch>(
        &self,
        job: &Job,
        empty: &(dyn Fn() -> B + Sync),
        sink: &mut dyn FnMut(&B) -> Result<()>,
    ) -> Result<()> {
        let share = self.query.max_bytes / job.threads();
        let first = u64::from(self.part.number) * Part::TASKS as u64;
        let room = if job.threads() == 1 || self.query.top.is_some() {
            SMALL_BATCH
        } else {
            let waiting = WAITING_BYTES.min(self.query.max_bytes / 2);
            (waiting / (AHEAD * job.threads())).max(SMALL_BATCH)
        };
        // A paused task takes its thread's walk along. Once finished, the walk waits here for
        // reuse.
        let returned = Mutex::new(Vec::new());
        // Batches are reused too, since fresh memory costs a page fault for every few dozen lines.
        let emptied = Mutex::new(Vec::new());
        let next_batch = || lock(&emptied).pop().unwrap_or_else(empty);
        let work = |own: &mut Option<_>, task: usize| {
            let spare =
                || lock(&returned).pop().unwrap_or_else(|| Walk::new(&self.schedule, share));
            let (mut walk, task, mut batch) =
                (own.take().unwrap_or_else(spare), first + task as u64, next_batch());
            let (met, finished) = self.fill(&mut walk, task, &mut batch, room, job)?;
            *own = Some(walk);
            Ok((batch, met, own.take_if(|_| !finished).map(|walk| (walk, task))))
        };
        let mut total = 0;
        let mut consume = |mut batch: B, met| {
            total += met;
            if total > self.most {
                return Err(self.too_many());
            }
            sink(&batch)?;
            batch.clear();
            lock(&emptied).push(batch);
            Ok(())
        };
        job.stream(
            Part::TASKS,
            AHEAD,
            || None,
            work,
            |(batch, met, paused)| {
                consume(batch, met)?;
                if let Some((mut walk, task)) = paused {
                    loop {
                        let mut batch = next_batch();
                        let (met, finished) =
                            self.fill(&mut walk, task, &mut batch, SMALL_BATCH, job)?;
                        consume(batch, met)?;
                        if finished {
                            break;
                        }
                    }
                    lock(&returned).push(walk);
                }
                job.advance(u64::from(!self.is_cover));
                Ok(())
            },
        )
    }

    /// Runs a task until `batch` has `room` bytes. Returns the number of fragments that it found,
    /// kept or not, and whether the task is finished.
    fn fill(
        &self,
        walk: &mut Walk,
        task: u64,
        batch: &mut dyn Batch,
        room: usize,
        job: &Job,
    ) -> Result<(u64, bool)> {
        let Query { limits, cover, .. } = *self.query;
        let mut met = 0;
        let mut emit = |Found { code, size, counts }: Found| {
            met += 1;
            if self.meets_smaller && self.implies_too_many(code) {
                return Err(self.too_many());
            }
            let is_covered = cover.is_some_and(|cover| size.within(cover)) && counts[0] > 0;
            let is_wanted = if self.is_cover {
                is_covered
            } else {
                !is_covered && size.words >= limits.min_words
            };
            if is_wanted {
                batch.push(code, &counts[..self.query.columns()]);
            }
            // Fragments that are not kept pause a task too, so that a count past the limit shows
            // soon.
            Ok(batch.bytes() < room && met < room as u64 / 16)
        };
        let finished = walk.run(task, &mut emit, job)?;
        Ok((met, finished))
    }

    /// Whether the smaller versions of this one fragment already pass the limit. The search finds
    /// large fragments first, so a hopeless request ends at once.
    fn implies_too_many(&self, code: &[Production]) -> bool {
        if self.most == u64::MAX || code.len() <= self.most.max(1).ilog2() as usize {
            return false;
        }
        // Bottom up: a node is either a site, or expanded in any of its children's ways.
        let mut ways = Vec::with_capacity(code.len());
        for &step in code.iter().rev() {
            let below = ways.len() - self.productions.arity(step) as usize;
            let expanded = ways.drain(below..).fold(1, u64::saturating_mul);
            ways.push(if step == Production::SITE { 1 } else { expanded.saturating_add(1) });
        }
        ways[0] - 1 > self.most
    }

    fn too_many(&self) -> Error {
        let smaller_cover = ("ask for a smaller cover", "ask for a smaller --cover");
        let (python, command) = if self.is_cover { smaller_cover } else { NARROWER };
        Error::Limit(format!("there are more than {} such fragments", self.most)).with_remedy(
            format!("{python}, or raise max_fragments"),
            format!("{command}, or raise --max-fragments"),
        )
    }
}
