//! Sums at repeated indices, against a loop on the host.

use kernelsmith::ndarray::{Array2, Axis};
use kernelsmith::prelude::*;
use kernelsmith::{ErrorKind, Graph, Result, f16, scatter_add};

use crate::draws::Draws;

on_every_device! {
    fn scatter_add_sums_along_either_axis(device: &Device) -> Result<()> {
        let (places, start) = ([2usize, 0, 2, 2], Array2::from_shape_fn((3, 3), |(a, b)| (a * 3 + b) as i64));
        let at = Array::from_slice(device, &[2i8, 0, -1, 2])?;
        let host = Array2::from_shape_fn((4, 3), |(a, b)| -((a * 5 + b) as i64) << 33);
        let values = Array::from_ndarray(device, &host)?;
        for axis in 0..2 {
            let (mut x, mut expected) = (Array::from_ndarray(device, &start)?, start.clone());
            scatter_add(&mut x, &at, if axis == 0 { values.view() } else { values.t() }, axis)?;
            scatter_add(&mut x, &at, 1, axis)?;
            for (&place, row) in places.iter().zip(host.rows()) {
                expected.index_axis_mut(Axis(axis), place).zip_mut_with(&row, |x, value| *x += value + 1);
            }
            assert_eq!(x.to_ndarray()?, expected.into_dyn());
            assert_eq!(scatter_add(&mut x, &at, values.slice(s![..2, ..2])?, axis).unwrap_err().kind(), ErrorKind::Shape);
        }
        Ok(())
    }

    fn narrow_types_wrap_or_round_once(device: &Device) -> Result<()> {
        let at = Array::<i8>::zeros(device, 3000)?;
        let mut bytes = Array::from_slice(device, &[100i8, 7])?;
        scatter_add(&mut bytes, &at, -3, 0)?;
        assert_eq!(bytes.to_vec()?, [(100 - 9000i32) as i8, 7]);
        let mut halves = Array::from_slice(device, &[f16::ZERO, f16::NEG_ZERO])?;
        scatter_add(&mut halves, &at, f16::ONE, 0)?;
        assert_eq!(halves.to_string(), "[3000, -0]");
        Ok(())
    }

    fn few_and_many_values_add_alike(device: &Device) -> Result<()> {
        let mut cases = vec![(500, 40), (70_000, 40)];
        cases.extend(crate::is_fast(device).then_some((5_000_000, 300_000)));
        for (count, length) in cases {
            let mut draws = Draws(9);
            let mut at = Vec::from_iter((0..count).map(|_| draws.skewed(2 * length) as i32 - length as i32));
            let values = Vec::from_iter((0..count).map(|_| draws.below(9) as f32 - 3.5));
            let mut expected = vec![1.0; length];
            at.iter().zip(&values).for_each(|(at, value)| expected[at.rem_euclid(length as i32) as usize] += value);

            let (mut x, values) = (Array::full(device, length, 1.0f32)?, Array::from_slice(device, &values)?);
            let indices = Array::from_slice(device, &at)?;
            let (graph, ()) = Graph::record(device, || scatter_add(&mut x, &indices, &values, 0))?;
            graph.replay()?;
            assert!(x.to_vec()? == expected, "{count} values");
            for index in [length as i32, -1 - length as i32] {
                at[77] = index;
                scatter_add(&mut x, Array::from_slice(device, &at)?, &values, 0)?;
                let error = x.to_vec().unwrap_err().to_string();
                assert!(error.contains(&format!("scatter_add: index {index} is out of range")), "{error}");
            }
        }
        Ok(())
    }
}
