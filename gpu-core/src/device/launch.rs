//! The size of a launch, and the limits that a device sets on it.

use super::{Device, State};
use crate::error::{Result, bail};
use crate::layout::Shape;

/// The size of a grid or a block: a `u32`, or an array of two or three.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not the size of a grid or a block",
    label = "expected a `u32`, or an array of two or three"
)]
pub trait Extent: sealed::Extent {}

mod sealed {
    pub trait Extent {
        fn xyz(self) -> [u32; 3];
    }
}

impl Extent for u32 {}
impl sealed::Extent for u32 {
    fn xyz(self) -> [u32; 3] {
        [self, 1, 1]
    }
}

impl Extent for [u32; 2] {}
impl sealed::Extent for [u32; 2] {
    fn xyz(self) -> [u32; 3] {
        [self[0], self[1], 1]
    }
}

impl Extent for [u32; 3] {}
impl sealed::Extent for [u32; 3] {
    fn xyz(self) -> [u32; 3] {
        self
    }
}

/// How a raw kernel is launched: what CUDA C writes between `<<<` and `>>>`.
///
/// ```
/// # use kernelsmith_core::Launch;
/// let (width, height) = (1920u32, 1080u32);
/// let tiles = Launch::new([width.div_ceil(16), height.div_ceil(16)], [16, 16]).shared_bytes(1024);
/// assert_eq!(tiles.grid(), [120, 68, 1]);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Launch {
    pub(crate) grid: [u32; 3],
    pub(crate) block: [u32; 3],
    pub(crate) shared_bytes: usize,
    pub(crate) cooperative: bool,
    /// The blocks along x that make a cluster.
    pub(crate) cluster: u8,
    device: Option<Chosen>,
}

/// A [`Device`] that can be copied.
#[derive(Clone, Copy)]
struct Chosen(&'static State);

impl std::fmt::Debug for Chosen {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        Device(self.0).fmt(formatter)
    }
}

impl Launch {
    const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];
    const MAX_BLOCK: [u32; 3] = [1024, 1024, 64];
    const MAX_THREADS: u32 = 1024;

    /// A grid of `grid` blocks, each of `block` threads.
    pub fn new(grid: impl Extent, block: impl Extent) -> Self {
        Self {
            grid: grid.xyz(),
            block: block.xyz(),
            shared_bytes: 0,
            cooperative: false,
            cluster: 1,
            device: None,
        }
    }

    /// The fewest blocks of `block` threads that give each of `count` items a thread.
    ///
    /// `count` is a length, or a list of them with x first. There is always a block, so the kernel
    /// must test its index.
    ///
    /// ```
    /// # use kernelsmith_core::Launch;
    /// assert_eq!(Launch::covering(1000, 256).grid(), [4, 1, 1]);
    /// assert_eq!(Launch::covering([1920, 1080], [16, 16]).grid(), [120, 68, 1]);
    /// ```
    pub fn covering(count: impl Shape, block: impl Extent) -> Self {
        let (block, mut counts) = (block.xyz(), [1usize; 3]);
        for (axis, &length) in count.extents().iter().enumerate() {
            counts[axis.min(2)] = counts[axis.min(2)].saturating_mul(length);
        }
        // The launch refuses an empty block, and a grid that is too large.
        let blocks = |axis: usize| counts[axis].div_ceil(block[axis].max(1) as usize).max(1);
        Self::new([0, 1, 2].map(|axis| u32::try_from(blocks(axis)).unwrap_or(u32::MAX)), block)
    }

    /// Sets the size of the kernel's `extern __shared__` array.
    #[must_use]
    pub fn shared_bytes(self, bytes: usize) -> Self {
        Self { shared_bytes: bytes, ..self }
    }

    /// Runs all blocks at once, so that the kernel may call `this_grid().sync()`.
    ///
    /// A grid that the device cannot hold at once is an `Err`.
    #[must_use]
    pub fn cooperative(self) -> Self {
        Self { cooperative: true, ..self }
    }

    /// Groups the blocks in clusters, which a GPU has from Hopper on.
    pub(crate) fn clusters_of(self, blocks: u8) -> Self {
        Self { cluster: blocks, ..self }
    }

    /// Names the device, for a kernel that has no array among its arguments.
    #[must_use]
    pub fn on(self, device: &Device) -> Self {
        Self { device: Some(Chosen(device.0)), ..self }
    }

    /// The number of blocks along x, y and z.
    pub fn grid(&self) -> [u32; 3] {
        self.grid
    }

    /// The number of threads of a block along x, y and z.
    pub fn block(&self) -> [u32; 3] {
        self.block
    }

    pub(crate) fn device(&self) -> Option<Device> {
        self.device.map(|chosen| Device(chosen.0))
    }

    /// Checks the grid and the block against the limits that all CUDA devices share.
    #[inline]
    pub(crate) fn validate(&self) -> Result<()> {
        for (what, size, limit) in
            [("grid", self.grid, Self::MAX_GRID), ("block", self.block, Self::MAX_BLOCK)]
        {
            if size.contains(&0) {
                bail!(Launch, "the {what} {size:?} is empty; every size must be at least 1");
            }
            if size.iter().zip(limit).any(|(&size, limit)| size > limit) {
                bail!(Launch, "the {what} {size:?} exceeds the limit of {limit:?}");
            }
        }
        let threads: u32 = self.block.iter().product();
        if threads > Self::MAX_THREADS {
            bail!(
                Launch,
                "the block {:?} has {threads} threads, and the limit is {}",
                self.block,
                Self::MAX_THREADS
            );
        }
        Ok(())
    }
}
