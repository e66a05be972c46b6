//! Divides long rows among blocks.

use super::plan::RowPlan;
use crate::kernel::walk::Hardware;

/// The fewest packs that are worth a thread's part in an exchange between blocks.
const LEAST_DEPTH: usize = 4;
/// The elements that make a block worth starting on a CPU.
const SERIAL_BLOCK: usize = 1 << 14;

/// What a plan for rows knows of a device.
#[derive(Clone, Copy, Debug)]
pub(super) struct Chip {
    pub is_serial: bool,
    /// The threads that share a short row, unless their registers cannot hold it, and the most.
    pub usual_lanes: usize,
    pub most_lanes: usize,
    pub long_threads: usize,
    /// The most threads of the dense walk: those that run at once.
    pub dense_threads: usize,
    /// The shared memory in which a block may hold rows, and how many such blocks run at once.
    pub held_bytes: usize,
    pub blocks: usize,
    pub has_clusters: bool,
}

impl Chip {
    /// The largest cluster that every card with clusters runs.
    pub const MOST_CLUSTER_BLOCKS: usize = 8;
    /// While one block of a multiprocessor computes, the others load.
    const BLOCKS_IN_TURN: usize = 3;
    /// What a block needs beside its rows: the driver's share, and the states that it exchanges.
    const RESERVED_BYTES: usize = 6 << 10;

    /// A GPU whose blocks may have `shared_bytes`.
    pub fn gpu(
        multiprocessors: usize,
        threads: usize,
        shared_bytes: usize,
        has_clusters: bool,
    ) -> Self {
        Self {
            is_serial: false,
            usual_lanes: 256,
            most_lanes: 512,
            long_threads: 256,
            dense_threads: threads,
            held_bytes: (shared_bytes / Self::BLOCKS_IN_TURN).saturating_sub(Self::RESERVED_BYTES),
            blocks: multiprocessors * Self::BLOCKS_IN_TURN,
            has_clusters,
        }
    }

    /// For a kernel that writes nothing for each element. Its time goes to exchanges more than to
    /// memory, so it has fewer and larger blocks, and no walk that exchanges for every pack.
    pub fn for_totals(self) -> Self {
        let (more, fewer) = (Self::BLOCKS_IN_TURN, Self::BLOCKS_IN_TURN - 1);
        Self {
            held_bytes: self.held_bytes * more / fewer,
            blocks: (self.blocks * fewer).div_ceil(more),
            dense_threads: 0,
            ..self
        }
    }

    /// A stand-in for a device that is no GPU. The checked one has so little room that short tests
    /// reach every path.
    pub fn like(hardware: Hardware) -> Self {
        let large = |threads| Self::gpu(132, threads, 227 << 10, false);
        match hardware {
            Hardware::Serial => Self { is_serial: true, blocks: 1, ..large(1) },
            Hardware::Parallel { threads } if hardware == Hardware::TINY => Self {
                usual_lanes: 64,
                most_lanes: 64,
                long_threads: 64,
                held_bytes: 12 << 10,
                blocks: 3,
                ..large(threads)
            },
            Hardware::Parallel { threads } => large(threads),
        }
    }

    /// The packs that a thread can hold of each track.
    fn depth(&self, plan: &RowPlan) -> usize {
        let layer = usize::from(plan.variant.threads) * usize::from(plan.variant.width);
        self.held_bytes.checked_div(layer * plan.held_bytes).unwrap_or(usize::MAX)
    }

    /// Whether the rows that a block takes at once fit in all the shared memory of the chip.
    pub fn can_hold(&self, plan: &RowPlan) -> bool {
        plan.packs().div_ceil(plan.lanes()).div_ceil(self.blocks) <= self.depth(plan)
    }
}

/// How the blocks that share a row learn each other's totals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Exchange {
    None,
    Cluster,
    /// Through global memory, so all blocks must run at once.
    Memory,
}

/// `teams` teams of `parts` blocks. Each takes `rounds` of the `groups` groups of rows in turn.
#[derive(Clone, Copy, Debug)]
pub(super) struct Division {
    pub exchange: Exchange,
    pub groups: usize,
    pub teams: usize,
    pub rounds: usize,
    pub parts: usize,
    /// The packs of a row that a thread takes.
    pub depth: usize,
    pub shared_bytes: usize,
}

impl Division {
    /// `resident` gives the blocks that run at once, each with some bytes of shared memory. There
    /// is no division if too few do for the plan to hold its rows.
    pub fn new(plan: &RowPlan, chip: Chip, resident: impl Fn(usize) -> usize) -> Option<Self> {
        let groups = plan.rows.div_ceil(plan.rows_in_block());
        let whole_depth = plan.packs().div_ceil(plan.lanes());
        let layer = usize::from(plan.variant.threads) * usize::from(plan.variant.width);
        let divided = |exchange, parts: usize, most_teams: usize| {
            let (depth, rounds) = (whole_depth.div_ceil(parts), groups.div_ceil(most_teams));
            let (teams, parts) = (groups.div_ceil(rounds), whole_depth.div_ceil(depth));
            let exchange = if parts == 1 { Exchange::None } else { exchange };
            let shared_bytes = depth * layer * plan.held_bytes;
            Self { exchange, groups, teams, rounds, parts, depth, shared_bytes }
        };
        if chip.is_serial {
            let rounds = SERIAL_BLOCK.div_ceil(whole_depth * layer);
            return Some(divided(Exchange::None, 1, groups.div_ceil(rounds)));
        }

        let needed = whole_depth.div_ceil(chip.depth(plan).max(1));
        let room = resident(divided(Exchange::None, needed, groups).shared_bytes);
        let filling = (room / groups).min(whole_depth / LEAST_DEPTH);
        let parts = needed.max(filling);
        let in_cluster = parts.min(Self::cluster_blocks(chip));
        if room == 0 && plan.held_bytes > 0 {
            None
        } else if needed <= in_cluster && 2 * in_cluster > parts {
            Some(divided(Exchange::Cluster, in_cluster, groups))
        } else {
            (parts <= room).then(|| divided(Exchange::Memory, parts, groups.min(room / parts)))
        }
    }

    fn cluster_blocks(chip: Chip) -> usize {
        if chip.has_clusters { Chip::MOST_CLUSTER_BLOCKS } else { 1 }
    }
}
