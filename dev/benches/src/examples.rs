//! The examples' own kernels and launches.
#![allow(dead_code, reason = "only a part of each is timed")]

#[path = "../../../examples/brownian"]
pub mod brownian {
    pub mod kernels;
}

#[path = "../../../examples/fir_filter"]
pub mod fir_filter {
    pub mod fir;
    pub mod kernels;
}

#[path = "../../../examples/log_mel"]
pub mod log_mel {
    pub mod front_end;
    pub mod kernels;
}

#[path = "../../../examples/poisson"]
pub mod poisson {
    pub mod kernels;
}

#[path = "../../../examples/radio"]
pub mod radio {
    pub mod kernels;
}

#[path = "../../../examples/soliton"]
pub mod soliton {
    pub mod kernels;
}

#[path = "../../../examples/spectral_gate"]
pub mod spectral_gate {
    pub mod kernels;
}
