//! A kernel apart from any call: its source, and compiling it ahead of time.

use std::sync::atomic::Ordering;

use super::compiled::{Compiled, Slot};
use super::{Definition, Instance};
use crate::compile::{Program, bundle, nvrtc};
use crate::device::Device;
use crate::error::{ErrorKind, Result};
use crate::kernel::call::hardware;
use crate::kernel::walk::{Hardware, Variant};

/// One kernel with its generic arguments filled in. For `fn saxpy<T>`, it is `saxpy::kernel::<T>()`.
///
/// `elementwise!` and `reduction!` generate code to suit the layout of their arguments. The methods
/// here concern the code for contiguous arrays and scalars, of any size below 2³¹ elements, and for
/// a reduction over all axes or the last ones.
///
/// ```
/// # use kernelsmith_core::{Device, Float, elementwise};
/// elementwise! {
///     fn halve<T: Float>(x: T) -> (y: T) { "y = x / 2;" }
/// }
/// assert!(halve::kernel::<f32>().source().contains("typedef float T;"));
/// halve::kernel::<f32>().compile(&Device::auto()?)?;
/// # kernelsmith_core::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy)]
pub struct Kernel {
    pub(crate) definition: &'static Definition,
    pub(crate) instance: &'static Instance,
}

/// Joins the two halves of a macro's description.
pub const fn kernel(definition: &'static Definition, instance: &'static Instance) -> Kernel {
    Kernel { definition, instance }
}

impl Kernel {
    /// The kernel's name in Rust.
    pub fn name(&self) -> &'static str {
        self.definition.name
    }

    /// The complete CUDA C that a GPU runs.
    pub fn source(&self) -> String {
        self.program(&self.usual_variant(Hardware::TYPICAL)).source
    }

    /// Compiles and loads the kernel now, so that a first call on contiguous arrays seldom waits.
    pub fn compile(&self, device: &Device) -> Result<()> {
        self.compiled(device, &self.usual_variant(hardware(device)))?;
        let small = self.kind().small_variant(*self, hardware(device));
        small.map_or(Ok(()), |small| self.tuned(device, &small).map(drop))
    }

    /// Compiles the kernel with NVRTC for an architecture such as `"sm_90"`. No GPU is needed.
    pub fn compile_for(&self, architecture: &str) -> Result<()> {
        self.image_for(architecture, Hardware::TYPICAL).map(drop)
    }

    pub(crate) fn image_for(&self, architecture: &str, hardware: Hardware) -> Result<Vec<u8>> {
        let cubin = nvrtc::compile(&self.program(&self.usual_variant(hardware)), architecture);
        Ok(cubin.map_err(|error| self.kind().explain(*self, error))?.image)
    }

    pub(crate) fn usual_variant(&self, hardware: Hardware) -> Variant {
        self.kind().usual_variant(*self, hardware)
    }

    pub(crate) fn program(&self, variant: &Variant) -> Program {
        self.kind().program(*self, variant)
    }

    fn slot(&self, device: &Device, variant: &Variant) -> &'static Slot {
        self.definition.code.slot(self.instance, device, variant)
    }

    /// As [`Self::compiled`], or `None` if the bundles lack the variant and there is no compiler.
    /// The caller then turns to a general variant.
    pub(crate) fn tuned(
        &self,
        device: &Device,
        variant: &Variant,
    ) -> Result<Option<&'static Compiled>> {
        #[cfg(test)]
        if super::bundling::tests::LACKS_ALL.get() && self.kind().is_for_gpus(variant) {
            return Ok(None);
        }
        let slot = self.slot(device, variant);
        if slot.compiled.get().is_some() || slot.is_lacking.load(Ordering::Relaxed) {
            return Ok(slot.compiled.get());
        }
        let from_bundle = device.is_gpu() && bundle::is_loaded();
        match self.compiled(device, variant) {
            Err(error) if from_bundle && error.kind() == ErrorKind::Unavailable => {
                slot.is_lacking.store(true, Ordering::Relaxed);
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    }

    /// Finds a variant, or has one thread compile it while the others that need it wait.
    pub(crate) fn compiled(&self, device: &Device, variant: &Variant) -> Result<&'static Compiled> {
        self.slot(device, variant).compiled.get_or_try_init(|| {
            self.add_call_to_bundle(variant)?;
            self.kind().load(*self, device, variant)
        })
    }
}

impl std::fmt::Debug for Kernel {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_tuple("Kernel").field(&self.name()).finish()
    }
}
