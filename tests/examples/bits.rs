//! Prints a checksum of each of many results of the CPU device, for `cargo xtask release-check` to compare between platforms.

use fft_kernel::{Complex, Device, Error, Norm, PlanItem, Planner, Transform};
use fft_oracle::{Complex64, Item, Precision, narrow, poison, widen};
use fft_tests::case::bits;
use fft_tests::kernels::maths::{accurate, error_functions};
use fft_tests::kernels::matrix::CASES;

const SHAPES: [&[usize]; 7] = [&[1000], &[1009], &[10_007], &[44_100], &[1 << 18], &[37, 50], &[12, 14, 16]];

fn print(name: &str, bytes: impl AsRef<[u8]>) {
    println!("{:08x} {name}", crc32fast::hash(bytes.as_ref()));
}

fn print_items(name: &str, items: &[Complex64]) {
    print(name, Vec::from_iter(bits(items).into_iter().flatten().flat_map(u64::to_le_bytes)));
}

fn print_plan<I: PlanItem + Item, O: PlanItem + Item>(device: &Device, transform: Transform) -> Result<(), Error> {
    let len = transform.whole_input_shape().iter().product();
    let input = device.upload(&narrow::<I>(&fft_oracle::Transform::Forward.random_rows(len, 1, Precision::F32, 1)))?;
    let mut output = device.upload(&poison::<O>(transform.output_shape().iter().product()))?;
    Planner::new(device).cache(None).plan::<I, O>(&transform)?.run(device, &input, &mut output)?;
    print_items(&format!("{transform}, {}-byte items", size_of::<I>()), &widen(&output.download()?));
    Ok(())
}

fn main() -> Result<(), Error> {
    let device = Device::cpu();
    for case in CASES {
        print_items(&case.name(), &case.run(&device, &case.transform.random_rows(case.size, 1, case.precision, 1)));
    }
    for shape in SHAPES {
        print_plan::<Complex<f32>, Complex<f32>>(&device, Transform::c2c(shape))?;
        print_plan::<f64, Complex<f64>>(&device, Transform::r2c(shape).norm(Norm::Ortho))?;
        print_plan::<f64, f64>(&device, Transform::dct(2, shape))?;
    }

    // As text, which tells zeros apart and not NaNs, whose signs differ between processors.
    let points = fft_oracle::Transform::Forward.random_rows(2000, 1, Precision::F64, 1);
    let points = Vec::from_iter(points.into_iter().map(|z| z * 40.0 * z.re.abs()));
    let text = |function: fn(&Complex64) -> String| String::from_iter(points.iter().map(function));
    print("maths in f32", text(|z| format!("{:?}", accurate(Complex::new(z.re as f32, z.im as f32)))));
    print("maths in f64", text(|&z| format!("{:?}", accurate(z))));
    print("error functions", text(|z| format!("{:?}", error_functions(z.re))));
    Ok(())
}
