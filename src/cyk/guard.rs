//! Keeping the weights of a long sentence where doubles can hold them, and knowing that they did.
//!
//! A guard sees every cell as it is filled. One pass *raises* each tiny weight to a floor, which
//! is high enough that no product underflows. Its total is therefore an upper bound, and is exact
//! if it raised nothing. Otherwise a second pass *drops* the tiny weights, which gives a lower
//! bound. Where the two agree, the tiny weights did not matter.

use std::cell::Cell;

/// The largest weight allowed. Its square, summed over a whole cell's rules and split points, still
/// fits a double.
const CEILING: f64 = 1e140;

/// What a guard does with a weight below its floor.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Tiny {
    Raise,
    Drop,
}

/// Watches the weights of one inside pass, and records whether any was out of range.
pub(super) struct Guard {
    floor: f64,
    /// Below this, a weight times that of a rule might round to zero.
    unsafe_below: f64,
    replacement: f64,
    met_tiny: Cell<bool>,
    failed: Cell<bool>,
}

impl Guard {
    /// A guard for a grammar whose lightest rule has this weight. It is `None` if that weight is so
    /// small that no useful floor would prevent underflow.
    pub fn new(lightest: f64, tiny: Tiny) -> Option<Self> {
        // Two weights at the floor times the lightest rule make `unsafe_below`.
        let (floor, unsafe_below) = (1e-155 / lightest, 1e-310 / lightest);
        (lightest >= 1e-100).then_some(Self {
            floor,
            unsafe_below: unsafe_below / 2.0,
            replacement: if tiny == Tiny::Raise { floor } else { 0.0 },
            met_tiny: Cell::new(false),
            failed: Cell::new(false),
        })
    }

    /// Checks the weights of a cell, and replaces the tiny ones.
    pub fn inspect(&self, weights: &mut [f64]) {
        let floor = self.floor;
        // No early exit, so that the compiler uses vectors.
        let is_odd = |weight: f64| (weight > 0.0) & (weight < floor) | (weight > CEILING);
        if !weights.iter().fold(false, |any, &weight| any | is_odd(weight)) {
            return;
        }
        self.met_tiny.set(true);
        for weight in weights.iter_mut().filter(|weight| is_odd(**weight)) {
            if !(self.unsafe_below..floor).contains(weight) {
                self.failed.set(true);
            }
            *weight = self.replacement;
        }
    }

    /// Whether any weight was replaced.
    pub fn met_tiny(&self) -> bool {
        self.met_tiny.get()
    }

    /// Whether a weight left the range in which the pass bounds the total.
    pub fn failed(&self) -> bool {
        self.failed.get()
    }
}
