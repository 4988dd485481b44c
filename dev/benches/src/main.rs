//! Prints the tables of docs/performance.md as they stand there: `bench [TABLE…]`. All else goes to standard error.
//! `cargo xtask gpu-bundle` builds it with its peers.

mod ahead;
mod bodies;
mod columns;
mod cpu;
mod cufft;
mod cufftdx;
mod distributed;
mod examples;
mod fftw;
mod gated;
mod gated_kernels;
mod in_kernel;
mod kernels;
mod launch;
mod launches;
mod ours;
mod peers;
mod pipelines;
mod plans;
mod plot;
mod pytorch;
mod race;
mod sizes;
mod steps;
mod tables;
mod tile_kernels;
mod tiles;
mod timing;
mod transfer;
mod vkfft;
mod workload;

use std::time::Instant;

use anyhow::{Result, ensure};
use fft_kernel::Device;

use peers::Peers;
use race::Track;

type Table = fn(&Track) -> Result<()>;

struct Section {
    heading: &'static str,
    tables: &'static [(&'static str, Table)],
}

const GPU_SECTIONS: [Section; 3] = [
    Section {
        heading: "Transforms",
        tables: &[
            ("in-kernel", in_kernel::table),
            ("forms", in_kernel::forms),
            ("memory", tables::through_memory),
            ("sizes", sizes::complex),
            ("real-sizes", sizes::real_and_f64),
            ("short", sizes::short),
            ("half", sizes::half),
            ("launches", launches::table),
        ],
    },
    Section {
        heading: "Fused processing",
        tables: &[
            ("convolution", tables::convolution),
            ("gated", gated::table),
            ("power", tables::power),
            ("bodies", bodies::table),
            ("split-steps", bodies::split_steps),
            ("columns", columns::table),
            ("tiles", tiles::table),
            ("pipelines", pipelines::beside_cufft),
            ("pytorch", pytorch::table),
        ],
    },
    Section {
        heading: "Run-time plans",
        tables: &[
            ("plans", plans::large_shapes),
            ("plan-sample", plans::sample),
            ("plan-pipelines", pipelines::of_plans),
            ("distributed", distributed::table),
            ("python", plans::from_python),
        ],
    },
];

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        ["--cufftdx-jobs"] => {
            ahead::cufftdx_jobs().iter().for_each(|job| println!("{job}"));
            Ok(())
        }
        [ahead::SHARE_FLAG, share, ref tables @ ..] => ahead::compile_share(share.parse()?, tables),
        ref tables => print(tables),
    }
}

fn print(asked: &[&str]) -> Result<()> {
    let gpu_names = GPU_SECTIONS.iter().flat_map(|section| section.tables).map(|&(name, _)| name);
    let names: Vec<&str> = gpu_names.chain(["cpu"]).collect();
    for name in asked {
        ensure!(names.contains(name), "there is no table `{name}`; the tables are {}", names.join(", "));
    }
    let wanted = if asked.is_empty() { &names } else { asked };

    // One step's failure does not cost the others their run.
    let mut failed = Vec::new();
    let mut step = |name: &'static str, run: &dyn Fn() -> Result<()>| {
        let start = Instant::now();
        if let Err(error) = run() {
            eprintln!("error in `{name}`: {error:#}");
            failed.push(name);
        }
        eprintln!("`{name}` took {:.0} s", start.elapsed().as_secs_f64());
    };
    if wanted != ["cpu"] {
        let device = Device::cuda(0)?;
        eprintln!("On {device}.");
        let track = Track { device, peers: Peers::open(&std::env::current_exe()?.with_file_name("peers"))? };
        step("compiling", &|| ahead::compile_ours(wanted));
        for Section { heading, tables } in GPU_SECTIONS {
            for (position, (name, table)) in tables.iter().filter(|(name, _)| wanted.contains(name)).enumerate() {
                if position == 0 {
                    println!("\n## {heading}");
                }
                step(name, &|| table(&track));
            }
        }
    }
    if wanted.contains(&"cpu") {
        println!("\n## The CPU device");
        step("cpu", &cpu::table);
    }
    ensure!(failed.is_empty(), "these failed: {}", failed.join(", "));
    Ok(())
}
