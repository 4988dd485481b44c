//! A plan's passes as a card's kernels, and their launches.

use std::ops::Range;
use std::sync::OnceLock;

use fft_passes::{Batch, Buffer, Grid, Launch, Link, Slabs, launches, print};
use fft_ptx::{Member, Persistent};
use fft_target::hardware::MAX_BLOCK_THREADS;
use parking_lot::Mutex;

use super::steps::Arguments;
use super::stored::PrintedPass;
use crate::cuda::{Function, Gpu, GpuStream, Graph, Node, Pointers, Variant};
use crate::error::Result;
use crate::launch::Argument;
use crate::shape::LaunchShape;
use crate::workers::Tickets;

/// A batch with no more slabs than this fits the cache, and takes whole passes.
const CACHED_SLABS: usize = 6;
/// The first architecture with programmatic dependent launch.
const EARLY_START_SM: usize = 90;

pub(super) struct Compiled {
    pub passes: usize,
    /// Where slabs are launches: those, and what the last run gave them. It is dropped before their functions.
    graph: Mutex<Option<(Graph, Given)>>,
    kernels: Vec<Kernel>,
    /// The most counters that one of its persistent kernels needs, or zero.
    kernel_counters: usize,
}

/// A pass, or a group of them in a persistent kernel.
struct Kernel {
    function: Function,
    shape: LaunchShape,
    grid: Grid,
    /// For a persistent kernel, without its PTX: that, and the grids of its passes.
    group: Option<(Persistent, Vec<Grid>)>,
}

/// A run's arguments, but for its callbacks'.
#[derive(Clone, Copy, PartialEq)]
struct Given {
    buffers: [u64; Buffer::COUNT],
    counters: u64,
    batch: Batch,
}

impl Kernel {
    fn new(gpu: &Gpu, passes: &[(&PrintedPass, &str)], variant: &Variant) -> Result<Self> {
        let hardware = gpu.card.limits.hardware;
        let load = |ptx: &str, shape| Function::fitted(gpu.loader(), ptx, print::ENTRY, variant, &shape);
        if let [(pass, ptx)] = *passes {
            let shape = LaunchShape::new([pass.blocks], [pass.threads]).with_shared_bytes(pass.shared_bytes);
            return Ok(Self { function: load(ptx, shape)?.0, shape, grid: pass.grid(), group: None });
        }
        let members = passes.iter().map(|&(&PrintedPass { blocks, threads, shared_bytes, slabs, .. }, ptx)| Member {
            ptx,
            blocks,
            slab_blocks: slabs.blocks,
            backwards: slabs.backwards,
            threads,
            shared_bytes,
        });
        let lag = passes[0].0.slabs.at_once - 1;
        let mut joined = Persistent::new(&Vec::from_iter(members), lag, hardware.shared_bytes)?;
        let shape = LaunchShape::new([1], [joined.threads]).with_shared_bytes(joined.shared_bytes);
        let (function, usage) = load(&std::mem::take(&mut joined.ptx), shape)?;
        let blocks = usage.resident_blocks * gpu.card.multiprocessors;
        let grid = Grid { blocks, cluster: 1, slabs: Slabs::whole(blocks, false) };
        Ok(Self { function, shape, grid, group: Some((joined, passes.iter().map(|(pass, _)| pass.grid()).collect())) })
    }
}

/// An early start saves a microsecond a launch, and restricts the order of a kernel's loads. So it pays only for passes whose
/// threads the card holds all at once. Slabs run from a graph or in a persistent kernel, where it saves nothing.
fn gains_from_early_starts(gpu: &Gpu, passes: &[PrintedPass]) -> bool {
    let resident_threads = gpu.card.multiprocessors * 2 * MAX_BLOCK_THREADS;
    let is_brief = |pass: &PrintedPass| pass.blocks * pass.threads <= resident_threads && !pass.slabs.follows();
    gpu.card.limits.hardware.sm >= EARLY_START_SM && passes.iter().all(is_brief)
}

impl Compiled {
    /// `texts` are the passes' modules with their callbacks.
    pub fn new(gpu: &Gpu, passes: &[PrintedPass], texts: &[impl AsRef<str>]) -> Result<Self> {
        let with_texts = Vec::from_iter(passes.iter().zip(texts.iter().map(AsRef::as_ref)));
        let groups = Vec::from_iter(with_texts.chunk_by(|_, (later, _)| later.slabs.link == Link::Kernel));
        let variant = Variant { starts_early: gains_from_early_starts(gpu, passes), ..Variant::default() };
        let compiled = Vec::from_iter(groups.iter().map(|_| OnceLock::new()));
        let numbers = Tickets::new(groups.len());
        numbers.share(&|| {
            (&numbers).for_each(|number| _ = compiled[number].set(Kernel::new(gpu, groups[number], &variant)))
        });
        let kernels: Vec<Kernel> = compiled.into_iter().filter_map(OnceLock::into_inner).collect::<Result<_>>()?;
        let groups = kernels.iter().filter_map(|kernel| kernel.group.as_ref());
        let kernel_counters = groups.map(|(joined, _)| joined.counters).max().unwrap_or(0);
        Ok(Self { passes: passes.len(), graph: Mutex::default(), kernels, kernel_counters })
    }

    /// Each kernel has its own, so that one call clears them all.
    pub fn counters(&self) -> usize {
        self.kernel_counters * self.kernels.len()
    }

    /// # Safety
    /// The arguments are those that the passes were planned for, and their memory has been ordered on the stream.
    pub unsafe fn launch(&self, stream: &GpuStream, arguments: Arguments) -> Result<()> {
        let batch = arguments.batch.unwrap_or(Batch::WHOLE);
        let has_slabs = |Kernel { grid, .. }: &Kernel| {
            grid.slabs.follows() && (batch.capacity == 1 || grid.slabs.count(grid.needed(batch)) > CACHED_SLABS)
        };
        // SAFETY: the passes stay within the buffers, and no two slabs share memory that either writes.
        unsafe {
            if self.kernel_counters > 0 {
                stream.zero(arguments.counters, self.counters() * size_of::<u32>())?;
            }
            // A capture takes no launch of another graph.
            if self.kernels.iter().any(has_slabs) && !stream.is_capturing()? {
                return self.launch_slabs(stream, arguments);
            }
            self.kernels.iter().enumerate().try_for_each(|(number, kernel)| {
                self.with_node(number, kernel.grid.all(batch), arguments, |Node { function, shape, parameters }| {
                    stream.launch(function.handle, &shape, parameters)
                })
            })
        }
    }

    /// # Safety
    /// As for [`Self::launch`].
    unsafe fn launch_slabs(&self, stream: &GpuStream, arguments: Arguments) -> Result<()> {
        let given = Given {
            buffers: arguments.buffers.map(|buffer| buffer.addr() as u64),
            counters: arguments.counters.addr() as u64,
            batch: arguments.batch.unwrap_or(Batch::WHOLE),
        };
        let has_callbacks = arguments.callbacks.into_iter().any(|bound| bound.is_some());
        let mut kept = self.graph.lock();
        // After an error it is dropped, since only some of its nodes may have been set.
        let (mut graph, is_set) = match kept.take().filter(|(_, last)| last.batch.count == given.batch.count) {
            Some((graph, last)) => (graph, last == given && !has_callbacks),
            None => (Graph::new(&stream.gpu)?, false),
        };
        let unset = if is_set { Vec::new() } else { launches(self.kernels.iter().map(|own| own.grid), given.batch) };
        for (position, Launch { pass: number, blocks, after }) in unset.into_iter().enumerate() {
            // SAFETY: the caller's duty.
            self.with_node(number, blocks, arguments, |node| unsafe { graph.set(position, &after, node) })?;
        }
        // SAFETY: the caller's duty.
        unsafe { graph.launch(stream) }?;
        *kept = Some((graph, given));
        Ok(())
    }

    /// Hands `launch` these blocks of a kernel. A persistent kernel has all of its own, whatever the batch.
    fn with_node(
        &self,
        number: usize,
        blocks: Range<usize>,
        Arguments { buffers, counters, batch, callbacks }: Arguments,
        launch: impl FnOnce(Node) -> Result<()>,
    ) -> Result<()> {
        let Kernel { function, shape, grid, group } = &self.kernels[number];
        let own_batch = batch.unwrap_or(Batch::WHOLE);
        let addresses = buffers.map(|buffer| buffer.addr() as u64);
        let first_block = blocks.start as u32;
        let counters = (counters.addr() + number * self.kernel_counters * size_of::<u32>()) as u64;
        let count = own_batch.count as u32;
        let first_array = own_batch.first as u64;
        let reports = callbacks.map(|bound| bound.map(|bound| [bound.report.flag.get(), bound.info.id() as u64]));
        let sizes = group.as_ref().map_or(Vec::new(), |(joined, grids)| {
            joined.sizes(&Vec::from_iter(grids.iter().map(|grid| grid.needed(own_batch))))
        });

        let mut pointers = Pointers::new();
        let mut add = |argument: &Argument| pointers.extend(argument.pointer());
        addresses.iter().for_each(|address| add(&Argument::new(address)));
        add(&if group.is_some() { Argument::new(&counters) } else { Argument::new(&first_block) });
        if batch.is_some() {
            [Argument::new(&count), Argument::new(&first_array)].iter().for_each(&mut add);
        }
        for (bound, report) in callbacks.into_iter().zip([&reports.input, &reports.output]) {
            report.iter().flatten().for_each(|word| add(&Argument::new(word)));
            bound.iter().flat_map(|bound| bound.arguments).for_each(&mut add);
        }
        sizes.iter().for_each(|size| add(&Argument::new(size)));

        let blocks = if group.is_some() { grid.blocks } else { blocks.len() };
        launch(Node { function, shape: LaunchShape { grid: [blocks, 1, 1], ..*shape }, parameters: &mut pointers })
    }
}
