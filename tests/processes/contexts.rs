//! Work goes to its array's GPU, whichever context the thread has current.

use kernelsmith::cudarc::driver::CudaContext;
use kernelsmith::prelude::*;
use kernelsmith::{ErrorKind, Event, Graph, Pinned, Result, Sampling, Stream, Texture};

use super::{child, is_child, run};

elementwise! {
    fn add(x: f32, y: f32) -> (z: f32) { "z = x + y;" }
    fn sample(line: &Texture<f32>, x: f32) -> (y: f32) { "y = tex1D<float>(line, x);" }
}

/// In a new process every kernel, block and stream is made while the other context is current, and
/// would end with it if it were made there.
#[test]
#[ignore = "needs a GPU"]
fn another_context_may_be_current_on_cuda() -> Result<()> {
    if !is_child() {
        run(&mut child("contexts::another_context_may_be_current_on_cuda"));
        return Ok(());
    }
    let device = Device::cuda(0)?;
    let other = CudaContext::new_non_primary(0, 0).unwrap();
    macro_rules! elsewhere {
        ($call:expr) => {{
            other.bind_to_thread().unwrap();
            $call
        }};
    }
    assert_eq!(Device::from_cudarc(&other).unwrap_err().kind(), ErrorKind::Argument);
    let x = elsewhere!(Array::from_slice(&device, &[0.0f32, 1.0]))?;
    let stream = elsewhere!(Stream::new(&device))?;
    let doubled = elsewhere!(stream.run(|| add(&x, &x)))?;
    let texture = elsewhere!(Texture::new(&doubled, Sampling::nearest()))?;
    let (graph, sampled) = elsewhere!(Graph::record(&device, || sample(&texture, &x)))?;
    let host = elsewhere!(Pinned::zeros(&device, 2))?;
    let mut managed = elsewhere!(Array::<f32>::managed(&device, 2))?;
    let start = elsewhere!(Event::record(&device))?;
    elsewhere!(graph.replay())?;
    elsewhere!(managed.assign(&sampled))?;
    assert_eq!(elsewhere!(managed.host_slice())?, [0.0, 2.0]);
    assert_eq!(elsewhere!(doubled.sum())?, 2.0);
    assert_eq!(elsewhere!(doubled.matmul(&doubled))?.to_vec()?, [4.0]);
    elsewhere!(drop(doubled));
    elsewhere!(device.trim_memory());
    elsewhere!(device.synchronize())?;
    drop(other);

    graph.replay()?;
    managed.assign(stream.run(|| add(&sampled, &x))?)?;
    assert_eq!(*managed.start_download(host)?.wait()?, [0.0, 3.0]);
    assert_eq!((x.matmul(&managed)?.to_vec()?, managed.sum()?), (vec![3.0], 3.0));
    Event::record(&device)?.since(&start).map(drop)
}

#[test]
#[ignore = "needs two GPUs"]
fn each_array_keeps_to_its_own_of_two_gpus() -> Result<()> {
    let first = Device::cuda(0)?;
    let x = Array::full(&first, 3, 1.0f32)?;
    let second = Device::cuda(1)?;
    let y = Array::full(&second, 3, 10.0f32)?;
    let here = add(&x, &x)?;
    let there = std::thread::scope(|scope| scope.spawn(|| add(&y, &y)).join().unwrap())?;
    assert_eq!((here.device(), there.device()), (&first, &second));
    assert_eq!(add(&here, &there).unwrap_err().kind(), ErrorKind::DeviceMismatch);
    assert_eq!(add(here.to_device(&second)?, &there)?.to_vec()?, [22.0; 3]);
    assert_eq!(add(&here, there.to_device(&first)?)?.to_vec()?, [22.0; 3]);
    Ok(())
}
