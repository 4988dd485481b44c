//! Plain transforms, for launches with views. Between them they have each way to spread a row over threads.

use fft_kernel::prelude::*;

macro_rules! transforms {
    ($($name:ident($input:ty => $output:ty) $direction:ident ($($options:tt)*);)*) => {$(
        #[fft_kernel($($options)*)]
        pub fn $name(fft: Fft, x: Input<$input>, y: Output<$output>) {
            fft.store(y, fft.$direction(fft.load(x)));
        }
    )*};
}

transforms! {
    complex_64(Complex<f32> => Complex<f32>) forward (size = 64, dir = forward);
    complex_45(Complex<f64> => Complex<f64>) forward (size = 45, dir = forward, precision = f64, ept = 5);
    complex_1024(Complex<f32> => Complex<f32>) forward (size = 1024, dir = forward);
    in_cluster(Complex<f32> => Complex<f32>) forward (size = 2048, dir = forward, exec = cluster);
    in_thread(Complex<f32> => Complex<f32>) forward (size = 8, dir = forward, exec = thread);
    r2c_128(f32 => Complex<f32>) forward (size = 128, ty = r2c);
    c2r_128(Complex<f32> => f32) inverse (size = 128, ty = c2r);
    r2c_4(f32 => Complex<f32>) forward (size = 4, ty = r2c);
    c2r_4(Complex<f32> => f32) inverse (size = 4, ty = c2r);
    r2c_3(f32 => Complex<f32>) forward (size = 3, ty = r2c);
    c2r_2(Complex<f32> => f32) inverse (size = 2, ty = c2r);
    complex_2(Complex<f32> => Complex<f32>) forward (size = 2, dir = forward);
    inverse_2(Complex<f32> => Complex<f32>) inverse (size = 2, dir = inverse);
}

#[fft_kernel(size = 64, dir = forward)]
pub fn in_place(fft: Fft, rows: InOut<Complex<f32>>) {
    fft.store(rows, fft.forward(fft.load(rows)));
}

#[fft_kernel(size = 8, ty = r2c, dir = both, norm = backward)]
pub fn convolve(fft: Fft, x: Input<f32>, taps: Input<f32>, y: Output<f32>) {
    let spectra = fft.forward(fft.load(x)).zip(fft.forward(fft.load(taps)));
    fft.store(y, fft.inverse(spectra.map(|_, (x, taps)| x * taps)));
}

/// Row r reads the row and the item that `places[r]` names.
#[fft_kernel(size = 16, ty = r2c, ept = 4)]
pub fn look_elsewhere(fft: Fft, x: Input<i16>, places: &[[usize; 2]], rows: Output<f32, 16>, items: Output<f32, 1>) {
    let [row, index] = places[fft.row()];
    fft.store(rows, fft.load_row(x, row));
    fft.store_one(items, fft.load_item(x, row, index));
}

macro_rules! conversions {
    ($($name:ident: $integer:ty as $real:ty, $precision:ident;)*) => {$(
        /// Loads integers as floats, and stores other floats as integers.
        #[fft_kernel(size = 16, ty = r2c, precision = $precision, ept = 4)]
        pub fn $name(
            fft: Fft,
            integers: Input<$integer>,
            floats: Input<$real>,
            loaded: Output<$real, 16>,
            stored: Output<$integer, 16>,
        ) {
            fft.store(loaded, fft.load(integers));
            fft.store(stored, fft.load(floats));
        }
    )*};
}

conversions! {
    convert_u8: u8 as f32, f32;
    convert_i16: i16 as f32, f32;
    convert_u16: u16 as f32, f32;
    convert_i32: i32 as f32, f32;
    convert_i32_in_f64: i32 as f64, f64;
    convert_complex_i8: Complex<i8> as Complex<f32>, f32;
    convert_complex_i16: Complex<i16> as Complex<f64>, f64;
}
