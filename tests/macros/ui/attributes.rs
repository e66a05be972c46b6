use kernelsmith::prelude::*;

elementwise! {
    fn no_radius(#[window] u: f32) -> (y: f32) { "y = u;" }
    fn four_axes(#[window(radius = [1, 1, 1, 1])] u: f32) -> (y: f32) { "y = u;" }
    fn unknown_edge(#[window(radius = [1], edge = Reflect)] u: f32) -> (y: f32) { "y = u;" }
    fn written(#[window(radius = [1])] u: &mut f32) { "u = 0;" }
    fn no_rows(x: f32) -> (#[per_row] y: f32) { "y = x;" }
}

rowwise! {
    fn on_an_input(#[per_row] x: f32) -> (y: f32) { "y = x;" }
    fn with_a_window(#[window(radius = [1])] x: f32) -> (y: f32) { "y = x;" }
}

fn main() {}
