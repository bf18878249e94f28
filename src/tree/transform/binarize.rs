//! Binarization with Markovization (Klein and Manning 2003), and its exact inverse.
//!
//! Labels are spelt as NLTK spells them: `NP|<JJ-NN>` for a helper and `NP^<S>` under a parent.
//! What each stands for is kept in [`Names::roles`], and read from the spelling only on request.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::memory::Meter;
use crate::names::{Id, Role};
use crate::parallel::Job;
use crate::tree::{Builder, Name, Names, Step, TreeRef, Treebank};
use crate::{Error, Result};

/// The most children that a helper's label may name. A node has a helper for nearly every child, so
/// its labels grow with the square of this.
pub const MAX_REMEMBERED: usize = 1000;

/// The side on which helper nodes nest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Factor {
    /// `(A (A|<C> B C) D)`
    Left,
    /// `(A B (A|<C> C D))`
    #[default]
    Right,
}

/// How [`Treebank::binarize`] labels the nodes.
#[derive(Clone, Copy, Debug)]
pub struct Binarization {
    /// The horizontal Markov order: how many of its children a helper's label names. `None` means
    /// all.
    pub horizontal: Option<usize>,
    /// The vertical Markov order: how many levels a phrase's label names, its own included. 1 means
    /// no parent annotation.
    pub vertical: usize,
    /// The side on which helpers nest.
    pub factor: Factor,
}

impl Treebank {
    /// The trees with at most two children to a node. An earlier binarization is undone first.
    pub fn binarize(&self, options: Binarization, job: &Job) -> Result<Self> {
        if !self.names.roles.is_empty() {
            return self.unbinarize(job)?.binarize(options, job);
        }
        let mut binarizer = Binarizer {
            options,
            names: Names::clone(&self.names),
            trees: Builder::default(),
            refined: FxHashMap::default(),
            helpers: FxHashMap::default(),
            open: Vec::new(),
            children: Vec::new(),
            key: Vec::new(),
            label_bytes: 0,
        };
        let mut meter = Meter::new("the labels of the binarized trees");
        for (tree, origin) in self.iter().zip(&self.origins) {
            for step in tree.walk() {
                binarizer.take(step).map_err(|message| {
                    Error::Tree { message, at: origin.clone() }.with_remedy(
                        "choose a smaller horizontal=",
                        "choose a smaller --horizontal",
                    )
                })?;
                if binarizer.label_bytes > 0 {
                    job.check()?;
                    // Each new label is stored in the vocabulary, which doubles as it grows, and
                    // also in a key and a role.
                    meter.add(4 * std::mem::take(&mut binarizer.label_bytes))?;
                }
            }
            job.check()?;
        }
        Ok(self.rebuilt(binarizer.names, binarizer.trees))
    }

    /// The trees in the user's own labels, without helpers. A helper at the top of a tree stays.
    pub fn unbinarize(&self, job: &Job) -> Result<Self> {
        let mut names = Names { parts: self.names.parts.clone(), ..Names::default() };
        let mut renamed = vec![[None; 2]; self.names.strings.len()];
        let mut trees = Builder::default();
        let mut kept = Vec::new();
        for step in self.iter().flat_map(TreeRef::walk) {
            if kept.is_empty() {
                job.check()?;
            }
            match step {
                Step::Word(word) => trees
                    .word(*renamed[word.index()][0].get_or_insert_with(|| {
                        names.strings.intern(self.names.strings.text(word))
                    })),
                Step::Open(node) => {
                    let label = node.root().name;
                    let shown = self.names.role(label).shown(node.label());
                    let shown = shown.or(kept.is_empty().then(|| node.label()));
                    if let Some(shown) = shown {
                        let renamed = &mut renamed[label.index()][1];
                        trees.open(*renamed.get_or_insert_with(|| names.strings.intern(shown)));
                    }
                    kept.push(shown.is_some());
                }
                Step::Close if kept.pop() == Some(true) => trees.close(),
                Step::Close => {}
            }
        }
        Ok(self.rebuilt(names, trees))
    }

    /// A treebank of new `trees` that have this one's words in the same order. The words keep their
    /// positions in the sentence.
    fn rebuilt(&self, names: Names, trees: Builder) -> Self {
        let mut nodes = trees.finish();
        if self.is_crossing() {
            let old = self.nodes.iter().filter(|node| node.is_word());
            let new = nodes.iter_mut().filter(|node| node.is_word());
            new.zip(old).for_each(|(new, old)| new.extent = old.extent);
        }
        Self::new(Arc::new(names), nodes, self.origins.clone())
    }

    /// The same trees, with the role of each label read from its spelling.
    pub fn decode_roles(&self) -> Self {
        let roles = self
            .label_counts()
            .into_iter()
            .filter_map(|(label, _)| Some((label, spelt_role(self.names.strings.text(label))?)));
        let names = Names { roles: roles.collect(), ..Names::clone(&self.names) };
        Self { names: Arc::new(names), ..self.clone() }
    }

    /// A label that is spelt like a product of binarization but is not known to be one.
    pub fn undecoded_label(&self) -> Option<&str> {
        let labels = self.label_counts().into_iter().map(|(label, _)| label);
        let plain = labels.filter(|label| !self.names.roles.contains_key(label));
        plain.map(|label| self.names.strings.text(label)).find(|text| spelt_role(text).is_some())
    }
}

/// The role that a label's spelling shows, if it is not a plain one.
pub fn spelt_role(label: &str) -> Option<Role> {
    let label = label.trim_end_matches('\'').strip_suffix('>')?;
    match (label.find("|<"), label.find("^<")) {
        (Some(_), _) => Some(Role::Helper),
        (None, Some(at)) => Some(Role::Refined(label[..at].into())),
        (None, None) => None,
    }
}

/// A node of the old tree that is being copied.
struct Frame {
    label: Name,
    /// Its label in the new tree.
    refined: Name,
    /// Where its children's names begin in [`Binarizer::children`].
    first_child: usize,
    done: usize,
}

struct Binarizer {
    options: Binarization,
    names: Names,
    trees: Builder,
    /// The refined labels made so far, keyed by the label and its ancestors, nearest first.
    refined: FxHashMap<Vec<Name>, Name>,
    /// The helpers made so far, keyed by the parent's new label and the children that the helper
    /// names.
    helpers: FxHashMap<Vec<Name>, Name>,
    open: Vec<Frame>,
    children: Vec<Name>,
    key: Vec<Name>,
    /// The length of the labels made since they were last counted.
    label_bytes: usize,
}

impl Binarizer {
    fn take(&mut self, step: Step<'_>) -> std::result::Result<(), String> {
        match step {
            Step::Word(word) => {
                self.begin_child();
                self.trees.word(word);
            }
            Step::Open(node) => {
                self.begin_child();
                self.open_node(node)?;
            }
            Step::Close => self.close_node(),
        }
        Ok(())
    }

    fn open_node(&mut self, node: TreeRef<'_>) -> std::result::Result<(), String> {
        let (label, first_child) = (node.root().name, self.children.len());
        self.children.extend(node.children().map(|child| child.root().name));
        let count = self.children.len() - first_child;
        if count.min(self.options.horizontal.unwrap_or(count)) > MAX_REMEMBERED {
            return Err(format!(
                "a node has {count} children, and a helper can name at most {MAX_REMEMBERED}"
            ));
        }
        let has_context = self.options.vertical > 1 && !self.open.is_empty();
        let is_phrase = count > 0 && !node.is_preterminal();
        let refined = if has_context && is_phrase { self.refine(label) } else { label };
        self.trees.open(refined);
        self.open.push(Frame { label, refined, first_child, done: 0 });
        if self.options.factor == Factor::Left {
            for end in (2..count).rev() {
                self.open_helper(end.saturating_sub(self.options.horizontal.unwrap_or(end)), end);
            }
        }
        Ok(())
    }

    /// Opens or closes the helper that lies between the last child and the next.
    fn begin_child(&mut self) {
        let Some(parent) = self.open.last_mut() else { return };
        let (at, count) = (parent.done, self.children.len() - parent.first_child);
        parent.done += 1;
        match self.options.factor {
            Factor::Left if at >= 2 => self.trees.close(),
            Factor::Right if at >= 1 && at + 1 < count => {
                self.open_helper(at, at + self.options.horizontal.unwrap_or(count).min(count - at));
            }
            _ => {}
        }
    }

    fn close_node(&mut self) {
        let node = self.open.pop().expect("a node is open");
        self.children.truncate(node.first_child);
        let helpers =
            if self.options.factor == Factor::Right { node.done.saturating_sub(2) } else { 0 };
        (0..=helpers).for_each(|_| self.trees.close());
    }

    /// The label with parent annotation for a node that is about to be opened.
    fn refine(&mut self, label: Name) -> Name {
        self.key.clear();
        self.key.push(label);
        self.key.extend(self.open.iter().rev().take(self.options.vertical - 1).map(|up| up.label));
        if let Some(&known) = self.refined.get(&self.key) {
            return known;
        }
        let shown = self.names.strings.text(label);
        let (text, role) = (
            format!("{shown}^<{}>", joined(&self.names, &self.key[1..])),
            Role::Refined(shown.into()),
        );
        self.label_bytes += text.len();
        let refined = self.names.add_marked(text, role, false);
        self.refined.insert(self.key.clone(), refined);
        refined
    }

    /// Opens the helper that names the open node's children `start..end`.
    fn open_helper(&mut self, start: usize, end: usize) {
        let parent = self.open.last().expect("a node is open");
        self.key.clear();
        self.key.push(parent.refined);
        self.key.extend(&self.children[parent.first_child..][start..end]);
        let helper = self.helpers.get(&self.key).copied().unwrap_or_else(|| {
            let label = self.names.strings.text(parent.label);
            let ancestors = &self.names.strings.text(parent.refined)[label.len()..];
            let text = format!("{label}|<{}>{ancestors}", joined(&self.names, &self.key[1..]));
            self.label_bytes += text.len();
            let helper = self.names.add_marked(text, Role::Helper, false);
            self.helpers.insert(self.key.clone(), helper);
            helper
        });
        self.trees.open(helper);
    }
}

fn joined(names: &Names, labels: &[Name]) -> String {
    labels.iter().map(|&label| names.strings.text(label)).collect::<Vec<_>>().join("-")
}
