//! What the whole process shares, and what becomes of it in a fork. Its locks are held only under the GIL, so a child finds them free.

use std::sync::{Mutex, MutexGuard};

use fft_host::Error;
use fft_host::internal::ForeignPlan;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::exception;

struct Shared {
    /// Plans that have left the cache. Freeing one waits for its card, which would end a graph's capture.
    unused: Vec<ForeignPlan>,
    is_child: bool,
    /// A child's workers, since it has none of its parent's threads.
    pool: Option<&'static ThreadPool>,
}

fn shared() -> MutexGuard<'static, Shared> {
    static SHARED: Mutex<Shared> = Mutex::new(Shared { unused: Vec::new(), is_child: false, pool: None });
    SHARED.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
}

/// A plan that a graph has captured is kept for good, since nothing tells us of the graph's end.
pub fn retire(plan: ForeignPlan) {
    if plan.was_captured() { std::mem::forget(plan) } else { shared().unused.push(plan) }
}

pub fn has_unused_plans() -> bool {
    !shared().unused.is_empty()
}

#[pyfunction]
pub fn free_unused_plans(py: Python) {
    let unused = std::mem::take(&mut shared().unused);
    if !unused.is_empty() {
        py.detach(|| drop(unused));
    }
}

/// Leaves the parent's plans and workers as they are.
#[pyfunction]
pub fn after_fork() {
    std::mem::forget(std::mem::replace(&mut *shared(), Shared { unused: Vec::new(), is_child: true, pool: None }));
}

/// Does work that may use all cores, without the GIL.
pub fn on_workers<T: Send>(py: Python, work: impl FnOnce() -> Result<T, Error> + Send) -> PyResult<T> {
    let mut shared = shared();
    if shared.is_child && shared.pool.is_none() {
        let pool = ThreadPoolBuilder::new().build().map_err(|error| PyRuntimeError::new_err(error.to_string()))?;
        shared.pool = Some(Box::leak(Box::new(pool)));
    }
    let pool = shared.pool;
    drop(shared);
    py.detach(|| if let Some(pool) = pool { pool.install(work) } else { work() }).map_err(exception)
}
