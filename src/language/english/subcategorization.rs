//! Subcategorization frames, which name the complements of a verb.
//!
//! A passive's subject and a gap count as objects, so a verb has the same frame in *ate it*,
//! *was eaten* and *what she ate*.

use super::sentence::{Constituent, Constituents};
use super::words::auxiliary;

/// Gives each main verb's tag its frame, and marks passive participles.
pub fn mark(sentence: &mut Constituents<'_>) {
    for at in 0..sentence.nodes.len() {
        let node = &sentence[at];
        let verbs = node.children.iter().copied().filter(|&child| sentence[child].is_verb());
        let verbs: Vec<_> = verbs.filter(|_| node.verb.is_some()).collect();
        let Some(&last) = verbs.last() else {
            if let Some(takes) = taken_clause(sentence, at) {
                sentence.select(at, takes);
            }
            continue;
        };
        let is_passive = node.features.form == "passive";
        let is_action = node.lacks_object && node.features.gap == "action";
        let missing = usize::from(is_passive) + usize::from(node.lacks_object);
        let frame = match node.features.gap {
            "quote" => "quote",
            // Few verbs let a dummy subject through, or introduce something after *there*.
            _ if sentence.child(at, raises).is_some() => "raising",
            _ if node.features.subject == "there" => "there",
            _ => frame(sentence, sentence.after(at, last), missing),
        };
        for verb in verbs {
            let tag = &mut sentence[verb];
            if !tag.features.kind.is_empty() || !tag.category.starts_with("VB") {
                continue;
            }
            match auxiliary(&tag.text) {
                _ if is_action => tag.features.kind = "action",
                // This is an auxiliary whose verb phrase is elided, as in "she has".
                Some(kind) if frame == "none" => tag.features.kind = kind,
                _ => tag.features.frame = frame,
            }
            if is_passive && tag.is("VBN") {
                tag.features.form = "passive";
            }
        }
    }
}

/// Whether a verb's complement is the predicate of the verb's own dummy subject.
fn raises(complement: &Constituent<'_>) -> bool {
    complement.is("S") && !complement.features.subject.is_empty()
}

/// The kind of clause that completes the head of a noun phrase or an adjective phrase: "the fact
/// that", "a chance to", "easy to please", or without a gap, "the day we met".
fn taken_clause<'a>(sentence: &Constituents<'a>, at: usize) -> Option<&'a str> {
    let node = &sentence[at];
    if !matches!(node.category, "NP" | "ADJP") || !sentence[node.head].features.takes.is_empty() {
        return None;
    }
    let after = sentence.after(at, node.head).iter().copied();
    after.take_while(|&child| !sentence[child].is(",")).find_map(|child| {
        let clause = &sentence[child];
        let has_gap = sentence.child(child, |it| !it.features.gap.is_empty()).is_some();
        let binds_gap = has_gap && clause.features.gap.is_empty();
        match (clause.category, clause.features.kind) {
            ("S", _) if clause.features.form == "to" => Some("to"),
            ("SBAR", "bare" | "for") if node.is("ADJP") && binds_gap => Some("gap"),
            ("SBAR", "that" | "bare") if node.is("ADJP") => Some("that"),
            ("SBAR", "wh" | "if") if node.is("ADJP") => Some("wh"),
            ("SBAR", "that") if !binds_gap => Some("that"),
            ("SBAR", "bare") if !binds_gap => Some("gapless"),
            _ => None,
        }
    })
}

/// The frame of a verb that has these sisters after it, and `missing` objects elsewhere.
pub fn frame<'a>(sentence: &Constituents<'a>, sisters: &[usize], missing: usize) -> &'a str {
    let (mut objects, mut has_particle, mut after_comma, mut other) = (missing, false, false, "");
    let mut has_time = false;
    for sister in sisters.iter().map(|&sister| &sentence[sister]) {
        let (kind, form) = (sister.features.kind, sister.features.form);
        let complement = match sister.category {
            _ if sister.features.role == "adverbial" => continue,
            "VP" => "VP",
            "SQ" | "SBARQ" => "quote",
            "S" if form == "finite" || sister.features.role == "main" => "quote",
            _ if after_comma => continue,
            "," | ":" => {
                after_comma = true;
                continue;
            }
            "PRT" => {
                has_particle = true;
                continue;
            }
            "NP" => {
                objects += usize::from(sister.is_object());
                has_time |= kind == "time";
                continue;
            }
            "PP" if kind == "stranded" && objects > 0 => {
                // The passive's subject is the preposition's object: "it was looked at".
                objects -= 1;
                "PP"
            }
            "PP" if kind == "by" => continue,
            "PP" => "PP",
            "ADJP" => "ADJP",
            "S" if !other.is_empty() => continue,
            "S" if kind == "dummy" => return "dummy",
            "S" => {
                objects +=
                    usize::from(sister.subject.is_some() || sister.features.gap == "subject");
                if matches!(form, "to" | "ing") { form } else { "ADJP" }
            }
            "SBAR" if matches!(kind, "that" | "wh") => kind,
            "SBAR" if kind == "if" => "wh",
            "SBAR" if kind == "bare" => "clause",
            _ => continue,
        };
        if other.is_empty() || (other == "PP" && complement != "ADJP") {
            other = complement;
        }
    }
    match (objects, other) {
        (_, "VP") => "VP",
        (0, _) if has_particle => "PRT",
        (_, _) if has_particle => "PRT+NP",
        (0, "") => "none",
        (0, other) => other,
        (1, _) if has_time => "time",
        (1, "") => "NP",
        (1, "PP") => "NP+PP",
        (1, "to") => "NP+to",
        (1, "ADJP" | "ing") => "NP+predicate",
        (1, _) => "NP+clause",
        _ => "NP+NP",
    }
}
