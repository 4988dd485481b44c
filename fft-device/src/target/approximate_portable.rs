//! Where there is no special function unit, the accurate functions stand in.

pub use crate::math::{cos, exp2, log2, sin, sqrt, sqrt as root_in_range};
