//! The Rust of Debian unstable, which is newer than any other that a package registry has.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use crate::{shell, tools};

/// Its cargo, with its own rustc and rust-src. The programs that it builds link with this system's C library.
pub fn newest_cargo() -> Result<Command> {
    let root = tools::install_once("debian-unstable", |root| {
        let mut debootstrap = Command::new("debootstrap");
        // rustc asks for the virtual package libc-dev, which debootstrap does not resolve.
        debootstrap.args(["--variant=minbase", "--include=rustc,cargo,rust-src,libc6-dev", "unstable"]).arg(root);
        shell::run(&mut debootstrap).context("Debian's Rust is installed by debootstrap, which must run as root")?;
        ["cargo", "rustc"].into_iter().try_for_each(|program| write_launcher(root, program))
    })?;
    let mut cargo = shell::cargo_at(root.join("cargo").as_os_str());
    cargo.env("CARGO", root.join("cargo")).env("RUSTC", root.join("rustc")).env_remove(tools::SOURCE_VARIABLE);
    Ok(cargo)
}

/// The programs need a newer C library than this system's, so they start through their own loader. Cargo tells build
/// scripts its `argv[0]`, which must therefore be the launcher.
fn write_launcher(root: &Path, program: &str) -> Result<()> {
    let script = format!(
        "root=$(dirname \"$0\")\nlibraries=$root/usr/lib/$(uname -m)-linux-gnu\n\
         exec \"$libraries\"/ld-linux*.so.* --library-path \"$libraries\" --argv0 \"$0\" \
         \"$root/usr/bin/{program}\" \"$@\""
    );
    shell::write_script(&root.join(program), &script)
}
