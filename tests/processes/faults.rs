//! What is left of a GPU after a kernel has faulted.

use kernelsmith::prelude::*;
use kernelsmith::{ErrorKind, Event, Graph, Pinned, Result, Sampling, Stream, Texture};

use super::{child, is_child, run};

raw_kernel! {
    unsafe fn give_up(x: &mut [f32]) { "if (x[0] == 0) __trap();" }
}

#[test]
#[ignore = "needs a GPU"]
fn every_call_tells_of_the_first_fault_cuda() -> Result<()> {
    if !is_child() {
        let command = || child("faults::every_call_tells_of_the_first_fault_cuda");
        let text = run(command().env("KERNELSMITH_SYNCHRONOUS", "0"));
        assert!(text.contains("a kernel faulted on the GPU"), "{text}");
        let text = run(command().env("KERNELSMITH_SYNCHRONOUS", "1"));
        assert!(text.contains("the kernel `give_up` faulted on the GPU"), "{text}");
        return Ok(());
    }
    let device = Device::cuda(0)?;
    let (mut x, stream) = (Array::<f32>::zeros(&device, 4)?, Stream::new(&device)?);
    let (graph, _copy) = Graph::record(&device, || x.to_owned())?;
    let (event, _texture) = (Event::record(&device)?, Texture::new(&x, Sampling::nearest())?);
    let _transfer = x.start_download(Pinned::zeros(&device, 4)?)?;
    let managed = Array::<f32>::managed(&device, 4)?;
    drop(Array::<f32>::zeros(&device, 4)?);

    // SAFETY: one thread reads one element.
    let launched = stream.run(|| unsafe { give_up(Launch::new(1, 1), &mut x) });
    assert_eq!(launched.and_then(|()| x.to_vec()).unwrap_err().kind(), ErrorKind::Fault);
    let first = device.synchronize().unwrap_err().to_string();
    println!("{first}");
    let later = [
        // SAFETY: nothing reads it. The pool has such a block, so no driver is asked.
        unsafe { Array::<f32>::uninit(&device, 4) }.map(drop),
        x.fill(1.0),
        x.sum().map(drop),
        graph.replay(),
        stream.synchronize(),
        event.wait(),
        managed.host_slice().map(drop),
        device.memory().map(drop),
        Stream::new(&device).map(drop),
        Pinned::<u8>::zeros(&device, 1).map(drop),
    ];
    for (number, outcome) in later.into_iter().enumerate() {
        let told = outcome.as_ref().is_err_and(|error| error.to_string().ends_with(&first));
        assert!(told, "call {number} gave {outcome:?}");
    }
    device.trim_memory();
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn a_kernel_that_faults_in_a_graph_is_named_cuda() -> Result<()> {
    if !is_child() {
        let mut command = child("faults::a_kernel_that_faults_in_a_graph_is_named_cuda");
        run(command.env("KERNELSMITH_SYNCHRONOUS", "1"));
        return Ok(());
    }
    let device = Device::cuda(0)?;
    let mut x = Array::full(&device, 4, 2.0f32)?;
    // SAFETY: one thread reads one element.
    let (inner, ()) = Graph::record(&device, || unsafe { give_up(Launch::new(1, 1), &mut x) })?;
    let (outer, twice) = Graph::record(&device, || {
        x.update(|old| old - 1.0)?;
        inner.replay()?;
        (&x + &x).eval()
    })?;
    outer.replay()?;
    assert_eq!(twice.to_vec()?, [2.0; 4]);
    let error = outer.replay().unwrap_err();
    assert!(error.to_string().contains("the kernel `give_up` faulted on the GPU"), "{error}");
    Ok(())
}
