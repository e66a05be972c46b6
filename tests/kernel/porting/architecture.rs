//! Code under a test of `__CUDA_ARCH__` runs on the CPU, or has an alternative, or is refused.

use kernelsmith::prelude::*;
use kernelsmith::{Module, Result};

use super::assert_says;
use super::modules::answer;

const PTX: &str = r#"asm("mov.b32 %0, 7;" : "=r"(*x));"#;

fn module(before: &str, body: &str) -> Module {
    Module::new(&format!("{before}\n__global__ void k(int* x) {{\n{body}\n}}").replace("PTX", PTX))
}

on_every_device! {
    fn guarded_code_gives_a_gpus_answer(device: &Device) -> Result<()> {
        for (before, body) in [
            ("", "#if __CUDA_ARCH__ >= 700\n*x = 7;\n#endif"),
            ("", "#ifdef __CUDA_ARCH__\n*x = __CUDA_ARCH__ > 0 ? 7 : 1;\n#endif"),
            ("", "#if __CUDA_ARCH__ >= 700\n*x = 7;\n#elif __CUDA_ARCH__ >= 300\n*x = 1;\n#endif"),
            ("#define IS_NEW (__CUDA_ARCH__ >= 700)", "#if IS_NEW\n*x = 7;\n#endif"),
            ("#ifdef __CUDA_ARCH__\n#define ON 1\n#else\n#define ON 0\n#endif", "#if ON\n*x = 7;\n#endif"),
            ("#if __CUDA_ARCH__ < 700\n#error too old\n#endif", "*x = 7;"),
            ("#if __CUDA_ARCH__ >= 700\n__device__ int seven() { return 7; }\n#endif", "*x = seven();"),
            // Tests that count on each other get one answer.
            ("", "#if __CUDA_ARCH__ >= 700\n*x += 7;\n#endif\n#if __CUDA_ARCH__ < 700\n*x += 7;\n#endif"),
            // The host's own code is taken, whatever else the source holds.
            ("", "#ifdef __CUDA_ARCH__\nPTX\n#else\n*x = 7;\n#endif\n#if __CUDA_ARCH__ >= 700\n*x += 0;\n#endif"),
            ("", "#if __CUDA_ARCH__ >= 700\nPTX\n#else\n*x = 7;\n#endif"),
            (
                "#ifdef __CUDA_ARCH__\n#include <mma.h>\n#endif",
                "#ifdef __CUDA_ARCH__\nPTX\n#else\n*x = 7;\n#endif",
            ),
        ] {
            assert_eq!(answer(&module(before, body), device)?, 7, "{before}\n{body}");
        }
        Ok(())
    }
}

on_every_device_with_nvrtc! {
    fn guarded_code_may_need_the_toolkit(device: &Device) -> Result<()> {
        let tensor_cores = "#if __CUDA_ARCH__ >= 700\n#include <mma.h>\n#define HAS_MMA\n#endif";
        assert_eq!(answer(&module("", "#if __CUDA_ARCH__ >= 700\nPTX\n#endif"), device)?, 7);
        assert_eq!(answer(&module(tensor_cores, "#ifdef HAS_MMA\n*x = 7;\n#endif"), device)?, 7);
        Ok(())
    }
}

#[test]
fn the_shim_refuses_guarded_code_that_it_cannot_run() -> Result<()> {
    for device in [Device::cpu()?, Device::checked()?] {
        let run = |body| answer(&module("", body).option("--cpu-route=shim"), &device);
        assert_says(run("#if __CUDA_ARCH__ >= 700\nPTX\n#endif"), "inline PTX");
        assert_eq!(run("#ifdef __CUDA_ARCH__\nPTX\n#else\n#endif")?, 0);
    }
    Ok(())
}
