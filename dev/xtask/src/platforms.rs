//! `cargo xtask release-check windows aarch64`: the tests and programs are built for another platform, and run under its
//! emulator.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::shell::{self, root, target_dir};
use crate::tools::{self, cargo_with_rust_src};

pub struct Platform {
    triple: &'static str,
    debian_packages: &'static [&'static str],
    linker: &'static str,
    emulator: &'static [&'static str],
    /// The file that NVIDIA's driver is there.
    driver: &'static str,
    /// Programs of tests, and an argument for each that leaves some out.
    filters: &'static [(&'static str, &'static str)],
}

pub const WINDOWS: Platform = Platform {
    triple: "x86_64-pc-windows-gnu",
    debian_packages: &["gcc-mingw-w64-x86-64-win32", "wine", "wine64"],
    linker: "x86_64-w64-mingw32-gcc",
    emulator: &["wine"],
    driver: "nvcuda.dll",
    filters: &[],
};

pub const AARCH64: Platform = Platform {
    triple: "aarch64-unknown-linux-gnu",
    debian_packages: &["gcc-aarch64-linux-gnu", "libc6-dev-arm64-cross", "qemu-user"],
    linker: "aarch64-linux-gnu-gcc",
    emulator: &["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"],
    driver: "libcuda.so.1",
    // All plans would take half an hour, and the other test starts its own program, which qemu cannot.
    filters: &[("plans", "stored::"), ("devices", "--skip=a_kernel_prints_once")],
};

const PACKAGES: [&str; 6] = ["--package", "fft-tests", "--package", "fft-host", "--package", "fft-cli"];
const TESTS: [&str; 5] = ["command", "acting", "rayon", "plans", "devices"];
const WINE_LIBRARIES: &str = "wine-libraries";

impl Platform {
    pub fn check(&self) -> Result<()> {
        let mut cargo = self.building(cargo_with_rust_src()?)?;
        cargo.args(["build", "--locked", "--release", "--example", "bits"]).args(PACKAGES);
        let built = shell::executables(cargo.args(TESTS.iter().flat_map(|&test| ["--test", test])), |_| true)?;
        let program = |name: &str| {
            let (_, file) = built.iter().find(|(own, _)| own == name).context("cargo has left out a program")?;
            anyhow::Ok(file.as_path())
        };

        self.has_the_hosts_bits(program("bits")?)?;
        self.finds_the_driver(program("fft-kernel")?)?;
        if !self.is_windows() {
            self.put_behind_the_emulator(program("fft-kernel")?)?;
        }
        let passes = |test: &str| {
            let filters = self.filters.iter().filter(|(name, _)| *name == test).map(|(_, filter)| filter);
            program(test).and_then(|file| shell::run(self.emulated(file).arg("--quiet").args(filters))).is_ok()
        };
        let failed = Vec::from_iter(TESTS.into_iter().filter(|test| !passes(test)));
        ensure!(failed.is_empty(), "these tests failed: {}", failed.join(", "));
        Ok(())
    }

    /// Has a cargo command build for this platform, after installing what that takes.
    pub fn building(&self, mut cargo: Command) -> Result<Command> {
        if ![self.linker, self.emulator[0]].into_iter().all(shell::is_installed) {
            tools::from_debian(self.debian_packages)?;
        }
        let variable = |key: &str| format!("CARGO_TARGET_{}_{key}", self.triple.replace('-', "_").to_uppercase());
        if self.is_windows() {
            self.complete_wine()?;
        }
        cargo.env("CARGO_BUILD_TARGET", self.triple).env(variable("LINKER"), self.linker);
        cargo.env(variable("RUSTFLAGS"), format!("--sysroot={}", self.sysroot()?.display()));
        Ok(cargo)
    }

    pub fn emulated(&self, program: &Path) -> Command {
        let mut command = Command::new(self.emulator[0]);
        command.args(&self.emulator[1..]).arg(program).current_dir(root());
        command.env("WINEPREFIX", target_dir().join("tools/wine")).env("WINEDEBUG", "-all");
        command.env("WINEPATH", target_dir().join("tools").join(WINE_LIBRARIES));
        command
    }

    /// Debian 12's Wine lacks the library that gives Rust's `std` its random numbers. A newer one takes its own first.
    fn complete_wine(&self) -> Result<PathBuf> {
        tools::install_once(WINE_LIBRARIES, |folder| {
            fs::create_dir_all(folder)?;
            fs::write(folder.join("exports.def"), "EXPORTS\nProcessPrng = advapi32.SystemFunction036\n")?;
            let mut linker = Command::new(self.linker);
            shell::run(linker.current_dir(folder).args(["-shared", "exports.def", "-o", "bcryptprimitives.dll"]))
        })
    }

    fn is_windows(&self) -> bool {
        self.triple.contains("windows")
    }

    /// The standard library is built from rust-src, since only rustup has it for every release and platform.
    fn sysroot(&self) -> Result<PathBuf> {
        let library = tools::rust_src()?;
        tools::install_once(&format!("std-{}-{}", self.triple, tools::rust_version()?), |folder| {
            let project = tempfile::tempdir()?;
            fs::write(project.path().join("lib.rs"), "")?;
            fs::write(project.path().join("Cargo.toml"), "package.name = 'empty'\nlib.path = 'lib.rs'")?;
            let mut cargo = shell::cargo();
            cargo.current_dir(project.path()).env("RUSTC_BOOTSTRAP", "1").env("__CARGO_TESTS_ONLY_SRC_ROOT", &library);
            cargo.args(["build", "--quiet", "--release", "-Zbuild-std=std,test", "--target-dir", "built"]);
            shell::run(cargo.args(["--target", self.triple]))?;

            let libraries = folder.join("lib/rustlib").join(self.triple).join("lib");
            fs::create_dir_all(&libraries)?;
            for file in shell::files(&project.path().join("built").join(self.triple).join("release/deps"))? {
                fs::copy(&file, libraries.join(file.file_name().context("a file has a name")?))?;
            }
            ["rsbegin", "rsend"].into_iter().filter(|_| self.is_windows()).try_for_each(|object| {
                let mut rustc = tools::rustc();
                rustc.env("RUSTC_BOOTSTRAP", "1").args(["--target", self.triple, "--emit=obj", "--cap-lints=allow"]);
                shell::run(rustc.arg(library.join(format!("rtstartup/{object}.rs"))).arg("--out-dir").arg(&libraries))
            })
        })
    }

    fn has_the_hosts_bits(&self, program: &Path) -> Result<()> {
        let mut cargo = cargo_with_rust_src()?;
        cargo.args(["build", "--locked", "--release", "--workspace", "--example", "bits"]);
        let (_, own) = shell::executables(&mut cargo, |_| true)?.pop().context("cargo has built no program")?;
        let expected = shell::output(&mut Command::new(own))?;
        let found = shell::output(&mut self.emulated(program))?;
        let others = Vec::from_iter(expected.lines().filter(|line| !found.lines().any(|own| own == *line)));
        ensure!(others.is_empty(), "these have other bits than the host's:\n{}", others.join("\n"));
        println!("{} results have the host's bits", expected.lines().count());
        Ok(())
    }

    /// The driver is the stand-in of fft-host's tests, whose kernels do nothing.
    fn finds_the_driver(&self, command: &Path) -> Result<()> {
        let folder = tempfile::tempdir()?;
        let mut rustc = tools::rustc();
        rustc
            .args(["--edition=2024", "--crate-type=cdylib", "--target", self.triple, "--sysroot"])
            .arg(self.sysroot()?);
        rustc.arg(format!("-Clinker={}", self.linker)).arg(root().join("fft-host/tests/driver/stand_in.rs"));
        shell::run(rustc.arg("-o").arg(folder.path().join(self.driver)))?;

        let sees_a_card = |program: &Path| {
            let mut doctor = self.emulated(program);
            doctor.current_dir(folder.path()).env("LD_LIBRARY_PATH", folder.path()).env("STAND_IN", "none");
            shell::output(doctor.arg("doctor")).map(|report| report.contains("cuda:1 (Stand-in)"))
        };
        ensure!(!self.is_windows() || !sees_a_card(command)?, "a driver was loaded from the current folder");
        let beside = folder.path().join(command.file_name().context("a file has a name")?);
        fs::copy(command, &beside)?;
        ensure!(sees_a_card(&beside)?, "{} was not loaded", self.driver);
        Ok(())
    }

    /// The command's tests start it by its path, which a program under qemu can do only for one of the host's.
    fn put_behind_the_emulator(&self, program: &Path) -> Result<()> {
        let emulated = program.with_extension("emulated");
        fs::copy(program, &emulated)?;
        fs::remove_file(program)?;
        let quoted = emulated.to_string_lossy().replace('\'', r"'\''");
        shell::write_script(program, &format!("exec {} '{quoted}' \"$@\"", self.emulator.join(" ")))
    }
}
