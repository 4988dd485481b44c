//! Matrices times a group's rows, and times one row. Groups of 8 or more use tensor cores.

use fft_kernel::prelude::*;

macro_rules! products {
    ($($name:ident: $item:ty, $weight:ty => $product:ty, $method:ident $(<$len:literal>)?, $($option:ident = $value:tt),*;)*) => {$(
        #[fft_kernel(dir = forward, $($option = $value),*)]
        pub fn $name(fft: Fft, x: Input<$item>, weights: &[$weight], y: Output<$product $(, $len)?>) {
            fft.store(y, fft.load(x).$method$(::<$len>)?(weights));
        }
    )*};
}

products! {
    mix_3: f32, Complex<f32> => Complex<f32>, mix, size = 100, group = 3;
    mix_5_f64: Complex<f64>, f64 => Complex<f64>, mix, size = [6, 10], precision = f64, group = 5;
    mix_in_threads: f32, f32 => f32, mix, size = 6, exec = thread, group = 4;
    mix_64: Complex<f32>, Complex<f32> => Complex<f32>, mix, size = 256, group = 64;
    mix_11: f32, Complex<f32> => Complex<f32>, mix, size = 100, group = 11;
    mix_real: f32, f32 => f32, mix, size = 64, group = 8;
    mix_f64: Complex<f64>, Complex<f64> => Complex<f64>, mix, size = [6, 10], precision = f64, group = 12;
    mix_f16: Complex<f16>, f16 => Complex<f16>, mix, size = 32, precision = f16, group = 32;
    mix_tf32: Complex<f32>, Complex<f32> => Complex<f32>, mix_tf32, size = 128, group = 24;

    project_real: f32, f32 => f32, project<70>, size = 400, ty = r2c;
    project_complex: Complex<f32>, Complex<f32> => Complex<f32>, project<5>, size = [32, 40];
    project_16: f32, f32 => f32, project<70>, size = 402, ty = r2c, group = 16;
    project_f64: Complex<f64>, f64 => Complex<f64>, project<17>, size = 50, precision = f64, group = 9;
    project_f16: f16, f16 => f16, project<32>, size = 64, precision = f16, group = 8;
    project_tf32: Complex<f32>, Complex<f32> => Complex<f32>, project_tf32<48>, size = 64, group = 8;
}

/// Each row passes its own part of `matrices`.
#[fft_kernel(size = 64, dir = forward, group = 8)]
pub fn own_matrices(fft: Fft, x: Input<f32>, matrices: &[f32], mixed: Output<f32>, projected: Output<f32, 1>) {
    let matrix = &matrices[64 * fft.row()..][..64];
    fft.store(mixed, fft.load(x).mix(matrix));
    fft.store(projected, fft.load(x).project::<1>(matrix));
}

/// On a GPU, the matrices of all threads have the same address.
#[fft_kernel(size = 64, dir = forward, group = 8)]
pub fn matrix_on_the_stack(fft: Fft, x: Input<f32>, y: Output<f32, 1>) {
    let mut matrix = [0.0; 64];
    matrix[fft.row() % 64] = 1.0;
    fft.store(y, fft.load(x).project::<1>(&matrix));
}

#[fft_kernel(size = 64, dir = forward, group = 8)]
pub fn project_odd_rows(fft: Fft, x: Input<f32>, matrix: &[f32], y: Output<f32, 1>) {
    if fft.row() % 2 == 1 {
        fft.store(y, fft.load(x).project::<1>(matrix));
    }
}
