//! Compiled for the host and for the GPU.

pub mod along;
pub mod bodies;
pub mod branches;
pub mod callbacks;
pub mod clusters;
pub mod collectives;
pub mod ept_lists;
pub mod faulty;
pub mod fused;
pub mod groups;
pub mod half;
pub mod hand_written;
pub mod maths;
pub mod matrix;
pub mod outputs;
pub mod pitfalls;
pub mod products;
pub mod several;
pub mod shared_tables;
pub mod short_rows;
pub mod tiles;
pub mod totals;
pub mod views;
