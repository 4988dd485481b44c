//! `cargo xtask release-check`: the README's program is built outside the checkout, in each way that users get the
//! crates.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::platforms::{self, Platform};
use crate::shell::{self, root};
use crate::tools::{self, cargo_with_rust_src};
use crate::{debian, python};

type Check = fn(&Yard) -> Result<()>;

const CHECKS: [(&str, Check); 10] = [
    ("git", from_git),
    ("workspace", in_a_workspace),
    ("archives", from_archives),
    ("vendor", vendored_and_offline),
    ("install", the_command_installs),
    ("pip", pip_installs_from_git),
    ("windows", |yard| on_another_platform(yard, &platforms::WINDOWS)),
    ("aarch64", |yard| on_another_platform(yard, &platforms::AARCH64)),
    ("msvc", type_checked_for_msvc),
    ("newest", with_the_newest_rust),
];

pub fn check(asked: &[&str]) -> Result<()> {
    let names = CHECKS.map(|(name, _)| name);
    for name in asked {
        ensure!(names.contains(name), "there is no check `{name}`; the checks are {}", names.join(", "));
    }
    let folder = tempfile::tempdir()?;
    let yard = Yard::new(folder.path())?;
    let mut failed = Vec::new();
    for (name, check) in CHECKS.into_iter().filter(|(name, _)| asked.is_empty() || asked.contains(name)) {
        match check(&yard) {
            Ok(()) => println!("{name}: passed"),
            Err(error) => {
                println!("{name}: {error:#}");
                failed.push(name);
            }
        }
    }
    ensure!(failed.is_empty(), "these checks failed: {}", failed.join(", "));
    Ok(())
}

/// A temporary folder with a repository of the working tree as it stands, and the projects that use it.
struct Yard {
    repository: PathBuf,
    /// Its name has a space.
    projects: PathBuf,
}

impl Yard {
    fn new(folder: &Path) -> Result<Self> {
        let repository = folder.join("repository");
        let projects = folder.join("my projects");
        let git = |folder: &Path, arguments: &[&str]| {
            let identity = ["-c", "user.name=check", "-c", "user.email=check@invalid", "-c", "commit.gpgsign=false"];
            shell::output(Command::new("git").current_dir(folder).args(identity).args(arguments))
        };
        let files = git(root(), &["ls-files", "-z", "--cached", "--others", "--exclude-standard"])?;
        for file in files.split('\0').filter(|file| root().join(file).is_file()) {
            write(&repository.join(file), fs::read(root().join(file))?)?;
        }
        for step in [&["init", "--quiet"][..], &["add", "--all"], &["commit", "--quiet", "--message", "Snapshot"]] {
            git(&repository, step)?;
        }
        Ok(Self { repository, projects })
    }

    fn url(&self) -> String {
        format!("file://{}", self.repository.display())
    }

    fn git_source(&self) -> String {
        format!("git = {:?}", self.url())
    }

    /// The README's program, whose two dependencies have this source. `rest` ends its manifest.
    fn project(&self, name: &str, source: &str, rest: &str) -> Result<PathBuf> {
        let folder = self.projects.join(name);
        for file in ["build.rs", "src/kernels.rs", "src/main.rs"] {
            write(&folder.join(file), fs::read(root().join("tests/fixtures/design").join(file))?)?;
        }
        let manifest = format!(
            "[package]\nname = \"design\"\nedition = \"2024\"\n[dependencies]\nfft-kernel = {{ {source} }}\n\
             [build-dependencies]\nfft-build = {{ {source} }}\n{rest}"
        );
        write(&folder.join("Cargo.toml"), manifest)?;
        Ok(folder)
    }

    /// Projects share a target folder, which is in none of them, unless they remove the variable.
    fn in_project(&self, mut cargo: Command, project: &Path) -> Command {
        cargo.current_dir(project).env("PWD", project).env("CARGO_TARGET_DIR", self.projects.join("shared target"));
        cargo.env("CARGO_PROFILE_DEV_DEBUG", "false");
        cargo
    }

    fn cargo(&self, project: &Path) -> Result<Command> {
        Ok(self.in_project(cargo_with_rust_src()?, project))
    }
}

fn write(file: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    fs::create_dir_all(file.parent().context("a file has a folder")?)?;
    fs::write(file, contents).with_context(|| format!("cannot write {}", file.display()))
}

fn builds_and_runs(cargo: &mut Command) -> Result<()> {
    builds_and_runs_by(cargo, |program| Command::new(program))
}

/// Without a card the program would run with no GPU code too, so it is searched for its PTX.
fn builds_and_runs_by(cargo: &mut Command, start: impl Fn(&Path) -> Command) -> Result<()> {
    let programs = shell::executables(cargo.args(["build", "--quiet"]), |target| target["name"] == "design")?;
    let (_, program) = programs.first().context("cargo built no program")?;
    let ptx = String::from_utf8_lossy(&fs::read(program)?).matches(".visible .entry").count();
    ensure!(ptx > 0, "the program holds no PTX");
    let printed = shell::output(&mut start(program))?;
    ensure!(printed == "256\n", "the program printed {printed:?}");
    Ok(())
}

fn from_git(yard: &Yard) -> Result<()> {
    builds_and_runs(&mut yard.cargo(&yard.project("git", &yard.git_source(), "")?)?)
}

fn in_a_workspace(yard: &Yard) -> Result<()> {
    yard.project("workspace/crates/design", "workspace = true", "")?;
    let folder = yard.projects.join("workspace");
    let source = yard.git_source();
    let manifest = format!(
        "[workspace]\nresolver = \"3\"\nmembers = [\"crates/*\"]\n\
         [workspace.dependencies]\nfft-kernel = {{ {source} }}\nfft-build = {{ {source} }}\n"
    );
    write(&folder.join("Cargo.toml"), manifest)?;
    builds_and_runs(&mut yard.cargo(&folder)?)
}

/// The published crates, with their versions.
fn published(yard: &Yard) -> Result<Vec<[String; 2]>> {
    let metadata = shell::output(yard.cargo(&yard.repository)?.args(["metadata", "--no-deps", "--format-version=1"]))?;
    let metadata: Value = serde_json::from_str(&metadata)?;
    let packages = metadata["packages"].as_array().into_iter().flatten().filter(|package| package["publish"].is_null());
    Ok(packages
        .map(|package| ["name", "version"].map(|key| package[key].as_str().unwrap_or_default().into()))
        .collect())
}

fn from_archives(yard: &Yard) -> Result<()> {
    let crates = published(yard)?;
    let folder = yard.projects.join("shared target/package");
    let mut package = yard.cargo(&yard.repository)?;
    package.args(["package", "--quiet", "--locked", "--no-verify"]);
    shell::run(package.args(crates.iter().flat_map(|[name, _]| ["--package", name])))?;

    let unpacked = yard.projects.join("unpacked");
    fs::create_dir_all(&unpacked)?;
    let mut patches = "[patch.crates-io]\n".to_owned();
    for [name, version] in &crates {
        let archive = folder.join(format!("{name}-{version}.crate"));
        shell::output(Command::new("tar").current_dir(&unpacked).arg("-xzf").arg(archive))?;
        for licence in ["LICENSE-MIT", "LICENSE-APACHE"] {
            let packed = fs::read(unpacked.join(format!("{name}-{version}")).join(licence)).ok();
            ensure!(packed == Some(fs::read(root().join(licence))?), "the archive of {name} lacks {licence}");
        }
        patches += &format!("{name}.path = \"../unpacked/{name}-{version}\"\n");
    }
    let source = format!("version = {:?}", crates[0][1]);
    builds_and_runs(&mut yard.cargo(&yard.project("archives", &source, &patches)?)?)
}

/// With an empty cargo home and cache, and the project's own target folder.
fn vendored_and_offline(yard: &Yard) -> Result<()> {
    let project = yard.project("vendor", &yard.git_source(), "")?;
    let sources = shell::output(yard.cargo(&project)?.arg("vendor"))?;
    write(&project.join(".cargo/config.toml"), sources)?;
    let mut cargo = yard.cargo(&project)?;
    cargo.env("CARGO_HOME", project.join("home")).env("FFT_KERNEL_CACHE_DIR", project.join("cache"));
    builds_and_runs(cargo.env("CARGO_NET_OFFLINE", "true").env_remove("CARGO_TARGET_DIR"))
}

fn the_command_installs(yard: &Yard) -> Result<()> {
    let mut cargo = yard.cargo(&yard.repository)?;
    let prefix = yard.projects.join("installed");
    shell::run(cargo.args(["install", "--quiet", "--debug", "--git", &yard.url(), "fft-cli", "--root"]).arg(&prefix))?;
    let version = shell::output(Command::new(prefix.join("bin/fft-kernel")).arg("--version"))?;
    ensure!(version.starts_with("fft-kernel "), "the command printed {version:?}");
    Ok(())
}

fn pip_installs_from_git(yard: &Yard) -> Result<()> {
    let mut python = Command::new(tools::python_for_tests()?);
    python.env("PYTHONPATH", python::install(&python::wheel(format!("git+{}", yard.url()))?)?);
    let printed = shell::output(python.args(["-c", "import fft_kernel; print(fft_kernel.rfft([1, 2]))"]))?;
    ensure!(printed == "[ 3.+0.j -1.+0.j]\n", "Python printed {printed:?}");
    Ok(())
}

fn on_another_platform(yard: &Yard, platform: &Platform) -> Result<()> {
    platform.check()?;
    let mut cargo = platform.building(yard.cargo(&yard.project("platform", &yard.git_source(), "")?)?)?;
    // MinGW's dlltool takes no space in a path.
    cargo.env("CARGO_TARGET_DIR", yard.repository.with_file_name("cross-target"));
    builds_and_runs_by(&mut cargo, |program| platform.emulated(program))
}

/// No registry has Microsoft's libraries, so nothing can be linked.
fn type_checked_for_msvc(yard: &Yard) -> Result<()> {
    // The command's NPY reader depends on some assembly. A check links nothing, so an empty library will do.
    let archiver = yard.repository.with_file_name("archiver");
    write(&archiver, r#"for word; do case $word in *.a) : > "${word#-out:}" ;; esac; done"#)?;
    // Its rust-src stands in for the platform's `std`, which conda-forge does not have for each release.
    let mut cargo = yard.in_project(tools::conda_forge_cargo()?, &yard.repository);
    cargo.env("RUSTC_BOOTSTRAP", "1").arg("-Zbuild-std");
    cargo.env("TARGET_CC", "true").env("TARGET_AR", format!("sh {}", archiver.display()));
    cargo.args(["check", "--quiet", "--locked", "--features=fft-kernel/cudarc", "--target=x86_64-pc-windows-msvc"]);
    shell::run(cargo.args(published(yard)?.iter().flat_map(|[name, _]| ["--package", name])))
}

/// The examples too, since a new compiler may refuse any of the unstable features that their kernels need.
fn with_the_newest_rust(yard: &Yard) -> Result<()> {
    let cargo = |folder: &Path| Ok::<_, anyhow::Error>(yard.in_project(debian::newest_cargo()?, folder));
    shell::run(cargo(&yard.repository)?.arg("--version"))?;
    builds_and_runs(&mut cargo(&yard.project("newest", &yard.git_source(), "")?)?)?;
    shell::run(cargo(&yard.repository)?.args([
        "build",
        "--quiet",
        "--locked",
        "--package",
        "fft-examples",
        "--examples",
    ]))
}
