//! The checks and the bookkeeping behind each generated `launch` function.

mod columns;
mod counters;
mod needs;
mod order;
mod parts;
mod passes;
mod rows;
mod tiles;

use std::cell::RefCell;
use std::ffi::c_void;
use std::marker::PhantomData;
use std::sync::Arc;

use fft_device::internal::Address;
use fft_device::target::Thread;

use crate::backend::Backend;
use crate::buffer::{Readable, Slice, Writable};
use crate::cpu::{Cpu, Grid, Pace};
use crate::cuda::{GpuStream, Pointers, Variant};
use crate::device::Device;
use crate::error::{Error, ErrorKind, Result};
use crate::fault::{Outcome, Region};
use crate::kernel_info::{BlockShape, KernelInfo};
use crate::sealed::Private;
use crate::shape::LaunchShape;
use crate::stream::Queue;
use crate::timeline::Timeline;
use crate::work::Work;
use needs::Needs;
use order::{Period, Table};
pub use passes::Pass;
pub use tiles::tiling;

/// A pointer to the value of one of a GPU entry's parameters.
pub struct Argument<'a>(Option<*mut c_void>, PhantomData<&'a ()>);

impl<'a> Argument<'a> {
    /// rustc leaves a parameter of no size out of the entry, so it has no pointer.
    pub fn new<T>(value: &'a T) -> Self {
        Self((size_of::<T>() != 0).then_some(std::ptr::from_ref(value).cast_mut().cast()), PhantomData)
    }

    #[inline]
    pub(crate) fn pointer(&self) -> Option<*mut c_void> {
        self.0
    }
}

/// A parameter with rows.
#[derive(Clone, Copy)]
pub struct RowParameter {
    /// The user's name for it.
    pub name: &'static str,
    /// The length of a row without a view.
    pub len: usize,
    /// Whether its type states that length.
    pub is_stated: bool,
    /// Its rows for each of the launch's: 1, but for an `Outputs`.
    pub count: usize,
    /// The launch constant for its features.
    pub constant: usize,
    /// Bit n is set if one of the kernel's transforms has n axes.
    pub axes: u8,
}

/// A launch whose buffers are being checked. They stay borrowed until it has run.
pub struct Launch<'a> {
    kernel: &'static KernelInfo,
    device: &'a Device,
    timeline: &'a Arc<Timeline>,
    needs: Needs,
    variant: Variant,
    /// The bytes that it has yet to zero.
    counters: RefCell<Vec<*mut [u8]>>,
    pub(crate) work: Work<'a>,
}

impl<'a> Launch<'a> {
    /// Starts a launch, of a stated number of rows or of what its buffers give.
    #[inline]
    pub fn new(kernel: &'static KernelInfo, queue: &'a impl Queue, rows: Option<usize>) -> Self {
        let (device, timeline) = queue.parts(Private);
        Self {
            kernel,
            device,
            timeline,
            needs: Needs::new(rows),
            variant: Variant::default(),
            counters: RefCell::default(),
            work: Work::new(timeline),
        }
    }

    /// Takes a buffer for a `&[T]`.
    pub fn slice<T>(&self, name: &str, buffer: &'a impl Readable<T>) -> Result<(Address<T>, usize)> {
        let items = buffer.region(Private);
        let len = items.len;
        self.note_table(Table { bytes: items.bytes().len(), period: Period::OfSlice(len) });
        Ok((self.read(name, items)?, len))
    }

    /// Takes a buffer for a `*mut T`, which the kernel may also read.
    pub fn pointer<T>(&self, name: &str, buffer: &'a impl Writable<T>) -> Result<Address<T>> {
        let items = buffer.region(Private);
        let region = Region::whole(items.bytes());
        self.read(name, buffer.region(Private))?;
        self.write(name, items, region)
    }

    /// Queues the kernel.
    ///
    /// # Safety
    /// - `arguments` are the parameters of the kernel's entry after the first two, and `body` calls the kernel with
    ///   the same values.
    /// - Each address among them came from this launch, and the kernel may run with this shape.
    pub unsafe fn run(&self, shape: LaunchShape, arguments: &[Argument], body: &(dyn Fn(Thread) + Sync)) -> Result<()> {
        let kernel = self.kernel;
        shape.check(kernel.max_threads()).map_err(|error| self.failed(error))?;
        if shape.blocks() == 0 && self.counters.borrow().is_empty() {
            return Ok(());
        }
        // SAFETY: the caller's duty, and the buffers are borrowed for as long as the launch lives.
        let outcome = unsafe {
            match (&self.device.0.backend, &self.timeline.gpu) {
                _ if shape.blocks() == 0 => self.work.run(false, || self.zero_counters()),
                (Backend::Cpu(cpu), _) => self.work.run(true, || self.run_on_cpu(cpu, shape, body)),
                (_, Some(stream)) => self.queue_on_card(stream, &shape, arguments),
                _ => unreachable!("a GPU's stream has a queue"),
            }
        };
        self.work.continue_from(outcome.map_err(|error| self.failed(error))?);
        Ok(())
    }

    /// # Safety
    /// As for [`Self::run`].
    unsafe fn run_on_cpu(&self, cpu: &Cpu, shape: LaunchShape, body: &(dyn Fn(Thread) + Sync)) -> Result<()> {
        let kernel = self.kernel;
        cpu.limits.check(kernel, shape.shared_bytes, self.device)?;
        // SAFETY: the caller's duty.
        unsafe { self.zero_counters() }?;
        // The checking mode holds the rows to what the PTX assumes of them.
        let must_keep_step = cpu.checking && kernel.rows_are_independent() == Some(false) || kernel.cluster() > 1;
        let pace = match kernel.block() {
            BlockShape::Free(_) => Pace::Warps,
            BlockShape::Planned { .. } if must_keep_step => Pace::InStep { across: self.variant.across.is_some() },
            BlockShape::Planned { .. } => Pace::Rows,
        };
        let grid = Grid {
            shape,
            cluster: kernel.cluster(),
            pace,
            tensor_products: kernel.tensor_products(cpu.limits.hardware),
        };
        if let Some(message) = cpu.run(kernel.name(), grid, body)? {
            let _ = self.work.report.fault.set(Error::new(ErrorKind::KernelFault, message));
        }
        Ok(())
    }

    /// # Safety
    /// As for [`Self::run`].
    unsafe fn queue_on_card(
        &self,
        stream: &GpuStream,
        shape: &LaunchShape,
        arguments: &[Argument],
    ) -> Result<Option<Arc<Outcome>>> {
        let (function, _) = stream.gpu.function(self.kernel, &self.variant, shape)?;
        let queue = || {
            let panic_report = [self.work.report.flag.get(), self.kernel.id() as u64];
            let mut pointers = Pointers::new();
            pointers.extend(panic_report.iter().map(|word| std::ptr::from_ref(word).cast_mut().cast()));
            pointers.extend(arguments.iter().filter_map(Argument::pointer));
            // SAFETY: the caller's duty, and the buffers have been ordered on this stream.
            unsafe { self.zero_counters().and_then(|()| stream.launch(function, shape, &mut pointers)) }
        };
        // SAFETY: the caller's duty.
        unsafe { self.work.run(function.uses_flag, queue) }
    }

    fn read<T>(&self, name: &str, items: Slice<T>) -> Result<Address<T>> {
        self.check_device(name, &items.allocation.device)?;
        self.work.read(&items).map_err(|error| self.failed(error))?;
        Ok(items.address())
    }

    fn write<T>(&self, name: &str, items: Slice<T>, region: Region) -> Result<Address<T>> {
        self.check_device(name, &items.allocation.device)?;
        self.work.write(items.allocation, region).map_err(|error| self.failed(error))?;
        Ok(items.address())
    }

    #[inline]
    fn check_device(&self, name: &str, there: &Device) -> Result<()> {
        self.device.check_owns(there, "the launch", format_args!("`{name}`")).map_err(|error| self.failed(error))
    }

    fn invalid(&self, cause: String) -> Error {
        self.failed(Error::new(ErrorKind::InvalidInput, cause))
    }

    fn failed(&self, error: Error) -> Error {
        error.during(format_args!("launch `{}`", self.kernel.name()))
    }
}
