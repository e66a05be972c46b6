//! Findings and profiles for other programs to read.

use kernelsmith::{Error, Finding, KernelProfile, LineProfile, Party, Profile};
use serde_json::{Value, json};

pub fn findings(error: Option<&Error>) -> String {
    let party = |Party { thread, block, lines, .. }: &Party| {
        let lines: Vec<_> =
            lines.iter().map(|(file, line)| json!({"file": file, "line": line})).collect();
        json!({"thread": thread, "block": block, "lines": lines})
    };
    let finding = |Finding { kind, message, parties, address, .. }: &Finding| {
        let parties: Vec<_> = parties.iter().map(party).collect();
        json!({"kind": kind.name(), "message": message, "address": address, "parties": parties})
    };
    let all: Vec<_> = error.into_iter().flat_map(Error::findings).map(finding).collect();
    format!("{:#}", json!({"findings": all, "report": error.map(Error::to_string)}))
}

pub fn profile(profile: &Profile) -> String {
    let kernels: Vec<_> = profile.kernels.iter().map(kernel).collect();
    let lines = profile
        .kernels
        .iter()
        .flat_map(|kernel| kernel.lines.iter().map(move |it| line(kernel, it)));
    format!(
        "{:#}",
        json!({"architecture": profile.architecture, "kernels": kernels, "lines": lines.collect::<Value>()})
    )
}

fn kernel(it: &KernelProfile) -> Value {
    json!({
        "name": it.name,
        "threads": it.threads,
        "registers": it.registers,
        "spilled_bytes": it.spilled_bytes,
        "shared_bytes": it.shared_bytes,
        "occupancy": it.occupancy,
    })
}

fn line(kernel: &KernelProfile, it: &LineProfile) -> Value {
    json!({
        "file": it.file,
        "line": it.line,
        "source": it.source,
        "global_requests": it.global_requests,
        "global_sectors": it.global_sectors,
        "excess_sectors": it.excess_sectors,
        "shared_requests": it.shared_requests,
        "shared_wavefronts": it.shared_wavefronts,
        "bank_conflicts": it.bank_conflicts,
        "colliding_atomics": it.colliding_atomics,
        "active_lanes": it.active_lanes,
        "idle_lanes": it.idle_lanes,
        "remedies": kernel.remedies(it),
    })
}
