//! The check of a Rust signature against the real one.

use kernelsmith::prelude::*;
use kernelsmith::{Complex, Kernel, Result};

use super::assert_says;

#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(C)]
struct Point {
    x: f32,
    y: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(C)]
struct Particle {
    position: Point,
    velocity: [f32; 2],
    alive: bool,
    age: f64,
}

#[derive(Clone, Copy, Element)]
#[repr(C)]
struct Settings {
    dt: f32,
    width: f32,
    wall: u32,
}

raw_kernel! {
    #[file = "sources/particles.cu"]
    unsafe fn step(particles: &mut [Particle], settings: Settings);

    #[source = "template <class T> __global__ void swap(T* x) { T t = x[0]; x[0] = x[1]; x[1] = t; }"]
    unsafe fn swap<T>(x: &mut [T]);
}

/// A kernel with the given parameters in C and in Rust.
macro_rules! pair {
    ($($declarations:literal,)? ($c:literal), ($($rust:tt)*)) => {{
        raw_kernel! {
            #[source = concat!($($declarations,)? "__global__ void k(", $c, ") {}")]
            unsafe fn k($($rust)*);
        }
        k::kernel()
    }};
}

fn harmless() -> Kernel {
    pair!(
        ("size_t, long long, char, char, const volatile float*, float* __restrict__, void*, \
          const int[], double (*)[4], float4*, float2, const bool"),
        (a: u64, b: i64, c: i8, d: u8, e: &mut [f32], f: &[f32], g: &mut [u16],
         h: &[i32], j: &[f64], l: &[f32], m: Complex<f32>, o: bool)
    )
}

fn harmful() -> Vec<(Kernel, &'static str)> {
    vec![
        (pair!(("int, float"), (a: i32)), "is 1 in Rust and 2 in CUDA C"),
        (pair!((""), (a: i32)), "is 1 in Rust and 0 in CUDA C"),
        (
            pair!(("int, float"), (a: i32, b: f64)),
            "k: parameter `b` is `f64` in Rust and `float` in",
        ),
        (pair!(("const float*"), (x: &[f64])), "`x` is `&[f64]` in Rust and `const float*` in"),
        (pair!(("int"), (n: i64)), "`n` is `i64` in Rust and `int` in"),
        (pair!(("int"), (n: u32)), "`n` is `u32` in Rust and `int` in"),
        (pair!(("int*"), (x: &mut [f32])), "`&mut [f32]` in Rust and `int*` in"),
        (pair!(("int*"), (x: u64)), "`u64` in Rust and `int*` in"),
        (pair!(("double"), (x: &[f64])), "`&[f64]` in Rust and `double` in"),
        (pair!(("float**"), (x: &[f32])), "`&[f32]` in Rust and `float**` in"),
        (pair!(("float2"), (x: f32)), "`f32` in Rust and `float2` in"),
        (
            pair!("struct P { float y, x; };", ("P"), (p: Point)),
            "with `x: f32` at 0, `y: f32` at 4",
        ),
        (
            pair!("struct P { float x; int y; };", ("P*"), (p: &[Point])),
            "`&[Point]` in Rust and `P*`",
        ),
        (pair!("struct P { float x, z; };", ("P"), (p: Point)), "`Point` in Rust and `P`"),
        (pair!(("float3*"), (p: &[Point])), "must also be 8 bytes"),
    ]
}

#[test]
fn the_hosts_compiler_checks_each_parameter() -> Result<()> {
    let device = Device::cpu()?;
    harmful().iter().for_each(|(kernel, words)| assert_says(kernel.compile(&device), words));
    harmless().compile(&device)
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_checks_each_parameter() -> Result<()> {
    harmful().iter().for_each(|(kernel, words)| assert_says(kernel.compile_for("sm_90"), words));
    harmless().compile_for("sm_90")
}

on_every_device! {
    fn structs_cross_in_memory_and_by_value(device: &Device) -> Result<()> {
        let at = |x, y, alive, age| Particle { position: Point { x, y }, velocity: [2.0, -1.0], alive, age };
        let mut particles = Array::from_slice(device, &[at(0.0, 0.0, true, 1.0), at(9.5, 3.0, true, 2.0)])?;
        // SAFETY: there is one thread for each particle.
        unsafe { step(Launch::new(1, 2), &mut particles, Settings { dt: 0.5, width: 10.0, wall: 0 }) }?;
        assert_eq!(particles.to_vec()?, [at(1.0, -0.5, true, 1.5), at(10.5, 2.5, false, 2.5)]);
        Ok(())
    }

    fn a_template_takes_a_struct_that_only_rust_defines(device: &Device) -> Result<()> {
        let [first, second] = [Point { x: 1.0, y: 2.0 }, Point { x: 3.0, y: 4.0 }];
        let mut points = Array::from_slice(device, &[first, second])?;
        // SAFETY: there are two elements.
        unsafe { swap(Launch::new(1, 1), &mut points) }?;
        assert_eq!(points.to_vec()?, [second, first]);
        Ok(())
    }
}
