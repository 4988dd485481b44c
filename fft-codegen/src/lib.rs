//! The small compiler behind `#[fft_kernel]`: settings → [`Config`] → [`Plan`] → [`Program`].
//!
//! Every FFT algorithm and every rule about options lives here, once. This crate is an implementation
//! detail of `fft-kernel`, and its interface changes without notice.

#![forbid(unsafe_code)]

mod butterfly;
mod config;
mod defaults;
mod digits;
mod graph;
mod index;
pub mod interpret;
mod layout;
mod lower;
mod options;
mod plan;
pub mod program;
mod real;
mod roots;

pub use config::Config;
pub use index::Index;
pub use options::{Dir, Error, Kind, Norm, Precision, RealMode, Setting, Site, Value};
pub use plan::{Plan, Scope};
pub use program::Program;
