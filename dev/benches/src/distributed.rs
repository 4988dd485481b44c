//! One rank's passes of a distributed transform, with no exchanges, and the time that a model gives the whole from those.

use anyhow::Result;
use fft_kernel::__private::without_peers;
use fft_kernel::{Buffer, Complex, Device, Distributed, DistributedPlan, Error, Planner, Transform};
use fft_oracle::{Precision, narrow};

use crate::race::Track;
use crate::tables::header;
use crate::timing::medians;
use crate::transfer::repeated;

type Item = Complex<f32>;

/// What a card of a DGX H100 can send in a second: within its machine, and to others.
const NVLINK_BYTES: f64 = 450e9;
const NETWORK_BYTES: f64 = 50e9;
const MACHINE_CARDS: usize = 8;

pub fn table(Track { device, .. }: &Track) -> Result<()> {
    let title = "One rank's part of a C2C cube whose spectrum stays transposed: milliseconds";
    header(
        title,
        &[
            "Side",
            "Ranks",
            "Direction",
            "Its passes",
            "Over its share of one card's",
            "Scratch over its share",
            "Exchanges, modelled",
            "All, modelled",
        ],
    );
    let whole = on_one_card(device, 1024)?;
    for (side, ranks, is_inverse) in
        [(1024, 8, false), (1024, 8, true), (2048, 8, false), (2048, 512, false), (4096, 512, false)]
    {
        let transform = Transform::c2c(&[side; 3]);
        let slabs = Distributed::slabs(if is_inverse { transform.inverse() } else { transform }).transposed();
        let plan = DistributedPlan::<Item>::new(&without_peers(device, ranks / 2, ranks)?, &slabs)?;
        let passes = seconds(device, plan.input_len(), |input, output| plan.run(device, input, output))?;

        let share = (plan.input_len() * size_of::<Item>()) as f64;
        let near = share * (MACHINE_CARDS - 1) as f64 / ranks as f64;
        let far = share * (ranks - MACHINE_CARDS) as f64 / ranks as f64;
        let exchanges = (near / NVLINK_BYTES).max(far / NETWORK_BYTES);
        // The first axis and one chunk of the others are about half of the passes, and no exchange runs beside them.
        let all = exchanges.max(passes / 2.0) + passes / 2.0;
        let ratio = if side == 1024 { format!("{:.2}", passes * ranks as f64 / whole) } else { String::new() };
        let direction = if is_inverse { "inverse" } else { "forward" };
        let scratch = plan.scratch_bytes() as f64 / share;
        let [passes, exchanges, all] = [passes, exchanges, all].map(|time| 1e3 * time);
        println!(
            "| {side} | {ranks} | {direction} | {passes:.2} | {ratio} | {scratch:.3} | {exchanges:.1} | {all:.1} |"
        );
    }
    println!("\n- One card takes {:.2} ms for the whole cube of 1024.", 1e3 * whole);
    Ok(())
}

fn on_one_card(device: &Device, side: usize) -> Result<f64> {
    let plan = Planner::new(device).cache(None).plan::<Item, Item>(&Transform::c2c(&[side; 3]))?;
    seconds(device, side.pow(3), |input, output| plan.run(device, input, output))
}

fn seconds(
    device: &Device,
    len: usize,
    run: impl Fn(&Buffer<Item>, &mut Buffer<Item>) -> Result<(), Error>,
) -> Result<f64> {
    let input =
        repeated(device, &narrow(&fft_oracle::Transform::Forward.random_rows(4099, 1, Precision::F32, 1)), len)?;
    let mut output = device.zeros(len)?;
    let times = medians(1, |_, launches| {
        Ok((0..launches).try_for_each(|_| run(&input, &mut output)).and_then(|()| device.synchronize())?)
    })?;
    Ok(times[0])
}
