//! Runs the nested cargo that compiles a shim for the GPU.

use std::ffi::OsString;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use fft_ptx::handoff::{Extent, GPU_BUILD_VARIABLE, KEPT_VARIABLE, TypeProbe};
use serde_json::Value;

use crate::dependencies::Feature;
use crate::diagnostics::Log;
use crate::error::{Context, Result, text};
use crate::package::Package;
use crate::script::Script;
use crate::shim::{CAST_MAP, CONFIG, GENERATION_VARIABLE, PROFILE, Shim};
use crate::source::Source;
use crate::sysroot::{self, TARGET};

const KERNEL_FLAGS: &[&str] = &[
    // A call would put a fragment on the stack, so everything is inlined.
    "-Cllvm-args=-inline-threshold=1000000",
    "-Cllvm-args=-inline-cold-callsite-threshold=1000000",
    // rustc does not tell LLVM that a function may hold a barrier, so LLVM would copy a call of it into both arms of
    // a branch.
    "-Cllvm-args=-force-attribute=convergent",
    // For the generated entries.
    "-Zcrate-attr=feature(abi_ptx,asm_experimental_arch)",
    "--cfg=fft_kernel_build",
    // A dependency that is also a `cdylib` would be linked, to no purpose, by a linker that no toolchain has.
    "-Clinker=true",
    "--cap-lints=warn",
];

/// Intrinsics that stay free to move, out of a loop for example, although the flags make everything convergent.
fn movable_intrinsics() -> impl Iterator<Item = String> {
    let axes = |register| ["x", "y", "z"].map(|axis| format!("nvvm.read.ptx.sreg.{register}.{axis}"));
    let indices = ["tid", "ntid", "ctaid", "nctaid"].into_iter().flat_map(axes);
    let names = ["fma.f32", "fma.f64", "assume"].map(String::from).into_iter().chain(indices);
    names.map(|name| format!("-Cllvm-args=-force-remove-attribute=llvm.{name}:convergent"))
}

/// The starts of variables that cargo sets for a build script, and not for the host's compiler.
const SCRIPT_PREFIXES: [&str; 3] = ["CARGO_FEATURE_", "CARGO_CFG_", "DEP_"];
const SCRIPT_VARIABLES: [&str; 7] = ["TARGET", "HOST", "NUM_JOBS", "OPT_LEVEL", "DEBUG", "PROFILE", "OUT_DIR"];

/// How a package's kernels are built.
pub struct Nested<'a> {
    pub package: &'a Package,
    pub script: &'a Script,
    /// For every crate.
    flags: Vec<String>,
}

pub enum Outcome {
    /// `text` is what the compiler emitted.
    Built {
        text: String,
        crates: Vec<LocalCrate>,
        extents: Vec<Extent>,
    },
    Failed(Log),
}

/// A dependency in the GPU's build that comes from a path, so that it can change while its version does not.
pub struct LocalCrate {
    pub name: String,
    pub folder: PathBuf,
    pub features: Vec<String>,
}

impl<'a> Nested<'a> {
    pub fn new(package: &'a Package, script: &'a Script, sysroot: &Path, intrinsic_abi: Option<&str>) -> Result<Self> {
        let fixed = [KERNEL_FLAGS, &["--sysroot", text(sysroot)?]].concat();
        let own_cfgs =
            intrinsic_abi.map(|abi| ["fft_kernel_intrinsics".into(), format!("fft_kernel_intrinsics={abi:?}")]);
        let cfgs =
            own_cfgs.into_iter().flatten().chain(cfgs_in(&env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default()));
        let flags = sysroot::flags()
            .into_iter()
            .chain(fixed.into_iter().map(String::from))
            .chain(movable_intrinsics())
            .chain(cfgs.map(|cfg| format!("--cfg={cfg}")));
        Ok(Self { package, script, flags: flags.collect() })
    }

    /// What tells this compiler and these flags from others.
    pub fn identity(&self) -> impl Hash {
        (&self.package.rustc, &self.flags)
    }

    pub fn target_dir(&self) -> PathBuf {
        self.package.work_dir().join("target")
    }

    /// Writes the shim for a source. `trial` is a feature of a dependency to turn on as well.
    pub fn shim(&self, source: &Source, trial: Option<&Feature>) -> Result<Shim> {
        Shim::write(self.package, self.script, self.identity(), source, trial)
    }

    pub fn compile_to_ptx(&self, shim: &Shim) -> Result<Outcome> {
        match self.compile(shim, "asm=kernels.ptx", &[])? {
            // LLVM crashes so on a cast between a float and a 128-bit integer. Only such kernels depend on the cure.
            Outcome::Failed(log) if log.has("unsupported library call") => {
                let map = format!("-Cllvm-args=-rewrite-map-file={CAST_MAP}");
                self.compile(
                    shim,
                    "asm=casts.ptx",
                    &["-Cllvm-args=-expand-fp-convert-bits=64", "-Cpasses=rewrite-symbols", &map],
                )
            }
            outcome => Ok(outcome),
        }
    }

    /// LLVM's IR with debug information, before anything has been optimized away.
    pub fn compile_to_ir(&self, shim: &Shim) -> Result<Outcome> {
        // rustc would turn debug assertions on at this level.
        let unoptimized = ["-Copt-level=0", "-Cdebug-assertions=off", "-Cpasses=globaldce"];
        self.compile(
            shim,
            "llvm-ir=kernels.ll",
            &[&unoptimized[..], &["-Cdebuginfo=2", "--cfg", TypeProbe::CFG]].concat(),
        )
    }

    /// `emit` is `KIND=FILE`. It and `arguments` are for the shim's own rustc, which cargo runs in the shim's folder.
    fn compile(&self, shim: &Shim, emit: &str, arguments: &[&str]) -> Result<Outcome> {
        let attempt = |network: &[&str]| {
            let mut cargo = self.cargo()?;
            cargo.args(network).arg("--manifest-path").arg(shim.folder.join("Cargo.toml"));
            cargo.arg("--config").arg(shim.folder.join(CONFIG));
            cargo.env(GENERATION_VARIABLE, shim.generation.to_string());
            cargo.envs((shim.keeps_kernels && emit.starts_with("asm=")).then(|| (KEPT_VARIABLE, shim.kept())));
            // rustc splits `--emit` at commas, so the path is relative.
            let output = cargo.arg("--").arg(format!("--emit={emit}")).args(arguments).output().during("run cargo")?;
            if !output.status.success() {
                return Ok(Outcome::Failed(Log::new(&output, &shim.folder, &self.package.folder)));
            }
            let file = shim.folder.join(emit.rsplit('=').next().unwrap_or_default());
            let mut crates = local_crates(&String::from_utf8_lossy(&output.stdout));
            crates.retain(|local| local.name != shim.name);
            // cargo prints these again when it has nothing to compile.
            let extents = String::from_utf8_lossy(&output.stderr).lines().filter_map(Extent::parse).collect();
            Ok(Outcome::Built { text: fs::read_to_string(&file).reading(&file)?, crates, extents })
        };
        // The host's build has fetched all that is needed, unless a dependency is only for the GPU.
        match attempt(&["--offline"])? {
            Outcome::Failed(log) if log.needs_network() => attempt(&[]),
            outcome => Ok(outcome),
        }
    }

    fn cargo(&self) -> Result<Command> {
        let mut command = Command::new(&self.package.cargo);
        let of_script =
            |name: &OsString| SCRIPT_PREFIXES.iter().any(|prefix| name.to_string_lossy().starts_with(prefix));
        for name in env::vars_os().map(|(name, _)| name).filter(of_script).chain(SCRIPT_VARIABLES.map(OsString::from)) {
            command.env_remove(name);
        }
        // For tools that lint or inspect the GPU's side.
        let flags_file = self.package.work_dir().join("rustflags");
        fs::write(&flags_file, self.flags.join("\n")).writing(&flags_file)?;
        command
            // From there it sees the project's cargo configuration, such as vendored sources.
            .current_dir(&self.package.project)
            .env("RUSTC_BOOTSTRAP", "1")
            .env("CARGO_ENCODED_RUSTFLAGS", self.flags.join("\x1f"))
            .env("CARGO_INCREMENTAL", "0")
            // Where `build-dir` is configured, the outer cargo holds its lock.
            .env("CARGO_BUILD_BUILD_DIR", self.target_dir())
            // The list of sources has paths from this folder, whatever the project has configured.
            .env("CARGO_BUILD_DEP_INFO_BASEDIR", self.target_dir())
            .envs([("RUSTC_WRAPPER", ""), ("RUSTC_WORKSPACE_WRAPPER", "")])
            .env(GPU_BUILD_VARIABLE, &self.package.folder)
            .args([
                "rustc",
                "--quiet",
                "--color=never",
                "--message-format=json",
                "--profile",
                PROFILE,
                "--target",
                TARGET,
            ])
            .arg("--target-dir")
            .arg(self.target_dir());
        Ok(command)
    }
}

/// The values of `--cfg` among the host's flags. The other flags are for the host's processor and linker.
fn cfgs_in(encoded_flags: &str) -> Vec<String> {
    let flags = encoded_flags.replace("--cfg\x1f", "--cfg=");
    flags.split('\x1f').filter_map(|flag| flag.strip_prefix("--cfg=")).map(String::from).collect()
}

/// Among cargo's JSON messages.
fn local_crates(messages: &str) -> Vec<LocalCrate> {
    let local = |line: &str| {
        let message: Value = serde_json::from_str(line).ok()?;
        let is_local =
            message["package_id"].as_str()?.starts_with("path+") && message["target"]["kind"][0] != "custom-build";
        let features = message["features"].as_array().filter(|_| is_local)?;
        Some(LocalCrate {
            name: message["target"]["name"].as_str()?.into(),
            folder: Path::new(message["manifest_path"].as_str()?).parent()?.into(),
            features: features.iter().filter_map(|feature| Some(feature.as_str()?.into())).collect(),
        })
    };
    messages.lines().filter_map(local).collect()
}
