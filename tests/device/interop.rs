//! Sharing with a program's own use of cudarc.

use kernelsmith::cudarc::driver::{CudaContext, DevicePtr};
use kernelsmith::prelude::*;
use kernelsmith::{ErrorKind, Graph, Stream};

use crate::device::streams::{LEN, slow_copy};

type Outcome = Result<(), Box<dyn std::error::Error>>;

#[test]
fn only_a_gpu_can_be_shared() -> Outcome {
    let error = Stream::new(&Device::cpu()?)?.to_cudarc().unwrap_err();
    assert_eq!(error.to_string(), "only a GPU can be shared, and this is cpu");
    Ok(())
}

/// The kernel is slow, so whichever side failed to wait would see zeros.
#[test]
#[ignore = "needs a GPU"]
fn kernels_work_on_borrowed_slices_cuda() -> Outcome {
    // cudarc tracks nothing in the first context, and uses its events in the second.
    for has_streams in [false, true] {
        let context = CudaContext::new(0)?;
        let default = context.default_stream();
        let (owner, reader) = match has_streams {
            true => (default.fork()?, default.fork()?),
            false => (default.clone(), default),
        };
        let device = Device::from_cudarc(&context)?;
        let third = Stream::new(&device)?;
        for stream in [Stream::from_cudarc(&owner)?, Stream::new(&device)?] {
            let (x, mut y) = (owner.clone_htod(&[7i32; LEN + 1])?, owner.alloc_zeros::<i32>(LEN)?);
            stream.bridge(|bridge| {
                let (x, y) = (bridge.view(x.slice(1..))?, bridge.view_mut(y.as_view_mut())?);
                let error = Graph::record(&device, || x.to_owned()).unwrap_err();
                assert!(error.to_string().contains("only borrowed"), "{error}");
                third.run(|| slow_copy(x, y))
            })?;
            drop(x);
            assert_eq!(reader.clone_dtoh(&y)?, [7; LEN], "streams: {has_streams}");
        }
        context.check_err()?;
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn cudarc_works_on_lent_arrays_cuda() -> Outcome {
    let device = Device::cuda(0)?;
    let (stream, sevens) = (Stream::new(&device)?, Array::full(&device, LEN, 7)?);
    let theirs = stream.to_cudarc()?;
    assert_eq!(Device::from_cudarc(theirs.context())?, device);
    let (mut x, mut y) = (Array::zeros(&device, LEN)?, Array::zeros(&device, LEN)?);
    slow_copy(&sevens, &mut x)?;
    let strided = sevens.slice(s![..;2])?;
    stream.bridge(|bridge| {
        // SAFETY: cudarc uses them on the bridge's stream only.
        let (x, mut y) = unsafe {
            assert_eq!(bridge.cudarc_view(&strided).unwrap_err().kind(), ErrorKind::Shape);
            (bridge.cudarc_view(&x)?, bridge.cudarc_view_mut(y.view_mut())?)
        };
        Ok(theirs.memcpy_dtod(&x, &mut y))
    })??;
    x.fill(0)?;
    assert_eq!(y.to_vec()?, [7; LEN]);
    Ok(theirs.context().check_err()?)
}

#[test]
#[ignore = "needs a GPU"]
fn ownership_moves_both_ways_in_place_cuda() -> Outcome {
    let context = CudaContext::new(0)?;
    let (theirs, device) = (context.default_stream(), Device::from_cudarc(&context)?);
    let slice = theirs.clone_htod(&[1i32; LEN])?;
    let address = slice.device_ptr(&theirs).0;
    let mut adopted = Array::from_cudarc(slice)?;
    let mut own = Array::zeros(&device, LEN)?;
    slow_copy(&adopted, &mut own)?;
    adopted.fill(2)?;
    let (back, given) = (adopted.into_cudarc(&theirs)?, own.into_cudarc(&theirs)?);
    assert_eq!(back.device_ptr(&theirs).0, address);
    assert_eq!(
        (theirs.clone_dtoh(&back)?, theirs.clone_dtoh(&given)?),
        (vec![2; LEN], vec![1; LEN])
    );
    drop((given, Array::from_cudarc(back)?));
    assert!(Array::<i32>::zeros(&device, 0)?.into_cudarc(&theirs)?.is_empty());

    let mut held = Array::<i32>::zeros(&device, 1)?;
    let _graph = Graph::record(&device, || held.fill(1))?;
    assert!(
        held.into_cudarc(&theirs).unwrap_err().to_string().contains("a graph or a transfer holds")
    );
    assert_eq!(Stream::from_cudarc(&context.per_thread_stream())?.as_raw() as usize, 2);
    theirs.synchronize()?;
    Ok(context.check_err()?)
}
