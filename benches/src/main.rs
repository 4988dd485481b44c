//! Prints the tables of docs/performance.md: `bench [TABLE…]`. `cargo xtask gpu-bundle` builds it with its peers.

mod columns;
mod cpu;
mod cufft;
mod examples;
mod in_kernel;
mod kernels;
mod launches;
mod ours;
mod peers;
mod pipelines;
mod plans;
mod plot;
mod race;
mod sizes;
mod steps;
mod tables;
mod timing;
mod transfer;
mod vkfft;
mod workload;

use anyhow::{Result, ensure};
use fft_kernel::Device;

use peers::Peers;
use race::Track;

type Table = fn(&Track) -> Result<()>;

const GPU_TABLES: [(&str, Table); 15] = [
    ("in-kernel", in_kernel::table),
    ("forms", in_kernel::forms),
    ("convolution", tables::convolution),
    ("memory", tables::through_memory),
    ("sizes", sizes::complex),
    ("real-sizes", sizes::real_and_f64),
    ("half", sizes::half),
    ("power", tables::power),
    ("columns", columns::table),
    ("pipelines", pipelines::beside_cufft),
    ("log-mel", pipelines::beside_pytorch),
    ("plans", plans::large_shapes),
    ("plan-sample", plans::sample),
    ("plan-pipelines", pipelines::of_plans),
    ("launches", launches::table),
];

fn main() -> Result<()> {
    let asked: Vec<String> = std::env::args().skip(1).collect();
    let names: Vec<&str> = GPU_TABLES.iter().map(|&(name, _)| name).chain(["cpu"]).collect();
    for name in &asked {
        ensure!(names.contains(&name.as_str()), "there is no table `{name}`; the tables are {}", names.join(", "));
    }
    let wanted = |name: &str| asked.is_empty() || asked.iter().any(|asked| asked == name);

    let mut failed = Vec::new();
    if GPU_TABLES.iter().any(|(name, _)| wanted(name)) {
        let device = Device::cuda(0)?;
        println!("On {device}.");
        let track = Track { device, peers: Peers::open(&std::env::current_exe()?.with_file_name("peers"))? };
        // One table's failure does not cost the others their run.
        for (name, table) in GPU_TABLES.iter().filter(|(name, _)| wanted(name)) {
            if let Err(error) = table(&track) {
                eprintln!("error in `{name}`: {error:#}");
                failed.push(*name);
            }
        }
    }
    if wanted("cpu") {
        cpu::table()?;
    }
    ensure!(failed.is_empty(), "these tables failed: {}", failed.join(", "));
    Ok(())
}
