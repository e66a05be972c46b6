use kernelsmith::prelude::*;

raw_kernel! {
    unsafe fn nowhere(x: &[f32]);
    #[file = "absent.cu"]
    unsafe fn absent(x: &[f32]);
    #[file = concat!("a", ".cu")]
    unsafe fn computed(x: &[f32]);
    #[source = ""]
    unsafe fn with_body(x: &[f32]) { "" }
    #[source = ""]
    #[source = ""]
    unsafe fn twice(x: &[f32]);
    #[source = ""]
    #[launch_bounds = "256"]
    unsafe fn bounded(x: &[f32]);
    #[define(N = 4)]
    unsafe fn listed(x: &[f32]) { "" }
}

elementwise! {
    #[option = "--use_fast_math"]
    fn fast(x: f32) -> (y: f32) { "y = x;" }
}

fn main() {}
