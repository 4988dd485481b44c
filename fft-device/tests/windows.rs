//! The windows, against their definitions.

use std::f64::consts::TAU;

use fft_device::{Window, f16};

/// I₀(x) is the mean of exp(x · cos θ), and the trapezoidal rule converges at once.
fn bessel(x: f64) -> f64 {
    (0..256).map(|step| (x * (TAU * f64::from(step) / 256.0).cos()).exp()).sum()
}

fn definition(window: Window, position: f64) -> f64 {
    let cosine = |cycles: f64| (TAU * cycles * position).cos();
    match window {
        Window::Hann => 0.5 - 0.5 * cosine(1.0),
        Window::Hamming => 0.54 - 0.46 * cosine(1.0),
        Window::Blackman => 0.42 - 0.5 * cosine(1.0) + 0.08 * cosine(2.0),
        Window::Kaiser(beta) => bessel(beta * (1.0 - (2.0 * position - 1.0).powi(2)).sqrt()) / bessel(beta),
        _ => unreachable!("there are four"),
    }
}

#[test]
fn each_window_is_its_definition_in_both_forms() {
    for window in [Window::Hann, Window::Hamming, Window::Blackman, Window::Kaiser(0.0), Window::Kaiser(14.0)] {
        let tables: [(&[f64], f64); 4] = [
            (&window.periodic::<_, 400>(), 400.0),
            (&window.symmetric::<_, 400>(), 399.0),
            (&window.periodic::<_, 7>(), 7.0),
            (&window.symmetric::<_, 7>(), 6.0),
        ];
        for (table, last) in tables {
            for (n, value) in (0..).zip(table) {
                assert!((value - definition(window, f64::from(n) / last)).abs() < 1e-14, "{window:?} at {n} of {last}");
            }
        }
        assert_eq!([window.periodic::<f32, 1>(), window.symmetric()], [[1.0_f32]; 2], "as in SciPy");
    }
}

#[test]
fn a_long_table_is_made_during_compilation() {
    static TABLE: [f16; 16384] = Window::Kaiser(9.0).periodic();
    assert_eq!(TABLE[8192], f16::ONE);
}
