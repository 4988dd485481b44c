//! All the arithmetic between the transforms, as their callbacks. Compiled for the host and again for the GPU.

use core::f64::consts::TAU;

use fft_kernel::prelude::*;

/// A rank's box of a cube. A vector field's buffer has the box of each of its three components in turn.
#[derive(Clone, Copy)]
pub struct Own {
    pub side: usize,
    pub start: [usize; 3],
    pub len: [usize; 3],
}

/// A stage of a step: the new field is `kept` of that at the step's start, and the rest is an Euler step from the last stage's.
#[derive(Clone, Copy)]
pub struct Stage {
    pub kept: f64,
    pub time_step: f64,
    pub viscosity: f64,
}

impl Own {
    fn vector<T: Copy>(self, field: &[T], at: [usize; 3]) -> [T; 3] {
        let [x, y, z] = [0, 1, 2].map(|axis| at[axis] - self.start[axis]);
        let item = (x * self.len[1] + y) * self.len[2] + z;
        [0, 1, 2].map(|component| field[component * field.len() / 3 + item])
    }

    fn wave(self, bin: [usize; 3]) -> [f64; 3] {
        bin.map(|k| if 2 * k > self.side { k as f64 - self.side as f64 } else { k as f64 })
    }

    /// The field's part that has no divergence, which is what the pressure leaves.
    fn solenoidal(self, field: &[Complex<f64>], bin: [usize; 3]) -> [Complex<f64>; 3] {
        let k = self.wave(bin);
        let u = self.vector(field, bin);
        let along = (u[0] * k[0] + u[1] * k[1] + u[2] * k[2]) / square(k).max(1.0);
        [0, 1, 2].map(|axis| u[axis] - along * k[axis])
    }
}

fn square(k: [f64; 3]) -> f64 {
    k[0] * k[0] + k[1] * k[1] + k[2] * k[2]
}

/// A component of the vortex at the start.
#[fft_callback]
pub fn vortex(at: [usize; 3], _: f64, own: Own, component: usize) -> f64 {
    let [x, y, z] = at.map(|place| TAU * place as f64 / own.side as f64);
    [x.sin() * y.cos(), -x.cos() * y.sin(), 0.0][component] * z.cos()
}

/// A component of the velocity's spectrum, or from 3 on of the vorticity's.
#[fft_callback]
pub fn spectrum(bin: [usize; 3], _: Complex<f64>, field: &[Complex<f64>], own: Own, component: usize) -> Complex<f64> {
    let u = own.solenoidal(field, bin);
    let k = own.wave(bin);
    let [next, last] = [(component + 1) % 3, (component + 2) % 3];
    if component < 3 { u[component] } else { (u[last] * k[next] - u[next] * k[last]) * Complex::I }
}

/// A component of the velocity times the vorticity.
#[fft_callback]
pub fn advection(at: [usize; 3], _: f64, velocity: &[f64], vorticity: &[f64], own: Own, component: usize) -> f64 {
    let [u, w] = [velocity, vorticity].map(|field| own.vector(field, at));
    let [next, last] = [(component + 1) % 3, (component + 2) % 3];
    u[next] * w[last] - u[last] * w[next]
}

/// A component of the next stage's field. Waves past two thirds of Nyquist are dropped, so that no product is aliased.
#[fft_callback]
pub fn advanced(
    bin: [usize; 3],
    advection: Complex<f64>,
    start: &[Complex<f64>],
    field: &[Complex<f64>],
    own: Own,
    stage: Stage,
    component: usize,
) -> Complex<f64> {
    let k = own.wave(bin);
    if k.iter().any(|k| 3.0 * k.abs() >= own.side as f64) {
        return Complex::ZERO;
    }
    let u = own.solenoidal(field, bin)[component];
    let stepped = u + (advection - u * stage.viscosity * square(k)) * stage.time_step;
    own.vector(start, bin)[component] * stage.kept + stepped * (1.0 - stage.kept)
}
