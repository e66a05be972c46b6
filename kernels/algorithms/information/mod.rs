//! Joint counts, mutual information and its permutation test, for columns of class codes.

mod plan;
mod planes;
mod score;
mod significance;
mod step;
mod strata;
mod tally;
mod target;

use self::plan::MAX_CELLS;
pub use self::significance::{PermutationTest, Significance};
pub use self::strata::Strata;
use crate::algorithms::packed::Packed;
use crate::{Array, Error, ErrorKind, Integer, Result, Source};

/// How often each pair of codes occurs in two arrays of one shape: `[x_classes, y_classes]`.
///
/// It does not wait for the device. A code outside `0..classes` gives an `Err` at the first
/// read-back of the counts.
///
/// ```
/// # use kernelsmith::prelude::*;
/// let device = Device::auto()?;
/// let x = Array::from_slice(&device, &[0u8, 0, 1, 1])?;
/// let y = Array::from_slice(&device, &[2u8, 2, 0, 1])?;
/// assert_eq!(kernelsmith::joint_counts(&x, 2, &y, 3)?.to_vec()?, [0, 0, 2, 1, 1, 0]);
/// # Ok::<(), kernelsmith::Error>(())
/// ```
pub fn joint_counts<X: Integer, Y: Integer>(
    x: impl Source<X>,
    x_classes: usize,
    y: impl Source<Y>,
    y_classes: usize,
) -> Result<Array<u64>> {
    let (x, y) = (x.as_array_ref(), y.as_array_ref());
    let refuse = |kind, reason: String| Err(Error::new(kind, format!("joint_counts: {reason}")));
    if x.shape() != y.shape() {
        return refuse(
            ErrorKind::Shape,
            format!("`x` {:?} differs from `y` {:?}", x.shape(), y.shape()),
        );
    }
    if x.device() != y.device() {
        let reason = format!("`x` is on {}, but `y` is on {}", x.device(), y.device());
        return refuse(ErrorKind::DeviceMismatch, reason);
    }
    if !(1..=MAX_CELLS).contains(&x_classes.saturating_mul(y_classes)) {
        let reason =
            format!("a table of {x_classes} × {y_classes} must have 1 to {MAX_CELLS} cells");
        return refuse(ErrorKind::Argument, reason);
    }
    checked_rows("joint_counts", x.len())?;
    let complaints = [
        "joint_counts: `x` has the code {}, which is not in 0..x_classes",
        "joint_counts: `y` has the code {}, which is not in 0..y_classes",
    ];
    tally::count_pairs(&*Packed::new(x)?, x_classes, &*Packed::new(y)?, y_classes, complaints)
}

/// The mutual information, in nats, of each feature with the target.
///
/// `features` has the shape `[features, rows]`, and feature `k` has codes in `0..classes[k]`.
/// `target` has the shape `[rows]` and codes in `0..target_classes`. Classes may be empty.
///
/// ```
/// # use kernelsmith::prelude::*;
/// let device = Device::auto()?;
/// let features = Array::from_slice(&device, &[0u8, 0, 1, 2, 0, 1, 0, 1])?.reshape([2, 4])?;
/// let target = Array::from_slice(&device, &[0u8, 0, 1, 1])?;
/// let nats = kernelsmith::mutual_information(&features, &[3, 2], &target, 2)?;
/// assert!((nats[0] - 2f64.ln()).abs() < 1e-12 && nats[1] == 0.0);
/// # Ok::<(), kernelsmith::Error>(())
/// ```
pub fn mutual_information<X: Integer, Y: Integer>(
    features: impl Source<X>,
    classes: &[usize],
    target: impl Source<Y>,
    target_classes: usize,
) -> Result<Vec<f64>> {
    let results = PermutationTest::new(0).run(features, classes, target, target_classes)?;
    Ok(results.into_iter().map(|result| result.information).collect())
}

/// Counts are kept in 32 bits.
fn checked_rows(what: &str, len: usize) -> Result<u32> {
    u32::try_from(len).map_err(|_| {
        let message = format!("{what}: a length of {len} is over the limit of {}", u32::MAX);
        Error::new(ErrorKind::Shape, message)
    })
}

fn checked_classes(what: &str, classes: usize) -> Result<u32> {
    if (1..=MAX_CELLS).contains(&classes) {
        return Ok(classes as u32);
    }
    let message = format!("{what}: a column has 1 to {MAX_CELLS} classes, not {classes}");
    Err(Error::new(ErrorKind::Argument, message))
}
