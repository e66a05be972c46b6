//! `elementwise!`: every plan against ndarray, and what the snippet sees.

use kernelsmith::prelude::*;
use kernelsmith::{Complex, ErrorKind, Result, bf16, f16};

use crate::random::{Random, Window, cases};

#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(C)]
struct Particle {
    alive: bool,
    position: [f32; 3],
    charge: i16,
}

elementwise! {
    fn mix<T: Number>(x: T, y: T, z: &mut T) { "z = x + y - z / 2;" }
    fn numbered(x: u8, y: f64) -> (z: f64) { "z = x * y + 1000 * i + n;" }
    fn evens(x: i32, kept: &mut i32) -> (half: i32) { "if (x % 2) continue; half += x / 2; kept = x" }
    fn look_up(table: &[i32], at: i64) -> (y: i32) { "y = table[at];" }
    fn scatter(at: i32, counts: &mut [u32]) { "atomicAdd(&counts[at], 1u);" }
    fn describe(table: &[i32], y: &mut i64) { "y = i < table.ndim() ? table.shape()[i] : table.size();" }
    fn convert<A: Element, B: Element>(x: A) -> (y: B) { "y = B(x);" }
    fn softplus<T: Float>(x: T) -> (y: T) { "y = max(x, T(0)) + log1p(exp(-abs(x)));" }
    fn halve(x: f32) -> (y: f32) { "y = x / 2;" }
    fn turn(z: Complex<f64>, w: Complex<f64>) -> (v: Complex<f64>) { "v = sqrt(z * w) / w + conj(z);" }
    #[preamble = "__device__ float moved(float x, float by) { return x + by; }"]
    fn drift(by: Particle, p: &mut Particle) {
        "for (int k = 0; k < 3; ++k) p.position[k] = moved(p.position[k], by.position[k]); p.alive = p.charge > by.charge;"
    }
    fn spoil(x: &mut bool) { "*(unsigned char*)&x = 2 * i;" }
}

/// Runs `mix` through three windows, and checks the target's whole array, hidden parts included.
fn check_mix<T>(
    device: &Device,
    random: &mut Random,
    [x, y, z]: [Window; 3],
    convert: fn(u8) -> T,
) -> Result<()>
where
    T: Number + std::ops::Add<Output = T> + std::ops::Sub<Output = T> + std::ops::Div<Output = T>,
{
    let label = format!("{x:?} {y:?} {z:?}");
    let (x, y) =
        (x.fill(device, random, |value| convert(value + 50))?, y.fill(device, random, convert)?);
    let mut z = z.fill(device, random, convert)?;
    mix(x.view()?, y.view()?, z.view_mut()?)?;
    ndarray::Zip::from(z.host_view_mut())
        .and_broadcast(x.host_view())
        .and_broadcast(y.host_view())
        .for_each(|z, &x, &y| *z = x + y - *z / convert(2));
    assert!(z.array.to_vec()? == z.host.as_slice().unwrap(), "{label}");
    Ok(())
}

on_every_device! {
    fn each_plan_matches_ndarray(device: &Device) -> Result<()> {
        let plain = Window::plain;
        let layouts = [
            [plain(&[9001]), plain(&[9001]), plain(&[9001])],
            [plain(&[9001]).stepped(0, 9001, 1, 1), plain(&[9001]), plain(&[9001])],
            [plain(&[43, 90, 2]).permuted(&[2, 1, 0]), plain(&[2]), plain(&[43, 90, 2])],
            [plain(&[2, 3000]).permuted(&[1, 0]), plain(&[2, 3000]), plain(&[2, 3000])],
            [1, 2, 1].map(|start| plain(&[9001]).stepped(0, 9001, start, 1)),
            [plain(&[80, 112]), plain(&[112]), plain(&[80, 112])],
            [plain(&[80, 112]), plain(&[80, 1]), plain(&[80, 112])],
            [plain(&[131, 127]), plain(&[131, 127]).permuted(&[1, 0]), plain(&[131, 127])],
            [plain(&[40, 3, 70]).permuted(&[2, 1, 0]), plain(&[40, 3, 70]).permuted(&[2, 0, 1]), plain(&[40, 3, 70])],
        ];
        let random = &mut Random(1);
        for windows in layouts {
            check_mix(device, random, windows.clone(), f32::from)?;
            check_mix(device, random, windows, u8::from)?;
        }
        Ok(())
    }

    fn random_views_match_ndarray(device: &Device) -> Result<()> {
        for seed in cases(device, 16) {
            let random = &mut Random(seed);
            let shape = random.shape(5, 30_000);
            let mut broadcast: Vec<usize> = shape.iter().map(|&extent| random.pick(&[extent, extent, 1])).collect();
            broadcast.drain(..random.below(shape.len()));
            let windows = [random.window(&shape), random.window(&broadcast), random.window(&shape)];
            match seed % 4 {
                0 => check_mix(device, random, windows, u8::from),
                1 => check_mix(device, random, windows, i64::from),
                2 => check_mix(device, random, windows, f16::from),
                _ => check_mix(device, random, windows, f32::from),
            }?;
        }
        Ok(())
    }

    fn the_index_is_row_major_whatever_the_layout(device: &Device) -> Result<()> {
        for seed in cases(device, 5) {
            let random = &mut Random(100 + seed);
            let shape = random.shape(3, 20_000);
            let x = random.window(&shape).fill(device, random, u8::from)?;
            let count = x.host_view().len() as f64;
            let expected: Vec<f64> = x.host_view().iter().zip(0..).map(|(&x, i)| f64::from(x) * 0.5 + f64::from(1000 * i) + count).collect();
            assert!(numbered(x.view()?, 0.5)?.to_vec()? == expected, "seed {seed}");
        }
        let table = Array::<i32>::zeros(device, [2, 3])?;
        let mut backwards = Array::zeros(device, 3)?;
        describe(table.t(), backwards.slice_mut(s![..;-1])?)?;
        assert_eq!(backwards.to_vec()?, [6, 2, 3]);
        Ok(())
    }

    fn outputs_start_at_zero_and_continue_skips(device: &Device) -> Result<()> {
        drop(Array::full(device, 4, 99)?);
        let mut kept = Array::full(device, 4, -1)?;
        let half = evens(Array::from_slice(device, &[1, 2, 3, 8])?, &mut kept)?;
        assert_eq!((half.to_vec()?, kept.to_vec()?), (vec![0, 1, 0, 4], vec![-1, 2, -1, 8]));
        Ok(())
    }

    fn whole_arrays_honour_strides(device: &Device) -> Result<()> {
        let random = &mut Random(7);
        let table = Window::plain(&[3, 4, 5]).permuted(&[2, 0, 1]).stepped(1, 4, 1, -2).fill(device, random, i32::from)?;
        let at = Array::from_slice(device, &(0..60).collect::<Vec<_>>())?;
        assert!(look_up(table.view()?, &at)?.to_vec()?.iter().eq(table.host_view()));

        let mut counts = Array::zeros(device, 6)?;
        scatter(Array::from_slice(device, &[0, 2, 2])?, counts.slice_mut(s![..;-2])?)?;
        assert_eq!(counts.to_vec()?, [0, 2, 0, 0, 0, 1]);
        Ok(())
    }

    fn an_index_out_of_range_touches_nothing_and_is_reported_once(device: &Device) -> Result<()> {
        let mut counts = Array::zeros(device, 5)?;
        scatter(Array::from_slice(device, &[0, 3])?, counts.slice_mut(s![1..4])?)?;
        let error = counts.to_vec().unwrap_err();
        assert_eq!(error.to_string(), "scatter: index 3 is out of range for `counts`, whose indexed length is 3");
        assert_eq!(counts.to_vec()?, [0, 1, 0, 0, 0]);

        let table = Array::from_slice(device, &[5, 6])?;
        let spoiled = look_up(&table, Array::from_slice(device, &[-1])?)?;
        assert_eq!(spoiled.sum().unwrap_err().kind(), ErrorKind::Fault);
        device.synchronize()
    }

    fn printing_does_not_use_up_a_report(device: &Device) -> Result<()> {
        let table = Array::from_slice(device, &[5, 6])?;
        let spoiled = look_up(&table, Array::from_slice(device, &[2, 0])?)?;
        for text in [spoiled.to_string(), spoiled.slice(s![..;-1])?.to_string()] {
            assert!(text.starts_with("<unreadable array: look_up: index 2"), "{text}");
        }
        assert_eq!(device.synchronize().unwrap_err().kind(), ErrorKind::Fault);
        assert_eq!(table.to_string(), "[5, 6]");
        assert!(spoiled.to_vec().is_err());
        assert_eq!(spoiled.slice(s![1..])?.to_string(), "[5]");
        Ok(())
    }

    fn a_spoiled_array_is_reported_in_another_thread(device: &Device) -> Result<()> {
        let table = Array::from_slice(device, &[5, 6])?;
        let work = || look_up(&table, Array::from_slice(device, &[2])?)?.to_owned();
        let spoiled = std::thread::scope(|scope| scope.spawn(work).join().unwrap())?;
        assert_eq!(table.to_vec()?, [5, 6]);
        assert!(spoiled.to_string().contains("index 2"));
        assert!(spoiled.to_vec().unwrap_err().to_string().contains("index 2"));
        Ok(())
    }

    fn narrow_floats_round_as_the_half_crate_does(device: &Device) -> Result<()> {
        let same = |ours: f32, theirs: f32| ours.to_bits() == theirs.to_bits() || (ours.is_nan() && theirs.is_nan());
        let halves: Vec<f16> = (0..=u16::MAX).step_by(3).map(f16::from_bits).collect();
        let widened = convert::<f16, f32>(Array::from_slice(device, &halves)?)?.to_vec()?;
        assert!(widened.iter().zip(&halves).all(|(&ours, half)| same(ours, half.to_f32())));

        // Ties and their neighbours, at every exponent.
        let floats: Vec<f32> = (0..=u32::MAX).step_by(0x2_9000).flat_map(|bits| [bits, bits.wrapping_sub(1)]).map(f32::from_bits).collect();
        let x = Array::from_slice(device, &floats)?;
        let (halves, brains) = (convert::<f32, f16>(&x)?.to_vec()?, convert::<f32, bf16>(&x)?.to_vec()?);
        for ((&float, half), brain) in floats.iter().zip(halves).zip(brains) {
            assert!(same(half.to_f32(), f16::from_f32(float).to_f32()), "{float:e}");
            assert!(same(brain.to_f32(), bf16::from_f32(float).to_f32()), "{float:e}");
        }

        // Just above a tie, by less than a float can hold.
        let above = Array::from_slice(device, &[1.0 + 2f64.powi(-11) + 2f64.powi(-40)])?;
        assert_eq!(convert::<f64, f16>(above)?.to_vec()?, [f16::from_bits(0x3c01)]);
        Ok(())
    }

    fn one_snippet_serves_every_float(device: &Device) -> Result<()> {
        fn check<T: Float + Into<f64>>(device: &Device, convert: fn(f64) -> T, tolerance: f64) -> Result<()> {
            let inputs = [-3.0, -0.5, 0.0, 2.0];
            let outputs = softplus(Array::from_slice(device, &inputs.map(convert))?)?.to_vec()?;
            assert!(inputs.iter().zip(outputs).all(|(x, y)| (y.into() / f64::exp(*x).ln_1p() - 1.0).abs() < tolerance));
            Ok(())
        }
        check(device, f16::from_f64, 1e-3)?;
        check(device, bf16::from_f64, 1e-2)?;
        check(device, |x| x as f32, 1e-6)?;
        check(device, |x| x, 1e-14)
    }

    fn subnormals_are_kept(device: &Device) -> Result<()> {
        assert_eq!(halve(Array::from_slice(device, &[f32::MIN_POSITIVE])?)?.to_vec()?, [f32::MIN_POSITIVE / 2.0]);
        Ok(())
    }

    fn complex_numbers_match_num_complex(device: &Device) -> Result<()> {
        let (z, w) = ([Complex::new(1.0, 2.0), Complex::new(-3.0, -0.5)], Complex::new(0.25, -4.0));
        let v = turn(Array::from_slice(device, &z)?, w)?;
        assert!(v.to_vec()?.iter().zip(z).all(|(v, z)| (v - ((z * w).sqrt() / w + z.conj())).norm() < 1e-14));
        assert_eq!(Array::from_slice(device, &z)?.mean()?, Complex::new(-1.0, 0.75));
        Ok(())
    }

    fn structs_are_elements(device: &Device) -> Result<()> {
        let particle = |alive, x: f32, charge| Particle { alive, position: [x, 2.0 * x, 3.0 * x], charge };
        let mut all = Array::from_slice(device, &[particle(true, 1.0, -5), particle(false, 2.0, 5)])?;
        drift(particle(true, 10.0, 0), &mut all)?;
        assert_eq!(all.to_vec()?, [particle(false, 11.0, -5), particle(true, 12.0, 5)]);
        Ok(())
    }

    fn a_bool_reads_back_valid_whatever_was_stored(device: &Device) -> Result<()> {
        let mut flags = Array::zeros(device, 3)?;
        spoil(&mut flags)?;
        assert_eq!(flags.to_vec()?.into_iter().map(u8::from).collect::<Vec<_>>(), [0, 1, 1]);
        Ok(())
    }
}
