//! Untyped device memory that knows which streams use it.
//!
//! Streams are ordered only when a buffer passes from one to another, so a launch on the same stream records
//! no event.

use std::alloc::Layout;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::device::Device;
use crate::error::Result;
use crate::stream::Timeline;

pub struct Allocation {
    pub(crate) device: Device,
    pub(crate) address: *mut u8,
    layout: Layout,
    users: Mutex<Users>,
    /// For memory that another library owns: the stream on which it uses it.
    lender: Option<Arc<Timeline>>,
}

struct Users {
    writer: Arc<Timeline>,
    /// Other streams that have read since, each of which has waited for the writer.
    readers: Vec<Arc<Timeline>>,
}

// SAFETY: the memory is owned, and the borrows of `Buffer` keep a write apart from any other use.
unsafe impl Send for Allocation {}
// SAFETY: as above.
unsafe impl Sync for Allocation {}

impl Allocation {
    pub(crate) fn new<T>(device: &Device, len: usize) -> Result<Self> {
        let (address, layout) = device.0.backend.allocate::<T>(len)?;
        let users = Mutex::new(Users { writer: device.0.default.clone(), readers: Vec::new() });
        Ok(Self { device: device.clone(), address, layout, users, lender: None })
    }

    /// # Safety
    /// The memory is on `device`, outlives the allocation, and is otherwise used only on `lender`.
    #[cfg(any(feature = "cudarc", feature = "cust"))]
    pub(crate) unsafe fn lent(device: &Device, address: *mut u8, lender: &Arc<Timeline>) -> Self {
        let users = Mutex::new(Users { writer: lender.clone(), readers: Vec::new() });
        Self { device: device.clone(), address, layout: Layout::new::<()>(), users, lender: Some(lender.clone()) }
    }

    /// All of one that is not lent.
    pub(crate) fn bytes(&self) -> *mut [u8] {
        std::ptr::slice_from_raw_parts_mut(self.address, self.layout.size())
    }

    /// Orders a read on `timeline` after the last write.
    pub(crate) fn begin_read(&self, timeline: &Arc<Timeline>) -> Result<()> {
        let mut users = self.users.lock();
        if !users.readers.iter().chain([&users.writer]).any(|user| Arc::ptr_eq(user, timeline)) {
            timeline.wait_for(&users.writer)?;
            timeline.faults.follow(&users.writer.faults);
            users.readers.retain(|reader| !reader.is_retired());
            users.readers.push(timeline.clone());
        }
        Ok(())
    }

    /// Orders a write on `timeline` after every earlier use.
    pub(crate) fn begin_write(&self, timeline: &Arc<Timeline>) -> Result<()> {
        let mut users = self.users.lock();
        users.readers.iter().try_for_each(|reader| timeline.wait_for(reader))?;
        users.readers.clear();
        if !Arc::ptr_eq(&users.writer, timeline) {
            timeline.wait_for(&users.writer)?;
            timeline.faults.follow(&users.writer.faults);
            users.writer = timeline.clone();
        }
        Ok(())
    }

    /// Zeroes a new allocation.
    pub(crate) fn zero(&self) -> Result<()> {
        match &self.device.0.default.gpu {
            // SAFETY: the range is this allocation, whose writer is the default stream.
            Some(stream) if self.layout.size() > 0 => unsafe { stream.zero(self.address, self.layout.size()) },
            _ => Ok(()),
        }
    }

    /// # Safety
    /// Both ranges are valid, and the caller has the only borrow of the allocation.
    pub(crate) unsafe fn write(&self, offset: usize, from: *const u8, bytes: usize) -> Result<()> {
        let timeline = &self.device.0.default;
        self.begin_write(timeline)?;
        // SAFETY: the caller's duty; earlier uses are ordered before it, and the wait ends it.
        unsafe { timeline.copy_to_device(from, self.address.wrapping_add(offset), bytes) }?;
        timeline.wait()
    }

    /// The outer error is the copy's, and the inner one a kernel's fault.
    ///
    /// # Safety
    /// Both ranges are valid, and the caller's borrow keeps writers away.
    pub(crate) unsafe fn read(&self, offset: usize, to: *mut u8, bytes: usize) -> Result<Result<()>> {
        let writer = self.users.lock().writer.clone();
        // SAFETY: the caller's duty; the copy follows the last write in its stream, and the wait ends it.
        unsafe { writer.copy_to_host(self.address.wrapping_add(offset), to, bytes) }?;
        writer.wait()?;
        Ok(writer.faults.take())
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // Lent memory goes back with no wait on the host: the lender's later work is ordered after ours.
        if self.lender.as_ref().is_some_and(|lender| self.begin_write(lender).is_ok()) {
            return;
        }
        let users = self.users.get_mut();
        // A wait also fails on a stream that a graph is capturing, whose earlier work goes on. So the memory is leaked.
        if users.readers.iter().chain([&users.writer]).any(|user| user.wait().is_err()) {
            return;
        }
        // SAFETY: every stream that used the memory has finished.
        unsafe { self.device.0.backend.free(self.address, self.layout) }
    }
}
