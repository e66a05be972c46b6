//! `kernelsmith doctor`, with nothing to install.

#[path = "../../cli/src/doctor.rs"]
mod doctor;

fn main() -> std::process::ExitCode {
    u8::from(!doctor::examine()).into()
}
