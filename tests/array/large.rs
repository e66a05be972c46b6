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

/// Large copies go through chunks of pinned memory, which each stream and thread must find free.
#[test]
#[ignore = "needs a GPU"]
fn staged_copies_keep_every_byte_and_their_order_on_cuda() -> Result<()> {
    let device = Device::cuda(0)?;
    let copy_back_and_forth = |seed: usize| -> Result<()> {
        for length in [(4 << 20) - 1, 4 << 20, (6 << 20) + 3, (37 << 20) + 12_345] {
            let host = Vec::from_iter((seed..seed + length + 1).map(|at| (at % 251) as u8));
            let mut x = Array::from_slice(&device, &host[1..])?;
            x.update(|x| x + 1u8)?;
            let found = x.slice(s![1..])?.to_vec()?;
            assert!(found.iter().map(|byte| byte - 1).eq(host[2..].iter().copied()), "{length}");
        }
        Ok(())
    };
    copy_back_and_forth(0)?;
    std::thread::scope(|scope| {
        let on_a_stream = |seed| {
            move || {
                crate::take_turn(|| {
                    kernelsmith::Stream::new(&Device::cuda(0)?)?.run(|| copy_back_and_forth(seed))
                })
            }
        };
        let threads = [1, 2, 3].map(|seed| scope.spawn(on_a_stream(seed)));
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })
}
