//! `scan!`, running sums and selection by mask, against plain loops.

use half::f16;
use kernelsmith::prelude::*;
use kernelsmith::{ErrorKind, Result, cumsum, cumsum_axis, extract};
use ndarray::{Array3, Axis};

use crate::draws::Draws;

scan! {
    fn running_total(x: i32) -> i32 { map: "x", reduce: "a + b", identity: "0" }

    /// Composes the maps `h → h * (2x + 1) + x + i`, whose order matters.
    #[preamble = "struct Affine { unsigned factor, offset; };"]
    fn running_hash(x: u32) -> u32 {
        state: Affine,
        map: "Affine{2 * x + 1, x + unsigned(i)}",
        reduce: "Affine{a.factor * b.factor, a.offset * b.factor + b.offset}",
        identity: "Affine{1, 0}",
        finish: "a.offset + 3 * i + 5 * n",
    }
}

/// What `running_hash` gives for one line.
fn hashes(line: &[u32], is_exclusive: bool) -> Vec<u32> {
    let mut hash = 0u32;
    let step = |(&x, i): (&u32, u32)| {
        let before = hash;
        hash = hash.wrapping_mul(x.wrapping_mul(2) + 1).wrapping_add(x).wrapping_add(i);
        (if is_exclusive { before } else { hash }).wrapping_add(3 * i + 5 * line.len() as u32)
    };
    line.iter().zip(0..).map(step).collect()
}

fn random_words(count: usize) -> Vec<u32> {
    let mut generator = Draws(count as u64);
    (0..count).map(|_| generator.bits() as u32).collect()
}

fn sums<T: Copy + Default + std::ops::Add<Output = T>>(
    values: impl IntoIterator<Item = T>,
) -> Vec<T> {
    let add = |total: &mut T, value| {
        *total = *total + value;
        Some(*total)
    };
    values.into_iter().scan(T::default(), add).collect()
}

on_every_device! {
    fn lengths_around_packs_and_tiles_scan(device: &Device) -> Result<()> {
        for length in [0, 1, 3, 64, 67, 252, 1025, 8191, 8192, 8195, 20_001] {
            let values: Vec<_> = random_words(length).iter().map(|&word| word as i32 >> 20).collect();
            let (x, mut expected) = (Array::from_slice(device, &values)?, sums(values));
            assert!(running_total(&x)?.to_vec()? == expected, "inclusive, {length}");
            expected.insert(0, 0);
            assert!(running_total::exclusive(&x)?.to_vec()? == expected[..length], "exclusive, {length}");
        }
        Ok(())
    }

    fn order_is_kept_across_groups_of_tiles(device: &Device) -> Result<()> {
        let values = random_words(if crate::is_fast(device) { 20_000_003 } else { 280_003 });
        let x = Array::from_slice(device, &values)?;
        assert!(running_hash(&x)?.to_vec()? == hashes(&values, false));
        Ok(())
    }

    fn views_scan_in_their_logical_order(device: &Device) -> Result<()> {
        let x = Array::from_slice(device, &random_words(60 * 100))?.reshape([60, 100])?;
        for view in [x.t(), x.slice(s![..;-1, ..;-1])?, x.slice(s![1.., 1..;3])?, x.slice(s![7, 1..])?, x.slice(s![2, 3])?] {
            let values = view.to_vec()?;
            let result = running_hash::exclusive(&view)?;
            assert_eq!(result.shape(), [values.len()]);
            assert!(result.to_vec()? == hashes(&values, true), "{:?}", view.strides());
        }
        Ok(())
    }

    fn each_axis_scans_by_itself(device: &Device) -> Result<()> {
        for shape in [[3, 300, 2], [2, 3, 1028], [1, 2, 601], [70, 1, 301], [50, 7, 12], [3, 3, 132], [2, 0, 3]] {
            let values = random_words(shape.iter().product());
            let x = Array::from_slice(device, &values)?.reshape(shape)?;
            for (axis, is_exclusive) in [(0, false), (1, true), (2, false)] {
                let mut expected = Array3::from_shape_vec(shape, values.clone()).expect("the sizes agree");
                for mut line in expected.lanes_mut(Axis(axis)) {
                    let scanned = hashes(&line.to_vec(), is_exclusive);
                    line.assign(&ndarray::aview1(&scanned));
                }
                let result = match is_exclusive {
                    true => running_hash::exclusive_along(axis, &x)?,
                    false => running_hash::along(axis, &x)?,
                };
                assert_eq!(result.shape(), shape);
                assert!(result.to_vec()?.iter().eq(&expected), "{shape:?} along {axis}");
            }
            assert_eq!(running_hash::along(3, &x).expect_err("no such axis").kind(), ErrorKind::Shape);
        }
        Ok(())
    }

    fn the_columns_of_a_tall_matrix_scan(device: &Device) -> Result<()> {
        let tallest = if crate::is_fast(device) { 300_007 } else { 9001 };
        for [rows, columns] in [[256, 8], [1025, 19], [tallest, 7], [1025, 3]] {
            let values = random_words(rows * columns);
            let x = Array::from_slice(device, &values)?.reshape([rows, columns])?;
            let results = [running_hash::along(0, &x)?.to_vec()?, running_hash::exclusive_along(0, &x)?.to_vec()?];
            for (column, is_exclusive) in (0..columns).flat_map(|column| [(column, false), (column, true)]) {
                let pick = |all: &[u32]| all[column..].iter().step_by(columns).copied().collect::<Vec<_>>();
                assert!(pick(&results[usize::from(is_exclusive)]) == hashes(&pick(&values), is_exclusive), "{rows} × {columns}");
            }
        }
        Ok(())
    }

    fn rows_that_start_off_a_pack_boundary_scan(device: &Device) -> Result<()> {
        let x = Array::from_slice(device, &random_words(9 * 305))?.reshape([9, 305])?;
        for length in [12, 132, 300] {
            let view = x.slice(s![.., 1..=length])?;
            let expected: Vec<_> = view.to_vec()?.chunks(length).flat_map(|row| hashes(row, false)).collect();
            assert!(running_hash::along(1, &view)?.to_vec()? == expected, "rows of {length}");
        }
        Ok(())
    }

    fn parameters_broadcast_and_index(device: &Device) -> Result<()> {
        scan! {
            fn looked_up(table: &[i64], row: u8, column: u8, less: u8) -> i64 {
                map: "table[row + column - less]", reduce: "a + b", identity: "0",
            }
        }
        let table = Array::from_slice(device, &(0..200).map(|at| at * at).collect::<Vec<i64>>())?;
        let columns = Array::from_slice(device, &(1..=100).collect::<Vec<u8>>())?;
        let rows = Array::from_slice(device, &[0u8, 50, 100])?.reshape([3, 1])?;
        let expected = sums([0, 50, 100].into_iter().flat_map(|row| row..row + 100).map(|at| at * at));
        assert_eq!(looked_up(&table, &rows, &columns, 1)?.to_vec()?, expected);
        let error = looked_up(&table, &rows, &columns, 0).and_then(|sums| sums.to_vec()).expect_err("past the end");
        assert!(error.to_string().contains("table"), "{error}");
        Ok(())
    }

    fn float_sums_are_close_and_repeat_exactly(device: &Device) -> Result<()> {
        let length = if crate::is_fast(device) { 30_000_000 } else { 50_000 };
        let values: Vec<_> = random_words(length).iter().map(|&word| word as f32 / 4e9).collect();
        let x = Array::from_slice(device, &values)?;
        let first = cumsum(&x)?.to_vec()?;
        for (&found, exact) in first.iter().zip(sums(values.into_iter().map(f64::from))) {
            assert!((f64::from(found) - exact).abs() <= 2e-5 * exact, "{found} is not {exact}");
        }
        for _ in 0..3 {
            assert!(cumsum(&x)?.to_vec()? == first);
        }
        Ok(())
    }

    fn narrow_elements_are_summed_wide(device: &Device) -> Result<()> {
        let bytes = Array::from_slice(device, &[-100i8; 999])?;
        assert_eq!(cumsum(&bytes)?.to_vec()?, sums([-100i64; 999]));
        let halves = cumsum(Array::from_slice(device, &[f16::ONE; 3000])?)?.to_vec()?;
        assert_eq!(halves[2999], f16::from_f32(3000.0));
        assert!(cumsum(Array::from_slice(device, &[-0.0f32])?)?.to_vec()?[0].is_sign_negative());
        let flags = Array::from_slice(device, &[true, false, true, true])?.reshape([2, 2])?;
        assert_eq!(cumsum_axis(&flags, 0)?.to_vec()?, [1, 0, 2, 1]);
        assert_eq!(cumsum_axis(&flags, 2).expect_err("no such axis").kind(), ErrorKind::Shape);
        Ok(())
    }

    fn a_mask_extracts_in_order(device: &Device) -> Result<()> {
        let values = random_words(99 * 101);
        let x = Array::from_slice(device, &values)?.reshape([99, 101])?;
        for limit in [0, 1 << 30, u32::MAX] {
            let flags: Vec<_> = values.iter().map(|&value| value < limit).collect();
            let mask = Array::from_slice(device, &flags)?.reshape([99, 101])?;
            for (x, mask) in [(x.view(), mask.view()), (x.t(), mask.t()), (x.slice(s![..0])?, mask.slice(s![..0])?)] {
                let mut expected = x.to_vec()?;
                expected.retain(|&value| value < limit);
                assert!(extract(x, mask)?.to_vec()? == expected, "below {limit}");
            }
            assert_eq!(extract(&x, mask.t()).expect_err("two shapes").kind(), ErrorKind::Shape);
        }
        Ok(())
    }
}

#[test]
#[ignore = "needs a GPU with 8 GB"]
fn a_line_may_be_longer_than_32_bits_on_cuda() -> Result<()> {
    scan! {
        fn top_bits(row: u8, column: u8) -> u8 {
            state: u64, map: "row + column", reduce: "a + b", identity: "0", finish: "a == i + 1 ? a >> 28 : 255",
        }
    }
    let device = Device::cuda(0)?;
    let (rows, columns) =
        (Array::full(&device, [(1 << 16) + 1, 1], 1u8)?, Array::<u8>::zeros(&device, [1 << 16])?);
    let result = top_bits(&rows, &columns)?;
    assert_eq!(result.max()?, 16);
    assert_eq!(result.slice(s![-1..])?.to_vec()?, [16]);
    Ok(())
}
