//! Which features agree across which relations, as a treebank itself shows.
//!
//! Two words also have the same value by chance, and often so if one value is common. So a feature
//! is judged by Cohen's κ: the share of the mismatches expected by chance that do not occur.

use std::collections::BTreeMap;

use super::sentence::Sentence;
use crate::parallel::Job;
use crate::{Result, Treebank};

/// The relations across which languages have agreement. Conjuncts and the parts of a name also
/// tend to be alike, but no rule makes them so.
const RELATIONS: [&str; 6] = ["amod", "det", "iobj", "nsubj", "nummod", "obj"];
/// The least κ of a feature that agrees.
const LEAST_KAPPA: f64 = 0.7;
/// The fewest mismatches that chance must predict, for κ to be trusted.
const LEAST_EXPECTED: f64 = 10.0;

/// The pairs of a relation and a feature that agrees across it, in order.
pub struct Agreement<'a>(Vec<(&'a str, &'a str)>);

/// The arcs of one relation on which both words have some feature.
#[derive(Default)]
struct Arcs<'a> {
    count: f64,
    mismatches: f64,
    /// For each value, how often the dependent has it, and how often its partner does.
    values: BTreeMap<&'a str, [f64; 2]>,
}

impl Arcs<'_> {
    fn agree(&self) -> bool {
        let alike: f64 = self.values.values().map(|[own, other]| own * other / self.count).sum();
        let expected = self.count - alike;
        expected >= LEAST_EXPECTED && 1.0 - self.mismatches / expected >= LEAST_KAPPA
    }
}

impl<'a> Agreement<'a> {
    pub fn learn(bank: &'a Treebank, job: &Job) -> Result<Self> {
        let mut found = BTreeMap::<_, Arcs>::new();
        for index in 0..bank.len() {
            job.check()?;
            let sentence = Sentence::new(bank, index);
            let words = 0..sentence.words.len();
            for word in words.filter(|&word| RELATIONS.contains(&sentence.relation(word))) {
                for (feature, own) in sentence.features(word) {
                    let partner = sentence.partner(word, feature);
                    let Some(other) = partner.and_then(|it| sentence.value(it, feature)) else {
                        continue;
                    };
                    let arcs = found.entry((sentence.relation(word), feature)).or_default();
                    arcs.count += 1.0;
                    arcs.mismatches += f64::from(own != other);
                    arcs.values.entry(own).or_default()[0] += 1.0;
                    arcs.values.entry(other).or_default()[1] += 1.0;
                }
            }
        }
        Ok(Self(found.into_iter().filter(|it| it.1.agree()).map(|it| it.0).collect()))
    }

    /// Whether a feature agrees across a relation.
    pub fn holds(&self, relation: &str, feature: &str) -> bool {
        self.0.contains(&(relation, feature))
    }

    /// Whether a feature agrees across any relation.
    pub fn involves(&self, feature: &str) -> bool {
        self.0.iter().any(|pair| pair.1 == feature)
    }
}
