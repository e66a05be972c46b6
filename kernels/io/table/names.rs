//! The names of a table's columns, and how a user's word picks a column.

use super::cell;
use crate::{Error, ErrorKind, Result};

/// One name for each column, which is empty if the column has none.
#[derive(Clone, Debug)]
pub struct Names {
    pub cells: Vec<String>,
    /// The first name as it is written, if the header starts with `# `.
    pub marked: Option<String>,
}

impl Names {
    pub fn blank(width: usize) -> Self {
        Self { cells: vec![String::new(); width], marked: None }
    }

    pub fn get(&self, at: usize) -> Option<&str> {
        Some(self.cells[at].as_str()).filter(|name| !name.is_empty())
    }

    /// The position of a column, by the rules of [`Table::find`](super::Table::find).
    pub fn find(&self, column: &str) -> Result<usize> {
        let wanted = cell::text(column.as_bytes());
        let mut found = self.positions(|name| name == wanted);
        if found.is_empty() {
            found.extend(wanted.parse().ok().filter(|&at: &usize| at < self.cells.len()));
        }
        if found.is_empty() {
            let wanted = wanted.to_lowercase();
            found = self.positions(|name| name.to_lowercase() == wanted);
        }
        let message = match found[..] {
            [at] => return Ok(at),
            [first, second, ..] => {
                format!("columns {first} and {second} are both called `{wanted}`; give the number")
            }
            [] => format!("no column `{wanted}`: {}", self.choices()),
        };
        Err(Error::new(ErrorKind::Argument, message))
    }

    pub fn find_all(&self, columns: &[String]) -> Result<Vec<usize>> {
        columns.iter().map(|column| self.find(column)).collect()
    }

    fn positions(&self, matches: impl Fn(&str) -> bool) -> Vec<usize> {
        let is_marked = self.marked.as_deref().is_some_and(&matches);
        (0..self.cells.len())
            .filter(|&at| self.get(at).is_some_and(&matches) || at == 0 && is_marked)
            .collect()
    }

    fn choices(&self) -> String {
        let named = (0..self.cells.len()).filter_map(|at| self.get(at));
        let mut known: Vec<_> = named.map(cell::quote).collect();
        if known.len() > 20 {
            known.splice(20.., ["…".to_owned()]);
        }
        let known = match known.is_empty() {
            true => "there is no header".to_owned(),
            false => format!("the names are {}", known.join(", ")),
        };
        format!("the numbers run from 0 to {}, and {known}", self.cells.len() - 1)
    }
}
