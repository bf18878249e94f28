//! Head rules: which child of a phrase is its head.
//!
//! Rules are written as in disco-dop's files. Each line has a category, a direction and the
//! categories to look for, and a category's lines are tried in order:
//!
//! ```text
//! VP left VBD VP        the first VBD from the left; failing that, the first VP
//! NP rightdis NN NNS    the first child from the right that is either
//! NML like NP           the lines of NP so far
//! ```

use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::Location;
use crate::parallel::Job;
use crate::tree::labels::{EMPTY_TAG, Label, is_wrapper, without_analysis};
use crate::tree::{TreeRef, is_metadata};
use crate::{Error, Result};

/// Trees may be in another style than Penn's only if more than one tag in this many is not Penn's.
const TAGS_PER_FOREIGN: usize = 4;
/// They are then in another style if the rules do not know more than one in this many of the
/// phrases that need a rule, or the top phrases of most trees.
const PHRASES_PER_FOREIGN: usize = 3;

/// The rules of Collins (1999), with the labels that later treebanks added, and textbooks' tags.
const PENN: &str = "
    ADJP left NNS QP NN $ ADVP JJ VBN VBG ADJP JJR NP JJS DT FW RBR RBS SBAR RB A ADJ
    AP like ADJP
    ADVP right RB RBR RBS ADV FW ADVP TO CD JJR JJ IN NP JJS NN
    CONJP right CC RB IN
    FRAG right
    INTJ left
    LST right LS :
    NAC left NN NNS NNP NNPS NP NAC EX $ CD QP PRP VBG JJ JJS JJR ADJP FW
    NP rightdis NN NNP NNPS NNS NX NML POS JJR N
    NP left NP
    NP rightdis $ ADJP PRN
    NP right CD
    NP rightdis JJ JJS RB QP
    NML like NP
    NX like NP
    PP right IN TO P VBG VBN RP FW
    PP left PP
    PRN left
    PRT right RP
    QP left $ IN NNS NN JJ RB DT CD NCD QP JJR JJS
    ROOT left S SQ SINV SBARQ SBAR FRAG
    RRC right VP NP ADVP ADJP PP
    S left TO IN VP S SBAR ADJP UCP NP
    SBAR left WHNP WHPP WHADVP WHADJP IN DT S SQ SINV SBAR FRAG
    SBARQ left SQ S SINV SBARQ FRAG
    SINV left VBZ VBD VBP VB MD VP S SINV ADJP NP
    SQ left VBZ VBD VBP VB MD VP SQ
    TOP like ROOT
    UCP right
    VP left TO VBD VBN MD VBZ VB VBG VBP AUX AUXG V VP ADJP NN NNS NP
    WHADJP left CC WRB JJ ADJP
    WHADVP right CC WRB
    WHNP left WDT WP WP$ WHADJP WHPP WHNP
    WHPP right IN TO FW
    X right
";

/// Where Tregex's rules, which know nothing of `NML`, differ from those above.
const TREGEX: &str = "
    NP rightdis NN NNP NNPS NNS NX POS JJR N
    NP left NP
    NP rightdis $ ADJP PRN
    NP right CD
    NP rightdis JJ JJS RB QP
    NX left
    PP right IN TO P VBG VBN RP FW
";

/// Further Penn labels, which no rule names. They help to recognize a treebank as Penn-style.
const OTHER_PENN_LABELS: &str = "ADD AFX D DET EDITED GW PDT PRP$ SYM UH XX";
/// The tags in those rules that come from textbooks, and that many other treebanks have too.
const TEXTBOOK_TAGS: [&str; 8] = ["N", "V", "P", "A", "ADJ", "ADV", "D", "DET"];

/// The tags of punctuation that are spelt with letters. Any tag without a letter is one too.
const SPELT_PUNCTUATION: [&str; 7] = ["-LRB-", "-RRB-", "HYPH", "NFP", "PUNCT", "PUNC", "LET"];

const PENN_PUNCTUATION: [&str; 7] = ["''", "``", "-LRB-", "-RRB-", ".", ":", ","];

const BRACKETS: [&str; 6] = ["-LRB-", "-RRB-", "-LSB-", "-RSB-", "-LCB-", "-RCB-"];

/// A table of head rules. Categories match in either case.
#[derive(Clone, Debug, Default)]
pub struct HeadRules {
    searches: FxHashMap<String, Vec<Search>>,
    /// Whether punctuation is treated as Tregex treats it, which lets it head a phrase.
    as_tregex: bool,
}

/// One line of a table.
#[derive(Clone, Debug)]
struct Search {
    from_right: bool,
    /// Whether the nearest child of any wanted category wins (`leftdis` and `rightdis`). Otherwise
    /// the category that is listed first wins.
    nearest: bool,
    wanted: Vec<String>,
}

impl HeadRules {
    /// The built-in rules, for Penn labels.
    pub fn penn() -> &'static Self {
        static RULES: LazyLock<HeadRules> =
            LazyLock::new(|| HeadRules::parse(PENN, None).expect("the built-in rules are sound"));
        &RULES
    }

    /// The built-in rules as patterns use them, which give the heads that Tregex gives.
    pub fn tregex() -> &'static Self {
        static RULES: LazyLock<HeadRules> = LazyLock::new(|| {
            let mut searches = HeadRules::penn().searches.clone();
            searches.extend(HeadRules::parse(TREGEX, None).expect("the rules are sound").searches);
            HeadRules { searches, as_tregex: true }
        });
        &RULES
    }

    /// Fails if the built-in rules do not know the labels of `trees`.
    ///
    /// Treebanks that use Penn's tags add phrase labels of their own, such as CRAFT's `CIT`. So
    /// trees are refused only if many of their tags are unknown too. Treebanks in other styles also
    /// have an `NP` and a `PP`, so a phrase counts as known only if its children are known.
    pub fn check_labels<'a>(trees: impl Iterator<Item = TreeRef<'a>>, job: &Job) -> Result<()> {
        static LABELS: LazyLock<FxHashSet<&str>> =
            LazyLock::new(|| PENN.split_whitespace().chain(OTHER_PENN_LABELS.split(' ')).collect());
        let mut known = FxHashMap::default();
        // Whether the rules know a node's label, and whether that label is specific to Penn, unlike
        // a textbook's `N`.
        let mut know = |node: TreeRef<'a>| match node.root().is_word() {
            true => (true, true),
            false => *known.entry(node.label()).or_insert_with(|| {
                let name = category(node).to_uppercase();
                let is_known = LABELS.contains(&*name) || !name.contains(char::is_alphabetic);
                (is_known, is_known && !TEXTBOOK_TAGS.contains(&&*name))
            }),
        };
        // For tags, branching phrases and each tree's highest branching phrase: how many there are,
        // and how many of them are not Penn's.
        let [mut tags, mut phrases, mut tops] = [(0, 0); 3];
        let add = |count: &mut (usize, usize), is_foreign| {
            *count = (count.0 + 1, count.1 + usize::from(is_foreign));
        };
        let mut example = None;
        for tree in trees {
            job.check()?;
            let could_be_head = |child: &TreeRef<'_>| {
                child.label() != EMPTY_TAG
                    && !is_punctuation_node(*child)
                    && !is_metadata(*child, tree)
            };
            let mut is_top = true;
            for node in (0..tree.nodes.len()).map(|at| tree.subtree(at)) {
                let candidates = node.children().filter(could_be_head);
                if node.is_preterminal() {
                    if could_be_head(&node) {
                        add(&mut tags, !know(node).1);
                    }
                } else if node.children().nth(1).is_some() && candidates.clone().nth(1).is_some() {
                    let needs_rule =
                        !node.children().any(is_marked_head) && !node.is_universal_phrase();
                    let lacks_rule = needs_rule && !know(node).0;
                    let stranger = candidates.clone().find(|&child| needs_rule && !know(child).0);
                    add(&mut phrases, lacks_rule || stranger.is_some());
                    if std::mem::take(&mut is_top) {
                        add(&mut tops, lacks_rule);
                    }
                    example = example.or(stranger).or(lacks_rule.then_some(node));
                }
            }
        }
        let are_foreign = TAGS_PER_FOREIGN * tags.1 > tags.0
            && (PHRASES_PER_FOREIGN * phrases.1 > phrases.0 || 2 * tops.1 > tops.0);
        let Some(example) = example.filter(|_| are_foreign) else { return Ok(()) };
        let message = format!(
            "the built-in head rules are for Penn labels, and {} of {} phrases have others, such as {}",
            phrases.1,
            phrases.0,
            example.label()
        );
        Err(Error::Tree { message, at: None }.with_remedy(
            "give a file of head rules in disco-dop's format, or relabel the trees",
            "give a file of head rules in disco-dop's format with --heads",
        ))
    }

    /// The rules in the text of a file. A line that begins with `%` is a comment.
    pub fn parse(text: &str, file: Option<&str>) -> Result<Self> {
        let mut rules = Self::default();
        let lines = text.trim_start_matches('\u{feff}').split_inclusive('\n');
        for (line, text) in (1..).zip(lines.flat_map(|line| line.trim_end().split('\r'))) {
            let at = || Some(Location::new(file.map(Into::into), line));
            rules.add(&text.to_uppercase()).map_err(|message| Error::Tree { message, at: at() })?;
        }
        if rules.searches.is_empty() {
            return Err(Error::Input(format!("{} has no head rules", file.unwrap_or("the text"))));
        }
        Ok(rules)
    }

    fn add(&mut self, line: &str) -> std::result::Result<(), String> {
        let mut fields = line.split_whitespace();
        let Some(category) = fields.next().filter(|first| !first.starts_with('%')) else {
            return Ok(());
        };
        let direction = fields.next().unwrap_or_default();
        let wanted: Vec<String> = fields.map(Into::into).collect();
        let search = |from_right, nearest| Search { from_right, nearest, wanted: wanted.clone() };
        let searches = match direction {
            "LEFT" | "LEFT-TO-RIGHT" => vec![search(false, false)],
            "RIGHT" | "RIGHT-TO-LEFT" => vec![search(true, false)],
            "LEFTDIS" => vec![search(false, true)],
            "RIGHTDIS" => vec![search(true, true)],
            "LIKE" => (self.searches.get(&wanted.join(" ")).cloned())
                .ok_or("`like` must be followed by one category that has rules above it")?,
            _ => {
                return Err("a head rule is a category, then left, right, leftdis, rightdis or \
                            like, then categories"
                    .into());
            }
        };
        self.searches.entry(category.into()).or_default().extend(searches);
        Ok(())
    }

    /// The place of the head among children of these categories, of which there is at least one.
    ///
    /// Where no rule finds one, it is the first child that is not punctuation, from the side of the
    /// last rule or else from the left. Of two conjuncts, the head is the first.
    pub fn head_among(&self, category: &str, children: &[impl AsRef<str>]) -> usize {
        self.choose(category, children, |at| is_punctuation(children[at].as_ref()))
    }

    fn choose(
        &self,
        category: &str,
        children: &[impl AsRef<str>],
        is_punctuation_at: impl Fn(usize) -> bool,
    ) -> usize {
        let searches = self.searches.get(category);
        let searches = searches.or_else(|| self.searches.get(&category.to_uppercase()));
        let searches = searches.map_or(&[][..], Vec::as_slice);
        let child = |at: usize| children[at].as_ref();
        let first = |from_right: bool, fits: &dyn Fn(usize) -> bool| match from_right {
            true => (0..children.len()).rfind(|&at| fits(at)),
            false => (0..children.len()).find(|&at| fits(at)),
        };
        let found = searches.iter().find_map(|Search { from_right, nearest, wanted }| {
            let among = |wanted: &[String]| {
                first(*from_right, &|at| wanted.iter().any(|w| w.eq_ignore_ascii_case(child(at))))
            };
            if *nearest { among(wanted) } else { wanted.chunks(1).find_map(among) }
        });
        // Tregex finds no head for a category without rules, so there our own fallback applies.
        let as_tregex = self.as_tregex && !searches.is_empty() && !is_wrapper(category);
        match found {
            Some(head) if as_tregex && head >= 2 && PENN_PUNCTUATION.contains(&child(head - 2)) => {
                head
            }
            Some(head) if head >= 2 && matches!(child(head - 1), "CC" | "CONJP") => {
                (0..head - 1).rfind(|&at| as_tregex || !is_punctuation_at(at)).unwrap_or(head)
            }
            Some(head) => head,
            None => {
                let from_right = searches.last().is_some_and(|search| search.from_right);
                let end = if from_right { children.len() - 1 } else { 0 };
                first(from_right, &|at| as_tregex || !is_punctuation_at(at)).unwrap_or(end)
            }
        }
    }

    /// The offset in `node.nodes` of the head child, or `None` for a word or a childless node.
    ///
    /// A child that is marked `HD` is the head whatever the rules say, and so is the bare tag in a
    /// dependency tree. Unless heads `may_be_empty`, a child that holds only empty elements can be
    /// the head only if all children do. Likewise, punctuation can head a wrapper only if it has no
    /// other child, although the rules in some files name the final stop.
    pub fn head_child(&self, node: TreeRef<'_>, may_be_empty: bool) -> Option<usize> {
        let mut end = 1;
        let placed = node.children().map(|child| {
            end += child.nodes.len();
            (end - child.nodes.len(), child)
        });
        let mut children: Vec<_> = placed.collect();
        if node.is_universal_phrase() {
            children.retain(|&(_, child)| child.is_tag());
        }
        if !may_be_empty
            && children.len() > 1
            && children.iter().any(|&(_, child)| has_overt_word(child))
        {
            children.retain(|&(_, child)| has_overt_word(child));
        }
        if is_wrapper(node.label())
            && children.iter().any(|&(_, child)| !is_punctuation_node(child))
        {
            children.retain(|&(_, child)| !is_punctuation_node(child));
        }
        if children.len() < 2 {
            return children.first().map(|&(at, _)| at);
        }
        let marked = children.iter().position(|&(_, child)| is_marked_head(child));
        let head = marked.unwrap_or_else(|| {
            let categories: Vec<_> = children.iter().map(|&(_, child)| category(child)).collect();
            self.choose(category(node), &categories, |at| is_punctuation_node(children[at].1))
        });
        Some(children[head].0)
    }
}

/// Whether a tag is one of punctuation, in the Penn, NEGRA or Alpino tag sets.
pub fn is_punctuation(tag: &str) -> bool {
    let is_currency = matches!(tag, "$" | "#");
    (!tag.contains(char::is_alphanumeric) && !is_currency)
        || SPELT_PUNCTUATION.iter().any(|spelt| spelt.eq_ignore_ascii_case(tag))
}

/// Whether a word or a preterminal is punctuation. Tag sets have many names for punctuation, so a
/// word without letters or digits counts too, unless it is a sign that is read aloud, such as `%`.
fn is_punctuation_node(node: TreeRef<'_>) -> bool {
    let is_spoken = |letter: char| letter.is_alphanumeric() || "$£€¥#%&+<=>@§°".contains(letter);
    let is_silent = |word: &str| !word.contains(is_spoken) || BRACKETS.contains(&word);
    let is_tag = node.nodes.len() == 2 && node.is_preterminal();
    is_punctuation(category(node)) || (is_tag && is_silent(node.subtree(1).label()))
}

/// Whether a node lay under an `HD` edge in its file, or has that function tag.
fn is_marked_head(node: TreeRef<'_>) -> bool {
    let mut functions = without_analysis(node.label()).split('-').skip(1);
    node.root().is_marked_head()
        || !node.root().is_word() && functions.any(|name| name.eq_ignore_ascii_case("HD"))
}

/// A node's label without features, function tags and indices. A bare word gets a made-up category,
/// which tells only whether it is punctuation.
fn category(node: TreeRef<'_>) -> &str {
    let label = node.label();
    if node.root().is_word() {
        return if label.contains(char::is_alphanumeric) { "a word" } else { "." };
    }
    let label = node.names.role(node.root().name).shown(label).unwrap_or(label);
    let stem =
        without_analysis(label).split('[').next().filter(|stem| !stem.is_empty()).unwrap_or(label);
    Label::parse(stem, false).category
}

/// Whether a subtree holds an overt word, and not only empty elements.
fn has_overt_word(node: TreeRef<'_>) -> bool {
    let empty = node.names.strings.get(EMPTY_TAG);
    let is_empty_tag = |at: usize| !node.nodes[at].is_word() && Some(node.nodes[at].name) == empty;
    (0..node.nodes.len()).any(|at| node.nodes[at].is_word() && (at == 0 || !is_empty_tag(at - 1)))
}
