//! Asks the compiler for the parameters of a kernel in existing source.

use half::{bf16, f16};

use super::{parameter_names, signature, source, user_text};
use crate::device::Device;
use crate::element::Described;
use crate::error::Result;
use crate::kernel::Kernel;

/// The types that `parameters.cuh` numbers from 1.
const NUMBERS: [&str; 13] =
    ["bool", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f32", "f64", "f16", "bf16"];

/// A parameter of a [`Module`](crate::Module)'s kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ModuleParameter {
    /// Its name in the source, or else its number, as `#2`.
    pub name: String,
    /// The Rust name of the number that it is or points to, such as `f32`. For a vector that is the
    /// type of a lane, and for `void` it is `u8`. A struct has none.
    pub element: Option<&'static str>,
    /// The size of what it is or points to.
    pub bytes: usize,
    /// Whether it takes an array.
    pub is_pointer: bool,
    /// Whether what it points to is `const`.
    pub is_const: bool,
}

pub(crate) fn of(kernel: Kernel, device: &Device) -> Result<Vec<ModuleParameter>> {
    let mut source = source(kernel, &[]);
    for (name, element) in [("KS_F16", f16::KS_TYPE), ("KS_BF16", bf16::KS_TYPE)] {
        let c_name = Some(source.c_name(element)).filter(|it| it.starts_with("__"));
        if c_name.is_some() {
            signature::matcher(&mut source, element);
        }
        source.program.push(format_args!("#define {name} {}", c_name.unwrap_or("void")));
    }
    let described = format!("ks_signature::ks_describe_all(decltype({})())", source.program.entry);
    source.program.push(include_str!("parameters.cuh"));
    source
        .program
        .push(format_args!("__device__ decltype({described}) ks_parameters = {described};"));

    let function =
        device.load(&source.program).map_err(|error| signature::explain(kernel, error))?;
    let (address, bytes) = function.global("ks_parameters")?;
    let mut words = vec![[0u32; 4]; bytes / size_of::<[u32; 4]>()];
    // SAFETY: the variable is at least as large as `words`.
    unsafe {
        device.backend().download(address, words.as_mut_ptr().cast(), size_of_val(&words[..]))
    }?;
    words.pop();
    let names = parameter_names::read(&user_text(kernel).source, kernel.name(), words.len());
    let describe =
        |([number, bytes, is_pointer, is_const], name): ([u32; 4], String)| ModuleParameter {
            name,
            element: NUMBERS.get(number.wrapping_sub(1) as usize).copied(),
            bytes: bytes as usize,
            is_pointer: is_pointer != 0,
            is_const: is_const != 0,
        };
    Ok(words.into_iter().zip(names).map(describe).collect())
}
