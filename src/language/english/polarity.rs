//! Negative polarity: the path from a word such as *ever* or *any* up to what licenses it.
//!
//! A licenser is a negative word or phrase that comes before the item among the children of one
//! node, or else a question. Each node below that one on the way to the item `needs` a licenser. An
//! item that has none, as in "any child can do it", is left unmarked, and is rare for that reason.

use super::sentence::{Constituent, Constituents};
use super::words::is_restrictive;

/// Marks the phrases that license, and those that need it.
pub fn mark(sentence: &mut Constituents<'_>) {
    for at in (0..sentence.nodes.len()).rev() {
        let node = &sentence[at];
        // Only these phrases license what follows them often enough to learn it.
        let can_license =
            node.is("ADVP") || node.is("QP") || matches!(node.features.role, "subject" | "head");
        if can_license && !node.is("SBAR") && is_negative(sentence, &node.children) {
            sentence[at].features.polarity = "negative";
        }
    }
    for item in 0..sentence.nodes.len() {
        if sentence[item].word.is_none() || sentence[item].features.polarity != "needs" {
            continue;
        }
        match path_to_licenser(sentence, item) {
            None => sentence[item].features.polarity = "",
            Some(path) => path.into_iter().for_each(|at| sentence[at].features.polarity = "needs"),
        }
    }
}

/// The polarity of the helper that groups `rest`, which are the last children of `node`.
pub fn of_helper<'a>(
    sentence: &Constituents<'a>,
    node: &Constituent<'a>,
    rest: &[usize],
) -> &'a str {
    let mut polarities = rest.iter().map(|&child| sentence[child].features.polarity);
    match polarities.find(|polarity| !polarity.is_empty()) {
        Some("needs") => "needs",
        Some("negative") if node.features.polarity == "negative" => "negative",
        _ => "",
    }
}

/// Whether a negative word or phrase is among these children. A preposition or a conjunction such
/// as *without* licenses only its own complement.
fn is_negative(sentence: &Constituents<'_>, children: &[usize]) -> bool {
    let negates = |child: &Constituent<'_>| !child.is("IN") && !child.is_verb();
    children
        .iter()
        .map(|&at| &sentence[at])
        .any(|it| it.features.polarity == "negative" && negates(it))
}

/// The item and the nodes above it that lack its licenser; `None` if nothing licenses it.
fn path_to_licenser(sentence: &mut Constituents<'_>, item: usize) -> Option<Vec<usize>> {
    let mut path = vec![item];
    loop {
        let (at, above) = (path[path.len() - 1], sentence[path[path.len() - 1]].parent?);
        let (node, parent) = (&sentence[at], &sentence[above]);
        let mut before = parent.children.iter().copied().take_while(|&child| child < at);
        let is_conjunct = before.clone().any(|child| sentence[child].is("CC"));
        if before
            .clone()
            .any(|child| sentence[child].features.polarity == "negative" && !is_conjunct)
            || matches!(parent.category, "SQ" | "SINV")
        {
            return Some(path);
        }
        // The noun phrase of "the best owl that I ever saw" licenses only its own relative clause.
        let restricts = |&head: &usize| {
            let words = sentence[head].children.iter().map(|&child| &sentence[child]);
            sentence[head].is("NP") && words.into_iter().any(|it| restricts_domain(sentence, it))
        };
        if node.features.role == "relative" && parent.is("NP") {
            let head = before.find(restricts)?;
            sentence[head].features.polarity = "restrictive";
            return Some(path);
        }
        // A negation does not reach into an adverbial clause or a parenthesis.
        let is_adverbial =
            node.is("SBAR") && !matches!(node.features.kind, "that" | "bare" | "for");
        if (is_adverbial && node.features.role != "relative")
            || node.is("PRN")
            || parent.features.polarity == "negative"
        {
            return None;
        }
        path.push(above);
    }
}

/// Whether a child of a noun phrase is a superlative, or a word such as *only* or *every*.
fn restricts_domain(sentence: &Constituents<'_>, child: &Constituent<'_>) -> bool {
    let is_superlative = |node: &Constituent<'_>| node.is("JJS") || node.is("RBS");
    let has_superlative = child.children.iter().any(|&at| is_superlative(&sentence[at]));
    is_superlative(child) || has_superlative || is_restrictive(&child.text)
}
