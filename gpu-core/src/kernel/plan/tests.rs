use proptest::prelude::*;

use super::*;

const GPU: Hardware = Hardware::TYPICAL;

/// A space of `f32` arrays, each given by its first element and its strides. The last is written.
fn space(shape: &[usize], reduced: &[usize], arrays: &[(u64, &[isize])]) -> Space {
    let mut space = Space::new(arrays.len());
    space.rank = shape.len();
    for (track, (first, strides)) in arrays.iter().enumerate() {
        let usage = if track + 1 == arrays.len() { Usage::Written } else { Usage::Read };
        space.tracks[track] = Track { usage, size: 4, start: (1 << 40) + 4 * first };
        for (axis, number) in space.axes.iter_mut().zip((0..shape.len()).rev()) {
            (axis.extent, axis.reduced, axis.strides[track]) =
                (shape[number], reduced.contains(&number), strides[number]);
        }
    }
    space
}

fn map(shape: &[usize], arrays: &[(u64, &[isize])]) -> MapPlan {
    MapPlan::new(&mut space(shape, &[], arrays), GPU)
}

/// The sums along one axis of a row-major matrix.
fn sum(rows: usize, columns: usize, axis: usize, hardware: Hardware) -> ReducePlan {
    let result = if axis == 0 { [0, 1] } else { [1, 0] };
    let mut space = space(&[rows, columns], &[axis], &[(0, &[columns as isize, 1]), (0, &result)]);
    let mut plan = ReducePlan::new(&mut space, hardware);
    plan.divide(&space, hardware);
    plan
}

#[test]
fn contiguous_arrays_of_any_shape_share_one_variant() {
    let flat = map(&[1000], &[(0, &[1]), (0, &[1])]).variant;
    assert_eq!((flat.walk, flat.rank, flat.width, flat.wide), (Walk::Runs, 1, 4, false));
    assert_eq!(map(&[7, 11, 13], &[(0, &[143, 13, 1]), (0, &[143, 13, 1])]).variant, flat);
    assert_eq!(map(&[], &[(0, &[]), (0, &[])]).variant, flat);
    // Both transposed, both reversed, and both misaligned alike.
    assert_eq!(map(&[7, 9], &[(0, &[1, 7]), (0, &[1, 7])]).variant, flat);
    assert_eq!(map(&[64], &[(63, &[-1]), (63, &[-1])]).variant, flat);
    let shifted = map(&[9999], &[(1, &[1]), (5, &[1])]);
    assert!(shifted.variant == flat && matches!(shifted.cut, Cut::Runs { head: 3, .. }));
}

#[test]
fn each_operand_gets_the_widest_access_that_it_allows() {
    let plan = map(&[64, 64], &[(0, &[0, 1]), (0, &[1, 0]), (1, &[64, 1]), (0, &[64, 1])]);
    assert_eq!(
        plan.variant.access[..4],
        [Access::Packed, Access::Broadcast, Access::Shifted, Access::Packed]
    );
    assert_eq!(map(&[64, 63], &[(0, &[0, 1]), (0, &[63, 1])]).variant.width, 1);
}

#[test]
fn tiles_fit_narrow_matrices_and_join_short_axes() {
    let tiling = |plan: MapPlan| match plan.cut {
        Cut::Tiles(tiling) => (tiling.matrix, tiling.tile),
        Cut::Runs { .. } => panic!("{plan:?}"),
    };
    assert_eq!(tiling(map(&[9000, 35], &[(0, &[1, 9000]), (0, &[35, 1])])), ([35, 9000], [35, 51]));
    assert_eq!(tiling(map(&[2, 9000], &[(0, &[1, 2]), (0, &[9000, 1])])), ([9000, 2], [256, 2]));
    let reversed = map(&[43, 9000, 2], &[(0, &[1, 43, 387_000]), (0, &[18_000, 2, 1])]);
    assert_eq!(tiling(reversed).0, [18_000, 43]);
}

#[test]
fn a_transposed_input_is_tiled_unless_its_rows_are_tiny() {
    let square = map(&[4096, 4096], &[(0, &[1, 4096]), (0, &[4096, 1])]).variant;
    assert_eq!((square.walk, square.reach, square.access[0]), (Walk::Tiles, 64, Access::Staged));
    assert_eq!(map(&[100_000, 3], &[(0, &[1, 100_000]), (0, &[3, 1])]).variant.walk, Walk::Runs);
}

#[test]
fn indices_widen_with_the_count_or_the_reach() {
    assert!(!map(&[1 << 30], &[(0, &[1]), (0, &[1])]).variant.wide);
    assert!(map(&[1 << 31], &[(0, &[1]), (0, &[1])]).variant.wide);
    assert!(map(&[3], &[(0, &[1 << 30]), (0, &[1])]).variant.wide);
}

#[test]
fn rows_of_odd_length_keep_their_packs() {
    let plan = sum(1000, 10_007, 1, GPU);
    assert_eq!((plan.variant.walk, plan.variant.width, plan.peeled), (Walk::Rows, 4, Some(0)));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), cases: 2048, ..Default::default() })]

    #[test]
    fn a_reduction_covers_everything_and_fills_the_card(log_count in 0.0..33f64, share in 0.0..1f64, axis in 0usize..2, serial: bool) {
        let (rows, columns) = ((log_count * share).exp2() as usize, (log_count * (1.0 - share)).exp2() as usize);
        let plan = sum(rows, columns, axis, if serial { Hardware::Serial } else { GPU });
        let Variant { walk, width, reach, threads, .. } = plan.variant;
        let per_slot = if walk == Walk::Columns { usize::from(width) * usize::from(reach) } else { plan.rounds };
        prop_assert!(plan.groups * plan.slots * per_slot >= plan.outputs);
        prop_assert!(plan.splits * plan.span + usize::from(width) > plan.length);
        prop_assert!((plan.splits - 1) * plan.span < plan.length);
        prop_assert!(plan.lanes * plan.slots <= threads.into() && plan.blocks() <= i32::MAX as usize);
        prop_assert!(plan.splits == 1 || (plan.rounds == 1 && plan.groups <= crate::device::Buffer::COUNTERS));
        if !serial && rows * columns >= 1 << 25 {
            prop_assert!(plan.blocks() * plan.lanes * plan.slots >= 1 << 16, "{plan:?}");
        }
    }
}
