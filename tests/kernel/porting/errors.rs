//! A mistake in CUDA C is shown where the user made it, whichever compiler finds it.

use kernelsmith::prelude::*;
use kernelsmith::{ErrorKind, Kernel, Result};

elementwise! {
    fn in_a_raw_string(x: f32) -> (y: f32) {
        r#"
        y = x;
        y += mistake_1;
        "#
    }

    fn after_escapes(x: f32) -> (y: f32) {
        "y = x; /* \"é\" \u{20ac} */\n\ty += 1; \
         y += mistake_2;"
    }

    #[preamble = "template <class T> __device__ T get(T x) { return x.mistake_3; }"]
    fn in_a_template(x: f32) -> (y: f32) { "y = get(x);" }

    fn unbalanced(x: f32) -> (y: f32) { "y = (x /* mistake_4 */" }

    fn declared_again(x: f32) -> (mistake_8: f32) { "float mistake_8 = 2 * x;" }

    fn left_open(x: f32) -> (y: f32) {
        r#"
        if (x > 0) { /* mistake_9 */
            if (x > 1) { y = '}'; }
        y += 1;
        "#
    }

    fn closed_twice(x: f32) -> (y: f32) {
        r#"
        if (x > 0) y = x; } /* mistake_10 */
        y += 1;
        "#
    }
}

reduction! {
    fn in_a_fold(x: f32) -> f32 { map: "x", reduce: "a + mistake_5", identity: "0" }
}

raw_kernel! {
    #[source = "__global__ void k() {}"]
    unsafe fn mistake_6();

    #[source = "#include \"sources/include/lanes.h\"\n__global__ void after_a_header() { mistake_7; }"]
    unsafe fn after_a_header();

    #[source = r#"#include "sources/include/mistaken.h"
        __global__ void in_a_header() {}"#]
    unsafe fn in_a_header();
}

/// The line and column at which this file first has mistake `number`.
fn place_of(number: usize) -> (usize, usize) {
    let name = format!("mistake_{number}");
    let mut lines = include_str!("errors.rs").lines().zip(1..);
    let found = lines.find_map(|(text, line)| Some((line, text.split_once(&name)?.0)));
    found.map(|(line, before)| (line, before.chars().count() + 1)).unwrap()
}

fn check_reports(compile: impl Fn(Kernel) -> Result<()>) {
    let on_line = |number| format!("--> {}:{}:", file!(), place_of(number).0);
    let exactly = |number| format!("{}{}\n", on_line(number), place_of(number).1);
    for (kernel, place) in [
        (in_a_raw_string::kernel(), exactly(1)),
        (after_escapes::kernel(), exactly(2)),
        (in_a_template::kernel(), on_line(3)),
        (unbalanced::kernel(), on_line(4)),
        (declared_again::kernel(), on_line(8)),
        (left_open::kernel(), on_line(9)),
        (closed_twice::kernel(), on_line(10)),
        (in_a_fold::kernel(), exactly(5)),
        (mistake_6::kernel(), exactly(6)),
        (after_a_header::kernel(), exactly(7)),
        (in_a_header::kernel(), "mistaken.h:4:48\n".into()),
    ] {
        let error = compile(kernel).unwrap_err();
        let report = error.to_string();
        assert_eq!(error.kind(), ErrorKind::Compile, "{report}");
        assert!(report.contains(&place) && report.contains('^'), "no {place} in:\n{report}");
        assert!(!report.contains("kernelsmith_") && !report.contains("ks_"), "{report}");
        println!("{report}\n");
    }
}

#[test]
fn the_hosts_compiler_points_at_the_mistake() -> Result<()> {
    let device = Device::cpu()?;
    check_reports(|kernel| kernel.compile(&device));
    Ok(())
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_refuses_a_name_that_is_no_single_kernel() {
    let module = kernelsmith::Module::new(
        "__global__ void twin(int) {} __global__ void twin(float) {} __device__ void helper() {}",
    );
    super::assert_says(module.kernel("twin").compile_for("sm_90"), "is not one `__global__`");
    super::assert_says(module.kernel("helper").compile_for("sm_90"), "is not one `__global__`");
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_points_at_the_mistake() {
    check_reports(|kernel| kernel.compile_for("sm_90"));
}
