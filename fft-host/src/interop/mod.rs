//! Running kernels on another library's context, streams and memory, with no copy.

#[cfg(feature = "cudarc")]
mod cudarc;
#[cfg(feature = "cust")]
mod cust;

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;

use bytemuck::Pod;
use fft_device::DeviceCopy;
use fft_device::internal::wide_align;

#[cfg(feature = "cudarc")]
pub use self::cudarc::CudarcStream;
#[cfg(feature = "cust")]
pub use self::cust::CustStream;
use crate::allocation::{Allocation, Lender};
use crate::buffer::{Readable, Slice, Writable};
use crate::cuda::Handle;
use crate::error::{Error, ErrorKind, Result};
use crate::sealed::{Private, Sealed};
use crate::stream::{Queue, Stream};

/// Makes a wrapper of a `stream` a place to launch on.
macro_rules! queue {
    ($wrapper:ty) => {
        impl $crate::sealed::Sealed for $wrapper {}

        impl Queue for $wrapper {
            fn parts(&self, private: $crate::sealed::Private) -> (&Device, &Arc<$crate::timeline::Timeline>) {
                self.stream.parts(private)
            }
        }
    };
}
use queue;

/// Another library's device memory, for a launch to read as items of `T`.
pub struct Borrowed<'a, T> {
    allocation: Allocation,
    len: usize,
    /// Dropped after the allocation, when the lender's stream has been ordered after every use.
    _guard: Box<dyn Guard + 'a>,
    items: PhantomData<&'a [T]>,
}

/// Another library's device memory, for a launch to read and write as items of `T`.
pub struct BorrowedMut<'a, T>(Borrowed<'a, T>);

impl<T> fmt::Debug for Borrowed<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Borrowed({} × {} on {})", self.len, type_name::<T>(), self.allocation.device)
    }
}

impl<T> fmt::Debug for BorrowedMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

trait Guard {}
impl<T> Guard for T {}

impl Stream {
    /// # Safety
    /// The range is device memory that stays borrowed for `'a`, and whose earlier uses this stream is ordered after.
    /// `event` lives as long, and is what the owner's other streams wait for.
    unsafe fn borrow_raw<'a, T: Pod>(
        &self,
        address: u64,
        bytes: usize,
        event: Option<Handle>,
        guard: impl Guard + 'a,
    ) -> Result<Borrowed<'a, T>> {
        const { assert!(size_of::<T>() > 0, "an item has a size") };
        let (device, timeline) = self.parts(Private);
        let size = size_of::<T>();
        let align = wide_align::<T>();
        let check = || {
            let invalid = |cause| Err(Error::new(ErrorKind::InvalidInput, cause));
            let gpu = device.gpu()?;
            match bytes {
                0 => Ok(align),
                _ if !bytes.is_multiple_of(size) => {
                    invalid(format!("an item has {size} bytes, and the memory {bytes}"))
                }
                _ if !address.is_multiple_of(align as u64) => {
                    invalid(format!("it must start at a multiple of {align}, not {address:#x}"))
                }
                _ => gpu.check_memory(address, "the memory").map(|()| address as usize),
            }
        };
        let start = check().map_err(|error| error.during(format_args!("borrow memory as `{}`", type_name::<T>())))?;
        let lender = Lender { timeline: timeline.clone(), event };
        // SAFETY: the caller's duty.
        let allocation = unsafe { Allocation::lent(device, std::ptr::without_provenance_mut(start), lender) };
        Ok(Borrowed { allocation, len: bytes / size, _guard: Box::new(guard), items: PhantomData })
    }
}

impl<T> Sealed for Borrowed<'_, T> {}
impl<T> Sealed for BorrowedMut<'_, T> {}

macro_rules! readable {
    ($($owner:ty $(=> $field:tt)?),*) => {$(
        impl<T: DeviceCopy> Readable<T> for $owner {
            fn region(&self, _: Private) -> Slice<'_, T> {
                // SAFETY: the memory has `len` items, and any bits are one.
                unsafe { Slice::new(&self$(.$field)?.allocation, self$(.$field)?.len) }
            }
        }
    )*};
}
readable!(Borrowed<'_, T>, &Borrowed<'_, T>, BorrowedMut<'_, T> => 0, &BorrowedMut<'_, T> => 0, &mut BorrowedMut<'_, T> => 0);

impl<T: DeviceCopy> Writable<T> for BorrowedMut<'_, T> {}
impl<T: DeviceCopy> Writable<T> for &mut BorrowedMut<'_, T> {}
