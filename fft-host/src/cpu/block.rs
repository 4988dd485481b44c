//! Runs the threads of one block in turn, each up to its next barrier.

use std::any::Any;
use std::cell::{RefCell, UnsafeCell};
use std::fmt;
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult, Yielder};
use fft_device::target::{Access, CallSite, Context, Scheduler, Scope, Thread};

use super::checker::Checker;
use super::{Body, Grid};

/// Why a thread handed back control.
#[derive(Clone, Copy)]
enum Stop {
    Barrier(Scope, CallSite),
    Finished,
    /// The checker has a fault to report.
    Faulted,
}

/// Resumed with the block's number, or with `None` after the last block.
type Worker = Coroutine<Option<u32>, Stop, (), DefaultStack>;

pub(super) struct Block<'a> {
    threads: Vec<Worker>,
    state: Rc<State>,
    /// Whether every thread is between blocks.
    idle: bool,
    body: PhantomData<Body<'a>>,
}

struct State {
    shared: Box<[UnsafeCell<Chunk>]>,
    checker: Option<RefCell<Checker>>,
}

#[derive(Clone, Copy)]
#[repr(align(16))]
struct Chunk(#[expect(dead_code, reason = "read through pointers")] [u8; 16]);

/// NaN in every floating-point type.
const POISON: Chunk = Chunk([0xFF; 16]);

impl<'a> Block<'a> {
    pub fn new(grid: Grid, checking: bool, stacks: Vec<DefaultStack>, body: Body<'a>) -> Self {
        let state = Rc::new(State {
            shared: (0..grid.shared_bytes.div_ceil(16)).map(|_| UnsafeCell::new(POISON)).collect(),
            checker: checking.then(|| RefCell::new(Checker::new(grid.shared_bytes))),
        });
        let spawn = |(index, stack)| {
            let state = state.clone();
            let thread = move |yielder: &Yielder<_, _>, first| {
                let scheduler = ThreadScheduler { index, yielder, state: &state };
                let shared = UnsafeCell::raw_get(state.shared.as_ptr()).cast();
                let mut next = first;
                while let Some(block) = next {
                    let context = Context { index, block, shared, checking, scheduler: &scheduler };
                    // SAFETY: a kernel cannot keep its thread past its end.
                    body(unsafe { Thread::new(&context) });
                    next = yielder.suspend(Stop::Finished);
                }
            };
            // SAFETY: the coroutine borrows only `body`, which outlives this block.
            unsafe { Coroutine::with_stack_unchecked(stack, thread) }
        };
        Self { threads: (0..).zip(stacks).map(spawn).collect(), state, idle: true, body: PhantomData }
    }

    /// Runs one block to its end. After a fault, no other may be run.
    pub fn run(&mut self, number: u32) -> Result<(), String> {
        // SAFETY: no thread is running.
        self.state.shared.iter().for_each(|chunk| unsafe { chunk.get().write(POISON) });
        self.state.checker.iter().for_each(|checker| checker.borrow_mut().start_block());
        self.idle = false;
        while let Stop::Barrier(scope, _) = self.step(number)? {
            self.state.checker.iter().for_each(|checker| checker.borrow_mut().pass_barrier(scope));
        }
        self.idle = true;
        Ok(())
    }

    /// Runs each thread to its next stop, which must be the same for all.
    fn step(&mut self, block: u32) -> Result<Stop, String> {
        let mut common = Stop::Finished;
        for (index, thread) in self.threads.iter_mut().enumerate() {
            let stop = match catch_unwind(AssertUnwindSafe(|| thread.resume(Some(block)))) {
                Ok(CoroutineResult::Yield(stop)) => stop,
                Ok(CoroutineResult::Return(())) => unreachable!("a thread returns only when told to"),
                Err(panic) => return Err(format!("panicked in thread {index} of block {block}: {}", message(&*panic))),
            };
            if let (Stop::Faulted, Some(checker)) = (stop, &self.state.checker) {
                return Err(format!("broke a rule in block {block}: {}", checker.borrow().fault));
            }
            if index == 0 {
                common = stop;
            } else if !stop.matches(common) {
                let rule = "all threads of a block must make the same transform calls";
                return Err(format!("diverged in block {block}: thread 0 {common}, and thread {index} {stop}; {rule}"));
            }
        }
        Ok(common)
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
            thread.into_stack()
        };
        self.threads.into_iter().map(finish).collect()
    }
}

impl Stop {
    fn matches(self, other: Self) -> bool {
        match (self, other) {
            (Self::Barrier(a, here), Self::Barrier(b, there)) => a == b && (std::ptr::eq(here, there) || here == there),
            (Self::Finished, Self::Finished) => true,
            _ => false,
        }
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Barrier(_, site) => write!(f, "waits at {site}"),
            _ => f.write_str("has returned"),
        }
    }
}

fn message(panic: &(dyn Any + Send)) -> &str {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    text.or_else(|| panic.downcast_ref::<&str>().copied()).unwrap_or("no message")
}

struct ThreadScheduler<'a> {
    index: u32,
    yielder: &'a Yielder<Option<u32>, Stop>,
    state: &'a State,
}

impl Scheduler for ThreadScheduler<'_> {
    fn barrier(&self, scope: Scope, site: CallSite) {
        self.yielder.suspend(Stop::Barrier(scope, site));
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
