//! Plans for reductions.

use super::{COLUMNS, PROBES, ROWS};
use crate::kernel::walk::{Access, Axis, Hardware, MAX_TRACKS, PACK_BYTES, Space, THREADS};
use crate::kernel::walk::{Usage, Variant, Walk, padded_rank};
use crate::layout::MAX_RANK;

/// The most packs that one thread folds in a row, which bounds the rounding error of a long sum.
const LONGEST_RUN: usize = 1 << 14;
/// A CPU's work is cut into about this many blocks whatever its cores, so the bits do not depend
/// on how many there are.
const SERIAL_BLOCKS: usize = 64;
/// The fewest packs that are worth a block of their own on a CPU.
const SERIAL_PACKS: usize = 1 << 12;
/// Each group of outputs that is split needs a ticket, and a launch has this many.
pub(super) const MOST_SPLIT_GROUPS: usize = 1 << 14;

/// See `reduce.cuh` for the meaning of each size.
#[derive(Clone, Debug, Default)]
pub(crate) struct ReducePlan {
    pub variant: Variant,
    /// How many of the space's axes are reduced. They come first.
    pub reduced_rank: usize,
    pub outputs: usize,
    pub length: usize,
    pub lanes: usize,
    pub slots: usize,
    pub rounds: usize,
    /// The packs of columns that one thread takes.
    pub sweep: usize,
    pub groups: usize,
    pub splits: usize,
    pub span: usize,
    /// The track whose rows start off a pack boundary, and all others with it.
    pub peeled: Option<usize>,
    /// The track whose order in memory the walk follows.
    lead: usize,
    /// How many outputs lie within one step along the reduced axes.
    run: usize,
}

/// The general variants of [`ROWS`] or [`COLUMNS`].
pub(super) fn general(walk: Walk) -> [Variant; 2] {
    Variant::general(walk, true).map(|variant| match walk == COLUMNS {
        true => {
            Variant { pack_axis: variant.leading_rank, constants: [1, 0, 0, 0, 0, 0], ..variant }
        }
        false => variant,
    })
}

impl ReducePlan {
    /// Rearranges `space`, whose last tracks are the results and not empty, and chooses the variant.
    /// [`divide`](Self::divide) fills in the sizes.
    pub fn new(space: &mut Space, hardware: Hardware) -> Self {
        let lead = space.largest(Usage::Read).unwrap_or(0);
        space.arrange(lead);
        let reduced_rank = space.axes().iter().filter(|axis| axis.reduced).count();
        let (reduced, kept) = space.axes().split_at(reduced_rank);
        let count = |axes: &[Axis]| axes.iter().map(|axis| axis.extent).product();
        let first_kept = padded_rank(reduced.len());
        let variant = Variant {
            wide: space.is_wide(),
            leading_rank: first_kept as u8,
            rank: (first_kept + padded_rank(kept.len())) as u8,
            threads: if hardware.is_serial() { 1 } else { THREADS as u16 },
            ..Variant::default()
        };
        let mut plan = Self {
            variant,
            reduced_rank,
            outputs: count(kept),
            length: count(reduced),
            lanes: 1,
            slots: 1,
            rounds: 1,
            sweep: 1,
            lead,
            ..Self::default()
        };

        let pace = |axis: Option<&Axis>| axis.map_or(usize::MAX, |axis| axis.pace(lead));
        // Reduced runs shorter than a cache line do not feed a warp, but their neighbours do.
        let short_runs = reduced.len() > 1 && reduced[0].extent * space.tracks[lead].size < 64;
        let step = pace(reduced.get(usize::from(short_runs)));
        if pace(kept.first()) < step {
            let within_a_step = kept.iter().filter(|axis| axis.pace(lead) < step);
            plan.run = within_a_step.map(|axis| axis.extent).product();
            plan.choose_columns(space, hardware);
        } else {
            plan.choose_rows(space);
        }
        plan
    }

    /// Shares the work among the threads that `hardware` runs of the compiled variant at once.
    pub fn divide(&mut self, space: &Space, hardware: Hardware) {
        if self.variant.walk == ROWS {
            self.divide_rows(space, hardware);
        } else if self.variant.walk == COLUMNS {
            self.divide_columns(hardware);
        }
    }

    /// Changes to a general variant, before the work is divided.
    pub fn generalise(&mut self, space: &Space) -> &Variant {
        self.variant = Variant::first_fit(general(self.variant.walk), space, self.reduced_rank);
        (self.peeled, self.sweep) = (None, 1);
        &self.variant
    }

    /// The values that one probe writes.
    pub const PROBE_VALUES: usize = 11;

    /// A plan that samples this one's elements, `span` apart. One variant serves every layout.
    pub fn probes(&self) -> Self {
        let variant = Variant {
            walk: PROBES,
            wide: true,
            leading_rank: MAX_RANK as u8,
            rank: 2 * MAX_RANK as u8,
            width: 1,
            unroll: 1,
            threads: 1,
            access: [Access::Strided; MAX_TRACKS],
            ..Variant::default()
        };
        let elements = self.outputs * self.length;
        let groups = elements.min(256);
        Self { variant, groups, splits: 1, span: elements / groups.max(1), ..self.clone() }
    }

    /// How many states the kernel leaves in scratch memory.
    pub fn states(&self) -> usize {
        match self.variant.walk {
            walk if walk == PROBES => self.groups * Self::PROBE_VALUES,
            _ if self.splits > 1 => self.splits * self.outputs,
            _ => 0,
        }
    }

    pub fn blocks(&self) -> usize {
        self.groups * self.splits
    }

    /// Packs follow the reduced axis, and an output's lanes are neighbours.
    fn choose_rows(&mut self, space: &Space) {
        let (lead, inputs) = (self.lead, space.having(Usage::Read));
        let width = space.widest_pack(inputs.clone());
        let inner = space.axes()[..self.reduced_rank].first();
        for track in inputs.clone() {
            // With nothing to reduce, the only coordinate along the pack axis is 0.
            self.variant.access[track] =
                inner.map_or(Access::Strided, |_| space.access(track, 0, width, 0));
        }
        let strided = |plan: &Self, track: usize| !plan.variant.access[track].is_one_access();
        if self.reduced_rank == 1 && self.length >= 16 * width && strided(self, lead) {
            // Rows that start off a boundary still have whole packs in the middle.
            let in_step = |track: usize| {
                let apart =
                    |axis: &Axis| (axis.strides[track] - axis.strides[lead]) % width as isize;
                space.axes[0].strides[track] == 1
                    && space.tracks[track].phase(width) == space.tracks[lead].phase(width)
                    && space.axes().iter().all(|axis| apart(axis) == 0)
            };
            if inputs
                .clone()
                .all(|track| in_step(track) || self.variant.access[track] == Access::Broadcast)
            {
                inputs
                    .clone()
                    .filter(|&track| in_step(track))
                    .for_each(|track| self.variant.access[track] = Access::Packed);
                self.peeled = Some(lead);
            }
        }
        let runs_split_packs = self.reduced_rank > 1 && !space.axes[0].extent.is_multiple_of(width);
        let packed = !runs_split_packs && !inputs.clone().any(|track| strided(self, track));
        self.choose_packs(space, ROWS, packed.then_some(width));
        space.having(Usage::Written).for_each(|track| self.variant.access[track] = Access::Strided);
    }

    fn divide_rows(&mut self, space: &Space, hardware: Hardware) {
        let width = self.variant.width as usize;
        let (packs, bytes) = (self.length / width, self.length * space.tracks[self.lead].size);
        let parts = self.parts(hardware, packs, self.outputs);
        let threads = self.variant.threads as usize;
        // Up to a warp shares a row even when outputs abound, so that its accesses are adjacent.
        // Each lane keeps 32 bytes or more to read.
        let adjacent = (bytes / (2 * PACK_BYTES)).min(32);
        self.lanes = parts.max(adjacent).next_power_of_two().min(threads);
        self.slots = threads / self.lanes;
        self.groups = self.outputs.div_ceil(self.slots);
        self.split(hardware, parts, packs, width);
        if self.splits == 1 {
            self.rounds = match hardware {
                Hardware::Serial => (SERIAL_PACKS / packs.max(1)).clamp(1, self.groups),
                Hardware::Parallel { threads: resident } if bytes < self.lanes * 2 * PACK_BYTES => {
                    (self.groups * threads / (8 * resident)).clamp(1, 4)
                }
                Hardware::Parallel { .. } => 1,
            };
            self.groups = self.groups.div_ceil(self.rounds);
        }
    }

    /// Packs follow the fastest kept axis, and neighbouring threads have neighbouring outputs.
    fn choose_columns(&mut self, space: &Space, hardware: Hardware) {
        let along = self.reduced_rank;
        let width = space.widest_pack(space.having(Usage::Read));
        for track in space.memory() {
            self.variant.access[track] = space.access(track, along, width, 0);
        }
        let strided = |track: usize| !self.variant.access[track].is_one_access();
        let packed = space.axes[along].extent.is_multiple_of(width)
            && !space.having(Usage::Read).any(strided);
        self.choose_packs(space, COLUMNS, packed.then_some(width));
        for result in space.having(Usage::Written) {
            if !space.tracks[result].size.is_power_of_two() {
                self.variant.access[result] = Access::Strided;
            }
        }
        if hardware.is_serial() {
            self.sweep = 1024 / usize::from(self.variant.width);
        }
        self.variant.constants[0] = self.sweep as u32;
        self.variant.pack_axis = self.variant.leading_rank;
    }

    fn divide_columns(&mut self, hardware: Hardware) {
        let width = self.variant.width as usize;
        let (packs, run) = (self.outputs / width, self.run / width);
        if hardware.is_serial() {
            (self.lanes, self.slots, self.groups) = (1, 1, packs.div_ceil(self.sweep));
            let work = self.length * packs / SERIAL_PACKS;
            let parts = (work.min(SERIAL_BLOCKS) / self.groups)
                .min(self.length / 64)
                .max(self.length / LONGEST_RUN);
            return self.split(hardware, parts, self.length, 1);
        }

        let threads = self.variant.threads as usize;
        let parts = self.parts(hardware, self.length, packs);
        let mut narrowest = if run <= 64 { run } else { 32 };
        // The last block gathers all splits alone, so few columns get more lanes and fewer splits.
        while narrowest * width > 32 && parts > 16 * (threads / narrowest).pow(2) {
            narrowest = narrowest.div_ceil(2);
        }
        let lanes = parts.min(threads / narrowest);
        self.slots = (threads / lanes / narrowest * narrowest).min(packs);
        self.lanes = (threads / self.slots).min(self.length).max(1);
        self.groups = packs.div_ceil(self.slots);
        self.split(hardware, parts, self.length, 1);
    }

    fn choose_packs(&mut self, space: &Space, walk: Walk, width: Option<usize>) {
        if width.is_none() {
            space.memory().for_each(|track| self.variant.access[track] = Access::Strided);
            self.peeled = None;
        }
        let width = width.unwrap_or(1);
        let bytes: usize =
            space.having(Usage::Read).map(|track| space.tracks[track].size * width).sum();
        let unroll = (4 * PACK_BYTES / bytes.max(1)).clamp(2, 8).min(32 / width);
        (self.variant.walk, self.variant.width, self.variant.unroll) =
            (walk, width as u8, 1 << unroll.ilog2());
    }

    /// How many threads should share each of `columns` runs of `packs`, to keep the device busy.
    fn parts(&self, hardware: Hardware, packs: usize, columns: usize) -> usize {
        let waves = if self.variant.walk == ROWS || self.variant.width == 1 { 16 } else { 4 };
        let unroll = self.variant.unroll as usize;
        let (busy, least) = match hardware {
            // Several waves of blocks, so that the last, partial one matters little; but once the
            // card is full, a few passes for each thread matter more.
            Hardware::Parallel { threads } => {
                (waves * threads, (packs * columns / threads).clamp(unroll, 4 * unroll))
            }
            Hardware::Serial => (SERIAL_BLOCKS, SERIAL_PACKS),
        };
        packs.div_ceil((packs * columns).div_ceil(busy).clamp(least, LONGEST_RUN)).max(1)
    }

    /// Cuts `packs` packs of `width` reduced elements among blocks, if one block's lanes are too few.
    fn split(&mut self, hardware: Hardware, parts: usize, packs: usize, width: usize) {
        let pass = self.lanes * self.variant.unroll as usize;
        let passes = packs.div_ceil(pass).max(1);
        // Handing states over costs about as much as four passes.
        let worthwhile = passes > 4 && self.groups <= MOST_SPLIT_GROUPS;
        let wanted = if worthwhile { (parts / self.lanes).max(1) } else { 1 };
        // One block gathers the splits, which must take far less time than making them.
        let gatherable = (32 * self.lanes).max((packs.isqrt() / 2).min(2048));
        let splits = if hardware.is_serial() { wanted } else { wanted.min(gatherable) };
        let mut passes_each = passes.div_ceil(splits);
        if let Hardware::Parallel { threads } = hardware {
            // Blocks take equally long, so they should come in full waves, and in as few as do that.
            let resident = (threads / THREADS).max(1);
            let fitting = |waves: usize| waves * resident / self.groups;
            let is_full = |&waves: &usize| 8 * fitting(waves) * self.groups >= 7 * waves * resident;
            let waves = (1..8).find(is_full).unwrap_or(8);
            passes_each = passes_each.max(passes.div_ceil(fitting(waves).max(1)));
        }
        self.splits = passes.div_ceil(passes_each);
        self.span = passes_each * pass * width;
    }
}
