//! What tells one launch of a kernel from another, to the driver's compiler.

use std::borrow::Cow;

use fft_ptx::{Hole, LaunchBounds, Specialization};

use super::card::Card;
use crate::error::{Error, ErrorKind, Result};
use crate::kernel_info::Across;

/// The first driver that takes PTX 8.6 is that of CUDA 12.7.
const DRIVER_FOR_RESTRICTED_FENCES: usize = 12_070;

/// What a launch changes in the PTX. Each is compiled once.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Variant {
    pub across: Option<Across>,
    /// The blocks across columns that start together in a cluster, because they write parts of the same sectors.
    pub neighbours: Option<usize>,
    /// Each view's launch constant, and its value.
    pub features: Vec<(usize, u32)>,
    /// The blocks that run together because they read the same part of a table, or zero for the plain order.
    pub sharers: usize,
    /// Whether a buffer of rows starts where two of its items cannot move as one.
    pub has_odd_start: bool,
    /// Whether stores take no room in L1.
    pub uncached_stores: bool,
    /// Whether its launch overlaps the end of the kernel before it, for which it then waits.
    pub starts_early: bool,
}

impl Variant {
    /// `cap` replaces the plan's cap on a thread's registers.
    pub fn apply<'a>(
        &self,
        card: &Card,
        ptx: &'a str,
        block_threads: usize,
        cap: Option<usize>,
    ) -> Result<Cow<'a, str>> {
        let seating = self.across.iter().flat_map(|block| [(0, block.rows as u32), (1, block.pitch as u32)]);
        let registers = cap.or(self.across.and_then(|block| block.max_registers));
        let specialization = Specialization {
            constants: seating.chain(self.features.iter().copied()).collect(),
            bounds: (self.across.is_some() || cap.is_some()).then_some(LaunchBounds {
                threads: block_threads,
                registers,
                cluster: self.neighbours,
            }),
            widens_barriers: self.across.is_some(),
            uncached_stores: self.uncached_stores,
            starts_early: self.starts_early,
            sm: fft_ptx::has_optional_instructions(ptx).then_some(card.limits.hardware.sm),
            restricts_fences: card.driver_version >= DRIVER_FOR_RESTRICTED_FENCES && Hole::ClusterArrival.is_in(ptx),
        };
        Ok(specialization.apply(ptx)?)
    }
}

impl From<fft_ptx::Error> for Error {
    fn from(error: fft_ptx::Error) -> Self {
        Self::new(ErrorKind::Unsupported, error.to_string())
    }
}
