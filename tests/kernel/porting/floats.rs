//! Floating-point kernels in the styles of textbooks, samples and libraries.

use kernelsmith::prelude::*;
use kernelsmith::{Complex, Result, bf16, f16};
use ndarray::{Array2, Array3};

use super::{assert_close, assert_says, eighths, scrambled};

raw_kernel! {
    #[file = "sources/tiled_product.cu"]
    unsafe fn tiled_product<T: Float, const TILE: i32>(a: &[T], b: &[T], c: &mut [T], m: i32, n: i32, k: i32);

    #[file = "sources/last_block.cu"]
    #[include_dir = "sources/include"]
    unsafe fn last_block(x: &[f32], n: u32, partial: &mut [f32], total: &mut [f32]);

    #[file = "sources/stencil.cu"]
    unsafe fn stencil(field: &[f32], next: &mut [f32]);

    #[file = "sources/nbody.cu"]
    #[define = "SOFTENING=0.25f"]
    #[option = "--use_fast_math"]
    unsafe fn nbody(bodies: &[f32], accelerations: &mut [f32]);

    #[file = "sources/transpose.cu"]
    unsafe fn transpose(to: &mut [f64], from: &[f64], width: i32, height: i32);

    #[file = "sources/sparse_product.cu"]
    unsafe fn sparse_product(rows: u64, starts: &[i32], columns: &[i32], values: &[f64], x: &[f64], y: &mut [f64]);

    #[file = "sources/softmax.cu"]
    unsafe fn softmax(shares: &mut [f32], x: &[f32], rows: i32, columns: i32);

    #[file = "sources/narrow_floats.cu"]
    unsafe fn half_axpy(pairs: i32, a: f16, x: &[f16], y: &mut [f16]);

    #[file = "sources/narrow_floats.cu"]
    unsafe fn to_bfloat<T: Float>(x: &[T], y: &mut [bf16]);

    #[file = "sources/fourier.cu"]
    unsafe fn fourier(x: &[Complex<f64>], spectrum: &mut [Complex<f64>], scale: Complex<f64>);

    #[file = "sources/jacobi.cu"]
    unsafe fn jacobi(a: &mut [f32], b: &mut [f32], n: i32, sweeps: i32);

    #[file = "sources/black_scholes.cu"]
    #[name = "BlackScholes"]
    #[define = "real=T"]
    unsafe fn black_scholes<T: Float>(call: &mut [T], spot: &[T], strike: T, rate: T, volatility: T, years: T);
}

on_every_device! {
    fn multiplies_in_tiles(device: &Device) -> Result<()> {
        let (a, b) = (eighths::<f64>(19 * 21), eighths::<f64>(21 * 10));
        let mut c = Array::zeros(device, [19, 10])?;
        let (left, right) = (Array::from_slice(device, &a)?, Array::from_slice(device, &b)?);
        // SAFETY: the sizes are those of the arrays, and a block is one tile.
        unsafe { tiled_product::<f64, 8>(Launch::new([2, 3], [8, 8]), &left, &right, &mut c, 19, 10, 21) }?;
        let (a, b) = (Array2::from_shape_vec((19, 21), a), Array2::from_shape_vec((21, 10), b));
        assert_eq!(c.to_vec()?, a.unwrap().dot(&b.unwrap()).flatten().to_vec());
        Ok(())
    }

    fn sums_in_the_last_block(device: &Device) -> Result<()> {
        let values = eighths::<f32>(600);
        let (x, mut partial) = (Array::from_slice(device, &values)?, Array::zeros(device, [10])?);
        for _ in 0..2 {
            let mut total = Array::zeros(device, [1])?;
            // SAFETY: there is a partial sum for each block.
            unsafe { last_block(Launch::new(10, 64), &x, 600, &mut partial, &mut total) }?;
            assert_eq!(total.to_vec()?, [values.iter().sum::<f32>()]);
        }
        Ok(())
    }

    fn applies_a_stencil_in_three_dimensions(device: &Device) -> Result<()> {
        let values = eighths::<f32>(12 * 12 * 12);
        let (field, mut next) = (Array::from_slice(device, &values)?, Array::zeros(device, [values.len()])?);
        stencil::kernel().set_variable(device, "weights", &[-6.0f32, 0.5])?;
        // SAFETY: both arrays are cubes of the source's size.
        unsafe { stencil(Launch::new([2, 3, 6], [8, 4, 2]), &field, &mut next) }?;

        let field = Array3::from_shape_vec((12, 12, 12), values).unwrap();
        let mut expected = Array3::zeros((12, 12, 12));
        ndarray::Zip::from(expected.slice_mut(s![1..11, 1..11, 1..11])).and(field.windows((3, 3, 3))).for_each(|next, near| {
            let faces = [[0, 1, 1], [2, 1, 1], [1, 0, 1], [1, 2, 1], [1, 1, 0], [1, 1, 2]];
            *next = -6.0 * near[[1, 1, 1]] + 0.5 * faces.iter().map(|&at| near[at]).sum::<f32>();
        });
        assert_eq!(next.to_vec()?, expected.flatten().to_vec());
        Ok(())
    }

    fn pulls_bodies_together(device: &Device) -> Result<()> {
        let values = eighths::<f32>(96 * 4);
        let (bodies, mut pulls) = (Array::from_slice(device, &values)?, Array::zeros(device, [96, 3])?);
        // SAFETY: there is one thread, and one `float4` of shared memory, for each body.
        unsafe { nbody(Launch::new(3, 32).shared_bytes(32 * 16), &bodies, &mut pulls) }?;
        let pull = |on: &[f32], from: &[f32], axis: usize| {
            let apart = [0, 1, 2].map(|axis| f64::from(from[axis] - on[axis]));
            let squared = apart.iter().map(|length| length * length).sum::<f64>() + 0.25;
            f64::from(from[3]) * apart[axis] / squared.powf(1.5)
        };
        let expected = values.chunks(4).flat_map(|on| {
            [0, 1, 2].map(|axis| values.chunks(4).map(|from| pull(on, from, axis)).sum())
        });
        assert_close(&pulls.to_vec()?, &expected.collect::<Vec<_>>(), 1e-4);
        Ok(())
    }

    fn transposes_through_a_tile(device: &Device) -> Result<()> {
        let values: Vec<f64> = (0..37 * 45).map(f64::from).collect();
        let (from, mut to) = (Array::from_slice(device, &values)?, Array::zeros(device, [45, 37])?);
        // SAFETY: the sizes are those of the arrays.
        unsafe { transpose(Launch::new([2, 2], [32, 8]), &mut to, &from, 45, 37) }?;
        let expected = Array2::from_shape_vec((37, 45), values).unwrap();
        assert_eq!(to.to_vec()?, expected.t().flatten().to_vec());
        Ok(())
    }

    fn multiplies_a_sparse_matrix(device: &Device) -> Result<()> {
        let starts = [0, 3, 3, 80, 81, 150];
        let columns: Vec<i32> = scrambled(150, 40).map(|column| column as i32).collect();
        let (values, x) = (eighths::<f64>(150), eighths::<f64>(40));
        let mut y = Array::full(device, [5], f64::NAN)?;
        let places = [Array::from_slice(device, &starts)?, Array::from_slice(device, &columns)?];
        let numbers = [Array::from_slice(device, &values)?, Array::from_slice(device, &x)?];
        // SAFETY: the matrix is well formed, and has a column for each element of `x`.
        unsafe { sparse_product(Launch::new(3, 64), 5, &places[0], &places[1], &numbers[0], &numbers[1], &mut y) }?;
        let term = |at: i32| values[at as usize] * x[columns[at as usize] as usize];
        let expected: Vec<f64> = starts.windows(2).map(|row| (row[0]..row[1]).map(term).sum()).collect();
        assert_eq!(y.to_vec()?, expected);
        Ok(())
    }

    fn takes_a_softmax_with_tile_groups(device: &Device) -> Result<()> {
        let values = eighths::<f32>(6 * 70);
        let (x, mut shares) = (Array::from_slice(device, &values)?, Array::zeros(device, [6, 70])?);
        // SAFETY: the sizes are those of the arrays.
        unsafe { softmax(Launch::new(2, 128), &mut shares, &x, 6, 70) }?;
        let expected = values.chunks(70).flat_map(|row| {
            let powers = row.iter().map(|&value| f64::from(value).exp());
            let total: f64 = powers.clone().sum();
            powers.map(move |power| power / total)
        });
        assert_close(&shares.to_vec()?, &expected.collect::<Vec<_>>(), 1e-6);
        Ok(())
    }

    fn computes_with_the_toolkits_narrow_floats(device: &Device) -> Result<()> {
        let values = eighths::<f32>(64);
        let halves: Vec<f16> = values.iter().map(|&value| f16::from_f32(value)).collect();
        let (x, mut y) = (Array::from_slice(device, &halves)?, Array::full(device, [64], f16::ONE)?);
        let mut z = Array::zeros(device, [64])?;
        // SAFETY: there is one thread for each pair, and then for each element.
        unsafe {
            half_axpy(Launch::new(1, 32), 32, f16::from_f32(2.0), &x, &mut y)?;
            to_bfloat::<f16>(Launch::new(1, 64), &y, &mut z)?;
        }
        let expected: Vec<_> = values.iter().map(|value| bf16::from_f32(2.0 * value + 1.0)).collect();
        assert_eq!(z.to_vec()?, expected);
        Ok(())
    }

    fn transforms_complex_numbers(device: &Device) -> Result<()> {
        // One pure tone, whose spectrum is a single line.
        let tone = |at: i32| Complex::cis(std::f64::consts::TAU * 5.0 * f64::from(at) / 24.0);
        let x = Array::from_slice(device, &(0..24).map(tone).collect::<Vec<_>>())?;
        let mut spectrum = Array::zeros(device, [24])?;
        // SAFETY: there is one thread for each element.
        unsafe { fourier(Launch::new(1, 24), &x, &mut spectrum, Complex::new(0.0, 0.5)) }?;
        let parts: Vec<f64> = spectrum.to_vec()?.iter().flat_map(|z| [z.re, z.im]).collect();
        let mut expected = [0.0; 48];
        expected[2 * 5 + 1] = 12.0;
        assert_close(&parts, &expected, 1e-12);
        Ok(())
    }

    fn synchronises_a_whole_grid(device: &Device) -> Result<()> {
        let mut ring = eighths::<f32>(3000);
        let (mut a, mut b) = (Array::from_slice(device, &ring)?, Array::zeros(device, [3000])?);
        let launch = jacobi::kernel().full_launch(device, 0)?.cooperative();
        let too_large = Launch::new(1 << 20, 256).cooperative();
        // SAFETY: both arrays have 3000 elements.
        unsafe {
            jacobi(launch, &mut a, &mut b, 3000, 4)?;
            assert_says(jacobi(too_large, &mut a, &mut b, 3000, 4), "cooperative");
        }
        for _ in 0..4 {
            ring = (0..3000).map(|at| 0.5 * (ring[(at + 2999) % 3000] + ring[(at + 1) % 3000])).collect();
        }
        assert_eq!(a.to_vec()?, ring);
        Ok(())
    }

    fn prices_options_in_either_precision(device: &Device) -> Result<()> {
        // Black and Scholes' formula, evaluated with Python's `math.erfc`.
        let expected = [4.759422392871535, 0.8826126588853676];
        let (mut single, mut double) = (Array::zeros(device, [2])?, Array::zeros(device, [2])?);
        let spots = (Array::from_slice(device, &[42f32, 35.0])?, Array::from_slice(device, &[42f64, 35.0])?);
        // SAFETY: there is one thread for each option.
        unsafe {
            black_scholes(Launch::new(1, 2), &mut single, &spots.0, 40f32, 0.1, 0.2, 0.5)?;
            black_scholes(Launch::new(1, 2), &mut double, &spots.1, 40f64, 0.1, 0.2, 0.5)?;
        }
        assert_close(&single.to_vec()?, &expected, 1e-4);
        assert_close(&double.to_vec()?, &expected, 1e-12);
        Ok(())
    }
}
