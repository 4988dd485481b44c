//! Printing from a kernel.

use core::fmt::{self, Write};

use crate::description::Description;
use crate::fft::Fft;
use crate::target;
use crate::thread::Thread;

/// A line is formatted on the thread's stack.
const LINE_BYTES: usize = 500;
const CUT: &str = "...";

/// Prints a line from a kernel, on every device: `kernel_println!(fft, "row {} has {}", fft.row(), row.sum())`.
///
/// After the kernel's `Fft`, it takes what `println!` takes. It prints once for the row, and inside a closure once for
/// each item. With a hand-written kernel's `Thread`, each thread prints.
///
/// Lines come in any order, and a card's only when the host next waits for it. A line is cut at 500 bytes.
#[cfg(any(fft_kernel_build, not(target_arch = "nvptx64")))]
#[macro_export]
macro_rules! kernel_println {
    ($($format:literal $($arguments:tt)*)?) => {
        ::core::compile_error!("`kernel_println!` takes the kernel's `Fft` first, as in `kernel_println!(fft, \"{x}\")`")
    };
    ($printer:expr, $($format:tt)+) => {
        $crate::internal::print($printer, ::core::format_args!($($format)+))
    };
}

/// Rust-CUDA's compiler turns this macro's printing into a trap.
#[cfg(all(target_arch = "nvptx64", not(fft_kernel_build)))]
#[macro_export]
macro_rules! kernel_println {
    ($($arguments:tt)*) => {
        ::core::compile_error!(
            "`kernel_println!` needs fft-build; in a kernel of Rust-CUDA's, use `cuda_std::println!`"
        )
    };
}

/// What decides whether a thread prints.
#[diagnostic::on_unimplemented(
    message = "`kernel_println!` takes the kernel's `Fft` or `Thread` first, and this is `{Self}`",
    note = "write `kernel_println!(fft, \"…\", …)`"
)]
pub trait Printer {
    fn prints(self) -> bool;
}

#[diagnostic::do_not_recommend]
impl<K: Description, N> Printer for Fft<K, N> {
    #[inline(always)]
    fn prints(self) -> bool {
        !self.is_spare() & (self.is_in_closure() | (self.lane() == 0))
    }
}

#[diagnostic::do_not_recommend]
impl Printer for Thread<'_> {
    #[inline(always)]
    fn prints(self) -> bool {
        true
    }
}

/// What [`kernel_println!`] calls.
#[inline(always)]
pub fn print(printer: impl Printer, text: fmt::Arguments) {
    if printer.prints() {
        print_line(text);
    }
}

#[cold]
#[inline(never)]
fn print_line(text: fmt::Arguments) {
    let mut line = Line { bytes: [0; _], len: 0 };
    if line.write_fmt(text).is_err() {
        line.bytes[line.len..][..CUT.len()].copy_from_slice(CUT.as_bytes());
    }
    target::print_line(core::ffi::CStr::from_bytes_until_nul(&line.bytes).unwrap_or_default());
}

struct Line {
    /// The last is always the zero that ends it.
    bytes: [u8; LINE_BYTES + CUT.len() + 1],
    len: usize,
}

impl Write for Line {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let fitting = text.floor_char_boundary(LINE_BYTES - self.len);
        self.bytes[self.len..][..fitting].copy_from_slice(&text.as_bytes()[..fitting]);
        self.len += fitting;
        if fitting == text.len() { Ok(()) } else { Err(fmt::Error) }
    }
}
