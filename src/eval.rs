//! Bracket scores (PARSEVAL: Black et al. 1991), by the rules of Sekine and Collins's EVALB.
//!
//! Where branches cross, a bracket is a label and a set of positions, as in disco-dop's scorer.
//! Dependency trees are scored in [`attachment`].

use crate::tree::TreeRef;
use crate::tree::brackets::escape;

pub mod attachment;
mod rules;
mod sentence;

pub use rules::Rules;
use rules::same;
use sentence::{Bracket, ScoredTree};

/// Whether a sentence was scored. The first three values are EVALB's status codes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Status {
    /// The sentence was scored.
    #[default]
    Valid = 0,
    /// The two trees have different words, so the sentence is left out of the scores.
    Error = 1,
    /// There are no words to score, so the sentence is left out.
    Skipped = 2,
    /// There is no parse, so every gold bracket is missed.
    Failed = 3,
}

/// The counts for one sentence.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Score {
    /// Whether it was scored.
    pub status: Status,
    /// The number of words in the gold tree, punctuation included.
    pub length: usize,
    /// Brackets in both trees.
    pub matched: usize,
    /// Brackets in the gold tree.
    pub gold: usize,
    /// Brackets in the predicted tree.
    pub predicted: usize,
    /// Predicted brackets that overlap a gold one without nesting.
    pub crossing: usize,
    /// The number of words that were scored, and not deleted as punctuation.
    pub words: usize,
    /// The number of scored words whose predicted tag is the gold tag.
    pub correct_tags: usize,
    /// The reason for [`Status::Error`].
    pub problem: Option<String>,
    /// For each label, four counts: its gold brackets, how many of those were matched, its
    /// predicted brackets, and how many of those were matched.
    pub labels: Vec<(String, [usize; 4])>,
}

impl Score {
    /// Adds the brackets of one tree to `labels`. `side` is 0 for the gold tree and 1 for the
    /// predicted one.
    fn tally(&mut self, side: usize, brackets: &[Bracket<'_>], matched: &[bool]) {
        let mut sorted: Vec<_> = brackets.iter().map(Bracket::label).zip(matched).collect();
        sorted.sort_unstable();
        let earlier = self.labels.len();
        for run in sorted.chunk_by(|a, b| a.0 == b.0) {
            let label = &*run[0].0;
            let known = self.labels[..earlier].binary_search_by_key(&label, |row| &row.0);
            let at = known.unwrap_or_else(|_| {
                self.labels.push((label.into(), [0; 4]));
                self.labels.len() - 1
            });
            self.labels[at].1[2 * side] = run.len();
            self.labels[at].1[2 * side + 1] = run.iter().filter(|bracket| *bracket.1).count();
        }
    }
}

impl Rules {
    /// Scores one sentence. `None` stands for a failed parse.
    pub fn score(&self, gold: Option<TreeRef<'_>>, predicted: Option<TreeRef<'_>>) -> Score {
        let (mut gold, mut predicted) =
            (ScoredTree::new(gold, self), ScoredTree::new(predicted, self));
        let length = gold.leaves.iter().filter(|leaf| !self.uncounted.contains(leaf.tag)).count();
        let unscored = |status| Score { status, length, ..Score::default() };
        if !self.as_evalb && predicted.leaves.is_empty() {
            let missed = gold.brackets(self);
            let mut score = Score { gold: missed.len(), ..unscored(Status::Failed) };
            score.tally(0, &missed, &vec![false; missed.len()]);
            return score;
        }
        if !self.as_evalb || !self.deleted_words.is_empty() {
            predicted.delete_like(&gold);
        }
        if predicted.kept().next().is_none() && (self.as_evalb || gold.kept().next().is_none()) {
            return unscored(Status::Skipped);
        }
        if gold.kept().count() != predicted.kept().count() {
            gold.restore_quotes(&mut predicted, self);
        }
        if let Some(problem) = self.mismatch(&gold, &predicted) {
            return Score { problem: Some(problem), ..unscored(Status::Error) };
        }
        let pairs = gold.kept().zip(predicted.kept());
        let correct_tags = pairs
            .filter(|(a, b)| {
                a.tag == b.tag || same(&self.equal_labels, &escape(a.tag), &escape(b.tag))
            })
            .count();
        let words = gold.kept().count();
        let (gold, predicted) = (gold.brackets(self), predicted.brackets(self));
        let (found, right) = self.matched(&gold, &predicted);
        let mut score = Score {
            matched: found.iter().filter(|&&is_found| is_found).count(),
            crossing: crossing(&gold, &predicted, words),
            gold: gold.len(),
            predicted: predicted.len(),
            words,
            correct_tags,
            ..unscored(Status::Valid)
        };
        score.tally(0, &gold, &found);
        score.tally(1, &predicted, &right);
        score
    }

    /// Why the two trees cannot be compared, if they cannot.
    fn mismatch(&self, gold: &ScoredTree<'_>, predicted: &ScoredTree<'_>) -> Option<String> {
        if self.as_evalb
            && gold.leaves.iter().chain(&predicted.leaves).any(|leaf| leaf.tag.is_empty())
        {
            return Some("a word has no tag of its own, which EVALB's rules require".into());
        }
        let counts = (gold.kept().count(), predicted.kept().count());
        if counts.0 != counts.1 {
            return Some(format!(
                "the lengths do not match: without punctuation, {} in the gold tree and {} in the predicted",
                counts.0, counts.1
            ));
        }
        let mut pairs = gold.kept().zip(predicted.kept()).map(|(a, b)| (a.word, b.word));
        let (a, b) = pairs.find(|(a, b)| !same(&self.equal_words, &escape(a), &escape(b)))?;
        Some(format!(
            "the words do not match: the gold tree has {a:?} where the predicted has {b:?}"
        ))
    }

    /// Matches gold and predicted brackets one to one, and says for each bracket of each list
    /// whether it found a partner. Both lists must be sorted by [`Bracket::order`].
    fn matched(&self, gold: &[Bracket<'_>], predicted: &[Bracket<'_>]) -> (Vec<bool>, Vec<bool>) {
        let agree = |a: &Bracket<'_>, b: &Bracket<'_>| {
            let alike =
                || same(&self.equal_labels, &a.category, &b.category) && a.functions == b.functions;
            a.gaps == b.gaps && (!self.labelled || alike())
        };
        let mut taken = vec![false; predicted.len()];
        let take = |bracket: &Bracket<'_>| {
            let first = predicted.partition_point(|other| other.order() < bracket.order());
            let found = (first..predicted.len())
                .take_while(|&at| predicted[at].order() == bracket.order())
                .find(|&at| !taken[at] && agree(bracket, &predicted[at]));
            found.inspect(|&at| taken[at] = true).is_some()
        };
        (gold.iter().map(take).collect(), taken)
    }
}

/// The number of predicted brackets that overlap a gold one without nesting.
fn crossing(gold: &[Bracket<'_>], predicted: &[Bracket<'_>], words: usize) -> usize {
    if gold.iter().chain(predicted).any(|bracket| !bracket.gaps.is_empty()) {
        return predicted.iter().filter(|one| gold.iter().any(|other| one.crosses(other))).count();
    }
    // Gold spans nest. So a predicted span crosses a gold one exactly if it reaches outside the
    // innermost gold span around one of its two ends.
    let (mut upcoming, mut open) = (gold.iter().peekable(), Vec::new());
    let innermost: Vec<_> = (0..=words)
        .map(|gap| {
            open.extend(std::iter::from_fn(|| upcoming.next_if(|bracket| bracket.start < gap)));
            while open.pop_if(|bracket| bracket.end <= gap).is_some() {}
            open.last().map_or((0, words), |bracket| (bracket.start, bracket.end))
        })
        .collect();
    let crosses = |span: &&Bracket<'_>| {
        innermost[span.start].1 < span.end || innermost[span.end].0 > span.start
    };
    predicted.iter().filter(crosses).count()
}
