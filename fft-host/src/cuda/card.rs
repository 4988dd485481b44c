//! What the driver says of a card.

use std::fmt;

use fft_target::hardware::OLDEST_SM;

use crate::error::{Error, ErrorKind, Result};
use crate::limits::Limits;

pub(crate) struct Card {
    pub ordinal: usize,
    pub name: String,
    pub multiprocessors: usize,
    /// Whether its memory is the host's, as on a Jetson.
    pub is_integrated: bool,
    /// The newest CUDA that its driver serves, such as 12070 for 12.7.
    pub driver_version: usize,
    pub limits: Limits,
}

impl Card {
    pub fn check_architecture(&self) -> Result<()> {
        if self.limits.hardware.sm >= OLDEST_SM {
            return Ok(());
        }
        let cause =
            format!("kernels need sm_{OLDEST_SM} or later, and {} is sm_{}", self.name, self.limits.hardware.sm);
        Err(Error::new(ErrorKind::Unsupported, cause))
    }
}

impl fmt::Display for Card {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cuda:{}{} ({})", self.ordinal, self.limits.name_suffix(), self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn card(name: &str, sm: usize) -> Card {
        let mut limits = Limits::OF_CPU;
        limits.hardware.sm = sm;
        Card { ordinal: 0, name: name.into(), multiprocessors: 1, is_integrated: false, driver_version: 12_000, limits }
    }

    #[test]
    fn an_old_card_is_refused_with_both_architectures() {
        let error = card("Tesla V100", 70).check_architecture().unwrap_err();
        assert_eq!(error.to_string(), "kernels need sm_75 or later, and Tesla V100 is sm_70");
        assert_eq!(card("Tesla T4", 75).check_architecture(), Ok(()));
    }
}
