//! Every Rust block in `docs`, compiled, and run on the CPU device. build.rs gathers them.
#![allow(unused, clippy::missing_safety_doc, clippy::undocumented_unsafe_blocks, reason = "they are excerpts")]

include!(concat!(env!("OUT_DIR"), "/docs.rs"));
