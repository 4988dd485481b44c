//! `Random`, against Philox's published vectors and the laws of its numbers.

use std::f64::consts::{SQRT_2, TAU};

use fft_device::{Complex, Random};

const SAMPLES: usize = 1 << 20;

/// The known answers that its authors publish for Philox4x32-10.
#[test]
fn the_bits_are_philoxs() {
    let vectors: [([u32; 4], [u32; 2], [u32; 4]); 3] = [
        ([0; 4], [0; 2], [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8]),
        ([u32::MAX; 4], [u32::MAX; 2], [0x408f_276d, 0x41c8_3b0e, 0xa20b_c7c6, 0x6d54_51fd]),
        (
            [0x243f_6a88, 0x85a3_08d3, 0x1319_8a2e, 0x0370_7344],
            [0xa409_3822, 0x299f_31d0],
            [0xd16c_fe09, 0x94fd_cceb, 0x5001_e420, 0x2412_6ea1],
        ),
    ];
    let joined = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
    for (counter, key, words) in vectors {
        let random = Random::new(joined(key[0], key[1]), joined(counter[2], counter[3]) as usize);
        assert_eq!(random.bits(counter[0] as usize, counter[1] as usize), words);
    }
}

/// Gives a number of a generator at an item and a draw, turned into one that should be uniform.
type Source = fn(Random, usize, usize) -> f64;

fn normal_law(x: impl Into<f64>) -> f64 {
    libm::erfc(-x.into() / SQRT_2) / 2.0
}

const SINGLE: [Source; 5] = [
    |random, item, draw| f64::from(random.bits(item, draw)[0]) / 2_f64.powi(32),
    |random, item, draw| random.uniform::<f32>(item, draw).into(),
    |random, item, draw| random.uniform::<Complex<f32>>(item, draw).im.into(),
    |random, item, draw| normal_law(random.normal::<f32>(item, draw)),
    |random, item, draw| normal_law(random.normal::<Complex<f32>>(item, draw).im),
];

const DOUBLE: [Source; 4] = [
    |random, item, draw| random.uniform::<f64>(item, draw),
    |random, item, draw| random.uniform::<Complex<f64>>(item, draw).im,
    |random, item, draw| normal_law(random.normal::<f64>(item, draw)),
    |random, item, draw| normal_law(random.normal::<Complex<f64>>(item, draw).im),
];

/// Small neighbouring rows, items and draws, as kernels have them, each moved by `[seed, row, item, draw]`.
fn sample(source: Source, [seed, row, item, draw]: [usize; 4], len: usize) -> impl Iterator<Item = f64> {
    (0..len).map(move |n| source(Random::new(1 + seed as u64, n / 4096 + row), n % 512 + item, n / 512 % 8 + draw))
}

/// By Kolmogorov and Smirnov's test, which a true sample fails once in 10,000.
#[test]
fn each_kind_of_number_has_its_law() {
    for source in SINGLE.into_iter().chain(DOUBLE) {
        let mut numbers = Vec::from_iter(sample(source, [0; 4], SAMPLES));
        numbers.sort_by(f64::total_cmp);
        let gap = (0..)
            .zip(&numbers)
            .map(|(rank, x)| (x - (f64::from(rank) + 0.5) / SAMPLES as f64).abs())
            .fold(0.0, f64::max);
        assert!(gap * (SAMPLES as f64).sqrt() < 2.2 && numbers[0] >= 0.0 && numbers[SAMPLES - 1] < 1.0, "{gap}");
    }
}

#[test]
fn normal_numbers_have_their_tails() {
    let random = Random::new(1, 0);
    let numbers = Vec::from_iter((0..16 * SAMPLES).map(|n| random.normal::<f32>(n, 0).abs()));
    for limit in [2.0, 3.0, 4.0, 4.5] {
        let expected = 2.0 * normal_law(-limit) * numbers.len() as f64;
        let found = numbers.iter().filter(|&&x| x > limit).count() as f64;
        assert!((found - expected).abs() < 4.0 * expected.sqrt(), "{found} past {limit}, for {expected}");
    }
}

/// By the χ² test on a grid of 16 × 16, at five standard deviations.
#[track_caller]
fn assert_independent(first: impl Iterator<Item = f64>, second: impl Iterator<Item = f64>) {
    let mut counts = [0.0; 256];
    first.zip(second).for_each(|(x, y)| counts[16 * (16.0 * x) as usize + (16.0 * y) as usize] += 1.0);
    let expected = counts.iter().sum::<f64>() / 256.0;
    let statistic: f64 = counts.iter().map(|count| (count - expected).powi(2) / expected).sum();
    assert!((statistic - 255.0).abs() < 5.0 * 510_f64.sqrt(), "{statistic}");
}

#[test]
fn neighbours_parts_and_methods_are_independent() {
    const LEN: usize = SAMPLES / 16;
    let moves = [
        [1, 0, 0, 0],
        [0, 1, 0, 0],
        [0, 0, 1, 0],
        [0, 0, 256, 0],
        [0, 0, 0, 1],
        [0, 1 << 32, 0, 0],
        [0, 0, 1 << 32, 0],
        [0, 0, 0, 1 << 32],
    ];
    for sources in [&SINGLE[..], &DOUBLE] {
        for (position, &source) in sources.iter().enumerate() {
            moves.iter().for_each(|&moved| assert_independent(sample(source, [0; 4], LEN), sample(source, moved, LEN)));
            sources[..position]
                .iter()
                .for_each(|&other| assert_independent(sample(source, [0; 4], LEN), sample(other, [0; 4], LEN)));
        }
    }
}

/// The statistics would not show an error of 10⁻⁴ in the logarithm or the sine.
#[test]
fn normal_numbers_are_box_and_mullers_to_rounding() {
    const NORMAL_STREAM: u64 = 0xBB67_AE85_84CA_A73B;
    for item in 0..100_000 {
        let [[a, b], [c, d]] = [NORMAL_STREAM, NORMAL_STREAM.swap_bytes()].map(|stream| {
            let words = Random::new(9 ^ stream, 2).bits(item & !256, 0);
            [0, 1].map(|word| f64::from(words[item / 256 % 2 * 2 + word]) / 2_f64.powi(32))
        });
        let exact = |radius: f64, turns: f64| {
            let (sin, cos) = (TAU * turns).sin_cos();
            Complex::new(cos, sin) * (-2.0 * radius.ln()).sqrt()
        };
        let random = Random::new(9, 2);
        let single = random.normal::<Complex<f32>>(item, 0);
        let expected = exact((a as f32 + 2_f32.powi(-33)).into(), b);
        assert!(
            (Complex::new(f64::from(single.re), single.im.into()) - expected).norm_sqr() <= 1e-13 * expected.norm_sqr()
        );
        let expected = exact(a + c / 2_f64.powi(32), b + d / 2_f64.powi(32));
        assert!((random.normal::<Complex<f64>>(item, 0) - expected).norm_sqr() < 1e-24);
    }
}
