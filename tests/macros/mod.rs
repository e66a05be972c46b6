//! The Rust side of the macros: names, hygiene, generics, attributes and derived elements.

use kernelsmith::prelude::*;
use kernelsmith::{ErrorKind, Result, Summable};

#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(C)]
struct Point {
    visible: bool,
    place: [f64; 2],
    r#type: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, kernelsmith::Element)]
#[element(crate = kernelsmith)]
#[repr(C, align(32))]
struct Path {
    grid: [[u8; 3]; 2],
    points: [Point; 2],
}

/// The safe macros expand to `unsafe` blocks, which must not count as the user's.
#[forbid(unsafe_code)]
#[deny(missing_docs, unused, nonstandard_style)]
pub mod strict {
    kernelsmith::elementwise! {
        /// Adds eight values.
        pub fn add(a: i32, b: i32, c: i32, d: i32, e: i32, f: i32, g: i32, h: i32) -> (z: i32) {
            "z = a + b + c + d + e + f + g + h;"
        }
    }

    kernelsmith::reduction! {
        pub(crate) fn only_along(x: i32) -> i32 { map: "x", reduce: "a + b", identity: "0" }
    }

    /// An element.
    #[derive(Clone, Copy, kernelsmith::Element)]
    #[repr(C)]
    pub struct Wrapper {
        /// Its field.
        pub value: f32,
    }
}

/// The expansion relies on no name that a user can redefine.
#[allow(dead_code, non_snake_case)]
mod shadowed {
    struct Result;
    struct Array;
    struct Some;
    struct None;
    mod core {}
    fn Ok() {}

    kernelsmith::reduction! {
        pub fn total<T>(x: T) -> T { map: "x", reduce: "a + b", identity: "0" }
    }
}

on_every_device! {
    fn parameters_may_have_the_names_that_the_library_uses(device: &Device) -> Result<()> {
        elementwise! {
            fn double(a: i32, n: i32, i: i32, kernel: i32, arguments: i32, r#type: i32) -> (out: i32) {
                "out = 2 * (a + n + i + kernel + arguments + type);"
            }
            fn r#loop(r#loop: &mut i32) { "loop += i * n;" }
        }
        reduction! {
            fn weigh(a: i32, b: i32, axes: i32) -> i32 {
                map: "a * b + axes", reduce: "a + b", identity: "0"
            }
        }
        raw_kernel! {
            unsafe fn main(launch: i32, out: &mut [i32]) { "out[threadIdx.x] = launch;" }
        }
        let mut x = Array::from_slice(device, &[1, 2])?;
        assert_eq!(double(&x, 10, 100, 1000, 10_000, 100_000)?.to_vec()?, [222_222, 222_224]);
        assert_eq!(weigh(&x, 10, 1)?, 32);
        assert_eq!(weigh::along(&[0], &x, 10, 1)?.to_vec()?, [32]);
        r#loop(&mut x)?;
        assert_eq!(x.to_vec()?, [1, 4]);
        // SAFETY: each of two threads writes one of two elements.
        unsafe { main(Launch::new(1, 2), 7, &mut x) }?;
        assert_eq!(x.to_vec()?, [7, 7]);
        Ok(())
    }

    fn generics_reach_the_snippet(device: &Device) -> Result<()> {
        elementwise! {
            fn affine<T, U, const FACTOR: i8, const NEGATE: bool, const SIZE: usize>(x: T) -> (y: U)
            where
                U: Float,
            {
                "static_assert(SIZE == sizeof(T)); y = U(x) * FACTOR; if (NEGATE) y = -y;"
            }
        }
        reduction! {
            fn total<T: Summable>(x: T, start: T::Sum) -> T::Mean {
                finish: "a / 2.0", identity: "0", state: T::Sum, reduce: "a + b", map: "x + start",
            }
        }
        let x = Array::from_slice(device, &[200u8, 101])?;
        assert_eq!(affine::<_, f32, -3, false, 1>(&x)?.to_vec()?, [-600.0, -303.0]);
        assert_eq!(affine::<_, f32, -3, true, 1>(&x)?.to_vec()?, [600.0, 303.0]);
        assert_eq!(total::<u8>(&x, 1u64 << 32)?, 4_294_967_296.0 + 150.5);
        Ok(())
    }

    fn snippets_may_come_from_files_and_macros(device: &Device) -> Result<()> {
        macro_rules! operation {
            ($(#[$attribute:meta])* $name:ident, $type:ty, $operator:literal, $preamble:expr) => {
                elementwise! {
                    $(#[$attribute])*
                    #[preamble = $preamble]
                    fn $name(x: $type) -> (y: $type) { concat!("y = twice(x) ", $operator, " BIAS;") }
                }
            };
        }
        operation! {
            #[preamble = include_str!("twice.cuh")]
            shifted, i32, "-", concat!("constexpr int BIAS = ", 5, ";")
        }
        assert_eq!(shifted(Array::from_slice(device, &[1, 10])?)?.to_vec()?, [-3, 15]);
        Ok(())
    }

    fn a_state_may_be_named_in_either_language(device: &Device) -> Result<()> {
        #[derive(Clone, Copy, Element)]
        #[repr(C)]
        struct Local {
            low: i32,
            high: i32,
        }
        macro_rules! spread {
            ($name:ident, $preamble:literal, $state:tt, $c_type:literal) => {
                reduction! {
                    #[preamble = $preamble]
                    fn $name(x: i32) -> i32 {
                        state: $state,
                        map: concat!($c_type, "{x, x}"),
                        reduce: concat!($c_type, "{min(a.low, b.low), max(a.high, b.high)}"),
                        identity: concat!($c_type, "{INT_MAX, INT_MIN}"),
                        finish: "a.high - a.low",
                    }
                }
            };
        }
        spread!(in_rust, "", Local, "Local");
        spread!(by_name, "struct Range { int low, high; };", Range, "Range");
        spread!(by_string, "template <class T> struct Two { T low, high; };", "Two<int>", "Two<int>");
        spread!(by_typedef, "typedef struct { int low, high; } Ends;", Ends, "Ends");
        spread!(aligned, "struct __align__(8) Ends { int low, high; };", Ends, "Ends");
        reduction! {
            #[preamble = "template <class U> struct Two { U low, high; };"]
            fn by_template<T: Number>(x: T) -> T {
                state: Two<T>, map: "{x, x}", reduce: "{min(a.low, b.low), max(a.high, b.high)}",
                identity: "{99, -99}", finish: "a.high - a.low",
            }
            fn by_vector(x: i32) -> i32 {
                state: int2, map: "make_int2(x, x)", reduce: "make_int2(min(a.x, b.x), max(a.y, b.y))",
                identity: "make_int2(99, -99)", finish: "a.y - a.x",
            }
        }
        let x = Array::from_slice(device, &[4, -7, 9, 0])?;
        assert_eq!([in_rust(&x)?, by_name(&x)?, by_string(&x)?], [16; 3]);
        assert_eq!([by_typedef(&x)?, aligned(&x)?, by_template(&x)?, by_vector(&x)?], [16; 4]);
        Ok(())
    }

    fn derived_structs_have_one_layout_on_both_sides(device: &Device) -> Result<()> {
        elementwise! {
            fn advance(path: Path, step: Point) -> (next: Path) {
                r#"
                next = path;
                next.grid[1][2] += path.grid[0][1];
                next.points[1].place[1] += step.place[0];
                next.points[1].type = step.type;
                next.points[0].visible = step.visible;
                "#
            }
        }
        let point = Point { visible: false, place: [1.0, 2.0], r#type: 3 };
        let path = Path { grid: [[1, 2, 3], [4, 5, 6]], points: [point; 2] };
        let step = Point { visible: true, place: [0.5, 0.0], r#type: 60_000 };
        let expected = Path {
            grid: [[1, 2, 3], [4, 5, 8]],
            points: [Point { visible: true, ..point }, Point { place: [1.0, 2.5], r#type: 60_000, ..point }],
        };
        assert_eq!(advance(Array::from_slice(device, &[path; 3])?, step)?.to_vec()?, [expected; 3]);
        Ok(())
    }

    fn lints_and_redefined_names_do_not_disturb_the_expansion(device: &Device) -> Result<()> {
        let x = Array::from_slice(device, &[1, 2])?;
        assert_eq!(strict::add(&x, 1, 1, 1, 1, 1, 1, &x)?.to_vec()?, [8, 10]);
        assert_eq!(strict::only_along::along(&[0], &x)?.to_vec()?, [3]);
        assert_eq!(Array::<strict::Wrapper>::zeros(device, 1)?.to_vec()?[0].value, 0.0);
        assert_eq!(shadowed::total::<i32>(&x)?, 3);
        Ok(())
    }

    fn a_mistake_in_an_included_file_names_that_file(device: &Device) -> Result<()> {
        elementwise! {
            #[preamble = include_str!("faulty.cuh")]
            fn halved(x: f32) -> (y: f32) { "y = halve(x);" }
        }
        let error = halved(Array::from_slice(device, &[1.0f32])?).expect_err("the preamble is faulty");
        assert_eq!(error.kind(), ErrorKind::Compile);
        assert!(error.to_string().contains("faulty.cuh:2:"), "{error}");
        Ok(())
    }
}

#[test]
fn cfg_removes_the_whole_kernel() {
    elementwise! {
        #[cfg(any())]
        fn chosen(x: Undefined) -> (y: f32) { "y = 1111;" }
        #[cfg(not(any()))]
        #[doc(hidden)]
        #[inline]
        fn chosen(x: f32) -> (y: f32) { "y = 2222;" }
    }
    assert!(chosen::kernel().source().contains("2222"));
}

/// After a change to a message, or to rustc's, renew the snapshots with `TRYBUILD=overwrite`.
#[test]
fn mistakes_point_at_their_token() {
    trybuild::TestCases::new().compile_fail("tests/macros/ui/*.rs");
}
