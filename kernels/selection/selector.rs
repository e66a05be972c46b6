//! The settings of a selection, and its entry point.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use super::chance::{Level, Sizes};
use super::replica::Replica;
use super::team::Team;
use super::{Progress, Selection, pairs, search};
use crate::{ArrayRef, Device, Error, ErrorKind, Result, Source};

/// A class is one byte.
const MAX_CLASSES: usize = 256;

/// Picks features greedily, each for the least information that it has given an earlier pick.
///
/// One seed gives the same picks and p-values on any devices and any number of ranks.
#[derive(Clone, Copy)]
#[must_use]
pub struct Selector<'a> {
    pub(super) shuffles: usize,
    pub(super) seed: u64,
    pub(super) confidence: f64,
    pub(super) interactions: usize,
    pub(super) max_features: usize,
    pub(super) time_limit: Duration,
    pub(super) keep_null: bool,
    pub(super) watcher: Option<&'a dyn Fn(Progress) -> ControlFlow<()>>,
    devices: &'a [Device],
    #[cfg(feature = "mpi")]
    pub(super) world: Option<&'a crate::mpi::World>,
}

impl Default for Selector<'_> {
    fn default() -> Self {
        Self::new()
    }
}

impl<'a> Selector<'a> {
    /// A selection of single features with 1,000 shuffles, a confidence of 0.99 and the seed 0.
    pub fn new() -> Self {
        Self {
            shuffles: 1000,
            seed: 0,
            confidence: 0.99,
            interactions: 1,
            max_features: usize::MAX,
            time_limit: Duration::MAX,
            keep_null: false,
            watcher: None,
            devices: &[],
            #[cfg(feature = "mpi")]
            world: None,
        }
    }

    /// Sets the shuffles of each test. A confirmation takes more if its confidence needs them.
    pub fn shuffles(self, shuffles: usize) -> Self {
        Self { shuffles, ..self }
    }

    /// Picks the sequence of shuffles.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Confirms a pick if its p-value is at most 1 − `confidence`, which is from 0 to 0.999999.
    pub fn confidence(self, confidence: f64) -> Self {
        Self { confidence, ..self }
    }

    /// With 2, also tries every pair of features, of which there may then be 10,000.
    pub fn interactions(self, interactions: usize) -> Self {
        Self { interactions, ..self }
    }

    /// Stops at this many picks.
    pub fn max_features(self, max_features: usize) -> Self {
        Self { max_features, ..self }
    }

    /// Stops after the step in which this time runs out, and keeps what was found.
    pub fn time_limit(self, time_limit: Duration) -> Self {
        Self { time_limit, ..self }
    }

    /// Whether [`Selection::alone`] also holds each feature's information under each shuffle.
    pub fn keep_null(self, keep_null: bool) -> Self {
        Self { keep_null, ..self }
    }

    /// Calls `watcher` before each step. If it breaks, the selection ends with what was found.
    pub fn watch(self, watcher: &'a dyn Fn(Progress) -> ControlFlow<()>) -> Self {
        Self { watcher: Some(watcher), ..self }
    }

    /// Splits the work over these devices, in place of the table's own. Each gets the whole table.
    pub fn devices(self, devices: &'a [Device]) -> Self {
        Self { devices, ..self }
    }

    /// Splits the work over the ranks too. Each must run the same selection on the same table,
    /// and each gets the whole result.
    #[cfg(feature = "mpi")]
    pub fn across(self, world: &'a crate::mpi::World) -> Self {
        Self { world: Some(world), ..self }
    }

    /// Selects among the rows of `features`, and waits for the result.
    ///
    /// The arguments are those of [`mutual_information`](crate::mutual_information).
    pub fn run(
        &self,
        features: impl Source<u8>,
        classes: &[usize],
        target: impl Source<u8>,
        target_classes: usize,
    ) -> Result<Selection> {
        self.select(features.as_array_ref(), classes, target.as_array_ref(), target_classes)
            .map_err(|error| Error::new(error.kind(), format!("selection: {error}")))
    }

    fn select(
        &self,
        features: &ArrayRef<u8>,
        classes: &[usize],
        target: &ArrayRef<u8>,
        target_classes: usize,
    ) -> Result<Selection> {
        let start = Instant::now();
        let level = Level::new(self.confidence, self.shuffles)?;
        let sizes = Sizes { rows: target.len(), classes, target_classes };
        self.check(features, target, sizes)?;
        super::replica::add_to_bundle()?;

        let own = std::slice::from_ref(features.device());
        let devices = if self.devices.is_empty() { own } else { self.devices };
        let copy = |array: &ArrayRef<u8>, device: &Device| {
            let is_usable = array.device() == device && array.is_contiguous();
            (!is_usable).then(|| array.to_device(device)).transpose()
        };
        let copies = devices.iter().map(|it| Ok([copy(features, it)?, copy(target, it)?]));
        let copies = copies.collect::<Result<Vec<_>>>()?;
        let replicas = copies.iter().map(|[own_features, own_target]| {
            let features = own_features.as_deref().unwrap_or(features);
            Replica::new(features, own_target.as_deref().unwrap_or(target), sizes)
        });
        search::run(Team::new(self, replicas.collect(), sizes, start)?, level)
    }

    fn check(&self, features: &ArrayRef<u8>, target: &ArrayRef<u8>, sizes: Sizes) -> Result<()> {
        let refuse = |kind, message: String| Err(Error::new(kind, message));
        let (count, rows) = (sizes.classes.len(), sizes.rows);
        if target.ndim() != 1 || features.shape() != [count, rows] || features.is_empty() {
            let message = format!(
                "found `features` {:?}, `target` {:?} and {count} `classes`; their shapes must be \
                 [features, rows] and [rows], not empty, with `classes` for each feature",
                features.shape(),
                target.shape()
            );
            return refuse(ErrorKind::Shape, message);
        }
        if features.device() != target.device() {
            let (one, other) = (features.device(), target.device());
            let message = format!("`features` is on {one}, but `target` is on {other}");
            return refuse(ErrorKind::DeviceMismatch, message);
        }
        let mut all_classes = sizes.classes.iter().chain([&sizes.target_classes]);
        if let Some(classes) = all_classes.find(|&&it| !(1..=MAX_CLASSES).contains(&it)) {
            let message = format!("a column has 1 to {MAX_CLASSES} classes, not {classes}");
            return refuse(ErrorKind::Argument, message);
        }
        let message = match self.interactions {
            2 if count > pairs::MAX_FEATURES => format!(
                "{count} features are over the limit of {} for option `interactions`",
                pairs::MAX_FEATURES
            ),
            1 | 2 => return Ok(()),
            other => format!("option `interactions` must be 1 or 2, not {other}"),
        };
        refuse(ErrorKind::Argument, message)
    }
}

impl std::fmt::Debug for Selector<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        (formatter.debug_struct("Selector"))
            .field("shuffles", &self.shuffles)
            .field("seed", &self.seed)
            .field("confidence", &self.confidence)
            .field("interactions", &self.interactions)
            .field("max_features", &self.max_features)
            .finish_non_exhaustive()
    }
}
