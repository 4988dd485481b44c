//! The graph of a run's launches.
//!
//! Neighbouring passes may run a *slab* of their data at a time, so that each finds the last one's results in the L2
//! cache. This is L2 blocking. No two slabs share memory that either writes.

use std::ops::Range;

use crate::describe::batch::Batch;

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
}

/// The blocks of a pass.
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    /// How many there are, at the capacity.
    pub blocks: usize,
    /// How many start together.
    pub cluster: usize,
    /// How they are launched.
    pub slabs: Slabs,
}

impl Grid {
    /// The blocks that a batch needs. Where one array's lines do not fill whole blocks, a few of them may be idle.
    pub fn needed(self, batch: Batch) -> usize {
        batch.share(self.blocks).next_multiple_of(self.cluster)
    }

    /// The numbers of all blocks that a batch needs.
    pub fn all(self, batch: Batch) -> Range<usize> {
        self.numbers(0..self.blocks, batch)
    }

    /// The numbers of these blocks, in the order of their lines, as far as the batch needs them.
    fn numbers(self, in_order: Range<usize>, batch: Batch) -> Range<usize> {
        let [start, end] = [in_order.start, in_order.end].map(|block| block.min(self.needed(batch)));
        if self.slabs.backwards { self.blocks - end..self.blocks - start } else { start..end }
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

/// The launches of these passes for a batch, in an order in which they may run one by one.
///
/// A group's slabs are dealt out to a few chains, and the group starts when all chains of the one before have ended.
pub fn launches(passes: impl IntoIterator<Item = Grid>, batch: Batch) -> Vec<Launch> {
    let passes = Vec::from_iter(passes.into_iter().enumerate());
    let mut launches = Vec::new();
    let mut ends = Vec::new();
    for group in passes.chunk_by(|_, (_, later)| later.slabs.follows()) {
        let (_, first) = group[0];
        let count = first.slabs.count(first.needed(batch));
        let mut chains = vec![ends; first.slabs.at_once.min(count)];
        for (slab, chain) in (0..count).zip((0..chains.len()).cycle()) {
            for &(pass, grid) in group {
                let blocks = grid.numbers(slab * grid.slabs.blocks..(slab + 1) * grid.slabs.blocks, batch);
                if !blocks.is_empty() {
                    let after = std::mem::replace(&mut chains[chain], vec![launches.len()]);
                    launches.push(Launch { pass, blocks, after });
                }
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
            let link = if follows { Link::Launches } else { Link::None };
            Grid { blocks: 5, cluster: 1, slabs: Slabs { link, blocks, backwards, at_once: 2 } }
        };
        let passes = [pass(false, 5, false), pass(false, 2, false), pass(true, 2, true), pass(false, 5, true)];
        let text = |Launch { pass, blocks, after }| format!("{}{blocks:?}{after:?}", ["a", "b", "c", "d"][pass]);
        let found = |batch| Vec::from_iter(launches(passes, batch).into_iter().map(text)).join(" ");
        assert_eq!(found(Batch::WHOLE), "a0..5[] b0..2[0] c3..5[1] b2..4[0] c1..3[3] b4..5[2] c0..1[5] d0..5[6, 4]");
        let half = Batch { count: 8, capacity: 16, first: 0 };
        assert_eq!(found(half), "a0..3[] b0..2[0] c3..5[1] b2..3[0] c2..3[3] d2..5[2, 4]");
    }
}
