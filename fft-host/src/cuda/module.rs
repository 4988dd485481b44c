//! One variant of an annotated kernel. It lives as long as its `Gpu`, which outlives its streams' work.

use cudarc::driver::sys;

use super::registers::Usage;
use super::{Function, Gpu, Variant};
use crate::error::{Error, ErrorKind, Result};
use crate::kernel_info::{BlockShape, KernelInfo};
use crate::shape::LaunchShape;

pub(super) struct Module {
    pub variant: Variant,
    function: Function,
    usage: Usage,
}

impl Module {
    pub fn load(gpu: &Gpu, kernel: &'static KernelInfo, variant: &Variant, shape: &LaunchShape) -> Result<Self> {
        let (function, usage) = match kernel.block {
            BlockShape::Planned { .. } => Function::fitted(gpu, kernel.ptx()?, kernel.entry(), variant, shape)?,
            BlockShape::Free(_) => Function::load(gpu, kernel.ptx()?, kernel.entry(), shape)?,
        };
        Ok(Self { variant: variant.clone(), function, usage })
    }

    pub fn function(&self, shape: &LaunchShape) -> Result<(sys::CUfunction, Usage)> {
        let (threads, most) = (shape.block_threads(), self.function.max_threads);
        if threads <= most {
            return Ok((self.function.handle, self.usage));
        }
        let fix = format!("write `#[gpu_kernel(max_threads = {threads})]`, so that it is compiled to use fewer");
        Err(Error::new(
            ErrorKind::Unsupported,
            format!("the block has {threads} threads, and its registers allow {most}; {fix}"),
        ))
    }
}
