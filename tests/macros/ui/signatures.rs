use kernelsmith::prelude::*;

elementwise! {
    fn size(x: usize) -> (y: f32) { "" }
    fn c_type(x: f32) -> (y: float) { "" }
    fn reference(x: &f32) -> (y: f32) { "" }
    fn mutable(mut x: f32) { "" }
    fn unnamed(x: f32) -> f32 { "" }
    fn shapeless(x: &[f32]) -> (y: f32) { "" }
    fn lifetime<'a>(x: f32) -> (y: f32) { "" }
    fn letter<const C: char>(x: f32) -> (y: f32) { "" }
    unsafe fn needless(x: f32) -> (y: f32) { "" }
    fn c_style(float x) { "" }
    fn crowded(
        a: u8, b: u8, c: u8, d: u8, e: u8, f: u8, g: u8, h: u8, i: u8, j: u8, k: u8, l: u8,
        m: u8, n: u8, o: u8, p: u8, q: u8, r: u8, s: u8, t: u8, u: u8, v: u8, w: u8, x: u8,
    ) -> (y: u8) { "" }
}

reduction! {
    fn writes(x: &mut f32) -> f32 { map: "x", reduce: "a + b", identity: "0" }
    fn silent(x: f32) { map: "x", reduce: "a + b", identity: "0" }
    fn named(x: f32) -> (y: f32) { map: "x", reduce: "a + b", identity: "0" }
}

raw_kernel! {
    fn safe(x: &mut [f32]) { "" }
    unsafe fn pointer(x: *mut f32) { "" }
    unsafe fn single(x: &mut f32) { "" }
    unsafe fn returns(x: &[f32]) -> f32 { "" }
}

fn main() {
    let _ = (size(1usize), unnamed(1.0), named::along(&[0], 1.0));
}
