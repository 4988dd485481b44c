//! Decides how an FFT kernel covers its rows: the shape of each launch, and the runs of a kernel that adds rows.

use fft_device::internal::{Address, Divisor, MERGE_FAN_IN, Runs, Seating};
use fft_target::hardware::MAX_GRID;

use super::Launch;
use super::needs::Accumulation;
use super::tiles::{first_colour, next_colour};
use crate::backend::Backend;
use crate::error::Result;
use crate::kernel_info::BlockShape;
use crate::scratch::Lease;
use crate::shape::LaunchShape;

/// Threads that keep a large card busy. It is not asked of the card, since a sum's bits depend on it.
const BUSY_THREADS: usize = 1 << 17;
/// The least rows in a run of a sum, which keeps the partial sums small beside the rows.
const LEAST_RUN: usize = 16;
/// The frames that a run of an overlap-add owns for each that it repeats, in a small launch and in a large one.
const OWNED_FRAMES: [usize; 2] = [2, 32];

/// One launch of the entry.
#[derive(Clone, Copy)]
pub struct Pass {
    /// Its shape.
    pub shape: LaunchShape,
    /// How its threads are seated.
    pub seating: Seating,
    /// The rows that the body sees.
    pub rows: usize,
    /// For a kernel that adds rows.
    pub runs: Runs,
}

/// The main pass and those that merge its partial sums, or one for each colour of tiles.
pub struct Passes<'a> {
    next: Option<Pass>,
    /// Threads that a merged total takes.
    sum_len: usize,
    segments: usize,
    per_segment: usize,
    cluster: usize,
    _partial_sums: Option<Lease<'a>>,
}

impl<'a> Launch<'a> {
    /// The launches of the entry, once all parameters have been taken.
    pub fn passes(&mut self) -> Result<Passes<'a>> {
        let BlockShape::Planned { rows: block_rows, shared_bytes, cluster, across, in_parts, .. } = self.kernel.block()
        else {
            unreachable!("an FFT kernel has a plan")
        };
        let rows = self.rows()?;
        let row_threads = self.kernel.row_threads();
        self.seat_across(across, rows, row_threads).map_err(|error| self.failed(error))?;
        let across = self.variant.across;
        let in_parts = match across.is_none() && shared_bytes > self.device.hardware().shared_bytes {
            true => self.take_parts(in_parts, block_rows).map_err(|error| self.failed(error))?,
            false => None,
        };
        let mut seating = Seating {
            across: across.map_or(0, |block| block.rows as u32),
            parts: in_parts.map_or(0, |variant| variant.parts as u32),
            pitch: across.map(|block| block.pitch).or(in_parts.map(|variant| variant.pitch)).unwrap_or(0) as u32,
            independent: if self.kernel.rows_are_independent() == Some(true) { block_rows as u32 } else { 0 },
            sharers: 0,
        };
        let shared_bytes = in_parts.map_or(shared_bytes, |variant| variant.pitch * block_rows);
        let shape_for = |runs| match across {
            Some(block) => block.shape(runs, row_threads),
            None => self.kernel.planned_shape(runs).expect("it has a plan").with_shared_bytes(shared_bytes),
        };

        let needs = &self.needs;
        let (segments, per_segment, mut runs) = match needs.accumulation.map(|(_, accumulation)| accumulation) {
            None => (rows, 1, Runs::default()),
            Some(Accumulation::Sums { segments }) => {
                sum_runs(segments, rows / segments.max(1), BUSY_THREADS / row_threads, self.kernel.group())
            }
            Some(Accumulation::Tiles { counts, colours }) => {
                let (count, runs) = first_colour(counts, colours);
                (count, 1, runs)
            }
            Some(Accumulation::Frames { lines, frames, overlaps }) => {
                frame_runs(lines, frames, overlaps, self.resident_runs(shape_for(1), row_threads)?)
            }
        };
        let count = segments * per_segment;
        if needs.accumulation.is_some() {
            let too_many = |_| self.invalid(format!("it has {segments} sums or clips, and the limit is {}", i32::MAX));
            (runs.count, runs.per_segment) =
                (i32::try_from(count).map_err(too_many)? as u32, Divisor::new(per_segment));
        }
        let mut shape = shape_for(count);
        shape.grid[0] = shape.grid[0].next_multiple_of(self.variant.neighbours.unwrap_or(1));
        if shape.grid[0] > MAX_GRID[0] {
            let cause = format!("{rows} rows need {} blocks, and the limit is {}", shape.grid[0], MAX_GRID[0]);
            return Err(self.invalid(cause));
        }

        if needs.accumulation.is_none()
            && across.is_none()
            && let Some((sharers, ordered)) = self.shared_order(shape, rows, block_rows)
        {
            shape = ordered;
            seating.sharers = sharers as u32;
            self.variant.sharers = sharers;
        }

        let merges = needs.sum_bytes > 0 && per_segment > 1;
        let lease = merges.then(|| self.timeline.lease(count * needs.sum_bytes)).transpose();
        let lease = lease.map_err(|error| self.failed(error))?;
        if let Some(lease) = &lease {
            // SAFETY: any address suits bytes.
            (runs.partial_sums, runs.partial_bytes) = (unsafe { Address::new(lease.address) }, needs.sum_bytes);
        }
        let sum_len = needs.sum_len;
        let per_segment = if merges { per_segment } else { 1 };
        let next = Some(Pass { shape, seating, rows, runs });
        Ok(Passes { next, sum_len, segments, per_segment, cluster, _partial_sums: lease })
    }

    /// The runs that the device works on at once.
    fn resident_runs(&self, shape: LaunchShape, row_threads: usize) -> Result<usize> {
        let Backend::Cuda(gpu) = &self.device.0.backend else { return Ok(BUSY_THREADS / row_threads) };
        let (_, usage) = gpu.function(self.kernel, &self.variant, &shape).map_err(|error| self.failed(error))?;
        Ok(gpu.card.multiprocessors * usage.resident_blocks * (shape.block_threads() / row_threads).max(1))
    }
}

/// The segments, the runs in each, and how they step. Runs interleave, so that neighbours work on neighbouring rows, and
/// they come in whole groups.
fn sum_runs(segments: usize, segment_rows: usize, busy_runs: usize, group: usize) -> (usize, usize, Runs) {
    let steps = segment_rows.div_ceil((busy_runs / segments.max(1)).max(1)).max(LEAST_RUN).min(segment_rows / group);
    let per_segment = segment_rows.div_ceil(steps.max(1)).max(1).next_multiple_of(group);
    let [segment_rows, steps, step_pitch] = [segment_rows, steps, per_segment].map(|count| count as u32);
    (segments, per_segment, Runs { segment_rows, steps, run_pitch: 1, step_pitch, ..Runs::default() })
}

/// The runs of an overlap-add, whose result does not depend on them. They are long, so they come in whole waves.
fn frame_runs(lines: usize, frames: usize, overlaps: usize, resident_runs: usize) -> (usize, usize, Runs) {
    let [least, most] = OWNED_FRAMES.map(|owned| (owned * overlaps).max(1));
    let waves = (lines * frames).div_ceil(resident_runs * most);
    let owned = frames.div_ceil((waves * resident_runs / lines.max(1)).max(1)).max(least).min(frames);
    let per_line = frames.div_ceil(owned.max(1)).max(1);
    let warm_up = if per_line > 1 { overlaps } else { 0 };
    let [segment_rows, steps, warm_up, run_pitch] = [frames, owned + warm_up, warm_up, owned].map(|count| count as u32);
    (lines, per_line, Runs { segment_rows, steps, warm_up, run_pitch, step_pitch: 1, ..Runs::default() })
}

impl Iterator for Passes<'_> {
    type Item = Pass;

    fn next(&mut self) -> Option<Pass> {
        let pass = self.next.take()?;
        self.next = next_colour(pass.runs).map(|runs| Pass { runs, ..pass });
        let merge_gap = (pass.runs.merge_gap * MERGE_FAN_IN).max(1);
        if merge_gap < self.per_segment {
            let merged = self.per_segment.div_ceil(merge_gap * MERGE_FAN_IN);
            let blocks = (self.segments * merged * self.sum_len).div_ceil(pass.shape.block_threads());
            let shape = LaunchShape { grid: [blocks.next_multiple_of(self.cluster), 1, 1], ..pass.shape };
            self.next =
                Some(Pass { shape, runs: Runs { merge_gap, merged: Divisor::new(merged), ..pass.runs }, ..pass });
        }
        Some(pass)
    }
}
