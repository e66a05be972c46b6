//! A graph as the driver replays it.

use super::driver::{check, query};
use super::sys::{self, CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED};
use super::{Cuda, streams};
use crate::device::backend::Handle;
use crate::error::Result;

const CAPTURE: &str = "capture the graph";

pub(crate) struct Executable {
    device: &'static Cuda,
    graph: sys::CUgraphExec,
}

// SAFETY: the driver lets any one thread at a time use a graph.
unsafe impl Send for Executable {}

impl Executable {
    /// Captures what `work` queues on the stream that it is given.
    pub fn capture(device: &'static Cuda, work: impl FnOnce(Handle) -> Result<()>) -> Result<Self> {
        let _current = device.enter()?;
        // SAFETY: the context is bound, each call gets live handles, and each is destroyed once.
        unsafe {
            // No other thread knows this stream. In the relaxed mode they may go on allocating.
            let stream = streams::create()?;
            let began = sys::cuStreamBeginCapture_v2(stream, CU_STREAM_CAPTURE_MODE_RELAXED);
            let queued = check(began, CAPTURE).and_then(|()| work(stream as Handle));
            let template = query(CAPTURE, |graph| sys::cuStreamEndCapture(stream, graph));
            let _ = sys::cuStreamDestroy_v2(stream);
            let graph = queued.and(template.clone()).and_then(|template| {
                query(CAPTURE, |graph| sys::cuGraphInstantiateWithFlags(graph, template, 0))
            });
            if let Ok(template) = template {
                let _ = sys::cuGraphDestroy(template);
            }
            Ok(Self { device, graph: graph? })
        }
    }

    pub fn launch(&self) -> Result<()> {
        let _current = self.device.enter()?;
        // SAFETY: the graph is live, and its owner keeps the memory and the kernels that it uses.
        check(unsafe { sys::cuGraphLaunch(self.graph, self.device.stream()) }, "replay the graph")
    }
}

impl Drop for Executable {
    fn drop(&mut self) {
        if let Ok(_current) = self.device.enter() {
            // SAFETY: the graph is not used again, and the driver lets a replay in flight end.
            let _ = unsafe { sys::cuGraphExecDestroy(self.graph) };
        }
    }
}
