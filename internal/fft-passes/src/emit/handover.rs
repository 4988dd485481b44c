//! Loads and stores the items of tiles in shared memory.

use super::code::Code;
use super::moves::Place;
use crate::ir::builder::Value;
use crate::ir::integers::{Guard, Int};
use crate::ir::kernel::Memory;
use crate::schedule::port::Handover;

/// Where an item's first real lies.
struct Cell {
    block: Int,
    index: Int,
    /// A phase may also write lines that only pad an array, which no phase reads.
    guard: Guard,
}

pub(super) fn load(code: &mut Code, tiles: &Handover, place: &Place) -> Value {
    let Cell { index, guard, .. } = cell(code, tiles, place);
    code.load(Memory::Shared, &index, tiles.item.reals(), guard)
}

pub(super) fn store(code: &mut Code, tiles: &Handover, place: &Place, value: Value) {
    let Cell { block, index, guard } = cell(code, tiles, place);
    let reals = &value[..tiles.item.reals()];
    if tiles.crosses {
        code.send(&block, &index, reals, guard)
    } else {
        code.store(Memory::Shared, &index, reals, guard)
    }
}

fn cell(code: &mut Code, Handover { item, axes, layout, .. }: &Handover, place: &Place) -> Cell {
    let mut block = Int::default();
    let mut index = &place.tile * layout.tile_stride;
    let mut guard = place.guard;
    for (axis, own_axes) in axes.iter().enumerate() {
        let mut coordinate = own_axes.iter().fold(Int::default(), |sum, &own| sum + &place.at[own]);
        let is_within = code.below(&coordinate, layout.sides[axis]);
        guard = code.and(guard, is_within);
        if let Some(cut) = layout.cut.filter(|cut| cut.axis == axis) {
            [block, coordinate] = code.divide(&coordinate, cut.places);
        }
        index = index + &(&coordinate * layout.strides[axis]);
    }
    Cell { block, index: &index * item.reals(), guard }
}
