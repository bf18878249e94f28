//! What Penn-style labels are made of: a category, function tags and indices.

/// The label given to an unlabelled outer bracket where it needs one.
pub const ROOT: &str = "ROOT";

/// The tag of an empty element.
pub const EMPTY_TAG: &str = "-NONE-";

/// The function tags of the Penn Treebank and its successors.
const FUNCTIONS: [&str; 28] = [
    "ADV", "BNF", "CLF", "CLR", "DIR", "DTV", "ETC", "EXT", "HLN", "IMP", "LGS", "LOC", "MNR",
    "NOM", "OB1", "OB2", "OBJ", "PRD", "PRP", "PUT", "SBJ", "SEZ", "SUJ", "TMP", "TPC", "TTL",
    "UNF", "VOC",
];

/// Whether a label at the top of a tree only wraps the sentence.
pub fn is_wrapper(label: &str) -> bool {
    ["", ROOT, "TOP", "VROOT", "S1"].iter().any(|wrapper| label.eq_ignore_ascii_case(wrapper))
}

/// The tags of punctuation in the treebanks with crossing branches: NEGRA, TIGER and Alpino.
pub const CROSSING_PUNCTUATION: [&str; 13] = [
    "$,", "$.", "$(", "$[", "$-LRB-", "let", "let()", "let[]", "LET", "LET()", "LET[]", "punct",
    "PUNCT",
];

/// A label such as `NP-SBJ-3=1`, taken apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label<'a> {
    /// The category: `NP`. A label that begins with a hyphen, such as `-LRB-`, is all category.
    pub category: &'a str,
    /// The function tags and indices: `-SBJ-3=1`.
    marks: &'a str,
    /// Features, and the context that binarization added: `[num=sg]`, `^<S>`.
    context: &'a str,
    /// The lemma and morphology that the SPMRL treebanks add: `##lem=owl|num=pl##`.
    analysis: &'a str,
    is_tag: bool,
}

/// What follows one hyphen or equals sign in a label.
#[derive(Clone, Copy)]
enum Mark<'a> {
    Function(&'a str),
    Index(&'a str),
    GapIndex(&'a str),
    /// A hyphenated piece of a part-of-speech tag that is not a function tag, such as the case in
    /// `N-A`.
    Other,
}

impl<'a> Label<'a> {
    /// Takes `text` apart. A hyphen in a word's tag often has another meaning (`N-A`, `v-fin`), so
    /// a tag has only the function tags that the Penn Treebank defines.
    pub fn parse(text: &'a str, is_tag: bool) -> Self {
        let (text, analysis) = text.split_at(without_analysis(text).len());
        let stem_end = ["[", "|<", "^<"].iter().filter_map(|mark| text.find(mark)).min();
        let (stem, context) = text.split_at(stem_end.unwrap_or(text.len()));
        let first_letter = stem.find(char::is_alphanumeric).filter(|_| !stem.starts_with('-'));
        let first_mark = first_letter.map_or(stem.len(), |at| next_mark(stem, at));
        let label = Self { category: stem, marks: &stem[first_mark..], context, analysis, is_tag };
        let of_category = label.marks().take_while(|(_, mark)| matches!(mark, Mark::Other));
        let category_end = first_mark + of_category.map(|(text, _)| text.len()).sum::<usize>();
        let (category, marks) = stem.split_at(category_end);
        Self { category, marks, ..label }
    }

    /// The function tags, without their hyphens: `SBJ`.
    pub fn functions(self) -> impl Iterator<Item = &'a str> {
        self.marks().filter_map(|(_, mark)| match mark {
            Mark::Function(name) if !name.is_empty() => Some(name),
            _ => None,
        })
    }

    /// The coindex that links the node to an empty element: 3 in `NP-SBJ-3=1`.
    pub fn index(self) -> Option<u32> {
        self.marks().find_map(|(_, mark)| match mark {
            Mark::Index(digits) => digits.parse().ok(),
            _ => None,
        })
    }

    /// The gap index that links the node to its counterpart in a gapped clause: 1 in `NP-SBJ-3=1`.
    pub fn gap_index(self) -> Option<u32> {
        self.marks().find_map(|(_, mark)| match mark {
            Mark::GapIndex(digits) => digits.parse().ok(),
            _ => None,
        })
    }

    /// Each function tag or index, as its text with the leading `-` or `=`, and as a [`Mark`].
    fn marks(self) -> impl Iterator<Item = (&'a str, Mark<'a>)> {
        let mut rest = self.marks;
        std::iter::from_fn(move || {
            let text;
            (text, rest) = (!rest.is_empty()).then(|| rest.split_at(next_mark(rest, 1)))?;
            let name = &text[1..];
            let is_number = !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_digit());
            let mark = match is_number {
                true if text.starts_with('=') => Mark::GapIndex(name),
                true => Mark::Index(name),
                false if !self.is_tag || FUNCTIONS.contains(&name) => Mark::Function(name),
                false => Mark::Other,
            };
            Some((text, mark))
        })
    }
}

/// A label without the lemma and morphology that the SPMRL treebanks put between `##`.
pub fn without_analysis(label: &str) -> &str {
    // The search starts at the second byte, because the tag itself may be `#`.
    let opening = |at: &usize| label.as_bytes()[*at..].starts_with(b"##");
    let start = label.ends_with("##").then(|| (1..label.len().saturating_sub(3)).find(opening));
    &label[..start.flatten().unwrap_or(label.len())]
}

fn next_mark(text: &str, from: usize) -> usize {
    text[from..].find(['-', '=']).map_or(text.len(), |at| from + at)
}

/// Which parts to cut from a [`Label`]. If either is cut, so is SPMRL's analysis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cut {
    /// Function tags: `-SBJ`.
    pub functions: bool,
    /// Indices and gap indices: `-3` and `=1`.
    pub indices: bool,
}

impl Cut {
    /// Cuts both, which leaves the category and any context.
    pub const ALL: Self = Self { functions: true, indices: true };

    /// What is left of `label`.
    pub fn apply(self, label: &str, is_tag: bool) -> String {
        let label = Label::parse(label, is_tag);
        let kept = label.marks().filter(|(_, mark)| match mark {
            Mark::Function(_) => !self.functions,
            Mark::Index(_) | Mark::GapIndex(_) => !self.indices,
            Mark::Other => true,
        });
        let kept = kept.map(|(text, _)| text);
        let analysis = if self.functions || self.indices { "" } else { label.analysis };
        [label.category].into_iter().chain(kept).chain([label.context, analysis]).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_has_its_parts() {
        for text in ["NP-SBJ-TMP-3=1", "NP-SBJ-TMP=1-3^<S-X>"] {
            let label = Label::parse(text, false);
            assert_eq!(
                (label.category, label.index(), label.gap_index()),
                ("NP", Some(3), Some(1))
            );
            assert!(label.functions().eq(["SBJ", "TMP"]));
        }
        assert_eq!(Label::parse("N-A-SBJ-2", true).category, "N-A");
        assert_eq!(Label::parse("-LRB-", false).category, "-LRB-");
    }
}
