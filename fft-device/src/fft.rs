//! The handle through which a kernel loads, transforms and stores its row.

use core::marker::PhantomData;

use crate::Complex;
use crate::description::Description;
use crate::directions::{Forward, HasForward, HasInverse, Inverse, Transformable};
use crate::fragment::Fragment;
use crate::lane::{Lane, Seat};
use crate::registers::{from_registers, to_registers};
use crate::rows::{Destination, Source};
use crate::scalar::{Sample, Storable};
use crate::shape::{Points, Shape, same_shape};
use crate::target::Thread;

/// The shape on the other side of the transform.
type Across<K, S> = <<K as Description>::Sample as Sample>::Transformed<S>;
type Signal<K, S> = Fragment<<K as Description>::Sample, Across<K, S>>;
type Spectrum<K, S> = Fragment<Complex<<K as Description>::Real>, Across<K, S>>;

/// A kernel's FFT. Write the parameter as plain `Fft`, and the macro fills in `K`.
///
/// Transforms are collective: all threads of a block must make the same calls, in the same order. On a GPU a
/// call that only some make may hang or give wrong numbers. The CPU device reports it with its source line.
pub struct Fft<K> {
    thread: Thread,
    row: usize,
    spare: bool,
    description: PhantomData<K>,
}

crate::always_copy!(Fft<K>);

impl<K: Description> Fft<K> {
    /// The transform's length; the real length for real types.
    pub const SIZE: usize = K::SIZE;
    /// Elements of a row that a thread holds; real samples for real types.
    pub const EPT: usize = K::EPT;
    /// Threads that share a row.
    pub const STRIDE: usize = K::STRIDE;
    /// Rows a block handles.
    pub const FFTS_PER_BLOCK: usize = K::FFTS_PER_BLOCK;
    /// Threads in a block.
    pub const BLOCK_DIM: usize = K::BLOCK_DIM;
    /// Items in a row of an `Input`.
    pub const INPUT_LEN: usize = K::INPUT_LEN;
    /// Items in a row of an `Output`.
    pub const OUTPUT_LEN: usize = K::OUTPUT_LEN;

    /// # Safety
    /// The launch has the description's block shape and shared memory, and just enough blocks for `rows` rows.
    #[doc(hidden)]
    #[inline(always)]
    pub unsafe fn enter(thread: Thread, rows: usize, _description: K) -> Self {
        let Seat { row: row_in_block, seated, .. } = seat::<K>(thread);
        let row = thread.block_idx()[0] as usize * K::FFTS_PER_BLOCK + row_in_block as usize;
        let past_the_end = K::FFTS_PER_BLOCK > 1 && row >= rows;
        let (row, spare) = (if past_the_end { rows - 1 } else { row }, past_the_end || !seated);
        Self { thread, row, spare, description: PhantomData }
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
    pub fn store<R: Destination, X: Storable<R::Item>, S: Shape<Of = K>>(self, rows: R, fragment: Fragment<X, S>) {
        rows.store(self, fragment.map(|_, item| item.stored()));
    }

    /// The forward transform, with exp(−2πi·jk/N), in natural order.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    #[rustfmt::skip]
    pub fn forward<X: Transformable<K::Sample, (Forward, K::Directions)>, S: Shape<Of = K>>(self, signal: Fragment<X, S>) -> Spectrum<K, S> where K::Directions: HasForward {
        const { assert!(same_shape::<S, Points<K>>(), "`forward` takes a row of samples, and this is a row of bins") };
        let registers = to_registers::<S, _>(|slot| signal.get(slot).map(X::same));
        // SAFETY: `enter`'s caller vouched for the launch shape. A divergent call gives wrong numbers or waits,
        // but touches only the row's own shared memory.
        let registers = unsafe { K::forward_registers(self.transform_lane(), registers) };
        Fragment::build(self.lane(), |slot| registers.as_ref()[slot])
    }

    /// The inverse transform, with exp(+2πi·jk/N), in natural order. For a real signal it ignores the imaginary
    /// parts of DC and Nyquist.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    #[rustfmt::skip]
    pub fn inverse<X: Transformable<Complex<K::Real>, (Inverse, K::Directions)>, S: Shape<Of = K>>(self, spectrum: Fragment<X, S>) -> Signal<K, S> where K::Directions: HasInverse {
        const {
            let bins = same_shape::<Across<K, S>, Points<K>>();
            assert!(bins, "`inverse` takes a row of bins, and this is a row of samples");
        };
        let registers = to_registers::<S, _>(|slot| spectrum.get(slot).map(X::same));
        // SAFETY: as in `forward`.
        let registers = unsafe { K::inverse_registers(self.transform_lane(), registers) };
        Fragment::build(self.lane(), |slot| from_registers::<Points<K>, _>(&registers, slot))
    }

    /// This thread's number in its row.
    #[inline(always)]
    pub(crate) fn lane(self) -> u32 {
        seat::<K>(self.thread).lane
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
        Lane::new::<K>(self.thread.at_caller(), seat::<K>(self.thread), self.thread.shared_base())
    }
}

#[inline(always)]
fn seat<K: Description>(thread: Thread) -> Seat {
    // SAFETY: an `Fft` exists only in a block of this shape, along one axis.
    unsafe { Seat::new::<K>(thread.thread_idx()[0]) }
}
