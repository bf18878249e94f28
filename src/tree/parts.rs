//! The meaning of the labels that splitting a discontinuous node creates.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// One continuous stretch of a discontinuous node.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Part {
    /// The label of the whole node.
    pub whole: Box<str>,
    /// The number of the node's earlier siblings that are discontinuous too and have the same
    /// label. It tells the parts of such twins apart.
    pub twin: u32,
    /// Which stretch this is, from 1.
    pub number: u32,
}

impl Part {
    /// The usual label: `VP*1`, with one more star for each earlier twin.
    pub fn spelling(&self) -> String {
        format!("{}{}{}", self.whole, "*".repeat(self.twin as usize + 1), self.number)
    }

    /// The part that a label is spelt like, if any.
    pub fn spelt(label: &str) -> Option<Self> {
        let (stem, number) = label.trim_end_matches('\'').rsplit_once('*')?;
        let whole = stem.trim_end_matches('*');
        let twin = (stem.len() - whole.len()) as u32;
        Some(Self { whole: whole.into(), twin, number: number.parse().ok()? })
    }
}

/// The labels that stand for parts, in some trees or in a grammar of them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Parts {
    by_label: BTreeMap<Box<str>, Part>,
    labels: BTreeMap<Part, Box<str>>,
}

impl Parts {
    /// Whether no label stands for a part.
    pub fn is_empty(&self) -> bool {
        self.by_label.is_empty()
    }

    /// The part that `label` stands for.
    pub fn get(&self, label: &str) -> Option<&Part> {
        self.by_label.get(label)
    }

    /// The label that stands for `part`.
    pub fn label(&self, part: &Part) -> Option<&str> {
        self.labels.get(part).map(|label| &**label)
    }

    /// Records what `label` stands for.
    pub fn insert(&mut self, label: &str, part: Part) {
        self.labels.insert(part.clone(), label.into());
        self.by_label.insert(label.into(), part);
    }

    /// All labels, with what they stand for.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Part)> {
        self.by_label.iter().map(|(label, part)| (&**label, part))
    }
}

/// [`Parts`] in saved files: each label, and the fields of its part.
#[derive(Default, Serialize, Deserialize)]
pub struct PartsV1(Vec<(Box<str>, Box<str>, u32, u32)>);

impl From<&Parts> for PartsV1 {
    fn from(parts: &Parts) -> Self {
        let row = |(label, part): (&str, &Part)| {
            (label.into(), part.whole.clone(), part.twin, part.number)
        };
        Self(parts.iter().map(row).collect())
    }
}

impl From<PartsV1> for Parts {
    fn from(saved: PartsV1) -> Self {
        let mut parts = Self::default();
        for (label, whole, twin, number) in saved.0 {
            parts.insert(&label, Part { whole, twin, number });
        }
        parts
    }
}
