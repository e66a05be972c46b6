//! What a kind of kernel provides to the code that all kinds share.

use std::any::Any;

use super::{Compiled, Kernel};
use crate::compile::{Program, Snippet};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::kernel::source::Source;
use crate::kernel::walk::{Hardware, Variant};

/// The snippets of one kernel, and the way to compile them. Launching is the kind's own business:
/// its macro calls a function of its folder.
pub(crate) trait KernelKind: Any + Sync {
    /// The whole source of one variant.
    fn program(&self, kernel: Kernel, variant: &Variant) -> Program;

    /// The variant for long, contiguous arrays.
    fn usual_variant(&self, _: Kernel, _: Hardware) -> Variant {
        Variant::default()
    }

    /// The variant for small contiguous arrays, if they have one of their own.
    fn small_variant(&self, _: Kernel, _: Hardware) -> Option<Variant> {
        None
    }

    /// The variants that between them serve every call, and that every bundle therefore holds.
    fn general_variants(&self, _: Kernel) -> Vec<Variant> {
        Vec::new()
    }

    /// Whether a GPU ever runs this variant.
    fn is_for_gpus(&self, _: &Variant) -> bool {
        true
    }

    /// The code that runs for each element and sees its index. A raw kernel has none.
    fn element_code(&self) -> Option<&Snippet>;

    /// Whether that code may call `coordinate`.
    fn has_coordinates(&self) -> bool {
        false
    }

    /// Whether that code sees the neighbours of the parameter at this position.
    fn has_window(&self, _position: usize) -> bool {
        false
    }

    /// Compiles and loads one variant.
    fn load(&self, kernel: Kernel, device: &Device, variant: &Variant) -> Result<Compiled> {
        Ok(Compiled::new(device.load(&self.program(kernel, variant))?, device))
    }

    /// Writes what must come before the user's preambles.
    fn configure(&self, _: Kernel, _: &mut Source) {}

    /// Whether the source was written for nvcc, and so includes the headers that it needs.
    fn is_existing_source(&self) -> bool {
        false
    }

    /// Puts a compiler's report in the user's terms.
    fn explain(&self, _: Kernel, error: Error) -> Error {
        error
    }

    /// Adds to the bundle that is being made whatever the kernel needs besides its variants.
    fn complete_bundle(&self, _: Kernel) -> Result<()> {
        Ok(())
    }

    /// The same kernel with its parameter `name` defined as the expression `value`, if it can be.
    fn substitute(&self, _name: &str, _value: &str) -> Option<Form> {
        None
    }
}

/// The part of a definition that differs between the macros.
#[derive(Clone, Copy)]
pub struct Form(&'static dyn KernelKind);

impl Form {
    /// Wraps the snippets of any kind.
    #[allow(private_bounds)]
    pub const fn of(kind: &'static impl KernelKind) -> Self {
        Self(kind)
    }

    /// For a kernel that is described at run time. It lasts as long as the process.
    pub(crate) fn leak(kind: impl KernelKind) -> Self {
        Self(Box::leak(Box::new(kind)))
    }
}

impl Kernel {
    pub(crate) fn kind(&self) -> &'static dyn KernelKind {
        self.definition.form.0
    }

    /// The kernel's snippets, if it is of the kind `K`.
    pub(crate) fn as_kind<K: KernelKind>(&self) -> Option<&'static K> {
        (self.kind() as &dyn Any).downcast_ref()
    }

    /// Whether its author, and not the library, decides what each thread does.
    pub(crate) fn is_raw(&self) -> bool {
        self.kind().element_code().is_none()
    }
}
