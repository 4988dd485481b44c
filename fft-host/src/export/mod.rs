//! What `export!` makes of a kernel: a description of its parameters, and a launch on untyped memory.
//!
//! Each kernel's module has a generic `__export`, which asks an [`Exporter`] for each argument in turn, and then has it call
//! `launch`. Without a call to serve, the exporter only notes what it is asked for.

mod call;
mod types;

use std::cell::RefCell;
use std::ffi::CString;

use crate::buffer::{Readable, Slice, Writable};
use crate::error::Result;
use crate::kernel_info::{KernelInfo, ParameterKind};
use crate::sealed::{Private, Sealed};
use crate::stream::Stream;
use call::Call;
pub use call::{Operand, Request, launch_export};
use types::Exportable;

/// A kernel's `__export`.
pub type Exported = fn(&Exporter) -> Result<()>;

/// Stands in the bounds of a kernel that is `unsafe`, or that has a `List`.
pub struct NotExportable;

/// Hands a kernel its arguments.
pub struct Exporter<'a> {
    call: Option<&'a Call<'a>>,
    description: RefCell<Description>,
}

#[derive(Default)]
struct Description {
    kernel: Option<&'static KernelInfo>,
    parameters: Vec<Parameter>,
}

struct Parameter {
    name: &'static str,
    access: Access,
    number: &'static str,
    /// The numbers in an item.
    count: usize,
    bytes: usize,
    align: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Access {
    Read,
    Write,
    Value,
}

/// An argument's items, which a description does not have.
pub struct Memory<'a, T>(Option<Slice<'a, T>>);

impl<T> Sealed for Memory<'_, T> {}

#[diagnostic::do_not_recommend]
impl<T> Readable<T> for Memory<'_, T> {
    fn region(&self, _: Private) -> Slice<'_, T> {
        let items = self.0.as_ref().expect("a description launches nothing");
        // SAFETY: they are the same items.
        unsafe { Slice::new(items.allocation, items.len) }
    }
}

#[diagnostic::do_not_recommend]
impl<T> Writable<T> for Memory<'_, T> {}

/// Gives a kernel's next argument, whose items or value have the type `T`.
#[diagnostic::on_unimplemented(
    message = "an exported kernel cannot take `{T}`",
    label = "this kernel cannot be exported",
    note = "its items and values must be numbers, `Complex` numbers or arrays of them, and it can be neither `unsafe` nor \
            hand-written, and have no `List`"
)]
pub trait Binds<T> {
    /// A buffer that the kernel reads.
    fn read(&self, name: &'static str) -> Memory<'_, T>;
    /// A buffer that the kernel writes.
    fn write(&self, name: &'static str) -> Memory<'_, T>;
    /// A plain value.
    fn value(&self, name: &'static str) -> T;
}

#[diagnostic::do_not_recommend]
impl<T: Exportable> Binds<T> for Exporter<'_> {
    fn read(&self, name: &'static str) -> Memory<'_, T> {
        self.memory(name, Access::Read)
    }

    fn write(&self, name: &'static str) -> Memory<'_, T> {
        self.memory(name, Access::Write)
    }

    fn value(&self, name: &'static str) -> T {
        let position = self.note::<T>(name, Access::Value);
        // SAFETY: zero is a value of `T`, and whoever makes a call vouches for its values.
        unsafe {
            self.call.map_or(std::mem::zeroed(), |call| call.operands[position].address.cast::<T>().read_unaligned())
        }
    }
}

impl<'a> Exporter<'a> {
    fn memory<T: Exportable>(&self, name: &'static str, access: Access) -> Memory<'a, T> {
        let position = self.note::<T>(name, access);
        // SAFETY: the call has checked that the memory has whole items, which are aligned.
        Memory(self.call.map(|call| unsafe {
            Slice::new(&call.memory[position], call.operands[position].bytes / size_of::<T>().max(1))
        }))
    }

    /// Gives the parameter's position.
    fn note<T: Exportable>(&self, name: &'static str, access: Access) -> usize {
        let parameters = &mut self.description.borrow_mut().parameters;
        let align = fft_device::internal::wide_align::<T>();
        parameters.push(Parameter { name, access, number: T::NUMBER, count: T::COUNT, bytes: size_of::<T>(), align });
        parameters.len() - 1
    }

    /// Calls `launch` with the call's stream, if there is a call.
    pub fn launch(&self, kernel: &'static KernelInfo, launch: impl FnOnce(&Stream) -> Result<()>) -> Result<()> {
        self.description.borrow_mut().kernel = Some(kernel);
        self.call.map_or(Ok(()), |call| launch(call.stream))
    }
}

fn describe(export: Exported) -> (&'static KernelInfo, Vec<Parameter>) {
    let exporter = Exporter { call: None, description: RefCell::default() };
    export(&exporter).expect("a description launches nothing");
    let Description { kernel, parameters } = exporter.description.into_inner();
    (kernel.expect("each kernel names itself"), parameters)
}

/// A line for each kernel, with its name and then a word for each parameter, such as `x:Read:float32:1:512`. That is the name,
/// the access, the type of the numbers, how many an item has, and the items of a row, or 0 if it has no rows.
pub fn describe_exports(exports: &[Exported]) -> CString {
    let line = |&export: &Exported| {
        let (kernel, parameters) = describe(export);
        let entry_parameters = kernel.parameters();
        let word = |Parameter { name, access, number, count, .. }: &Parameter| {
            let rows = entry_parameters.iter().filter(|own| own.name == *name).find_map(|own| match own.kind {
                ParameterKind::Rows(len) => Some(len),
                _ => None,
            });
            format!(" {name}:{access:?}:{number}:{count}:{}", rows.unwrap_or(0))
        };
        format!("{}{}\n", kernel.name(), String::from_iter(parameters.iter().map(word)))
    };
    CString::new(String::from_iter(exports.iter().map(line))).expect("no name has a NUL")
}
