//! Where the CPU is known to differ from a GPU. docs/cpu.md lists the same.

/// `x` holds the call's floating-point arguments, and `cpu` and `gpu` the parts of its answers.
pub fn is_known(call: &str, x: &[f64], cpu: &[f64], gpu: &[f64]) -> bool {
    let has = |texts: &[&str]| texts.iter().any(|text| call.contains(text));
    let any = |test: fn(f64) -> bool| x.iter().any(|x| x.is_finite() && *x != 0.0 && test(x.abs()));
    let overflows = any(|size| !(1e-18..1e18).contains(&size));
    if has(&["__sinf", "__cosf", "__tanf", "__sincosf"]) {
        any(|size| size > 1000.0)
    } else if has(&["atomicAdd, f0", "atomicAdd, make_float2"]) {
        any(|size| size < f32::MIN_POSITIVE.into())
    } else if has(&["jn(", "jnf("]) {
        (gpu[0].is_nan() && x[0].abs() < 1e-4) || (x[0] == f64::NEG_INFINITY && cpu == gpu)
    } else if has(&["yn("]) {
        x[0] == 0.0 && x[0].is_sign_negative()
    } else if has(&["cuCmul", "cuCdiv", "cuCfma", " * Z(", " / Z("]) {
        overflows
    } else if has(&["sqrt", "exp", "log", "sin", "cos", "tan", "pow"]) && has(&["Z("]) {
        overflows || cpu.iter().zip(gpu).all(|(cpu, gpu)| cpu == gpu || gpu.is_nan())
    } else {
        false
    }
}
