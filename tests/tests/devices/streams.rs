//! Buffers order their own uses between streams.

use fft_kernel::{Complex, Device, ErrorKind};
use fft_tests::kernels::faulty::weigh_bins;
use fft_tests::kernels::pitfalls::{fill_with_ones, in_place, there_and_back};

use crate::{Suite, add};

pub fn register(suite: &mut Suite) {
    add! { suite, Both:
        a_reader_waits_for_the_writer_and_a_writer_for_the_readers,
        threads_with_their_own_streams_keep_their_own_results,
        a_fault_reaches_whoever_uses_the_results,
    }
}

const LEN: usize = 64 * 512;

fn a_reader_waits_for_the_writer_and_a_writer_for_the_readers(device: &Device) {
    let [slow, quick] = [(); 2].map(|()| device.stream().unwrap());
    let [mut a, mut b, mut c] = [(); 3].map(|()| device.zeros::<Complex<f32>>(LEN).unwrap());
    let mut busy = device.zeros(512).unwrap();
    // A long kernel first, so that the quick stream would overtake.
    let delay = if device.is_gpu() { 100 } else { 1 };
    for _ in 0..2 {
        there_and_back::launch(&slow, c.slice(..512).unwrap(), delay, &mut busy).unwrap();
        fill_with_ones::launch(&slow, &mut a).unwrap();
        there_and_back::launch(&quick, &a, 1, &mut b).unwrap();
        there_and_back::launch(&slow, busy.slice(..).unwrap(), delay, c.slice_mut(..512).unwrap()).unwrap();
        there_and_back::launch(&slow, &b, 1, &mut c).unwrap();
        in_place::launch(&quick, &mut b).unwrap();
        assert!(c.download().unwrap().iter().all(|&z| z == Complex::from(512.0 * 512.0)));
        a.copy_from(&vec![Complex::ZERO; LEN]).unwrap();
    }
}

fn threads_with_their_own_streams_keep_their_own_results(device: &Device) {
    let transform_impulses = |height: f32| {
        let stream = device.stream().unwrap();
        let impulses: Vec<_> = (0..LEN).map(|n| Complex::from(if n % 512 == 0 { height } else { 0.0 })).collect();
        for _ in 0..4 {
            let mut rows = device.upload(&impulses).unwrap();
            in_place::launch(&stream, &mut rows).unwrap();
            assert!(rows.download().unwrap().iter().all(|&z| z == Complex::from(height)));
        }
    };
    std::thread::scope(|scope| [1.0, 2.0].map(|height| drop(scope.spawn(move || transform_impulses(height)))));
}

fn a_fault_reaches_whoever_uses_the_results(device: &Device) {
    let [faulty, dependent, unrelated] = [(); 3].map(|()| device.stream().unwrap());
    let [a, mut b, mut c, mut d] = [(); 4].map(|()| device.zeros::<Complex<f32>>(512).unwrap());
    weigh_bins::launch(&faulty, &a, &device.zeros(1).unwrap(), &mut b).unwrap();
    there_and_back::launch(&dependent, &b, 1, &mut c).unwrap();
    in_place::launch(&unrelated, &mut d).unwrap();
    assert_eq!(unrelated.synchronize(), Ok(()));
    assert_eq!(c.download().unwrap_err().kind(), ErrorKind::KernelFault);
    assert_eq!(faulty.synchronize().unwrap_err().kind(), ErrorKind::KernelFault);
    assert_eq!(device.synchronize(), Ok(()));
}
