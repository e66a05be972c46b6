//! Gathers of rows, `take_along_axis`, `broadcast` and variances, against ndarray.

use kernelsmith::ndarray::{Array2, Array3, Axis};
use kernelsmith::prelude::*;
use kernelsmith::{ErrorKind, Result, nonzero};

on_every_device! {
    fn rows_are_gathered_whatever_their_alignment(device: &Device) -> Result<()> {
        let at = Array::from_slice(device, &[2, -1, 0, 2])?;
        for (start, width) in [(0, 8), (8, 24), (1, 8), (0, 7)] {
            let host = Array3::from_shape_fn((2, 5, width), |(a, b, c)| (1000 * a + 100 * b + c) as i16);
            let padded = Array::from_slice(device, &[&vec![0; start], host.as_slice().unwrap()].concat())?;
            let x = padded.slice(s![start..])?.reshape(host.shape())?;
            assert_eq!(x.gather(&at, 1)?.to_ndarray()?, host.select(Axis(1), &[2, 4, 0, 2]).into_dyn());
            assert_eq!(x.gather(at.slice(s![1..3])?, 0)?.to_ndarray()?, host.select(Axis(0), &[1, 0]).into_dyn());
            let error = x.gather(&at, 0)?.to_vec().unwrap_err().to_string();
            assert!(error.starts_with("gather: index 2 is out of range") && error.ends_with(" 2"), "{error}");
        }
        Ok(())
    }

    fn take_along_axis_broadcasts_the_other_axes(device: &Device) -> Result<()> {
        let host = Array3::from_shape_fn((1, 4, 5), |(_, b, c)| (10 * b + c) as i16);
        let places = Array3::from_shape_fn((2, 3, 1), |(a, b, _)| (a + b) as i32 - 2);
        let (x, at) = (Array::from_ndarray(device, &host)?, Array::from_ndarray(device, &places)?);
        let expected = |(a, b, c)| host[[0, places[[a, b, 0]].rem_euclid(4) as usize, c]];
        assert_eq!(x.take_along_axis(&at, 1)?.to_ndarray()?, Array3::from_shape_fn((2, 3, 5), expected).into_dyn());
        for wrong in [x.take_along_axis(&at, 2), x.take_along_axis(&at, 3), x.take_along_axis(at.slice(s![0])?, 2)] {
            assert_eq!(wrong.unwrap_err().kind(), ErrorKind::Shape);
        }
        let beyond = Array::full(device, [1, 1, 1], 4)?;
        assert!(x.take_along_axis(&beyond, 1)?.to_vec().unwrap_err().to_string().contains("index 4"));
        Ok(())
    }

    fn a_broadcast_view_acts_as_its_copy(device: &Device) -> Result<()> {
        let row = Array::from_slice(device, &[3.0f32, 0.0, 2.0])?;
        let (x, host) = (row.broadcast([300, 3])?, Array2::from_shape_fn((300, 3), |(_, b)| [3.0f32, 0.0, 2.0][b]));
        assert_eq!((x.strides(), x.to_ndarray()?), (&[0, 1][..], host.clone().into_dyn()));
        assert_eq!(x.sum_axis(0)?.to_vec()?, [900.0, 0.0, 600.0]);
        assert_eq!(x.t().matmul(&x)?.to_ndarray()?, host.t().dot(&host).into_dyn());
        assert_eq!(kernelsmith::cumsum_axis(&x, 0)?.slice(s![-1])?.to_vec()?, [900.0, 0.0, 600.0]);
        assert_eq!(nonzero(x.slice(s![..2])?)?.to_vec()?, [0, 0, 1, 1, 0, 2, 0, 2]);
        assert_eq!(row.slice(s![0])?.broadcast([5000])?.sum()?, 15_000.0);
        for shape in [&[3, 2][..], &[1], &[]] {
            assert_eq!(row.broadcast(shape).unwrap_err().kind(), ErrorKind::Shape);
        }
        assert_eq!(row.broadcast([1 << 60, 3]).unwrap_err().kind(), ErrorKind::OutOfMemory);
        Ok(())
    }

    fn a_large_mean_costs_a_variance_no_digits(device: &Device) -> Result<()> {
        let small = Array2::from_shape_fn((5, 3000), |(a, b)| ((a * 37 + b * b) % 11) as f64);
        let narrow = Array::from_ndarray(device, &small.mapv(|it| it as f32 + 1.6e7))?;
        let wide = Array::from_ndarray(device, &small.mapv(|it| it as i64 + (1 << 50)))?;
        let close = |found: f64, expected: f64, error: f64| (found - expected).abs() <= error * expected;
        for axis in 0..2 {
            let (variances, deviations) = (small.var_axis(Axis(axis), 0.0), small.std_axis(Axis(axis), 1.0));
            let found = narrow.var_axis(axis, 0)?.to_vec()?;
            assert!(found.iter().zip(variances).all(|(&a, b)| close(a.into(), b, 1e-7)), "{axis}");
            let found = wide.std_axis(axis, 1)?.to_vec()?;
            assert!(found.iter().zip(deviations).all(|(&a, b)| close(a, b, 1e-12)), "{axis}");
        }
        assert!(close(narrow.t().std(0)?.into(), small.std(0.0), 1e-7));
        assert!(narrow.slice(s![..0])?.var(0)?.is_nan());
        assert_eq!(narrow.var_axis(2, 0).unwrap_err().kind(), ErrorKind::Shape);
        Ok(())
    }
}
