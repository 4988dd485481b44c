//! Whether a group's passes can share the block of one persistent kernel, which fft-ptx makes of them, and whether they should.

use fft_codegen::BlockPlan;
use fft_target::hardware::{WARP_THREADS, resident_blocks, thread_registers};
use fft_target::heuristics::{SPARE_REGISTERS, TICKET_BYTES};

use super::machine::Machine;

/// The values that a multiprocessor must have under way in each pass. With fewer, separate launches are faster on an H100.
const BUSY_BYTES: usize = 112 << 10;

/// The block is that of the pass with the most threads. It seats as many of another pass's blocks as fit.
#[derive(Clone, Copy)]
pub(super) struct CommonBlock {
    registers: usize,
    pub keeps_memory_busy: bool,
}

impl CommonBlock {
    /// There is none if a pass has a cluster, or would spill.
    pub fn new(machine: &Machine, blocks: &[&BlockPlan]) -> Option<Self> {
        let shared_limit = machine.hardware.shared_bytes - TICKET_BYTES;
        let value_bytes = |block: &BlockPlan| block.heaviest().storage() * machine.precision.complex_bytes();
        let threads = blocks.iter().map(|block| whole_warps(block)).max()?;
        let data_registers = blocks.iter().map(|block| value_bytes(block) / 4).max()?;
        let fits = |block: &&BlockPlan| block.cluster_blocks == 1 && block.shared_bytes <= shared_limit;
        if !blocks.iter().all(fits) || data_registers + SPARE_REGISTERS > thread_registers(threads, 1) {
            return None;
        }

        // The loop takes a few more registers than a pass. A second block is worth a tighter fit than a third.
        let with = |others: usize| resident_blocks(threads, (data_registers + others).max(64));
        let by_registers = with(SPARE_REGISTERS + 8).max(with(SPARE_REGISTERS).clamp(1, 2));
        let seats = |block: &BlockPlan| (threads / whole_warps(block)).min(shared_limit / block.shared_bytes.max(1));
        let shared_bytes = blocks.iter().map(|block| seats(block) * block.shared_bytes).max()?;
        let resident = by_registers.min(machine.hardware.shared_bytes / (shared_bytes + 1024)).max(1);
        let is_busy = |block: &&BlockPlan| resident * seats(block) * block.threads * value_bytes(block) >= BUSY_BYTES;
        Some(Self { registers: thread_registers(threads, by_registers), keeps_memory_busy: blocks.iter().all(is_busy) })
    }

    pub fn apply(self, block: &mut BlockPlan) {
        block.threads = whole_warps(block);
        block.max_registers = Some(self.registers);
    }
}

fn whole_warps(block: &BlockPlan) -> usize {
    block.threads.next_multiple_of(WARP_THREADS)
}
