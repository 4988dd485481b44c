//! The host's side of a kernel: devices, buffers, streams and the launcher. Use it through `fft-kernel`.

mod allocation;
mod backend;
mod buffer;
mod cpu;
mod cuda;
mod device;
mod error;
mod fault;
#[cfg(any(feature = "cudarc", feature = "cust"))]
pub mod interop;
mod kernel_info;
mod launch;
mod shape;
mod stream;

pub use buffer::{Buffer, Readable, Slice, SliceMut, Writable};
pub use device::Device;
pub use error::{Error, ErrorKind};
pub use kernel_info::{KernelInfo, Parameter, ParameterKind};
pub use shape::LaunchShape;
pub use stream::{Queue, Stream};

/// What generated code needs.
#[doc(hidden)]
pub mod internal {
    pub use crate::kernel_info::{BlockShape, Declared, Ptx, parameters_fit};
    pub use crate::launch::{Argument, Launch};
}

mod sealed {
    pub trait Sealed {}
}
