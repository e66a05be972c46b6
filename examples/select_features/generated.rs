//! The table that is used when no file is given.

pub const TARGET: &str = "ripe";
pub const ROWS: usize = 5000;

/// Fruit whose ripeness follows from its sugar, less so from its colour, and from nothing else.
pub fn table() -> String {
    // A linear congruential generator, whose high bits are good enough for an illustration.
    let mut state = 1u64;
    let mut uniform = || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 40) as f64 / f64::from(1 << 24)
    };
    let mut text = format!("weight,sugar,orchard,colour,seeds,{TARGET}\n");
    for _ in 0..ROWS {
        let (weight, sugar) = (80.0 + 90.0 * uniform(), 6.0 + 10.0 * uniform());
        let orchard = ["north", "south", "east", "west"][(4.0 * uniform()) as usize];
        let (shade, seeds) = ((3.0 * uniform()) as usize, (7.0 * uniform()) as usize);
        let colour = ["green", "yellow", "red"][shade];
        let ripe = if sugar + 1.5 * shade as f64 + 6.0 * uniform() > 15.5 { "yes" } else { "no" };
        text += &format!("{weight:.1},{sugar:.2},{orchard},{colour},{seeds},{ripe}\n");
    }
    text
}
