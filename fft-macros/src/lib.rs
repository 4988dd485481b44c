//! The `#[fft_kernel]` attribute. Use it through `fft-kernel`.
//!
//! It parses the options and the item, has fft-codegen plan the FFT, and prints the result. Printing cannot fail,
//! because everything is checked first.

#![forbid(unsafe_code)]

mod arithmetic;
mod body;
mod callback;
mod crossing;
mod description;
mod entry;
mod ept_list;
mod failed;
mod fft_parameters;
mod gpu_code;
mod host_functions;
mod item;
mod kernel;
mod kernel_plan;
mod launcher;
mod layouts;
mod options;
mod packed;
mod signature;
mod support;
mod transform;
mod unit_struct;

use proc_macro::TokenStream;

/// Puts an FFT into a GPU kernel, or describes one for a hand-written kernel.
///
/// **On a function**, it adds a module of the same name with `launch`. The function takes an `Fft`, at least one
/// `Input<T>`, `Output<T>`, `Outputs<T, COUNT>`, `InOut<T>`, `Sum<T>`, `OverlapAdd<T>`, `Histogram` or `List<T>`,
/// and any slices `&[T]` and plain values. `launch` takes a device or a stream, and then a buffer or a value for each
/// parameter but the `Fft`. `launch_rows` also takes the number of rows.
///
/// Several transforms have names, as in `narrow(size = 256, ty = r2c), wide(size = 1024, ty = c2r)`, and the function takes
/// an `Fft` of each name. Options outside the parentheses are for all.
///
/// With a list such as `ept = [8, 16, 32]` it builds each, and adds `tune`, which picks the one that `launch` runs.
///
/// **On a unit struct**, it implements `Description`, and `BlockFft` or with `exec = thread` `ThreadFft`.
///
/// | Option | Values | Default |
/// |---|---|---|
/// | `size` | the transform's length, or a tile's sides such as `[64, 64]`; the real length for real types | required |
/// | `ty` | `c2c`, `r2c`, `c2r` | `c2c` |
/// | `dir` | `forward`, `inverse`, `both` | required for `c2c` |
/// | `precision` | `f32`, `f64`, `f16` | `f32` |
/// | `norm` | `none`, `backward`, `ortho`, `forward`, as in NumPy | `none` |
/// | `exec` | `block`, `thread`, `cluster` | `block`; `cluster` where no block holds the row |
/// | `ept` | the most elements of a row that a thread holds, from 2 to 64 | the planner's choice, for the size and the body |
/// | `ffts_per_block` | rows a block handles | the planner's choice |
/// | `group` | neighbouring rows that meet in `mix` and `across`, from 2 to 64 | none |
/// | `layout` | `natural`, `packed`, `full` | `natural` |
/// | `real_mode` | `normal`, `folded` | the faster |
/// | `block_dim` | threads in a block, if more than the FFT needs | what it needs |
/// | `sm` | the oldest architecture that must run it | whichever can |
#[proc_macro_attribute]
pub fn fft_kernel(options: TokenStream, item: TokenStream) -> TokenStream {
    item::expand(signature::Form::Fft, options.into(), item.into()).into()
}

/// Makes a function a hand-written GPU kernel, and adds a module of the same name with an unsafe `launch`.
///
/// The function may take a `Thread`, raw pointers, slices `&[T]` and plain values. `launch` takes a device or a
/// stream, a `LaunchShape`, and then a buffer or a value for each parameter but the `Thread`.
///
/// | Option | Values | Default |
/// |---|---|---|
/// | `max_threads` | the most threads in a block, which bounds a thread's registers | none |
/// | `min_blocks` | how many such blocks must fit a multiprocessor | 1 |
#[proc_macro_attribute]
pub fn gpu_kernel(options: TokenStream, item: TokenStream) -> TokenStream {
    item::expand(signature::Form::HandWritten, options.into(), item.into()).into()
}

/// Makes a function a callback, which runs on each item within a `Plan`'s first load or last store, or on each bin of a
/// `RoundTrip`.
///
/// The function takes the item's coordinates as a `[usize; AXES]`, the item, and any slices `&[T]` and plain values, and
/// returns the new item. A module of the same name gets `Callback`, which takes an item type's place in a `Plan<I, O>`,
/// and `with`, which takes a buffer or a value for each further parameter.
#[proc_macro_attribute]
pub fn fft_callback(options: TokenStream, item: TokenStream) -> TokenStream {
    item::expand(signature::Form::Callback, options.into(), item.into()).into()
}
