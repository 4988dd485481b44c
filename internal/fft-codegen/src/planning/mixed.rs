//! Which thread holds which element in each stage of a mixed-radix FFT, and where it lies in shared memory.
//!
//! As in `digits`, but an element's place has one digit for each stage, not bits. Stage p runs butterflies over digit p,
//! and leaves a digit of the bin number there, so exchanges that share a layout are in place. The other digits number the butterflies,
//! and thread t takes numbers t, t + T and so on. A stage of radix 1 only moves data: one comes first or last where the
//! threads' slots do not hold whole butterflies.

use crate::index::Index;
use crate::planning::strides::{extent, interleaved, padded_points, paddings};
use crate::program::Address;

/// Threads whose accesses stand for a block's when conflicts are counted.
const SAMPLED_THREADS: usize = 96;
/// With more threads in a row, a further barrier costs more than the conflicts that a further layout would save.
const FEW_THREADS: usize = 128;
/// With fewer, the barriers cost about this share of the accesses.
const BARRIER_SHARE: f64 = 0.1;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Mixed {
    pub radices: Vec<usize>,
    /// The values of each digit that shared memory holds: its radix, but see `lower/one_sided`.
    kept: Vec<usize>,
    threads: usize,
    /// Cells that one transaction of shared memory serves; a power of two.
    banks: usize,
    /// Each digit's stride in cells: for each exchange, or once for all.
    layouts: Vec<Vec<usize>>,
    orders: Vec<Order>,
}

/// Which digits of a butterfly's number run fastest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Order {
    /// The digits of the bin number, as the last stage needs.
    Bins,
    /// The digits of the sample number, as the first stage has.
    Samples,
}

impl Mixed {
    /// Orders each stage and lays out each exchange for the fewest bank conflicts. Unless it `may_pad`, the digits are dense.
    pub fn new(radices: &[usize], kept: &[usize], threads: usize, banks: usize, may_pad: bool) -> Self {
        let orders = vec![Order::Bins; radices.len()];
        let bare = Self { radices: radices.into(), kept: kept.into(), threads, banks, layouts: Vec::new(), orders };
        let ordered = |strides| Self { layouts: vec![strides], ..bare.clone() }.with_best_orders();
        let room = if may_pad { padded_points(kept) } else { kept.iter().product() };
        let (_, shared) = paddings(bare.natural_nest(), kept, banks, room)
            .map(ordered)
            .min_by_key(|(conflicts, layout)| (*conflicts, layout.extent()))
            .expect("no padding is affordable");
        let other = match radices.len() {
            _ if !may_pad => None,
            ..=2 => interleaved(kept, threads, banks).map(|strides| ordered(strides).1),
            _ => shared.with_own_layouts(room),
        };
        // The first takes more memory, and the second a barrier for each further layout.
        let in_a_block = |layout: &Self| layout.conflicts(Some(layout.pitch(layout.extent())));
        other.filter(|layout| 10 * in_a_block(layout) < 9 * in_a_block(&shared)).unwrap_or(shared)
    }

    /// The same orders, padded for other banks: within `room` cells if that holds the row, and else not at all.
    pub fn laid_out(&self, banks: usize, room: usize) -> Self {
        let room = room.clamp(self.kept.iter().product(), padded_points(&self.kept));
        paddings(self.natural_nest(), &self.kept, banks, room)
            .map(|strides| Self { banks, layouts: vec![strides], ..self.clone() })
            .min_by_key(|layout| (layout.conflicts(None), layout.extent()))
            .expect("no padding is affordable")
    }

    /// The digits as a sample's number has them, fastest first.
    fn natural_nest(&self) -> Vec<usize> {
        (0..self.radices.len()).rev().collect()
    }

    /// For one layout, with the conflicts that are then left in one row.
    fn with_best_orders(mut self) -> (usize, Self) {
        let mut conflicts = 0;
        for stage in 0..self.radices.len() {
            let by_bins = self.transactions(stage, self.strides(0), None);
            self.orders[stage] = Order::Samples;
            let is_last = stage + 1 == self.radices.len();
            let by_samples = if is_last { usize::MAX } else { self.transactions(stage, self.strides(0), None) };
            // A tie goes to the order in which neighbours share their twiddles.
            self.orders[stage] = if by_samples <= by_bins { Order::Samples } else { Order::Bins };
            conflicts += by_samples.min(by_bins) * self.slots(stage) * if stage == 0 || is_last { 1 } else { 2 };
        }
        (conflicts, self)
    }

    /// With a layout for each exchange, which has only two stages to suit. There is none if the one for all has few conflicts.
    fn with_own_layouts(&self, room: usize) -> Option<Self> {
        let stages = self.radices.len();
        let least = self.accesses() * SAMPLED_THREADS.min(self.threads).div_ceil(self.banks);
        if 9 * self.conflicts(None) <= 10 * least || self.threads > FEW_THREADS {
            return None;
        }
        let turning_at = |first_by_bins: usize| {
            let orders = (0..stages).map(|stage| if stage < first_by_bins { Order::Samples } else { Order::Bins });
            let ordered = Self { orders: orders.collect(), ..self.clone() };
            Self { layouts: (0..stages - 1).map(|exchange| ordered.best_layout(exchange, room)).collect(), ..ordered }
        };
        (1..stages).rev().map(turning_at).min_by_key(|layout| layout.conflicts(None))
    }

    /// One of the two stages gets neighbouring cells for its lanes, and the padding is for the other.
    fn best_layout(&self, exchange: usize, room: usize) -> Vec<usize> {
        let nests = [exchange, exchange + 1].map(|stage| [self.digits(stage), vec![stage]].concat());
        let layouts = nests.into_iter().flat_map(|nest| paddings(nest, &self.kept, self.banks, room));
        layouts.min_by_key(|strides| self.conflicts_in(exchange, strides, None)).expect("no padding is affordable")
    }

    fn strides(&self, exchange: usize) -> &[usize] {
        &self.layouts[exchange.min(self.layouts.len() - 1)]
    }

    /// Whether an exchange writes to other addresses than the writing threads last read.
    pub fn starts_layout(&self, exchange: usize) -> bool {
        exchange + 1 < self.radices.len() && (exchange == 0 || self.strides(exchange) != self.strides(exchange - 1))
    }

    /// Butterflies that a thread does in a stage. Operand or result r of butterfly b is in slot b + r · butterflies.
    pub fn butterflies(&self, stage: usize) -> usize {
        self.all_butterflies(stage).div_ceil(self.threads)
    }

    fn all_butterflies(&self, stage: usize) -> usize {
        self.kept.iter().product::<usize>() / self.kept[stage]
    }

    /// The number of bins that earlier stages have told apart.
    pub fn known(&self, stage: usize) -> usize {
        self.radices[..stage].iter().product()
    }

    /// Cells that one row spans.
    pub fn extent(&self) -> usize {
        let extents = self.layouts.iter().map(|strides| extent(&self.kept, strides));
        extents.max().filter(|_| self.radices.len() > 1).unwrap_or(0)
    }

    /// The distance between rows, from `least` up, with the fewest conflicts where a transaction spans rows.
    pub fn pitch(&self, least: usize) -> usize {
        (least..least + self.banks).min_by_key(|&pitch| self.conflicts(Some(pitch))).filter(|_| least > 0).unwrap_or(0)
    }

    /// What bank conflicts, and the barriers that avoid some, add to each thread's accesses in a block of many rows.
    pub fn repeated_accesses(&self) -> f64 {
        let all = self.conflicts(Some(self.pitch(self.extent()))) * self.banks;
        let barriers = if self.layouts.len() > 1 { BARRIER_SHARE * self.accesses() as f64 } else { 0.0 };
        (all as f64 / SAMPLED_THREADS as f64 - self.accesses() as f64).max(0.0) + barriers
    }

    /// The transactions of all accesses, in one row or in rows that are `pitch` apart.
    fn conflicts(&self, pitch: Option<usize>) -> usize {
        (0..self.radices.len() - 1).map(|exchange| self.conflicts_in(exchange, self.strides(exchange), pitch)).sum()
    }

    fn conflicts_in(&self, exchange: usize, strides: &[usize], pitch: Option<usize>) -> usize {
        (exchange..=exchange + 1).map(|stage| self.transactions(stage, strides, pitch) * self.slots(stage)).sum()
    }

    /// Values of a thread that shared memory holds in a stage.
    pub fn slots(&self, stage: usize) -> usize {
        self.kept[stage] * self.butterflies(stage)
    }

    /// The address of each of a stage's slots, in the exchange before it or the one after it.
    pub fn addresses(&self, stage: usize, exchange: usize) -> Vec<Address> {
        self.places(stage, |digit| self.strides(exchange)[digit])
    }

    /// For each slot, the weighted sum of its element's digits.
    pub fn places(&self, stage: usize, weight: impl Fn(usize) -> usize) -> Vec<Address> {
        let places = self.per_butterfly(stage, &self.runs(stage, &weight));
        let step = weight(stage);
        let operand =
            |r: usize| places.iter().map(move |place| Address { offset: place.offset + r * step, ..place.clone() });
        (0..self.kept[stage]).flat_map(operand).collect()
    }

    /// Where each butterfly finds its twiddles in a table, and the bin number at each place in that table.
    pub fn twiddle_order(&self, stage: usize) -> (Vec<Address>, Vec<usize>) {
        let digits: Vec<usize> = self.digits(stage).into_iter().filter(|&digit| digit < stage).collect();
        let weight = |digit| match digits.iter().position(|&known| known == digit) {
            Some(position) => digits[..position].iter().map(|&faster| self.kept[faster]).product(),
            None => 0,
        };
        let bin = |place: usize| {
            digits.iter().map(|&digit| place / weight(digit) % self.kept[digit] * self.known(digit)).sum()
        };
        let places = self.per_butterfly(stage, &self.runs(stage, weight));
        // Idle lanes load twiddles too, so they get a table that is long enough.
        let last =
            places.iter().flat_map(|place| (0..self.threads).map(|lane| place.base.at(lane) + place.offset)).max();
        let bins = (0..=last.unwrap_or(0)).map(bin).collect();
        (places.into_iter().map(|place| Address { lanes: None, ..place }).collect(), bins)
    }

    /// The digits of a butterfly's number, fastest first.
    fn digits(&self, stage: usize) -> Vec<usize> {
        let samples = (stage + 1..self.radices.len()).rev();
        let digits: Vec<usize> = match self.orders[stage] {
            Order::Bins => (0..stage).chain(samples).collect(),
            Order::Samples => samples.chain((0..stage).rev()).collect(),
        };
        digits.into_iter().filter(|&digit| self.radices[digit] > 1).collect()
    }

    /// The radix and the weight of each digit of a butterfly's number. Digits that continue each other are one.
    fn runs(&self, stage: usize, weight: impl Fn(usize) -> usize) -> Vec<(usize, usize)> {
        let mut runs: Vec<(usize, usize)> = Vec::new();
        for digit in self.digits(stage) {
            match runs.last_mut() {
                Some((radix, step)) if *radix * *step == weight(digit) => *radix *= self.kept[digit],
                _ => runs.push((self.kept[digit], weight(digit))),
            }
        }
        runs
    }

    /// The weighted sum of each butterfly's digits. Where it can, a butterfly shares the first one's base.
    fn per_butterfly(&self, stage: usize, runs: &[(usize, usize)]) -> Vec<Address> {
        let first = Index::of_digits(0, runs);
        let place = |butterfly: usize| {
            let start = butterfly * self.threads;
            let own = Index::of_digits(start, runs);
            let busy = self.threads.min(self.all_butterflies(stage) - start);
            let offset = own.at(0);
            let lanes = (busy < self.threads).then_some(busy);
            match (0..busy).all(|lane| own.at(lane) == first.at(lane) + offset) {
                true => Address { lanes, ..Address::new(first.clone(), offset) },
                false => Address { lanes, ..Address::new(own, 0) },
            }
        };
        (0..self.butterflies(stage)).map(place).collect()
    }

    /// A thread's reads and writes.
    fn accesses(&self) -> usize {
        (1..self.radices.len()).map(|stage| self.slots(stage - 1) + self.slots(stage)).sum()
    }

    /// Transactions that one access takes, in one row or in rows that are `pitch` apart.
    fn transactions(&self, stage: usize, strides: &[usize], pitch: Option<usize>) -> usize {
        let runs = self.runs(stage, |digit| strides[digit]);
        let sampled = if pitch.is_some() { SAMPLED_THREADS } else { SAMPLED_THREADS.min(self.threads) };
        // The digits are counted up, since dividing for each lane would be most of a plan's time.
        let mut cells = [0; SAMPLED_THREADS];
        let busy = self.all_butterflies(stage).min(self.threads).min(sampled);
        let mut period = 1;
        for (radix, stride) in runs {
            for lane in period..busy.min(period * radix) {
                cells[lane] = cells[lane - period] + stride;
            }
            period *= radix;
        }
        let mut total = 0;
        let mut lane = 0;
        let mut row_start = 0;
        for first in (0..sampled).step_by(self.banks) {
            let mut hits = [0_u8; 32];
            for _ in first..sampled.min(first + self.banks) {
                if lane < busy {
                    hits[(row_start + cells[lane]) & (self.banks - 1)] += 1;
                }
                lane += 1;
                if lane == self.threads {
                    (lane, row_start) = (0, row_start + pitch.unwrap_or(0));
                }
            }
            total += usize::from(hits.into_iter().max().unwrap_or(0));
        }
        total
    }
}
