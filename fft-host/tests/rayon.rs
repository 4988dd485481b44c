//! Plans inside the program's own rayon pool.

use std::sync::{Mutex, mpsc};
use std::time::Duration;

use fft_host::{Device, Plan, Planner, Transform};
use num_complex::Complex;
use rayon::prelude::*;

/// Too large for one pass, which would need no scratch.
const SIDE: usize = 288;

/// Runs tasks on 8 workers. Each calls `task` with what runs a plan that has scratch, and checks its result.
fn in_a_pool(task: impl Fn(&dyn Fn()) + Send + Sync + 'static) {
    let (done, ended) = mpsc::channel();
    std::thread::spawn(move || {
        let device = Device::cpu();
        let plan: Plan<Complex<f32>, f32> =
            Planner::new(&device).cache(None).plan(&Transform::c2r(&[SIDE; 2])).unwrap();
        assert!(plan.scratch_bytes() > 0);
        let run = |height: f32| {
            let mut bins = device.zeros(SIDE * (SIDE / 2 + 1)).unwrap();
            bins.slice_mut(..1).unwrap().copy_from(&[height.into()]).unwrap();
            let mut picture = device.upload(&vec![f32::NAN; SIDE * SIDE]).unwrap();
            plan.run(&device, &bins, &mut picture).unwrap();
            assert!(picture.download().unwrap().iter().all(|&pixel| pixel == height));
        };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(8).build().unwrap();
        let task_of = &|height| task(&|| run(height));
        pool.install(|| (0..32_u8).into_par_iter().for_each(|number| task_of(number.into())));
        // Those seldom steal at the wrong moment. Here a task is queued for one worker alone, which would take it at its
        // first wait, while the others are free to help with its runs.
        pool.scope(|scope| {
            let worker = rayon::current_thread_index();
            scope.spawn_broadcast(move |_, context| {
                if Some(context.index()) == worker {
                    task_of(-1.0);
                }
            });
            (0..32_u8).for_each(|number| task_of(number.into()));
        });
        done.send(()).unwrap();
    });
    // The limit only turns a deadlock into a failure.
    ended.recv_timeout(Duration::from_secs(300)).unwrap();
}

#[test]
fn tasks_share_one_device_and_one_plan() {
    in_a_pool(|run| run());
}

#[test]
fn a_task_may_hold_its_own_lock_across_a_run() {
    let lock = Mutex::new(());
    in_a_pool(move |run| {
        let _held = lock.lock().unwrap();
        run();
    });
}
