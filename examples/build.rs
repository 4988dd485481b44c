//! Compiles each example's kernels for the GPU.

fn main() {
    fft_build::kernels("first_steps/kernels.rs");
    fft_build::kernels("spectrogram/kernels.rs");
    fft_build::kernels("log_mel/kernels.rs");
    fft_build::kernels("fir_filter/kernels.rs");
    fft_build::kernels("radio/kernels.rs");
    fft_build::kernels("spectral_gate/kernels.rs");
    fft_build::kernels("radar/kernels.rs");
    fft_build::kernels("oct/kernels.rs");
    fft_build::kernels("template_match/kernels.rs");
    fft_build::kernels("monte_carlo/kernels.rs");
    fft_build::kernels("brownian/kernels.rs");
    fft_build::kernels("soliton/kernels.rs");
    fft_build::kernels("matched_filter/kernels.rs");
    fft_build::kernels("velocimetry/kernels.rs");
    fft_build::kernels("resample/kernels.rs");
    fft_build::kernels("correlator/kernels.rs");
    fft_build::kernels("neural_operator/kernels.rs");
    fft_build::kernels("more_axes/kernels.rs");
    fft_build::kernels("poisson/kernels.rs");
    fft_build::kernels("taylor_green/kernels.rs");
    fft_build::kernels("long_convolution/kernels.rs");
    fft_build::kernels("interop/kernels.rs");
}
