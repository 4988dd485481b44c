//! Typed device memory, and borrowed parts of it.

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};

use bytemuck::Zeroable;
use fft_device::DeviceCopy;
use fft_device::internal::Address;

use crate::allocation::Allocation;
use crate::device::Device;
use crate::error::{Error, ErrorKind, Result};
use crate::sealed::{Private, Sealed};

/// Items in a device's memory. Dropping it waits for the work that uses it.
pub struct Buffer<T> {
    allocation: Allocation,
    len: usize,
    items: PhantomData<T>,
}

/// A part of a [`Buffer`], to read.
#[derive(Clone, Copy)]
pub struct Slice<'a, T> {
    pub(crate) allocation: &'a Allocation,
    start: usize,
    pub(crate) len: usize,
    items: PhantomData<&'a [T]>,
}

/// A part of a [`Buffer`], to read and write.
pub struct SliceMut<'a, T>(Slice<'a, T>, PhantomData<&'a mut [T]>);

impl Device {
    /// A new buffer with a copy of `items`.
    pub fn upload<T: DeviceCopy>(&self, items: &[T]) -> Result<Buffer<T>> {
        // SAFETY: all of it is written before anything can read it.
        let mut buffer = unsafe { Buffer::uninitialized(self, items.len())? };
        buffer.copy_from(items)?;
        Ok(buffer)
    }

    /// A new buffer of `len` zeros.
    pub fn zeros<T: DeviceCopy + Zeroable>(&self, len: usize) -> Result<Buffer<T>> {
        // SAFETY: it is zeroed before anything can read it, and zero is a value of `T`.
        let buffer = unsafe { Buffer::uninitialized(self, len)? };
        buffer.allocation().zero().map_err(|error| error.during("zero a new buffer"))?;
        Ok(buffer)
    }
}

impl<T: DeviceCopy> Buffer<T> {
    /// # Safety
    /// The caller writes every item before anything reads one.
    pub(crate) unsafe fn uninitialized(device: &Device, len: usize) -> Result<Self> {
        let allocation = Allocation::new::<T>(device, len)
            .map_err(|error| error.during(format_args!("allocate {len} items of `{}`", type_name::<T>())))?;
        Ok(Self { allocation, len, items: PhantomData })
    }

    pub(crate) fn allocation(&self) -> &Allocation {
        &self.allocation
    }

    fn whole(&self) -> Slice<'_, T> {
        // SAFETY: the allocation has `len` items.
        unsafe { Slice::new(&self.allocation, self.len) }
    }
}

impl<'a, T> Slice<'a, T> {
    /// # Safety
    /// The allocation starts with `len` initialised items.
    pub(crate) unsafe fn new(allocation: &'a Allocation, len: usize) -> Self {
        Self { allocation, start: 0, len, items: PhantomData }
    }

    pub(crate) fn address(&self) -> Address<T> {
        // SAFETY: an allocation is aligned for wide accesses, and so is each item of it.
        unsafe { Address::new(self.allocation.address.cast::<T>().wrapping_add(self.start)) }
    }

    pub(crate) fn bytes(&self) -> *mut [u8] {
        std::ptr::slice_from_raw_parts_mut(self.address().pointer().cast(), self.len * size_of::<T>())
    }
}

impl<'a, T: DeviceCopy> Slice<'a, T> {
    /// The same memory, for code that only hands its address on: items may have padding, which must not be read.
    pub(crate) fn untyped(self) -> Slice<'a, u8> {
        let size = size_of::<T>();
        Slice { allocation: self.allocation, start: self.start * size, len: self.len * size, items: PhantomData }
    }

    fn whole(&self) -> Self {
        *self
    }

    fn part(self, range: impl RangeBounds<usize>) -> Result<Self> {
        let start = match range.start_bound() {
            Bound::Included(&start) => start as u128,
            Bound::Excluded(&start) => start as u128 + 1,
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&end) => end as u128 + 1,
            Bound::Excluded(&end) => end as u128,
            Bound::Unbounded => self.len as u128,
        };
        if start > end || end > self.len as u128 {
            let message = format!("cannot slice {start}..{end}: the range must lie within 0..{}", self.len);
            return Err(Error::new(ErrorKind::InvalidInput, message));
        }
        Ok(Self { start: self.start + start as usize, len: (end - start) as usize, ..self })
    }

    fn read(self) -> Result<Vec<T>> {
        let mut items = Vec::new();
        self.read_into(&mut items)?.map(|()| items)
    }

    /// Copies the items to the host, spoilt or not, and gives what puts them back with their faults.
    ///
    /// # Safety
    /// The caller has the only borrow of the buffer.
    pub(crate) unsafe fn save(self) -> Result<impl Fn() -> Result<()> + 'a> {
        let mut items = Vec::new();
        let _fault = self.read_into(&mut items)?;
        let writes = self.allocation.writes();
        // SAFETY: the caller's duty.
        Ok(move || unsafe { self.write(&items) }.map(|()| self.allocation.set_writes(writes.clone())))
    }

    /// Fills an empty `Vec`. The inner error is a kernel's fault.
    fn read_into(self, items: &mut Vec<T>) -> Result<Result<()>> {
        let len = self.len;
        let bytes = self.len * size_of::<T>();
        let failed = |error: Error| error.during(format_args!("download {len} items"));
        items.try_reserve_exact(len).map_err(|_| {
            let free = crate::cpu::memory::available();
            failed(Error::new(ErrorKind::OutOfMemory, format!("it needs {bytes} bytes, and the host has {free} free")))
        })?;
        // SAFETY: both ranges have `len` items, and those of a buffer are initialised.
        unsafe {
            let read = self.allocation.read(self.start * size_of::<T>(), items.as_mut_ptr().cast(), bytes);
            read.inspect(|_| items.set_len(len)).map_err(failed)
        }
    }

    /// # Safety
    /// The caller has the only borrow of the buffer.
    pub(crate) unsafe fn write(self, items: &[T]) -> Result<()> {
        let written = if items.len() == self.len {
            // SAFETY: both ranges have `len` items, and the caller vouches for the borrow.
            unsafe { self.allocation.write(self.start * size_of::<T>(), items.as_ptr().cast(), size_of_val(items)) }
        } else {
            Err(Error::new(ErrorKind::InvalidInput, format!("the destination has {}", self.len)))
        };
        written.map_err(|error| error.during(format_args!("upload {} items", items.len())))
    }
}

impl<T: DeviceCopy> SliceMut<'_, T> {
    fn whole(&self) -> Slice<'_, T> {
        self.0
    }
}

macro_rules! reading {
    ($($name:ident $(<$borrow:lifetime>)? lends $lent:lifetime),*) => {$(
        impl<$($borrow,)? T: DeviceCopy> $name<$($borrow,)? T> {
            /// The number of items.
            pub fn len(&self) -> usize {
                self.whole().len
            }

            /// Whether there are no items.
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }

            /// The items in `range`, to read.
            pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Slice<$lent, T>> {
                self.whole().part(range)
            }

            /// Waits for the work that writes the items, and copies them to the host. If they come from a kernel that
            /// faulted, even through other kernels, it gives that fault until they are rewritten.
            pub fn download(&self) -> Result<Vec<T>> {
                self.whole().read()
            }
        }

        impl<$($borrow,)? T: DeviceCopy> fmt::Debug for $name<$($borrow,)? T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let device = &self.whole().allocation.device;
                write!(f, "{}({} × {} on {device})", stringify!($name), self.len(), type_name::<T>())
            }
        }

        impl<$($borrow,)? T> Sealed for $name<$($borrow,)? T> {}

        impl<$($borrow,)? T: DeviceCopy> Readable<T> for &$name<$($borrow,)? T> {
            fn region(&self, _: Private) -> Slice<'_, T> {
                self.whole()
            }
        }
    )*};
}
reading!(Buffer lends '_, Slice<'a> lends 'a, SliceMut<'a> lends '_);

macro_rules! writing {
    ($($owner:ty),*) => {$(
        impl<T: DeviceCopy> $owner {
            /// The items in `range`, to read and write.
            pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<SliceMut<'_, T>> {
                Ok(SliceMut(self.whole().part(range)?, PhantomData))
            }

            /// Overwrites the items with `items`, of the same length, after the work that uses them.
            pub fn copy_from(&mut self, items: &[T]) -> Result<()> {
                // SAFETY: `&mut self` is the only borrow of the buffer.
                unsafe { self.whole().write(items) }
            }
        }

        impl<T: DeviceCopy> Readable<T> for &mut $owner {
            fn region(&self, _: Private) -> Slice<'_, T> {
                self.whole()
            }
        }

        impl<T: DeviceCopy> Writable<T> for &mut $owner {}
    )*};
}
writing!(Buffer<T>, SliceMut<'_, T>);

/// What a launcher takes for an `Input<T>` or a `&[T]`: a `&Buffer<T>` or a slice of one.
#[diagnostic::on_unimplemented(
    message = "this kernel parameter reads `{T}` from a device buffer, and `{Self}` is not one",
    note = "pass `&buffer` or `buffer.slice(range)?`, where the buffer comes from `device.upload(&items)?`"
)]
pub trait Readable<T>: Sealed {
    #[doc(hidden)]
    fn region(&self, _: Private) -> Slice<'_, T>;
}

/// What a launcher takes for an `Output<T>` or an `InOut<T>`: a `&mut Buffer<T>` or a mutable slice of one.
#[diagnostic::on_unimplemented(
    message = "this kernel parameter writes `{T}` to a device buffer, which `{Self}` does not allow",
    note = "pass `&mut buffer` or `buffer.slice_mut(range)?`"
)]
pub trait Writable<T>: Readable<T> {}

impl<T: Sealed> Sealed for &T {}
impl<T: Sealed> Sealed for &mut T {}

impl<T: DeviceCopy> Readable<T> for Slice<'_, T> {
    fn region(&self, _: Private) -> Slice<'_, T> {
        *self
    }
}

impl<T: DeviceCopy> Readable<T> for SliceMut<'_, T> {
    fn region(&self, _: Private) -> Slice<'_, T> {
        self.0
    }
}

impl<T: DeviceCopy> Writable<T> for SliceMut<'_, T> {}
