//! Kernels on cudarc's context, streams and slices.

use std::sync::Arc;

use cudarc::driver::sys::{CUgraphInstantiate_flags, CUresult, CUstreamCaptureMode};
use cudarc::driver::{CudaContext, CudaStream, DriverError, result};
use fft_kernel::interop::CudarcStream;
use fft_kernel::{Buffer, Complex, Device, ErrorKind, Plan, Transform};
use fft_tests::kernels::faulty::weigh_bins;
use fft_tests::kernels::pitfalls::{in_place, there_and_back};

use crate::errors::assert_error;
use crate::{Suite, add};

pub fn register(suite: &mut Suite) {
    add!(suite, Gpu: work_is_ordered_with_cudarcs_own, unsuitable_memory_is_refused, a_panic_is_reported);
    add!(suite, Gpu: cudarcs_own_error_is_left_for_it, the_per_thread_stream_is_refused);
    add!(suite, Gpu: a_forgotten_borrow_still_orders_its_owner, a_fault_passes_from_one_borrow_to_the_next);
    add!(suite, Gpu: the_threads_context_stays_current, a_replays_panic_is_reported, launches_leave_a_capture_alone);
    add!(suite, Gpu: a_graph_replays_a_launch_and_a_plan,
        a_plan_in_slabs_can_be_captured_though_huge, a_first_run_is_refused_and_the_capture_goes_on);
}

fn work_is_ordered_with_cudarcs_own(_: &Device) {
    let context = CudaContext::new(0).unwrap();
    let [working, copying] = [(); 2].map(|()| context.new_stream().unwrap());
    let device = Device::from_cudarc(&context).unwrap();
    let stream = CudarcStream::new(&device, &working).unwrap();
    let other = device.stream().unwrap();
    let idle = device.zeros(512).unwrap();
    let mut busy = device.zeros(512).unwrap();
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

fn a_forgotten_borrow_still_orders_its_owner(_: &Device) {
    let context = CudaContext::new(0).unwrap();
    let [working, owning] = [(); 2].map(|()| context.new_stream().unwrap());
    let device = Device::from_cudarc(&context).unwrap();
    let stream = CudarcStream::new(&device, &working).unwrap();
    let other = device.stream().unwrap();
    let ones = device.upload(&[Complex::ONE; 512]).unwrap();
    let [idle, mut busy] = [(); 2].map(|()| device.zeros(512).unwrap());
    let mut y = owning.alloc_zeros::<f32>(2 * 512).unwrap();
    let mut rows = stream.borrow_mut(&mut y).unwrap();
    // A long kernel first, so that the owner's copy, or its free, would overtake.
    there_and_back::launch(&other, &idle, 10_000, &mut busy).unwrap();
    there_and_back::launch(&other, &ones, 0, &mut rows).unwrap();
    std::mem::forget(rows);
    assert_eq!(owning.clone_dtoh(&y).unwrap(), [1.0, 0.0].repeat(512));
}

fn a_fault_passes_from_one_borrow_to_the_next(_: &Device) {
    let context = CudaContext::new(0).unwrap();
    let theirs = context.new_stream().unwrap();
    let device = Device::from_cudarc(&context).unwrap();
    let stream = CudarcStream::new(&device, &theirs).unwrap();
    let mut y = theirs.alloc_zeros::<f32>(1024).unwrap();
    let [x, mut z] = [(); 2].map(|()| device.zeros(512).unwrap());
    weigh_bins::launch(&device, &x, &device.zeros(1).unwrap(), stream.borrow_mut(&mut y).unwrap()).unwrap();
    there_and_back::launch(&device, stream.borrow(&y).unwrap(), 1, &mut z).unwrap();
    assert_error(z.download(), ErrorKind::KernelFault, &["`weigh_bins` panicked"]);
    assert_error(stream.synchronize(), ErrorKind::KernelFault, &["`weigh_bins` panicked"]);
    theirs.memset_zeros(&mut y).unwrap();
    there_and_back::launch(&device, stream.borrow(&y).unwrap(), 1, &mut z).unwrap();
    assert!(z.download().is_ok());
}

fn the_threads_context_stays_current(device: &Device) {
    let context = CudaContext::new_non_primary(0, 0).unwrap();
    let mut rows = device.upload(&[Complex::ONE; 512]).unwrap();
    in_place::launch(device, &mut rows).unwrap();
    assert_eq!(rows.download().unwrap()[0].re, 512.0);
    assert_eq!(result::ctx::get_current(), Ok(Some(context.cu_ctx())));
}

fn unsuitable_memory_is_refused(_: &Device) {
    let context = CudaContext::new(0).unwrap();
    let theirs = context.default_stream();
    let device = Device::from_cudarc(&context).unwrap();
    assert_error(CudarcStream::new(&Device::cpu(), &theirs), ErrorKind::WrongDevice, &["needs a CUDA device"]);
    let stream = CudarcStream::new(&device, &theirs).unwrap();
    let floats = theirs.alloc_zeros::<f32>(9).unwrap();
    let borrow = |range: std::ops::Range<usize>| stream.borrow::<Complex<f32>, _>(&floats.slice(range)).map(drop);
    assert_error(borrow(0..9), ErrorKind::InvalidInput, &["an item has 8 bytes, and the memory 36"]);
    assert_error(borrow(1..9), ErrorKind::InvalidInput, &["a multiple of 8"]);
    assert_eq!(borrow(2..8), Ok(()));
}

fn a_panic_is_reported(_: &Device) {
    let context = CudaContext::new(0).unwrap();
    let theirs = context.default_stream();
    let device = Device::from_cudarc(&context).unwrap();
    let stream = CudarcStream::new(&device, &theirs).unwrap();
    let mut y = theirs.alloc_zeros::<f32>(1024).unwrap();
    let x = device.zeros(512).unwrap();
    let gains = device.zeros(1).unwrap();
    weigh_bins::launch(&stream, &x, &gains, stream.borrow_mut(&mut y).unwrap()).unwrap();
    assert_error(stream.synchronize(), ErrorKind::KernelFault, &["`weigh_bins` panicked"]);
}

fn cudarcs_own_error_is_left_for_it(_: &Device) {
    let context = CudaContext::new(0).unwrap();
    let error = Err(DriverError(CUresult::CUDA_ERROR_INVALID_VALUE));
    let device = Device::from_cudarc(&context).unwrap();
    context.record_err(error);
    assert_eq!(device.upload(&[7_u32]).and_then(|buffer| buffer.download()), Ok(vec![7]));
    assert_eq!(context.check_err(), error);
}

fn the_per_thread_stream_is_refused(_: &Device) {
    let context = CudaContext::new(0).unwrap();
    let adopted = CudarcStream::new(&Device::from_cudarc(&context).unwrap(), &context.per_thread_stream());
    assert_error(adopted, ErrorKind::InvalidInput, &["another in each thread"]);
}

/// A wait for the whole context, as in other tests, would end a capture there.
fn in_a_context_apart() -> (Arc<CudaStream>, Device) {
    let context = CudaContext::new_non_primary(0, 0).unwrap();
    (context.new_stream().unwrap(), Device::from_cudarc(&context).unwrap())
}

fn a_graph_replays_a_launch_and_a_plan(_: &Device) {
    const LEN: usize = 512 * 1024;
    let (theirs, device) = in_a_context_apart();
    let stream = CudarcStream::new(&device, &theirs).unwrap();
    let [plan, larger] = [1, 4].map(|rows| Transform::c2c(&[rows, LEN]).axes(&[1]).in_place());
    let [plan, larger] = [plan, larger].map(|transform| Plan::<Complex<f32>>::new(&device, &transform).unwrap());
    assert!(plan.scratch_bytes() > 0 && larger.scratch_bytes() > plan.scratch_bytes());
    let mut impulses = device.zeros(LEN).unwrap();
    let mut spectrum = device.zeros(LEN).unwrap();
    let work = |impulses: &Buffer<_>, spectrum: &mut Buffer<_>| {
        there_and_back::launch(&stream, impulses, 1, &mut *spectrum).unwrap();
        plan.run_in_place(&stream, spectrum).unwrap();
    };
    // A first run compiles, allocates scratch and waits for other streams, none of which a graph can hold.
    work(&impulses, &mut spectrum);
    theirs.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL).unwrap();
    work(&impulses, &mut spectrum);
    let flags = CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
    let graph = theirs.end_capture(flags).unwrap().unwrap();

    // The stream outgrows the graph's scratch. If that were freed, the driver might give it to the bystander.
    larger.run_in_place(&stream, &mut device.zeros(4 * LEN).unwrap()).unwrap();
    let bystander = device.zeros::<u64>(LEN).unwrap();
    for height in [1.0, 2.0] {
        impulses.slice_mut(..1).unwrap().copy_from(&[Complex::from(height)]).unwrap();
        graph.launch().unwrap();
        let error = spectrum.download().unwrap().iter().map(|z| (z / 512.0 - height).norm_sqr()).sum::<f32>();
        assert!((error / LEN as f32).sqrt() < 1e-6 * height, "{error}");
    }
    assert!(bystander.download().unwrap().iter().all(|&word| word == 0));
}

fn a_replays_panic_is_reported(_: &Device) {
    let (theirs, device) = in_a_context_apart();
    let stream = CudarcStream::new(&device, &theirs).unwrap();
    let [x, mut y] = [(); 2].map(|()| device.zeros(512).unwrap());
    let gains = device.zeros(512).unwrap();
    weigh_bins::launch(&stream, &x, &gains, &mut y).unwrap();
    theirs.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL).unwrap();
    weigh_bins::launch(&stream, &x, gains.slice(1..).unwrap(), &mut y).unwrap();
    let flags = CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
    let graph = theirs.end_capture(flags).unwrap().unwrap();
    for _ in 0..2 {
        assert!(y.download().is_ok());
        graph.launch().unwrap();
        assert_error(y.download(), ErrorKind::KernelFault, &["`weigh_bins` panicked"]);
        assert_error(stream.synchronize(), ErrorKind::KernelFault, &["`weigh_bins` panicked"]);
    }
}

/// So many launches look at their stream's progress, which a thread that captures may not usually do.
fn launches_leave_a_capture_alone(_: &Device) {
    let (theirs, device) = in_a_context_apart();
    let mut rows = device.zeros(512).unwrap();
    in_place::launch(&device, &mut rows).unwrap();
    theirs.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL).unwrap();
    (0..1000).for_each(|_| in_place::launch(&device, &mut rows).unwrap());
    let flags = CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
    assert!(theirs.end_capture(flags).is_ok());
}

/// On an H100 the first is a persistent kernel. The second is a graph, which a capture would not take.
fn a_plan_in_slabs_can_be_captured_though_huge(_: &Device) {
    capture_and_replay(&[64, 512, 512]);
    capture_and_replay(&[64, 16, 256, 128]);
}

/// The sides are powers of two, so an impulse's spectrum is exact.
fn capture_and_replay(shape: &[usize]) {
    let (theirs, device) = in_a_context_apart();
    let len = shape.iter().product();
    let stream = CudarcStream::new(&device, &theirs).unwrap();
    let plan =
        Plan::<Complex<f32>>::new(&device, &Transform::c2c(shape).axes(&Vec::from_iter(1..shape.len()))).unwrap();
    let [mut impulse, mut spectra] = [(); 2].map(|()| device.zeros(len).unwrap());
    let last = len - len / shape[0];
    plan.run(&stream, &impulse, &mut spectra).unwrap();
    theirs.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL).unwrap();
    plan.run(&stream, &impulse, &mut spectra).unwrap();
    let flags = CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
    let graph = theirs.end_capture(flags).unwrap().unwrap();
    for height in [Complex::ONE, Complex::I] {
        impulse.slice_mut(last..=last).unwrap().copy_from(&[height]).unwrap();
        graph.launch().unwrap();
        assert!(spectra.slice(last..).unwrap().download().unwrap().iter().all(|&z| z == height));
    }
}

fn a_first_run_is_refused_and_the_capture_goes_on(_: &Device) {
    let (theirs, device) = in_a_context_apart();
    let stream = CudarcStream::new(&device, &theirs).unwrap();
    let plan = Plan::<Complex<f32>>::new(&device, &Transform::c2c(&[1 << 19]).in_place()).unwrap();
    let mut data = device.zeros(1 << 19).unwrap();
    theirs.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL).unwrap();
    assert_error(plan.run_in_place(&stream, &mut data), ErrorKind::InvalidInput, &["once on its stream before"]);
    let flags = CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
    assert!(theirs.end_capture(flags).is_ok());
}
