//! Compiles the tests' kernels for the GPU.

fn main() {
    fft_build::kernels("src/kernels/mod.rs");
}
