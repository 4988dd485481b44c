//! What makes a plan's passes fast, as far as that shows without a card.

use std::collections::HashSet;

use fft_passes::{Convolution, Ends, Hardware, Item, Job, Kernels, Pass, Precision, Route, Transform, Work, print};

use crate::schedules::schedule;

/// The passes of an untuned run on sm_90.
fn passes(transform: Transform, precision: Precision) -> Vec<Pass> {
    schedule(&Job::transform(transform, precision), 90, &[]).run().cloned().collect()
}

/// The PTX of an untuned run in `f32`.
fn texts(transform: Transform, architecture: usize) -> Vec<String> {
    let schedule = schedule(&Job::transform(transform, Precision::F32), architecture, &[]);
    Kernels::new(&schedule, true).run.iter().map(print::ptx).collect()
}

#[test]
fn short_lines_move_whole_sectors_of_memory() {
    for (len, precision) in (5..=100).flat_map(|len| [(len, Precision::F32), (len, Precision::F64)]) {
        for transform in [Transform::c2c, Transform::r2c, Transform::c2r] {
            let pass = &passes(transform(&[1000, len]).axes(&[1]), precision)[0];
            let together = pass.block.first().row_threads * precision.complex_bytes();
            assert!(together >= 32 || pass.routes() == Ends::both(Route::Staged), "{}", pass.block.first().config);
        }
    }
}

#[test]
fn the_short_lines_of_many_small_tiles_are_staged() {
    for (height, width) in [9, 14, 20, 27, 30].into_iter().flat_map(|height| [24, 36, 42].map(|width| (height, width)))
    {
        for transform in [Transform::c2c, Transform::r2c, Transform::c2r] {
            let transform = transform(&[60_000, height, width]).axes(&[1, 2]);
            let pass = &passes(transform.clone(), Precision::F32)[0];
            let ends = [(0, pass.routes().input), (pass.phases.len() - 1, pass.routes().output)];
            for (phase, route) in ends {
                assert!(route != Route::Along || pass.block.transforms[phase].plan.row_threads >= 4, "{transform}");
            }
        }
    }
}

/// Lengths about the limits of a block are the risk, so most are between 1000 and 40000.
#[test]
fn every_plan_fits_every_architecture() {
    let random = &mut fastrand::Rng::with_seed(12);
    for _ in 0..400 {
        let len = if random.bool() { random.usize(1000..40_000) } else { random.usize(4..160) << 8 };
        let (shape, axis) = [([9, len], 1), ([len, 9], 0)][random.usize(..2)];
        let works = [
            Work::Transform(Transform::c2c(&shape).axes(&[axis])),
            Work::Transform(Transform::r2c(&shape).axes(&[axis])),
            Work::Transform(Transform::c2r(&shape)),
            Work::Transform(Transform::dct(random.u8(1..=4), &shape).axes(&[axis])),
            Work::Convolution(
                Convolution::new(&shape, &[3, 5]),
                [Item::Complex, Item::Real][usize::from(random.bool())],
            ),
        ];
        let job = Job::new(random.choice(works).unwrap(), [Precision::F32, Precision::F64][random.usize(..2)]);
        let architecture = [75, 86, 120][random.usize(..3)];
        let card = Hardware::of_architecture(architecture).unwrap();
        let positions = Vec::from_iter((0..20).map(|_| random.usize(..5).saturating_sub(2)));
        let schedule = schedule(&job, architecture, &positions);
        let Kernels { setup, run, .. } = Kernels::new(&schedule, true);
        for kernel in setup.iter().chain(&run) {
            let fits = kernel.shared_bytes <= card.shared_bytes && kernel.cluster <= card.cluster_blocks;
            assert!(fits, "{job}, sm_{architecture}");
        }
        let questions = HashSet::<_>::from_iter(schedule.decisions.iter().map(|decision| &decision.question));
        assert_eq!(questions.len(), schedule.decisions.len(), "{job} asks a question twice");
    }
}

#[test]
fn axes_that_continue_each_other_cost_no_division() {
    let divisions = |transform: Transform| {
        let schedule = schedule(&Job::transform(transform.axes(&[2]), Precision::F32), 90, &[]);
        Kernels::new(&schedule, true).run[0].to_string().matches("quotient(77)").count()
    };
    assert_eq!(divisions(Transform::c2c(&[5, 77, 256])), 0);
    assert_eq!(divisions(Transform::c2c(&[5, 77, 256]).input_strides(&[20_000, 256, 1])), 1);
}

#[test]
fn only_a_buffer_that_a_pass_writes_keeps_its_loads_in_order() {
    let in_order = texts(Transform::c2c(&[128_521]), 90).into_iter().map(|text| text.contains("ld.global.v2"));
    assert_eq!(Vec::from_iter(in_order), [false, true, false]);
}

#[test]
fn large_blocks_prefetch_where_the_data_and_the_cache_are_large() {
    let prefetches = |shape: [usize; 2], architecture| {
        texts(Transform::c2c(&shape).axes(&[1]), architecture)[0].contains("prefetch.global.L2")
    };
    assert!(prefetches([1000, 8192], 90));
    assert!(!prefetches([1000, 8192], 86) && !prefetches([10, 8192], 90) && !prefetches([32_000, 256], 90));
}

/// Backwards too. The CPU device checks each prefetch's index as a load's.
#[test]
fn prefetches_stay_within_their_buffers() {
    let shape = [1001, 1100];
    assert!(texts(Transform::c2c(&shape), 90)[1].contains("prefetch.global.L2"));
    assert!(passes(Transform::c2c(&shape), Precision::F32)[1].slabs.backwards);
    crate::transforms::check_complex(&shape);
}

#[test]
fn blocks_that_write_parts_of_sectors_start_together_unless_the_cache_has_those() {
    let clusters =
        |transform: Transform, architecture| texts(transform.axes(&[1]), architecture)[0].contains("percluster");
    let [ragged, aligned] = [33, 32].map(|width| Transform::c2c(&[499, 64, width]));
    assert!(clusters(ragged.clone(), 90));
    assert!(!clusters(ragged.clone(), 86) && !clusters(ragged.in_place(), 90) && !clusters(aligned, 90));
    crate::transforms::check_axis(&[499, 64, 33], 1);
}

#[test]
fn the_candidates_differ_in_radices_rows_padding_and_split() {
    let candidates = fft_host::Plan::<fft_device::Complex<f32>>::query(&Transform::c2c(&[60, 360_000]).axes(&[1]), 90);
    let firsts = Vec::from_iter(candidates.unwrap().into_iter().map(|mut candidate| candidate.passes.remove(0)));
    let (usual, others) = firsts.split_first().unwrap();
    let alike = Vec::from_iter(others.iter().filter(|pass| pass.size == usual.size));
    assert!(alike.len() < others.len());
    assert!(alike.iter().any(|pass| pass.radices != usual.radices));
    assert!(alike.iter().any(|pass| pass.lines_per_block != usual.lines_per_block));
    assert!(alike.iter().any(|pass| pass.threads == usual.threads && pass.shared_bytes < usual.shared_bytes));
}

/// Rows of bins are padded by up to an eighth.
#[test]
fn a_smooth_shapes_scratch_is_about_its_larger_buffer() {
    let scratch = |transform: Transform| {
        let job = Job::transform(transform, Precision::F32);
        let larger = job
            .needs()
            .unwrap()
            .items
            .into_iter()
            .zip(job.buffer_items())
            .map(|(items, item)| items * item.reals())
            .max();
        schedule(&job, 90, &[]).scratch_len as f64 / larger.unwrap() as f64
    };
    let with_long_axes = [&[6, 360_000][..], &[360_000, 6], &[100, 44_100], &[9000, 9000, 6], &[12_000, 1 << 18]];
    for shape in [&[1 << 20][..], &[3_usize.pow(13)], &[600, 600], &[64; 3]].into_iter().chain(with_long_axes) {
        let cosines = (2..=4).flat_map(|ty| [Transform::dct(ty, shape), Transform::dst(ty, shape)]);
        // The first type is smooth where its period is.
        let [longer, shorter] = [1, -1].map(|by| Vec::from_iter(shape.iter().map(|len| len.wrapping_add_signed(by))));
        let others = [Transform::dct(1, &longer), Transform::dst(1, &shorter)];
        for transform in
            cosines.chain(others).chain([Transform::c2c, Transform::r2c, Transform::c2r].map(|new| new(shape)))
        {
            for transform in [transform.clone().in_place(), transform.clone().shift_input().shift_output(), transform] {
                assert!(scratch(transform.clone()) <= 1.125, "{transform}: {}", scratch(transform.clone()));
            }
        }
    }
}

#[test]
fn what_fits_a_block_or_a_cluster_takes_one_pass_and_no_scratch() {
    let batch = |transform: fn(&[usize]) -> Transform, shape: &[usize]| {
        Work::Transform(transform(&[&[1024], shape].concat()).axes(&Vec::from_iter(1..=shape.len())))
    };
    let works = [
        batch(Transform::c2c, &[128, 128]),
        batch(Transform::c2c, &[75, 48]),
        batch(Transform::c2c, &[256, 256]),
        batch(Transform::c2c, &[32, 32, 32]),
        batch(Transform::c2c, &[44_100]),
        batch(Transform::c2c, &[10_007]),
        batch(Transform::r2c, &[64, 64]),
        batch(Transform::r2c, &[224, 224]),
        batch(Transform::r2c, &[40, 49]),
        batch(Transform::c2r, &[81, 49]),
        batch(Transform::c2c, &[119, 64]),
        batch(Transform::r2c, &[30, 4]),
        batch(Transform::c2r, &[20, 30, 18]),
        batch(Transform::c2r, &[65_536]),
        batch(|shape| Transform::dct(2, shape), &[8, 8]),
        Work::Convolution(Convolution::new(&[1024, 60, 60], &[5, 5]), Item::Real),
    ];
    for job in works.map(|work| Job::new(work, Precision::F32)) {
        let schedule = schedule(&job, 90, &[]);
        assert_eq!((schedule.run().count(), schedule.scratch_len), (1, 0), "{job}");
    }
}

#[test]
fn a_few_large_tiles_are_spread_over_the_card() {
    let count = |shape: [usize; 3]| passes(Transform::c2c(&shape).axes(&[1, 2]), Precision::F32).len();
    assert_eq!([[1, 32, 32], [1, 512, 256], [2, 256, 256], [64, 256, 256]].map(count), [1, 2, 2, 1]);
}

#[test]
fn a_few_small_arrays_or_rows_take_one_launch_of_clusters() {
    let random = &mut fastrand::Rng::with_seed(31);
    let smooth = Vec::from_iter((10_240..=32_768).filter(|&len| 30_030_u128.pow(8).is_multiple_of(len as u128)));
    let rows = (0..24).map(|_| vec![smooth[random.usize(..smooth.len())]]);
    for shape in rows.chain([vec![36, 490], vec![200, 150], vec![20, 25, 36], vec![16_384]]) {
        for new in [Transform::c2c, Transform::r2c, Transform::c2r] {
            let transform = new(&[&[3], &shape[..]].concat()).axes(&Vec::from_iter(1..=shape.len()));
            for transform in [transform.clone().in_place(), transform.clone().shift_output(), transform] {
                let schedule = schedule(&Job::transform(transform.clone(), Precision::F32), 90, &[]);
                assert_eq!((schedule.run().count(), schedule.scratch_len), (1, 0), "{transform}");
            }
        }
    }
    let blocks = |rows, len| {
        Vec::from_iter(passes(Transform::c2c(&[rows, len]).axes(&[1]), Precision::F32).iter().map(|pass| pass.blocks))
    };
    assert!(blocks(1, 16_384)[0] > 2 && blocks(9, 16_384) == [9]);
    assert_eq!([1, 9].map(|rows| blocks(rows, 1 << 17).len()), [2, 1]);
}

#[test]
fn a_long_rows_last_pass_has_the_wider_blocks() {
    for (new, len) in
        [(Transform::c2c as fn(&[usize]) -> _, 5_832_000), (Transform::r2c, 1 << 23), (Transform::r2c, 1 << 22)]
    {
        let passes = passes(new(&[8, len]).axes(&[1]), Precision::F32);
        let sizes = Vec::from_iter(passes.iter().map(|pass| pass.block.first().config.size));
        assert!(matches!(sizes[..], [first, last] if first > last), "{len}: {sizes:?}");
    }
}

#[test]
fn a_thread_of_short_columns_has_many_loads_under_way() {
    for len in [42, 54, 63, 70, 84, 96, 105, 120, 125] {
        let pass = &passes(Transform::c2c(&[100, len, 2048]).axes(&[1]), Precision::F32)[0];
        assert!(pass.block.first().thread_points() >= 8, "{len}");
    }
}

#[test]
fn a_tiles_padding_leaves_room_for_a_second_block() {
    let pass = &passes(Transform::c2c(&[1024, 1000, 63]).axes(&[1, 2]), Precision::F32)[0];
    assert_eq!(pass.phases.len(), 2);
    assert!(2 * pass.block.shared_bytes < Hardware::of_architecture(90).unwrap().shared_bytes);
}
