//! Prints all that another runtime needs to launch a kernel, as JSON. It needs no GPU.
//!
//! ```text
//! cargo run --release --example export -- 1000 | python3 examples/interop/launch_with_cupy.py
//! ```

mod kernels;

use anyhow::{Context, Result};
use fft_kernel::ParameterKind;
use serde_json::json;

fn main() -> Result<()> {
    let rows: usize = std::env::args().nth(1).and_then(|rows| rows.parse().ok()).context("usage: export ROWS")?;
    let kernel = &kernels::power::INFO;
    let shape = kernel.launch_shape(rows).context("an FFT kernel has a shape")?;
    let parameters =
        kernel.parameters().into_iter().map(|parameter| json!({ "name": parameter.name, "bytes": parameter.bytes, "unused": parameter.kind == ParameterKind::Unused }));
    let description = json!({
        "ptx": kernel.ptx()?,
        "entry": kernel.entry(),
        "parameters": parameters.collect::<Vec<_>>(),
        "rows": rows,
        "grid": shape.grid,
        "block": shape.block,
        "shared_bytes": shape.shared_bytes,
    });
    println!("{description}");
    Ok(())
}
