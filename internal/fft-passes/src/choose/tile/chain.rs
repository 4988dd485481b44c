//! Finds neighbouring sweeps that work on the same tiles: each reads what the one before wrote, and a tile has all of their axes.

use crate::choose::draft::Sweep;
use crate::schedule::port::Port;

/// Sweeps that can be the phases of one pass.
pub(super) struct Chain<'a> {
    pub sweeps: &'a [Sweep],
    /// For each sweep, its own number for each axis of the tile.
    axes: Vec<Vec<usize>>,
    /// The other axes, nearest in memory first. All sweeps give them the same numbers.
    pub batch: Vec<usize>,
}

impl<'a> Chain<'a> {
    pub fn new(sweeps: &'a [Sweep]) -> Option<Self> {
        let first = &sweeps[0];
        let last = &sweeps[sweeps.len() - 1];
        let mut all = vec![long_axes(first)];
        for pair in sweeps.windows(2) {
            all.push(read_as(&pair[0], &pair[1], &all[all.len() - 1])?);
        }
        let is_swept = |&place: &usize| sweeps.iter().zip(&all).any(|(sweep, axes)| axes[place] == sweep.lines.axis);
        let (tile, batch): (Vec<_>, Vec<_>) = (0..all[0].len()).partition(is_swept);
        let is_alike = |&place: &usize| {
            let axis = all[0][place];
            sweeps
                .iter()
                .zip(&all)
                .all(|(sweep, axes)| axes[place] == axis && sweep.lines.shape[axis] == first.lines.shape[axis])
        };
        if tile.len() < 2 || !batch.iter().all(is_alike) {
            return None;
        }
        let mut batch = Vec::from_iter(batch.into_iter().map(|place| all[0][place]));
        batch.sort_by_key(|&axis| last.ports.output.distances[axis]);
        let axes = all.iter().map(|axes| tile.iter().map(|&place| axes[place]).collect()).collect();
        let chain = Self { sweeps, axes, batch };
        let is_whole = (0..sweeps.len()).all(|phase| chain.axes[phase].contains(&sweeps[phase].lines.axis));
        (is_whole && chain.moves_whole_sectors() && chain.keeps_tiles_apart()).then_some(chain)
    }

    /// Whether the tile has the axis that runs along memory, at both ends.
    fn moves_whole_sectors(&self) -> bool {
        let runs_along = |phase: usize, port: &Port| {
            let distances = |axes: &[usize]| axes.iter().map(|&axis| port.distances[axis].wrapping_sub(1)).min();
            distances(&self.batch).is_none_or(|between| Some(between) > distances(&self.axes[phase]))
        };
        let last = self.sweeps.len() - 1;
        runs_along(0, &self.sweeps[0].ports.input) && runs_along(last, &self.sweeps[last].ports.output)
    }

    /// Where the results take the place of the input, no tile may be stored over another.
    fn keeps_tiles_apart(&self) -> bool {
        let ends = [&self.sweeps[0].ports.input, &self.sweeps[self.sweeps.len() - 1].ports.output];
        let [from, to] = ends.map(|port| port.array().map(|array| (array.buffer, array.start)));
        from != to || self.batch.iter().all(|&axis| ends[0].distances[axis] == ends[1].distances[axis])
    }

    pub fn tiles(&self) -> usize {
        self.batch.iter().map(|&axis| self.sweeps[0].lines.shape[axis]).product()
    }

    /// A phase's number for an axis of the tile.
    pub fn axis(&self, phase: usize, tile_axis: usize) -> usize {
        self.axes[phase][tile_axis]
    }

    /// The length of an axis of the tile during a phase.
    pub fn side(&self, phase: usize, tile_axis: usize) -> usize {
        self.sweeps[phase].lines.shape[self.axis(phase, tile_axis)]
    }

    /// The axis of the tile that a phase transforms.
    pub fn swept(&self, phase: usize) -> usize {
        self.axes[phase].iter().position(|&axis| axis == self.sweeps[phase].lines.axis).expect("the tile has it")
    }

    /// The tile's other axes, which a phase's lines are numbered through, nearest in memory first.
    pub fn crossed(&self, phase: usize) -> Vec<usize> {
        let ports = &self.sweeps[phase].ports;
        let port = if phase + 1 == self.sweeps.len() { &ports.output } else { &ports.input };
        let mut others = Vec::from_iter((0..self.axes[phase].len()).filter(|&other| other != self.swept(phase)));
        others.sort_by_key(|&other| port.distances[self.axis(phase, other)].wrapping_sub(1));
        others
    }

    /// For each axis of the tile, the axes of the array behind one of a phase's ports that stand for it.
    pub fn axes_in_array(&self, phase: usize, port: &Port) -> Vec<Vec<usize>> {
        let distances = port.array().expect("the chain's inner ports have arrays").distances();
        let alike =
            |&axis: &usize| (0..distances.len()).filter(|&own| distances[own] == port.distances[axis]).collect();
        self.axes[phase].iter().map(alike).collect()
    }
}

fn long_axes(sweep: &Sweep) -> Vec<usize> {
    (0..sweep.lines.shape.len()).filter(|&axis| sweep.lines.shape[axis] > 1).collect()
}

/// The reader's number for each of these axes of the writer, if it has just those. An axis is known by its stride in the
/// array between them.
fn read_as(writer: &Sweep, reader: &Sweep, axes: &[usize]) -> Option<Vec<usize>> {
    let [written, read] = [&writer.ports.output, &reader.ports.input];
    let [to, from] = [written.array()?, read.array()?];
    let own = long_axes(reader);
    let is_one_array = (to.buffer, to.start, to.item) == (from.buffer, from.start, from.item);
    if !is_one_array || to.callback.or(from.callback).is_some() || reader.is_setup || own.len() != axes.len() {
        return None;
    }
    axes.iter().map(|&axis| own.iter().copied().find(|&own| read.distances[own] == written.distances[axis])).collect()
}
