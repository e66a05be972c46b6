//! Whether any or all elements are true.

use crate::array::ArrayRef;
use crate::error::Result;

crate::reduction! {
    pub(super) fn any(x: bool) -> bool { state: u32, map: "x", reduce: "a | b", identity: "0" }

    pub(super) fn all(x: bool) -> bool { state: u32, map: "x", reduce: "a & b", identity: "1" }
}

impl ArrayRef<bool> {
    /// Whether any element is true. Waits for the device.
    pub fn any(&self) -> Result<bool> {
        any(self)
    }

    /// Whether no element is false. Waits for the device.
    pub fn all(&self) -> Result<bool> {
        all(self)
    }
}
