//! The posteriors of the edges that are left in a finished chart.
//!
//! The outside pass is the derivative of the inside pass, so it takes the same steps backwards: the
//! ends from the last to the first, and each end's spans from the longest. Outside weights are
//! divided by the sentence's weight, so an inside weight times an outside weight is a posterior.

use super::chart::Chart;
use super::column::{Column, Item};
use super::tables::Tables;
use crate::grammar::Symbol;

/// One way to build a symbol over a span.
#[derive(Clone, Copy, Debug)]
pub enum Edge {
    /// This tag over the span's one word.
    Word(Symbol),
    /// A unary rule, by its position in the rules of the binary form.
    Unary(u32),
    /// A binary rule, and the position between its children.
    Pair(u32, usize),
}

impl<const E: usize> Chart<'_, E> {
    /// Gives `visit` the start, the end and the posterior of each edge whose posterior is above
    /// `least`, after [`Chart::end`]. Edges with an empty child are left out.
    pub fn posteriors(&self, least: f32, mut visit: impl FnMut(usize, usize, Edge, f32)) {
        let (Some(root), columns) = (self.root(), &self.room.columns[..=self.len]) else { return };
        let by_item = columns.iter().map(|column| vec![0.0; column.items.len()]).collect();
        let [above, total, below] = [(); 3].map(|()| vec![0.0; columns[self.len - 1].slots()]);
        let mut pass = Outside { tables: self.tables, least, by_item, above, total, below };
        pass.by_item[self.len][root] = 1.0 / columns[self.len].items[root].inside.mass;
        for (end, Column { items, .. }) in columns.iter().enumerate().rev() {
            let mut first = items.len();
            for span in items.chunk_by(|a, b| a.start == b.start).rev() {
                first -= span.len();
                let start = &columns[usize::from(span[0].start)];
                // Most spans that were likely when they were built are in no likely tree of the
                // whole sentence.
                if pass.as_children((start, end), (span, first), &mut visit) > least {
                    pass.as_parents((start, end), span, &mut visit);
                }
            }
            for item in items {
                let slot = columns[usize::from(item.start)].offset + usize::from(item.place);
                (pass.above[slot], pass.total[slot], pass.below[slot]) = (0.0, 0.0, 0.0);
            }
        }
    }
}

struct Outside<'a, const E: usize> {
    tables: &'a Tables<E>,
    least: f32,
    /// By end and item, the outside weight as a left child or as the root.
    by_item: Vec<Vec<f32>>,
    /// Three outside weights for each slot, for the current end. `above` is the weight from binary
    /// rules and the root alone. `total` adds what comes through unary rules. `below` repeats
    /// `total` where that is large enough to pass down binary rules, and is zero elsewhere.
    above: Vec<f32>,
    total: Vec<f32>,
    below: Vec<f32>,
}

impl<const E: usize> Outside<'_, E> {
    /// Visits the edges that have one of a span's `items` as their right child, and returns the
    /// span's posterior. `first` is the position of the first of those items in its column.
    fn as_children(
        &mut self,
        (start, end): (&Column<E>, usize),
        (items, first): (&[Item<E>], usize),
        visit: &mut impl FnMut(usize, usize, Edge, f32),
    ) -> f32 {
        let mut of_span = 0.0;
        for (item, number) in items.iter().zip(first..) {
            let (split, mut outside) = (usize::from(item.start), self.by_item[end][number]);
            for rule in start.waiting_for(start.of(item)) {
                let part = self.below[rule.parent as usize] * rule.weight.mass;
                let (posterior, left) = (part * item.inside.mass, rule.left as usize);
                if posterior > self.least {
                    outside += part;
                    self.by_item[split][left] += posterior / start.items[left].inside.mass;
                    let edge = Edge::Pair(self.tables.origins[rule.rule as usize], split);
                    visit(rule.start as usize, end, edge, posterior);
                }
            }
            self.above[start.offset + usize::from(item.place)] = outside;
            of_span += outside * item.inside.mass;
        }
        of_span
    }

    /// Visits the unary and lexical edges of a span, and sets `below` for its binary edges.
    fn as_parents(
        &mut self,
        (start, end): (&Column<E>, usize),
        items: &[Item<E>],
        visit: &mut impl FnMut(usize, usize, Edge, f32),
    ) {
        let Self { tables, least, above, total, below, .. } = self;
        let slot = |symbol: usize| start.offset + usize::from(start.places[symbol]);
        for item in items {
            let symbol = start.of(item).symbol;
            let chains = tables.ancestors(symbol).iter();
            let through_chains =
                chains.map(|(top, weight)| weight.mass * above[slot(*top as usize)]);
            total[slot(symbol.into())] = above[slot(symbol.into())] + through_chains.sum::<f32>();
        }
        for item in items {
            let (symbol, first) = (usize::from(start.of(item).symbol), usize::from(item.start));
            let outside = total[slot(symbol)];
            if outside * item.inside.mass <= *least {
                continue;
            }
            for &(parent, prob, rule) in &tables.unary_rules[symbol] {
                let posterior = total[slot(parent.into())] * prob * item.inside.mass;
                if posterior > *least {
                    visit(first, end, Edge::Unary(rule), posterior);
                }
            }
            if outside * item.branching > *least && end - first == 1 {
                visit(first, end, Edge::Word(tables.symbols[symbol]), outside * item.branching);
            } else if outside * item.branching > *least {
                below[slot(symbol)] = outside;
            }
        }
    }
}
