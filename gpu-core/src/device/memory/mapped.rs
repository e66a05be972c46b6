//! Small pieces of host memory that kernels write directly, which spares a copy.

use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::device::Device;
use crate::device::alarms::PAGE_BYTES;
use crate::error::Result;

/// The slots that are not in use, for each of [`SIZES`].
#[derive(Default)]
pub(in crate::device) struct Slots([Mutex<Vec<Place>>; SIZES.len()]);

const SIZES: [usize; 2] = [Mapped::BYTES, PAGE_BYTES];
/// How many slots are allocated at once.
const BATCH: usize = 32;

#[derive(Clone, Copy)]
struct Place {
    host: usize,
    address: u64,
}

/// One slot, which goes back on drop. No queued kernel may write to it by then.
pub(crate) struct Mapped {
    device: Device,
    class: usize,
    place: Place,
}

impl Slots {
    fn free(&self, class: usize) -> MutexGuard<'_, Vec<Place>> {
        self.0[class].lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Mapped {
    /// The size and alignment of a slot.
    pub const BYTES: usize = 128;

    /// A slot with unspecified content.
    pub fn new(device: &Device) -> Result<Self> {
        Self::of_class(device, 0)
    }

    /// A slot for a page of alarms.
    pub(in crate::device) fn page(device: &Device) -> Result<Self> {
        Self::of_class(device, 1)
    }

    fn of_class(device: &Device, class: usize) -> Result<Self> {
        let (mut free, bytes) = (device.0.mapped.free(class), SIZES[class]);
        let place = match free.pop() {
            Some(place) => place,
            None => {
                let (host, address) = device.backend().allocate_mapped(BATCH * bytes)?;
                let place = |start| Place {
                    host: host.expose_provenance() + start,
                    address: address + start as u64,
                };
                free.extend((bytes..BATCH * bytes).step_by(bytes).map(place));
                place(0)
            }
        };
        Ok(Self { device: device.clone(), class, place })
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
        self.device.0.mapped.free(self.class).push(self.place);
    }
}
