//! Descriptions that a program makes. Nobody needs to hear why one does not fit, so they are much quicker to plan.

use fft_target::hardware::MAX_BLOCK_THREADS;
use fft_target::{Dir, Exec, Precision, Ty};

use crate::options::config::{Config, MAX_EPT, MAX_STATED_EPT, Variation};
use crate::planning::fit;
use crate::planning::plan::Plan;
use crate::planning::sizes::Sizes;
use crate::planning::sketch::{self, Way};

/// The options of a [`Config`], of which the planner chooses those that are not set.
///
/// ```
/// use fft_codegen::{ConfigBuilder, Dir, Precision};
///
/// let plan = ConfigBuilder::new(512, Dir::Inverse, Precision::F32).real(true).ept(Some(8)).plan().unwrap();
/// assert_eq!(plan.config.to_string(), "size = 512, ty = c2r, precision = f32, ept = 8");
/// assert_eq!(plan.row_threads, 64);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct ConfigBuilder {
    size: usize,
    dir: Dir,
    precision: Precision,
    is_real: bool,
    exec: Option<Exec>,
    ept: Option<usize>,
    ffts_per_block: Option<usize>,
    variation: Variation,
}

/// One way to share a row between threads.
#[derive(Clone, Copy, Debug)]
pub struct Sharing {
    /// The options that ask for it.
    pub config: ConfigBuilder,
    /// The row's threads.
    pub threads: usize,
    /// The registers that each thread's values take.
    pub registers: usize,
    /// Each thread's instructions for one transform, by the planner's model.
    pub work: f64,
}

impl ConfigBuilder {
    /// A complex transform of `size` points.
    pub fn new(size: usize, dir: Dir, precision: Precision) -> Self {
        let variation = Variation::default();
        Self { size, dir, precision, is_real: false, exec: None, ept: None, ffts_per_block: None, variation }
    }

    /// Sets whether the signal is real.
    pub fn real(self, is_real: bool) -> Self {
        Self { is_real, ..self }
    }

    /// Gives each row to one thread.
    pub fn in_one_thread(self) -> Self {
        Self { exec: Some(Exec::Thread), ..self }
    }

    /// Sets the most elements of a row that a thread holds.
    pub fn ept(self, ept: Option<usize>) -> Self {
        Self { ept, ..self }
    }

    /// Sets the rows that a block handles.
    pub fn ffts_per_block(self, rows: usize) -> Self {
        Self { ffts_per_block: Some(rows), ..self }
    }

    /// Departs from the planner's favourite.
    pub fn variation(self, variation: Variation) -> Self {
        Self { variation, ..self }
    }

    /// The ways to share a row between a block's threads, without the time that planning each would take.
    pub fn sharings(self) -> Vec<Sharing> {
        let Self { size, is_real, .. } = self;
        let line = Config::new(&[size], self.ty(), self.dir, self.precision);
        let folded = is_real && size.is_multiple_of(2);
        let most = Config { ept: Some(MAX_EPT << u32::from(folded)), ..line.clone() };
        let mut ways = sketch::ways(&line, folded);
        // A rank counts in the order that the planner has at that `ept`.
        ways.sort_by_key(|way| !size.is_power_of_two() && !fit::has_stated_ept(&most, &way.recipe, folded));
        let sharing = |(rank, way): (usize, Way)| {
            let threads = way.recipe.threads;
            let config = match size.is_power_of_two() {
                true => self.ept(Some((size / threads).max(2))),
                false => self.ept(most.ept).variation(Variation { rank, unpadded: false }),
            };
            Sharing { config, threads, registers: way.registers, work: way.work }
        };
        ways.into_iter().enumerate().map(sharing).collect()
    }

    fn ty(self) -> Ty {
        match (self.is_real, self.dir) {
            (false, _) => Ty::C2c,
            (true, Dir::Inverse) => Ty::C2r,
            (true, _) => Ty::R2c,
        }
    }

    /// The plan, if any card can run it.
    pub fn plan(self) -> Option<Plan> {
        let Self { size, dir, precision, is_real, exec, ept, ffts_per_block, variation } = self;
        let ty = self.ty();
        let config = Config {
            exec: Sizes { precision, exec, folds: is_real, clusters: true }.exec(size)?,
            ept,
            ffts_per_block,
            variation,
            ..Config::new(&[size], ty, dir, precision)
        };
        let is_in_range = ept.is_none_or(|ept| (2..=MAX_STATED_EPT).contains(&ept))
            && ffts_per_block.is_none_or(|rows| (1..=MAX_BLOCK_THREADS).contains(&rows));
        is_in_range.then(|| fit::if_possible(&config))?
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_sharing_plans_a_row_with_its_threads() {
        for size in [60, 61, 64, 96, 105, 156, 160, 224, 384, 480] {
            for (precision, is_real) in [(Precision::F32, false), (Precision::F32, true), (Precision::F64, false)] {
                for sharing in ConfigBuilder::new(size, Dir::Forward, precision).real(is_real).sharings() {
                    let plan = sharing.config.plan().unwrap();
                    assert_eq!(plan.row_threads, sharing.threads, "{}", plan.config);
                }
            }
        }
    }
}
