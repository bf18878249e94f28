//! The settings of the scorer.

use rustc_hash::FxHashSet;

use crate::tree::labels::CROSSING_PUNCTUATION;
use crate::tree::{Node, TreeRef};

/// The punctuation that is customarily deleted, whatever its tag, when trees with crossing branches
/// are scored.
const PUNCTUATION_WORDS: &str = r#". , : ; ' ` " `` '' - ( ) / & $ ! !!! ? ?? ??? .. ... « »"#;

/// What counts as a word and as a bracket: the contents of an EVALB parameter file.
#[derive(Clone, Debug, Default)]
pub struct Rules {
    /// Whether to follow EVALB exactly. If not, a failed parse counts against recall, the root's
    /// wrapper is not a bracket, the gold tags decide which words are deleted, and words need no
    /// tags.
    pub as_evalb: bool,
    /// Whether brackets must agree in their labels.
    pub labelled: bool,
    /// Whether they must agree in their function tags too.
    pub functions: bool,
    /// Score only the brackets that have gaps.
    pub gaps_only: bool,
    /// Words that are deleted whatever their tags. EVALB has no such setting. If there are any, the
    /// gold tree decides what is deleted on both sides, as in disco-dop.
    pub deleted_words: FxHashSet<String>,
    /// Tags whose words are deleted, and labels that make no bracket.
    pub deleted: FxHashSet<String>,
    /// Tags whose words do not count towards the length.
    pub uncounted: FxHashSet<String>,
    /// EVALB's `QUOTE_LABEL`: if only one of the two trees deletes a quotation mark with such a
    /// tag, the mark is restored.
    pub quotes: FxHashSet<String>,
    /// Pairs of labels that match.
    pub equal_labels: Vec<(String, String)>,
    /// Pairs of words that match.
    pub equal_words: Vec<(String, String)>,
    /// Root labels that are wrappers, besides the usual ones.
    pub wrappers: FxHashSet<String>,
}

impl Rules {
    /// Adds the customary deletions for treebanks with crossing branches, if `trees` come from one.
    /// They do if some of them cross, or if a punctuation mark has a tag from such a treebank's tag
    /// set.
    pub fn suit<'a>(&mut self, mut trees: impl Iterator<Item = TreeRef<'a>>) {
        let has_own_tag = |tree: TreeRef<'_>| {
            let text = |node: &Node| tree.names.strings.text(node.name);
            let mut tagged =
                tree.nodes.windows(2).filter(|pair| pair[0].size() == 2 && pair[1].is_word());
            // `PUNCT` is no evidence, because many other tag sets have it.
            let is_own = |tag| tag != "PUNCT" && CROSSING_PUNCTUATION.contains(&tag);
            tagged.any(|pair| {
                !text(&pair[1]).contains(char::is_alphanumeric) && is_own(text(&pair[0]))
            })
        };
        if !self.as_evalb && trees.any(|tree| tree.is_crossing() || has_own_tag(tree)) {
            self.deleted
                .extend(CROSSING_PUNCTUATION.iter().chain(&["NOPARSE"]).map(|&tag| tag.into()));
            self.deleted_words.extend(PUNCTUATION_WORDS.split(' ').map(String::from));
        }
    }
}

/// Whether two labels or words are equal, or are one of the `pairs`.
pub fn same(pairs: &[(String, String)], a: &str, b: &str) -> bool {
    a == b || pairs.iter().any(|(x, y)| (a == x && b == y) || (a == y && b == x))
}
