//! The collectives, and a selection across ranks. `scripts/test-ranks` runs this under `mpirun`.
//!
//! With the argument `fail` or `panic`, the last rank does so while the others wait for it.

#[allow(dead_code)]
#[path = "../draws.rs"]
mod draws;

use std::ops::ControlFlow;

use half::f16;
use kernelsmith::mpi::{self, Combine, World};
use kernelsmith::prelude::*;
use kernelsmith::selection::{Progress, Selector, Stop};
use kernelsmith::{Error, ErrorKind, Result};

use crate::draws::Draws;

fn main() -> Result<()> {
    mpi::run(|world| {
        let device = world.device()?;
        let is_last = world.rank() + 1 == world.size();
        match std::env::args().nth(1).as_deref() {
            Some("fail") if is_last => return Err(Error::new(ErrorKind::Io, "a planted failure")),
            Some("panic") if is_last => panic!("a planted failure"),
            _ => {}
        }
        broadcast(world, &device)?;
        gather(world, &device)?;
        all_reduce(world, &device)?;
        arrays_longer_than_a_message(world, &device)?;
        mismatched_calls(world, &device)?;
        calls_from_another_thread(world, &device)?;
        selection(world, &device)?;
        if is_last {
            println!("{} ranks agree on {}", world.size(), device.name());
        }
        Ok(())
    })?;
    assert_eq!(mpi::run(|_| Ok(())).unwrap_err().kind(), ErrorKind::Unavailable);
    Ok(())
}

fn broadcast(world: &World, device: &Device) -> Result<()> {
    let (own, root) = (world.rank() as i16, world.size() - 1);
    let mut array = Array::full(device, [2, 3], own)?;
    world.broadcast(array.slice_mut(s![.., 1])?, root)?;
    assert_eq!(array.to_vec()?, [own, root as i16, own].repeat(2));
    world.broadcast(&mut Array::<bool>::zeros(device, [0])?, 0)
}

fn gather(world: &World, device: &Device) -> Result<()> {
    let own = [0, 1, 2, 3].map(|at| 10 * world.rank() as u32 + at);
    let root = world.size() / 2;
    let all = world.gather(Array::from_slice(device, &own)?.reshape([2, 2])?.t(), root)?;
    assert_eq!(all.is_some(), world.rank() == root);
    if let Some(all) = all {
        let expected =
            (0..world.size() as u32).flat_map(|rank| [0, 2, 1, 3].map(|at| 10 * rank + at));
        assert_eq!(all.shape(), [world.size(), 2, 2]);
        assert_eq!(all.to_vec()?, expected.collect::<Vec<_>>());
    }
    Ok(())
}

fn all_reduce(world: &World, device: &Device) -> Result<()> {
    let values = |rank: usize, len| {
        let mut draws = Draws(rank as u64);
        (0..len).map(|_| draws.fraction() as f32 - 0.5).collect::<Vec<_>>()
    };
    type Step = fn(f32, f32) -> f32;
    let steps: [(_, Step); 3] =
        [(Combine::Sum, |a, b| a + b), (Combine::Min, f32::min), (Combine::Max, f32::max)];
    for (combine, step) in steps {
        for len in [0, 1, 1001] {
            let own = Array::from_slice(device, &values(world.rank(), len))?;
            let fold =
                |a: Vec<_>, b: Vec<_>| a.into_iter().zip(b).map(|(a, b)| step(a, b)).collect();
            let expected = (0..world.size()).map(|rank| values(rank, len)).reduce(fold);
            assert_eq!(Some(world.all_reduce(&own, combine)?.to_vec()?), expected);
        }
        // Each rank has a NaN in a place of its own.
        let own = (0..world.size()).map(|at| if at == world.rank() { f16::NAN } else { f16::ONE });
        let found =
            world.all_reduce(Array::from_slice(device, &own.collect::<Vec<_>>())?, combine)?;
        assert!(found.to_vec()?.into_iter().all(f16::is_nan));
    }
    let sum = world.all_reduce(Array::full(device, [1, 1], i64::MAX)?, Combine::Sum)?;
    assert_eq!(sum.shape(), [1, 1]);
    assert_eq!(sum.to_vec()?, [i64::MAX.wrapping_mul(world.size() as i64)]);
    Ok(())
}

elementwise! {
    fn count_from(first: u64, step: u64, x: &mut u64) { "x = first + step * i;" }
}

reduction! {
    fn strays(first: u64, step: u64, x: u64) -> u64 {
        map: "x != first + step * i", reduce: "a + b", identity: "0"
    }
}

fn arrays_longer_than_a_message(world: &World, device: &Device) -> Result<()> {
    let ranks = world.size() as u64;
    let mut own = Array::zeros(device, [(1 << 23) + 5])?;
    count_from(world.rank() as u64, 1, &mut own)?;
    assert_eq!(strays((0..ranks).sum::<u64>(), ranks, world.all_reduce(&own, Combine::Sum)?)?, 0);
    if let Some(all) = world.gather(&own, 0)? {
        for rank in 0..world.size() {
            assert_eq!(strays(rank as u64, 1, all.slice(s![rank, ..])?)?, 0);
        }
    }
    world.broadcast(&mut own, 0)?;
    assert_eq!(strays(0, 1, &own)?, 0);
    Ok(())
}

fn mismatched_calls(world: &World, device: &Device) -> Result<()> {
    let mut array = Array::<u8>::zeros(device, [world.rank() + 1])?;
    let absent = world.gather(array.slice(s![..1])?, world.size()).unwrap_err();
    assert!(absent.to_string().contains("there is no rank"), "{absent}");
    if world.size() > 1 {
        let error = world.broadcast(&mut array, 0).unwrap_err().to_string();
        assert!(
            error.contains("of [1] × u8, but rank 1 calls broadcast (root 0) of [2]"),
            "{error}"
        );
    }
    Ok(())
}

fn calls_from_another_thread(world: &World, device: &Device) -> Result<()> {
    /// Does for any MPI library what MPICH, whose handles are integers, lets safe code do.
    struct Shared<'a>(&'a World);
    // SAFETY: the other thread makes no call of MPI, which is what this test shows.
    unsafe impl Sync for Shared<'_> {}

    let (shared, mut array) = (&Shared(world), Array::full(device, [1], 1u32)?);
    let elsewhere = || {
        let (world, place) = (shared.0, (shared.0.rank(), shared.0.size()));
        let summed = world.all_reduce(&array, Combine::Sum).map(drop);
        (place, [summed, world.gather(&array, 0).map(drop), world.broadcast(&mut array, 0)])
    };
    let (place, outcomes) = std::thread::scope(|scope| scope.spawn(elsewhere).join().unwrap());
    assert_eq!(place, (world.rank(), world.size()));
    for error in outcomes.map(Result::unwrap_err) {
        assert!(error.to_string().contains("only the thread that called"), "{error}");
    }
    assert_eq!(world.gather(&array, 0)?.is_some(), world.rank() == 0);
    Ok(())
}

fn selection(world: &World, device: &Device) -> Result<()> {
    let (rows, mut draws) = (600, Draws(1));
    let codes: Vec<_> = (0..9 * rows).map(|_| draws.below(2) as u8).collect();
    let label = |row| 2 * codes[4 * rows + row] + (codes[rows + row] ^ codes[7 * rows + row]);
    let target = Array::from_slice(device, &(0..rows).map(label).collect::<Vec<_>>())?;
    let features = Array::from_slice(device, &codes)?.reshape([9, rows])?;
    let run = |selector: Selector| selector.run(&features, &[2; 9], &target, 4);

    let selector = Selector::new().shuffles(201).interactions(2).keep_null(true);
    let found = run(selector.across(world))?;
    assert_eq!(found, run(selector.devices(&[Device::cpu()?]))?);
    assert_eq!(found.picks.len(), 3);

    // One rank's wish to stop ends all at the same pick.
    let impatient = |progress: Progress| match progress.picks > 0 && world.rank() == 0 {
        true => ControlFlow::Break(()),
        false => ControlFlow::Continue(()),
    };
    let cut = run(selector.across(world).watch(&impatient))?;
    assert!(cut.stop == Stop::Interrupted && (1..3).contains(&cut.picks.len()), "{:?}", cut.picks);

    let differing = run(selector.across(world).seed(world.rank() as u64));
    assert_eq!(differing.is_err(), world.size() > 1);
    Ok(())
}
