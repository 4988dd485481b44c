//! The graph of a run's launches.
//!
//! Neighbouring passes may run a *slab* of their data at a time, so that each finds the last one's results in the L2
//! cache. This is L2 blocking. No two slabs share memory that either writes.

use std::ops::Range;

/// A pass's part in a group of passes that run slab by slab. Most passes are alone in their group, and have one slab.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slabs {
    /// How it follows the pass before.
    pub link: Link,
    /// The pass's blocks in each slab but the last.
    pub blocks: usize,
    /// Whether its first block has the last lines, so that its last blocks have the first slab.
    pub backwards: bool,
    /// The group's slabs that may be under way at once.
    pub at_once: usize,
}

/// How a pass follows the one before. All passes of a group but the first have the same link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    /// It starts a group.
    None,
    /// Each of its slabs is a launch.
    Launches,
    /// On a card the group is one persistent kernel, in which it runs `at_once` − 1 slabs behind.
    Kernel,
}

impl Slabs {
    /// For a pass that is alone in its group.
    pub fn whole(blocks: usize, backwards: bool) -> Self {
        Self { link: Link::None, blocks, backwards, at_once: 1 }
    }

    /// Whether the pass before is in the same group.
    pub fn follows(self) -> bool {
        self.link != Link::None
    }

    /// How many there are in a pass of `all` blocks.
    pub fn count(self, all: usize) -> usize {
        all.div_ceil(self.blocks)
    }

    /// A slab's blocks, among `all` those of the pass.
    fn range(self, slab: usize, all: usize) -> Range<usize> {
        let [start, end] = [slab, slab + 1].map(|slabs| all.min(slabs * self.blocks));
        if self.backwards { all - end..all - start } else { start..end }
    }
}

/// A launch of some blocks of a pass.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launch {
    /// The number of the pass in its run.
    pub pass: usize,
    /// The blocks.
    pub blocks: Range<usize>,
    /// The launches that must have ended, by their numbers.
    pub after: Vec<usize>,
}

/// The launches for passes that have these blocks and slabs, in an order in which they may run one by one.
///
/// A group's slabs are dealt out to a few chains, and the group starts when all chains of the one before have ended.
pub fn launches(passes: impl IntoIterator<Item = (usize, Slabs)>) -> Vec<Launch> {
    let passes = Vec::from_iter(passes.into_iter().enumerate());
    let mut launches = Vec::new();
    let mut ends = Vec::new();
    for group in passes.chunk_by(|_, (_, (_, later))| later.follows()) {
        let (_, (blocks, first)) = group[0];
        let count = first.count(blocks);
        let mut chains = vec![ends; first.at_once.min(count)];
        for (slab, chain) in (0..count).zip((0..chains.len()).cycle()) {
            for &(pass, (blocks, slabs)) in group {
                let after = std::mem::replace(&mut chains[chain], vec![launches.len()]);
                launches.push(Launch { pass, blocks: slabs.range(slab, blocks), after });
            }
        }
        ends = chains.concat();
    }
    launches
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slab_waits_for_its_chain_and_a_group_for_all_chains() {
        let pass = |follows, blocks, backwards| {
            (5, Slabs { link: if follows { Link::Launches } else { Link::None }, blocks, backwards, at_once: 2 })
        };
        let passes = [pass(false, 5, false), pass(false, 2, false), pass(true, 2, true), pass(false, 5, true)];
        let text = |Launch { pass, blocks, after }| format!("{}{blocks:?}{after:?}", ["a", "b", "c", "d"][pass]);
        let found = Vec::from_iter(launches(passes).into_iter().map(text));
        assert_eq!(found.join(" "), "a0..5[] b0..2[0] c3..5[1] b2..4[0] c1..3[3] b4..5[2] c0..1[5] d0..5[6, 4]");
    }
}
