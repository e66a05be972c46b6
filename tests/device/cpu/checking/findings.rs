//! Findings as data: several from one launch, and those that are allowed.

use kernelsmith::prelude::*;
use kernelsmith::{Finding, FindingKind, Module, Result};

use crate::draws::Draws;

/// Those of one block of 64 threads, whose body starts on line 2.
fn findings(device: &Device, body: &str) -> Result<(Vec<Finding>, u64)> {
    let module = Module::new(&format!("__global__ void k(int* y, int* fresh) {{\n{body}\n}}"));
    let mut y = Array::<i32>::zeros(device, [64])?;
    // SAFETY: the device checks it.
    let outcome = unsafe {
        module.launch("k", Launch::new(1, 64), (&mut y, &mut Array::<i32>::uninit(device, [64])?))
    };
    let address = y.as_ptr() as u64;
    match outcome {
        Err(error) if error.findings().is_empty() => Err(error),
        outcome => Ok((outcome.err().map_or(Vec::new(), |it| it.findings().to_vec()), address)),
    }
}

fn kinds_and_lines(findings: &[Finding]) -> Vec<(FindingKind, usize)> {
    let mut all: Vec<_> = findings.iter().map(|it| (it.kind, it.parties[0].lines[0].1)).collect();
    all.sort_by_key(|it| it.1);
    all
}

#[test]
fn a_launch_goes_on_and_reports_each_finding_once() -> Result<()> {
    let body = "y[3] = threadIdx.x;
        y[4] = 2 * threadIdx.x;
        if (threadIdx.x == 9) y[9] = fresh[5];
        __syncthreads(); if (threadIdx.x == 63) y[64] = 1;";
    let (all, address) = findings(&Device::checked()?, body)?;
    use FindingKind::{OutOfBounds, Race, Uninitialised};
    assert_eq!(kinds_and_lines(&all), [(Race, 2), (Race, 3), (Uninitialised, 4), (OutOfBounds, 5)]);
    let race = all.iter().find(|it| it.address == Some(address + 12)).unwrap();
    let threads: Vec<_> = race.parties.iter().map(|party| (party.thread, party.block)).collect();
    assert_eq!(threads, [(Some([1, 0, 0]), [0; 3]), (Some([0; 3]), [0; 3])]);
    Ok(())
}

#[test]
fn a_launch_goes_on_after_a_read_just_outside_an_array() -> Result<()> {
    use FindingKind::{OutOfBounds, Race};
    let device = Device::checked()?;
    let (near, _) = findings(
        &device,
        "int v = y[int(threadIdx.x) - 1] + y[threadIdx.x + 9];\n__syncthreads(); y[0] = v + threadIdx.x;",
    )?;
    assert_eq!(kinds_and_lines(&near), [(OutOfBounds, 2), (Race, 3)]);
    for endless in
        ["int i = 0; while (!y[i]) i++; y[0] = i;", "while (!y[64]) __threadfence_block();"]
    {
        assert_eq!(kinds_and_lines(&findings(&device, endless)?.0), [(OutOfBounds, 2)]);
    }
    Ok(())
}

#[test]
fn a_line_allows_only_its_own_findings_of_the_kind_that_it_names() -> Result<()> {
    let body = "y[0] = threadIdx.x; // kernelsmith: allow(race)
        y[1] = threadIdx.x; // kernelsmith: allow(uninitialised)
        y[2] = threadIdx.x;";
    let (all, _) = findings(&Device::strict()?, body)?;
    assert_eq!(kinds_and_lines(&all), [(FindingKind::Race, 3), (FindingKind::Race, 4)]);
    Ok(())
}

/// Steps of reads and writes in which thread `t` touches cell `t + shift`, with a barrier or none after each.
#[test]
fn the_strict_device_reports_a_race_just_where_there_is_one() -> Result<()> {
    let module = Module::new(
        "__global__ void k(const int* steps, int* y) {
            __shared__ int cells[64];
            int total = cells[threadIdx.x] = 0;
            __syncthreads();
            for (const int* step = steps; step < steps + 12; step += 3) {
                int& cell = cells[(threadIdx.x + step[1]) % 64];
                if (step[0]) cell = total; else total += cell;
                if (step[2]) __syncthreads();
            }
            y[threadIdx.x] = total;
        }",
    );
    let (device, mut draws, mut racy) = (Device::strict()?, Draws(18), 0);
    for _ in 0..200 {
        let steps = [(); 4].map(|()| {
            [draws.below(2), [0, 0, 1, 32][draws.below(4)], draws.below(2)].map(|it| it as i32)
        });
        let has_race = steps.split_inclusive(|step| step[2] == 1).any(|between| {
            between
                .iter()
                .any(|write| write[0] == 1 && between.iter().any(|other| other[1] != write[1]))
        });
        let arguments = (
            &Array::from_slice(&device, &steps.concat())?,
            &mut Array::<i32>::zeros(&device, [64])?,
        );
        // SAFETY: the device checks it.
        let outcome = unsafe { module.launch("k", Launch::new(1, 64), arguments) };
        assert_eq!(
            outcome.err().map(|it| it.findings()[0].kind),
            has_race.then_some(FindingKind::Race),
            "{steps:?}"
        );
        racy += usize::from(has_race);
    }
    assert!((50..150).contains(&racy), "{racy}");
    Ok(())
}
