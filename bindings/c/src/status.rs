//! Errors as codes, with a message for each thread.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use fft_host::{Error, ErrorKind};

/// `FFTK_OK`, or the cause of a failure, whose message `fftk_error` gives.
pub type Status = i32;

/// The call has succeeded.
pub const FFTK_OK: Status = 0;
/// An argument or a field is wrong.
pub const FFTK_INVALID: Status = 1;
/// There is no driver, or no such card.
pub const FFTK_NO_DEVICE: Status = 2;
/// The memory or the stream is not the plan's device's.
pub const FFTK_WRONG_DEVICE: Status = 3;
/// The device has too little memory.
pub const FFTK_OUT_OF_MEMORY: Status = 4;
/// The card or the driver cannot do it.
pub const FFTK_UNSUPPORTED: Status = 5;
/// The driver has reported something else.
pub const FFTK_DRIVER: Status = 6;
/// The library has met a bug of its own.
pub const FFTK_INTERNAL: Status = 7;
/// Another rank has failed, has gone, or has not answered in time.
pub const FFTK_PEER: Status = 8;

thread_local!(static MESSAGE: RefCell<CString> = RefCell::default());

pub(crate) struct Failure {
    status: Status,
    pub message: String,
}

pub(crate) type Result<T> = std::result::Result<T, Failure>;

pub(crate) fn invalid<T>(message: impl Into<String>) -> Result<T> {
    Err(Failure { status: FFTK_INVALID, message: message.into() })
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match error.kind() {
            ErrorKind::InvalidInput => FFTK_INVALID,
            ErrorKind::NoDevice => FFTK_NO_DEVICE,
            ErrorKind::WrongDevice => FFTK_WRONG_DEVICE,
            ErrorKind::OutOfMemory => FFTK_OUT_OF_MEMORY,
            ErrorKind::Unsupported => FFTK_UNSUPPORTED,
            ErrorKind::Driver => FFTK_DRIVER,
            ErrorKind::Peer => FFTK_PEER,
            _ => FFTK_INTERNAL,
        };
        Self { status, message: error.to_string() }
    }
}

/// Runs the body of a call, so that no panic leaves it.
pub(crate) fn guarded(body: impl FnOnce() -> Result<()>) -> Status {
    let result = catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Failure {
            status: FFTK_INTERNAL,
            message: format!("fft-kernel has panicked: {}", text.unwrap_or_default()),
        })
    });
    let Err(Failure { status, message }) = result else { return FFTK_OK };
    // A thread that is ending keeps no message.
    let _ = MESSAGE.try_with(|kept| kept.replace(CString::new(message).unwrap_or_default()));
    status
}

/// The message of this thread's last failure, in UTF-8. It is valid until the thread's next.
#[unsafe(no_mangle)]
pub extern "C" fn fftk_error() -> *const c_char {
    MESSAGE.try_with(|kept| kept.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}
