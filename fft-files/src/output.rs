//! Output files that are whole or absent.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};

/// Writes beside `path` and then renames, so that a failure leaves what was there.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let attempt = || -> Result<()> {
        // Through a link, to its target; and straight into a pipe or a device, which cannot be replaced.
        let path = path.canonicalize().unwrap_or_else(|_| path.into());
        if path.exists() && !path.is_file() {
            return Ok(std::fs::write(path, bytes)?);
        }
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        ensure!(folder.is_dir(), "there is no folder {}", folder.display());
        // An ordinary file, since a temporary one would keep its private permissions.
        let mut file = tempfile::Builder::new().make_in(folder, |name| std::fs::File::create_new(name))?;
        file.write_all(bytes)?;
        file.persist(path)?;
        Ok(())
    };
    attempt().with_context(|| format!("cannot write {}", path.display()))
}

/// Refuses an output that would replace an input.
pub fn check_distinct(output: &Path, input: &Path) -> Result<()> {
    let same = output.canonicalize().is_ok_and(|output| input.canonicalize().is_ok_and(|input| input == output));
    ensure!(!same, "the output {} is the input; name another file", output.display());
    Ok(())
}
