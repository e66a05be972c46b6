//! Each translated instruction gives an H100's results.
//!
//! On a GPU the two are compared value by value. With none, the CPU is held to `h100.txt`, which has
//! a digest of the card's results for each form. `KERNELSMITH_TEST_RECORD` names a file to append them to.

mod forms;
mod scalars;
mod values;
mod warps;

use std::io::Write;

use kernelsmith::{Array, Device, Launch, Module, Result};

/// Statements of PTX that each thread runs. They read the 64-bit `a`, `b` and `c`, or their halves
/// `a0` to `c1`, and write `d`. `x`, `y` and `z` are spare.
struct Case {
    name: String,
    code: String,
    /// The operands of each thread.
    inputs: Vec<[u64; 3]>,
    /// The type of `d`, which tells what is a NaN.
    result: String,
    /// Only an approximate one has it.
    tolerance: Option<Tolerance>,
}

/// The largest error that PTX allows a form, for these operands and this result.
type Tolerance = fn(&str, [u64; 3], f64) -> f64;

const THREADS: u32 = 64;

/// The results of each case. `row` points to the operands of the block, `own` to 64 bytes of the
/// thread's own, and `cells` to shared memory.
fn run(device: &Device, cases: &[Case]) -> Result<Vec<Vec<u64>>> {
    let count = cases[0].inputs.len();
    let mut source = String::from(
        "__global__ void run(const uint64_t* all, uint64_t* out, uint64_t* scratch) {
            __shared__ __align__(128) uint64_t cells[1024];
            const int at = (blockIdx.y * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x;
            const uint64_t* in = all + 3 * at;
            switch (blockIdx.y) {\n",
    );
    for (number, Case { code, .. }) in cases.iter().enumerate() {
        source += &format!(
            "case {number}: asm volatile(\"{{ .reg .b64 a, b, c, d, row, own, cells; .reg .b32 a0, a1, b0, b1, c0, c1, x, y, z; \
             mov.b64 a, %1; mov.b64 b, %2; mov.b64 c, %3; mov.b64 row, %4; mov.b64 own, %5; mov.b64 cells, %6; \
             mov.b64 {{a0, a1}}, a; mov.b64 {{b0, b1}}, b; mov.b64 {{c0, c1}}, c; {{ {} }} mov.b64 %0, d; }}\" : \"=l\"(out[at]) \
             : \"l\"(in[0]), \"l\"(in[1]), \"l\"(in[2]), \"l\"(in - 3 * threadIdx.x), \"l\"(scratch + 8 * at), \"l\"(cells) : \"memory\"); break;\n",
            code.replace('%', "%%")
        );
    }
    let module = Module::new(&(source + "}}")).option("--cpu-route=ptx");
    let inputs: Vec<_> = cases.iter().flat_map(|case| case.inputs.concat()).collect();
    let mut out = Array::<u64>::zeros(device, [cases.len() * count])?;
    let mut scratch = Array::<u64>::zeros(device, [8 * out.len()])?;
    let launch = Launch::new([count as u32 / THREADS, cases.len() as u32], THREADS);
    // SAFETY: each thread has its operands, its result and its scratch.
    unsafe {
        module.launch("run", launch, (&Array::from_slice(device, &inputs)?, &mut out, &mut scratch))
    }?;
    let canonical = |(case, results): (&Case, &[u64])| {
        results.iter().map(|&it| values::canonical(&case.result, it)).collect()
    };
    Ok(cases.iter().zip(out.to_vec()?.chunks(count)).map(canonical).collect())
}

fn digest(results: &[u64]) -> String {
    let mix =
        |sum: u64, &value: &u64| (sum.rotate_left(29) ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    format!("{:08x}", results.iter().fold(1, mix) >> 32)
}

/// Describes where `found` is further from `expected` than the case allows.
fn difference(case: &Case, found: &[u64], expected: &[u64]) -> Option<String> {
    let differs = |&at: &usize| match case.tolerance {
        None => found[at] != expected[at],
        Some(tolerance) => (0..1 + u32::from(case.result.ends_with("x2"))).any(|half| {
            let [found, expected] =
                [found[at], expected[at]].map(|it| values::real(&case.result, it >> (16 * half)));
            let allowed =
                tolerance(&case.name, case.inputs[at].map(|it| it >> (16 * half)), expected);
            !(found == expected
                || found.is_nan() && expected.is_nan()
                || (found - expected).abs() <= allowed
                || allowed == f64::MAX)
        }),
    };
    let places: Vec<_> = (0..found.len()).filter(differs).collect();
    let some = places.iter().take(3).map(|&at| {
        format!(" [{at}] {:x?} gives {:x}, not {:x};", case.inputs[at], found[at], expected[at])
    });
    (!places.is_empty())
        .then(|| format!("{}: {} differ:{}", case.name, places.len(), some.collect::<String>()))
}

fn agrees_with_the_record(cases: &[Case], device: &Device) -> Result<()> {
    let differs = |(case, results): (&Case, Vec<u64>)| match case.tolerance {
        Some(_) => difference(case, &results, &scalars::exact_results(case)),
        None => {
            let line = format!("{} {}", digest(&results), case.name);
            (!include_str!("h100.txt").lines().any(|recorded| recorded == line)).then_some(line)
        }
    };
    let differing: Vec<_> = cases.iter().zip(run(device, cases)?).filter_map(differs).collect();
    assert!(differing.is_empty(), "{}", differing.join("\n"));
    Ok(())
}

fn agrees_with_the_gpu(cases: &[Case]) -> Result<()> {
    let expected = run(&Device::cuda(0)?, cases)?;
    if let Some(path) = std::env::var_os("KERNELSMITH_TEST_RECORD") {
        let exact = cases.iter().zip(&expected).filter(|(case, _)| case.tolerance.is_none());
        let lines: String =
            exact.map(|(case, results)| format!("{} {}\n", digest(results), case.name)).collect();
        std::fs::File::options()
            .append(true)
            .create(true)
            .open(path)
            .unwrap()
            .write_all(lines.as_bytes())
            .unwrap();
    }
    let all = cases.iter().zip(run(&Device::cpu()?, cases)?).zip(expected);
    let differing: Vec<_> =
        all.filter_map(|((case, found), expected)| difference(case, &found, &expected)).collect();
    assert!(differing.is_empty(), "{}", differing.join("\n"));
    Ok(())
}

macro_rules! families {
    ($($module:ident: $($family:ident)+;)+) => {$($(
        mod $family {
            use kernelsmith::{Device, Result};

            #[test]
            #[ignore = "needs NVRTC"]
            fn nvrtc_agrees_with_the_record() -> Result<()> {
                let cases = super::$module::cases(stringify!($family));
                // The checked device has code of its own for whatever touches memory or waits.
                if stringify!($module) == "warps" {
                    super::agrees_with_the_record(&cases, &Device::checked()?)?;
                }
                super::agrees_with_the_record(&cases, &Device::cpu()?)
            }

            #[test]
            #[ignore = "needs a GPU"]
            fn cuda_agrees() -> Result<()> {
                super::agrees_with_the_gpu(&super::$module::cases(stringify!($family)))
            }
        }
    )+)+};
}

families! {
    scalars: integers bits floats halves comparisons to_integers to_floats video approximate sequences;
    warps: memory together products fragments;
}
