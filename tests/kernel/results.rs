//! What `finish` sees, and where the results of reductions and scans go.

use kernelsmith::ndarray::{Array2, Array3, Axis};
use kernelsmith::prelude::*;
use kernelsmith::{ErrorKind, Graph, Result};

use super::bad_input::assert_fails;

reduction! {
    fn scaled(x: i32, factor: i32, offsets: &[i32]) -> i32 {
        map: "x", reduce: "a + b", identity: "0", finish: "a * factor + offsets[n]"
    }

    /// None of the parameters is the thing of that name in `finish`.
    #[preamble = "constexpr int bonus = 100;"]
    fn shadowed(a: i32, abs: i32, bonus: i32, x: i32) -> i32 {
        map: "a + abs + bonus + x", reduce: "a + b", identity: "0",
        finish: "[](int x) { return abs(x) + bonus; }(a)"
    }

    #[preamble = "struct Best { T value; long long at; };"]
    fn largest<T: Number>(x: T, limit: T) -> (is_over: bool, value: T, at: i64) {
        state: Best,
        map: "Best{x, i}",
        reduce: "a.value > b.value || (a.value == b.value && a.at < b.at) ? a : b",
        identity: "Best{-1, -1}",
        finish: "value = a.value; at = a.at; is_over = value > limit;",
    }
}

scan! {
    fn running(x: i32, start: i32) -> i32 {
        map: "x", reduce: "a + b", identity: "0", finish: "a + start"
    }
}

fn value((a, b, c): (usize, usize, usize)) -> i32 {
    ((a * 7919 + b * 613 + c * 151) % 1009) as i32
}

on_every_device! {
    fn finish_sees_scalars_and_whole_arrays(device: &Device) -> Result<()> {
        let x = Array::from_slice(device, &[1, 2, 3, 4])?.reshape([2, 2])?;
        let offsets = Array::from_slice(device, &[7, 0, 20, 0, 40])?;
        assert_eq!(scaled(&x, 3, &offsets)?, 70);
        assert_eq!(scaled(&x, offsets.slice(s![..1])?, &offsets)?, 110);
        assert_eq!(scaled::along(&[0], &x, 2, &offsets)?.to_vec()?, [28, 32]);
        assert_eq!(scaled(x.slice(s![..0])?, 3, &offsets)?, 7);
        assert_eq!(running(&x, 10)?.to_vec()?, [11, 13, 16, 20]);
        assert_fails(scaled(&x, &x, &offsets), ErrorKind::Argument, "`finish` uses `factor`");
        assert_fails(running(&x, &x), ErrorKind::Argument, "`finish` uses `start`");
        assert_eq!(shadowed(&x, &x, &x, &x)?, 140);
        Ok(())
    }

    fn a_reduction_has_several_results_and_can_keep_its_axes(device: &Device) -> Result<()> {
        let host = Array3::from_shape_fn((3, 700, 8), value);
        let x = Array::from_ndarray(device, &host)?;
        let best = |line: Vec<i32>| {
            let top = *line.iter().max().unwrap();
            (top > 1000, top, line.iter().position(|&it| it == top).unwrap() as i64)
        };
        assert_eq!(largest::<i32>(&x, 1000)?, best(host.iter().copied().collect()));
        for axis in 0..3 {
            let expected = host.map_axis(Axis(axis), |line| best(line.to_vec())).insert_axis(Axis(axis));
            let (is_over, top, at) = largest::keepdims::<i32>(&[axis], &x, 1000)?;
            assert_eq!(is_over.to_ndarray()?, expected.mapv(|it| it.0).into_dyn());
            assert_eq!(top.to_ndarray()?, expected.mapv(|it| it.1).into_dyn());
            assert_eq!(at.to_ndarray()?, expected.mapv(|it| it.2).into_dyn());
        }
        assert_eq!(largest::along::<i32>(&[0, 2], &x, 0)?.2.shape(), [700]);
        Ok(())
    }

    fn reductions_write_into_views(device: &Device) -> Result<()> {
        let host = Array3::from_shape_fn((3, 5, 4), value);
        let (x, zeros) = (Array::from_ndarray(device, &host)?, Array::zeros(device, 61)?);
        let mut out = Array::full(device, [4, 11], -1)?;
        let mut expected = Array2::from_elem((4, 11), -1);
        scaled::along_into(&[0], &x, 1, &zeros, out.slice_mut(s![.., 1..;-2])?.t_mut())?;
        expected.slice_mut(s![.., 1..;-2]).assign(&host.sum_axis(Axis(0)).t());
        scaled::along_into(&[1, 2], &x, 1, &zeros, out.slice_mut(s![1.., ..1, NewAxis])?)?;
        expected.slice_mut(s![1.., 0]).assign(&host.sum_axis(Axis(2)).sum_axis(Axis(1)));
        scaled::into(&x, 1, &zeros, out.slice_mut(s![0, 0])?)?;
        expected[[0, 0]] = host.sum();
        assert_eq!(out.to_ndarray()?, expected.into_dyn());

        let wrong = scaled::along_into(&[0], &x, 1, &zeros, &mut out);
        assert_fails(wrong, ErrorKind::Shape, "the result is [5, 4], and the array to write is [4, 11]");
        assert_fails(scaled::into(&x, 1, &zeros, &mut out), ErrorKind::Shape, "[4, 11]");
        let other = if *device == Device::cpu()? { Device::checked()? } else { Device::cpu()? };
        let elsewhere = scaled::into(&x, 1, &zeros, &mut Array::zeros(&other, 1)?);
        assert_fails(elsewhere, ErrorKind::DeviceMismatch, "the array to write");
        Ok(())
    }

    fn scans_write_into_views(device: &Device) -> Result<()> {
        let x = Array::from_slice(device, &[1, 2, 3, 4])?.reshape([2, 2])?;
        let mut out = Array::full(device, 5, -1)?;
        running::into(&x, 0, out.slice_mut(s![1..])?)?;
        assert_eq!(out.to_vec()?, [-1, 1, 3, 6, 10]);
        running::exclusive_into(&x, 0, out.slice_mut(s![..4;-1])?)?;
        assert_eq!(out.to_vec()?, [6, 3, 1, 0, 10]);
        let mut square = Array::zeros(device, [2, 2])?;
        running::along_into(0, &x, 0, &mut square)?;
        assert_eq!(square.to_vec()?, [1, 2, 4, 6]);
        running::exclusive_along_into(1, &x, 0, square.view_mut().t_mut())?;
        assert_eq!(square.to_vec()?, [0, 0, 1, 3]);
        assert_fails(running::into(&x, 0, &mut square), ErrorKind::Shape, "the result is [4]");
        Ok(())
    }

    fn a_graph_writes_folds_into_arrays(device: &Device) -> Result<()> {
        let mut x = Array::<i32>::zeros(device, 3)?;
        let (mut is_over, mut top) = (Array::zeros(device, 1)?, Array::zeros(device, 1)?);
        let (mut at, mut sums) = (Array::zeros(device, 1)?, Array::zeros(device, 3)?);
        let (graph, ()) = Graph::record(device, || {
            largest::into::<i32>(&x, 6, &mut is_over, &mut top, &mut at)?;
            running::into(&x, &top, &mut sums)
        })?;
        for (input, expected) in [([1, 5, 2], "[false] [1] [6, 11, 13]"), ([9, 0, 1], "[true] [0] [18, 18, 19]")] {
            x.copy_from_slice(&input)?;
            graph.replay()?;
            assert_eq!(format!("{is_over} {at} {sums}"), expected);
        }
        Ok(())
    }

    fn a_scan_runs_down_a_tall_matrix(device: &Device) -> Result<()> {
        let rows = if crate::is_fast(device) { 20_001 } else { 1100 };
        let widths: &[usize] = if device.is_gpu() { &[14, 24, 132, 1000] } else { &[14, 24] };
        for &columns in widths {
            let host = Array2::from_shape_fn((rows, columns + 1), |(a, b)| value((a, b, 0)));
            let x = Array::from_ndarray(device, &host)?;
            let (part, mut expected) = (x.slice(s![.., 1..])?, host.slice(s![.., 1..]).to_owned());
            let before = expected.clone();
            expected.accumulate_axis_inplace(Axis(0), |before, x| *x += before);
            assert!(running::along(0, part.to_owned()?, 5)?.to_vec()?.iter().eq(&(&expected + 5)), "{columns}");
            assert!(running::exclusive_along(0, &part, 0)?.to_vec()?.iter().eq(&(expected - before)), "{columns}");
        }
        Ok(())
    }
}
