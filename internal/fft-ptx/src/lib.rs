//! All reading and changing of PTX. It is an implementation detail of fft-kernel.
//!
//! Text is parsed into statements, changed at named [`Hole`]s, and printed under the header that its instructions
//! need. Whatever is expected and not found is an [`Error`], since a change that is quietly left out gives a kernel
//! that runs and is wrong.
//!
//! | When | What |
//! |---|---|
//! | in build.rs | [`split`] makes a module of each kernel in rustc's output, and [`handoff`] takes it to the macro |
//! | at a kernel's first launch | a [`Specialization`] fits it to the launch |
//! | when a plan is made | [`splice`] copies callbacks into its passes |

#![forbid(unsafe_code)]

mod divergence;
mod division;
mod error;
mod flow;
mod gather;
pub mod handoff;
mod header;
mod hole;
mod kernel;
mod module;
mod negation;
mod parse;
mod persistent;
mod remainder;
mod specialize;
mod splice;
mod stack;
mod statement;
mod unset;

pub use division::{quotient, remainder};
pub use error::Error;
pub use gather::gathered_bytes;
pub use hole::{End, Hole, has_optional_instructions, optional};
pub use kernel::{Kernel, Refusal, may_panic, rows_are_independent, split};
pub use parse::{cluster_blocks, with_header};
pub use persistent::{Member, Persistent};
pub use remainder::has_inexact_remainder;
pub use specialize::{LaunchBounds, Specialization};
pub use splice::splice;
pub use stack::has_unbounded_stack;
