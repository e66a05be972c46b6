//! The two forms of the output.

use kernelsmith::selection::Pick;
use serde_json::json;

use crate::report::{Report, printable};

const BAR_WIDTH: f64 = 24.0;
const NAME_WIDTH: usize = 60;

pub fn json(report: &Report) -> String {
    let Report { device, legend, found } = report;
    let feature = |at: usize| {
        let (column, name, alone) = (legend.columns[at], &legend.names[at], &found.alone[at]);
        json!({"column": column, "name": name, "mi": alone.information, "p_value": alone.p_value})
    };
    let pick = |Pick { feature, gain, given, p_value, .. }: &Pick| {
        let (column, name) = (legend.columns[*feature], &legend.names[*feature]);
        let given: Vec<_> = given.iter().map(|&at| legend.columns[at]).collect();
        json!({"column": column, "name": name, "gain": gain, "given": given, "p_value": p_value})
    };
    let whole = json!({
        "device": device,
        "rows": legend.rows,
        "features": report.ranked().into_iter().map(feature).collect::<Vec<_>>(),
        "selected": report.selected(),
        "picks": found.picks.iter().map(pick).collect::<Vec<_>>(),
        "stopped": report.stop().0,
    });
    whole.to_string()
}

/// The picks come last, where a long ranking does not scroll them away.
pub fn table(report: &Report) -> String {
    let Report { device, legend, found } = report;
    let names: Vec<_> = legend.names.iter().map(|name| printable(name, NAME_WIDTH)).collect();
    let width = names.iter().map(|name| name.chars().count()).fold("name".len(), usize::max);
    // The smallest p-value keeps a digit however many shuffles there are.
    let picked = found.picks.iter().map(|pick| pick.p_value);
    let smallest = picked.fold(1.0 / (1 + found.shuffles) as f64, f64::min);
    let decimals = (-smallest.log10()).ceil().max(5.0) as usize;
    let digits = decimals + 2;
    let heading = |value, last| {
        format!("column  {:width$}  {value:>8}  {:digits$}  {last}", "name", "p-value")
    };
    let row = |at: usize, nats: f64, p_value: f64, last: String| {
        let (column, name) = (legend.columns[at], &names[at]);
        format!("{column:6}  {name:width$}  {nats:.6}  {p_value:.decimals$}  {last}")
    };

    let (target, rows, shuffles) =
        (printable(&legend.target, NAME_WIDTH), legend.rows, found.shuffles);
    let mut lines = vec![format!("Target {target}: {rows} rows, {shuffles} shuffles, on {device}")];
    lines.extend([String::new(), heading("nats", "")]);
    let ranked = report.ranked();
    let best = found.alone[ranked[0]].information.max(f64::MIN_POSITIVE);
    for (at, alone) in ranked.into_iter().map(|at| (at, &found.alone[at])) {
        let bar = "#".repeat((BAR_WIDTH * alone.information / best).round() as usize);
        lines.push(row(at, alone.information, alone.p_value, bar));
    }

    let (picks, all, why) = (found.picks.len(), names.len(), report.stop().1);
    lines.push(format!("\nSelected {picks} of {all}, and stopped because {why}."));
    if picks > 0 {
        lines.extend([String::new(), heading("gain", "given")]);
    }
    for pick in &found.picks {
        let given: Vec<_> = pick.given.iter().map(|&at| names[at].as_str()).collect();
        lines.push(row(pick.feature, pick.gain, pick.p_value, given.join(", ")));
    }
    lines.iter().map(|line| line.trim_end()).collect::<Vec<_>>().join("\n")
}
