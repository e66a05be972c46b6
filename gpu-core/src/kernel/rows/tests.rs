//! Plans for cards with made-up limits.

use proptest::prelude::*;

use super::dense::DensePlan;
use super::division::{Chip, Division, Exchange};
use super::plan::{Roles, RowPlan};
use super::{LONG, SHORT};
use crate::kernel::walk::Space;

/// The multiprocessors, the KiB of shared memory that a block may have, and whether there are clusters.
const CARDS: [(usize, usize, bool); 5] =
    [(1, 48, false), (40, 64, false), (128, 99, false), (108, 163, false), (132, 227, true)];

/// The plans of a softmax along one axis of a row-major matrix.
fn plans(shape: [usize; 2], axis: usize, chip: Chip) -> (RowPlan, Option<DensePlan>) {
    let (strides, roles) = ([shape[1] as isize, 1], Roles { values: 1, ..Roles::default() });
    let mut space = Space::of_floats(&shape, &[axis], &[(0, &strides), (0, &strides)]);
    let plan = RowPlan::new(&mut space, roles, chip);
    let dense = DensePlan::new(&space, &plan, roles, chip);
    (plan, dense)
}

/// Divides a plan as a launch does, on a card whose shared memory limits its blocks.
fn divide(
    plan: &mut RowPlan,
    chip: Chip,
    (multiprocessors, kibibytes): (usize, usize),
) -> Division {
    let resident = |bytes: usize| multiprocessors * ((kibibytes << 10) / (bytes + 4096)).min(4);
    let division = Division::new(plan, chip, resident).or_else(|| {
        plan.hold_nothing();
        Division::new(plan, chip, resident)
    });
    let division = division.expect("a plan that holds nothing always divides");
    if division.exchange == Exchange::Memory {
        assert!(division.teams * division.parts <= resident(division.shared_bytes), "{division:?}");
    }
    division
}

#[test]
fn a_row_lives_where_its_length_asks() {
    let home = |length, has_clusters| {
        let chip = Chip::gpu(132, 132 * 2048, 227 << 10, has_clusters);
        let (mut plan, _) = plans([1000, length], 1, chip);
        let exchange =
            (plan.variant.walk == LONG).then(|| divide(&mut plan, chip, (132, 227)).exchange);
        (plan.lanes().min(64), exchange, plan.held_bytes > 0)
    };
    assert_eq!(home(32, true), (4, None, true));
    assert_eq!(home(1024, true), (32, None, true));
    assert_eq!(home(8192, true), (64, None, true));
    assert_eq!(home(131_072, true), (64, Some(Exchange::Cluster), true));
    assert_eq!(home(131_072, false), (64, Some(Exchange::Memory), true));
    assert!(!home(100_000_000, true).2);
}

#[test]
fn few_short_rows_share_one_kernel() {
    let chip = Chip::gpu(132, 132 * 2048, 227 << 10, true);
    let dense = |shape, axis, chip| plans(shape, axis, chip).1.map(|dense| dense.variant);
    let shared = dense([1, 4], 1, chip).expect("one pack is dense");
    for shape in [[60_000, 16], [7, 100], [300, 768], [1000, 1024]] {
        assert!(dense(shape, 1, chip) == Some(shared), "{shape:?}");
    }
    assert!(dense([7, 101], 1, chip).is_some_and(|unaligned| unaligned.width == 1));
    for (shape, axis) in [([2000, 1024], 1), ([1, 1028], 1), ([1, 257], 1), ([64, 64], 0)] {
        assert!(dense(shape, axis, chip).is_none(), "{shape:?} along {axis}");
    }
    assert!(dense([7, 100], 1, chip.for_totals()).is_none());
}

proptest! {
    #[test]
    fn a_dense_launch_has_whole_warps_and_a_thread_for_each_pack(
        powers in [0.0..12f64, 0.0..11f64],
    ) {
        let [rows, length] = powers.map(|it| it.exp2() as usize);
        let chip = Chip::gpu(40, 40 * 1024, 64 << 10, false);
        let Some(DensePlan { variant, launch }) = plans([rows, length], 1, chip).1 else {
            return Ok(());
        };
        let ([blocks, ..], [lanes, rows_in_block, _]) = (launch.grid, launch.block);
        let threads = lanes * rows_in_block;
        prop_assert!(threads <= variant.threads.into() && threads.is_multiple_of(32));
        prop_assert!(lanes <= 32 || rows_in_block == 1);
        prop_assert!(length.is_multiple_of(variant.width.into()));
        prop_assert!(lanes as usize * usize::from(variant.width) >= length);
        prop_assert_eq!(blocks as usize, rows.div_ceil(rows_in_block as usize));
    }

    #[test]
    fn every_card_covers_every_row_within_its_limits(
        powers in [0.0..24f64, 0.0..24f64],
        axis in 0..2usize,
        card in prop::sample::select(&CARDS[..]),
        is_for_totals: bool,
    ) {
        let (shape, (multiprocessors, kibibytes, has_clusters)) = (powers.map(|it| it.exp2() as usize), card);
        let chip = Chip::gpu(multiprocessors, multiprocessors * 1024, kibibytes << 10, has_clusters);
        let chip = if is_for_totals { chip.for_totals() } else { chip };
        let (mut plan, _) = plans(shape, axis, chip);
        let threads = usize::from(plan.variant.threads);
        prop_assert!(threads <= 1024 && threads.is_multiple_of(32) && threads.is_multiple_of(plan.lanes()));
        if plan.variant.walk == SHORT {
            prop_assert!(plan.lanes() * usize::from(plan.variant.unroll) >= plan.packs());
            return Ok(());
        }
        let division = divide(&mut plan, chip, (multiprocessors, kibibytes));
        prop_assert!(division.parts * division.depth * plan.lanes() >= plan.packs());
        prop_assert!(division.teams * division.rounds * plan.rows_in_block() >= plan.rows);
        prop_assert!(division.shared_bytes + 4096 <= kibibytes << 10);
        if division.exchange == Exchange::Cluster {
            prop_assert!(has_clusters && division.parts <= Chip::MOST_CLUSTER_BLOCKS.min(plan.lanes()));
        }
    }
}
