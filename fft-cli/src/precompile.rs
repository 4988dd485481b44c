//! `fft-kernel precompile`.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::{Args, ValueEnum};
use csv::{ReaderBuilder, StringRecord, Trim};
use encoding_rs::{UTF_8, WINDOWS_1252};
use fft_files::output;
use fft_host::{Database, Transform};

use crate::case::{self, Case, Number, Operation, Ty, Typed};

const MAX_BYTES: u64 = 1 << 20;
const COLUMNS: [&str; 8] = ["shape", "ty", "axes", "dir", "norm", "precision", "in_place", "sm"];
/// Columns for the reader, which are ignored.
const NOTES: [&str; 7] = ["name", "description", "note", "notes", "comment", "comments", "remarks"];

#[derive(Args)]
pub struct Arguments {
    /// A case a row, with the column `shape` and any of ty, axes, dir, norm, precision, in_place and sm
    #[arg(value_name = "CASES.csv")]
    cases: PathBuf,
    /// The database. A failed run leaves it as it was
    #[arg(value_name = "OUT")]
    output: PathBuf,
    /// The architectures of a row that names none
    #[arg(long, value_delimiter = ',', default_value = "75,80,86,90")]
    sm: Vec<usize>,
}

pub fn run(Arguments { cases, output, sm }: Arguments) -> Result<String> {
    output::check_distinct(&output, &cases)?;
    let database = read(&cases)
        .and_then(|text| compile(&text, &sm))
        .with_context(|| format!("cannot precompile {}", cases.display()))?;
    output::write(&output, &database.to_bytes())?;
    Ok(database.contents().map(|(job, architecture)| format!("{architecture}: {job}\n")).collect())
}

fn read(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_BYTES, "it has over {MAX_BYTES} bytes, which is the limit");
    ensure!(!bytes.starts_with(b"PK\x03\x04"), "it is a workbook; save it as CSV");
    // A byte-order mark overrides this choice.
    let encoding = if str::from_utf8(&bytes).is_ok() { UTF_8 } else { WINDOWS_1252 };
    Ok(encoding.decode(&bytes).0.replace("\r\n", "\n").replace('\r', "\n"))
}

fn column_name(cell: &str) -> String {
    match cell.trim().to_lowercase().replace([' ', '-'], "_").as_str() {
        "size" => "shape".into(),
        "type" => "ty".into(),
        "direction" => "dir".into(),
        name => name.into(),
    }
}

/// The header is the first row that has the column `shape`, so a title may stand above it.
fn compile(text: &str, default_architectures: &[usize]) -> Result<Database> {
    let tables = b",;\t|".map(|delimiter| {
        let reader = ReaderBuilder::new()
            .delimiter(delimiter)
            .has_headers(false)
            .flexible(true)
            .trim(Trim::All)
            .from_reader(text.as_bytes());
        let rows: Vec<StringRecord> = reader.into_records().map_while(Result::ok).collect();
        let header = rows.iter().position(|row| row.iter().any(|cell| column_name(cell) == "shape"))?;
        Some(rows[header..].to_vec())
    });
    let rows = tables.into_iter().flatten().next().context("no row is a header with the column `shape`")?;
    // csv counts a row from the empty lines before it.
    let number = |row: &StringRecord| {
        let start = row.position().map_or(0, |position| position.byte() as usize);
        1 + text[..text.len() - text[start..].trim_start_matches('\n').len()].matches('\n').count()
    };
    let names = Vec::from_iter(rows[0].iter().map(column_name));
    for (column, name) in
        names.iter().enumerate().filter(|(_, name)| !name.is_empty() && !NOTES.contains(&name.as_str()))
    {
        let place = format!("row {}, column {}", number(&rows[0]), column + 1);
        ensure!(COLUMNS.contains(&name.as_str()), "{place}: `{name}` is not one of {}, or `notes`", COLUMNS.join(", "));
        ensure!(!names[..column].contains(name), "{place}: `{name}` is there twice");
    }

    let mut database = Database::new();
    for row in rows[1..].iter().filter(|row| row.iter().any(|cell| !cell.is_empty())) {
        let operation = Operation { ty: Ty::C2c, dir: None, norm: Default::default() };
        let mut case = Case { shape: None, axes: None, operation, precision: Default::default(), in_place: false };
        let mut architectures = default_architectures.to_vec();
        for (column, cell) in row.iter().enumerate().filter(|(_, cell)| !cell.is_empty()) {
            let name = names.get(column).map_or("", String::as_str);
            let place = || {
                format!(
                    "row {}, column {} ({})",
                    number(row),
                    column + 1,
                    if name.is_empty() { "no name" } else { name }
                )
            };
            read_cell(name, cell, &mut case, &mut architectures).with_context(place)?;
        }
        let added =
            case.transform().and_then(|transform| case.with_types(Add(&mut database, &transform, &architectures)));
        added.with_context(|| format!("row {}", number(row)))?;
    }
    ensure!(database.contents().next().is_some(), "it has no case under its header");
    Ok(database)
}

fn read_cell(column: &str, cell: &str, case: &mut Case, architectures: &mut Vec<usize>) -> Result<()> {
    let list = || without_decimals(cell, ".").unwrap_or(cell).split([',', ';', ' ']).filter(|item| !item.is_empty());
    match column {
        "shape" => {
            let number = without_decimals(cell, ".").or(without_decimals(cell, ","));
            case.shape = Some(case::shape(number.unwrap_or(cell)).with_context(|| format!("`{cell}` is no shape"))?);
        }
        "axes" => case.axes = Some(list().map(case::whole).collect::<Result<_>>()?),
        "ty" => case.operation.ty = choice(cell)?,
        "dir" => case.operation.dir = Some(choice(cell)?),
        "norm" => case.operation.norm = choice(cell)?,
        "precision" => case.precision = choice(cell)?,
        "in_place" => {
            case.in_place = match cell.to_lowercase().as_str() {
                "yes" | "true" | "1" => true,
                "no" | "false" | "0" => false,
                _ => bail!("`{cell}` is not yes or no"),
            }
        }
        "sm" => {
            *architectures = list()
                .map(|sm| case::whole(sm.trim_start_matches(['s', 'm', 'S', 'M', '_'])))
                .collect::<Result<_>>()?;
            let unknown =
                architectures.is_empty() || architectures.iter().any(|&sm| fft_codegen::architecture(sm).is_none());
            ensure!(!unknown, "`{cell}` is not a list of 75, 80, 86, 87, 89, 90, 100 or 120");
        }
        "" => bail!("`{cell}` is under no header; put a list with commas in quotes"),
        _ => {}
    }
    Ok(())
}

/// A sheet may give a column of numbers one decimal or two. Three would be thousands.
fn without_decimals<'a>(cell: &'a str, point: &str) -> Option<&'a str> {
    ["0", "00"].iter().find_map(|zeros| cell.strip_suffix(zeros)?.strip_suffix(point))
}

fn choice<T: ValueEnum>(cell: &str) -> Result<T> {
    let names = Vec::from_iter(
        T::value_variants().iter().filter_map(|value| Some(value.to_possible_value()?.get_name().to_owned())),
    );
    T::from_str(cell, true).map_err(|_| anyhow!("`{cell}` is not one of {}", names.join(", ")))
}

struct Add<'a>(&'a mut Database, &'a Transform, &'a [usize]);

impl Typed for Add<'_> {
    type Output = Result<()>;

    fn run<I: Number, O: Number>(self) -> Result<()> {
        Ok(self.2.iter().try_for_each(|&architecture| self.0.add::<I, O>(self.1, architecture))?)
    }
}
