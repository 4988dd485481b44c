//! The small compiler behind `#[fft_kernel]`: settings → [`Config`] → [`Plan`] → [`Program`].
//!
//! The modules follow that flow: `options` → `planning` → `arithmetic` → `lower`.
//!
//! Every FFT algorithm and every rule about options lives here, once. This crate is an implementation
//! detail of `fft-kernel`, and its interface changes without notice.

#![forbid(unsafe_code)]

mod arithmetic;
mod factors;
mod index;
pub mod interpret;
mod lower;
mod options;
mod planning;
pub mod program;

pub use arithmetic::roots::{reciprocal_root, root};
pub use arithmetic::rounding::round;
pub use fft_target::{Dir, Exec, Layout, Norm, Precision, RealMode, Ty};
pub use index::Index;
pub use options::bounds::LaunchBounds;
pub use options::config::{Body, Config, Variation};
pub use options::diagnosis::{Edit, Error, Fix, Site};
pub use options::settings::{Setting, Value};
pub use planning::across::Across;
pub use planning::block::{BlockPlan, BlockTransform};
pub use planning::builder::{ConfigBuilder, Sharing};
pub use planning::cluster::Cluster;
pub use planning::independent::Independent;
pub use planning::plan::{Axis, Plan, Scope};
pub use planning::recipe::{Algorithm, is_direct};
pub use planning::several::Clash;
pub use planning::sizes::exec_for;
pub use program::Program;
