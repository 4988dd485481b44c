//! What an algorithm is asked for, and what it offers.

use super::draft::Draft;
use crate::describe::ends::Ends;
use crate::error::Result;
use crate::schedule::Lines;
use crate::schedule::array::Array;
use crate::schedule::port::{Combine, Port, Reordering};

/// A DFT of each line, from one port to another.
pub(super) struct Dft {
    pub lines: Lines,
    pub inverse: bool,
    pub ports: Ends<Port>,
    pub spare: Option<Spare>,
    /// If the spectrum is real or imaginary, the step that makes a whole line of its inverse DFT from the first half.
    pub symmetry: Option<Combine>,
}

/// An array in which the items may stay between a DFT's passes.
pub(super) enum Spare {
    /// The output's own, where each item goes to its own place and the input lies elsewhere.
    Output(Array),
    /// The input's own, which has the items in the order of [`Way::in_place`].
    Input(Array),
}

/// What decides the ways to do a DFT.
#[derive(Clone, Copy)]
pub(super) struct Request {
    pub axis: usize,
    pub len: usize,
    pub lines: usize,
    pub real: bool,
    pub inverse: bool,
    /// Whether neighbouring lines are nearer than a line's items, at either end.
    pub columns: bool,
}

/// One way to do a DFT.
pub(super) struct Way {
    /// Its name in a stored plan.
    pub name: String,
    /// Its time by a model, over that of a copy.
    pub time: f64,
    /// Whether it is only for a DFT that has no faster way. A tuner then does not try it beside those.
    pub is_last_resort: bool,
    /// If it has several passes: an order of the input's items in which they need no other array.
    pub in_place: Option<Reordering>,
    pub add_passes: Box<AddPasses>,
}

pub(super) type AddPasses = dyn FnOnce(&mut Draft, Dft) -> Result<()>;

impl Dft {
    pub fn new(lines: Lines, inverse: bool, ports: Ends<Port>) -> Self {
        Self { lines, inverse, ports, spare: None, symmetry: None }
    }

    pub fn request(&self) -> Request {
        Request::new(&self.lines, self.inverse, Ends::from_fn(|end| &self.ports[end].distances[..]))
    }
}

impl Request {
    pub fn new(lines: &Lines, inverse: bool, distances: Ends<&[usize]>) -> Self {
        let columns = distances.into_iter().any(|distances| lines.are_columns(distances));
        let count = lines.shape.iter().product::<usize>() / lines.len();
        Self { axis: lines.axis, len: lines.len(), lines: count, real: lines.real, inverse, columns }
    }
}
