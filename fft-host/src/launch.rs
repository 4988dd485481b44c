//! The checks and the bookkeeping behind each generated `launch` function.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::sync::Arc;

use fft_device::internal::Address;
use fft_device::target::Thread;

use crate::backend::Backend;
use crate::buffer::{Readable, Slice, Writable};
use crate::cpu::Grid;
use crate::device::Device;
use crate::error::{Error, ErrorKind, Result};
use crate::kernel_info::{BlockShape, KernelInfo};
use crate::shape::{LaunchShape, MAX_GRID};
use crate::stream::{Queue, Timeline};

/// A pointer to the value of one of a GPU entry's parameters.
pub struct Argument<'a>(Option<*mut c_void>, PhantomData<&'a ()>);

impl<'a> Argument<'a> {
    /// rustc leaves a parameter of no size out of the entry, so it has no pointer.
    pub fn new<T>(value: &'a T) -> Self {
        Self((size_of::<T>() != 0).then_some(std::ptr::from_ref(value).cast_mut().cast()), PhantomData)
    }
}

/// A launch whose buffers are being checked. They stay borrowed until it has run.
pub struct Launch<'a> {
    kernel: &'static KernelInfo,
    device: &'a Device,
    timeline: &'a Arc<Timeline>,
    /// The first buffer that has rows, and how many.
    rows: Option<(&'static str, usize)>,
}

impl<'a> Launch<'a> {
    /// Starts a launch.
    pub fn new(kernel: &'static KernelInfo, queue: &'a impl Queue) -> Self {
        let (device, timeline) = queue.parts();
        Self { kernel, device, timeline, rows: None }
    }

    /// Takes a buffer for a `&[T]`.
    pub fn slice<T>(&self, name: &str, buffer: &'a impl Readable<T>) -> Result<(Address<T>, usize)> {
        let items = self.own(name, buffer.region())?;
        items.allocation.begin_read(self.timeline).map_err(|error| self.failed(error))?;
        Ok((items.address(), items.len))
    }

    /// Takes a buffer for an `Input<T>`.
    pub fn input<T>(&mut self, name: &'static str, buffer: &'a impl Readable<T>, row_len: usize) -> Result<Address<T>> {
        let (address, len) = self.slice(name, buffer)?;
        self.count_rows(name, len, row_len)?;
        Ok(address)
    }

    /// Takes a buffer for an `Output<T>` or an `InOut<T>`.
    pub fn output<T>(
        &mut self,
        name: &'static str,
        buffer: &'a impl Writable<T>,
        row_len: usize,
    ) -> Result<Address<T>> {
        self.count_rows(name, buffer.region().len, row_len)?;
        self.pointer(name, buffer)
    }

    /// Takes a buffer for a `*mut T`.
    pub fn pointer<T>(&self, name: &str, buffer: &'a impl Writable<T>) -> Result<Address<T>> {
        let items = self.own(name, buffer.region())?;
        items.allocation.begin_write(self.timeline).map_err(|error| self.failed(error))?;
        Ok(items.address())
    }

    /// The number of rows that the buffers agree on.
    pub fn rows(&self) -> usize {
        self.rows.map_or(0, |(_, rows)| rows)
    }

    /// The shape for those rows.
    pub fn planned_shape(&self) -> Result<LaunchShape> {
        let rows = self.rows();
        let shape = self.kernel.launch_shape(rows).expect("an FFT kernel has a plan");
        if shape.grid[0] > MAX_GRID[0] {
            return Err(
                self.invalid(format!("{rows} rows need {} blocks, and the limit is {}", shape.grid[0], MAX_GRID[0]))
            );
        }
        Ok(shape)
    }

    /// Queues the kernel.
    ///
    /// # Safety
    /// - `arguments` are the parameters of the kernel's entry after the first two, and `body` calls the kernel with
    ///   the same values.
    /// - Each address among them came from this launch, and the kernel may run with this shape.
    pub unsafe fn run(self, shape: LaunchShape, arguments: &[Argument], body: &(dyn Fn(Thread) + Sync)) -> Result<()> {
        let kernel = self.kernel;
        shape.check(kernel.max_threads()).map_err(|error| self.failed(error))?;
        if shape.blocks() == 0 {
            return Ok(());
        }
        let faults = &self.timeline.faults;
        let launched = match (&self.device.0.backend, &self.timeline.gpu, &faults.flag) {
            (Backend::Cpu(cpu), ..) => {
                let grid = Grid { shape, in_step: matches!(kernel.block, BlockShape::Planned { .. }) };
                cpu.run(grid, body).map(|fault| {
                    let message = fault.map(|fault| format!("kernel `{}` {fault}", kernel.name()));
                    message.into_iter().for_each(|message| faults.record(Error::new(ErrorKind::KernelFault, message)));
                })
            }
            (_, Some(stream), Some(flag)) => {
                let arguments = arguments.iter().filter_map(|argument| argument.0);
                // SAFETY: the caller's duty, and the buffers have been ordered on this stream.
                unsafe { stream.launch(kernel, shape, flag, arguments) }
            }
            _ => unreachable!("a GPU's stream has a queue and a flag"),
        };
        launched.map_err(|error| self.failed(error))
    }

    fn own<'s, T>(&self, name: &str, items: Slice<'s, T>) -> Result<Slice<'s, T>> {
        let (here, there) = (self.device, &items.allocation.device);
        if here.is(there) {
            return Ok(items);
        }
        let mut message = format!("the launch is on {here}, and `{name}` is a buffer of another device, {there}");
        if here.to_string() == there.to_string() {
            message += "; open a device once, and clone it to share it";
        }
        Err(self.failed(Error::new(ErrorKind::WrongDevice, message)))
    }

    fn count_rows(&mut self, name: &'static str, len: usize, row_len: usize) -> Result<()> {
        let rows = len / row_len;
        if !len.is_multiple_of(row_len) {
            let over = len % row_len;
            let cause =
                format!("`{name}` needs whole rows of {row_len} items, and has {len}: {rows} rows and {over} over");
            return Err(self.invalid(cause));
        }
        match *self.rows.get_or_insert((name, rows)) {
            (first, expected) if expected != rows => {
                let needed = expected as u128 * row_len as u128;
                Err(self.invalid(format!(
                    "`{first}` has {expected} rows and `{name}` has {rows}; to match, `{name}` needs {needed} items, not {len}"
                )))
            }
            _ => Ok(()),
        }
    }

    fn invalid(&self, cause: String) -> Error {
        self.failed(Error::new(ErrorKind::InvalidInput, cause))
    }

    fn failed(&self, error: Error) -> Error {
        error.during(format_args!("launch `{}`", self.kernel.name()))
    }
}
