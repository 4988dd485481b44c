//! The algorithms for a DFT of any length. Each is a file here, and a line in [`ALGORITHMS`].

mod bluestein;
mod four_step;

use super::dft::{Dft, Request, Way};
use super::draft::Draft;
use super::machine::Machine;
use crate::error::Result;

/// Each gives its ways to do a DFT, best first, or none.
const ALGORITHMS: &[fn(&Machine, Request) -> Vec<Way>] = &[four_step::ways, bluestein::ways];

/// Adds the passes of a DFT.
pub(super) fn add(draft: &mut Draft, dft: Dft) -> Result<()> {
    let way = choose(draft, dft.request());
    follow(draft, way, dft)
}

pub(super) fn choose(draft: &mut Draft, request: Request) -> Way {
    let offers = ALGORITHMS.iter().map(|ways| ways(draft.machine, request));
    let mut offers = Vec::from_iter(offers.filter(|ways| !ways.is_empty()));
    offers.sort_by(|a, b| a[0].time.total_cmp(&b[0].time));
    let (mut last_resorts, mut ways): (Vec<_>, Vec<_>) =
        offers.into_iter().flatten().partition(|way| way.is_last_resort);
    ways.retain(|way| last_resorts.iter().all(|last_resort| way.time < last_resort.time));
    if ways.is_empty() {
        ways.push(last_resorts.remove(0));
    }
    let question = format!("axis {} of length {}: passes", request.axis, request.len);
    draft.decide(question, ways, |way| way.name.clone())
}

/// Adds the passes of a DFT whose way has been chosen.
pub(super) fn follow(draft: &mut Draft, way: Way, dft: Dft) -> Result<()> {
    let scratch_used = draft.scratch_used;
    (way.add_passes)(draft, dft)?;
    draft.scratch_used = scratch_used;
    Ok(())
}
