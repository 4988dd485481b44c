//! A plan's passes as its device runs them.

use fft_passes::{Buffer, Ends, Kernel, Launch, Pass, Slabs, launches};

use super::callback::{Bound, Callbacks};
use super::compiled::{Bytes, Compiled};
use super::interpreted;
use super::stored::PrintedPass;
use crate::backend::Backend;
use crate::cpu::Cpu;
use crate::device::Device;
use crate::error::Result;
use crate::timeline::Timeline;

pub(super) enum Steps {
    Interpreted { steps: Vec<Step>, cpu: Cpu },
    Compiled(Compiled),
}

pub(super) struct Step {
    kernel: Kernel,
    blocks: usize,
    slabs: Slabs,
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
        let steps = passes.zip(kernels).map(|(pass, kernel)| Step { kernel, blocks: pass.blocks, slabs: pass.slabs });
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

    /// # Safety
    /// The buffers are those that the passes were planned for, and have been ordered on the stream. `bound` is their
    /// callbacks.
    pub unsafe fn launch(
        &self,
        timeline: &Timeline,
        buffers: [Bytes; Buffer::COUNT],
        bound: Ends<Option<Bound>>,
    ) -> Result<()> {
        match (self, &timeline.gpu) {
            (Self::Interpreted { steps, cpu }, None) => {
                for Launch { pass, blocks, .. } in launches(steps.iter().map(|step| (step.blocks, step.slabs))) {
                    // SAFETY: the passes stay within the buffers, and give each item that they write one thread.
                    unsafe { interpreted::run(cpu, &steps[pass].kernel, blocks, buffers, bound) }?;
                }
                Ok(())
            }
            // SAFETY: the caller's duty.
            (Self::Compiled(compiled), Some(stream)) => unsafe { compiled.launch(timeline, stream, buffers, bound) },
            _ => unreachable!("the plan and the stream have one device"),
        }
    }
}
