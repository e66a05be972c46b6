//! The line on a terminal that shows the work, and Ctrl-C.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use kernelsmith::selection::{Progress, Stage};
use kernelsmith::{Error, ErrorKind, Result};

use crate::input::Legend;
use crate::report::printable;

/// It draws nothing unless standard error is a terminal, and clears its line when it is dropped.
pub struct Display {
    bar: ProgressBar,
    catches_interrupt: bool,
}

impl Display {
    pub fn new() -> Self {
        Self { bar: ProgressBar::no_length(), catches_interrupt: true }
    }

    #[cfg(test)]
    pub fn none() -> Self {
        Self { bar: ProgressBar::hidden(), catches_interrupt: false }
    }

    pub fn reading(&self) {
        self.style("{spinner} {elapsed:>4}  Reading");
        self.bar.enable_steady_tick(Duration::from_millis(100));
    }

    /// From here on, Ctrl-C ends the selection and not the process.
    pub fn watcher(&self, legend: &Legend) -> Result<impl Fn(Progress) -> ControlFlow<()>> {
        let interrupted = Arc::new(AtomicBool::new(false));
        if self.catches_interrupt {
            signal_hook::flag::register(signal_hook::consts::SIGINT, interrupted.clone()).map_err(
                |error| Error::new(ErrorKind::Io, format!("cannot catch Ctrl-C: {error}")),
            )?;
        }
        self.style("{spinner} {elapsed:>4}  [{bar:20}] {wide_msg}");
        self.bar.set_message("Measuring each column");
        Ok(move |Progress { stage, done, total, picks, .. }| {
            let task = match stage {
                Stage::Confirming(at) => format!("confirming {}", printable(&legend.names[at], 30)),
                Stage::Pairing => "trying pairs".to_owned(),
                _ => "testing each column".to_owned(),
            };
            self.bar.set_length(total as u64);
            self.bar.set_position(done as u64);
            self.bar.set_message(format!("{picks} picked, {task}"));
            match interrupted.load(Ordering::Relaxed) {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            }
        })
    }

    fn style(&self, template: &str) {
        let style = ProgressStyle::with_template(template).expect("the templates are well formed");
        self.bar.set_style(style.progress_chars("=> "));
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
