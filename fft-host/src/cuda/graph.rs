//! A CUDA graph of launches, which costs the host and the card far less than its launches one by one.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use cudarc::driver::sys;

use super::{Function, Gpu, GpuStream};
use crate::error::Result;
use crate::shape::LaunchShape;

/// One launch. The driver copies the parameters' values.
pub(crate) struct Node<'a> {
    pub function: &'a Function,
    pub shape: LaunchShape,
    pub parameters: &'a mut [*mut c_void],
}

/// Its nodes are numbered as they are added. They are all added before its first launch.
pub(crate) struct Graph {
    gpu: Arc<Gpu>,
    handle: sys::CUgraph,
    nodes: Vec<sys::CUgraphNode>,
    /// Null until the first launch.
    executable: sys::CUgraphExec,
}

// SAFETY: the driver's handles may be used from any thread, one at a time.
unsafe impl Send for Graph {}

impl Node<'_> {
    fn for_the_driver(&mut self) -> sys::CUDA_KERNEL_NODE_PARAMS {
        let [grid, block] = [self.shape.grid, self.shape.block].map(|axes| axes.map(|len| len as u32));
        sys::CUDA_KERNEL_NODE_PARAMS {
            func: self.function.handle,
            gridDimX: grid[0],
            gridDimY: grid[1],
            gridDimZ: grid[2],
            blockDimX: block[0],
            blockDimY: block[1],
            blockDimZ: block[2],
            sharedMemBytes: self.shape.shared_bytes as u32,
            kernelParams: self.parameters.as_mut_ptr(),
            extra: ptr::null_mut(),
            kern: ptr::null_mut(),
            ctx: ptr::null_mut(),
        }
    }
}

impl Graph {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        let mut handle = ptr::null_mut();
        // SAFETY: the pointer is valid.
        gpu.call(|| unsafe { sys::cuGraphCreate(&mut handle, 0) }.result())?;
        Ok(Self { gpu: gpu.clone(), handle, nodes: Vec::new(), executable: ptr::null_mut() })
    }

    /// Adds the node of this number, to run after those earlier ones. If it is there, it only gets new parameters, for
    /// the launches to come.
    ///
    /// # Safety
    /// The node's parameters are those of its function.
    pub unsafe fn set(&mut self, number: usize, after: &[usize], mut node: Node) -> Result<()> {
        let values = node.for_the_driver();
        if let Some(&known) = self.nodes.get(number) {
            // SAFETY: the caller's duty, and the handles are live.
            return self
                .gpu
                .call(|| unsafe { sys::cuGraphExecKernelNodeSetParams_v2(self.executable, known, &values) }.result());
        }
        let (mut added, after) = (ptr::null_mut(), Vec::from_iter(after.iter().map(|&earlier| self.nodes[earlier])));
        // SAFETY: as above.
        self.gpu.call(|| unsafe {
            sys::cuGraphAddKernelNode_v2(&mut added, self.handle, after.as_ptr(), after.len(), &values).result()
        })?;
        self.nodes.push(added);
        Ok(())
    }

    /// It also waits for the graph's earlier launches on other streams.
    ///
    /// # Safety
    /// The nodes may run with their parameters, and their functions are kept until they have.
    pub unsafe fn launch(&mut self, stream: &GpuStream) -> Result<()> {
        // SAFETY: the caller's duty, and the handles are live.
        self.gpu.call(|| unsafe {
            if self.executable.is_null() {
                sys::cuGraphInstantiateWithFlags(&mut self.executable, self.handle, 0).result()?;
            }
            sys::cuGraphLaunch(self.executable, stream.handle).result()
        })
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // SAFETY: the handles are not used again, and the driver keeps a destroyed graph until its launches are done.
        let _ = self.gpu.call(|| unsafe {
            if !self.executable.is_null() {
                sys::cuGraphExecDestroy(self.executable).result()?;
            }
            sys::cuGraphDestroy(self.handle).result()
        });
    }
}
