//! Small pieces of host memory that kernels write directly, which spares a copy.

use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::device::Device;
use crate::error::Result;

/// The slots that are not in use.
#[derive(Default)]
pub(in crate::device) struct Slots(Mutex<Vec<Place>>);

#[derive(Clone, Copy)]
struct Place {
    host: usize,
    address: u64,
}

/// One slot, which goes back on drop. No queued kernel may write to it by then.
pub(crate) struct Mapped {
    device: Device,
    place: Place,
}

impl Slots {
    fn free(&self) -> MutexGuard<'_, Vec<Place>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Mapped {
    /// The size and alignment of a slot.
    pub const BYTES: usize = 128;
    const PAGE: usize = 4096;

    /// A slot with unspecified content.
    pub fn new(device: &Device) -> Result<Self> {
        let mut free = device.0.mapped.free();
        let place = match free.pop() {
            Some(place) => place,
            None => {
                let (host, address) = device.backend().allocate_mapped(Self::PAGE)?;
                let place = |start| Place {
                    host: host.expose_provenance() + start,
                    address: address + start as u64,
                };
                free.extend((Self::BYTES..Self::PAGE).step_by(Self::BYTES).map(place));
                place(0)
            }
        };
        Ok(Self { device: device.clone(), place })
    }

    pub fn host(&self) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.place.host)
    }

    pub fn address(&self) -> u64 {
        self.place.address
    }
}

impl Drop for Mapped {
    fn drop(&mut self) {
        self.device.0.mapped.free().push(self.place);
    }
}
