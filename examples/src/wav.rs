//! Reads WAV files as recorders and converters really write them, and writes them.
//!
//! hound only writes, because it refuses odd-sized chunks, streamed lengths and 64-bit floats.

use std::fs::File;
use std::io::{Cursor, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use hound::{SampleFormat, WavSpec, WavWriter};

/// What a RIFF file's 32-bit lengths can describe.
const MAX_BYTES: u64 = 1 << 32;

/// A recording.
#[derive(Debug)]
pub struct Recording {
    /// One of each channel in turn. Full scale is ±1.
    pub samples: Vec<f32>,
    /// At least one.
    pub channels: usize,
    /// Samples a second, in each channel.
    pub rate: u32,
}

impl Recording {
    /// The samples in each channel.
    pub fn duration(&self) -> usize {
        self.samples.len() / self.channels
    }

    /// The mean of the channels.
    pub fn mono(&self) -> Vec<f32> {
        let mean = |instant: &[f32]| instant.iter().copied().map(f64::from).sum::<f64>() / self.channels as f64;
        self.samples.chunks(self.channels).map(|instant| mean(instant) as f32).collect()
    }

    /// Writes it as 32-bit floats, which may exceed full scale.
    pub fn write(&self, path: &Path) -> Result<()> {
        let failed = || format!("cannot write {}", path.display());
        let (bytes, second) = (4 * self.samples.len() as u64, 4 * self.channels as u64 * u64::from(self.rate));
        ensure!(bytes + 128 < MAX_BYTES, "{}: it would have {bytes} bytes, and a WAV file holds 4 GiB", failed());
        ensure!(second < MAX_BYTES && self.channels < 1 << 14, "{}: a WAV file cannot state its format", failed());
        ensure!(
            self.samples.iter().all(|sample| sample.is_finite()),
            "{}: its samples overflow 32-bit floats",
            failed()
        );
        let (channels, sample_format) = (self.channels as u16, SampleFormat::Float);
        let mut file = Cursor::new(Vec::new());
        let spec = WavSpec { channels, sample_rate: self.rate, bits_per_sample: 32, sample_format };
        let mut writer = WavWriter::new(&mut file, spec)?;
        self.samples.iter().try_for_each(|&sample| writer.write_sample(sample))?;
        writer.finalize()?;
        crate::output::write(path, file.get_ref())
    }
}

struct Format {
    channels: usize,
    rate: u32,
    sample_bytes: usize,
    decode: fn(&[u8]) -> f64,
}

/// Reads integer samples of 8 to 32 bits, floats of 32 or 64, A-law or µ-law, from a file of up to 4 GiB.
pub fn read(path: &Path) -> Result<Recording> {
    load(path).and_then(|chunks| parse(&chunks)).with_context(|| format!("cannot read {}", path.display()))
}

/// The bytes after the RIFF header.
fn load(path: &Path) -> Result<Vec<u8>> {
    let mut file = File::open(path)?;
    let length = file.metadata()?.len();
    ensure!(length <= MAX_BYTES, "it has {length} bytes, and the limit is {MAX_BYTES}");
    let mut bytes = Vec::new();
    file.by_ref().take(12).read_to_end(&mut bytes)?;
    ensure!(!bytes.is_empty(), "it is empty");
    ensure!(!bytes.starts_with(b"RIFX"), "it is a big-endian WAV file; convert it to an ordinary one");
    ensure!(
        [b"RIFF", b"RF64"].iter().any(|id| bytes.starts_with(*id)) && bytes.ends_with(b"WAVE"),
        "it is not a WAV file"
    );
    bytes.clear();
    file.take(MAX_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn parse(mut chunks: &[u8]) -> Result<Recording> {
    let (mut format, mut long_length) = (None, None);
    while let Some((header, rest)) = chunks.split_first_chunk::<8>() {
        let length = unsigned(&header[4..]);
        let body = rest.get(..length);
        match &header[..4] {
            b"fmt " => format = Some(Format::parse(body.context("it is cut short in its format")?)?),
            b"ds64" => long_length = body.and_then(|sizes| sizes.get(8..16)).map(unsigned),
            b"data" => {
                // A program that writes to a pipe cannot go back, and leaves a length of zero or near the limit.
                let streamed = length >= 0x7FFF_F000 && body.is_none() || length == 0 && !starts_with_chunk(rest);
                let length = long_length.filter(|&long| long > 0).unwrap_or(if streamed { rest.len() } else { length });
                let data = rest.get(..length);
                let data =
                    data.with_context(|| format!("it is cut short: {} of {length} bytes of samples", rest.len()))?;
                return format.context("its samples come before their format")?.decode_all(data);
            }
            _ => {}
        }
        chunks = rest.get(length + length % 2..).unwrap_or_default();
    }
    bail!("it has no samples; it may be cut short")
}

fn starts_with_chunk(bytes: &[u8]) -> bool {
    bytes.len() >= 8
        && bytes[..4].iter().all(|byte| (b' '..=b'z').contains(byte))
        && unsigned(&bytes[4..8]) <= bytes.len() - 8
}

/// A little-endian number.
fn unsigned(bytes: &[u8]) -> usize {
    bytes.iter().rev().fold(0, |sum, &byte| sum << 8 | usize::from(byte))
}

/// The sign, the exponent and the mantissa of a sample in one of G.711's codes.
fn telephone_fields(code: u8) -> (f64, u8, u16) {
    (if code >= 0x80 { 1.0 } else { -1.0 }, code >> 4 & 7, u16::from(code & 15))
}

impl Format {
    fn parse(chunk: &[u8]) -> Result<Self> {
        const INTEGER: usize = 1;
        const FLOAT: usize = 3;
        const A_LAW: usize = 6;
        const MU_LAW: usize = 7;
        const EXTENSIBLE: usize = 0xFFFE;
        let field = |range| chunk.get(range).map(unsigned).context("its format is too short");
        let encoding = if field(0..2)? == EXTENSIBLE { field(24..26)? } else { field(0..2)? };
        let (channels, rate, bits) = (field(2..4)?, field(4..8)? as u32, field(14..16)?);
        ensure!(channels > 0 && rate > 0, "its format has {channels} channels at {rate} Hz");
        let sample_bytes = bits.div_ceil(8).max(field(12..14)? / channels);
        let decode: fn(&[u8]) -> f64 = match (encoding, sample_bytes) {
            (INTEGER, 1) => |bytes| f64::from(bytes[0]) / 128.0 - 1.0,
            // Fewer valid bits stand at the top of their bytes, so the scale is the same.
            (INTEGER, 2..=4) => |bytes| f64::from((unsigned(bytes) << (32 - 8 * bytes.len())) as i32) / 2_f64.powi(31),
            (FLOAT, 4) => |bytes| f32::from_bits(unsigned(bytes) as u32).into(),
            (FLOAT, 8) => |bytes| f64::from_bits(unsigned(bytes) as u64),
            (A_LAW, 1) => |bytes| {
                let (sign, exponent, mantissa) = telephone_fields(bytes[0] ^ 0x55);
                sign * f64::from(if exponent == 0 { 2 * mantissa + 1 } else { (2 * mantissa + 33) << (exponent - 1) })
                    / 4096.0
            },
            (MU_LAW, 1) => |bytes| {
                let (sign, exponent, mantissa) = telephone_fields(bytes[0] ^ 0x7F);
                sign * f64::from(((2 * mantissa + 33) << exponent) - 33) / 8192.0
            },
            (INTEGER | FLOAT, _) => {
                bail!("its samples have {bits} bits; integers may have 8 to 32, and floats 32 or 64")
            }
            _ => bail!("it is compressed (format {encoding:#06x}); convert it to PCM"),
        };
        Ok(Self { channels, rate, sample_bytes, decode })
    }

    fn decode_all(&self, data: &[u8]) -> Result<Recording> {
        let whole = data.len() - data.len() % (self.channels * self.sample_bytes);
        let samples: Vec<f32> =
            data[..whole].chunks(self.sample_bytes).map(|bytes| (self.decode)(bytes) as f32).collect();
        ensure!(!samples.is_empty(), "it has no samples");
        if let Some(index) = samples.iter().position(|sample| !sample.is_finite()) {
            bail!("sample {index} is {}", samples[index]);
        }
        Ok(Recording { samples, channels: self.channels, rate: self.rate })
    }
}
