//! Opening a device.

use std::collections::HashMap;
use std::fmt;
use std::io::Write;
use std::sync::{Arc, Once};

use fft_target::Hardware;
use parking_lot::Mutex;

use crate::backend::Backend;
use crate::cpu::Cpu;
use crate::cuda::{self, Absent, Gpu};
use crate::error::{Error, ErrorKind, Result};
use crate::fault::Faults;
use crate::timeline::Timeline;

const DEVICE_VARIABLE: &str = "FFT_KERNEL_DEVICE";

/// A GPU or the CPU, with a default stream. Clones share everything; a device opened twice shares nothing.
///
/// ```
/// # use fft_host::Device;
/// let device = Device::best()?;
/// let mut buffer = device.zeros::<f32>(4)?;
/// buffer.slice_mut(2..)?.copy_from(&[1.0, 2.0])?;
/// assert_eq!(buffer.download()?, [0.0, 0.0, 1.0, 2.0]);
/// # Ok::<(), fft_host::Error>(())
/// ```
#[derive(Clone)]
pub struct Device(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub backend: Backend,
    pub default: Arc<Timeline>,
    /// For each kernel with a list for `ept` that has been used here, the one that it runs.
    pub tuned_epts: Mutex<HashMap<usize, usize>>,
    /// The faults of all streams, kept until they have been reported after the stream's end.
    pub faults: Mutex<Vec<Arc<Faults>>>,
}

impl Device {
    /// The first CUDA card that can be opened, or else the CPU. If that leaves a card or a driver unused, one warning
    /// gives the cause.
    ///
    /// The variable `FFT_KERNEL_DEVICE` overrides the choice: `cpu`, `cpu:checked`, `cuda` or `cuda:N`. With an
    /// ending such as `:sm75`, that device is [`acting_as`](Self::acting_as) the architecture.
    pub fn best() -> Result<Self> {
        if let Some(name) = std::env::var_os(DEVICE_VARIABLE).filter(|name| !name.is_empty()) {
            let name = name.to_string_lossy();
            return Self::named(&name).map_err(|error| error.during(format_args!("follow {DEVICE_VARIABLE}={name}")));
        }
        let mut refusals = Vec::new();
        match cuda::card_count() {
            Ok(count) => {
                let open = |ordinal| Self::cuda(ordinal).map_err(|error| refusals.push(error.to_string())).ok();
                if let Some(card) = (0..count).find_map(open) {
                    return Ok(card);
                }
            }
            Err(Absent::Broken(cause)) => refusals.push(cause),
            Err(Absent::NotInstalled) => {}
        }
        static WARNING: Once = Once::new();
        if !refusals.is_empty() {
            let warning = format!("fft-kernel runs on the CPU, since it can use no card: {}", refusals.join("; "));
            WARNING.call_once(|| _ = writeln!(std::io::stderr(), "warning: {warning}"));
        }
        Ok(Self::cpu())
    }

    pub(crate) fn named(name: &str) -> Result<Self> {
        let name = name.trim().to_ascii_lowercase();
        let acting = name
            .split_once(":sm")
            .and_then(|(hardware, sm)| Some((hardware, sm.trim_start_matches('_').parse().ok()?)));
        match acting {
            Some((hardware, architecture)) => Self::named_hardware(hardware)?.acting_as(architecture),
            None => Self::named_hardware(&name),
        }
    }

    fn named_hardware(name: &str) -> Result<Self> {
        let expected =
            "expected `cpu`, `cpu:checked`, `cuda` or `cuda:N`, which may end in an architecture such as `:sm75`";
        match name {
            "cpu" => Ok(Self::cpu()),
            "cpu:checked" => Ok(Self::cpu_checked()),
            "cuda" => Self::cuda(0),
            name => match name.strip_prefix("cuda:").map(str::parse) {
                Some(Ok(ordinal)) => Self::cuda(ordinal),
                _ => Err(Error::new(ErrorKind::InvalidInput, expected)),
            },
        }
    }

    /// The CUDA card with this number. It needs a driver for CUDA 12.0 or later, and sm_75 or later.
    pub fn cuda(ordinal: usize) -> Result<Self> {
        let device = Gpu::open(ordinal).and_then(|gpu| Self::new(Backend::Cuda(Arc::new(gpu))));
        device.map_err(|error| error.during(format_args!("open cuda:{ordinal}")))
    }

    /// The CPU. It runs a kernel's own code, on all cores, and its transforms give a GPU's results bit for bit.
    pub fn cpu() -> Self {
        Self::new(Backend::Cpu(Cpu::new(false))).expect("the CPU device needs no resources")
    }

    /// The CPU, slower, also reporting races in shared memory and reads of it that nothing wrote.
    pub fn cpu_checked() -> Self {
        Self::new(Backend::Cpu(Cpu::new(true))).expect("the CPU device needs no resources")
    }

    /// A new device on the same hardware, which plans, chooses and refuses as the least card of an architecture would.
    /// It has that card's shared memory, clusters and L2 cache. A card cannot act as one that has more of them.
    ///
    /// ```
    /// # use fft_host::Device;
    /// let turing = Device::cpu().acting_as(75)?;
    /// assert_eq!(turing.to_string(), "cpu:sm75");
    /// # Ok::<(), fft_host::Error>(())
    /// ```
    pub fn acting_as(&self, architecture: usize) -> Result<Self> {
        let device = self.0.backend.acting_as(architecture).and_then(Self::new);
        device.map_err(|error| error.during(format_args!("let {self} act as sm_{architecture}")))
    }

    /// The architecture that it has or acts as, such as 86. The CPU's is 90.
    pub fn architecture(&self) -> usize {
        self.hardware().sm
    }

    pub(crate) fn hardware(&self) -> Hardware {
        self.0.backend.limits().hardware
    }

    pub(crate) fn new(backend: Backend) -> Result<Self> {
        let default = Timeline::new(backend.new_queue()?);
        let faults = Mutex::new(vec![default.faults.clone()]);
        Ok(Self(Arc::new(Shared { backend, default, tuned_epts: Mutex::default(), faults })))
    }

    /// Whether this is a GPU.
    pub fn is_gpu(&self) -> bool {
        matches!(self.0.backend, Backend::Cuda(_))
    }

    /// Waits for the work of all streams, and reports a fault of any thread's kernels that nothing has reported yet.
    pub fn synchronize(&self) -> Result<()> {
        if let Backend::Cuda(gpu) = &self.0.backend {
            let marks = Vec::from_iter(self.0.faults.lock().iter().map(|faults| (faults.clone(), faults.mark())));
            gpu.wait().map_err(|error| error.during(format_args!("synchronize {self}")))?;
            marks.into_iter().for_each(|(faults, mark)| faults.settle(mark));
        }
        // Every stream forgets its faults, since one may have reached several.
        let reports = Vec::from_iter(self.0.faults.lock().iter().map(|faults| faults.take()));
        reports.into_iter().collect()
    }

    /// Refuses a `thing` of the device `there`, for a `user` of this one.
    #[inline]
    pub(crate) fn check_owns(&self, there: &Self, user: &str, thing: impl fmt::Display) -> Result<()> {
        if Arc::ptr_eq(&self.0, &there.0) {
            return Ok(());
        }
        let mut message = format!("{user} is on {self}, and {thing} belongs to another device, {there}");
        if self.to_string() == there.to_string() {
            message += "; open a device once, and clone it to share it";
        }
        Err(Error::new(ErrorKind::WrongDevice, message))
    }
}

/// Its name: `cpu`, `cpu:sm75`, or for example `cuda:0 (NVIDIA H100 80GB HBM3)`.
impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.backend.fmt(f)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Device({self})")
    }
}
