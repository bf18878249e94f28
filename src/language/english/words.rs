//! The words that the features single out, which are function words and nouns for people.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::lists::rows;
use super::sentence::Constituents;
use super::values::Values;
use crate::features::Features;

/// The endings of plurals, each with that of its singular.
const PLURALS: [(&str, &str); 5] =
    [("s", ""), ("es", ""), ("ies", "y"), ("men", "man"), ("ves", "fe")];

/// One line of `function_words.txt`, for one of its tags.
struct Class {
    tag: &'static str,
    /// The category that must be above the tag; empty if any may be.
    above: &'static str,
    features: Values<'static>,
}

static CLASSES: LazyLock<FxHashMap<&str, Vec<Class>>> = LazyLock::new(|| {
    let mut by_word = FxHashMap::<_, Vec<_>>::default();
    for row in rows(include_str!("function_words.txt")) {
        let mut features = Values::default();
        for pair in row[1].split_whitespace() {
            match pair.split_once('=') {
                Some(("kind", value)) => features.kind = value,
                Some(("number", value)) => features.number = value,
                Some(("gender", value)) => features.gender = value,
                Some(("asks", value)) => features.asks = value,
                Some(("agrees", value)) => features.agrees = value,
                Some(("polarity", value)) => features.polarity = value,
                _ => panic!("{pair} is not a feature of function words"),
            }
        }
        let tags = row[0].split_whitespace().map(|tag| tag.split_once('/').unwrap_or((tag, "")));
        for word in row[2].split_whitespace() {
            let classes = tags.clone().map(|(tag, above)| Class { tag, above, features });
            by_word.entry(word).or_default().extend(classes);
        }
    }
    by_word
});

/// The gender of each word of `genders.txt`, as a name or not.
static GENDERS: LazyLock<FxHashMap<(&str, bool), &str>> = LazyLock::new(|| {
    let mut genders = FxHashMap::default();
    for row in rows(include_str!("genders.txt")) {
        for tag in row[0].split_whitespace() {
            genders.extend(row[2].split_whitespace().map(|word| ((word, tag == "NNP"), row[1])));
        }
    }
    genders
});

/// The gender of a word in lower case under a tag; empty unless it denotes people.
fn gender(word: &str, tag: &str) -> &'static str {
    let of = |word: &str| GENDERS.get(&(word, tag == "NNP")).copied();
    let singular =
        |(plural, ending): &(&str, &str)| of(&[word.strip_suffix(plural)?, ending].concat());
    match tag {
        "NN" | "NNP" => of(word).unwrap_or_default(),
        // No pronoun shows the sex of a plural.
        "NNS" if of(word).or_else(|| PLURALS.iter().find_map(singular)).is_some() => "person",
        _ => "",
    }
}

/// The features that a word in lower case has by the lists, under a tag with this category above it.
fn listed(word: &str, tag: &str, above: &str) -> Values<'static> {
    let mut classes = CLASSES.get(word).into_iter().flatten();
    match classes.find(|class| class.tag == tag && ["", above].contains(&class.above)) {
        Some(class) => class.features,
        None if (tag, above) == ("IN", "SBAR") => {
            Values { kind: "subordinator", ..Values::default() }
        }
        None => Values { gender: gender(word, tag), ..Values::default() },
    }
}

/// Whether a word's gender and polarity by the lists are those of an open-class tag.
pub fn fits(word: &str, tag: &str, features: &Features) -> bool {
    let own = listed(&word.to_lowercase(), tag, "");
    let of_tag = |name| features.get(name).unwrap_or_default();
    (own.gender, own.polarity) == (of_tag("gender"), of_tag("polarity"))
}

/// Each word of `word_lists.txt`, with the name of its list.
static LISTS: LazyLock<FxHashMap<&str, &str>> = LazyLock::new(|| {
    let lists = rows(include_str!("word_lists.txt")).map(|row| (row[0], row[1]));
    lists.flat_map(|(name, words)| words.split_whitespace().map(move |word| (word, name))).collect()
});

/// The auxiliary other than *be* that a verb is if a verb phrase follows it: `have` or `do`.
pub fn auxiliary(word: &str) -> Option<&'static str> {
    LISTS.get(word).copied().filter(|list| matches!(*list, "have" | "do"))
}

/// Whether a word is any form of the verb *do*.
pub fn is_do(word: &str) -> bool {
    matches!(LISTS.get(word), Some(&("do" | "participles of do")))
}

/// Whether a noun's relative clauses mostly lack an adverbial, as in "the way she left", or nothing.
pub fn is_adverbial_noun(word: &str) -> bool {
    LISTS.get(word) == Some(&"adverbial nouns")
}

/// Whether a word lets the relative clause after its noun phrase hold a negative polarity item.
pub fn is_restrictive(word: &str) -> bool {
    LISTS.get(word) == Some(&"restrictive")
}

/// Gives the listed words' tags their features.
pub fn mark(sentence: &mut Constituents<'_>) {
    for at in 0..sentence.nodes.len() {
        repair_wh_phrase(sentence, at);
        let (node, above) = (&sentence[at], sentence.above(at));
        if node.word.is_none() {
            continue;
        }
        let mut features = listed(&node.text, node.category, above);
        // *A few* and *the only* are not negative, as *few* and *only* are.
        if matches!(features.kind, "few" | "only") && at > 0 && sentence[at - 1].is("DT") {
            features.polarity = "";
        }
        sentence[at].features = features;
    }
}

/// GUM labels a wh-phrase `NP` where it is a subject, which would hide most subject gaps.
fn repair_wh_phrase(sentence: &mut Constituents<'_>, at: usize) {
    let node = &sentence[at];
    let Some(parent) = node.parent.filter(|_| node.is("NP")) else { return };
    let first = sentence.first_tag(at);
    let is_wh =
        first.category.starts_with('W') || (first.text == "that" && node.children.len() == 1);
    let before_clause = sentence.after(parent, at).iter().any(|&next| sentence[next].is_clause());
    if is_wh && before_clause && matches!(sentence[parent].category, "SBAR" | "SBARQ") {
        (sentence[at].category, sentence[at].repaired) = ("WHNP", true);
    }
}
