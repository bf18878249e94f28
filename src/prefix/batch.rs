//! Many sentences at once. A beginning that several share is read once.

use super::cursor::Detail;
use super::measures::{Measures, Terminals, Wanted};
use super::parser::IncrementalParser;
use super::pruned::{common, thresholds};
use super::tokens::Prefix;
use crate::compile::MAX_TOKENS;
use crate::parallel::Job;
use crate::{Error, Result};

/// Sentences that begin with this many of the same tokens form a *family*, which one thread reads.
/// Reading fewer tokens twice costs almost nothing.
const WORTH_SHARING: usize = 3;
/// The most sentences in a family, so that all threads get work.
const LARGEST_FAMILY: usize = 64;

impl IncrementalParser {
    /// For each sentence, the measures at each token and, if wanted, at its end. The result is
    /// `None` for a sentence that is over the limit on length or memory. The job advances by one
    /// for each sentence.
    pub fn measure(
        &self,
        sentences: &[Terminals],
        wanted: Wanted,
        job: &Job,
    ) -> Result<Vec<Option<Vec<Measures>>>> {
        let detail = match wanted {
            Wanted { structure: true, .. } => Detail::Structure,
            Wanted { entropy: true, .. } => Detail::Entropy,
            _ => Detail::Mass,
        };
        let all_forward = wanted.parts || wanted.next_word_entropy;
        let start = Prefix::new(&self.compiled, detail, all_forward, job)?;
        // Build the shared tables before the threads start, or each thread would build its own.
        if wanted.prune > 0.0 && detail == Detail::Mass {
            self.pruned.0.tables(&self.compiled, job)?;
        } else if wanted.prune > 0.0 {
            self.pruned.1.tables(&self.compiled, job)?;
        }
        if wanted.next_word_entropy {
            self.start.next_word_entropy(&self.compiled)?;
        }
        if wanted.ratio {
            self.ranking(job)?;
        }
        let attempt = |family: &[&Terminals]| {
            Error::keep_going(job.in_turn(|| self.read_family(family, &start, wanted, job)))
        };
        let read = |_: &mut (), family: &[usize]| {
            let family: Vec<_> = family.iter().map(|&at| &sentences[at]).collect();
            let found = match attempt(&family)? {
                Ok(all) => all.into_iter().map(Some).collect(),
                Err(_) if family.len() == 1 => vec![None],
                // One sentence does not fit in memory. Read each alone, so that the others do not
                // fail with it.
                Err(_) => {
                    let alone = |one| Ok(attempt(one)?.ok().and_then(|mut rows| rows.pop()));
                    family.chunks(1).map(alone).collect::<Result<_>>()?
                }
            };
            job.advance(family.len() as u64);
            Ok(found)
        };
        let found = job.map_groups(sentences.len(), &families(sentences), || (), read)?;
        job.advance(found.iter().filter(|rows| rows.is_none()).count() as u64);
        Ok(found.into_iter().map(Option::flatten).collect())
    }

    /// The measures of a family's sentences, which must be sorted. Each row comes from the
    /// narrowest beam that is trusted up to its word, or else from the exact chart.
    fn read_family(
        &self,
        family: &[&Terminals],
        start: &Prefix,
        wanted: Wanted,
        job: &Job,
    ) -> Result<Vec<Vec<Measures>>> {
        let mut results = vec![Vec::new(); family.len()];
        for least in thresholds(wanted.prune).map(Some).chain([None]) {
            let all = results.iter_mut().zip(family.iter().copied());
            let (rows, unfinished): (Vec<_>, Vec<_>) =
                all.filter(|(rows, it)| rows.len() < it.len() + usize::from(wanted.end)).unzip();
            let found = match least {
                _ if unfinished.is_empty() => break,
                None => self.read_exactly(&unfinished, start, wanted, job)?,
                Some(least) if wanted.entropy || wanted.structure => {
                    self.pruned.1.read_family(&self.compiled, &unfinished, (least, wanted), job)?
                }
                Some(least) => {
                    self.pruned.0.read_family(&self.compiled, &unfinished, (least, wanted), job)?
                }
            };
            for (rows, found) in rows.into_iter().zip(found) {
                rows.extend(found.into_iter().skip(rows.len()));
            }
        }
        for (rows, sentence) in results.iter_mut().zip(family).filter(|_| wanted.ratio) {
            let ratios = self.ratios(sentence, rows, job)?;
            for (row, (ratio, is_proved)) in rows.iter_mut().zip(ratios) {
                (row.ratio, row.ratio_is_unproved) = (ratio, !is_proved);
            }
        }
        Ok(results)
    }

    /// The measures of a family's sentences from the exact chart, without the ratio.
    fn read_exactly(
        &self,
        family: &[&Terminals],
        start: &Prefix,
        wanted: Wanted,
        job: &Job,
    ) -> Result<Vec<Vec<Measures>>> {
        let compiled = &self.compiled;
        // For each sentence after the first, the number of tokens that it shares with the one
        // before it.
        let shared: Vec<_> = family.windows(2).map(|pair| common(pair[0], pair[1])).collect();
        // The prefixes of the current sentence from which a later one may continue, with their
        // lengths.
        let mut forks = vec![(0, start.clone())];
        let (mut results, mut rows) = (Vec::new(), Vec::new());
        for (at, &sentence) in family.iter().enumerate() {
            let from = at.checked_sub(1).map_or(0, |before| shared[before]);
            forks.retain(|&(length, _)| length <= from);
            let mut prefix = forks[forks.len() - 1].1.clone();
            rows.truncate(from);
            let is_fork = |length: usize| {
                shared[at..].iter().find(|&&count| count <= length) == Some(&length)
            };
            for length in from + 1..=sentence.len() {
                if !is_fork(length) && length < sentence.len() {
                    continue;
                }
                let tokens = &sentence[rows.len()..length];
                let finish = is_fork(length) || wanted.end;
                rows.extend(prefix.extend(
                    compiled,
                    tokens,
                    finish,
                    wanted.next_word_entropy,
                    job,
                )?);
                if is_fork(length) {
                    forks.push((length, prefix.clone()));
                }
            }
            let mut result = rows.clone();
            if wanted.end {
                prefix.end(compiled, job)?;
                result.push(prefix.tally.measures);
            }
            results.push(result);
        }
        Ok(results)
    }

    /// The ratio between the two best analyses at each of a sentence's rows, up to the first
    /// impossible word, and whether each is proved.
    fn ratios(
        &self,
        sentence: &Terminals,
        rows: &[Measures],
        job: &Job,
    ) -> Result<Vec<(f64, bool)>> {
        let (mut words, mut masses, mut shares) = (Vec::new(), Vec::new(), 0.0);
        for (at, row) in rows.iter().take_while(|row| row.surprisal.is_finite()).enumerate() {
            if let Some(Some(token)) = sentence.get(at) {
                words.push(token.word);
                shares += token.share.ln();
            }
            masses.push(row.prefix_logprob - shares);
        }
        self.ranking(job)?.ratios(&self.compiled, &words, &masses, job)
    }
}

/// Groups the sentences that are within the length limit into families. Those with the longest
/// sentences come first, so that no thread is left with a long task at the end.
fn families(sentences: &[Terminals]) -> Vec<Vec<usize>> {
    let key =
        |at: usize| sentences[at].iter().map(|token| token.map(|it| (it.word, it.share.to_bits())));
    let mut order: Vec<_> =
        (0..sentences.len()).filter(|&at| sentences[at].len() <= MAX_TOKENS).collect();
    order.sort_by(|&a, &b| key(a).cmp(key(b)));
    let alike = order.chunk_by(|&a, &b| {
        let (a, b) = (&sentences[a], &sentences[b]);
        a == b || common(a, b) >= WORTH_SHARING
    });
    let mut families: Vec<_> =
        alike.flat_map(|all| all.chunks(LARGEST_FAMILY)).map(<[_]>::to_vec).collect();
    families.sort_by_key(|family| {
        std::cmp::Reverse(family.iter().map(|&at| sentences[at].len()).max())
    });
    families
}
