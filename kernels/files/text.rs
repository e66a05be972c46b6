//! Delimited text.

use std::path::Path;

use super::replace::replace;
use crate::table::Reader;
use crate::{Array, Device, Error, ErrorKind, Number, Result, Source};

/// Reads a table of numbers as a matrix, working out its separator, encoding and header.
///
/// [`Reader::read_array`] says more, and takes options.
pub fn load_text<T: Number>(device: &Device, path: impl AsRef<Path>) -> Result<Array<T>> {
    Reader::new().read_array(device, path)
}

/// Writes a matrix with a line for each row, or a vector with a line for each element.
///
/// Floats get the digits that read back as the same number. The `separator` is a comma, a
/// semicolon, a bar, a tab or a space.
pub fn save_text<T: Number>(
    path: impl AsRef<Path>,
    x: impl Source<T>,
    separator: char,
) -> Result<()> {
    let x = x.view_of();
    if x.ndim() > 2 {
        let message = format!("save_text: {:?} has more than two axes; reshape it", x.shape());
        return Err(Error::new(ErrorKind::Shape, message));
    }
    if !",;|\t ".contains(separator) {
        let message = format!(
            "save_text: the separator is {separator:?}; use a comma, a semicolon, a bar, a tab or a space"
        );
        return Err(Error::new(ErrorKind::Argument, message));
    }
    let (elements, width) = (x.to_vec()?, x.shape().get(1).copied().unwrap_or(1));
    replace(path.as_ref(), |writer| {
        elements.iter().zip(1..).try_for_each(|(element, count): (_, usize)| {
            write!(writer, "{element:?}{}", if count % width == 0 { '\n' } else { separator })
        })
    })
}
