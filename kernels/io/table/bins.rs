//! Sorts numbers into classes: one for each distinct value, or else one for each quantile.

use super::room;
use crate::Result;

/// The upper, inclusive edges of the classes of a column. NaN stands for a missing value.
pub struct Bins {
    edges: Vec<f64>,
    missing: u8,
}

impl Bins {
    /// One class for each value, unless there are more than `bins` distinct ones.
    pub fn distinct(values: &[f64], bins: u8) -> Option<Self> {
        let mut edges: Vec<f64> = Vec::new();
        for &value in values.iter().filter(|value| !value.is_nan()) {
            let at = edges.partition_point(|&edge| edge < value);
            if edges.get(at) != Some(&value) {
                if edges.len() == usize::from(bins) {
                    return None;
                }
                edges.insert(at, value);
            }
        }
        Some(Self { missing: edges.len() as u8, edges })
    }

    /// Classes that end at the values of rank `k * n / bins`, for more than `bins` distinct values.
    pub fn quantiles(values: impl Iterator<Item = f64>, bins: u8) -> Result<Self> {
        let mut values = room::collect(values.filter(|value| !value.is_nan()))?;
        let rank = |k| (u64::from(k) * values.len() as u64 / u64::from(bins)) as usize;
        let ranks: Vec<_> = (1..bins).map(rank).collect();
        select(&mut values, 0, &ranks);
        let mut edges: Vec<_> = ranks.iter().map(|&rank| values[rank]).collect();
        edges.dedup();
        let has_above = |edge: f64| values.iter().any(|&value| value > edge);
        if !has_above(edges[0]) {
            // The largest value fills every quantile, and would take the others into its class.
            let below = values.iter().copied().filter(|&value| value < edges[0]);
            edges[0] = below.fold(f64::NEG_INFINITY, f64::max);
        }
        let missing = edges.len() as u8 + u8::from(has_above(edges[edges.len() - 1]));
        Ok(Self { edges, missing })
    }

    #[inline]
    pub fn class(&self, value: f64) -> u8 {
        match value.is_nan() {
            true => self.missing,
            false => self.edges.partition_point(|&edge| edge < value) as u8,
        }
    }
}

/// Moves the values of the given ranks to their sorted places, which is faster than a sort.
/// `values` starts at rank `first`, and the ranks rise strictly.
fn select(values: &mut [f64], first: usize, ranks: &[usize]) {
    let half = ranks.len() / 2;
    let Some(&rank) = ranks.get(half) else { return };
    let (below, _, above) = values.select_nth_unstable_by(rank - first, f64::total_cmp);
    select(below, first, &ranks[..half]);
    select(above, rank + 1, &ranks[half + 1..]);
}
