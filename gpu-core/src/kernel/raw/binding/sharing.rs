//! Lets the kernels that bind one source share its `__device__` and `__constant__` variables.
//!
//! Which kernels, and which instances of a template, a program will use is known only as it calls
//! them. So each newcomer has the source compiled again, with all those before it, and the
//! variables move over to the new module. After that a launch costs one uncontended lock.

use std::ffi::c_void;
use std::sync::{Mutex, PoisonError, RwLock, RwLockReadGuard};

use super::{signature, source, user_text};
use crate::compile::cache::Key;
use crate::device::{Device, Function, Launch, Operands, Resources, Route};
use crate::error::Result;
use crate::kernel::Kernel;
use crate::kernel::raw::globals::{self, Global};

/// A larger variable is moved whether or not it has changed.
const SMALL_BYTES: usize = 4096;

/// Held for writing while any variables move, so that a copy to or from the host is not lost.
static MOVING: RwLock<()> = RwLock::new(());

/// Keeps all variables where they are, for as long as the result lives.
pub(crate) fn hold_variables() -> RwLockReadGuard<'static, ()> {
    MOVING.read().unwrap_or_else(PoisonError::into_inner)
}

/// Compiles and loads a kernel that binds existing source.
pub(crate) fn load(kernel: Kernel, device: &Device) -> Result<Box<dyn Function>> {
    let function = match family(kernel) {
        Some((key, variables)) => Family::of(key, device, variables).join(kernel),
        None => device.load(&source(kernel, &[]).program),
    };
    function.map_err(|error| signature::explain(kernel, error))
}

/// Adds to the bundle one module with this kernel and all those so far that share its variables.
pub(super) fn add_to_bundle(kernel: Kernel) -> Result<()> {
    static MEMBERS: Mutex<Vec<(Key, Kernel)>> = Mutex::new(Vec::new());
    let Some((key, _)) = family(kernel) else { return Ok(()) };
    let mut members = MEMBERS.lock().unwrap_or_else(PoisonError::into_inner);
    let siblings: Vec<_> = members.iter().filter(|it| it.0 == key).map(|it| it.1).collect();
    kernel.add_program(&source(kernel, &siblings).program)?;
    members.push((key, kernel));
    Ok(())
}

/// What names the kernel's source, and the variables in it, if it has any to share.
fn family(kernel: Kernel) -> Option<(Key, Vec<Global>)> {
    let mut text = user_text(kernel);
    let mut variables = globals::expose(&mut text.source);
    variables.retain(|variable| !variable.is_const);
    let key = || Key::new(&[text.source.as_bytes(), text.options.join("\n").as_bytes()]);
    (!variables.is_empty()).then(|| (key(), variables))
}

/// The kernels of one source on one device.
struct Family {
    key: Key,
    device: Device,
    variables: Vec<Global>,
    members: Mutex<Vec<Kernel>>,
    newest: RwLock<Generation>,
}

/// One loaded module.
#[derive(Default)]
struct Generation {
    /// One for each member. They are never freed: queued work may still run them.
    functions: Vec<&'static dyn Function>,
    /// What each variable held at first, if it is small.
    first_values: Vec<Option<Vec<u8>>>,
}

impl Family {
    fn of(key: Key, device: &Device, variables: Vec<Global>) -> &'static Self {
        static ALL: Mutex<Vec<&Family>> = Mutex::new(Vec::new());
        let mut all = ALL.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(family) = all.iter().find(|it| it.key == key && it.device == *device) {
            return family;
        }
        let (device, (members, newest)) = (device.clone(), Default::default());
        let family = Box::leak(Box::new(Self { key, device, variables, members, newest }));
        all.push(family);
        family
    }

    fn join(&'static self, kernel: Kernel) -> Result<Box<dyn Function>> {
        let mut members = self.members.lock().unwrap_or_else(PoisonError::into_inner);
        let newcomer = self.device.load(&source(kernel, &members).program)?;
        let siblings = (0..members.len()).map(|index| newcomer.sibling(index));
        let mut functions = siblings.collect::<Result<Vec<_>>>()?;
        let first_values = self.variables.iter().map(|variable| {
            let small = newcomer.global(&variable.symbol).ok().filter(|it| it.1 <= SMALL_BYTES);
            small.map(|(address, bytes)| self.read(address, bytes)).transpose()
        });
        let first_values = first_values.collect::<Result<_>>()?;

        let _moving = MOVING.write().unwrap_or_else(PoisonError::into_inner);
        let mut newest = self.newest.write().unwrap_or_else(PoisonError::into_inner);
        self.move_variables(&newest, &*newcomer)?;
        functions.push(newcomer);
        let functions = functions.into_iter().map(|function| &*Box::leak(function)).collect();
        *newest = Generation { functions, first_values };
        if !members.is_empty() {
            self.device.note_new_module();
        }
        members.push(kernel);
        Ok(Box::new(Member { family: self, index: members.len() - 1 }))
    }

    fn move_variables(&self, from: &Generation, to: &dyn Function) -> Result<()> {
        let Some(old) = from.functions.first() else { return Ok(()) };
        let backend = self.device.backend();
        self.device.finish()?;
        for (Global { symbol, .. }, first_value) in self.variables.iter().zip(&from.first_values) {
            // One that the preprocessor or the optimiser has removed is in neither module.
            let (Ok((source, bytes)), Ok((target, room))) = (old.global(symbol), to.global(symbol))
            else {
                continue;
            };
            let value = self.read(source, bytes.min(room))?;
            // An initialiser may hold an address, which is right only in its own module.
            if first_value.as_ref() != Some(&value) && !to.is_read_only(symbol) {
                // SAFETY: the variable is writable, and has room for the value.
                unsafe { backend.upload(value.as_ptr(), target, value.len()) }?;
            }
        }
        backend.synchronize()
    }

    /// Copies a range that [`Function::global`] gave.
    fn read(&self, address: u64, bytes: usize) -> Result<Vec<u8>> {
        let mut value = vec![0; bytes];
        // SAFETY: both ranges are `bytes` long.
        unsafe { self.device.backend().download(address, value.as_mut_ptr(), bytes) }?;
        Ok(value)
    }
}

/// A kernel of a family, in whichever module is the newest.
struct Member {
    family: &'static Family,
    index: usize,
}

impl Member {
    fn with<R>(&self, action: impl FnOnce(&dyn Function) -> R) -> R {
        let newest = self.family.newest.read().unwrap_or_else(PoisonError::into_inner);
        action(newest.functions[self.index])
    }
}

impl Function for Member {
    unsafe fn launch(
        &self,
        launch: &Launch,
        parameters: &[*const c_void],
        operands: &Operands<'_>,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        self.with(|function| unsafe { function.launch(launch, parameters, operands) })
    }

    fn global(&self, name: &str) -> Result<(u64, usize)> {
        self.with(|function| function.global(name))
    }

    fn is_read_only(&self, name: &str) -> bool {
        self.with(|function| function.is_read_only(name))
    }

    fn route(&self) -> (Route, Vec<&'static str>) {
        self.with(|function| function.route())
    }

    fn resources(&self) -> Result<Resources> {
        self.with(|function| function.resources())
    }

    fn resident_blocks(&self, threads: u32, shared_bytes: usize) -> Result<u32> {
        self.with(|function| function.resident_blocks(threads, shared_bytes))
    }
}
