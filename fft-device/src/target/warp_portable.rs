//! A target that cannot tell whether a warp's threads run together.

use core::mem::MaybeUninit;

/// There is never such a proof, so no method is called.
#[derive(Clone, Copy)]
pub enum Converged {}

impl Converged {
    #[inline(always)]
    pub fn if_all_have(_value: usize) -> Option<Self> {
        None
    }

    pub fn barrier(self) {}

    pub unsafe fn read<T>(self, _address: u32, _items: &mut [MaybeUninit<T>]) {}

    pub unsafe fn write<T>(self, _address: u32, _items: &[T]) {}
}
