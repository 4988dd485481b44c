//! Devices and plans. All that takes time happens without the GIL.

use std::mem::ManuallyDrop;
use std::ptr::with_exposed_provenance_mut as at;

use fft_host::Planner;
use fft_host::internal::{ForeignDevice, ForeignPlan, Pointers};
use pyo3::prelude::*;

use crate::job::Description;
use crate::{exception, process};

#[pyclass(frozen)]
pub struct Device(fft_host::Device);

#[pymethods]
impl Device {
    /// The card with this number, or for −1 the best device.
    #[new]
    fn new(py: Python, card: isize) -> PyResult<Self> {
        let open = || usize::try_from(card).map_or_else(|_| fft_host::Device::best(), fft_host::Device::cuda);
        py.detach(open).map(Self).map_err(exception)
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }
}

#[pyclass(frozen)]
pub struct Plan(ManuallyDrop<ForeignPlan>);

#[pymethods]
impl Plan {
    #[new]
    fn new(py: Python, device: &Device, description: Description) -> PyResult<Self> {
        let job = description.job()?;
        let plan = process::on_workers(py, || ForeignPlan::new(&Planner::new(&device.0), &job))?;
        Ok(Self(ManuallyDrop::new(plan)))
    }

    fn workspace_bytes(&self, count: usize) -> usize {
        self.0.workspace_bytes(count)
    }

    /// `addresses` are those of the input, the taps, the output and the workspace.
    fn run(&self, py: Python, stream: usize, addresses: (usize, usize, usize, usize), count: usize) -> PyResult<()> {
        let (input, taps, output, workspace) = addresses;
        // SAFETY: the package gives the memory of arrays that it holds, and their library's current stream.
        let run = || unsafe { self.0.run(at(stream), pointers(input, taps, output, count), at(workspace)) };
        py.detach(run).map_err(exception)?;
        // SAFETY: the run has taken it for a stream.
        if process::has_unused_plans() && !unsafe { self.0.device().is_capturing(at(stream)) }.map_err(exception)? {
            process::free_unused_plans(py);
        }
        Ok(())
    }

    fn run_on_host(&self, py: Python, addresses: (usize, usize, usize), count: usize) -> PyResult<()> {
        let (input, taps, output) = addresses;
        // SAFETY: the package gives the memory of arrays that it holds.
        process::on_workers(py, || unsafe { self.0.run_on_host(pointers(input, taps, output, count)) })?;
        process::free_unused_plans(py);
        Ok(())
    }
}

fn pointers(input: usize, taps: usize, output: usize, count: usize) -> Pointers {
    Pointers { input: at(input), taps: at(taps), output: at(output), count }
}

impl Drop for Plan {
    fn drop(&mut self) {
        // SAFETY: it is not used again.
        process::retire(unsafe { ManuallyDrop::take(&mut self.0) });
    }
}
