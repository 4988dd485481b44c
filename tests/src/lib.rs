//! The kernels under test, compiled once for all test programs.

#![forbid(unsafe_code)]
#![allow(missing_docs)]

pub mod case;
pub mod kernels;
