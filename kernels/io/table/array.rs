//! Reads a table of numbers as a matrix.

use std::any::{Any, TypeId};
use std::io::Read;
use std::path::Path;

use super::builder::Rules;
use super::column::label;
use super::dialect::Form;
use super::number::{EXACT, Mark};
use super::reader::with_file;
use super::rows::Rows;
use super::{COLUMN_BYTES, Reader, cell, malformed, room};
use crate::{Array, Device, Error, Float, Number, Result, bf16, f16};

/// Takes a cell and its value, which is NaN if it is missing, or says why it cannot.
type Store<'a> = dyn FnMut(&[u8], f64) -> Result<(), Refusal> + 'a;

enum Refusal {
    Unfit(&'static str),
    NoRoom,
}

impl Reader {
    /// Reads a file of numbers as a matrix, with a row for each row and without the header.
    ///
    /// A missing value is NaN among floats, and an error among integers. A first row of numbers
    /// is data unless [`header`](Self::header) says otherwise, but an error where it looks like
    /// the numbers that pandas gives to columns. A row of empty cells between rows of data is one
    /// of missing values.
    pub fn read_array<T: Number>(
        &self,
        device: &Device,
        path: impl AsRef<Path>,
    ) -> Result<Array<T>> {
        let (path, mut values) = (path.as_ref(), Vec::new());
        let mut store = |cell: &[u8], value| {
            room::reserve(&mut values, 1).map_err(|_| Refusal::NoRoom)?;
            convert::<T>(cell, value).map(|it| values.push(it)).map_err(Refusal::Unfit)
        };
        let shape = with_file(path, |file| self.visit_numbers(file, &mut store))?;
        values.shrink_to_fit();
        Array::from_slice(device, &values)?.reshape(shape)
    }

    /// Hands the cells to `store` in row-major order, and returns their shape.
    fn visit_numbers(&self, source: &mut dyn Read, store: &mut Store<'_>) -> Result<[usize; 2]> {
        let form = Form {
            allows_numbers_as_names: false,
            allows_late_comments: true,
            keeps_empty_rows: true,
            ..self.form()?
        };
        let (mut rows, names) = Rows::open(source, form)?;
        let (decimals, width) = (rows.decimals, rows.filled_width());
        let mut columns: Option<Vec<(usize, Rules<'_>, Option<Mark>)>> = None;
        while let Some(batch) = rows.next_batch()? {
            room::ensure(COLUMN_BYTES * width)?;
            let columns = match &mut columns {
                Some(columns) => columns,
                None => {
                    let ignored = names.find_all(&self.ignore)?;
                    let settled = (0..width).filter(|at| !ignored.contains(at)).map(|at| {
                        let (label, missing) = (label(at, names.get(at)), &self.missing[..]);
                        let rules = Rules { label, is_text: false, decimals, missing, keep: &[] };
                        let present =
                            || batch.column(at).filter(|it| !rules.is_named_missing(it.0));
                        let mark = decimals.settle(&room::collect(present().map(|it| it.0))?);
                        let mark = mark.map_err(|row| {
                            let (cell, line) = present().nth(row).unwrap_or_default();
                            rules.ambiguous(cell, line)
                        })?;
                        Ok((at, rules, mark))
                    });
                    columns.insert(settled.collect::<Result<_>>()?)
                }
            };
            let mut beyond = (width..names.cells.len()).flat_map(|at| batch.column(at));
            if let Some((cell, line)) = beyond.find(|(cell, _)| !cell.is_empty()) {
                return Err(malformed(format!(
                    "line {line} has {} in a column that is empty in the first rows and has no name",
                    cell::quote(cell)
                )));
            }
            let mut cursors: Vec<_> = columns.iter().map(|(at, ..)| batch.column(*at)).collect();
            for _ in 0..batch.rows() {
                for ((_, rules, mark), cursor) in columns.iter_mut().zip(&mut cursors) {
                    let (cell, line) = cursor.next().unwrap_or_default();
                    let value = rules.number(cell, line, mark)?;
                    store(cell, value).map_err(|cause| unfit(cell, line, &rules.label, cause))?;
                }
            }
        }
        Ok([rows.count, columns.map_or(0, |columns| columns.len())])
    }
}

#[cold]
fn unfit(cell: &[u8], line: u64, label: &str, refusal: Refusal) -> Error {
    let Refusal::Unfit(cause) = refusal else { return room::exhausted() };
    malformed(format!("line {line}: {} in {label} {cause}", cell::quote(cell)))
}

/// The `T` for a cell that has this value.
fn convert<T: Number>(cell: &[u8], value: f64) -> Result<T, &'static str> {
    macro_rules! first_that_is_t {
        ($($candidate:ty),+ => $make:expr) => {$(
            if TypeId::of::<T>() == TypeId::of::<$candidate>() {
                let made: Option<$candidate> = $make;
                let made = made.and_then(|made| (&made as &dyn Any).downcast_ref().copied());
                return made.ok_or("is not an integer of the array's type; read a wider type or floats");
            }
        )+};
    }
    first_that_is_t!(f16, bf16, f32, f64 => Some(Float::nearest(value)));
    if value.is_nan() {
        return Err("is a missing value, which an integer cannot hold; read floats instead");
    }
    let digits = || str::from_utf8(cell).ok()?.parse().ok();
    let whole = if value.abs() < EXACT { Some(value as i128) } else { digits() };
    let whole = whole.filter(|_| value.fract() == 0.0);
    first_that_is_t!(i8, i16, i32, i64, u8, u16, u32, u64 => whole.and_then(|it| it.try_into().ok()));
    Err("cannot be read as the array's type")
}
