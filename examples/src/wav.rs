//! Reads WAV files as recorders and converters really write them.
//!
//! hound is not used because it refuses odd-sized chunks, streamed lengths and 64-bit floats.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

/// What a RIFF file's 32-bit lengths can describe.
const MAX_BYTES: u64 = 1 << 32;

/// A recording, with its channels averaged.
#[derive(Debug)]
pub struct Recording {
    /// Full scale is ±1.
    pub samples: Vec<f32>,
    /// Samples a second.
    pub rate: u32,
}

struct Format {
    channels: usize,
    rate: u32,
    sample_bytes: usize,
    decode: fn(&[u8]) -> f64,
}

/// Reads integer samples of 8 to 32 bits, or floats of 32 or 64, from a file of up to 4 GiB.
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
                return format.context("its samples come before their format")?.mix(data);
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

impl Format {
    fn parse(chunk: &[u8]) -> Result<Self> {
        const INTEGER: usize = 1;
        const FLOAT: usize = 3;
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
            (INTEGER | FLOAT, _) => {
                bail!("its samples have {bits} bits; integers may have 8 to 32, and floats 32 or 64")
            }
            _ => bail!("it is compressed (format {encoding:#06x}); convert it to PCM"),
        };
        Ok(Self { channels, rate, sample_bytes, decode })
    }

    fn mix(&self, data: &[u8]) -> Result<Recording> {
        let mean = |frame: &[u8]| frame.chunks(self.sample_bytes).map(self.decode).sum::<f64>() / self.channels as f64;
        let samples: Vec<f32> =
            data.chunks_exact(self.channels * self.sample_bytes).map(|frame| mean(frame) as f32).collect();
        ensure!(!samples.is_empty(), "it has no samples");
        if let Some(index) = samples.iter().position(|sample| !sample.is_finite()) {
            bail!("sample {index} is {}", samples[index]);
        }
        Ok(Recording { samples, rate: self.rate })
    }
}
