//! A plan's passes as its device runs them.

use fft_passes::{Batch, Buffer, Ends, Grid, Kernel, Launch, Pass, launches};

use super::callback::{Bound, Callbacks};
use super::compiled::Compiled;
use super::interpreted;
use super::stored::PrintedPass;
use crate::backend::Backend;
use crate::bytes::Bytes;
use crate::cpu::Cpu;
use crate::cuda::GpuStream;
use crate::device::Device;
use crate::error::Result;

pub(super) enum Steps {
    Interpreted { steps: Vec<Step>, cpu: Cpu },
    Compiled(Compiled),
}

pub(super) struct Step {
    kernel: Kernel,
    grid: Grid,
}

/// What the passes are launched with.
#[derive(Clone, Copy)]
pub(super) struct Arguments<'a> {
    pub buffers: [Bytes; Buffer::COUNT],
    /// Device memory for [`Steps::counters`].
    pub counters: *mut u8,
    /// Only for kernels that take one.
    pub batch: Option<Batch>,
    pub callbacks: Ends<Option<Bound<'a>>>,
}

impl Steps {
    pub fn new<'a>(
        device: &Device,
        passes: impl Iterator<Item = &'a Pass>,
        kernels: Vec<Kernel>,
        callbacks: Callbacks,
    ) -> Result<Self> {
        let Backend::Cpu(cpu) = &device.0.backend else {
            return Self::compile(device, &PrintedPass::all(passes, &kernels), callbacks);
        };
        let steps = passes.zip(kernels).map(|(pass, kernel)| Step { kernel, grid: pass.grid() });
        Ok(Self::Interpreted { steps: steps.collect(), cpu: cpu.clone() })
    }

    pub fn compile(device: &Device, passes: &[PrintedPass], callbacks: Callbacks) -> Result<Self> {
        let Backend::Cuda(gpu) = &device.0.backend else { unreachable!("only a card compiles") };
        let mut modules = [None; 2];
        for (module, info) in modules.iter_mut().zip(callbacks).filter_map(|(module, info)| Some((module, info?))) {
            gpu.keep_name(info);
            *module = Some(info.ptx().map_err(|error| error.during(format_args!("splice `{}`", info.name())))?);
        }
        let texts = fft_ptx::splice(&Vec::from_iter(passes.iter().map(|pass| &*pass.ptx)), modules)?;
        Ok(Self::Compiled(Compiled::new(gpu, passes, &texts)?))
    }

    /// The number of passes.
    pub fn len(&self) -> usize {
        match self {
            Self::Interpreted { steps, .. } => steps.len(),
            Self::Compiled(compiled) => compiled.passes,
        }
    }

    /// How many `u32`s its persistent kernels count in.
    pub fn counters(&self) -> usize {
        match self {
            Self::Interpreted { .. } => 0,
            Self::Compiled(compiled) => compiled.counters(),
        }
    }

    /// The CPU device has no `stream`.
    ///
    /// # Safety
    /// The arguments are those that the passes were planned for, and their memory has been ordered on the stream.
    pub unsafe fn launch(&self, stream: Option<&GpuStream>, arguments: Arguments) -> Result<()> {
        match (self, stream) {
            (Self::Interpreted { steps, cpu }, None) => {
                let batch = arguments.batch.unwrap_or(Batch::WHOLE);
                for Launch { pass, blocks, .. } in launches(steps.iter().map(|step| step.grid), batch) {
                    // SAFETY: the passes stay within the buffers, and give each item that they write one thread.
                    unsafe { interpreted::run(cpu, &steps[pass].kernel, blocks, arguments) }?;
                }
                Ok(())
            }
            // SAFETY: the caller's duty.
            (Self::Compiled(compiled), Some(stream)) => unsafe { compiled.launch(stream, arguments) },
            _ => unreachable!("the plan and the stream have one device"),
        }
    }
}
