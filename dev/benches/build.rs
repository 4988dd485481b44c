//! Compiles the benchmarks' kernels for the GPU.

fn main() {
    // Linting runs nothing, and this build takes minutes.
    if std::env::var_os("CLIPPY_ARGS").is_some() {
        println!("cargo::rustc-env={}=it is only being linted", fft_ptx::handoff::NO_GPU_VARIABLE);
    } else {
        fft_build::kernels("src/kernels.rs");
        fft_build::kernels("src/gated_kernels.rs");
        fft_build::kernels("src/tile_kernels.rs");
        for example in ["brownian", "fir_filter", "log_mel", "poisson", "radio", "soliton", "spectral_gate"] {
            fft_build::kernels(format!("../../examples/{example}/kernels.rs"));
        }
    }
}
