//! `rowwise!`: every plan against an `f64` reference, and what the snippet may say.

use kernelsmith::prelude::*;
use kernelsmith::{ErrorKind, Result, bf16, f16};
use ndarray::{ArrayD, ArrayViewD, Axis};

use crate::random::{Random, Window, cases};

#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(C)]
struct Best {
    value: f32,
    at: i64,
}

rowwise! {
    fn softmax<T: Float>(x: T) -> (y: T) { "float e = expf(x - row_max(x)); y = e / row_sum(e);" }

    /// Each result depends on every element, on its place, and on a total before it.
    fn mix(x: i32, weight: i32, bias: i32, z: &mut i32) -> (#[per_row] total: i64) {
        "int low = row_min(x), above = x - low;
         total = row_sum((long long)above * weight * (i % 7 + 1) + z) + n;
         z = int(total % 1000) + above + bias + i % 5;"
    }

    fn variance(x: f32) -> (#[per_row] v: f32) { "float d = x - row_sum(x) / n; v = row_sum(d * d) / n;" }
    fn extremes<T: Number>(x: T) -> (#[per_row] low: T, #[per_row] high: T) {
        "low = row_min(x); high = row_max(x);"
    }
    fn cross_entropy(x: f32, label: i32) -> (#[per_row] loss: f32) {
        "float top = row_max(x);
         loss = top + logf(row_sum(expf(x - top))) - row_sum(i == label ? x : 0.0f);"
    }
}

fn exact_softmax(x: &ArrayViewD<'_, f64>, axis: usize) -> ArrayD<f64> {
    let top = x.fold_axis(Axis(axis), f64::NEG_INFINITY, |a, b| a.max(*b));
    let powers = (x - &top.insert_axis(Axis(axis))).exp();
    &powers / &powers.sum_axis(Axis(axis)).insert_axis(Axis(axis))
}

fn check_softmax<T: Float + Into<f64>>(
    device: &Device,
    (window, axis): (Window, usize),
    convert: fn(f32) -> T,
    tolerance: f64,
) -> Result<()> {
    let label = format!("{window:?} along {axis}");
    let x = window.fill(device, &mut Random(1), |value| convert(f32::from(value) / 32.0))?;
    let found = softmax::along::<T>(&[axis], x.view()?)?.to_vec()?;
    let exact = exact_softmax(&x.host_view().mapv(Into::into).view(), axis);
    for (at, (found, exact)) in found.into_iter().map(Into::<f64>::into).zip(&exact).enumerate() {
        assert!((found - exact).abs() <= tolerance * exact, "{label}: {found} for {exact} at {at}");
    }
    Ok(())
}

/// Runs `mix` through three windows, and checks the target's whole array, hidden parts included.
fn check_mix(device: &Device, [x, weight, z]: [Window; 3], axes: &[usize]) -> Result<()> {
    let (label, random) = (format!("{x:?} {weight:?} {z:?} along {axes:?}"), &mut Random(2));
    let x = x.fill(device, random, i32::from)?;
    let weight = weight.fill(device, random, i32::from)?;
    let mut z = z.fill(device, random, i32::from)?;
    let totals = mix::along(axes, x.view()?, weight.view()?, 3, z.view_mut()?)?;

    let shape = z.host_view().shape().to_vec();
    let mut order: Vec<_> = (0..shape.len()).collect();
    order.sort_by_key(|axis| axes.contains(axis));
    let length: usize = axes.iter().map(|&axis| shape[axis]).product();
    let by_rows = |view: ArrayViewD<'_, i32>| -> Vec<i64> {
        let view = view.broadcast(&shape[..]).unwrap().permuted_axes(&order[..]);
        view.iter().map(|&value| value.into()).collect()
    };
    let [xs, weights, zs] = [x.host_view(), weight.host_view(), z.host_view()].map(by_rows);
    let (mut exact_totals, mut updated) = (Vec::new(), Vec::new());
    for row in (0..xs.len()).step_by(length) {
        let low = xs[row..row + length].iter().min().unwrap();
        let term =
            |i: usize| (xs[row + i] - low) * weights[row + i] * (i as i64 % 7 + 1) + zs[row + i];
        let total = (0..length).map(term).sum::<i64>() + length as i64;
        updated.extend((0..length).map(|i| total % 1000 + xs[row + i] - low + 3 + i as i64 % 5));
        exact_totals.push(total);
    }
    let target = z.host_view_mut().permuted_axes(&order[..]);
    target.into_iter().zip(updated).for_each(|(z, value)| *z = value as i32);
    assert!(totals.to_vec()? == exact_totals, "totals of {label}");
    assert!(z.array.to_vec()? == z.host.as_slice().unwrap(), "{label}");
    Ok(())
}

fn row(device: &Device, values: &[f32]) -> Result<Array<f32>> {
    Array::from_slice(device, values)
}

on_every_device! {
    fn a_row_of_any_length_finds_a_home(device: &Device) -> Result<()> {
        // A part of a warp, a warp, a block, shared memory, several blocks, and more than all hold.
        let mut shapes = vec![[70, 1], [70, 7], [9, 256], [3, 701], [2, 1500], [2, 4001], [1, 20_000]];
        if crate::is_fast(device) {
            shapes.extend([[300_000, 1], [40_000, 7], [5000, 256]]);
            shapes.extend([[300, 8192], [40, 20_000], [70, 50_257], [9, 400_001], [2, 4_000_000]]);
        } else if device.is_gpu() {
            shapes.push([2, 70_001]);
        }
        for shape in shapes {
            let plain = || Window::plain(&shape);
            check_mix(device, [plain(), Window::plain(&shape[1..]), plain()], &[1])?;
        }
        Ok(())
    }

    fn few_contiguous_rows_give_exact_totals(device: &Device) -> Result<()> {
        // Parts of a warp and up to eight warps, full and not, with packs and without.
        let shapes = [[1, 1], [33, 4], [37, 3], [19, 40], [5, 128], [3, 33], [4, 260], [2, 201], [2, 1024]];
        for shape in shapes {
            let plain = || Window::plain(&shape);
            check_mix(device, [plain(), Window::plain(&shape[1..]), plain()], &[1])?;
            check_mix(device, [plain(), Window::plain(&[shape[0], 1]), plain()], &[1])?;
        }
        Ok(())
    }

    fn few_contiguous_rows_may_fold_structs_and_use_whole_arrays(device: &Device) -> Result<()> {
        rowwise! {
            fn below_best(x: f32, table: &[f32], counts: &mut [u32]) -> (y: f32, #[per_row] found: Best) {
                "Best best = row_fold((Best{x, i}), (Best{-INFINITY, 0}),
                                      a.value > b.value || (a.value == b.value && a.at < b.at) ? a : b);
                 y = best.value - x + table[i % 2];
                 atomicAdd(&counts[i % 2], 1u);
                 if (i == best.at) found = best;"
            }
        }
        for [rows, length] in [[11, 6], [7, 24], [3, 70], [2, 644]] {
            let x = Window::plain(&[rows, length]).fill(device, &mut Random(4), f32::from)?;
            let mut counts = Array::<u32>::zeros(device, 2)?;
            let (y, found) = below_best(&x.array, row(device, &[0.0, 0.5])?, &mut counts)?;
            let (mut exact_y, mut bests) = (Vec::new(), Vec::new());
            for row in x.host.rows() {
                let top = row.fold(f32::MIN, |a, &b| a.max(b));
                exact_y.extend(row.iter().zip([0.0, 0.5].iter().cycle()).map(|(x, odd)| top - x + odd));
                bests.extend(row.iter().position(|&x| x == top).map(|at| Best { value: top, at: at as i64 }));
            }
            assert_eq!((y.to_vec()?, found.to_vec()?), (exact_y, bests));
            assert_eq!(counts.to_vec()?, [(rows * length / 2) as u32; 2]);
        }
        let mut counts = Array::<u32>::zeros(device, 2)?;
        let (y, _) = below_best(row(device, &[1.0; 8])?, row(device, &[0.0])?, &mut counts)?;
        assert!(y.to_vec().unwrap_err().to_string().contains("`table`"));
        Ok(())
    }

    fn rows_may_lie_across_memory(device: &Device) -> Result<()> {
        let mut shapes = vec![[5, 600], [29, 77], [13, 44], [90, 3], [300, 40]];
        if crate::is_fast(device) {
            shapes.extend([[4096, 260], [1001, 67], [30_000, 64], [1_000_003, 3]]);
        }
        for shape in shapes {
            let plain = || Window::plain(&shape);
            check_mix(device, [plain(), Window::plain(&[shape[0], 1]), plain()], &[0])?;
            let turned = || Window::plain(&shape).permuted(&[1, 0]);
            check_mix(device, [turned(), Window::plain(&[shape[0], 1]), plain()], &[0])?;
        }
        Ok(())
    }

    fn random_views_and_axes_give_exact_totals(device: &Device) -> Result<()> {
        for seed in cases(device, 6) {
            let random = &mut Random(seed);
            let shape = random.shape(4, if crate::is_fast(device) { 3_000_000 } else { 12_000 });
            let axes: Vec<_> = (0..shape.len()).rev().filter(|_| random.below(3) > 0).collect();
            let narrowed: Vec<_> = shape.iter().map(|&extent| random.pick(&[1, extent])).collect();
            check_mix(device, [&shape, &narrowed, &shape].map(|shape| random.window(shape)), &axes)?;
        }
        Ok(())
    }

    fn softmax_of_random_views_agrees_with_f64(device: &Device) -> Result<()> {
        for seed in cases(device, 4) {
            let random = &mut Random(100 + seed);
            let shape = random.shape(3, if crate::is_fast(device) { 3_000_000 } else { 12_000 });
            let case = (random.window(&shape), random.below(shape.len()));
            match seed % 2 {
                0 => check_softmax::<f32>(device, case, |value| value, 2e-6)?,
                _ => check_softmax(device, case, bf16::from_f32, 4e-3)?,
            }
        }
        check_softmax(device, (Window::plain(&[3, 301]), 1), f16::from_f32, 5e-4)
    }

    fn the_same_call_gives_the_same_bits(device: &Device) -> Result<()> {
        let length = if crate::is_fast(device) { 3_000_000 } else { 9000 };
        let x = Window::plain(&[2, length]).fill(device, &mut Random(3), |it| f32::from(it) / 7.0)?;
        let first = variance(&x.array)?.to_vec()?;
        for _ in 0..4 {
            assert_eq!(variance(&x.array)?.to_vec()?, first);
        }
        let exact = x.host.mapv(f64::from).var_axis(Axis(1), 0.0);
        assert!(first.iter().zip(exact).all(|(&found, exact)| (f64::from(found) / exact - 1.0).abs() < 1e-6));
        Ok(())
    }

    fn special_rows_give_numpys_answers(device: &Device) -> Result<()> {
        let never = f32::NEG_INFINITY;
        let x = row(device, &[never, never, never, 1.0, f32::NAN, 2.0, never, 0.0, 0.0])?.reshape([3, 3])?;
        let y = softmax::<f32>(&x)?.to_vec()?;
        assert!(y[..6].iter().all(|value| value.is_nan()) && y[6..] == [0.0, 0.5, 0.5], "{y:?}");
        let (low, high) = extremes::<f32>(&x)?;
        assert_eq!(format!("{:?}", [low.to_vec()?, high.to_vec()?]), "[[-inf, NaN, -inf], [-inf, NaN, 0.0]]");
        let (low, high) = extremes::<i64>(Array::from_slice(device, &[i64::MIN, i64::MIN])?)?;
        assert_eq!([low.to_vec()?, high.to_vec()?], [[i64::MIN]; 2]);

        let empty = Array::<f32>::zeros(device, [2, 0])?;
        assert_eq!(softmax::<f32>(&empty)?.shape(), [2, 0]);
        assert_eq!(format!("{:?}", variance(&empty)?.to_vec()?), "[NaN, NaN]");
        assert_eq!(variance::along(&[0], &empty)?.shape(), [0]);
        let mut nothing = Array::<i32>::zeros(device, [2, 0])?;
        rowwise! {
            fn count(base: i32, x: &mut i32) -> (#[per_row] y: i32) { "y = base + row_sum(x + 1) + n; x = 9;" }
        }
        let bases = Array::from_slice(device, &[4, 5])?.reshape([2, 1])?;
        assert_eq!(count(&bases, &mut nothing)?.to_vec()?, [4, 5]);
        let error = extremes::<f32>(&empty).unwrap_err();
        assert!(error.kind() == ErrorKind::Shape && error.to_string().contains("no minimum or maximum"));
        Ok(())
    }

    fn a_snippet_may_be_written_in_many_ways(device: &Device) -> Result<()> {
        rowwise! {
            #[preamble = "template <int A, int B> __device__ float scaled(float x) { return A * x + B; }
                          __device__ Best better(Best a, Best b) {
                              return a.value > b.value || (a.value == b.value && a.at < b.at) ? a : b;
                          }"]
            fn everything(x: f32, table: &[f32], counts: &mut [u32])
                -> (y: f32, #[per_row] best: Best, #[per_row] only: i32)
            {
                "atomicAdd(&counts[0], 1u);
                 if (x > 2) atomicAdd(&counts(1), 1u);
                 for (int k = 0; k < 9; ++k) { if (k == 2) break; y += 1; }
                 float row_max = row_max(x), rest = row_max - x, sum = scaled<2, 1>(row_sum(rest + y));
                 { float product = row_fold(x, 1, a * b); y = product + table[int(x / row_sum(x) * 4)]; }
                 if (row_min(x - row_min(x)) != 0) y = -1;
                 y += n > 1 ? sum + row_sum(x > 1) : 0;
                 best = row_fold((Best{x, i}), (Best{-INFINITY, 0}), better(a, b));
                 if (x != 3) continue;
                 only = 10 * coordinate(0) + i;"
            }
        }
        let x = row(device, &[1.0, 3.0, 4.0, 2.0, 2.0, 3.0])?.reshape([2, 3])?;
        let mut counts = Array::<u32>::zeros(device, 2)?;
        let (y, best, only) = everything(&x, row(device, &[0.0, 100.0, 200.0])?, &mut counts)?;
        assert_eq!(y.to_vec()?, [35.0, 135.0, 235.0, 132.0, 132.0, 132.0]);
        assert_eq!(best.to_vec()?, [Best { value: 4.0, at: 2 }, Best { value: 3.0, at: 2 }]);
        assert_eq!((only.to_vec()?, counts.to_vec()?), (vec![1, 12], vec![6, 3]));
        Ok(())
    }

    fn results_go_into_existing_arrays_and_graphs(device: &Device) -> Result<()> {
        let length = if device.is_gpu() { 300_000 } else { 5000 };
        let mut x = Array::<f32>::zeros(device, [2, length])?;
        let labels = Array::from_slice(device, &[0, 1])?.reshape([2, 1])?;
        let mut losses = Array::<f32>::zeros(device, [2, 2])?;
        let mut y = Array::<f32>::zeros(device, [length, 2])?;
        let (graph, ()) = kernelsmith::Graph::record(device, || {
            cross_entropy::into(&x, &labels, losses.slice_mut(s![..;-1, 1])?)?;
            softmax::along_into::<f32>(&[0], x.t(), &mut y)
        })?;
        x.slice_mut(s![.., 0])?.fill((length as f32 - 1.0).ln())?;
        graph.replay()?;
        let exact = [0.0, (2.0 * (length as f32 - 1.0)).ln(), 0.0, 2f32.ln()];
        let found = losses.to_vec()?;
        assert!(found.iter().zip(exact).all(|(found, exact)| (found - exact).abs() < 1e-4), "{found:?}");
        assert!(y.slice(s![0, ..])?.to_vec()?.iter().all(|half| (half - 0.5).abs() < 1e-5));
        Ok(())
    }
}

#[test]
fn a_misplaced_fold_is_an_error_at_its_line() -> Result<()> {
    let x = row(&Device::cpu()?, &[1.0])?;
    macro_rules! refused {
        ($cause:literal, $code:literal) => {{
            rowwise! { fn faulty(x: f32, counts: &mut [u32]) -> (y: f32) { $code } }
            let error = faulty(&x, &mut Array::zeros(x.device(), 1)?).unwrap_err();
            let (text, place) = (error.to_string(), format!("rows.rs:{}:", line!()));
            assert_eq!(error.kind(), ErrorKind::Compile);
            assert!(text.contains($cause) && text.contains(&place), "{text}");
            assert_eq!(text.matches("error:").count(), 1, "{text}");
        }};
    }
    refused!("in a loop", "for (int k = 0; k < 2; ++k) y += row_sum(x);");
    refused!("in a loop", "while (row_max(y) < 1) y += x;");
    refused!("in a loop", "do { y += 1; } while (row_max(y) < 1);");
    refused!("in a loop", "TWICE(k) y += row_sum(x);");
    refused!("in a branch", "if (x > 0) y = row_sum(x);");
    refused!("in a branch", "if (x > 0) y = 1; else if (row_sum(x) > 0) y = 2;");
    refused!("in a branch", "switch (i) { case 0: { y = 1; } default: y = row_sum(x); }");
    refused!("follows a `continue`", "if (x > 0) continue; y = row_sum(x);");
    refused!("follows a `continue`", "for (;;) { return; } y = row_sum(x);");
    refused!("in a function", "auto mean = [&] { return row_sum(x) / n; }; y = mean();");
    refused!("or a macro", "\n#define MEAN(v) (row_sum(v) / n)\ny = MEAN(x);");
    refused!("takes one value", "y = row_sum(x, x);");
    refused!("an identity", "y = row_fold(x, a * b);");
    refused!("statement of its own", "float t; y = (t = x, row_sum(t));");
    refused!("`atomicAdd` is used before", "y = atomicAdd(&counts[0], 1u); y = row_sum(y);");
    refused!("`counts` is used before", "counts[0] = 1; y = row_sum(counts[0]);");
    refused!("missing", "float t = missing; y = row_sum(t) + row_max(t);");
    Ok(())
}

#[test]
fn a_fold_yields_to_the_users_own_name() -> Result<()> {
    rowwise! {
        #[preamble = "__device__ float row_sum(float x) { return 10 * x; }"]
        fn own(x: f32, row_min: f32) -> (y: f32) { "if (x > 1) y = row_sum(x); y += row_max(x) + row_min;" }
    }
    assert_eq!(own(row(&Device::cpu()?, &[1.0, 2.0])?, 0.5)?.to_vec()?, [2.5, 22.5]);
    Ok(())
}

#[test]
fn bad_axes_and_shapes_are_named() -> Result<()> {
    let x = Array::<f32>::zeros(&Device::cpu()?, [2, 3])?;
    let wrong = &mut Array::<f32>::zeros(x.device(), 3)?;
    let errors = [
        (variance::along(&[2], &x).map(drop), "axis 2 is out of range"),
        (variance::along(&[1, 1], &x).map(drop), "axis 1 is repeated"),
        (variance::into(&x, &mut *wrong), "`v` has the shape [3]"),
        (softmax::into::<f32>(&x, &mut *wrong), "`y` [3] is written"),
    ];
    for (outcome, cause) in errors {
        let error = outcome.unwrap_err();
        assert!(error.kind() == ErrorKind::Shape && error.to_string().contains(cause), "{error}");
    }
    Ok(())
}

rowwise! {
    fn shifted_totals(x: i32, narrow: i8, wide: i64) -> (y: i64, #[per_row] total: i32) {
        "total = row_sum(x); y = total * wide + x * narrow;"
    }
}

on_every_device! {
    /// Few layouts come up, so most calls repeat an earlier launch with other arrays and values.
    fn a_repeated_call_uses_its_own_arguments(device: &Device) -> Result<()> {
        let mut draws = crate::draws::Draws(16);
        for _ in 0..60 {
            let host = ndarray::Array2::from_shape_fn((9, 12), |_| draws.below(100) as i32);
            let whole = Array::from_slice(device, host.as_slice().unwrap())?.reshape([9, 12])?;
            let (first, step, axis) = (draws.below(2), [1, -1][draws.below(2)], draws.below(2));
            let part = s![1..9; step, first..first + 8];
            let (narrow, wide) = (draws.below(9) as i8, draws.below(1 << 40) as i64);
            let (y, total) = shifted_totals::along(&[axis], whole.slice(part)?, narrow, wide)?;
            let (x, axis) = (host.slice(part), ndarray::Axis(axis));
            assert_eq!(total.to_vec()?, x.sum_axis(axis).to_vec());
            let spread = x.sum_axis(axis).insert_axis(axis).mapv(i64::from) * wide;
            let expected = x.mapv(|it| i64::from(it) * i64::from(narrow)) + spread;
            assert_eq!(y.to_vec()?, Vec::from_iter(expected.iter().copied()));
        }
        Ok(())
    }
}
