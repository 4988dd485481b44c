//! Kernel parameters that are split into rows, one for each transform.

use core::marker::PhantomData;

use crate::array::Array;
use crate::description::Description;
use crate::fft::Fft;
use crate::fragment::Fragment;
use crate::memory::{Address, read_wide, wide_align, write_wide};
use crate::sealed::Sealed;
use crate::shape::{Shape, below, item, same_slots};

/// Rows to read, each of the transform's input length.
#[derive(Clone, Copy)]
pub struct Input<'a, T>(Address<T>, PhantomData<&'a [T]>, PhantomData<*const ()>);

/// Rows to write, each of the transform's output length. A store consumes it.
pub struct Output<'a, T>(Address<T>, PhantomData<&'a mut [T]>, PhantomData<*const ()>);

/// Rows to read and write in place, each of the transform's `size`.
#[derive(Clone, Copy)]
pub struct InOut<'a, T>(Address<T>, PhantomData<&'a mut [T]>, PhantomData<*const ()>);

macro_rules! row_parameter {
    ($($name:ident),*) => {$(
        impl<T> Sealed for $name<'_, T> {}

        impl<'a, T> $name<'a, T> {
            /// # Safety
            /// The buffer has a row for each transform of the launch, and is no other parameter's unless both only read.
            #[doc(hidden)]
            #[inline(always)]
            pub unsafe fn from_address(address: Address<T>, _scope: &'a ()) -> Self {
                Self(address, PhantomData, PhantomData)
            }
        }
    )*};
}
row_parameter!(Input, Output, InOut);

/// What [`Fft::load`] reads.
#[diagnostic::on_unimplemented(
    message = "an FFT kernel cannot load rows from `{Self}`",
    note = "`load` takes an `Input<T>` or an `InOut<T>`"
)]
pub trait Source: Sealed {
    type Item: Copy;

    fn load<K: Description>(self, fft: Fft<K>) -> Fragment<Self::Item, K::InputShape>;
}

/// What [`Fft::store`] writes.
#[diagnostic::on_unimplemented(
    message = "an FFT kernel cannot store rows to `{Self}`",
    note = "`store` takes an `Output<T>` or an `InOut<T>`"
)]
pub trait Destination: Sealed {
    type Item: Copy;

    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    fn store<K: Description, S: Shape>(self, fft: Fft<K>, fragment: Fragment<Self::Item, S>);
}

#[diagnostic::do_not_recommend]
impl<T: Copy + Default> Source for Input<'_, T> {
    type Item = T;

    #[inline(always)]
    fn load<K: Description>(self, fft: Fft<K>) -> Fragment<T, K::InputShape> {
        // SAFETY: `row` is a valid row even in a spare thread, and nothing writes an input.
        unsafe { load_row(self.0, K::INPUT_LEN, fft) }
    }
}

#[diagnostic::do_not_recommend]
impl<T: Copy + Default> Source for InOut<'_, T> {
    type Item = T;

    #[inline(always)]
    fn load<K: Description>(self, fft: Fft<K>) -> Fragment<T, K::InputShape> {
        if fft.is_spare() {
            return Fragment::build(fft.lane(), |_| T::default());
        }
        // SAFETY: an item is written only by the thread that loads it, or between barriers (see `store`).
        unsafe { load_row(self.0, K::SIZE, fft) }
    }
}

#[diagnostic::do_not_recommend]
impl<T: Copy> Destination for Output<'_, T> {
    type Item = T;

    #[inline(always)]
    fn store<K: Description, S: Shape>(self, fft: Fft<K>, fragment: Fragment<T, S>) {
        // SAFETY: this is the thread's only access to the buffer, and each item has one thread.
        unsafe { store_row(self.0, K::OUTPUT_LEN, fft, fragment) }
    }
}

#[diagnostic::do_not_recommend]
impl<T: Copy> Destination for InOut<'_, T> {
    type Item = T;

    #[inline(always)]
    fn store<K: Description, S: Shape>(self, fft: Fft<K>, fragment: Fragment<T, S>) {
        let crosses_threads = const { !same_slots::<S, K::InputShape>() && K::STRIDE > 1 };
        if crosses_threads {
            fft.barrier();
        }
        // SAFETY: each item has one thread. Where that is not the thread that loads it, the barriers part this
        // store from every earlier and later access.
        unsafe { store_row(self.0, K::SIZE, fft, fragment) };
        if crosses_threads {
            fft.barrier();
        }
    }
}

/// Moves neighbouring items as one where it can. A slice may start at an odd item, so that is known only at run time.
#[inline(always)]
fn in_pairs_or_singly<T, S: Shape, Moved>(
    buffer: Address<T>,
    row_len: usize,
    in_pairs: impl FnOnce() -> Moved,
    singly: impl FnOnce() -> Moved,
) -> Moved {
    if !S::PAIRED || !row_len.is_multiple_of(2) {
        singly()
    } else if buffer.0.addr().is_multiple_of(wide_align::<[T; 2]>()) {
        in_pairs()
    } else {
        crate::target::apart(singly)
    }
}

/// # Safety
/// The buffer has rows of `row_len` items, at least the input length, and no other thread is writing those read.
#[inline(always)]
unsafe fn load_row<T: Copy, K: Description>(
    buffer: Address<T>,
    row_len: usize,
    fft: Fft<K>,
) -> Fragment<T, K::InputShape> {
    let lane = fft.lane();
    let first = buffer.0.wrapping_add(fft.row() * row_len + item::<K::InputShape>(lane, 0));
    // SAFETY: `build` asks only for items of the row. A paired row has an even length, so a pair is whole.
    unsafe {
        let at = |slot| first.add(item::<K::InputShape>(0, slot));
        in_pairs_or_singly::<T, K::InputShape, _>(
            buffer,
            row_len,
            || Fragment::build(lane, |slot| read_wide(at(slot & !1).cast::<[T; 2]>())[slot & 1]),
            || Fragment::build(lane, |slot| read_wide(at(slot))),
        )
    }
}

/// # Safety
/// The buffer has rows of `row_len` items, and no other thread is using those written.
#[inline(always)]
unsafe fn store_row<T: Copy, K: Description, S: Shape>(
    buffer: Address<T>,
    row_len: usize,
    fft: Fft<K>,
    fragment: Fragment<T, S>,
) {
    if fft.is_spare() {
        return;
    }
    let lane = fft.lane();
    let first = buffer.0.wrapping_add(fft.row() * row_len + item::<S>(lane, 0));
    let stored = |slot| below::<S>(row_len.min(S::LEN), lane, slot);
    // SAFETY: a stored item is in the buffer's row and in the fragment. Where both lengths are even, so is the
    // item after an even one.
    unsafe {
        let at = |slot| first.add(item::<S>(0, slot));
        let pair = |slot: usize| {
            if slot.is_multiple_of(2) && stored(slot) {
                write_wide(at(slot).cast(), [fragment.get_unchecked(slot), fragment.get_unchecked(slot + 1)]);
            }
        };
        let single = |slot| {
            if stored(slot) {
                write_wide(at(slot), fragment.get_unchecked(slot));
            }
        };
        in_pairs_or_singly::<T, S, <S::Of as Description>::Slots<()>>(
            buffer,
            row_len,
            || Array::build(pair),
            || Array::build(single),
        );
    }
}
