//! Untyped device memory that knows which streams use it.
//!
//! Streams are ordered only when a buffer passes from one to another, so a launch on the same stream records
//! no event.

use std::alloc::Layout;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::cuda::Handle;
use crate::device::Device;
use crate::error::Result;
use crate::fault::{Outcome, Region, Sources, Writes};
use crate::timeline::Timeline;

pub struct Allocation {
    pub(crate) device: Device,
    pub(crate) address: *mut u8,
    layout: Layout,
    users: Mutex<Users>,
    lender: Option<Lender>,
}

/// How another library uses memory that it owns.
pub(crate) struct Lender {
    pub timeline: Arc<Timeline>,
    /// Its event that its other streams wait for, before they use or free the memory.
    pub event: Option<Handle>,
}

struct Users {
    writer: Arc<Timeline>,
    /// Other streams that have read since, each of which has waited for the writer.
    readers: Vec<Arc<Timeline>>,
    writes: Writes,
}

// SAFETY: the memory is owned, and the borrows of `Buffer` keep a write apart from any other use.
unsafe impl Send for Allocation {}
// SAFETY: a shared borrow only reads the memory, and its bookkeeping is behind a lock.
unsafe impl Sync for Allocation {}

impl Allocation {
    pub(crate) fn new<T>(device: &Device, len: usize) -> Result<Self> {
        let (address, layout) = device.0.backend.allocate::<T>(len)?;
        let users =
            Mutex::new(Users { writer: device.0.default.clone(), readers: Vec::new(), writes: Writes::default() });
        Ok(Self { device: device.clone(), address, layout, users, lender: None })
    }

    /// # Safety
    /// The memory is on `device`. While the allocation is in use, the memory and the event live, and only `lender` has
    /// other uses of them.
    pub(crate) unsafe fn lent(device: &Device, address: *mut u8, lender: Lender) -> Self {
        let writes = lender.timeline.faults.lent.lock().clone();
        let users = Mutex::new(Users { writer: lender.timeline.clone(), readers: Vec::new(), writes });
        Self { device: device.clone(), address, layout: Layout::new::<()>(), users, lender: Some(lender) }
    }

    /// All of one that is not lent.
    pub(crate) fn bytes(&self) -> *mut [u8] {
        self.part(0, self.layout.size())
    }

    /// Orders a read on `timeline` after the last write.
    pub(crate) fn begin_read(&self, timeline: &Arc<Timeline>) -> Result<()> {
        self.begin_read_of(timeline, |_| ())
    }

    /// Orders a read on `timeline` after the last write, and shows `inherit` the writes that the read may see.
    pub(crate) fn begin_read_of(&self, timeline: &Arc<Timeline>, inherit: impl FnOnce(&Writes)) -> Result<()> {
        let mut users = self.users.lock();
        inherit(&users.writes);
        if !users.readers.iter().chain([&users.writer]).any(|user| Arc::ptr_eq(user, timeline)) {
            timeline.wait_for(&users.writer)?;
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
            users.writer = timeline.clone();
        }
        Ok(())
    }

    /// Notes a write that has been queued.
    pub(crate) fn record(&self, region: &Region, outcome: Option<&Arc<Outcome>>) {
        self.change_writes(|writes| writes.record(region, outcome));
    }

    /// Notes a write that a graph has captured.
    pub(crate) fn record_captured(&self, region: &Region, replayed: &Arc<Outcome>) {
        self.change_writes(|writes| writes.record_captured(region, replayed));
    }

    pub(crate) fn writes(&self) -> Writes {
        self.users.lock().writes.clone()
    }

    pub(crate) fn set_writes(&self, writes: Writes) {
        self.users.lock().writes = writes;
    }

    fn change_writes(&self, change: impl Fn(&mut Writes)) {
        change(&mut self.users.lock().writes);
        self.lender.iter().for_each(|lender| change(&mut lender.timeline.faults.lent.lock()));
    }

    pub(crate) fn is_lent(&self) -> bool {
        self.lender.is_some()
    }

    /// Orders the owner of lent memory after work that has just been queued on `timeline`. That cannot wait for the end
    /// of the borrow, since `mem::forget` ends one with no drop.
    pub(crate) fn end_use(&self, timeline: &Arc<Timeline>, outcome: &Option<Arc<Outcome>>) -> Result<()> {
        let Some(Lender { timeline: lender, event }) = &self.lender else { return Ok(()) };
        let ordered = lender.wait_for(timeline).and_then(|()| match lender.gpu.as_ref().zip(*event) {
            // SAFETY: by `lent`, the event lives.
            Some((stream, event)) => unsafe { stream.record(event) },
            None => Ok(()),
        });
        ordered.inspect_err(|_| _ = timeline.wait())?;
        // The owner can hear of a fault only from its own stream.
        if let Some(outcome) = outcome.as_ref().filter(|_| !Arc::ptr_eq(lender, timeline)) {
            lender.faults.push(Outcome::open(None, Sources::from_iter([outcome.clone()])), lender.gpu.as_ref());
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
        self.record(&Region::whole(self.part(offset, bytes)), None);
        timeline.wait()
    }

    /// The outer error is the copy's, and the inner one a fault of the kernels that the bytes come from.
    ///
    /// # Safety
    /// Both ranges are valid, and the caller's borrow keeps writers away.
    pub(crate) unsafe fn read(&self, offset: usize, to: *mut u8, bytes: usize) -> Result<Result<()>> {
        let writer = self.users.lock().writer.clone();
        // SAFETY: the caller's duty; the copy follows the last write in its stream, and the wait ends it.
        unsafe { writer.copy_to_host(self.address.wrapping_add(offset), to, bytes) }?;
        self.wait_for_writers(self.part(offset, bytes))
    }

    /// The outer error is the wait's, and the inner one a fault of the kernels that the bytes come from.
    pub(crate) fn wait_for_writers(&self, bytes: *mut [u8]) -> Result<Result<()>> {
        let writer = self.users.lock().writer.clone();
        writer.wait()?;
        let mut writers = Sources::new();
        self.users.lock().writes.collect(bytes, &mut writers);
        Ok(writer.faults.report(&writers))
    }

    fn part(&self, offset: usize, bytes: usize) -> *mut [u8] {
        std::ptr::slice_from_raw_parts_mut(self.address.wrapping_add(offset), bytes)
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // Lent memory goes back with no wait on the host: the lender's later work is ordered after ours.
        if self.lender.as_ref().is_some_and(|lender| self.begin_write(&lender.timeline).is_ok()) {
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
