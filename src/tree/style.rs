//! Noticing that a treebank's leaves hold more than words, before a model learns them as words.
//!
//! The leaves are those that the default cleaning leaves. The manual states the rule.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::labels::{EMPTY_TAG, Label, is_wrapper};
use super::{Name, Step, TreeRef, Treebank, is_metadata};
use crate::names::{Id, Vocabulary};
use crate::parallel::Job;
use crate::{Error, Result};

mod fields;

/// What stands between the stars of the usual empty elements.
const EMPTY_KINDS: [&str; 14] =
    ["T", "ICH", "EXP", "RNR", "PPA", "NOT", "U", "?", "0", "PRO", "OP", "CON", "ARB", "SPEAKER"];

/// Other names for the tag of empty elements.
const EMPTY_TAGS: [&str; 4] = ["NONE", "EMPTY", "NULL", "TRACE"];

/// The marks that put a lemma, a tag or a number on a word.
const SUFFIX_MARKS: [char; 6] = ['-', '/', '|', '#', '@', '_'];

/// Pieces of the labels of nodes that describe a sentence.
const METADATA_NAMES: [&str; 7] = ["ID", "SENTID", "DOCID", "META", "CODE", "URL", "COMMENT"];

impl Treebank {
    /// Fails if many leaves are plainly not words. The error's remedy mends all that was found.
    pub fn check_style(&self, job: &Job) -> Result<()> {
        let mut census = Census::new(self);
        for tree in self.iter() {
            job.check()?;
            census.add(tree);
        }
        let extra = if census.has_wide_tags { fields::find(self, job)? } else { None };
        let found = [
            census.bracketed_words(),
            extra.map(|(leaf, tree, field)| Finding {
                problem: format!("{field} follows each word, as in {leaf}"),
                python: "Treebank.read(lemmas=True)".into(),
                command: "--lemmas".into(),
                tree: Some(tree),
            }),
            census.suffixes(),
            census.empty_elements(),
            census.annotation_nodes(),
        ];
        let example = found.iter().flatten().find_map(|finding| self.origin(finding.tree?));
        let at = example.filter(|origin| origin.file.is_some()).cloned();
        let list = |part: fn(&Finding) -> &str, joint| {
            found.iter().flatten().map(part).collect::<Vec<_>>().join(joint)
        };
        match list(|finding| &finding.problem, ", and ").as_str() {
            "" => Ok(()),
            problems => Err(Error::Tree { message: format!("in these trees, {problems}"), at }
                .with_remedy(
                    format!("use {}", list(|finding| &finding.python, " and ")),
                    format!("use {}", list(|finding| &finding.command, " ")),
                )),
        }
    }
}

/// Leaves that are not words, and the option that mends them.
struct Finding {
    problem: String,
    python: String,
    command: String,
    /// The number of a tree that shows it.
    tree: Option<usize>,
}

#[derive(Clone, Copy, Default)]
struct Uses {
    as_word: usize,
    as_childless: usize,
    has_children: bool,
    has_subtrees: bool,
}

struct Census<'a> {
    bank: &'a Treebank,
    strings: &'a Vocabulary<Name>,
    uses: Vec<Uses>,
    /// The labels that the default cleaning may remove.
    removable: Vec<Name>,
    leaves: usize,
    /// Whether some node's children are several words.
    has_wide_tags: bool,
    /// How often a label has `0` or a starred word as its only child.
    lone: FxHashMap<(Name, Name), usize>,
    /// The nodes called `lemma` that follow a word, and the labels of all nodes beside them.
    lemmas: usize,
    beside_words: FxHashSet<Name>,
}

impl<'a> Census<'a> {
    fn new(bank: &'a Treebank) -> Self {
        let strings = &bank.names.strings;
        let removable = [EMPTY_TAG, "ID", "CODE", "METADATA"].map(|label| strings.get(label));
        let (leaves, has_wide_tags, lone, lemmas, beside_words) = Default::default();
        Self {
            bank,
            strings,
            uses: vec![Uses::default(); strings.len()],
            removable: removable.into_iter().flatten().collect(),
            leaves,
            has_wide_tags,
            lone,
            lemmas,
            beside_words,
        }
    }

    fn is_removed(&self, node: TreeRef<'_>, tree: TreeRef<'_>) -> bool {
        self.removable.contains(&node.root().name)
            && (node.label() == EMPTY_TAG || is_metadata(node, tree))
    }

    fn add(&mut self, tree: TreeRef<'a>) {
        let mut walk = tree.walk();
        while let Some(step) = walk.next() {
            match step {
                Step::Word(word) => {
                    self.uses[word.index()].as_word += 1;
                    self.leaves += 1;
                }
                Step::Open(node) if self.is_removed(node, tree) => walk.skip_node(),
                Step::Open(node) => self.add_node(node),
                Step::Close => {}
            }
        }
    }

    fn add_node(&mut self, node: TreeRef<'a>) {
        let label = node.root().name;
        let uses = &mut self.uses[label.index()];
        let [first, rest @ ..] = &node.nodes[1..] else {
            uses.as_childless += 1;
            self.leaves += 1;
            return;
        };
        uses.has_children = true;
        if !node.is_preterminal() {
            uses.has_subtrees = true;
            let subtrees = node.children().filter(|child| !child.root().is_word());
            let is_lemma = |child: TreeRef<'_>| child.label().eq_ignore_ascii_case("lemma");
            if node.children().skip(1).any(is_lemma) {
                self.lemmas += 1;
                // Where the word has a node of its own too, that is the first.
                let others = subtrees.skip(usize::from(!first.is_word()));
                self.beside_words.extend(others.map(|child| child.root().name));
            }
            return;
        }
        self.has_wide_tags |= !rest.is_empty();
        let word = self.strings.text(first.name);
        if rest.is_empty() && (word == "0" || word.starts_with('*')) {
            *self.lone.entry((label, first.name)).or_default() += 1;
        }
    }

    /// The number of the first tree that has this word or label.
    fn first_with(&self, text: &str) -> Option<usize> {
        let name = self.strings.get(text)?;
        self.bank.iter().position(|tree| tree.nodes.iter().any(|node| node.name == name))
    }

    /// How many leaves the names have for which `count` gives some, and the commonest name.
    fn tally(&self, count: impl Fn(Name, &str, Uses) -> usize) -> (usize, &'a str) {
        let counts = self
            .strings
            .iter()
            .map(|(name, text)| (count(name, text, self.uses[name.index()]), text));
        let (total, commonest) =
            counts.fold((0, (0, "")), |(total, most), one| (total + one.0, most.max(one)));
        (total, commonest.1)
    }

    /// Whether `count` is at least one in so many of the leaves.
    fn is_one_in(&self, count: usize, leaves: usize) -> bool {
        count > 0 && count * leaves >= self.leaves
    }

    fn bracketed_words(&self) -> Option<Finding> {
        let (count, example) = self.tally(|_, text, uses| {
            let is_category =
                text.contains(char::is_uppercase) && !text.contains(char::is_lowercase);
            if uses.has_children || is_category { 0 } else { uses.as_childless }
        });
        self.is_one_in(count, 10).then(|| Finding {
            problem: format!(
                "{count} of {} leaves are childless nodes such as ({example})",
                self.leaves
            ),
            python: "Treebank.read(bracketed_words=True)".into(),
            command: "--bracketed-words".into(),
            tree: self.first_with(example),
        })
    }

    fn suffixes(&self) -> Option<Finding> {
        SUFFIX_MARKS.into_iter().find_map(|mark| {
            let is_marked = |word: &str| word.trim_matches(mark).contains(mark);
            let (count, example) =
                self.tally(|_, word, uses| uses.as_word * usize::from(is_marked(word)));
            let distinct =
                || self.tally(|_, word, uses| usize::from(uses.as_word > 0 && is_marked(word)));
            (3 * count >= 2 * self.leaves && distinct().0 > 1).then(|| Finding {
                problem: format!("most words end in a lemma or a number, as {example} does"),
                python: format!("Treebank.read(suffix=\"{mark}\")"),
                command: format!("--suffix='{mark}'"),
                tree: self.first_with(example),
            })
        })
    }

    fn empty_elements(&self) -> Option<Finding> {
        let label = |name| Label::parse(self.strings.text(name), false);
        let phrases = self.strings.iter().filter(|(name, _)| self.uses[name.index()].has_subtrees);
        let phrases: FxHashSet<_> = phrases.map(|(name, _)| label(name).category).collect();
        let (mut under_phrases, mut zeros) = (FxHashMap::<Name, usize>::default(), 0);
        for (&(parent, word), count) in &self.lone {
            let has_function =
                Label::parse(self.strings.text(parent), true).functions().next().is_some();
            let name = self.strings.text(parent).trim_matches('-');
            let is_plain =
                has_function || EMPTY_TAGS.iter().any(|tag| tag.eq_ignore_ascii_case(name));
            // Under a bare label, a 0 may be a number.
            zeros += if is_plain && self.strings.text(word) == "0" { *count } else { 0 };
            if is_plain || phrases.contains(label(parent).category) {
                *under_phrases.entry(word).or_default() += count;
            }
        }
        let (count, example) = self.tally(|name, word, uses| {
            let Some(starred) = word.strip_prefix('*') else {
                return zeros * usize::from(word == "0");
            };
            let kind = starred.split_once('*').map_or("", |(kind, _)| kind);
            match EMPTY_KINDS.iter().any(|known| known.eq_ignore_ascii_case(kind)) {
                true => uses.as_word,
                false => under_phrases.get(&name).copied().unwrap_or(0),
            }
        });
        let has_zero = self.strings.get("0").is_some_and(|zero| under_phrases.contains_key(&zero));
        let pattern = if has_zero { r"\*.*|0" } else { r"\*.*" };
        self.is_one_in(count, 100).then(|| Finding {
            problem: format!(
                "{count} of {} leaves are empty elements without {EMPTY_TAG}, such as {example}",
                self.leaves
            ),
            python: format!("clean(empty=r\"{pattern}\")"),
            command: format!("--empty '{pattern}'"),
            tree: self.first_with(example),
        })
    }

    fn annotation_nodes(&self) -> Option<Finding> {
        let mut labels = self.identifiers();
        if self.is_one_in(self.lemmas, 100) {
            labels.extend(self.beside_words.iter().map(|&label| self.strings.text(label)));
        }
        let labels = Vec::from_iter(labels);
        (!labels.is_empty()).then(|| Finding {
            problem: format!("the nodes {} hold lemmas or identifiers", labels.join(", ")),
            python: format!("clean(drop={labels:?})"),
            command: format!("--drop {}", labels.join(" --drop ")),
            tree: self.first_with(labels[0]),
        })
    }

    /// The labels, named like metadata, of nodes that most trees have right under their top and that
    /// hold a digit. Without a wrapper above them, their texts must also all differ.
    fn identifiers(&self) -> BTreeSet<&'a str> {
        let bank = self.bank;
        let is_named = |label: &str| {
            let mut pieces = label.split(|letter: char| !letter.is_alphanumeric());
            pieces.any(|piece| METADATA_NAMES.iter().any(|name| name.eq_ignore_ascii_case(piece)))
        };
        let mut found = FxHashMap::<Name, (usize, FxHashSet<_>)>::default();
        for tree in bank.iter() {
            for child in tree.children().filter(|child| is_named(child.label())) {
                let has_digit =
                    child.leaves().any(|word| word.contains(|c: char| c.is_ascii_digit()));
                if has_digit && !child.root().is_word() && !self.is_removed(child, tree) {
                    let (wrapped, texts) = found.entry(child.root().name).or_default();
                    match is_wrapper(tree.label()) {
                        true => *wrapped += 1,
                        false => _ = texts.insert(child.nodes),
                    }
                }
            }
        }
        let in_most =
            found.iter().filter(|(_, (wrapped, texts))| 2 * (wrapped + texts.len()) > bank.len());
        in_most.map(|(&label, _)| self.strings.text(label)).collect()
    }
}
