//! Passes that run a slab at a time. Half of the seeded transforms and convolutions run so too, where they can.

use fft_device::Complex;
use fft_host::internal::UntypedPlanner;
use fft_host::{Device, Plan, Transform};
use fft_oracle::Transform::Forward;
use fft_oracle::{Precision, narrow, poison, relative_error, typical_error, widen};
use fft_passes::{Convolution, Extent, Hardware, Item, Kernels, Link, Scheduler, Work, print};

use crate::planner;
use crate::schedules::{choices, job, schedule};

/// A letter for each pass, which is the same in a group.
fn groups(work: Work, precision: Precision) -> String {
    let run = Vec::from_iter(schedule(&job(work, precision), 90, &[]).run().cloned());
    let groups = run.chunk_by(|_, later| later.slabs.follows()).zip('a'..);
    groups.flat_map(|(passes, letter)| passes.iter().map(move |_| letter)).collect()
}

#[test]
fn passes_share_slabs_where_the_data_outgrow_the_cache_and_a_layer_does_not() {
    let of = |transform| groups(Work::Transform(transform), Precision::F32);
    assert_eq!(of(Transform::c2c(&[64, 1024, 1024]).axes(&[1, 2])), "aa");
    assert_eq!(of(Transform::c2c(&[522, 128_521]).axes(&[1])), "aaa");
    assert_eq!(of(Transform::c2c(&[4, 64, 512, 512]).axes(&[1, 2, 3])), "aab");
    assert_eq!(of(Transform::dst(3, &[128, 1024, 1024]).axes(&[1, 2]).shift_output()), "aa");
    assert_eq!(of(Transform::c2c(&[4, 1024, 1024]).axes(&[1, 2])), "ab");
    assert_eq!(of(Transform::c2c(&[4, 4096, 4096]).axes(&[1, 2])), "ab");
    assert_eq!(of(Transform::c2c(&[64, 64, 128, 128]).axes(&[1, 2, 3])), "aa");
    let cube = Convolution::new(&[64, 512, 512], &[64, 512, 512]).extent(Extent::Circular);
    assert_eq!(groups(Work::Convolution(cube, Item::Real), Precision::F64), "aabcc");
}

#[test]
fn arrays_that_interleave_in_the_output_have_no_slabs() {
    let transform = Transform::c2c(&[64, 1024, 1024]).axes(&[1, 2]);
    assert_eq!(groups(Work::Transform(transform.output_strides(&[1, 64, 65536])), Precision::F32), "ab");
}

#[test]
fn a_group_is_one_kernel_where_each_pass_keeps_memory_busy_in_the_common_block() {
    let link = |transform: Transform| {
        let job = job(Work::Transform(transform.axes(&[1, 2])), Precision::F32);
        schedule(&job, 90, &[]).run().nth(1).unwrap().slabs.link
    };
    assert_eq!(link(Transform::c2c(&[64, 1024, 1024])), Link::Kernel);
    assert_eq!(link(Transform::r2c(&[256, 512, 512])), Link::Kernel);
    assert_eq!(link(Transform::c2c(&[186, 600, 600])), Link::Kernel);
    assert_eq!(link(Transform::c2r(&[64, 1024, 1024])), Link::Launches);
    assert_eq!(link(Transform::r2c(&[32, 1080, 1920])), Link::Launches);
}

/// The CPU device spoils what is discarded, so the seeded transforms in slabs show that no block needed it.
#[test]
fn a_last_pass_in_slabs_discards_the_scratch_that_it_has_read() {
    let discards = |transform: Transform| {
        let job = job(Work::Transform(transform.axes(&[1, 2])), Precision::F32);
        let kernels = Kernels::new(&schedule(&job, 90, &[]), true).run;
        Vec::from_iter(kernels.iter().map(|kernel| print::ptx(kernel).contains("discard.global.L2")))
    };
    assert_eq!(discards(Transform::c2r(&[256, 512, 512])), [false, true]);
    assert_eq!(discards(Transform::c2r(&[256, 512, 512]).in_place()), [false, false]);
}

/// A card keeps one graph for the plan, whose addresses change from run to run.
#[test]
fn streams_share_a_plan_in_slabs_with_buffers_of_their_own() {
    run_on_two_streams(Link::Launches);
}

/// Each kernel's grid would fill the card, so the later one starts with few blocks.
#[test]
fn streams_share_a_persistent_kernel_and_not_its_counters() {
    run_on_two_streams(Link::Kernel);
}

fn run_on_two_streams(link: Link) {
    const SHAPE: [usize; 2] = [7, 16_411];
    let device = Device::best().unwrap();
    let transform = Transform::c2c(&SHAPE).axes(&[1]);
    let job = job(Work::Transform(transform.clone()), Precision::F32);
    let choices = choices(&device, &job, &[], link);
    let scheduler = Scheduler::new(&job, Hardware::of_architecture(device.architecture()).unwrap());
    assert_eq!(scheduler.with(&choices).unwrap().run().last().unwrap().slabs.link, link, "{choices}");
    let plan: Plan<Complex<f32>> = planner(&device).choosing(choices).plan(&transform).unwrap();
    let thread = |first_seed: u64| {
        let stream = device.stream().unwrap();
        let inputs = [0, 1, 2].map(|turn| Forward.random_rows(SHAPE[1], SHAPE[0], Precision::F32, first_seed + turn));
        let mut ends =
            inputs.each_ref().map(|x| [narrow(x), poison(x.len())].map(|items| device.upload(&items).unwrap()));
        for turn in [0, 0, 1, 2] {
            let [x, y] = &mut ends[turn];
            plan.run(&stream, &*x, y).unwrap();
        }
        for (input, [_, y]) in inputs.iter().zip(&ends) {
            let error = relative_error(&widen(&y.download().unwrap()), &Forward.apply(SHAPE[1], input));
            assert!(error <= 1.5 * typical_error(SHAPE[1], Precision::F32));
        }
    };
    std::thread::scope(|scope| [0, 10].map(|seed| drop(scope.spawn(move || thread(seed)))));
}
