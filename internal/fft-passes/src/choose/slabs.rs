//! Chooses L2 blocking: which neighbouring passes run a slab at a time, and how large their slabs are.

use super::draft::Draft;
use super::layers::{self, Layers, Use};
use super::machine::Machine;
use super::persistent::CommonBlock;
use crate::ir::kernel::Buffer;
use crate::schedule::Discards;
use crate::schedule::launches::{Link, Slabs};

/// The slabs that are under way at once. With one, the card would stand idle between its passes.
const AT_ONCE: usize = 3;
/// The slabs that the cache could hold. It also has the items on their way in and out.
const SLABS_IN_CACHE: usize = 6;
/// A persistent kernel's slab. It has no launch to pay for, so it can be small.
const PERSISTENT_SLAB_BYTES: usize = 2 << 20;
/// How far the second of two passes in a persistent kernel is behind the first. Any nearer, it waits for blocks that are still
/// at work. Of more passes, each has fewer blocks.
const LAG_BYTES: usize = 14 << 20;

/// Passes that have the same layers.
struct Group {
    layers: Vec<Layers>,
    /// The reals that a layer takes in the array where it is largest.
    layer_reals: usize,
    /// A slab's layers are a multiple of this, so that no block has lines of two slabs.
    grain: usize,
}

#[derive(Clone, Copy)]
struct Blocking {
    /// The layers in a slab.
    layers: usize,
    at_once: usize,
    link: Link,
}

/// Decides on the slabs of the whole run.
pub(super) fn cut(draft: &mut Draft) {
    let machine = draft.machine;
    let slab_reals = machine.hardware.cache_bytes / SLABS_IN_CACHE / machine.precision.real_bytes();
    let all_layers = Vec::from_iter(draft.schedule.run().map(layers::of));
    let mut first = 0;
    while let Some(own_layers) = all_layers.get(first) {
        let groups = own_layers.iter().filter_map(|layers| Group::longest(&all_layers[first..], layers.count));
        let fitting = groups.filter(|group| group.grain * group.layer_reals <= 2 * slab_reals);
        // Of the longest, the one with the finest layers.
        let Some(group) = fitting.max_by_key(|group| group.layers.len()) else {
            first += 1;
            continue;
        };
        let name = |way: &Option<Blocking>| match way {
            Some(Blocking { layers, at_once, link: Link::Kernel }) => {
                format!("{layers} layers, {at_once} at once in one kernel")
            }
            Some(Blocking { layers, at_once, .. }) => format!("{layers} layers, {at_once} at once"),
            None => "none".into(),
        };
        let passes = Vec::from_iter(draft.schedule.run().skip(first).take(group.layers.len()));
        let all_powers_of_two =
            passes.iter().flat_map(|pass| &pass.phases).all(|phase| phase.lines.len().is_power_of_two());
        let mut ways = group.ways(slab_reals, machine.hardware.has_large_cache(), all_powers_of_two);
        let common = CommonBlock::new(machine, &passes);
        if let Some(common) = common {
            let is_best = common.is_faster && machine.hardware.has_large_cache() && group.outgrows(slab_reals);
            ways.insert(if is_best { 0 } else { ways.len() }, Some(group.persistent(machine)));
        }
        let question = format!("passes {} to {}: slabs", first + 1, first + group.layers.len());
        if let Some(Blocking { layers, at_once, link }) = draft.decide(question, ways, name) {
            let passes = draft.schedule.passes.iter_mut().filter(|pass| !pass.is_setup).skip(first);
            for (position, (pass, own)) in passes.zip(&group.layers).enumerate() {
                let blocks = layers * own.lines / own.block_lines * pass.block.cluster_blocks;
                pass.slabs =
                    Slabs { link: if position > 0 { link } else { Link::None }, blocks, at_once, ..pass.slabs };
                if let Some(common) = common.filter(|_| link == Link::Kernel) {
                    common.apply(&mut pass.block);
                }
                // Prefetches would take the cache's room, or ask for items that are not yet written.
                pass.prefetch_distance = None;
            }
        }
        first += group.layers.len();
    }
    let end = draft.schedule.scratch_len;
    if let Some((pass, layers)) = draft.schedule.passes.last_mut().zip(all_layers.last())
        && machine.hardware.has_large_cache()
        && pass.slabs.follows()
        && pass.block.cluster_blocks == 1
    {
        pass.discards = layers.iter().find_map(|layers| discards(layers, end));
    }
}

/// For the last pass, if each of its blocks has whole layers of the scratch.
fn discards(layers: &Layers, end: usize) -> Option<Discards> {
    let place = layers.uses.iter().find(|used| used.buffer == Buffer::Scratch)?.place?;
    let block_reals = layers.block_lines / layers.lines * place.stride;
    layers.block_lines.is_multiple_of(layers.lines).then_some(Discards { start: place.start, block_reals, end })
}

impl Group {
    /// The most passes, from the first on, that can be cut into `count` layers together.
    fn longest(passes: &[Vec<Layers>], count: usize) -> Option<Self> {
        let with_count = |ways: &Vec<Layers>| ways.iter().find(|layers| layers.count == count).cloned();
        let layers = Vec::from_iter(passes.iter().map_while(with_count));
        (2..=layers.len()).rev().find_map(|len| Self::new(&layers[..len]))
    }

    fn new(layers: &[Layers]) -> Option<Self> {
        let uses = || layers.iter().flat_map(|layers| &layers.uses);
        let keeps_layers_apart = |written: &Use| {
            written.place.is_some()
                && uses().all(|other| other.buffer != written.buffer || other.place == written.place)
        };
        let layer_reals = uses().filter_map(|used| Some(used.place?.stride)).max()?;
        let ends_blocks =
            |&count: &usize| layers.iter().all(|each| (count * each.lines).is_multiple_of(each.block_lines));
        let grain = (1..layers[0].count).take(1 << 12).find(ends_blocks)?;
        uses().filter(|used| used.writes).all(keeps_layers_apart).then(|| Self {
            layers: layers.into(),
            layer_reals,
            grain,
        })
    }

    /// Whether its data outgrow the cache.
    fn outgrows(&self, slab_reals: usize) -> bool {
        self.layers[0].count * self.layer_reals > SLABS_IN_CACHE * slab_reals
    }

    /// The ways that are worth trying, best first. `None` stands for whole passes.
    fn ways(&self, slab_reals: usize, has_large_cache: bool, all_powers_of_two: bool) -> Vec<Option<Blocking>> {
        let count = self.layers[0].count;
        if !has_large_cache || !self.outgrows(slab_reals) {
            // Slabs can still fill each other's last, partly empty waves of blocks.
            let layers = count.div_ceil(AT_ONCE).next_multiple_of(self.grain);
            return vec![None, Some(Blocking { layers, at_once: AT_ONCE, link: Link::Launches })];
        }
        let step = self.grain * self.layer_reals;
        let near = |reals: usize, at_once| {
            Some(Blocking { layers: ((reals + step / 2) / step).max(1) * self.grain, at_once, link: Link::Launches })
        };
        let mut ways = vec![near(slab_reals, AT_ONCE), near(slab_reals, 2), near(slab_reals * 3 / 4, AT_ONCE)];
        // The cache holds only two larger slabs at once, and only powers of two gain from that.
        let is_large = 4 * step > 5 * slab_reals;
        if is_large && all_powers_of_two {
            ways.swap(0, 1);
        }
        ways.insert(usize::from(!is_large || all_powers_of_two), None);
        ways
    }

    fn persistent(&self, machine: &Machine) -> Blocking {
        let step = self.grain * self.layer_reals * machine.precision.real_bytes();
        let most_steps = self.layers[0].count.div_ceil(AT_ONCE * self.grain);
        let steps = (PERSISTENT_SLAB_BYTES / step).clamp(1, most_steps);
        let lag_bytes = LAG_BYTES.min(machine.hardware.cache_bytes * 2 / 7) * 2 / self.layers.len();
        let lag = (lag_bytes + steps * step / 2) / (steps * step);
        Blocking {
            layers: steps * self.grain,
            at_once: 1 + lag.clamp(1, most_steps.div_ceil(steps) * AT_ONCE),
            link: Link::Kernel,
        }
    }
}
