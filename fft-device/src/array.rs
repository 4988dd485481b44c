//! Arrays that stay in registers, which a GPU can only index by constants.

/// `[T; N]`, for code that is generic over N.
pub trait Array<T>: Copy + AsRef<[T]> + AsMut<[T]> {
    /// Calls `item` for each index in order. On the GPU it is unrolled, however large `item` is.
    fn build(item: impl FnMut(usize) -> T) -> Self;
}

impl<T: Copy, const N: usize> Array<T> for [T; N] {
    #[inline(always)]
    fn build(mut item: impl FnMut(usize) -> T) -> Self {
        let mut items = [const { core::mem::MaybeUninit::uninit() }; N];
        #[cfg(not(target_arch = "nvptx64"))]
        for (index, slot) in items.iter_mut().enumerate() {
            slot.write(item(index));
        }
        #[cfg(target_arch = "nvptx64")]
        {
            const { assert!(N <= 72, "a thread holds at most 72 slots") };
            macro_rules! fill {
                ($($eight:literal)*) => { $(fill!($eight; 0 1 2 3 4 5 6 7);)* };
                ($eight:literal; $($one:literal)*) => {$(
                    if const { 8 * $eight + $one < N } {
                        items.as_mut_slice()[8 * $eight + $one].write(item(8 * $eight + $one));
                    }
                )*};
            }
            fill!(0 1 2 3 4 5 6 7 8);
        }
        // SAFETY: every item was written above, and `MaybeUninit<T>` has the layout of `T`.
        unsafe { items.as_ptr().cast::<[T; N]>().read() }
    }
}

/// The first `TO` items, with zeros after the last.
#[inline(always)]
pub fn resize<T: Copy + Default, const FROM: usize, const TO: usize>(items: [T; FROM]) -> [T; TO] {
    Array::build(|index| if index < FROM { items[index] } else { T::default() })
}
