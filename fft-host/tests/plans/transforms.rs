//! Transforms against the oracle: seeded descriptions with every option, and long lines by every algorithm.

use fastrand::Rng;
use fft_device::{Complex, bf16, f16};
use fft_host::internal::UntypedPlanner;
use fft_host::{Device, Norm, Plan, PlanItem, Transform};
use fft_oracle::Transform::{C2r, Forward, Inverse, R2c};
use fft_oracle::{Complex64, Item, Precision, narrow, poison, relative_error, typical_error, widen};
use fft_passes::{Ends, Job, Work};

use crate::reference::{Array, coordinates, cosines, rounding};
use crate::schedules::{choices, format, job, link, schedule};
use crate::{on_both, planner};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    C2c,
    R2c,
    C2r,
    /// Whether it is a sine transform, and its type.
    Cosine(bool, u8),
}

#[derive(Clone, Debug)]
struct Case {
    kind: Kind,
    inverse: bool,
    shape: Vec<usize>,
    axes: Vec<usize>,
    norm: Norm,
    input_shape: Option<Vec<usize>>,
    /// Whether the arrays have gaps and another order, and start at an odd item.
    strided: bool,
    shifts: [bool; 2],
    in_place: bool,
    /// Whether the plan takes any batch along the first axis, and is described with another.
    any_batch: bool,
    picks: Vec<usize>,
}

impl Case {
    fn new(kind: Kind, shape: &[usize], axes: &[usize]) -> Self {
        let (norm, input_shape, strided, shifts, in_place, picks) = Default::default();
        Self {
            kind,
            inverse: kind == Kind::C2r,
            shape: shape.into(),
            axes: axes.into(),
            norm,
            input_shape,
            strided,
            shifts,
            in_place,
            any_batch: false,
            picks,
        }
    }

    /// `long` is the length of one of the axes.
    fn random(random: &mut Rng, long: usize) -> Self {
        let kind = [Kind::C2c, Kind::R2c, Kind::C2r, Kind::Cosine(random.bool(), random.u8(1..=4))][random.usize(..4)];
        let others = if long > 1000 { 2..=3 } else { 2..=21 };
        let mut shape =
            Vec::from_iter((0..random.usize(..=if long > 50 { 1 } else { 3 })).map(|_| random.usize(others.clone())));
        let own = random.usize(..=shape.len());
        shape.insert(own, long);
        let mut axes = Vec::from_iter((0..shape.len()).filter(|&axis| axis == own || random.bool()));
        random.shuffle(&mut axes);
        let mut case = Self::new(kind, &shape, &axes);
        case.inverse |= kind != Kind::R2c && random.bool();
        case.norm = [Norm::None, Norm::Backward, Norm::Ortho, Norm::Forward][random.usize(..4)];
        case.shifts = [(); 2].map(|()| random.u8(..4) == 0);
        case.picks = (0..20).map(|_| if random.bool() { 0 } else { random.usize(..3) }).collect();
        match random.u8(..5) {
            0 => case.strided = true,
            1 => case.in_place = !case.is_real() || axes.last() == Some(&(shape.len() - 1)),
            2 => {
                let mut lens = shape.clone();
                axes.iter().for_each(|&axis| lens[axis] = random.usize(shape[axis].div_ceil(3)..=shape[axis] + 3));
                case.input_shape = Some(lens);
            }
            _ => {}
        }
        case
    }

    /// With a new first axis, which is not transformed.
    fn in_a_batch(mut self, count: usize) -> Self {
        self.axes.iter_mut().for_each(|axis| *axis += 1);
        [Some(&mut self.shape), self.input_shape.as_mut()]
            .into_iter()
            .flatten()
            .for_each(|shape| shape.insert(0, count));
        self
    }

    fn is_real(&self) -> bool {
        matches!(self.kind, Kind::R2c | Kind::C2r)
    }

    fn halved(&self) -> usize {
        self.axes[self.axes.len() - 1]
    }

    /// Whether this item of the output is a real signal's DC or Nyquist along every axis.
    fn is_own_conjugate(&self, at: &[usize]) -> bool {
        let is_edge = |&axis: &usize| {
            let len = self.shape[axis];
            let shift = if self.shifts[1] && axis != self.halved() { len / 2 } else { 0 };
            (2 * (at[axis] + len - shift)).is_multiple_of(len)
        };
        self.kind == Kind::R2c && self.axes.iter().all(is_edge)
    }

    fn whole_input(&self) -> Vec<usize> {
        let mut shape = self.shape.clone();
        shape[self.halved()] = if self.kind == Kind::C2r { shape[self.halved()] / 2 + 1 } else { shape[self.halved()] };
        shape
    }

    fn expected(&self, input: &Array) -> Array {
        let whole = self.whole_input();
        let mut axes = self.axes.clone();
        let mut periods = 1.0;
        let shifted =
            |end: usize, axis| self.shifts[end] && !(axis == self.halved() && self.kind == [Kind::C2r, Kind::R2c][end]);
        if self.kind == Kind::R2c {
            axes.reverse();
        }
        let array = axes.into_iter().fold(input.clone(), |array, axis| {
            let len = self.shape[axis];
            let array = array.window(axis, 0, whole[axis]);
            let array = array.rolled(axis, if shifted(0, axis) { len.div_ceil(2) } else { 0 });
            let (array, period) = match self.kind {
                Kind::Cosine(sine, ty) => {
                    let ty = if self.inverse { [1, 3, 2, 4][usize::from(ty) - 1] } else { ty };
                    let period = if ty > 1 {
                        2 * len
                    } else if sine {
                        2 * len + 2
                    } else {
                        2 * len - 2
                    };
                    (cosines(sine, ty, self.norm == Norm::Ortho, &array, axis), period)
                }
                Kind::R2c if axis == self.halved() => (array.transformed(axis, R2c, len), len),
                Kind::C2r if axis == self.halved() => (array.transformed(axis, C2r, len), len),
                _ => (array.transformed(axis, if self.inverse { Inverse } else { Forward }, len), len),
            };
            periods *= period as f64;
            array.rolled(axis, if shifted(1, axis) { len / 2 } else { 0 })
        });
        array.normalized(self.norm, self.inverse, periods)
    }

    /// The strides of the input and of the output.
    fn strides(&self, shapes: [&[usize]; 2], random: &mut Rng) -> [Vec<usize>; 2] {
        let real_end =
            self.in_place.then_some([Kind::R2c, Kind::C2r].iter().position(|&kind| kind == self.kind)).flatten();
        [0, 1].map(|end| {
            let mut order = Vec::from_iter((0..self.shape.len()).rev());
            let mut strides = vec![0; self.shape.len()];
            if self.strided {
                random.shuffle(&mut order[..self.shape.len() - usize::from(self.any_batch)]);
            }
            order.into_iter().fold(1, |stride, axis| {
                strides[axis] = stride + if self.strided { random.usize(..2) } else { 0 };
                let padded = real_end == Some(end) && axis == self.halved();
                strides[axis] * if padded { shapes[end][axis] / 2 * 2 + 2 } else { shapes[end][axis] }
            });
            strides
        })
    }

    fn transform(&self, strides: &[Vec<usize>; 2]) -> Transform {
        if self.any_batch {
            let mut stated = Self { any_batch: false, ..self.clone() };
            [Some(&mut stated.shape), stated.input_shape.as_mut()].into_iter().flatten().for_each(|shape| shape[0] = 1);
            return stated.transform(strides).any_batch();
        }
        let mut transform = match self.kind {
            Kind::C2c => Transform::c2c(&self.shape),
            Kind::R2c => Transform::r2c(&self.shape),
            Kind::C2r => Transform::c2r(&self.shape),
            Kind::Cosine(false, ty) => Transform::dct(ty, &self.shape),
            Kind::Cosine(true, ty) => Transform::dst(ty, &self.shape),
        };
        let options: [(bool, &dyn Fn(Transform) -> Transform); 6] = [
            (self.inverse, &Transform::inverse),
            (self.shifts[0], &Transform::shift_input),
            (self.shifts[1], &Transform::shift_output),
            (self.in_place, &Transform::in_place),
            (self.strided, &|transform| transform.input_strides(&strides[0]).output_strides(&strides[1])),
            (self.input_shape.is_some(), &|transform| transform.input_shape(self.input_shape.as_ref().unwrap())),
        ];
        transform = options.iter().filter(|(wanted, _)| *wanted).fold(transform, |transform, (_, set)| set(transform));
        transform.axes(&self.axes).norm(self.norm)
    }

    /// The result's error over its bound. Gaps and guards are NaN, and stay so.
    fn error_of<I: Item + PlanItem, O: Item + PlanItem>(&self, seed: u64) -> f64 {
        let input = Array::noise::<I>(&self.input_shape.clone().unwrap_or_else(|| self.whole_input()), seed);
        let expected = self.expected(&input);
        let shapes = [&input.shape[..], &expected.shape];
        let strides = self.strides(shapes, &mut Rng::with_seed(seed));
        let places = |end: usize| {
            let places = coordinates(shapes[end])
                .map(|at| at.iter().zip(&strides[end]).map(|(index, stride)| index * stride).sum());
            places.collect::<Vec<usize>>()
        };
        let places = [places(0), places(1)];
        let guard = if self.strided { 3 } else { 4 };
        let mut lens = places.each_ref().map(|places| places.iter().max().unwrap() + 1);
        lens[0] =
            if self.in_place { lens[0].max((lens[1] * size_of::<O>()).div_ceil(size_of::<I>())) } else { lens[0] };
        let mut laid_out = widen(&poison::<I>(lens[0] + 2 * guard));
        places[0].iter().zip(&input.items).for_each(|(place, &z)| laid_out[guard + place] = z);

        let job = Job {
            formats: Ends { input: format::<I>(), output: format::<O>() },
            ..job(Work::Transform(self.transform(&strides)), I::PRECISION)
        };
        let mut output = on_both(|device| {
            let choices = choices(device, &job, &self.picks, link(seed));
            let plan: Plan<I, O> = planner(device).choosing(choices).plan(&self.transform(&strides)).unwrap();
            let mut x = device.upload(&narrow::<I>(&laid_out)).unwrap();
            if self.in_place {
                plan.run_in_place(device, x.slice_mut(guard..guard + lens[0]).unwrap()).unwrap();
                let items = widen(&x.slice(guard..guard + lens[0]).unwrap().download().unwrap());
                let items = match self.kind {
                    Kind::R2c => items.chunks(2).map(|z| Complex64::new(z[0].re, z[1].re)).collect(),
                    Kind::C2r => items.iter().flat_map(|z| [z.re.into(), z.im.into()]).collect(),
                    _ => items,
                };
                return [&laid_out[..guard], &items[..]].concat();
            }
            let mut y = device.upload(&poison::<O>(lens[1] + 2 * guard)).unwrap();
            plan.run(device, x.slice(guard..guard + lens[0]).unwrap(), y.slice_mut(guard..guard + lens[1]).unwrap())
                .unwrap();
            assert!(
                widen(&x.download().unwrap()).iter().zip(&laid_out).all(|(now, was)| now == was || was.re.is_nan()),
                "{self:?}"
            );
            widen(&y.download().unwrap())
        });
        let results = Vec::from_iter(
            places[1].iter().map(|place| std::mem::replace(&mut output[guard + place], f64::NAN.into())),
        );
        assert!(self.in_place || output.iter().all(|z| z.re.is_nan()), "{self:?} wrote outside its output");
        for (at, bin) in coordinates(&expected.shape).zip(&results).filter(|(at, _)| self.is_own_conjugate(at)) {
            assert_eq!(bin.im, 0.0, "at {at:?} in {self:?}");
        }
        relative_error(&results, &expected.items) / self.bound(O::PRECISION, results.len())
    }

    /// 1.5 times the typical error along each axis, and twice that for cosines. Items of 16 bits may add one rounding.
    fn bound(&self, precision: Precision, items: usize) -> f64 {
        let spread = 1.0 + 3.0 / (items as f64).sqrt();
        if let Some(rounding) = rounding(precision) {
            return self.bound(Precision::F32, items) + rounding * spread;
        }
        let (factor, length): (f64, &dyn Fn(usize) -> usize) = match self.kind {
            Kind::Cosine(sine, 1) => (3.0, &move |len| if sine { 2 * len + 2 } else { 2 * len - 2 }),
            Kind::Cosine(..) => (3.0, &|len| len),
            _ => (1.5, &|len| len),
        };
        let squares: f64 =
            self.axes.iter().map(|&axis| typical_error(length(self.shape[axis]), precision).powi(2)).sum();
        factor * squares.sqrt() * spread
    }

    fn check(&self, precision: Precision, seed: u64) {
        // The harness shows this if the test fails.
        println!("seed {seed}: {self:?} in {precision:?}");
        macro_rules! between {
            ($from:ty, $to:ty) => {
                match self.kind {
                    Kind::C2c => self.error_of::<Complex<$from>, Complex<$to>>(seed),
                    Kind::R2c => self.error_of::<$from, Complex<$to>>(seed),
                    Kind::C2r => self.error_of::<Complex<$from>, $to>(seed),
                    Kind::Cosine(..) => self.error_of::<$from, $to>(seed),
                }
            };
        }
        let error = match precision {
            Precision::F64 => between!(f64, f64),
            Precision::F32 => between!(f32, f32),
            Precision::F16 => between!(f16, f16),
            Precision::Bf16 if self.in_place || seed.is_multiple_of(3) => between!(bf16, bf16),
            Precision::Bf16 => between!(bf16, f32),
        };
        assert!(error <= 1.0, "{self:?} in {precision:?} has {error:.2} times its bound");
    }
}

pub fn check_complex(shape: &[usize]) {
    Case::new(Kind::C2c, shape, &Vec::from_iter(0..shape.len())).check(Precision::F32, 1);
}

pub fn check_axis(shape: &[usize], axis: usize) {
    Case::new(Kind::C2c, shape, &[axis]).check(Precision::F32, 1);
}

fn random_case(seed: u64, long: impl Fn(&mut Rng) -> usize) {
    let random = &mut Rng::with_seed(seed);
    let long = long(random);
    Case::random(random, long).check(if seed.is_multiple_of(3) { Precision::F64 } else { Precision::F32 }, seed);
}

in_quarters!(short_axes_with_every_option, 0..150, |seed| random_case(seed, |random| random.usize(2..=50)));

in_quarters!(longer_axes_with_every_option, 200..260, |seed| {
    random_case(seed, |random| if random.bool() { 1 << random.usize(6..13) } else { random.usize(51..3000) });
});

// An even seed takes slabs, which need a batch that ends at whole blocks.
in_quarters!(batches_in_slabs_with_every_option, (400..520).step_by(2), |seed| {
    let random = &mut Rng::with_seed(seed);
    let has_two_axes = |case: &Case| case.axes.len() > 1 && case.shape.iter().product::<usize>() <= 1000;
    let case = std::iter::repeat_with(|| Case::random(random, 16)).find(has_two_axes).unwrap();
    case.in_a_batch(150).check(if seed.is_multiple_of(3) { Precision::F64 } else { Precision::F32 }, seed);
});

/// A short axis, a longer one, or one of several passes.
fn any_length(seed: u64, random: &mut Rng) -> usize {
    match seed % 5 {
        0 | 1 => random.usize(2..=50),
        2 => 1 << random.usize(6..13),
        3 => random.usize(51..3000),
        _ => LONG_AXES[random.usize(..LONG_AXES.len() - 1)],
    }
}

in_quarters!(any_batch_with_every_option, 1000..1100, |seed| {
    let random = &mut Rng::with_seed(seed);
    let long = any_length(seed, random);
    let case = Case::random(random, long);
    let count = random.usize(1..=(200_000 / case.shape.iter().product::<usize>()).clamp(2, 300));
    let precision = [Precision::F32, Precision::F64, Precision::F32, Precision::Bf16][random.usize(..4)];
    Case { any_batch: true, ..case.in_a_batch(count) }.check(precision, seed);
});

in_quarters!(items_of_16_bits_with_every_option, 1200..1280, |seed| {
    let random = &mut Rng::with_seed(seed);
    let long = any_length(seed, random);
    let mut case = Case::random(random, long);
    // Results that are far from 1 would leave the normal numbers of an f16.
    case.norm = Norm::Ortho;
    case.check(if random.bool() { Precision::F16 } else { Precision::Bf16 }, seed);
});

const LONG_AXES: [usize; 8] = [32768, 30_000, 59_049, 65_537, 10_007, 34 * 1009, 20_011 * 2, 1 << 18];

in_quarters!(axes_of_several_passes_with_every_option, 300..360, |seed| {
    random_case(seed, |random| LONG_AXES[random.usize(..LONG_AXES.len())]);
});

// They work within the scratch that holds the spectrum, in an order that the first axis's load gives them.
in_quarters!(long_later_axes_of_a_c2r_with_every_option, 800..848, |seed| {
    let random = &mut Rng::with_seed(seed);
    let shapes = [&[3, 65_536][..], &[2, 59_049], &[2, 3, 60_000], &[3, 6000, 4], &[8192, 2, 5], &[2, 5103, 6]];
    let shape = shapes[seed as usize / 4 % shapes.len()];
    let mut case = Case::new(Kind::C2r, shape, &Vec::from_iter(0..shape.len()));
    if random.bool() {
        random.shuffle(&mut case.axes);
    }
    case.shifts = [random.bool(), random.bool()];
    case.strided = random.u8(..4) == 0;
    case.input_shape = (random.u8(..4) == 0).then(|| case.whole_input().iter().map(|len| len - len / 3).collect());
    case.picks = (0..6).map(|_| random.usize(..4).saturating_sub(1)).collect();
    case.check(if seed.is_multiple_of(3) { Precision::F64 } else { Precision::F32 }, seed);
});

/// Only half of the symmetric extension's last digit is computed. The periods have two digits or three, and the last is even or odd.
#[test]
fn the_first_type_in_several_passes() {
    for (half_period, sine) in
        [65_536, 59_049, 50_625, 101 * 103 * 53].into_iter().flat_map(|half| [(half, false), (half, true)])
    {
        let case = Case::new(Kind::Cosine(sine, 1), &[2, if sine { half_period - 1 } else { half_period + 1 }], &[1]);
        (0..2).for_each(|pick| Case { picks: vec![pick, pick], ..case.clone() }.check(Precision::F32, 1));
    }
}

#[test]
fn every_kind_has_its_least_lengths() {
    let cosines = [false, true].into_iter().flat_map(|sine| (1..=4).map(move |ty| Kind::Cosine(sine, ty)));
    for (kind, len) in
        [Kind::C2c, Kind::R2c, Kind::C2r].into_iter().chain(cosines).flat_map(|kind| [(kind, 1), (kind, 2), (kind, 3)])
    {
        if (kind, len) != (Kind::Cosine(false, 1), 1) {
            Case { norm: Norm::Ortho, ..Case::new(kind, &[300, len], &[1]) }.check(Precision::F32, 1);
        }
    }
}

/// By Rader's and Bluestein's algorithms in a block, by several passes, by chirps, and along several axes, and then
/// powers of two, which need no help.
#[test]
fn dc_and_nyquist_are_exactly_real() {
    let shapes = [&[37][..], &[1009], &[44_100], &[59_049], &[10_007], &[2 * 10_007], &[37, 74], &[6, 15, 10]];
    let shapes = shapes.into_iter().chain([&[1 << 19][..], &[4, 64, 32], &[32768, 2]]);
    for (shape, precision) in shapes.flat_map(|shape| [(shape, Precision::F32), (shape, Precision::F64)]) {
        let case = Case::new(Kind::R2c, shape, &Vec::from_iter(0..shape.len()));
        Case { shifts: [false, precision == Precision::F64], ..case }.check(precision, 1);
    }
}

#[test]
fn large_shapes_in_a_cluster_and_in_two_and_three_passes() {
    for shape in [&[65536][..], &[1 << 20], &[128_521], &[600, 600], &[32, 48, 64]] {
        check_complex(shape);
    }
    // Two of these factors are too long for one pass along columns.
    for kind in [Kind::C2c, Kind::R2c, Kind::C2r] {
        Case::new(kind, &[101 * 103 * 107], &[0]).check(Precision::F32, 1);
    }
}

// Two or three axes, or the digits of one, in a block or a cluster.
in_quarters!(tiles_with_every_option, (601..760).step_by(2), |seed| {
    let random = &mut Rng::with_seed(seed);
    let precision = if seed.is_multiple_of(3) { Precision::F64 } else { Precision::F32 };
    let axes = random.usize(1..=3);
    let sides = [20_000..60_000, 8..200, 4..36][axes - 1].clone();
    let mut case = Case::random(random, 2);
    case.shape = [2]
        .into_iter()
        .chain((0..axes).map(|_| random.usize(sides.clone()) >> 2 << 2 | random.usize(..2) << 1))
        .collect();
    case.shape[axes] -= random.usize(..2);
    case.axes = (1..=axes).collect();
    case.input_shape = case.input_shape.map(|_| case.shape.iter().map(|len| len - len / 3).collect());
    // An axis that is split has a decision before that on tiles.
    let job = job(Work::Transform(Case { strided: false, ..case.clone() }.transform(&Default::default())), precision);
    let decisions = schedule(&job, 90, &[]).decisions;
    let before = decisions.iter().position(|decision| decision.question.contains("tiles")).unwrap_or(0);
    case.picks = [vec![0; before], vec![random.usize(1..4)]].concat();
    case.check(precision, seed);
});

/// The third type stores half of a line backwards, so its addresses in the other blocks fall as the thread's number rises.
#[test]
fn a_cluster_hands_over_items_that_run_backwards() {
    for (sine, shape) in [(false, [2, 140, 92]), (true, [2, 140, 92]), (false, [2, 200, 184]), (true, [2, 256, 256])] {
        let case = Case::new(Kind::Cosine(sine, 3), &shape, &[1, 2]);
        let job = job(Work::Transform(case.transform(&Default::default())), Precision::F64);
        let has_cluster = |&pick: &usize| schedule(&job, 90, &[pick]).passes[0].block.cluster_blocks > 1;
        let picks = Vec::from_iter((0..5).filter(has_cluster));
        assert!(!picks.is_empty(), "{case:?}");
        picks.into_iter().for_each(|pick| Case { picks: vec![pick], ..case.clone() }.check(Precision::F64, 1));
    }
}

#[test]
fn many_small_tiles_are_right() {
    for (seed, [height, width]) in
        (0..).zip([[16, 16], [32, 32], [8, 64], [24, 48], [60, 60], [17, 34], [49, 49], [37, 37]])
    {
        let axes: &[usize] = if seed % 2 == 0 { &[1, 2] } else { &[0, 1, 2] };
        let precision = if seed % 3 == 0 { Precision::F64 } else { Precision::F32 };
        Case::new(Kind::C2c, &[64, height, width], axes).check(precision, seed);
    }
}

const TUNED: [(Kind, [usize; 2], Precision); 5] = [
    (Kind::C2c, [360, 21], Precision::F32),
    (Kind::C2c, [128, 48], Precision::F64),
    (Kind::R2c, [37, 175], Precision::F32),
    (Kind::C2r, [1024, 18], Precision::F32),
    (Kind::C2r, [101, 94], Precision::F64),
];

in_quarters!(every_candidate_of_a_tuner_is_right, TUNED, |(kind, shape, precision)| {
    let case = Case::new(kind, &shape, &[0, 1]);
    let job = job(Work::Transform(case.transform(&Default::default())), precision);
    // These are tiles by default, and a pass of its own for each axis has more decisions.
    let untuned = schedule(&job, 90, &[]).decisions;
    let tiles = untuned.iter().position(|decision| decision.question.contains("tiles in")).unwrap();
    let none = untuned[tiles].options.iter().position(|option| option == "none").unwrap();
    let apart = [vec![0; tiles], vec![none]].concat();
    let decisions = schedule(&job, 90, &apart).decisions;
    assert!(decisions.len() >= 4, "{case:?}");
    let picks = Vec::from_iter(apart.into_iter().chain(std::iter::repeat(0)).take(decisions.len()));
    for (earlier, decision) in decisions.iter().enumerate() {
        for pick in (0..decision.options.len()).filter(|&pick| pick != picks[earlier]) {
            Case { picks: [&picks[..earlier], &[pick]].concat(), ..case.clone() }.check(precision, 1);
        }
    }
});

#[test]
fn long_lines_of_f64_by_every_algorithm() {
    for len in [1 << 17, 30_000, 10_007] {
        Case::new(Kind::C2c, &[len], &[0]).check(Precision::F64, 1);
    }
}

#[test]
fn the_fourth_type_has_every_odd_length_modulo_eight() {
    for (len, sine) in [5, 7, 9, 11, 105, 1009, 59_049].into_iter().flat_map(|len| [(len, false), (len, true)]) {
        Case::new(Kind::Cosine(sine, 4), &[1000 / len + 1, len], &[1]).check(Precision::F32, 1);
    }
}

/// 1 / √60 is an ulp off if it is rounded twice.
#[test]
fn an_orthogonal_scale_adds_no_bias() {
    Case { norm: Norm::Ortho, ..Case::new(Kind::C2r, &[300, 60], &[1]) }.check(Precision::F64, 1);
}

#[test]
fn a_plan_keeps_no_state_between_runs() {
    let device = Device::best().unwrap();
    for len in [5999, 10_007] {
        let plan: Plan<Complex<f32>> = planner(&device).plan(&Transform::c2c(&[len])).unwrap();
        for seed in 0..3 {
            let input = Forward.random_rows(len, 1, Precision::F32, seed);
            let mut output = device.upload(&poison(len)).unwrap();
            plan.run(&device, &device.upload(&narrow(&input)).unwrap(), &mut output).unwrap();
            let error = relative_error(&widen(&output.download().unwrap()), &Forward.apply(len, &input));
            assert!(error <= 1.5 * typical_error(len, Precision::F32));
        }
    }
}

/// On a card, each of these short kernels is launched before the one whose results it reads has ended.
#[test]
fn runs_that_feed_each_other_keep_their_order() {
    for shape in [&[8, 1024][..], &[288, 144], &[3, 96, 400]] {
        let input = Array::noise::<Complex<f32>>(shape, 1).items;
        let result = on_both(|device| {
            let forward = Transform::c2c(shape).norm(Norm::Ortho);
            let [forward, inverse]: [Plan<Complex<f32>>; 2] =
                [forward.clone(), forward.inverse()].map(|transform| planner(device).plan(&transform).unwrap());
            let mut signal = device.upload(&narrow(&input)).unwrap();
            let mut spectrum = device.upload(&poison(input.len())).unwrap();
            for _ in 0..4 {
                forward.run(device, &signal, &mut spectrum).unwrap();
                inverse.run(device, &spectrum, &mut signal).unwrap();
            }
            widen(&signal.download().unwrap())
        });
        assert!(relative_error(&result, &input) <= 8.0 * typical_error(input.len(), Precision::F32));
    }
}

#[test]
fn two_streams_share_a_plan_and_not_its_scratch() {
    let device = Device::best().unwrap();
    let len = 1 << 18;
    let plan: Plan<Complex<f32>> = planner(&device).plan(&Transform::c2c(&[len]).in_place()).unwrap();
    assert_eq!((plan.passes(), plan.scratch_bytes()), (2, 8 * len));
    let transform_impulses = |height: f32| {
        let stream = device.stream().unwrap();
        let impulse = Vec::from_iter((0..len).map(|n| Complex::from(f32::from(n == 0) * height)));
        for _ in 0..4 {
            let mut data = device.upload(&impulse).unwrap();
            plan.run_in_place(&stream, &mut data).unwrap();
            assert!(data.download().unwrap().iter().all(|&z| z == Complex::from(height)));
        }
    };
    std::thread::scope(|scope| [1.0, 2.0].map(|height| drop(scope.spawn(move || transform_impulses(height)))));
}
