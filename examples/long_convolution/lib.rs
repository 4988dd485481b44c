//! Fused kernels for Python: `long_convolution.py` makes a PyTorch layer of them.
//!
//! ```sh
//! pip install . torch
//! cargo build --release --example long_convolution
//! python examples/long_convolution/long_convolution.py target/release/examples/liblong_convolution.so
//! ```

mod kernels;

fft_kernel::export!(kernels::forward, kernels::gradients, kernels::filter_gradients);
