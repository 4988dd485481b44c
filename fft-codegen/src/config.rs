//! Reads settings into a [`Config`], and holds the rules that need no plan to check.

use crate::options::{Choice, Dir, Error, Exec, Kind, Norm, Precision, RealMode, Setting, Site, Value};

const NAMES: [&str; 9] = ["size", "ty", "dir", "precision", "ept", "ffts_per_block", "exec", "norm", "real_mode"];
pub(crate) const MAX_EPT: usize = 32;
pub(crate) const MAX_THREADS: usize = 1024;
pub(crate) const UNSUPPORTED: &str = "this FFT configuration is not supported";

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
    /// The most elements of a row that a thread holds.
    pub ept: Option<usize>,
    /// Rows a block handles.
    pub ffts_per_block: Option<usize>,
    /// The algorithm for real types.
    pub real_mode: Option<RealMode>,
}

impl Config {
    /// Checks each setting, and reports independent mistakes together.
    pub(crate) fn new(settings: &[Setting]) -> Result<Self, Vec<Error>> {
        let mut reader = Reader { settings, errors: Vec::new() };
        reader.check_names();
        let kind = reader.choice("ty", Kind::C2c);
        let precision = reader.choice("precision", Precision::F32);
        let norm = reader.choice("norm", Norm::None);
        reader.choice("exec", Exec::Block);
        let size = reader.size(precision.unwrap_or(Precision::F32));
        let dir = reader.dir(kind);
        let ept = reader.number("ept", 2, MAX_EPT);
        let ffts_per_block = reader.number("ffts_per_block", 1, MAX_THREADS);
        let real_mode = reader.real_mode(kind);
        match (size, kind, dir, precision, norm) {
            (Some(size), Some(kind), Some(dir), Some(precision), Some(norm)) if reader.errors.is_empty() => {
                Ok(Self { size, kind, dir, precision, norm, ept, ffts_per_block, real_mode })
            }
            _ => Err(reader.errors),
        }
    }

    /// Whether the signal is real.
    pub fn is_real(&self) -> bool {
        self.kind != Kind::C2c
    }
}

/// The site of an option's value, or of the whole description where the option is not stated.
pub(crate) fn value_site(settings: &[Setting], name: &str) -> Site {
    position(settings, name).map_or(Site::Description, Site::Value)
}

fn position(settings: &[Setting], name: &str) -> Option<usize> {
    settings.iter().position(|setting| setting.name == name)
}

/// "`a`, `b` or `c`".
fn alternatives<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    let words: Vec<_> = words.into_iter().map(|word| format!("`{word}`")).collect();
    match words.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} or {last}", rest.join(", ")),
        _ => words.concat(),
    }
}

/// Each method gives `None` for a value that it has reported.
struct Reader<'a> {
    settings: &'a [Setting],
    errors: Vec<Error>,
}

impl Reader<'_> {
    fn fail<T>(&mut self, site: Site, message: String) -> Option<T> {
        self.errors.push(Error { site, message });
        None
    }

    fn fail_value<T>(&mut self, name: &str, message: String) -> Option<T> {
        self.fail(value_site(self.settings, name), message)
    }

    fn value(&self, name: &str) -> Option<&Value> {
        position(self.settings, name).map(|index| &self.settings[index].value)
    }

    fn check_names(&mut self) {
        for (index, Setting { name, .. }) in self.settings.iter().enumerate() {
            let message = if !NAMES.contains(&name.as_str()) {
                format!("unknown option `{name}`; expected {}", alternatives(NAMES))
            } else if position(self.settings, name) != Some(index) {
                format!("`{name}` is given twice; remove one")
            } else {
                continue;
            };
            self.errors.push(Error { site: Site::Name(index), message });
        }
    }

    fn choice<C: Choice>(&mut self, name: &str, default: C) -> Option<C> {
        let Some(value) = self.value(name).map(Value::to_string) else { return Some(default) };
        let found = C::WORDS.iter().find(|(word, _)| *word == value).map(|&(_, choice)| choice);
        found.or_else(|| {
            let words = alternatives(C::WORDS.iter().map(|&(word, _)| word));
            self.fail_value(name, format!("`{name}` cannot be `{value}`; expected {words}"))
        })
    }

    fn number(&mut self, name: &str, min: usize, max: usize) -> Option<usize> {
        match self.value(name)? {
            &Value::Number(number) if (min as i128..=max as i128).contains(&number) => Some(number as usize),
            value => {
                self.fail_value(name, format!("`{name}` must be a whole number from {min} to {max}, not `{value}`"))
            }
        }
    }

    fn size(&mut self, precision: Precision) -> Option<usize> {
        if self.value("size").is_none() {
            let message = "FFT description is not complete: add the transform's length, as in `size = 512`";
            return self.fail(Site::Description, message.into());
        }
        let size = self.number("size", 1, 128 * 1024 / precision.complex_bytes())?;
        if size.is_power_of_two() {
            return Some(size);
        }
        let above = size.next_power_of_two();
        let below = above / 2;
        self.fail_value(
            "size",
            format!("{UNSUPPORTED}: `size` must be a power of two; the nearest are {below} and {above}"),
        )
    }

    fn dir(&mut self, kind: Option<Kind>) -> Option<Dir> {
        if kind == Some(Kind::C2c) && self.value("dir").is_none() {
            let message = "FFT description is not complete: add `dir = forward`, `dir = inverse` or `dir = both`";
            return self.fail(Site::Description, message.into());
        }
        let dir = self.choice("dir", if kind == Some(Kind::C2r) { Dir::Inverse } else { Dir::Forward })?;
        let message = match (kind?, dir) {
            (Kind::R2c, Dir::Inverse) => "`ty = r2c` is a forward transform; its inverse is `ty = c2r`",
            (Kind::C2r, Dir::Forward) => "`ty = c2r` is an inverse transform; the forward one is `ty = r2c`",
            (Kind::C2r, Dir::Both) => "`ty = c2r` is an inverse transform; to go there and back, use `ty = r2c`",
            _ => return Some(dir),
        };
        self.fail_value("dir", message.into())
    }

    fn real_mode(&mut self, kind: Option<Kind>) -> Option<RealMode> {
        let index = position(self.settings, "real_mode")?;
        if kind == Some(Kind::C2c) {
            return self.fail(Site::Name(index), "`real_mode` means nothing with `ty = c2c`; remove it".into());
        }
        self.choice("real_mode", RealMode::Folded)
    }
}
