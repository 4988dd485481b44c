//! The entry points of NVIDIA's driver that this crate calls, loaded when first needed.
//!
//! They are declared here because a crate of bindings has one set of features for the whole program, so our CUDA version
//! and our way of linking would be forced on the program's own use of it.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::ptr;
use std::sync::OnceLock;

use libloading::Library;

use crate::error::{Error, ErrorKind};

const LIBRARY: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };
const OLDEST_VERSION: c_int = 12_000;
const WATCHDOG: &str = "the system ends a kernel that keeps a display's card busy for some seconds, and the process cannot use \
                        the card again; launch fewer rows at a time, or use a card that has no display";

/// A context, a stream or any other object of the driver's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct Handle(pub *mut c_void);

// SAFETY: the driver's objects may be used from any thread.
unsafe impl Send for Handle {}
// SAFETY: the driver's objects may be used from any thread.
unsafe impl Sync for Handle {}

impl Default for Handle {
    fn default() -> Self {
        Self(ptr::null_mut())
    }
}

/// A failed call's `CUresult`. It is no enum, since each release of the driver adds codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Code(c_uint);

pub(super) type Called<T = ()> = Result<T, Code>;

impl Code {
    pub const INVALID_VALUE: Self = Self(1);
    pub const OUT_OF_MEMORY: Self = Self(2);
    const STUB_LIBRARY: Self = Self(34);
    const NO_DEVICE: Self = Self(100);
    pub const NOT_READY: Self = Self(600);
    const LAUNCH_TIMEOUT: Self = Self(702);

    fn check(status: c_uint) -> Called {
        if status == 0 { Ok(()) } else { Err(Self(status)) }
    }

    fn text(self, look_up: unsafe fn(c_uint, *mut *const c_char) -> Called) -> Option<&'static str> {
        let mut text = ptr::null();
        // SAFETY: the pointer is valid, and the driver's texts are static and end in a NUL.
        unsafe {
            look_up(self.0, &mut text).ok().filter(|()| !text.is_null())?;
            CStr::from_ptr(text).to_str().ok()
        }
    }
}

impl From<Code> for Error {
    fn from(code: Code) -> Self {
        let kind = if code == Code::OUT_OF_MEMORY { ErrorKind::OutOfMemory } else { ErrorKind::Driver };
        match code.text(cuGetErrorString).zip(code.text(cuGetErrorName)) {
            Some((text, name)) if code == Code::LAUNCH_TIMEOUT => {
                Self::new(kind, format!("{text} ({name}): {WATCHDOG}"))
            }
            Some((text, name)) => Self::new(kind, format!("{text} ({name})")),
            None => Self::new(kind, format!("the driver gave the error code {}", code.0)),
        }
    }
}

/// The value that `call` writes through its pointer.
pub(super) fn output<T: Default>(call: impl FnOnce(*mut T) -> Called) -> Called<T> {
    let mut value = T::default();
    call(&mut value).map(|()| value)
}

/// Why there are no cards to use.
#[derive(Clone)]
pub(crate) enum Absent {
    NotInstalled,
    /// A driver is there, and this is wrong with it.
    Broken(String),
}

impl From<Absent> for Error {
    fn from(absent: Absent) -> Self {
        let none =
            "it needs an NVIDIA driver for CUDA 12.0 or later, and none is installed; `Device::cpu()` needs none";
        Self::new(ErrorKind::NoDevice, if let Absent::Broken(cause) = absent { cause } else { none.into() })
    }
}

static DRIVER: OnceLock<Result<Driver, Absent>> = OnceLock::new();

/// Starts the driver, and counts its cards. No other function here may be called until this has succeeded.
pub(crate) fn card_count() -> Result<usize, Absent> {
    DRIVER.get_or_init(load).as_ref().map_err(Clone::clone)?;
    // SAFETY: the pointer is valid.
    match unsafe { cuInit(0).and_then(|()| output(|count| cuDeviceGetCount(count))) } {
        Ok(count) => Ok(count as usize),
        Err(Code::NO_DEVICE) => Ok(0),
        Err(code) => Err(Absent::Broken(format!("the NVIDIA driver does not start: {}", Error::from(code)))),
    }
}

fn load() -> Result<Driver, Absent> {
    let incomplete = |name: &str| Absent::Broken(format!("the NVIDIA driver's {LIBRARY} lacks `{name}`"));
    // SAFETY: the driver's initialisers are trusted as any linked library's are.
    let library = unsafe { open_library() }.map_err(|_| Absent::NotInstalled)?;
    // The driver starts threads of its own, so it is never unloaded.
    let library: &Library = Box::leak(Box::new(library));
    // An old driver lacks some entry points, and its version is the better message.
    // SAFETY: this is the function's type, and the pointer is valid.
    let version = unsafe {
        let get_version = library.get::<unsafe extern "system" fn(*mut c_int) -> c_uint>("cuDriverGetVersion");
        let get_version = get_version.map_err(|_| incomplete("cuDriverGetVersion"))?;
        output(|version| Code::check(get_version(version)))
    };
    let cause = match version {
        Ok(OLDEST_VERSION..) => return Driver::find(library).map_err(incomplete),
        Ok(old) => {
            format!("it needs a driver for CUDA 12.0 or later, and this one is for {}.{}", old / 1000, old % 1000 / 10)
        }
        Err(Code::STUB_LIBRARY) => "the library path has a toolkit's stub in place of the NVIDIA driver".into(),
        Err(Code(code)) => format!("the NVIDIA driver does not start: it gave the error code {code}"),
    };
    Err(Absent::Broken(cause))
}

/// # Safety
/// It runs the library's initialisers.
unsafe fn open_library() -> Result<Library, libloading::Error> {
    // Where there is no driver, Windows would else take a file of that name from the current folder.
    #[cfg(windows)]
    {
        use libloading::os::windows::{LOAD_LIBRARY_SEARCH_DEFAULT_DIRS, Library};
        // SAFETY: the caller's duty.
        unsafe { Library::load_with_flags(LIBRARY, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS) }.map(Into::into)
    }
    #[cfg(not(windows))]
    // SAFETY: the caller's duty.
    unsafe {
        Library::new(LIBRARY)
    }
}

macro_rules! entry_points {
    ($($name:ident($($parameter:ident: $type:ty),*);)*) => {
        #[allow(non_snake_case)]
        struct Driver {
            $($name: unsafe extern "system" fn($($type),*) -> c_uint,)*
        }

        impl Driver {
            /// The error is the name of a missing entry point.
            fn find(library: &'static Library) -> Result<Self, &'static str> {
                // SAFETY: each has the type that CUDA 12.0 gives it, which later drivers keep.
                unsafe { Ok(Self { $($name: *library.get(stringify!($name)).map_err(|_| stringify!($name))?,)* }) }
            }
        }

        $(
            #[allow(non_snake_case, clippy::too_many_arguments)]
            #[inline]
            pub(super) unsafe fn $name($($parameter: $type),*) -> Called {
                let Some(Ok(driver)) = DRIVER.get() else { unreachable!("the driver has been started") };
                // SAFETY: the caller's duty.
                Code::check(unsafe { (driver.$name)($($parameter),*) })
            }
        )*
    };
}

entry_points! {
    cuInit(flags: c_uint);
    cuDriverGetVersion(version: *mut c_int);
    cuGetErrorName(code: c_uint, name: *mut *const c_char);
    cuGetErrorString(code: c_uint, text: *mut *const c_char);
    cuThreadExchangeStreamCaptureMode(mode: *mut c_uint);

    cuDeviceGetCount(count: *mut c_int);
    cuDeviceGet(card: *mut c_int, ordinal: c_int);
    cuDeviceGetName(name: *mut c_char, len: c_int, card: c_int);
    cuDeviceGetAttribute(value: *mut c_int, attribute: CardAttribute, card: c_int);
    cuDevicePrimaryCtxRetain(context: *mut Handle, card: c_int);
    cuDevicePrimaryCtxRelease_v2(card: c_int);

    cuCtxGetCurrent(context: *mut Handle);
    cuCtxPushCurrent_v2(context: Handle);
    cuCtxPopCurrent_v2(context: *mut Handle);
    cuCtxGetDevice(card: *mut c_int);
    cuCtxSynchronize();
    cuCtxGetLimit(value: *mut usize, limit: c_uint);
    cuCtxSetLimit(limit: c_uint, value: usize);

    cuMemGetInfo_v2(free: *mut usize, total: *mut usize);
    cuMemAlloc_v2(address: *mut u64, bytes: usize);
    cuMemFree_v2(address: u64);
    cuMemHostAlloc(address: *mut *mut u8, bytes: usize, flags: c_uint);
    cuMemHostGetDevicePointer_v2(on_card: *mut u64, address: *mut u8, flags: c_uint);
    cuMemFreeHost(address: *mut u8);
    cuMemsetD8Async(address: u64, byte: u8, bytes: usize, stream: Handle);
    cuMemcpyHtoDAsync_v2(to: u64, from: *const u8, bytes: usize, stream: Handle);
    cuMemcpyDtoHAsync_v2(to: *mut u8, from: u64, bytes: usize, stream: Handle);
    cuPointerGetAttribute(value: *mut c_int, attribute: c_uint, address: u64);

    cuMemPoolCreate(pool: *mut Handle, properties: *const PoolProperties);
    cuMemPoolSetAttribute(pool: Handle, attribute: c_uint, value: *const u64);
    cuMemPoolTrimTo(pool: Handle, kept_bytes: usize);
    cuMemPoolDestroy(pool: Handle);
    cuMemAllocFromPoolAsync(address: *mut u64, bytes: usize, pool: Handle, stream: Handle);
    cuMemFreeAsync(address: u64, stream: Handle);

    cuStreamCreate(stream: *mut Handle, flags: c_uint);
    cuStreamGetCtx(stream: Handle, context: *mut Handle);
    cuStreamIsCapturing(stream: Handle, status: *mut c_uint);
    cuStreamWaitEvent(stream: Handle, event: Handle, flags: c_uint);
    cuStreamSynchronize(stream: Handle);
    cuStreamDestroy_v2(stream: Handle);

    cuEventCreate(event: *mut Handle, flags: c_uint);
    cuEventRecord(event: Handle, stream: Handle);
    cuEventQuery(event: Handle);
    cuEventSynchronize(event: Handle);
    cuEventElapsedTime(milliseconds: *mut f32, start: Handle, end: Handle);
    cuEventDestroy_v2(event: Handle);

    cuModuleLoadDataEx(module: *mut Handle, ptx: *const c_char, count: c_uint, options: *mut JitOption,
        values: *mut *mut c_void);
    cuModuleGetFunction(function: *mut Handle, module: Handle, name: *const c_char);
    cuModuleUnload(module: Handle);
    cuFuncGetAttribute(value: *mut c_int, attribute: FunctionAttribute, function: Handle);
    cuFuncSetAttribute(function: Handle, attribute: FunctionAttribute, value: c_int);
    cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks: *mut c_int, function: Handle, threads: c_int, shared: usize);
    cuOccupancyMaxPotentialClusterSize(blocks: *mut c_int, function: Handle, launch: *const LaunchConfig);
    cuLaunchKernelEx(launch: *const LaunchConfig, function: Handle, parameters: *mut *mut c_void,
        extra: *mut *mut c_void);

    cuGraphCreate(graph: *mut Handle, flags: c_uint);
    cuGraphAddKernelNode_v2(node: *mut Handle, graph: Handle, after: *const Handle, count: usize,
        launch: *const KernelNode);
    cuGraphInstantiateWithFlags(executable: *mut Handle, graph: Handle, flags: u64);
    cuGraphExecKernelNodeSetParams_v2(executable: Handle, node: Handle, launch: *const KernelNode);
    cuGraphLaunch(executable: Handle, stream: Handle);
    cuGraphExecDestroy(executable: Handle);
    cuGraphDestroy(graph: Handle);
}

/// `CUdevice_attribute`.
#[repr(C)]
pub(super) enum CardAttribute {
    Multiprocessors = 16,
    Integrated = 18,
    CacheBytes = 38,
    ArchitectureMajor = 75,
    ArchitectureMinor = 76,
    SharedBytesOptIn = 97,
    ClusterLaunch = 120,
}

/// `CUfunction_attribute`.
#[repr(C)]
pub(super) enum FunctionAttribute {
    MaxThreads = 0,
    StaticSharedBytes = 1,
    LocalBytes = 3,
    Registers = 4,
    MaxDynamicSharedBytes = 8,
}

/// `CUjit_option`.
#[repr(C)]
pub(super) enum JitOption {
    ErrorLog = 5,
    ErrorLogBytes = 6,
}

/// `CUmemPoolProps`.
#[repr(C)]
pub(super) struct PoolProperties {
    allocation_type: c_uint,
    handle_types: c_uint,
    location_type: c_uint,
    card: c_int,
    unused: [u64; 9],
}

impl PoolProperties {
    /// The card's own memory, which no other process shares.
    pub fn of_card(ordinal: usize) -> Self {
        Self { allocation_type: 1, handle_types: 0, location_type: 1, card: ordinal as c_int, unused: [0; 9] }
    }
}

/// `CUlaunchConfig`.
#[derive(Default)]
#[repr(C)]
pub(super) struct LaunchConfig {
    pub grid: [c_uint; 3],
    pub block: [c_uint; 3],
    pub shared_bytes: c_uint,
    pub stream: Handle,
    pub attributes: *mut LaunchAttribute,
    pub attribute_count: c_uint,
}

/// `CUlaunchAttribute`.
#[repr(C, align(8))]
pub(super) struct LaunchAttribute {
    id: c_uint,
    padding: c_uint,
    value: [c_int; 16],
}

impl LaunchAttribute {
    /// `CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION`: the kernel may start before the one ahead of it has ended.
    pub fn early_start() -> Self {
        let mut value = [0; 16];
        value[0] = 1;
        Self { id: 6, padding: 0, value }
    }
}

/// `CUDA_KERNEL_NODE_PARAMS_v2`.
#[derive(Default)]
#[repr(C)]
pub(super) struct KernelNode {
    pub function: Handle,
    pub grid: [c_uint; 3],
    pub block: [c_uint; 3],
    pub shared_bytes: c_uint,
    pub parameters: *mut *mut c_void,
    pub extra: *mut *mut c_void,
    pub kernel: Handle,
    pub context: Handle,
}
