//! The pieces, indexed by what they are built from.

use super::pieces::{Body, Piece, Pieces};
use crate::grammar::{Emission, Grammar, Item, Lexicon, Symbol};
use crate::names::Id;
use crate::rows::Rows;
use crate::simd::on_huge_pages;

/// Which child of its parent a piece is: the left of two, the right, or the only one.
pub const LEFT: usize = 0;
pub const RIGHT: usize = 1;
pub const ALONE: usize = 2;

/// A way to build a larger piece from a given one.
#[derive(Clone, Copy, Debug, Default)]
pub struct Use {
    /// The parent's label.
    pub label: Symbol,
    pub parent: Piece,
    /// The parent's other child, if it has one.
    pub sibling: Piece,
    /// In the reduction, the probability of this choice of subtrees and sites for the children.
    /// Otherwise it is 1.
    pub weight: f64,
}

/// Everything that a chart needs to know about a piece, packed into one cache line.
#[derive(Clone, Copy, Debug)]
#[repr(align(32))]
pub struct Facts {
    pub weight: f64,
    pub label: Symbol,
    /// The offsets in [`PieceIndex::uses`] of its uses as [`LEFT`], [`RIGHT`] and [`ALONE`] child,
    /// and the end of the last.
    pub bounds: [u32; 4],
    /// Whether any piece is built from it.
    pub is_child: bool,
}

pub struct PieceIndex {
    pub facts: Vec<Facts>,
    /// The uses of all pieces, sorted by piece, by place and by the parent's label. A binary piece
    /// is listed only under the child that has fewer parents, so that the lists of sites and other
    /// common pieces stay short.
    pub uses: Vec<Use>,
    /// The pieces directly above words. Each is a lexical rule of weight 1, whose number is the
    /// piece's.
    pub lexicon: Lexicon,
}

impl PieceIndex {
    /// The most memory that the index takes for a piece. In the reduction, a piece has four uses.
    pub const BYTES_A_PIECE: usize = size_of::<Facts>() + 4 * size_of::<Use>() + 48;

    pub fn new(pieces: &Pieces, grammar: &Grammar) -> Self {
        let mut parents = vec![0u32; pieces.len()];
        for &body in &pieces.bodies {
            pieces.expansions(body, |body, _| {
                body.children().for_each(|child| parents[child.index()] += 1);
            });
        }
        let by_label = pieces.iter().map(|(piece, label, _)| (label.index(), piece));
        let by_label = Rows::grouped(pieces.len(), by_label);
        let each_use = |visit: &mut dyn FnMut(usize, Use)| {
            for &parent in by_label.entries() {
                let label = pieces.labels[parent.index()];
                pieces.expansions(pieces.bodies[parent.index()], |body, weight| {
                    let (child, place, sibling) = match body {
                        Body::Site | Body::Word(_) => return,
                        Body::Unary(child) => (child, ALONE, child),
                        Body::Binary(a, b) if parents[a.index()] <= parents[b.index()] => {
                            (a, LEFT, b)
                        }
                        Body::Binary(a, b) => (b, RIGHT, a),
                    };
                    visit(3 * child.index() + place, Use { label, parent, sibling, weight });
                });
            }
        };
        let mut starts = vec![0u32; 3 * pieces.len() + 1];
        each_use(&mut |row, _| starts[row + 1] += 1);
        (1..starts.len()).for_each(|row| starts[row] += starts[row - 1]);
        let facts = (0..pieces.len()).map(|at| Facts {
            weight: pieces.weights[at],
            label: pieces.labels[at],
            bounds: [0, 1, 2, 3].map(|place| starts[3 * at + place]),
            is_child: parents[at] > 0,
        });
        let mut all = on_huge_pages(pieces.len());
        all.extend(facts);
        let count = starts[starts.len() - 1] as usize;
        let mut uses = on_huge_pages(count);
        uses.resize(count, Use::default());
        each_use(&mut |row, found| {
            uses[starts[row] as usize] = found;
            starts[row] += 1;
        });
        let lexical = pieces.iter().filter_map(|(piece, tag, body)| match body {
            Body::Word(word) => {
                Some((Item::Word(word), Emission { tag, rule: piece.0, prob: 1.0 }))
            }
            _ => None,
        });
        Self { facts: all, uses, lexicon: Lexicon::new(grammar, grammar.symbols.len(), lexical) }
    }

    /// The uses of a piece in one place.
    #[inline(always)]
    pub fn uses(&self, piece: Piece, place: usize) -> &[Use] {
        let bounds = &self.facts[piece.index()].bounds;
        &self.uses[bounds[place] as usize..bounds[place + 1] as usize]
    }
}
