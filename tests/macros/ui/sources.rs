use kernelsmith::prelude::*;

elementwise! {
    fn square<T: Float>(x: T) -> (y: T) { "y = x * x;" }
    fn optional(x: Option<&[f32]>) -> (y: f32) { "y = 0;" }
}

fn unevaluated(x: &Array<f32>) {
    let _ = square(x + x);
}

fn main() {}
