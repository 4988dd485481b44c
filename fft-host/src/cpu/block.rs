//! Runs the threads of one block or cluster in turn, each up to its next barrier.

use std::any::Any;
use std::cell::{Cell, RefCell, UnsafeCell};
use std::fmt;
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, Yielder};
use fft_device::target::{Access, CallSite, Context, Scheduler, Scope, Thread};

use super::checker::Checker;
use super::stack::Staggered;
use super::{Body, Grid, WARP_THREADS};

/// Why a thread handed back control.
#[derive(Clone, Copy)]
enum Stop {
    Barrier(Scope, CallSite),
    Shuffle(CallSite),
    Finished,
    /// The checker has a fault to report.
    Faulted,
}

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
    /// Each thread's last two shuffled words. A warp is never more than one shuffle apart.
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
        let (shared_bytes, threads) = (grid.shape.shared_bytes, stacks.len());
        let (block_threads, pitch) = (grid.shape.block_threads(), shared_bytes.next_multiple_of(16));
        let all_shared_bytes = (grid.cluster - 1) * pitch + shared_bytes;
        let state = Rc::new(State {
            shared: (0..all_shared_bytes.div_ceil(16)).map(|_| UnsafeCell::new(POISON)).collect(),
            checker: checking.then(|| RefCell::new(Checker::new(all_shared_bytes, threads, block_threads))),
            shuffled: vec![[u32::MAX; 2].map(Cell::new); threads.next_multiple_of(WARP_THREADS)].into(),
            votes: vec![Default::default(); grid.cluster].into(),
        });
        let [grid_dim, block_dim] = [grid.shape.grid, grid.shape.block].map(|shape| shape.map(|len| len as u32));
        let spawn = |(index, stack)| {
            let state = state.clone();
            let thread = move |yielder: &Yielder<_, _>, first: Option<[u32; 3]>| {
                let (rank, thread_idx) = (index / block_threads, place((index % block_threads) as u64, block_dim));
                let (shared_base, shared_bytes) = ((rank * pitch) as u32, shared_bytes as u32);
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
        let (stops, threads) = (vec![None; threads], (0..).zip(stacks).map(spawn).collect());
        Self { grid, threads, stops, state, idle: true, body: PhantomData }
    }

    /// Runs one block to its end. After a fault, no other may be run.
    pub fn run(&mut self, number: u64) -> Result<(), String> {
        let number = number * self.grid.cluster as u64;
        // SAFETY: no thread is running.
        self.state.shared.iter().for_each(|chunk| unsafe { chunk.get().write(POISON) });
        self.state.checker.iter().for_each(|checker| checker.borrow_mut().start_block());
        self.state.votes.as_flattened().iter().for_each(|vote| vote.set(0));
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
                let (thread, block) = (index % threads, block + (index / threads) as u64);
                Err(format!("panicked in thread {thread} of block {block}: {}", panic_message(&*panic)))
            }
            (Ok(true), Some(checker)) => Err(format!("broke a rule in block {block}: {}", checker.borrow().fault)),
            _ => Ok(()),
        }
    }

    /// Lets go the warps that wait only for themselves, or else the block. False when all threads have returned.
    fn release(&mut self) -> Result<bool, String> {
        if self.grid.in_step {
            return self.release_in_step();
        }
        let go_on =
            |stops: &mut [Option<Stop>]| stops.iter_mut().for_each(|stop| *stop = stop.filter(Stop::is_finished));
        let mut checker = self.state.checker.as_ref().map(RefCell::borrow_mut);
        let mut released = false;
        for (warp, stops) in self.stops.chunks_mut(WARP_THREADS).enumerate() {
            match common_stop(stops, warp * WARP_THREADS, false)? {
                Some(Stop::Barrier(Scope::Warp, _)) => {
                    checker.iter_mut().for_each(|checker| checker.pass(Scope::Warp, warp..warp + 1))
                }
                Some(Stop::Shuffle(_)) => {}
                _ => continue,
            }
            go_on(stops);
            released = true;
        }
        if !released && let Some(Stop::Barrier(..)) = common_stop(&self.stops, 0, false)? {
            checker.iter_mut().for_each(|checker| checker.pass_all(Scope::Block));
            go_on(&mut self.stops);
            released = true;
        }
        Ok(released)
    }

    /// The same where all threads must stand at one stop.
    fn release_in_step(&mut self) -> Result<bool, String> {
        let rule = "all threads of a block must make the same collective calls";
        let stop = common_stop(&self.stops, 0, true).map_err(|cause| format!("{cause}; {rule}"))?;
        if let (Some(Stop::Barrier(scope, _)), Some(checker)) = (stop, &self.state.checker) {
            checker.borrow_mut().pass_all(if self.grid.across { Scope::Block } else { scope });
        }
        self.stops.fill(None);
        Ok(!matches!(stop, Some(Stop::Finished)))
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
    let (width, height) = (u64::from(width), u64::from(height));
    [number % width, number / width % height, number / width / height].map(|axis| axis as u32)
}

/// Where all of these threads stand, which start at thread `first`. Those that have returned count only if `strict`.
fn common_stop(stops: &[Option<Stop>], first: usize, strict: bool) -> Result<Option<Stop>, String> {
    let mut counted = (first..).zip(stops.iter().flatten()).filter(|(_, stop)| strict || !stop.is_finished());
    let Some((leader, &common)) = counted.next() else { return Ok(None) };
    match counted.find(|(_, stop)| !stop.matches(common)) {
        Some((other, stop)) => Err(format!("thread {leader} {common}, and thread {other} {stop}")),
        None => Ok(Some(common)),
    }
}

impl Stop {
    fn is_finished(&self) -> bool {
        matches!(self, Self::Finished)
    }

    fn matches(self, other: Self) -> bool {
        let same = |here: CallSite, there: CallSite| std::ptr::eq(here, there) || here == there;
        match (self, other) {
            (Self::Barrier(a, here), Self::Barrier(b, there)) => a == b && same(here, there),
            (Self::Shuffle(here), Self::Shuffle(there)) => same(here, there),
            _ => self.is_finished() && other.is_finished(),
        }
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Barrier(_, site) | Self::Shuffle(site) => write!(f, "waits at {site}"),
            _ => f.write_str("has returned"),
        }
    }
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
        self.barrier(Scope::Block, site);
        last_yes.get() == number
    }

    fn check(&self, access: Access, address: usize, bytes: usize, site: CallSite) {
        let Some(checker) = &self.state.checker else { return };
        let allowed = checker.borrow_mut().allows(self.index, access, address..address + bytes, site);
        if !allowed {
            self.yielder.suspend(Stop::Faulted);
            unreachable!("a faulted thread is not resumed");
        }
    }
}
