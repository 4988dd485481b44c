//! Checks that another library's handles belong to this card's context.

use std::fmt;

use super::Gpu;
use super::driver::{self, Code, Handle, output};
use crate::error::{Error, ErrorKind, Result};

/// `CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL`.
const CARD_OF_POINTER: u32 = 9;

impl Gpu {
    /// # Safety
    /// `handle` is a stream.
    pub unsafe fn check_stream(&self, handle: Handle) -> Result<()> {
        // SAFETY: the caller's duty.
        let context = self.call(|| output(|context| unsafe { driver::cuStreamGetCtx(handle, context) }))?;
        self.check_context(context, "the stream")
    }

    pub fn check_context(&self, context: Handle, what: &str) -> Result<()> {
        if context == self.context.handle {
            return Ok(());
        }
        Err(Error::new(ErrorKind::WrongDevice, format!("{what} belongs to another context than that of {}", self.card)))
    }

    pub fn check_memory(&self, address: u64, what: impl fmt::Display) -> Result<()> {
        // Memory from a pool has no context, so only its card can be compared.
        // SAFETY: the attribute is an `int`, and the driver refuses an address that it does not know.
        let card = || output(|ordinal| unsafe { driver::cuPointerGetAttribute(ordinal, CARD_OF_POINTER, address) });
        let place = match self.context.call(card) {
            Ok(ordinal) if ordinal as usize == self.card.ordinal => return Ok(()),
            Ok(ordinal) => format!("on cuda:{ordinal}"),
            Err(Code::INVALID_VALUE) => "not in a card's memory".into(),
            Err(code) => return Err(code.into()),
        };
        Err(Error::new(ErrorKind::WrongDevice, format!("{what} is {place}, and the stream on {}", self.card)))
    }
}

/// The card of the context that is current on this thread, as after `cudaSetDevice`.
pub(crate) fn current_card() -> Option<usize> {
    driver::card_count().ok().filter(|&count| count > 0)?;
    // SAFETY: the pointer is valid.
    output(|card| unsafe { driver::cuCtxGetDevice(card) }).ok().map(|card| card as usize)
}
