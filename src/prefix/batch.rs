//! Many sentences at once. A beginning that several share is read once.

use super::cursor::Detail;
use super::measures::Measures;
use super::parser::IncrementalParser;
use super::tokens::Prefix;
use crate::compile::MAX_TOKENS;
use crate::grammar::Terminal;
use crate::parallel::Job;
use crate::{Error, Result};

/// Sentences go to one thread together if they share this many tokens. Fewer cost next to nothing.
const WORTH_SHARING: usize = 3;
/// The most sentences that go together, so that all threads have work.
const LARGEST_FAMILY: usize = 64;

/// A sentence as terminals; `None` for a word that the grammar lacks.
type Terminals = Vec<Option<Terminal>>;

/// What to measure besides surprisal.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wanted {
    /// A row for the end of each sentence.
    pub end: bool,
    /// [`Measures::entropy`].
    pub entropy: bool,
    /// [`Measures::structure`].
    pub structure: bool,
    /// [`Measures::lexical_surprisal`].
    pub parts: bool,
    /// [`Measures::next_word_entropy`].
    pub next_word_entropy: bool,
    /// [`Measures::ratio`].
    pub ratio: bool,
}

impl IncrementalParser {
    /// For each sentence, a row for each token and perhaps for the end. It is `None` if the
    /// sentence is over the limit of length or memory. The job advances by sentences.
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
        let start = Prefix::new(&self.compiled, detail, wanted.parts, job)?;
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
                // The others must not fail with the one that does not fit.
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

    /// The rows of some sentences, which are in lexical order.
    fn read_family(
        &self,
        family: &[&Terminals],
        start: &Prefix,
        wanted: Wanted,
        job: &Job,
    ) -> Result<Vec<Vec<Measures>>> {
        let compiled = &self.compiled;
        // How many tokens each sentence but the first takes over from the one before it.
        let shared: Vec<_> = family.windows(2).map(|pair| common(pair[0], pair[1])).collect();
        // The prefixes of the sentence at hand that a later one may start from, with their lengths.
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
                let pauses = is_fork(length) || wanted.next_word_entropy;
                if !pauses && length < sentence.len() {
                    continue;
                }
                let tokens = &sentence[rows.len()..length];
                rows.extend(prefix.extend(compiled, tokens, pauses || wanted.end, job)?);
                if wanted.next_word_entropy {
                    rows[length - 1].next_word_entropy = prefix.next_word_entropy(compiled);
                }
                if is_fork(length) {
                    forks.push((length, prefix.clone()));
                }
            }
            let mut result = rows.clone();
            if wanted.end {
                prefix.end(compiled, job)?;
                result.push(prefix.tally.measures);
            }
            if wanted.ratio {
                drop(prefix);
                let ratios = self.ratios(sentence, &result, job)?;
                for (row, (ratio, is_proved)) in result.iter_mut().zip(ratios) {
                    (row.ratio, row.ratio_is_unproved) = (ratio, !is_proved);
                }
            }
            results.push(result);
        }
        Ok(results)
    }

    /// The ratio in each of a sentence's rows, as far as it is possible, and whether it is proved.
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

/// The sentences within the length limit, in groups that begin alike. Those with the longest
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

/// The number of tokens with which both sentences begin.
fn common(a: &Terminals, b: &Terminals) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}
