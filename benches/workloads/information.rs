//! The permutation test of mutual information, with 1,000 shuffles.

use kernelsmith::{PermutationTest, Significance};
use rayon::prelude::*;

use crate::data::Pattern;
use crate::harness::{Harness, Outcome, Size};

/// Rows, features, the classes of a feature and those of the target.
const TABLES: [[usize; 4]; 4] =
    [[120_000, 1, 10, 2], [120_000, 100, 10, 2], [1_000_000, 100, 10, 2], [1_000_000, 100, 32, 16]];
const SMALL_TABLES: [[usize; 4]; 1] = [[3000, 5, 10, 2]];

pub fn run(harness: &Harness) -> Outcome {
    let tables = if harness.size == Size::Check { &SMALL_TABLES[..] } else { &TABLES };
    for &[rows, features, classes, target_classes] in tables {
        let (a, b) = (Pattern::codes(1, classes as u32), Pattern::codes(2, target_classes as u32));
        let x = a.array::<u8>(&harness.device, [features, rows])?;
        let y = b.array::<u8>(&harness.device, rows)?;
        let all_classes = vec![classes; features];
        let check = |found: Vec<Significance>| {
            let check_feature = |feature: usize| {
                let mut counts = vec![vec![0.0; target_classes]; classes];
                (0..rows).for_each(|row| counts[a.code(feature * rows + row)][b.code(row)] += 1.0);
                compare(&found[feature], &counts).map_err(|why| format!("feature {feature}: {why}"))
            };
            Ok((0..features).into_par_iter().try_for_each(check_feature)?)
        };
        harness.time(
            &format!("mi/{rows}_rows_{features}_features_{classes}x{target_classes}"),
            0,
            || PermutationTest::new(1000).run(&x, &all_classes, &y, target_classes),
            check,
        );
    }
    Ok(())
}

/// Checks the information exactly, and the p-value against that of the G-test.
fn compare(found: &Significance, counts: &[Vec<f64>]) -> Result<(), String> {
    let rows: f64 = counts.iter().flatten().sum();
    let mut information = 0.0;
    for line in counts {
        for (column, &count) in line.iter().enumerate().filter(|&(_, &count)| count > 0.0) {
            let margins =
                line.iter().sum::<f64>() * counts.iter().map(|it| it[column]).sum::<f64>();
            information += count / rows * (count * rows / margins).ln();
        }
    }
    let freedom = (counts.len() - 1) * (counts[0].len() - 1);
    let p_value = chi_square_tail(2.0 * rows * information, freedom as f64);
    // With 1,000 shuffles the p-value has a standard error of at most 0.016.
    if (found.information - information).abs() < 1e-9 && (found.p_value - p_value).abs() < 0.08 {
        return Ok(());
    }
    Err(format!("found {found:?}, expected {information} nats and a p-value near {p_value:.3}"))
}

/// To about 0.01: the cube root is nearly normal, and a logistic curve stands in for the normal.
fn chi_square_tail(statistic: f64, freedom: f64) -> f64 {
    let variance = 2.0 / (9.0 * freedom);
    let z = ((statistic / freedom).cbrt() - 1.0 + variance) / variance.sqrt();
    1.0 / (1.0 + (1.702 * z).exp())
}
