//! Lazy expressions. `with_numpy` compares each function with NumPy's.

use kernelsmith::prelude::*;
use kernelsmith::{Complex, ErrorKind, Expression, Result, bf16, f16};

use crate::random::{Random, cases};

on_every_device! {
    fn expressions_of_views_match_ndarray(device: &Device) -> Result<()> {
        for seed in cases(device, 2) {
            let mut random = Random(seed);
            let shape = random.shape(3, 20_000);
            let x = random.window(&shape).fill(device, &mut random, f32::from)?;
            let y = random.window(&shape[1..]).fill(device, &mut random, i32::from)?;
            let (x_host, y_host) = (x.host_view().mapv(f64::from), y.host_view().mapv(f64::from));
            let expected = (2.0 - &x_host) * &y_host + &x_host;
            let lazy = (2.0 - x.view()?) * y.view()? + x.view()?;
            assert_eq!(lazy.eval()?.to_ndarray()?, expected, "seed {seed}");
        }
        Ok(())
    }

    fn expressions_are_assigned_in_place(device: &Device) -> Result<()> {
        let mut x = Array::from_slice(device, &[1, 2, 3, 4, 5, 6])?.reshape([2, 3])?;
        let row = Array::from_slice(device, &[10, 20])?;
        x.slice_mut(s![.., ..;2])?.update(|x| &x * &x + &row)?;
        assert_eq!(x.to_vec()?, [11, 2, 29, 26, 5, 56]);
        (-&row).eval_into(x.slice_mut(s![.., 1..])?)?;
        assert_eq!(x.to_vec()?, [11, -10, -20, 26, -10, -20]);
        Ok(())
    }

    fn expressions_reduce_with_no_temporary(device: &Device) -> Result<()> {
        let x = Array::from_slice(device, &[3u8, 200, 7, 100, 5, 9])?.reshape([2, 3])?;
        let distance = (x.cast::<i16>() - 8).abs();
        assert_eq!(distance.sum()?, 294);
        assert_eq!(distance.mean_axis(1)?.to_vec()?, [66.0, 32.0]);
        assert_eq!(distance.max_axis(0)?.to_vec()?, [92, 192, 1]);
        assert_eq!(distance.argmin()?, 2);
        assert_eq!((x.greater(199).any()?, x.greater(200).any()?), (true, false));
        assert_eq!((x.greater(2).all()?, x.greater(3).all()?), (true, false));
        Ok(())
    }

    fn integer_division_never_traps(device: &Device) -> Result<()> {
        let a = Array::from_slice(device, &[7, -7, 7, 1, i64::MIN, i64::MIN])?;
        let b = Array::from_slice(device, &[2, 2, -2, 0, -1, 0])?;
        let wants_quotient = Array::from_slice(device, &[true, false])?.reshape([2, 1])?;
        let both = wants_quotient.select(a.floor_divide(&b), &a % &b).eval()?;
        assert_eq!(both.to_vec()?, [3, -4, -4, 0, i64::MIN, 0, 1, 1, -1, 0, 0, 0]);
        Ok(())
    }

    fn casts_saturate_and_signed_compares_exactly_with_unsigned(device: &Device) -> Result<()> {
        let x = Array::from_slice(device, &[f32::NAN, -1e30, 1e30, -2.9])?;
        let expected = Array::from_slice(device, &[0, i64::MIN, i64::MAX, -2])?;
        // In `f64`, `i64::MAX` and 2^63 are equal.
        let above = Array::from_slice(device, &[1u64, 0, 1 << 63, u64::MAX - 1])?;
        let holds = x.cast::<i64>().equal(&expected) & expected.less(&above) & above.not_equal(&expected);
        assert_eq!(holds.eval()?.to_vec()?, [true; 4]);
        Ok(())
    }

    fn an_expression_may_have_23_operands(device: &Device) -> Result<()> {
        let x = Array::from_slice(device, &[1i64, 2])?;
        let horner = |degree| (1..=degree).fold(x.lazy(), |sum, k| k + &x * sum);
        let host = |x: i64| (1..=22).fold(x, |sum, k| k + x * sum);
        assert_eq!(horner(22).eval()?.to_vec()?, [host(1), host(2)]);
        assert_eq!(horner(22).sum()?, host(1) + host(2));
        let error = horner(23).eval().unwrap_err().to_string();
        assert!(error.contains("24 arrays and scalars") && error.contains(".eval()"), "{error}");
        Ok(())
    }
}

#[test]
fn only_the_structure_and_the_types_shape_a_kernel() -> Result<()> {
    let device = Device::cpu()?;
    let (x, y) = (Array::<f32>::zeros(&device, 4)?, Array::<f32>::zeros(&device, [2, 4])?);
    let source = |expression: Expression<f32>| expression.kernel().map(|kernel| kernel.source());
    assert_eq!(source(&x * 2.0 + 2.0)?, source(&y * 0.0 + 1.0)?);
    assert_ne!(source(&x * 2.0 + 2.0)?, source(&x * 2.0 - 2.0)?);
    assert!(!source(&x * x.view() + &x)?.contains("operand_2"));
    assert!(source(&x * x.slice(s![..;-1])?)?.contains("operand_2"));

    // A part that is used twice is computed once, or this would have 2^100 steps.
    let squares = (0..100).fold(&x + 1.0, |part, _| &part * &part);
    assert_eq!(source(squares)?.matches("lazy::multiply").count(), 100);
    Ok(())
}

#[test]
fn scalars_take_numpys_types_on_either_side() -> Result<()> {
    fn has<T>(_: Expression<'_, T>) -> &'static str {
        std::any::type_name::<T>().rsplit("::").next().unwrap()
    }
    fn generic<T: Float>(x: &Array<T>) -> Expression<'_, T> {
        (x.exp() + T::nearest(1.0)).log() / x.abs()
    }
    let device = Device::cpu()?;
    let (float, byte) = (Array::<f32>::zeros(&device, 1)?, Array::<u8>::zeros(&device, 1)?);
    let (half, brain) = (Array::<f16>::zeros(&device, 1)?, Array::<bf16>::zeros(&device, 1)?);
    let (wave, mask) = (Array::<Complex<f32>>::zeros(&device, 1)?, float.greater(0));
    assert_eq!(
        [has(2.0 * &float), has(1 - &float), has(float.pow(2)), has(generic(&float))],
        ["f32"; 4]
    );
    assert_eq!([has(2 * &byte), has(1 << &byte), has(byte.clip(1, 9))], ["u8"; 3]);
    assert_eq!([has(2.5 * &byte), has(&byte / 2), has(&float + byte.cast::<i32>())], ["f64"; 3]);
    assert_eq!(
        [has(0.5 * &half), has(&half + 1), has(byte.sqrt()), has(&half + &byte)],
        ["f16"; 4]
    );
    assert_eq!([has(&brain * 0.5), has(&brain + &half)], ["bf16", "f32"]);
    assert_eq!([has(2.0 * &wave), has(&float * Complex::<f32>::I)], ["Complex<f32>"; 2]);
    assert_eq!([has(wave.abs()), has(&mask + 1), has(!&mask & true)], ["f32", "i64", "bool"]);
    assert_eq!(has(mask.clone().select(0.0, &float)), "f32");
    assert_eq!(has(mask.clone().select(&byte, &half)), "f16");
    assert_eq!(has(mask.select(1u8, 2)), "u8");
    Ok(())
}

#[test]
fn a_bad_expression_names_its_fault() -> Result<()> {
    let device = Device::cpu()?;
    let (mut x, y) = (Array::<f32>::zeros(&device, 4)?, Array::<f32>::zeros(&device, [3, 4])?);
    let (empty, far) =
        (Array::<f32>::zeros(&device, 0)?, Array::<f32>::zeros(&Device::checked()?, 4)?);
    let endless = (0..100_000).fold(y.lazy(), |part, _| part.sin());
    for (outcome, kind, part) in [
        ((&x + y.t()).eval().map(drop), ErrorKind::Shape, "eval: cannot broadcast [4] with [4, 3]"),
        ((&x + &far).eval().map(drop), ErrorKind::DeviceMismatch, "checked"),
        (
            x.update(|x| x + &y),
            ErrorKind::Shape,
            "update: cannot write an expression of [3, 4] to [4]",
        ),
        (y.sin().min_axis(2).map(drop), ErrorKind::Shape, "min_axis: axis 2 is out of range"),
        (empty.sin().max().map(drop), ErrorKind::Shape, "is empty"),
        (endless.eval().map(drop), ErrorKind::Argument, "more than 1000 steps"),
    ] {
        let error = outcome.unwrap_err();
        assert!(error.kind() == kind && error.to_string().contains(part), "{error}");
    }
    assert_eq!((&empty + 1.0).eval()?.shape(), [0]);
    assert_eq!(empty.cast::<i32>().eval()?.shape(), [0]);
    assert_eq!(empty.to_owned()?.shape(), [0]);
    Ok(())
}

#[test]
fn a_scalar_is_rounded_once() {
    let tiny = 2f64.powi(-40);
    assert_eq!(
        [2049.0 + tiny, 2049.0, -2051.0 + tiny].map(f16::nearest),
        [2050.0, 2048.0, -2050.0].map(f16::from_f32)
    );
    assert_eq!(
        [257.0 + tiny, 1e300, 1e-300].map(bf16::nearest),
        [258.0, f32::INFINITY, 0.0].map(bf16::from_f32)
    );
}
