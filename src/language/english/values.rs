//! The features of one node.

use smallvec::SmallVec;

use crate::features::FRAME;

/// The value of each feature at a node. An empty value means that the feature does not apply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Values<'a> {
    /// A class of function words, or of the phrases that they head.
    pub kind: &'a str,
    /// What the node is to its parent: `subject`, `head`, `possessor`, `relative`, `main`,
    /// `adverbial`, `topic`, or the `pivot` that *there is* introduces.
    pub role: &'a str,
    /// Of a verb phrase or clause: `finite`, `to`, `bare`, `ing`, `perfect` or `passive`.
    pub form: &'a str,
    /// Of a noun phrase, pronoun or determiner: `sg`, `pl` or `I`.
    pub number: &'a str,
    /// Of a noun or noun phrase that denotes people: `m`, `f`, or `person` for either. A `name` may
    /// denote anything.
    pub gender: &'a str,
    /// The number of the subject that a verb or a reflexive within the node must agree with.
    /// The value `was` allows `sg` and `I`.
    pub agrees: &'a str,
    /// The gender that a reflexive or a relative pronoun within the node asks of its antecedent:
    /// `m`, `f`, `person` or `thing`.
    pub asks: &'a str,
    /// The kind of dummy subject that the node is, or is the predicate of: `there`, `it` or `action`.
    pub subject: &'a str,
    /// The clause that a noun or an adjective takes: `that`, `to`, `wh`, `gapless` or `gap`; or that
    /// an adjective goes with a dummy subject: `it` or `raising`.
    pub takes: &'a str,
    /// A verb's subcategorization frame. On a helper, the complements still to come.
    pub frame: &'a str,
    /// The kind of a gap within the node whose filler is outside: `subject`, `NP`, `action` or
    /// `quote`.
    pub gap: &'a str,
    /// `negative` if the node can license a negative polarity item, such as *ever*; `needs` if it
    /// holds one whose licenser is outside it; `restrictive` if it licenses one in its relative clause.
    pub polarity: &'a str,
    /// On a helper, which of the `subject` and the `head` are still to come, or `both`.
    pub rest: &'a str,
    /// On a helper, the conjunction still to come.
    pub conjunction: &'a str,
    /// On a helper, the categories of its first children.
    pub next: &'a str,
    /// The categories above the node.
    pub parent: &'a str,
}

impl<'a> Values<'a> {
    /// The name and the value of each feature that applies.
    pub fn pairs(&self) -> SmallVec<[(&'static str, &'a str); 8]> {
        let named = [
            ("kind", self.kind),
            ("role", self.role),
            ("form", self.form),
            ("number", self.number),
            ("gender", self.gender),
            ("agrees", self.agrees),
            ("asks", self.asks),
            ("subject", self.subject),
            ("takes", self.takes),
            (FRAME, self.frame),
            ("gap", self.gap),
            ("polarity", self.polarity),
            ("rest", self.rest),
            ("conjunction", self.conjunction),
            ("next", self.next),
            ("parent", self.parent),
        ];
        named.into_iter().filter(|pair| !pair.1.is_empty()).collect()
    }
}
