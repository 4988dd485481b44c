//! The `#[fft_kernel]` attribute. Use it through `fft-kernel`.
//!
//! It parses the options and the item, has fft-codegen plan the FFT, and prints the result. Printing cannot fail,
//! because everything is checked first.

#![forbid(unsafe_code)]

mod arithmetic;
mod description;
mod failed;
mod gpu_code;
mod kernel;
mod launcher;
mod options;
mod signature;
mod support;
mod transform;

use proc_macro::TokenStream;

/// Makes a function a GPU kernel with an FFT inside, and adds a module of the same name with its `launch`.
///
/// The function takes an `Fft`, at least one `Input<T>`, `Output<T>` or `InOut<T>`, and any slices `&[T]` and plain
/// values. `launch` takes a device or a stream, and then a buffer or a value for each parameter but the `Fft`.
///
/// | Option | Values | Default |
/// |---|---|---|
/// | `size` | the transform's length, a power of two; the real length for real types | required |
/// | `ty` | `c2c`, `r2c`, `c2r` | `c2c` |
/// | `dir` | `forward`, `inverse`, `both` | required for `c2c` |
/// | `precision` | `f32`, `f64` | `f32` |
/// | `norm` | `none`, `backward`, `ortho`, `forward`, as in NumPy | `none` |
/// | `ept` | the most elements of a row that a thread holds, from 2 to 32 | the planner's choice |
/// | `ffts_per_block` | rows a block handles | the planner's choice |
/// | `real_mode` | `normal`, `folded` | the faster |
#[proc_macro_attribute]
pub fn fft_kernel(options: TokenStream, item: TokenStream) -> TokenStream {
    kernel::expand(options.into(), item.into()).into()
}
