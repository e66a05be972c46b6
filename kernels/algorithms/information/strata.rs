//! The classes of a conditioning column, prepared for shuffling within them.

use super::{checked_classes, checked_rows};
use crate::algorithms::packed::Packed;
use crate::algorithms::spread::Machine;
use crate::{Array, Error, ErrorKind, Integer, Result, Source, raw_kernel};

// The rows are cut into runs. `seen` has a counter for each run and stratum.
raw_kernel! {
    #[preamble = include_str!("../spread.cuh")]
    unsafe fn rank_within_runs<T: Integer>(
        column: &[T], rows: u32, classes: u32, run_rows: u32, runs: u32,
        codes: &mut [u32], ranks: &mut [u32], seen: &mut [u32], alarm: &mut [u64],
    ) {
        r#"
        T stray = 0;
        for (auto run : spread::over_grid(runs))
            for (auto row = run * run_rows; row < rows && row < (run + 1) * run_rows; ++row) {
                T code = column[row];
                if (spread::u64(code) >= classes) {
                    stray = code;
                    code = 0;
                }
                codes[row] = code;
                ranks[row] = seen[run * classes + code]++;
            }
        if (stray) ks::raise(alarm, stray);
        "#
    }

    #[preamble = include_str!("../spread.cuh")]
    unsafe fn count_earlier_runs(classes: u32, runs: u32, seen: &mut [u32]) {
        r#"
        for (auto code : spread::over_grid(classes)) {
            unsigned earlier = 0;
            spread::stream<8>(
                {code, spread::u64(runs) * classes, classes}, [&](auto at) { return seen[at]; },
                [&](auto at, unsigned count) {
                    seen[at] = earlier;
                    earlier += count;
                });
        }
        "#
    }

    #[preamble = include_str!("../spread.cuh")]
    unsafe fn rank_across_runs(
        codes: &[u32], rows: u32, classes: u32, run_rows: u32, seen: &[u32], ranks: &mut [u32],
    ) {
        r#"
        for (auto row : spread::over_grid(rows))
            ranks[row] += seen[row / run_rows * classes + codes[row]];
        "#
    }
}

/// A column to condition on, for [`PermutationTest::within`](super::PermutationTest::within).
///
/// It takes 8 bytes a row on the device, and serves any number of tests.
#[derive(Debug)]
pub struct Strata {
    pub(super) codes: Array<u32>,
    /// How many earlier rows are in the same stratum.
    pub(super) ranks: Array<u32>,
    pub(super) classes: usize,
}

impl Strata {
    /// Gives a bundle the kernels of [`Self::new`].
    pub(crate) fn add_to_bundle<T: Integer>() -> Result<()> {
        rank_within_runs::kernel::<T>().add_to_bundle()?;
        count_earlier_runs::kernel().add_to_bundle()?;
        rank_across_runs::kernel().add_to_bundle()
    }

    /// One stratum for each class of `column`, whose codes are in `0..classes`.
    pub fn new<T: Integer>(column: impl Source<T>, classes: usize) -> Result<Self> {
        let column = column.as_array_ref();
        let &[len] = column.shape() else {
            let message = format!("strata: `column` {:?} must have one axis", column.shape());
            return Err(Error::new(ErrorKind::Shape, message));
        };
        let (rows, count) = (checked_rows("strata", len)?, checked_classes("strata", classes)?);
        let device = column.device();
        let machine = Machine::of(device);
        // Runs as long as there are classes keep the counters about as few as the rows.
        let run_rows = len.isqrt().max(classes);
        let runs = len.div_ceil(run_rows);
        let (mut codes, mut ranks) = (Array::zeros(device, [len])?, Array::zeros(device, [len])?);
        let mut seen = Array::zeros(device, [runs, classes])?;
        let alarm = device.alarm("strata: found the code {}, which is not in 0..classes")?;
        let [by_run, by_class, by_row] = [runs, classes, len].map(|it| machine.spread(it, 1, 1));
        let (column, run_rows, runs) = (Packed::new(column)?, run_rows as u32, runs as u32);
        // SAFETY: the arrays have the sizes that are passed, and the first kernel replaces any code
        // that is out of range.
        unsafe {
            rank_within_runs(
                by_run, &*column, rows, count, run_rows, runs, &mut codes, &mut ranks, &mut seen,
                alarm,
            )?;
            count_earlier_runs(by_class, count, runs, &mut seen)?;
            rank_across_runs(by_row, &codes, rows, count, run_rows, &seen, &mut ranks)?;
        }
        // A bad code must not live on as class 0 in a value that outlasts the error.
        codes.synchronize()?;
        Ok(Self { codes, ranks, classes })
    }
}
