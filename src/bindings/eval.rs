//! Bracket scores and attachment scores.

use pyo3::prelude::*;

use super::support::run;
use super::tree::PyTree;
use crate::eval::{Rules, Score, attachment};
use crate::memory;
use crate::names::Vocabulary;
use crate::tree::root::{custom_wrapper, identifiers};
use crate::tree::{Name, TreeRef};

const SENTENCES_PER_TASK: usize = 256;

/// The fields of the Python class of the same name.
#[derive(FromPyObject)]
struct Parameters {
    as_evalb: bool,
    labelled: bool,
    functions: bool,
    gaps_only: bool,
    deleted_words: Vec<String>,
    deleted: Vec<String>,
    uncounted: Vec<String>,
    quotes: Vec<String>,
    equal_labels: Vec<(String, String)>,
    equal_words: Vec<(String, String)>,
}

type MaybeTree = Option<Py<PyTree>>;
/// A sentence's status, its counts, its problem, and its counts by label. The last are packed as
/// bytes, because Python tuples for them would take more memory than the trees. Each label has its
/// number and four counts, all little-endian `u32`s.
type Row = (u8, [usize; 7], Option<String>, Vec<u8>);

/// Roughly the memory that one sentence's score takes, in Rust and in Python together.
const BYTES_PER_SENTENCE: usize = 1500;

fn view(tree: &MaybeTree) -> Option<TreeRef<'_>> {
    tree.as_ref().map(|tree| tree.get().0.view())
}

/// The labels that wrap the trees of one side, besides the usual ones.
fn wrappers<'a>(
    side: impl Iterator<Item = &'a MaybeTree> + Clone,
) -> impl Iterator<Item = &'a str> {
    let trees = side.flatten().map(|tree| (tree.get().0.view(), tree.get().0.origin.as_ref()));
    custom_wrapper(trees.clone().map(|(tree, _)| tree)).into_iter().chain(identifiers(trees))
}

/// A row for each pair of a gold and a predicted tree, and the labels that the rows refer to by
/// number.
#[pyfunction]
fn score_brackets(
    py: Python<'_>,
    pairs: Vec<(MaybeTree, MaybeTree)>,
    parameters: Parameters,
    threads: Option<usize>,
) -> PyResult<(Vec<Row>, Vec<String>)> {
    run(py, threads, None, |job| {
        memory::require(pairs.len() * BYTES_PER_SENTENCE, "the scores")?;
        let (gold, predicted) = (pairs.iter().map(|it| &it.0), pairs.iter().map(|it| &it.1));
        let mut rules = Rules {
            as_evalb: parameters.as_evalb,
            labelled: parameters.labelled,
            functions: parameters.functions,
            gaps_only: parameters.gaps_only,
            deleted_words: parameters.deleted_words.into_iter().collect(),
            deleted: parameters.deleted.into_iter().collect(),
            uncounted: parameters.uncounted.into_iter().collect(),
            quotes: parameters.quotes.into_iter().collect(),
            equal_labels: parameters.equal_labels,
            equal_words: parameters.equal_words,
            wrappers: wrappers(gold).chain(wrappers(predicted)).map(String::from).collect(),
        };
        rules.suit(pairs.iter().flat_map(|pair| [&pair.0, &pair.1]).filter_map(view));
        let tasks: Vec<_> = pairs.chunks(SENTENCES_PER_TASK).collect();
        let score =
            |(gold, predicted): &(MaybeTree, MaybeTree)| rules.score(view(gold), view(predicted));
        let scores = job.map(
            tasks.len(),
            || (),
            |_, task| Ok(tasks[task].iter().map(score).collect::<Vec<_>>()),
        )?;
        let mut labels = Vocabulary::default();
        let rows = scores.into_iter().flatten().map(|score| row(score, &mut labels)).collect();
        Ok((rows, labels.iter().map(|(_, label)| label.into()).collect()))
    })
}

fn row(score: Score, names: &mut Vocabulary<Name>) -> Row {
    let Score {
        status,
        length,
        matched,
        gold,
        predicted,
        crossing,
        words,
        correct_tags,
        problem,
        labels,
    } = score;
    let packed = packed(labels.into_iter(), names);
    (
        status as u8,
        [length, matched, gold, predicted, crossing, words, correct_tags],
        problem,
        packed,
    )
}

/// The counts by label of a [`Row`].
fn packed(
    labels: impl Iterator<Item = (impl AsRef<str>, [usize; 4])>,
    names: &mut Vocabulary<Name>,
) -> Vec<u8> {
    let numbers = labels.flat_map(|(label, counts)| {
        [names.intern(label.as_ref()).0].into_iter().chain(counts.map(|count| count as u32))
    });
    numbers.flat_map(u32::to_le_bytes).collect()
}

/// A sentence's counts, and its counts by relation, which are packed as those of a [`Row`] are.
type AttachmentRow = ([usize; 6], Vec<u8>);

/// A row for each gold dependency tree, and the relations that the rows refer to by number.
#[pyfunction]
fn score_attachments(
    py: Python<'_>,
    gold: Vec<Py<PyTree>>,
    predicted: Vec<MaybeTree>,
) -> PyResult<(Vec<AttachmentRow>, Vec<String>)> {
    run(py, Some(1), None, |job| {
        memory::require(gold.len() * BYTES_PER_SENTENCE, "the scores")?;
        let gold: Vec<_> = gold.iter().map(|tree| &tree.get().0).collect();
        let predicted: Vec<_> = predicted.iter().map(|it| Some(&it.as_ref()?.get().0)).collect();
        let mut names = Vocabulary::default();
        let rows = attachment::score(&gold, &predicted, job)?.into_iter().map(|it| {
            let relations = it.relations.iter();
            let relations =
                relations.map(|&(name, [gold, all, right])| (name, [gold, right, all, right]));
            let counts = [it.gold, it.predicted, it.aligned, it.tags, it.heads, it.arcs];
            (counts, packed(relations, &mut names))
        });
        Ok((rows.collect(), names.iter().map(|(_, name)| name.into()).collect()))
    })
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(score_attachments, module)?)?;
    module.add_function(wrap_pyfunction!(score_brackets, module)?)
}
