//! Reads settings into a [`Config`], by the rules that need no plan to check.

use fft_target::hardware::{CLUSTER_SM, MAX_BLOCK_THREADS, NEWEST_SM, OLDEST_SM};
use fft_target::{Dir, Exec, Hardware, Layout, Norm, Precision, RealMode, Ty};

use crate::options::config::{Config, MAX_GROUP, MAX_STATED_EPT};
use crate::options::diagnosis::{Edit, Error};
use crate::options::reader::Reader;
use crate::options::settings::{Setting, Value};
use crate::planning::sizes::Sizes;
use crate::planning::tiles::Tiles;

const OPTIONS: [&str; 13] = [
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
    "group",
    "block_dim",
    "sm",
];
pub(crate) const UNSUPPORTED: &str = "this FFT configuration is not supported";
const INCOMPLETE: &str = "FFT description is not complete";

/// Checks each setting, and reports independent mistakes together. `on_function` is false for a struct's attribute.
pub(crate) fn read(settings: &[Setting], on_function: bool) -> Result<Config, Vec<Error>> {
    let mut reader = Reader::new(settings, &OPTIONS);
    let config = read_all(&mut reader, on_function);
    reader.errors.sort_by_key(|error| error.site.setting());
    config.filter(|_| reader.errors.is_empty()).ok_or(reader.errors)
}

fn read_all(reader: &mut Reader, on_function: bool) -> Option<Config> {
    let ty = reader.choice("ty").map(|stated| stated.unwrap_or(Ty::C2c));
    let precision = reader.choice("precision").map(|stated| stated.unwrap_or(Precision::F32));
    let norm = reader.choice("norm").map(|stated| stated.unwrap_or(Norm::None));
    let is_tile = matches!(reader.value("size"), Some(Value::List(sides)) if sides.len() > 1);
    let stated_exec = match reader.choice("exec") {
        Some(Some(Exec::Thread)) if is_tile => {
            reader.refuse_for("exec", format!("{UNSUPPORTED}: a tile's lines pass between threads"), [Exec::Block])
        }
        Some(Some(Exec::Cluster)) if !on_function => {
            let cause = format!("{UNSUPPORTED}: a cluster needs the attribute on a function, not on a struct");
            reader.refuse_for("exec", cause, [Exec::Block])
        }
        stated => stated,
    };
    if stated_exec == Some(Some(Exec::Thread)) {
        for option in ["ept", "ffts_per_block", "block_dim"] {
            reader.forbid(option, "with `exec = thread`, where one thread has the whole row");
        }
    }
    if ty == Some(Ty::C2c) {
        for option in ["layout", "real_mode"] {
            reader.forbid(option, "with `ty = c2c`; it is for `r2c` and `c2r`");
        }
    }
    if is_tile {
        for option in ["layout", "real_mode"] {
            reader.forbid(option, "for a tile, whose real spectrum is halved along the last axis");
        }
    }
    if !on_function {
        reader.forbid("group", "on a struct; a hand-written kernel has `ffts_per_block` and its own shared arrays");
    }

    let real_mode = reader.choice("real_mode");
    let folds = ty != Some(Ty::C2c) && real_mode != Some(Some(RealMode::Normal));
    let sizes = Sizes {
        precision: precision.unwrap_or(Precision::F32),
        exec: stated_exec.flatten(),
        folds,
        clusters: on_function,
    };
    let (sides, exec) = match reader.value("size") {
        Some(Value::List(sides)) => tile(reader, sides, Tiles(sizes)),
        _ => size(reader, sizes).and_then(|size| Some((vec![size], sizes.exec(size)?))),
    }
    .unzip();
    let exec = stated_exec.and(exec);
    if exec == Some(Exec::Cluster) {
        for option in ["block_dim", "group"] {
            reader.forbid(option, "in a cluster, whose blocks are all needed for one row");
        }
    }
    let dir = dir(reader, ty);
    let layout = layout(reader, sides.as_ref().map(|sides| sides[0]));
    let ept = reader.number("ept", [2, MAX_STATED_EPT], |near| vec![1 << near.ilog2()]);
    let [ffts_per_block, block_dim] =
        ["ffts_per_block", "block_dim"].map(|option| reader.number(option, [1, MAX_BLOCK_THREADS], |near| vec![near]));
    let sm = sm(reader, exec);
    let group = group(reader, ffts_per_block.flatten());
    Some(Config {
        norm: norm?,
        exec: exec?,
        layout: layout?,
        ept: ept?,
        ffts_per_block: ffts_per_block?,
        real_mode: real_mode?,
        block_dim: block_dim?,
        group: group?,
        sm: sm?,
        moves_rows: on_function,
        ..Config::new(&sides?, ty?, dir?, precision?)
    })
}

/// A tile's sides, and who shares it.
fn tile(reader: &mut Reader, stated: &[Value], tiles: Tiles) -> Option<(Vec<usize>, Exec)> {
    let side = |value: &Value| match *value {
        Value::Number(side @ 1..) => Some(usize::try_from(side).unwrap_or(usize::MAX)),
        _ => None,
    };
    let sides = Vec::from_iter(stated.iter().take(3).map(|value| side(value).unwrap_or(16)));
    let cause = match (stated.iter().find(|value| side(value).is_none()), stated.len()) {
        (_, ..=1) => {
            let cause = "a tile has two or three sides, and a row's `size` is a number without brackets".into();
            return reader.refuse_for("size", cause, tiles.0.nearest(sides.first().copied().unwrap_or(512)));
        }
        (_, count @ 4..) => format!("a tile has two or three sides, not {count}; a run-time plan takes more"),
        (Some(Value::Word(word)), _) if word.contains(char::is_alphabetic) => format!(
            "a macro cannot read the value of `{word}`, so a side must be a literal\n\
             note: where code needs the numbers, use `Fft::SIDES`"
        ),
        (Some(value), _) => format!("a side must be a whole number from 1, not `{value}`"),
        (None, _) => match tiles.exec(&sides) {
            Some(exec) => return Some((sides, exec)),
            None => format!("{UNSUPPORTED}: {}", tiles.fault(&sides)),
        },
    };
    let nearest = tiles.largest_within(&sides).map(|sides| reader.set("size", format!("{sides:?}")));
    let unstated = || Tiles(Sizes { exec: None, ..tiles.0 }).exec(&sides);
    let other_exec = tiles.0.exec.and_then(|stated| unstated().filter(|&exec| exec != stated));
    reader.refuse("size", cause, nearest.into_iter().chain(other_exec.map(|exec| reader.set("exec", exec))))
}

/// The outer `None` is a mistake, and the inner one an option that is not stated.
fn group(reader: &mut Reader, ffts_per_block: Option<usize>) -> Option<Option<usize>> {
    match (reader.number("group", [2, MAX_GROUP], |near| vec![near])?, ffts_per_block) {
        (Some(group), Some(rows)) if !rows.is_multiple_of(group) => {
            let cause = format!("a block holds whole groups of {group} rows, and `ffts_per_block` is {rows}");
            let fix = Edit::remove(reader.settings, reader.position("ffts_per_block")?);
            reader.refuse("ffts_per_block", cause, [fix])
        }
        (group, _) => Some(group),
    }
}

fn size(reader: &mut Reader, sizes: Sizes) -> Option<usize> {
    let size = match reader.value("size") {
        None => {
            let cause = format!("{INCOMPLETE}: it needs the transform's length");
            return reader.refuse_for("size", cause, [sizes.most().min(512)]);
        }
        Some(&Value::Number(size)) if size > 0 => size,
        Some(_) => return reader.number("size", [1, sizes.most()], |near| sizes.nearest(near))?,
    };
    let wanted = usize::try_from(size).unwrap_or(usize::MAX);
    if sizes.exec(wanted).is_some() {
        return Some(wanted);
    }
    let mut fixes: Vec<Edit> = sizes.nearest(wanted).into_iter().map(|size| reader.set("size", size)).collect();
    fixes.extend(Sizes { exec: None, ..sizes }.exec(wanted).map(|exec| reader.set("exec", exec)));
    reader.refuse("size", format!("{UNSUPPORTED}: {}", sizes.fault(size)), fixes)
}

fn dir(reader: &mut Reader, ty: Option<Ty>) -> Option<Dir> {
    let stated = reader.choice("dir")?;
    let ty = ty?;
    let (cause, other_ty) = match (ty, stated) {
        (Ty::R2c, None) => return Some(Dir::Forward),
        (Ty::C2r, None) => return Some(Dir::Inverse),
        (_, None) => {
            let cause = format!("{INCOMPLETE}: a complex transform needs a direction");
            return reader.refuse_for("dir", cause, [Dir::Forward, Dir::Inverse, Dir::Both]);
        }
        (Ty::R2c, Some(Dir::Inverse)) => ("`ty = r2c` is a forward transform, and its inverse is `c2r`", Ty::C2r),
        (Ty::C2r, Some(Dir::Forward)) => ("`ty = c2r` is an inverse transform, and the forward one is `r2c`", Ty::R2c),
        (Ty::C2r, Some(Dir::Both)) => ("`ty = c2r` is an inverse transform; `r2c` can go there and back", Ty::R2c),
        (_, Some(dir)) => return Some(dir),
    };
    let fixes = [reader.set("ty", other_ty), Edit::remove(reader.settings, reader.position("dir")?)];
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

fn sm(reader: &mut Reader, exec: Option<Exec>) -> Option<Option<usize>> {
    // cuFFTDx writes sm_80 as 800.
    let meant = |sm: usize| Hardware::family_of(sm).or(Hardware::family_of(sm / 10)).map_or(OLDEST_SM, |card| card.sm);
    match reader.value("sm") {
        Some(&Value::Number(sm)) if !(OLDEST_SM as i128..=NEWEST_SM as i128).contains(&sm) => {
            let cause = format!("`sm` cannot be `{sm}`; it is an architecture from {OLDEST_SM} up, such as 86 or 120");
            reader.refuse_for("sm", cause, [meant(sm.try_into().unwrap_or(0))])
        }
        Some(&Value::Number(sm)) if exec == Some(Exec::Cluster) && sm < CLUSTER_SM as i128 => {
            let cause = format!("{UNSUPPORTED}: a row takes a cluster of blocks, which sm_{sm} does not have");
            reader.refuse_for("sm", cause, [CLUSTER_SM])
        }
        _ => reader.number("sm", [OLDEST_SM, NEWEST_SM], |near| vec![meant(near)]),
    }
}
