//! Runs the threads of one block or cluster in turn, each up to its next barrier.

use std::any::Any;
use std::cell::{Cell, RefCell, UnsafeCell};
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, Yielder};
use fft_device::target::{Access, CallSite, Context, Scheduler, Scope, Thread};
use fft_target::hardware::WARP_THREADS;

use super::checker::Checker;
use super::pace::{Pace, Stop, Waiting};
use super::stack::Staggered;
use crate::shape::LaunchShape;

/// A launch.
#[derive(Clone, Copy)]
pub(crate) struct Grid {
    pub shape: LaunchShape,
    /// Blocks that run together, with their threads in step. They are neighbours along x.
    pub cluster: usize,
    pub pace: Pace,
    /// The set of products that the kernel gives to tensor cores.
    pub tensor_products: u32,
}

pub(super) type Body<'a> = &'a (dyn Fn(Thread) + Sync);

/// Resumed with the place of the cluster's first block, or with `None` after the last block.
type Worker = Coroutine<Option<[u32; 3]>, Stop, (), Staggered>;

pub(super) struct Block<'a> {
    grid: Grid,
    threads: Vec<Worker>,
    /// Where each thread stands; `None` if it may go on.
    stops: Vec<Option<Stop>>,
    state: Rc<State>,
    /// Whether every thread is between blocks.
    idle: bool,
    body: PhantomData<Body<'a>>,
}

struct State {
    shared: Box<[UnsafeCell<Chunk>]>,
    checker: Option<RefCell<Checker>>,
    pace: Pace,
    /// Which of its block's rows each thread has, in an FFT kernel.
    rows: Box<[Cell<Option<u32>>]>,
    /// Each thread's last two shuffled words. Partners are never more than one shuffle apart.
    shuffled: Box<[[Cell<u32>; 2]]>,
    /// For each block, the last even and the last odd vote in which a thread said yes, counted from 1.
    votes: Box<[[Cell<usize>; 2]]>,
}

#[derive(Clone, Copy)]
#[repr(align(16))]
struct Chunk(#[expect(dead_code, reason = "read through pointers")] [u8; 16]);

/// NaN in every floating-point type.
const POISON: Chunk = Chunk([0xFF; 16]);

impl<'a> Block<'a> {
    pub fn new(grid: Grid, checking: bool, stacks: Vec<DefaultStack>, body: Body<'a>) -> Self {
        let shared_bytes = grid.shape.shared_bytes;
        let threads = stacks.len();
        let block_threads = grid.shape.block_threads();
        let pitch = shared_bytes.next_multiple_of(16);
        let all_shared_bytes = (grid.cluster - 1) * pitch + shared_bytes;
        let teams = if grid.pace == Pace::Rows { threads } else { threads.div_ceil(WARP_THREADS) };
        let state = Rc::new(State {
            shared: (0..all_shared_bytes.div_ceil(16)).map(|_| UnsafeCell::new(POISON)).collect(),
            checker: checking.then(|| RefCell::new(Checker::new(all_shared_bytes, teams, block_threads))),
            pace: grid.pace,
            rows: vec![Cell::new(None); threads].into(),
            shuffled: vec![[u32::MAX; 2].map(Cell::new); threads.next_multiple_of(WARP_THREADS)].into(),
            votes: vec![Default::default(); grid.cluster].into(),
        });
        let [grid_dim, block_dim] = [grid.shape.grid, grid.shape.block].map(|shape| shape.map(|len| len as u32));
        let spawn = |(index, stack)| {
            let state = state.clone();
            let thread = move |yielder: &Yielder<_, _>, first: Option<[u32; 3]>| {
                let rank = index / block_threads;
                let thread_idx = place((index % block_threads) as u64, block_dim);
                let shared_base = (rank * pitch) as u32;
                let shared_bytes = shared_bytes as u32;
                let shared = UnsafeCell::raw_get(state.shared.as_ptr()).cast();
                let mut next = first;
                while let Some([x, y, z]) = next {
                    let block_idx = [x + rank as u32, y, z];
                    let scheduler = &ThreadScheduler {
                        index,
                        rank,
                        yielder,
                        state: &state,
                        shuffles: Cell::new(0),
                        votes: Cell::new(0),
                    };
                    let context = Context {
                        thread_idx,
                        block_idx,
                        block_dim,
                        grid_dim,
                        shared,
                        shared_base,
                        shared_bytes,
                        tensor_products: grid.tensor_products,
                        checking,
                        scheduler,
                    };
                    // SAFETY: a kernel cannot keep its thread past its end.
                    body(unsafe { Thread::new(&context) });
                    next = yielder.suspend(Stop::Finished);
                }
            };
            // SAFETY: the coroutine borrows only `body`, which outlives this block.
            unsafe { Coroutine::with_stack_unchecked(Staggered::new(stack, index), thread) }
        };
        let stops = vec![None; threads];
        let threads = (0..).zip(stacks).map(spawn).collect();
        Self { grid, threads, stops, state, idle: true, body: PhantomData }
    }

    /// Runs one block to its end. After a fault, no other may be run.
    pub fn run(&mut self, number: u64) -> Result<(), String> {
        let number = number * self.grid.cluster as u64;
        // SAFETY: no thread is running.
        self.state.shared.iter().for_each(|chunk| unsafe { chunk.get().write(POISON) });
        self.state.checker.iter().for_each(|checker| checker.borrow_mut().start_block());
        self.state.votes.as_flattened().iter().for_each(|vote| vote.set(0));
        self.state.rows.iter().for_each(|row| row.set(None));
        self.stops.fill(None);
        self.idle = false;
        while !self.idle {
            self.advance(number)?;
            self.idle = !self.release().map_err(|cause| format!("diverged in block {number}: {cause}"))?;
        }
        Ok(())
    }

    /// Runs each thread that may go on to its next stop.
    fn advance(&mut self, block: u64) -> Result<(), String> {
        let block_idx = Some(place(block, self.grid.shape.grid.map(|len| len as u32)));
        let mut index = 0;
        // One `catch_unwind` for all: each return that follows a switch of stacks is mispredicted.
        let faulted = catch_unwind(AssertUnwindSafe(|| {
            self.threads.iter_mut().zip(&mut self.stops).any(|(thread, stop)| {
                if stop.is_none() {
                    *stop = thread.resume(block_idx).as_yield();
                }
                index += 1;
                matches!(stop, Some(Stop::Faulted))
            })
        }));
        match (faulted, &self.state.checker) {
            (Err(panic), _) => {
                let threads = self.grid.shape.block_threads();
                let thread = index % threads;
                let block = block + (index / threads) as u64;
                Err(format!("panicked in thread {thread} of block {block}: {}", panic_message(&*panic)))
            }
            (Ok(true), Some(checker)) => Err(format!("broke a rule in block {block}: {}", checker.borrow().fault)),
            _ => Ok(()),
        }
    }

    /// Lets go the threads whose wait is over. False when all have returned.
    fn release(&mut self) -> Result<bool, String> {
        let mut checker = self.state.checker.as_ref().map(RefCell::borrow_mut);
        Waiting { stops: &mut self.stops, rows: &self.state.rows, checker: checker.as_deref_mut() }
            .release(self.grid.pace)
    }

    pub fn into_stacks(self) -> Vec<DefaultStack> {
        let finish = |mut thread: Worker| {
            if self.idle {
                thread.resume(None);
            } else if cfg!(panic = "unwind") {
                thread.force_unwind();
            } else {
                // SAFETY: unwinding would abort. What the thread had on its stack is leaked, and nothing points to it.
                unsafe { thread.force_reset() };
            }
            thread.into_stack().stack
        };
        self.threads.into_iter().map(finish).collect()
    }
}

/// The coordinates of a number, with x running fastest.
fn place(number: u64, [width, height, _]: [u32; 3]) -> [u32; 3] {
    let width = u64::from(width);
    let height = u64::from(height);
    [number % width, number / width % height, number / width / height].map(|axis| axis as u32)
}

pub(crate) fn panic_message(panic: &(dyn Any + Send)) -> &str {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    text.or_else(|| panic.downcast_ref::<&str>().copied()).unwrap_or("no message")
}

struct ThreadScheduler<'a> {
    index: usize,
    /// Its block in the cluster.
    rank: usize,
    yielder: &'a Yielder<Option<[u32; 3]>, Stop>,
    state: &'a State,
    shuffles: Cell<usize>,
    votes: Cell<usize>,
}

impl Scheduler for ThreadScheduler<'_> {
    fn seat(&self, row: Option<u32>) {
        self.state.rows[self.index].set(row);
    }

    fn barrier(&self, scope: Scope, site: CallSite) {
        self.yielder.suspend(Stop::Barrier(scope, site));
    }

    fn shuffle(&self, word: u32, source: u32, site: CallSite) -> u32 {
        let turn = self.shuffles.replace(self.shuffles.get() + 1) % 2;
        self.state.shuffled[self.index][turn].set(word);
        self.yielder.suspend(Stop::Shuffle(site));
        self.state.shuffled[self.index / WARP_THREADS * WARP_THREADS + source as usize][turn].get()
    }

    fn any(&self, condition: bool, site: CallSite) -> bool {
        let number = self.votes.replace(self.votes.get() + 1) + 1;
        let last_yes = &self.state.votes[self.rank][number % 2];
        if condition {
            last_yes.set(number);
        }
        self.yielder.suspend(Stop::Vote(site));
        last_yes.get() == number
    }

    fn check(&self, access: Access, address: usize, bytes: usize, site: CallSite) {
        let Some(checker) = &self.state.checker else { return };
        let team = match (self.state.pace, self.state.rows[self.index].get()) {
            (Pace::Rows, Some(row)) => row as usize,
            _ => self.index / WARP_THREADS,
        };
        let allowed = checker.borrow_mut().allows(self.index, team, access, address..address + bytes, site);
        if !allowed {
            self.yielder.suspend(Stop::Faulted);
            unreachable!("a faulted thread is not resumed");
        }
    }
}
