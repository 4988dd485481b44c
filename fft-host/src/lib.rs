//! The host's side of a kernel: devices, buffers, streams, the launcher and run-time plans. Use it through `fft-kernel`.

mod allocation;
mod backend;
mod buffer;
mod bytes;
mod communicator;
mod cpu;
mod cuda;
mod device;
mod edges;
mod error;
mod event;
mod export;
mod fault;
mod foreign;
#[cfg(any(feature = "cudarc", feature = "cust"))]
pub mod interop;
mod kernel_info;
mod launch;
mod limits;
mod list;
mod pinned;
mod plan;
mod ptx;
mod row_arguments;
mod scratch;
mod shape;
mod stream;
mod tiles;
mod timeline;
mod view;
mod work;
mod workers;

pub use buffer::{Buffer, Readable, Slice, SliceMut, Writable};
pub use communicator::{Communicator, Ranks};
pub use device::Device;
pub use edges::Edges;
pub use error::{Error, ErrorKind};
pub use event::Event;
pub use fft_passes::{Convolution, Distributed, Extent, Transform};
pub use fft_target::Norm;
pub use kernel_info::{KernelInfo, Parameter, ParameterKind};
pub use list::ListBuffer;
pub use pinned::Pinned;
pub use plan::{
    ArgumentsOf, CallbackArguments, Candidate, Database, DistributedPlan, DistributedRoundTrip, PassShape, Plan,
    PlanEnd, PlanItem, Planner, Progress, RoundTrip,
};
pub use row_arguments::{ReadableRows, WritableRows};
pub use shape::LaunchShape;
pub use stream::{Queue, Stream};
pub use view::{View, Viewed};

/// What generated code and the project's other crates need. It changes without notice.
#[doc(hidden)]
pub mod internal {
    pub use crate::communicator::{refuse, without_peers};
    pub use crate::export::{
        Binds, Exported, Exporter, NotExportable, Operand, Request, describe_exports, launch_export,
    };
    pub use crate::foreign::ForeignDevice;
    pub use crate::kernel_info::{
        Across, BlockShape, Declared, InParts, Independent, Ptx, kernel_info, parameters_fit,
    };
    pub use crate::launch::{Argument, Launch, Pass, RowParameter, tiling};
    pub use crate::plan::{
        EptChoice, ForeignBuffers, ForeignPlan, Pointers, UntypedDistributedPlan, UntypedPlan, UntypedPlanner, add_job,
        callback_arguments, candidates,
    };
    pub use crate::row_arguments::{Lent, lent_slice};
}

mod sealed {
    pub trait Sealed {}

    /// An argument that no other crate can make, so that none can call a method of a public trait that takes it.
    #[derive(Clone, Copy)]
    pub struct Private;
}
