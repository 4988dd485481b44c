//! A plan's passes as a card's kernels, and their launches.

use std::sync::OnceLock;

use fft_passes::{Buffer, Ends, Launch, Link, Slabs, launches, print};
use fft_ptx::{Member, Persistent};
use parking_lot::Mutex;

use super::callback::Bound;
use super::stored::PrintedPass;
use crate::cuda::{Function, Gpu, GpuStream, Graph, Node, Pointers, Variant};
use crate::error::Result;
use crate::launch::Argument;
use crate::shape::LaunchShape;
use crate::timeline::Timeline;
use crate::workers::Tickets;

/// Device memory.
pub(super) type Bytes = *mut [u8];

pub(super) struct Compiled {
    pub passes: usize,
    /// Where slabs are launches: those, and the addresses of the last run. It is dropped before their functions.
    graph: Mutex<Option<(Graph, Addresses)>>,
    kernels: Vec<Kernel>,
    /// The most that one of its persistent kernels needs, or zero.
    counters: usize,
}

/// A pass, or a group of them in a persistent kernel.
struct Kernel {
    function: Function,
    shape: LaunchShape,
    slabs: Slabs,
    /// Zero for a pass.
    counters: usize,
}

#[derive(Clone, Copy, PartialEq)]
struct Addresses {
    buffers: [u64; Buffer::COUNT],
    counters: u64,
}

impl Kernel {
    fn new(gpu: &Gpu, passes: &[(&PrintedPass, &str)]) -> Result<Self> {
        let load = |ptx, shape| Function::fitted(gpu.loader(), ptx, print::ENTRY, &Variant::default(), &shape);
        if let [(&PrintedPass { blocks, threads, shared_bytes, slabs, .. }, ptx)] = *passes {
            let shape = LaunchShape::new([blocks], [threads]).with_shared_bytes(shared_bytes);
            return Ok(Self { function: load(ptx, shape)?.0, shape, slabs, counters: 0 });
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
        let joined = Persistent::new(&Vec::from_iter(members), lag, gpu.card.limits.hardware.shared_bytes)?;
        let shape = LaunchShape::new([1], [joined.threads]).with_shared_bytes(joined.shared_bytes);
        let (function, usage) = load(&joined.ptx, shape)?;
        let blocks = usage.resident_blocks * gpu.card.multiprocessors;
        let shape = LaunchShape { grid: [blocks, 1, 1], ..shape };
        Ok(Self { function, shape, slabs: Slabs::whole(blocks, false), counters: joined.counters })
    }
}

impl Compiled {
    /// `texts` are the passes' modules with their callbacks.
    pub fn new(gpu: &Gpu, passes: &[PrintedPass], texts: &[impl AsRef<str>]) -> Result<Self> {
        let with_texts = Vec::from_iter(passes.iter().zip(texts.iter().map(AsRef::as_ref)));
        let groups = Vec::from_iter(with_texts.chunk_by(|_, (later, _)| later.slabs.link == Link::Kernel));
        let compiled = Vec::from_iter(groups.iter().map(|_| OnceLock::new()));
        let numbers = Tickets::new(groups.len());
        numbers.share(&|| (&numbers).for_each(|number| _ = compiled[number].set(Kernel::new(gpu, groups[number]))));
        let kernels: Vec<Kernel> = compiled.into_iter().filter_map(OnceLock::into_inner).collect::<Result<_>>()?;
        let counters = kernels.iter().map(|kernel| kernel.counters).max().unwrap_or(0);
        Ok(Self { passes: passes.len(), graph: Mutex::default(), kernels, counters })
    }

    /// # Safety
    /// The buffers are those that the passes were planned for, and have been ordered on the timeline, whose stream this is.
    /// `bound` is their callbacks.
    pub unsafe fn launch(
        &self,
        timeline: &Timeline,
        stream: &GpuStream,
        buffers: [Bytes; Buffer::COUNT],
        bound: Ends<Option<Bound>>,
    ) -> Result<()> {
        // Each kernel has its own, so that one call clears them all.
        let counters = self.counters * self.kernels.len();
        let lease = (counters > 0).then(|| timeline.lease_counters(counters)).transpose()?;
        let addresses = Addresses {
            buffers: buffers.map(|buffer| buffer.addr() as u64),
            counters: lease.as_ref().map_or(0, |lease| lease.address.addr() as u64),
        };
        let reports =
            bound.map(|bound| bound.map_or([0; 2], |bound| [bound.report.flag.get(), bound.info.id() as u64]));
        let mut parameters = parameters(&addresses.buffers, &reports, bound);
        // SAFETY: the passes stay within the buffers, no two slabs share memory that either writes, and the lease lasts until
        // all kernels are queued.
        unsafe {
            if let Some(lease) = &lease {
                stream.zero(lease.address, counters * size_of::<u32>())?;
            }
            // A capture takes no launch of another graph.
            if self.kernels.iter().any(|kernel| kernel.slabs.follows()) && !stream.is_capturing()? {
                let has_arguments = bound.into_iter().any(|bound| bound.is_some());
                return self.launch_slabs(stream, addresses, has_arguments, parameters);
            }
            self.kernels.iter().enumerate().try_for_each(|(number, kernel)| {
                let mut start = self.start(number, 0, addresses);
                parameters[Buffer::COUNT] = start.pointer();
                stream.launch(kernel.function.handle, &kernel.shape, &mut parameters)
            })
        }
    }

    fn start(&self, number: usize, first_block: usize, addresses: Addresses) -> Start {
        match self.kernels[number].counters {
            0 => Start::FirstBlock(first_block as u32),
            _ => Start::Counters(addresses.counters + (number * self.counters * size_of::<u32>()) as u64),
        }
    }

    /// # Safety
    /// The kernels may run with these parameters, which are the addresses alone unless it `has_arguments`.
    unsafe fn launch_slabs(
        &self,
        stream: &GpuStream,
        addresses: Addresses,
        has_arguments: bool,
        mut parameters: Pointers,
    ) -> Result<()> {
        let mut kept = self.graph.lock();
        // After an error it is dropped, since only some of its nodes may have been set.
        let (mut graph, is_set) = match kept.take() {
            Some((graph, last)) => (graph, last == addresses && !has_arguments),
            None => (Graph::new(&stream.gpu)?, false),
        };
        let all = self.kernels.iter().map(|kernel| (kernel.shape.grid[0], kernel.slabs));
        let unset = if is_set { Vec::new() } else { launches(all) };
        for (node, Launch { pass: number, blocks, after }) in unset.into_iter().enumerate() {
            let Kernel { function, shape, .. } = &self.kernels[number];
            let shape = LaunchShape { grid: [blocks.len(), 1, 1], ..*shape };
            let mut start = self.start(number, blocks.start, addresses);
            parameters[Buffer::COUNT] = start.pointer();
            // SAFETY: the caller's duty.
            unsafe { graph.set(node, &after, Node { function, shape, parameters: &mut parameters }) }?;
        }
        // SAFETY: the caller's duty.
        unsafe { graph.launch(stream) }?;
        *kept = Some((graph, addresses));
        Ok(())
    }
}

/// The parameter that follows a kernel's buffers.
enum Start {
    FirstBlock(u32),
    Counters(u64),
}

impl Start {
    fn pointer(&mut self) -> *mut std::ffi::c_void {
        match self {
            Self::FirstBlock(block) => std::ptr::from_mut(block).cast(),
            Self::Counters(address) => std::ptr::from_mut(address).cast(),
        }
    }
}

/// The parameters of every kernel, with a place for its [`Start`].
fn parameters(buffers: &[u64; Buffer::COUNT], panic_reports: &Ends<[u64; 2]>, bound: Ends<Option<Bound>>) -> Pointers {
    let own = buffers.iter().map(Argument::new).chain([Argument::new(&0_u32)]);
    let mut pointers = Pointers::from_iter(own.filter_map(|argument| argument.pointer()));
    for (bound, report) in bound
        .into_iter()
        .zip([&panic_reports.input, &panic_reports.output])
        .filter_map(|(bound, report)| bound.zip(Some(report)))
    {
        pointers
            .extend(report.each_ref().map(Argument::new).iter().chain(bound.arguments).filter_map(Argument::pointer));
    }
    pointers
}
