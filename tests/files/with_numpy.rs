//! NumPy writes files, we read them and write them again, and NumPy reads those.

use std::fmt::Debug;
use std::path::Path;

use kernelsmith::files::{Npz, NpzWriter, load_npy, load_text, save_npy, save_text};
use kernelsmith::prelude::*;
use kernelsmith::{Complex, Result, bf16, f16};

use crate::python::python;

const SCRIPT: &str = include_str!("numpy_files.py");

#[derive(Clone, Copy, Debug, Element, PartialEq)]
#[repr(C)]
struct Tag {
    flag: bool,
    number: i16,
}

#[derive(Clone, Copy, Debug, Element, PartialEq)]
#[repr(C)]
struct Record {
    size: u8,
    place: [f64; 2],
    tags: [Tag; 2],
    last: u8,
}

/// Loads each form of the array whose element `k` is `element(k)`, and saves it in each of ours.
fn exchange<T: Element + PartialEq + Debug>(
    folder: &Path,
    name: &str,
    element: impl Fn(u8) -> T,
) -> Result<()> {
    let device = Device::cpu()?;
    let path = |form: &str| folder.join(format!("{name}_{form}"));
    let mut loaded = Vec::new();
    for form in ["1.npy", "2.npy", "3.npy", "swapped.npy"] {
        loaded.push(load_npy::<T>(&device, path(form))?);
    }
    // Each size of element costs a kernel.
    if size_of::<T>() == 4 {
        loaded.push(load_npy(&device, path("fortran.npy"))?);
    }
    for form in ["stored.npz", "compressed.npz"] {
        loaded.push(Npz::open(path(form))?.load(&device, "x")?);
    }
    let expected: Vec<_> = (0..24).map(element).collect();
    for x in &loaded {
        assert_eq!((x.shape(), &x.to_vec()?), (&[2, 3, 4][..], &expected), "{name}");
    }
    let x = &loaded[0];
    save_npy(path("ours.npy"), x)?;
    let archive = NpzWriter::create(path("ours.npz"))?.add("x", x)?.compressed().add("é", x)?;
    archive.add("one", x.slice(s![1, 2, 3])?)?.add("none", x.slice(s![..0, 0, 0])?)?.finish()
}

#[test]
#[ignore = "needs NumPy"]
fn both_ways() -> Result<()> {
    let (device, folder) = (Device::cpu()?, tempfile::tempdir().unwrap());
    let folder = folder.path();
    python(SCRIPT, ["write".as_ref(), folder]);
    macro_rules! numbers {
        ($($name:literal: $number:ty),+) => { $(exchange(folder, $name, <$number>::from)?;)+ };
    }
    numbers!("u1": u8, "u2": u16, "u4": u32, "u8": u64, "i2": i16, "i4": i32, "i8": i64);
    numbers!("f2": f16, "f4": f32, "f8": f64, "V2": bf16);
    exchange(folder, "i1", |k| k as i8)?;
    exchange(folder, "b1", |k| k > 0)?;
    exchange(folder, "c8", |k| Complex::new(f32::from(k), 1.0))?;
    exchange(folder, "c16", |k| Complex::new(f64::from(k), 1.0))?;
    let tag = |k: u8| Tag { flag: k > 0, number: k.into() };
    exchange(folder, "record", |k| Record {
        size: k,
        place: [k.into(), 1.0],
        tags: [tag(k); 2],
        last: k,
    })?;
    NpzWriter::create(folder.join("empty.npz"))?.finish()?;

    for name in ["plain.txt", "header.txt"] {
        let x = load_text::<f64>(&device, folder.join(name))?;
        save_text(folder.join(format!("ours_{name}")), &x, ',')?;
    }
    python(SCRIPT, ["check".as_ref(), folder]);
    Ok(())
}
