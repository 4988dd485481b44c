//! The CPU device. The host crate runs each GPU thread as a coroutine, and hands it a [`Context`].

use core::panic::Location;
use core::ptr::NonNull;

use bytemuck::Pod;

use super::Float;

/// The line of the user's call.
pub type CallSite = &'static Location<'static>;

/// Which threads a barrier waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// The thread's warp.
    Warp,
    /// The thread's block.
    Block,
    /// All blocks of the thread's cluster.
    Cluster,
}

/// A use of shared memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// A load.
    Read,
    /// A store.
    Write,
}

/// What a thread needs from the code that runs it.
pub trait Scheduler {
    /// Told which of its block's rows a thread of an FFT kernel has, and then `None` if it leaves as a spare one.
    fn seat(&self, row: Option<u32>);

    /// Returns when the others have arrived.
    fn barrier(&self, scope: Scope, site: CallSite);

    /// The word that thread `source` of the warp passes to the same call.
    fn shuffle(&self, word: u32, source: u32, site: CallSite) -> u32;

    /// A barrier of the block, which also tells whether any of its threads passed true.
    fn any(&self, condition: bool, site: CallSite) -> bool;

    /// Told of each use of shared memory beforehand, in checking mode. It does not return from a fault.
    fn check(&self, access: Access, address: usize, bytes: usize, site: CallSite);
}

/// One thread's view of a launch.
pub struct Context<'a> {
    /// Its place in its block.
    pub thread_idx: [u32; 3],
    /// Its block's place in the grid.
    pub block_idx: [u32; 3],
    /// The block's shape.
    pub block_dim: [u32; 3],
    /// The grid's shape.
    pub grid_dim: [u32; 3],
    /// The shared memory of each block of its cluster in turn, each aligned to 16 bytes.
    pub shared: *mut u8,
    /// Where its own block's starts.
    pub shared_base: u32,
    /// The length of a block's.
    pub shared_bytes: u32,
    /// The set of products that the launch gives to tensor cores.
    pub tensor_products: u32,
    /// Whether to call [`Scheduler::check`].
    pub checking: bool,
    /// What runs it.
    pub scheduler: &'a dyn Scheduler,
}

/// The thread that is running.
#[derive(Clone, Copy)]
pub struct Thread {
    context: NonNull<Context<'static>>,
    site: CallSite,
}

macro_rules! from_context {
    ($(#[$doc:meta] $field:ident: $type:ty,)*) => {$(
        #[$doc]
        #[inline(always)]
        pub fn $field(self) -> $type {
            self.context().$field
        }
    )*};
}

impl Thread {
    /// # Safety
    /// `context` outlives every use of the thread.
    #[track_caller]
    pub unsafe fn new(context: &Context) -> Self {
        Self { context: NonNull::from(context).cast(), site: Location::caller() }
    }

    #[inline(always)]
    fn context(&self) -> &Context<'_> {
        // SAFETY: `new`'s caller keeps the context alive.
        unsafe { self.context.as_ref() }
    }

    /// A thread for a transform that has no barrier and no shared memory.
    ///
    /// # Safety
    /// None of its methods is called.
    #[inline(always)]
    pub unsafe fn unused() -> Self {
        Self { context: NonNull::dangling(), site: Location::caller() }
    }

    from_context! {
        /// Its place in its block.
        thread_idx: [u32; 3],
        /// Its block's place in the grid.
        block_idx: [u32; 3],
        /// The block's shape.
        block_dim: [u32; 3],
        /// The grid's shape.
        grid_dim: [u32; 3],
        /// The address of the block's shared memory.
        shared_base: u32,
        /// The length of the block's shared memory.
        shared_bytes: u32,
        /// The set of products that the launch gives to tensor cores.
        tensor_products: u32,
    }

    /// The same thread, with faults blamed on the caller's line.
    #[inline(always)]
    #[track_caller]
    pub fn at_caller(self) -> Self {
        Self { site: Location::caller(), ..self }
    }

    /// Says which of the block's rows it has.
    #[inline]
    pub fn join_row(self, row: u32) {
        self.context().scheduler.seat(Some(row));
    }

    /// Whether the caller must return, as a thread that no other waits for.
    #[inline]
    pub fn leave_if(self, is_spare: bool) -> bool {
        if is_spare {
            self.leave();
        }
        is_spare
    }

    /// Says that no other thread is to wait for this one. The caller returns.
    #[inline]
    pub fn leave(self) {
        self.context().scheduler.seat(None);
    }

    /// Waits for the block's threads.
    #[inline]
    pub fn block_barrier(self) {
        self.context().scheduler.barrier(Scope::Block, self.site);
    }

    /// Waits for the block, and tells whether any of its threads passed true.
    #[inline]
    pub fn block_any(self, condition: bool) -> bool {
        self.context().scheduler.any(condition, self.site)
    }

    /// [`Self::block_any`], in code that a launch runs only if its rows stay in step.
    #[inline]
    pub fn vote_in_step(self, condition: bool) -> bool {
        self.block_any(condition)
    }

    /// Waits for the warp's threads.
    #[inline]
    pub fn warp_barrier(self) {
        self.context().scheduler.barrier(Scope::Warp, self.site);
    }

    /// The word that thread `source` of the warp passes to the same call.
    #[inline]
    pub fn shuffle(self, word: u32, source: u32) -> u32 {
        self.context().scheduler.shuffle(word, source, self.site)
    }

    /// # Safety
    /// `address` is that of a `T` in the block's shared memory, aligned as device memory would be.
    #[inline]
    pub unsafe fn read_shared<T: Pod>(self, address: u32) -> T {
        // SAFETY: the caller vouches for the address, and a block's threads take turns on one core.
        unsafe { self.shared::<T>(Access::Read, address).read() }
    }

    /// # Safety
    /// As for [`Self::read_shared`].
    #[inline]
    pub unsafe fn write_shared<T: Pod>(self, address: u32, value: T) {
        // SAFETY: as in `read_shared`.
        unsafe { self.shared::<T>(Access::Write, address).write(value) }
    }

    /// Adds one to a `u32`, which other threads may be adding to.
    ///
    /// # Safety
    /// As for [`Self::read_shared`].
    #[inline]
    pub unsafe fn increment_shared(self, address: u32) {
        // SAFETY: as in `read_shared`. Additions do not race with each other, so it is checked as a read.
        unsafe { *self.shared::<u32>(Access::Read, address) += 1 }
    }

    /// Tells the cluster that the block has read its shared memory. Here it also waits for the others.
    #[inline]
    pub fn cluster_arrive(self) {
        self.cluster_barrier();
    }

    /// Waits until all blocks have arrived, which they have.
    #[inline]
    pub fn cluster_wait(self) {}

    /// Waits for the cluster's threads.
    #[inline]
    pub fn cluster_barrier(self) {
        self.context().scheduler.barrier(Scope::Cluster, self.site);
    }

    /// The cluster's address for the same place in another block.
    #[inline]
    pub fn in_block(self, address: u32, block: u32) -> u32 {
        address - self.shared_base() + block * self.shared_bytes().next_multiple_of(16)
    }

    /// # Safety
    /// As for [`Self::read_shared`], with an address from [`Self::in_block`].
    #[inline]
    pub unsafe fn read_cluster<T: Pod>(self, address: u32) -> T {
        // SAFETY: the caller's duty, and a cluster's threads take turns on one core too.
        unsafe { self.read_shared(address) }
    }

    /// # Safety
    /// As for [`Self::write_shared`], with an address from [`Self::in_block`].
    #[inline]
    pub unsafe fn write_cluster<T: Pod>(self, address: u32, value: T) {
        // SAFETY: the caller's duty, and a cluster's threads take turns on one core too.
        unsafe { self.write_shared(address, value) }
    }

    #[inline]
    fn shared<T>(self, access: Access, address: u32) -> *mut T {
        let context = self.context();
        if context.checking {
            context.scheduler.check(access, address as usize, size_of::<T>(), self.site);
        }
        context.shared.wrapping_add(address as usize).cast()
    }
}

/// A number that is the same in the whole launch.
#[inline(always)]
pub fn launch_constant<const NUMBER: usize>(value: u32) -> u32 {
    value
}

/// The rows of a block in which each waits only for its own threads, or zero.
#[inline(always)]
pub fn independent_rows(rows: u32) -> u32 {
    rows
}

/// A number for the host's thread that is running.
#[inline(always)]
pub fn host_thread() -> usize {
    std::thread_local!(static PLACE: u8 = const { 0 });
    PLACE.with(|place| core::ptr::from_ref(place).addr())
}

/// Prints it on standard output.
pub fn print_line(line: &core::ffi::CStr) {
    std::println!("{}", line.to_string_lossy());
}

/// The low and the high word of a product.
#[inline(always)]
pub fn wide_product(a: u32, b: u32) -> [u32; 2] {
    let product = u64::from(a) * u64::from(b);
    [product as u32, (product >> 32) as u32]
}

/// A hint that this target does not take.
#[inline(always)]
pub fn prefetch<T>(_address: *const T) {}

/// This target has no PTX for the launcher to read.
#[inline(always)]
pub fn note_gather<Row: super::Gathered>() {}

/// This target has no need to hide it from the compiler.
#[inline(always)]
pub fn unknown_zero() -> u32 {
    0
}

/// This target has no need to hide it from the compiler.
#[inline(always)]
pub fn opaque(number: u32) -> u32 {
    number
}

/// This target has no use for the order.
#[inline(always)]
pub fn settle<R: Pod>(_value: R) {}

/// Runs the rare arm of a branch.
#[inline(always)]
pub fn rare_arm<T>(lane: u32, arm: impl FnOnce(u32) -> T) -> T {
    arm(lane)
}

/// Baseline x86-64 has no FMA, so `mul_add` would be a library call. `arithmetic` must be `#[inline(always)]`.
#[inline(always)]
pub fn with_fma<T>(arithmetic: impl FnOnce() -> T) -> T {
    #[cfg(all(target_arch = "x86_64", not(target_feature = "fma")))]
    if std::is_x86_feature_detected!("fma") {
        #[target_feature(enable = "fma")]
        fn enabled<T>(arithmetic: impl FnOnce() -> T) -> T {
            arithmetic()
        }
        // SAFETY: the processor has the feature.
        return unsafe { enabled(arithmetic) };
    }
    arithmetic()
}

macro_rules! float {
    ($($real:ident),*) => {$(
        impl Float for $real {
            #[inline(always)]
            fn fused(a: Self, b: Self, c: Self) -> Self {
                // MinGW's library does not round it once.
                if cfg!(all(windows, target_env = "gnu")) { libm::Libm::<$real>::fma(a, b, c) } else { a.mul_add(b, c) }
            }

            #[inline(always)]
            fn root(x: Self) -> Self {
                x.sqrt()
            }

            #[inline(always)]
            fn round_down(x: Self) -> Self {
                x.floor()
            }
        }
    )*};
}
float!(f32, f64);
