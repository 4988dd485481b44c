//! Reads and writes NumPy's NPY files.

use std::fs::File;
use std::io::{BufReader, Read, Seek};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use bytemuck::Pod;
use half::f16;
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

/// NumPy's own limit.
const MAX_HEADER_BYTES: usize = 10_000;

/// An open file of booleans, integers, floats or complex numbers, in either order and byte order.
pub struct Reader {
    /// The length of each axis.
    pub shape: Vec<usize>,
    /// Their product, unless it overflows.
    pub len: Option<usize>,
    /// Whether it has imaginary parts.
    pub is_complex: bool,
    /// Whether it holds floats that `f32` holds exactly.
    pub is_single: bool,
    order: Order,
    format: Format,
    file: BufReader<File>,
}

/// That of a real number, or of one part of a complex one.
#[derive(Clone, Copy)]
struct Format {
    bytes: usize,
    big_endian: bool,
    /// Takes the bits, and how many of the 64 are unused.
    convert: fn(u64, u32) -> f64,
}

impl Reader {
    /// Reads the header.
    pub fn open(path: &Path) -> Result<Self> {
        let mut file = BufReader::new(File::open(path)?);
        check_header(&mut file)?;
        let header = NpyHeader::from_reader(&mut file).context("its header is damaged")?;
        let shape: Vec<usize> = header.shape().iter().map(|&len| len as usize).collect();
        let len = shape.iter().try_fold(1_usize, |product, &len| product.checked_mul(len));
        let DType::Plain(kind) = header.dtype() else { bail!("it holds records, and not plain numbers") };
        let is_complex = kind.type_char() == TypeChar::Complex;
        let bytes = kind.size_field() as usize >> u32::from(is_complex);
        let convert: fn(u64, u32) -> f64 = match (kind.type_char(), bytes) {
            (TypeChar::Bool | TypeChar::Uint, 1..=8) => |bits, _| bits as f64,
            (TypeChar::Int, 1..=8) => |bits, unused| ((bits << unused) as i64 >> unused) as f64,
            (TypeChar::Float, 2) => |bits, _| f16::from_bits(bits as u16).into(),
            (TypeChar::Float | TypeChar::Complex, 4) => |bits, _| f32::from_bits(bits as u32).into(),
            (TypeChar::Float | TypeChar::Complex, 8) => |bits, _| f64::from_bits(bits),
            _ => bail!("it holds `{kind}`, and integers or floats of up to 64 bits are needed"),
        };
        let is_single = bytes <= 4 && (is_complex || kind.type_char() == TypeChar::Float);
        let format = Format { bytes, big_endian: kind.endianness() == Endianness::Big, convert };
        Ok(Self { shape, len, is_complex, is_single, order: header.order(), format, file })
    }

    /// The items in C order, each made from its real and imaginary part.
    pub fn items<T>(mut self, make: impl Fn([f64; 2]) -> T) -> Result<Vec<T>> {
        let (shape, format, item_bytes) = (&self.shape, self.format, self.format.bytes << u32::from(self.is_complex));
        let len = self.len.with_context(|| format!("its shape {shape:?} has more values than any file"))?;
        let there =
            self.file.get_ref().metadata()?.len().saturating_sub(self.file.stream_position()?) / item_bytes as u64;
        ensure!(there >= len as u64, "it is cut short: {there} of {len} values");
        let (mut bytes, mut items) = (Vec::new(), Vec::new());
        let reserved = bytes.try_reserve_exact(len * item_bytes).and_then(|()| items.try_reserve_exact(len));
        reserved.with_context(|| {
            format!("its {len} values need {} bytes of memory", len * (item_bytes + size_of::<T>()))
        })?;
        self.file.take((len * item_bytes) as u64).read_to_end(&mut bytes)?;
        ensure!(bytes.len() == len * item_bytes, "it was cut short while it was read");

        let place = |index: usize| match self.order {
            Order::C => index,
            // The same digits, read the other way.
            Order::Fortran => {
                shape.iter().rev().fold([0, index], |[place, rest], len| [place * len + rest % len, rest / len])[0]
            }
        };
        items.extend((0..len).map(|index| {
            let (re, im) = bytes[place(index) * item_bytes..][..item_bytes].split_at(format.bytes);
            make([format.decode(re), if im.is_empty() { 0.0 } else { format.decode(im) }])
        }));
        Ok(items)
    }
}

impl Format {
    fn decode(self, bytes: &[u8]) -> f64 {
        let append = |bits: u64, byte: &u8| bits << 8 | u64::from(*byte);
        let bits = if self.big_endian { bytes.iter().fold(0, append) } else { bytes.iter().rev().fold(0, append) };
        (self.convert)(bits, 64 - 8 * self.bytes as u32)
    }
}

/// Writes items in C order. `kind` is NumPy's name for their type, such as `f4` or `c16`.
pub fn write<T: Pod>(path: &Path, shape: &[usize], kind: &str, items: &[T]) -> Result<()> {
    // npyz writes an item at a time, and the header is one line.
    let (order, lens) = (
        if cfg!(target_endian = "big") { '>' } else { '<' },
        String::from_iter(shape.iter().map(|len| format!("{len}, "))),
    );
    let header = format!("{{'descr': '{order}{kind}', 'fortran_order': False, 'shape': ({lens}), }}");
    let width = (header.len() + 11).next_multiple_of(64) - 11;
    let (length, header) = ((width as u16 + 1).to_le_bytes(), format!("{header:<width$}\n"));
    crate::output::write(
        path,
        &[b"\x93NUMPY\x01\x00", &length[..], header.as_bytes(), bytemuck::cast_slice(items)].concat(),
    )
}

/// npyz trusts the header's length, and its parser recurses.
fn check_header(file: &mut (impl Read + Seek)) -> Result<()> {
    let mut start = Vec::new();
    file.take(MAX_HEADER_BYTES as u64 + 12).read_to_end(&mut start)?;
    file.rewind()?;
    let (length, text) = match &start[..] {
        [] => bail!("it is empty"),
        [b'P', b'K', ..] => bail!("it is an NPZ archive; save one array with `numpy.save`"),
        [0x93, b'N', b'U', b'M', b'P', b'Y', 1, _, a, b, text @ ..] => (u32::from_le_bytes([*a, *b, 0, 0]), text),
        [0x93, b'N', b'U', b'M', b'P', b'Y', _, _, a, b, c, d, text @ ..] => {
            (u32::from_le_bytes([*a, *b, *c, *d]), text)
        }
        _ => bail!("it is not an NPY file; save an array with `numpy.save`"),
    };
    ensure!(length as usize <= MAX_HEADER_BYTES, "its header has {length} bytes, and the limit is {MAX_HEADER_BYTES}");
    let text = text.get(..length as usize).context("it is cut short in its header")?;
    ensure!(text.iter().filter(|byte| b"([{".contains(byte)).count() <= 2, "it holds records, and not plain numbers");
    ensure!(!text.windows(4).any(|word| word == b"'|O'"), "it holds Python objects, and not plain numbers");
    Ok(())
}
