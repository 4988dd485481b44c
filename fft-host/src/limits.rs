//! What a device's kernels may ask for. Launches and plans read it here, on a card and on the CPU alike.
//!
//! The checks come before the driver's, which would only say "invalid argument".

use std::fmt;

use fft_target::Hardware;
use fft_target::hardware::{CLUSTER_SM, LARGEST, OLDEST_SM};

use crate::error::{Error, ErrorKind, Result};
use crate::kernel_info::{BlockShape, KernelInfo};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Limits {
    pub hardware: Hardware,
    /// Whether the device acts as another architecture, so that `hardware` is not its own.
    pub acted: bool,
}

/// The least card of an architecture.
pub(crate) fn architecture(sm: usize) -> Result<Hardware> {
    Hardware::of_architecture(sm).ok_or_else(|| {
        let cause = format!("there is no sm_{sm} that runs kernels; give one from {OLDEST_SM} up, such as 86 or 120");
        Error::new(ErrorKind::Unsupported, cause)
    })
}

impl Limits {
    /// The CPU device has the largest card's limits, so that both give the same bits.
    pub const OF_CPU: Self = Self { hardware: LARGEST, acted: false };

    pub fn acting_as(sm: usize) -> Result<Self> {
        Ok(Self { hardware: architecture(sm)?, acted: true })
    }

    /// The limits of `sm`, if a card with these limits has all of that.
    pub fn lowered_to(self, sm: usize) -> Result<Self> {
        let own = self.hardware;
        let lowered = architecture(sm)?;
        let resources = [
            ("bytes of shared memory a block", lowered.shared_bytes, own.shared_bytes),
            ("blocks in a cluster", lowered.cluster_blocks, own.cluster_blocks),
            ("bytes of L2 cache", lowered.cache_bytes, own.cache_bytes),
        ];
        match resources.into_iter().find(|(_, needed, there)| needed > there) {
            None => Self::acting_as(sm),
            Some((what, needed, there)) => Err(Error::new(
                ErrorKind::Unsupported,
                format!("sm_{sm} has {needed} {what}, and the card has {there}"),
            )),
        }
    }

    /// What a device's name gains by acting, such as `:sm75`.
    pub fn name_suffix(self) -> String {
        if self.acted { format!(":sm{}", self.hardware.sm) } else { String::new() }
    }

    /// Refuses a kernel whose blocks, each with `shared_bytes`, cannot run on `device`.
    pub fn check(&self, kernel: &KernelInfo, shared_bytes: usize, device: &dyn fmt::Display) -> Result<()> {
        let Hardware { sm, shared_bytes: there, cluster_blocks, .. } = self.hardware;
        let blocks = kernel.cluster();
        let cause = if blocks > 1 && sm < CLUSTER_SM {
            format!(
                "a row takes a cluster of {blocks} blocks, which needs sm_{CLUSTER_SM} or later, and {device} is sm_{sm}"
            )
        } else if blocks > cluster_blocks {
            format!("a row takes a cluster of {blocks} blocks, and {device} has room for only {cluster_blocks}")
        } else if shared_bytes > there {
            let fix = match kernel.block() {
                BlockShape::Planned { .. } => {
                    format!("state `sm = {sm}` in its attribute, so that it is planned to fit")
                }
                BlockShape::Free(_) => format!("ask for less; `sm = {sm}` makes a description fit"),
            };
            format!("it needs {shared_bytes} bytes of shared memory a block, and {device} has {there}; {fix}")
        } else {
            return Ok(());
        };
        Err(Error::new(ErrorKind::Unsupported, cause))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel_info::Ptx;

    fn limits(sm: usize) -> Limits {
        Limits::acting_as(sm).unwrap()
    }

    fn refusal(limits: Limits, shared_bytes: usize, cluster: usize) -> Option<String> {
        let block = BlockShape::Planned {
            group: 1,
            row_lens: [1; 2],
            threads: 512,
            rows: 1,
            shared_bytes,
            cluster,
            across: &[],
            in_parts: &[],
            independent: None,
        };
        let kernel = crate::kernel_info::kernel_info("wide", "", &[], block, Ptx::Missing(""));
        limits.check(&kernel, shared_bytes, &"the card").err().map(|error| error.to_string())
    }

    #[test]
    fn a_card_acts_only_as_one_that_has_no_more() {
        assert!([75, 80, 86, 89, 90, 120].into_iter().all(|sm| limits(90).lowered_to(sm) == Ok(limits(sm))));
        let refusal = |card, sm| limits(card).lowered_to(sm).unwrap_err().to_string();
        assert_eq!(refusal(89, 80), "sm_80 has 166912 bytes of shared memory a block, and the card has 101376");
        assert_eq!(refusal(89, 120), "sm_120 has 8 blocks in a cluster, and the card has 1");
        assert!(refusal(86, 89).contains("L2 cache"));
    }

    #[test]
    fn a_card_without_clusters_is_told_what_it_lacks() {
        assert_eq!(
            refusal(limits(80), 0, 4).unwrap(),
            "a row takes a cluster of 4 blocks, which needs sm_90 or later, and the card is sm_80"
        );
        assert_eq!(refusal(limits(80), 0, 1), None);
        assert_eq!(refusal(limits(90), 0, 8), None);
    }

    #[test]
    fn a_slice_of_a_card_takes_the_clusters_that_it_has_room_for() {
        let slice = Limits { hardware: Hardware { cluster_blocks: 4, ..LARGEST }, acted: false };
        assert_eq!(refusal(slice, 0, 4), None);
        assert_eq!(
            refusal(slice, 0, 8).unwrap(),
            "a row takes a cluster of 8 blocks, and the card has room for only 4"
        );
        assert!(!slice.hardware.has_clusters());
    }

    #[test]
    fn too_much_shared_memory_is_refused_with_both_sizes() {
        assert_eq!(
            refusal(limits(89), 131_584, 1).unwrap(),
            "it needs 131584 bytes of shared memory a block, and the card has 101376; state `sm = 89` in its attribute, so that it is planned to fit"
        );
        assert_eq!(refusal(limits(80), 131_584, 1), None);
    }
}
