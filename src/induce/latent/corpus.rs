//! The training trees as arrays of numbered rules, cut into the same tasks for any thread count.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::grammar::{Rule, Symbol, Word};
use crate::names::Id;
use crate::parallel::Job;
use crate::rows::Rows;
use crate::tree::{TreeRef, Treebank};
use crate::{Error, Grammar, Result, memory};

/// A task ends at the first tree that takes it past this many nodes.
const TASK_NODES: usize = 2048;
/// The number of tasks in a *wave*, whose inside and outside vectors are in memory at the same
/// time.
pub const WAVE: usize = 32;
/// Marks a child that a node does not have.
pub const NONE: u32 = u32::MAX;
/// The category at the top of every tree, which is never split.
pub const TOP: usize = 0;

/// A symbol before any splitting. A label that is both a tag and a phrase makes two.
#[derive(Clone, Debug, Default)]
pub struct Category {
    /// The symbol of the base grammar.
    pub base: Symbol,
    /// The weighted count of its nodes.
    pub count: f64,
    /// For a tag, its terminals with their counts; empty for a phrase.
    pub words: Vec<(Option<Word>, f64)>,
}

/// A rule before any splitting.
#[derive(Clone, Copy, Debug)]
pub struct BaseRule {
    /// The category of the parent.
    pub parent: usize,
    /// The category of the left child, or `None` for a unary rule.
    pub left: Option<usize>,
    /// The category of the right or only child.
    pub right: usize,
    /// Whether its features lead one to expect it, even if the trees have it seldom or never.
    pub is_expected: bool,
    /// The weighted count of its uses.
    pub count: f64,
}

/// A node of a training tree. Nodes are stored after their children.
#[derive(Clone, Copy, Debug)]
pub struct Node {
    /// Its category.
    pub category: u32,
    /// The number of its rule. For a tag, it is the position of its word in [`Category::words`].
    pub choice: u32,
    /// The left child's position in the task, or [`NONE`].
    pub left: u32,
    /// The right or only child's position in the task, or [`NONE`] for a tag.
    pub right: u32,
}

/// A node together with its position in a wave.
#[derive(Clone, Copy, Debug)]
pub struct Occurrence {
    /// A copy of the node.
    pub node: Node,
    /// Its task's place in the wave.
    pub task: u32,
    /// Its place in the task.
    pub at: u32,
}

/// The trees that one thread takes at a time.
#[derive(Debug, Default)]
pub struct Task {
    /// The nodes of all the task's trees.
    pub nodes: Vec<Node>,
    /// Each tree's nodes and weight.
    pub trees: Vec<(Range<usize>, f32)>,
}

/// The training trees.
#[derive(Debug, Default)]
pub struct Corpus {
    /// The categories, of which [`TOP`] is the first.
    pub categories: Vec<Category>,
    /// The unary and binary rules.
    pub rules: Vec<BaseRule>,
    /// The trees.
    pub tasks: Vec<Task>,
    /// For each wave, a row of nodes for each rule, followed by a row for each category, which has
    /// its nodes as a tag.
    pub waves: Vec<Rows<Occurrence>>,
    /// Whether [`TOP`] is an extra node above the trees. It is if their root label also occurs
    /// lower down, and so must be split like any other.
    pub top_is_added: bool,
}

impl Corpus {
    /// The trees, which are binarized and have each word alone under a tag, in `base`'s symbols.
    pub fn new(
        base: &Grammar,
        banks: &[(&Treebank, f64)],
        unseen: &[Rule],
        job: &Job,
    ) -> Result<Self> {
        let nodes: usize = banks.iter().map(|(bank, _)| bank.nodes().len()).sum();
        memory::require(
            nodes * (size_of::<Node>() + size_of::<Occurrence>()),
            "the training trees",
        )?;
        let start = base.symbols.text(base.start);
        let needs_top = |tree: TreeRef| {
            let root = tree.root().name;
            tree.label() != start
                || tree.is_preterminal()
                || tree.nodes[1..].iter().any(|node| node.name == root && !node.is_word())
        };
        let mut reader = CorpusBuilder::new(base);
        reader.corpus.top_is_added = banks.iter().any(|(bank, _)| bank.iter().any(needs_top));
        for &(bank, weight) in banks.iter().filter(|(_, weight)| *weight > 0.0) {
            let strings = &bank.names().strings;
            let labels: Vec<_> = strings.iter().map(|(_, text)| base.symbols.get(text)).collect();
            for tree in bank.iter() {
                job.check()?;
                let words = base.terminals(tree.leaves()).map(|found| Some(found?.word));
                reader.add(tree, weight, &labels, words.collect())?;
            }
        }
        unseen.iter().for_each(|rule| _ = reader.add_unseen(rule));
        let mut corpus = reader.corpus;
        if corpus.tasks.is_empty() {
            return Err(Error::Input("the treebank has no trees".into()));
        }
        corpus.waves = corpus.tasks.chunks(WAVE).map(|tasks| corpus.occurrences(tasks)).collect();
        Ok(corpus)
    }

    /// The weighted number of words in the trees.
    pub fn words(&self) -> f64 {
        self.categories.iter().filter(|tag| !tag.words.is_empty()).map(|tag| tag.count).sum()
    }

    fn occurrences(&self, tasks: &[Task]) -> Rows<Occurrence> {
        let row = |node: &Node| match node.right {
            NONE => self.rules.len() + node.category as usize,
            _ => node.choice as usize,
        };
        let nodes = tasks.iter().zip(0..).flat_map(|(task, number)| {
            task.nodes
                .iter()
                .zip(0..)
                .map(move |(node, at)| (row(node), Occurrence { node: *node, task: number, at }))
        });
        Rows::grouped(self.rules.len() + self.categories.len(), nodes)
    }
}

struct CorpusBuilder {
    corpus: Corpus,
    categories: FxHashMap<(Symbol, bool), usize>,
    rules: FxHashMap<(usize, Option<usize>, usize), usize>,
    words: FxHashMap<(usize, Option<Word>), usize>,
}

impl CorpusBuilder {
    fn new(base: &Grammar) -> Self {
        let categories = vec![Category { base: base.start, ..Category::default() }];
        let corpus = Corpus { categories, ..Corpus::default() };
        let (categories, rules, words) = Default::default();
        Self { corpus, categories, rules, words }
    }

    fn add(
        &mut self,
        tree: TreeRef,
        weight: f64,
        labels: &[Option<Symbol>],
        mut words: Vec<Option<Word>>,
    ) -> Result<()> {
        let mut task =
            self.corpus.tasks.pop_if(|task| task.nodes.len() < TASK_NODES).unwrap_or_default();
        let first = task.nodes.len();
        // Backwards through the preorder, a node finds its children on the stack, the first on top.
        let mut done = Vec::new();
        for at in (0..tree.nodes.len()).rev().filter(|&at| !tree.nodes[at].is_word()) {
            let node = tree.subtree(at);
            let is_tag = node.nodes.len() == 2 && node.nodes[1].is_word();
            let children = node.children().count();
            let is_binary =
                (1..=2).contains(&children) && node.children().all(|child| !child.root().is_word());
            let symbol = labels[node.root().name.index()].filter(|_| is_tag || is_binary);
            let symbol = symbol.ok_or_else(|| {
                Error::Input(format!(
                    "a node {} does not fit the grammar that is to be split",
                    node.label()
                ))
            })?;
            let category = if at == 0 && !self.corpus.top_is_added {
                TOP
            } else {
                self.category(symbol, is_tag)
            };
            let node = match is_tag {
                true => self.tag(category, words.pop().flatten(), weight),
                false => {
                    let left = if children == 2 { done.pop() } else { None };
                    let right = done.pop().expect("a phrase has a child");
                    self.phrase(category, left, right, &task.nodes, weight)
                }
            };
            done.push(task.nodes.len());
            task.nodes.push(node);
        }
        if self.corpus.top_is_added {
            let top = self.phrase(TOP, None, task.nodes.len() - 1, &task.nodes, weight);
            task.nodes.push(top);
        }
        task.trees.push((first..task.nodes.len(), weight as f32));
        self.corpus.tasks.push(task);
        Ok(())
    }

    fn category(&mut self, base: Symbol, is_tag: bool) -> usize {
        let categories = &mut self.corpus.categories;
        *self.categories.entry((base, is_tag)).or_insert_with(|| {
            categories.push(Category { base, ..Category::default() });
            categories.len() - 1
        })
    }

    fn tag(&mut self, category: usize, word: Option<Word>, weight: f64) -> Node {
        let tag = &mut self.corpus.categories[category];
        let choice = *self.words.entry((category, word)).or_insert_with(|| {
            tag.words.push((word, 0.0));
            tag.words.len() - 1
        });
        tag.count += weight;
        tag.words[choice].1 += weight;
        Node { category: category as u32, choice: choice as u32, left: NONE, right: NONE }
    }

    /// Adds a count for a rule that no node of the trees has. Smoothing spreads it over the
    /// subsymbols.
    fn add_unseen(&mut self, rule: &Rule) -> Option<usize> {
        let find = |symbol, is_tag| self.categories.get(&(symbol, is_tag)).copied();
        let children = rule.children().map(|child| find(child, false).or(find(child, true)));
        let mut children: Vec<_> = children.collect::<Option<_>>()?;
        let (parent, right) = (find(rule.lhs, false)?, children.pop()?);
        let number = self.count_rule(parent, children.pop(), right, rule.prob);
        self.corpus.rules[number].is_expected = true;
        Some(number)
    }

    /// Adds `count` to a rule, and returns the rule's number.
    fn count_rule(
        &mut self,
        parent: usize,
        left: Option<usize>,
        right: usize,
        count: f64,
    ) -> usize {
        let rules = &mut self.corpus.rules;
        let number = *self.rules.entry((parent, left, right)).or_insert_with(|| {
            rules.push(BaseRule { parent, left, right, count: 0.0, is_expected: false });
            rules.len() - 1
        });
        rules[number].count += count;
        self.corpus.categories[parent].count += count;
        number
    }

    fn phrase(
        &mut self,
        parent: usize,
        left: Option<usize>,
        right: usize,
        nodes: &[Node],
        weight: f64,
    ) -> Node {
        let category = |at: usize| nodes[at].category as usize;
        let choice = self.count_rule(parent, left.map(category), category(right), weight);
        let left = left.map_or(NONE, |at| at as u32);
        Node { category: parent as u32, choice: choice as u32, left, right: right as u32 }
    }
}
