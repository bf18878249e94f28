//! The settings of the scorer.

use rustc_hash::FxHashSet;

use crate::tree::labels::CROSSING_PUNCTUATION;
use crate::tree::{Node, TreeRef};

/// The words that it is customary to delete, whatever their tags, where branches cross.
const PUNCTUATION_WORDS: &str = r#". , : ; ' ` " `` '' - ( ) / & $ ! !!! ? ?? ??? .. ... « »"#;

/// What counts as a word and as a bracket: the contents of an EVALB parameter file.
#[derive(Clone, Debug, Default)]
pub struct Rules {
    /// Do just as EVALB does. Otherwise a failed parse counts against recall, the root wrapper is
    /// no bracket, the gold tags decide which words are deleted, and words need no tags.
    pub as_evalb: bool,
    /// Whether brackets must agree in their labels.
    pub labelled: bool,
    /// Whether they must agree in their function tags too.
    pub functions: bool,
    /// Score only the brackets that have gaps.
    pub gaps_only: bool,
    /// Words that are deleted whatever their tags. EVALB has no such setting, so with any, the gold
    /// tags decide as they do in disco-dop.
    pub deleted_words: FxHashSet<String>,
    /// Tags whose words are deleted, and labels that make no bracket.
    pub deleted: FxHashSet<String>,
    /// Tags whose words do not count towards the length.
    pub uncounted: FxHashSet<String>,
    /// Tags under which a quote that only one side deletes is put back.
    pub quotes: FxHashSet<String>,
    /// Pairs of labels that match.
    pub equal_labels: Vec<(String, String)>,
    /// Pairs of words that match.
    pub equal_words: Vec<(String, String)>,
    /// Root labels that are wrappers, besides the usual ones.
    pub wrappers: FxHashSet<String>,
}

impl Rules {
    /// Adds the customs of treebanks with crossing branches, if `trees` are from one: some cross, or
    /// have its tag on a punctuation mark.
    pub fn suit<'a>(&mut self, mut trees: impl Iterator<Item = TreeRef<'a>>) {
        let has_own_tag = |tree: TreeRef<'_>| {
            let text = |node: &Node| tree.names.strings.text(node.name);
            let mut tagged =
                tree.nodes.windows(2).filter(|pair| pair[0].size() == 2 && pair[1].is_word());
            // Many tag sets have `PUNCT`.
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
