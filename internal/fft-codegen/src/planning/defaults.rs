//! The planner's choices where the user states none. They come from the benchmark's sweeps on an H100.

use fft_target::hardware::{TENSOR_CORE_ROWS, WARP_THREADS, resident_blocks, thread_registers};
use fft_target::{Dir, Exec, Precision};

use crate::options::config::{Body, Config, MAX_EPT, MAX_STATED_EPT};
use crate::planning::recipe::{Algorithm, longest_fft};

/// Small blocks keep many in flight on a multiprocessor, so that loads, exchanges and arithmetic overlap.
const BLOCK_THREADS: usize = 128;
/// The longest row that one thread takes, outside `f64`.
const SHORT_ROW: usize = 47;
/// The most shared memory for a block's staged rows.
const STAGED_BYTES: usize = 48 << 10;

/// The body counts only for a row whose block the planner is free to shape.
pub(crate) fn with_body(config: Config, body: Body) -> Config {
    let stated = [config.ffts_per_block, config.group, config.block_dim];
    let is_free = stated == [None; 3] && config.exec == Exec::Block && !config.is_tile();
    if is_free { Config { body, ..config } } else { config }
}

/// Elements a thread holds.
pub(crate) fn ept(config: &Config) -> usize {
    let samples_per_value = if config.is_real() { 2 } else { 1 };
    // With 64 samples, a real 4096 would have as many exchanges, and fewer warps.
    if config.body == Body::OnlyTransforms && !(config.is_real() && config.size == 4096) {
        return (fewest_exchanges(config.size / samples_per_value, config.precision) * samples_per_value)
            .min(MAX_STATED_EPT);
    }
    let is_real_convolution = config.is_real() && config.dir == Dir::Both && config.precision == Precision::F32;
    if config.body == Body::Narrow && is_real_convolution && config.size >= 4096 {
        return config.max_ept();
    }
    let values = match (config.precision, config.size / samples_per_value) {
        (_, ..=8) => 2,
        (_, ..=32) => 4,
        (_, 64) if config.is_real() => 4,
        (_, ..=128) | (Precision::F64, 512) => 8,
        // The loop's own code is unrolled for each value, and its tables stay in registers.
        (_, 1024) if config.body == Body::Busy => 16,
        (Precision::F16 | Precision::F32, 1024 | 8192..) => 32,
        _ => 16,
    };
    // A large group takes fewer threads, which leaves each the registers for a product's sums.
    let group = config.group.filter(|&group| group >= TENSOR_CORE_ROWS).unwrap_or(0);
    let for_group = (group * config.size / samples_per_value / BLOCK_THREADS).next_power_of_two();
    let values = values.max(for_group.min(if config.precision == Precision::F64 { 16 } else { 32 }));
    match config.size {
        // Short real rows are as fast through memory with half the registers.
        ..16384 => (values * samples_per_value).min(MAX_EPT),
        _ => (values * samples_per_value).min(config.max_ept()),
    }
}

/// The fewest values a thread that leave a power of two one exchange, or as many as its registers bear.
fn fewest_exchanges(points: usize, precision: Precision) -> usize {
    let most = match precision {
        Precision::F32 => MAX_STATED_EPT,
        Precision::F64 if points > MAX_EPT * MAX_EPT => MAX_EPT / 2,
        _ => MAX_EPT,
    };
    (1 << points.max(2).ilog2().div_ceil(2)).min(most)
}

/// The cells for a row of one thread, through which its warp loads and stores whole lines of memory together. There are
/// none if the block would need more than every card has to spare.
pub(crate) fn staged_cells(config: &Config) -> usize {
    let cells = config.spectrum_sides().iter().product::<usize>().max(config.size.div_ceil(2));
    let rows = config.ffts_per_block.or(config.block_dim).unwrap_or(BLOCK_THREADS);
    if config.moves_rows && rows * cells * config.precision.complex_bytes() <= STAGED_BYTES { cells } else { 0 }
}

/// Whether a row is so short that several threads would not move whole sectors of memory together.
pub(crate) fn takes_one_thread(config: &Config) -> bool {
    let is_open = config.ept.is_none() && config.group.is_none() && config.exec == Exec::Block;
    // These have the threads, and one thread's reads of the staged row would meet in a few banks.
    let splits_evenly = !config.is_real() && config.size >= 16 && config.size.is_power_of_two();
    let most = if config.precision == Precision::F64 { SHORT_ROW / 2 } else { SHORT_ROW };
    is_open && config.size <= most && !splits_evenly && staged_cells(config) > 0
}

/// The points of a row that each block of a cluster should have. Then two blocks fit a multiprocessor.
pub(crate) fn cluster_block_points(precision: Precision) -> usize {
    longest_fft(precision) / 2
}

/// Rows a block handles: of the counts that give about that many threads, the one that leaves fewest idle in a warp.
pub(crate) fn ffts_per_block(row_threads: usize) -> usize {
    let least = (BLOCK_THREADS / row_threads).max(1);
    let most = (2 * BLOCK_THREADS / row_threads).max(1);
    let idle_sixteenths =
        |rows: &usize| 16 - 16 * rows * row_threads / (rows * row_threads).next_multiple_of(WARP_THREADS);
    (least..=most).min_by_key(|rows| idle_sixteenths(rows).max(1)).unwrap_or(least)
}

/// How many blocks fit a multiprocessor if each thread has just the registers that it needs: its values, and those for
/// twiddles, addresses and a butterfly's temporaries. A second block is worth a tighter fit than a third.
pub(crate) fn possible_blocks(data_registers: usize, block_threads: usize) -> usize {
    let with = |others: usize| resident_blocks(block_threads, data_registers + others);
    with(if data_registers <= 32 { 28 } else { 32 }).max(with(22).clamp(1, 2))
}

/// The registers to hold a thread to. Left alone, ptxas spends them on loads that it issues early, and halves the
/// blocks that a multiprocessor runs at once. Over three gain little, and would make fused code spill;
/// over four, where the loads of tables add to the waiting.
pub(crate) fn register_cap(data_registers: usize, algorithm: Algorithm, block_threads: usize) -> Option<usize> {
    let direct = algorithm == Algorithm::Direct;
    let addresses = if algorithm == Algorithm::Rader { 8 } else { 0 };
    let blocks = possible_blocks(data_registers + addresses, block_threads).min(if direct { 3 } else { 4 });
    match (data_registers, block_threads) {
        (..=32, ..=128) if !direct => Some(96),
        (49..=64, ..=128) => Some(128),
        (_, ..=128) => None,
        _ => Some(thread_registers(block_threads, blocks)),
    }
}
