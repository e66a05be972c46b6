//! The checked device reports a reduction that breaks the laws which every plan relies on.

use kernelsmith::Result;
use kernelsmith::prelude::*;

const FIRST_LINE: u32 = line!() + 2;
reduction! {
    fn from_one(x: f32) -> f32 { map: "x", reduce: "a + b", identity: "1" }
    fn lopsided(x: f32) -> f32 { map: "x", reduce: "a + 2 * b", identity: "0" }
    fn halfway(x: f32) -> f32 { map: "x", reduce: "(a + b) / 2", identity: "0" }
    fn largest(x: f32) -> f32 { map: "x", reduce: "max(a, b)", identity: "0" }
}

reduction! {
    fn sum(x: f32) -> f32 { map: "x", reduce: "a + b", identity: "0" }
    fn product(x: f32) -> f32 { map: "x", reduce: "a * b", identity: "1" }
    fn smallest(x: f32) -> f32 { map: "x", reduce: "fmin(a, b)", identity: "FLT_MAX" }

    #[preamble = r#"
        struct Spread { float count, mean, squares; };
        __device__ Spread merge(Spread a, Spread b) {
            float count = a.count + b.count, gap = b.mean - a.mean, share = count ? b.count / count : 0;
            return {count, a.mean + gap * share, a.squares + b.squares + gap * gap * a.count * share};
        }
    "#]
    fn variance(x: f32) -> f32 {
        state: "Spread", map: "Spread{1, x, 0}", reduce: "merge(a, b)", identity: "Spread{}", finish: "a.squares / n"
    }
}

fn values(make: impl Fn(f32) -> f32) -> Result<Array<f32>> {
    Array::from_slice(&Device::checked()?, &(0..1000).map(|at| make(at as f32)).collect::<Vec<_>>())
}

#[test]
fn each_breach_is_reported_at_its_line() -> Result<()> {
    let (ones, waves) = (values(|_| 1.0)?, values(f32::sin)?);
    let outcomes = [
        (from_one(values(|_| 1e9)?), "`1` is not an identity of `a + b`"),
        (lopsided(&ones), "the result of `a + 2 * b` depends on the order"),
        (halfway(&waves), "depends on the order"),
        (largest(&waves), "`0` is not an identity of `max(a, b)`"),
    ];
    for (line, (outcome, words)) in (FIRST_LINE..).zip(outcomes) {
        let message = outcome.unwrap_err().to_string();
        assert!(
            message.contains(words) && message.ends_with(&format!("{}:{line}", file!())),
            "{message}"
        );
    }
    Ok(())
}

#[test]
fn rounding_overflow_and_nan_are_no_breach() -> Result<()> {
    let wild = values(|at| (at * 1.7).sin() * 10f32.powf(at % 60.0 - 30.0))?;
    let holes = values(|at| if at % 3.0 == 0.0 { f32::NAN } else { at })?;
    for x in [&wild, &holes] {
        sum(x)?;
        product(x)?;
    }
    assert_eq!(smallest(&holes)?, 1.0);
    assert!((variance(values(|at| 1000.0 + at % 2.0 * 0.1)?)? - 0.0025).abs() < 1e-4);
    Ok(())
}
