//! Transforms across several devices: which box each rank owns, and the steps that it takes.
//!
//! The ranks form a grid. A signal's first axis is cut over the grid's rows and its second over the columns, of which slabs have
//! one. *Transposed*, the first axis is whole, and the next two are cut over the rows and the columns.

mod exchanges;
mod steps;

use std::fmt;
use std::ops::Range;

use crate::describe::ends::Ends;
use crate::describe::job::{Job, Work};
use crate::describe::round_trip::RoundTrip;
use crate::describe::transform::{Kind, Transform};
use crate::error::{Result, mistake};
pub use steps::{Area, Piece, RankSchedule, Spot, Stage, Step, Task};

/// A step notes the chunks that it uses in the bits of a word.
const MAX_CHUNKS: usize = 60;
/// Far past any machine, and few enough that a schedule is quick to make.
const MAX_RANKS: usize = 1 << 16;

/// A transform of two or three axes whose arrays are cut into a box for each rank, for a `DistributedPlan`.
///
/// ```
/// # use fft_passes::{Distributed, Transform};
/// let spectrum = Distributed::slabs(Transform::r2c(&[100, 100, 100])).transposed();
/// assert_eq!(spectrum.input_box(2, 3)?, [68..100, 0..100, 0..100]);
/// assert_eq!(spectrum.output_box(2, 3)?, [0..100, 68..100, 0..51]);
/// # Ok::<(), fft_passes::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Distributed {
    transform: Transform,
    cut: Cut,
    is_transposed: bool,
    chunks: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Cut {
    Slabs,
    /// With the grid's rows and columns, if they are stated.
    Pencils(Option<[usize; 2]>),
}

/// A rank's place in the grid.
#[derive(Clone, Copy)]
struct Seat {
    rows: usize,
    columns: usize,
    row: usize,
    column: usize,
}

impl Distributed {
    /// Each rank has some whole planes of the signal, or some rows of a picture.
    pub fn slabs(transform: Transform) -> Self {
        Self { transform, cut: Cut::Slabs, is_transposed: false, chunks: None }
    }

    /// Each rank has a part of a volume's first two axes. The grid of ranks is as square as their number allows.
    pub fn pencils(transform: Transform) -> Self {
        Self { cut: Cut::Pencils(None), ..Self::slabs(transform) }
    }

    /// Pencils on a grid of so many parts along the first axis and along the second. Rank `row * columns + column` has each.
    pub fn grid(self, rows: usize, columns: usize) -> Self {
        Self { cut: Cut::Pencils(Some([rows, columns])), ..self }
    }

    /// The spectrum is cut along the axes after the first, which saves half of the exchanges. The axes keep their order.
    pub fn transposed(self) -> Self {
        Self { is_transposed: true, ..self }
    }

    /// Each exchange goes in up to so many chunks, from 1 to 60. By default that follows from the size.
    pub fn chunks(self, count: usize) -> Self {
        Self { chunks: Some(count), ..self }
    }

    /// The whole transform.
    pub fn transform(&self) -> &Transform {
        &self.transform
    }

    /// The items of the input that a rank owns, along each axis. It holds them in C order, and may have none.
    pub fn input_box(&self, rank: usize, ranks: usize) -> Result<Vec<Range<usize>>> {
        Ok(self.boxes(self.seat(rank, ranks)?, false).input)
    }

    /// The items of the output that a rank owns, along each axis.
    pub fn output_box(&self, rank: usize, ranks: usize) -> Result<Vec<Range<usize>>> {
        Ok(self.boxes(self.seat(rank, ranks)?, false).output)
    }

    /// The steps of one rank, for a job whose work is this transform, or a round trip by it.
    pub fn schedule(&self, job: &Job, rank: usize, ranks: usize) -> Result<RankSchedule> {
        let seat = self.seat(rank, ranks)?;
        job.needs()?;
        Ok(steps::schedule(self, job, seat, matches!(job.work, Work::RoundTrip(RoundTrip(_)))))
    }

    fn boxes(&self, seat: Seat, is_round_trip: bool) -> Ends<Vec<Range<usize>>> {
        let signal = seat.natural_box(&self.transform.shape);
        let bins = self.spectrum_shape();
        let spectrum = if self.is_transposed { seat.transposed_box(&bins) } else { seat.natural_box(&bins) };
        match self.transform.inverse {
            _ if is_round_trip => Ends::both(signal),
            true => Ends { input: spectrum, output: signal },
            false => Ends { input: signal, output: spectrum },
        }
    }

    fn spectrum_shape(&self) -> Vec<usize> {
        if self.transform.inverse { self.transform.whole_input_shape() } else { self.transform.output_shape() }
    }

    /// Checks the description too.
    fn seat(&self, rank: usize, ranks: usize) -> Result<Seat> {
        self.check()?;
        if ranks > MAX_RANKS || rank >= ranks {
            return mistake(format!(
                "there is no rank {rank} of {ranks}: they count from 0, and are at most {MAX_RANKS}"
            ));
        }
        let columns = match self.cut {
            Cut::Slabs => 1,
            Cut::Pencils(None) => (1..=ranks.isqrt()).rfind(|&columns| ranks.is_multiple_of(columns)).unwrap_or(1),
            Cut::Pencils(Some([rows, columns])) if rows.checked_mul(columns) == Some(ranks) => columns,
            Cut::Pencils(Some([rows, columns])) => {
                return mistake(format!("the grid is {rows} × {columns}, and there are {ranks} ranks"));
            }
        };
        Ok(Seat { rows: ranks / columns, columns, row: rank / columns, column: rank % columns })
    }

    fn check(&self) -> Result<()> {
        let Transform { kind, inverse, norm, ref shape, ref axes, .. } = self.transform;
        self.transform.needs()?;
        let plain = Transform { inverse, norm, ..Transform::new(kind, shape) };
        mistake(match kind {
            Kind::Dct(_) | Kind::Dst(_) => "a distributed transform is c2c, r2c or c2r".into(),
            _ if !(2..=3).contains(&shape.len()) => {
                format!("a distributed transform has two or three axes, and this has {}", shape.len())
            }
            _ if *axes != plain.axes => {
                format!("a distributed transform is along all axes in order, {:?}, and not {axes:?}", plain.axes)
            }
            _ if self.transform != plain => "a distributed transform takes no options but `inverse` and `norm`".into(),
            _ if self.cut != Cut::Slabs && shape.len() == 2 => {
                "pencils need three axes, so cut a picture into slabs".into()
            }
            _ if self.chunks.is_some_and(|count| !(1..=MAX_CHUNKS).contains(&count)) => {
                format!("an exchange has from 1 to {MAX_CHUNKS} chunks")
            }
            _ => return Ok(()),
        })
    }

    /// All but the transform, in words that each start with a comma.
    pub fn manner(&self) -> impl fmt::Display {
        fmt::from_fn(|f| {
            match self.cut {
                Cut::Slabs => f.write_str(", as slabs"),
                Cut::Pencils(None) => f.write_str(", as pencils"),
                Cut::Pencils(Some([rows, columns])) => write!(f, ", as {rows} × {columns} pencils"),
            }?;
            f.write_str(if self.is_transposed { ", transposed" } else { "" })?;
            self.chunks.iter().try_for_each(|count| write!(f, ", {count} chunks"))
        })
    }
}

/// One of the `parts` of an axis. All have one length, but that the last ones may be short or empty.
fn part(len: usize, parts: usize, number: usize) -> Range<usize> {
    let [start, end] = [number, number + 1].map(|number| len.min(number * len.div_ceil(parts)));
    start..end
}

impl Seat {
    fn natural_box(self, shape: &[usize]) -> Vec<Range<usize>> {
        self.cut_from(0, shape)
    }

    fn transposed_box(self, shape: &[usize]) -> Vec<Range<usize>> {
        self.cut_from(1, shape)
    }

    /// With one axis cut over the rows, and the next over the columns.
    fn cut_from(self, first: usize, shape: &[usize]) -> Vec<Range<usize>> {
        let own = |(axis, &len): (usize, &usize)| match axis.checked_sub(first) {
            Some(0) => part(len, self.rows, self.row),
            Some(1) => part(len, self.columns, self.column),
            _ => 0..len,
        };
        shape.iter().enumerate().map(own).collect()
    }
}
