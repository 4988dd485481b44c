//! The other contenders: a device copy, cuFFT and cuFFTDx. They run on their own stream and buffers.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use cudarc::cufft::sys::{self as cufft, cufftType};
use cudarc::cufft::{CudaFft, result::CufftError};
use cudarc::driver::sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
use cudarc::driver::{CudaContext, CudaModule, CudaStream, LaunchConfig, PushKernelArg, result};
use cudarc::nvrtc::Ptx;
use fft_oracle::{Precision, Transform};

use crate::workload::{POINTS, Workload};

/// Room after the peers' rows. cuFFTDx's kernels check no bounds, and their last block may be partly filled.
pub const SLACK_BYTES: usize = 1 << 20;

/// Device addresses.
#[derive(Clone, Copy)]
pub struct Buffers {
    pub input: u64,
    pub output: u64,
    pub filter: u64,
}

/// Queues a peer's work on the peers' stream.
pub type Launch = Box<dyn Fn(Buffers) -> Result<()>>;

pub struct Peers {
    pub stream: Arc<CudaStream>,
    /// Where `peers/cufftdx.cu` is compiled for each size.
    cubins: PathBuf,
}

impl Peers {
    pub fn open(cubins: &Path) -> Result<Self> {
        // SAFETY: it loads NVIDIA's library.
        let present = unsafe { cufft::is_culib_present() };
        ensure!(present, "the benchmarks need cuFFT, and libcufft is not on the library path");
        let context = CudaContext::new(0)?;
        // SAFETY: the peers use one stream. Events would be charged to their time.
        unsafe { context.disable_event_tracking() };
        Ok(Self { stream: context.new_stream()?, cubins: cubins.into() })
    }

    pub fn copy(&self, bytes: usize) -> Launch {
        let stream = self.stream.clone();
        // SAFETY: the race's buffers are both at least this long.
        Box::new(move |at| Ok(unsafe { result::memcpy_dtod_async(at.output, at.input, bytes, stream.cu_stream()) }?))
    }

    pub fn cufft(&self, transform: Transform, workload: &Workload) -> Result<Launch> {
        use cufftType::*;
        let kind = match (workload.precision, transform) {
            (Precision::F32, Transform::R2c) => CUFFT_R2C,
            (Precision::F32, Transform::C2r) => CUFFT_C2R,
            (Precision::F32, _) => CUFFT_C2C,
            (Precision::F64, Transform::R2c) => CUFFT_D2Z,
            (Precision::F64, Transform::C2r) => CUFFT_Z2D,
            (Precision::F64, _) => CUFFT_Z2Z,
        };
        let plan = CudaFft::plan_1d(workload.size as i32, kind, workload.rows() as i32, self.stream.clone())?;
        let sign = if transform == Transform::Inverse { 1 } else { -1 };
        Ok(Box::new(move |Buffers { input, output, .. }| {
            // SAFETY: the race's buffers have the plan's types and rows.
            let status = unsafe {
                match kind {
                    CUFFT_R2C => cufft::cufftExecR2C(plan.handle(), input as _, output as _),
                    CUFFT_C2R => cufft::cufftExecC2R(plan.handle(), input as _, output as _),
                    CUFFT_C2C => cufft::cufftExecC2C(plan.handle(), input as _, output as _, sign),
                    CUFFT_D2Z => cufft::cufftExecD2Z(plan.handle(), input as _, output as _),
                    CUFFT_Z2D => cufft::cufftExecZ2D(plan.handle(), input as _, output as _),
                    CUFFT_Z2Z => cufft::cufftExecZ2Z(plan.handle(), input as _, output as _, sign),
                }
            };
            Ok::<_, CufftError>(status.result()?).context("cuFFT failed")
        }))
    }

    /// Three passes: forward, multiply and inverse.
    pub fn cufft_convolution(&self, workload: &Workload) -> Result<Launch> {
        let [forward, inverse] = [self.cufft(Transform::Forward, workload)?, self.cufft(Transform::Inverse, workload)?];
        let (multiply, stream) = (self.module(workload)?.load_function("multiply")?, self.stream.clone());
        let shape =
            LaunchConfig { grid_dim: ((POINTS / 2 / 256) as u32, 1, 1), block_dim: (256, 1, 1), shared_mem_bytes: 0 };
        Ok(Box::new(move |at| {
            forward(at)?;
            // SAFETY: each thread takes two of the output's points.
            unsafe { stream.launch_builder(&multiply).arg(&at.output).arg(&at.filter).launch(shape) }?;
            inverse(Buffers { input: at.output, ..at })
        }))
    }

    /// Each of the named variants that exists for this size, with its name.
    pub fn cufftdx(
        &self,
        names: impl IntoIterator<Item = String>,
        workload: &Workload,
    ) -> Result<Vec<(String, Launch)>> {
        let module = self.module(workload)?;
        let mut variants = Vec::new();
        for name in names {
            let shape = self.stream.clone_dtoh(&module.get_global(&format!("{name}_shape"), &self.stream)?)?;
            self.stream.synchronize()?;
            let [x, y, shared_mem_bytes] = [0, 1, 2].map(|index| u32::from_le_bytes(shape.as_chunks().0[index]));
            if x == 0 {
                continue;
            }
            let function = module.load_function(&name)?;
            function.set_attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, shared_mem_bytes as i32)?;
            let shape = LaunchConfig {
                grid_dim: ((workload.rows() as u32).div_ceil(y), 1, 1),
                block_dim: (x, y, 1),
                shared_mem_bytes,
            };
            let (stream, repeats) = (self.stream.clone(), workload.repeats);
            let launch = move |at: Buffers| {
                let mut launch = stream.launch_builder(&function);
                // SAFETY: these are the parameters of every variant, and the shape is the one that it published.
                unsafe { launch.arg(&at.input).arg(&at.output).arg(&at.filter).arg(&repeats).launch(shape) }?;
                Ok(())
            };
            variants.push((name, Box::new(launch) as Launch));
        }
        Ok(variants)
    }

    fn module(&self, workload: &Workload) -> Result<Arc<CudaModule>> {
        let real = if workload.precision == Precision::F32 { "float" } else { "double" };
        let file = self.cubins.join(format!("{real}_{}.cubin", workload.size));
        let cubin = std::fs::read(&file)
            .with_context(|| format!("no {}; `cargo xtask gpu-bundle` makes it", file.display()))?;
        Ok(self.stream.context().load_module(Ptx::from_binary(cubin))?)
    }
}
