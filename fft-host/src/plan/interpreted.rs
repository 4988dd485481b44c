//! Runs a pass on the CPU device's cores.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, Location, catch_unwind};
use std::sync::OnceLock;

use bytemuck::cast;
use fft_device::internal::Words;
use fft_device::target::{Access, Scope};
use fft_device::{bf16, f16};
use fft_passes::interpret::{Buffers, Interpreter, Observer};
use fft_passes::{Barrier, Batch, Buffer, End, Ends, Half, Kernel, Precision};
use fft_target::hardware::WARP_THREADS;

use super::callback::Bound;
use super::steps::Arguments;
use crate::cpu::{Checker, Cpu, panic_message};
use crate::error::{Error, ErrorKind, Result};
use crate::workers::Tickets;

/// It checks each index, and that a pass writes only what it may.
struct Checked<'a> {
    buffers: [*mut [u8]; Buffer::COUNT],
    kernel: &'a Kernel,
    callbacks: Ends<Option<Bound<'a>>>,
}

// SAFETY: no two blocks of a pass use an item that either writes, and nothing reads the callbacks' `arguments` or
// their report's `flag`.
unsafe impl Sync for Checked<'_> {}

/// After a callback's first panic, which goes to its report, no callback runs.
///
/// # Safety
/// The buffers are host memory, aligned for their reals, that nothing else is writing.
pub(super) unsafe fn run(
    cpu: &Cpu,
    kernel: &Kernel,
    blocks: Range<usize>,
    Arguments { buffers, batch, callbacks, .. }: Arguments,
) -> Result<()> {
    let buffers = Checked { buffers, kernel, callbacks };
    let names =
        Vec::from_iter(callbacks.into_iter().flatten().map(|bound| format!("callback `{}`", bound.info.name())));
    let first = blocks.start / kernel.cluster;
    let clusters = Tickets::new(blocks.len() / kernel.cluster);
    let work = || {
        let mut interpreter = Interpreter::new(kernel, batch.unwrap_or(Batch::WHOLE));
        let warps = kernel.threads.div_ceil(WARP_THREADS);
        let checker = || Checker::new(kernel.cluster * kernel.shared_bytes, kernel.cluster * warps, kernel.threads);
        let mut checker = cpu.checking.then(checker);
        for cluster in &clusters {
            checker.iter_mut().for_each(Checker::start_block);
            interpreter.run(first + cluster, &buffers, checker.as_mut());
        }
    };
    let failure = OnceLock::new();
    clusters.share(&|| {
        if names.is_empty() {
            work();
        } else if let Err(error) = cpu.on_kernel_stack(&names.join(" or "), work) {
            let _ = failure.set(error);
        }
    });
    failure.into_inner().map_or(Ok(()), Err)
}

impl Checked<'_> {
    #[inline]
    fn real<R>(&self, buffer: Buffer, index: usize) -> *mut R {
        let bytes = self.buffers[buffer as usize];
        assert!(index < bytes.len() / size_of::<R>(), "real {index} is outside {buffer:?}");
        bytes.cast::<R>().wrapping_add(index)
    }
}

impl Buffers for Checked<'_> {
    fn callback(&self, end: End, at: &[usize], value: [f64; 2]) -> [f64; 2] {
        let Some(bound) = self.callbacks[end].filter(|bound| bound.report.fault.get().is_none()) else {
            return value;
        };
        let double = self.kernel.precision == Precision::F64;
        let item: Words = if double { cast(value) } else { [cast(value.map(|part| part as f32)), 0] };
        let result = catch_unwind(AssertUnwindSafe(|| (bound.body)(at, item))).unwrap_or_else(|panic| {
            let message = format!("callback `{}` panicked at {at:?}: {}", bound.info.name(), panic_message(&*panic));
            let _ = bound.report.fault.set(Error::new(ErrorKind::KernelFault, message));
            item
        });
        if double { cast(result) } else { cast::<u64, [f32; 2]>(result[0]).map(f64::from) }
    }

    #[inline]
    fn read(&self, buffer: Buffer, index: usize) -> f64 {
        // SAFETY: the real lies in the buffer.
        unsafe {
            match (self.kernel.half(buffer), self.kernel.precision) {
                (Some(Half::F16), _) => self.real::<f16>(buffer, index).read().into(),
                (Some(Half::Bf16), _) => self.real::<bf16>(buffer, index).read().into(),
                (None, Precision::F64) => self.real::<f64>(buffer, index).read(),
                _ => self.real::<f32>(buffer, index).read().into(),
            }
        }
    }

    #[inline]
    fn write(&self, buffer: Buffer, index: usize, value: f64) {
        assert!(!matches!(buffer, Buffer::Input | Buffer::Tables), "a pass writes {buffer:?}");
        // SAFETY: the real lies in the buffer, which may be written.
        unsafe {
            match (self.kernel.half(buffer), self.kernel.precision) {
                (Some(Half::F16), _) => self.real::<f16>(buffer, index).write(f16::from_f32(value as f32)),
                (Some(Half::Bf16), _) => self.real::<bf16>(buffer, index).write(bf16::from_f32(value as f32)),
                (None, Precision::F64) => self.real::<f64>(buffer, index).write(value),
                _ => self.real::<f32>(buffer, index).write(value as f32),
            }
        }
    }
}

impl Observer for Checker {
    fn barrier(&mut self, barrier: Barrier) {
        self.pass_all(match barrier {
            Barrier::Warp => Scope::Warp,
            Barrier::Block | Barrier::Arrive => Scope::Block,
            Barrier::Wait | Barrier::Cluster => Scope::Cluster,
        });
    }

    /// No code of the user's touches shared memory here, so a fault is the generator's.
    fn access(&mut self, thread: usize, bytes: Range<usize>, writes: bool) {
        let access = if writes { Access::Write } else { Access::Read };
        // A block that is not whole warps is alone in its cluster.
        assert!(self.allows(thread, thread / WARP_THREADS, access, bytes, Location::caller()), "{}", self.fault);
    }
}
