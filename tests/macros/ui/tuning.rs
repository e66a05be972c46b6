use kernelsmith::prelude::*;

raw_kernel! {
    #[tune(TILES = [16, 32])]
    unsafe fn misspelt<const TILE: u32>(x: &mut [f32]) { "*x = TILE;" }

    #[tune(TILE = [])]
    unsafe fn no_values<const TILE: u32>(x: &mut [f32]) { "*x = TILE;" }

    #[tune(TILE = 16)]
    unsafe fn no_list<const TILE: u32>(x: &mut [f32]) { "*x = TILE;" }

    #[tune(TILE = [16], ignore = [x])]
    unsafe fn ignores_an_input<const TILE: u32>(x: &[f32]) { "" }
}

elementwise! {
    #[tune(TILE = [16, 32])]
    fn not_raw<const TILE: u32>(x: f32) -> (y: f32) { "y = x;" }
}

fn main() {}
