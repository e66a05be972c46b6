//! Copies between the host and a raw kernel's `__device__` and `__constant__` variables.

use std::sync::{Mutex, PoisonError};

use super::binding::{sharing, signature};
use super::globals::{self, Global};
use crate::compile::bundle;
use crate::device::Device;
use crate::element::{Element, ElementType};
use crate::error::{Result, bail, make_error};
use crate::kernel::Kernel;

/// A variable that has been found to hold a type.
struct Checked {
    kernel: Kernel,
    element: &'static ElementType,
    is_written: bool,
    global: Global,
}

static CHECKED: Mutex<Vec<Checked>> = Mutex::new(Vec::new());

impl Kernel {
    /// Writes `values` at the start of a raw kernel's `__constant__` or `__device__` variable.
    ///
    /// Later launches see them, and so do those of every kernel that binds the same source. The
    /// variable must be a `T` or an array of `T`. `name` includes any namespace.
    pub fn set_variable<T: Element>(
        &self,
        device: &Device,
        name: &str,
        values: &[T],
    ) -> Result<()> {
        self.with_variable(device, name, T::KS_TYPE, true, |address, bytes| {
            if size_of_val(values) > bytes {
                let (given, room) = (values.len(), bytes / size_of::<T>());
                bail!(Shape, "the variable `{name}` has room for {room} values, and not {given}");
            }
            if values.is_empty() {
                return Ok(());
            }
            // SAFETY: the variable is writable, and has room for the values.
            unsafe { device.backend().upload(values.as_ptr().cast(), address, size_of_val(values)) }
        })
    }

    /// Waits for the device, and reads all of a raw kernel's `__constant__` or `__device__` variable.
    pub fn variable<T: Element>(&self, device: &Device, name: &str) -> Result<Vec<T>> {
        self.with_variable(device, name, T::KS_TYPE, false, |address, bytes| {
            let count = bytes / size_of::<T>();
            let mut values = Vec::<T>::with_capacity(count);
            // SAFETY: there is room for `count` values, which the copy writes and the repair makes valid.
            unsafe {
                let start = values.as_mut_ptr().cast();
                device.backend().download(address, start, count * size_of::<T>())?;
                T::KS_TYPE.repair_bools(start, count);
                values.set_len(count);
            }
            Ok(values)
        })
    }

    /// Passes a variable's address and size to `access`, once its type is known to fit.
    fn with_variable<R>(
        &self,
        device: &Device,
        name: &str,
        element: &'static ElementType,
        writes: bool,
        access: impl FnOnce(u64, usize) -> Result<R>,
    ) -> Result<R> {
        if !self.is_raw() {
            bail!(Argument, "{}: only a raw kernel has variables; pass a `&[T]`", self.name());
        }
        let function = self.function(device)?;
        let outcome = self.checked_variable(device, name, element, writes).and_then(|variable| {
            if writes && function.is_read_only(&variable.symbol) {
                bail!(Argument, "the compiler has put the variable `{name}` in read-only memory");
            }
            let _held = sharing::hold_variables();
            let (address, bytes) = function.global(&variable.symbol)?;
            device.refuse_in_recording("reach a variable")?;
            device.between_streams(|| access(address, bytes))
        });
        outcome.map_err(|error| error.during(self.name()))
    }

    fn checked_variable(
        &self,
        device: &Device,
        name: &str,
        element: &'static ElementType,
        writes: bool,
    ) -> Result<Global> {
        let checked = || CHECKED.lock().unwrap_or_else(PoisonError::into_inner);
        let is_sought = |known: &&Checked| {
            std::ptr::eq(known.kernel.definition, self.definition)
                && (known.element, known.is_written) == (element, writes)
                && known.global.name == name
                && known.kernel.instance == self.instance
        };
        if let Some(known) = checked().iter().find(is_sought) {
            return Ok(known.global.clone());
        }

        let mut source = super::source(*self, &[signature::TEMPLATES]);
        let all = globals::expose(&mut source.program.source);
        let variable = all.iter().find(|variable| variable.name == name).ok_or_else(|| {
            let names: Vec<_> = all.iter().map(|variable| &variable.name).collect();
            make_error!(
                Argument,
                "the source has no `__device__` or `__constant__` variable `{name}`; it has {names:?}"
            )
        })?;
        signature::push_variable_check(&mut source, name, element, writes);
        let outcome =
            bundle::add(&source.program).and_then(|()| device.check_program(&source.program));
        outcome.map_err(|error| signature::explain_variable(name, element, error))?;
        let global = variable.clone();
        checked().push(Checked { kernel: *self, element, is_written: writes, global });
        Ok(variable.clone())
    }
}
