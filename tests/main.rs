//! The integration tests. Each body runs on every device that is present.

/// Defines each body, and beside it a module with the tests `on_the_cpu` and `cuda`.
///
/// The last needs a GPU, so it is ignored unless asked for; `scripts/test` asks when there is one.
macro_rules! with_tests {
    ($(#[$attribute:meta])* fn $name:ident($device:ident) $body:block $($on_the_cpu:item)+) => {
        $(#[$attribute])*
        fn $name($device: &Device) -> Result<()> $body

        mod $name {
            $($on_the_cpu)+

            #[test]
            #[ignore = "needs a GPU"]
            fn cuda() -> kernelsmith::Result<()> {
                super::$name(&kernelsmith::Device::cuda(0)?)
            }
        }
    };
}

/// Makes the tests `name::cpu`, `name::checked` and `name::cuda` from each body.
macro_rules! on_every_device {
    ($($(#[$attribute:meta])* fn $name:ident($device:ident: &Device) -> Result<()> $body:block)+) => {$(
        with_tests! {
            $(#[$attribute])* fn $name($device) $body

            #[test]
            fn cpu() -> kernelsmith::Result<()> {
                super::$name(&kernelsmith::Device::cpu()?)
            }

            #[test]
            fn checked() -> kernelsmith::Result<()> {
                super::$name(&kernelsmith::Device::checked()?)
            }
        }
    )+};
}

/// As `on_every_device!`, for kernels that reach the CPU only through NVRTC.
macro_rules! on_every_device_with_nvrtc {
    ($(fn $name:ident($device:ident: &Device) -> Result<()> $body:block)+) => {$(
        with_tests! {
            fn $name($device) $body

            #[test]
            #[ignore = "needs NVRTC"]
            fn nvrtc() -> kernelsmith::Result<()> {
                super::$name(&kernelsmith::Device::cpu()?)?;
                super::$name(&kernelsmith::Device::checked()?)
            }
        }
    )+};
}

/// Whether the CPU devices are made to take every kernel through PTX.
fn is_through_ptx() -> bool {
    std::env::var_os("KERNELSMITH_CPU_ROUTE").is_some_and(|route| route == "ptx")
}

fn is_under_racecheck() -> bool {
    std::env::var_os("KERNELSMITH_TEST_SMALL").is_some()
}

/// Whether a test may give the device millions of elements. Under racecheck, a GPU is too slow.
fn is_fast(device: &kernelsmith::Device) -> bool {
    device.is_gpu() && !is_under_racecheck()
}

/// Runs `work`, and under racecheck while no other thread does. That tool stalls, or loses track of
/// launches, when threads launch and wait at once, in plain CUDA C++ too.
fn take_turn<R>(work: impl FnOnce() -> R) -> R {
    static TURN: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _turn = is_under_racecheck().then(|| TURN.lock());
    work()
}

mod algorithms;
mod array;
mod device;
mod draws;
mod files;
mod fuzzing;
mod heap;
mod io;
mod kernel;
mod macros;
mod ops;
mod processes;
mod python;
mod random;
mod selection;
mod surface;
