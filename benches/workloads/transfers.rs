//! The `transfer/` workloads: ordinary host memory, into a new array on the other side.

use kernelsmith::Array;

use crate::harness::{Harness, Outcome, compare_all};

pub fn run(harness: &Harness) -> Outcome {
    for (label, count) in
        [("4_kib", 1 << 10), ("1_mib", 1 << 18), ("16_mib", 1 << 22), ("256_mib", 1 << 26)]
    {
        let host = Vec::from_iter(0..harness.scaled(count) as u32);
        let upload = || Array::from_slice(&harness.device, &host);
        // The sum on the device does not go through a download.
        let total = host.iter().copied().map(u64::from).sum::<u64>();
        let check = |found: Array<u32>| match found.sum()? == total {
            true => compare_all(&found, &host),
            false => Err("the sum on the device is wrong".into()),
        };
        harness.time(&format!("transfer/upload_{label}"), 0, upload, check);
        let x = upload()?;
        let check =
            |found| if found == host { Ok(()) } else { Err("differs from the host's".into()) };
        harness.time(&format!("transfer/download_{label}"), 0, || x.to_vec(), check);
    }
    Ok(())
}
