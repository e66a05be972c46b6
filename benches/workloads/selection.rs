//! Feature selection: 20 picks, with 1,000 shuffles a confirmation, as the rows grow tenfold.

use kernelsmith::prelude::*;
use kernelsmith::selection::{Selection, Selector};

use crate::data::Pattern;
use crate::harness::{Harness, Outcome, Size};

const CLASSES: usize = 10;

/// Rows, features, those of them that the target depends on, and picks.
const TABLES: [[usize; 4]; 3] =
    [[100_000, 1000, 25, 20], [1_000_000, 1000, 25, 20], [10_000_000, 1000, 25, 20]];
const SMALL_TABLES: [[usize; 4]; 1] = [[3000, 12, 3, 2]];

elementwise! {
    /// Whether the codes of every `step`th feature add up to more than their mean.
    fn vote(features: &[u8], step: i64, classes: i32, target: &mut u8) {
        r#"
        int balance = 0;
        for (auto at = i; at < features.size(); at += step * n) balance += 2 * features[at] + 1 - classes;
        target = balance > 0;
        "#
    }
}

pub fn run(harness: &Harness) -> Outcome {
    let tables = if harness.size == Size::Check { &SMALL_TABLES[..] } else { &TABLES };
    for &[rows, features, real, picks] in tables {
        let name = format!("select/{picks}_of_{features}_features_{rows}_rows");
        if !harness.wants(&name) {
            continue;
        }
        harness.device.trim_memory();
        let earlier_peak = harness.device.memory()?.peak;
        let x = Pattern::codes(1, CLASSES as u32).array::<u8>(&harness.device, [features, rows])?;
        let (mut y, step) = (Array::zeros(&harness.device, [rows])?, features / real);
        vote(&x, step as i64, CLASSES as i32, &mut y)?;
        let classes = vec![CLASSES; features];
        let check = |found: Selection| {
            let real = found.picks.iter().filter(|it| it.feature % step == 0 && it.p_value < 1e-3);
            match real.count() == picks && found.shuffles == 1000 {
                true => Ok(()),
                false => Err(format!("picked {:?}", found.picks).into()),
            }
        };
        let select = || Selector::new().max_features(picks).run(&x, &classes, &y, 2);
        harness.time(&name, 0, select, check);
        // A larger workload before this one hides its peak.
        let peak = harness.device.memory()?.peak;
        if peak > earlier_peak {
            eprintln!("{name} held at most {} MB", peak / 1_000_000);
        }
    }
    Ok(())
}
