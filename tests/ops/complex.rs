//! Every operation on complex numbers, at the edges of their range.

use kernelsmith::files::NpzWriter;
use kernelsmith::prelude::*;
use kernelsmith::{Complex, Element, Result};

use crate::python::python;

/// Makes the kernel `evaluate`, and `NAMES`, which has NumPy's name for each of its operations.
macro_rules! operations {
    ($($name:literal = $code:literal,)+) => {
        const NAMES: &[&str] = &[$($name),+];
        elementwise! {
            fn evaluate<T>(operation: i32, z: T, w: T) -> (y: T) {
                concat!("int k = 0;", $("if (operation == k++) y = T(", $code, ");"),+)
            }
        }
    };
}

operations! {
    "add" = "z + w",
    "subtract" = "z - w",
    "multiply" = "z * w",
    "divide" = "z / w",
    "power" = "pow(z, w)",
    "equal" = "z == w",
    "not_equal" = "z != w",
    "negative" = "-z",
    "square" = "z * z",
    "conj" = "conj(z)",
    "real" = "real(z)",
    "imag" = "imag(z)",
    "abs" = "abs(z)",
    "angle" = "arg(z)",
    "sqrt" = "sqrt(z)",
    "exp" = "exp(z)",
    "log" = "log(z)",
    "log10" = "log10(z)",
    "sin" = "sin(z)",
    "cos" = "cos(z)",
    "tan" = "tan(z)",
    "sinh" = "sinh(z)",
    "cosh" = "cosh(z)",
    "tanh" = "tanh(z)",
}

/// `limits` are the smallest number, the smallest normal one and the largest.
fn compare<T: Float>(device: &Device, limits: [f64; 3]) -> Result<()>
where
    Complex<T>: Element,
{
    let upload = |sizes: &[f64]| {
        let parts = sizes.iter().flat_map(|&x| [x, -x]).chain(limits.iter().flat_map(|&x| [x, -x]));
        let parts = Vec::from_iter(parts.chain([f64::NAN]).map(T::nearest));
        let pairs = parts.iter().flat_map(|&re| parts.iter().map(move |&im| Complex::new(re, im)));
        Array::from_slice(device, &Vec::from_iter(pairs))
    };
    let operations = Array::from_slice(device, &Vec::from_iter(0..NAMES.len() as i32))?;
    let operations = operations.reshape([NAMES.len(), 1, 1])?;
    // Just beyond the point where the exponential overflows.
    let steep = limits[2].ln() + 0.25;
    let many =
        upload(&[0.0, 1e-10, 0.1, 0.6, 0.8, 1.0, 2.0, 3.0, 7.0, 25.0, steep, 1e15, f64::INFINITY])?;
    let few = upload(&[0.0, 0.5, 1.0, 3.0, f64::INFINITY])?;
    let exponents = [-100.0, -7.0, -2.0, -1.0, 0.5, 2.0, 4.0, 99.0];
    let exponents = exponents.map(|x| Complex::new(T::nearest(x), T::nearest(0.0)));
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("results.npz");
    for (z, w) in [(&many, &Array::from_slice(device, &exponents)?), (&few, &few)] {
        let found = evaluate(&operations, z.slice(s![.., NewAxis])?, w)?;
        NpzWriter::create(&path)?.add("z", z)?.add("w", w)?.add("found", found)?.finish()?;
        python(include_str!("numpy_complex.py"), [&[path.to_str().unwrap()], NAMES].concat());
    }
    Ok(())
}

fn special_values(device: &Device) -> Result<()> {
    compare::<f32>(device, [f32::from_bits(1), f32::MIN_POSITIVE, f32::MAX].map(f64::from))?;
    compare::<f64>(device, [f64::from_bits(1), f64::MIN_POSITIVE, f64::MAX])
}

#[test]
#[ignore = "needs NumPy"]
fn special_values_are_numpys_on_the_cpu() -> Result<()> {
    special_values(&Device::cpu()?)
}

#[test]
#[ignore = "needs NumPy and a GPU"]
fn special_values_are_numpys_on_cuda() -> Result<()> {
    special_values(&Device::cuda(0)?)
}

on_every_device! {
    fn whole_powers_are_exact(device: &Device) -> Result<()> {
        let z = [(-3.0f32, 0.0), (1.0, 1.0), (0.0, 0.0)].map(|(re, im)| Complex::new(re, im));
        let on_device = Array::from_slice(device, &z)?;
        assert_eq!(on_device.pow(2.0).eval()?.to_vec()?, z.map(|z| z * z));
        let powers = on_device.pow(-1.0).eval()?.to_vec()?;
        assert_eq!(powers[..2], [Complex::new(-1.0 / 3.0, 0.0), Complex::new(0.5, -0.5)]);
        assert!(powers[2].re.is_nan() && powers[2].im.is_nan());
        Ok(())
    }
}
