use std::f64::consts::TAU;

use fft_oracle::{relative_error, widen};

use super::*;

/// The Laplacian of a wave is the wave times −k², and a constant source has no periodic solution.
#[test]
fn a_sum_of_waves_is_recovered_from_its_laplacian() {
    let waves: [([usize; 3], f64); 3] = [([1, 0, 0], 0.3), ([2, 5, 1], 1.0), ([0, 3, 7], 2.5)];
    for side in [32, 45] {
        let field = |weight: &dyn Fn([usize; 3]) -> f64| {
            let value = |index: usize, &(cycles, phase): &([usize; 3], f64)| {
                let steps = (cycles[0] * (index / side / side) + cycles[1] * (index / side) + cycles[2] * index) % side;
                weight(cycles) * (TAU * steps as f64 / side as f64 + phase).cos()
            };
            Vec::from_iter(
                (0..side * side * side).map(|index| waves.iter().map(|wave| value(index, wave)).sum::<f64>()),
            )
        };
        let laplacian = field(&|cycles| -TAU * TAU * cycles.iter().map(|k| (k * k) as f64).sum::<f64>());
        let source = Vec::from_iter(laplacian.iter().map(|f| f + 9.0));
        let potential = solve(&Device::best().unwrap(), side, &source).unwrap();
        assert!(
            relative_error(&widen(&potential), &widen(&field(&|_| 1.0))) < 1e-14,
            "the source is 58 times the solution"
        );
    }
}
