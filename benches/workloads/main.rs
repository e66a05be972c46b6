//! Kernelsmith's side of the benchmark. It checks each result, times it, and prints a JSON line.
//!
//! ```text
//! workloads [PREFIX ...]           the workloads whose name starts with a PREFIX, or all of them
//! workloads --check [PREFIX ...]   only checks them, at a small size, on any device
//! workloads --first-call STATE     times first calls; STATE names the state of the cache
//! workloads --first-rows STATE     the same for rows and windows
//! ```

mod cases;
mod data;
mod expressions;
mod first_call;
mod harness;
mod histograms;
mod indexed;
mod information;
mod launches;
mod maps;
mod odd;
mod orderings;
mod reductions;
mod rows;
mod selection;
mod stencils;
mod sweep;
mod transfers;

use std::process::ExitCode;

use kernelsmith::Device;

use crate::harness::{Harness, Outcome, Size};

/// The starts of the names in a group of workloads, and the function that runs them.
type Group = (&'static [&'static str], fn(&Harness) -> Outcome);

const ON_BOTH_DEVICES: &[Group] = &[
    (&["limit/", "map/"], maps::run),
    (&["reduce/"], reductions::run),
    (&["hist/"], histograms::run),
    (&["shuffle/"], orderings::shuffles),
    (&["scan/"], orderings::scan),
    (&["sort/"], orderings::sort),
];
/// These go first, while nothing else has warmed or filled the device.
const LAUNCHES: &[Group] = &[(&["launch/"], launches::run), (&["graph/"], launches::graph)];
const ON_THE_GPU: &[Group] = &[
    (&["expression/"], expressions::run),
    (&["rows/"], rows::run),
    (&["stencil/"], stencils::run),
    (&["transfer/"], transfers::run),
    (&["index/"], indexed::index),
    (&["order/"], indexed::order),
    (&["mi/"], information::run),
    (&["select/"], selection::run),
    (&["sweep/"], sweep::run),
    (&["odd/"], odd::run),
];

fn main() -> ExitCode {
    // `cargo bench` adds `--bench`.
    let arguments: Vec<_> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let outcome = match &arguments[..] {
        [flag, state] if flag == "--first-call" => first_call::maps_and_sums(state),
        [flag, state] if flag == "--first-rows" => first_call::rows_and_windows(state),
        [flag, prefixes @ ..] if flag == "--check" => run(prefixes, true),
        prefixes => run(prefixes, false),
    };
    outcome
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run(prefixes: &[String], only_check: bool) -> Outcome {
    if let Some(flag) = prefixes.iter().find(|prefix| prefix.starts_with('-')) {
        return Err(
            format!("unexpected `{flag}`; give prefixes such as map/, after any --check").into()
        );
    }
    let all = [LAUNCHES, ON_BOTH_DEVICES, ON_THE_GPU].concat();
    let failures = match only_check {
        true => run_groups(Size::Check, Device::auto, &all, prefixes),
        false => {
            run_groups(Size::Gpu, || Device::cuda(0), &all, prefixes)
                + run_groups(Size::Cpu, Device::cpu, ON_BOTH_DEVICES, prefixes)
        }
    };
    if failures > 0 { Err(format!("{failures} failed").into()) } else { Ok(()) }
}

/// Runs the wanted groups, and returns the number of failures. One does not stop the others.
fn run_groups(
    size: Size,
    open: fn() -> kernelsmith::Result<Device>,
    groups: &[Group],
    prefixes: &[String],
) -> usize {
    let overlaps = |start: &&str| {
        let start = format!("{}{start}", size.prefix());
        let shares_names =
            |prefix: &String| prefix.starts_with(&start) || start.starts_with(prefix);
        prefixes.is_empty() || prefixes.iter().any(shares_names)
    };
    let wanted: Vec<_> = groups.iter().filter(|(starts, _)| starts.iter().any(overlaps)).collect();
    if wanted.is_empty() {
        return 0;
    }
    let harness = match open() {
        Ok(device) => Harness::new(device, size, prefixes),
        Err(error) => {
            eprintln!("{error}\nOnly the workloads under cpu/ run without a GPU.");
            return 1;
        }
    };
    for (starts, run) in wanted {
        harness.note(starts[0], run(&harness));
    }
    harness.failures()
}
