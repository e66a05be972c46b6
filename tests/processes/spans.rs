//! What a `tracing` subscriber hears.

use std::sync::{Barrier, Mutex};

use kernelsmith::prelude::*;
use kernelsmith::{Graph, Result};
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber, field::Field};

use super::{child, is_child, run};

static HEARD: Mutex<Vec<String>> = Mutex::new(Vec::new());

struct Listener;

impl Subscriber for Listener {
    fn new_span(&self, span: &Attributes<'_>) -> Id {
        let mut line = span.metadata().name().to_owned();
        span.record(&mut |field: &Field, value: &dyn std::fmt::Debug| {
            line += &format!(" {field}={value:?}");
        });
        HEARD.lock().unwrap().push(line);
        Id::from_u64(1)
    }

    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn event(&self, _: &Event<'_>) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

raw_kernel! {
    unsafe fn negate(x: &mut [i32]) { "x[threadIdx.x] *= -1;" }
}

#[test]
fn compiles_launches_and_transfers_have_spans() -> Result<()> {
    if !is_child() {
        run(&mut child("spans::compiles_launches_and_transfers_have_spans"));
        return Ok(());
    }
    tracing::subscriber::set_global_default(Listener).unwrap();
    let device = Device::cpu()?;
    let mut x = Array::from_slice(&device, &[1, 2, 3])?;
    // SAFETY: there is one thread for each element.
    let mut launch = || unsafe { negate(Launch::new(1, 3), &mut x) };
    launch()?;
    Graph::record(&device, launch)?.0.replay()?;
    x.to_vec()?;
    let expected = [
        "upload device=cpu bytes=12",
        "compile kernel=\"negate\" device=cpu",
        "launch kernel=\"negate\" device=cpu grid=[1, 1, 1] block=[3, 1, 1]",
        "replay device=cpu steps=1",
        "download device=cpu bytes=12",
    ];
    assert_eq!(*HEARD.lock().unwrap(), expected);
    Ok(())
}

elementwise! {
    fn triple<T: Number>(x: T) -> (y: T) { "y = 3 * x;" }
}

/// The threads race to open the devices, too.
fn each_kernel_compiles_once(test: &str, devices: &[&str]) -> Result<()> {
    if !is_child() {
        run(&mut child(&format!("spans::{test}")));
        return Ok(());
    }
    tracing::subscriber::set_global_default(Listener).unwrap();
    let start = Barrier::new(16);
    let work = |value: i32| -> Result<()> {
        start.wait();
        crate::take_turn(|| {
            for device in devices {
                let mut x = triple(Array::from_slice(&device.parse()?, &[value, 1])?)?;
                // SAFETY: there is one thread for each element.
                unsafe { negate(Launch::new(1, 2), &mut x) }?;
                assert_eq!(x.to_vec()?, [-3 * value, -3]);
            }
            Ok(())
        })
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..16).map(|value| scope.spawn(move || work(value))).collect();
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })?;
    let mut compiled = HEARD.lock().unwrap().clone();
    compiled.retain(|line| line.starts_with("compile"));
    compiled.sort();
    let once =
        |kernel| devices.iter().map(move |it| format!("compile kernel={kernel:?} device={it}"));
    assert_eq!(compiled, once("negate").chain(once("triple")).collect::<Vec<_>>());
    Ok(())
}

#[test]
fn sixteen_threads_compile_once_on_the_cpu() -> Result<()> {
    each_kernel_compiles_once("sixteen_threads_compile_once_on_the_cpu", &["checked", "cpu"])
}

#[test]
#[ignore = "needs a GPU"]
fn sixteen_threads_compile_once_on_cuda() -> Result<()> {
    each_kernel_compiles_once("sixteen_threads_compile_once_on_cuda", &["cuda:0"])
}
