//! How the tuners of plans and of kernels judge a candidate.

use std::time::{Duration, Instant};

use crate::error::Result;
use crate::stream::Timeline;

/// A candidate must be this much faster, so that noise does not choose.
pub(super) const MARGIN: f64 = 0.99;

/// The least time of a run, over batches of about two milliseconds.
pub(super) fn time(timeline: &Timeline, run: impl Fn() -> Result<()>) -> Result<Duration> {
    let batch = |runs: u32| {
        let start = Instant::now();
        (0..runs).try_for_each(|_| run()).and_then(|()| timeline.wait()).map(|()| start.elapsed() / runs)
    };
    let runs = (2e-3 / batch(1)?.as_secs_f64()).clamp(1.0, 100.0) as u32;
    Ok(batch(runs)?.min(batch(runs)?).min(batch(runs)?))
}

/// Whether the relative L2 distance is within `tolerance`. A number that is not finite agrees only with another such.
pub(super) fn agree(samples: &[f64], reference: &[f64], tolerance: f64) -> bool {
    let pairs = samples.iter().zip(reference).filter(|(a, b)| a.is_finite() || b.is_finite());
    let scale = pairs.clone().fold(f64::MIN_POSITIVE, |most, (_, b)| most.max(b.abs()));
    let squares = pairs.map(|(a, b)| [((a - b) / scale).powi(2), (b / scale).powi(2)]);
    let [distance, size] = squares.fold([0.0; 2], |sums, squares| [sums[0] + squares[0], sums[1] + squares[1]]);
    distance <= tolerance.powi(2) * size
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_results_within_rounding_agree() {
        let agree = |samples: &[f64], reference: &[f64]| super::agree(samples, reference, 0.02);
        assert!(agree(&[1e300, f64::NAN, 0.0], &[1.001e300, f64::NAN, 1.0]));
        assert!(agree(&[0.0], &[0.0]) && agree(&[], &[]));
        for (a, b) in [(1.0, 1.1), (f64::NAN, 1.0), (1.0, f64::INFINITY), (1e-300, 2e-300), (1.0, 0.0)] {
            assert!(!agree(&[a], &[b]), "{a} and {b}");
        }
    }
}
