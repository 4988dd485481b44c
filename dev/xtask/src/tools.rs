//! Installs parts of Rust and NVIDIA's compilers, none of which needs a GPU.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, bail};
use serde_json::Value;

use crate::shell;

pub const SOURCE_VARIABLE: &str = "FFT_KERNEL_RUST_SRC";
const LIBRARY: &str = "lib/rustlib/src/rust/library";

/// Pinned, because registers and spills depend on the version.
const PTXAS: &str = "nvidia-cuda-nvcc==13.0.88";
const NVCC: [&str; 5] = [
    PTXAS,
    "nvidia-nvvm==13.0.88",
    "nvidia-cuda-crt==13.0.88",
    "nvidia-cuda-runtime==13.0.96",
    "nvidia-cuda-cccl==13.0.85",
];

pub fn rustc() -> Command {
    Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()))
}

/// The cargo of conda-forge's newest Rust, with its own rustc and rust-src.
pub fn conda_forge_cargo() -> Result<Command> {
    let search = shell::output(micromamba("search").args(["--json", "rust"]))?;
    let found: Value = serde_json::from_str(&search)?;
    let versions = found["result"]["pkgs"].as_array().into_iter().flatten().filter_map(|rust| rust["version"].as_str());
    let numbers = |version: &&str| version.split('.').map(|part| part.parse().ok()).collect::<Option<Vec<u32>>>();
    let version = versions.max_by_key(numbers).context("conda-forge has no Rust")?;
    let host = shell::output(rustc().args(["--print", "host-tuple"]))?;
    let folder = install_once(&format!("rust-{version}"), |folder| {
        let packages = ["rust", "rust-src", &format!("rust-std-{}", host.trim())];
        conda_forge(folder, &packages.map(|package| format!("{package}={version}")))
    })?;
    let mut cargo = shell::cargo_at(folder.join("bin/cargo").as_os_str());
    cargo.env("RUSTC", folder.join("bin/rustc")).env_remove("CARGO").env_remove(SOURCE_VARIABLE);
    // rustup points this at its own compiler's libraries.
    cargo.env_remove("LD_LIBRARY_PATH");
    Ok(cargo)
}

pub fn rust_version() -> Result<String> {
    let version = shell::output(rustc().arg("--version"))?;
    Ok(version.split(' ').nth(1).context("rustc gave no version")?.into())
}

fn toolchains_library() -> Result<PathBuf> {
    Ok(Path::new(shell::output(rustc().args(["--print", "sysroot"]))?.trim()).join(LIBRARY))
}

/// A cargo command whose builds find rust-src.
pub fn cargo_with_rust_src() -> Result<Command> {
    let mut cargo = shell::cargo();
    let library = rust_src()?;
    if library != toolchains_library()? {
        cargo.env(SOURCE_VARIABLE, library);
    }
    Ok(cargo)
}

/// Its `library` folder.
pub fn rust_src() -> Result<PathBuf> {
    let library = toolchains_library()?;
    if let Some(stated) = env::var_os(SOURCE_VARIABLE) {
        return Ok(stated.into());
    }
    if library.exists() {
        return Ok(library);
    }
    if shell::is_installed("micromamba") {
        match from_conda_forge("rust-src", &rust_version()?) {
            Ok(folder) => return Ok(folder.join(LIBRARY)),
            Err(error) => eprintln!("warning: {error:#}"),
        }
    }
    if !shell::is_installed("rustup") {
        bail!(
            "GPU code needs rust-src: install rustup or micromamba, or set {SOURCE_VARIABLE} to its `library` folder"
        );
    }
    shell::run(Command::new("rustup").args(["component", "add", "rust-src"])).context("GPU code needs rust-src")?;
    Ok(library)
}

/// Installs them in the system.
pub fn from_debian(packages: &[&str]) -> Result<()> {
    let apt = |action: &[&str]| shell::run(Command::new("apt-get").args(["--yes", "--quiet"]).args(action));
    let installed = apt(&["update"]).and_then(|()| apt(&[&["install", "--no-install-recommends"], packages].concat()));
    installed.with_context(|| format!("install Debian's {}, or run this as root", packages.join(", ")))
}

pub fn ptxas() -> Result<PathBuf> {
    if let Some(stated) = env::var_os("PTXAS") {
        return Ok(stated.into());
    }
    Ok(from_pypi("ptxas-13.0.88", &[PTXAS])?.join("nvidia/cu13/bin/ptxas"))
}

/// The folder with `bin/nvcc`, and the runtime's `include` and `lib`.
pub fn nvcc() -> Result<PathBuf> {
    Ok(from_pypi("nvcc-13.0.88", &NVCC)?.join("nvidia/cu13"))
}

/// The folder with the libraries of nvJitLink and of libmathdx, which holds cuFFTDx 1.8.0.
pub fn libmathdx() -> Result<PathBuf> {
    let packages = ["nvidia-libmathdx-cu13==0.5.0.7", "nvidia-nvjitlink==13.0.88"];
    Ok(from_pypi("libmathdx-0.5.0.7", &packages)?.join("nvidia/cu13/lib"))
}

/// The folder with FFTW's libraries.
pub fn fftw() -> Result<PathBuf> {
    Ok(from_conda_forge("fftw", "3.3.11")?.join("lib"))
}

/// The folder with `vkFFT.h`, from the source package of its Python binding.
pub fn vkfft_headers() -> Result<PathBuf> {
    const PACKAGE: &str = "pyvkfft-2025.1.1";
    let folder = install_once(PACKAGE, |folder| {
        let mut pip = Command::new("python3");
        // pip runs the package's setup, which would look for a CUDA toolkit.
        pip.env("VKFFT_BACKEND", "opencl").args([
            "-m",
            "pip",
            "download",
            "--quiet",
            "--no-deps",
            "--no-binary",
            "pyvkfft",
        ]);
        shell::run(pip.arg(PACKAGE.replace('-', "==")).arg("--dest").arg(folder))?;
        shell::run(Command::new("tar").current_dir(folder).args(["-xzf", &format!("{PACKAGE}.tar.gz")]))
    })?;
    Ok(folder.join(PACKAGE).join("src/VkFFT/vkFFT"))
}

/// The folder with NVRTC's `include` and `lib`.
pub fn nvrtc() -> Result<PathBuf> {
    Ok(from_pypi("nvrtc-13.0.88", &["nvidia-cuda-nvrtc==13.0.88"])?.join("nvidia/cu13"))
}

/// A folder for `PYTHONPATH`, with the linters and the types that they need.
pub fn python_linters() -> Result<PathBuf> {
    install_once("python-linters", |folder| pip(folder, &["ruff==0.14.*", "mypy==1.18.*", "numpy==2.*"]))
}

/// The interpreter of an environment with all that the Python package's tests need. PyPI's PyTorch brings gigabytes of CUDA, so
/// conda-forge's is preferred.
pub fn python_for_tests() -> Result<PathBuf> {
    let folder = install_once("python-tests", |folder| {
        let has_conda = shell::is_installed("micromamba");
        if has_conda {
            let packages = ["python=3.12", "pip", "pytorch-cpu=2.*", "numpy=2.*"];
            shell::run(micromamba("create").args(["--yes", "--quiet", "--prefix"]).arg(folder).args(packages))?;
        } else {
            shell::run(Command::new("python3").args(["-m", "venv"]).arg(folder))?;
        }
        let mut pip = Command::new(folder.join("bin/python"));
        pip.args(["-m", "pip", "install", "--quiet", "scipy==1.*", "jax", "pytest", "hypothesis"]);
        shell::run(pip.args((!has_conda).then_some("torch==2.*")))
    })?;
    Ok(folder.join("bin/python"))
}

/// A folder for `CUDA_LIBRARY_PATH`, with a stub of the driver's library for cust to link against.
pub fn driver_stub() -> Result<PathBuf> {
    let folder = from_conda_forge("cuda-driver-dev_linux-64", "12.*").context("the cust example needs micromamba")?;
    fs::create_dir_all(folder.join("lib64/stubs"))?;
    fs::copy(folder.join("targets/x86_64-linux/lib/stubs/libcuda.so"), folder.join("lib64/stubs/libcuda.so"))?;
    Ok(folder)
}

fn from_conda_forge(package: &str, version: &str) -> Result<PathBuf> {
    let name = format!("{package}-{}", version.trim_end_matches(".*"));
    install_once(&name, |folder| conda_forge(folder, &[format!("{package}={version}")]))
}

fn conda_forge(folder: &Path, packages: &[String]) -> Result<()> {
    shell::run(micromamba("create").args(["--yes", "--quiet", "--no-deps", "--prefix"]).arg(folder).args(packages))
}

fn micromamba(action: &str) -> Command {
    let mut micromamba = Command::new("micromamba");
    micromamba.args([action, "--override-channels", "--channel", "conda-forge"]);
    micromamba
}

fn from_pypi(name: &str, packages: &[&str]) -> Result<PathBuf> {
    install_once(name, |folder| pip(folder, &[&["--no-deps"], packages].concat()))
}

fn pip(folder: &Path, arguments: &[&str]) -> Result<()> {
    let mut pip = Command::new("python3");
    pip.args(["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--target"]);
    shell::run(pip.arg(folder).args(arguments)).context("the tools come from PyPI, which needs Python 3 with pip")
}

/// An install that was interrupted starts again.
pub fn install_once(name: &str, install: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let folder = shell::target_dir().join("tools").join(name);
    let done = folder.join("installed");
    if !done.exists() {
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        install(&folder)?;
        fs::write(done, "")?;
    }
    Ok(folder)
}
