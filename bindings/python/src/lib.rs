//! `fft_kernel._native`, which `_native.pyi` describes. It trusts the addresses that the package's Python gives it.

mod distributed;
mod dlpack;
mod job;
mod plan;
mod process;

use fft_host::{Error, ErrorKind};
use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

fn exception(error: Error) -> PyErr {
    let message = error.to_string();
    match error.kind() {
        ErrorKind::InvalidInput | ErrorKind::WrongDevice => PyValueError::new_err(message),
        ErrorKind::OutOfMemory => PyMemoryError::new_err(message),
        _ => PyRuntimeError::new_err(message),
    }
}

// The GIL guards what a fork may copy.
#[pymodule(gil_used = true)]
mod _native {
    #[pymodule_export]
    use crate::distributed::{Communicator, DistributedPlan, Ranks};
    #[pymodule_export]
    use crate::dlpack::inspect;
    #[pymodule_export]
    use crate::plan::{Device, Plan};
    #[pymodule_export]
    use crate::process::{after_fork, free_unused_plans};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
