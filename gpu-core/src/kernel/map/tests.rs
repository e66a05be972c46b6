use super::plan::{Cut, MapPlan};
use super::{RUNS, TILES};
use crate::kernel::walk::{Access, Hardware, Space};

const GPU: Hardware = Hardware::TYPICAL;

fn map(shape: &[usize], arrays: &[(u64, &[isize])]) -> MapPlan {
    MapPlan::new(&mut Space::of_floats(shape, &[], arrays), GPU)
}

#[test]
fn contiguous_arrays_of_any_shape_share_one_variant() {
    let flat = map(&[1000], &[(0, &[1]), (0, &[1])]).variant;
    assert_eq!((flat.walk, flat.rank, flat.width, flat.wide), (RUNS, 1, 4, false));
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
    assert_eq!((square.walk, square.constants[0], square.access[0]), (TILES, 64, Access::Staged));
    assert_eq!(map(&[100_000, 3], &[(0, &[1, 100_000]), (0, &[3, 1])]).variant.walk, RUNS);
}

#[test]
fn indices_widen_with_the_count_or_the_reach() {
    assert!(!map(&[1 << 30], &[(0, &[1]), (0, &[1])]).variant.wide);
    assert!(map(&[1 << 31], &[(0, &[1]), (0, &[1])]).variant.wide);
    assert!(map(&[3], &[(0, &[1 << 30]), (0, &[1])]).variant.wide);
}
