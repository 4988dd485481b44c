//! Whether a group's passes can share the block of one persistent kernel, which fft-ptx makes of them, and whether they should.

use fft_codegen::{Algorithm, BlockPlan};
use fft_target::hardware::{WARP_THREADS, resident_blocks, thread_registers};
use fft_target::heuristics::{SPARE_REGISTERS, TICKET_BYTES, persistent_seats};

use super::machine::Machine;
use crate::schedule::port::{Combine, Step};
use crate::schedule::{Pass, Route};

/// The values that a multiprocessor must have under way in each pass, where it holds several blocks. With fewer, separate launches
/// are faster on an H100.
const SHARED_BUSY_BYTES: usize = 48 << 10;
/// The same for the first pass and for the second, where it holds one block.
const LEAST_BYTES: usize = 32 << 10;
const BUSY_BYTES: usize = 96 << 10;

/// The further registers of a thread that pairs and rotates the items of a DCT or a DST.
const COSINE_REGISTERS: usize = 16;

/// The block is that of the pass with the most threads. It seats as many of another pass's blocks as fit.
#[derive(Clone, Copy)]
pub(super) struct CommonBlock {
    registers: usize,
    /// Whether it is likely to beat separate launches.
    pub is_faster: bool,
}

impl CommonBlock {
    /// There is none if a pass has a cluster, or would spill.
    pub fn new(machine: &Machine, passes: &[&Pass]) -> Option<Self> {
        let card_bytes = machine.hardware.shared_bytes;
        let blocks = || passes.iter().map(|pass| &pass.block);
        let value_bytes = |block: &BlockPlan| block.heaviest().storage() * machine.precision.complex_bytes();
        let threads = blocks().map(whole_warps).max()?;
        let data_registers = blocks().map(|block| value_bytes(block) / 4).max()?;
        let fits = |block: &BlockPlan| block.cluster_blocks == 1 && block.shared_bytes + TICKET_BYTES <= card_bytes;
        if !blocks().all(fits) || data_registers + SPARE_REGISTERS > thread_registers(threads, 1) {
            return None;
        }

        // The loop takes a few more registers than a pass. A second block is worth a tighter fit than a third.
        let needed = data_registers + if passes.iter().any(|pass| is_cosine(pass)) { COSINE_REGISTERS } else { 0 };
        let with = |others: usize| resident_blocks(threads, (needed + others).max(64));
        let by_registers = with(SPARE_REGISTERS + 8).max(with(SPARE_REGISTERS).clamp(1, 2));
        let registers = thread_registers(threads, by_registers);
        let seats = |block: &BlockPlan| persistent_seats(whole_warps(block), block.shared_bytes, threads, card_bytes);
        let shared_bytes = blocks().map(|block| seats(block) * block.shared_bytes).max()?;
        let resident = machine.resident(threads, registers, shared_bytes);
        let under_way = |pass: &Pass| resident * seats(&pass.block) * pass.block.threads * value_bytes(&pass.block);
        let is_faster = match *passes {
            // Rader's and Bluestein's algorithms are bound by arithmetic, so the cache has nothing to give them.
            _ if blocks().any(|block| block.heaviest().algorithm != Algorithm::Direct) => false,
            [first, second] if resident > 1 => under_way(first).min(under_way(second)) >= SHARED_BUSY_BYTES,
            // A block that is alone waits at each barrier. That pays only where its complex columns keep memory busy, and it has no
            // long real transform to do.
            [first, second] => {
                let is_real = |pass: &Pass| pass.phases.iter().any(|phase| phase.lines.real);
                let has_real_columns = is_real(first) && first.routes().input == Route::Across;
                under_way(first) >= LEAST_BYTES
                    && under_way(second) >= BUSY_BYTES
                    && !has_real_columns
                    && !is_real(second)
            }
            // A convolution's three passes are bound by arithmetic, and overlap better as launches.
            _ => false,
        };
        Some(Self { registers, is_faster })
    }

    pub fn apply(self, block: &mut BlockPlan) {
        block.threads = whole_warps(block);
        block.max_registers = Some(self.registers);
    }
}

fn is_cosine(pass: &Pass) -> bool {
    let mut steps =
        pass.phases.iter().flat_map(|phase| phase.ports.input.steps.iter().chain(&phase.ports.output.steps));
    steps.any(|step| matches!(step, Step::Combine { how, .. } if !matches!(how, Combine::Mirror)))
}

fn whole_warps(block: &BlockPlan) -> usize {
    block.threads.next_multiple_of(WARP_THREADS)
}
