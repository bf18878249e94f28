//! Leaves with fields after the word, such as the lemma in `(NN dogs dog)`.
//!
//! A node may rightly hold several words, `(PP of the)`, so only many nodes together are evidence.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::Result;
use crate::parallel::Job;
use crate::tree::{Name, Step, TreeRef, Treebank, is_metadata};

/// So many different words do not repeat themselves by chance.
const MANY_ECHOES: usize = 10;
/// No grammar gives so many different words the same number of sisters.
const MANY_WORDS: usize = 50;

/// A leaf with fields, the number of its tree, and what follows the word.
pub type Example<'a> = (TreeRef<'a>, usize, &'static str);

/// One such leaf, if the treebank or one of its files plainly has them.
pub fn find<'a>(bank: &'a Treebank, job: &Job) -> Result<Option<Example<'a>>> {
    let whole = Tags::of(bank, 0..bank.len(), job)?;
    if let Some(example) = whole.in_small_sample().or(whole.in_large_sample()) {
        return Ok(Some(example));
    }
    let file = |at| bank.origin(at).map(|origin| &origin.file);
    let mut start = 0;
    for end in (1..=bank.len()).filter(|&end| end == bank.len() || file(end) != file(end - 1)) {
        if let Some(example) = Tags::of(bank, start..end, job)?.in_large_sample() {
            return Ok(Some(example));
        }
        start = end;
    }
    Ok(None)
}

/// A tally of the nodes whose children are all words, but for punctuation.
#[derive(Default)]
struct Tags<'a> {
    all: usize,
    /// Those with several words: how many have each number, their first words, and one of them.
    widths: FxHashMap<usize, usize>,
    words: FxHashSet<Name>,
    example: Option<Example<'a>>,
    /// Those in which a later word begins like the first: how many, their first words, one of them,
    /// and one whose two words differ.
    echoes: usize,
    echoed: FxHashSet<Name>,
    echo: Option<Example<'a>>,
    inflected: Option<Example<'a>>,
    /// The words that stand beside subtrees, as they do where trees have no tags.
    untagged: usize,
}

impl<'a> Tags<'a> {
    fn of(bank: &'a Treebank, trees: Range<usize>, job: &Job) -> Result<Self> {
        let mut tags = Self::default();
        for number in trees {
            job.check()?;
            let tree = bank.get(number);
            let mut walk = tree.walk();
            while let Some(step) = walk.next() {
                match step {
                    Step::Open(node) if is_metadata(node, tree) => walk.skip_node(),
                    Step::Open(node) if node.is_preterminal() => {
                        tags.add(node, number);
                        walk.skip_node();
                    }
                    Step::Word(_) => tags.untagged += 1,
                    _ => {}
                }
            }
        }
        Ok(tags)
    }

    fn add(&mut self, node: TreeRef<'a>, tree: usize) {
        let (name, word) = (node.nodes[1].name, node.subtree(1).label());
        if !word.contains(char::is_alphanumeric) {
            return;
        }
        self.all += 1;
        if node.nodes.len() == 2 {
            return;
        }
        *self.widths.entry(node.nodes.len()).or_default() += 1;
        self.words.insert(name);
        self.example.get_or_insert((node, tree, "a further field"));
        let start = |text: &str| text.chars().take(3).collect::<String>().to_lowercase();
        let mut later = node.children().skip(1).map(TreeRef::label);
        let Some(other) = later.find(|other| start(other) == start(word)) else { return };
        self.echoes += 1;
        // The terminals of formal languages, `a` or `word1`, are alike for other reasons.
        if word.len() > 1 && !word.contains(char::is_numeric) {
            self.echoed.insert(name);
            self.echo.get_or_insert((node, tree, "a lemma"));
            if word != other {
                self.inflected.get_or_insert((node, tree, "a lemma"));
            }
        }
    }

    fn wide(&self) -> usize {
        self.widths.values().sum()
    }

    /// Whether nearly all hold the same number of words, and more than one.
    fn is_uniform(&self) -> bool {
        self.widths.values().any(|count| 10 * count >= 9 * self.all)
    }

    fn in_small_sample(&self) -> Option<Example<'a>> {
        self.inflected.filter(|_| self.is_uniform() && 3 * self.echoes >= self.wide())
    }

    /// With enough words, it also shows lemmas on a few of them, and fields that are no lemmas.
    fn in_large_sample(&self) -> Option<Example<'a>> {
        let wide = self.wide();
        if 10 * self.untagged > self.all {
            None
        } else if self.echoed.len() >= MANY_ECHOES && 3 * self.echoes >= wide {
            self.inflected.or(self.echo).filter(|_| 20 * wide >= self.all)
        } else {
            self.example.filter(|_| self.words.len() >= MANY_WORDS && self.is_uniform())
        }
    }
}
