//! From a description to a plan: the algorithm, the radices, the layouts in shared memory and the block.

pub(crate) mod across;
pub(crate) mod block;
pub(crate) mod builder;
mod cards;
pub(crate) mod cluster;
mod cost;
mod defaults;
pub(crate) mod digits;
pub(crate) mod factoring;
mod fit;
pub(crate) mod independent;
mod layout;
pub(crate) mod mirror;
pub(crate) mod mixed;
mod parts;
pub(crate) mod plan;
mod ranking;
pub(crate) mod recipe;
mod rules;
pub(crate) mod several;
pub(crate) mod sizes;
mod sketch;
mod strides;
mod tiles;
