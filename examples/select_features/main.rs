//! Picks the columns of a table that explain a target. See docs/feature-selection.md.

mod generated;
mod input;
mod options;
mod plot;
mod progress;
mod report;
mod show;
#[cfg(test)]
mod tests;

use std::io::Write;
use std::process::ExitCode;

use clap::Parser;
use kernelsmith::selection::Selector;
use kernelsmith::{Array, Device, Error, ErrorKind, Result};

use crate::input::Input;
use crate::options::Options;
use crate::progress::Display;
use crate::report::Report;

fn main() -> ExitCode {
    match start(&Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

#[cfg(feature = "mpi")]
fn start(options: &Options) -> Result<()> {
    kernelsmith::mpi::run(|world| {
        let selector = options.selector().across(world);
        let report = select(options, selector, || world.device(), Display::new())?;
        if world.rank() == 0 { publish(&report, options) } else { Ok(()) }
    })
}

#[cfg(not(feature = "mpi"))]
fn start(options: &Options) -> Result<()> {
    let is_several = |name| std::env::var(name).is_ok_and(|ranks| ranks != "1");
    if ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE"].into_iter().any(is_several) {
        let message = "to divide the work among ranks, build with `--features mpi`";
        return Err(Error::new(ErrorKind::Unavailable, message));
    }
    publish(&select(options, options.selector(), Device::auto, Display::new())?, options)
}

fn select(
    options: &Options,
    selector: Selector,
    own_device: impl FnOnce() -> Result<Device>,
    display: Display,
) -> Result<Report> {
    options.plot.iter().try_for_each(|path| plot::check(path))?;
    let devices = match &options.devices[..] {
        [] => vec![own_device()?],
        names => open(names)?,
    };
    display.reading();
    let Input { codes, classes, labels, label_classes, legend } =
        Input::read(options).map_err(options::with_flags)?;
    let features =
        Array::from_slice(&devices[0], &codes)?.reshape([classes.len(), labels.len()])?;
    drop(codes);
    let target = Array::from_slice(&devices[0], &labels)?;

    let watcher = display.watcher(&legend)?;
    let found = selector.devices(&devices).watch(&watcher);
    let found =
        found.run(&features, &classes, &target, label_classes).map_err(options::with_flags)?;
    let device = devices.iter().map(Device::name).collect::<Vec<_>>().join(" + ");
    Ok(Report { device, legend: legend.clone(), found })
}

fn open(names: &[String]) -> Result<Vec<Device>> {
    let mut devices = Vec::new();
    for name in names {
        match name.trim() {
            "all" => devices.extend(Device::all()?),
            name => devices.push(name.parse()?),
        }
    }
    Ok(devices)
}

fn publish(report: &Report, options: &Options) -> Result<()> {
    report.notes().for_each(|note| eprintln!("note: {note}"));
    let text = if options.json { show::json(report) } else { show::table(report) };
    match writeln!(std::io::stdout(), "{text}") {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(Error::new(ErrorKind::Io, format!("cannot write the result: {error}")))
        }
        _ => options.plot.iter().try_for_each(|path| plot::save(report, path)),
    }
}
