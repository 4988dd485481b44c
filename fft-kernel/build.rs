//! Tells fft-build where this crate is, whether it came from a path, git, a registry or a vendor folder.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::metadata=root={}", std::env::var("CARGO_MANIFEST_DIR").expect("cargo sets it"));
    // It reaches only this package's own targets.
    println!("cargo::rustc-env=FFT_KERNEL_NO_GPU_REASON=it is an example in the documentation");
}
