//! What a compiled kernel can tell of itself.

use super::Kernel;
use crate::device::{Device, Function, Launch, Resources, Route};
use crate::error::{Result, bail};
use crate::kernel::call::hardware;
use crate::kernel::walk::Hardware;

const WARP: u32 = 32;

impl Kernel {
    /// The PTX that NVRTC makes for an architecture such as `"sm_90"`. No GPU is needed.
    pub fn ptx(&self, architecture: &str) -> Result<String> {
        let image = self.image_for(&architecture.replace("sm_", "compute_"), Hardware::TYPICAL)?;
        Ok(String::from_utf8_lossy(&image).trim_end_matches('\0').to_owned())
    }

    /// The way by which the kernel is compiled for `device`.
    ///
    /// A CPU device tries its shim, and then PTX. `#[option = "--cpu-route=ptx"]` or
    /// `KERNELSMITH_CPU_ROUTE=ptx` forces that, and `shim` the other.
    pub fn route(&self, device: &Device) -> Result<Route> {
        Ok(self.function(device)?.route().0)
    }

    /// A sentence for each check that `device` usually makes and cannot make of this kernel, and for
    /// any branch that differs from a GPU's. A checked device also prints them as it compiles.
    pub fn lost_checks(&self, device: &Device) -> Result<Vec<String>> {
        Ok(self.function(device)?.route().1.into_iter().map(String::from).collect())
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

    pub(crate) fn function(&self, device: &Device) -> Result<&'static dyn Function> {
        Ok(&*self.compiled(device, &self.usual_variant(hardware(device)))?.function)
    }
}
