//! Python's arrays as views.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use dlpark::DlpackFlags;
use dlpark::ffi::{DLDataType, DLDevice, DLDeviceType};
use dlpark::python::consumer::stream;
use dlpark::python::{DlpackStream, ImportRequest, ImportedDlpack, StreamArg};
use kernelsmith::__private::hold_back_foreign_work;
use kernelsmith::{Device, Error, ErrorKind, Result, Stream, View, ViewMut};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

use crate::{Shared, exception, name_of};

/// One of Python's arrays, while [`with_arrays`] runs.
#[derive(Debug)]
pub struct Imported<'a> {
    loans: &'a Loans,
    number: usize,
    dtype: DLDataType,
    first: usize,
    shape: Vec<usize>,
    strides: Vec<isize>,
    is_read_only: bool,
}

/// The memory that has been lent so far in one call.
#[derive(Debug)]
struct Loans {
    stream: Stream,
    made: Mutex<Vec<Loan>>,
}

#[derive(Debug)]
struct Loan {
    number: usize,
    bytes: Range<usize>,
    /// A second view of what is written, which has the same history.
    written: Option<Box<dyn Written>>,
}

trait Written: Send + std::fmt::Debug {
    fn finish(&self, stream: &Stream) -> Result<()>;
}

impl<T: Shared + std::fmt::Debug> Written for View<'static, T> {
    fn finish(&self, stream: &Stream) -> Result<()> {
        stream.wait_for_array(self).and_then(|()| self.verify())
    }
}

fn refuse<T>(cause: String) -> Result<T> {
    Err(Error::new(ErrorKind::Argument, cause))
}

impl<'a> Imported<'a> {
    /// Whether its elements are of the type `T`.
    pub fn holds<T: Shared>(&self) -> bool {
        self.dtype.matches(T::DTYPE)
    }

    /// The elements, to read. They must be of the type `T`.
    pub fn view<T: Shared>(&self) -> Result<View<'a, T>> {
        self.check_type::<T>()?;
        // SAFETY: the producer vouches for the memory, which is held until the call ends. No view
        // writes it, and the other libraries' later work waits for ours.
        let view = unsafe {
            View::from_raw_parts(self.device(), self.first as *const T, &self.shape, &self.strides)
        }?;
        self.lend(size_of::<T>(), None).map(|()| view)
    }

    /// The elements, to write. The array must be writable, and share memory with no other view.
    pub fn view_mut<T: Shared + std::fmt::Debug>(self) -> Result<ViewMut<'a, T>> {
        self.check_type::<T>()?;
        if self.is_read_only {
            return refuse(format!(
                "array {} is read-only, so a kernel cannot write it",
                self.number
            ));
        }
        // SAFETY: as for `view`, and `lend` refuses any other view of this memory.
        let view = unsafe {
            ViewMut::from_raw_parts(self.device(), self.first as *mut T, &self.shape, &self.strides)
        }?;
        // SAFETY: it is never read, and is dropped before the memory is released.
        let twin = unsafe { std::mem::transmute::<View<'_, T>, View<'static, T>>(view.view()) };
        self.lend(size_of::<T>(), Some(Box::new(twin))).map(|()| view)
    }

    fn device(&self) -> &'a Device {
        self.loans.stream.device()
    }

    fn check_type<T: Shared>(&self) -> Result<()> {
        if self.holds::<T>() {
            return Ok(());
        }
        let (found, wanted) = (name_of(self.dtype), name_of(T::DTYPE));
        refuse(format!("array {} holds {found}, and the kernel takes {wanted}", self.number))
    }

    /// Notes a view whose layout has been found sound.
    fn lend(&self, size: usize, written: Option<Box<dyn Written>>) -> Result<()> {
        if self.shape.contains(&0) {
            return Ok(());
        }
        let reaches = self
            .shape
            .iter()
            .zip(&self.strides)
            .map(|(&extent, stride)| (extent as isize - 1) * stride * size as isize);
        let bytes = reaches.fold(self.first..self.first + size, |bytes, reach| {
            bytes.start.wrapping_add_signed(reach.min(0))
                ..bytes.end.wrapping_add_signed(reach.max(0))
        });
        let mut made = self.loans.made.lock().unwrap_or_else(PoisonError::into_inner);
        let conflicts = |other: &&Loan| {
            (written.is_some() || other.written.is_some())
                && other.bytes.start < bytes.end
                && bytes.start < other.bytes.end
        };
        if let Some(Loan { number, .. }) = made.iter().find(conflicts) {
            return refuse(format!(
                "arrays {number} and {} may overlap in memory, and one is written; pass a copy",
                self.number
            ));
        }
        made.push(Loan { number: self.number, bytes, written });
        Ok(())
    }
}

struct Consumer<'a>(&'a Stream);

// SAFETY: the handle is that of a live stream on the device that the producer has named.
unsafe impl DlpackStream for Consumer<'_> {
    fn as_python_arg(&self, _: Python<'_>, _: DLDevice) -> PyResult<StreamArg> {
        Ok(stream::cuda(self.0.as_raw()))
    }
}

fn device_of(place: DLDevice) -> PyResult<Device> {
    match place.device_type {
        DLDeviceType::CPU | DLDeviceType::CUDAHOST => Device::host().map_err(exception),
        DLDeviceType::CUDA | DLDeviceType::CUDAMANAGED => {
            Device::cuda(place.device_id as usize).map_err(exception)
        }
        _ => Err(PyValueError::new_err(format!(
            "an array is on {place:?}, and only the CPU and CUDA are known"
        ))),
    }
}

fn describe<'a>(
    tensor: &ImportedDlpack,
    number: usize,
    loans: &'a Loans,
) -> PyResult<Imported<'a>> {
    let invalid =
        |error| PyValueError::new_err(format!("array {number} is no valid DLPack tensor: {error}"));
    let found = tensor.validate().map_err(invalid)?;
    Ok(Imported {
        loans,
        number,
        dtype: found.dtype(),
        first: (found.data_ptr() as usize).wrapping_add(found.byte_offset() as usize),
        shape: found.shape().iter().map(|&extent| extent as usize).collect(),
        strides: found
            .strides_or_compact()
            .map_err(invalid)?
            .iter()
            .map(|&it| signed(it, found.dtype()))
            .collect(),
        is_read_only: tensor.flags().contains(DlpackFlags::READ_ONLY),
    })
}

/// Lends `work` some of Python's arrays, which must be on one device, and releases the GIL meanwhile.
///
/// On a GPU, the kernels wait for each producer's current stream, and all that any library queues
/// afterwards waits for them. The host waits only if a kernel that writes one of the arrays could
/// have gone out of range. As with NumPy's own functions, no other thread may change the arrays meanwhile.
pub fn with_arrays<R: Send, const N: usize>(
    arrays: [&Bound<'_, PyAny>; N],
    work: impl FnOnce([Imported<'_>; N]) -> Result<R> + Send,
) -> PyResult<R> {
    const { assert!(N > 0, "the device is that of the arrays, so there must be one") };
    let mut requests = Vec::new();
    for (number, array) in arrays.iter().enumerate() {
        if !array.hasattr("__dlpack_device__")? {
            let kind = array.get_type().name()?;
            return Err(PyTypeError::new_err(format!(
                "array {number} is a {kind}, which has no `__dlpack_device__`"
            )));
        }
        let request = ImportRequest::new(array.as_borrowed())?;
        requests.push((device_of(request.device()?)?, request));
    }
    let device = requests[0].0.clone();
    if let Some((number, (other, _))) = requests.iter().enumerate().find(|(_, it)| it.0 != device) {
        return Err(PyValueError::new_err(format!(
            "array 0 is on {device} and array {number} is on {other}; all must be on one device"
        )));
    }

    let stream = Stream::new(&device).map_err(exception)?;
    let consumer = Consumer(&stream);
    let consumer = device.is_gpu().then_some(&consumer as &dyn DlpackStream);
    let held = requests.into_iter().map(|(_, request)| request.import(consumer, None));
    let held = held.collect::<PyResult<Vec<_>>>()?;
    let loans = Loans { stream, made: Mutex::default() };
    let imported = held.iter().zip(0..).map(|(tensor, number)| describe(tensor, number, &loans));
    let imported: [_; N] =
        imported.collect::<PyResult<Vec<_>>>()?.try_into().expect("there is one for each array");

    let outcome = arrays[0].py().detach(|| {
        let (stream, outcome) = (&loans.stream, loans.stream.run(|| work(imported)));
        let made = std::mem::take(&mut *loans.made.lock().unwrap_or_else(PoisonError::into_inner));
        let checked =
            made.iter().flat_map(|loan| &loan.written).try_for_each(|it| it.finish(stream));
        // Also after an error, some kernels may still be using the memory.
        hold_back_foreign_work(stream).and(outcome).and_then(|result| checked.map(|()| result))
    });
    outcome.map_err(exception)
}

/// CuPy divides a negative stride in bytes by the element's size as if it were unsigned.
fn signed(stride: i64, dtype: DLDataType) -> isize {
    let size = isize::from(dtype.bits / 8).max(1);
    (stride as isize).wrapping_mul(size) / size
}
