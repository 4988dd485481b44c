//! The form of a kernel. Each operation defines at most one value, which is named by the operation's number.

use fft_ptx::End;
use fft_target::Precision;

use crate::describe::ends::{Ends, Half};

/// The most axes of an array, and so the most coordinates of a callback.
pub(crate) const MAX_AXES: usize = 32;

/// The value of the operation with this index.
pub(crate) type Reg = usize;

/// The code of a launch, and its shape.
#[derive(Clone, Debug)]
pub struct Kernel {
    /// Blocks in the grid.
    pub blocks: usize,
    /// Threads in a block.
    pub threads: usize,
    /// Blocks in a cluster.
    pub cluster: usize,
    /// A block's shared memory.
    pub shared_bytes: usize,
    /// The most registers of a thread, if there is a limit.
    pub max_registers: Option<usize>,
    /// The type of its reals.
    pub precision: Precision,
    /// Whether each run gives it a batch.
    pub(crate) takes_batch: bool,
    pub(crate) halves: Ends<Option<Half>>,
    pub(crate) hints: Hints,
    pub(crate) ops: Vec<Op>,
}

impl Kernel {
    /// The type of a buffer's reals, if it is narrower than the arithmetic.
    pub fn half(&self, buffer: Buffer) -> Option<Half> {
        match buffer {
            Buffer::Input => self.halves.input,
            Buffer::Output => self.halves.output,
            Buffer::Scratch | Buffer::Tables | Buffer::Filter => None,
        }
    }
}

/// What a card's caches are told about the accesses to the data.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Hints {
    /// A load brings its whole line into L2, since the next blocks want the rest.
    pub whole_lines: bool,
    /// A store takes no room in L1, which a filter needs.
    pub uncached_stores: bool,
}

/// A kernel's parameters are the addresses of these, in this order, and the number of the launch's first block as a
/// `u32`. With any batch, its count follows as a `u32`, and the number of its first array as a `u64`. Each buffer is an array of
/// reals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Buffer {
    /// The user's, which is never written.
    Input,
    /// The user's, which is also the input of a plan in place.
    Output,
    /// What one run's passes hand to each other.
    Scratch,
    /// Constants.
    Tables,
    /// What a plan's first passes make once for all its runs.
    Filter,
}

impl Buffer {
    /// How many there are.
    pub const COUNT: usize = 5;
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Op {
    pub action: Action,
    pub ty: Type,
    pub inputs: Vec<Reg>,
    /// Where it is false, a load gives zero, a store does nothing, and a callback changes nothing.
    pub guard: Option<Reg>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    None,
    Truth,
    Real,
    /// With its least and greatest value in any thread.
    Int([i64; 2]),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Action {
    Nothing,
    Thread,
    Block,
    /// The arrays of the launch's batch.
    Batch,
    /// The number of the batch's first array in the whole run.
    FirstArray,
    /// A weight for each input, and a constant.
    Linear(Vec<i64>, i64),
    Product,
    /// Its input is not negative.
    Quotient(i64),
    /// Its input is not negative.
    Remainder(i64),
    AtMost(i64),
    /// A real that is a whole number, as an integer.
    Whole,
    Below(i64),
    Not,
    And,
    /// The second input if the first holds, or else the third.
    Select,
    /// The bits of an `f64`.
    Constant(u64),
    Negate,
    Add,
    Multiply,
    Fma,
    /// Its input is the index. A [`Self::Second`] follows.
    Load(Access),
    /// Its inputs are two reals and the coordinates. A [`Self::Second`] follows.
    Callback(End),
    /// The second real of the operation before it.
    Second,
    /// Its inputs are the index, the reals, and in [`Memory::Cluster`] the block.
    Store(Access),
    /// A hint that the real at this index will be loaded soon.
    Prefetch(Access),
    /// Leaves undefined the first whole cache line from this index on, so that the card need not write it to memory.
    Discard(Access),
    Barrier(Barrier),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Access {
    pub memory: Memory,
    /// Added to the index, for free.
    pub offset: i64,
    /// One real, or two at an even index.
    pub reals: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Memory {
    Global(Buffer),
    /// The tables, read as if they might have changed since the last barrier.
    Reloaded,
    Shared,
    Cluster,
}

/// Whom a thread waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Barrier {
    /// Waits for the warp.
    Warp,
    /// Waits for the block.
    Block,
    /// Waits for the block, and tells the cluster that it has read its shared memory.
    Arrive,
    /// Waits until all blocks of the cluster have arrived.
    Wait,
    /// Waits for the cluster and its writes.
    Cluster,
}

impl Buffer {
    /// Whether its items pass through the card once, and are no constants.
    pub(crate) fn is_data(self) -> bool {
        matches!(self, Self::Input | Self::Output | Self::Scratch)
    }
}

impl Memory {
    pub fn buffer(self) -> Option<Buffer> {
        match self {
            Self::Global(buffer) => Some(buffer),
            Self::Reloaded => Some(Buffer::Tables),
            Self::Shared | Self::Cluster => None,
        }
    }
}

impl Op {
    pub fn reads(&self) -> impl Iterator<Item = Reg> {
        self.inputs.iter().copied().chain(self.guard)
    }
}

impl Type {
    /// Whether it is an integer that needs 64 bits.
    pub fn is_wide(self) -> bool {
        matches!(self, Self::Int(range) if range.iter().any(|&end| i32::try_from(end).is_err()))
    }
}
