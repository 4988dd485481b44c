//! Combining a row's items in their order.
//!
//! The tree of a scan depends on the plan and the item's size alone, so the bits are the same on every device and however
//! the threads are seated.

mod chunks;
mod rounds;

use crate::closure::SyncClosure;
use crate::description::Shape;
use crate::fragment::Fragment;
use crate::numbering::Numbering;
use crate::scratch::{Passable, Scratch};

impl<T: Copy, S: Shape, N: Numbering> Fragment<T, S, N> {
    /// The inclusive scan: item n becomes `combine` of items 0 to n, as in `steps.scan(|a, b| a + b)`.
    ///
    /// `combine` must be associative. Its first argument always stands for earlier items than its second. A tile is
    /// scanned in C order.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    #[rustfmt::skip]
    pub fn scan(self, combine: impl Fn(T, T) -> T + SyncClosure) -> Self where T: Passable {
        let row = self.numbered();
        let scratch = Scratch::of_lanes(self.fft);
        let scan = || {
            if const { chunks::suit::<T, S>() } { chunks::scan(row, scratch, combine) } else { rounds::scan(row, scratch, combine) }
        };
        self.fft.in_closure(scan).numbered()
    }

    /// `combine` of all the row's items, in their order. It must be associative.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    #[rustfmt::skip]
    pub fn reduce(self, combine: impl Fn(T, T) -> T + SyncClosure) -> T where T: Passable {
        const { assert!(S::LEN > 0, "`reduce` needs a row with an item") };
        self.scan(combine).numbered::<usize>().get(S::LEN - 1)
    }
}
