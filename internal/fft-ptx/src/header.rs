//! A module's `.version` and `.target`, which follow from its instructions.

use std::collections::HashSet;
use std::fmt;

use fft_target::hardware::OLDEST_SM;

/// The driver refuses a module whose header is older than an instruction, or newer than itself or the card.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Header {
    /// In tenths.
    version: u32,
    sm: u32,
    /// Whether it runs on that architecture alone.
    is_specific: bool,
}

/// Every supported driver takes PTX 8.0, which came with CUDA 12.0, so an older version would gain nothing.
const OLDEST: Header = from(80, OLDEST_SM as u32);

const fn from(version: u32, sm: u32) -> Header {
    Header { version, sm, is_specific: false }
}

const fn only(version: u32, sm: u32) -> Header {
    Header { version, sm, is_specific: true }
}

/// What an opcode or a directive needs if it has all of these parts. Users' own `asm!` may have any of them.
const NEEDS: &[(&[&str], Header)] = &[
    (&["cp", "async"], from(80, 80)),
    (&["mbarrier"], from(80, 80)),
    (&["redux"], from(80, 80)),
    (&["createpolicy"], from(80, 80)),
    (&["discard"], from(80, 80)),
    (&["L2::cache_hint"], from(80, 80)),
    (&["L2::256B"], from(80, 80)),
    (&["NaN"], from(80, 80)),
    (&["bf16"], from(80, 80)),
    (&["bf16x2"], from(80, 80)),
    (&["tf32"], from(80, 80)),
    (&["m16n8k16"], from(80, 80)),
    (&["mma", "f64"], from(80, 80)),
    (&["cvt", "f16x2"], from(80, 80)),
    (&["e4m3x2"], from(81, 89)),
    (&["e5m2x2"], from(81, 89)),
    (&["add", "bf16x2"], from(80, 90)),
    (&["sub", "bf16x2"], from(80, 90)),
    (&["mul", "bf16x2"], from(80, 90)),
    (&["cluster"], from(80, 90)),
    (&["shared::cluster"], from(80, 90)),
    (&["reqnctapercluster"], from(80, 90)),
    (&["cp", "bulk"], from(80, 90)),
    (&["elect"], from(80, 90)),
    (&["stmatrix"], from(80, 90)),
    (&["griddepcontrol"], from(80, 90)),
    (&["st", "async"], from(81, 90)),
    (&["b128"], from(83, 75)),
    (&["sync_restrict::shared::cta"], from(86, 90)),
    (&["wgmma"], only(80, 90)),
    (&["setmaxnreg"], only(80, 90)),
    (&["f32x2"], from(86, 100)),
];

impl Header {
    /// The header of a module that has these opcodes and directives.
    pub fn of(used: &HashSet<&str>) -> Self {
        let is_used =
            |parts: &[&str]| used.iter().any(|name| parts.iter().all(|&part| name.split('.').any(|own| own == part)));
        NEEDS.iter().filter(|(parts, _)| is_used(parts)).fold(OLDEST, |header, (_, needed)| Self {
            version: header.version.max(needed.version),
            sm: header.sm.max(needed.sm),
            is_specific: header.is_specific || needed.is_specific,
        })
    }

    /// Whether a card of this architecture takes it.
    pub fn suits(self, sm: usize) -> bool {
        self.sm as usize <= sm
    }
}

impl fmt::Display for Header {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let suffix = if self.is_specific { "a" } else { "" };
        writeln!(
            f,
            ".version {}.{}\n.target sm_{}{suffix}\n.address_size 64",
            self.version / 10,
            self.version % 10,
            self.sm
        )
    }
}
