//! Runs Kernelsmith's kernels on candle's tensors, with no copy, on its CPU and CUDA devices.
//!
//! ```
//! use candle_core::{Device, Tensor};
//!
//! kernelsmith::rowwise! {
//!     fn softmax(x: f32) -> (y: f32) { "float e = expf(x - row_max(x)); y = e / row_sum(e);" }
//! }
//!
//! let x = Tensor::new(&[[1f32, 1.0], [0.0, 200.0]], &Device::cuda_if_available(0)?)?;
//! let y = kernelsmith_candle::apply([&x], x.shape(), |[x], y| softmax::into(x.view()?, y))?;
//! assert_eq!(y.to_vec2::<f32>()?, [[0.5, 0.5], [0.0, 1.0]]);
//! # Ok::<(), candle_core::Error>(())
//! ```

#[cfg(feature = "cuda")]
mod cuda;
mod input;
mod op;

use candle_core::op::BackpropOp;
use candle_core::{CpuStorage, Error, Result, Shape, Storage, Tensor, WithDType};
use kernelsmith::{Device, Number, ViewMut};

pub use input::Input;
use input::Memory;
pub use op::Op;

/// An element type that both libraries have.
pub trait Shared: sealed::Shared {}
impl<T: sealed::Shared> Shared for T {}

mod sealed {
    #[cfg(feature = "cuda")]
    pub trait Shared: super::Number + super::WithDType + super::cuda::OnTheGpu {}
    #[cfg(not(feature = "cuda"))]
    pub trait Shared: super::Number + super::WithDType {}

    macro_rules! shared {
        ($($element:ty),+) => {$(impl Shared for $element {})+};
    }
    shared!(u8, u32, i16, i32, i64, kernelsmith::f16, kernelsmith::bf16, f32, f64);
}

/// A new tensor of `shape` on the device of `tensors`, all of which `kernel` must write.
///
/// `kernel` gets an [`Input`] for each tensor, and the result to write. On a GPU its work is queued in
/// candle's stream. The host waits only for a kernel that indexes an array or a window, so that an
/// index error becomes an `Err`. No gradient flows through the result; for that, see [`Op`].
pub fn apply<U: Shared, const N: usize>(
    tensors: [&Tensor; N],
    shape: impl Into<Shape>,
    kernel: impl FnOnce([Input<'_>; N], ViewMut<'_, U>) -> kernelsmith::Result<()>,
) -> Result<Tensor> {
    const { assert!(N > 0, "the device is that of the tensors, so there must be one") };
    let (device, shape) = (tensors[0].device(), shape.into());
    if let Some(other) = tensors.iter().find(|other| !other.device().same_device(device)) {
        let (lhs, rhs) = (device.location(), other.device().location());
        return Err(Error::DeviceMismatchBinaryOp { lhs, rhs, op: "kernelsmith" });
    }
    let held = tensors.map(Tensor::storage_and_layout);
    let inputs = held.each_ref().map(|(storage, layout)| (Memory::of(storage), *layout));
    let storage = match &*held[0].0 {
        Storage::Cpu(_) => Storage::Cpu(on_the_cpu(inputs, &shape, kernel)?),
        #[cfg(feature = "cuda")]
        Storage::Cuda(first) => Storage::Cuda(cuda::run(&first.device, inputs, &shape, kernel)?),
        _ => return Err(Error::Msg(input::UNSUPPORTED.into())),
    };
    Ok(Tensor::from_storage(storage, shape, BackpropOp::none(), false))
}

fn on_the_cpu<U: Shared, const N: usize>(
    inputs: [input::Stored<'_>; N],
    shape: &Shape,
    kernel: impl FnOnce([Input<'_>; N], ViewMut<'_, U>) -> kernelsmith::Result<()>,
) -> Result<CpuStorage> {
    let mut result = vec![U::default(); shape.elem_count()];
    let run = || {
        let device = Device::host()?;
        let mut out = ViewMut::from_slice(&device, &mut result)?.reshape(shape.dims())?;
        kernel(inputs.map(|stored| Input::new(&device, stored)), out.view_mut())?;
        out.verify()
    };
    run().map_err(Error::wrap)?;
    Ok(U::to_cpu_storage_owned(result))
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/embedding.md")]
mod embedding_page {}
