//! What a compiled kernel can tell of itself, and the variables that it shares with the host.

use std::sync::PoisonError;

use super::definition::Form;
use super::plan::Hardware;
use super::variables::{self, Variable};
use super::{Kernel, raw, sharing, signature};
use crate::compile::bundle;
use crate::device::{Device, Function, Launch, Resources};
use crate::element::{Element, ElementType};
use crate::error::{Result, bail, make_error};

const WARP: u32 = 32;

impl Kernel {
    /// The PTX that NVRTC makes for an architecture such as `"sm_90"`. No GPU is needed.
    pub fn ptx(&self, architecture: &str) -> Result<String> {
        let image = self.image_for(&architecture.replace("sm_", "compute_"), Hardware::TYPICAL)?;
        Ok(String::from_utf8_lossy(&image).trim_end_matches('\0').to_owned())
    }

    /// The registers and the memory that the kernel needs on `device`.
    pub fn resources(&self, device: &Device) -> Result<Resources> {
        self.function(device)?.resources()
    }

    /// How many blocks of `threads`, each with `shared_bytes` of dynamic shared memory, one
    /// multiprocessor holds at once. It is 0 if such a block cannot run.
    pub fn occupancy(&self, device: &Device, threads: u32, shared_bytes: usize) -> Result<u32> {
        let function = self.function(device)?;
        let resources = function.resources()?;
        let shared = resources.shared_bytes.saturating_add(shared_bytes);
        if threads == 0 || threads > resources.max_threads || shared > device.max_shared_bytes() {
            return Ok(0);
        }
        function.resident_blocks(threads, shared_bytes)
    }

    /// The one-dimensional launch that keeps the most threads on `device` at once, with
    /// `shared_bytes` of dynamic shared memory for each block.
    ///
    /// It suits a grid-stride loop, and it is never too large to be [cooperative](Launch::cooperative).
    pub fn full_launch(&self, device: &Device, shared_bytes: usize) -> Result<Launch> {
        let most = self.resources(device)?.max_threads;
        let (mut blocks, mut threads) = (0, 0);
        for size in (WARP..most).step_by(WARP as usize).chain([most]) {
            let count = self.occupancy(device, size, shared_bytes)?;
            if count * size >= blocks * threads {
                (blocks, threads) = (count, size);
            }
        }
        if blocks == 0 {
            bail!(
                Launch,
                "{}: no block can have {shared_bytes} dynamic bytes of shared memory; the limit \
                 is {}, static memory included",
                self.name(),
                device.max_shared_bytes()
            );
        }
        let launch = Launch::new(blocks * device.multiprocessors(), threads);
        Ok(launch.shared_bytes(shared_bytes).on(device))
    }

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

    fn function(&self, device: &Device) -> Result<&'static dyn Function> {
        Ok(&*self.compiled(device, &self.usual_variant(Hardware::of(device)))?.function)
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
        if !matches!(self.definition.form, Form::Raw { .. } | Form::Bound { .. }) {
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
    ) -> Result<Variable> {
        let known = &self.definition.variants.variables;
        let mut known = known.lock().unwrap_or_else(PoisonError::into_inner);
        let found = known.iter().find(|(instance, held, is_written, variable)| {
            let fits = *held == element && *is_written == writes;
            fits && variable.name == name && *instance == self.instance
        });
        if let Some((.., variable)) = found {
            return Ok(variable.clone());
        }

        let mut source = raw::source(*self, &[signature::TEMPLATES]);
        let all = variables::expose(&mut source.program.source);
        let variable = all.iter().find(|variable| variable.name == name).ok_or_else(|| {
            let names: Vec<_> = all.iter().map(|variable| &variable.name).collect();
            make_error!(
                Argument,
                "the source has no `__device__` or `__constant__` variable `{name}`; it has {names:?}"
            )
        })?;
        signature::push_variable_check(&mut source, name, element, writes);
        let checked =
            bundle::add(&source.program).and_then(|()| device.check_program(&source.program));
        checked.map_err(|error| signature::explain_variable(name, element, error))?;
        known.push((self.instance, element, writes, variable.clone()));
        Ok(variable.clone())
    }
}
