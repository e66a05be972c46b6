//! pandas writes random tables. Each gives the cells that it holds, or an error that can be acted on.

use std::cmp::Ordering;
use std::fs;
use std::path::Path;

use kernelsmith::table::{Reader, Table};
use kernelsmith::{Device, Error, ErrorKind, Result};
use serde_json::Value;

use crate::python::python;

const SCRIPT: &str = include_str!("pandas_tables.py");
const TABLES: usize = 1500;

/// What pandas was given. A missing value is null.
struct Written {
    names: Option<Vec<Value>>,
    rows: Vec<Vec<Value>>,
    /// Has the options that leave nothing to be worked out.
    told: Reader,
}

impl Written {
    fn new(table: &Value) -> Self {
        let mut names = table["names"].as_array().cloned();
        let rows = table["rows"].as_array().unwrap().iter();
        let mut rows: Vec<_> = rows.map(|row| row.as_array().unwrap().clone()).collect();
        // Separators at the ends of lines are dropped.
        let filled = |row: &Vec<Value>| row.iter().rposition(|cell| !cell.is_null());
        let last = rows.iter().chain(&names).filter_map(filled).max().unwrap_or(0);
        rows.iter_mut().chain(&mut names).for_each(|row| row.truncate(last + 1));

        let mark = |key: &str| table[key].as_str().unwrap().parse().unwrap();
        let told = Reader::new().separator(mark("separator")).decimal(mark("decimal"));
        Self { told: told.header(names.is_some()), names, rows }
    }

    fn is_table(&self, table: &Table, is_lone: bool) -> bool {
        let rows: Vec<_> = self.rows.iter().filter(|row| is_lone || !is_empty(row)).collect();
        let name = |at: usize| self.names.as_ref().and_then(|names| names[at].as_str());
        let classes = |at: usize| {
            let mut values: Vec<_> = rows.iter().map(|row| &row[at]).collect();
            values.sort_by(|a, b| order(a, b));
            values.dedup_by(|a, b| order(a, b).is_eq());
            let class = |cell| values.partition_point(|value| order(value, cell).is_lt()) as u8;
            rows.iter().map(|row| class(&row[at])).collect::<Vec<_>>()
        };
        table.columns().len() == self.rows[0].len()
            && table.columns().iter().enumerate().all(|(at, column)| {
                column.name() == name(at) && column.classes(255).unwrap() == classes(at)
            })
    }

    /// The table of integers with no header that gives the same text as this one with the names
    /// 0, 1, 2 and so on. Nothing tells them apart, and a first row of numbers is data.
    fn twin(&self) -> Option<Self> {
        let number = |name: &Value| name.as_str()?.parse::<u32>().ok().map(Value::from);
        let first: Vec<_> = self.names.as_ref()?.iter().map(number).collect::<Option<_>>()?;
        let cells = |at: usize| self.rows.iter().map(move |row| &row[at]);
        let is_whole = |cell: &Value| cell.as_f64().is_some_and(|it| it.fract() == 0.0);
        let may_be_integers = |at| cells(at).any(is_whole) || cells(at).all(Value::is_null);
        (0..first.len()).all(may_be_integers).then(|| Self {
            names: None,
            rows: [&[first], &self.rows[..]].concat(),
            told: Reader::new(),
        })
    }

    fn matrix(&self, is_lone: bool) -> Option<Vec<Vec<Option<f64>>>> {
        let rows = &self.rows;
        let is_kept = |row: &Vec<Value>| is_lone || !is_empty(row);
        let rows = &rows[rows.iter().position(is_kept)?..=rows.iter().rposition(is_kept)?];
        let are_numbers = !rows.iter().flatten().any(Value::is_string);
        are_numbers
            .then(|| rows.iter().map(|row| row.iter().map(Value::as_f64).collect()).collect())
    }
}

fn is_empty(row: &[Value]) -> bool {
    row.iter().all(Value::is_null)
}

fn order(a: &Value, b: &Value) -> Ordering {
    let key = |cell| (Value::is_null(cell), Value::as_f64(cell), Value::as_str(cell));
    key(a).partial_cmp(&key(b)).unwrap()
}

fn load(reader: &Reader, path: &Path) -> Result<Vec<Vec<Option<f64>>>> {
    let array = reader.read_array::<f64>(&Device::cpu()?, path)?;
    let cells: Vec<_> =
        array.to_vec()?.into_iter().map(|it| (!it.is_nan()).then_some(it)).collect();
    Ok(cells.chunks(array.shape()[1].max(1)).map(<[_]>::to_vec).collect())
}

fn names_its_cause(error: &Error) -> bool {
    let message = error.to_string();
    error.kind() == ErrorKind::Format
        && (message.contains("line") && message.contains("option `") || message.contains("no rows"))
}

#[test]
#[ignore = "needs pandas"]
fn tables_are_read_as_they_were_meant() {
    let folder = tempfile::tempdir().unwrap();
    python(SCRIPT, [folder.path().as_os_str(), TABLES.to_string().as_ref()]);
    let tables: Vec<Value> =
        serde_json::from_slice(&fs::read(folder.path().join("tables.json")).unwrap()).unwrap();
    let (mut faults, mut unaided, mut only_noted, mut loaded) = (Vec::new(), 0, 0, 0);
    for (seed, table) in tables.iter().enumerate() {
        let (path, written) = (folder.path().join(format!("{seed}.csv")), Written::new(table));
        // There a missing value is `""`, which is a row.
        let is_lone = table["rows"][0].as_array().unwrap().len() == 1;
        let (matrix, twin) = (written.matrix(is_lone), written.twin());
        let mut check = |call: &str, is_right: bool, found: &dyn std::fmt::Debug| {
            let text = || fs::read_to_string(&path).unwrap();
            faults.extend(
                (!is_right).then(|| format!("{call} {seed}: {:.150?}\n  {found:?}", text())),
            );
        };

        let found = Reader::new().read(&path);
        let is_right = found.as_ref().is_ok_and(|table| written.is_table(table, is_lone));
        let is_noted =
            |table: &Table| table.notes().iter().any(|it| it.contains("option `header`"));
        unaided += usize::from(is_right);
        only_noted += usize::from(!is_right && found.as_ref().is_ok_and(is_noted));
        let is_explained = found.as_ref().map_or_else(names_its_cause, |table| {
            is_noted(table) || twin.as_ref().is_some_and(|twin| twin.is_table(table, is_lone))
        });
        check("read", is_right || is_explained, &found);

        let found = load(&Reader::new(), &path);
        let is_right = matrix.is_some() && found.as_ref().ok() == matrix.as_ref();
        loaded += usize::from(is_right);
        let is_explained = found.as_ref().map_or_else(names_its_cause, |found| {
            twin.as_ref().and_then(|twin| twin.matrix(is_lone)).as_ref() == Some(found)
        });
        check("load_text", is_right || is_explained, &found);

        if !written.rows.iter().all(|row| is_empty(row)) {
            let found = written.told.read(&path);
            check(
                "told read",
                found.as_ref().is_ok_and(|it| written.is_table(it, is_lone)),
                &found,
            );
            let found = load(&written.told, &path);
            check("told read_array", found.as_ref().ok() == matrix.as_ref(), &found);
        }
    }
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
    // Refusing everything is no way to pass.
    println!("of {TABLES}: {unaided} read, {only_noted} misread with a note, {loaded} loaded");
    assert!(unaided > TABLES * 3 / 4 && only_noted < TABLES / 50 && loaded > TABLES / 2);
}
