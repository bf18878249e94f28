//! Filler-gap dependencies: every node between a wh-phrase and its gap says what it lacks.
//!
//! The *site* of a gap is the phrase that has lost a child: a clause without its subject, or a verb
//! phrase or prepositional phrase without its object. Traces give the site. Without them it is
//! guessed: a finite clause without a subject, else a stranded preposition, else the lowest verb
//! without an object.

use super::sentence::{Constituent, Constituents};
use super::words::{is_adverbial_noun, is_do};

/// A guess looks no deeper than this.
const DEEPEST: usize = 24;

/// Gives the feature `gap` to every node on the path from a gap up to its filler.
pub fn mark(sentence: &mut Constituents<'_>) {
    for at in 0..sentence.nodes.len() {
        for site in wh_sites(sentence, at) {
            let lacks_subject = sentence[site].is_clause() && sentence[site].subject.is_none();
            sentence[site].lacks_object = !lacks_subject;
            let gap = match sentence[site].verb {
                _ if lacks_subject => "subject",
                Some(verb) if is_action(sentence, site, verb) => "action",
                _ => "NP",
            };
            mark_path(sentence, site, at, gap);
            sentence[at].filler =
                sentence.child(at, |it| it.is("WHNP") || it.features.role == "topic");
        }
        if let Some(site) = quote_site(sentence, at) {
            mark_path(sentence, site, at, "quote");
        }
    }
}

/// Whether the missing object is that of *do*, and so stands for a verb phrase.
fn is_action(sentence: &Constituents<'_>, site: usize, verb: usize) -> bool {
    is_do(&sentence[verb].text) && sentence.child(site, Constituent::is_object).is_none()
}

/// Marks `site` and the nodes above it, up to but without `top`.
fn mark_path<'a>(sentence: &mut Constituents<'a>, site: usize, top: usize, mut gap: &'a str) {
    let path: Vec<_> = sentence.ancestors(site).take_while(|&above| above != top).collect();
    for at in [site].into_iter().chain(path) {
        let node = &mut sentence[at];
        // Seen from outside its clause, a missing subject is a missing noun phrase like any other.
        if gap == "subject" && !node.is_clause() {
            gap = "NP";
        }
        node.features.gap = gap;
        if gap == "subject" || node.features.kind == "stranded" {
            node.features.kind = "";
        }
    }
}

/// The sites of the gaps whose filler begins the clause `at`. The filler may be silent, as in
/// "the book she read".
fn wh_sites(sentence: &Constituents<'_>, at: usize) -> Vec<usize> {
    let node = &sentence[at];
    if let Some(index) = node.binds {
        let below = (at + 1..sentence.nodes.len()).take_while(|&n| sentence[n].parent >= Some(at));
        return below.filter(|&site| sentence[site].traces.contains(&index)).collect();
    }
    if !matches!(node.category, "SBAR" | "SBARQ") {
        return Vec::new();
    }
    let filler = sentence.child(at, |child| child.is("WHNP"));
    let is_bare_relative = node.features.role == "relative" && node.features.kind == "bare";
    let clause = sentence.child(at, Constituent::is_clause);
    let Some(clause) = clause.filter(|_| filler.is_some() || is_bare_relative) else {
        return Vec::new();
    };
    let mut sites = guess(sentence, clause, 0);
    if filler.is_none_or(|filler| sentence[filler].features.kind == "that") {
        if modifies_adverbial(sentence, at) {
            sites.retain(|&site| !sentence[site].is("VP"));
        }
    } else if sites.is_empty() {
        sites.push(lowest_verb_phrase(sentence, clause));
    }
    sites
}

/// Whether a relative clause modifies a noun such as *day* or *way*.
fn modifies_adverbial(sentence: &Constituents<'_>, clause: usize) -> bool {
    let Some(mut noun) = sentence[clause].parent else { return false };
    while sentence[noun].word.is_none() {
        noun = sentence[noun].head;
    }
    sentence[noun].features.kind == "time" || is_adverbial_noun(&sentence[noun].text)
}

/// The likeliest sites of a gap within `at`: one, or one in each conjunct, or none.
fn guess(sentence: &Constituents<'_>, at: usize, depth: usize) -> Vec<usize> {
    let node = &sentence[at];
    if depth > DEEPEST {
        return Vec::new();
    }
    if node.verb.is_none() && node.subject.is_none() && sentence[node.head].is(node.category) {
        let conjuncts = node.children.iter().filter(|&&child| sentence[child].is(node.category));
        return conjuncts.flat_map(|&conjunct| guess(sentence, conjunct, depth + 1)).collect();
    }
    if node.is_clause() && node.subject.is_none() && node.features.form == "finite" {
        return vec![at];
    }
    let sisters = node.verb.map_or(&node.children[..], |verb| sentence.after(at, verb));
    let sisters = sisters.iter().copied().filter(|&sister| Some(sister) > node.subject);
    let sisters = sisters.take_while(|&sister| node.verb.is_none() || !sentence[sister].is(","));
    if let Some(site) = sisters.clone().find_map(|sister| stranded(sentence, sister)) {
        return vec![site];
    }
    let complement = sisters.clone().find(|&sister| match sentence[sister].category {
        _ if sentence[sister].features.role == "adverbial" => false,
        "SBAR" => matches!(sentence[sister].features.kind, "that" | "bare"),
        category => matches!(category, "VP" | "S"),
    });
    let below = complement.map_or_else(Vec::new, |below| guess(sentence, below, depth + 1));
    let is_filled = |sister: usize| {
        sentence[sister].is_object() || matches!(sentence[sister].category, "VP" | "ADJP")
    };
    let has_room = node.verb.is_some() && node.features.form != "passive";
    if below.is_empty() && has_room && !sisters.clone().any(is_filled) { vec![at] } else { below }
}

/// The preposition without an object that ends a phrase, as in "a picture of".
fn stranded(sentence: &Constituents<'_>, at: usize) -> Option<usize> {
    std::iter::successors(Some(at), |&above| sentence[above].children.last().copied())
        .take_while(|&end| matches!(sentence[end].category, "PP" | "NP" | "ADJP" | "ADVP"))
        .find(|&end| sentence[end].features.kind == "stranded")
}

fn lowest_verb_phrase(sentence: &Constituents<'_>, clause: usize) -> usize {
    let below = |&above: &usize| sentence.child(above, |child| child.is("VP"));
    std::iter::successors(Some(clause), below).last().unwrap_or(clause)
}

/// The verb phrase that lacks its quotation, in a clause such as `"It rains," she said`.
fn quote_site(sentence: &Constituents<'_>, at: usize) -> Option<usize> {
    let node = &sentence[at];
    let subject = node.subject.filter(|_| node.features.form == "finite")?;
    let before = node.children.iter().take_while(|&&child| child < subject.min(node.head));
    let is_quote = |&child: &usize| match sentence[child].category {
        _ if sentence[child].features.role == "adverbial" => false,
        "S" => sentence[child].features.form == "finite",
        category => matches!(category, "SQ" | "SBARQ" | "SINV" | "''"),
    };
    let is_aside = sentence.above(at) == "PRN" && !node.is("SQ");
    let site =
        (is_aside || before.clone().any(is_quote)).then(|| lowest_verb_phrase(sentence, at))?;
    let is_complete = |child: &Constituent<'_>| {
        child.is_object()
            || child.is("ADJP")
            || matches!(child.features.kind, "that" | "bare" | "be")
    };
    let is_free =
        sentence[site].features.gap.is_empty() && sentence[site].features.form != "passive";
    (site != at && is_free && sentence.child(site, is_complete).is_none()).then_some(site)
}
