//! Scores of dependency trees, as the CoNLL 2018 shared task defines them (Zeman et al. 2018).
//!
//! The two sides must spell the same text, but may cut it differently into sentences, tokens and
//! words. So words are first aligned. Two words match if they cover the same characters. The words
//! of multiword tokens have no characters of their own, and are matched by their spellings within
//! each stretch of text that such tokens cover.

use std::ops::Range;

use crate::parallel::Job;
use crate::tree::brackets::escape;
use crate::tree::conllu::Sentence;
use crate::tree::dependencies::{Dependent, without_subtype};
use crate::{Error, Result, Tree, memory};

/// The counts for one gold sentence.
#[derive(Clone, Debug, Default)]
pub struct Attachments<'a> {
    /// The gold words.
    pub gold: usize,
    /// The predicted words that begin within the sentence.
    pub predicted: usize,
    /// The gold words that match a predicted word.
    pub aligned: usize,
    /// Those of them that have the right tag.
    pub tags: usize,
    /// Those that have the right head.
    pub heads: usize,
    /// Those that have the right head and relation.
    pub arcs: usize,
    /// For each relation: its gold arcs, its predicted arcs, and the right ones.
    pub relations: Vec<(&'a str, [usize; 3])>,
}

impl<'a> Attachments<'a> {
    fn of_relation(&mut self, relation: &'a str) -> &mut [usize; 3] {
        let at = self.relations.iter().position(|it| it.0 == relation).unwrap_or_else(|| {
            self.relations.push((relation, [0; 3]));
            self.relations.len() - 1
        });
        &mut self.relations[at].1
    }
}

struct Word<'a> {
    /// Its head is counted from the start of the corpus, and its relation has no subtype.
    arc: Dependent<'a>,
    /// The bytes of its token in the text.
    span: Range<usize>,
    is_fused: bool,
}

/// The gold or the predicted corpus.
#[derive(Default)]
struct Side<'a> {
    /// The tokens, without any spaces.
    text: String,
    words: Vec<Word<'a>>,
    /// The length of `text` after each sentence.
    ends: Vec<usize>,
    /// The sentences of which only the words are known, and not the tokens that spell them.
    unwritten: Vec<usize>,
}

impl<'a> Side<'a> {
    /// Adds a sentence, whose tokens are those of `written` if that is known, and else its words.
    fn add(&mut self, arcs: &[Dependent<'a>], written: Option<&Sentence>, is_parsed: bool) {
        let tokens: Vec<_> = match written {
            Some(sentence) => sentence.tokens().map(|(words, row)| (words, row.form())).collect(),
            None => arcs.iter().zip(0..).map(|(arc, at)| (at..at + 1, arc.form)).collect(),
        };
        self.unwritten.extend(written.is_none().then_some(self.ends.len()));
        let first = self.words.len();
        for (words, form) in tokens {
            let (start, is_fused) = (self.text.len(), words.len() > 1);
            self.text.extend(form.split_whitespace());
            self.words.extend(arcs[words].iter().filter(|_| is_parsed).map(|arc| {
                let (head, relation) =
                    (arc.head.map(|at| first + at), without_subtype(arc.relation));
                let arc = Dependent { head, relation, ..*arc };
                Word { arc, span: start..self.text.len(), is_fused }
            }));
        }
        self.ends.push(self.text.len());
    }

    /// The number of the sentence that has this byte of the text.
    fn sentence_at(&self, byte: usize) -> usize {
        self.ends.partition_point(|&end| end <= byte).min(self.ends.len().saturating_sub(1))
    }
}

/// The counts for each gold sentence. `None` stands for a failed parse of the gold sentence at the
/// same place. A tree that was not read from CoNLL-U, and has that sentence's words, is taken to
/// have its multiword tokens too.
pub fn score<'a>(
    gold: &[&'a Tree],
    predicted: &[Option<&'a Tree>],
    job: &Job,
) -> Result<Vec<Attachments<'a>>> {
    let nodes: usize = gold.iter().chain(predicted.iter().flatten()).map(|it| it.nodes.len()).sum();
    memory::require(nodes * size_of::<Word>(), "the scores")?;
    let read = |tree: &'a Tree| {
        let arcs = tree.view().dependents();
        let written = Sentence::of(tree.origin.as_ref(), arcs.len());
        (arcs, written)
    };
    let (mut golds, mut parses) = (Side::default(), Side::default());
    for at in 0..gold.len().max(predicted.len()) {
        job.check()?;
        let (right, tokens) = gold.get(at).map(|tree| read(tree)).unwrap_or_default();
        if at < gold.len() {
            golds.add(&right, tokens.as_ref(), true);
        }
        match predicted.get(at).map(|tree| tree.map(read)) {
            Some(Some((arcs, own))) if own.is_some() || !have_same_words(&arcs, &right) => {
                parses.add(&arcs, own.as_ref(), true);
            }
            Some(Some((mut arcs, _))) => {
                arcs.iter_mut().zip(&right).for_each(|(arc, right)| arc.form = right.form);
                parses.add(&arcs, tokens.as_ref(), true);
            }
            Some(None) => parses.add(&right, tokens.as_ref(), false),
            None => {}
        }
    }
    check_texts(&golds, &parses)?;

    let partners = aligned(&golds.words, &parses.words, job)?;
    let mut scores = vec![Attachments::default(); gold.len()];
    for word in &parses.words {
        let score = &mut scores[golds.sentence_at(word.span.start)];
        score.predicted += 1;
        score.of_relation(word.arc.relation)[1] += 1;
    }
    for (word, partner) in golds.words.iter().zip(&partners) {
        let (score, right) = (&mut scores[golds.sentence_at(word.span.start)], word.arc);
        score.gold += 1;
        score.of_relation(right.relation)[0] += 1;
        let Some(found) = partner.map(|at| parses.words[at].arc) else { continue };
        let has_head = right.head.map(|head| partners[head]) == found.head.map(Some);
        let has_arc = usize::from(has_head && found.relation == right.relation);
        score.aligned += 1;
        score.tags += usize::from(found.tag == right.tag);
        score.heads += usize::from(has_head);
        score.arcs += has_arc;
        score.of_relation(right.relation)[2] += has_arc;
    }
    Ok(scores)
}

/// Whether two sentences have the same words, even if one was written in brackets.
fn have_same_words(one: &[Dependent], other: &[Dependent]) -> bool {
    one.iter().map(|word| escape(word.form)).eq(other.iter().map(|word| escape(word.form)))
}

fn check_texts(gold: &Side, predicted: &Side) -> Result<()> {
    if gold.text == predicted.text && !gold.ends.is_empty() {
        return Ok(());
    }
    let same = gold.text.chars().zip(predicted.text.chars()).take_while(|(a, b)| a == b);
    let at: usize = same.map(|(letter, _)| letter.len_utf8()).sum();
    let next = |side: &Side| match side.words.iter().find(|word| word.span.end > at) {
        Some(word) => format!("{:?}", &side.text[word.span.clone()]),
        None => "nothing more".into(),
    };
    let is_fused = gold.words.iter().any(|word| word.is_fused && word.span.contains(&at));
    let remedy = match is_fused && predicted.unwritten.contains(&predicted.sentence_at(at)) {
        true => "; give the parses as CoNLL-U, which keeps their multiword tokens",
        false => "",
    };
    Err(Error::Input(format!(
        "these are not the same sentences: gold sentence {} has {} where the parses have \
         {}{remedy}",
        gold.sentence_at(at) + 1,
        next(gold),
        next(predicted)
    )))
}

/// For each gold word, the predicted word that matches it.
fn aligned(gold: &[Word], predicted: &[Word], job: &Job) -> Result<Vec<Option<usize>>> {
    let (mut partners, mut next) = (vec![None; gold.len()], [0, 0]);
    while let (Some(right), Some(found)) = (gold.get(next[0]), predicted.get(next[1])) {
        if right.is_fused || found.is_fused {
            job.check()?;
            let [golds, parses] = fused_stretch([gold, predicted], next);
            next = [golds.end, parses.end];
            for (right, found) in common_words(&gold[golds.clone()], &predicted[parses.clone()])? {
                partners[golds.start + right] = Some(parses.start + found);
            }
        } else if right.span == found.span {
            partners[next[0]] = Some(next[1]);
            next = next.map(|at| at + 1);
        } else {
            next[usize::from(found.span.start < right.span.start)] += 1;
        }
    }
    Ok(partners)
}

/// The words of both sides that lie within the multiword token at `next`, or within others that
/// overlap it.
fn fused_stretch(sides: [&[Word]; 2], mut next: [usize; 2]) -> [Range<usize>; 2] {
    let opener = usize::from(!sides[0][next[0]].is_fused);
    let (token, opposite) = (&sides[opener][next[opener]], &sides[1 - opener][next[1 - opener]]);
    next[1 - opener] += usize::from(!opposite.is_fused && opposite.span.start < token.span.start);
    let (first, mut end) = (next, token.span.end);
    loop {
        let words = [0, 1].map(|side| sides[side].get(next[side]));
        let is_inside =
            |word: &&Word| word.span.end <= end || word.is_fused && word.span.start < end;
        if !words.iter().flatten().any(is_inside) {
            return [0, 1].map(|side| first[side]..next[side]);
        }
        let [right, found] = words.map(|word| word.map_or(usize::MAX, |word| word.span.start));
        let side = usize::from(found < right);
        end = words[side].filter(|word| word.is_fused).map_or(end, |word| word.span.end.max(end));
        next[side] += 1;
    }
}

/// The pairs of positions in a longest common subsequence of two lists of words, ignoring case.
fn common_words(gold: &[Word], predicted: &[Word]) -> Result<Vec<(usize, usize)>> {
    let spelt = |word: &Word| word.arc.form.split_whitespace().collect::<String>().to_lowercase();
    let [gold, predicted] = [gold, predicted].map(|side| Vec::from_iter(side.iter().map(spelt)));
    memory::trickle(4 * gold.len() * predicted.len(), "aligning the words")?;
    // The length of the longest common subsequence from each two positions on.
    let mut longest = vec![vec![0_u32; predicted.len() + 1]; gold.len() + 1];
    for i in (0..gold.len()).rev() {
        for j in (0..predicted.len()).rev() {
            longest[i][j] = match gold[i] == predicted[j] {
                true => longest[i + 1][j + 1] + 1,
                false => longest[i + 1][j].max(longest[i][j + 1]),
            };
        }
    }
    let (mut pairs, mut i, mut j) = (Vec::new(), 0, 0);
    while i < gold.len() && j < predicted.len() {
        if gold[i] == predicted[j] {
            pairs.push((i, j));
            (i, j) = (i + 1, j + 1);
        } else if longest[i + 1][j] == longest[i][j] {
            i += 1;
        } else {
            j += 1;
        }
    }
    Ok(pairs)
}
