//! Compiles each example's kernels for the GPU.

fn main() {
    fft_build::kernels("interop/kernels.rs");
    fft_build::kernels("spectrogram/kernels.rs");
}
