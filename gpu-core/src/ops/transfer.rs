//! Starts copies to and from pinned memory, whatever the strides.

use crate::array::{Array, ArrayRef, Pinned, Transfer, ViewMut};
use crate::element::Element;
use crate::error::Result;

impl<T: Element> ArrayRef<T> {
    /// Queues a copy of the elements, in row-major order, to `host`. Does not wait.
    pub fn start_download(&self, host: Pinned<T>) -> Result<Transfer<T>> {
        self.check_length("start_download", host.len())?;
        let (copy, earlier) = self.copy_to_read(!self.is_contiguous())?;
        // SAFETY: the array is contiguous and as long as `host`.
        unsafe {
            copy.as_deref().unwrap_or(self).raw.start_download(host, &self.raw.buffer, earlier)
        }
    }
}

impl<T: Element> ViewMut<'_, T> {
    /// Queues a copy of `host` over the elements, in row-major order. Does not wait.
    pub fn start_upload(&mut self, host: Pinned<T>) -> Result<Transfer<T>> {
        self.check_length("start_upload", host.len())?;
        if self.is_contiguous() {
            // SAFETY: the view is contiguous, as long as `host`, and borrowed mutably.
            return unsafe { self.raw.start_upload(host) };
        }
        // SAFETY: the upload writes every element.
        let mut staged = unsafe { Array::uninit(self.device(), self.shape()) }?;
        let transfer = staged.start_upload(host)?;
        self.assign(&staged).map(|()| transfer)
    }
}

impl<T: Element> Array<T> {
    /// See [`ViewMut::start_upload`].
    pub fn start_upload(&mut self, host: Pinned<T>) -> Result<Transfer<T>> {
        self.view_mut().start_upload(host)
    }
}
