//! An RMSNorm and a softmax inside candle, checked against candle's own, with a backward pass.
//!
//! Usage: norms [--time]    (`--time` also times both sides, at 32,768 x 4,096 and on a small tensor)

use std::time::Instant;

use candle_core::{D, DType, Device, Result, Tensor};
use kernelsmith::{Float, bf16, elementwise, rowwise};
use kernelsmith_candle::{Op, Shared, apply};

const EPSILON: f32 = 1e-6;

rowwise! {
    fn rms_norm<T: Float>(x: T, weight: T, epsilon: f32) -> (y: T) {
        "float v = x; y = v * rsqrtf(row_sum(v * v) / n + epsilon) * float(weight);"
    }

    fn softmax<T: Float>(x: T) -> (y: T) {
        "float e = expf(float(x) - row_max(float(x))); y = e * (1 / row_sum(e));"
    }

    fn softmax_gradient(y: f32, of_y: f32) -> (of_x: f32) { "of_x = y * (of_y - row_sum(y * of_y));" }
}

elementwise! {
    fn sum<T: Float>(a: T, b: T) -> (c: T) { "c = a + b;" }
}

fn our_sum<T: Shared + Float>(a: &Tensor, b: &Tensor) -> Result<Tensor> {
    apply([a, b], a.shape(), |[a, b], c| sum::into::<T>(a.view()?, b.view()?, c))
}

fn our_rms_norm<T: Shared + Float>(x: &Tensor, weight: &Tensor) -> Result<Tensor> {
    apply([x, weight], x.shape(), |[x, w], y| rms_norm::into::<T>(x.view()?, w.view()?, EPSILON, y))
}

fn our_softmax<T: Shared + Float>(x: &Tensor) -> Result<Tensor> {
    apply([x], x.shape(), |[x], y| softmax::into::<T>(x.view()?, y))
}

fn trainable_softmax(x: &Tensor) -> Result<Tensor> {
    let backward = |_: [&Tensor; 1], y: &Tensor, of_y: &Tensor| {
        let of_x = apply([y, of_y], y.shape(), |[y, of_y], of_x| {
            softmax_gradient::into(y.view()?, of_y.view()?, of_x)
        });
        Ok([Some(of_x?)])
    };
    x.apply_op1(Op::new(
        "softmax",
        x.shape(),
        |[x], y| softmax::into::<f32>(x.view()?, y),
        backward,
    ))
}

/// Panics unless the largest difference is within `share` of the largest value.
fn assert_near(ours: Tensor, theirs: Tensor, share: f32) -> Result<()> {
    let [ours, theirs] = [ours, theirs].map(|it| it.to_dtype(DType::F32));
    let (ours, theirs) = (ours?, theirs?);
    let largest = |x: &Tensor| x.abs()?.max(D::Minus1)?.max_all()?.to_scalar::<f32>();
    let (difference, size) = (largest(&(ours - &theirs)?)?, largest(&theirs)?);
    assert!(difference <= share * size, "they differ by {difference}, in values up to {size}");
    Ok(())
}

type Call<'a> = &'a dyn Fn() -> Result<Tensor>;

/// The median microseconds of each call, in batches that take turns and each end with a wait.
fn microseconds<const N: usize>(device: &Device, count: u32, calls: [Call; N]) -> Result<[f64; N]> {
    let mut samples = calls.map(|_| Vec::new());
    for turn in 0..41 * N {
        let start = Instant::now();
        (0..count).try_for_each(|_| calls[turn % N]().map(drop))?;
        device.synchronize()?;
        samples[turn % N].push(start.elapsed().as_secs_f64() * 1e6 / f64::from(count));
    }
    Ok(samples.map(|mut all| *all.select_nth_unstable_by(20, f64::total_cmp).1))
}

fn compare<T: Shared + Float>(
    device: &Device,
    shape: [usize; 2],
    share: f32,
    calls: Option<u32>,
) -> Result<()> {
    let x = Tensor::randn(0f32, 1.0, &shape, device)?.to_dtype(T::DTYPE)?;
    let weight = Tensor::randn(0f32, 1.0, shape[1], device)?.to_dtype(T::DTYPE)?;
    let pairs: [(&str, Call, Call); 2] = [
        ("rms_norm", &|| our_rms_norm::<T>(&x, &weight), &|| {
            candle_nn::ops::rms_norm(&x, &weight, EPSILON)
        }),
        ("softmax", &|| our_softmax::<T>(&x), &|| candle_nn::ops::softmax_last_dim(&x)),
    ];
    for (name, ours, theirs) in pairs {
        assert_near(ours()?, theirs()?, share)?;
        print!("{name} of {shape:?} {} matches candle's", T::DTYPE.as_str());
        if let Some(calls) = calls {
            let [ours, theirs] = microseconds(device, calls, [ours, theirs])?;
            print!(", in {ours:.2} us beside its {theirs:.2}");
        }
        println!();
    }
    if let Some(calls) = calls {
        let [ours, sum, product] = microseconds(
            device,
            calls,
            [&|| our_sum::<T>(&x, &x), &|| &x + &x, &|| x.broadcast_mul(&weight)],
        )?;
        println!(
            "a sum takes {ours:.2} us beside candle's {sum:.2}; its broadcast_mul takes {product:.2}"
        );
    }
    Ok(())
}

fn main() -> Result<()> {
    let device = Device::cuda_if_available(0)?;
    let is_timed = std::env::args().any(|word| word == "--time");
    compare::<f32>(&device, [4, 256], 1e-5, is_timed.then_some(2000))?;
    if is_timed {
        compare::<f32>(&device, [32_768, 4096], 1e-5, Some(20))?;
        compare::<bf16>(&device, [32_768, 4096], 2e-2, Some(20))?;
    }

    // The same snippet takes a transposed tensor, and candle differentiates through it.
    let x = candle_core::Var::randn(0f32, 1.0, (5, 7), &device)?;
    let gradient = |y: Tensor| {
        Ok::<_, candle_core::Error>(
            y.sqr()?.sum_all()?.backward()?.get(&x).cloned().expect("`x` is a variable"),
        )
    };
    assert_near(
        gradient(trainable_softmax(&x.t()?)?)?,
        gradient(candle_nn::ops::softmax(&x.t()?, 1)?)?,
        1e-5,
    )?;
    println!("the gradient matches candle's");
    Ok(())
}
