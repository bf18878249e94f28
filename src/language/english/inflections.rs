//! The lemmas of English words, from a dictionary or by the rules of spelling.

use rustc_hash::FxHashMap;

use super::lists::rows;
use crate::error::Location;
use crate::language::{Inflections, Lemma};
use crate::{Error, Result};

/// AGID's level for variants that are archaic or doubtful.
const DOUBTFUL: f32 = 2.0;

/// The lemmas in the text of an AGID file, whose lines are like `sing V: sang | sung | singing
/// | sings`. Names, doubtful variants and the lines of *be* and *wit* are passed over.
pub fn read_agid(text: &str, file: &str) -> Result<Inflections> {
    let mut inflections = Inflections::default();
    for (line, text) in (1..).zip(text.lines()).filter(|(_, text)| !text.trim().is_empty()) {
        let fields = text.split_once(": ").and_then(|(head, forms)| {
            let (base, part) = head.trim().split_once(' ')?;
            matches!(part.trim_end_matches('?'), "V" | "N" | "A").then_some((base, part, forms))
        });
        let (base, part, forms) = fields.ok_or_else(|| Error::Tree {
            message: "a line of inflections is like `sing V: sang | sung | singing | sings`".into(),
            at: Some(Location::new(Some(file.into()), line)),
        })?;
        let tags: &[&[_]] = match (&part[..1], forms.split('|').count()) {
            _ if base.contains(char::is_uppercase) => continue,
            ("V", 3) => &[&["VB", "VBP"], &["VBD", "VBN"], &["VBG"], &["VBZ"]],
            ("V", 4) => &[&["VB", "VBP"], &["VBD"], &["VBN"], &["VBG"], &["VBZ"]],
            ("N", 1) => &[&["NN"], &["NNS"]],
            ("A", 2) => &[&["JJ"], &["JJR"], &["JJS"]],
            _ => continue,
        };
        let lemma = inflections.add_lemma();
        for (variants, tags) in [base].into_iter().chain(forms.split('|')).zip(tags) {
            for form in variants.split(',').filter_map(usual_variant) {
                inflections.add_form(lemma, form, tags);
            }
        }
    }
    if inflections.is_empty() {
        return Err(Error::Input(format!("{file} has no inflections")));
    }
    Ok(inflections)
}

/// The lemmas of these tagged words that are verbs, by the rules of spelling.
pub fn guess(tagged: &[(&str, &str)]) -> Inflections {
    let (mut inflections, mut lemmas) =
        (Inflections::default(), FxHashMap::<String, Lemma>::default());
    let mut add = |inflections: &mut Inflections, base: &str, form: &str, tags: &[&str]| {
        let lemma = *lemmas.entry(base.into()).or_insert_with(|| inflections.add_lemma());
        inflections.add_form(lemma, form, tags);
    };
    for forms in rows(include_str!("irregular_verbs.txt")) {
        add(&mut inflections, forms[0], forms[0], &["VB", "VBP"]);
        add(&mut inflections, forms[0], forms[1], &["VBD"]);
        add(&mut inflections, forms[0], forms[forms.len() - 1], &["VBN"]);
    }
    add(&mut inflections, "have", "has", &["VBZ"]);
    for (word, _) in tagged.iter().filter(|(_, tag)| matches!(*tag, "VB" | "VBP")) {
        add(&mut inflections, word, word, &["VB", "VBP"]);
    }
    for &(word, tag) in tagged {
        let (suffix, tags): (_, &[_]) = match tag {
            _ if inflections.lemmas_of(word, tag).next().is_some() => continue,
            "VBD" | "VBN" => ("ed", &["VBD", "VBN"]),
            "VBG" => ("ing", &["VBG"]),
            "VBZ" => ("s", &["VBZ"]),
            _ => continue,
        };
        let stem = word.strip_suffix(suffix).unwrap_or(word);
        let mut shorter = stem.chars();
        let last = shorter.next_back();
        let shorter = shorter.as_str();
        // The base forms of hoping, walking, stopping or pushes, and tried.
        let bases = [
            Some(format!("{stem}e")).filter(|_| stem != word && suffix != "s"),
            Some(stem.to_owned()),
            last.filter(|&last| last == 'e' || shorter.ends_with(last)).map(|_| shorter.into()),
            stem.trim_end_matches('e').strip_suffix('i').map(|stem| format!("{stem}y")),
        ];
        let is_seen = |base: &String| inflections.lemmas_of(base, "VB").next().is_some();
        let base = bases.into_iter().flatten().find(is_seen);
        add(&mut inflections, &base.unwrap_or(stem.trim_end_matches('e').into()), word, tags);
    }
    inflections
}

/// Whether a dictionary lists the word, but not as the form of a verb or noun that the tag means.
pub fn rules_out(dictionary: &Inflections, word: &str, tag: &str) -> bool {
    let has = |tag| dictionary.lemmas_of(word, tag).next().is_some();
    // AGID leaves out nouns that have no plural, so only a listed plural is known not to be `NN`.
    let is_checked = tag.starts_with("VB") || tag == "NNS" || (tag == "NN" && has("NNS"));
    is_checked && dictionary.lists(word) && !has(tag)
}

/// The word of an entry such as `dreamt 1 {meaning}`, unless AGID doubts it.
fn usual_variant(entry: &str) -> Option<&str> {
    let mut fields = entry.split_whitespace();
    let word = fields.next()?;
    let level = fields.next().and_then(|level| level.parse().ok()).unwrap_or(0.0);
    (level < DOUBTFUL && !word.contains(['?', '!'])).then(|| word.trim_end_matches(['~', '<']))
}
