//! The planner's choices where the user states none. They come from the benchmark's sweeps on an H100.

use crate::config::Config;
use crate::options::Precision;

/// Small blocks keep many in flight on a multiprocessor, so that loads, exchanges and arithmetic overlap.
const BLOCK_THREADS: usize = 128;

/// Elements a thread holds.
pub(crate) fn ept(config: &Config) -> usize {
    let samples_per_value = if config.is_real() { 2 } else { 1 };
    let values = match (config.precision, config.size / samples_per_value) {
        (_, ..=8) => 2,
        (_, ..=32) => 4,
        (_, 64) if config.is_real() => 4,
        (_, ..=128) | (Precision::F64, 512) => 8,
        (Precision::F32, 1024 | 8192..) => 32,
        _ => 16,
    };
    (values * samples_per_value).min(crate::config::MAX_EPT)
}

/// Rows a block handles: of the counts that give about that many threads, the one that leaves fewest idle in a warp.
pub(crate) fn ffts_per_block(row_threads: usize) -> usize {
    let least = (BLOCK_THREADS / row_threads).max(1);
    let most = (2 * BLOCK_THREADS / row_threads).max(1);
    let idle_sixteenths = |rows: &usize| 16 - 16 * rows * row_threads / (rows * row_threads).next_multiple_of(32);
    (least..=most).min_by_key(|rows| idle_sixteenths(rows).max(1)).unwrap_or(least)
}

/// The registers to hold a thread to, given how many its share of the row takes. Left alone, ptxas spends
/// registers on loads that it issues early, and halves the blocks that a multiprocessor runs at once.
pub(crate) fn register_cap(data_registers: usize, block_threads: usize) -> Option<usize> {
    match data_registers {
        // 96 is what lets two such blocks run at once.
        33..=56 if (257..=320).contains(&block_threads) => Some(96),
        49..=64 => Some(128),
        ..=32 if block_threads >= 512 => Some(64),
        25..=32 if block_threads >= 256 => Some(80),
        _ => None,
    }
}
