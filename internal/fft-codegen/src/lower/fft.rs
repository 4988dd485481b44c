//! The stages of the complex FFT: an exchange and butterflies for each stage.

use super::lowering::Lowering;
use super::scaling::shares;
use crate::arithmetic::butterfly::{Twiddle, dft, twiddle_powers};
use crate::arithmetic::graph::{Complex, ZERO};
use crate::arithmetic::roots::Turn;
use crate::index::Index;
use crate::planning::cluster::Cluster;
use crate::planning::digits::{BinaryStage, weigh};
use crate::planning::factoring::Factoring;
use crate::planning::mixed::Mixed;
use crate::program::{Address, RegisterSet, Step};

/// What is known of the first stage's operands.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Operands {
    Complex,
    Real,
    /// As `Complex`, in an FFT that has its own copy of the twiddles. With one copy for two FFTs, the compiler would
    /// hold them all in registers.
    Again,
    /// The operands of an inverse FFT with a factoring of its own, whose last stage takes only half of its operands.
    OneSided,
    /// The slots from this one on are zero.
    Padded(usize),
}

/// A stage's twiddles: what it loads, and for each butterfly the start of its own among those and a constant turn.
#[derive(Default)]
struct Twiddles {
    loads: Vec<Address>,
    butterflies: Vec<(usize, usize)>,
    period: usize,
}

impl Lowering<'_> {
    /// The FFT, times `scale`.
    pub(super) fn fft(&mut self, operands: Operands, scale: f64) -> Vec<usize> {
        let fft = self.fft;
        let mut lowered = Vec::new();
        for (number, share) in shares(scale, &fft.radices()).into_iter().enumerate() {
            lowered.extend(self.scale(share, fft.inputs(number)));
            lowered.push(self.radix_stage(
                number,
                if number == 0 || matches!(operands, Operands::Again | Operands::OneSided) {
                    operands
                } else {
                    Operands::Complex
                },
            ));
        }
        lowered
    }

    fn radix_stage(&mut self, number: usize, operands: Operands) -> usize {
        let fft = self.fft;
        let radices = self.fft.radices();
        let suffix = match operands {
            Operands::Complex => "",
            Operands::Again => "_again",
            Operands::OneSided => "_inverse",
            Operands::Real => "_real",
            Operands::Padded(slots) => &format!("_from_{slots}"),
        };
        let name = format!("stage_{}{suffix}", number + 1);
        if let Some(shared) = self.stage_named(&name) {
            return shared;
        }
        let radix = radices[number];
        let count = fft.butterflies(number);
        let slots = if number == 0 { radix * count } else { fft.slots(number) };
        let twiddles = match fft {
            _ if radix == 1 || radices[..number].iter().all(|&earlier| earlier == 1) => Twiddles::default(),
            Factoring::Binary(stages, _) => self.binary_twiddles(&stages[number]),
            Factoring::Mixed(mixed) => self.mixed_twiddles(mixed, number),
        };

        let inputs = fft.inputs(number);
        let mut steps = Vec::new();
        if let Some(exchange) = number.checked_sub(1) {
            let [to, from] = exchange_addresses(fft, self.plan.cluster, exchange);
            let loads = (!twiddles.loads.is_empty()).then(|| Step::Twiddles(twiddles.loads.clone()));
            steps = self.exchange(&to, loads, RegisterSet::Values, &from);
        }
        // Earlier reads must end before the next write. Waiting here lets warps drift apart over the
        // butterflies, so that one's writes overlap another's arithmetic.
        let starts_layout = match fft {
            Factoring::Binary(_, exchanges) => exchanges.starts_layout(number),
            Factoring::Mixed(mixed) => mixed.starts_layout(number),
        };
        steps.extend(starts_layout.then(|| Self::make_way(&exchange_addresses(fft, self.plan.cluster, number)[0])));
        steps.push(self.butterflies([radix, count], slots, operands, &twiddles));
        let action = if number == 0 { "Radix" } else { "An exchange through shared memory, then radix" };
        self.stage(name, format!("Stage {} of {}. {action} {radix}.", number + 1, radices.len()), inputs, steps)
    }

    /// Powers of w = exp(−2πi·k/L), with k the lane's part of the bin number and L the length so far.
    fn binary_twiddles(&mut self, stage: &BinaryStage) -> Twiddles {
        let weights: Vec<usize> =
            stage.lane_bits(self.plan.cluster).into_iter().map(|position| stage.bin_weight(position)).collect();
        let distinct = weights.iter().sum::<usize>() + 1;
        let period = stage.radix() << stage.known_bits.len();
        let load = |power| {
            Address::new(
                Index::weighted(&weights),
                self.table((0..distinct).map(|k| Turn::new(k * power, period).parts())),
            )
        };
        let shift = |butterfly| (0, weigh(butterfly, &stage.butterfly_bits, |position| stage.bin_weight(position)));
        let loads = twiddle_powers(stage.radix()).into_iter().map(load).collect();
        Twiddles { loads, butterflies: (0..stage.butterflies()).map(shift).collect(), period }
    }

    /// Powers of w = exp(−2πi·k/L), with k the whole bin number, loaded once for the butterflies that share it.
    fn mixed_twiddles(&mut self, mixed: &Mixed, stage: usize) -> Twiddles {
        let radix = mixed.radices[stage];
        let (places, bins) = mixed.twiddle_order(stage);
        let period = radix * mixed.known(stage);
        let table = |power| self.table(bins.iter().map(|k| Turn::new(k * power, period).parts()));
        let tables: Vec<usize> = twiddle_powers(radix).into_iter().map(table).collect();
        let mut twiddles = Twiddles { period, ..Twiddles::default() };
        for place in places {
            let own: Vec<_> =
                tables.iter().map(|table| Address::new(place.base.clone(), table + place.offset)).collect();
            let start = twiddles.loads.iter().position(|load| *load == own[0]).unwrap_or(twiddles.loads.len());
            twiddles.loads.extend(own.into_iter().skip(twiddles.loads.len() - start));
            twiddles.butterflies.push((start, 0));
        }
        twiddles
    }

    fn butterflies(
        &mut self,
        [radix, count]: [usize; 2],
        slots: usize,
        operands: Operands,
        twiddles: &Twiddles,
    ) -> Step {
        let mut graph = self.graph();
        let mut x = graph.take(RegisterSet::Values, slots);
        let (suffix, kind) = match operands {
            Operands::OneSided if slots < radix * count => {
                x[..count].iter_mut().for_each(|z| *z = graph.scale(0.5, *z));
                x.resize(radix * count, Complex { re: ZERO, im: ZERO });
                ("_one_sided", "one-sided")
            }
            Operands::Complex | Operands::Again | Operands::OneSided => {
                if twiddles.loads.is_empty() {
                    ("", "plain")
                } else {
                    ("_twiddled", "twiddled")
                }
            }
            Operands::Real => {
                x.iter_mut().for_each(|z| z.im = ZERO);
                ("_real", "real")
            }
            Operands::Padded(first_zero) => {
                x[first_zero..].fill(Complex { re: ZERO, im: ZERO });
                ("_padded", "zero-padded")
            }
        };
        let loaded = if twiddles.loads.is_empty() {
            Vec::new()
        } else {
            graph.take(RegisterSet::Twiddles, twiddles.loads.len())
        };
        for butterfly in 0..count {
            let operands: Vec<Complex> = x[butterfly..].iter().step_by(count).copied().collect();
            let (start, shift) = twiddles.butterflies.get(butterfly).copied().unwrap_or_default();
            let twiddle = Twiddle { powers: &loaded[start..], shift, period: twiddles.period.max(1) };
            for (r, result) in dft(&mut graph, &operands, twiddle).into_iter().enumerate() {
                x[butterfly + r * count] = result;
            }
        }
        let noun = if count == 1 { "butterfly" } else { "butterflies" };
        self.apply(graph.finish(
            &format!("radix_{radix}{suffix}"),
            &format!("{count} radix-{radix} {noun} on {kind} operands."),
            &x,
        ))
    }
}

/// Where the stage before an exchange writes each slot, and where the stage after it reads each.
fn exchange_addresses(fft: &Factoring, cluster: Cluster, exchange: usize) -> [Vec<Address>; 2] {
    let (stages, exchanges) = match fft {
        Factoring::Binary(stages, exchanges) => (stages, exchanges),
        Factoring::Mixed(mixed) => return [exchange, exchange + 1].map(|stage| mixed.addresses(stage, exchange)),
    };
    let writer = &stages[exchange];
    let reader = &stages[exchange + 1];
    let strides = &exchanges.layout(exchange).strides;
    let stride = |position: u32| strides[position as usize];
    let mut to = binary_addresses(writer, cluster, &writer.result_bits, stride);
    if writer.block_bits != reader.block_bits {
        let weight = |position| reader.block_bits.iter().position(|&bit| bit == position).map_or(0, |bit| 1 << bit);
        for (address, block) in to.iter_mut().zip(binary_addresses(writer, cluster, &writer.result_bits, weight)) {
            address.block = Some(block.base.plus(block.offset));
        }
    }
    [to, binary_addresses(reader, cluster, &reader.operand_bits, stride)]
}

/// The address of each slot, where `digit_bits` places the operands or the results of the stage's butterflies.
fn binary_addresses(
    stage: &BinaryStage,
    cluster: Cluster,
    digit_bits: &[u32],
    stride: impl Fn(u32) -> usize,
) -> Vec<Address> {
    let base = Index::weighted(&stage.lane_bits(cluster).into_iter().map(&stride).collect::<Vec<_>>());
    let slot_bits = [&stage.butterfly_bits, digit_bits].concat();
    (0..1 << slot_bits.len()).map(|slot| Address::new(base.clone(), weigh(slot, &slot_bits, &stride))).collect()
}
