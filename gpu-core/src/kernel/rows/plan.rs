//! Plans for row kernels: which threads share a row, and where it waits between the passes.

use super::division::Chip;
use super::{LONG, SHORT};
use crate::kernel::walk::{Access, Axis, PACK_BYTES, Space, Usage, Variant, padded_rank};

/// The names of a variant's constants. `HELD` and `STEADY` have a bit for each track.
pub(super) const CONSTANTS: [&str; 6] = ["LANES", "ACROSS", "PEELED", "BATCH", "HELD", "STEADY"];
const LANES: usize = 0;
const ACROSS: usize = 1;
const PEELED: usize = 2;
const BATCH: usize = 3;
pub(super) const HELD: usize = 4;
pub(super) const STEADY: usize = 5;

pub(super) const WARP: usize = 32;
const SECTOR_BYTES: usize = 32;
const LINE_BYTES: usize = 128;
/// A block that holds several short rows.
pub(super) const SMALL_BLOCK: usize = 128;
/// The registers in which a thread may hold its share of a row.
const MOST_REGISTERS: usize = 32;
/// What a thread should load at once: in bytes, in packs, and in short rows.
const BYTES_IN_FLIGHT: usize = 128;
const USUAL_UNROLL: usize = 8;
const MOST_UNROLL: usize = 16;
const MOST_BATCH: usize = 4;
/// The elements of a long row that a thread takes in one step.
const LONG_ITEMS: usize = 16;
/// A row with fewer packs would have too many loose elements at its ends.
const PEELED_PACKS: usize = 16;
/// The rows that one pack may cover, each of which has a state of its own.
const WIDEST_ACROSS: usize = 4;

/// The tracks that the snippet treats in a special way, a bit for each.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Roles {
    /// The parameters `x: T`.
    pub values: u32,
    /// The parameters `x: &mut T`.
    pub updated: u32,
    pub per_row: u32,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct RowPlan {
    pub variant: Variant,
    /// How many of the space's axes make a row. They come first.
    pub row_rank: usize,
    pub length: usize,
    pub rows: usize,
    /// The track to whose pack boundaries each row is cut, if rows start anywhere.
    pub peeled: Option<usize>,
    /// The bytes of one element of every track that is held.
    pub held_bytes: usize,
}

/// A warp for each row, which reads it again in each pass.
pub(super) fn general() -> [Variant; 2] {
    Variant::general(LONG, true).map(|mut variant| {
        (variant.constants[LANES], variant.constants[BATCH]) = (WARP as u32, 1);
        variant
    })
}

fn set_of(tracks: impl Iterator<Item = usize>) -> u32 {
    tracks.fold(0, |set, track| set | 1 << track)
}

pub(super) fn has(set: u32, track: usize) -> bool {
    set >> track & 1 == 1
}

/// A result with an element for each of the row's, and the axis across the rows along which it is adjacent.
fn written_across(space: &Space, row_rank: usize, roles: Roles) -> Option<(usize, usize)> {
    let track = space.having(Usage::Written).find(|&track| !has(roles.per_row, track))?;
    let is_adjacent = |axis: &Axis| axis.strides[track] == 1 && axis.extent >= 2;
    let axis = (row_rank..space.rank).find(|&axis| is_adjacent(&space.axes[axis]))?;
    Some((track, axis))
}

impl RowPlan {
    /// Rearranges `space`, which is not empty, and plans its walk.
    pub fn new(space: &mut Space, roles: Roles, chip: Chip) -> Self {
        let lead = space.largest(Usage::Read).filter(|&track| space.moves_along(track, true));
        let lead = lead.or_else(|| space.largest(Usage::Written)).unwrap_or(0);
        space.arrange(lead);
        let row_rank = space.axes().iter().filter(|axis| axis.reduced).count();
        let length = space.axes()[..row_rank].iter().map(|axis| axis.extent).product();
        let rows = space.count() / length;
        let leading = padded_rank(row_rank);
        let variant = Variant {
            wide: space.is_wide(),
            leading_rank: leading as u8,
            rank: (leading + padded_rank(space.rank - row_rank)) as u8,
            ..Variant::default()
        };
        let mut plan = Self { variant, row_rank, length, rows, peeled: None, held_bytes: 0 };

        // Stores must fill sectors, while loads can share them through the cache.
        let turned = written_across(space, row_rank, roles);
        if let Some((_, axis)) = turned {
            space.axes[row_rank..=axis].rotate_right(1);
        }
        let lead = turned.map_or(lead, |(track, _)| track);
        let is_across = row_rank < space.rank
            && (row_rank == 0 || space.axes[row_rank].pace(lead) < space.axes[0].pace(lead));
        plan.choose_homes(space, roles, chip);
        if is_across {
            plan.pack_across(space);
        } else {
            plan.pack_along(space, roles, lead, chip);
        }
        if chip.is_serial {
            plan.seat(LONG, 1, 1, 1);
        } else if is_across {
            plan.seat_across(space, lead, chip);
        } else {
            plan.seat_along(space, lead, chip);
        }
        if plan.variant.walk == LONG && !chip.can_hold(&plan) {
            plan.hold_nothing();
        }
        plan
    }

    /// Changes to a general variant.
    pub fn generalise(&mut self, space: &Space) -> &Variant {
        self.variant = Variant::first_fit(general(), space, self.row_rank);
        (self.peeled, self.held_bytes) = (None, 0);
        &self.variant
    }

    /// Makes each pass read its inputs from memory.
    pub fn hold_nothing(&mut self) {
        (self.variant.constants[HELD], self.held_bytes) = (0, 0);
    }

    pub fn lanes(&self) -> usize {
        self.variant.constants[LANES] as usize
    }

    /// The rows that one pack covers.
    fn states(&self) -> usize {
        if self.variant.constants[ACROSS] == 1 { self.variant.width.into() } else { 1 }
    }

    /// The rows that a block takes at once.
    pub fn rows_in_block(&self) -> usize {
        let slots = usize::from(self.variant.threads) / self.lanes();
        slots * self.states() * self.variant.constants[BATCH] as usize
    }

    /// The most whole packs that a row has.
    pub fn packs(&self) -> usize {
        self.length * self.states() / usize::from(self.variant.width)
    }

    /// Decides which inputs are held on the chip. Those that all rows share stay in the caches.
    fn choose_homes(&mut self, space: &Space, roles: Roles, chip: Chip) {
        let values = || (0..space.used).filter(|&track| has(roles.values, track));
        let steady = set_of(values().filter(|&track| !space.moves_along(track, true)));
        let own = values().filter(|&track| self.rows == 1 || space.moves_along(track, false));
        let held = if chip.is_serial { 0 } else { set_of(own) & !steady | roles.updated };
        (self.variant.constants[HELD], self.variant.constants[STEADY]) = (held, steady);
        self.held_bytes = self.held(space).map(|track| space.tracks[track].size).sum();
    }

    fn held(&self, space: &Space) -> impl Iterator<Item = usize> + use<> {
        let held = self.variant.constants[HELD];
        (0..space.used).filter(move |&track| has(held, track))
    }

    /// Packs that cover neighbouring rows.
    fn pack_across(&mut self, space: &Space) {
        let along = self.row_rank;
        let widest = space.widest_pack(space.memory()).min(WIDEST_ACROSS);
        let is_adjacent = |track| space.axes[along].strides[track] == 1;
        let suits = |width: &usize| {
            let is_whole = |track| space.access(track, along, *width, 0) != Access::Shifted;
            space.axes[along].extent.is_multiple_of(*width)
                && space.memory().any(is_adjacent)
                && space.having(Usage::Written).all(is_whole)
        };
        let width = [widest, widest.min(2)].into_iter().find(suits).unwrap_or(1);
        (self.variant.pack_axis, self.variant.constants[ACROSS]) = (self.variant.leading_rank, 1);
        self.set_width(space, width, |track| space.access(track, along, width, 0));
    }

    /// Packs that lie along the row, if its arrays allow them.
    fn pack_along(&mut self, space: &Space, roles: Roles, lead: usize, chip: Chip) {
        let moving = || space.memory().filter(|&track| space.moves_along(track, true));
        let width = space.widest_pack(moving());
        let is_written = |&track: &usize| space.tracks[track].usage == Usage::Written;
        let written = || moving().filter(is_written).filter(|&track| !has(roles.per_row, track));
        // Stores gain most from whole packs, so a written array sets their boundaries.
        let guide = written().next().unwrap_or(lead);
        let row = &space.axes[0];
        let is_aligned =
            row.extent.is_multiple_of(width) && space.access(guide, 0, width, 0) == Access::Packed;
        let is_peeled = !is_aligned
            && !chip.is_serial
            && self.row_rank == 1
            && self.length >= PEELED_PACKS * width * width.max(4) / 4;
        let access = |track| match is_peeled {
            true => space.peeled_access(track, guide, width),
            false => space.access(track, 0, width, 0),
        };
        let is_dense = moving().all(|track| row.strides[track].abs() <= 1)
            && written().all(|track| access(track) == Access::Packed);
        if self.row_rank > 0 && width > 1 && is_dense && (is_aligned || is_peeled) {
            self.peeled = is_peeled.then_some(guide);
            self.variant.constants[PEELED] = is_peeled.into();
            self.set_width(space, width, access);
        } else {
            let is_adjacent = |track: usize| self.row_rank > 0 && row.strides[track] == 1;
            let adjacent = set_of(space.memory().filter(|&track| is_adjacent(track)));
            let access =
                |track| if has(adjacent, track) { Access::Packed } else { Access::Strided };
            self.set_width(space, 1, access);
        }
    }

    fn set_width(&mut self, space: &Space, width: usize, access: impl Fn(usize) -> Access) {
        self.variant.width = width as u8;
        let scalars = (0..space.used).filter(|&track| has(self.variant.constants[STEADY], track));
        scalars.for_each(|track| self.variant.access[track] = Access::Broadcast);
        space.memory().for_each(|track| self.variant.access[track] = access(track));
    }

    /// The packs that a thread should have in flight, and the most that it can hold.
    fn unrolls(&self, space: &Space) -> (usize, usize) {
        let width = usize::from(self.variant.width);
        // A narrow element is computed with in a whole register.
        let registers: usize =
            self.held(space).map(|track| space.tracks[track].size.div_ceil(4)).sum();
        let most = (MOST_REGISTERS / (width * registers.max(1))).clamp(1, MOST_UNROLL);
        (
            (BYTES_IN_FLIGHT / (width * self.held_bytes.max(1))).clamp(1, most.min(USUAL_UNROLL)),
            most,
        )
    }

    fn seat_along(&mut self, space: &Space, lead: usize, chip: Chip) {
        let (width, packs) = (usize::from(self.variant.width), self.packs());
        let (usual, most) = self.unrolls(space);
        // A lone row cannot fill the card, so its time is that of one thread's share.
        let usual = if self.rows == 1 { 1 } else { usual };
        // Each access of a row's lanes covers whole sectors.
        let coalesced = 2 * SECTOR_BYTES / (width * space.tracks[lead].size.max(1));
        let fewest =
            coalesced.min(WARP).min(packs).max(if self.peeled.is_some() { 2 * width } else { 1 });
        let lanes = packs.div_ceil(usual).min(chip.usual_lanes).max(packs.div_ceil(most));
        let lanes = lanes.max(fewest).next_power_of_two();
        if lanes > chip.most_lanes {
            return self.seat_long(chip.long_threads, chip);
        }
        let unroll = packs.div_ceil(lanes);
        let (threads, batch) = match lanes {
            ..=WARP => (SMALL_BLOCK, (usual / unroll).clamp(1, MOST_BATCH)),
            _ => (lanes, 1),
        };
        self.seat(SHORT, threads, lanes, unroll);
        self.variant.constants[BATCH] = batch as u32;
    }

    fn seat_across(&mut self, space: &Space, lead: usize, chip: Chip) {
        let width = usize::from(self.variant.width);
        let (usual, most) = self.unrolls(space);
        // If a result runs along the rows, a warp must cover whole sectors both ways.
        let has_axes = self.row_rank > 0;
        let is_turned = |track: usize| {
            has_axes && space.axes[0].strides[track] == 1 && space.moves_along(track, false)
        };
        let size = space.tracks[lead].size.max(1);
        let neighbours = match () {
            () if space.having(Usage::Written).any(is_turned) => (SECTOR_BYTES / size).min(WARP),
            // A run that starts anywhere wastes part of a sector at each end.
            () if width == 1 => (2 * LINE_BYTES / size).min(2 * WARP),
            () => (LINE_BYTES / size).min(WARP),
        };
        let slots =
            neighbours.min(space.axes[self.row_rank].extent).div_ceil(width).next_power_of_two();
        let lanes = self.length.div_ceil(usual).min(chip.usual_lanes / slots);
        let lanes = lanes.max(self.length.div_ceil(most)).next_power_of_two();
        if lanes * slots > chip.most_lanes.max(SMALL_BLOCK) {
            let threads = chip.long_threads.max(Chip::MOST_CLUSTER_BLOCKS * slots);
            self.seat_long(threads / slots, chip);
            self.variant.threads = threads as u16;
            return;
        }
        let (threads, unroll) = ((lanes * slots).max(SMALL_BLOCK), self.length.div_ceil(lanes));
        self.seat(SHORT, threads, lanes, unroll);
        // A thread that only reads a short row has too little in flight.
        if lanes == 1 && !space.having(Usage::Written).any(|track| space.moves_along(track, true)) {
            let in_flight = unroll * width * self.held_bytes.max(1);
            let batch =
                (2 * PACK_BYTES).div_ceil(in_flight).min(most / unroll).clamp(1, MOST_BATCH);
            self.variant.constants[BATCH] = batch as u32;
        }
    }

    fn seat_long(&mut self, lanes: usize, chip: Chip) {
        let unroll = (LONG_ITEMS / usize::from(self.variant.width)).clamp(1, USUAL_UNROLL);
        self.seat(LONG, chip.long_threads, lanes, unroll);
    }

    fn seat(
        &mut self,
        walk: crate::kernel::walk::Walk,
        threads: usize,
        lanes: usize,
        unroll: usize,
    ) {
        let variant = &mut self.variant;
        (variant.walk, variant.threads, variant.unroll) = (walk, threads as u16, unroll as u8);
        (variant.constants[LANES], variant.constants[BATCH]) = (lanes as u32, 1);
    }
}
