//! One variant of an annotated kernel. It lives as long as its `Gpu`, which outlives its streams' work.

use fft_device::internal::{PAIRS_CONSTANT, PREFETCH_CONSTANT, Seating, TENSOR_CONSTANT};

use super::function::{Function, FunctionHandle, Loader};
use super::registers::Usage;
use super::variant::Variant;
use crate::error::{Error, ErrorKind, Result};
use crate::kernel_info::{BlockShape, KernelInfo, ParameterKind};
use crate::shape::LaunchShape;

pub(super) struct Module {
    pub variant: Variant,
    function: Function,
    usage: Usage,
}

impl Module {
    pub fn load(loader: Loader, kernel: &'static KernelInfo, variant: &Variant, shape: &LaunchShape) -> Result<Self> {
        let (function, usage) = match kernel.block() {
            BlockShape::Planned { .. } => {
                let mut variant = variant.clone();
                // Each sharer prefetches for its own run of rows.
                let ahead = prefetch_distance(loader, kernel).unwrap_or(0) / variant.sharers.max(1);
                variant.features.push((PREFETCH_CONSTANT, ahead as u32));
                variant.features.push((Seating::SHARERS_CONSTANT, variant.sharers as u32));
                variant.features.push((PAIRS_CONSTANT, u32::from(!variant.has_odd_start)));
                // Such a block leaves little L1 for a table of the user's, such as a filter.
                variant.uncached_stores =
                    shape.shared_bytes >= 128 << 10 && variant.across.is_none() && has(kernel, ParameterKind::Buffer);
                let hardware = loader.card.limits.hardware;
                if let products @ 1.. = kernel.tensor_products(hardware) {
                    variant.features.push((TENSOR_CONSTANT, products));
                }
                Function::fitted(loader, kernel.ptx()?, kernel.entry(), &variant, shape)?
            }
            BlockShape::Free(_) => Function::load(loader, kernel.ptx()?, kernel.entry(), shape)?,
        };
        Ok(Self { variant: variant.clone(), function, usage })
    }

    pub fn function(&self, shape: &LaunchShape) -> Result<(FunctionHandle, Usage)> {
        let Function { handle, max_threads, max_shared_bytes, .. } = &self.function;
        let threads = shape.block_threads();
        let cause = if threads > *max_threads {
            let fix = format!("write `#[gpu_kernel(max_threads = {threads})]`, so that it is compiled to use fewer");
            format!("the block has {threads} threads, and its registers allow {max_threads}; {fix}")
        } else if shape.shared_bytes > *max_shared_bytes {
            let asked = shape.shared_bytes;
            format!("it asks for {asked} bytes of shared memory a block, and its own code leaves {max_shared_bytes}")
        } else {
            return Ok((*handle, self.usage));
        };
        Err(Error::new(ErrorKind::Unsupported, cause))
    }
}

/// The inputs share the cache. In a kernel that loops over runs of rows, a later row is no later block's.
fn prefetch_distance(loader: Loader, kernel: &KernelInfo) -> Option<usize> {
    let rows = kernel.parameters().into_iter().filter(|parameter| matches!(parameter.kind, ParameterKind::Rows(_)));
    let inputs = rows.count().max(2) - 1;
    loader
        .card
        .limits
        .hardware
        .prefetch_distance()
        .filter(|_| !has(kernel, ParameterKind::Schedule))
        .map(|bytes| bytes / inputs)
}

fn has(kernel: &KernelInfo, kind: ParameterKind) -> bool {
    kernel.parameters().iter().any(|parameter| parameter.kind == kind)
}
