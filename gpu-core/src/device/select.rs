//! Opens devices, and reads the variables that steer them.

use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};

use super::cpu::{self, Cpu, Mode};
use super::cuda::Cuda;
use super::{Class, Device, Properties};
use crate::error::{Result, bail};

impl Device {
    /// The device that `KERNELSMITH_DEVICE` names, or else the first GPU, or else the CPU.
    ///
    /// When it falls back to the CPU it says why on standard error, once. A device that the
    /// variable asks for is never replaced by another.
    pub fn auto() -> Result<Self> {
        static FOUND: OnceLock<Option<Device>> = OnceLock::new();
        if let Some(name) = setting("KERNELSMITH_DEVICE").filter(|name| name != "auto") {
            return name.parse().map_err(|error: crate::Error| error.during("KERNELSMITH_DEVICE"));
        }
        let gpu = FOUND.get_or_init(|| {
            let explain = |error: &_| {
                let advice = "Set KERNELSMITH_DEVICE=cpu to choose it and silence this note.";
                eprintln!("kernelsmith: running on the CPU, because {error}\n{advice}");
            };
            Self::cuda(0).inspect_err(explain).ok()
        });
        gpu.clone().map_or_else(Self::cpu, Ok)
    }

    /// The device for memory that another library keeps on the host: the CPU, or the checked or
    /// the strict device if `KERNELSMITH_DEVICE` names that.
    pub fn host() -> Result<Self> {
        let named =
            setting("KERNELSMITH_DEVICE").filter(|name| name == "checked" || name == "strict");
        named.map_or_else(Self::cpu, |name| name.parse())
    }

    /// The GPU with this number, counted from 0.
    pub fn cuda(ordinal: usize) -> Result<Self> {
        static OPEN: Mutex<Vec<(usize, Device)>> = Mutex::new(Vec::new());
        let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, device)) = open.iter().find(|(number, _)| *number == ordinal) {
            return Ok(device.clone());
        }
        let (backend, properties) = Cuda::open(ordinal)?;
        let device = Self::open(properties, Box::new(backend));
        open.push((ordinal, device.clone()));
        Ok(device)
    }

    /// Every GPU in order, or the CPU if there is none. `KERNELSMITH_DEVICE` narrows it to one.
    pub fn all() -> Result<Vec<Self>> {
        let is_chosen = setting("KERNELSMITH_DEVICE").is_some_and(|name| name != "auto");
        match Self::auto()? {
            first if is_chosen || !first.is_gpu() => Ok(vec![first]),
            _ => (0..Cuda::count()?).map(Self::cuda).collect(),
        }
    }

    /// The CPU, which runs the same CUDA C through the host's C++ compiler.
    pub fn cpu() -> Result<Self> {
        static CPU: LazyLock<Device> = LazyLock::new(|| Device::open_host(Mode::Plain, "CPU"));
        Ok(CPU.clone())
    }

    /// The CPU with every access checked, which finds overruns and races with no GPU.
    pub fn checked() -> Result<Self> {
        static CHECKED: LazyLock<Device> =
            LazyLock::new(|| Device::open_host(Mode::Checked, "checked CPU"));
        Ok(CHECKED.clone())
    }

    /// As [`Self::checked`], and it reports all that CUDA's memory model calls a race, harmless or not.
    pub fn strict() -> Result<Self> {
        static STRICT: LazyLock<Device> =
            LazyLock::new(|| Device::open_host(Mode::Strict, "strict CPU"));
        Ok(STRICT.clone())
    }

    fn open_host(mode: Mode, name: &str) -> Self {
        // A checker pools nothing, so that each array has exact bounds and starts unwritten.
        let (class, pool_bytes) =
            if mode == Mode::Plain { (Class::Cpu, 1 << 30) } else { (Class::Checked, 0) };
        let properties = Properties {
            class,
            name: name.into(),
            multiprocessors: Cpu::workers(),
            threads_per_multiprocessor: 1,
            max_shared_bytes: cpu::MAX_SHARED_BYTES,
            pool_bytes,
        };
        Self::open(properties, Box::new(Cpu::new(mode)))
    }
}

/// Opens `cuda`, `cuda:1`, `cpu`, `checked` or `strict`.
impl std::str::FromStr for Device {
    type Err = crate::Error;

    fn from_str(name: &str) -> Result<Self> {
        match name.trim().to_ascii_lowercase().as_str() {
            "cpu" => Self::cpu(),
            "checked" => Self::checked(),
            "strict" => Self::strict(),
            "cuda" => Self::cuda(0),
            other => match other.strip_prefix("cuda:").and_then(|number| number.parse().ok()) {
                Some(ordinal) => Self::cuda(ordinal),
                None => {
                    bail!(
                        Argument,
                        "`{name}` is not a device; use cuda, cuda:1, cpu, checked or strict"
                    )
                }
            },
        }
    }
}

/// The value of an environment variable, unless it is unset or empty.
pub(super) fn setting(name: &str) -> Option<String> {
    let value = std::env::var_os(name)?;
    (!value.is_empty()).then(|| value.to_string_lossy().into_owned())
}

/// Whether a variable is set to anything but `0`.
pub(super) fn switch(name: &str) -> bool {
    setting(name).is_some_and(|value| value != "0")
}

/// Whether each launch waits for its kernel, so that a fault is blamed on the right one.
pub(super) fn launches_wait() -> bool {
    static WAIT: LazyLock<bool> = LazyLock::new(|| switch("KERNELSMITH_SYNCHRONOUS"));
    *WAIT
}
