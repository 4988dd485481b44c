//! How an item gets from a plan to a callback, and back.

/// The bytes of an item, and then any others.
pub type Words = [u64; 2];

/// # Safety
/// `T` and `U` are `f32`, `f64` or a `Complex` of them.
#[inline(always)]
pub unsafe fn call_back<T, U>(item: Words, callback: impl FnOnce(T) -> U) -> Words {
    let mut result = Words::default();
    // SAFETY: both types fit the words, have no padding, and have a value for any bits.
    unsafe { result.as_mut_ptr().cast::<U>().write(callback(item.as_ptr().cast::<T>().read())) };
    result
}
