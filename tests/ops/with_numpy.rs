//! Every function of expressions, on awkward values.

use std::path::Path;

use kernelsmith::files::NpzWriter;
use kernelsmith::prelude::*;
use kernelsmith::{Complex, Expression, Promote, Result, Summable, View, f16};

use crate::python::python;

const SCRIPT: &str = include_str!("numpy_expressions.py");

/// Expressions of a column `a` and a row `b`, each under the name of NumPy's function.
type Cases<'a, T> = Vec<(&'static str, Expression<'a, T>)>;

/// Lists methods that take nothing or `b`, under NumPy's name if theirs differs.
macro_rules! cases {
    ($a:ident: $($method:ident($($b:ident)?) $(as $name:ident)?),+) => {
        vec![$(([stringify!($method) $(, stringify!($name))?].last().copied().unwrap(), $a.$method($($b)?).cast())),+]
    };
}

/// Evaluates all the cases in one kernel, and has NumPy judge them.
fn compare<T: Summable>(
    folder: &Path,
    values: &Array<T>,
    cases: impl for<'a> Fn(&'a View<T>, &'a Array<T>) -> Cases<'a, T>,
) -> Result<()> {
    let column = values.slice(s![.., NewAxis])?;
    let (names, parts): (Vec<_>, Vec<_>) = cases(&column, values).into_iter().unzip();
    let rows: Vec<u64> = (0..parts.len()).map(|row| 1 << row).collect();
    let rows = Array::from_slice(values.device(), &rows)?.reshape([parts.len(), 1, 1])?;
    let one = rows.cast::<bool>().cast::<u64>();
    let (mut stacked, mut bit) = (values.lazy(), one.clone());
    for part in parts {
        stacked = (&rows & &bit).cast::<bool>().select(part, stacked);
        bit = bit << &one;
    }
    let path = folder.join("results.npz");
    NpzWriter::create(&path)?.add("values", values)?.add("found", stacked.eval()?)?.finish()?;
    python(SCRIPT, ["functions", path.to_str().unwrap()].into_iter().chain(names));
    Ok(())
}

fn shared<'a, T: Summable>(a: &'a View<T>, b: &'a Array<T>) -> Cases<'a, T> {
    let mut cases = cases!(a: square(), conj(), abs(), real(), imag(), equal(b), not_equal(b));
    cases.extend([("add", a + b), ("subtract", a - b), ("multiply", a * b), ("negative", -a)]);
    cases
}

fn numbers<'a, T: Number>(a: &'a View<T>, b: &'a Array<T>) -> Cases<'a, T> {
    let mut cases = cases!(a: floor(), ceil(), trunc(), round(), sign(), floor_divide(b), minimum(b),
        maximum(b), less(b), less_equal(b), greater(b), greater_equal(b), is_nan() as isnan,
        is_infinite() as isinf, is_finite() as isfinite);
    cases.push(("remainder", a % b));
    cases.into_iter().chain(shared(a, b)).collect()
}

fn integers<'a, T: Integer>(a: &'a View<T>, b: &'a Array<T>) -> Cases<'a, T> {
    let bits =
        [("bitwise_and", a & b), ("bitwise_or", a | b), ("bitwise_xor", a ^ b), ("invert", !a)];
    let others = [("left_shift", a << b), ("right_shift", a >> b), ("power", a.pow(b))];
    numbers(a, b).into_iter().chain(bits).chain(others).collect()
}

fn floats<'a, T: Float>(a: &'a View<T>, b: &'a Array<T>) -> Cases<'a, T> {
    let mut cases = cases!(a: sqrt(), exp(), log(), sin(), cos(), cbrt(), exp2(), expm1(), log2(),
        log10(), log1p(), tan(), asin(), acos(), atan(), sinh(), cosh(), tanh(), asinh(), acosh(),
        atanh(), erf(), pow(b) as power, atan2(b), hypot(b), copysign(b));
    cases.push(("divide", a / b));
    cases.into_iter().chain(numbers(a, b)).collect()
}

fn functions(device: &Device) -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    compare(
        folder,
        &Array::from_slice(device, &[i8::MIN, -7, -2, -1, 0, 1, 2, 7, 8, 127])?,
        integers,
    )?;
    compare(
        folder,
        &Array::from_slice(device, &[i64::MIN, -7, -1, 0, 1, 3, 63, 64, i64::MAX])?,
        integers,
    )?;
    compare(folder, &Array::from_slice(device, &[0, 1, 3, 31, 32, 1 << 31, u32::MAX])?, integers)?;

    let infinity = f64::INFINITY;
    let reals =
        [-infinity, -7.0, -2.5, -0.5, -0.0, 0.0, 1e-5, 0.1, 1.0, 1.5, 3.0, 1e6, infinity, f64::NAN];
    compare(folder, &Array::from_slice(device, &reals.map(f16::from_f64))?, floats)?;
    compare(folder, &Array::from_slice(device, &reals.map(f32::nearest))?, floats)?;
    compare(folder, &Array::from_slice(device, &reals)?, floats)?;

    let waves =
        [(1.0f32, 0.0), (-2.5, 0.5), (0.0, -3.0), (0.1, 4.0)].map(|(re, im)| Complex::new(re, im));
    compare(folder, &Array::from_slice(device, &waves)?, |a, b| {
        let mut cases = cases!(a: sqrt(), exp(), log(), sin(), cos(), pow(b) as power);
        cases.push(("divide", a / b));
        cases.into_iter().chain(shared(a, b)).collect()
    })?;
    compare(folder, &Array::from_slice(device, &[false, true])?, |a, b| {
        let mut cases = cases!(a: abs(), minimum(b), maximum(b), less(b), equal(b));
        cases.extend([("add", a + b), ("multiply", a * b), ("bitwise_xor", a ^ b), ("invert", !a)]);
        cases
    })
}

#[test]
#[ignore = "needs NumPy"]
fn functions_on_the_cpu() -> Result<()> {
    functions(&Device::cpu()?)
}

#[test]
#[ignore = "needs NumPy and a GPU"]
fn functions_on_cuda() -> Result<()> {
    functions(&Device::cuda(0)?)
}

#[test]
#[ignore = "needs NumPy"]
fn result_types() {
    use std::any::type_name as name;
    macro_rules! table {
        (rows $columns:tt $($row:ty),+) => { [$(table!(row $row: $columns)),+] };
        (row $row:ty: [$($column:ty),+]) => {
            [
                name::<$row>(),
                name::<<$row as Summable>::Mean>(),
                name::<<$row as Summable>::Inexact>(),
                name::<<$row as Summable>::Real>(),
                $(name::<<$row as Promote<$column>>::Common>()),+
            ].join(" ")
        };
        ($($row:ty),+) => { table!(rows [$($row),+] $($row),+) };
    }
    let rows = table!(
        bool,
        i8,
        i16,
        i32,
        i64,
        u8,
        u16,
        u32,
        u64,
        f16,
        f32,
        f64,
        Complex<f32>,
        Complex<f64>
    );
    python(SCRIPT, ["types".to_owned()].into_iter().chain(rows));
}
