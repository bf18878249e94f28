//! Removing annotation that a plain grammar has no use for.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::Result;
use crate::error::Location;
use crate::names::{Id, Role};
use crate::parallel::Job;
use crate::tree::conllu::Sentence;
use crate::tree::labels::{Cut, EMPTY_TAG, ROOT, is_wrapper};
use crate::tree::links::renumbered;
use crate::tree::root::identifiers;
use crate::tree::{Builder, Name, Names, Node, Step, TreeRef, Treebank};

/// What [`Treebank::clean`] does. The default does all of it.
#[derive(Clone, Debug)]
pub struct Cleaning {
    /// Remove empty elements, and every node that is left without words.
    pub traces: bool,
    /// The parts to cut from labels.
    pub cut: Cut,
    /// Remove the `ID`, `CODE` and `METADATA` nodes, which are not text, and the top labels that
    /// are identifiers.
    pub metadata: bool,
    /// The label to give an unlabelled outer bracket. If it is set, unlabelled inner brackets are
    /// removed, and their children move up.
    pub root: Option<String>,
    /// Words to remove wherever they stand.
    pub empty_words: Vec<String>,
    /// Categories to remove with all that is under them.
    pub drop: Vec<String>,
}

impl Default for Cleaning {
    fn default() -> Self {
        Self {
            traces: true,
            cut: Cut::ALL,
            metadata: true,
            root: Some(ROOT.into()),
            empty_words: Vec::new(),
            drop: Vec::new(),
        }
    }
}

impl Treebank {
    /// The cleaned trees. One that loses all its words is left out.
    pub fn clean(&self, options: &Cleaning, job: &Job) -> Result<Self> {
        if !self.names.parts.is_empty() {
            // Clean the joined trees and split them again. Removing words can close gaps, and the
            // parts are named after labels that cleaning may shorten.
            return self.join_gaps(job)?.clean(options, job)?.split_gaps(job);
        }
        let mut cleaner = Cleaner::new(&self.names, options);
        let mut origins = Vec::with_capacity(self.len());
        let identifiers = if options.metadata { self.identifiers() } else { FxHashSet::default() };
        for (tree, origin) in self.iter().zip(&self.origins) {
            job.check()?;
            let is_numbered = identifiers.contains(tree.label());
            let tree = if is_numbered { cleaner.unlabel(tree) } else { tree };
            if cleaner.add(tree) {
                origins.push(origin.as_ref().map(|origin| cleaner.what_is_left(origin, tree)));
            }
        }
        Ok(Self::new(Arc::new(cleaner.names), cleaner.trees.finish(), origins))
    }

    fn identifiers(&self) -> FxHashSet<&str> {
        identifiers(self.iter().zip(self.origins.iter().map(Option::as_ref)))
    }

    /// Whether any tree holds an empty element, an index, a function tag or an identifier on top.
    pub fn is_annotated(&self) -> bool {
        let marks = |text: &str, is_tag| {
            text == EMPTY_TAG
                || (text.contains(['-', '=', '#']) && Cut::ALL.apply(text, is_tag) != text)
        };
        // The vocabulary holds words too, such as `well-known`, so a suspect string counts only
        // where a node has it as its label.
        let suspects: Vec<_> = self
            .names
            .strings
            .iter()
            .map(|(_, text)| [marks(text, false), marks(text, true)])
            .collect();
        let all = TreeRef { nodes: &self.nodes, names: &self.names };
        self.nodes.iter().enumerate().any(|(at, node)| {
            let suspect = suspects[node.name.index()];
            suspect[0] && !node.is_word() && suspect[usize::from(all.subtree(at).is_preterminal())]
        }) || !self.identifiers().is_empty()
    }

    /// The trees with each word (if `words`) or each label replaced by the result of `replace`,
    /// which is called once for each distinct string. New labels have no role.
    pub fn renamed<E>(
        &self,
        words: bool,
        mut replace: impl FnMut(&str) -> std::result::Result<String, E>,
    ) -> std::result::Result<Self, E> {
        let mut names = Names::clone(&self.names);
        let mut replaced = vec![None; names.strings.len()];
        let mut nodes = self.nodes.clone();
        for Node { name, .. } in nodes.iter_mut().filter(|node| node.is_word() == words) {
            *name = match &mut replaced[name.index()] {
                Some(known) => *known,
                unset => {
                    *unset.insert(names.strings.intern(&replace(self.names.strings.text(*name))?))
                }
            };
        }
        Ok(Self::new(Arc::new(names), nodes, self.origins.clone()))
    }
}

/// What becomes of the nodes that have some label.
#[derive(Clone, Copy)]
enum Fate {
    Label(Name),
    Remove,
    /// An `ID`, `CODE` or `METADATA` node: it is removed where [`is_metadata`] holds, and keeps
    /// this label elsewhere.
    Suspect(Name),
    Unlabelled(Name),
}

struct Cleaner<'a> {
    options: &'a Cleaning,
    /// A copy of the old table of names, to which new labels are added. So words keep their ids.
    names: Names,
    /// For each label, its fate on a phrase and its fate on a tag, once decided.
    fates: Vec<[Option<Fate>; 2]>,
    empty_words: FxHashSet<Name>,
    trees: Builder,
    /// For each open node of the old tree, whether it is open in the new one.
    kept: Vec<bool>,
    /// The offsets in the last tree of the words that were kept.
    kept_words: Vec<usize>,
}

impl<'a> Cleaner<'a> {
    fn new(names: &Names, options: &'a Cleaning) -> Self {
        let empty_words = options.empty_words.iter().filter_map(|word| names.strings.get(word));
        Self {
            options,
            names: names.clone(),
            fates: vec![[None; 2]; names.strings.len()],
            empty_words: empty_words.collect(),
            trees: Builder::default(),
            kept: Vec::new(),
            kept_words: Vec::new(),
        }
    }

    /// Treats the top of `tree`, which is an identifier, as an unlabelled wrapper. If its only
    /// child is a wrapper already, returns that child instead.
    fn unlabel<'t>(&mut self, tree: TreeRef<'t>) -> TreeRef<'t> {
        let is_wrapper = |child: &TreeRef<'_>| !child.root().is_word() && is_wrapper(child.label());
        let only = tree.children().next().filter(|it| it.nodes.len() + 1 == tree.nodes.len());
        let root = self.names.strings.intern(self.options.root.as_deref().unwrap_or(""));
        self.fates[tree.root().name.index()] = [Some(Fate::Unlabelled(root)); 2];
        only.filter(is_wrapper).unwrap_or(tree)
    }

    /// Appends the cleaned tree, and says whether anything of it is left.
    fn add(&mut self, tree: TreeRef<'_>) -> bool {
        let start = self.trees.nodes.len();
        let mut walk = tree.walk();
        self.kept_words.clear();
        while let Some(step) = walk.next() {
            match step {
                Step::Word(word) if self.empty_words.contains(&word) => {}
                Step::Word(_) => {
                    self.trees.nodes.push(tree.nodes[walk.offset() - 1]);
                    self.kept_words.push(walk.offset() - 1);
                }
                Step::Open(node) => match self.fate(node) {
                    Fate::Remove => walk.skip_node(),
                    Fate::Suspect(_) if is_metadata(node, tree) => walk.skip_node(),
                    Fate::Unlabelled(_) if walk.depth() > 1 => self.kept.push(false),
                    Fate::Label(label) | Fate::Suspect(label) | Fate::Unlabelled(label) => {
                        self.trees.open_as(label, node.root().is_marked_head());
                        let stays_empty = node.nodes.len() == 1 && !self.options.traces;
                        if stays_empty {
                            self.trees.close();
                        }
                        self.kept.push(!stays_empty);
                    }
                },
                Step::Close if self.kept.pop() == Some(true) => self.close_or_remove(),
                Step::Close => {}
            }
        }
        let cleaned = &mut self.trees.nodes[start..];
        if tree.is_crossing() && !cleaned.is_empty() {
            cleaned.copy_from_slice(&renumbered(cleaned));
        }
        !cleaned.is_empty()
    }

    /// The origin of the tree that was just added, without the lines of the words that it lost.
    fn what_is_left(&self, origin: &Location, tree: TreeRef<'_>) -> Location {
        let remaining_lines = || {
            origin.conllu.as_ref()?;
            let words = (0..tree.nodes.len()).filter(|&at| tree.nodes[at].is_word());
            let kept = words.map(|at| usize::from(self.kept_words.binary_search(&at).is_ok()));
            let kept: Vec<_> = tree.in_sentence_order(kept).collect();
            let mut sentence =
                kept.contains(&0).then(|| Sentence::of(Some(origin), kept.len()))??;
            sentence.repeat(&kept);
            Some(sentence.lines().into())
        };
        Location { conllu: remaining_lines().or_else(|| origin.conllu.clone()), ..origin.clone() }
    }

    fn close_or_remove(&mut self) {
        let Builder { nodes, open } = &mut self.trees;
        if open.pop_if(|start| *start + 1 == nodes.len()).is_some() {
            nodes.pop();
        } else {
            self.trees.close();
        }
    }

    fn fate(&mut self, node: TreeRef<'_>) -> Fate {
        let (label, is_tag) = (node.root().name.index(), node.is_preterminal());
        let fate =
            self.fates[label][usize::from(is_tag)].unwrap_or_else(|| self.decide(node, is_tag));
        *self.fates[label][usize::from(is_tag)].insert(fate)
    }

    fn decide(&mut self, node: TreeRef<'_>, is_tag: bool) -> Fate {
        let (label, options) = (node.label(), self.options);
        let category = Cut::ALL.apply(label, is_tag);
        if (options.traces && label == EMPTY_TAG)
            || options.drop.iter().any(|dropped| dropped == label || *dropped == category)
        {
            return Fate::Remove;
        }
        if let Some(root) = options.root.as_ref().filter(|_| label.is_empty()) {
            return Fate::Unlabelled(self.names.strings.intern(root));
        }
        let text = options.cut.apply(label, is_tag);
        let name = match node.names.role(node.root().name) {
            Role::Plain => self.names.strings.intern(&text),
            Role::Helper => self.names.add_marked(text, Role::Helper, true),
            Role::Refined(shown) => {
                let role = Role::Refined(options.cut.apply(shown, is_tag).into());
                self.names.add_marked(text, role, true)
            }
        };
        if options.metadata && matches!(label, "ID" | "CODE" | "METADATA") {
            Fate::Suspect(name)
        } else {
            Fate::Label(name)
        }
    }
}

/// Whether a node of `tree` is metadata and not text. An `ID` is if it is the wrapper's last child.
/// A `CODE` is if it holds markup, or if the tree's wrapper is unlabelled. Elsewhere these two
/// labels may be categories like any other.
pub fn is_metadata(node: TreeRef<'_>, tree: TreeRef<'_>) -> bool {
    let is_markup = |word: &str| word.starts_with(['<', '{']);
    match node.label() {
        "ID" => {
            let is_last = |child: TreeRef<'_>| std::ptr::eq(child.nodes, node.nodes);
            is_wrapper(tree.label())
                && node.nodes.as_ptr_range().end == tree.nodes.as_ptr_range().end
                && tree.children().skip(1).last().is_some_and(is_last)
        }
        "CODE" => tree.label().is_empty() || node.leaves().take(1).any(is_markup),
        label => label == "METADATA",
    }
}
