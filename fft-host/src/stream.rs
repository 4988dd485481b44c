//! Queues of work.

use std::sync::Arc;

use crate::cuda::GpuStream;
use crate::device::Device;
use crate::error::Result;
use crate::sealed::{Private, Sealed};
use crate::timeline::Timeline;

/// A queue whose work runs in order, and may overlap other streams' work. Dropping it waits for its work, and
/// frees the scratch that no captured graph uses.
///
/// Buffers order themselves between streams: work that uses one waits for earlier work that wrote it, and
/// work that writes one also waits for earlier readers.
pub struct Stream {
    device: Device,
    timeline: Arc<Timeline>,
}

impl Device {
    /// A new queue, whose work may overlap that of the others.
    pub fn stream(&self) -> Result<Stream> {
        self.0.backend.new_queue().map(|queue| self.stream_on(queue)).map_err(|error| error.during("create a stream"))
    }

    pub(crate) fn stream_on(&self, queue: Option<GpuStream>) -> Stream {
        let timeline = Timeline::new(queue);
        let mut faults = self.0.faults.lock();
        faults.retain(|faults| Arc::strong_count(faults) > 1 || faults.has_unreported());
        faults.push(timeline.faults.clone());
        Stream { device: self.clone(), timeline }
    }
}

impl Stream {
    /// Waits for this stream's work, and reports a fault of its kernels that nothing has reported yet.
    pub fn synchronize(&self) -> Result<()> {
        self.timeline.wait().map_err(|error| error.during("synchronize a stream"))?;
        self.timeline.faults.take()
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.timeline.retire();
    }
}

impl std::fmt::Debug for Stream {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Stream({})", self.device)
    }
}

/// Where a kernel is launched: a [`Stream`], or a [`Device`] for its default stream.
#[diagnostic::on_unimplemented(message = "a kernel is launched on a `&Device` or a `&Stream`, not on `{Self}`")]
pub trait Queue: Sealed {
    #[doc(hidden)]
    fn parts(&self, _: Private) -> (&Device, &Arc<Timeline>);
}

impl Sealed for Device {}
impl Sealed for Stream {}

impl Queue for Device {
    fn parts(&self, _: Private) -> (&Device, &Arc<Timeline>) {
        (self, &self.0.default)
    }
}

impl Queue for Stream {
    fn parts(&self, _: Private) -> (&Device, &Arc<Timeline>) {
        (&self.device, &self.timeline)
    }
}

impl<Q: Queue> Queue for &Q {
    fn parts(&self, _: Private) -> (&Device, &Arc<Timeline>) {
        Q::parts(self, Private)
    }
}
