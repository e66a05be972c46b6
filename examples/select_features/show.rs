//! The two forms of the output.

use serde_json::json;

use crate::ranking::{Feature, Ranking};

const BAR_WIDTH: f64 = 24.0;

pub fn json(ranking: &Ranking) -> String {
    let describe = |Feature { column, name, information, p_value }: &Feature| json!({"column": column, "name": name, "mi": information, "p_value": p_value});
    let features: Vec<_> = ranking.features.iter().map(describe).collect();
    json!({"device": ranking.device, "rows": ranking.rows, "features": features}).to_string()
}

pub fn table(ranking: &Ranking) -> String {
    let Ranking { device, rows, target, permutations, features, .. } = ranking;
    let names: Vec<_> = features.iter().map(|feature| printable(&feature.name)).collect();
    let width = names.iter().map(|name| name.chars().count()).fold("name".len(), usize::max);
    // The smallest p-value keeps a digit however many shuffles there are.
    let decimals = permutations.to_string().len().max(5);
    let best = features[0].information.max(f64::MIN_POSITIVE);

    let mut lines = vec![
        format!(
            "Target {}: {rows} rows, {permutations} shuffles, on {device}\n",
            printable(target)
        ),
        format!("column  {:width$}      nats  p-value", "name"),
    ];
    for (Feature { column, information, p_value, .. }, name) in features.iter().zip(names) {
        let bar = "#".repeat((BAR_WIDTH * information / best).round() as usize);
        let line =
            format!("{column:6}  {name:width$}  {information:.6}  {p_value:.decimals$}  {bar}");
        lines.push(line.trim_end().to_owned());
    }
    lines.join("\n")
}

/// A name from a file must not move the cursor or colour the terminal.
fn printable(name: &str) -> String {
    name.replace(char::is_control, " ")
}
