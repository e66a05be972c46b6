//! Textures, against the rules of the CUDA programming guide worked out on the host.

use kernelsmith::prelude::*;
use kernelsmith::{Edge, ErrorKind, Graph, Module, Result, Sampling, Stream, Texture, f16};

elementwise! {
    fn sample<const RANK: u32>(texture: &Texture<f32>, x: f32, y: f32, z: f32) -> (value: f32) {
        "if (RANK == 1) value = tex1D<float>(texture, x);
         if (RANK == 2) value = tex2D<float>(texture, x, y);
         if (RANK == 3) value = tex3D<float>(texture, x, y, z);"
    }
    fn fetch<T: Integer>(texture: &Texture<T>, x: f32) -> (value: T) { "value = tex1D<T>(texture, x);" }
}

reduction! {
    fn total(texture: &Texture<f32>, x: f32) -> f32 {
        map: "tex1D<float>(texture, x)", reduce: "a + b", identity: "0"
    }
}

raw_kernel! {
    unsafe fn colour_at(image: &Texture<f32>, x: f32, y: f32, colour: &mut [f32]) {
        "*(float4*)colour = tex2D<float4>(image, x, y);"
    }
}

/// A seeded whole number below `bound`.
fn drawn(seed: usize, bound: usize) -> usize {
    let mixed = (seed as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 33) as usize % bound
}

/// The value at `point`, in texels with the slowest axis first, by exact interpolation.
fn reference(texels: &[f32], shape: &[usize], point: &[f64], edge: Edge, is_linear: bool) -> f64 {
    let Some((&size, inner)) = shape.split_first() else { return texels[0].into() };
    let at = |index: f64| {
        let (mut index, size) = (index as isize, size as isize);
        while !(0..size).contains(&index) {
            index = match edge {
                Edge::Clamp => index.clamp(0, size - 1),
                Edge::Wrap => index - size * index.signum(),
                Edge::Mirror if index < 0 => -1 - index,
                Edge::Mirror => 2 * size - 1 - index,
                _ => return 0.0,
            };
        }
        let plane = &texels[index as usize * inner.iter().product::<usize>()..];
        reference(plane, inner, &point[1..], edge, is_linear)
    };
    if !is_linear {
        return at(point[0].floor());
    }
    let (left, weight) = ((point[0] - 0.5).floor(), (point[0] - 0.5).rem_euclid(1.0));
    (1.0 - weight) * at(left) + weight * at(left + 1.0)
}

/// Samples at points given as `reference` takes them.
fn sampled(texture: &Texture<f32>, points: &[Vec<f64>], is_normalized: bool) -> Result<Vec<f32>> {
    let shape = texture.shape();
    let [x, y, z] = [1, 2, 3].map(|from_end| {
        let axis = shape.len().saturating_sub(from_end);
        let unit = if is_normalized { shape[axis] as f64 } else { 1.0 };
        let values: Vec<_> = points.iter().map(|point| (point[axis] / unit) as f32).collect();
        Array::from_slice(texture.device(), &values)
    });
    let values = match shape.len() {
        1 => sample::<1>(texture, x?, y?, z?),
        2 => sample::<2>(texture, x?, y?, z?),
        _ => sample::<3>(texture, x?, y?, z?),
    };
    values?.to_vec()
}

/// Every combination of rank, filter, edge and kind of coordinate, at points up to one size
/// outside. Returns the cases whose error passes `tolerance`.
fn sweep(
    device: &Device,
    shapes: [&[usize]; 3],
    steps: usize,
    tolerance: f64,
) -> Result<Vec<String>> {
    let mut failures = Vec::new();
    let plain = [Edge::Clamp, Edge::Border].map(|edge| (edge, false));
    let normalized = [Edge::Clamp, Edge::Border, Edge::Wrap, Edge::Mirror].map(|edge| (edge, true));
    for shape in shapes {
        let count = shape.iter().product();
        let texels: Vec<_> = (0..count).map(|at| drawn(at, 1024) as f32 / 1024.0).collect();
        let array = Array::from_slice(device, &texels)?.reshape(shape)?;
        // An odd number of steps keeps a point off the line between two texels.
        let coordinate = |seed, size: usize| {
            (drawn(seed, 3 * size * steps) | 1) as f64 / steps as f64 - size as f64
        };
        let point =
            |at: usize| shape.iter().zip(3 * at..).map(|(&n, seed)| coordinate(seed, n)).collect();
        let points: Vec<Vec<f64>> = (0..300).map(point).collect();
        for &(edge, is_normalized) in plain.iter().chain(&normalized) {
            for (filter, is_linear) in [(Sampling::nearest(), false), (Sampling::linear(), true)] {
                let sampling = if is_normalized { filter.normalized() } else { filter }.edge(edge);
                let found = sampled(&Texture::new(&array, sampling)?, &points, is_normalized)?;
                let errors = points.iter().zip(found).map(|(point, found)| {
                    let expected = reference(&texels, shape, point, edge, is_linear);
                    ((f64::from(found) - expected).abs(), point, found)
                });
                let worst = errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
                if worst.0.is_nan() || worst.0 > if is_linear { tolerance } else { 0.0 } {
                    failures
                        .push(format!("{shape:?} {sampling:?}: (error, point, value) {worst:?}"));
                }
            }
        }
    }
    Ok(failures)
}

on_every_device! {
    fn quarter_steps_are_sampled_exactly(device: &Device) -> Result<()> {
        let failures = sweep(device, [&[8], &[4, 16], &[2, 8, 4]], 4, 1e-6)?;
        assert!(failures.is_empty(), "{}", failures.join("\n"));
        Ok(())
    }

    fn any_point_is_within_the_weights_precision(device: &Device) -> Result<()> {
        let failures = sweep(device, [&[7], &[5, 33], &[3, 1, 6]], 2048, 3.0 / 256.0)?;
        assert!(failures.is_empty(), "{}", failures.join("\n"));
        Ok(())
    }

    fn weights_are_rounded_to_eight_bits(device: &Device) -> Result<()> {
        let ramp = Texture::new(Array::from_slice(device, &[0.0f32, 256.0])?, Sampling::linear())?;
        let steps = [0.0, 0.25, 0.75, 1.25, 1.75, 100.375, 100.625, 255.25, 255.75];
        let found = sampled(&ramp, &steps.map(|step| vec![0.5 + step / 256.0]), false)?;
        assert_eq!(found, steps.map(|step| step.round() as f32));
        Ok(())
    }

    fn narrow_texels_are_scaled_or_kept(device: &Device) -> Result<()> {
        fn as_floats<S: kernelsmith::Texel<f32>>(device: &Device, texels: [S; 3]) -> Result<Vec<f32>> {
            let texture = Texture::new(Array::from_slice(device, &texels)?, Sampling::nearest())?;
            sampled(&texture, &[vec![0.5], vec![1.5], vec![2.5]], false)
        }
        let halves = [-2.5, 6e-8, f32::INFINITY].map(f16::from_f32);
        assert_eq!(as_floats(device, halves)?, halves.map(f32::from));
        for (found, expected) in [
            (as_floats(device, [0u8, 51, 255])?, [0.0, 0.2, 1.0]),
            (as_floats(device, [0u16, 13_107, 65_535])?, [0.0, 0.2, 1.0]),
            (as_floats(device, [-128i8, -127, 127])?, [-1.0, -1.0, 1.0]),
            (as_floats(device, [-32_768i16, 0, 32_767])?, [-1.0, 0.0, 1.0]),
        ] {
            assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-6), "{found:?}");
        }

        let x = Array::from_slice(device, &[-1.0f32, 0.0, 1.9])?;
        let bordered = Sampling::nearest().edge(Edge::Border);
        let small = Texture::<i8>::new(Array::from_slice(device, &[-128i8, 5])?, bordered)?;
        assert_eq!(fetch(&small, &x)?.to_vec()?, [0, -128, 5]);
        let large = Texture::new(Array::from_slice(device, &[u32::MAX, 1 << 24 | 1])?, bordered)?;
        assert_eq!(fetch(&large, &x)?.to_vec()?, [0, u32::MAX, 1 << 24 | 1]);
        Ok(())
    }

    fn every_kind_of_kernel_takes_a_texture(device: &Device) -> Result<()> {
        let numbers: Vec<f32> = (0..24u8).map(f32::from).collect();
        let pixels = Array::from_slice(device, &numbers)?.reshape([2, 3, 4])?;
        let image = Texture::new(&pixels, Sampling::linear().with_channels())?;
        let mut colour = Array::zeros(device, 4)?;
        // SAFETY: one thread writes four floats.
        unsafe { colour_at(Launch::new(1, 1), &image, 2.0, 1.5, &mut colour) }?;
        assert_eq!(colour.to_vec()?, [18.0, 19.0, 20.0, 21.0]);

        let column = Texture::new(pixels.slice(s![1, .., 1])?, Sampling::nearest())?;
        assert_eq!(total(&column, Array::from_slice(device, &[0.0, 2.0])?)?, 13.0 + 21.0);
        let module = Module::new("__global__ void k(cudaTextureObject_t t, float* y) { tex1D(y, t, 1.0f); }");
        // SAFETY: one thread writes one float.
        unsafe { module.launch("k", Launch::new(1, 1), (&column, &mut colour)) }?;
        assert_eq!(colour.to_vec()?[0], 17.0);
        Ok(())
    }

    fn a_graph_refills_a_texture_and_keeps_it(device: &Device) -> Result<()> {
        let mut x = Array::from_slice(device, &[1.0f32, 2.0, 4.0])?;
        let between = Array::from_slice(device, &[1.0f32, 2.0, 3.0])?;
        let mut texture = Stream::new(device)?.run(|| Texture::new(&x, Sampling::linear()))?;
        let (graph, ()) = Graph::record(device, || {
            texture.assign(&x)?;
            x.assign(sample::<1>(&texture, &between, 0.0, 0.0)?)
        })?;
        drop(texture);
        graph.replay()?;
        graph.replay()?;
        drop(graph);
        assert_eq!(x.to_vec()?, [2.25, 3.5, 4.0]);
        Ok(())
    }

    fn bad_textures_are_refused(device: &Device) -> Result<()> {
        let nearest = Sampling::nearest();
        for (shape, sampling, cause) in [
            (&[2, 2, 2, 2][..], nearest, "1, 2 or 3 axes"),
            (&[4], nearest.with_channels(), "1, 2 or 3 axes"),
            (&[2, 3], nearest.with_channels(), "1, 2 or 4 channels"),
            (&[2, 0], nearest, "at least 1"),
            (&[131_073], nearest, "at most [131072]"),
            (&[2], nearest.edge(Edge::Mirror), "`.normalized()`"),
            (&[2], Sampling::linear(), "cannot be interpolated"),
        ] {
            let error = Texture::<u8>::new(Array::<u8>::zeros(device, shape)?, sampling).unwrap_err();
            assert!(error.to_string().contains(cause), "{error}");
        }
        let mut texture = Texture::new(Array::<f32>::zeros(device, 2)?, nearest)?;
        let other = if *device == Device::cpu()? { Device::checked()? } else { Device::cpu()? };
        let elsewhere = Array::<f32>::zeros(&other, 2)?;
        let errors = [
            texture.assign(Array::<f32>::zeros(device, 3)?),
            texture.assign(Array::<u8>::zeros(device, 2)?),
            texture.assign(&elsewhere),
            total(&texture, &elsewhere).map(drop),
        ];
        use ErrorKind::*;
        assert_eq!(errors.map(|it| it.unwrap_err().kind()), [Shape, Argument, DeviceMismatch, DeviceMismatch]);
        Ok(())
    }
}

#[test]
fn the_cpu_reports_a_fetch_that_does_not_fit_the_texture() -> Result<()> {
    let device = Device::cpu()?;
    let x = Array::<f32>::zeros(&device, [2, 2])?;
    let texture = Texture::new(&x, Sampling::nearest())?;
    let error = sample::<3>(&texture, &x, 0.0, 0.0).unwrap_err();
    assert!(error.to_string().contains("wrong number of coordinates"), "{error}");
    let mut colour = Array::zeros(&device, 4)?;
    // SAFETY: one thread writes four floats.
    let error = unsafe { colour_at(Launch::new(1, 1), &texture, 0.0, 0.0, &mut colour) };
    assert!(error.unwrap_err().to_string().contains("more channels"));
    Ok(())
}
