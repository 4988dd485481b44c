//! Turns a [`Plan`] into a [`Program`].

mod axes;
mod bluestein;
mod fft;
mod lowering;
mod one_sided;
mod placement;
mod rader;
mod rounds;
mod row;
mod scaling;

use crate::planning::plan::Plan;
use crate::program::Program;
use lowering::Filters;

impl Program {
    /// The code for each direction that the plan has.
    pub fn new(plan: &Plan) -> Self {
        lower(plan, Filters::Computed)
    }

    /// The same code, to count and not to run: the filters of Rader's and Bluestein's algorithms are zeros. Computing
    /// them takes longer than all the rest.
    pub fn outline(plan: &Plan) -> Self {
        lower(plan, Filters::Zeros)
    }
}

fn lower(plan: &Plan, filters: Filters) -> Program {
    if plan.axes.is_empty() { row::program(plan, filters) } else { axes::program(plan, filters) }
}
