//! OpenGL's buffers, mapped for CUDA.

use super::driver::{check, query};
use super::sys::{self, CUresult};
use crate::device::{Access, Buffer, Device};
use crate::error::{Result, bail};

/// A registered buffer. The pointer keeps it on the thread whose OpenGL context it needs.
pub(crate) struct Registration {
    device: Device,
    resource: sys::CUgraphicsResource,
}

impl Registration {
    /// # Safety
    /// As for `GlBuffer::register`.
    pub unsafe fn new(device: &Device, name: u32) -> Result<Self> {
        let _current = device.real_gpu()?.enter()?;
        let mut resource = std::ptr::null_mut();
        // SAFETY: the context is bound, and the rest is the caller's promise.
        match unsafe { sys::cuGraphicsGLRegisterBuffer(&mut resource, name, 0) } {
            CUresult::CUDA_ERROR_INVALID_GRAPHICS_CONTEXT
            | CUresult::CUDA_ERROR_OPERATING_SYSTEM => {
                bail!(Unavailable, "this thread has no current OpenGL context of NVIDIA's driver")
            }
            CUresult::CUDA_ERROR_INVALID_VALUE | CUresult::CUDA_ERROR_INVALID_HANDLE => {
                bail!(Argument, "{name} is not the name of an OpenGL buffer that has storage")
            }
            status => check(status, "register the OpenGL buffer")?,
        }
        Ok(Self { device: device.clone(), resource })
    }

    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Passes the memory and its size to `work`, which must keep no share in it.
    pub fn map<R>(&mut self, work: impl FnOnce(Buffer, usize) -> Result<R>) -> Result<R> {
        const MAP: &str = "map the OpenGL buffer";
        self.device.refuse_in_recording(MAP)?;
        let (gpu, resource, mut bytes) = (self.device.real_gpu()?, self.resource, 0);
        let current = gpu.enter()?;
        // SAFETY: the context is bound, and the resource is registered.
        check(unsafe { sys::cuGraphicsMapResources(1, &mut self.resource, gpu.stream()) }, MAP)?;
        let mut mapping = Mapping { registration: self, buffer: None, has_ended: false };
        // SAFETY: the resource is mapped, and the driver fills both answers.
        let address = unsafe {
            query(MAP, |at| sys::cuGraphicsResourceGetMappedPointer_v2(at, &mut bytes, resource))
        }?;
        drop(current);
        let buffer = Buffer::borrowed(&mapping.registration.device, address);
        let result = work(mapping.buffer.insert(buffer).clone(), bytes)?;
        mapping.end().map(|()| result)
    }
}

/// Unmaps on every way out.
struct Mapping<'a> {
    registration: &'a mut Registration,
    buffer: Option<Buffer>,
    has_ended: bool,
}

impl Mapping<'_> {
    /// OpenGL's later calls wait for all the work on the memory, on whichever stream.
    fn end(&mut self) -> Result<()> {
        if std::mem::replace(&mut self.has_ended, true) {
            return Ok(());
        }
        let Registration { device, resource } = self.registration;
        device.submit(self.buffer.iter().map(|buffer| (buffer, Access::Write)), || Ok(()))?;
        let gpu = device.real_gpu()?;
        let _current = gpu.enter()?;
        // SAFETY: the context is bound, and the resource is mapped.
        let status = unsafe { sys::cuGraphicsUnmapResources(1, resource, gpu.stream()) };
        check(status, "unmap the OpenGL buffer")
    }
}

impl Drop for Mapping<'_> {
    fn drop(&mut self) {
        let _ = self.end();
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        if let Ok(_current) = self.device.real_gpu().and_then(|gpu| gpu.enter()) {
            // SAFETY: the context is bound, and the resource is registered and not mapped.
            let _ = unsafe { sys::cuGraphicsUnregisterResource(self.resource) };
        }
    }
}
