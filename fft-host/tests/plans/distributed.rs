//! Transforms over several ranks, which are threads here. The Python tests run NCCL, and the device tests the callbacks.

use std::ops::Range;
use std::sync::LazyLock;
use std::time::Duration;

use fastrand::Rng;
use fft_device::Complex;
use fft_host::{
    Communicator, Device, Distributed, DistributedPlan, Error, ErrorKind, Norm, PlanItem, Ranks, Transform,
};
use fft_oracle::Transform::{C2r, Forward, Inverse, R2c};
use fft_oracle::{Complex64, Item, Precision, narrow, poison, relative_error, typical_error, widen};
use fft_passes::{Area, End, Job, Task};

use crate::errors::assert_error;
use crate::planner;
use crate::reference::{Array, coordinates};

type Single = Complex<f32>;

fn devices(count: usize) -> Vec<Device> {
    static CARD: LazyLock<Option<Device>> = LazyLock::new(|| Device::best().ok().filter(Device::is_gpu));
    Vec::from_iter((0..count).map(|_| CARD.clone().unwrap_or_else(Device::cpu_checked)))
}

/// The place in the whole array of each item of a box.
fn places(own: &[Range<usize>], shape: &[usize]) -> Vec<usize> {
    let lens = Vec::from_iter(own.iter().map(Range::len));
    let place =
        |at: Vec<usize>| (0..shape.len()).fold(0, |place, axis| place * shape[axis] + own[axis].start + at[axis]);
    coordinates(&lens).map(place).collect()
}

/// The whole output. An item that no rank owns is NaN, and one that two own fails.
fn run<I: Item + PlanItem, O: Item + PlanItem>(
    distributed: &Distributed,
    ranks: usize,
    input: &Array,
) -> Vec<Complex64> {
    let shape = distributed.transform().output_shape();
    let parts = Ranks::new().run(&devices(ranks), |communicator| {
        let device = communicator.device();
        let plan = DistributedPlan::<I, O>::new(&communicator, distributed)?;
        assert_eq!(plan.input_box(), distributed.input_box(communicator.rank(), ranks)?);
        let own = Vec::from_iter(places(plan.input_box(), &input.shape).into_iter().map(|place| input.items[place]));
        let x = device.upload(&narrow::<I>(&own))?;
        let mut y = device.upload(&poison::<O>(plan.output_len()))?;
        plan.run(&device.stream()?, &x, &mut y)?;
        assert_eq!(widen(&x.download()?), own);
        Ok::<_, Error>((places(plan.output_box(), &shape), widen(&y.download()?)))
    });
    let mut whole = widen(&poison::<O>(shape.iter().product()));
    for (place, item) in parts.unwrap().into_iter().flat_map(|(places, items)| places.into_iter().zip(items)) {
        assert!(std::mem::replace(&mut whole[place], item).re.is_nan());
    }
    whole
}

fn random_manner(transform: Transform, ranks: usize, random: &mut Rng) -> Distributed {
    let columns = random.choice(Vec::from_iter((1..=ranks).filter(|&columns| ranks.is_multiple_of(columns)))).unwrap();
    let distributed = match random.u8(..3) {
        0 if transform.output_shape().len() == 3 => Distributed::pencils(transform),
        1 if transform.output_shape().len() == 3 => Distributed::pencils(transform).grid(ranks / columns, columns),
        _ => Distributed::slabs(transform),
    };
    let distributed = if random.bool() { distributed.transposed() } else { distributed };
    if random.u8(..4) == 0 { distributed } else { distributed.chunks(random.usize(1..6)) }
}

fn check<R: Item + PlanItem, C: Item + PlanItem>(shape: &[usize], ranks: usize, random: &mut Rng) {
    let own = [Forward, Inverse, R2c, C2r][random.usize(..4)];
    let norm = [Norm::None, Norm::Backward, Norm::Ortho, Norm::Forward][random.usize(..4)];
    let transform = match own {
        Forward => Transform::c2c(shape),
        Inverse => Transform::c2c(shape).inverse(),
        R2c => Transform::r2c(shape),
        C2r => Transform::c2r(shape),
    };
    let input_shape = transform.whole_input_shape();
    let distributed = random_manner(transform.norm(norm), ranks, random);
    println!("{distributed:?} on {ranks}");
    let input = if own == R2c { Array::noise::<R>(&input_shape, 1) } else { Array::noise::<C>(&input_shape, 1) };
    let result = match own {
        R2c => run::<R, C>(&distributed, ranks, &input),
        C2r => run::<C, R>(&distributed, ranks, &input),
        _ => run::<C, C>(&distributed, ranks, &input),
    };

    let last = shape.len() - 1;
    let others =
        |array, direction| (0..last).fold(array, |array: Array, axis| array.transformed(axis, direction, shape[axis]));
    let expected = match own {
        C2r => others(input, Inverse).transformed(last, C2r, shape[last]),
        _ => others(input.transformed(last, own, shape[last]), if own == Inverse { Inverse } else { Forward }),
    };
    let expected = expected.normalized(norm, matches!(own, Inverse | C2r), shape.iter().product::<usize>() as f64);
    // That of one device's plans.
    let typical = shape.iter().map(|&len| typical_error(len, R::PRECISION).powi(2)).sum::<f64>().sqrt();
    let error = relative_error(&result, &expected.items) / (1.5 * typical * (1.0 + 3.0 / (result.len() as f64).sqrt()));
    assert!(error <= 1.0, "it has {error:.2} times its bound");
    let is_edge = |at: &[usize]| at.iter().zip(shape).all(|(bin, &len)| (2 * bin).is_multiple_of(len));
    assert!(own != R2c || coordinates(&expected.shape).zip(&result).all(|(at, bin)| !is_edge(&at) || bin.im == 0.0));
}

in_quarters!(seeded_shapes_on_one_to_eight_ranks, 0..120, |seed: u64| {
    let random = &mut Rng::with_seed(seed);
    let axes = random.usize(2..=3);
    let most = if seed.is_multiple_of(5) { 6 } else { [200, 40][axes - 2] };
    let shape = Vec::from_iter((0..axes).map(|_| random.usize(1..=most)));
    let check = if seed.is_multiple_of(3) { check::<f64, Complex<f64>> } else { check::<f32, Single> };
    check(&shape, 1 + seed as usize / 4 % 8, random);
});

in_quarters!(axes_of_several_passes_over_ranks, 0..24, |seed: u64| {
    let shapes = [&[40_000, 5][..], &[5, 40_000], &[10_007, 3, 2], &[3, 10_007, 4], &[4, 20_000, 3], &[3, 2, 65_536]];
    check::<f32, Single>(shapes[seed as usize / 4], 2 + seed as usize % 3, &mut Rng::with_seed(seed));
});

/// Their chunks outgrow the cache, so their passes run in slabs. That takes the CPU device too long.
#[test]
fn large_chunks_have_one_cards_result() {
    let device = &devices(1)[0];
    let shape = if device.is_gpu() { [64, 1024, 1024] } else { [8, 300, 256] };
    let input = Array::noise::<Single>(&shape, 1);
    for transform in [Transform::c2c(&shape), Transform::c2c(&shape).inverse()] {
        let mut whole = device.upload(&poison::<Single>(input.items.len())).unwrap();
        planner(device)
            .plan(&transform)
            .unwrap()
            .run(device, &device.upload(&narrow::<Single>(&input.items)).unwrap(), &mut whole)
            .unwrap();
        let result = run::<Single, Single>(&Distributed::slabs(transform).transposed().chunks(2), 2, &input);
        assert!(
            relative_error(&result, &widen(&whole.download().unwrap())) <= 3.0 * typical_error(1024, Precision::F32)
        );
    }
}

/// Threads take the steps one by one, so only this shows that passes may overlap exchanges as the schedule lets them.
#[test]
fn no_pass_shares_memory_with_an_exchange_that_it_may_overlap() {
    let mut overlaps = 0;
    let mut borrowed = 0;
    for seed in 0..1000 {
        let random = &mut Rng::with_seed(seed);
        let shape = [(); 3].map(|()| random.usize(1..40));
        let transform = if random.bool() { Transform::r2c(&shape) } else { Transform::c2r(&shape) };
        let ranks = random.usize(1..=8);
        let job = Job::transform(transform.clone(), fft_passes::Precision::F32);
        let schedule = random_manner(transform, ranks, random).schedule(&job, random.usize(..ranks), ranks).unwrap();
        for (later, step) in schedule.steps.iter().enumerate() {
            if let Task::Passes { spots, .. } = step.task {
                borrowed += spots.into_iter().filter(|spot| spot.area == Area::Borrowed).count();
            }
            let is_alike =
                |other: &&fft_passes::Step| std::mem::discriminant(&other.task) == std::mem::discriminant(&step.task);
            let awaited = schedule.steps[..=later].iter().filter(is_alike).filter_map(|own| own.after).max();
            for earlier in &schedule.steps[awaited.map_or(0, |awaited| awaited + 1)..later] {
                let ((Task::Passes { spots, .. }, Task::Exchange { sends, receives })
                | (Task::Exchange { sends, receives }, Task::Passes { spots, .. })) = (&earlier.task, &step.task)
                else {
                    continue;
                };
                overlaps += 1;
                // All blocks are alike, so a chunk that is shared is shared in the first.
                for (spot, piece) in
                    spots.into_iter().flat_map(|spot| sends.iter().chain(receives).map(move |piece| (spot, piece)))
                {
                    assert!(spot.area != piece.area || !piece.range.contains(&spot.start), "seed {seed}");
                    assert!(spot.area != Area::User(End::Store) || piece.area != Area::Borrowed, "seed {seed}");
                }
            }
        }
    }
    assert!(
        overlaps > 1000 && borrowed > 100,
        "only {overlaps} pairs may overlap, and {borrowed} passes borrow the output"
    );
}

#[test]
fn the_scratch_of_large_slabs_is_their_share() {
    for transform in [Transform::c2c(&[1024; 3]), Transform::c2c(&[1024; 3]).inverse()] {
        let job = Job::transform(transform.clone(), fft_passes::Precision::F32);
        let slabs = Distributed::slabs(transform);
        for (slabs, exchanges) in [(slabs.clone().transposed(), 1), (slabs, 2)] {
            let schedule = slabs.schedule(&job, 3, 8).unwrap();
            assert_eq!([schedule.exchange_bytes, schedule.sent_bytes(3)], [8 << 27, exchanges * (7 << 27)]);
        }
    }
}

/// An exchange borrows room in the output for complex items.
#[test]
fn a_real_output_may_start_at_any_item() {
    let shape = [24, 10, 16];
    let slabs = Distributed::slabs(Transform::c2r(&shape)).transposed().chunks(4);
    let input = Array::noise::<Single>(&slabs.transform().whole_input_shape(), 1);
    let expected = run::<Single, f32>(&slabs, 2, &input);
    let check = |communicator: Communicator| {
        let device = communicator.device();
        let plan = DistributedPlan::<Single, f32>::new(&communicator, &slabs)?;
        let own = Vec::from_iter(places(plan.input_box(), &input.shape).into_iter().map(|place| input.items[place]));
        let mut wide = device.upload(&poison::<f32>(plan.output_len() + 2))?;
        plan.run(device, &device.upload(&narrow::<Single>(&own))?, wide.slice_mut(1..=plan.output_len())?)?;
        let [before, result @ .., after] = &wide.download()?[..] else { unreachable!() };
        assert!(before.is_nan() && after.is_nan());
        assert_eq!(
            widen(result),
            Vec::from_iter(places(plan.output_box(), &shape).into_iter().map(|place| expected[place]))
        );
        Ok::<_, Error>(())
    };
    Ranks::new().run(&devices(2), check).unwrap();
}

fn each_rank<T: Send>(time_limit: Duration, rank: impl Fn(&Communicator) -> T + Sync) -> Vec<T> {
    Ranks::new().time_limit(time_limit).run(&devices(3), |communicator| Ok::<_, Error>(rank(&communicator))).unwrap()
}

fn picture(communicator: &Communicator) -> Result<DistributedPlan<Single>, Error> {
    DistributedPlan::new(communicator, &Distributed::slabs(Transform::c2c(&[6, 9])))
}

fn run_picture(communicator: &Communicator, plan: &DistributedPlan<Single>, missing: usize) -> Result<(), Error> {
    let device = communicator.device();
    plan.run(device, &device.zeros(plan.input_len() - missing)?, &mut device.zeros(plan.output_len())?)
}

#[test]
fn ranks_that_disagree_are_told_the_difference_and_go_on() {
    each_rank(Duration::MAX, |communicator| {
        let is_odd = communicator.rank() == 1;
        let plan = |shape: &[usize], change: fn(Distributed) -> Distributed| {
            DistributedPlan::<Single>::new(communicator, &change(Distributed::slabs(Transform::c2c(shape))))
        };
        let invalid = ErrorKind::InvalidInput;
        let error = plan(if is_odd { &[6, 8] } else { &[6, 9] }, |own| own);
        assert_error(
            error,
            invalid,
            if is_odd { "rank 0 has `plan c2c forward of [6, 9]" } else { "rank 1 has `plan c2c forward of [6, 8]" },
        );
        let error = plan(&[6, 9], if is_odd { Distributed::transposed } else { |own| own });
        assert_error(
            error,
            invalid,
            if is_odd { "this one has `transposed`" } else { "has nothing, rank 1 has `transposed`" },
        );

        let kind = if is_odd { invalid } else { ErrorKind::Peer };
        assert_error(plan(if is_odd { &[6] } else { &[6, 9] }, |own| own), kind, "has two or three axes");
        let plan = picture(communicator).unwrap();
        assert_error(
            run_picture(communicator, &plan, is_odd.into()),
            kind,
            "needs the 18 items of the box [2..4, 0..9], and has 17",
        );
        let out_of_step = if is_odd { communicator.sum(&[1.0]).map(drop) } else { run_picture(communicator, &plan, 0) };
        assert_error(out_of_step, invalid, "`sum 1 numbers`");
        run_picture(communicator, &plan, 0).unwrap();
    });
}

#[test]
fn too_little_memory_is_an_error_that_leaves_the_ranks_in_step() {
    let huge = Distributed::slabs(Transform::c2c(&[1, 1 << 20, 1 << 20])).transposed();
    each_rank(Duration::MAX, |communicator| {
        let error = DistributedPlan::<Single>::new(communicator, &huge).unwrap_err();
        assert!(error.kind() == ErrorKind::OutOfMemory, "{error}");
        run_picture(communicator, &picture(communicator).unwrap(), 0).unwrap();
    });
}

#[test]
fn a_rank_that_goes_or_stalls_is_an_error_for_the_others() {
    each_rank(Duration::MAX, |communicator| {
        let plan = picture(communicator).unwrap();
        if communicator.rank() != 2 {
            assert_error(run_picture(communicator, &plan, 0), ErrorKind::Peer, "has gone");
            assert_error(communicator.sum(&[]), ErrorKind::Peer, "the communicator is broken");
        }
    });
    let communicators = Ranks::new().time_limit(Duration::from_millis(50)).in_process(&devices(2)).unwrap();
    assert_error(picture(&communicators[0]), ErrorKind::Peer, "rank 1 has not answered within the time limit of 50ms");

    let failed = Ranks::new().run(&devices(3), |communicator| match communicator.rank() {
        1 => communicator.device().zeros::<u8>(usize::MAX).map(drop),
        _ => picture(&communicator).map(drop),
    });
    assert_error(failed, ErrorKind::OutOfMemory, "cannot allocate");
}

#[test]
fn what_cannot_be_distributed_is_refused() {
    let volume = || Transform::c2c(&[4, 4, 4]);
    for (distributed, cause) in [
        (Distributed::slabs(Transform::dct(2, &[4, 4])), "is c2c, r2c or c2r"),
        (Distributed::slabs(volume().axes(&[1, 2])), "along all axes"),
        (Distributed::slabs(volume().in_place()), "no options but"),
        (Distributed::pencils(Transform::c2c(&[4, 4])), "pencils need three axes"),
        (Distributed::pencils(volume()).grid(2, 2), "the grid is 2 × 2, and there are 6 ranks"),
        (Distributed::slabs(volume()).chunks(0), "from 1 to 60 chunks"),
    ] {
        assert_error(distributed.input_box(0, 6).map_err(Error::from), ErrorKind::InvalidInput, cause);
    }
}
