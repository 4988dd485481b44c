//! One call of an exported kernel, from another language.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::{c_int, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::slice_from_raw_parts_mut;
use std::sync::Arc;

use parking_lot::Mutex;

use super::{Access, Exported, Exporter, Parameter, describe};
use crate::allocation::{Allocation, Lender};
use crate::bytes::{Bytes, check_start, overlap};
use crate::cpu::panic_message;
use crate::cuda::Handle;
use crate::device::Device;
use crate::error::{Error, ErrorKind, Result};
use crate::sealed::Private;
use crate::stream::{Queue, Stream};

/// A call. The Python package's `_exported.py` has the same layout.
#[repr(C)]
pub struct Request {
    /// The kernel's position in the library's list.
    kernel: usize,
    /// The card that has the buffers, or −1 for the host.
    card: isize,
    stream: *mut c_void,
    /// Whether to wait for a kernel that can panic, and to report that.
    waits: bool,
    /// One for each of the kernel's parameters. With a null pointer, the call only waits for the stream.
    operands: *const Operand,
    /// Room for the text of an error.
    message: Operand,
}

/// A buffer, or the bytes of a value.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Operand {
    pub(super) address: *mut u8,
    pub(super) bytes: usize,
}

impl Operand {
    fn memory(self) -> Bytes {
        slice_from_raw_parts_mut(self.address, self.bytes)
    }
}

pub(super) struct Call<'a> {
    pub stream: &'a Stream,
    pub operands: &'a [Operand],
    /// For each operand, empty for a value.
    pub memory: Vec<Allocation>,
}

/// Each card's device, and the streams that calls have come on. They hold the compiled kernels and the scratch.
static PLACES: Mutex<BTreeMap<isize, Place>> = Mutex::new(BTreeMap::new());

struct Place {
    device: Device,
    streams: BTreeMap<usize, &'static Stream>,
}

/// Serves a call. It gives 0, or 1 for a wrong argument, 2 for too little memory, and 3 for any other error.
///
/// # Safety
/// The request's memory is valid and has the types that [`describe_exports`](super::describe_exports) gives. Its stream is a
/// stream of its card, and only that uses the buffers until the kernel is done.
pub unsafe fn launch_export(exports: &[Exported], request: &Request) -> c_int {
    // SAFETY: the caller's duty.
    let served = catch_unwind(AssertUnwindSafe(|| unsafe { serve(exports[request.kernel], request) }));
    let result = served.unwrap_or_else(|panic| Err(Error::new(ErrorKind::KernelFault, panic_message(&*panic))));
    let Err(error) = result else { return 0 };
    let text = error.to_string();
    let len = text.floor_char_boundary(request.message.bytes);
    // SAFETY: the caller's duty.
    unsafe { request.message.address.copy_from_nonoverlapping(text.as_ptr(), len) };
    match error.kind() {
        ErrorKind::InvalidInput | ErrorKind::WrongDevice => 1,
        ErrorKind::OutOfMemory => 2,
        _ => 3,
    }
}

/// # Safety
/// As for [`launch_export`].
unsafe fn serve(export: Exported, request: &Request) -> Result<()> {
    let is_on_host = request.card < 0;
    // The host's calls have a stream each, so that none hears of another's fault.
    let own_stream = is_on_host.then(|| with_place(request.card, |place| place.device.stream())).transpose()?;
    // SAFETY: the caller's duty.
    let stream = own_stream.as_ref().map_or_else(|| unsafe { adopted(request) }, Ok)?;
    if request.operands.is_null() {
        return stream.synchronize();
    }
    let (kernel, parameters) = describe(export);
    // SAFETY: the caller's duty.
    let operands = unsafe { std::slice::from_raw_parts(request.operands, parameters.len()) };
    let named = || parameters.iter().zip(operands);
    let memory = check_overlaps(&parameters, operands).and_then(|()| {
        // SAFETY: the caller's duty.
        named().map(|(parameter, &operand)| unsafe { memory(stream, is_on_host, parameter, operand) }).collect()
    });
    let memory = memory.map_err(|error| error.during(format_args!("launch `{}`", kernel.name())))?;
    let call = Call { stream, operands, memory };
    export(&Exporter { call: Some(&call), description: RefCell::default() })?;

    let (_, timeline) = stream.parts(Private);
    let is_captured = timeline.gpu.as_ref().map_or(Ok(false), |own| own.is_capturing())?;
    if is_on_host || request.waits && !is_captured && timeline.faults.has_open() {
        stream.synchronize()?;
    }
    let written =
        named().zip(&call.memory).filter(|((parameter, _), _)| is_on_host && parameter.access == Access::Write);
    // SAFETY: the caller's duty, and each copy is as long as its operand.
    written.into_iter().try_for_each(|((_, operand), copy)| unsafe { copy.read(0, operand.address, operand.bytes) }?)
}

fn with_place<T>(card: isize, then: impl FnOnce(&mut Place) -> Result<T>) -> Result<T> {
    let mut places = PLACES.lock();
    if let Some(place) = places.get_mut(&card) {
        return then(place);
    }
    let device = usize::try_from(card).map_or_else(|_| Device::best(), Device::cuda)?;
    then(places.entry(card).or_insert(Place { device, streams: BTreeMap::new() }))
}

/// # Safety
/// As for [`launch_export`].
unsafe fn adopted(request: &Request) -> Result<&'static Stream> {
    with_place(request.card, |Place { device, streams }| {
        if let Some(known) = streams.get(&request.stream.addr()) {
            return Ok(*known);
        }
        // SAFETY: the handle is used only by calls that bring it again, since the result is never dropped.
        let stream = unsafe { device.adopt_stream(Handle(request.stream), Arc::new(())) }?;
        Ok(*streams.entry(request.stream.addr()).or_insert(Box::leak(Box::new(stream))))
    })
}

fn check_overlaps(parameters: &[Parameter], operands: &[Operand]) -> Result<()> {
    let buffers = parameters.iter().zip(operands).filter(|(parameter, _)| parameter.access != Access::Value);
    let buffers = Vec::from_iter(buffers);
    for (position, (written, own)) in buffers.iter().enumerate().filter(|(_, (own, _))| own.access == Access::Write) {
        let mut others = buffers[..position].iter().chain(&buffers[position + 1..]);
        if let Some((other, _)) = others.find(|(_, other)| overlap(own.memory(), other.memory())) {
            return Err(Error::invalid(format!("`{}` is written, and overlaps `{}`", written.name, other.name)));
        }
    }
    Ok(())
}

/// The caller's own memory on a card, and a copy of the host's.
///
/// # Safety
/// As for [`launch_export`].
unsafe fn memory(stream: &Stream, is_on_host: bool, parameter: &Parameter, operand: Operand) -> Result<Allocation> {
    let (device, timeline) = stream.parts(Private);
    let &Parameter { name, access, bytes: item_bytes, align, .. } = parameter;
    let Operand { address, bytes } = operand;
    if access == Access::Value || bytes == 0 {
        return Allocation::new::<u8>(device, 0);
    }
    if !bytes.is_multiple_of(item_bytes) {
        return Err(Error::invalid(format!("`{name}` has {bytes} bytes, and each of its items {item_bytes}")));
    }
    if is_on_host {
        let copy = Allocation::new::<u8>(device, bytes)?;
        // SAFETY: the caller's duty, and the allocation is new.
        return unsafe { copy.write(0, address, bytes) }.map(|()| copy);
    }
    check_start(format_args!("`{name}`"), operand.memory(), align)?;
    device.gpu()?.check_memory(address.addr() as u64, format_args!("`{name}`"))?;
    // SAFETY: the caller's duty.
    Ok(unsafe { Allocation::lent(device, address, Lender { timeline: timeline.clone(), event: None }) })
}
