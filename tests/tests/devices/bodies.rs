//! The default `ept` follows the body.

use fft_kernel::{Description, Device};
use fft_oracle::{Precision, Transform, error_bound, relative_error};
use fft_tests::case::guarded;
use fft_tests::kernels::bodies::*;

use crate::{Suite, add, with_the_cpus_bits};

pub fn register(suite: &mut Suite) {
    add!(suite, Both: a_loop_has_its_own_ept_and_is_right, halves_have_twice_the_ept);
}

fn a_loop_has_its_own_ept_and_is_right(device: &Device) {
    macro_rules! check {
        ($($kernel:ident $ept:literal),*) => {$(
            let size = $kernel::Kernel::SIZE;
            assert_eq!($kernel::Kernel::EPT, $ept, "at {size}");
            let input = Transform::Forward.random_rows(size, 3, Precision::F32, 1);
            let once = |rows: Vec<_>, _| Transform::Forward.apply(size, &rows).iter().map(|z| z / (size as f64).sqrt()).collect();
            let expected = (0..3).fold(input.clone(), once);
            let run = |device: &Device| guarded(device, &input, input.len(), |x, y| $kernel::launch(device, x, 3, y));
            let error = relative_error(&with_the_cpus_bits(device, run), &expected);
            assert!(error <= 3.0 * error_bound(size, Precision::F32), "{error:.2e} at {size}");
        )*};
    }
    check!(loop_360 60, loop_1000 20, loop_2048 64, loop_2401 49, loop_16384 64, busy 16);
}

fn halves_have_twice_the_ept(device: &Device) {
    assert_eq!(narrow_reals::Kernel::EPT, 64);
    let input = Transform::R2c.random_rows(4096, 3, Precision::Bf16, 1);
    let output = guarded(device, &input, input.len(), |x, y| narrow_reals::launch(device, x, y));
    assert!(relative_error(&output, &input) <= 2.0 * error_bound(4096, Precision::F32));
}
