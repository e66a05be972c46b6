//! What a GPU refuses to launch, every device refuses.

use kernelsmith::prelude::*;
use kernelsmith::{ErrorKind, Module, Result};

use super::assert_says;

raw_kernel! {
    #[launch_bounds = "2 * HALF, 1"]
    unsafe fn bounded<const HALF: u32>() { "" }
}

on_every_device! {
    fn launch_bounds_limit_a_block(device: &Device) -> Result<()> {
        let module = Module::new(
            r#"#define WARP 32
            extern "C" __global__ void __launch_bounds__(2 * WARP) plain() {}
            __global__ void unbounded() {}
            namespace inner {
            template <class T, int N = (3 > 2) * 16>
            __launch_bounds__(N * sizeof(T), 2) static __global__ void sized() {}
            }
            #if WARP == 64
            __global__ void __launch_bounds__(32) chosen() {}
            #else
            __global__ void chosen() {}
            #endif"#,
        );
        let limits = [("plain", 64), ("inner::sized<double>", 128), ("inner::sized<char, 96>", 96)];
        for (name, limit) in limits.into_iter().chain([("unbounded", 1024), ("chosen", 1024)]) {
            assert_eq!(module.kernel(name).resources(device)?.max_threads, limit, "{name}");
        }
        // SAFETY: the kernels touch nothing.
        unsafe {
            module.launch("plain", Launch::new(1, [8, 8]).on(device), ())?;
            let error = module.launch("plain", Launch::new(1, [13, 5]).on(device), ()).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Launch);
            bounded::<32>(bounded::kernel::<32>().full_launch(device, 0)?)?;
            assert_says(bounded::<32>(Launch::new(1, 128).on(device)), "bounds set a limit of 64");
        }
        Ok(())
    }

    fn only_a_global_function_is_launched(device: &Device) -> Result<()> {
        let module = Module::new(
            "#define KERNEL extern \"C\" __global__
             #define DEFINE(name) KERNEL void name()
             __device__ void helper() {}
             template <int N> __device__ void generic() {}
             KERNEL void marked() { helper(); }
             DEFINE(defined_by_a_macro) { generic<1>(); }",
        );
        // SAFETY: the kernels touch nothing.
        let launch = |name| unsafe { module.launch(name, Launch::new(1, 1).on(device), ()) };
        ["marked", "defined_by_a_macro"].into_iter().try_for_each(launch)?;
        for name in ["helper", "generic<1>"] {
            assert_says(launch(name), "is not one `__global__` function");
        }
        Ok(())
    }
}
