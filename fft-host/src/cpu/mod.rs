//! The CPU device: a kernel's own compiled body, with one coroutine for each GPU thread.
//!
//! Workers take blocks from a counter. Each keeps one block's coroutines and shared memory for all its blocks,
//! so memory does not grow with the number of rows.

mod block;
mod checker;
pub mod memory;

use std::sync::atomic::{AtomicU32, Ordering};

use corosensei::stack::DefaultStack;
use fft_device::target::Thread;
use parking_lot::Mutex;
use rayon::prelude::*;

use crate::error::{Error, ErrorKind, Result};
use block::Block;

/// Twice a GPU thread's limit on local memory. Only the pages that are used become resident.
const STACK_BYTES: usize = 1 << 20;
/// Each stack is two mappings, and Linux allows a process 65530.
const MAX_STACKS: usize = 16384;

/// The shape of a launch.
#[derive(Clone, Copy)]
pub(crate) struct Grid {
    pub blocks: u32,
    pub threads: usize,
    pub shared_bytes: usize,
}

type Body<'a> = &'a (dyn Fn(Thread) + Sync);

pub(crate) struct Cpu {
    pub checking: bool,
    /// Kept between launches, since mapping them would cost more than a small launch.
    spare_stacks: Mutex<Vec<DefaultStack>>,
}

impl Cpu {
    pub fn new(checking: bool) -> Self {
        Self { checking, spare_stacks: Mutex::default() }
    }

    /// Runs all blocks. A fault, which stops them, is the end of a sentence that starts with the kernel's name.
    pub fn run(&self, grid: Grid, body: Body) -> Result<Option<String>> {
        let workers = rayon::current_num_threads().min(grid.blocks as usize).min(MAX_STACKS / grid.threads);
        let next = AtomicU32::new(0);
        let work = |_| {
            let mut block = Block::new(grid, self.checking, self.stacks(grid.threads)?, body);
            let mut numbers =
                std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|&n| n < grid.blocks);
            let fault = numbers.find_map(|number| block.run(number).err().map(|fault| (number, fault)));
            if fault.is_some() {
                next.store(grid.blocks, Ordering::Relaxed);
            }
            self.spare_stacks.lock().extend(block.into_stacks());
            Ok(fault)
        };
        let faults: Vec<_> = (0..workers).into_par_iter().map(work).collect::<Result<_>>()?;
        Ok(faults.into_iter().flatten().min().map(|(_, fault)| fault))
    }

    fn stacks(&self, count: usize) -> Result<Vec<DefaultStack>> {
        let mut stacks = {
            let mut spare = self.spare_stacks.lock();
            let kept = spare.len().saturating_sub(count);
            spare.split_off(kept)
        };
        while stacks.len() < count {
            stacks.push(DefaultStack::new(STACK_BYTES).map_err(|error| {
                let cause = format!(
                    "a block needs {count} stacks of {STACK_BYTES} bytes, and the system gave {}",
                    stacks.len()
                );
                Error::new(ErrorKind::OutOfMemory, format!("{cause}: {error}"))
            })?);
        }
        Ok(stacks)
    }
}

#[cfg(test)]
mod tests {
    use fft_device::Complex;
    use fft_device::target::Float;

    use super::*;

    /// The fault, if any, of one block of two warps.
    fn fault(checking: bool, body: impl Fn(Thread) + Sync) -> Option<String> {
        Cpu::new(checking).run(Grid { blocks: 1, threads: 64, shared_bytes: 512 }, &body).unwrap()
    }

    fn write(thread: Thread, index: u32) {
        // SAFETY: the tests' indices are in range, or checked.
        unsafe { f32::write_shared(thread.at_caller(), 8 * index, Complex::ONE) }
    }

    fn read(thread: Thread, index: u32) -> Complex<f32> {
        // SAFETY: the tests' indices are in range, or checked.
        unsafe { f32::read_shared(thread.at_caller(), 8 * index) }
    }

    fn assert_reports(expected: &str, body: impl Fn(Thread) + Sync) {
        let fault = fault(true, body).expect("a fault");
        assert!(fault.contains(expected) && fault.contains(file!()), "{fault}");
    }

    fn exchange(partner: u32, barrier: fn(Thread)) -> impl Fn(Thread) + Sync {
        move |thread| {
            write(thread, thread.index());
            barrier(thread);
            assert_eq!(read(thread, thread.index() ^ partner), Complex::ONE);
        }
    }

    #[test]
    fn barriers_order_the_threads_that_they_wait_for() {
        assert_eq!(fault(true, exchange(1, Thread::warp_barrier)), None);
        assert_eq!(fault(true, exchange(32, Thread::block_barrier)), None);
        assert_reports("race", exchange(32, Thread::warp_barrier));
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
                write(thread, thread.index());
                thread.block_barrier();
                read(thread, thread.index() | partner);
                barrier(thread);
                read(thread, thread.index());
                if thread.index() == 63 {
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
        assert_reports("has 512 bytes", |thread| write(thread, thread.index() + 1));
    }

    #[test]
    fn barriers_on_different_lines_are_reported() {
        assert_reports("diverged", |thread| match thread.index() {
            0 => thread.at_caller().block_barrier(),
            _ => thread.at_caller().block_barrier(),
        });
    }
}
