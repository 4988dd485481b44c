//! What the build knows about a kernel.

use std::alloc::Layout;
use std::sync::OnceLock;

use fft_target::hardware::MAX_BLOCK_THREADS;

use fft_target::hardware::{Hardware, TENSOR_CORE_ROWS};

use crate::error::Result;
pub use crate::ptx::Ptx;
use crate::shape::LaunchShape;

/// A compiled kernel, with all that another runtime needs to launch it. The attributes make one, as `name::INFO`.
#[derive(Debug)]
pub struct KernelInfo {
    name: &'static str,
    entry: &'static str,
    parameters: &'static [Declared],
    /// For rows that stay in step.
    planned: BlockShape,
    ptx: Ptx,
    rows_are_independent: OnceLock<Option<bool>>,
    gathered_bytes: OnceLock<Option<usize>>,
}

/// A parameter's name, kind and layout.
pub type Declared = (&'static str, ParameterKind, Layout);

/// Who decides a kernel's block.
#[derive(Clone, Copy, Debug)]
pub enum BlockShape {
    /// The plan does.
    Planned {
        /// Threads, along x.
        threads: usize,
        /// Rows that it handles.
        rows: usize,
        /// Neighbouring rows that meet in it, or 1.
        group: usize,
        /// The items in a row of its heaviest transform's signal, and in one of its spectrum.
        row_lens: [usize; 2],
        /// Its shared memory.
        shared_bytes: usize,
        /// The blocks that share a row, or 1.
        cluster: usize,
        /// Other blocks, for columns, widest first.
        across: &'static [Across],
        /// Variants for the cards that have less than `shared_bytes`, fewest parts first.
        in_parts: &'static [InParts],
        /// The block that replaces it, if the build finds that the rows may go different ways.
        independent: Option<Independent>,
    },
    /// The user does, with at most this many threads.
    Free(Option<usize>),
}

/// A block whose neighbouring threads have neighbouring rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Across {
    /// Rows that it handles.
    pub rows: usize,
    /// Bytes between their shares of shared memory.
    pub pitch: usize,
    /// The most registers of a thread, if there is a limit.
    pub max_registers: Option<usize>,
}

/// A block in which a barrier waits for one row.
#[derive(Clone, Copy, Debug)]
pub struct Independent {
    /// Rows that it handles.
    pub rows: usize,
    /// Its threads.
    pub threads: usize,
}

/// A variant of a kernel whose values cross shared memory a part at a time. It gives the same bits.
#[derive(Clone, Copy, Debug)]
pub struct InParts {
    /// The parts of a value.
    pub parts: usize,
    /// Bytes between the rows' shares of shared memory.
    pub pitch: usize,
}

/// One parameter of a kernel's PTX entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parameter {
    /// The name of the Rust parameter that it carries, or a name for the launcher's own.
    pub name: &'static str,
    /// What to pass.
    pub kind: ParameterKind,
    /// Where it starts, if all are packed into one buffer.
    pub offset: usize,
    /// Its size.
    pub bytes: usize,
}

/// What a [`Parameter`] means. A buffer's address is aligned to the size of an item, up to 16 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ParameterKind {
    /// The address of a `u64` that the device can write. If it is zero, a panic stores the kernel's id there.
    PanicFlag,
    /// A `u64` of the caller's choice, other than zero.
    KernelId,
    /// The number of rows, as a `u64`.
    RowCount,
    /// The address of a buffer with that many rows, each of this many items.
    Rows(usize),
    /// Bytes that the PTX ignores. They hold the view of the rows before, where `launch` has fitted the PTX to one.
    Unused,
    /// What only `launch` can work out, in a kernel with a `Sum` or an `OverlapAdd`.
    Schedule,
    /// The address of a buffer of any length.
    Buffer,
    /// The number of items in the buffer before it, as a `u64`.
    Length,
    /// A value, as Rust lays it out.
    Value,
    /// The address of `u64`s that must be zero when the kernel starts: a `Histogram`'s bins, or a `List`'s length.
    Counts,
    /// The address of a `List`'s entries, which only a `ListBuffer` reads.
    List,
}

/// Whether these parameters take at most so many bytes.
pub const fn parameters_fit(mut parameters: &[Declared], limit: usize) -> bool {
    let mut bytes = 0_usize;
    while let [(.., layout), rest @ ..] = parameters {
        bytes = bytes.next_multiple_of(layout.align()) + layout.size();
        parameters = rest;
    }
    bytes <= limit
}

/// Makes the `INFO` of a kernel, in the macro's expansion.
pub const fn kernel_info(
    name: &'static str,
    entry: &'static str,
    parameters: &'static [Declared],
    planned: BlockShape,
    ptx: Ptx,
) -> KernelInfo {
    KernelInfo {
        name,
        entry,
        parameters,
        planned,
        ptx,
        rows_are_independent: OnceLock::new(),
        gathered_bytes: OnceLock::new(),
    }
}

impl KernelInfo {
    /// The annotated function's name.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The name of its entry in the PTX.
    pub fn entry(&self) -> &'static str {
        self.entry
    }

    /// A PTX module with this kernel alone, or why the build made none.
    pub fn ptx(&self) -> Result<&'static str> {
        self.ptx.text()
    }

    /// The entry's parameters, in order. They may change between releases, so read them here.
    pub fn parameters(&self) -> Vec<Parameter> {
        let mut end = 0_usize;
        let place = |&(name, kind, layout): &Declared| {
            let offset = end.next_multiple_of(layout.align());
            end = offset + layout.size();
            Parameter { name, kind, offset, bytes: layout.size() }
        };
        self.parameters.iter().filter(|(.., layout)| layout.size() > 0).map(place).collect()
    }

    /// The launch that transforms this many rows. A hand-written kernel has none of its own, and one with a
    /// [`Schedule`](ParameterKind::Schedule) or a [`List`](ParameterKind::List) runs only through `launch`. There is none for a part of a group.
    /// The size of a cluster is stated in the PTX, so
    /// an ordinary launch does. The shared memory is that of [`Self::ptx`] as it stands, which fits every card that the
    /// option `sm` names.
    pub fn launch_shape(&self, rows: usize) -> Option<LaunchShape> {
        self.planned_shape(rows).filter(|_| rows.is_multiple_of(self.group())).filter(|_| {
            self.parameters.iter().all(|(_, kind, _)| !matches!(kind, ParameterKind::Schedule | ParameterKind::List))
        })
    }

    pub(crate) fn planned_shape(&self, rows: usize) -> Option<LaunchShape> {
        let BlockShape::Planned { threads, rows: block_rows, shared_bytes, cluster, .. } = self.block() else {
            return None;
        };
        Some(
            LaunchShape::new([rows.div_ceil(block_rows).saturating_mul(cluster)], [threads])
                .with_shared_bytes(shared_bytes),
        )
    }

    /// The block that its PTX needs.
    #[inline]
    pub(crate) fn block(&self) -> BlockShape {
        match self.planned {
            BlockShape::Planned { rows, group, row_lens, shared_bytes, in_parts, independent: Some(block), .. }
                if self.rows_are_independent() == Some(true) =>
            {
                BlockShape::Planned {
                    threads: block.threads,
                    rows: block.rows,
                    group,
                    row_lens,
                    shared_bytes: shared_bytes / rows * block.rows,
                    cluster: 1,
                    across: &[],
                    in_parts,
                    independent: Some(block),
                }
            }
            planned => planned,
        }
    }

    /// Whether the build found that its rows may go different ways. Without PTX, that is not known.
    #[inline]
    pub(crate) fn rows_are_independent(&self) -> Option<bool> {
        *self.rows_are_independent.get_or_init(|| self.ptx().ok().map(fft_ptx::rows_are_independent))
    }

    /// The set of products that it gives to a card's tensor cores. They need a group whose rows stay in step.
    pub(crate) fn tensor_products(&self, card: Hardware) -> u32 {
        let is_able = self.group() >= TENSOR_CORE_ROWS && self.rows_are_independent() == Some(false);
        if is_able { card.tensor_products() } else { 0 }
    }

    /// The bytes of a row that its gathers need in a variant in parts, which only the PTX tells.
    pub(crate) fn gathered_bytes(&self) -> Option<usize> {
        *self.gathered_bytes.get_or_init(|| self.ptx().ok().map(fft_ptx::gathered_bytes))
    }

    /// The threads of the planned block or cluster, for each of its rows. A sum's bits depend on it.
    pub(crate) fn row_threads(&self) -> usize {
        if let BlockShape::Planned { threads, rows, cluster, .. } = self.planned { threads * cluster / rows } else { 1 }
    }

    /// Neighbouring rows that meet in a block.
    pub(crate) fn group(&self) -> usize {
        if let BlockShape::Planned { group, .. } = self.planned { group } else { 1 }
    }

    /// The lengths that a row of a table is likely to have.
    pub(crate) fn row_lens(&self) -> [usize; 2] {
        if let BlockShape::Planned { row_lens, .. } = self.planned { row_lens } else { [1; 2] }
    }

    /// Blocks in a cluster.
    pub(crate) fn cluster(&self) -> usize {
        if let BlockShape::Planned { cluster, .. } = self.planned { cluster } else { 1 }
    }

    pub(crate) fn max_threads(&self) -> usize {
        if let BlockShape::Free(Some(stated)) = self.planned { stated } else { MAX_BLOCK_THREADS }
    }

    /// What identifies it in caches and in a report of its panic.
    pub(crate) fn id(&'static self) -> usize {
        std::ptr::from_ref(self).addr()
    }
}
