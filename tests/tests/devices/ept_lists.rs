//! Tuning among the builds of a kernel with a list for `ept`.

use fft_kernel::{Complex, Description, Device, ErrorKind};
use fft_oracle::Transform::{Forward, Inverse};
use fft_oracle::{Precision, error_bound, narrow, poison, relative_error, widen};
use fft_tests::kernels::ept_lists::*;

use crate::{Suite, add};

pub fn register(suite: &mut Suite) {
    add! { suite, Both:
        tuning_leaves_the_result_of_one_launch,
        a_panic_in_tuning_loses_nothing,
        the_fastest_that_agrees_is_kept,
    }
}

fn tuning_leaves_the_result_of_one_launch(device: &Device) {
    assert_eq!([filter::ept8::Kernel::EPT, filter::ept16::Kernel::EPT, filter::ept4::Kernel::EPT], [8, 16, 4]);
    let [input, response] = [(5, 1), (1, 2)].map(|(rows, seed)| Forward.random_rows(256, rows, Precision::F32, seed));
    let bins = Forward.apply(256, &input).into_iter().zip(response.iter().cycle());
    let expected = Inverse.apply(256, &Vec::from_iter(bins.map(|(z, h)| z * h * 0.5)));
    let (input, response) = (narrow::<Complex<f32>>(&input), device.upload(&narrow(&response)).unwrap());
    for way in 0..4 {
        let mut x = device.upload(&input).unwrap();
        match way {
            0 | 2 => filter::launch(device, &mut x, &response, 0.5),
            1 => filter::tune(&device.stream().unwrap(), &mut x, &response, 0.5)
                .map(|ept| assert_eq!(ept, filter::ept(device))),
            _ => filter::launch_rows(device, 5, &mut x, &response, 0.5),
        }
        .unwrap();
        assert!(relative_error(&widen(&x.download().unwrap()), &expected) <= 2.0 * error_bound(256, Precision::F32));
    }
}

fn a_panic_in_tuning_loses_nothing(device: &Device) {
    let input = narrow::<Complex<f32>>(&Forward.random_rows(256, 5, Precision::F32, 1));
    let (mut x, too_short) = (device.upload(&input).unwrap(), device.upload(&input[..255]).unwrap());
    let error = filter::tune(device, &mut x, &too_short, 0.5).unwrap_err();
    assert!(error.kind() == ErrorKind::KernelFault && error.to_string().contains("`filter`"), "{error}");
    assert_eq!(x.download().unwrap(), input);
}

fn the_fastest_that_agrees_is_kept(device: &Device) {
    let reopened = || if device.is_gpu() { Device::cuda(0).unwrap() } else { Device::cpu() };
    let run = |device: &Device, mark: Option<f32>| {
        let x = device.upload(&narrow(&Forward.random_rows(64, 2, Precision::F32, 1))).unwrap();
        let (mut y, mut ept) = (device.upload(&poison(128)).unwrap(), device.zeros(128).unwrap());
        match mark {
            Some(mark) => drop(slow_at_first::tune(device, &x, mark, &mut y, &mut ept).unwrap()),
            None => slow_at_first::launch(device, &x, 0.0, &mut y, &mut ept).unwrap(),
        }
        ept.download().unwrap()[127]
    };
    assert_eq!(run(device, None), 4, "untuned, it is the first");
    assert_eq!(
        [run(device, Some(0.0)), run(device, None), run(&reopened(), None)],
        [8; 3],
        "it has 1001 times less to do"
    );
    assert_eq!([run(device, Some(1.0)), run(&reopened(), None)], [4; 2], "the other's results differ");
}
