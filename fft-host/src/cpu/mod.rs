//! The CPU device: a kernel's own compiled body, with one coroutine for each GPU thread.
//!
//! Workers take blocks from a counter. Each keeps one block's coroutines and shared memory for all its blocks,
//! so memory does not grow with the number of rows. A cluster runs as one large block.

mod block;
mod checker;
pub mod memory;
#[cfg_attr(not(unix), path = "overflow_portable.rs")]
mod overflow;
mod pace;
mod stack;
mod stack_pool;

use std::sync::Arc;

use parking_lot::Mutex;

use crate::error::Result;
use crate::limits::Limits;
use crate::workers::Tickets;
use block::{Block, Body};
pub(crate) use block::{Grid, panic_message};
pub(crate) use checker::Checker;
use overflow::Watch;
pub(crate) use pace::Pace;
use stack_pool::StackPool;

#[derive(Clone)]
pub(crate) struct Cpu {
    pub checking: bool,
    pub limits: Limits,
    stacks: Arc<StackPool>,
}

impl Cpu {
    pub fn new(checking: bool) -> Self {
        Self { checking, limits: Limits::OF_CPU, stacks: StackPool::shared() }
    }

    pub fn acting_as(&self, sm: usize) -> Result<Self> {
        Ok(Self { limits: Limits::acting_as(sm)?, ..self.clone() })
    }

    /// Runs all blocks of a kernel, and describes a fault, which stops them.
    pub fn run(&self, name: &str, grid: Grid, body: Body) -> Result<Option<String>> {
        let kernel = format!("kernel `{name}`");
        let threads = grid.shape.block_threads() * grid.cluster;
        let blocks = Tickets::new((grid.shape.blocks() / grid.cluster as u64) as usize);
        let first_loan = Mutex::new(Some(self.stacks.borrow(threads)?));
        let faults = Mutex::new(Vec::new());
        blocks.share(&|| {
            let loan = first_loan.lock().take();
            let Some(mut loan) = loan.or_else(|| self.stacks.try_borrow(threads)) else { return };
            let _watch = Watch::new(&kernel, &loan.stacks);
            let mut block = Block::new(grid, self.checking, std::mem::take(&mut loan.stacks), body);
            if let Some(fault) = (&blocks).find_map(|number| Some((number, block.run(number as u64).err()?))) {
                blocks.cancel_rest();
                faults.lock().push(fault);
            }
            loan.stacks = block.into_stacks();
        });
        Ok(faults.into_inner().into_iter().min().map(|(_, fault)| format!("{kernel} {fault}")))
    }

    /// Runs the user's code on a stack like a kernel's, so that it has the same room and the same report of an overflow.
    pub fn on_kernel_stack(&self, culprit: &str, code: impl FnOnce()) -> Result<()> {
        let mut loan = self.stacks.borrow(1)?;
        let _watch = Watch::new(culprit, &loan.stacks);
        corosensei::on_stack(&mut loan.stacks[0], code);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use fft_device::Complex;
    use fft_device::target::Thread;

    use super::*;
    use crate::shape::LaunchShape;

    /// The fault, if any, of one block of two warps.
    fn fault(checking: bool, body: impl Fn(Thread) + Sync) -> Option<String> {
        let grid = Grid {
            shape: LaunchShape::new([1], [64]).with_shared_bytes(512),
            cluster: 1,
            pace: Pace::Warps,
            tensor_products: 0,
        };
        Cpu::new(checking).run("test", grid, &body).unwrap()
    }

    fn write(thread: Thread, index: u32) {
        // SAFETY: the tests' indices are in range, or checked.
        unsafe { thread.at_caller().write_shared(8 * index, Complex::<f32>::ONE) }
    }

    fn read(thread: Thread, index: u32) -> Complex<f32> {
        // SAFETY: the tests' indices are in range, or checked.
        unsafe { thread.at_caller().read_shared(8 * index) }
    }

    fn assert_reports(expected: &str, body: impl Fn(Thread) + Sync) {
        let fault = fault(true, body).expect("a fault");
        assert!(fault.contains(expected) && fault.contains(file!()), "{fault}");
    }

    fn exchange(partner: u32, barrier: fn(Thread)) -> impl Fn(Thread) + Sync {
        move |thread| {
            write(thread, thread.thread_idx()[0]);
            barrier(thread);
            assert_eq!(read(thread, thread.thread_idx()[0] ^ partner), Complex::ONE);
        }
    }

    #[test]
    fn barriers_order_the_threads_that_they_wait_for() {
        assert_eq!(fault(true, exchange(1, Thread::warp_barrier)), None);
        assert_eq!(fault(true, exchange(32, Thread::block_barrier)), None);
        assert_reports("race", exchange(32, Thread::warp_barrier));
    }

    #[test]
    fn only_a_barrier_of_the_cluster_orders_its_blocks() {
        let grid = Grid {
            shape: LaunchShape::new([4], [64]).with_shared_bytes(512),
            cluster: 2,
            pace: Pace::InStep { across: false },
            tensor_products: 0,
        };
        let fault = |barrier: fn(Thread)| {
            let body = |thread: Thread| {
                thread.join_row(0);
                let own = thread.shared_base() + 8 * thread.thread_idx()[0];
                // SAFETY: the address is in range.
                unsafe {
                    thread.write_cluster(thread.in_block(own, 1 - thread.block_idx()[0] % 2), thread.block_idx()[0]);
                    barrier(thread);
                    assert_eq!(thread.read_shared::<u32>(own), thread.block_idx()[0] ^ 1);
                }
            };
            Cpu::new(true).run("test", grid, &body).unwrap()
        };
        assert_eq!(fault(Thread::cluster_barrier), None);
        assert!(fault(Thread::block_barrier).is_some_and(|fault| fault.contains("race")));
    }

    #[test]
    fn neighbouring_bytes_do_not_race_and_a_shuffle_orders_nothing() {
        // SAFETY: it is in range.
        assert_eq!(fault(true, |thread| unsafe { thread.write_shared(thread.thread_idx()[0], 1_u8) }), None);
        assert_reports("race", exchange(1, |thread| _ = thread.shuffle(0, 0)));
    }

    #[test]
    fn two_writes_race() {
        assert_reports("race", |thread| write(thread, 0));
    }

    #[test]
    fn a_write_races_with_any_earlier_reader() {
        // The writer is the last thread to read, so its own read must not hide its partner's.
        for (partner, barrier) in [(1, (|_| ()) as fn(Thread)), (32, Thread::warp_barrier)] {
            assert_reports("race", |thread| {
                write(thread, thread.thread_idx()[0]);
                thread.block_barrier();
                read(thread, thread.thread_idx()[0] | partner);
                barrier(thread);
                read(thread, thread.thread_idx()[0]);
                if thread.thread_idx()[0] == 63 {
                    write(thread, 63);
                }
            });
        }
    }

    #[test]
    fn unwritten_memory_is_reported_or_nan() {
        assert_reports("nothing has written", |thread| _ = read(thread, 5));
        assert_eq!(fault(false, |thread| assert!(read(thread, 5).re.is_nan())), None);
    }

    #[test]
    fn an_access_past_the_end_is_reported() {
        assert_reports("has 512 bytes", |thread| write(thread, thread.thread_idx()[0] + 1));
    }

    #[test]
    fn barriers_on_different_lines_are_reported() {
        assert_reports("diverged", |thread| match thread.thread_idx()[0] {
            0 => thread.at_caller().block_barrier(),
            _ => thread.at_caller().block_barrier(),
        });
    }
}
