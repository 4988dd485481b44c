//! Plans, and their runs.

use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::null_mut;
use std::sync::Mutex;

use fft_host::internal::{ForeignDevice, ForeignPlan, Pointers};
use fft_host::{Device, Planner};

use crate::description::{Description, not_negative};
use crate::status::{Result, Status, guarded, invalid};

/// A transform that has been compiled for one device. Any threads and streams may run it at once.
pub struct Plan {
    plan: ForeignPlan,
    /// Zero for any.
    batch: usize,
    device: CString,
}

/// Opening a card takes long, so each is opened once, and stays open.
///
/// # Safety
/// `name` is null or a C string.
pub(crate) unsafe fn device(name: *const c_char) -> Result<Device> {
    static OPEN: Mutex<Vec<(Option<String>, Device)>> = Mutex::new(Vec::new());
    // SAFETY: the caller's duty.
    let stated = (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) }.to_string_lossy().into_owned());
    let name = stated.or_else(|| Device::current_card().map(|card| format!("cuda:{card}")));
    let mut open = OPEN.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
    if let Some((_, device)) = open.iter().find(|(own, _)| *own == name) {
        return Ok(device.clone());
    }
    let device = name.as_deref().map_or_else(Device::best, Device::open)?;
    open.push((name, device.clone()));
    Ok(device)
}

pub(crate) fn given<T>(name: &str, argument: Option<T>) -> Result<T> {
    argument.map_or_else(|| invalid(format!("`{name}` is null")), Ok)
}

/// Sets the caller's pointer to what `make` gives, or to null.
pub(crate) fn create<T>(name: &str, pointer: Option<&mut *mut T>, make: impl FnOnce() -> Result<T>) -> Status {
    guarded(|| {
        let pointer = given(name, pointer)?;
        *pointer = null_mut();
        make().map(|made| *pointer = Box::into_raw(Box::new(made)))
    })
}

/// # Safety
/// `made` is null or came from [`create`], and is not used again.
pub(crate) unsafe fn destroy<T>(made: *mut T) {
    guarded(|| {
        // SAFETY: the caller's duty.
        drop((!made.is_null()).then(|| unsafe { Box::from_raw(made) }));
        Ok(())
    });
}

impl Plan {
    fn count(&self, batch: i64) -> Result<usize> {
        let count = not_negative("batch", batch)?;
        if self.batch != 0 && self.batch != count {
            let fix = "describe it with a `batch` of 0 for any";
            return invalid(format!("the plan is for a batch of {}, and this one is {count}; {fix}", self.batch));
        }
        Ok(count)
    }

    fn pointers(&self, batch: i64, input: *const c_void, output: *mut c_void) -> Result<Pointers> {
        Ok(Pointers { input: input.cast(), taps: std::ptr::null(), output: output.cast(), count: self.count(batch)? })
    }
}

/// Makes a plan, or sets `*plan` to null and fails.
///
/// # Safety
/// The description's `device` is null or a string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fftk_plan_create(description: Option<&Description>, plan: Option<&mut *mut Plan>) -> Status {
    create("plan", plan, || {
        let description = given("description", description)?;
        let job = description.job()?;
        // SAFETY: the caller's duty.
        let device = unsafe { device(description.device) }?;
        let plan = ForeignPlan::new(&Planner::new(&device), &job)?;
        let device = CString::new(device.to_string()).unwrap_or_default();
        Ok(Plan { plan, batch: description.batch as usize, device })
    })
}

/// Waits for the plan's card, and frees the plan. It does nothing for null.
///
/// # Safety
/// No call and no CUDA graph uses the plan afterwards.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fftk_plan_destroy(plan: *mut Plan) {
    // SAFETY: the caller's duty.
    unsafe { destroy(plan) }
}

/// The name of the plan's device, such as `cuda:0 (NVIDIA H100 80GB HBM3)` or `cpu`. It lives as long as the plan.
#[unsafe(no_mangle)]
pub extern "C" fn fftk_plan_device(plan: Option<&Plan>) -> *const c_char {
    plan.map_or(c"", |plan| &plan.device).as_ptr()
}

/// Queues a transform of `batch` arrays in the device's memory on a `cudaStream_t`, which may be null for the default stream.
/// The input is never changed, unless the plan is in place, where `output` is `input`.
///
/// # Safety
/// The buffers have all items that the layouts reach.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fftk_run(
    plan: Option<&Plan>,
    batch: i64,
    input: *const c_void,
    output: *mut c_void,
    stream: *mut c_void,
) -> Status {
    // SAFETY: the caller's duty.
    unsafe { fftk_run_with_workspace(plan, batch, input, output, stream, null_mut(), 0) }
}

/// Transforms `batch` arrays in the host's memory, which go to the plan's device and back. It returns when they have.
///
/// # Safety
/// The buffers have all items that the layouts reach.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fftk_run_host(
    plan: Option<&Plan>,
    batch: i64,
    input: *const c_void,
    output: *mut c_void,
) -> Status {
    guarded(|| {
        let plan = given("plan", plan)?;
        // SAFETY: the caller's duty.
        Ok(unsafe { plan.plan.run_on_host(plan.pointers(batch, input, output)?) }?)
    })
}

/// Gives the device memory that a run of `batch` arrays needs beside its buffers, which is often none.
#[unsafe(no_mangle)]
pub extern "C" fn fftk_workspace_bytes(plan: Option<&Plan>, batch: i64, bytes: Option<&mut usize>) -> Status {
    guarded(|| {
        let plan = given("plan", plan)?;
        *given("bytes", bytes)? = plan.plan.workspace_bytes(plan.count(batch)?);
        Ok(())
    })
}

/// As `fftk_run`, which takes its workspace from a pool in the stream's order, but in the caller's own.
///
/// # Safety
/// The buffers have all items that the layouts reach. Nothing else uses the workspace until the run is done.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fftk_run_with_workspace(
    plan: Option<&Plan>,
    batch: i64,
    input: *const c_void,
    output: *mut c_void,
    stream: *mut c_void,
    workspace: *mut c_void,
    workspace_bytes: usize,
) -> Status {
    guarded(|| {
        let plan = given("plan", plan)?;
        let pointers = plan.pointers(batch, input, output)?;
        let needed = plan.plan.workspace_bytes(pointers.count);
        if !workspace.is_null() && workspace_bytes < needed {
            return invalid(format!("the workspace needs {needed} bytes, and has {workspace_bytes}"));
        }
        plan.plan.check_places(pointers, workspace.cast())?;
        // SAFETY: the caller's duty.
        Ok(unsafe { plan.plan.run(stream, pointers, workspace.cast()) }?)
    })
}
