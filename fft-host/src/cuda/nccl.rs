//! A communicator of NCCL's, whose library is loaded when first needed. It does not block, so that every wait has a time limit.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use libloading::Library;

use super::driver::Handle;
use super::{Gpu, GpuEvent, GpuStream};
use crate::error::{Error, ErrorKind, Result};

pub(crate) const ID_BYTES: usize = 128;
const PATH_VARIABLE: &str = "FFT_KERNEL_NCCL";
/// The first that can split a communicator.
const OLDEST_VERSION: c_int = 21_800;
/// `ncclInProgress`.
const IN_PROGRESS: c_int = 7;
/// `ncclUint8`.
const BYTES: c_int = 1;
/// A wait sleeps between its looks once it has taken so long.
const BUSY_WAIT: Duration = Duration::from_millis(20);

/// `ncclConfig_t` of the oldest version. Later ones give defaults to the fields that it lacks.
#[repr(C)]
struct Config {
    size: usize,
    magic: c_uint,
    version: c_int,
    blocking: c_int,
    cluster_size: c_int,
    blocks: [c_int; 2],
    network: *const c_char,
    shares_with_splits: c_int,
    /// Here later versions have a field, which must not be read from padding.
    traffic_class: c_int,
}

const UNSTATED: c_int = c_int::MIN;
const NOT_BLOCKING: Config = Config {
    size: size_of::<Config>(),
    magic: 0xCAFE_BEEF,
    version: OLDEST_VERSION,
    blocking: 0,
    cluster_size: UNSTATED,
    blocks: [UNSTATED; 2],
    network: std::ptr::null(),
    shares_with_splits: UNSTATED,
    traffic_class: UNSTATED,
};

/// `ncclUniqueId`.
#[repr(C)]
struct Id([u8; ID_BYTES]);

macro_rules! entry_points {
    ($($name:ident($($type:ty),*) -> $result:ty;)*) => {
        #[allow(non_snake_case)]
        struct Functions {
            $($name: unsafe extern "C" fn($($type),*) -> $result,)*
        }

        impl Functions {
            fn find(library: &'static Library) -> Result<Self, libloading::Error> {
                // SAFETY: each has the type that NCCL 2.18 gives it, which later versions keep.
                unsafe { Ok(Self { $($name: *library.get(stringify!($name))?,)* }) }
            }
        }
    };
}

entry_points! {
    ncclGetErrorString(c_int) -> *const c_char;
    ncclGetLastError(Handle) -> *const c_char;
    ncclGetUniqueId(*mut Id) -> c_int;
    ncclCommInitRankConfig(*mut Handle, c_int, Id, c_int, *const Config) -> c_int;
    ncclCommSplit(Handle, c_int, c_int, *mut Handle, *const Config) -> c_int;
    ncclCommCount(Handle, *mut c_int) -> c_int;
    ncclCommUserRank(Handle, *mut c_int) -> c_int;
    ncclCommCuDevice(Handle, *mut c_int) -> c_int;
    ncclCommGetAsyncError(Handle, *mut c_int) -> c_int;
    ncclCommFinalize(Handle) -> c_int;
    ncclCommAbort(Handle) -> c_int;
    ncclGroupStart() -> c_int;
    ncclGroupEnd() -> c_int;
    ncclSend(*const u8, usize, c_int, c_int, Handle, Handle) -> c_int;
    ncclRecv(*mut u8, usize, c_int, c_int, Handle, Handle) -> c_int;
    ncclAllGather(*const u8, *mut u8, usize, c_int, Handle, Handle) -> c_int;
}

fn functions() -> Result<&'static Functions> {
    static LOADED: OnceLock<Result<Functions, String>> = OnceLock::new();
    let load = || {
        let path = std::env::var_os(PATH_VARIABLE).unwrap_or("libnccl.so.2".into());
        // SAFETY: its initialisers are trusted as any linked library's are. It starts threads, so it is never unloaded.
        let library = unsafe { Library::new(&path) }.map_err(|_| format!("{} cannot be loaded", path.display()))?;
        Functions::find(Box::leak(Box::new(library))).map_err(|_| format!("{} is older", path.display()))
    };
    LOADED.get_or_init(load).as_ref().map_err(|cause| {
        let need = format!("it needs NCCL 2.18 or later, on the library path or at {PATH_VARIABLE}");
        Error::new(ErrorKind::Unsupported, format!("{need}, and {cause}"))
    })
}

impl Functions {
    /// Gives whether the call is done, and not still in progress.
    fn check(&self, status: c_int) -> Result<bool> {
        if status == 0 || status == IN_PROGRESS {
            return Ok(status == 0);
        }
        // SAFETY: both give static strings.
        let [text, detail] = unsafe {
            [(self.ncclGetErrorString)(status), (self.ncclGetLastError)(Handle::default())]
                .map(|text| CStr::from_ptr(text).to_string_lossy())
        };
        Err(Error::new(
            ErrorKind::Peer,
            format!("NCCL has failed, as it does when a rank has gone: {text}; {}", detail.trim()),
        ))
    }
}

/// Device memory that goes to another rank, or comes from it.
#[derive(Clone, Copy)]
pub(crate) struct Message {
    pub peer: usize,
    pub start: *mut u8,
    pub len: usize,
}

pub(crate) struct Nccl {
    functions: &'static Functions,
    /// NCCL may write it from a thread of its own, until the communicator is ready.
    handle: Box<std::cell::UnsafeCell<Handle>>,
    pub stream: GpuStream,
    time_limit: Duration,
}

impl Nccl {
    pub fn new_id() -> Result<[u8; ID_BYTES]> {
        let functions = functions()?;
        let mut id = Id([0; ID_BYTES]);
        // SAFETY: the pointer is valid.
        functions.check(unsafe { (functions.ncclGetUniqueId)(&mut id) }).map(|_| id.0)
    }

    fn unready(gpu: &Arc<Gpu>, time_limit: Duration) -> Result<Self> {
        Ok(Self { functions: functions()?, handle: Box::default(), stream: GpuStream::new(gpu)?, time_limit })
    }

    pub fn join(gpu: &Arc<Gpu>, id: [u8; ID_BYTES], rank: usize, ranks: usize, time_limit: Duration) -> Result<Self> {
        let nccl = Self::unready(gpu, time_limit)?;
        let handle = nccl.handle.get();
        // SAFETY: the pointers are valid.
        nccl.call(|own| unsafe {
            (own.ncclCommInitRankConfig)(handle, ranks as c_int, Id(id), rank as c_int, &NOT_BLOCKING)
        })?;
        Ok(nccl)
    }

    /// The card, the rank and the number of ranks of a communicator.
    ///
    /// # Safety
    /// `theirs` is an `ncclComm_t`.
    pub unsafe fn describe(theirs: *mut c_void) -> Result<[usize; 3]> {
        let functions = functions()?;
        let mut numbers = [0; 3];
        for (ask, number) in
            [functions.ncclCommCuDevice, functions.ncclCommUserRank, functions.ncclCommCount].iter().zip(&mut numbers)
        {
            // SAFETY: the caller's duty.
            functions.check(unsafe { ask(Handle(theirs), number) })?;
        }
        Ok(numbers.map(|number| number as usize))
    }

    /// Another with the same ranks, so that a failure need not end the caller's own.
    ///
    /// # Safety
    /// `theirs` is an `ncclComm_t` of this card, which no other thread is using.
    pub unsafe fn beside(gpu: &Arc<Gpu>, theirs: *mut c_void, rank: usize, time_limit: Duration) -> Result<Self> {
        let nccl = Self::unready(gpu, time_limit)?;
        let split = || {
            // SAFETY: the caller's duty.
            Ok(unsafe {
                (nccl.functions.ncclCommSplit)(Handle(theirs), 0, rank as c_int, nccl.handle.get(), &NOT_BLOCKING)
            })
        };
        nccl.functions.check(gpu.call(split)?)?;
        if let Err(error) = nccl.poll(|| nccl.is_idle(Handle(theirs))) {
            // Its thread may yet write the handle.
            std::mem::forget(nccl);
            return Err(error);
        }
        nccl.poll(|| nccl.is_idle(nccl.handle()))?;
        Ok(nccl)
    }

    fn handle(&self) -> Handle {
        // SAFETY: it is read only once the call that writes it is done.
        unsafe { *self.handle.get() }
    }

    fn is_idle(&self, handle: Handle) -> Result<bool> {
        let mut status = 0;
        // SAFETY: the handle is live, and the pointer valid.
        self.functions.check(unsafe { (self.functions.ncclCommGetAsyncError)(handle, &mut status) })?;
        self.functions.check(status)
    }

    /// Makes a call in the card's context, and waits until NCCL has done its part on the host.
    fn call(&self, call: impl FnOnce(&Functions) -> c_int) -> Result<()> {
        self.functions.check(self.stream.gpu.call(|| Ok(call(self.functions)))?)?;
        self.poll(|| self.is_idle(self.handle()))
    }

    fn poll(&self, is_done: impl Fn() -> Result<bool>) -> Result<()> {
        let start = Instant::now();
        while !is_done()? {
            match start.elapsed() {
                waited if waited > self.time_limit => return Err(Error::timed_out("some rank", self.time_limit)),
                waited if waited > BUSY_WAIT => std::thread::sleep(Duration::from_micros(200)),
                _ => std::thread::yield_now(),
            }
        }
        Ok(())
    }

    /// Waits for an event that may depend on other ranks.
    pub fn wait_for(&self, event: &GpuEvent) -> Result<()> {
        // An error makes NCCL's kernels end early, so it is asked for even after the event.
        self.poll(|| event.has_happened().and_then(|has_happened| self.is_idle(self.handle()).map(|_| has_happened)))
    }

    /// Queues an exchange on its stream.
    ///
    /// # Safety
    /// The messages are device memory, which nothing else uses until it is done.
    pub unsafe fn exchange(&self, sends: &[Message], receives: &[Message]) -> Result<()> {
        let [handle, stream] = [self.handle(), self.stream.handle];
        // SAFETY: the caller's duty. The group's end reports an error of any call within it.
        self.call(|own| unsafe {
            (own.ncclGroupStart)();
            for &Message { peer, start, len } in sends {
                (own.ncclSend)(start, len, BYTES, peer as c_int, handle, stream);
            }
            for &Message { peer, start, len } in receives {
                (own.ncclRecv)(start, len, BYTES, peer as c_int, handle, stream);
            }
            (own.ncclGroupEnd)()
        })
    }

    /// Queues a gather of so many bytes from each rank, in which this one's are already at their place.
    ///
    /// # Safety
    /// `all` is device memory with room for them, which nothing else uses until it is done.
    pub unsafe fn gather(&self, all: *mut u8, rank: usize, bytes: usize) -> Result<()> {
        // SAFETY: the caller's duty.
        self.call(|own| unsafe {
            (own.ncclAllGather)(all.wrapping_add(rank * bytes), all, bytes, BYTES, self.handle(), self.stream.handle)
        })
    }

    /// Lets what this rank has sent arrive.
    pub fn flush(&self) -> Result<()> {
        // SAFETY: the handle is live.
        self.call(|own| unsafe { (own.ncclCommFinalize)(self.handle()) })
    }
}

impl Drop for Nccl {
    /// It ends any kernel that is waiting for a peer. `ncclCommDestroy` would wait for the others.
    fn drop(&mut self) {
        if !self.handle().0.is_null() {
            // SAFETY: the handle is not used again.
            let _ = self.stream.gpu.call(|| Ok(unsafe { (self.functions.ncclCommAbort)(self.handle()) }));
        }
        let _ = self.stream.wait();
    }
}
