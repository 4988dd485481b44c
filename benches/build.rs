//! Compiles the benchmarks' kernels for the GPU.

fn main() {
    fft_build::kernels("src/kernels.rs");
}
