//! The one error type.

use std::fmt;
use std::time::Duration;

/// A failed operation. Its message names the operation, what was needed and what there is.
#[derive(Clone, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// The cause of an [`Error`], for code that handles some of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// There is no driver, or no such card.
    NoDevice,
    /// The card, the driver or this build cannot run the kernel.
    Unsupported,
    /// The device has too little memory.
    OutOfMemory,
    /// A length, a range or a setting is wrong.
    InvalidInput,
    /// A buffer belongs to another device.
    WrongDevice,
    /// A kernel panicked, or the CPU device caught it breaking a rule. Its outputs are unspecified.
    KernelFault,
    /// The CUDA driver reported something else.
    Driver,
    /// A kernel appended more items than its list has room for.
    Overflow,
    /// Another rank has failed, has gone, or has not answered in time.
    Peer,
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    pub(crate) fn invalid(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidInput, cause)
    }

    pub(crate) fn timed_out(peer: impl fmt::Display, limit: Duration) -> Self {
        Self::new(ErrorKind::Peer, format!("{peer} has not answered within the time limit of {limit:?}"))
    }

    /// Puts "cannot `operation`" before the cause.
    pub(crate) fn during(self, operation: impl fmt::Display) -> Self {
        Self::new(self.kind, format!("cannot {operation}: {}", self.message))
    }

    /// The cause.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// The message, since this is what a `main` that returns the error prints.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

impl From<fft_passes::Error> for Error {
    fn from(error: fft_passes::Error) -> Self {
        Self::invalid(error.to_string())
    }
}
