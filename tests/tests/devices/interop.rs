//! Kernels on cudarc's context, streams and slices.

use cudarc::driver::CudaContext;
use fft_kernel::interop::CudarcStream;
use fft_kernel::{Complex, Device, ErrorKind};
use fft_tests::kernels::faulty::weigh_bins;
use fft_tests::kernels::pitfalls::{in_place, there_and_back};

use crate::errors::assert_error;
use crate::{Suite, add};

pub fn register(suite: &mut Suite) {
    add!(suite, Gpu: work_is_ordered_with_cudarcs_own, unsuitable_memory_is_refused, a_panic_is_reported);
}

fn work_is_ordered_with_cudarcs_own(_: &Device) {
    let context = CudaContext::new(0).unwrap();
    let [working, copying] = [(); 2].map(|()| context.new_stream().unwrap());
    let device = Device::from_cudarc(&context).unwrap();
    let (stream, other) = (CudarcStream::new(&device, &working).unwrap(), device.stream().unwrap());
    let (idle, mut busy) = (device.zeros(512).unwrap(), device.zeros(512).unwrap());
    for height in [1.0_f32, 2.0] {
        let x = copying.clone_htod(&[height, 0.0].repeat(3 * 512)).unwrap();
        let mut y = copying.alloc_zeros::<f32>(2 * 3 * 512).unwrap();
        // A long kernel first, so that cudarc's copy would overtake.
        there_and_back::launch(&other, &idle, 100, &mut busy).unwrap();
        {
            let mut rows = stream.borrow_mut(&mut y).unwrap();
            there_and_back::launch(&stream, stream.borrow(&x).unwrap(), 1, &mut rows).unwrap();
            in_place::launch(&other, &mut rows).unwrap();
        }
        let expected = (0..2 * 3 * 512).map(|part| if part % 1024 == 0 { height * 512.0 * 512.0 } else { 0.0 });
        assert!(copying.clone_dtoh(&y).unwrap().into_iter().eq(expected));
    }
}

fn unsuitable_memory_is_refused(_: &Device) {
    let context = CudaContext::new(0).unwrap();
    let (theirs, device) = (context.default_stream(), Device::from_cudarc(&context).unwrap());
    assert_error(CudarcStream::new(&Device::cpu(), &theirs), ErrorKind::WrongDevice, &["needs a CUDA device"]);
    let (stream, floats) = (CudarcStream::new(&device, &theirs).unwrap(), theirs.alloc_zeros::<f32>(9).unwrap());
    let borrow = |range: std::ops::Range<usize>| stream.borrow::<Complex<f32>, _>(&floats.slice(range)).map(drop);
    assert_error(borrow(0..9), ErrorKind::InvalidInput, &["an item has 8 bytes, and the memory 36"]);
    assert_error(borrow(1..9), ErrorKind::InvalidInput, &["a multiple of 8"]);
    assert_eq!(borrow(2..8), Ok(()));
}

fn a_panic_is_reported(_: &Device) {
    let context = CudaContext::new(0).unwrap();
    let (theirs, device) = (context.default_stream(), Device::from_cudarc(&context).unwrap());
    let (stream, mut y) = (CudarcStream::new(&device, &theirs).unwrap(), theirs.alloc_zeros::<f32>(1024).unwrap());
    let (x, gains) = (device.zeros(512).unwrap(), device.zeros(1).unwrap());
    weigh_bins::launch(&stream, &x, &gains, stream.borrow_mut(&mut y).unwrap()).unwrap();
    assert_error(stream.synchronize(), ErrorKind::KernelFault, &["`weigh_bins` panicked"]);
}
