//! What the build knows about a kernel.

use crate::error::{Error, ErrorKind, Result};

/// A compiled kernel. `#[fft_kernel]` makes one, as `name::INFO`.
#[derive(Debug)]
pub struct KernelInfo {
    name: &'static str,
    pub(crate) block_threads: usize,
    pub(crate) block_rows: usize,
    pub(crate) shared_bytes: usize,
    ptx: Ptx,
}

/// A kernel's code for the GPU.
#[derive(Debug)]
pub enum Ptx {
    /// Modules with the path that each kernel had in the GPU's build, and this kernel's path on the host. There are
    /// several only where one line of a macro defines kernels of the same name in several modules.
    Built(&'static [(&'static str, &'static str)], &'static str),
    /// Why there is none.
    Missing(&'static str),
}

impl KernelInfo {
    #[doc(hidden)]
    pub const fn new(
        name: &'static str,
        block_threads: usize,
        block_rows: usize,
        shared_bytes: usize,
        ptx: Ptx,
    ) -> Self {
        Self { name, block_threads, block_rows, shared_bytes, ptx }
    }

    /// The annotated function's name.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// A PTX module with this kernel alone, or why the build made none.
    pub fn ptx(&self) -> Result<&'static str> {
        let missing = |reason| Error::new(ErrorKind::Unsupported, format!("it was built without GPU code: {reason}"));
        match self.ptx {
            Ptx::Built(modules, own_path) => {
                let likeness =
                    |path: &str| path.rsplit("::").zip(own_path.rsplit("::")).take_while(|(a, b)| a == b).count();
                let nearest = modules.iter().max_by_key(|(path, _)| likeness(path));
                nearest.map(|&(_, ptx)| ptx).ok_or_else(|| missing("the build left no PTX"))
            }
            Ptx::Missing(reason) => Err(missing(reason)),
        }
    }

    /// What identifies it in caches and in a report of its panic.
    pub(crate) fn id(&'static self) -> usize {
        std::ptr::from_ref(self).addr()
    }
}
