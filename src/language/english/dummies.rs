//! Subjects that name no one: *there*, the *it* of extraposition, and the clause of a pseudo-cleft.
//!
//! Each goes only with certain predicates, which may lie below auxiliaries and raising verbs: "there
//! seems to be an owl", "it is likely to be hard to sleep", "all she did was leave". The feature
//! `subject` is on such a subject, and on each phrase from its clause down to its predicate.

use super::sentence::{Constituent, Constituents};

/// Marks the three kinds of subjects with their predicates.
pub fn mark(sentence: &mut Constituents<'_>) {
    for at in (0..sentence.nodes.len()).rev() {
        // What is done can be named by a verb phrase, if the gap is the object of *do*.
        let holds_action = |child: &Constituent<'_>| match sentence[at].category {
            "SBAR" => child.features.gap == "action",
            "NP" => child.is("SBAR") && child.features.subject == "action",
            _ => false,
        };
        let is_used = matches!(sentence[at].features.role, "subject" | "relative");
        if is_used && sentence.child(at, holds_action).is_some() {
            sentence[at].features.subject = "action";
        }
        if let Some(subject) = sentence[at].subject {
            mark_clause(sentence, at, subject);
        }
    }
}

fn mark_clause(sentence: &mut Constituents<'_>, clause: usize, subject: usize) {
    let mut chain: Vec<_> =
        std::iter::successors(Some(clause), |&at| below(sentence, at)).collect();
    let word = Some(sentence.first_tag(subject)).filter(|_| sentence[subject].children.len() == 1);
    let (kind, last) = match word {
        Some(word) if word.is("EX") => ("there", Some(chain.len() - 1)),
        Some(word) if word.text == "it" => {
            ("it", chain.iter().position(|&at| extraposes(sentence, at)))
        }
        _ if sentence[subject].features.subject == "action" => {
            ("action", chain.iter().position(|&at| names_action(sentence, at)))
        }
        _ => return,
    };
    let Some(last) = last else { return };
    chain.truncate(last + 1);
    sentence[subject].features.subject = kind;
    // A verb such as *believe* can have the subject of its complement as a dummy object.
    if sentence[clause].features.form != "finite" {
        sentence[clause].features.kind = "dummy";
    }
    for &at in &chain[1..] {
        sentence[at].features.subject = kind;
    }
    for &at in &chain[..last] {
        if sentence[at].is("ADJP") {
            sentence.select(at, "raising");
        }
    }
    let predicate = chain[last];
    let is_after_verb =
        |child: &usize| Some(*child) > sentence[predicate].verb.max(sentence[predicate].subject);
    let mut rest = sentence[predicate].children.iter().copied().filter(is_after_verb);
    match kind {
        "there" => {
            if let Some(pivot) = rest.find(|&child| sentence[child].is_object()) {
                sentence[pivot].features.role = "pivot";
            }
        }
        "it" => {
            if let Some(adjective) = rest.find(|&child| sentence[child].is("ADJP")) {
                sentence[adjective].features.subject = kind;
                sentence.select(adjective, "it");
            }
        }
        _ => {}
    }
}

/// The child that has the same subject as the node `at`, and says more about it.
fn below(sentence: &Constituents<'_>, at: usize) -> Option<usize> {
    let has_infinitive = |node: &Constituent<'_>| {
        let is_bare = node.is("S") && node.subject.is_none() && node.features.gap != "subject";
        is_bare && node.features.form == "to" && node.features.role != "adverbial"
    };
    let is_taken =
        |child: &Constituent<'_>| child.is("CC") || (child.is_object() && sentence[at].is("VP"));
    if sentence.child(at, is_taken).is_some() {
        return None;
    }
    let predicate = || sentence.child(at, |child| child.is("VP"));
    let adjective = || {
        let holds = |child: &Constituent<'_>| {
            child.children.iter().any(|&it| has_infinitive(&sentence[it]))
        };
        sentence.child(at, |child| child.is("ADJP") && holds(child))
    };
    match sentence[at].category {
        "S" => predicate(),
        _ => predicate().or_else(|| sentence.child(at, has_infinitive)).or_else(adjective),
    }
}

/// Whether a phrase ends with the clause that its subject *it* stands for: "is a pity that we left",
/// "seems that we left", or as in a cleft, "was the owl who left".
fn extraposes(sentence: &Constituents<'_>, at: usize) -> bool {
    let node = &sentence[at];
    let is_content = |clause: &Constituent<'_>| match clause.category {
        _ if clause.features.role == "adverbial" => false,
        "SBAR" => matches!(clause.features.kind, "that" | "bare" | "wh" | "for"),
        "S" => clause.features.form == "to",
        _ => false,
    };
    let is_finite = |clause: &Constituent<'_>| {
        clause.is("SBAR") && matches!(clause.features.kind, "that" | "bare")
    };
    let mut has_predicate = false;
    let rest = node.children.iter().filter(|&&child| Some(child) > node.verb.max(node.subject));
    rest.copied().filter(|_| !node.is("ADJP")).any(|at| {
        let child = &sentence[at];
        let is_clause =
            if has_predicate { is_content(child) } else { is_content(child) && is_finite(child) };
        has_predicate |= child.is_object() || child.is("ADJP");
        let inside = || sentence.child(at, |it| is_finite(it) && it.binds.is_none()).is_some();
        is_clause || (child.is("ADJP") && inside())
    })
}

/// Whether a verb phrase is *be* with a verb phrase as its predicate, as in "was leave".
fn names_action(sentence: &Constituents<'_>, at: usize) -> bool {
    let is_be = sentence[at].verb.is_some_and(|verb| sentence[verb].features.kind == "be");
    is_be && sentence.child(at, |child| matches!(child.features.form, "bare" | "to")).is_some()
}
