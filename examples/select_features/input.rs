//! Reads the files into columns of classes.

use std::path::Path;

use kernelsmith::table::{Column, ColumnKind, Table};
use kernelsmith::{Error, ErrorKind, Result};
use rayon::prelude::*;

use crate::generated;
use crate::options::{Options, spelt_as_flags};

pub struct Input {
    /// The classes of one feature after another.
    pub codes: Vec<u8>,
    pub classes: Vec<usize>,
    pub labels: Vec<u8>,
    pub label_classes: usize,
    pub legend: Legend,
}

/// What the output says of the files.
#[derive(Clone, Debug)]
pub struct Legend {
    pub rows: usize,
    pub target: String,
    /// Each feature's column in the file, and its name in the header or else that number.
    pub columns: Vec<usize>,
    pub names: Vec<String>,
    pub notes: Vec<String>,
}

impl Input {
    pub fn read(options: &Options) -> Result<Self> {
        let table = match &options.file {
            Some(file) => options.table_reader().read(file)?,
            None => options.table_reader().read_from(generated::table().as_bytes())?,
        };
        let mut notes = table.notes().to_vec();
        let second;
        let (target, target_name, target_at) = match &options.labels {
            Some(path) => {
                second = read_labels(path, &table, options)?;
                notes.extend(second.notes().iter().map(|it| format!("{}: {it}", path.display())));
                let target =
                    &second.columns()[second.find(options.target.as_deref().unwrap_or("0"))?];
                let file = path.file_name().unwrap_or_default().display().to_string();
                (target, target.name().map_or(file, str::to_owned), None)
            }
            None => {
                let at = table.find(options.target.as_deref().unwrap_or(generated::TARGET))?;
                (&table.columns()[at], name(&table, at), Some(at))
            }
        };
        let labels = target.classes(options.target_bins.unwrap_or(options.bins).into());
        let labels = labels.map_err(|error| refusal(format!("cannot use the target: {error}")))?;
        if count(&labels) == 1 {
            notes.push("the target has one value only, so no column can explain it".to_owned());
        } else if target.kind() == ColumnKind::Identifiers {
            notes.push("the target looks like a column of identifiers".to_owned());
        } else if options.target_bins.is_none() && count(&target.classes(255)?) > count(&labels) {
            notes.push(format!(
                "cut the target into {} classes; if its numbers name classes, set `--target-bins 255`",
                count(&labels)
            ));
        }

        let columns = usable_columns(&table, target_at, &mut notes)?;
        let (mut codes, cells) = (Vec::new(), columns.len() * table.rows());
        codes.try_reserve_exact(cells).map_err(|_| {
            Error::new(ErrorKind::OutOfMemory, format!("the host has no room for {cells} classes"))
        })?;
        codes.resize(cells, 0);
        let bin = |(codes, &at): (&mut [u8], &usize)| {
            codes.copy_from_slice(&table.columns()[at].classes(options.bins.into())?);
            Ok(count(codes))
        };
        let classes = codes.par_chunks_mut(table.rows()).zip(&columns).map(bin);
        let classes = classes.collect::<Result<_>>()?;
        let names = columns.iter().map(|&at| name(&table, at)).collect();
        let notes = notes.iter().map(|note| spelt_as_flags(note)).collect();
        let legend = Legend { rows: table.rows(), target: target_name, columns, names, notes };
        Ok(Self { codes, classes, label_classes: count(&labels), labels, legend })
    }
}

fn read_labels(path: &Path, table: &Table, options: &Options) -> Result<Table> {
    // One column gives few hints of a header. In doubt it is like the table, if the rows then match.
    let labels = options.labels_reader().read(path).or_else(|error| {
        let has_header = table.columns().iter().any(|column| column.name().is_some());
        let again = options.labels_reader().header(options.header.unwrap_or(has_header)).read(path);
        again.ok().filter(|labels| labels.rows() == table.rows()).ok_or(error)
    })?;
    let (file, path, columns) = (path, path.display(), labels.columns().len());
    if columns > 1 && options.target.is_none() {
        return Err(refusal(format!(
            "{path} has {columns} columns; choose one with `--target`, or set `--separator` if it \
             should have one"
        )));
    }
    if labels.rows() != table.rows() {
        let (found, rows) = (labels.rows(), table.rows());
        let hint = match first_blank_line(file) {
            Some(line) if found < rows => {
                format!("; line {line} is blank and was dropped, so write `NA` for a missing label")
            }
            _ if found.abs_diff(rows) == 1 => "; `--header` may settle it".to_owned(),
            _ => String::new(),
        };
        return Err(refusal(format!(
            "{path} has {found} labels, but the table has {rows} rows{hint}"
        )));
    }
    Ok(labels)
}

fn first_blank_line(path: &Path) -> Option<usize> {
    // A pipe cannot be read twice.
    let text = path.is_file().then(|| std::fs::read(path).ok())??;
    Some(String::from_utf8_lossy(&text).lines().position(|line| line.trim().is_empty())? + 1)
}

/// The columns that can be features. Those that are left out get a note.
fn usable_columns(
    table: &Table,
    target: Option<usize>,
    notes: &mut Vec<String>,
) -> Result<Vec<usize>> {
    let mut usable = Vec::new();
    for (at, kind) in table.columns().iter().map(Column::kind).enumerate() {
        let mut leave_out =
            |why| notes.push(format!("left out column {:?}, {why}", name(table, at)));
        match kind {
            _ if Some(at) == target => {}
            ColumnKind::Ignored => {}
            ColumnKind::Identifiers => leave_out("which holds identifiers"),
            ColumnKind::TooManyClasses => {
                leave_out("which is over the limit of 256 distinct texts")
            }
            _ => usable.push(at),
        }
    }
    match (usable.len(), table.columns().len()) {
        (0, 1) => {
            Err(refusal("the table has only one column; if it should have more, set `--separator`"))
        }
        (0, _) => Err(refusal(
            "every column but the target is ignored, holds identifiers, or is over the limit of 256 \
             distinct texts",
        )),
        _ => Ok(usable),
    }
}

fn name(table: &Table, column: usize) -> String {
    table.columns()[column].name().map_or_else(|| column.to_string(), str::to_owned)
}

fn count(codes: &[u8]) -> usize {
    usize::from(codes.iter().copied().max().unwrap_or(0)) + 1
}

fn refusal(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Argument, message)
}
