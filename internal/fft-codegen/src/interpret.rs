//! Runs a [`Program`] on one row, all lanes in step, with the roundings that a GPU makes.

use fft_target::Precision;

use crate::arithmetic::rounding::round;
use crate::planning::plan::Plan;
use crate::program::{Address, Function, Node, Operand, Program, RegisterSet, Source, Step};

/// A complex value, widened from the plan's precision.
pub type Pair = [f64; 2];

/// Transforms `row`, forward or back. A real signal has zero imaginary parts.
///
/// # Panics
/// If the program lacks that direction.
pub fn transform(plan: &Plan, program: &Program, forward: bool, row: &[Pair]) -> Vec<Pair> {
    let stages = if forward { &program.forward } else { &program.inverse };
    let stages = stages.as_ref().expect("the program has this direction");
    let paired: Vec<Pair>;
    let items = if forward && plan.folded {
        paired = row.chunks(2).map(|pair| [pair[0][0], pair[1][0]]).collect();
        &paired
    } else {
        row
    };

    let threads = plan.row_threads;
    let share = |lane| {
        let item = |slot| items.get(lane + slot * threads).copied().unwrap_or([f64::NAN; 2]);
        [(0..items.len().div_ceil(threads)).map(item).collect(), Vec::new(), Vec::new()]
    };
    let mut lanes: Vec<Registers> = (0..threads).map(share).collect();
    let precision = plan.config.precision;
    let cell_bits = 128 / plan.value_parts;
    let cell_mask = u128::MAX >> (128 - cell_bits);
    // NaN.
    let mut shared = vec![cell_mask; plan.shared_pitch * plan.cluster.blocks];
    let steps = stages.iter().map(|&stage| &program.stages[stage]).flat_map(|stage| {
        stage.steps.iter().enumerate().map(|(position, step)| (step, (position == 0).then_some(stage.inputs)))
    });
    for (step, inputs) in steps {
        for (lane, sets) in lanes.iter_mut().enumerate() {
            inputs.into_iter().for_each(|inputs| sets[0].resize(inputs, [0.0; 2]));
            match step {
                Step::Barrier | Step::Arrive | Step::Wait | Step::ClusterBarrier => {}
                Step::Write(part, addresses) => {
                    for (cell, &value) in
                        addresses.iter().zip(&sets[0]).filter_map(|(to, value)| Some((cell(plan, to, lane)?, value)))
                    {
                        shared[cell] = (to_bits(value) >> (part * cell_bits)) & cell_mask;
                    }
                }
                Step::Read(set, part, addresses) => {
                    let values = &mut sets[*set as usize];
                    let shift = part * cell_bits;
                    let unwritten = if part + 1 < plan.value_parts { values.len() } else { 0 };
                    values.resize(addresses.len().max(unwritten), [0.0; 2]);
                    for (address, value) in addresses.iter().zip(values) {
                        let others = to_bits(*value) & !(cell_mask << shift);
                        *value = from_bits(others | cell(plan, address, lane).map_or(0, |cell| shared[cell]) << shift);
                    }
                }
                Step::Twiddles(addresses) => {
                    sets[RegisterSet::Twiddles as usize] = addresses
                        .iter()
                        .map(|address| program.twiddles[address.base.at(lane) + address.offset])
                        .collect();
                }
                Step::Apply(function) => {
                    sets[0] = apply(&program.functions[*function], sets, lane, precision);
                }
            }
        }
    }

    let item = |k: usize| lanes[k % threads][0][k / threads];
    match (forward, plan.config.is_real(), plan.folded) {
        (true, ..) => (0..plan.spectrum_len()).map(item).collect(),
        (_, false, _) => (0..plan.config.size).map(item).collect(),
        (_, _, false) => (0..plan.config.size).map(|n| [item(n)[0], 0.0]).collect(),
        (_, _, true) => (0..plan.config.size).map(|n| [item(n / 2)[n % 2], 0.0]).collect(),
    }
}

/// The cell that a lane uses, if any, with the memories of a cluster's blocks end to end.
pub fn cell(plan: &Plan, address: &Address, lane: usize) -> Option<usize> {
    let block = address.block.as_ref().map_or(plan.cluster.own_block(lane), |block| block.at(lane));
    let cell = address.at(lane)?;
    assert!(cell < plan.shared_pitch, "cell {cell} is past the row's shared memory");
    Some(block * plan.shared_pitch + cell)
}

/// The parts of a wide value stand for those of the narrow one.
fn to_bits([re, im]: Pair) -> u128 {
    u128::from(re.to_bits()) | u128::from(im.to_bits()) << 64
}

fn from_bits(bits: u128) -> Pair {
    [bits, bits >> 64].map(|part| f64::from_bits(part as u64))
}

/// By [`RegisterSet`].
type Registers = [Vec<Pair>; 3];

fn apply(function: &Function, sets: &Registers, lane: usize, precision: Precision) -> Vec<Pair> {
    let read = |nodes: &[f64], operand: Operand| {
        let value = match operand.source {
            Source::Const(bits) => f64::from_bits(bits),
            Source::Input(set, index, part) => sets[set as usize][index][part],
            Source::Node(index) => nodes[index],
        };
        if operand.negated { -value } else { value }
    };
    let mut nodes = Vec::with_capacity(function.nodes.len());
    for node in &function.nodes {
        let value = |operand| read(&nodes, operand);
        // Rounding twice is harmless for a sum or a product of two f32s, but for an FMA only in f16.
        let result = match (*node, precision) {
            (Node::Add([a, b]), _) => round(precision, value(a) + value(b)),
            (Node::Mul([a, b]), _) => round(precision, value(a) * value(b)),
            (Node::Fma([a, b, c]), Precision::F32) => {
                libm::fmaf(value(a) as f32, value(b) as f32, value(c) as f32).into()
            }
            (Node::Fma([a, b, c]), _) => round(precision, libm::fma(value(a), value(b), value(c))),
            (Node::IfBelow(limit, [low, high]), _) => value(if lane < limit { low } else { high }),
        };
        nodes.push(result);
    }
    function.results.iter().map(|parts| parts.map(|part| read(&nodes, part))).collect()
}
