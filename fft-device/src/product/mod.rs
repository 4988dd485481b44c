//! Matrix products: across a group's rows, and along one row.
//!
//! Each has a way by fused multiply-adds, which works everywhere, and one on tensor cores for a group.

mod factors;
mod mix;
mod project;
mod staging;
mod tiling;
mod weight;

pub use weight::Weight;
