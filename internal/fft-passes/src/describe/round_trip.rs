//! The description of a forward transform and its inverse, with a callback between them.

use std::fmt;

use super::ends::{BufferNeeds, Ends, Item};
use super::shapes::Layout;
use super::transform::{Kind, Transform};
use crate::error::{Result, mistake};

/// There and back by this forward transform. Its input and its output are both signals, and no memory holds its spectrum.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RoundTrip(pub Transform);

impl RoundTrip {
    /// The items of the input and the output.
    pub(crate) fn item(&self) -> Item {
        self.0.items().input
    }

    /// A transform whose two ends lie as this one's do.
    fn between_signals(&self) -> Result<Transform> {
        let Transform { kind, inverse, shifts, .. } = self.0;
        if inverse || !matches!(kind, Kind::C2c | Kind::R2c) {
            return mistake("a round trip takes a forward transform: `Transform::c2c` or `Transform::r2c`");
        }
        if shifts != Ends::default() {
            return mistake("a round trip takes no shifts: its callback gets each bin's own number");
        }
        if self.0.is_conjugated {
            return mistake("a round trip is not `conjugated`: its callback can do that to each bin");
        }
        Ok(Transform { kind: Kind::C2c, ..self.0.clone() })
    }

    pub(crate) fn layouts(&self) -> Result<Ends<Layout>> {
        self.between_signals()?.layouts()
    }

    pub(crate) fn needs(&self) -> Result<BufferNeeds> {
        self.between_signals()?.needs()
    }
}

/// The whole description, in a form that stays the same between releases.
impl fmt::Display for RoundTrip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "round trip by {}", self.0)
    }
}
