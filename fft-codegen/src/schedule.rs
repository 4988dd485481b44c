//! The complex FFT inside a plan: its passes, and the layout of their exchanges.

use crate::digits::Pass;
use crate::hardware::{TRANSACTION_BYTES, WARP_THREADS};
use crate::layout::Exchanges;
use crate::mixed::Mixed;
use crate::recipe::Recipe;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Schedule {
    /// A power of two, where bits can be arranged so that no access has a bank conflict.
    Binary(Vec<Pass>, Exchanges),
    Mixed(Mixed),
}

impl Schedule {
    pub fn new(recipe: &Recipe, cell_bytes: usize) -> Self {
        let (length, threads) = (recipe.length, recipe.threads);
        let banks = (TRANSACTION_BYTES / cell_bytes).min(WARP_THREADS);
        if !length.is_power_of_two() {
            return Self::Mixed(Mixed::new(&recipe.radices, threads, banks));
        }
        let bank_bits = banks.min(threads).ilog2();
        let passes = Pass::sequence(length, length / threads, bank_bits);
        let exchanges = Exchanges::new(&passes, bank_bits);
        Self::Binary(passes, exchanges)
    }

    pub fn radices(&self) -> Vec<usize> {
        match self {
            Self::Binary(passes, _) => passes.iter().map(Pass::radix).collect(),
            Self::Mixed(mixed) => mixed.radices.clone(),
        }
    }

    /// Values that a thread holds in a pass.
    pub fn slots(&self, pass: usize) -> usize {
        match self {
            Self::Binary(passes, _) => passes[pass].radix() * passes[pass].butterflies(),
            Self::Mixed(mixed) => mixed.radices[pass] * mixed.butterflies(pass),
        }
    }

    /// Cells of shared memory that a row alone spans.
    pub fn extent(&self) -> usize {
        match self {
            Self::Binary(_, exchanges) => exchanges.extent(),
            Self::Mixed(mixed) => mixed.extent(),
        }
    }

    /// The distance between rows that span `extent` cells.
    pub fn pitch(&self, extent: usize) -> usize {
        match self {
            Self::Binary(_, exchanges) => exchanges.pitch(),
            Self::Mixed(mixed) => mixed.pitch(extent),
        }
    }

    pub fn barriers(&self, value_parts: usize) -> usize {
        match self {
            Self::Binary(_, exchanges) => exchanges.barriers(value_parts),
            Self::Mixed(mixed) => mixed.barriers(value_parts),
        }
    }
}
