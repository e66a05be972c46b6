//! OpenGL's buffers as arrays.

use super::ViewMut;
use super::bridge::linear;
use crate::device::{Device, Registration};
use crate::element::Element;
use crate::error::{Result, bail};

/// An OpenGL buffer object that kernels can read and write in place. It needs the feature `opengl`.
pub struct GlBuffer(Registration);

impl GlBuffer {
    /// Registers the buffer object `name`, which is slow, so do it once.
    ///
    /// # Safety
    /// Until the result is dropped, the buffer's OpenGL context must stay current on this thread, and
    /// the buffer must keep its storage. OpenGL may not use it during [`map`](Self::map).
    pub unsafe fn register(device: &Device, name: u32) -> Result<Self> {
        // SAFETY: the caller's promise.
        let registration = unsafe { Registration::new(device, name) };
        registration.map(Self).map_err(|error| error.during("GlBuffer::register"))
    }

    /// Lends the whole buffer to `work`, as a view with one axis.
    ///
    /// Its kernels come after OpenGL's earlier calls, and OpenGL's later calls come after them.
    pub fn map<T: Element, R>(
        &mut self,
        work: impl FnOnce(ViewMut<'_, T>) -> Result<R>,
    ) -> Result<R> {
        self.0.map(|buffer, bytes| {
            let (name, size) = (T::KS_TYPE.name, size_of::<T>());
            if bytes.checked_rem(size) != Some(0) {
                bail!(Shape, "the OpenGL buffer has {bytes} bytes, and a {name} has {size}");
            }
            work(ViewMut::new(linear::<T>(buffer, bytes / size)?))
        })
    }
}

impl std::fmt::Debug for GlBuffer {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "GlBuffer on {}", self.0.device())
    }
}
