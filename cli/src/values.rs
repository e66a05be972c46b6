//! A kernel's arguments, from their spellings on the command line.

use std::path::Path;
use std::str::FromStr;

use kernelsmith::{AnyArgument, Array, Device, Element, ModuleParameter, Result, bf16, f16, files};

use crate::mistake;

/// An argument of any type.
pub trait Value {
    fn argument(&mut self) -> AnyArgument<'_>;

    fn save(&self, _: &Path) -> Result<()> {
        Ok(())
    }
}

/// Gives each parameter the value that one of `given` names it with.
pub fn read(
    kernel: &str,
    parameters: &[ModuleParameter],
    given: &[String],
    device: &Device,
) -> Result<Vec<Box<dyn Value>>> {
    let spell = |it: &ModuleParameter| {
        format!(
            "{}={}",
            it.name,
            if it.is_pointer { "zeros:N" } else { it.element.unwrap_or("zeros") }
        )
    };
    let usage = parameters.iter().map(spell).collect::<Vec<_>>().join(" ");
    let refuse = |cause: String| {
        mistake(format!(
            "{kernel}: {cause}; it takes {}",
            if usage.is_empty() { "no arguments" } else { &usage }
        ))
    };
    let mut texts = vec![None; parameters.len()];
    for argument in given {
        let (name, text) = argument
            .split_once('=')
            .ok_or_else(|| refuse(format!("`{argument}` is not NAME=VALUE")))?;
        let at = parameters
            .iter()
            .position(|it| it.name == name)
            .ok_or_else(|| refuse(format!("there is no parameter `{name}`")))?;
        if texts[at].replace(text).is_some() {
            return Err(refuse(format!("`{name}` is given twice")));
        }
    }
    let make = |(seed, (parameter, text)): (usize, (&ModuleParameter, Option<&str>))| {
        let text = text.ok_or_else(|| refuse(format!("`{}` has no value", parameter.name)))?;
        let value = value(&Request { parameter, text, seed: seed as u64, device });
        value.map_err(|error| mistake(format!("{kernel}: `{}={text}`: {error}", parameter.name)))
    };
    parameters.iter().zip(texts).enumerate().map(make).collect()
}

struct Request<'a> {
    parameter: &'a ModuleParameter,
    text: &'a str,
    seed: u64,
    device: &'a Device,
}

trait Number: Element + FromStr {
    /// The `at`th of 0, 1, 2, …, which start again where the type ends.
    fn counted(at: u64) -> Self;
    /// A float from 0 to 1, or an integer that can index an array of `count`.
    fn drawn(bits: u64, count: u64) -> Self;
    fn bytes(self) -> Vec<u8>;
}

macro_rules! numbers {
    (integers: $($integer:ident)+; floats: $($float:ident $from:expr),+) => {
        $(impl Number for $integer {
            fn counted(at: u64) -> Self {
                at as Self
            }
            fn drawn(bits: u64, count: u64) -> Self {
                (bits % count.min(Self::MAX as u64)) as Self
            }
            fn bytes(self) -> Vec<u8> {
                self.to_ne_bytes().into()
            }
        })+
        $(impl Number for $float {
            fn counted(at: u64) -> Self {
                $from(at as f64)
            }
            fn drawn(bits: u64, _: u64) -> Self {
                $from((bits >> 40) as f64 / f64::from(1 << 24))
            }
            fn bytes(self) -> Vec<u8> {
                self.to_ne_bytes().into()
            }
        })+

        fn value(request: &Request) -> Result<Box<dyn Value>> {
            match request.parameter.element {
                $(Some(stringify!($integer)) => request.numbers::<$integer>(),)+
                $(Some(stringify!($float)) => request.numbers::<$float>(),)+
                Some(_) => request.numbers::<bool>(),
                None => request.structs(),
            }
        }
    };
}
numbers!(integers: i8 i16 i32 i64 u8 u16 u32 u64;
    floats: f16 f16::from_f64, bf16 bf16::from_f64, f32 |x: f64| x as f32, f64 std::convert::identity);

impl Number for bool {
    fn counted(at: u64) -> Self {
        at % 2 == 1
    }
    fn drawn(bits: u64, _: u64) -> Self {
        Self::counted(bits)
    }
    fn bytes(self) -> Vec<u8> {
        vec![self.into()]
    }
}

impl Request<'_> {
    fn numbers<T: Number>(&self) -> Result<Box<dyn Value>> {
        let &ModuleParameter { is_pointer, is_const, bytes, .. } = self.parameter;
        let lanes = bytes / size_of::<T>();
        if is_pointer {
            return Ok(Box::new(Numbers { array: self.array::<T>(lanes)?, is_const }));
        }
        let name = self.parameter.element.unwrap_or_default();
        let parse = |text: &str| {
            let flag = [("0", "false"), ("1", "true")]
                .into_iter()
                .find(|it| name == "bool" && it.0 == text);
            flag.map_or(text, |it| it.1).trim().parse::<T>().ok()
        };
        let given: Option<Vec<_>> = self.text.split(',').map(parse).collect();
        let wanted = || {
            mistake(if lanes == 1 {
                format!("expected one {name}")
            } else {
                format!("expected {lanes} of {name}, with commas between them")
            })
        };
        Ok(Box::new(
            given
                .filter(|it| it.len() == lanes)
                .ok_or_else(wanted)?
                .into_iter()
                .flat_map(T::bytes)
                .collect::<Vec<_>>(),
        ))
    }

    fn structs(&self) -> Result<Box<dyn Value>> {
        let size = self.parameter.bytes;
        match self.text {
            _ if self.parameter.is_pointer => {
                Ok(Box::new(Structs { array: self.array(size)?, size }))
            }
            "zeros" => Ok(Box::new(vec![0u8; size])),
            _ => Err(mistake(
                "a struct can only be `zeros` here; for other values, use `raw_kernel!` in a test",
            )),
        }
    }

    /// Each of the kernel's elements is `each` of `T`.
    fn array<T: Number>(&self, each: usize) -> Result<Array<T>> {
        let (Self { device, text, seed, .. }, forms) =
            (self, "expected zeros:N, iota:N, random:N, unwritten:N or a .npy file");
        if text.to_ascii_lowercase().ends_with(".npy") {
            return files::load_npy::<T>(device, text)?.to_owned();
        }
        let (form, count) = text.split_once(':').ok_or_else(|| mistake(forms))?;
        let count = count
            .parse::<usize>()
            .ok()
            .and_then(|count| count.checked_mul(each))
            .ok_or_else(|| mistake(forms))?;
        let filled = |value: &dyn Fn(u64) -> T| {
            let mut values = Vec::new();
            values
                .try_reserve_exact(count)
                .map_err(|_| mistake("the array does not fit in memory"))?;
            values.extend((0..count as u64).map(value));
            Array::from_slice(device, &values)
        };
        match form {
            "zeros" => Array::zeros(device, [count]),
            "iota" => filled(&T::counted),
            "random" => filled(&|at| T::drawn(scramble(seed << 48 | at), count as u64)),
            // SAFETY: only the kernel reads it, and a checked device tells if that is too early.
            "unwritten" => unsafe { Array::uninit(device, [count]) },
            _ => Err(mistake(forms)),
        }
    }
}

/// SplitMix64, so that every device gets the same numbers and compiles no kernel for them.
fn scramble(position: u64) -> u64 {
    let mix = |bits: u64, (shift, factor): (u32, u64)| (bits ^ bits >> shift).wrapping_mul(factor);
    let steps = [(30, 0xbf58_476d_1ce4_e5b9), (27, 0x94d0_49bb_1331_11eb), (31, 1)];
    steps.into_iter().fold((position + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15), mix)
}

impl Value for Vec<u8> {
    fn argument(&mut self) -> AnyArgument<'_> {
        AnyArgument::bytes(self.clone())
    }
}

struct Numbers<T: Element> {
    array: Array<T>,
    is_const: bool,
}

impl<T: Element> Value for Numbers<T> {
    fn argument(&mut self) -> AnyArgument<'_> {
        if self.is_const {
            AnyArgument::new(&self.array)
        } else {
            AnyArgument::new(&mut self.array)
        }
    }

    fn save(&self, path: &Path) -> Result<()> {
        files::save_npy(path, &self.array)
    }
}

struct Structs {
    array: Array<u8>,
    size: usize,
}

impl Value for Structs {
    fn argument(&mut self) -> AnyArgument<'_> {
        AnyArgument::structs(&mut self.array, self.size)
    }

    fn save(&self, path: &Path) -> Result<()> {
        files::save_npy(path, &self.array)
    }
}
