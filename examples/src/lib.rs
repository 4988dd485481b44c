//! The file handling that the examples share, so that each can be about its kernel.

pub mod output;
pub mod picture;
pub mod wav;
