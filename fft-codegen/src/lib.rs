//! The small compiler behind `#[fft_kernel]`: settings → [`Config`] → [`Plan`] → [`Program`].
//!
//! Every FFT algorithm and every rule about options lives here, once. This crate is an implementation
//! detail of `fft-kernel`, and its interface changes without notice.

#![forbid(unsafe_code)]

mod bounds;
mod butterfly;
mod chirp;
mod config;
mod defaults;
mod diagnosis;
mod digits;
mod factors;
mod fit;
mod graph;
mod hardware;
mod index;
pub mod interpret;
mod layout;
mod lower;
mod mixed;
mod options;
mod plan;
pub mod program;
mod reader;
mod real;
mod recipe;
mod roots;
mod schedule;
mod spelling;

pub use bounds::LaunchBounds;
pub use config::Config;
pub use diagnosis::{Edit, Error, Fix, Site};
pub use index::Index;
pub use options::{Dir, Exec, Kind, Layout, Norm, Precision, RealMode, Setting, Value};
pub use plan::{Plan, Scope};
pub use program::Program;
