//! The compiler behind run-time plans. It flows one way:
//!
//! | Module | Makes |
//! |---|---|
//! | `describe` | a [`Job`]: what the user asked for, checked |
//! | `distribute` | for a job on several devices, a [`RankSchedule`]: each rank's own jobs, and the exchanges between them |
//! | `choose` | a [`Schedule`] from a job, a card's hardware and [`Choices`]; it is plain data, and holds no code |
//! | `emit` | a [`Kernel`] for each of the schedule's passes |
//! | `ir` | the kernels' form, with a verifier, a text dump and an interpreter |
//! | `print` | a kernel's PTX |
//!
//! This crate is an implementation detail of `fft-kernel`. But for what that re-exports, its interface changes without
//! notice.

#![forbid(unsafe_code)]

mod choose;
mod describe;
mod distribute;
mod emit;
mod error;
mod ir;
pub mod print;
mod schedule;

pub use choose::Scheduler;
pub use describe::batch::{Batch, Batching};
pub use describe::convolution::{Convolution, Extent};
pub use describe::ends::{BufferNeeds, Ends, Format, Half, Item};
pub use describe::job::{Job, Work};
pub use describe::round_trip::RoundTrip;
pub use describe::transform::Transform;
pub use distribute::{Area, Distributed, Piece, RankSchedule, Spot, Stage, Step, Task};
pub use emit::Kernels;
pub use error::{Error, Limit};
pub use fft_ptx::End;
pub use fft_target::{Hardware, Norm, Precision};
pub use ir::interpret;
pub use ir::kernel::{Barrier, Buffer, Kernel};
pub use schedule::choices::{Choice, Choices, Decision};
pub use schedule::launches::{Grid, Launch, Link, Slabs, launches};
pub use schedule::{Pass, Phase, Route, Schedule};
