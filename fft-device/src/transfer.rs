//! Moves a fragment between registers and a row in device memory.
//!
//! A row that is all there moves without a test of each item, and neighbouring items move as one. Whether that is
//! so may be known only at run time: a slice can start at an odd item, and a frame at a line's edge.

use crate::array::Array;
use crate::description::{Description, Shape};
use crate::fft::Fft;
use crate::fragment::Fragment;
use crate::geometry::Located;
use crate::memory::{read_wide, wide_align, write_wide};
use crate::shape::{below, item};
use crate::target::{launch_constant, rare_arm};

/// The launch constant that is not zero if each buffer starts where two of its items can move as one. A branch on the address
/// would keep one row's loads from being under way with the next one's.
pub const PAIRS_CONSTANT: usize = 5;

/// Whether the shape's neighbouring slots, if it has any, can move in one access.
#[inline(always)]
fn suits<T, S: Shape>(row: &Located<T>) -> bool {
    if !S::PAIRED {
        return true;
    }
    let is_known = (launch_constant::<PAIRS_CONSTANT>(0) != 0) & row.is_plain() & (row.len % 2 == 0);
    is_known | (row.stride == 1) & row.origin.addr().is_multiple_of(wide_align::<[T; 2]>())
}

/// The items that move without a test at run time: the shape's, or those of a parameter whose type states fewer.
#[inline(always)]
fn usual_len<S: Shape>(plain_len: usize) -> usize {
    if plain_len < S::LEN && (!S::PAIRED || plain_len.is_multiple_of(2)) { plain_len } else { S::LEN }
}

/// Whether the row has its first `len` items at their own places, and no other of the shape's.
#[inline(always)]
fn has_just<T, S: Shape>(row: &Located<T>, len: usize) -> bool {
    row.is_whole(len) & ((len == S::LEN) | (row.end() == len as i32)) & suits::<T, S>(row)
}

/// The address of each slot's item, in a row that [`suits`] the shape and starts plainly.
#[inline(always)]
fn slot_addresses<T, S: Shape>(row: &Located<T>, lane: u32) -> impl Fn(usize) -> *mut T {
    let stride = if S::PAIRED { 1 } else { row.stride };
    let first = row.origin.wrapping_add(item::<S>(lane, 0).wrapping_mul(stride));
    move |slot| first.wrapping_add(item::<S>(0, slot).wrapping_mul(stride))
}

/// Each path converts its own items. Small ones would otherwise be unpacked to join the paths, and again to convert.
///
/// # Safety
/// The row is in its buffer, and no other thread is writing the items that this one reads.
#[inline(always)]
pub(crate) unsafe fn load<T: Copy + Default, U: Copy, S: Shape>(
    row: Located<T>,
    plain_len: usize,
    period: usize,
    fft: Fft<S::Of>,
    convert: impl Fn(T) -> U,
) -> Fragment<U, S> {
    let at = slot_addresses::<T, S>(&row, fft.lane());
    let len = usual_len::<S>(plain_len);
    // SAFETY: `build` asks only for items of the shape, whose length is even if it is paired.
    unsafe {
        if has_just::<T, S>(&row, len) {
            return Fragment::build(fft, |slot| match S::PAIRED {
                _ if len < S::LEN && !below::<S>(len, fft.lane(), slot & !usize::from(S::PAIRED)) => {
                    convert(T::default())
                }
                true => convert(read_wide(at(slot & !1).cast::<[T; 2]>())[slot & 1]),
                false => convert(read_wide(at(slot))),
            });
        }
        rare_arm(fft.lane(), |lane| {
            let items = Fragment::build(fft, |slot| {
                let (address, held) = row.find(item::<S>(lane, slot), period);
                if held { read_wide(address) } else { T::default() }
            });
            items.convert(convert)
        })
    }
}

/// # Safety
/// The row is in its buffer, and no other thread is using the items that this one writes.
#[inline(always)]
pub(crate) unsafe fn store<T: Copy, S: Shape>(
    row: Located<T>,
    plain_len: usize,
    period: usize,
    fragment: Fragment<T, S>,
) {
    let lane = fragment.fft.lane();
    let at = slot_addresses::<T, S>(&row, lane);
    // SAFETY: a written item is in the fragment and in the row. Where both lengths are even, so is the item after an
    // even one.
    unsafe {
        let plainly = |slot: usize| match S::PAIRED {
            true if slot % 2 == 1 => {}
            true => write_wide(at(slot).cast(), [fragment.get_unchecked(slot), fragment.get_unchecked(slot + 1)]),
            false => write_wide(at(slot), fragment.get_unchecked(slot)),
        };
        let len = usual_len::<S>(plain_len);
        if has_just::<T, S>(&row, len) {
            for_slots::<S>(lane, |slot| {
                if len == S::LEN || below::<S>(len, lane, slot) {
                    plainly(slot);
                }
            });
        } else if S::PAIRED && row.starts_plainly() & suits::<T, S>(&row) & (row.end() % 2 == 0) {
            rare_arm(lane, |copy| {
                for_slots::<S>(lane, |slot| {
                    if (item::<S>(copy, slot) as i32) < row.end() {
                        plainly(slot);
                    }
                });
            });
        } else {
            rare_arm(lane, |copy| {
                for_slots::<S>(lane, |slot| {
                    if let (address, true) = row.find(item::<S>(copy, slot), period) {
                        write_wide(address, fragment.get_unchecked(slot));
                    }
                });
            });
        }
    }
}

/// Calls `visit` for each slot whose item is in the row.
#[inline(always)]
pub(crate) fn for_slots<S: Shape>(lane: u32, mut visit: impl FnMut(usize)) {
    <S::Of as Description>::Slots::<()>::build(|slot| {
        if below::<S>(S::LEN, lane, slot) {
            visit(slot);
        }
    });
}
