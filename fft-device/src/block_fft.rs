//! A description that the threads of a hand-written kernel's block run together.

use bytemuck::Pod;

use crate::Complex;
use crate::array::Array;
use crate::description::{Description, Sample, Shape};
use crate::directions::{HasForward, HasInverse};
use crate::lane::Lane;
use crate::memory::{read_wide, write_wide};
use crate::registers::{from_registers, to_registers};
use crate::seat::Seat;
use crate::shape::{below, item};
use crate::shared::Shared;
use crate::thread::Thread;

/// What `#[fft_kernel]` on a unit struct gives, with `exec = block`.
///
/// The thread with [`Thread::index`] n works on row n / `STRIDE` of its block, as lane t = n % `STRIDE`. Its register
/// i holds item t + i · `STRIDE` of that row. On the real side, that item is a sample in the real part, or in folded
/// mode a pair of neighbouring samples. Registers past the row's end are ignored, and come back unspecified.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an FFT that a block runs together",
    note = "put `#[fft_kernel(size = …, dir = …)]` on a unit struct, without `exec = thread`"
)]
pub trait BlockFft: Description {
    /// Bytes that [`Self::execute_shared`] needs: enough for the input rows, the output rows and the scratch.
    const SHARED_ROWS_BYTES: usize = {
        let input = Self::INPUT_LEN * size_of::<Self::InputItem>();
        let output = Self::OUTPUT_LEN * size_of::<Self::OutputItem>();
        let rows = Self::FFTS_PER_BLOCK * if input > output { input } else { output };
        if rows > Self::SHARED_BYTES { rows } else { Self::SHARED_BYTES }
    };

    /// Registers with `value(i)` in register i. It is unrolled, so they stay off the stack.
    #[inline(always)]
    fn registers(value: impl FnMut(usize) -> Complex<Self::Real>) -> Self::Registers {
        Array::build(value)
    }

    /// The thread's registers, from `rows` input rows that lie end to end at `start`. The block with `block_idx()[0]` b has
    /// those from b · `FFTS_PER_BLOCK`, and a thread past the last gets zeros.
    ///
    /// # Safety
    /// The rows are valid for reads, and `start` is a multiple of a complex value's size, as a buffer's start is.
    ///
    /// # Panics
    /// If the block has other than `BLOCK_DIM` threads.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    unsafe fn load(thread: Thread, start: *const Self::InputItem, rows: usize) -> Self::Registers {
        let Some((first, lane)) = first_item::<Self::InputShape>(thread, rows) else {
            return Self::registers(|_| Complex::default());
        };
        let item = |slot| start.wrapping_add(first).wrapping_add(item::<Self::InputShape>(0, slot));
        let is_held = |slot| below::<Self::InputShape>(Self::InputShape::LEN, lane, slot);
        // SAFETY: the caller's duty, and a paired row has an even length.
        Self::registers(|index| unsafe {
            match Self::InputShape::PAIRED {
                true if is_held(2 * index) => read_wide(item(2 * index).cast()),
                false if is_held(index) => read_wide(item(index)).to_complex(),
                _ => Complex::default(),
            }
        })
    }

    /// Writes the thread's registers to its row of `rows` output rows, which lie as [`Self::load`] has them.
    ///
    /// # Safety
    /// As for [`Self::load`], and the rows are valid for writes.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    unsafe fn store(thread: Thread, start: *mut Self::OutputItem, rows: usize, registers: Self::Registers) {
        let Some((first, lane)) = first_item::<Self::OutputShape>(thread, rows) else { return };
        let item = |slot| start.wrapping_add(first).wrapping_add(item::<Self::OutputShape>(0, slot));
        let is_held = |slot| below::<Self::OutputShape>(Self::OutputShape::LEN, lane, slot);
        // SAFETY: the caller's duty, and a paired row has an even length.
        Self::Slots::<()>::build(|index| unsafe {
            match Self::OutputShape::PAIRED {
                true if is_held(2 * index) => write_wide(item(2 * index).cast(), registers[index]),
                false if is_held(index) => write_wide(item(index), Sample::from_complex(registers[index])),
                _ => {}
            }
        });
    }

    /// Transforms the block's rows in place. With `dir = both`, call [`Self::forward`] or [`Self::inverse`].
    ///
    /// # Safety
    /// - All threads of the block call it together, with the same `scratch`.
    /// - A [`Thread::barrier`] lies between this and any other use of `scratch`, by another description too. Calls of
    ///   one description need none.
    ///
    /// # Panics
    /// If the block has other than `BLOCK_DIM` threads, or `scratch` has less than `SHARED_BYTES`.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    unsafe fn execute<T: Pod>(thread: Thread, registers: &mut Self::Registers, scratch: Shared<T>) {
        // SAFETY: the caller's duty.
        *registers = unsafe { Self::transform_registers(lane::<Self, T>(thread, scratch), *registers) };
    }

    /// The forward transform.
    ///
    /// # Safety
    /// As for [`Self::execute`].
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    #[rustfmt::skip]
    unsafe fn forward<T: Pod>(thread: Thread, x: &mut Self::Registers, scratch: Shared<T>) where Self::Directions: HasForward {
        // SAFETY: the caller's duty.
        *x = unsafe { Self::forward_registers(lane::<Self, T>(thread, scratch), *x) };
    }

    /// The inverse transform.
    ///
    /// # Safety
    /// As for [`Self::execute`].
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    #[rustfmt::skip]
    unsafe fn inverse<T: Pod>(thread: Thread, x: &mut Self::Registers, scratch: Shared<T>) where Self::Directions: HasInverse {
        // SAFETY: the caller's duty.
        *x = unsafe { Self::inverse_registers(lane::<Self, T>(thread, scratch), *x) };
    }

    /// Transforms rows that are already in shared memory. Before, `rows` holds `FFTS_PER_BLOCK` input rows end to
    /// end, as `InputItem`s; after, it holds the output rows, as `OutputItem`s. It starts and ends with a barrier.
    ///
    /// # Safety
    /// All threads of the block call it together, with the same `rows`.
    ///
    /// # Panics
    /// If the block has other than `BLOCK_DIM` threads, or `rows` has less than `SHARED_ROWS_BYTES`.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    unsafe fn execute_shared<T: Pod>(thread: Thread, rows: Shared<T>) {
        let Seat { row, lane, seated, .. } = seat::<Self, T>(thread, rows, Self::SHARED_ROWS_BYTES);
        let row = row as usize;
        let memory = thread.0.at_caller();
        let address = |index: usize, item_bytes: usize| rows.address + (index * item_bytes) as u32;
        // SAFETY: `seat` checked the length. Each item has one thread, and barriers part the three phases.
        unsafe {
            thread.barrier();
            let mut registers = to_registers::<Self::InputShape, Self::InputItem>(|slot| {
                let index = row * Self::INPUT_LEN + item::<Self::InputShape>(lane, slot);
                let held = seated && below::<Self::InputShape>(Self::InputShape::LEN, lane, slot);
                held.then(|| memory.read_shared(address(index, size_of::<Self::InputItem>())))
            });
            thread.barrier();
            Self::execute(thread, &mut registers, rows);
            thread.barrier();
            Self::Slots::<()>::build(|slot| {
                if seated && below::<Self::OutputShape>(Self::OutputShape::LEN, lane, slot) {
                    let index = row * Self::OUTPUT_LEN + item::<Self::OutputShape>(lane, slot);
                    let value = from_registers::<Self::OutputShape, Self::OutputItem>(&registers, slot);
                    memory.write_shared(address(index, size_of::<Self::OutputItem>()), value);
                }
            });
            thread.barrier();
        }
    }
}

#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
fn seat<K: Description, T>(thread: Thread, memory: Shared<T>, needed: usize) -> Seat {
    let threads = thread.0.block_dim().iter().product::<u32>();
    let bytes = memory.bytes;
    assert!(
        threads as usize == K::BLOCK_DIM,
        "the FFT needs a block of {} threads, and this has {threads}",
        K::BLOCK_DIM
    );
    assert!(bytes as usize >= needed, "the FFT needs {needed} bytes of shared memory, and was given {bytes}");
    // SAFETY: the block's size has been checked.
    unsafe { Seat::new::<K>(thread.index() as u32) }
}

/// Where the thread's first item lies among so many rows, and its lane, if it has a row.
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
fn first_item<S: Shape>(thread: Thread, rows: usize) -> Option<(usize, u32)> {
    let Seat { row, lane, seated, .. } = seat::<S::Of, u8>(thread, thread.shared_memory(), 0);
    let row = thread.block_idx()[0] * S::Of::FFTS_PER_BLOCK + row as usize;
    (seated && row < rows).then_some((row * S::LEN + item::<S>(lane, 0), lane))
}

#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
fn lane<K: Description, T: Copy>(thread: Thread, scratch: Shared<T>) -> Lane<K::Real> {
    let caller = thread.0.at_caller();
    seat::<K, T>(thread, scratch, K::SHARED_BYTES).as_lane(caller, scratch.address)
}
