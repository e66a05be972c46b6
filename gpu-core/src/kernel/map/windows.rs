//! The `#[window]` parameters of an elementwise kernel.

use crate::device::Edge;
use crate::error::{Result, bail};
use crate::kernel::definition::{Generic, Kernel};
use crate::layout::Dimensions;

pub(super) const MOST_AXES: usize = 3;
const MOST_HELD: usize = 128;
/// An index with any offset stays within what a space allows for.
const MOST_RADIUS: i128 = 1 << 20;

/// What `#[window]` says of a parameter.
pub struct Window {
    /// The parameter's position.
    pub parameter: usize,
    /// What lies outside the array.
    pub edge: Edge,
    /// Where its radii are among the instance's constants, since generics may decide them.
    pub radii: std::ops::Range<usize>,
}

impl Window {
    /// The radius of each of the last axes, as the user gave it.
    pub(super) fn radii(&self, kernel: Kernel) -> impl DoubleEndedIterator<Item = i128> + use<> {
        kernel.instance.generics[self.radii.clone()].iter().map(|generic| match generic {
            Generic::Constant(.., radius) => *radius,
            Generic::Type(..) => unreachable!("the macro describes a radius as a constant"),
        })
    }
}

/// The largest radius along the last axis, the one before it, and so on.
pub(super) fn reach(kernel: Kernel, windows: &[Window]) -> [usize; MOST_AXES] {
    let mut reach = [0; MOST_AXES];
    for window in windows {
        let radii = reach.iter_mut().zip(window.radii(kernel).rev());
        radii.for_each(|(most, radius)| *most = radius.max(*most as i128) as usize);
    }
    reach
}

/// How many elements a snippet can see from each, or else more than [`MOST_HELD`].
pub(super) fn neighbours(kernel: Kernel, windows: &[Window]) -> usize {
    reach(kernel, windows).iter().map(|radius| 2 * radius.min(&MOST_HELD) + 1).product()
}

/// Whether the windows are small enough for a thread's registers.
pub(super) fn are_held(kernel: Kernel, windows: &[Window]) -> bool {
    neighbours(kernel, windows) <= MOST_HELD
}

/// Refuses radii that are absurd, and a shape that lacks their axes.
pub(super) fn check(kernel: Kernel, windows: &[Window], shape: &Dimensions) -> Result<()> {
    for window in windows {
        let (name, parameter) =
            (kernel.name(), kernel.definition.parameters[window.parameter].name);
        if let Some(radius) = window.radii(kernel).find(|it| !(0..=MOST_RADIUS).contains(it)) {
            bail!(
                Argument,
                "{name}: the window of `{parameter}` has the radius {radius}; it must be from 0 to {MOST_RADIUS}"
            );
        }
        if shape.len() < window.radii.len() {
            bail!(
                Shape,
                "{name}: the window of `{parameter}` covers {} axes, and the shape is {shape:?}",
                window.radii.len()
            );
        }
    }
    Ok(())
}
