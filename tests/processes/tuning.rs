//! The tuner's winner outlives the process, in the disk cache and in a bundle.

use std::cell::Cell;

use kernelsmith::Result;
use kernelsmith::prelude::*;

use super::{child, is_child, run};

raw_kernel! {
    #[tune(DELAY = [300, 0, 600])]
    unsafe fn dawdle<const DELAY: u32>(x: &mut [u32]) {
        "for (unsigned i = 0; i < DELAY; i++) __nanosleep(1000); *x += 1;"
    }
}

#[test]
#[ignore = "needs a GPU"]
fn cuda_keeps_the_winner() -> Result<()> {
    if is_child() {
        let (mut x, launches, last) =
            (Array::<u32>::zeros(&Device::cuda(0)?, [1])?, Cell::new(0), Cell::new(1));
        let launch = |delay| {
            launches.set(launches.get() + 1);
            last.set(delay);
            Launch::new(1, 1)
        };
        // SAFETY: one thread writes one element.
        unsafe { dawdle::tuned(launch, &mut x) }?;
        assert_eq!((last.get(), x.to_vec()?), (0, vec![1]));
        println!("had trials: {}", launches.get() > 1);
        return Ok(());
    }
    let folder = tempfile::tempdir().unwrap();
    let [bundle, absent] = ["app.kernels", "absent"].map(|name| folder.path().join(name));
    let start = |cache: &str| {
        let mut command = child("tuning::cuda_keeps_the_winner");
        command.env("KERNELSMITH_CACHE_DIR", folder.path().join(cache));
        command
    };
    assert!(run(&mut start("first")).contains("had trials: true"));
    assert!(run(&mut start("first")).contains("had trials: false"));

    let (major, minor) = Device::cuda(0)?.compute_capability().unwrap();
    let architecture = format!("sm_{major}{minor}");
    run(start("first")
        .env("KERNELSMITH_PRECOMPILE", architecture)
        .env("KERNELSMITH_BUNDLE", &bundle));
    let customer =
        run(start("second").env("KERNELSMITH_BUNDLE", &bundle).env("KERNELSMITH_NVRTC", absent));
    assert!(customer.contains("had trials: false"));
    Ok(())
}
