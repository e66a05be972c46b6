//! Lets a raw kernel report bad data without making the host wait.

use super::{RawArray, ViewMut};
use crate::device::{Alarms, Device};
use crate::element::Described;
use crate::error::Result;
use crate::layout::{Dimensions, Layout};

impl Device {
    /// The argument for a raw kernel's `alarm: &mut [u64]`, to raise with `ks::raise(alarm, value)`.
    ///
    /// That counts as an index error: all that is computed from what the kernel writes fails its first
    /// read-back with `message`, in which `{}` stands for the value, and so does the launching thread's
    /// [`synchronize`](Self::synchronize). The view is only for passing to a kernel: its length and
    /// contents are unspecified, and calls with one message may share them.
    ///
    /// ```
    /// # use kernelsmith_core::{Array, Device, Launch, raw_kernel};
    /// raw_kernel! {
    ///     unsafe fn refuse_odd(x: &[i32], alarm: &mut [u64]) {
    ///         "if (x[threadIdx.x] % 2) ks::raise(alarm, x[threadIdx.x]);"
    ///     }
    /// }
    /// let device = Device::auto()?;
    /// let x = Array::from_slice(&device, &[2, 7, 4])?;
    /// // SAFETY: there is one thread for each element.
    /// unsafe { refuse_odd(Launch::new(1, 3), &x, device.alarm("{} is odd")?) }?;
    /// assert_eq!(device.synchronize().unwrap_err().to_string(), "7 is odd");
    /// # kernelsmith_core::Result::<()>::Ok(())
    /// ```
    pub fn alarm(&self, message: &'static str) -> Result<ViewMut<'static, u64>> {
        let buffer = self.alarm_stand_in(message)?;
        let layout = Layout::row_major(Dimensions::new(&[Alarms::WORDS])?);
        Ok(ViewMut::new(RawArray { buffer, layout, element: u64::KS_TYPE }))
    }
}
