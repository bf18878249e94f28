//! The features of one node.

use smallvec::SmallVec;

use crate::features::FRAME;

/// The value of each feature at a node. An empty value means that the feature does not apply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Values<'a> {
    /// A class of function words, or of the phrases that they head.
    pub kind: &'a str,
    /// What the node is to its parent: `subject`, `head`, `possessor`, `relative` or `main`.
    pub role: &'a str,
    /// Of a verb phrase or clause: `finite`, `to`, `bare`, `ing`, `perfect` or `passive`.
    pub form: &'a str,
    /// Of a noun phrase, pronoun or determiner: `sg`, `pl` or `I`. A subject may also be `there`
    /// or an `action`.
    pub number: &'a str,
    /// The number of the subject that a verb or a reflexive within the node must agree with.
    /// The value `was` allows `sg` and `I`.
    pub agrees: &'a str,
    /// A verb's subcategorization frame. On a helper, the complements still to come.
    pub frame: &'a str,
    /// The kind of a gap within the node whose filler is outside: `subject`, `NP`, `action` or
    /// `quote`.
    pub gap: &'a str,
    /// `negative` if the node can license a negative polarity item, such as *ever*; `needs` if it
    /// holds one that is not licensed yet.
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
            ("agrees", self.agrees),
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
