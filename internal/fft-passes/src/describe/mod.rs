//! What a user may ask a plan for, and the checks that need no planning.

pub(crate) mod batch;
pub(crate) mod convolution;
pub(crate) mod ends;
pub(crate) mod job;
pub(crate) mod part;
pub(crate) mod round_trip;
pub(crate) mod shapes;
pub(crate) mod transform;
