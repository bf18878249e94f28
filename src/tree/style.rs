//! Detects treebanks whose leaves hold more than a tag and a word, such as lemmas, morphology or
//! unmarked empty elements. A model would learn these as words, and give wrong numbers without any
//! sign of it. docs/treebanks.md lists what is looked for, and the constants below say how much of
//! it must be found.
//!
//! One walk counts each distinct leaf that the default cleaning would keep. Every check then asks
//! how many of the leaves have some property.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::labels::{Cut, EMPTY_TAG, Label, is_wrapper};
use super::{Name, Node, Step, TreeRef, Treebank, is_metadata};
use crate::memory::Meter;
use crate::parallel::Job;
use crate::{Error, Result};

/// The usual spellings of empty elements; (below) other names for their tag; and the labels of
/// nodes that hold identifiers.
static EMPTY_WORD: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^\*(T|ICH|EXP|RNR|PPA|NOT|U|\?|0|PRO|OP|CON|ARB|SPEAKER)\*"));
static EMPTY_LABEL: LazyLock<Regex> = LazyLock::new(|| regex("^-?(NONE|EMPTY|NULL|TRACE)-?$"));
static IDENTIFIER: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(^|[\W_])((SENT|DOC)?ID|META|CODE|URL|COMMENT)($|[\W_])"));
/// Matches a feature such as `num=sg`, but not the index in `NP-SBJ=1`.
static FEATURE: LazyLock<Regex> = LazyLock::new(|| regex(r"\pL=\pL"));

/// If this many different words are followed by text that begins with the same letters, that text
/// is a lemma and not chance.
const MANY_LEMMAS: usize = 10;
/// If this many different words have a second word under their tags, the second is an extra field
/// and not text.
const MANY_WORDS: usize = 50;

/// A numerator and a denominator. They are whole numbers so that no comparison is rounded.
type Share = (usize, usize);

/// A further field or a mark is the treebank's convention if this share of the leaves have it.
const USUAL: Share = (2, 3);
/// A rarer one counts from this share of the leaves, if it has [`MANY_LEMMAS`] different analyses.
const OCCASIONAL: Share = (1, 20);
/// This share of the extra texts must be recognized as analyses. It is low because many lemmas do
/// not begin as their words do.
const RECOGNIZED: Share = (1, 3);
/// Tags need a higher share, because a refined tag set names the word in some tags, such as those
/// of prepositions, but not in most.
const RECOGNIZED_IN_TAGS: Share = (2, 3);
/// If more than one word in this many has no tag, several words under one label are a phrase.
const WORDS_PER_UNTAGGED: usize = 10;
/// Childless nodes are taken for words in brackets from this share of the leaves.
const MANY_CHILDLESS: Share = (1, 10);
/// Empty elements and nodes of lemmas are hard to mistake, so this share of the leaves is enough.
const NOTICEABLE: Share = (1, 100);

fn reaches(part: usize, whole: usize, (numerator, denominator): Share) -> bool {
    denominator * part >= numerator * whole
}

/// Roughly the memory for one distinct leaf, in lists that double as they grow.
const BYTES_A_LEAF: usize = 256;

fn regex(source: &str) -> Regex {
    Regex::new(&format!("(?i){source}")).expect("it is valid")
}

impl Treebank {
    /// Fails if many leaves are plainly not words. The error's remedy mends all that was found.
    pub fn check_style(&self, job: &Job) -> Result<()> {
        let whole = Census::of(self, 0..self.len(), job)?;
        let mut found = whole.analyses(0);
        let file = |number| self.origin(number).map(|origin| &origin.file);
        let mut start = 0;
        for end in (1..=self.len()).filter(|&end| end == self.len() || file(end) != file(end - 1)) {
            if found.is_empty() && end - start < self.len() {
                found = Census::of(self, start..end, job)?.analyses(MANY_LEMMAS);
            }
            start = end;
        }
        found.extend([whole.childless(), whole.empty(), whole.annotation()].into_iter().flatten());
        let Some(first) = found.first() else { return Ok(()) };
        let at = self.origin(first.tree).filter(|origin| origin.file.is_some()).cloned();
        let list =
            |part: fn(&Finding) -> &str, joint| Vec::from_iter(found.iter().map(part)).join(joint);
        let message = format!("in these trees, {}", list(|it| &it.problem, ", and "));
        let (python, command) = (list(|it| &it.python, " and "), list(|it| &it.command, " "));
        Err(Error::Tree { message, at }
            .with_remedy(format!("use {python}"), format!("use {command}")))
    }
}

/// One kind of leaf that is not a plain word: a description, the option that mends it in Python and
/// on the command line, and the number of a tree with an example.
struct Finding {
    problem: String,
    python: String,
    command: String,
    tree: usize,
}

/// A tag with its words, a word without a tag, or a childless node.
#[derive(Clone, Copy)]
struct Leaf<'a> {
    node: TreeRef<'a>,
    count: usize,
    /// The number of the first tree that has it.
    tree: usize,
}

/// Where a leaf may carry an analysis: in a further field, or after a mark in its word or its tag.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    /// In a further field under the tag. The number is that of all the leaf's fields.
    Field(usize),
    Word(char),
    Tag(char),
}

/// The distinct leaves of some trees, in the order of their first use.
#[derive(Default)]
struct Census<'a> {
    leaves: Vec<Leaf<'a>>,
    total: usize,
    /// The categories of the nodes that have subtrees.
    phrases: FxHashSet<&'a str>,
    /// The labels of the nodes that hold lemmas or identifiers, each with a tree that has one.
    annotation: BTreeMap<&'a str, usize>,
}

impl<'a> Leaf<'a> {
    /// The first word; empty for a childless node.
    fn word(&self) -> &'a str {
        let word = self.node.nodes.iter().find(|node| node.is_word());
        word.map_or("", |word| self.node.names.strings.text(word.name))
    }

    /// The leaf's label, which is empty for a word without a tag.
    fn tag(&self) -> &'a str {
        if self.node.root().is_word() { "" } else { self.node.label() }
    }

    /// Each place in which the leaf has extra text, and whether that text is clearly an analysis.
    /// It is if it has a feature such as `num=sg`, or a lemma, which is recognized by beginning as
    /// the word does.
    fn extras(&self) -> Vec<(Place, bool)> {
        let start = |text: &str| text.chars().take(3).collect::<String>().to_lowercase();
        // Terminals of formal languages, such as `a` or `word1`, often begin alike without being
        // lemmas.
        let has_lemma = |word: &str, text: &str| {
            let mut pieces = text.split(|letter: char| letter.is_ascii_punctuation());
            word.len() > 1
                && !word.contains(char::is_numeric)
                && pieces.any(|it| start(it) == start(word))
        };
        let (word, tag) = (self.word(), Cut::ALL.apply(self.tag(), true));
        let in_word = marks(word).map(|(mark, before, after)| {
            // Many languages reduplicate a word after a hyphen, and that is not a lemma.
            (Place::Word(mark), mark != '-' && has_lemma(before, after) || FEATURE.is_match(after))
        });
        // Features in square brackets are part of a grammar's own categories.
        let category = tag.split('[').next().unwrap_or_default();
        let in_tag = marks(&tag).filter(|(_, before, _)| before.len() <= category.len());
        let in_tag = in_tag.map(|(mark, _, after)| {
            (Place::Tag(mark), FEATURE.is_match(category) || has_lemma(word, after))
        });
        let mut later = self.node.children().skip(1).map(TreeRef::label).peekable();
        let in_field = later.peek().is_some().then(|| {
            (
                Place::Field(self.node.nodes.len() - 1),
                later.any(|it| has_lemma(word, it) || FEATURE.is_match(it)),
            )
        });
        in_field.into_iter().chain(in_word).chain(in_tag).collect()
    }
}

/// Each different punctuation mark inside a text, with what comes before and after its first use.
fn marks(text: &str) -> impl Iterator<Item = (char, &str, &str)> {
    let mut seen = BTreeSet::new();
    let inside = text.char_indices().skip(1).filter(move |&(at, mark)| {
        mark.is_ascii_punctuation() && at + 1 < text.len() && seen.insert(mark)
    });
    inside.map(|(at, mark)| (mark, &text[..at], &text[at + 1..]))
}

/// How often these leaves occur.
fn count<'a, 'b: 'a>(leaves: impl IntoIterator<Item = &'a Leaf<'b>>) -> usize {
    leaves.into_iter().map(|leaf| leaf.count).sum()
}

impl<'a> Census<'a> {
    fn of(bank: &'a Treebank, trees: Range<usize>, job: &Job) -> Result<Self> {
        let (mut census, mut phrases) = (Self::default(), FxHashSet::default());
        let removable = [EMPTY_TAG, "ID", "CODE", "METADATA"].map(|it| bank.names.strings.get(it));
        let is_removed = |node: TreeRef, tree| {
            removable.contains(&Some(node.root().name))
                && (node.label() == EMPTY_TAG || is_metadata(node, tree))
        };
        // Leaves are keyed by their names alone, because words' nodes may also carry their
        // positions.
        let mut places = FxHashMap::<smallvec::SmallVec<[Name; 4]>, usize>::default();
        let mut meter = Meter::new("the words of these trees");
        let (mut lemmas, mut beside_words) = (0, BTreeMap::new());
        let mut identifiers = BTreeMap::<_, (usize, FxHashSet<(&[Node], usize)>)>::new();
        for (number, tree) in trees.clone().map(|number| (number, bank.get(number))) {
            job.check()?;
            for child in tree.children().filter(|it| is_identifier(*it) && !is_removed(*it, tree)) {
                // Under a wrapper, every tree's identifier counts. Under any other label, equal
                // ones count once, so they must differ from tree to tree.
                let key = (child.nodes, if is_wrapper(tree.label()) { number } else { 0 });
                identifiers
                    .entry(child.label())
                    .or_insert((number, FxHashSet::default()))
                    .1
                    .insert(key);
            }
            let mut walk = tree.walk();
            while let Some(step) = walk.next() {
                let node = match step {
                    Step::Close => continue,
                    Step::Word(_) => tree.subtree(walk.offset() - 1),
                    Step::Open(node) if is_removed(node, tree) => {
                        walk.skip_node();
                        continue;
                    }
                    Step::Open(node) if node.nodes.len() > 1 && !node.is_preterminal() => {
                        phrases.insert(node.root().name);
                        let later = node.children().skip(1).filter(|it| !it.root().is_word());
                        if later.clone().any(|child| child.label().eq_ignore_ascii_case("lemma")) {
                            lemmas += 1;
                            later.for_each(|child| {
                                _ = beside_words.entry(child.label()).or_insert(number)
                            });
                        }
                        continue;
                    }
                    Step::Open(node) => {
                        walk.skip_node();
                        node
                    }
                };
                let key = node.nodes.iter().map(|node| node.name).collect();
                let place = *places.entry(key).or_insert(census.leaves.len());
                if place == census.leaves.len() {
                    meter.add(BYTES_A_LEAF)?;
                    census.leaves.push(Leaf { node, count: 0, tree: number });
                }
                census.leaves[place].count += 1;
            }
        }
        census.total = count(&census.leaves);
        let category = |label| Label::parse(bank.names.strings.text(label), false).category;
        census.phrases = phrases.into_iter().map(category).collect();
        let has_lemmas = reaches(lemmas, census.total, NOTICEABLE);
        census.annotation.extend(beside_words.into_iter().filter(|_| has_lemmas));
        let in_most = identifiers.into_iter().filter(|(_, (_, all))| 2 * all.len() > trees.len());
        census.annotation.extend(in_most.map(|(label, (first, _))| (label, first)));
        Ok(census)
    }

    /// Finds the analyses that the leaves carry. One counts only if it occurs with at least
    /// `least_words` different words, which is how a single file among others is held to a stricter
    /// test.
    fn analyses(&self, least_words: usize) -> Vec<Finding> {
        let spelt = || self.leaves.iter().filter(|leaf| leaf.word().contains(char::is_alphabetic));
        let (total, mut by_place) = (count(spelt()), BTreeMap::<_, (Vec<_>, Vec<_>)>::new());
        for leaf in spelt() {
            for (place, is_analysis) in leaf.extras() {
                let (all, plain) = by_place.entry(place).or_default();
                all.push(leaf);
                plain.extend(is_analysis.then_some(leaf));
            }
        }
        let words =
            |leaves: &[&Leaf]| FxHashSet::from_iter(leaves.iter().map(|it| it.word())).len();
        let untagged = count(spelt().filter(|leaf| leaf.node.root().is_word()));
        let mut found = Vec::new();
        for (place, (all, plain)) in by_place {
            let size = count(all.iter().copied());
            let recognized = count(plain.iter().copied());
            let is_usual = reaches(size, total, USUAL);
            let is_plain = reaches(recognized, size, RECOGNIZED)
                && (is_usual || reaches(size, total, OCCASIONAL) && words(&plain) >= MANY_LEMMAS);
            let is_found = match place {
                Place::Field(_) if WORDS_PER_UNTAGGED * untagged > total => false,
                Place::Field(_) => is_plain || is_usual && words(&all) >= MANY_WORDS,
                Place::Word(_) => (is_plain || is_usual) && words(&all) > 1,
                Place::Tag(_) => is_plain && reaches(recognized, size, RECOGNIZED_IN_TAGS),
            };
            if is_found && words(&all) >= least_words {
                found.push((place, size, *plain.first().unwrap_or(&all[0])));
            }
        }
        // A leaf such as `owls|lem=owl` has several marks. The one that most leaves have is taken
        // to begin the analysis, and in a tie the first.
        found.sort_by_key(|&(place, size, leaf)| match place {
            Place::Field(_) => (0, 0, None),
            Place::Word(mark) => (1, total - size, leaf.word().find(mark)),
            Place::Tag(mark) => (2, total - size, leaf.tag().find(mark)),
        });
        found.dedup_by_key(|(place, ..)| std::mem::discriminant(place));
        let finding = |(place, _, &Leaf { node, tree, .. }): (Place, usize, &Leaf)| {
            let (what, python, command) = match place {
                Place::Field(_) => (
                    "a lemma or another field follows each word",
                    "lemmas=True".into(),
                    "--lemmas".into(),
                ),
                Place::Word(mark) => (
                    "words end in an analysis or a number",
                    format!("suffix=\"{mark}\""),
                    format!("--suffix='{mark}'"),
                ),
                Place::Tag(mark) => (
                    "tags end in an analysis",
                    format!("label_suffix=\"{mark}\""),
                    format!("--label-suffix='{mark}'"),
                ),
            };
            Finding {
                problem: format!("{what}, as in {node}"),
                python: format!("Treebank.read({python})"),
                command,
                tree,
            }
        };
        found.into_iter().map(finding).collect()
    }

    /// The leaves that pass a test, provided that they make up at least `share` of all leaves.
    fn if_common(&self, share: Share, test: impl Fn(&Leaf<'a>) -> bool) -> Option<Vec<&Leaf<'a>>> {
        let found: Vec<_> = self.leaves.iter().filter(|leaf| test(leaf)).collect();
        (!found.is_empty() && reaches(count(found.iter().copied()), self.total, share))
            .then_some(found)
    }

    /// Detects words in brackets of their own, as in `(NN (owls))`, which read as childless nodes.
    fn childless(&self) -> Option<Finding> {
        let tags = self.leaves.iter().filter(|leaf| leaf.node.nodes.len() > 1).map(Leaf::tag);
        let tags: FxHashSet<_> = tags.collect();
        let found = self.if_common(MANY_CHILDLESS, |leaf| {
            let tag = leaf.tag();
            let is_category = tags.contains(tag)
                || self.phrases.contains(tag)
                || tag.contains(char::is_uppercase) && !tag.contains(char::is_lowercase);
            leaf.word().is_empty() && !is_category
        })?;
        let (size, total, example) = (count(found.iter().copied()), self.total, found[0].tag());
        Some(Finding {
            problem: format!("{size} of {total} leaves are childless nodes such as ({example})"),
            python: "Treebank.read(bracketed_words=True)".into(),
            command: "--bracketed-words".into(),
            tree: found[0].tree,
        })
    }

    /// Detects empty elements that are not under `-NONE-`, and so would be taken for words.
    fn empty(&self) -> Option<Finding> {
        let is_for_empties =
            |tag| EMPTY_LABEL.is_match(tag) || Label::parse(tag, true).functions().next().is_some();
        let is_phrase = |tag| self.phrases.contains(Label::parse(tag, false).category);
        let is_empty = |leaf: &Leaf<'a>| match leaf.word() {
            // Under a tag without a function tag, `0` may be the number and not a null element.
            "0" => is_for_empties(leaf.tag()),
            word => {
                word.starts_with('*')
                    && (EMPTY_WORD.is_match(word)
                        || is_for_empties(leaf.tag())
                        || is_phrase(leaf.tag()))
            }
        };
        let found = self.if_common(NOTICEABLE, is_empty)?;
        let has_zero =
            self.leaves.iter().any(|it| it.word() == "0" && (is_empty(it) || is_phrase(it.tag())));
        let pattern = if has_zero { r"\*.*|0" } else { r"\*.*" };
        let (size, total, example) = (count(found.iter().copied()), self.total, found[0].word());
        Some(Finding {
            problem: format!(
                "{size} of {total} leaves are empty elements without {EMPTY_TAG}, such as {example}"
            ),
            python: format!("clean(empty=r\"{pattern}\")"),
            command: format!("--empty '{pattern}'"),
            tree: found[0].tree,
        })
    }

    fn annotation(&self) -> Option<Finding> {
        let labels = Vec::from_iter(self.annotation.keys().copied());
        Some(Finding {
            tree: *self.annotation.values().min()?,
            problem: format!("the nodes {} hold lemmas or identifiers", labels.join(", ")),
            python: format!("clean(drop={labels:?})"),
            command: format!("--drop {}", labels.join(" --drop ")),
        })
    }
}

/// Whether a child of a tree's top is named like an identifier, and holds a digit.
fn is_identifier(node: TreeRef<'_>) -> bool {
    let has_digit = |word: &str| word.contains(|letter: char| letter.is_ascii_digit());
    !node.root().is_word() && IDENTIFIER.is_match(node.label()) && node.leaves().any(has_digit)
}
