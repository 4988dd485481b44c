//! The ways to make a communicator.

use std::collections::HashSet;
use std::ffi::c_void;
use std::time::Duration;

use super::mail::Mail;
use super::{Communicator, Link};
use crate::cuda::{ID_BYTES, Nccl, card_count};
use crate::device::Device;
use crate::error::{Error, ErrorKind, Result};

/// Each has a thread, and a channel to each other.
const MAX_IN_PROCESS: usize = 256;
/// The variables with a process's rank, the number of ranks and its number on its machine: torchrun's, Open MPI's, MPICH's and
/// Slurm's.
const LAUNCHERS: [[&str; 3]; 4] = [
    ["RANK", "WORLD_SIZE", "LOCAL_RANK"],
    ["OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"],
    ["PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID"],
    ["SLURM_PROCID", "SLURM_NTASKS", "SLURM_LOCALID"],
];

/// Makes a [`Communicator`] for each rank. Every rank makes the same call.
///
/// ```
/// # use fft_host::{Device, Ranks};
/// let devices = [Device::cpu(), Device::cpu(), Device::cpu()];
/// let totals = Ranks::new().run(&devices, |communicator| communicator.sum(&[communicator.rank() as f64]))?;
/// assert_eq!(totals, [[3.0]; 3]);
/// # Ok::<(), fft_host::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Ranks {
    time_limit: Duration,
}

impl Default for Ranks {
    fn default() -> Self {
        Self { time_limit: Duration::from_secs(600) }
    }
}

impl Ranks {
    /// With a time limit of ten minutes.
    pub fn new() -> Self {
        Self::default()
    }

    /// How long a rank waits for the others, at each call and at each exchange, before it gives an error.
    pub fn time_limit(self, time_limit: Duration) -> Self {
        Self { time_limit }
    }

    /// Runs `rank` on a thread for each device, and gives the results in order. An error is that of the rank that failed first by
    /// itself, if one did.
    pub fn run<T: Send, E: From<Error> + Send>(
        self,
        devices: &[Device],
        rank: impl Fn(Communicator) -> Result<T, E> + Sync,
    ) -> Result<Vec<T>, E> {
        let first_error = parking_lot::Mutex::new(None::<(E, bool)>);
        let results = on_threads(self.in_process(devices)?, |communicator| {
            // The others hear that it has gone only once its error is kept.
            let kept = communicator.clone();
            let result = rank(communicator);
            result.map_err(|error| {
                let is_own = !kept.has_heard_of_a_failure();
                let mut first = first_error.lock();
                if first.as_ref().is_none_or(|&(_, was_own)| is_own && !was_own) {
                    *first = Some((error, is_own));
                }
                drop(first);
                // The error may hold the communicator, as a Python traceback does.
                kept.turn().break_off(&Error::invalid("its rank has failed"));
            })
        });
        first_error.into_inner().map_or_else(|| Ok(results.into_iter().flatten().collect()), |(error, _)| Err(error))
    }

    /// A communicator for each device, which a thread of its own must use. Different cards exchange by NCCL, and other devices
    /// through the host's memory.
    pub fn in_process(self, devices: &[Device]) -> Result<Vec<Communicator>> {
        let ranks = devices.len();
        let connect = || {
            if !(1..=MAX_IN_PROCESS).contains(&ranks) {
                return Err(Error::invalid(format!("one process takes from 1 to {MAX_IN_PROCESS}")));
            }
            let cards =
                HashSet::<_>::from_iter(devices.iter().filter_map(|device| Some(device.gpu().ok()?.card.ordinal)));
            if ranks > 1 && cards.len() == ranks {
                let id = Nccl::new_id()?;
                return on_threads(devices.iter().enumerate(), |(rank, device)| self.joined(device, id, rank, ranks))
                    .into_iter()
                    .collect();
            }
            let links = Mail::between(ranks, self.time_limit).into_iter().map(Link::Mail);
            links
                .zip(devices)
                .enumerate()
                .map(|(rank, (link, device))| Communicator::new(device, rank, ranks, link))
                .collect()
        };
        connect().map_err(|error| error.during(format_args!("connect {ranks} devices")))
    }

    /// The name of a new communicator between processes. One rank makes it, and hands it to the others, as by `MPI_Bcast`.
    pub fn new_id() -> Result<[u8; ID_BYTES]> {
        Nccl::new_id().map_err(|error| error.during("name a communicator"))
    }

    /// Joins the communicator of this name, on a card that no other rank has.
    pub fn join(self, device: &Device, id: [u8; ID_BYTES], rank: usize, ranks: usize) -> Result<Communicator> {
        self.joined(device, id, rank, ranks)
            .map_err(|error| error.during(format_args!("join as rank {rank} of {ranks}")))
    }

    fn joined(self, device: &Device, id: [u8; ID_BYTES], rank: usize, ranks: usize) -> Result<Communicator> {
        if rank >= ranks || i32::try_from(ranks).is_err() {
            return Err(Error::invalid("ranks count from 0, and are below 2³¹"));
        }
        Communicator::new(device, rank, ranks, Link::Nccl(Nccl::join(device.gpu()?, id, rank, ranks, self.time_limit)?))
    }

    /// Joins the processes that `torchrun`, `mpirun` or `srun` has started, each on its own card of its machine. All need
    /// `NCCL_COMM_ID` set to the first rank's host and a free port, as in `node0:29555`.
    pub fn launched(self) -> Result<Communicator> {
        let number = |name: &str| std::env::var(name).ok()?.trim().parse::<usize>().ok();
        let connect = || {
            let found = LAUNCHERS.iter().find_map(|[rank, ranks, local]| {
                Some([number(rank)?, number(ranks)?, number(local).or(number(rank))?])
            });
            let [rank, ranks, local] =
                found.ok_or_else(|| Error::invalid("no variable of torchrun, mpirun or srun gives a rank"))?;
            if ranks > 1 && std::env::var_os("NCCL_COMM_ID").is_none() {
                return Err(Error::invalid(
                    "set NCCL_COMM_ID to the first rank's host and a free port, as in node0:29555",
                ));
            }
            // A launcher may show each process only its own card.
            let device = Device::cuda(local % card_count()?.max(1))?;
            self.joined(&device, Nccl::new_id()?, rank, ranks)
        };
        connect().map_err(|error| error.during("join the launcher's processes"))
    }

    /// Has the ranks of the caller's communicator, which it splits, so that a failure leaves that one to its owner. The split waits
    /// as that communicator's calls do.
    ///
    /// # Safety
    /// `theirs` is an `ncclComm_t` of the NCCL library that this one loads, and no other thread is using it.
    pub unsafe fn from_nccl(self, device: &Device, theirs: *mut c_void) -> Result<Communicator> {
        // SAFETY: the caller's duty.
        let connect = || unsafe {
            let gpu = device.gpu()?;
            let [card, rank, ranks] = Nccl::describe(theirs)?;
            if card != gpu.card.ordinal {
                return Err(Error::new(
                    ErrorKind::WrongDevice,
                    format!("it is of cuda:{card}, and the device is {device}"),
                ));
            }
            Communicator::new(device, rank, ranks, Link::Nccl(Nccl::beside(gpu, theirs, rank, self.time_limit)?))
        };
        connect().map_err(|error| error.during("adopt a communicator"))
    }
}

fn on_threads<A: Send, T: Send>(arguments: impl IntoIterator<Item = A>, work: impl Fn(A) -> T + Sync) -> Vec<T> {
    let work = &work;
    std::thread::scope(|scope| {
        let threads = Vec::from_iter(arguments.into_iter().map(|argument| scope.spawn(move || work(argument))));
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}
