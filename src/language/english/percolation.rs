//! Agreement: the number and gender of a noun phrase, and what a verb or a pronoun asks of them.
//!
//! These features go up from children to their parent. A binarization helper groups a node's last
//! children, so it gets from those what the node gets from all.

use super::polarity;
use super::sentence::{Constituent, Constituents};
use super::subcategorization::frame;
use super::values::Values;

/// Passes the features up, from the lowest phrases to the top.
pub fn mark(sentence: &mut Constituents<'_>) {
    for at in (0..sentence.nodes.len()).rev() {
        let node = &sentence[at];
        if node.word.is_some() {
            continue;
        }
        let mut features = node.features;
        // Where nothing can agree with a noun phrase, its number would only thin out the counts.
        if node.is("NP") && matches!(features.role, "subject" | "head" | "pivot") {
            features.number = number(sentence, at);
            features.gender = gender(sentence, at, &node.children);
        }
        if passes_agreement(sentence, at) {
            (features.agrees, features.asks) = asked(sentence, at, &node.children);
        }
        if node.is("SBAR") && features.role == "relative" && features.asks.is_empty() {
            features.asks = match sentence.first_tag(at).features.kind {
                "who" => "person",
                "which" => "thing",
                _ => "",
            };
        }
        // A noun of time matters where its phrase could be taken for an object or an adverbial.
        if features.kind == "time" && (sentence.above(at) != "VP" || !node.is_object()) {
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
    let (agrees, asks) = asked(sentence, at, rest);
    let mut features = Values {
        gap: match node.filler {
            Some(filler) if filler >= rest[0] => "",
            _ if has_head && node.lacks_object => node.features.gap,
            _ => first(|child| child.features.gap),
        },
        agrees,
        asks,
        polarity: polarity::of_helper(sentence, node, rest),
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
        // After the head, a finite phrase needs a comma or a conjunction before it. If any helper
        // could begin with one, "the horse raced past the barn fell" would be two clauses in a row.
        next: match &sentence[rest[0]] {
            first if first.is(",") => ",",
            first if !has_head && first.features.form == "finite" => "finite",
            _ => "",
        },
        ..Values::default()
    };
    if node.features.role == "main" {
        features.role = "main";
    }
    if subject.is_none() {
        let is_own = has_head && !node.is_clause();
        features.subject =
            if is_own { node.features.subject } else { first(|it| it.features.subject) };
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
        // The verb has come already, and what it agrees with is still to come.
        let pivot = nodes().find(|child| child.features.role == "pivot");
        if let Some(noun_phrase) = pivot.or(subject.map(|it| &sentence[it])).filter(|_| !has_head) {
            features.number = noun_phrase.features.number;
        }
    } else if node.is("NP") && has_head {
        features.number = own_number(&sentence[node.head]);
        if !node.features.gender.is_empty() {
            features.gender = gender(sentence, at, rest);
        }
    }
    if has_head {
        features.takes = node.features.takes;
    } else if !sentence[node.head].features.takes.is_empty() {
        features.frame = sentence[node.head].features.takes;
    }
    features
}

fn own_number<'a>(node: &Constituent<'a>) -> &'a str {
    match node.category {
        _ if node.features.kind == "amount" => "",
        "NN" | "NNP" => "sg",
        "NNS" | "NNPS" => "pl",
        _ => node.features.number,
    }
}

/// Whether *and* joins the nouns of a noun phrase. In "health and safety rules" it joins only
/// modifiers.
fn is_conjoined(sentence: &Constituents<'_>, at: usize) -> bool {
    sentence.child(at, |child| child.features.kind == "and").is_some_and(|and| {
        let after = sentence.after(at, and);
        let before = sentence[at].children.iter().rfind(|&&it| it < and && !sentence[it].is(","));
        let ends_phrase = |&child: &usize| sentence[child].is_noun() || sentence[child].is("PRP");
        let begins_phrase =
            after.len() == 1 || after.first().is_some_and(|&n| !sentence[n].is("NN"));
        before.is_some_and(|it| sentence[*it].is("NP") || (ends_phrase(it) && begins_phrase))
    })
}

/// The number of a noun phrase, which is its head's unless it is conjoined.
fn number<'a>(sentence: &Constituents<'a>, at: usize) -> &'a str {
    if is_conjoined(sentence, at) { "pl" } else { own_number(&sentence[sentence[at].head]) }
}

/// The gender that these children give a noun phrase: its head's, or in a name that of the first
/// word that has one, as in "Mrs. John Lee". A name that shows none may be anyone's or anything's.
fn gender<'a>(sentence: &Constituents<'a>, at: usize, children: &[usize]) -> &'a str {
    let head = &sentence[sentence[at].head];
    let names = children.iter().map(|&child| &sentence[child]).filter(|child| child.is("NNP"));
    match head.category {
        _ if is_conjoined(sentence, at) => "",
        "NNP" => names.map(|it| it.features.gender).find(|it| !it.is_empty()).unwrap_or("name"),
        _ => head.features.gender,
    }
}

/// Whether the subject that something within a node agrees with lies outside the node. This must
/// not depend on the node's parent, or a phrase that hides a reflexive could stand anywhere.
fn passes_agreement(sentence: &Constituents<'_>, at: usize) -> bool {
    let node = &sentence[at];
    match node.category {
        "VP" | "PP" => true,
        "NP" => node.children.len() == 1,
        "SBAR" => node.features.role == "relative",
        "S" if node.features.form != "finite" => true,
        "S" => node.features.gap == "subject",
        _ => false,
    }
}

/// The number and the gender that some children of `at` ask of a subject that is not among them.
fn asked<'a>(sentence: &Constituents<'a>, at: usize, children: &[usize]) -> (&'a str, &'a str) {
    let node = &sentence[at];
    if let Some(subject) = node.subject.filter(|subject| children.contains(subject)) {
        return (sentence[subject].features.agrees, sentence[subject].features.asks);
    }
    let number = |child: &Constituent<'a>| match child.category {
        // After *there*, the verb agrees with the noun phrase that follows it.
        _ if node.features.subject == "there" => "",
        _ if node.verb.is_none() || !child.features.agrees.is_empty() => child.features.agrees,
        "VBZ" => "sg",
        "VBP" => "pl",
        _ => "",
    };
    // In "told her to wash herself", the reflexive goes with the object.
    let has_object = node.is("VP") && sentence.child(at, Constituent::is_object).is_some();
    let nodes =
        || children.iter().map(|&it| &sentence[it]).filter(|it| !(has_object && it.is("S")));
    let number = nodes().map(number).find(|asked| !asked.is_empty());
    let gender = nodes().map(|child| child.features.asks).find(|asked| !asked.is_empty());
    (number.unwrap_or_default(), gender.unwrap_or_default())
}
