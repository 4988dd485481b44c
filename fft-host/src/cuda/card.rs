//! A card's limits, checked here because the driver would only say "invalid argument".

use std::fmt;

use fft_passes::Target;

use crate::error::{Error, ErrorKind, Result};
use crate::kernel_info::{BlockShape, KernelInfo};

const OLDEST_SM: usize = 75;
const CLUSTER_SM: usize = 90;

pub(crate) struct Card {
    pub ordinal: usize,
    pub name: String,
    pub sm: usize,
    pub multiprocessors: usize,
    /// The most shared memory that a block may ask for.
    pub shared_bytes: usize,
    /// Its L2 cache.
    pub cache_bytes: usize,
}

impl Card {
    pub fn check_architecture(&self) -> Result<()> {
        if self.sm >= OLDEST_SM {
            return Ok(());
        }
        let cause = format!("kernels need sm_{OLDEST_SM} or later, and {} is sm_{}", self.name, self.sm);
        Err(Error::new(ErrorKind::Unsupported, cause))
    }

    fn has_clusters(&self) -> bool {
        self.sm >= CLUSTER_SM
    }

    /// What a plan may ask of it.
    pub fn target(&self) -> Target {
        Target { shared_bytes: self.shared_bytes, clusters: self.has_clusters(), cache_bytes: self.cache_bytes }
    }

    pub fn check_clusters(&self, kernel: &KernelInfo) -> Result<()> {
        let (blocks, sm) = (kernel.cluster(), self.sm);
        if blocks == 1 || self.has_clusters() {
            return Ok(());
        }
        let cause = format!(
            "a row takes a cluster of {blocks} blocks, which needs sm_{CLUSTER_SM} or later, and {self} is sm_{sm}"
        );
        Err(Error::new(ErrorKind::Unsupported, cause))
    }

    pub fn check_shared_bytes(&self, kernel: &KernelInfo, needed: usize) -> Result<()> {
        let there = self.shared_bytes;
        if needed <= there {
            return Ok(());
        }
        let fix = match kernel.block {
            BlockShape::Planned { .. } => {
                format!("state `sm = {}` in its attribute, so that it is planned to fit", self.sm)
            }
            BlockShape::Free(_) => format!("ask for less; `sm = {}` makes a description fit", self.sm),
        };
        let cause = format!("it needs {needed} bytes of shared memory a block, and {self} has {there}; {fix}");
        Err(Error::new(ErrorKind::Unsupported, cause))
    }
}

impl fmt::Display for Card {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cuda:{} ({})", self.ordinal, self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel_info::Ptx;

    fn card(name: &str, sm: usize, shared_kib: usize) -> Card {
        Card { ordinal: 0, name: name.into(), sm, multiprocessors: 1, shared_bytes: shared_kib * 1024, cache_bytes: 0 }
    }

    #[test]
    fn an_old_card_is_refused_with_both_architectures() {
        let error = card("Tesla V100", 70, 96).check_architecture().unwrap_err();
        assert_eq!(error.to_string(), "kernels need sm_75 or later, and Tesla V100 is sm_70");
        assert_eq!(card("Tesla T4", 75, 64).check_architecture(), Ok(()));
    }

    fn kernel(shared_bytes: usize, cluster: usize) -> KernelInfo {
        let block = BlockShape::Planned { threads: 512, rows: 1, shared_bytes, cluster, across: &[] };
        KernelInfo::new("wide", "", &[], block, Ptx::Missing(""))
    }

    #[test]
    fn a_card_without_clusters_is_told_what_it_lacks() {
        assert_eq!(
            card("NVIDIA A100", 80, 163).check_clusters(&kernel(0, 4)).unwrap_err().to_string(),
            "a row takes a cluster of 4 blocks, which needs sm_90 or later, and cuda:0 (NVIDIA A100) is sm_80"
        );
        assert_eq!(card("NVIDIA A100", 80, 163).check_clusters(&kernel(0, 1)), Ok(()));
        assert_eq!(card("NVIDIA H100", 90, 227).check_clusters(&kernel(0, 4)), Ok(()));
    }

    #[test]
    fn too_much_shared_memory_is_refused_with_both_sizes() {
        let kernel = kernel(131_584, 1);
        assert_eq!(
            card("NVIDIA L4", 89, 99).check_shared_bytes(&kernel, 131_584).unwrap_err().to_string(),
            "it needs 131584 bytes of shared memory a block, and cuda:0 (NVIDIA L4) has 101376; state `sm = 89` in its attribute, so that it is planned to fit"
        );
        assert_eq!(card("NVIDIA A100", 80, 163).check_shared_bytes(&kernel, 131_584), Ok(()));
    }
}
