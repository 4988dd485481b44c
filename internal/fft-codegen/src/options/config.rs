//! A description as typed data.

use std::fmt;

use fft_target::{Dir, Exec, Layout, Norm, Precision, RealMode, Ty};

/// The most complex values of a row that the planner gives a thread, where the body may need registers too.
pub(crate) const MAX_EPT: usize = 32;

/// The greatest `ept` that can be stated.
pub(crate) const MAX_STATED_EPT: usize = 64;

/// The most rows in a group.
pub(crate) const MAX_GROUP: usize = 64;

/// What the user asked for. `None` leaves a choice to the planner.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Config {
    /// The transform's length; the real length for real types. A tile's is the product of its sides.
    pub size: usize,
    /// The length of each axis, in C order. A tile has two or three.
    pub sides: Vec<usize>,
    /// Complex or real.
    pub ty: Ty,
    /// The directions that the kernel may call.
    pub dir: Dir,
    /// The arithmetic's precision.
    pub precision: Precision,
    /// The scaling.
    pub norm: Norm,
    /// Who shares a row.
    pub exec: Exec,
    /// How a real signal's spectrum is stored.
    pub layout: Layout,
    /// The most elements of a row that a thread holds.
    pub ept: Option<usize>,
    /// Rows a block handles.
    pub ffts_per_block: Option<usize>,
    /// Neighbouring rows that must share a block.
    pub group: Option<usize>,
    /// The algorithm for real types.
    pub real_mode: Option<RealMode>,
    /// Threads in a block, which may be more than the rows need.
    pub block_dim: Option<usize>,
    /// The oldest architecture that must run it.
    pub sm: Option<usize>,
    /// Whether the library moves its rows to and from memory, as it does in a function's kernel.
    pub moves_rows: bool,
    /// What its kernel does beside one transform.
    pub body: Body,
    /// How a tuner departs from the planner's favourite.
    pub variation: Variation,
}

/// What a kernel's body asks of a thread, by which the planner chooses an `ept` that is not stated. Where parts of a body
/// differ, the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Body {
    /// No transform is in a loop, so memory sets the pace.
    Straight,
    /// As `Straight`, but it loads 16-bit numbers, of which a thread needs twice as many under way.
    Narrow,
    /// A loop has transforms and nothing else, so they may take all registers.
    OnlyTransforms,
    /// A loop has transforms and other work, or a helper may have such a loop.
    Busy,
}

/// A departure from the planner's favourite, for a tuner to try. No option of the attribute states it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Variation {
    /// The better-ranked radices to skip. A power of two has only those of its `ept`.
    pub rank: usize,
    /// Whether the exchanges take bank conflicts in place of padding.
    pub unpadded: bool,
}

impl Config {
    /// A transform in a block, with every other option at its default.
    pub(crate) fn new(sides: &[usize], ty: Ty, dir: Dir, precision: Precision) -> Self {
        Self {
            size: sides.iter().product(),
            sides: sides.into(),
            ty,
            dir,
            precision,
            norm: Norm::None,
            exec: Exec::Block,
            layout: Layout::Natural,
            ept: None,
            ffts_per_block: None,
            group: None,
            real_mode: None,
            block_dim: None,
            sm: None,
            moves_rows: false,
            body: Body::Straight,
            variation: Variation::default(),
        }
    }

    /// Whether it has more than one axis.
    pub fn is_tile(&self) -> bool {
        self.sides.len() > 1
    }

    /// The sides, with this length in the place of the last.
    pub(crate) fn sides_ending(&self, last: impl FnOnce(usize) -> usize) -> Vec<usize> {
        let (&own, outer) = self.sides.split_last().expect("a transform has an axis");
        [outer, &[last(own)]].concat()
    }

    /// The sides of the spectrum, as it is stored.
    pub fn spectrum_sides(&self) -> Vec<usize> {
        self.sides_ending(|side| match (self.is_real(), self.layout) {
            (true, Layout::Natural) => side / 2 + 1,
            (true, Layout::Packed) => side / 2,
            _ => side,
        })
    }

    /// The fewest rows that a block may have.
    pub(crate) fn least_rows(&self) -> usize {
        self.ffts_per_block.or(self.group).unwrap_or(1)
    }

    /// Whether the signal is real.
    pub fn is_real(&self) -> bool {
        self.ty != Ty::C2c
    }

    /// The greatest `ept` that the planner chooses. Two real samples take the room of one complex value.
    pub(crate) fn max_ept(&self) -> usize {
        MAX_EPT << u32::from(self.is_real() && self.real_mode != Some(RealMode::Normal))
    }
}

/// As the attribute's options, but for most of those that have their default.
impl fmt::Display for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn stated(f: &mut fmt::Formatter<'_>, name: &str, value: Option<impl fmt::Display>) -> fmt::Result {
            value.map_or(Ok(()), |value| write!(f, ", {name} = {value}"))
        }
        if self.is_tile() { write!(f, "size = {:?}", self.sides) } else { write!(f, "size = {}", self.size) }?;
        stated(f, "ty", self.is_real().then_some(self.ty))?;
        stated(f, "dir", (!self.is_real() || self.dir == Dir::Both).then_some(self.dir))?;
        stated(f, "precision", Some(self.precision))?;
        stated(f, "norm", (self.norm != Norm::None).then_some(self.norm))?;
        stated(f, "exec", (self.exec != Exec::Block).then_some(self.exec))?;
        stated(f, "layout", (self.layout != Layout::Natural).then_some(self.layout))?;
        stated(f, "real_mode", self.real_mode)?;
        stated(f, "ept", self.ept)?;
        stated(f, "ffts_per_block", self.ffts_per_block)?;
        stated(f, "group", self.group)?;
        stated(f, "block_dim", self.block_dim)?;
        stated(f, "sm", self.sm)
    }
}
