//! What each phrase is: its head, verb and subject, its verb form, its kind and its role.

use smallvec::SmallVec;

use super::sentence::{Constituent, Constituents};
use super::words::auxiliary;
use crate::tree::transform::heads::{HeadRules, is_punctuation};

/// Describes each phrase: from the bottom up where that depends on its children, and then from
/// the top down where it depends on its parent.
pub fn mark(sentence: &mut Constituents<'_>) {
    let phrases: Vec<usize> =
        (0..sentence.nodes.len()).filter(|&at| sentence[at].word.is_none()).collect();
    let has_functions = sentence.nodes.iter().any(|node| !node.function.is_empty());
    for &at in phrases.iter().rev() {
        find_head(sentence, at);
        sentence[at].features.form = form(sentence, at);
        if sentence[at].is_clause() {
            sentence[at].subject = subject(sentence, at);
        }
        sentence[at].features.kind = kind(sentence, at);
        sentence[at].features.role = adjunct_role(sentence, at, has_functions);
    }
    for &at in &phrases {
        mark_auxiliary(sentence, at);
        sentence[at].features.role = role(sentence, at);
    }
}

/// Whether a noun phrase or a clause is an `adverbial` or a `topic`, and so no argument in its place.
/// A parser's trees have no function tags, and there a noun of time makes an adverbial.
fn adjunct_role<'a>(sentence: &Constituents<'a>, at: usize, has_functions: bool) -> &'a str {
    let node = &sentence[at];
    match (node.category, node.function) {
        _ if !matches!(sentence.above(at), "VP" | "S" | "SQ" | "SINV") => "",
        ("NP" | "S" | "SBAR", "ADV") => "adverbial",
        ("NP", "TPC") => "topic",
        ("NP", _) if !has_functions && node.features.kind == "time" => "adverbial",
        _ => "",
    }
}

fn find_head(sentence: &mut Constituents<'_>, at: usize) {
    let node = &sentence[at];
    let has_verbs = node.is("VP") || node.is_clause();
    let verb = sentence.child(at, Constituent::is_verb).filter(|_| has_verbs);
    let predicate = || sentence.child(at, |child| child.is("VP")).filter(|_| has_verbs);
    let head = verb.or_else(predicate).unwrap_or_else(|| {
        let categories: SmallVec<[_; 8]> =
            node.children.iter().map(|&child| sentence[child].category).collect();
        node.children[HeadRules::penn().head_among(node.category, &categories)]
    });
    (sentence[at].verb, sentence[at].head) = (verb, head);
}

/// The verb form of a verb phrase or clause. A past participle counts as passive until [`mark_auxiliary`] finds *have* above it.
fn form<'a>(sentence: &Constituents<'a>, at: usize) -> &'a str {
    let (node, head) = (&sentence[at], &sentence[sentence[at].head]);
    match head.category {
        _ if !(node.is("VP") || node.is_clause()) => "",
        "VBD" | "VBP" | "VBZ" | "MD" => "finite",
        "TO" => "to",
        "VB" => "bare",
        "VBG" => "ing",
        "VBN" if head.features.kind == "be" => "perfect",
        "VBN" => "passive",
        _ => head.features.form,
    }
}

/// The subject of a clause. It is found by its place, since a parser's trees have no function tags.
fn subject(sentence: &Constituents<'_>, at: usize) -> Option<usize> {
    let node = &sentence[at];
    let is_noun_phrase = |child: &usize| sentence[*child].is("NP");
    let (before, after) = node.children.split_at(node.children.partition_point(|&c| c < node.head));
    let head = &sentence[node.head];
    if node.verb.is_none() && !head.is("VP") {
        // A small clause, as in "made [it easy]".
        let (_, firsts) = node.children.split_last()?;
        return firsts.iter().copied().find(is_noun_phrase).filter(|_| !head.is_clause());
    }
    let inverted = after.iter().copied().find(is_noun_phrase).filter(|_| !node.is("S"));
    let clause = || {
        let last = before.iter().copied().rfind(|&child| !sentence[child].is("ADVP"))?;
        matches!(sentence[last].category, "S" | "SBAR").then_some(last)
    };
    inverted
        .or_else(|| before.iter().copied().rfind(|&child| sentence[child].function == "SBJ"))
        .or_else(|| before.iter().copied().rfind(|&child| sentence[child].is_object()))
        .or_else(clause)
        .or_else(|| before.iter().copied().rfind(is_noun_phrase))
}

/// The kind of a phrase, which mostly comes from the function word that heads it.
fn kind<'a>(sentence: &Constituents<'a>, at: usize) -> &'a str {
    let (node, head) = (&sentence[at], &sentence[sentence[at].head]);
    match node.category {
        "NP" if head.features.kind == "time" => "time",
        "PP" if node.children.len() == 1 && head.word.is_some() => "stranded",
        "PP" if matches!(head.features.kind, "of" | "by" | "to" | "than") => head.features.kind,
        "WHNP" if matches!(head.features.kind, "that" | "what" | "who" | "which") => {
            head.features.kind
        }
        "WHADVP" if head.features.kind == "when" => "when",
        "ADVP" if head.features.kind == "ever" && node.children.len() == 1 => "ever",
        "SBAR" => match head.category {
            "WHADVP" if head.features.kind == "when" => "when",
            "WHNP" | "WHPP" | "WHADVP" | "WHADJP" => "wh",
            "S" if node.children[0] == node.head => "bare",
            "IN" | "DT" | "SBAR" if !head.features.kind.is_empty() => head.features.kind,
            _ => "subordinator",
        },
        _ if node.is_clause() && head.is_clause() && node.subject.is_none() => head.features.kind,
        _ if node.is_clause() && node.subject.is_none() => "subjectless",
        _ => "",
    }
}

/// Tells the auxiliaries *have* and *do* from the main verbs, and the perfect from the passive.
fn mark_auxiliary(sentence: &mut Constituents<'_>, at: usize) {
    let node = &sentence[at];
    let complement = sentence.child(at, |child| child.is("VP"));
    let mut is_perfect = node.verb.is_none() && node.features.form == "perfect";
    if let (Some(verb), Some(complement)) = (node.verb, complement) {
        let participle = &sentence[complement];
        let is_has = matches!(&*sentence[verb].text, "'s" | "s")
            && (participle.features.form == "perfect"
                || participle.features.form == "passive"
                    && sentence.child(complement, Constituent::is_object).is_some());
        if let Some(kind) = auxiliary(&sentence[verb].text).or(is_has.then_some("have")) {
            sentence[verb].features.kind = kind;
            is_perfect = kind == "have";
        }
    }
    for child in sentence[at].children.clone() {
        if is_perfect && sentence[child].is("VP") && sentence[child].features.form == "passive" {
            sentence[child].features.form = "perfect";
        }
    }
}

/// What a phrase is to its parent.
fn role<'a>(sentence: &Constituents<'a>, at: usize) -> &'a str {
    let node = &sentence[at];
    let Some(above) = node.parent else { return "" };
    let parent = &sentence[above];
    let is_coordinated = || sentence.child(above, |child| child.is("CC")).is_some();
    let has_stop = || {
        let ends = node.children.iter().rev().map(|&child| &sentence[child]);
        ends.take_while(|end| is_punctuation(end.category)).any(|end| end.is("."))
    };
    match node.category {
        _ if parent.subject == Some(at) && parent.features.form == "finite" => "subject",
        _ if !node.features.role.is_empty() && parent.subject != Some(at) => node.features.role,
        "NP" if sentence[node.head].is("POS") => "possessor",
        "NP" if parent.is("NP") && parent.head == at && !is_coordinated() => "head",
        "SBAR" if parent.is("NP") && matches!(node.features.kind, "wh" | "bare") => "relative",
        "SBAR" | "WHNP" if parent.features.role == "relative" => "relative",
        "S" if above == 0 || has_stop() => "main",
        _ => "",
    }
}
