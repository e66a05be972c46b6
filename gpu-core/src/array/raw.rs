//! An array whose element type is data, so that the code which handles it is compiled once.

use std::ops::Range;

use ndarray::SliceInfoElem;

use crate::device::{Buffer, Device, Taint};
use crate::element::{Element, ElementType};
use crate::error::{Result, bail};
use crate::layout::{Dimensions, Layout};

/// A buffer, and the place of an array's elements in it.
#[derive(Clone)]
pub struct RawArray {
    pub(crate) buffer: Buffer,
    pub(crate) layout: Layout,
    pub(crate) element: &'static ElementType,
}

impl RawArray {
    /// A row-major array with unspecified content.
    pub(crate) fn new(
        device: &Device,
        shape: Dimensions,
        element: &'static ElementType,
    ) -> Result<Self> {
        let buffer = Buffer::for_elements(device, shape.count(), element)?;
        Ok(Self { buffer, layout: Layout::row_major(shape), element })
    }

    pub(crate) fn with_layout(&self, layout: Layout) -> Self {
        Self { buffer: self.buffer.clone(), layout, element: self.element }
    }

    pub(crate) fn transposed(&self) -> Self {
        self.with_layout(self.layout.transposed())
    }

    pub(crate) fn permuted(&self, order: &[usize]) -> Result<Self> {
        Ok(self.with_layout(self.layout.permuted(order)?))
    }

    pub(crate) fn broadcast(&self, shape: &[usize]) -> Result<Self> {
        Ok(self.with_layout(self.layout.broadcast(shape)?))
    }

    pub(crate) fn sliced(&self, selection: &[SliceInfoElem]) -> Result<Self> {
        Ok(self.with_layout(self.layout.sliced(selection)?))
    }

    pub(crate) fn reshaped(&self, shape: &[usize]) -> Result<Self> {
        Ok(self.with_layout(self.layout.reshaped(shape)?))
    }

    fn address_of(&self, place: isize) -> u64 {
        self.buffer.address() + place as u64 * self.element.size as u64
    }

    /// The address of the first element.
    pub(crate) fn address(&self) -> u64 {
        self.address_of(self.layout.offset())
    }

    /// The addresses from the lowest element to the end of the highest.
    pub(crate) fn bytes(&self) -> Range<u64> {
        let span = self.layout.span();
        self.address_of(span.start)..self.address_of(span.end)
    }

    /// Whether these distinct elements are all that the buffer's array has.
    pub(crate) fn is_whole(&self) -> bool {
        self.buffer.is_covered_by(self.layout.count() * self.element.size)
    }

    /// Overwrites the elements.
    ///
    /// # Safety
    /// The array must be contiguous, hold `data.len()` of `T`, and be the caller's to change.
    pub(crate) unsafe fn upload<T: Element>(&self, data: &[T]) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.buffer.upload(data.as_ptr().cast(), self.address(), size_of_val(data)) }
    }

    /// Waits for the device and copies the elements to the host, as a read-back of `source`, which
    /// had the taint `earlier` when this array was copied from it.
    ///
    /// # Safety
    /// The array must be contiguous and hold `T`.
    pub(crate) unsafe fn download<T: Element>(
        &self,
        source: &Buffer,
        earlier: Taint,
    ) -> Result<Vec<T>> {
        let (count, mut host) = (self.layout.count(), Vec::<T>::new());
        if host.try_reserve_exact(count).is_err() {
            bail!(
                OutOfMemory,
                "out of memory on the host: {count} elements of {} do not fit",
                T::KS_TYPE.name
            );
        }
        prefer_huge_pages(host.spare_capacity_mut());
        // SAFETY: there is room for `count` elements, which the copy writes and the repair makes valid.
        unsafe {
            let taint = self.buffer.download(
                self.address(),
                host.as_mut_ptr().cast(),
                count * size_of::<T>(),
            )?;
            earlier.with_copy(taint).report([source].into_iter())?;
            T::KS_TYPE.repair_bools(host.as_mut_ptr().cast(), count);
            host.set_len(count);
        }
        Ok(host)
    }
}

/// Most of the time of filling new memory goes to its page faults, of which huge pages have fewer.
#[cfg(target_os = "linux")]
fn prefer_huge_pages<T>(memory: &mut [T]) {
    const HUGE_PAGE: usize = 2 << 20;
    let all = memory.as_mut_ptr_range();
    let (start, end) =
        (all.start.addr().next_multiple_of(HUGE_PAGE), all.end.addr() & !(HUGE_PAGE - 1));
    if start < end {
        // SAFETY: the range lies in `memory`, and this advice changes no content.
        unsafe {
            libc::madvise(all.start.with_addr(start).cast(), end - start, libc::MADV_HUGEPAGE)
        };
    }
}

#[cfg(not(target_os = "linux"))]
fn prefer_huge_pages<T>(_: &mut [T]) {}
