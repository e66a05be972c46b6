//! Draws a row for each feature: its information as a dot, and that under the shuffles as a hill.

use std::path::Path;

use kernelsmith::{Error, ErrorKind, Result};

use crate::report::{Report, printable};

const TOP: f64 = 96.0;
const ROW: f64 = 22.0;
const AXIS_WIDTH: f64 = 560.0;
const CHARACTER_WIDTH: f64 = 7.5;
const NAME_WIDTH: usize = 60;
/// The width of a bin of a hill.
const BIN: f64 = 4.0;

const PICKED: &str = "#d55e00";
const OTHER: &str = "#0072b2";
const NULL: &str = "#a8adb3";

/// Refuses, before the work, a path that is surely a slip.
pub fn check(path: &Path) -> Result<()> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    if path.extension().is_none_or(|extension| !extension.eq_ignore_ascii_case("svg")) {
        Err(failure(path, "the name must end in .svg"))
    } else if folder.is_some_and(|folder| !folder.is_dir()) {
        Err(failure(path, "its folder does not exist"))
    } else {
        Ok(())
    }
}

pub fn save(report: &Report, path: &Path) -> Result<()> {
    std::fs::write(path, svg(report)).map_err(|error| failure(path, error))
}

fn failure(path: &Path, why: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Io, format!("cannot write the plot {}: {why}", path.display()))
}

/// A logarithmic axis over whole decades. Smaller values, zero among them, lie at its left end.
struct Axis {
    left: f64,
    low: i32,
    high: i32,
}

impl Axis {
    fn new(report: &Report, left: f64) -> Self {
        let alone = &report.found.alone;
        let all =
            || alone.iter().flat_map(|feature| feature.null.iter().chain([&feature.information]));
        // Under a shuffle, the smallest table has about 0.5 / rows nats.
        let floor = 0.05 / report.legend.rows as f64;
        let low = all().fold(1.0, |low, &nats| nats.min(low)).max(floor).log10().floor() as i32;
        let high = all().fold(floor, |high, &nats| nats.max(high)).log10().ceil() as i32;
        Self { left, low, high: high.max(low + 1) }
    }

    fn x(&self, nats: f64) -> f64 {
        let share = (nats.log10() - f64::from(self.low)) / f64::from(self.high - self.low);
        self.left + AXIS_WIDTH * share.clamp(0.0, 1.0)
    }

    fn draw(&self, bottom: f64) -> impl Iterator<Item = String> {
        (self.low..=self.high).map(move |decade| {
            let nats = 10f64.powi(decade);
            let (x, decimals) = (self.x(nats), decade.min(0).unsigned_abs() as usize);
            let label = format!("{}{nats:.decimals$}", if decade == self.low { "≤ " } else { "" });
            let labels = [TOP - 6.0, bottom + 16.0].map(|y| text(x, y, "middle", &label)).concat();
            format!(r##"<path d="M{x:.1} {TOP}V{bottom}" stroke="#ddd"/>{labels}"##)
        })
    }

    /// The histogram of `null`, standing on `base`. A bin with any shuffle in it is visible.
    fn hill(&self, null: &[f64], base: f64) -> String {
        let mut counts = [0usize; (AXIS_WIDTH / BIN) as usize + 1];
        null.iter().for_each(|&nats| counts[((self.x(nats) - self.left) / BIN) as usize] += 1);
        let most = counts.into_iter().max().unwrap_or(0) as f64;
        let bar = |(bin, count): (usize, usize)| {
            let (x, height) =
                (self.left + BIN * bin as f64, 1.0 + (ROW - 7.0) * count as f64 / most);
            format!("M{x} {base}v-{height:.1}h{BIN}V{base}z")
        };
        let bars: String =
            counts.into_iter().enumerate().filter(|bin| bin.1 > 0).map(bar).collect();
        format!(r#"<path d="{bars}" fill="{NULL}"/>"#)
    }
}

pub fn svg(report: &Report) -> String {
    let Report { legend, found, .. } = report;
    let names: Vec<_> = legend.names.iter().map(|name| printable(name, NAME_WIDTH)).collect();
    // Letters beyond the European alphabets are about twice as wide.
    let length = |name: &String| name.chars().map(|c| 1 + usize::from(c > '\u{10ff}')).sum();
    let longest = names.iter().map(length).fold(6, usize::max);
    let axis = Axis::new(report, (36.0 + CHARACTER_WIDTH * longest as f64).round());
    let (right, bottom) = (axis.left + AXIS_WIDTH, TOP + ROW * names.len() as f64);
    let (width, height) = (right + 130.0, bottom + 48.0);
    let title = format!("Target {}: each column against chance", printable(&legend.target, 40));
    let shuffles = format!("under {} shuffles of the target", found.shuffles);

    let mut parts = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12">"#
        ),
        r#"<rect width="100%" height="100%" fill="white"/>"#.to_owned(),
        format!(
            r#"<g font-size="16" font-weight="bold">{}</g>"#,
            text(16.0, 28.0, "start", &title)
        ),
        dot(21.0, 50.0, PICKED) + &text(32.0, 54.0, "start", "selected"),
        dot(111.0, 50.0, OTHER) + &text(122.0, 54.0, "start", "not selected"),
        format!(r#"<path d="M220 55v-5h4v-6h4v4h4v7z" fill="{NULL}"/>"#),
        text(238.0, 54.0, "start", &shuffles),
        text(right + 76.0, TOP - 6.0, "end", "p-value")
            + &text(right + 114.0, TOP - 6.0, "end", "pick"),
        text(right - AXIS_WIDTH / 2.0, bottom + 36.0, "middle", "mutual information, in nats"),
    ];
    parts.extend(axis.draw(bottom));
    for (row, at) in report.ranked().into_iter().enumerate() {
        let (alone, base) = (&found.alone[at], TOP + ROW * (row + 1) as f64 - 3.0);
        let pick = found.picks.iter().position(|pick| pick.feature == at);
        let line = base - 4.0;
        parts.extend([
            format!(r##"<path d="M{} {base}H{right}" stroke="#eee"/>"##, axis.left),
            text(axis.left - 12.0, line, "end", &names[at]),
            axis.hill(&alone.null, base),
            dot(axis.x(alone.information), line - 4.0, if pick.is_some() { PICKED } else { OTHER }),
            text(right + 76.0, line, "end", &p_value(alone.p_value)),
        ]);
        parts.extend(pick.map(|pick| text(right + 114.0, line, "end", &(pick + 1).to_string())));
    }
    parts.join("\n") + "\n</svg>\n"
}

fn p_value(value: f64) -> String {
    if value < 5e-4 { format!("{value:.0e}") } else { format!("{value:.3}") }
}

fn dot(x: f64, y: f64, colour: &str) -> String {
    format!(r#"<circle cx="{x:.1}" cy="{y}" r="4.5" fill="{colour}"/>"#)
}

fn text(x: f64, y: f64, anchor: &str, content: &str) -> String {
    let content = content.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    format!(r#"<text x="{x:.1}" y="{y}" text-anchor="{anchor}">{content}</text>"#)
}
