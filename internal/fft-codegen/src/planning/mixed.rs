//! Which thread holds which element in each stage of a mixed-radix FFT, and where it lies in shared memory.
//!
//! As in `digits`, but an element's place has one digit for each stage, not bits. BinaryStage p runs butterflies over digit p,
//! and leaves a digit of the bin number there, so exchanges are in place. The other digits number the butterflies,
//! and thread t takes numbers t, t + T and so on. A stage of radix 1 only moves data: one comes first or last where the
//! threads' slots do not hold whole butterflies.

use crate::factors::primes;
use crate::index::Index;
use crate::program::Address;

/// Threads whose accesses stand for a block's when conflicts are counted.
const SAMPLED_THREADS: usize = 96;
/// The points of a row that can afford a third more shared memory.
const SHORT_ROW: usize = 640;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Mixed {
    pub radices: Vec<usize>,
    /// The values of each digit that shared memory holds: its radix, but see `lower/one_sided`.
    kept: Vec<usize>,
    threads: usize,
    /// Cells that one transaction of shared memory serves; a power of two.
    banks: usize,
    /// In cells, for each digit.
    strides: Vec<usize>,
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
    /// Orders each stage, and if it `may_pad` pads the two outermost digits, for the fewest bank conflicts.
    pub fn new(radices: &[usize], kept: &[usize], threads: usize, banks: usize, may_pad: bool) -> Self {
        let ordered = |strides| {
            let orders = vec![Order::Bins; radices.len()];
            Self { radices: radices.into(), kept: kept.into(), threads, banks, strides, orders }.with_best_orders()
        };
        let room = if may_pad { padded_points(kept) } else { kept.iter().product() };
        let affordable = paddings(radices, kept, banks).map(ordered).filter(|(_, layout)| layout.extent() <= room);
        let (_, best) = affordable
            .min_by_key(|(conflicts, layout)| (*conflicts, layout.extent()))
            .expect("no padding is affordable");
        let interleaved =
            may_pad.then(|| interleaved(kept, threads, banks)).flatten().map(|strides| ordered(strides).1);
        let in_a_block = |layout: &Self| layout.conflicts(Some(layout.pitch(layout.extent())));
        interleaved.filter(|layout| 10 * in_a_block(layout) < 9 * in_a_block(&best)).unwrap_or(best)
    }

    /// The same orders, padded for other banks: within `room` cells if that holds the row, and else not at all.
    pub fn laid_out(&self, banks: usize, room: usize) -> Self {
        let room = room.clamp(self.kept.iter().product(), padded_points(&self.kept));
        let layouts = paddings(&self.radices, &self.kept, banks).map(|strides| Self { banks, strides, ..self.clone() });
        let affordable = layouts.filter(|layout| layout.extent() <= room);
        affordable.min_by_key(|layout| (layout.conflicts(None), layout.extent())).expect("no padding is affordable")
    }

    /// With the conflicts that are then left in one row.
    fn with_best_orders(mut self) -> (usize, Self) {
        let mut conflicts = 0;
        for stage in 0..self.radices.len() {
            let by_bins = self.transactions(stage, None);
            self.orders[stage] = Order::Samples;
            let by_samples = if stage + 1 < self.radices.len() { self.transactions(stage, None) } else { usize::MAX };
            // A tie goes to the order in which neighbours share their twiddles.
            self.orders[stage] = if by_samples <= by_bins { Order::Samples } else { Order::Bins };
            conflicts += by_samples.min(by_bins) * self.touches(stage);
        }
        (conflicts, self)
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
        let last: usize = self.kept.iter().zip(&self.strides).map(|(radix, stride)| (radix - 1) * stride).sum();
        if self.radices.len() > 1 { last + 1 } else { 0 }
    }

    /// The distance between rows, from `least` up, with the fewest conflicts where a transaction spans rows.
    pub fn pitch(&self, least: usize) -> usize {
        (least..least + self.banks).min_by_key(|&pitch| self.conflicts(Some(pitch))).filter(|_| least > 0).unwrap_or(0)
    }

    /// The accesses that bank conflicts add to each thread's, in a block of many rows.
    pub fn repeated_accesses(&self) -> f64 {
        let own: usize = (0..self.radices.len()).map(|stage| self.touches(stage)).sum();
        let all = self.conflicts(Some(self.pitch(self.extent()))) * self.banks;
        (all as f64 / SAMPLED_THREADS as f64 - own as f64).max(0.0)
    }

    /// The transactions of all accesses, in one row or in rows that are `pitch` apart.
    fn conflicts(&self, pitch: Option<usize>) -> usize {
        (0..self.radices.len()).map(|stage| self.transactions(stage, pitch) * self.touches(stage)).sum()
    }

    /// Values of a thread that shared memory holds in a stage.
    pub fn slots(&self, stage: usize) -> usize {
        self.kept[stage] * self.butterflies(stage)
    }

    /// The address of each slot.
    pub fn addresses(&self, stage: usize) -> Vec<Address> {
        self.places(stage, |digit| self.strides[digit])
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

    /// A middle stage both reads and writes.
    fn touches(&self, stage: usize) -> usize {
        self.slots(stage) * if stage == 0 || stage + 1 == self.radices.len() { 1 } else { 2 }
    }

    /// Transactions that one access takes, in one row or in rows that are `pitch` apart.
    fn transactions(&self, stage: usize, pitch: Option<usize>) -> usize {
        let runs = self.runs(stage, |digit| self.strides[digit]);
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

/// The cells that a row may take with its padding.
fn padded_points(kept: &[usize]) -> usize {
    kept.iter().product::<usize>() * 9 / 8
}

/// The strides of nested digits, for each padding of the two outermost that is worth trying.
fn paddings(radices: &[usize], kept: &[usize], banks: usize) -> impl Iterator<Item = Vec<usize>> {
    let outermost: Vec<usize> = (0..radices.len() - 1).filter(|&digit| radices[digit] > 1).collect();
    let nested = move |pads: [usize; 2]| {
        let mut strides = vec![0; radices.len()];
        let mut extent = 1;
        for digit in (0..radices.len()).rev() {
            let pad = outermost.iter().zip(pads).find(|&(&padded, _)| padded == digit).map_or(0, |(_, pad)| pad);
            strides[digit] = extent + pad;
            extent = strides[digit] * kept[digit];
        }
        strides
    };
    (0..banks).flat_map(|outer| (0..4).map(move |inner| [outer, inner])).map(nested)
}

/// For a short row of two digits, strides that leave no conflicts where a transaction spans rows. In one stage the lanes
/// step by the first, and in the other by the second, so both must be odd, and after T steps at the bank where the
/// next row starts. Two coprime strides give every element its own cell if either is at least the other's count.
fn interleaved(kept: &[usize], threads: usize, banks: usize) -> Option<Vec<usize>> {
    let &[first, second] = kept else { return None };
    if first * second > SHORT_ROW {
        return None;
    }
    let odd = || (1..=first.max(second) + banks).step_by(2);
    let suits = |&[a, b]: &[usize; 2]| {
        let coprime = primes(a).into_iter().all(|prime| !b.is_multiple_of(prime));
        coprime && (a >= second || b >= first) && (a.abs_diff(b) * threads).is_multiple_of(banks)
    };
    let extent = |[a, b]: &[usize; 2]| (first - 1) * a + (second - 1) * b + 1;
    let best = odd().flat_map(|a| odd().map(move |b| [a, b])).filter(suits).min_by_key(extent)?;
    (3 * extent(&best) <= 4 * first * second).then(|| best.into())
}
