//! Communicators, and plans over their ranks. All ranks make the same calls in the same order.

use std::ffi::{c_char, c_void};
use std::time::Duration;

use fft_host::internal::{ForeignBuffers, UntypedDistributedPlan, refuse};
use fft_host::{Distributed, Ranks};

use crate::description::{Description, Layout, not_negative};
use crate::plan::{create, destroy, device, given};
use crate::status::{Result, Status, guarded, invalid};

/// The bytes of a communicator's name.
pub const FFTK_ID_BYTES: usize = 128;

/// One rank's end of the connections between several.
pub struct Communicator(fft_host::Communicator);

/// One rank's part of a transform.
pub struct DistributedPlan {
    plan: UntypedDistributedPlan,
}

/// How a transform's arrays are cut into a box for each rank. All zeros stand for slabs.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Distribution {
    /// Nonzero to cut a volume's first two axes, and not its first alone.
    pub pencils: i32,
    /// For pencils: the parts along those two, or zeros for a grid that is as square as can be.
    pub grid: [i32; 2],
    /// Nonzero to cut the spectrum along the axes after the first, which saves half of the exchanges.
    pub transposed: i32,
}

/// The items that a rank owns, which its buffer holds in C order. An axis that the array lacks has a start of 0 and a length of 1.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct OwnBox {
    /// The first along each axis.
    pub start: [i64; 3],
    /// How many along each axis, which may be none.
    pub length: [i64; 3],
}

fn within(seconds: f64) -> Result<Ranks> {
    match Duration::try_from_secs_f64(seconds) {
        Ok(Duration::ZERO) => Ok(Ranks::new()),
        Ok(limit) => Ok(Ranks::new().time_limit(limit)),
        Err(_) => invalid(format!("`seconds` is {seconds}, and must be a finite time, or 0 for ten minutes")),
    }
}

/// Writes the `FFTK_ID_BYTES` of a new communicator's name. One rank makes it, and hands it to the others, as by `MPI_Bcast`.
///
/// # Safety
/// `id` has room for them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fftk_communicator_id(id: *mut u8) -> Status {
    guarded(|| {
        // SAFETY: the caller's duty.
        *given("id", unsafe { id.cast::<[u8; FFTK_ID_BYTES]>().as_mut() })? = Ranks::new_id()?;
        Ok(())
    })
}

/// Joins the communicator of this name, on the thread's current card. `seconds` is the longest that any call waits for the other
/// ranks, or 0 for ten minutes.
///
/// # Safety
/// `id` has `FFTK_ID_BYTES`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fftk_communicator_join(
    id: *const u8,
    rank: i32,
    ranks: i32,
    seconds: f64,
    communicator: Option<&mut *mut Communicator>,
) -> Status {
    create("communicator", communicator, || {
        // SAFETY: the caller's duty.
        let (id, device) =
            unsafe { (given("id", id.cast::<[u8; FFTK_ID_BYTES]>().as_ref())?, device(std::ptr::null())?) };
        Ok(Communicator(within(seconds)?.join(
            &device,
            *id,
            not_negative("rank", rank.into())?,
            not_negative("ranks", ranks.into())?,
        )?))
    })
}

/// Joins the processes of `torchrun`, `mpirun` or `srun`, which all have `NCCL_COMM_ID` set to a host and a free port.
#[unsafe(no_mangle)]
pub extern "C" fn fftk_communicator_launched(seconds: f64, communicator: Option<&mut *mut Communicator>) -> Status {
    create("communicator", communicator, || Ok(Communicator(within(seconds)?.launched()?)))
}

/// Makes one with the ranks of the caller's `ncclComm_t`, which is of the thread's current card and stays the caller's.
///
/// # Safety
/// No other thread is using `nccl`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fftk_communicator_from_nccl(
    nccl: *mut c_void,
    seconds: f64,
    communicator: Option<&mut *mut Communicator>,
) -> Status {
    create("communicator", communicator, || {
        let nccl = given("nccl", Some(nccl).filter(|nccl| !nccl.is_null()))?;
        // SAFETY: the caller's duty.
        Ok(Communicator(unsafe { within(seconds)?.from_nccl(&device(std::ptr::null())?, nccl) }?))
    })
}

/// Makes a communicator for each of `count` devices, such as `"cuda:0"` or `"cpu"`. A thread of its own must use each.
///
/// # Safety
/// `devices` has so many strings, and `communicators` room for as many.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fftk_communicators_in_process(
    devices: *const *const c_char,
    count: i32,
    seconds: f64,
    communicators: *mut *mut Communicator,
) -> Status {
    guarded(|| {
        let count = not_negative("count", count.into())?;
        // SAFETY: the caller's duty.
        unsafe {
            given("devices", devices.as_ref()).and(given("communicators", communicators.as_ref()))?;
            let devices = (0..count).map(|rank| device(devices.add(rank).read())).collect::<Result<Vec<_>>>()?;
            for (rank, made) in within(seconds)?.in_process(&devices)?.into_iter().enumerate() {
                communicators.add(rank).write(Box::into_raw(Box::new(Communicator(made))));
            }
        }
        Ok(())
    })
}

/// Frees a communicator, once its plans have been destroyed too. It does nothing for null.
///
/// # Safety
/// No call uses it afterwards.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fftk_communicator_destroy(communicator: *mut Communicator) {
    // SAFETY: the caller's duty.
    unsafe { destroy(communicator) }
}

impl Distribution {
    fn of(&self, description: Option<&Description>) -> Result<(Distributed, fft_passes::Job)> {
        let description = given("description", description)?;
        let Description { in_place, batch, input, output, device, .. } = *description;
        if in_place != 0 || !(0..=1).contains(&batch) || [input, output] != [Layout::default(); 2] || !device.is_null()
        {
            return invalid("a distributed transform has no `in_place`, `batch`, `input`, `output` or `device`");
        }
        let transform = description.transform(&description.lengths()?)?;
        let job = description.with_precision(transform.clone())?;
        let distributed = match self.grid {
            [0, 0] if self.pencils == 0 => Distributed::slabs(transform),
            [0, 0] => Distributed::pencils(transform),
            [rows, columns] => Distributed::pencils(transform)
                .grid(not_negative("grid", rows.into())?, not_negative("grid", columns.into())?),
        };
        Ok((if self.transposed != 0 { distributed.transposed() } else { distributed }, job))
    }
}

/// Plans this rank's part of a transform of two or three axes. `distribution` may be null for slabs. If one rank fails, or has
/// another description, all fail.
#[unsafe(no_mangle)]
pub extern "C" fn fftk_distributed_create(
    communicator: Option<&Communicator>,
    description: Option<&Description>,
    distribution: Option<&Distribution>,
    plan: Option<&mut *mut DistributedPlan>,
) -> Status {
    create("plan", plan, || {
        let Communicator(communicator) = given("communicator", communicator)?;
        let described = distribution.copied().unwrap_or_default().of(description);
        let (distributed, job) = described.inspect_err(|failure| refuse(communicator, &failure.message))?;
        Ok(DistributedPlan { plan: UntypedDistributedPlan::new(communicator, &distributed, &job)? })
    })
}

/// Gives this rank's boxes of the input and of the output. Either pointer may be null.
#[unsafe(no_mangle)]
pub extern "C" fn fftk_distributed_boxes(
    plan: Option<&DistributedPlan>,
    input: Option<&mut OwnBox>,
    output: Option<&mut OwnBox>,
) -> Status {
    guarded(|| {
        let boxes = given("plan", plan)?.plan.boxes().clone();
        for (ranges, own) in boxes.into_iter().zip([input, output]).filter_map(|(ranges, own)| Some((ranges, own?))) {
            let range = |axis: usize| ranges.get(axis).cloned().unwrap_or(0..1);
            *own = OwnBox {
                start: [0, 1, 2].map(|axis| range(axis).start as i64),
                length: [0, 1, 2].map(|axis| range(axis).len() as i64),
            };
        }
        Ok(())
    })
}

/// Transforms boxes in the device's memory, after the stream's earlier work, and returns once all ranks have. After a failure on
/// any rank, every rank's call fails.
///
/// # Safety
/// The buffers have the items of their boxes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fftk_distributed_run(
    plan: Option<&DistributedPlan>,
    input: *const c_void,
    output: *mut c_void,
    stream: *mut c_void,
) -> Status {
    let buffers = ForeignBuffers { input: input.cast(), output: output.cast(), stream: Some(stream) };
    // SAFETY: the caller's duty.
    guarded(|| Ok(unsafe { given("plan", plan)?.plan.run_foreign(buffers) }?))
}

/// As `fftk_distributed_run`, for boxes in the host's memory.
///
/// # Safety
/// The buffers have the items of their boxes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fftk_distributed_run_host(
    plan: Option<&DistributedPlan>,
    input: *const c_void,
    output: *mut c_void,
) -> Status {
    let buffers = ForeignBuffers { input: input.cast(), output: output.cast(), stream: None };
    // SAFETY: the caller's duty.
    guarded(|| Ok(unsafe { given("plan", plan)?.plan.run_foreign(buffers) }?))
}

/// Frees a plan. It does nothing for null.
///
/// # Safety
/// No call uses it afterwards.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fftk_distributed_destroy(plan: *mut DistributedPlan) {
    // SAFETY: the caller's duty.
    unsafe { destroy(plan) }
}
