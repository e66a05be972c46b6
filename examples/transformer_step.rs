//! The kernels of one step of a transformer: RMSNorm, rotary positions, causal attention, and
//! sampling from the top k tokens. The weights are random.

use kernelsmith::prelude::*;
use kernelsmith::{Random, Result, cumsum, top_k};

const TOKENS: usize = 16;
const WIDTH: usize = 64;
const VOCABULARY: usize = 1000;
const K: usize = 8;

rowwise! {
    /// `row_sum` gives every element the total of its row, and `n` is the row's length.
    fn rms_norm(x: f32, weight: f32) -> (y: f32) {
        "y = x * rsqrtf(row_sum(x * x) / n + 1e-6f) * weight;"
    }

    fn softmax(x: f32, scale: f32) -> (y: f32) {
        "float e = expf(scale * (x - row_max(x))); y = e / row_sum(e);"
    }

    /// The mask is fused in: token `coordinate(0)` sees token `i` only if that is no later.
    fn causal_softmax(x: f32, scale: f32) -> (y: f32) {
        "float seen = i <= coordinate(0) ? scale * x : -INFINITY;
         float e = expf(seen - row_max(seen));
         y = e / row_sum(e);"
    }

    /// The first place at which the running sum passes a uniform number.
    fn pick(running: f32, uniform: f32) -> (#[per_row] place: i64) {
        "place = row_min(running > uniform ? i : n - 1);"
    }
}

elementwise! {
    /// RoPE turns each pair of columns by an angle that grows with the token's position.
    fn rope(x: &[f32], y: &mut f32) {
        "int position = coordinate(0), column = coordinate(1);
         float angle = position * powf(10000, -float(column & ~1) / x.shape()[1]);
         float partner = column % 2 ? x(position, column - 1) : -x(position, column + 1);
         y = x(position, column) * cosf(angle) + partner * sinf(angle);"
    }
}

fn rotated(x: &Array<f32>) -> Result<Array<f32>> {
    let mut y = Array::zeros(x.device(), x.shape())?;
    rope(x, &mut y).map(|()| y)
}

fn main() -> Result<()> {
    let device = Device::auto()?;
    let mut random = Random::new(&device, 7);
    let scale = (WIDTH as f32).sqrt().recip();
    let x = random.normal::<f32>([TOKENS, WIDTH], 0.0, 3.0)?;
    let mut project =
        |x: &Array<f32>, width| x.matmul(random.normal([WIDTH, width], 0.0, scale.into())?);

    let normal = rms_norm(&x, 1.0)?;
    let queries = rotated(&project(&normal, WIDTH)?)?;
    let keys = rotated(&project(&normal, WIDTH)?)?;
    let attention = causal_softmax(queries.matmul(keys.t())?, scale)?;
    let mixed = (&x + attention.matmul(project(&normal, WIDTH)?)?).eval()?;
    let logits = project(&rms_norm(&mixed, 1.0)?, VOCABULARY)?;

    let (best, tokens) = top_k(logits.slice(s![-1])?, K)?;
    let chances = softmax(&best, 1.0 / 0.7)?;
    let place = pick(cumsum(&chances)?, random.uniform::<f32>(1, 0.0..1.0)?)?;
    let token = tokens.gather(&place, 0)?.to_vec()?[0];
    println!("of the tokens {tokens}\nwith the chances {chances}\nthe next is {token}");

    let is_near = |found: f32, expected: f32| (found - expected).abs() < 1e-4;
    assert!(is_near(normal.square().mean()?, 1.0) && is_near(chances.sum()?, 1.0));
    assert!(is_near(attention.sum()?, TOKENS as f32) && attention.slice(s![0, 1..])?.max()? == 0.0);
    assert_eq!(tokens.to_vec()?[0], logits.slice(s![-1])?.argmax()? as u64);
    // After RoPE, the product of two equal tokens depends only on how far apart they are.
    let alike = rotated(&Array::full(&device, [TOKENS, WIDTH], 0.25)?)?;
    let products = alike.matmul(alike.t())?.to_ndarray()?;
    assert!(is_near(products[[0, 3]], products[[9, 12]]) && products[[0, 3]] < products[[0, 0]]);
    Ok(())
}
