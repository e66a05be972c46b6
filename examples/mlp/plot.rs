//! The loss over the epochs, as SVG.

use crate::training::History;

const LEFT: f64 = 70.0;
const RIGHT: f64 = 690.0;
const TOP: f64 = 50.0;
const BOTTOM: f64 = 350.0;

/// The loss's axis is logarithmic, and spans whole powers of ten.
pub fn draw(history: &History) -> String {
    let powers: Vec<_> = history.losses.iter().map(|(_, loss)| loss.max(1e-12).log10()).collect();
    let low = powers.iter().copied().fold(f64::INFINITY, f64::min).floor();
    let high = powers.iter().copied().fold(low + 1.0, f64::max).ceil();
    let epochs = history.accuracies.len() as f64;
    let x = |epoch: f64| LEFT + (RIGHT - LEFT) * epoch / epochs;
    let y = |power: f64| BOTTOM - (BOTTOM - TOP) * (power - low) / (high - low);

    let title =
        format!("Training loss (best test accuracy {:.2}%)", 100.0 * history.best_accuracy());
    let mut parts = vec![
        text(LEFT, TOP - 20.0, r#"font-size="16" font-weight="bold""#, &title),
        text(x(epochs / 2.0), BOTTOM + 40.0, r#"text-anchor="middle""#, "Epochs"),
    ];
    for power in (low as i32..=high as i32).step_by((high - low) as usize / 12 + 1) {
        let (y, label) = (y(power.into()), format!("1e{power}"));
        let label = if power.abs() < 5 { 10f64.powi(power).to_string() } else { label };
        parts.push(format!(r##"<path d="M{LEFT} {y:.1}H{RIGHT}" stroke="#ddd"/>"##));
        parts.push(text(LEFT - 8.0, y + 4.0, r#"text-anchor="end""#, &label));
    }
    let gap = if epochs < 3.0 { 0.25 } else { (epochs / 10.0).ceil() };
    for epoch in (0..=(epochs / gap) as u32).map(|tick| f64::from(tick) * gap) {
        parts.push(format!(r##"<path d="M{:.1} {BOTTOM}v5" stroke="#888"/>"##, x(epoch)));
        parts.push(text(x(epoch), BOTTOM + 20.0, r#"text-anchor="middle""#, &epoch.to_string()));
    }
    let readings = history.losses.iter().zip(powers);
    let points: Vec<_> =
        readings.map(|(&(epoch, _), power)| format!("{:.1},{:.1}", x(epoch), y(power))).collect();
    // The closing stroke of no length shows even a single reading, as a dot.
    let pen = r##"fill="none" stroke="#1f6fb2" stroke-width="2" stroke-linecap="round""##;
    parts.push(format!(r#"<path d="M{}h0" {pen} stroke-linejoin="round"/>"#, points.join(" ")));

    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="720" height="405" font-family="sans-serif" font-size="13">
<rect width="100%" height="100%" fill="white"/>
{}
</svg>
"#,
        parts.join("\n")
    )
}

fn text(x: f64, y: f64, attributes: &str, words: &str) -> String {
    format!(r#"<text x="{x:.1}" y="{y:.1}" {attributes}>{words}</text>"#)
}
