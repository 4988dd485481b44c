//! The supported cards, as data. What is the same on all of them is a constant, and the rest is a [`Hardware`].

/// The threads of a warp.
pub const WARP_THREADS: usize = 32;
/// The most threads of a block.
pub const MAX_BLOCK_THREADS: usize = 1024;
/// The most threads of a block along x, y and z.
pub const MAX_BLOCK: [usize; 3] = [MAX_BLOCK_THREADS, MAX_BLOCK_THREADS, 64];
/// The most blocks of a grid along x, y and z.
pub const MAX_GRID: [usize; 3] = [(1 << 31) - 1, 65535, 65535];
/// The most blocks that a multiprocessor of any card runs at once.
pub const MAX_RESIDENT_BLOCKS: usize = 32;
/// The shared memory that the driver takes for each block, beside the block's own.
pub const RESERVED_SHARED_BYTES: usize = 1 << 10;
/// The most blocks of a cluster that every whole card with clusters takes.
pub const MAX_CLUSTER_BLOCKS: usize = 8;

/// Device memory moves in sectors of this many bytes. Writing a part of one costs several times as much as writing all.
pub const SECTOR_BYTES: usize = 32;
/// The bytes of a line of the caches.
pub const CACHE_LINE_BYTES: usize = 128;
/// Shared memory serves this many bytes at a time, to one warp or a part of one.
pub const TRANSACTION_BYTES: usize = 128;
/// The width of a bank of shared memory.
pub const BANK_BYTES: usize = 4;

const MULTIPROCESSOR_REGISTERS: usize = 1 << 16;
const MAX_THREAD_REGISTERS: usize = 255;

/// The oldest architecture that runs kernels.
pub const OLDEST_SM: usize = ARCHITECTURES[0].sm;
/// The first architecture with clusters.
pub const CLUSTER_SM: usize = 90;
/// A number past this names no architecture, and is a slip, such as cuFFTDx's 800 for sm_80.
pub const NEWEST_SM: usize = 299;

/// The architecture with the most of everything.
pub const LARGEST: Hardware = architecture(90, 227, 50);

/// The least card of each known architecture, oldest first. Shared memory does not grow with the number.
pub const ARCHITECTURES: [Hardware; 8] = [
    architecture(75, 64, 1),
    architecture(80, 163, 24),
    architecture(86, 99, 1),
    architecture(87, 163, 1),
    architecture(89, 99, 24),
    LARGEST,
    architecture(100, 227, 50),
    architecture(120, 99, 24),
];

const fn architecture(sm: usize, shared_kib: usize, cache_mib: usize) -> Hardware {
    let cluster_blocks = if sm >= CLUSTER_SM { MAX_CLUSTER_BLOCKS } else { 1 };
    Hardware { sm, shared_bytes: shared_kib << 10, cluster_blocks, cache_bytes: cache_mib << 20 }
}

/// The fewest rows of a group whose products go to tensor cores, which multiply 8 at a time.
pub const TENSOR_CORE_ROWS: usize = 8;

/// A kind of matrix product that tensor cores can do. Its number is its bit in a set of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TensorProduct {
    /// Of `f16` factors, summed in `f32`.
    F16 = 1,
    /// Of `f32` factors that are rounded to TF32's 11 bits.
    Tf32 = 2,
    /// Of `f32` factors, each split into two TF32 numbers. It takes three products, and has the accuracy of `f32`.
    SplitTf32 = 4,
    /// Of `f64` factors.
    F64 = 8,
}

/// What differs between cards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hardware {
    /// The architecture, such as 90.
    pub sm: usize,
    /// The most shared memory of a block.
    pub shared_bytes: usize,
    /// The most blocks of a cluster, which is 1 where there are no clusters.
    pub cluster_blocks: usize,
    /// The size of the L2 cache.
    pub cache_bytes: usize,
}

impl Hardware {
    /// The least card of an architecture, if kernels run on it. An unknown architecture has the limits of its family.
    pub fn of_architecture(sm: usize) -> Option<Self> {
        Self::family_of(sm).map(|family| Self { sm, ..family })
    }

    /// The newest known architecture that is no newer than `sm`, such as 120 for 121.
    pub fn family_of(sm: usize) -> Option<Self> {
        ARCHITECTURES.into_iter().rfind(|known| known.sm <= sm && sm <= NEWEST_SM)
    }

    /// The family of `oldest`, and each later architecture.
    pub fn since(oldest: usize) -> impl Iterator<Item = Self> {
        let first = Self::family_of(oldest);
        ARCHITECTURES.into_iter().filter(move |card| first.is_some_and(|first| card.sm >= first.sm))
    }

    /// The set of [`TensorProduct`]s that it does faster than by fused multiply-adds.
    pub fn tensor_products(self) -> u32 {
        use TensorProduct::*;
        match Self::family_of(self.sm).map_or(OLDEST_SM, |family| family.sm) {
            OLDEST_SM => F16 as u32,
            80 | 90 | 100 => F16 as u32 | Tf32 as u32 | SplitTf32 as u32 | F64 as u32,
            _ => F16 as u32 | Tf32 as u32,
        }
    }

    /// Whether it takes every cluster that a plan may ask for. A slice of a card may take only smaller ones.
    pub fn has_clusters(self) -> bool {
        self.cluster_blocks >= MAX_CLUSTER_BLOCKS
    }
}

/// The registers that each thread can have, where a multiprocessor holds this many such blocks.
pub fn thread_registers(block_threads: usize, blocks: usize) -> usize {
    // They are handed out in eights, to warps in fours.
    let warps = (blocks * block_threads.div_ceil(WARP_THREADS)).next_multiple_of(4);
    (MULTIPROCESSOR_REGISTERS / (warps * WARP_THREADS) / 8 * 8).min(MAX_THREAD_REGISTERS)
}

/// How many blocks the registers of a multiprocessor hold, if each thread takes `thread_registers`.
pub fn resident_blocks(block_threads: usize, thread_registers: usize) -> usize {
    let warps = MULTIPROCESSOR_REGISTERS / (4 * WARP_THREADS) / thread_registers.next_multiple_of(8) * 4;
    warps / block_threads.div_ceil(WARP_THREADS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_architecture_has_the_limits_of_its_family() {
        for (unknown, known) in [(121, 120), (103, 100), (110, 100), (130, 120)] {
            let family = Hardware::of_architecture(known).unwrap();
            assert_eq!(Hardware::of_architecture(unknown), Some(Hardware { sm: unknown, ..family }));
        }
        assert!([0, 70, 800, usize::MAX].into_iter().all(|sm| Hardware::of_architecture(sm).is_none()));
    }

    #[test]
    fn no_architecture_has_more_than_the_largest() {
        let has_no_more = |card: &Hardware| {
            card.shared_bytes <= LARGEST.shared_bytes
                && card.cluster_blocks <= LARGEST.cluster_blocks
                && card.cache_bytes <= LARGEST.cache_bytes
        };
        assert!(ARCHITECTURES.iter().all(has_no_more));
    }
}
