//! The features that percolate from children to their parent: number, agreement and polarity.
//!
//! A binarization helper groups a node's last children. Its features percolate from those children
//! in the same way as the node's do from all of them.

use super::sentence::{Constituent, Constituents};
use super::subcategorization::frame;
use super::values::Values;

/// Gives each phrase the features of its children, from the bottom up.
pub fn mark(sentence: &mut Constituents<'_>) {
    for at in (0..sentence.nodes.len()).rev() {
        let node = &sentence[at];
        if node.word.is_some() {
            continue;
        }
        let mut features = node.features;
        // A noun phrase gets its number only where a verb can agree with it. Elsewhere the feature
        // would just thin out the counts.
        let is_agreed_with = node.is("NP") && matches!(features.role, "subject" | "head");
        if is_agreed_with {
            features.number = number(sentence, at);
        }
        // In a pseudo-cleft such as "what she did was leave", the subject asks for a verb phrase.
        let asks_action = sentence.child(at, |child| child.features.gap == "action").is_some();
        if features.role == "subject" && node.is("SBAR") && asks_action {
            features.number = "action";
        }
        if passes_agreement(sentence, at) {
            features.agrees = agrees(sentence, at, &node.children);
        }
        features.polarity = match polarity(sentence, &node.children) {
            "negative" if is_agreed_with || node.is("ADVP") => "negative",
            "needs" if passes_polarity_item(node) => "needs",
            _ => "",
        };
        // A noun phrase of time stays marked only where that tells an adjunct from an object.
        let is_adjunct = features.role.is_empty() && matches!(sentence.above(at), "VP" | "S");
        if features.kind == "time" && !is_adjunct {
            features.kind = "";
        }
        sentence[at].features = features;
    }
}

/// The features of the helper for the children of `at` from number `from` on.
pub fn of_helper<'a>(sentence: &Constituents<'a>, at: usize, from: usize) -> Values<'a> {
    let node = &sentence[at];
    let rest = &node.children[from..];
    let nodes = || rest.iter().map(|&child| &sentence[child]);
    let first = |value: fn(&Constituent<'a>) -> &'a str| {
        nodes().map(value).find(|value| !value.is_empty()).unwrap_or_default()
    };
    let has_head = node.head >= rest[0] || (node.verb.is_some() && nodes().any(|n| n.is_verb()));
    let subject = node.subject.filter(|&subject| subject >= rest[0]);
    let mut features = Values {
        gap: if has_head && node.lacks_object {
            node.features.gap
        } else {
            first(|child| child.features.gap)
        },
        agrees: agrees(sentence, at, rest),
        rest: match (subject, has_head) {
            (Some(_), true) => "both",
            (Some(_), false) => "subject",
            (None, true) => "head",
            (None, false) => "",
        },
        conjunction: match nodes().find(|child| child.is("CC")) {
            Some(conjunction) if node.is("NP") && conjunction.features.kind == "and" => "and",
            Some(_) => "any",
            None => "",
        },
        next: if sentence[rest[0]].is(",") { "," } else { "" },
        ..Values::default()
    };
    match polarity(sentence, rest) {
        "needs" if subject.is_none() => features.polarity = "needs",
        "negative" if node.features.polarity == "negative" => features.polarity = "negative",
        _ => {}
    }
    if node.features.role == "main" {
        features.role = "main";
    }
    if node.is("VP") || node.is_clause() {
        let verb_phrase = nodes().find(|child| child.is("VP") || child.is(node.category));
        features.form = match verb_phrase {
            _ if has_head => node.features.form,
            Some(verb_phrase) => verb_phrase.features.form,
            None => "",
        };
        if !has_head && node.verb.is_some() && verb_phrase.is_none() {
            features.frame = frame(sentence, rest, 0);
        }
        if let Some(subject) = subject.filter(|_| !has_head) {
            features.number = sentence[subject].features.number;
        }
    } else if node.is("NP") && has_head {
        features.number = own_number(&sentence[node.head]);
    }
    features
}

/// The number that a head gives its noun phrase. An amount, as in "a lot of", gives none.
fn own_number<'a>(node: &Constituent<'a>) -> &'a str {
    match node.category {
        _ if node.features.kind == "amount" => "",
        "NN" | "NNP" => "sg",
        "NNS" | "NNPS" => "pl",
        "EX" => "there",
        _ => node.features.number,
    }
}

/// The number of a noun phrase: its head's, or plural if *and* joins its nouns.
fn number<'a>(sentence: &Constituents<'a>, at: usize) -> &'a str {
    let node = &sentence[at];
    let joins_nouns = |and: usize| {
        let after = sentence.after(at, and);
        let before = node.children.iter().rfind(|&&child| child < and && !sentence[child].is(","));
        let ends_phrase = |&child: &usize| sentence[child].is_noun() || sentence[child].is("PRP");
        // In "health and safety rules" it joins only modifiers.
        let begins_phrase =
            after.len() == 1 || after.first().is_some_and(|&n| !sentence[n].is("NN"));
        before
            .is_some_and(|child| sentence[*child].is("NP") || (ends_phrase(child) && begins_phrase))
    };
    match sentence.child(at, |child| child.features.kind == "and") {
        Some(and) if joins_nouns(and) => "pl",
        _ => own_number(&sentence[node.head]),
    }
}

/// Whether the subject that something within a node agrees with lies outside the node.
fn passes_agreement(sentence: &Constituents<'_>, at: usize) -> bool {
    let node = &sentence[at];
    match node.category {
        "VP" => true,
        "NP" => node.children.len() == 1 && sentence.above(at) != "NP",
        "PP" => sentence.above(at) == "VP",
        "SBAR" => node.features.role == "relative",
        // Under object control, as in "told her to wash herself", the antecedent is the object.
        "S" if node.features.form != "finite" && sentence.above(at) == "VP" => {
            node.parent.is_some_and(|above| sentence.child(above, Constituent::is_object).is_none())
        }
        "S" => node.features.gap == "subject",
        _ => false,
    }
}

/// The number of the subject that these children of `at` must agree with. If the subject is among
/// them that agreement is settled, and only what the subject itself must agree with is left.
fn agrees<'a>(sentence: &Constituents<'a>, at: usize, children: &[usize]) -> &'a str {
    let node = &sentence[at];
    if let Some(subject) = node.subject.filter(|subject| children.contains(subject)) {
        return sentence[subject].features.agrees;
    }
    let is_be = node.is("VP") && node.verb.is_some_and(|verb| sentence[verb].features.kind == "be");
    if is_be && children.iter().any(|&child| sentence[child].features.form == "bare") {
        return "action";
    }
    let asked = |child: &Constituent<'a>| match child.category {
        _ if node.verb.is_none() || !child.features.agrees.is_empty() => child.features.agrees,
        "VBZ" => "sg",
        "VBP" => "pl",
        _ => "",
    };
    let mut asked = children.iter().map(|&child| asked(&sentence[child]));
    asked.find(|asked| !asked.is_empty()).unwrap_or_default()
}

/// The polarity of the first child that has one. So a negation licenses the negative polarity items
/// after it, and not those before it.
fn polarity<'a>(sentence: &Constituents<'a>, children: &[usize]) -> &'a str {
    let mut polarities = children.iter().map(|&child| sentence[child].features.polarity);
    polarities.find(|polarity| !polarity.is_empty()).unwrap_or_default()
}

/// Whether a negative polarity item in the node can be licensed from outside it. That is not so in
/// a finite clause, and a comparative with *than* licenses the item itself.
fn passes_polarity_item(node: &Constituent<'_>) -> bool {
    match node.category {
        "S" => node.features.form != "finite" && node.features.role != "main",
        "PP" => node.features.kind != "than",
        category => matches!(category, "VP" | "NP" | "ADJP" | "ADVP"),
    }
}
