//! The real PTX, checked with ptxas, which needs no GPU. `cargo xtask test` installs it and sets `PTXAS`.

use std::process::Command;

use fft_codegen::program::Step;
use fft_codegen::{Plan, Program, Setting};
use fft_kernel::{KernelInfo, PlanEnd};
use fft_passes::{Ends, Hardware, Item, Job, Kernels, Precision, Scheduler, Transform, print};
use fft_tests::case::Case;
use fft_tests::kernels::matrix::{CASES, cards};
use fft_tests::kernels::{
    along, bodies, branches, callbacks, clusters, collectives, faulty, fused, groups, half, hand_written, maths,
    outputs, pitfalls, products, several, tiles, totals, views,
};
use rayon::prelude::*;

fn plan(options: &str) -> Plan {
    Plan::new(&Setting::list(options)).unwrap()
}

/// What ptxas says of the kernel.
fn assemble(kernel: &KernelInfo, architecture: &str) -> String {
    assemble_text(kernel.name(), kernel.ptx().unwrap(), architecture)
}

fn assemble_text(name: &str, ptx: &str, architecture: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("kernel.ptx"), ptx).unwrap();
    let mut ptxas = Command::new(std::env::var_os("PTXAS").unwrap_or("ptxas".into()));
    ptxas.current_dir(&folder).args(["--verbose", "--warning-as-error", "--gpu-name", architecture, "kernel.ptx"]);
    let output = ptxas.output().expect("ptxas is missing; `cargo xtask test` installs it");
    let report = String::from_utf8_lossy(&output.stderr).into_owned();
    assert!(output.status.success(), "{name}: {report}");
    report
}

fn stays_in_registers(report: &str) -> bool {
    let all_frames = report.matches("stack frame").count();
    all_frames > 0
        && report.matches(" 0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads").count() == all_frames
}

/// More makes fft-host look for another cap on registers.
fn spills_little(report: &str) -> bool {
    report.split_once(" bytes stack frame").unwrap().0.rsplit(' ').next().unwrap().parse::<usize>().unwrap() <= 128
}

fn count(kernel: &KernelInfo, instruction: &str) -> usize {
    kernel.ptx().unwrap().lines().filter(|line| line.trim_start().starts_with(instruction)).count()
}

/// Those of a block or a warp, and the halves of a cluster's.
fn barriers(kernel: &KernelInfo) -> [usize; 2] {
    [count(kernel, "bar."), count(kernel, "barrier.")]
}

fn planned_barriers(plan: &Plan) -> [usize; 2] {
    let program = Program::new(plan);
    let stages = program.forward.iter().chain(&program.inverse).flatten();
    stages.flat_map(|&stage| &program.stages[stage].steps).fold([0, 0], |[own, cluster], step| match step {
        Step::Barrier => [own + 1, cluster],
        Step::Arrive => [own + 1, cluster + 1],
        Step::Wait => [own, cluster + 1],
        Step::ClusterBarrier => [own + 1, cluster + 2],
        _ => [own, cluster],
    })
}

#[test]
fn every_kernel_assembles_and_the_defaults_stay_in_registers() {
    let spills = |case: &&Case| !stays_in_registers(&assemble(case.info, "sm_90")) && case.is_default();
    assert_eq!(CASES.par_iter().filter(spills).map(Case::name).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn the_ept_that_a_body_gets_stays_in_registers() {
    use bodies::*;
    let kernels =
        [&loop_360::INFO, &loop_2048::INFO, &loop_2401::INFO, &loop_16384::INFO, &busy::INFO, &narrow_reals::INFO];
    kernels.par_iter().for_each(|kernel| {
        let report = assemble(kernel, "sm_90");
        assert!(spills_little(&report), "{}: {report}", kernel.name());
    });
}

#[test]
fn a_card_that_can_round_to_bf16_does() {
    for sm in [75, 80, 90, 120] {
        let specialization = fft_ptx::Specialization { sm: Some(sm), ..Default::default() };
        let ptx = specialization.apply(half::f16_to_bf16::INFO.ptx().unwrap()).unwrap();
        assert_eq!(ptx.contains("\tcvt.rn.bf16.f32"), sm >= 80, "on sm_{sm}");
        assemble_text("f16_to_bf16", &ptx, &format!("sm_{sm}"));
    }
}

#[test]
fn each_kind_of_kernel_assembles_for_each_architecture() {
    let kernels = [
        &fused::every_parameter::INFO,
        &half::bf16_to_f16::INFO,
        &half::scale_in_f16::INFO,
        &hand_written::two_sizes::INFO,
        &totals::sum_64::INFO,
        &totals::add_real::INFO,
        &views::look_elsewhere::INFO,
        &maths::accurate_f32::INFO,
        &maths::accurate_f64::INFO,
        collectives::ALL[0].infos[0],
        &clusters::there_and_back::INFO,
        &clusters::gather_samples::INFO,
        &tiles::prime::INFO,
        &tiles::real_cluster::INFO,
    ];
    [75, 80, 86, 87, 89, 90, 100, 120].into_par_iter().for_each(|architecture| {
        let name = format!("sm_{architecture}");
        for kernel in
            kernels.iter().filter(|kernel| architecture >= 90 || kernel.ptx().unwrap().contains(".target sm_75"))
        {
            assemble(kernel, &name);
        }
        let job = Job::transform(Transform::r2c(&[3, 65536]), Precision::F32);
        for kernel in kernels_of(&job, architecture, &[]).run {
            assemble_text(&job.to_string(), &print::ptx(&kernel), &name);
        }
    });
}

#[test]
fn a_clusters_arrivals_can_fence_shared_memory_alone() {
    let job = Job::transform(Transform::r2c(&[512, 131_072]).axes(&[1]), Precision::F32);
    let plan = print::ptx(&kernels_of(&job, 90, &[]).run[0]);
    let specialization = fft_ptx::Specialization { restricts_fences: true, ..Default::default() };
    for built in [clusters::there_and_back::INFO.ptx().unwrap(), tiles::real_cluster::INFO.ptx().unwrap(), &plan] {
        assert!(built.contains(".version 8.0") && built.contains("arrive.release"), "as built, every driver takes it");
        let ptx = specialization.apply(built).unwrap();
        assert_eq!(ptx.matches("sync_restrict").count(), built.matches("arrive.release").count());
        for architecture in ["sm_90", "sm_100", "sm_120"] {
            assemble_text("a cluster", &ptx, architecture);
        }
    }
}

#[test]
fn products_use_the_tensor_cores_that_a_card_has() {
    use products::*;
    let kernels = [
        (&mix_f16::INFO, 75),
        (&project_f16::INFO, 75),
        (&mix_real::INFO, 80),
        (&mix_f64::INFO, 80),
        (&project_16::INFO, 80),
        (&project_f64::INFO, 80),
    ];
    [75, 80, 90, 120].into_par_iter().for_each(|sm| {
        for (kernel, oldest) in kernels {
            assert!(kernel.ptx().unwrap().contains(".target sm_75"), "as built, it runs on every card");
            let specialization = fft_ptx::Specialization { sm: Some(sm), ..Default::default() };
            let ptx = specialization.apply(kernel.ptx().unwrap()).unwrap();
            assert_eq!(ptx.contains("\tmma.sync"), sm >= oldest, "{} on sm_{sm}", kernel.name());
            assemble_text(kernel.name(), &ptx, &format!("sm_{sm}"));
        }
    });
}

/// A plan's kernels, with the options at these positions.
fn kernels_of(job: &Job, architecture: usize, positions: &[usize]) -> Kernels {
    let scheduler = Scheduler::new(job, Hardware::of_architecture(architecture).unwrap());
    Kernels::new(&scheduler.by_position(positions).unwrap(), true)
}

/// Whether they are right shows only on a GPU, in the device tests.
#[test]
fn operations_on_numbers_assemble_without_the_instructions_that_go_wrong() {
    use fft_tests::numbers::*;
    for kernel in [&of_i8::INFO, &of_i16::INFO, &of_i128::INFO, &of_u128::INFO, &of_f32::INFO, &of_f64::INFO] {
        assemble(kernel, "sm_75");
        assert_eq!([count(kernel, "neg.s16"), count(kernel, "abs.s16")], [0, 0]);
        assert_eq!(fft_ptx::has_inexact_remainder(kernel.ptx().unwrap()), Ok(false), "{}", kernel.name());
    }
}

#[test]
fn names_need_not_be_ascii() {
    assemble(&pitfalls::größe::INFO, "sm_90");
}

#[test]
fn fused_code_stays_in_registers() {
    let kernels = [
        &fused::convolve::INFO,
        &fused::every_parameter::INFO,
        &fused::power_in_place::INFO,
        &fused::decibels::INFO,
        &half::bf16_to_f16::INFO,
        &half::scale_in_f16::INFO,
        &pitfalls::there_and_back::INFO,
        &hand_written::two_sizes::INFO,
        &hand_written::there_and_back::INFO,
        &hand_written::rows_of_threads::INFO,
        &hand_written::packed_folded::r2c::INFO,
        &tiles::square::INFO,
        &tiles::real::INFO,
        &tiles::methods::INFO,
        &tiles::add_volume::INFO,
        &several::upsample::INFO,
        &several::volume::INFO,
        &groups::beamform::INFO,
        &products::project_real::INFO,
    ];
    for (kernel, architecture) in kernels.into_iter().flat_map(|kernel| [(kernel, "sm_75"), (kernel, "sm_90")]) {
        let report = assemble(kernel, architecture);
        assert!(stays_in_registers(&report), "{report}");
    }
}

#[test]
fn collectives_totals_and_maths_have_no_stack_frame() {
    let others = [
        &totals::sum_64::INFO,
        &totals::sum_in_cluster::INFO,
        &totals::add_real::INFO,
        &cards::energy::INFO,
        &views::look_elsewhere::INFO,
        &maths::accurate_f32::INFO,
        &maths::accurate_f64::INFO,
        &along::walk::INFO,
        &along::in_block::INFO,
        &along::even_threads::INFO,
        &along::real_in_cluster::INFO,
        &along::draw_by_4::INFO,
        &outputs::in_block::INFO,
        &outputs::ragged::INFO,
    ];
    let kernels = Vec::from_iter(collectives::ALL.iter().flat_map(|kernels| kernels.infos).copied().chain(others));
    kernels.into_par_iter().for_each(|kernel| {
        let report = assemble(kernel, "sm_90");
        assert!(stays_in_registers(&report), "{}: {report}", kernel.name());
    });
}

/// fft-host finds them by this spelling: the seating's, a large block's prefetch, the pairs', the sharers', and one for each parameter with
/// rows, by its place.
#[test]
fn the_launch_constants_reach_the_module() {
    let has = |number: &usize| views::convolve::INFO.ptx().unwrap().contains(&format!("%launch_constant_{number}, 0;"));
    assert_eq!(Vec::from_iter((0..12).filter(has)), [0, 1, 5, 6, 8, 9, 10]);
    assert!(clusters::there_and_back::INFO.ptx().unwrap().contains("%launch_constant_2, 0;"));
}

#[test]
fn every_kernel_has_the_barriers_of_its_plan() {
    for case in CASES {
        let plan = plan(case.options);
        let planned = planned_barriers(&plan);
        // The arms of variants may share a barrier that they all start or end with.
        let variants = Vec::from_iter(plan.variants().iter().map(planned_barriers));
        for (kind, found) in barriers(case.info).into_iter().enumerate() {
            let more: usize = variants.iter().map(|counts| counts[kind]).sum();
            let least = variants.last().unwrap_or(&planned)[kind];
            // A row of one thread is staged on its way in and out, with three of its warp's barriers each time.
            let staged_ends = [plan.config.size, plan.spectrum_len()].into_iter().filter(|&len| len > 1).count();
            let staging = if plan.row_threads == 1 && plan.shared_pitch > 0 && kind == 0 { 3 * staged_ends } else { 0 };
            assert!((least + staging..=planned[kind] + more + staging).contains(&found), "{found} in {}", case.options);
        }
    }
}

#[test]
fn variants_in_parts_spill_little() {
    CASES.par_iter().filter(|case| case.is_default()).for_each(|case| {
        let kernel = case.info;
        let plan = plan(case.options);
        let oldest = if plan.cluster.blocks > 1 { [120].as_slice() } else { &[75, 86] };
        for &sm in oldest {
            let room = Hardware::of_architecture(sm).unwrap().shared_bytes;
            let fitting = plan.variants().into_iter().find(|variant| variant.shared_bytes() <= room);
            if let Some(variant) = fitting.filter(|_| plan.shared_bytes() > room) {
                let [built, fitted] = [0, variant.value_parts].map(|parts| format!("%launch_constant_3, {parts};"));
                assert!(kernel.ptx().unwrap().contains(&built));
                let ptx = kernel.ptx().unwrap().replace(&built, &fitted);
                let report = assemble_text(kernel.name(), &ptx, &format!("sm_{sm}"));
                assert!(spills_little(&report), "{:?}: {report}", plan.config);
            }
        }
    });
}

#[test]
fn branches_around_a_transform_copy_no_barrier() {
    let warp = planned_barriers(&plan("size = 64, dir = forward, ept = 2, ffts_per_block = 4"));
    assert_eq!(barriers(&pitfalls::branch_around::INFO), warp);
    let block = planned_barriers(&plan("size = 256, dir = forward, ept = 4, ffts_per_block = 4"));
    assert_eq!(barriers(&pitfalls::branch_around_block::INFO), block);
}

#[test]
fn only_rows_that_go_different_ways_are_made_independent() {
    let is_independent = |kernel: &KernelInfo| fft_ptx::rows_are_independent(kernel.ptx().unwrap());
    let in_step = [
        &along::walk::INFO,
        &pitfalls::branch_around::INFO,
        &pitfalls::branch_around_block::INFO,
        &pitfalls::there_and_back::INFO,
        &faulty::weigh_bins::INFO,
        &faulty::weigh_rows::INFO,
        &totals::sum_45::INFO,
        &totals::add_complex::INFO,
        &branches::divide_and_sum::INFO,
        &outputs::in_block::INFO,
        &outputs::ragged::INFO,
    ];
    let lists = CASES.iter().map(|case| case.info).chain(along::SCANNERS.iter().map(|scanner| scanner.info));
    for kernel in lists.chain(collectives::ALL.iter().flat_map(|kernels| kernels.infos).copied()).chain(in_step) {
        assert!(!is_independent(kernel), "{}", kernel.name());
    }
    branches::INTERPRETERS.par_iter().for_each(|interpreter| {
        assert_eq!(
            is_independent(interpreter.info),
            !["one", "in_cluster"].contains(&interpreter.name),
            "{}",
            interpreter.name
        );
        assemble(interpreter.info, "sm_90");
    });
}

/// Another runtime launches what `INFO` says.
#[test]
fn the_exported_block_is_the_one_that_has_independent_rows() {
    let kernels = [
        (&branches::nine_in_seven_rows::INFO, [15, 96]),
        (&branches::sixteen_and_spare_ones::INFO, [34, 64]),
        (&branches::twenty::INFO, [100, 20]),
        (&branches::thirty_six::INFO, [100, 36]),
    ];
    for (kernel, [blocks, threads]) in kernels {
        let shape = kernel.launch_shape(100).unwrap();
        assert_eq!([shape.grid[0], shape.block[0]], [blocks, threads], "{}", kernel.name());
        assert!(kernel.ptx().unwrap().contains(&format!(".maxntid {threads}, 1, 1")));
    }
}

/// A launch that can panic takes a flag, which costs time.
#[test]
fn the_check_for_calls_in_closures_leaves_no_code() {
    let lists = CASES.iter().map(|case| case.info).chain(along::SCANNERS.iter().map(|scanner| scanner.info));
    for kernel in lists.chain([&totals::sum_64::INFO, &totals::add_real::INFO, &pitfalls::there_and_back::INFO]) {
        assert!(!fft_ptx::may_panic(kernel.ptx().unwrap()), "{}", kernel.name());
    }
}

#[test]
fn a_kernel_that_prints_assembles_and_asks_for_a_stack() {
    assemble(&outputs::print_rows::INFO, "sm_75");
    let asks = |kernel: &KernelInfo| fft_ptx::has_unbounded_stack(kernel.ptx().unwrap()).unwrap();
    assert!(asks(&outputs::print_rows::INFO) && !asks(&groups::neighbours::INFO));
}

#[test]
fn the_ptx_rounds_as_the_cpu_device_does() {
    for case in CASES {
        // ptxas may contract an operation that has no rounding mode.
        for loose in ["add.f", "sub.f", "mul.f", "mad.f", "add.ftz", "fma.rn.ftz"] {
            assert_eq!(count(case.info, loose), 0, "{loose} in {}", case.options);
        }
    }
}

#[test]
fn complex_values_and_pairs_of_samples_move_in_one_access() {
    for case in CASES.iter().filter(|case| case.is_default() && case.size == 1024) {
        let plan = plan(case.options);
        let ptx = case.info.ptx().unwrap();
        let value_bits = 8 * plan.config.precision.complex_bytes();
        let wide = [format!(".b{value_bits}"), format!(".v2.b{}", value_bits / 2)];
        for access in ["ld.global", "st.global"] {
            let found: usize = wide.iter().map(|width| count(case.info, &format!("{access}{width}"))).sum();
            assert!(found >= plan.thread_points(), "{found} wide {access} in {}:\n{ptx}", case.options);
        }
    }
}

#[test]
fn a_panic_is_never_a_trap() {
    for kernel in [&faulty::weigh_bins::INFO, &faulty::weigh_rows::INFO, &clusters::there_and_back::INFO] {
        assemble(kernel, "sm_90");
        assert_eq!(count(kernel, "trap"), 0);
        assert!(fft_ptx::may_panic(kernel.ptx().unwrap()));
    }
}

/// fft-ptx fills two holes that fft-device leaves.
#[test]
fn a_cluster_that_can_panic_marks_its_blocks_and_can_fence_in_every_warp() {
    let ptx = clusters::there_and_back::INFO.ptx().unwrap();
    assert_eq!(ptx.matches("st.relaxed.cluster").count(), 2 * 4, "two transforms, four blocks");
    assert!(assemble(&clusters::there_and_back::INFO, "sm_90").contains(" 128 bytes smem"), "the rows stay aligned");
    let one_line = Vec::from_iter(ptx.split_whitespace()).join(" ");
    assert_eq!(one_line.matches("%first_warp; } @%first_warp fence.acq_rel.cluster").count(), 2);
}

#[test]
fn f16_arithmetic_is_packed() {
    for case in CASES.iter().filter(|case| case.states("precision=f16") && case.size == 512) {
        let program = Program::new(&plan(case.options));
        let nodes: usize = program.functions.iter().map(|function| function.nodes.len()).sum();
        let instructions: usize =
            ["add", "mul", "fma"].iter().map(|name| count(case.info, &format!("{name}.rn.f16x2"))).sum();
        assert!((nodes / 3..nodes * 6 / 10).contains(&instructions), "{instructions} for {nodes} in {}", case.options);
    }
}

#[test]
fn a_module_holds_one_kernel_for_any_driver_from_cuda_12() {
    for case in CASES {
        let ptx = case.info.ptx().unwrap();
        assert_eq!(ptx.matches(".entry ").count(), 1);
        let version = ptx.lines().find_map(|line| line.strip_prefix(".version ")).unwrap();
        let target = if plan(case.options).cluster.blocks > 1 { ".target sm_90" } else { ".target sm_75" };
        assert!(version.parse::<f64>().unwrap() <= 8.0 && ptx.contains(target), "{}", case.options);
    }
}

#[test]
fn the_listed_parameters_are_those_of_the_entry() {
    for kernel in [&fused::every_parameter::INFO, &hand_written::two_sizes::INFO, &hand_written::number_threads::INFO] {
        let (_, entry) = kernel.ptx().unwrap().split_once(&format!(".visible .entry {}(", kernel.entry())).unwrap();
        // `.param .u64 name`, or `.param .align 8 .b8 name[24]`.
        let bytes = |line: &str| match line.split_once('[') {
            Some((_, len)) => len.trim_end_matches([']', ',']).parse::<usize>().unwrap(),
            None => line.split_whitespace().nth(1).unwrap()[2..].parse::<usize>().unwrap() / 8,
        };
        let declared: Vec<usize> = entry.split_once(')').unwrap().0.trim().lines().map(bytes).collect();
        assert_eq!(kernel.parameters().iter().map(|parameter| parameter.bytes).collect::<Vec<_>>(), declared);
    }
    let offsets: Vec<_> = fused::every_parameter::INFO.parameters().iter().map(|parameter| parameter.offset).collect();
    assert_eq!(offsets, [0, 8, 16, 24, 32, 40, 136, 160, 168, 176, 184]);
}

#[test]
fn kernels_from_one_line_of_a_macro_each_get_their_own_ptx() {
    let modules = ["natural_folded", "natural_normal", "packed_folded", "packed_normal", "full_folded", "full_normal"];
    for (pair, module) in hand_written::CASES.chunks(2).zip(modules) {
        for case in pair {
            // The name of its twiddle table has the module's.
            let named = Vec::from_iter(modules.into_iter().filter(|name| case.info.ptx().unwrap().contains(name)));
            assert_eq!(named, [module]);
        }
    }
}

#[test]
fn the_passes_of_plans_assemble_with_at_most_slight_spills() {
    let transforms = [
        Transform::c2c(&[65536]),
        Transform::c2c(&[64, 128, 128]).axes(&[1, 2]),
        Transform::r2c(&[21, 999, 18]).axes(&[0, 2]),
        Transform::dct(4, &[105, 21]),
        Transform::c2c(&[3, 1 << 31]).axes(&[1]),
        Transform::c2c(&[257, 10_007]).shift_output(),
        Transform::c2r(&[600, 100_000]),
        Transform::dst(1, &[77, 1023]),
    ];
    let kinds = [(75, Precision::F64, &[][..]), (90, Precision::F32, &[]), (90, Precision::F32, &[1])];
    Vec::from_iter(transforms.iter().flat_map(|transform| kinds.map(|kind| (transform, kind))))
        .into_par_iter()
        .for_each(|(transform, (architecture, precision, picks))| {
            let job = Job::transform(transform.clone(), precision);
            let Kernels { setup, run, .. } = kernels_of(&job, architecture, picks);
            for (number, kernel) in setup.iter().chain(&run).enumerate() {
                let report = assemble_text(&job.to_string(), &print::ptx(kernel), &format!("sm_{architecture}"));
                assert!(spills_little(&report), "{job}, kernel {number}: {report}");
            }
        });
}

#[test]
fn persistent_kernels_assemble_with_at_most_slight_spills() {
    use callbacks::stepped::Callback;
    let with_callbacks = |job| Job { callbacks: Ends::both(Some(Item::Complex)), ..job };
    let jobs = [
        Job::transform(Transform::c2c(&[1, 1024, 1024]).axes(&[1, 2]).any_batch(), Precision::F32),
        Job::transform(Transform::c2c(&[64, 1024, 1024]).axes(&[1, 2]), Precision::F32),
        Job::transform(Transform::r2c(&[256, 512, 512]).axes(&[1, 2]), Precision::F32),
        Job::transform(Transform::c2c(&[128, 1 << 18]).axes(&[1]), Precision::F64),
        Job::transform(Transform::c2c(&[7, 32_771]).axes(&[1]), Precision::F32),
        Job::transform(Transform::dct(2, &[100, 600, 1000]).axes(&[1, 2]), Precision::F32),
        with_callbacks(Job::transform(Transform::c2c(&[64, 1 << 20]).axes(&[1]), Precision::F32)),
    ];
    jobs.par_iter().for_each(|job| {
        let hardware = Hardware::of_architecture(90).unwrap();
        let scheduler = Scheduler::new(job, hardware);
        let slabs = scheduler.untuned().unwrap().decisions.pop().unwrap();
        let option = slabs.options.iter().position(|option| option.ends_with("in one kernel"));
        let choice = slabs.choice(option.unwrap_or_else(|| panic!("{job}: {slabs:?}")));
        let schedule = scheduler.with(&[choice].into_iter().collect()).unwrap();
        let texts = Vec::from_iter(Kernels::new(&schedule, true).run.iter().map(print::ptx));
        let callback = job.callbacks.input.map(|_| Callback::CALLBACK.unwrap().0.ptx().unwrap());
        let texts = fft_ptx::splice(&Vec::from_iter(texts.iter().map(String::as_str)), [callback; 2]).unwrap();
        let members = schedule.run().zip(&texts).map(|(pass, ptx)| fft_ptx::Member {
            ptx,
            blocks: pass.blocks,
            slab_blocks: pass.slabs.blocks,
            backwards: pass.slabs.backwards,
            threads: pass.block.threads,
            shared_bytes: pass.block.shared_bytes,
        });
        let kernel = fft_ptx::Persistent::new(&Vec::from_iter(members), 2, hardware.shared_bytes).unwrap();
        let report = assemble_text(&job.to_string(), &kernel.ptx, "sm_90");
        assert!(spills_little(&report), "{job}: {report}");
        assert!(kernel.shared_bytes <= hardware.shared_bytes);
    });
}

#[test]
fn callbacks_are_spliced_and_leave_no_call() {
    fn passes<I: PlanEnd, O: PlanEnd>(
        transform: Transform,
        precision: Precision,
        [input, output]: [Item; 2],
    ) -> Vec<String> {
        let job = Job { callbacks: Ends { input, output }.map(Some), ..Job::transform(transform, precision) };
        let modules = [I::CALLBACK, O::CALLBACK].map(|callback| callback.unwrap().0.ptx().ok());
        let texts = Vec::from_iter(kernels_of(&job, 90, &[]).run.iter().map(print::ptx));
        let spliced = fft_ptx::splice(&Vec::from_iter(texts.iter().map(String::as_str)), modules).unwrap();
        spliced.into_iter().map(String::from).collect()
    }
    use callbacks::*;
    let plans = [
        passes::<window::Callback, power::Callback>(
            Transform::r2c(&[5, 1024]).axes(&[1]),
            Precision::F32,
            [Item::Real; 2],
        ),
        passes::<window::Callback, power::Callback>(
            Transform::r2c(&[2, 65536]).axes(&[1]),
            Precision::F32,
            [Item::Real; 2],
        ),
        passes::<stepped::Callback, stepped::Callback>(Transform::c2c(&[48, 100]), Precision::F32, [Item::Complex; 2]),
        passes::<from_bytes::Callback, stepped::Callback>(
            Transform::c2c(&[3, 1 << 31]).axes(&[1]),
            Precision::F32,
            [Item::Real, Item::Complex],
        ),
        passes::<ramped::Callback, with_place::Callback>(
            Transform::dct(4, &[2, 5, 7]),
            Precision::F64,
            [Item::Real, Item::Complex],
        ),
    ];
    plans.par_iter().for_each(|passes| {
        let has_callback = |pass: &String| pass.contains("$L__returned");
        assert!(has_callback(&passes[0]) && has_callback(&passes[passes.len() - 1]));
        for pass in passes {
            let first_words = Vec::from_iter(pass.lines().filter_map(|line| line.split_whitespace().next()));
            assert!(
                !first_words.iter().any(|word| ["call", "trap", "exit"].iter().any(|bad| word.starts_with(bad))),
                "{pass}"
            );
            assert_eq!((pass.matches(".func").count(), pass.matches("ret;").count()), (0, 1));
            assert!(!pass.contains(" callback\n"), "a hook is left");
            assert!(spills_little(&assemble_text("a pass", pass, "sm_90")), "{pass}");
        }
    });
}
