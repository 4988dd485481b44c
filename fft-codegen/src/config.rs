//! Reads settings into a [`Config`], and holds the rules that need no plan to check.

use crate::diagnosis::{Edit, Error};
use crate::factors::largest_prime;
use crate::hardware::{ARCHITECTURES, MAX_THREADS};
use crate::options::{Dir, Exec, Kind, Layout, Norm, Precision, RealMode, Setting, Value};
use crate::reader::{Reader, list};
use crate::recipe::is_direct;

const OPTIONS: [&str; 12] = [
    "size",
    "ty",
    "dir",
    "precision",
    "ept",
    "ffts_per_block",
    "exec",
    "norm",
    "layout",
    "real_mode",
    "block_dim",
    "sm",
];
pub(crate) const MAX_EPT: usize = 32;
pub(crate) const UNSUPPORTED: &str = "this FFT configuration is not supported";
const INCOMPLETE: &str = "FFT description is not complete";

/// The complex values of the longest row, in bytes: for a block, and for one thread.
const MAX_ROW_BYTES: usize = 128 * 1024;
const MAX_THREAD_ROW_BYTES: usize = 512;

/// What the user asked for. `None` leaves a choice to the planner.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Config {
    /// The transform's length; the real length for real types.
    pub size: usize,
    /// Complex or real.
    pub kind: Kind,
    /// The directions that the kernel may call.
    pub dir: Dir,
    /// The arithmetic's precision.
    pub precision: Precision,
    /// The scaling.
    pub norm: Norm,
    /// Who shares a row.
    pub exec: Exec,
    /// How a real signal's spectrum is stored.
    pub layout: Layout,
    /// The most elements of a row that a thread holds.
    pub ept: Option<usize>,
    /// Rows a block handles.
    pub ffts_per_block: Option<usize>,
    /// The algorithm for real types.
    pub real_mode: Option<RealMode>,
    /// Threads in a block, which may be more than the rows need.
    pub block_dim: Option<usize>,
    /// The oldest architecture that must run it.
    pub sm: Option<usize>,
}

impl Config {
    /// Checks each setting, and reports independent mistakes together.
    pub(crate) fn new(settings: &[Setting]) -> Result<Self, Vec<Error>> {
        let mut reader = Reader::new(settings, &OPTIONS);
        let config = read(&mut reader);
        reader.errors.sort_by_key(|error| error.site.setting());
        config.filter(|_| reader.errors.is_empty()).ok_or(reader.errors)
    }

    /// Whether the signal is real.
    pub fn is_real(&self) -> bool {
        self.kind != Kind::C2c
    }
}

/// The longest complex FFT that a block does.
pub(crate) fn longest_fft(precision: Precision) -> usize {
    MAX_ROW_BYTES / precision.complex_bytes()
}

fn read(reader: &mut Reader) -> Option<Config> {
    let kind = reader.choice("ty").map(|stated| stated.unwrap_or(Kind::C2c));
    let precision = reader.choice("precision").map(|stated| stated.unwrap_or(Precision::F32));
    let norm = reader.choice("norm").map(|stated| stated.unwrap_or(Norm::None));
    let exec = reader.choice("exec").map(|stated| stated.unwrap_or(Exec::Block));
    if exec == Some(Exec::Thread) {
        for option in ["ept", "ffts_per_block", "block_dim"] {
            reader.forbid(option, "with `exec = thread`, where one thread has the whole row");
        }
    }
    if kind == Some(Kind::C2c) {
        for option in ["layout", "real_mode"] {
            reader.forbid(option, "with `ty = c2c`; it is for `r2c` and `c2r`");
        }
    }

    let size = size(reader, precision.unwrap_or(Precision::F32), exec, kind);
    let dir = dir(reader, kind);
    let layout = layout(reader, size);
    let real_mode = reader.choice("real_mode");
    let ept = reader.number("ept", [2, MAX_EPT], |near| vec![1 << near.ilog2()]);
    let [ffts_per_block, block_dim] =
        ["ffts_per_block", "block_dim"].map(|option| reader.number(option, [1, MAX_THREADS], |near| vec![near]));
    let sm = sm(reader);
    Some(Config {
        size: size?,
        kind: kind?,
        dir: dir?,
        precision: precision?,
        norm: norm?,
        exec: exec?,
        layout: layout?,
        ept: ept?,
        ffts_per_block: ffts_per_block?,
        real_mode: real_mode?,
        block_dim: block_dim?,
        sm: sm?,
    })
}

fn size(reader: &mut Reader, precision: Precision, exec: Option<Exec>, kind: Option<Kind>) -> Option<usize> {
    let in_thread = exec == Some(Exec::Thread);
    let [block_most, thread_most] =
        [MAX_ROW_BYTES, MAX_THREAD_ROW_BYTES].map(|bytes| bytes / precision.complex_bytes());
    let most = if in_thread { thread_most } else { block_most };
    // Bluestein's algorithm takes FFTs of twice the length, and a real signal of even size has half the points.
    let works = |&size: &usize| {
        is_direct(size, precision) || size <= block_most / 2 || kind != Some(Kind::C2c) && size.is_multiple_of(2)
    };
    let nearest = |size: usize| {
        let mut sizes: Vec<usize> =
            [(1..=size).rfind(works), (size..=most).find(works)].into_iter().flatten().collect();
        sizes.dedup();
        sizes
    };
    match reader.value("size") {
        None => reader.refuse_for("size", format!("{INCOMPLETE}: it needs the transform's length"), [most.min(512)]),
        Some(&Value::Number(size)) if size > most as i128 => {
            let smaller = reader.set("size", most);
            if !in_thread {
                return reader.refuse(
                    "size",
                    format!("{UNSUPPORTED}: in {precision}, `size` is at most {most}"),
                    [smaller],
                );
            }
            let cause =
                format!("{UNSUPPORTED}: one thread's registers hold at most {most} points in {precision}, not {size}");
            reader.refuse("size", cause, [smaller, reader.set("exec", Exec::Block)])
        }
        Some(_) => match reader.number("size", [1, most], nearest)?? {
            size if works(&size) => Some(size),
            size => {
                let (prime, most) = (largest_prime(size), block_most / 2);
                let cause = format!(
                    "{UNSUPPORTED}: in {precision}, a size with a prime factor as large as {prime} is at most {most}"
                );
                reader.refuse_for("size", cause, nearest(size))
            }
        },
    }
}

fn dir(reader: &mut Reader, kind: Option<Kind>) -> Option<Dir> {
    let (stated, kind) = (reader.choice("dir")?, kind?);
    let (cause, other_kind) = match (kind, stated) {
        (Kind::C2c, None) => {
            let cause = format!("{INCOMPLETE}: a complex transform needs a direction");
            return reader.refuse_for("dir", cause, [Dir::Forward, Dir::Inverse, Dir::Both]);
        }
        (Kind::R2c, None) => return Some(Dir::Forward),
        (Kind::C2r, None) => return Some(Dir::Inverse),
        (Kind::R2c, Some(Dir::Inverse)) => ("`ty = r2c` is a forward transform, and its inverse is `c2r`", Kind::C2r),
        (Kind::C2r, Some(Dir::Forward)) => {
            ("`ty = c2r` is an inverse transform, and the forward one is `r2c`", Kind::R2c)
        }
        (Kind::C2r, Some(Dir::Both)) => ("`ty = c2r` is an inverse transform; `r2c` can go there and back", Kind::R2c),
        (_, Some(dir)) => return Some(dir),
    };
    let fixes = [reader.set("ty", other_kind), Edit::remove(reader.settings, reader.position("dir")?)];
    reader.refuse("dir", cause.into(), fixes)
}

fn layout(reader: &mut Reader, size: Option<usize>) -> Option<Layout> {
    match (reader.choice("layout")?, size) {
        (Some(Layout::Packed), Some(size)) if size % 2 == 1 => {
            let cause = format!("`layout = packed` means nothing with the odd size {size}, which has no Nyquist bin");
            reader.refuse_for("layout", cause, [Layout::Natural])
        }
        (stated, _) => Some(stated.unwrap_or(Layout::Natural)),
    }
}

fn sm(reader: &mut Reader) -> Option<Option<usize>> {
    let known = ARCHITECTURES.map(|(sm, _)| sm);
    let at_most = |sm: usize| vec![known.into_iter().rfind(|&known| known <= sm).unwrap_or(known[0])];
    match reader.value("sm") {
        Some(&Value::Number(sm)) if !known.iter().any(|&known| known as i128 == sm) => {
            // cuFFTDx writes sm_80 as 800.
            let meant = if sm >= 300 { sm / 10 } else { sm };
            let cause = format!("`sm` cannot be `{sm}`; it is {}", list(&known, "or"));
            reader.refuse_for("sm", cause, at_most(meant.clamp(0, 1000) as usize))
        }
        _ => reader.number("sm", [known[0], known[known.len() - 1]], at_most),
    }
}
