//! The cases of the instructions that work on one thread's values.

use super::Case;
use super::forms::{FORMS, SEQUENCES, expand};
use super::values::{SPECIAL, bits, operand, real};
use crate::draws::Draws;

/// Every pair of special values, and then random ones.
const TRIALS: usize = 2048;

pub fn inputs(kinds: &[&str], count: usize) -> Vec<[u64; 3]> {
    let mut draws = Draws(1);
    let operands = |trial: usize| {
        let special = [trial % SPECIAL, trial / SPECIAL, (trial * 7 + trial / SPECIAL) % SPECIAL];
        let numbers = if trial < SPECIAL * SPECIAL { special } else { [trial; 3] };
        [0, 1, 2].map(|at| operand(kinds.get(at).unwrap_or(&"u64"), numbers[at], &mut draws))
    };
    (0..count).map(operands).collect()
}

pub fn cases(family: &str) -> Vec<Case> {
    if family == "sequences" {
        let case = |code: &str| Case {
            name: code.into(),
            code: code.into(),
            inputs: inputs(&[], TRIALS),
            result: "u64".into(),
            tolerance: None,
        };
        return SEQUENCES.trim().lines().map(case).collect();
    }
    let lines = FORMS
        .trim()
        .lines()
        .map(|line| line.split(' ').collect::<Vec<_>>())
        .filter(|words| words[0] == family);
    lines
        .flat_map(|words| expand(words[1]).into_iter().map(move |form| case(&form, &words[2..])))
        .collect()
}

fn case(form: &str, operands: &[&str]) -> Case {
    let is_type = |word: &&str| {
        *word == "pred"
            || word.starts_with(['b', 'u', 's', 'f', 't', 'e']) && word.ends_with(char::is_numeric)
    };
    let types: Vec<_> = form.split('.').skip(1).filter(is_type).collect();
    let last = types[types.len() - 1];
    let wide = format!("{}{}", &last[..1], 2 * bits(last));
    let kind = |&word: &&'_ str| {
        match word {
            "T" => last,
            "R" => types[0],
            "w" => &wide,
            "p" => "pred",
            word => word,
        }
        .to_owned()
    };
    let kinds: Vec<_> = operands.iter().map(kind).collect();

    // The fourth source is the high half of the third's word.
    let (mut code, mut names) = (String::from(".reg .b64 e; shr.u64 e, c, 32; "), Vec::new());
    for (at, kind) in kinds.iter().enumerate() {
        let (name, from) = (format!("v{at}"), ["", "a", "b", "c", "e"][at]);
        code += &match (&**kind, at) {
            (constant, _) if constant.starts_with('0') => {
                names.push(constant.into());
                continue;
            }
            ("pred" | "p|p", 0) => ".reg .pred v0, other; setp.ne.u64 other, a, a; ".into(),
            ("pred", _) => {
                format!(".reg .pred {name}; and.b64 d, {from}, 1; setp.ne.u64 {name}, d, 0; ")
            }
            (kind, 0) => format!(".reg .b{} v0; ", bits(kind).max(16)),
            (kind, _) => {
                format!(".reg .b{0} {name}; cvt.u{0}.u64 {name}, {from}; ", bits(kind).max(16))
            }
        };
        names.push(if kind == "p|p" { "v0|other".into() } else { name });
    }
    code += &format!("{form} {}; ", names.join(", "));
    code += &match &*kinds[0] {
        "pred" | "p|p" => "selp.u64 d, 1, 0, v0; @other add.u64 d, d, 2;".into(),
        kind => format!("cvt.u64.u{} d, v0;", bits(kind).max(16)),
    };

    let mut inputs = inputs(&kinds[1..].iter().map(|kind| &**kind).collect::<Vec<_>>(), TRIALS);
    for (at, input) in inputs.iter_mut().enumerate() {
        input[2] |= if kinds.get(4).is_some_and(|kind| kind == "n") {
            (at as u64 * 11 % 70) << 32
        } else {
            0
        };
        // PTX leaves the quotient by 0 open.
        input[1] |= u64::from(
            input[1] == 0 && !last.starts_with('f') && matches!(&form[..3], "div" | "rem"),
        );
    }
    let is_approximate = form.contains("approx") || form.contains("full");
    let name =
        format!("{form} {}", operands.last().filter(|it| it.starts_with('0')).unwrap_or(&""))
            .trim()
            .into();
    Case {
        name,
        code,
        inputs,
        result: kinds[0].clone(),
        tolerance: is_approximate.then_some(tolerance),
    }
}

/// The errors that the PTX manual states, and a step for the rounding of the other side.
fn tolerance(form: &str, [a, b, _]: [u64; 3], expected: f64) -> f64 {
    let kind = form.rsplit('.').next().unwrap();
    let (a, b, power) = (real(kind, a).abs(), real(kind, b).abs(), |exponent: f64| exponent.exp2());
    let relative = |exponent: f64, least: f64| {
        if expected.is_finite() { expected.abs() * power(exponent) + power(least) } else { 0.0 }
    };
    match (form.split('.').next().unwrap(), kind) {
        // It states none for these.
        ("sin" | "cos", _) if a > 100.0 * std::f64::consts::PI && a.is_finite() => f64::MAX,
        ("div", _) if form.contains("approx") && !(power(-126.0)..=power(126.0)).contains(&b) => {
            f64::MAX
        }
        ("sin" | "cos", _) => {
            power(if a <= 2.0 * std::f64::consts::PI { -20.5 } else { -14.7 }) + power(-24.0)
        }
        ("lg2", _) => power(-22.0) + relative(-21.7, -149.0),
        ("tanh", "f32") => relative(-11.0, -149.0),
        ("tanh", _) => power(-10.987) + power(-11.0),
        (_, "f16" | "f16x2") => relative(-9.0, -24.0),
        // These read and write only the upper word.
        (_, "f64") if form.contains("ftz") => relative(-19.0, -1022.0),
        (_, "f64") => relative(-50.0, -1074.0),
        _ => relative(-21.4, -148.0),
    }
}

/// What an approximate instruction would give if it were exact.
pub fn exact_results(case: &Case) -> Vec<u64> {
    let kind = case.result.trim_end_matches("x2");
    let least = if kind == "f64" { f64::MIN_POSITIVE } else { f32::MIN_POSITIVE.into() };
    let flush =
        |x: f64| if case.name.contains("ftz") && x.abs() < least { 0f64.copysign(x) } else { x };
    let half = |[a, b, _]: [u64; 3]| {
        let (a, b) = (flush(real(kind, a)), flush(real(kind, b)));
        let all = [
            ("rcp", 1.0 / a),
            ("sqrt", a.sqrt()),
            ("rsqrt", 1.0 / a.sqrt()),
            ("lg2", a.log2()),
            ("ex2", a.exp2()),
            ("sin", a.sin()),
            ("cos", a.cos()),
            ("tanh", a.tanh()),
            ("div", a / b),
        ];
        let exact = all.iter().find(|it| case.name.starts_with(it.0)).unwrap().1;
        match kind {
            "f16" => kernelsmith::f16::from_f64(exact).to_bits().into(),
            "f32" => (flush((exact as f32).into()) as f32).to_bits().into(),
            _ => flush(exact).to_bits(),
        }
    };
    let upper = |input: [u64; 3]| {
        if kind == case.result { 0 } else { half(input.map(|it| it >> 16)) << 16 }
    };
    case.inputs.iter().map(|&input| half(input) | upper(input)).collect()
}
