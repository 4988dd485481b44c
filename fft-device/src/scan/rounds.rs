//! A scan of the items where they lie.
//!
//! Items lie in *rounds*: one item, or one pair, for each lane. Within a round, each *run* of lanes that share a warp
//! is scanned by doubling steps (Kogge–Stone), and the runs' totals one after another. A carry joins the rounds.

use bytemuck::Pod;

use crate::array::Array;
use crate::description::{Description, Shape};
use crate::fragment::Fragment;
use crate::scratch::{Scratch, block_lanes, warp_run};
use crate::shape::below;
use crate::thread::shuffle;

#[inline(always)]
pub(super) fn scan<T: Pod, S: Shape>(
    row: Fragment<T, S>,
    scratch: Scratch<T, S::Of>,
    combine: impl Fn(T, T) -> T,
) -> Fragment<T, S> {
    Scan { row, scratch, combine }.run()
}

/// A value for each round.
type Rounds<T, S> = <<S as Shape>::Of as Description>::Slots<T>;

struct Scan<T: Copy, S: Shape, F> {
    row: Fragment<T, S>,
    scratch: Scratch<T, S::Of>,
    combine: F,
}

impl<T: Pod, S: Shape, F: Fn(T, T) -> T> Scan<T, S, F> {
    /// A lane's items in a round.
    const WIDTH: usize = if S::PAIRED { 2 } else { 1 };
    const ROUNDS: usize = S::LEN.div_ceil(Self::WIDTH * S::Of::STRIDE);
    const RUN: usize = warp_run::<S::Of>();
    const RUNS: usize = S::Of::STRIDE / Self::RUN;
    /// Between the rounds' totals in shared memory. It is odd, since a thread walks along each.
    const PITCH: usize = Self::RUNS | 1;
    /// The rounds whose totals are in shared memory at once.
    const BATCH: usize = {
        let fitting = Scratch::<T, S::Of>::LEAST_LEN / Self::PITCH;
        assert!(Self::RUNS == 1 || fitting > 0, "this kernel's shared memory is too small to scan items of this size");
        if fitting > block_lanes::<S::Of>() { block_lanes::<S::Of>() } else { fitting }
    };

    #[inline(always)]
    fn run(&self) -> Fragment<T, S> {
        let in_run = self.within_runs();
        let before_run = if Self::RUNS == 1 { self.carries(in_run) } else { self.before_runs(in_run) };
        let before_lane = if S::PAIRED { self.of_earlier_lane(in_run, 1) } else { in_run };
        Fragment::build(self.row.fft, |slot| {
            let round = slot / Self::WIDTH;
            let within = match S::PAIRED && slot % 2 == 0 {
                true => self.after((self.place() > 0).then(|| before_lane.as_ref()[round]), self.item(slot)),
                false => in_run.as_ref()[round],
            };
            let is_first_run = (round == 0) & (self.row.fft.lane() < Self::RUN as u32);
            self.after((!is_first_run).then(|| before_run.as_ref()[round]), within)
        })
    }

    /// For each round, the items from the start of the run to this lane's last.
    #[inline(always)]
    fn within_runs(&self) -> Rounds<T, S> {
        let mut values = self.for_rounds(|round| match S::PAIRED {
            true => (self.combine)(self.item(2 * round), self.item(2 * round + 1)),
            false => self.item(round),
        });
        <[(); 5]>::build(|bit| {
            if 1 << bit < Self::RUN {
                let earlier = self.of_earlier_lane(values, 1 << bit);
                let has_earlier = self.place() >= 1 << bit;
                values = self.for_rounds(|round| {
                    self.after(has_earlier.then(|| earlier.as_ref()[round]), values.as_ref()[round])
                });
            }
        });
        values
    }

    /// For each round but the first, all items before it, where the row is one run.
    #[inline(always)]
    fn carries(&self, in_run: Rounds<T, S>) -> Rounds<T, S> {
        let totals = self.of_lane(in_run, Self::RUN as u32 - 1);
        let mut carry = None;
        Array::build(|round| {
            let before = carry.unwrap_or(T::zeroed());
            if round + 1 < Self::ROUNDS {
                carry = Some(self.after(carry, totals.as_ref()[round]));
            }
            before
        })
    }

    /// For each round, all items before this lane's run, if there are any.
    #[inline(always)]
    fn before_runs(&self, in_run: Rounds<T, S>) -> Rounds<T, S> {
        let own_run = self.row.fft.lane() / Self::RUN as u32;
        let mut carry = None;
        Array::build(|round| {
            if round >= Self::ROUNDS {
                return T::zeroed();
            }
            if round % Self::BATCH == 0 {
                self.scan_totals(in_run, round);
            }
            // SAFETY: the scratch holds the batch. A run that another follows is whole, so its total is there.
            let up_to = |run: u32| unsafe { self.scratch.read((round % Self::BATCH * Self::PITCH) as u32 + run) };
            let before =
                if self.has(round) & (own_run > 0) { Some(self.after(carry, up_to(own_run - 1))) } else { carry };
            if round + 1 < Self::ROUNDS {
                carry = Some(self.after(carry, up_to(Self::RUNS as u32 - 1)));
            }
            before.unwrap_or(T::zeroed())
        })
    }

    /// Leaves in shared memory, for each whole run of a batch of rounds, the items from its round's start to its end.
    #[inline(always)]
    fn scan_totals(&self, in_run: Rounds<T, S>, first: usize) {
        let scratch = &self.scratch;
        let own_run = self.row.fft.lane() / Self::RUN as u32;
        scratch.open();
        if self.place() == Self::RUN as u32 - 1 {
            Rounds::<(), S>::build(|round| {
                if (first..first + Self::BATCH).contains(&round) && self.has(round) {
                    // SAFETY: the scratch holds the batch, and is open.
                    unsafe {
                        scratch.send_to_all(((round - first) * Self::PITCH) as u32 + own_run, in_run.as_ref()[round])
                    };
                }
            });
        }
        scratch.close();

        let walked = scratch.lane_in_block();
        let lanes_left = ((S::LEN / Self::WIDTH) as u32).saturating_sub((first as u32 + walked) * S::Of::STRIDE as u32);
        let whole_runs = (lanes_left / Self::RUN as u32).min(Self::RUNS as u32);
        if (walked < Self::BATCH as u32) & (whole_runs > 0) {
            let start = walked * Self::PITCH as u32;
            // SAFETY: these are the totals of one round of the batch, which only this thread walks.
            unsafe {
                let mut total = scratch.read(start);
                for run in 1..whole_runs {
                    total = (self.combine)(total, scratch.read(start + run));
                    scratch.write(start + run, [total]);
                }
            }
        }
        scratch.barrier();
    }

    /// The values of the lane that is so many places earlier in the run, or else of its first.
    #[inline(always)]
    fn of_earlier_lane(&self, values: Rounds<T, S>, places: u32) -> Rounds<T, S> {
        self.of_lane(values, self.place().saturating_sub(places))
    }

    /// The values of the lane at this place in the run.
    #[inline(always)]
    fn of_lane(&self, values: Rounds<T, S>, place: u32) -> Rounds<T, S> {
        let scratch = &self.scratch;
        let fft = self.row.fft;
        if Self::RUN == 1 {
            return values;
        }
        if !fft.across {
            let source = (scratch.thread.thread_idx()[0] - self.place() + place) as usize;
            return Array::build(|round| match values.as_ref()[round] {
                value if round < Self::ROUNDS => shuffle(scratch.thread, value, source),
                unused => unused,
            });
        }
        Array::build(|round| {
            if round >= Self::ROUNDS {
                return T::zeroed();
            }
            // SAFETY: the scratch holds a value for each lane.
            unsafe {
                scratch.barrier();
                scratch.write(fft.lane(), [values.as_ref()[round]]);
                scratch.barrier();
                scratch.read(fft.lane() - self.place() + place)
            }
        })
    }

    /// Calls `value` for each round in which this lane has an item.
    #[inline(always)]
    fn for_rounds(&self, value: impl Fn(usize) -> T) -> Rounds<T, S> {
        Array::build(|round| if self.has(round) { value(round) } else { T::zeroed() })
    }

    #[inline(always)]
    fn has(&self, round: usize) -> bool {
        below::<S>(S::LEN, self.row.fft.lane(), round * Self::WIDTH)
    }

    #[inline(always)]
    fn item(&self, slot: usize) -> T {
        self.row.in_slot(slot).unwrap_or(T::zeroed())
    }

    /// This lane's place in its run.
    #[inline(always)]
    fn place(&self) -> u32 {
        self.row.fft.lane() % Self::RUN as u32
    }

    #[inline(always)]
    fn after(&self, earlier: Option<T>, later: T) -> T {
        earlier.map_or(later, |earlier| (self.combine)(earlier, later))
    }
}
