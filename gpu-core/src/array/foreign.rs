//! Views of memory that another library owns, and our own pointers for it.

use ndarray::{ArrayView, ArrayViewMut, Dimension};

use super::{Array, ArrayRef, RawArray, View, ViewMut};
use crate::device::{Access, Buffer, Device, Stream};
use crate::element::{Element, ElementType, Number};
use crate::error::{Result, bail};
use crate::layout::{Dimensions, Layout, Shape};

/// Kernels move an element in the widest words that divide it, up to this.
const WIDEST_WORD: usize = 16;

impl RawArray {
    fn foreign<T: Element>(
        device: &Device,
        first: *const T,
        shape: &[usize],
        strides: &[isize],
        access: Access,
    ) -> Result<Self> {
        Self::untyped_foreign(device, first as u64, (shape, strides), T::KS_TYPE, access)
            .map_err(|error| error.during("from_raw_parts"))
    }

    fn untyped_foreign(
        device: &Device,
        first: u64,
        (shape, strides): (&[usize], &[isize]),
        element: &'static ElementType,
        access: Access,
    ) -> Result<Self> {
        let layout = Layout::foreign(shape, strides, element.size)?;
        if layout.count() == 0 {
            return Self::new(device, *layout.shape(), element);
        }
        let alignment = (1 << element.size.trailing_zeros()).min(WIDEST_WORD).max(element.align);
        if first == 0 {
            bail!(Argument, "the pointer is null, and the shape {shape:?} is not empty");
        }
        if !first.is_multiple_of(alignment as u64) {
            let name = element.name;
            bail!(
                Argument,
                "the pointer {first:#x} is misaligned: a {name} needs a multiple of {alignment} bytes"
            );
        }
        if access == Access::Write && !layout.is_nested() {
            bail!(
                Argument,
                "the strides {strides:?} let elements of the shape {shape:?} overlap, so it cannot be written"
            );
        }
        device.check_reach(first)?;
        let lowest = first.wrapping_sub(layout.offset() as u64 * element.size as u64);
        Ok(Self { buffer: Buffer::borrowed(device, lowest), layout, element })
    }
}

/// Takes memory on trust, as asking the driver about each pointer would slow a small call down.
#[inline]
fn vouched<T: Element>(device: &Device, first: *const T, layout: Layout) -> Result<RawArray> {
    if layout.count() == 0 {
        return RawArray::new(device, *layout.shape(), T::KS_TYPE);
    }
    Ok(RawArray { buffer: Buffer::borrowed(device, first as u64), layout, element: T::KS_TYPE })
}

/// [`View::from_raw_parts`] with no checks.
///
/// # Safety
/// As there, and the arguments must be such that it would succeed.
pub unsafe fn vouched_view<'a, T: Element>(
    device: &Device,
    first: *const T,
    shape: &[usize],
    strides: &[usize],
) -> Result<View<'a, T>> {
    let layout = Layout::row_major(Dimensions::new(shape)?)
        .with_strides(strides.iter().map(|&it| it as isize));
    vouched(device, first, layout).map(View::new)
}

/// [`ViewMut::from_raw_parts`] with no checks, in row-major order.
///
/// # Safety
/// As there, and the arguments must be such that it would succeed.
pub unsafe fn vouched_view_mut<'a, T: Element>(
    device: &Device,
    first: *mut T,
    shape: &[usize],
) -> Result<ViewMut<'a, T>> {
    vouched(device, first, Layout::row_major(Dimensions::new(shape)?)).map(ViewMut::new)
}

fn check_host(device: &Device) -> Result<()> {
    if device.is_gpu() {
        bail!(
            DeviceMismatch,
            "only a CPU device can borrow host memory; copy it to {device} with `Array::from_slice`"
        );
    }
    Ok(())
}

impl<'a, T: Element> View<'a, T> {
    /// A view of another library's memory on `device`, with no copy.
    ///
    /// `pointer` is to the element whose indices are all 0. `strides` count elements, and may be
    /// negative or 0. Work on the view is ordered after what the current stream holds now.
    ///
    /// # Safety
    /// Every element must be a valid `T`. The memory must stay allocated, and nothing may write it,
    /// until the view has been dropped and the work that was queued on it has ended.
    pub unsafe fn from_raw_parts(
        device: &Device,
        pointer: *const T,
        shape: impl Shape,
        strides: &[isize],
    ) -> Result<Self> {
        RawArray::foreign(device, pointer, shape.extents(), strides, Access::Read).map(Self::new)
    }

    /// Lends a slice to a CPU device, with no copy.
    ///
    /// ```
    /// # use kernelsmith_core::{Device, View, ViewMut};
    /// let (cpu, x, mut y) = (Device::cpu()?, [1.0f32, 2.0], [0.0f32; 2]);
    /// View::from_slice(&cpu, &x)?.square().eval_into(ViewMut::from_slice(&cpu, &mut y)?)?;
    /// assert_eq!(y, [1.0, 4.0]);
    /// # kernelsmith_core::Result::<()>::Ok(())
    /// ```
    pub fn from_slice(device: &Device, data: &'a [T]) -> Result<Self> {
        Self::from_ndarray(device, ArrayView::from(data))
    }

    /// Lends one of ndarray's views to a CPU device, whatever its strides.
    pub fn from_ndarray<D: Dimension>(device: &Device, view: ArrayView<'a, T, D>) -> Result<Self> {
        check_host(device)?;
        // SAFETY: the elements are borrowed, a CPU's work ends with its call, and no graph keeps them.
        unsafe { Self::from_raw_parts(device, view.as_ptr(), view.shape(), view.strides()) }
    }
}

impl<T: Element> ViewMut<'_, T> {
    /// As [`View::from_raw_parts`], for writing. Strides that let elements overlap are an error.
    ///
    /// # Safety
    /// As there, and nothing else may read the memory meanwhile either.
    pub unsafe fn from_raw_parts(
        device: &Device,
        pointer: *mut T,
        shape: impl Shape,
        strides: &[isize],
    ) -> Result<Self> {
        RawArray::foreign(device, pointer, shape.extents(), strides, Access::Write).map(Self::new)
    }

    /// As [`ArrayRef::as_ptr`], for writing.
    pub fn as_mut_ptr(&mut self) -> *mut T {
        self.as_ptr().cast_mut()
    }
}

// A kernel may leave any bits, which not every `bool` or struct can have.
impl<'a, T: Number> ViewMut<'a, T> {
    /// See [`View::from_slice`].
    pub fn from_slice(device: &Device, data: &'a mut [T]) -> Result<Self> {
        Self::from_ndarray(device, ArrayViewMut::from(data))
    }

    /// See [`View::from_ndarray`].
    pub fn from_ndarray<D: Dimension>(
        device: &Device,
        mut view: ArrayViewMut<'a, T, D>,
    ) -> Result<Self> {
        check_host(device)?;
        // SAFETY: as for a `View`, and the borrow is exclusive.
        unsafe { Self::from_raw_parts(device, view.as_mut_ptr(), view.shape(), view.strides()) }
    }
}

impl<T: Element> Array<T> {
    /// As [`ArrayRef::as_ptr`], for writing.
    pub fn as_mut_ptr(&mut self) -> *mut T {
        self.as_ptr().cast_mut()
    }
}

impl<T> ArrayRef<T> {
    /// The address on the device of the element whose indices are all 0.
    ///
    /// This waits for nothing. Have the other library use it on a stream that has
    /// [waited for the array](Stream::wait_for_array), and keep the array until it has finished.
    pub fn as_ptr(&self) -> *const T {
        self.raw.address() as *const T
    }

    /// Fails as a read-back would, but waits only if a kernel behind the array could have gone out of
    /// range. Call it before another library gets the elements, as that one hears of no such error.
    pub fn verify(&self) -> Result<()> {
        if self.raw.buffer.is_tainted() { self.raw.buffer.finish(Access::Read) } else { Ok(()) }
    }
}

impl Stream {
    /// Holds this stream's later work back until that which writes `array` has ended, so that
    /// another library can read it there.
    pub fn wait_for_array<T>(&self, array: &ArrayRef<T>) -> Result<()> {
        self.follow(&array.raw.buffer, Access::Read)
    }
}

/// Keeps the array's memory from any new use until all work that its GPU holds now has ended, whichever
/// library has queued it.
pub fn outlast_foreign_work<T>(array: &ArrayRef<T>) -> Result<()> {
    array.raw.buffer.outlast_context()
}
