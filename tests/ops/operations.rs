//! Ranges, gathering, joining, vectors, and exchanges with the host.

use kernelsmith::prelude::*;
use kernelsmith::{Complex, ErrorKind, Result, concatenate};
use ndarray::{Array3, Axis, ShapeBuilder, array};

on_every_device! {
    fn ranges_are_numpys(device: &Device) -> Result<()> {
        assert_eq!(Array::arange(device, 127i8, -128, -100)?.to_vec()?, [127, 27, -73]);
        assert_eq!(Array::arange(device, -128i8, 126, 127)?.to_vec()?, [-128, -1]);
        assert_eq!(Array::arange(device, 3i8, 0, 1)?.shape(), [0]);
        assert_eq!(Array::arange(device, 1.0f64, 2.0, 0.375)?.to_vec()?, [1.0, 1.375, 1.75]);
        for (stop, step, len) in [(1.0f32, 0.01, 100), (0.3, 0.1, 3), (-0.6, -0.2, 3), (1.001, 0.01, 101)] {
            assert_eq!(Array::arange(device, 0.0, stop, step)?.len(), len, "{stop} by {step}");
        }
        let half = kernelsmith::f16::from_f32;
        assert_eq!(Array::arange(device, half(0.0), half(1.0), half(0.1))?.len(), 10);
        // 4095 rounds to 4096, but is a whole step short of it.
        assert_eq!(Array::arange(device, half(0.0), half(4096.0), half(1.0))?.len(), 4096);
        let spaced = Array::linspace(device, 0.1f64, 0.9, 4)?.to_vec()?;
        assert_eq!(spaced, [0.1, 0.366_666_666_666_666_7, 0.633_333_333_333_333_3, 0.9]);
        assert_eq!(Array::linspace(device, 5.0f64, 9.0, 1)?.to_vec()?, [5.0]);
        assert_eq!(Array::<i8>::eye(device, 3)?.to_ndarray()?, ndarray::Array2::<i8>::eye(3).into_dyn());
        Ok(())
    }

    fn gather_and_scatter_match_ndarray(device: &Device) -> Result<()> {
        let host = Array3::from_shape_fn((3, 4, 5), |(a, b, c)| (100 * a + 10 * b + c) as i32);
        let (x, at) = (Array::from_ndarray(device, &host)?, Array::from_slice(device, &[-1, 0])?);
        for axis in 0..3 {
            let places = [host.shape()[axis] - 1, 0];
            let picked = x.gather(&at, axis)?;
            assert_eq!(picked.to_ndarray()?, host.select(Axis(axis), &places).into_dyn());

            let mut target = Array::zeros(device, x.shape())?;
            target.scatter(&at, &picked, axis)?;
            let kept = |(a, b, c): (usize, usize, usize)| i32::from(places.contains(&[a, b, c][axis]));
            assert_eq!(target.to_ndarray()?, (&host * Array3::from_shape_fn(host.dim(), kept)).into_dyn());
        }
        Ok(())
    }

    fn an_index_outside_its_axis_touches_nothing(device: &Device) -> Result<()> {
        let mut x = Array::<i32>::zeros(device, [3, 2])?;
        for index in [2, -3, i32::MIN] {
            let at = Array::from_slice(device, &[index])?;
            let error = x.gather(&at, 1)?.to_vec().unwrap_err().to_string();
            assert!(error.contains("gather") && error.contains(&index.to_string()), "{error}");
            x.scatter(&at, 7, 1)?;
            assert!(x.to_vec().is_err());
            assert_eq!(x.to_vec()?, [0; 6]);
        }
        Ok(())
    }

    fn concatenation_matches_ndarray(device: &Device) -> Result<()> {
        let host = array![[1, 2, 3], [4, 5, 6]];
        let x = Array::from_ndarray(device, &host)?;
        let joined = concatenate(&[x.view(), x.slice(s![.., ..0])?, x.slice(s![.., 1..])?], 1)?;
        assert_eq!(joined.to_ndarray()?, ndarray::concatenate![Axis(1), host, host.slice(s![.., 1..])].into_dyn());
        Ok(())
    }

    fn vectors_have_products_and_lengths(device: &Device) -> Result<()> {
        let x = Array::from_slice(device, &[3.0f32, -4.0])?;
        assert_eq!(x.dot(&x)?, 25.0);
        assert_eq!(x.outer(Array::from_slice(device, &[1.0, 2.0, 0.5])?)?.to_vec()?, [3.0, 6.0, 1.5, -4.0, -8.0, -2.0]);
        // These squares overflow `f32`.
        let large = 2f32.powi(100);
        assert_eq!(Array::from_slice(device, &[3.0 * large, 4.0 * large])?.norm()?, 5.0 * large);
        let waves = Array::from_slice(device, &[Complex::new(3.0f32, 4.0), Complex::new(0.0, -12.0)])?;
        assert_eq!(waves.norm_axis(0)?.to_vec()?, [13.0]);
        Ok(())
    }

    fn hosts_of_any_layout_read_back_equal(device: &Device) -> Result<()> {
        let columns = ndarray::Array2::from_shape_vec((2, 3).f(), vec![1, 2, 3, 4, 5, 6]).unwrap();
        for host in [columns.view(), columns.t(), columns.slice(s![..;-1, ..;2]), columns.slice(s![..0, ..])] {
            let x = Array::from_ndarray(device, &host)?;
            assert!(x.is_contiguous());
            assert_eq!(x.to_ndarray()?, host.into_dyn());
        }
        Ok(())
    }

    fn lent_slices_change_only_on_success(device: &Device) -> Result<()> {
        let (input, mut output) = ([1, 2], [0, 0]);
        let failed = device.with_copies(&mut output[..], |y| y.copy_from_slice(&[8, 9]).and(y.min_axis(1)));
        assert!(failed.is_err() && output == [0, 0]);
        device.with_copies((&input[..], &mut output[..]), |(x, y)| y.copy_from_slice(&x.to_vec()?))?;
        assert_eq!(output, input);
        Ok(())
    }
}

#[test]
fn bad_operations_name_their_fault() -> Result<()> {
    let device = Device::cpu()?;
    let (mut x, at) = (Array::<f64>::zeros(&device, [3, 2])?, Array::<u8>::zeros(&device, 1)?);
    let y = Array::<f64>::zeros(&device, [3, 2])?;
    for (outcome, kind, part) in [
        (Array::arange(&device, 0, 5, 0).map(drop), ErrorKind::Argument, "the step not 0"),
        (Array::arange(&device, 0.0, f64::NAN, 1.0).map(drop), ErrorKind::Argument, "finite"),
        (Array::arange(&device, 0.0, 1e300, 1.0).map(drop), ErrorKind::OutOfMemory, "too large"),
        (Array::linspace(&device, 0.0, f64::INFINITY, 3).map(drop), ErrorKind::Argument, "finite"),
        (x.gather(&at, 2).map(drop), ErrorKind::Shape, "gather: axis 2 is out of range"),
        (x.scatter(&at, &y, 0), ErrorKind::Shape, "`values` [3, 2] to the selection [1, 2]"),
        (concatenate(&[x.view(), x.t()], 0).map(drop), ErrorKind::Shape, "array 1 is [2, 3]"),
        (concatenate(&[&x][..0], 0).map(drop), ErrorKind::Argument, "no arrays"),
        (x.dot(&x).map(drop), ErrorKind::Shape, "use `matmul`"),
        (x.outer(&x).map(drop), ErrorKind::Shape, "not both vectors"),
    ] {
        let error = outcome.unwrap_err();
        assert!(error.kind() == kind && error.to_string().contains(part), "{error}");
    }
    Ok(())
}
