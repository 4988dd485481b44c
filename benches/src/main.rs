//! Prints the tables of docs/performance.md: `bench [TABLE…]`. `cargo xtask gpu-bundle` builds it with its peers.

mod cpu;
mod kernels;
mod ours;
mod peers;
mod race;
mod tables;
mod workload;

use anyhow::{Result, ensure};
use fft_kernel::Device;

use peers::Peers;
use race::Track;

type Table = fn(&Track) -> Result<()>;

const GPU_TABLES: [(&str, Table); 5] = [
    ("in-kernel", tables::in_kernel),
    ("forms", tables::forms),
    ("convolution", tables::convolution),
    ("memory", tables::through_memory),
    ("sizes", tables::other_sizes),
];

fn main() -> Result<()> {
    let asked: Vec<String> = std::env::args().skip(1).collect();
    let names: Vec<&str> = GPU_TABLES.iter().map(|&(name, _)| name).chain(["cpu"]).collect();
    for name in &asked {
        ensure!(names.contains(&name.as_str()), "there is no table `{name}`; the tables are {}", names.join(", "));
    }
    let wanted = |name: &str| asked.is_empty() || asked.iter().any(|asked| asked == name);

    if GPU_TABLES.iter().any(|(name, _)| wanted(name)) {
        let device = Device::cuda(0)?;
        println!("On {device}.");
        let track = Track { device, peers: Peers::open(&std::env::current_exe()?.with_file_name("peers"))? };
        GPU_TABLES.iter().filter(|(name, _)| wanted(name)).try_for_each(|(_, table)| table(&track))?;
    }
    if wanted("cpu") { cpu::table() } else { Ok(()) }
}
