//! Copies the PTX of callbacks into that of a pass, since the driver's compiler does not inline a `.func`.
//!
//! fft-build leaves a callback as a module with one entry. Its body takes an item from the registers `%callback0` and
//! `%callback1` and the coordinates from the next ones, and leaves its result in the first two.

use super::End;
use crate::job::MAX_AXES;

pub(super) const WORDS: usize = 2 + MAX_AXES;

const HEADER_END: &str = ".address_size 64\n";

pub(super) fn hook(end: End) -> String {
    format!("// {end:?} callback\n")
}

/// The pass with the modules of its load's and its store's callbacks. Their parameters follow its own, in that order.
pub fn splice(pass: &str, callbacks: [Option<&str>; 2]) -> Option<String> {
    let (header, rest) = pass.split_once(HEADER_END)?;
    let (head, body) = rest.split_once(')')?;
    let (mut declarations, mut head, mut body) = (String::new(), head.to_owned(), body.to_owned());
    for (end, module) in [End::Load, End::Store].into_iter().zip(callbacks) {
        let Some(module) = module else { continue };
        let (own_declarations, entry) = module.split_once(HEADER_END)?.1.split_once(".visible .entry ")?;
        let (name, entry) = entry.split_once('(')?;
        let entry = entry.replace(&format!("{name}_param_"), &format!("{end:?}_param_"));
        let (parameters, code) = entry.split_once(')')?;
        // Two callbacks' names differ, but one callback may stand at both ends.
        if declarations != own_declarations {
            declarations += own_declarations;
        }
        head += &format!(",{parameters}");
        let lines = code.lines().map(|line| if line.trim() == "ret;" { "\tbra $L__returned;" } else { line });
        // In braces, each copy has its own registers and labels.
        let code = format!("{{{}\n$L__returned:\n}}\n", Vec::from_iter(lines).join("\n"));
        body = body.replace(&hook(end), &code);
    }
    Some(format!("{header}{HEADER_END}{declarations}{head}){body}"))
}
