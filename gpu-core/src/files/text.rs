//! Writes delimited text.

use std::path::Path;

use super::replace::replace;
use crate::array::Source;
use crate::element::Number;
use crate::error::{Result, bail};

/// Writes a matrix with a line for each row, or a vector with a line for each element.
///
/// Floats get the digits that read back as the same number. The `separator` is a comma, a
/// semicolon, a bar, a tab or a space.
pub fn save_text<T: Number>(
    path: impl AsRef<Path>,
    x: impl Source<T>,
    separator: char,
) -> Result<()> {
    let x = x.as_array_ref();
    if x.ndim() > 2 {
        bail!(Shape, "save_text: {:?} has more than two axes; reshape it", x.shape());
    }
    if !",;|\t ".contains(separator) {
        bail!(
            Argument,
            "save_text: the separator is {separator:?}; use a comma, a semicolon, a bar, a tab or a space"
        );
    }
    let (elements, width) = (x.to_vec()?, x.shape().get(1).copied().unwrap_or(1));
    replace(path.as_ref(), |writer| {
        elements.iter().zip(1..).try_for_each(|(element, count): (_, usize)| {
            write!(writer, "{element:?}{}", if count % width == 0 { '\n' } else { separator })
        })
    })
}
