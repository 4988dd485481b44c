//! An FFT inside your own GPU kernel.
//!
//! [`macro@fft_kernel`] turns a function into a kernel with a launcher. Your code runs before and after the
//! transform, and the row never leaves registers and shared memory.
//!
//! ```
//! // src/kernels.rs, which build.rs hands to `fft_build::kernels`
//! mod kernels {
//!     use fft_kernel::prelude::*;
//!
//!     #[fft_kernel(size = 512, ty = c2r, dir = inverse, ept = 8)]
//!     pub fn synthesize(fft: Fft, bins: Input<Complex<f32>>, gain: f32, out: Output<f32>) {
//!         let spectrum = fft.load(bins).map(|_k, z| z * gain);
//!         fft.store(out, fft.inverse(spectrum));
//!     }
//! }
//!
//! use fft_kernel::{Complex, Device};
//!
//! fn main() -> Result<(), fft_kernel::Error> {
//!     let device = Device::cpu(); // or Device::best()?
//!     let bins = device.upload(&vec![Complex::new(1.0_f32, 0.0); 10 * 257])?;
//!     let mut out = device.zeros::<f32>(10 * 512)?;
//!     kernels::synthesize::launch(&device, &bins, 0.5, &mut out)?;
//!     assert_eq!(out.download()?[0], 256.0);
//!     Ok(())
//! }
//! ```

#![no_std]

pub use fft_device::{
    Bins, BlockFft, Complex, Description, DeviceCopy, Drawn, Fft, Forward, Fragment, Group, Histogram, InOut, Input,
    Inverse, Items, List, Numbering, Output, OutputRow, Outputs, OverlapAdd, Points, Random, Real, Row, Sample, Shape,
    Shared, Sum, Thread, ThreadFft, Weight, Window, bf16, f16, kernel_println, math, options,
};
#[cfg(all(not(target_arch = "nvptx64"), any(feature = "cudarc", feature = "cust")))]
pub use fft_host::interop;
#[cfg(not(target_arch = "nvptx64"))]
pub use fft_host::{
    ArgumentsOf, Buffer, CallbackArguments, Candidate, Communicator, Convolution, Database, Device, Distributed,
    DistributedPlan, DistributedRoundTrip, Edges, Error, ErrorKind, Event, Extent, KernelInfo, LaunchShape, ListBuffer,
    Norm, Parameter, ParameterKind, PassShape, Pinned, Plan, PlanEnd, PlanItem, Planner, Progress, Queue, Ranks,
    Readable, ReadableRows, RoundTrip, Slice, SliceMut, Stream, Transform, View, Viewed, Writable, WritableRows,
};
pub use fft_macros::{fft_callback, fft_kernel, gpu_kernel};

/// Lets Python call these kernels, through `fft_kernel.load` on the library. Write it once, in a crate whose `crate-type` has
/// `"cdylib"`.
///
/// ```
/// mod kernels {
///     use fft_kernel::prelude::*;
///
///     #[fft_kernel(size = 256, ty = r2c)]
///     pub fn power(fft: Fft, x: Input<f32>, y: Output<f32>) {
///         fft.store(y, fft.forward(fft.load(x)).map(|_, z| z.norm_sqr()));
///     }
/// }
///
/// fft_kernel::export!(kernels::power);
/// # fn main() {}
/// ```
#[macro_export]
macro_rules! export {
    ($($($segment:ident)::+),+ $(,)?) => {
        #[cfg(not(target_arch = "nvptx64"))]
        const _: () = {
            const __EXPORTS: &[$crate::__private::Exported] =
                &[$(|exporter| $($segment)::+::__export(exporter, exporter)),+];

            #[unsafe(no_mangle)]
            extern "C" fn fft_kernel_exports_1() -> *const ::core::ffi::c_char {
                static TEXT: ::std::sync::OnceLock<::std::ffi::CString> = ::std::sync::OnceLock::new();
                TEXT.get_or_init(|| $crate::__private::describe_exports(__EXPORTS)).as_ptr()
            }

            #[unsafe(no_mangle)]
            unsafe extern "C" fn fft_kernel_launch_1(request: &$crate::__private::Request) -> ::core::ffi::c_int {
                // SAFETY: the caller's duty.
                unsafe { $crate::__private::launch_export(__EXPORTS, request) }
            }
        };
    };
}

/// What a file of kernels needs.
pub mod prelude {
    pub use crate::math::{self, ComplexMath as _, RealMath as _};
    pub use crate::{
        Bins, BlockFft, Complex, Description, Fft, Forward, Fragment, Group, Histogram, InOut, Input, Inverse, Items,
        List, Numbering, Output, Outputs, OverlapAdd, Points, Random, Real, Row, Shape, Shared, Sum, Thread, ThreadFft,
        Window, bf16, f16, fft_callback, fft_kernel, gpu_kernel, kernel_println,
    };
}

/// What generated code needs. It changes without notice.
#[doc(hidden)]
pub mod __private {
    pub use fft_device::internal::*;
    pub use fft_device::target::Thread;
    #[cfg(not(target_arch = "nvptx64"))]
    pub use fft_host::internal::*;
}
