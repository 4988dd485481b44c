//! Reals as a plan's buffers hold them.

use bytemuck::{cast_slice, pod_read_unaligned};
use fft_device::{bf16, f16};
use fft_passes::{Format, Half, Precision};

pub(super) fn to_bytes(reals: &[f64], half: Option<Half>, precision: Precision) -> Vec<u8> {
    let each = reals.iter().copied();
    match (half, precision) {
        (Some(Half::F16), _) => each.flat_map(|real| f16::from_f64(real).to_ne_bytes()).collect(),
        (Some(Half::Bf16), _) => each.flat_map(|real| bf16::from_f64(real).to_ne_bytes()).collect(),
        (None, Precision::F64) => cast_slice(reals).into(),
        (None, _) => each.flat_map(|real| (real as f32).to_ne_bytes()).collect(),
    }
}

pub(super) fn from_bytes(bytes: &[u8], half: Option<Half>, precision: Precision) -> impl Iterator<Item = f64> {
    bytes.chunks(Format { half, is_real: false }.real_bytes(precision)).map(move |real| match (half, precision) {
        (Some(Half::F16), _) => f16::from_bits(pod_read_unaligned(real)).into(),
        (Some(Half::Bf16), _) => bf16::from_bits(pod_read_unaligned(real)).into(),
        (None, Precision::F64) => pod_read_unaligned(real),
        (None, _) => pod_read_unaligned::<f32>(real).into(),
    })
}
