//! A *port* is where a phase gets its items or puts them: an array, behind steps that act on one item at a time.
//! Padding, twiddles, shifts and the cosine transforms' reordering are such steps, so none costs a pass of its own.
//!
//! Coordinates are always within the shape, even for an item that is not there, so a step may look them up in a table.

use super::array::Array;
use crate::describe::ends::Item;

#[derive(Clone, Debug)]
pub(crate) struct Port {
    pub base: Base,
    /// From the base towards the transform.
    pub steps: Vec<Step>,
    /// For each axis, about how many reals of memory apart its items are.
    pub distances: Vec<usize>,
}

#[derive(Clone, Debug)]
pub(crate) enum Base {
    Array(Array),
    Handover(Handover),
    /// The taps of Bluestein's convolution, which are computed. Reading them also writes the chirp to `kept`.
    ChirpTaps {
        axis: usize,
        len: usize,
        outputs: usize,
        circle: usize,
        kept: Array,
    },
}

/// A block's tiles in shared memory, on their way from one phase to the next.
#[derive(Clone, Debug)]
pub(crate) struct Handover {
    pub item: Item,
    /// For each axis of a tile, the axes of the port's base whose coordinates add up to the place along it.
    pub axes: Vec<Vec<usize>>,
    pub layout: TileLayout,
    /// Whether the port writes to other blocks of the cluster.
    pub crosses: bool,
}

/// Where a tile's items lie in shared memory.
#[derive(Clone, Debug)]
pub(crate) struct TileLayout {
    /// The items along each axis.
    pub sides: Vec<usize>,
    /// The items between neighbours along each axis, and between a block's tiles.
    pub strides: Vec<usize>,
    pub tile_stride: usize,
    pub cut: Option<Cut>,
}

/// How a cluster's blocks share a tile: each has so many neighbouring places along one axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Cut {
    pub axis: usize,
    pub places: usize,
}

#[derive(Clone, Debug)]
pub(crate) enum Step {
    /// Changes an item's coordinate along an axis.
    Move { axis: usize, how: Move },
    /// Changes an item's value.
    Map(Map),
    /// For stores: has the user's callback change an item on its way to the scratch.
    Callback,
    /// Makes an item of several along an axis, or several of one.
    Combine { axis: usize, len: usize, how: Combine },
    /// The last axes are digits of the coordinate along `axis`, with these weights.
    Digits { axis: usize, weights: Vec<usize> },
    /// For loads: changes the weights of the digits of an item's coordinate along an axis.
    Reorder { axis: usize, how: Reordering },
    /// For stores: as `Digits`, for the bins of a real signal of `len` whose first digit is at most half of `first_len`.
    /// A bin past Nyquist is stored as its mirror, which no line has.
    LowerHalf { axis: usize, weights: Vec<usize>, first_len: usize, len: usize },
}

/// The digits of a coordinate on the transform's side, fastest first, and their weights on the array's side.
#[derive(Clone, Debug)]
pub(crate) struct Reordering {
    pub radices: Vec<usize>,
    pub weights: Vec<usize>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Move {
    /// Only the first `len` items are there. The others read as zero, and are not written.
    Cut {
        len: usize,
    },
    /// Item i is at (i + `by`) mod `len`.
    Rotate {
        by: usize,
        len: usize,
    },
    Reverse {
        len: usize,
    },
    /// Periodic taps on a longer circle. Each distance between two items of a period, in either direction, has its tap.
    Repeat {
        period: usize,
        circle: usize,
    },
    /// The even items in order, and then the odd ones backwards.
    Interleave {
        len: usize,
    },
    /// The items up to half of the period, and then the inner ones backwards.
    ExtendEvenly {
        period: usize,
    },
}

#[derive(Clone, Debug)]
pub(crate) enum Map {
    Scale(f64),
    Conjugate,
    RealPart,
    /// The four-step algorithm's twiddle, for the digit on `axis` and the weighted sum of those on later axes.
    Twiddle {
        axis: usize,
        later_weights: Vec<usize>,
        period: usize,
        inverse: bool,
    },
    /// A product with the item of `table` that has the same coordinate along `axis`.
    Times {
        axis: usize,
        table: Array,
    },
    /// Drops the imaginary part of a bin that is DC or Nyquist along all of these axes.
    RealEdges(Vec<Edges>),
    /// As [`Combine::Mirror`], for an array that has a copy of each bin's mirror at that bin's own place. The last axes are the
    /// digits of the bin's number.
    Mirrored {
        weights: Vec<usize>,
        len: usize,
    },
    /// Negates the odd items along `axis`.
    Alternate {
        axis: usize,
    },
    /// Scales one item along `axis`.
    Weight {
        axis: usize,
        item: usize,
        factor: f64,
    },
}

/// Where DC and Nyquist are along an axis.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Edges {
    pub axis: usize,
    pub len: usize,
    /// Whether an earlier pass has shifted it.
    pub is_shifted: bool,
}

/// Each has a form for loads and one for stores, which emit/ describes.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Combine {
    /// For loads: all bins of a real signal, from an array of the first half.
    Mirror,
    /// The same for an imaginary signal.
    MirrorOddly,
    /// The odd extension of a DST of type 1.
    ExtendOddly,
    /// Between the bins of a real DFT and the items of a DCT of type 2.
    CosineBins,
    /// A DCT of type 4 and even length, as a complex DFT of half the length.
    CosinePairs,
    /// A DCT of type 4 and odd length, as a real DFT of that length.
    CosineEighths,
}

impl Array {
    pub fn port(&self) -> Port {
        Port::new(Base::Array(self.clone()), self.distances())
    }
}

impl Port {
    pub fn new(base: Base, distances: Vec<usize>) -> Self {
        Self { base, steps: Vec::new(), distances }
    }

    pub fn array(&self) -> Option<&Array> {
        if let Base::Array(array) = &self.base { Some(array) } else { None }
    }

    pub fn then(mut self, step: Step) -> Self {
        if let Step::Digits { axis, weights } | Step::LowerHalf { axis, weights, .. } = &step {
            let distance = self.distances[*axis];
            self.distances.extend(weights.iter().map(|weight| weight * distance));
        }
        self.steps.push(step);
        self
    }

    pub fn moved(self, axis: usize, how: Move) -> Self {
        self.then(Step::Move { axis, how })
    }

    pub fn mapped(self, map: Map) -> Self {
        self.then(Step::Map(map))
    }

    pub fn combined(self, axis: usize, len: usize, how: Combine) -> Self {
        self.then(Step::Combine { axis, len, how })
    }

    pub fn cut(self, axis: usize, len: usize) -> Self {
        self.moved(axis, Move::Cut { len })
    }

    /// Appends an axis for each digit of one axis, whose own coordinate is then zero.
    pub fn digits(self, axis: usize, weights: &[usize]) -> Self {
        self.then(Step::Digits { axis, weights: weights.into() })
    }

    /// `ifftshift` for a load and `fftshift` for a store, if it is `wanted`.
    pub fn shifted(self, axis: usize, len: usize, wanted: bool) -> Self {
        if wanted { self.moved(axis, Move::Rotate { by: len / 2, len }) } else { self }
    }
}
