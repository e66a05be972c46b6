//! A tensor while a kernel may read it.

use candle_core::backend::BackendStorage;
use candle_core::{CpuStorage, DType, Layout, Storage};
use kernelsmith::__private::vouched_view;
use kernelsmith::{Device, Error, ErrorKind, Result, View};

use crate::Shared;

pub(crate) const UNSUPPORTED: &str =
    "kernelsmith-candle runs on candle's CPU, and with its own feature `cuda` on CUDA devices";

/// A tensor's memory, and the place of its elements in it.
pub(crate) type Stored<'a> = (Memory<'a>, &'a Layout);

#[derive(Clone, Copy)]
pub(crate) enum Memory<'a> {
    Cpu(&'a CpuStorage),
    #[cfg(feature = "cuda")]
    Cuda(&'a candle_core::CudaStorage),
    Unsupported(DType),
}

impl<'a> Memory<'a> {
    pub fn of(storage: &'a Storage) -> Self {
        match storage {
            Storage::Cpu(storage) => Self::Cpu(storage),
            #[cfg(feature = "cuda")]
            Storage::Cuda(storage) => Self::Cuda(storage),
            other => Self::Unsupported(other.dtype()),
        }
    }

    fn dtype(self) -> DType {
        match self {
            Self::Cpu(storage) => storage.dtype(),
            #[cfg(feature = "cuda")]
            Self::Cuda(storage) => storage.dtype(),
            Self::Unsupported(dtype) => dtype,
        }
    }

    /// The start of the memory and its length, if it holds `T`.
    fn elements<T: Shared>(self) -> candle_core::Result<(*const T, usize)> {
        match self {
            Self::Cpu(storage) => storage.as_slice::<T>().map(|all| (all.as_ptr(), all.len())),
            #[cfg(feature = "cuda")]
            Self::Cuda(storage) => crate::cuda::elements(storage),
            Self::Unsupported(_) => Err(candle_core::Error::Msg(UNSUPPORTED.into())),
        }
    }
}

/// One of the tensors that a kernel was given.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    device: &'a Device,
    stored: Stored<'a>,
}

impl<'a> Input<'a> {
    pub(crate) fn new(device: &'a Device, stored: Stored<'a>) -> Self {
        Self { device, stored }
    }

    /// The tensor's elements, in whatever layout it has. They must be of the type `T`.
    pub fn view<T: Shared>(&self) -> Result<View<'a, T>> {
        let (memory, layout) = self.stored;
        let refuse = |cause: String| Error::new(ErrorKind::Argument, cause);
        if memory.dtype() != T::DTYPE {
            let (found, wanted) = (memory.dtype().as_str(), T::DTYPE.as_str());
            return Err(refuse(format!(
                "the tensor holds {found}, and the kernel takes {wanted}; call `to_dtype` first"
            )));
        }
        let (start, length) = memory.elements::<T>().map_err(|error| refuse(error.to_string()))?;
        let (shape, strides) = (layout.dims(), layout.stride());
        let reaches = shape
            .iter()
            .zip(strides)
            .map(|(extent, &stride)| extent.saturating_sub(1).saturating_mul(stride));
        if !shape.contains(&0)
            && reaches.fold(layout.start_offset(), usize::saturating_add) >= length
        {
            return Err(refuse(format!("{layout:?} reaches past the tensor's {length} elements")));
        }
        // SAFETY: the elements lie in the storage, which is borrowed while the kernel is queued. After
        // that, candle's stream orders any write or release of it.
        unsafe {
            vouched_view(self.device, start.wrapping_add(layout.start_offset()), shape, strides)
        }
    }
}

impl std::fmt::Debug for Input<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Input of {:?} on {}", self.stored.1.dims(), self.device)
    }
}
