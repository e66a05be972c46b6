//! Prints a profile as source, with the worst lines marked.

use std::fmt::{self, Display, Formatter};

use super::{KernelProfile, LineProfile, Profile};

/// A line is marked if it wastes this share of all that its kernel spends of the same kind.
const NOTABLE: f64 = 0.15;

impl KernelProfile {
    /// What to do about one of its lines. Most need nothing.
    pub fn remedies(&self, line: &LineProfile) -> Vec<String> {
        let is_notable = |waste: u64, spent: fn(&LineProfile) -> u64| {
            waste as f64 > NOTABLE * self.lines.iter().map(spent).sum::<u64>() as f64
        };
        let times = |all: u64, waste: u64| all as f64 / (all - waste).max(1) as f64;
        let mut remedies = Vec::new();
        if is_notable(line.excess_sectors, |it| it.global_sectors)
            && 3 * line.excess_sectors > line.global_sectors
        {
            remedies.push(format!(
                "moves {:.1} times the bytes that it uses: have neighbouring lanes touch neighbouring \
                 elements, or turn the data in shared memory",
                times(line.global_sectors, line.excess_sectors)
            ));
        }
        if line.colliding_atomics > 4 * (line.global_requests + line.shared_requests) {
            remedies.push("lanes queue at one address: combine their values in the warp first, or give each warp its own copy".into());
        } else if is_notable(line.bank_conflicts, |it| it.shared_wavefronts) {
            remedies.push(format!(
                "bank conflicts make it {:.1} times as slow: pad each row of the shared array by one \
                 element, or swizzle the column",
                times(line.shared_wavefronts, line.bank_conflicts)
            ));
        }
        if is_notable(line.idle_lanes, |it| it.active_lanes + it.idle_lanes) {
            remedies.push(format!(
                "{}% of the lanes are idle: give the work to neighbouring threads, so that whole warps branch alike",
                idle_percent(line)
            ));
        }
        remedies
    }
}

fn idle_percent(line: &LineProfile) -> u64 {
    100 * line.idle_lanes / (line.active_lanes + line.idle_lanes).max(1)
}

impl Display for Profile {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        for kernel in &self.kernels {
            let KernelProfile { name, threads, registers, spilled_bytes, shared_bytes, .. } =
                kernel;
            writeln!(
                out,
                "{name} on {}: {threads} threads, {registers} registers, {spilled_bytes} bytes spilled, \
                 {shared_bytes} bytes shared, {:.0}% occupancy",
                self.architecture,
                100.0 * kernel.occupancy
            )?;
            if *spilled_bytes > 0 {
                writeln!(
                    out,
                    "  registers spill: keep fewer values alive, or loosen `__launch_bounds__`"
                )?;
            }
            let is_telling = |it: &LineProfile| {
                !it.file.is_empty() || it.global_requests + it.shared_requests > 0
            };
            let files = kernel.lines.chunk_by(|one, other| one.file == other.file);
            for lines in files.filter(|lines| lines.iter().any(is_telling)) {
                writeln!(
                    out,
                    "  line  requests   sectors    shared  conflicts  idle  {}",
                    lines[0].file
                )?;
                let margin = lines
                    .iter()
                    .map(|it| it.source.len() - it.source.trim_start_matches(' ').len())
                    .min()
                    .unwrap_or(0);
                for line in lines {
                    let remedies = kernel.remedies(line);
                    let [number, requests, sectors, shared, conflicts] = [
                        line.line as u64,
                        line.global_requests,
                        line.global_sectors,
                        line.shared_wavefronts,
                        line.bank_conflicts,
                    ]
                    .map(|count| if count == 0 { String::new() } else { count.to_string() });
                    let idle = Some(idle_percent(line))
                        .filter(|&it| it > 0)
                        .map_or(String::new(), |it| format!("{it}%"));
                    let (mark, source) =
                        (if remedies.is_empty() { ' ' } else { '>' }, &line.source[margin..]);
                    writeln!(
                        out,
                        "{mark}{number:>5}{requests:>10}{sectors:>10}{shared:>10}{conflicts:>11}{idle:>6}  {source}"
                    )?;
                    remedies.iter().try_for_each(|remedy| writeln!(out, "        ^ {remedy}"))?;
                }
            }
        }
        Ok(())
    }
}
