//! Matrix products, against sums written out on the host.

use kernelsmith::prelude::*;
use kernelsmith::{Complex, ErrorKind, Graph, Matmul, Result, Stream, Summable, bf16, f16};
use ndarray::{ArrayD, ArrayViewD, Dimension};

use crate::random::{Random, cases};

/// The product in `shape`, of operands that have at least two axes.
fn reference(left: ArrayViewD<f32>, right: ArrayViewD<f32>, shape: &[usize]) -> ArrayD<f32> {
    let (batch, inner) = (shape.len() - 2, left.shape()[left.ndim() - 1]);
    let left = left.broadcast([&shape[..=batch], &[inner]].concat()).unwrap();
    let right = right.broadcast([&shape[..batch], &[inner, shape[batch + 1]]].concat()).unwrap();
    ArrayD::from_shape_fn(shape, |place| {
        let (mut a, mut b) = (place.slice().to_vec(), place.slice().to_vec());
        (0..inner).fold(0.0, |sum, k| {
            (a[batch + 1], b[batch]) = (k, k);
            sum + left[&a[..]] * right[&b[..]]
        })
    })
}

fn small_product<T: Summable<Mean = T>>(
    device: &Device,
    convert: impl Fn(f32) -> T,
) -> Result<Vec<T>> {
    let x = Array::from_slice(device, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0].map(&convert))?
        .reshape([2, 3])?;
    let mut out = Array::from_slice(device, &[convert(1.0); 4])?.reshape([2, 2])?;
    Matmul::new().scale(2.0).keep(-1.0).run(&x, x.t(), &mut out)?;
    out.to_vec()
}

on_every_device! {
    fn products_of_views_match_the_host(device: &Device) -> Result<()> {
        for seed in cases(device, 30) {
            let mut random = Random(seed);
            let [rows, inner, columns] = [(); 3].map(|()| random.pick(&[1, 2, 3, 7, 18]));
            let batch: Vec<_> = (0..random.below(3)).map(|_| random.pick(&[1, 2, 3])).collect();
            let shape = [&batch[..], &[rows, columns]].concat();
            let mut twin = |shape: &[usize]| random.window(shape).fill(device, &mut random, f32::from);
            let left = twin(&[&batch[..], &[rows, inner]].concat())?;
            let right = twin(&[&batch[batch.len().min(seed as usize % 3)..], &[inner, columns]].concat())?;
            let mut out = twin(&shape)?;

            let keep = (seed % 2) as f32;
            Matmul::new().scale(2.0).keep(keep.into()).run(left.view()?, right.view()?, out.view_mut()?)?;
            let expected = 2.0 * reference(left.host_view(), right.host_view(), &shape) + keep * &out.host_view();
            out.host_view_mut().assign(&expected);
            assert_eq!(out.array.to_ndarray()?, out.host, "seed {seed}");
        }
        Ok(())
    }

    fn products_of_vectors_and_of_nothing(device: &Device) -> Result<()> {
        let x = Array::from_slice(device, &[1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0])?.reshape([2, 3])?;
        let (row, column) = (x.slice(s![0, ..])?, x.slice(s![.., 0])?);
        assert_eq!(x.matmul(&row)?.to_string(), "[14, 32]");
        assert_eq!(column.matmul(&x)?.to_string(), "[17, 22, 27]");
        assert_eq!(row.matmul(&row)?.to_string(), "14");
        assert_eq!(row.matmul(x.view().reshape([2, 3, 1])?)?.to_string(), "[[14],\n [32]]");
        let none = x.slice(s![.., ..0])?;
        assert_eq!(none.matmul(none.t())?.to_vec()?, [0.0; 4]);
        assert_eq!(none.t().matmul(&x)?.shape(), [0, 3]);

        let mut out = Array::from_slice(device, &[f32::NAN; 2])?;
        x.matmul_into(&row, &mut out)?;
        // A kernel reads it, so the checked device must know that it was written.
        assert_eq!((out.to_vec()?, x.matmul(&row)?.sum()?), (vec![14.0, 32.0], 46.0));
        Ok(())
    }

    fn products_of_every_type(device: &Device) -> Result<()> {
        let expected = [27.0, 63.0, 63.0, 153.0];
        assert_eq!(small_product(device, f16::from_f32)?, expected.map(f16::from_f32));
        assert_eq!(small_product(device, bf16::from_f32)?, expected.map(bf16::from_f32));
        assert_eq!(small_product(device, f64::from)?, expected.map(f64::from));
        let turned = expected.map(|value| Complex::new(-value - 1.0, -1.0));
        assert_eq!(small_product(device, |value| Complex::new(0.0, value))?, turned);
        let wide = turned.map(|z| Complex::new(f64::from(z.re), f64::from(z.im)));
        assert_eq!(small_product(device, |value| Complex::new(0.0, f64::from(value)))?, wide);
        Ok(())
    }

    fn a_scale_of_zero_reads_no_factor(device: &Device) -> Result<()> {
        fn check<T: Float + Summable<Mean = T>>(device: &Device, scale: f64) -> Result<()> {
            for side in [2, 70] {
                let x = Array::full(device, [side, side], T::nearest(f64::NAN))?;
                let mut out = Array::full(device, [side, side], T::nearest(3.0))?;
                for (keep, expected) in [(2.0, 6.0), (0.0, 0.0)] {
                    Matmul::new().scale(scale).keep(keep).run(&x, x.t(), &mut out)?;
                    assert!(out.to_vec()?.iter().all(|&it| it == T::nearest(expected)));
                }
            }
            Ok(())
        }
        check::<f16>(device, 0.0)?;
        check::<f32>(device, -0.0)?;
        check::<f32>(device, 1e-60)?;
        check::<f64>(device, 0.0)
    }

    fn large_products_keep_all_the_bits_of_f32(device: &Device) -> Result<()> {
        let values: Vec<_> = (0..257 * 256).map(|at| 1.0 + at as f32 * f32::EPSILON).collect();
        let x = Array::from_slice(device, &values)?.reshape([257, 256])?;
        let identity = Array::from_ndarray(device, &ndarray::Array2::eye(256))?;
        let mut out = x.matmul(&identity)?;
        assert!(out.to_vec()? == values);
        Matmul::new().tf32(true).run(&x, &identity, &mut out)?;
        assert!(out.to_vec()?.iter().zip(&values).all(|(found, value)| (found - value).abs() < 1e-3));
        Ok(())
    }

    fn products_follow_streams_and_graphs(device: &Device) -> Result<()> {
        let mut x = Array::from_slice(device, &[1.0f32, 1.0, 0.0, 1.0])?.reshape([2, 2])?;
        let (graph, cube) = Graph::record(device, || x.matmul(&x)?.matmul(&x))?;
        for corner in [2.0, 5.0] {
            x.copy_from_slice(&[1.0, corner, 0.0, 1.0])?;
            graph.replay()?;
            let sixth = Stream::new(device)?.run(|| cube.matmul(&cube))?;
            assert_eq!(sixth.to_vec()?, [1.0, 6.0 * corner, 0.0, 1.0]);
        }
        Ok(())
    }
}

#[test]
fn a_bad_product_names_its_fault() -> Result<()> {
    let zeros = |shape: &[usize]| Array::<f32>::zeros(&Device::cpu()?, shape);
    let (x, far) = (zeros(&[2, 3])?, Array::zeros(&Device::checked()?, 3)?);
    for (outcome, kind, part) in [
        (x.matmul(&x).map(drop), ErrorKind::Shape, "cannot multiply [2, 3] by [2, 3]"),
        (x.matmul(zeros(&[])?).map(drop), ErrorKind::Shape, "by []"),
        (zeros(&[])?.matmul(zeros(&[])?).map(drop), ErrorKind::Shape, "[] by []"),
        (zeros(&[2, 1, 1])?.matmul(zeros(&[3, 1, 1])?).map(drop), ErrorKind::Shape, "batches"),
        (x.matmul_into(x.t(), &mut zeros(&[4])?), ErrorKind::Shape, "is [2, 2], and `out` is [4]"),
        (x.matmul(&far).map(drop), ErrorKind::DeviceMismatch, "cpu and checked"),
    ] {
        let error = outcome.unwrap_err();
        assert!(error.kind() == kind && error.to_string().contains(part), "{error}");
    }
    Ok(())
}
