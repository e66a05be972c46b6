//! Kernels in the stream of one of candle's GPUs.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use candle_core::cuda::cudarc::driver::{CudaStream, DevicePtr, DevicePtrMut, DeviceRepr};
use candle_core::cuda::{CudaDType, CudaDevice};
use candle_core::{CudaStorage, Error, Result, Shape};
use kernelsmith::__private::vouched_view_mut;
use kernelsmith::{Stream, ViewMut};

use crate::Shared;
use crate::input::{Input, Stored};

/// An element of candle's CUDA storage.
pub trait OnTheGpu: CudaDType + DeviceRepr {}
impl<T: CudaDType + DeviceRepr> OnTheGpu for T {}

/// Ours for one of candle's streams. It is kept, as making one costs more than a launch.
fn stream_for(theirs: &Arc<CudaStream>) -> kernelsmith::Result<Rc<Stream>> {
    const MOST_KEPT: usize = 16;
    thread_local!(static KEPT: RefCell<Vec<(Arc<CudaStream>, Rc<Stream>)>> = RefCell::default());
    KEPT.with_borrow_mut(|kept| {
        if let Some((_, ours)) = kept.iter().find(|(known, _)| Arc::ptr_eq(known, theirs)) {
            return Ok(ours.clone());
        }
        let ours = Rc::new(Stream::from_cudarc(theirs)?);
        kept.truncate(MOST_KEPT - 1);
        kept.insert(0, (theirs.clone(), ours.clone()));
        Ok(ours)
    })
}

/// A device has one stream, and all its tensors are used there, so that needs no event.
pub(crate) fn elements<T: Shared>(storage: &CudaStorage) -> Result<(*const T, usize)> {
    let slice = storage.as_cuda_slice::<T>()?;
    Ok((slice.device_ptr(slice.stream()).0 as *const T, slice.len()))
}

pub(crate) fn run<U: Shared, const N: usize>(
    device: &CudaDevice,
    inputs: [Stored<'_>; N],
    shape: &Shape,
    kernel: impl FnOnce([Input<'_>; N], ViewMut<'_, U>) -> kernelsmith::Result<()>,
) -> Result<CudaStorage> {
    let theirs = device.cuda_stream();
    // SAFETY: any bits are a number, and the kernel is to write them all.
    let mut result = unsafe { device.alloc::<U>(shape.elem_count()) }?;
    let (start, written) = result.device_ptr_mut(&theirs);
    let queue = |stream: Rc<Stream>| {
        stream.run(|| {
            let device = stream.device();
            // SAFETY: the memory is new, and candle's stream orders all its later uses.
            let mut out = unsafe { vouched_view_mut(device, start as *mut U, shape.dims()) }?;
            kernel(inputs.map(|stored| Input::new(device, stored)), out.view_mut())?;
            // The closure may have used other streams.
            stream.wait_for_array(&out)?;
            out.verify()
        })
    };
    stream_for(&theirs).and_then(queue).map_err(Error::wrap)?;
    drop(written);
    Ok(CudaStorage::wrap_cuda_slice(result, device.clone()))
}
