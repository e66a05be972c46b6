//! A file that does not fit in the host's memory is an `Err`, wherever the memory runs out.

use std::fs;

use kernelsmith::files::{Npz, NpzWriter, load_npy, load_text, save_npy, save_text};
use kernelsmith::table::Reader;
use kernelsmith::{Array, Device, ErrorKind, Result};

use super::{child, is_child, run};
use crate::heap::with_room_for;

/// Gives `work` more and more room, until it succeeds.
fn squeeze<R>(what: &str, work: impl Fn() -> Result<R>) -> Result<()> {
    const LEAST: usize = 1 << 20;
    for room in std::iter::successors(Some(LEAST), |room| Some(room + room / 4)) {
        // If the process ends, this is the last that it printed.
        println!("{what} in {room} bytes");
        Device::cpu()?.trim_memory();
        let Err(error) = with_room_for(room, &work) else {
            assert!(room > LEAST, "{what} never ran out");
            break;
        };
        assert_eq!(error.kind(), ErrorKind::OutOfMemory, "{what}: {error}");
    }
    Ok(())
}

#[test]
fn as_text() -> Result<()> {
    if !is_child() {
        run(&mut child("large_files::as_text"));
        return Ok(());
    }
    let (device, file) = (Device::cpu()?, tempfile::NamedTempFile::new().unwrap());
    let lines = |count, line: fn(usize) -> String| (0..count).map(|row| line(row) + "\n").collect();
    let texts: [(_, String, _); 5] = [
        ("long", lines(100_000, |row| format!("{},{}", row % 7 + 2, row * 7919 % 1_000_003)), true),
        ("wide", lines(3, |row| vec![row.to_string(); 8000].join(",")), true),
        ("gaps", format!("1,2\n{}3,4\n", ",\n".repeat(50_000)), true),
        ("names", lines(10_000, |row| format!("{row:0100}th,{}", row % 2)), false),
        ("one cell", format!("a,b\n{},1\n", "é".repeat(150_000)), false),
    ];
    for (what, text, are_numbers) in texts {
        fs::write(&file, text).unwrap();
        if are_numbers {
            squeeze(&format!("load_text, {what}"), || load_text::<f64>(&device, &file))?;
        }
        squeeze(&format!("read, {what}"), || {
            let table = Reader::new().header(!are_numbers).read(&file)?;
            table.columns()[1].classes(10)
        })?;
    }
    Ok(())
}

#[test]
fn as_numpy_saves_them() -> Result<()> {
    if !is_child() {
        run(&mut child("large_files::as_numpy_saves_them"));
        return Ok(());
    }
    let (device, folder) = (Device::cpu()?, tempfile::tempdir().unwrap());
    let (x, path) = (Array::from_slice(&device, &vec![1u64; 300_000])?, folder.path().join("x"));
    squeeze("save_text", || save_text(&path, &x, ','))?;
    squeeze("save_npy", || save_npy(&path, &x))?;
    squeeze("load_npy", || load_npy::<u64>(&device, &path))?;
    squeeze("NpzWriter", || NpzWriter::create(&path)?.compressed().add("x", &x)?.finish())?;
    squeeze("Npz::load", || Npz::open(&path)?.load::<u64>(&device, "x"))?;

    let one = Array::from_slice(&device, &[1u8])?;
    let add = |writer: NpzWriter, at: u32| writer.add(&at.to_string(), &one);
    (0..10_000).try_fold(NpzWriter::create(&path)?, add)?.finish()?;
    squeeze("Npz::open", || Npz::open(&path))
}
