//! trybuild runs no build script for its cases, so the macro is told not to look for their PTX.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-env=FFT_KERNEL_NO_GPU_REASON=it is a test of errors");
}
