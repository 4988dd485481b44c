//! Running other programs, and finding the project's folders.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("xtask is in the repository's dev folder")
}

/// The folder that this program was built in.
pub fn target_dir() -> PathBuf {
    let program = env::current_exe().unwrap_or_default();
    program
        .ancestors()
        .find(|folder| folder.join("CACHEDIR.TAG").exists())
        .map_or(root().join("target"), Path::to_owned)
}

pub fn cargo() -> Command {
    cargo_at(&env::var_os("CARGO").unwrap_or("cargo".into()))
}

pub fn cargo_at(program: &OsStr) -> Command {
    let mut cargo = Command::new(program);
    // `cargo run` describes xtask in these, and build scripts that watch them would run again.
    let own = env::vars_os().map(|(name, _)| name);
    for name in
        own.filter(|name| ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(|own| name.to_string_lossy().starts_with(own)))
    {
        cargo.env_remove(name);
    }
    cargo.current_dir(root());
    cargo
}

fn describe(command: &Command) -> String {
    let program = Path::new(command.get_program()).file_name().unwrap_or_default();
    [program].into_iter().chain(command.get_args()).map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ")
}

pub fn run(command: &mut Command) -> Result<()> {
    eprintln!("$ {}", describe(command));
    output(command.stdout(Stdio::inherit())).map(drop)
}

pub fn output(command: &mut Command) -> Result<String> {
    let output =
        command.stderr(Stdio::inherit()).output().with_context(|| format!("cannot run `{}`", describe(command)))?;
    ensure!(output.status.success(), "`{}` failed ({})", describe(command), output.status);
    Ok(String::from_utf8(output.stdout)?)
}

/// Runs a cargo command that builds, and gives the name and the file of each program whose target is wanted.
pub fn executables(cargo: &mut Command, wanted: impl Fn(&Value) -> bool) -> Result<Vec<(String, PathBuf)>> {
    let messages = output(cargo.arg("--message-format=json-render-diagnostics"))?;
    let messages = messages.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let program =
        |message: Value| Some((message["target"]["name"].as_str()?.into(), message["executable"].as_str()?.into()));
    Ok(messages.filter(|message| wanted(&message["target"])).filter_map(program).collect())
}

pub fn write_script(file: &Path, commands: &str) -> Result<()> {
    std::fs::write(file, format!("#!/bin/sh\n{commands}\n"))?;
    output(Command::new("chmod").arg("+x").arg(file)).map(drop)
}

pub fn is_installed(program: &str) -> bool {
    Command::new(program).arg("--version").output().is_ok_and(|output| output.status.success())
}

/// Every file under `folder`.
pub fn files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in folder.read_dir().with_context(|| format!("cannot list {}", folder.display()))? {
        let path = entry?.path();
        if path.is_dir() { found.extend(files(&path)?) } else { found.push(path) }
    }
    Ok(found)
}
