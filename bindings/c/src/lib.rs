//! fft-kernel's run-time plans for C, C++ and Fortran. The header is generated from the comments here.

mod description;
mod distributed;
mod plan;
mod status;

pub use description::*;
pub use distributed::*;
pub use plan::*;
pub use status::*;
