use proptest::prelude::*;

use super::plan::{MOST_SPLIT_GROUPS, ReducePlan};
use super::{COLUMNS, ROWS};
use crate::kernel::walk::{Hardware, Space, Variant};

const GPU: Hardware = Hardware::TYPICAL;

/// The sums along one axis of a row-major matrix.
fn sum(rows: usize, columns: usize, axis: usize, hardware: Hardware) -> ReducePlan {
    let result = if axis == 0 { [0, 1] } else { [1, 0] };
    let mut space =
        Space::of_floats(&[rows, columns], &[axis], &[(0, &[columns as isize, 1]), (0, &result)]);
    let mut plan = ReducePlan::new(&mut space, hardware);
    plan.divide(&space, hardware);
    plan
}

#[test]
fn rows_of_odd_length_keep_their_packs() {
    let plan = sum(1000, 10_007, 1, GPU);
    assert_eq!((plan.variant.walk, plan.variant.width, plan.peeled), (ROWS, 4, Some(0)));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), cases: 2048, ..Default::default() })]

    #[test]
    fn a_reduction_covers_everything_and_fills_the_card(log_count in 0.0..33f64, share in 0.0..1f64, axis in 0usize..2, serial: bool) {
        let (rows, columns) = ((log_count * share).exp2() as usize, (log_count * (1.0 - share)).exp2() as usize);
        let plan = sum(rows, columns, axis, if serial { Hardware::Serial } else { GPU });
        let Variant { walk, width, threads, .. } = plan.variant;
        let per_slot = if walk == COLUMNS { usize::from(width) * plan.sweep } else { plan.rounds };
        prop_assert!(plan.groups * plan.slots * per_slot >= plan.outputs);
        prop_assert!(plan.splits * plan.span + usize::from(width) > plan.length);
        prop_assert!((plan.splits - 1) * plan.span < plan.length);
        prop_assert!(plan.lanes * plan.slots <= threads.into() && plan.blocks() <= i32::MAX as usize);
        prop_assert!(plan.splits == 1 || (plan.rounds == 1 && plan.groups <= MOST_SPLIT_GROUPS));
        if !serial && rows * columns >= 1 << 25 {
            prop_assert!(plan.blocks() * plan.lanes * plan.slots >= 1 << 16, "{plan:?}");
        }
    }
}
