//! Communicators, and plans over their ranks. Every wait for another rank is without the GIL.

use std::ptr::with_exposed_provenance_mut as at;
use std::time::Duration;

use fft_host::internal::{ForeignBuffers, ForeignDevice, UntypedDistributedPlan, refuse};
use fft_host::{Device, Distributed, Error};
use fft_passes::Work;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::exception;
use crate::job::Description;

#[pyclass(frozen)]
pub struct Ranks(fft_host::Ranks);

/// What ends a rank's thread.
struct Raised(PyErr);

impl From<Error> for Raised {
    fn from(error: Error) -> Self {
        Self(exception(error))
    }
}

fn connect(
    py: Python,
    connect: impl FnOnce() -> Result<fft_host::Communicator, Error> + Send,
) -> PyResult<Communicator> {
    py.detach(connect).map(Communicator).map_err(exception)
}

#[pymethods]
impl Ranks {
    #[new]
    fn new(seconds: f64) -> PyResult<Self> {
        let limit = if seconds == f64::INFINITY { Ok(Duration::MAX) } else { Duration::try_from_secs_f64(seconds) };
        let limit = limit.map_err(|_| PyValueError::new_err(format!("the time limit is {seconds} seconds")))?;
        Ok(Self(fft_host::Ranks::new().time_limit(limit)))
    }

    #[staticmethod]
    fn new_id(py: Python) -> PyResult<Bound<PyBytes>> {
        Ok(PyBytes::new(py, &py.detach(fft_host::Ranks::new_id).map_err(exception)?))
    }

    fn run(&self, py: Python, devices: Vec<String>, rank: Py<PyAny>) -> PyResult<Vec<Py<PyAny>>> {
        let run = || {
            let devices = devices.iter().map(|name| Device::open(name)).collect::<Result<Vec<_>, _>>()?;
            self.0.run(&devices, |own| Python::attach(|py| rank.call1(py, (Communicator(own),))).map_err(Raised))
        };
        py.detach(run).map_err(|Raised(error)| error)
    }

    fn join(&self, py: Python, card: usize, id: &[u8], rank: usize, ranks: usize) -> PyResult<Communicator> {
        let id = id.try_into().map_err(|_| PyValueError::new_err("the id is not one that `new_id` has made"))?;
        connect(py, || self.0.join(&Device::cuda(card)?, id, rank, ranks))
    }

    fn launched(&self, py: Python) -> PyResult<Communicator> {
        connect(py, || self.0.launched())
    }

    fn beside_nccl(&self, py: Python, card: usize, address: usize) -> PyResult<Communicator> {
        // SAFETY: the package's caller vouches for the address.
        connect(py, || unsafe { self.0.from_nccl(&Device::cuda(card)?, at(address)) })
    }
}

/// One rank's end of the connections between several.
#[pyclass(frozen, module = "fft_kernel.distributed")]
pub struct Communicator(fft_host::Communicator);

#[pymethods]
impl Communicator {
    /// This rank's number, from 0.
    #[getter]
    fn rank(&self) -> usize {
        self.0.rank()
    }

    /// How many ranks there are.
    #[getter]
    fn ranks(&self) -> usize {
        self.0.ranks()
    }

    /// The number of this rank's card, or `None` for the CPU device.
    #[getter]
    fn card(&self) -> Option<usize> {
        self.0.device().card()
    }

    /// Adds up a few numbers from each rank.
    fn sum(&self, py: Python, numbers: Vec<f64>) -> PyResult<Vec<f64>> {
        py.detach(|| self.0.sum(&numbers)).map_err(exception)
    }

    fn _refuse(&self, py: Python, cause: &str) {
        py.detach(|| refuse(&self.0, cause));
    }

    fn __repr__(&self) -> String {
        format!("{:?}", self.0)
    }
}

#[pyclass(frozen)]
pub struct DistributedPlan(UntypedDistributedPlan);

#[pymethods]
impl DistributedPlan {
    #[new]
    fn new(
        py: Python,
        communicator: &Communicator,
        description: Description,
        pencils: bool,
        grid: Option<(usize, usize)>,
        transposed: bool,
    ) -> PyResult<Self> {
        let job = description.job()?;
        let Work::Transform(transform) = job.work.clone() else {
            return Err(PyTypeError::new_err("it takes a transform"));
        };
        let distributed = match grid {
            Some((rows, columns)) => Distributed::pencils(transform).grid(rows, columns),
            None if pencils => Distributed::pencils(transform),
            None => Distributed::slabs(transform),
        };
        let distributed = if transposed { distributed.transposed() } else { distributed };
        py.detach(|| UntypedDistributedPlan::new(&communicator.0, &distributed, &job)).map(Self).map_err(exception)
    }

    /// The starts and the ends of the input's box, and then of the output's.
    fn boxes(&self) -> Vec<Vec<(usize, usize)>> {
        let edges = self.0.boxes().clone().map(|own| own.into_iter().map(|range| (range.start, range.end)).collect());
        edges.into_iter().collect()
    }

    fn run(&self, py: Python, input: usize, output: usize, stream: Option<usize>) -> PyResult<()> {
        // SAFETY: the package gives the memory of arrays that it holds, with their boxes' shapes.
        py.detach(|| unsafe {
            self.0.run_foreign(ForeignBuffers { input: at(input), output: at(output), stream: stream.map(at) })
        })
        .map_err(exception)
    }
}
