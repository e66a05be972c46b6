//! Hands a table to the library's permutation test.

use kernelsmith::table::{ColumnKind, Table};
use kernelsmith::{Array, Device, Error, ErrorKind, PermutationTest, Result};

use crate::options::Options;

#[derive(Debug)]
pub struct Ranking {
    pub device: String,
    pub rows: usize,
    pub target: String,
    pub permutations: usize,
    /// The most informative comes first, and of equals the one further left.
    pub features: Vec<Feature>,
    pub notes: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub struct Feature {
    pub column: usize,
    /// The column's name in the header, or else its number.
    pub name: String,
    pub information: f64,
    pub p_value: f64,
}

impl Ranking {
    pub fn new(device: &Device, table: &Table, target: usize, options: &Options) -> Result<Self> {
        let (columns, bins) = (table.columns(), usize::from(options.bins));
        let name = |at: usize| columns[at].name().map_or_else(|| at.to_string(), str::to_owned);
        let count = |codes: &[u8]| usize::from(codes.iter().copied().max().unwrap_or(0)) + 1;
        let mut notes = table.notes().to_vec();

        let labels = columns[target].classes(bins)?;
        if count(&labels) == 1 {
            notes.push("the target has one value only, so no column can explain it".to_owned());
        } else if columns[target].kind() == ColumnKind::Identifiers {
            notes.push("the target looks like a column of identifiers".to_owned());
        }
        let (mut tested, mut classes, mut codes) = (Vec::new(), Vec::new(), Vec::new());
        for (at, column) in columns.iter().enumerate().filter(|&(at, _)| at != target) {
            match column.kind() {
                ColumnKind::Ignored => {}
                ColumnKind::Identifiers => {
                    notes.push(format!("left out column {:?}, which holds identifiers", name(at)));
                }
                _ => {
                    let column = column.classes(bins)?;
                    tested.push(at);
                    classes.push(count(&column));
                    codes.extend(column);
                }
            }
        }
        if tested.is_empty() {
            let message = match columns.len() {
                1 => {
                    "the table has only one column; if it should have more, set option `separator`"
                }
                _ => "every column but the target is ignored or holds identifiers",
            };
            return Err(Error::new(ErrorKind::Argument, message));
        }

        let codes = Array::from_slice(device, &codes)?.reshape([tested.len(), table.rows()])?;
        let test = PermutationTest::new(options.permutations).seed(options.seed);
        let found =
            test.run(&codes, &classes, Array::from_slice(device, &labels)?, count(&labels))?;

        let mut features: Vec<_> = (tested.into_iter().zip(found))
            .map(|(column, found)| Feature {
                column,
                name: name(column),
                information: found.information,
                p_value: found.p_value,
            })
            .collect();
        features.sort_by(|one, other| other.information.total_cmp(&one.information));
        Ok(Self {
            device: device.name().to_owned(),
            rows: table.rows(),
            target: name(target),
            permutations: options.permutations,
            features,
            notes,
        })
    }
}
