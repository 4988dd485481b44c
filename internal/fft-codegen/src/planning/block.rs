//! The plan of a whole block: its threads, its shared memory, and the transforms that take turns with them.

use crate::planning::parts::common_variants;
use crate::planning::plan::Plan;
use crate::planning::several::{Clash, together};

/// What a kernel's block is made of. An annotated kernel and a stage of a run-time plan each have one.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct BlockPlan {
    /// Its threads.
    pub threads: usize,
    /// Its shared memory, which is the most that any one use needs.
    pub shared_bytes: usize,
    /// The blocks of its cluster.
    pub cluster_blocks: usize,
    /// The registers that ptxas may give a thread, if that is fewer than the block allows.
    pub max_registers: Option<usize>,
    /// Its transforms. In an annotated kernel, each uses all the threads.
    pub transforms: Vec<BlockTransform>,
}

/// A transform in a block.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct BlockTransform {
    /// How it runs.
    pub plan: Plan,
    /// The cells between its rows' shares of shared memory.
    pub pitch: usize,
    /// Whether neighbouring threads may have neighbouring rows, as suits an array's columns.
    pub is_across: bool,
}

impl BlockPlan {
    /// The block in which each row has neighbouring threads.
    pub fn along(plan: Plan) -> Self {
        let max_registers = plan.max_registers();
        Self::of(BlockTransform { pitch: plan.shared_pitch, is_across: false, plan }, max_registers)
    }

    /// The block of a kernel with these transforms. Each has the same threads and the same shared memory for a row.
    pub fn of_kernel(transforms: Vec<Plan>) -> Result<Self, Clash> {
        let plans = if transforms.len() == 1 { transforms } else { together(&transforms)? };
        let threads = plans[0].block_threads();
        let cluster_blocks = plans[0].cluster.blocks;
        Ok(Self::in_turn(plans.into_iter().map(Self::along).collect(), threads, cluster_blocks))
    }

    /// The block in which neighbouring threads have neighbouring rows, if there is one with the plan's rows.
    pub fn across(plan: Plan) -> Option<Self> {
        let across = plan.across().into_iter().find(|across| across.rows == plan.ffts_per_block)?;
        let pitch = across.pitch / plan.cell_bytes();
        Some(Self::of(BlockTransform { plan, pitch, is_across: true }, across.max_registers))
    }

    fn of(transform: BlockTransform, max_registers: Option<usize>) -> Self {
        let plan = &transform.plan;
        Self {
            threads: plan.block_threads(),
            shared_bytes: plan.ffts_per_block * transform.pitch * plan.cell_bytes(),
            cluster_blocks: plan.cluster.blocks,
            max_registers,
            transforms: vec![transform],
        }
    }

    /// A block of so many threads, in which the transforms of these blocks take turns. Each uses its own block's threads.
    pub fn in_turn(blocks: Vec<Self>, threads: usize, cluster_blocks: usize) -> Self {
        let shared_bytes = blocks.iter().map(|block| block.shared_bytes).max().unwrap_or(0);
        let transforms = blocks.into_iter().flat_map(|block| block.transforms).collect();
        let block = Self { threads, shared_bytes, cluster_blocks, max_registers: None, transforms };
        Self { max_registers: block.heaviest().register_cap(threads), ..block }
    }

    /// The block with at least this much shared memory, for a use between its transforms.
    #[must_use]
    pub fn with_room_for(self, shared_bytes: usize) -> Self {
        Self { shared_bytes: self.shared_bytes.max(shared_bytes), ..self }
    }

    /// For each transform of a kernel's block, its [variants](Plan::variants). They have the same parts and shared memory.
    pub fn variants(&self) -> Vec<Vec<Plan>> {
        common_variants(&Vec::from_iter(self.transforms.iter().map(|transform| &transform.plan)))
    }

    /// The plan of the transform whose values take most registers.
    pub fn heaviest(&self) -> &Plan {
        let plans = self.transforms.iter().map(|transform| &transform.plan);
        plans.max_by_key(|plan| plan.data_registers()).expect("a block has a transform")
    }

    /// The plan of its first transform.
    pub fn first(&self) -> &Plan {
        &self.transforms[0].plan
    }
}
