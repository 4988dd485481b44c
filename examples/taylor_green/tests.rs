use super::*;

const REYNOLDS: f64 = 100.0;
const TIME_STEP: f64 = 0.02;

fn curve(ranks: usize) -> Vec<f64> {
    let devices = devices(&Device::best().unwrap(), ranks);
    Ranks::new().run(&devices, |communicator| dissipation(communicator, 18, REYNOLDS, TIME_STEP, 11)).unwrap().remove(0)
}

/// Taylor and Green's series of 1937, up to t³. The next term is under 2e-5, and without advection it would be 4e-3 off.
#[test]
fn the_dissipation_starts_as_the_series_does() {
    for (step, found) in curve(2).into_iter().enumerate() {
        let t = step as f64 * TIME_STEP;
        let v = 1.0 / REYNOLDS;
        let series =
            1.0 - 6.0 * v * t + (5.0 / 48.0 + 18.0 * v * v) * t * t - (5.0 / 3.0 + 36.0 * v * v) * v * t.powi(3);
        assert!((found / (0.75 * v) - series).abs() < 2e-5, "{found} at {t}");
    }
}

/// Slabs that do not divide the side, and pencils. The last of seven ranks owns nothing.
#[test]
fn the_number_of_ranks_changes_only_the_rounding() {
    let alone = curve(1);
    for ranks in [5, 4, 7] {
        assert!(
            curve(ranks).iter().zip(&alone).all(|(found, expected)| (found / expected - 1.0).abs() < 1e-13),
            "{ranks}"
        );
    }
}
