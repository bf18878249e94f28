//! The second half of a step: the items that end with the word.
//!
//! The spans are filled from the shortest. An item that is kept completes the rules that waited for
//! it, which adds to longer spans.

use super::column::{Column, Item, Width};
use super::tables::Tables;
use super::weight::Weight;
use crate::semiring::Semiring;

/// The working memory of completion.
#[derive(Default)]
pub struct Completer<const E: usize> {
    weights: Vec<Weight<E>>,
    slots: Vec<u32>,
    ends: Vec<u32>,
    /// For the current span, the slots whose share is large enough to apply unary rules to, each
    /// with its weight.
    seeds: Vec<(u32, Weight<E>)>,
    /// The probabilities of those seeds, by place. All entries are zero between spans.
    branching: Vec<f32>,
}

/// The inside weights of the spans that end with the word.
struct Cells<'a, const E: usize> {
    /// The weight of each slot. All entries are zero between words.
    weights: &'a mut [Weight<E>],
    /// For each start, the slots that have a weight. Its list runs from its offset to its entry in `ends`.
    slots: &'a mut [u32],
    ends: &'a mut [u32],
}

impl<const E: usize> Cells<'_, E> {
    #[inline(always)]
    fn add(&mut self, start: usize, slot: u32, weight: Weight<E>) {
        let (sum, end) = (&mut self.weights[slot as usize], &mut self.ends[start]);
        // The slot is always written, since a branch on its being new would be hard to predict.
        self.slots[*end as usize] = slot;
        *end += u32::from(sum.is_zero() & !weight.is_zero());
        sum.add(&weight);
    }
}

impl<const E: usize> Completer<E> {
    /// Lists the `items` that end after the word of the last of the `earlier` columns.
    #[inline(always)]
    pub fn complete(
        &mut self,
        tables: &Tables<E>,
        earlier: &[Column<E>],
        width: Width,
        items: &mut Vec<Item<E>>,
    ) {
        let Self { weights, slots, ends, seeds, branching } = self;
        let (last, width) = (&earlier[earlier.len() - 1], width.for_symbols());
        weights.resize(weights.len().max(last.slots()), Weight::zero());
        slots.resize(weights.len() + 1, 0);
        branching.resize(tables.symbols.len() + 1, 0.0);
        ends.clear();
        ends.extend(earlier.iter().map(|column| column.offset as u32));
        let mut cells = Cells { weights, slots, ends };
        for &(place, weight) in &last.word {
            cells.add(earlier.len() - 1, (last.offset + usize::from(place)) as u32, weight);
        }
        items.clear();
        for (start, column) in earlier.iter().enumerate().rev() {
            let predicted = |slot: u32| &column.predicted[slot as usize - column.offset];
            for &slot in &cells.slots[column.offset..cells.ends[start] as usize] {
                let inside = cells.weights[slot as usize];
                let share = predicted(slot).forward.mass * inside.mass;
                if share > width.least {
                    seeds.push((slot, inside.firm_if(share > width.least_firm)));
                    branching[slot as usize - column.offset] = inside.mass;
                }
            }
            for (slot, inside) in seeds.drain(..) {
                for (parent, chains) in tables.ancestors(predicted(slot).symbol) {
                    // No forward probability is much above 1, so this share is below the threshold.
                    // The remaining chains weigh less still.
                    if chains.mass * inside.mass < width.least {
                        break;
                    }
                    let slot = column.offset + usize::from(column.places[*parent as usize]);
                    cells.add(start, slot as u32, chains.mul(&inside));
                }
            }
            for at in column.offset..cells.ends[start] as usize {
                let (slot, place) = (cells.slots[at], cells.slots[at] as usize - column.offset);
                let inside = std::mem::replace(&mut cells.weights[slot as usize], Weight::zero());
                let share = predicted(slot).forward.mass * inside.mass;
                if share > width.least {
                    let inside = inside.firm_if(share > width.least_firm);
                    let branching = std::mem::take(&mut branching[place]);
                    items.push(Item {
                        inside,
                        branching,
                        start: start as u16,
                        place: place as u16,
                    });
                    for rule in column.waiting_for(predicted(slot)) {
                        cells.add(rule.start as usize, rule.parent, rule.weight.mul(&inside));
                    }
                }
            }
        }
    }
}
