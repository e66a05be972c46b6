//! What one multiprocessor of each architecture holds, and so how many of a kernel's blocks.

use super::KernelProfile;
use crate::compile::{Program, nvrtc};
use crate::error::{Result, make_error};

const WARP: u32 = 32;
/// Each quarter of a multiprocessor has this many, and gives them to warps in steps.
const REGISTERS: u32 = 16_384;
const REGISTER_STEP: u32 = 256;
const SHARED_STEP: usize = 128;

/// Each architecture's resident warps and blocks, its KiB of shared memory, and the bytes of that
/// which the driver takes from each block.
const CARDS: [(u32, u32, u32, usize, usize); 10] = [
    (70, 64, 32, 96, 0),
    (75, 32, 16, 64, 0),
    (80, 64, 32, 164, 1024),
    (86, 48, 16, 100, 1024),
    (87, 48, 16, 164, 1024),
    (89, 48, 24, 100, 1024),
    (90, 64, 32, 228, 1024),
    (100, 64, 32, 228, 1024),
    (103, 64, 32, 228, 1024),
    (120, 48, 24, 100, 1024),
];

pub(super) struct Card<'a> {
    name: &'a str,
    warps: u32,
    blocks: u32,
    shared_bytes: usize,
    reserved_bytes: usize,
}

impl<'a> Card<'a> {
    pub fn named(name: &'a str) -> Result<Self> {
        let found =
            CARDS.iter().find(|card| name.trim_end_matches(['a', 'f']) == format!("sm_{}", card.0));
        let &(_, warps, blocks, shared, reserved_bytes) = found.ok_or_else(|| {
            let known = CARDS.map(|card| format!("sm_{}", card.0)).join(", ");
            make_error!(Argument, "profile: `{name}` is not one of the architectures {known}")
        })?;
        Ok(Self { name, warps, blocks, shared_bytes: shared << 10, reserved_bytes })
    }

    /// Fills in what the assembler says of the program's entry (0) or one of its siblings.
    pub fn fit(&self, kernel: &mut KernelProfile, program: &Program, index: usize) -> Result<()> {
        let usage = nvrtc::usage(program, self.name, index)?;
        (kernel.registers, kernel.spilled_bytes) = (usage.registers, usage.spilled_bytes);
        kernel.shared_bytes += usage.shared_bytes;
        let warps = kernel.threads.div_ceil(WARP);
        let by_registers =
            REGISTERS / (usage.registers.max(1) * WARP).next_multiple_of(REGISTER_STEP) * 4 / warps;
        let by_memory = self.shared_bytes
            / (kernel.shared_bytes + self.reserved_bytes).max(1).next_multiple_of(SHARED_STEP);
        let blocks = self.blocks.min(self.warps / warps).min(by_registers).min(by_memory as u32);
        kernel.occupancy = f64::from(blocks * warps) / f64::from(self.warps);
        Ok(())
    }
}
