//! Checks a workload, times it by the method of method.py, and prints its line.

use std::cell::Cell;
use std::time::Instant;

use kernelsmith::{Array, Device, Element, Result};
use serde_json::json;

use crate::data::{Sample, compare_windows};

pub type Outcome<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// How large the workloads are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Size {
    Gpu,
    Cpu,
    /// Small, and not timed.
    Check,
}

impl Size {
    pub fn prefix(self) -> &'static str {
        if self == Self::Cpu { "cpu/" } else { "" }
    }

    /// The side of the square matrix, whose elements are as many as those of most workloads.
    pub fn side(self) -> usize {
        match self {
            Self::Gpu => 1 << 14,
            Self::Cpu => 1 << 12,
            Self::Check => 1 << 9,
        }
    }

    pub fn elements(self) -> usize {
        self.side().pow(2)
    }
}

pub struct Harness {
    pub device: Device,
    pub size: Size,
    prefixes: Vec<String>,
    failures: Cell<usize>,
}

impl Harness {
    pub fn new(device: Device, size: Size, prefixes: &[String]) -> Self {
        Self { device, size, prefixes: prefixes.to_vec(), failures: Cell::new(0) }
    }

    pub fn wants(&self, name: &str) -> bool {
        let name = format!("{}{name}", self.size.prefix());
        self.prefixes.is_empty() || self.prefixes.iter().any(|prefix| name.starts_with(prefix))
    }

    /// A size, or a 256th of it for a check.
    pub fn scaled(&self, size: usize) -> usize {
        if self.size == Size::Check { size / 256 } else { size }
    }

    pub fn failures(&self) -> usize {
        self.failures.get()
    }

    /// Reports and counts a failure.
    pub fn note(&self, name: &str, outcome: Outcome) {
        if let Err(error) = outcome {
            eprintln!("FAILED {}{name}: {error}", self.size.prefix());
            self.failures.set(self.failures.get() + 1);
        }
    }

    /// Runs a call that returns its result. `bytes` is the least that it must move, or 0.
    pub fn time<R>(
        &self,
        name: &str,
        bytes: usize,
        call: impl Fn() -> Result<R>,
        check: impl FnOnce(R) -> Outcome,
    ) {
        if self.wants(name) {
            let checked = call().map_err(Into::into).and_then(check);
            self.note(name, checked.and_then(|()| self.measure(name, bytes, || call().map(drop))));
        }
    }

    /// Runs a call that writes `expected(k)` to element `k` of `output`.
    pub fn time_into<T: Sample>(
        &self,
        name: &str,
        bytes: usize,
        output: &mut Array<T>,
        call: impl Fn(&mut Array<T>) -> Result<()>,
        expected: impl Fn(usize) -> f64 + Sync,
    ) {
        let mut run = || {
            output.fill(T::UNWRITTEN)?;
            call(output)?;
            compare_windows(output, 1, &expected)?;
            self.measure(name, bytes, || call(output))
        };
        if self.wants(name) {
            self.note(name, run());
        }
    }

    fn measure(&self, name: &str, bytes: usize, mut call: impl FnMut() -> Result<()>) -> Outcome {
        if self.size == Size::Check {
            println!("{name} is right");
            return Ok(());
        }
        let mut batch = |count: usize| -> Result<f64> {
            let start = Instant::now();
            (0..count).try_for_each(|_| call())?;
            self.device.synchronize()?;
            Ok(start.elapsed().as_secs_f64() / count as f64)
        };
        batch(1)?;
        let once = batch(1)?;
        let batch_seconds =
            if name.starts_with("sweep/") || name.starts_with("odd/") { 0.005 } else { 0.02 };
        let count = ((batch_seconds / once) as usize).clamp(1, 2000);
        let mut samples = match once {
            ..0.1 => (0..7).map(|_| batch(count)).collect::<Result<_>>()?,
            ..1.0 => (0..3).map(|_| batch(count)).collect::<Result<_>>()?,
            _ => vec![once],
        };
        samples.sort_by(f64::total_cmp);
        let name = format!("{}{name}", self.size.prefix());
        let mut line = line(&name, &self.device, samples[samples.len() / 2]);
        if bytes > 0 {
            line["bytes"] = bytes.into();
        }
        println!("{line}");
        Ok(())
    }
}

/// The line that reports a time.
pub fn line(name: &str, device: &Device, seconds: f64) -> serde_json::Value {
    let us = (seconds * 1e8).round() / 100.0;
    json!({"workload": name, "peer": "kernelsmith", "us": us, "device": device.name()})
}

/// Fails unless an array holds exactly these elements.
pub fn compare_all<T: Element + PartialEq>(found: &Array<T>, expected: &[T]) -> Outcome {
    if found.to_vec()? == expected { Ok(()) } else { Err("differs from the host's result".into()) }
}
