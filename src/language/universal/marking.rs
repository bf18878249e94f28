//! Binarizing dependency trees from each head outwards, and marking them with morphology.
//!
//! A word takes its dependents one at a time, and each step makes a helper that is named after the
//! word's tag. The word's relation stands above the last of them. So every rule has one head child,
//! and a noun takes its dependents by the same rules whatever its own relation is.
//!
//! ```text
//! nsubj^<Number=Plur> -> NOUN|<Number=Plur>
//! NOUN|<Number=Plur>  -> det^<Number=Plur> NOUN^<Gender=Fem,Number=Plur>
//! ```
//!
//! Every feature in a label makes its rules rarer. So a feature is carried only along the path
//! between two words that agree in it.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::agreement::Agreement;
use super::sentence::Sentence;
use crate::features::DEPENDENCY_ROOT;
use crate::language::Context;
use crate::language::labels::Labeller;
use crate::parallel::Job;
use crate::tree::dependencies::{ANY_RELATION, ROOT_RELATION};
use crate::tree::{Builder, Name, Treebank};
use crate::{Error, Result};

/// The features that decide which relations a word can have. All its helpers carry them.
const GOVERNED: [&str; 2] = [CASE, "VerbForm"];
const CASE: &str = "Case";

/// When a dependent is taken, relative to the nearest one that is left on the other side. Those
/// that link the whole phrase to its surroundings come last, as they would in phrase structure.
fn turn(relation: &str, is_left: bool) -> u8 {
    match (relation, is_left) {
        ("case" | "mark" | "cc" | "punct", true) => 3,
        ("conj" | "parataxis" | "punct", false) => 2,
        (_, true) => 1,
        (_, false) => 0,
    }
}

/// The features of one label, by name.
type Marks<'a> = BTreeMap<Cow<'a, str>, &'a str>;

fn pairs<'a>(marks: &'a Marks) -> Vec<(&'a str, &'a str)> {
    marks.iter().map(|(name, &value)| (&**name, value)).collect()
}

/// The binary trees of some dependency trees.
pub fn mark(bank: &Treebank, context: Context, job: &Job) -> Result<Treebank> {
    if let Some(index) = bank.iter().position(|tree| !tree.is_dependency_tree()) {
        let message = "universal features need dependency trees, such as those of CoNLL-U".into();
        return Err(Error::Tree { message, at: bank.origin(index).cloned() });
    }
    let agreement = Agreement::learn(bank, job)?;
    let (mut labels, mut trees) = (Labeller::new(bank), Builder::default());
    let root = labels.refined(ROOT_RELATION, &[]);
    labels.names.features.set(root, [DEPENDENCY_ROOT].into_iter().collect());
    for index in 0..bank.len() {
        job.check()?;
        let sentence = Sentence::new(bank, index);
        let mut spines =
            Vec::from_iter((0..sentence.words.len()).map(|it| Spine::new(&sentence, it)));
        add_features(&sentence, &agreement, &mut spines);
        write(&sentence, &spines, context, &mut labels, &mut trees);
    }
    let origins = (0..bank.len()).map(|index| bank.origin(index).cloned()).collect();
    Ok(Treebank::new(Arc::new(labels.names), trees.finish(), origins))
}

/// The nodes that one word heads.
struct Spine<'a> {
    /// Its dependents, in the order in which it takes them.
    order: Vec<usize>,
    /// The features of its tag, and then of the helper that each dependent makes.
    steps: Vec<Marks<'a>>,
    /// The features of its relation.
    top: Marks<'a>,
}

impl Spine<'_> {
    fn new(sentence: &Sentence, word: usize) -> Self {
        let dependents = &sentence.dependents[word];
        let (mut left, mut right) =
            dependents.split_at(dependents.partition_point(|&it| it < word));
        let next = || {
            let turn = |&it: &usize| turn(sentence.relation(it), it < word);
            match left.last().map_or(u8::MAX, turn) < right.first().map_or(u8::MAX, turn) {
                true => left.split_off_last().copied(),
                false => right.split_off_first().copied(),
            }
        };
        let order = std::iter::from_fn(next).collect();
        Self { order, steps: vec![Marks::new(); dependents.len() + 1], top: Marks::new() }
    }
}

fn add_features<'a>(sentence: &Sentence<'a>, agreement: &Agreement, spines: &mut [Spine<'a>]) {
    // For each word, the step at which its head takes it.
    let mut taken = vec![0; spines.len()];
    spines.iter().flat_map(|it| it.order.iter().zip(1..)).for_each(|(&it, step)| taken[it] = step);
    for (word, arc) in sentence.words.iter().enumerate() {
        for (feature, value) in sentence.features(word) {
            if GOVERNED.contains(&feature) {
                spines[word].carry(0..usize::MAX, feature, value);
            } else if agreement.involves(feature) {
                spines[word].carry(0..1, feature, value);
            }
            if !agreement.holds(sentence.relation(word), feature) {
                continue;
            }
            spines[word].show(feature, value);
            let Some((head, partner)) = arc.head.zip(sentence.partner(word, feature)) else {
                continue;
            };
            let other = sentence.value(partner, feature).unwrap_or(value);
            if partner == head {
                spines[head].carry(0..taken[word], feature, other);
            } else {
                // The head's helpers take the value from the earlier of two dependents to the
                // later. It is not the head's own, so it is named after that dependent.
                spines[partner].show(feature, other);
                let (first, last, value) = match taken[word] < taken[partner] {
                    true => (word, partner, value),
                    false => (partner, word, other),
                };
                let name = format!("{}.{feature}", sentence.relation(first));
                spines[head].carry(taken[first]..taken[last], name, value);
            }
        }
        // An adposition is marked with the case that it governs.
        let case = arc.head.and_then(|head| sentence.value(head, CASE));
        if let Some(case) = case.filter(|_| sentence.relation(word) == "case") {
            spines[word].show(CASE, case);
        }
    }
}

impl<'a> Spine<'a> {
    /// Puts a feature on some steps.
    fn carry(&mut self, steps: Range<usize>, feature: impl Into<Cow<'a, str>>, value: &'a str) {
        let feature = feature.into();
        for marks in self.steps.iter_mut().take(steps.end).skip(steps.start) {
            marks.insert(feature.clone(), value);
        }
    }

    /// Carries a feature from the tag up to the relation, where the head's rules can see it.
    fn show(&mut self, feature: &'a str, value: &'a str) {
        self.carry(0..usize::MAX, feature, value);
        self.top.insert(feature.into(), value);
    }
}

/// What is still to be written of a tree.
enum Task {
    /// A word's phrase.
    Phrase(usize),
    /// The node that a word heads after so many steps.
    Step(usize, usize),
    Close,
}

fn write(
    sentence: &Sentence,
    spines: &[Spine],
    context: Context,
    labels: &mut Labeller,
    trees: &mut Builder,
) {
    let root = sentence.words.iter().position(|word| word.head.is_none());
    let mut tasks = Vec::from_iter(root.map(Task::Phrase));
    while let Some(task) = tasks.pop() {
        match task {
            Task::Close => trees.close(),
            Task::Phrase(word) => {
                trees.open(relation_label(sentence, word, &spines[word].top, context, labels));
                tasks.extend([Task::Close, Task::Step(word, spines[word].order.len())]);
            }
            Task::Step(word, 0) => {
                let marks = pairs(&spines[word].steps[0]);
                trees.open(labels.refined(sentence.words[word].tag, &marks));
                trees.word(labels.names.strings.intern(sentence.words[word].form));
                trees.close();
            }
            Task::Step(word, step) => {
                let (taken, dependent) =
                    (&spines[word].order[..step], spines[word].order[step - 1]);
                let siblings = taken.iter().rev().take(context.horizontal.unwrap_or(step));
                let siblings = Vec::from_iter(siblings.map(|&it| sentence.relation(it))).join("+");
                let mut marks = vec![("side", if dependent < word { "left" } else { "right" })];
                marks.extend(pairs(&spines[word].steps[step]));
                marks.extend((!siblings.is_empty()).then_some(("after", siblings.as_str())));
                trees.open(labels.helper(sentence.words[word].tag, &marks));
                let mut children = [Task::Phrase(dependent), Task::Step(word, step - 1)];
                if dependent < word {
                    children.reverse();
                }
                tasks.push(Task::Close);
                tasks.extend(children);
            }
        }
    }
}

fn relation_label(
    sentence: &Sentence,
    word: usize,
    marks: &Marks,
    context: Context,
    labels: &mut Labeller,
) -> Name {
    let Some(head) = sentence.words[word].head else { return labels.refined(ROOT_RELATION, &[]) };
    let ancestors = std::iter::successors(Some(head), |&it| sentence.words[it].head);
    let ancestors = ancestors.take(context.vertical - 1).map(|it| sentence.relation(it));
    let ancestors = Vec::from_iter(ancestors).join("+");
    let mut marks = pairs(marks);
    marks.extend((!ancestors.is_empty()).then_some(("under", ancestors.as_str())));
    let relation = match sentence.words[word].relation {
        ROOT_RELATION => ANY_RELATION,
        relation => relation,
    };
    labels.refined(relation, &marks)
}
