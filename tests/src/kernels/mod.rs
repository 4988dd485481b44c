//! Compiled for the host and for the GPU.

pub mod faulty;
pub mod fused;
pub mod hand_written;
pub mod matrix;
pub mod pitfalls;
