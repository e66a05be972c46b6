//! A kernel as a `CustomOp`, with a backward pass.

#[cfg(feature = "cuda")]
use candle_core::CudaStorage;
use candle_core::{CpuStorage, CustomOp1, CustomOp2, CustomOp3, Layout, Result, Shape, Tensor};
use kernelsmith::ViewMut;

use crate::input::{Input, Memory};
use crate::{Shared, on_the_cpu};

type Forward<U, const N: usize> =
    dyn Fn([Input<'_>; N], ViewMut<'_, U>) -> kernelsmith::Result<()> + Send + Sync;
type Backward<const N: usize> =
    dyn Fn([&Tensor; N], &Tensor, &Tensor) -> Result<[Option<Tensor>; N]> + Send + Sync;

/// An operation on one to three tensors, for candle's `apply_op1`, `apply_op2` or `apply_op3`.
pub struct Op<U, const N: usize> {
    name: &'static str,
    shape: Shape,
    forward: Box<Forward<U, N>>,
    backward: Box<Backward<N>>,
}

impl<U: Shared, const N: usize> Op<U, N> {
    /// `shape` and `forward` are as in [`apply`](crate::apply). `backward` gets the inputs, the result
    /// and the result's gradient, and gives the gradient of each input that has one.
    pub fn new(
        name: &'static str,
        shape: impl Into<Shape>,
        forward: impl Fn([Input<'_>; N], ViewMut<'_, U>) -> kernelsmith::Result<()>
        + Send
        + Sync
        + 'static,
        backward: impl Fn([&Tensor; N], &Tensor, &Tensor) -> Result<[Option<Tensor>; N]>
        + Send
        + Sync
        + 'static,
    ) -> Self {
        Self { name, shape: shape.into(), forward: Box::new(forward), backward: Box::new(backward) }
    }
}

impl<U, const N: usize> std::fmt::Debug for Op<U, N> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Op {} to {:?}", self.name, self.shape)
    }
}

macro_rules! custom_op {
    ($op:ident, $count:literal, $gradients:ty, $($tensor:ident $layout:ident),+) => {
        impl<U: Shared> $op for Op<U, $count> {
            fn name(&self) -> &'static str {
                self.name
            }

            fn cpu_fwd(&self, $($tensor: &CpuStorage, $layout: &Layout),+) -> Result<(CpuStorage, Shape)> {
                let inputs = [$((Memory::Cpu($tensor), $layout)),+];
                Ok((on_the_cpu(inputs, &self.shape, &self.forward)?, self.shape.clone()))
            }

            #[cfg(feature = "cuda")]
            fn cuda_fwd(&self, $($tensor: &CudaStorage, $layout: &Layout),+) -> Result<(CudaStorage, Shape)> {
                let (device, inputs) = (&[$($tensor),+][0].device, [$((Memory::Cuda($tensor), $layout)),+]);
                Ok((crate::cuda::run(device, inputs, &self.shape, &self.forward)?, self.shape.clone()))
            }

            #[allow(unused_parens)]
            fn bwd(&self, $($tensor: &Tensor,)+ result: &Tensor, gradient: &Tensor) -> Result<$gradients> {
                let [$($tensor),+] = (self.backward)([$($tensor),+], result, gradient)?;
                Ok(($($tensor),+))
            }
        }
    };
}

type Gradient = Option<Tensor>;
custom_op!(CustomOp1, 1, Gradient, a a_layout);
custom_op!(CustomOp2, 2, (Gradient, Gradient), a a_layout, b b_layout);
custom_op!(CustomOp3, 3, (Gradient, Gradient, Gradient), a a_layout, b b_layout, c c_layout);
