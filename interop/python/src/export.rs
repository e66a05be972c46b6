//! Our arrays as Python objects that any library can take.

use std::sync::Arc;

use dlpark::ffi::{DLDataType, DLDevice, DLManagedTensor, DLManagedTensorVersioned};
use dlpark::metadata::Dynamic;
use dlpark::python::{CudaStreamRequest, DlpackExporter, ExportRequest, export_dlpack};
use dlpark::{DlpackFlags, Managed, ManagedTensorBase};
use kernelsmith::__private::outlast_foreign_work;
use kernelsmith::{Array, Result, Stream};
use pyo3::exceptions::PyBufferError;
use pyo3::prelude::*;

use crate::{Shared, exception};

/// An array, for `numpy.from_dlpack`, `torch.from_dlpack` and their kin. They share its memory.
#[pyclass(frozen, module = "kernelsmith")]
pub struct Exported {
    owner: Arc<dyn Owner>,
    device: DLDevice,
    dtype: DLDataType,
    first: usize,
    shape: Vec<usize>,
}

trait Owner: Send + Sync {
    /// Makes a stream of the array's device wait for it.
    fn order(&self, handle: usize) -> Result<()>;
}

struct Owned<T>(Array<T>);

impl<T: Shared> Owner for Owned<T> {
    fn order(&self, handle: usize) -> Result<()> {
        // SAFETY: the consumer vouches for its stream, for the length of its call.
        unsafe { Stream::from_raw(self.0.device(), handle as _) }?.wait_for_array(&self.0)
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        // Consumers let go while their kernels are still queued. After a fault, none will run.
        let _ = outlast_foreign_work(&self.0);
    }
}

impl Exported {
    /// Takes an array over. It fails if the array comes from an index that was out of range.
    pub fn new<T: Shared>(array: Array<T>) -> Result<Self> {
        array.verify()?;
        let device = array.device().ordinal().map_or(DLDevice::CPU, |it| DLDevice::cuda(it as i32));
        let (first, shape) = (array.as_ptr() as usize, array.shape().to_vec());
        Ok(Self { owner: Arc::new(Owned(array)), device, dtype: T::DTYPE, first, shape })
    }

    fn header<M: ManagedTensorBase>(&self) -> PyResult<Managed<M>> {
        let prepared = Dynamic::compact(&self.shape[..]).prepare_as::<M>();
        let prepared = prepared.map_err(|error| PyBufferError::new_err(error.to_string()))?;
        let mut tensor = prepared.initialize(Box::new(self.owner.clone()));
        tensor.set_data(self.first as _).set_device(self.device).set_dtype(self.dtype);
        // SAFETY: the fields describe the array, which the header keeps alive.
        Ok(unsafe { tensor.finish() })
    }
}

impl DlpackExporter for Exported {
    fn device(&self) -> DLDevice {
        self.device
    }

    fn flags(&self) -> DlpackFlags {
        DlpackFlags::empty()
    }

    fn prepare_export(&self, _: Python<'_>, request: &ExportRequest<'_>) -> PyResult<()> {
        let handle = match request.cuda_stream()? {
            CudaStreamRequest::NoSync => return Ok(()),
            CudaStreamRequest::Omitted | CudaStreamRequest::LegacyDefault => 1,
            CudaStreamRequest::PerThreadDefault => 2,
            CudaStreamRequest::Pointer(handle) => handle,
        };
        self.owner.order(handle).map_err(exception)
    }

    fn export_legacy(&self, _: Python<'_>) -> PyResult<Managed<DLManagedTensor>> {
        self.header()
    }

    fn export_versioned(&self, _: Python<'_>) -> PyResult<Managed<DLManagedTensorVersioned>> {
        self.header()
    }
}

#[pymethods]
impl Exported {
    #[pyo3(signature = (*, stream=None, max_version=None, dl_device=None, copy=None))]
    fn __dlpack__(
        &self,
        py: Python<'_>,
        stream: Option<&Bound<'_, PyAny>>,
        max_version: Option<(u32, u32)>,
        dl_device: Option<(u32, i32)>,
        copy: Option<bool>,
    ) -> PyResult<Py<PyAny>> {
        export_dlpack(self, py, ExportRequest::parse(stream, max_version, dl_device, copy)?)
    }

    fn __dlpack_device__(&self) -> (u32, i32) {
        self.device.into()
    }
}

impl std::fmt::Debug for Exported {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Exported array of {:?}", self.shape)
    }
}
