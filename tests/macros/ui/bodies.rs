use kernelsmith::prelude::*;

elementwise! {
    fn tokens(x: f32) -> (y: f32) { y = x; }
    fn trailing(x: f32) -> (y: f32) { "y = x"; }
    fn empty(x: f32) -> (y: f32) {}
    fn missing(x: f32) -> (y: f32);
    #[preamble("int k;")]
    fn parentheses(x: f32) -> (y: f32) { "" }
    #[launch_bounds = "256"]
    fn bounded(x: f32) -> (y: f32) { "" }
}

reduction! {
    fn unknown(x: f32) -> f32 { map: "x", combine: "a + b", identity: "0" }
    fn twice(x: f32) -> f32 { map: "x", map: "x", reduce: "a + b", identity: "0" }
    fn incomplete(x: f32) -> f32 { map: "x", reduce: "a + b" }
    fn unquoted(x: f32) -> f32 { map: "x", reduce: "a + b", identity: 0 }
    fn statements(x: f32) -> f32 { "a + b" }
}

fn main() {
    let _ = (tokens(1.0), unknown(1.0));
}

raw_kernel! {
    unsafe fn whole(x: &mut [f32]) { r#"extern "C" __global__ void whole(float* x) {}"# }
}
