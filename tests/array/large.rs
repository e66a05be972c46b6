//! Arrays beyond the reach of 32-bit indices. The checked device is too slow for them.

use kernelsmith::Result;
use kernelsmith::prelude::*;

elementwise! {
    fn number(x: &mut u8) { "x = (unsigned char)(i + (i >> 32));" }
}

fn indices_have_64_bits(device: &Device) -> Result<()> {
    let length = (1 << 31) + 1;
    let mut x = Array::full(device, [2, length], 1u8)?;
    assert_eq!(x.sum_axis(1)?.to_vec()?, [2_147_483_649; 2]);

    x.slice_mut(s![1, -1])?.fill(2)?;
    assert_eq!(x.slice(s![.., ..;1 << 20])?.t().to_vec()?.last(), Some(&2));
    if device.is_gpu() {
        assert_eq!(x.argmax()?, 2 * length - 1);
    }

    number(&mut x)?;
    assert_eq!(x.slice(s![1, -4..])?.to_vec()?, [254, 255, 1, 2]);
    Ok(())
}

#[test]
fn indices_have_64_bits_on_cpu() -> Result<()> {
    indices_have_64_bits(&Device::cpu()?)
}

#[test]
#[ignore = "needs a GPU"]
fn indices_have_64_bits_on_cuda() -> Result<()> {
    indices_have_64_bits(&Device::cuda(0)?)
}
