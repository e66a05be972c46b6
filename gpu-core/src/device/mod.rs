//! Devices and their memory.

mod alarms;
mod backend;
mod cpu;
mod cuda;
mod inventory;
mod launch;
mod memory;
mod product;
mod select;
mod streams;
mod texture;
mod timing;

use std::ffi::c_void;
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;

pub(crate) use alarms::{Alarms, Cause, Flow, Taint, peek};
pub(crate) use backend::{Backend, Function, Operand, Operands};
pub use backend::{Resources, Route};
pub use cpu::profile::{KernelProfile, LineProfile, Profile};
pub use cuda::foreign::hold_back_foreign_work;
#[cfg(feature = "opengl")]
pub(crate) use cuda::graphics::Registration;
pub(crate) use cuda::interop;
pub use inventory::describe_tools;
pub use launch::{Extent, Launch};
pub(crate) use memory::buffer::Buffer;
pub(crate) use memory::host::HostMemory;
pub(crate) use memory::mapped::Mapped;
pub use memory::pool::Memory;
pub(crate) use product::{Matrix, Product};
pub use streams::event::Event;
pub use streams::graph::Graph;
pub(crate) use streams::history::Access;
pub use streams::stream::Stream;
pub(crate) use texture::Form as TextureForm;
pub use texture::{Edge, RawTexture, Sampling};
pub use timing::{Timer, Timing};

use crate::compile::Program;
use crate::error::Result;

/// A place where arrays live and kernels run: a GPU, the CPU, or the checked CPU.
///
/// Opening the same device twice gives equal handles, and a clone is as cheap as a reference. Work
/// on one device runs in the order in which it was submitted, from whichever thread, unless it is
/// given to a [`Stream`].
///
/// ```
/// # use kernelsmith_core as kernelsmith;
/// let device = kernelsmith::Device::auto()?;
/// println!("running on {device}");
/// # kernelsmith::Result::<()>::Ok(())
/// ```
#[derive(Clone)]
pub struct Device(&'static State);

/// An open device. It lasts as long as the process, so the launch path counts no references to it.
struct State {
    properties: Properties,
    backend: Box<dyn Backend>,
    pool: memory::pool::Pool,
    timelines: streams::timeline::Timelines,
    /// See [`Device::turn`].
    turn: Mutex<()>,
    /// See [`Device::note_new_module`].
    new_modules: AtomicUsize,
    mapped: memory::mapped::Slots,
    retired_pages: alarms::Retired,
}

/// Which of the three kinds a device is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Cuda { ordinal: usize, capability: (u32, u32) },
    Cpu,
    Checked,
}

/// What planning and messages need to know of a device.
pub(crate) struct Properties {
    pub class: Class,
    pub name: String,
    pub multiprocessors: u32,
    pub threads_per_multiprocessor: u32,
    pub max_shared_bytes: usize,
    /// How much freed memory the pool may hold on to.
    pub pool_bytes: usize,
}

impl Device {
    fn open(properties: Properties, backend: Box<dyn Backend>) -> Self {
        Self(Box::leak(Box::new(State {
            pool: memory::pool::Pool::new(properties.pool_bytes),
            timelines: streams::timeline::Timelines::new(backend.streams()),
            turn: Mutex::default(),
            new_modules: AtomicUsize::default(),
            mapped: memory::mapped::Slots::default(),
            retired_pages: alarms::Retired::default(),
            properties,
            backend,
        })))
    }

    /// Waits until all work on all the device's streams has ended, and reports what went wrong in it.
    ///
    /// It tells of the index errors in this thread's launches that no read-back here has reported.
    pub fn synchronize(&self) -> Result<()> {
        self.refuse_in_recording("wait for the device")?;
        self.finish()?;
        alarms::report_to_thread(self)
    }

    /// The GPU's model, such as `NVIDIA H100 80GB HBM3`, or `CPU`, `checked CPU` or `strict CPU`.
    pub fn name(&self) -> &str {
        &self.properties().name
    }

    /// Whether this is a CUDA device.
    pub fn is_gpu(&self) -> bool {
        self.compute_capability().is_some()
    }

    /// The number of a GPU, as [`Self::cuda`] takes it.
    pub fn ordinal(&self) -> Option<usize> {
        if let Class::Cuda { ordinal, .. } = self.properties().class { Some(ordinal) } else { None }
    }

    /// A GPU's major and minor compute capability.
    pub fn compute_capability(&self) -> Option<(u32, u32)> {
        match self.properties().class {
            Class::Cuda { capability, .. } => Some(capability),
            _ => None,
        }
    }

    /// The number of a GPU's multiprocessors, or of the CPU's cores.
    pub fn multiprocessors(&self) -> u32 {
        self.properties().multiprocessors
    }

    /// The most shared memory that one block can have, static and dynamic together.
    pub fn max_shared_bytes(&self) -> usize {
        self.properties().max_shared_bytes
    }

    pub(crate) fn properties(&self) -> &'static Properties {
        &self.0.properties
    }

    pub(crate) fn backend(&self) -> &'static dyn Backend {
        &*self.0.backend
    }

    fn streams(&self) -> Option<&'static dyn backend::Streams> {
        self.backend().streams()
    }

    /// Compiles and loads a kernel.
    pub(crate) fn load(&self, program: &Program) -> Result<Box<dyn Function>> {
        let _span = tracing::info_span!("compile", kernel = program.name, device = %self).entered();
        let function = self.with_room(|| self.backend().load(program))?;
        if let Some(architecture) =
            select::setting("KERNELSMITH_ALSO_COMPILE").filter(|_| !self.is_gpu())
        {
            crate::compile::nvrtc::compile(program, &architecture)?;
        }
        Ok(function)
    }

    /// Tells whether a program compiles.
    pub(crate) fn check_program(&self, program: &Program) -> Result<()> {
        match self.gpu() {
            Some(gpu) => gpu.check_program(program),
            None => self.load(program).map(drop),
        }
    }

    /// Hands the backend a kernel that was loaded on this device. See [`Self::submit`].
    ///
    /// # Safety
    /// As for [`Function::launch`].
    pub(crate) unsafe fn launch(
        &self,
        name: &'static str,
        function: &dyn Function,
        launch: &Launch,
        parameters: &[*const c_void],
        operands: &Operands<'_>,
    ) -> Result<()> {
        let (grid, block) = (&launch.grid, &launch.block);
        let _span =
            tracing::trace_span!("launch", kernel = name, device = %self, ?grid, ?block).entered();
        // SAFETY: the caller's promise.
        let start = || unsafe { function.launch(launch, parameters, operands) };
        // A GPU finds room for the threads' stacks before any runs. The CPU may fail halfway.
        if self.is_gpu() { self.with_room(start) } else { start() }?;
        if select::launches_wait() { self.blame(name) } else { Ok(()) }
    }

    /// Waits for the kernel that was just queued, and remembers its name if it faults.
    #[cold]
    fn blame(&self, kernel: &'static str) -> Result<()> {
        let outcome = self.backend().synchronize();
        if let (Err(_), Some(gpu)) = (&outcome, self.gpu()) {
            gpu.blame(kernel)?;
        }
        outcome
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Device {}

impl std::hash::Hash for Device {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

/// Prints the spelling that `KERNELSMITH_DEVICE` takes: `cuda:0`, `cpu`, `checked` or `strict`.
impl std::fmt::Display for Device {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.properties().class {
            Class::Cuda { ordinal, .. } => formatter.pad(&format!("cuda:{ordinal}")),
            Class::Cpu => formatter.pad("cpu"),
            Class::Checked => formatter.pad(self.name().trim_end_matches(" CPU")),
        }
    }
}

impl std::fmt::Debug for Device {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{self} ({})", self.name())
    }
}
