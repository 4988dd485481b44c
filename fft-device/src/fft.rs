//! The handle through which a kernel loads, transforms and stores its row.

use core::marker::PhantomData;

use crate::Complex;
use crate::array::Array;
use crate::description::{Description, Forward, Inverse};
use crate::fragment::Fragment;
use crate::lane::Lane;
use crate::rows::{Destination, Source};
use crate::scalar::{Sample, Transformable};
use crate::shape::{Points, Shape, same_shape};
use crate::target::Thread;

/// A kernel's FFT. Write the parameter as plain `Fft`, and the macro fills in `K`.
///
/// Transforms are collective: all threads of a block must make the same calls, in the same order. On a GPU a
/// call that only some make may hang or give wrong numbers. The CPU device reports it with its source line.
#[derive(Clone, Copy)]
pub struct Fft<K> {
    thread: Thread,
    row: usize,
    spare: bool,
    description: PhantomData<K>,
}

impl<K: Description> Fft<K> {
    /// The transform's length; the real length for real types.
    pub const SIZE: usize = K::SIZE;
    /// Elements of a row that a thread holds; real samples for real types.
    pub const EPT: usize = K::EPT;
    /// Threads that share a row.
    pub const STRIDE: usize = K::STRIDE;
    /// Rows a block handles.
    pub const FFTS_PER_BLOCK: usize = K::FFTS_PER_BLOCK;
    /// Items in a row of an `Input`.
    pub const INPUT_LEN: usize = K::INPUT_LEN;
    /// Items in a row of an `Output`.
    pub const OUTPUT_LEN: usize = K::OUTPUT_LEN;

    /// # Safety
    /// The launch has the description's block shape and shared memory, and just enough blocks for `rows` rows.
    #[doc(hidden)]
    #[inline(always)]
    pub unsafe fn enter(thread: Thread, rows: usize, _description: K) -> Self {
        let row = thread.block() as usize * K::FFTS_PER_BLOCK + row_in_block::<K>(thread) as usize;
        let spare = K::FFTS_PER_BLOCK > 1 && row >= rows;
        Self { thread, row: if spare { rows - 1 } else { row }, spare, description: PhantomData }
    }

    /// The number of this thread's row. It is always valid: the spare threads of a partly filled last block take
    /// the last row's number, and store nothing.
    #[inline(always)]
    pub fn row(self) -> usize {
        self.row
    }

    /// Reads this thread's share of its row, from an [`Input`](crate::Input) or an [`InOut`](crate::InOut).
    #[inline(always)]
    pub fn load<R: Source>(self, rows: R) -> Fragment<R::Item, K::InputShape> {
        rows.load(self)
    }

    /// Writes this thread's share of its row, to an [`Output`](crate::Output) or an [`InOut`](crate::InOut).
    /// Items past the row's end are dropped.
    ///
    /// Storing the other side of a real transform to an `InOut` is collective, as a transform is.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    pub fn store<R: Destination, S: Shape>(self, rows: R, fragment: Fragment<R::Item, S>) {
        rows.store(self, fragment);
    }

    /// The forward transform, with exp(−2πi·jk/N), in natural order.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    pub fn forward<T: Sample, X: Transformable<T>, S: Shape>(
        self,
        signal: Fragment<X, S>,
    ) -> Fragment<Complex<T::Real>, T::Transformed<S>>
    where
        K: Forward<T>,
    {
        const { assert!(same_shape::<S, Points<K>>(), "`forward` takes a row of samples, and this is a row of bins") };
        let sample = |slot| signal.get(slot).map_or_else(zero, |sample| sample.same().to_complex());
        let registers = Array::build(|index| match K::FOLDED {
            true => Complex::new(sample(2 * index).re, sample(2 * index + 1).re),
            false => sample(index),
        });
        // SAFETY: `enter`'s caller vouched for the launch shape. A divergent call gives wrong numbers or waits,
        // but touches only the row's own shared memory.
        let registers = unsafe { K::forward_registers(self.transform_lane(), registers) };
        Fragment::build(self.lane(), |slot| registers.as_ref()[slot])
    }

    /// The inverse transform, with exp(+2πi·jk/N), in natural order. For a real signal it ignores the imaginary
    /// parts of DC and Nyquist.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    pub fn inverse<T: Sample, X: Transformable<Complex<T::Real>>, S: Shape>(
        self,
        spectrum: Fragment<X, S>,
    ) -> Fragment<T, T::Transformed<S>>
    where
        K: Inverse<T>,
    {
        const {
            let bins = same_shape::<T::Transformed<S>, Points<K>>();
            assert!(bins, "`inverse` takes a row of bins, and this is a row of samples");
        };
        let registers = Array::build(|slot| spectrum.get(slot).map_or_else(zero, X::same));
        // SAFETY: as in `forward`.
        let registers = unsafe { K::inverse_registers(self.transform_lane(), registers) };
        Fragment::build(self.lane(), |slot| {
            let z = registers.as_ref()[if K::FOLDED { slot / 2 } else { slot }];
            T::from_complex(if K::FOLDED && slot % 2 == 1 { z.im.to_complex() } else { z })
        })
    }

    /// This thread's number in its row.
    #[inline(always)]
    pub(crate) fn lane(self) -> u32 {
        thread_index::<K>(self.thread) % K::STRIDE as u32
    }

    #[inline(always)]
    pub(crate) fn is_spare(self) -> bool {
        self.spare
    }

    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    pub(crate) fn barrier(self) {
        self.thread.at_caller().block_barrier();
    }

    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    fn transform_lane(self) -> Lane<K::Real> {
        let first_value = row_in_block::<K>(self.thread) * K::SHARED_PITCH as u32;
        let scratch = self.thread.shared_base() + first_value * size_of::<Complex<K::Real>>() as u32;
        Lane::new(self.thread.at_caller(), self.lane(), scratch)
    }
}

#[inline(always)]
fn zero<R: Default>() -> Complex<R> {
    Complex::new(R::default(), R::default())
}

#[inline(always)]
fn thread_index<K: Description>(thread: Thread) -> u32 {
    let index = thread.index();
    // SAFETY: an `Fft` exists only in a block of this shape.
    unsafe { core::hint::assert_unchecked((index as usize) < K::STRIDE * K::FFTS_PER_BLOCK) };
    index
}

#[inline(always)]
fn row_in_block<K: Description>(thread: Thread) -> u32 {
    if K::FFTS_PER_BLOCK == 1 { 0 } else { thread_index::<K>(thread) / K::STRIDE as u32 }
}
