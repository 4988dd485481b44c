//! A [`Plan`]: radices, exchanges and resources as plain data.

use fft_target::hardware::{TENSOR_CORE_ROWS, WARP_THREADS, thread_registers};
use fft_target::{Dir, Layout};

use crate::options::config::{Body, Config};
use crate::planning::cluster::Cluster;
use crate::planning::defaults;
use crate::planning::factoring::{Factoring, banks};
use crate::planning::mirror::{Half, Mirrored};
use crate::planning::recipe::{Algorithm, Recipe};

/// Which threads a barrier waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// One warp, which is enough where no row crosses a warp's edge.
    Warp,
    /// The whole block.
    Block,
}

/// How a description runs, with every choice made.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Plan {
    /// What was asked for.
    pub config: Config,
    /// Elements of a row that a thread holds; real samples for real types.
    pub ept: usize,
    /// Threads that share a row.
    pub row_threads: usize,
    /// The blocks that those threads are in.
    pub cluster: Cluster,
    /// Rows a block handles.
    pub ffts_per_block: usize,
    /// Whether pairs of real samples form a complex FFT of half the length.
    pub folded: bool,
    /// Whether a real transform of odd size computes only half of its bins.
    pub one_sided: bool,
    /// How many parts of a complex value cross shared memory in turn: 1, or 2 or 4 where a whole row would not fit.
    pub value_parts: usize,
    /// Cells of shared memory that a row takes in a block, padding included. A cell holds one part of a value.
    pub shared_pitch: usize,
    /// How the complex DFT is done.
    pub algorithm: Algorithm,
    /// The length of the FFTs that the algorithm takes.
    pub fft_length: usize,
    pub(crate) fft: Factoring,
    pub(crate) inverse_fft: Option<Factoring>,
    /// The axes of a tile, or the one axis of a row that takes other threads than its recipe has. The algorithm and the
    /// FFTs above are then those of the last. A plain row has none.
    pub axes: Vec<Axis>,
    /// The cells in which the values pass from one of those axes to the next.
    pub(crate) transposition_cells: usize,
}

/// One axis of a plan that is made of lines.
///
/// Its threads are numbered with the lines running fastest, and thread v is lane v % T in round v / T.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Axis {
    /// The plan of one line.
    pub line: Plan,
    /// How many lines run along it.
    pub lines: usize,
    /// Those, and the idle ones that give each block of a cluster as many.
    pub seats: usize,
    /// How many of the lines' threads each of the row's stands for.
    pub rounds: usize,
}

impl Plan {
    /// A block of one row, which may not fit a card.
    pub(crate) fn one_row(config: &Config, recipe: &Recipe, folded: bool, value_parts: usize) -> Self {
        let row_threads = recipe.threads;
        let samples_per_point = 1 + usize::from(folded);
        let (fft, inverse_fft) =
            Factoring::both(recipe, config.precision.complex_bytes() / value_parts, !config.variation.unpadded);
        let plan = Self {
            config: config.clone(),
            ept: (config.size / samples_per_point).div_ceil(row_threads) * samples_per_point,
            row_threads,
            cluster: recipe.cluster,
            ffts_per_block: 1,
            folded,
            one_sided: recipe.one_sided,
            value_parts,
            shared_pitch: 0,
            algorithm: recipe.algorithm,
            fft_length: recipe.length,
            fft,
            inverse_fft,
            axes: Vec::new(),
            transposition_cells: 0,
        };
        plan.with_rows(1)
    }

    /// A block of one row that is made of these axes, and pads its transpositions within `room` bytes.
    pub(crate) fn of_axes(config: &Config, threads: usize, cluster: Cluster, axes: Vec<Axis>, room: usize) -> Self {
        let last = axes[axes.len() - 1].line.clone();
        let samples_per_point = 1 + usize::from(last.folded);
        let plan = Self {
            config: config.clone(),
            ept: (config.size / samples_per_point).div_ceil(threads) * samples_per_point,
            row_threads: threads,
            cluster,
            axes,
            ..last
        };
        Self { transposition_cells: plan.padded_transposition(room), ..plan }.with_rows(1)
    }

    /// A cell more for each line is enough to avoid bank conflicts, and one for each transaction where lines are shorter.
    pub(crate) fn padded_transposition(&self, room: usize) -> usize {
        let in_order = self.cells_in_order(self.points().max(self.spectrum_len()));
        let by_lines =
            |axis: &Axis| axis.seats / self.cluster.blocks * axis.line.points().max(axis.line.spectrum_len());
        let dense = self.axes.iter().map(by_lines).fold(in_order, usize::max);
        let shortest = self.axes.iter().map(|axis| axis.line.points()).min().unwrap_or(1);
        (dense + dense.div_ceil(shortest.max(banks(self.cell_bytes())))).min(room / self.cell_bytes()).max(dense)
    }

    /// The cells that a block needs for its threads' share of so many items, slot after slot.
    pub(crate) fn cells_in_order(&self, items: usize) -> usize {
        let block_lanes = self.row_threads / self.cluster.blocks;
        items / self.row_threads * block_lanes + block_lanes.min(items % self.row_threads)
    }

    pub(crate) fn with_rows(self, ffts_per_block: usize) -> Self {
        let shared_pitch = match self.extent() {
            extent if ffts_per_block == 1 => extent,
            extent if self.axes.is_empty() => self.fft.pitch(extent),
            // A row's first lane then takes the bank after that of the last lane before it.
            extent => match banks(self.cell_bytes()) {
                banks if self.row_threads.is_multiple_of(banks) => extent,
                banks => extent + (self.row_threads + banks - extent % banks) % banks,
            },
        };
        Self { ffts_per_block, shared_pitch, ..self }
    }

    /// Cells of shared memory that a row alone spans.
    pub(crate) fn extent(&self) -> usize {
        self.transform_extent().max(self.cells_between_transforms())
    }

    /// The cells that its transforms use.
    pub(crate) fn transform_extent(&self) -> usize {
        if !self.axes.is_empty() {
            let cells = |axis: &Axis| axis.seats / self.cluster.blocks * axis.line.transform_extent();
            return self.axes.iter().map(cells).fold(self.transposition_cells, usize::max);
        }
        let complex = match self.spare_cells(self.value_parts) {
            0 => self.fft.extent(),
            spare => self.spare_cell() + spare,
        };
        let real_stages = self.after_forward().into_iter().chain(self.before_inverse());
        real_stages
            .filter(|stage| self.exchanges_for(stage))
            .map(|stage| stage.written / self.cluster.blocks)
            .chain(self.inverse_fft.as_ref().map(Factoring::extent))
            .fold(complex, usize::max)
    }

    /// What fft-device counts on: room for a gather of the signal or its natural bins, if values cross whole, and
    /// beside it for a group's weights and their padding; and for a reduction's 16 bytes from each thread, aligned. A row of
    /// one thread needs only room to be staged.
    fn cells_between_transforms(&self) -> usize {
        if self.row_threads == 1 && self.config.group.is_none() {
            return if self.value_parts == 1 { defaults::staged_cells(&self.config) } else { 0 };
        }
        let row = self.config.sides_ending(|side| if self.config.is_real() { side / 2 + 1 } else { side });
        let reduction = (16 * (self.row_threads / self.cluster.blocks + 1)).div_ceil(self.cell_bytes());
        let weights = self.config.group.filter(|&group| group >= TENSOR_CORE_ROWS).map_or(0, |group| group + 16);
        reduction.max(if self.value_parts == 1 { self.cells_in_order(row.iter().product()) + weights } else { 0 })
    }

    /// The first cell that Rader's FFTs and permutations leave alone.
    pub(crate) fn spare_cell(&self) -> usize {
        self.fft.extent().max(self.fft_length)
    }

    /// Rader's algorithm keeps sample 0 there, in a cell for each part.
    pub(crate) fn spare_cells(&self, value_parts: usize) -> usize {
        if self.algorithm == Algorithm::Rader { value_parts } else { 0 }
    }

    pub(crate) fn half(&self) -> Half {
        Half { size: self.config.size, threads: self.row_threads }
    }

    /// The stages that turn the complex FFT's result into a real signal's spectrum.
    pub(crate) fn after_forward(&self) -> Vec<Mirrored> {
        let half = self.half();
        let layout = self.config.layout;
        let whole = self.folded && layout == Layout::Full;
        let stages = [
            self.folded.then(|| half.split(whole && half.is_aligned())),
            (whole && !half.is_aligned() || self.one_sided && layout == Layout::Full).then(|| half.extend()),
            (layout == Layout::Packed).then(|| half.pack()),
        ];
        stages.into_iter().flatten().collect()
    }

    /// The stages that turn a real signal's spectrum into the complex FFT's input.
    pub(crate) fn before_inverse(&self) -> Vec<Mirrored> {
        let half = self.half();
        let unpack = (self.config.layout == Layout::Packed).then(|| half.unpack());
        unpack
            .into_iter()
            .chain(
                (self.config.is_real() && !self.one_sided)
                    .then(|| if self.folded { half.merge() } else { half.extend() }),
            )
            .collect()
    }

    /// Whether a stage's mirrors are in other threads.
    pub(crate) fn exchanges_for(&self, stage: &Mirrored) -> bool {
        self.row_threads > 1 && !stage.reads.is_empty()
    }

    /// Bytes in a cell of shared memory.
    pub fn cell_bytes(&self) -> usize {
        self.config.precision.complex_bytes() / self.value_parts
    }

    /// The rows a block that the planner prefers at this `ept`.
    pub fn suggested_ffts_per_block(&self) -> usize {
        let group = self.config.group.unwrap_or(1);
        let threads = group * self.row_threads;
        // Tensor cores take whole warps, and a second such group would have none.
        let has_tensor_cores = group >= TENSOR_CORE_ROWS && (WARP_THREADS + 1..2 * WARP_THREADS).contains(&threads);
        // In a loop of transforms, a second row would wait at this one's barriers.
        let is_alone = has_tensor_cores || self.config.body == Body::OnlyTransforms && threads == 2 * WARP_THREADS;
        if self.cluster.blocks > 1 { 1 } else { group * if is_alone { 1 } else { defaults::ffts_per_block(threads) } }
    }

    /// The rows a block, if a launch must keep them.
    pub(crate) fn fixed_rows(&self) -> Option<usize> {
        self.config.ffts_per_block.or(self.config.group).map(|_| self.ffts_per_block)
    }

    /// The most complex values that a thread holds in any stage.
    pub fn storage(&self) -> usize {
        if !self.axes.is_empty() {
            let values = |axis: &Axis| axis.rounds * axis.line.storage();
            return self.axes.iter().map(values).fold(self.thread_points() >> u32::from(self.one_sided), usize::max);
        }
        (0..self.radices().len())
            .map(|stage| self.fft.slots(stage))
            .fold(self.thread_points() >> u32::from(self.one_sided), usize::max)
    }

    /// The 32-bit registers that those take.
    pub(crate) fn data_registers(&self) -> usize {
        self.storage() * self.config.precision.complex_bytes() / 4
    }

    /// The registers that its block leaves a thread beside those.
    pub fn spare_registers(&self) -> usize {
        thread_registers(self.block_threads(), 1).saturating_sub(self.data_registers())
    }

    /// The radix of each stage, in order; for a tile, axis after axis.
    pub fn radices(&self) -> Vec<usize> {
        match &self.axes[..] {
            [] => self.fft.radices(),
            axes => axes.iter().flat_map(|axis| axis.line.radices()).collect(),
        }
    }

    /// The length of the complex DFT.
    pub fn points(&self) -> usize {
        if self.folded { self.config.size / 2 } else { self.config.size }
    }

    /// Slots that a thread needs for its share of those.
    pub fn thread_points(&self) -> usize {
        self.points().div_ceil(self.row_threads)
    }

    /// Bins in the spectrum, as it is stored.
    pub fn spectrum_len(&self) -> usize {
        self.config.spectrum_sides().iter().product()
    }

    /// Slots that a thread needs for its share of the spectrum.
    pub fn spectrum_slots(&self) -> usize {
        self.spectrum_len().div_ceil(self.row_threads)
    }

    /// Threads in a block.
    pub fn block_threads(&self) -> usize {
        self.config.block_dim.unwrap_or(self.row_threads * self.ffts_per_block / self.cluster.blocks)
    }

    /// Bytes of shared memory that a row takes in a block.
    pub fn row_shared_bytes(&self) -> usize {
        self.shared_pitch * self.cell_bytes()
    }

    /// Bytes of shared memory that a block needs.
    pub fn shared_bytes(&self) -> usize {
        self.row_shared_bytes() * self.ffts_per_block
    }

    /// The registers that ptxas may give a thread, if that is fewer than its block allows.
    pub fn max_registers(&self) -> Option<usize> {
        self.register_cap(self.block_threads())
    }

    /// Whether the inverse should load its twiddles again. Kept from the forward transform, they would take the
    /// registers that the loads of the code between the two need.
    pub fn reloads_twiddles(&self) -> bool {
        let registers = self.max_registers().unwrap_or(thread_registers(self.block_threads(), 1));
        self.config.dir == Dir::Both && registers <= 2 * self.data_registers()
    }

    /// Which threads the transform's barriers wait for.
    pub fn scope(&self) -> Scope {
        if WARP_THREADS.is_multiple_of(self.row_threads) { Scope::Warp } else { Scope::Block }
    }

    /// Whether the kernel may call `forward`.
    pub fn has_forward(&self) -> bool {
        self.config.dir != Dir::Inverse
    }

    /// Whether the kernel may call `inverse`.
    pub fn has_inverse(&self) -> bool {
        self.config.dir != Dir::Forward
    }
}
