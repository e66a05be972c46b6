//! Picks the features that explain a target, and confirms each by a permutation test.
//!
//! ```
//! use kernelsmith::prelude::*;
//! use kernelsmith::selection::Selector;
//!
//! // The target is the sum of the first and the last feature. The second repeats the first.
//! let column = |digit: fn(u8) -> u8| (0..240).map(digit);
//! let features = [|row| row % 3, |row| row % 3, |row| row % 5, |row| row % 2].map(column);
//! let features: Vec<u8> = features.into_iter().flatten().collect();
//! let target: Vec<u8> = column(|row| row % 3 + row % 2).collect();
//!
//! let device = Device::auto()?;
//! let features = Array::from_slice(&device, &features)?.reshape([4, 240])?;
//! let target = Array::from_slice(&device, &target)?;
//! let found = Selector::new().run(&features, &[3, 3, 5, 2], &target, 4)?;
//! assert_eq!(found.features(), [0, 3]);
//! # Ok::<(), kernelsmith::Error>(())
//! ```

mod chance;
mod confirm;
mod outcome;
mod pairs;
mod ranking;
mod replica;
mod search;
mod selector;
mod singles;
mod team;

pub use outcome::{Pick, Progress, Selection, Stage, Stop};
pub use selector::Selector;
