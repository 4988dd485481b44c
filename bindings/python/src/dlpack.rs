//! Reads a DLPack capsule. It stays its owner's, and keeps the array alive.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyTuple};

/// `DLDeviceType`s.
const CPU: i32 = 1;
const CUDA: i32 = 2;
const PINNED: i32 = 3;
const MANAGED: i32 = 13;

/// `DLTensor`, with which a `DLManagedTensor` starts.
#[repr(C)]
struct Tensor {
    data: *mut u8,
    device_type: i32,
    device_id: i32,
    axes: i32,
    code: u8,
    bits: u8,
    lanes: u16,
    shape: *const i64,
    /// In items. Null stands for C order.
    strides: *const i64,
    byte_offset: u64,
}

/// The address of an array's first item, and its `Layout`.
#[pyfunction]
pub fn inspect<'py>(capsule: &Bound<'py, PyCapsule>) -> PyResult<(usize, Bound<'py, PyTuple>)> {
    let py = capsule.py();
    // SAFETY: a capsule of this name holds a `DLManagedTensor`.
    let tensor = unsafe { capsule.pointer_checked(Some(c"dltensor"))?.cast::<Tensor>().as_ref() };
    let list = |start: *const i64| match tensor.axes {
        0 => &[][..],
        // SAFETY: a list that is there has a number for each axis.
        axes => unsafe { std::slice::from_raw_parts(start, axes as usize) },
    };
    let card = match tensor.device_type {
        CPU | PINNED => -1,
        CUDA | MANAGED => tensor.device_id,
        other => {
            let cause =
                format!("the array is on a device of DLPack's type {other}, and not on the host or a CUDA card");
            return Err(PyTypeError::new_err(cause));
        }
    };
    let shape = PyTuple::new(py, list(tensor.shape))?;
    let strides = (!tensor.strides.is_null()).then(|| PyTuple::new(py, list(tensor.strides))).transpose()?;
    let layout = (shape, strides, type_name(tensor), card).into_pyobject(py)?;
    Ok((tensor.data.expose_provenance() + tensor.byte_offset as usize, layout))
}

/// NumPy's name.
fn type_name(tensor: &Tensor) -> &'static str {
    match (tensor.code, tensor.bits, tensor.lanes) {
        (0, 8, 1) => "int8",
        (0, 16, 1) => "int16",
        (0, 32, 1) => "int32",
        (0, 64, 1) => "int64",
        (1, 8, 1) => "uint8",
        (1, 16, 1) => "uint16",
        (1, 32, 1) => "uint32",
        (1, 64, 1) => "uint64",
        (2, 16, 1) => "float16",
        (2, 32, 1) => "float32",
        (2, 64, 1) => "float64",
        (4, 16, 1) => "bfloat16",
        (5, 32, 1) => "complex32",
        (5, 64, 1) => "complex64",
        (5, 128, 1) => "complex128",
        (6, 8, 1) => "bool",
        _ => "another type",
    }
}
