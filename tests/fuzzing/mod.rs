//! Mutated files give a result or an error, and never a panic or a huge allocation.

mod mutation;

use std::fs;
use std::path::Path;

use kernelsmith::files::{Npz, NpzWriter, load_npy};
use kernelsmith::prelude::*;
use kernelsmith::table::Reader;
use kernelsmith::{ErrorKind, Result};

use crate::heap::LARGEST;
use mutation::search;

/// Reads a small file, which gives no cause to ask for much memory.
fn modestly<T>(read: impl FnOnce() -> Result<T>) -> Option<T> {
    LARGEST.set(0);
    let outcome = read();
    assert!(LARGEST.get() <= 32 << 20, "{} bytes were asked for", LARGEST.get());
    outcome.inspect_err(|error| assert_ne!(error.kind(), ErrorKind::OutOfMemory, "{error}")).ok()
}

/// Some file systems wait for the disk when a file is truncated and written again.
fn replace(path: &Path, bytes: &[u8]) {
    fs::remove_file(path).and_then(|()| fs::write(path, bytes)).unwrap();
}

#[test]
fn tables() -> Result<()> {
    let mut samples = [
        "café,weight,count\npear,1.5,3\nfig,0.25,1200\npear,12.5,3\nfig,NA,40\n",
        "\u{feff}sep=;\r\nTitle\r\n\r\na;b\r\n0,5;1.234,5\r\n-inf;2\r\nTotal;3\r\n",
        "# a b\n1  2\n# so far\n3 4e-3\n",
        "\"a\"\t\"b\"\n\"1\"\t\"x \"\"y\"\"\nz\"\t\"1,234\"\n\"2\"\t\t$5\n",
        "| a | b |\n|---|---|\n| 1 | 2% |\n",
        "1,2\n3,4",
    ]
    .map(Vec::from)
    .to_vec();
    samples.push("\u{feff}é,b\n1,𝛑\n2,y\n".encode_utf16().flat_map(u16::to_le_bytes).collect());
    let words = [",", ";", "\t", " ", "|", "\"", "'", "#", "\n", "\r", ".", "-", "e", "sep=", "?"];
    let readers = [
        Reader::new(),
        Reader::new().header(true).ignore("a"),
        Reader::new().header(false).separator(' ').skip(1).rows(2),
        Reader::new().separator(';').decimal(',').missing("0").text("b"),
    ];
    let (device, file) = (Device::cpu()?, tempfile::NamedTempFile::new().unwrap());
    search(&samples, &words, 1500, |bytes| {
        for table in readers.iter().filter_map(|reader| modestly(|| reader.read_from(bytes))) {
            for classes in table.columns().iter().flat_map(|column| column.classes(3)) {
                assert_eq!(classes.len(), table.rows());
            }
        }
        replace(file.path(), bytes);
        modestly(|| readers[0].read_array::<f32>(&device, &file));
        modestly(|| readers[0].read_array::<i64>(&device, &file));
    });
    Ok(())
}

#[test]
fn npy_files() -> Result<()> {
    let headers = [
        "{'descr': '<i2', 'fortran_order': False, 'shape': (2, 3), }\n",
        "{'descr': '>i2', 'fortran_order': True, 'shape': (3L, 0, 2)}",
        "{\"shape\": (), \"descr\": \"=i2\", \"fortran_order\": False}",
        "{'descr': [('a', '<i2', (2,)), ('', '|V2')], 'fortran_order': False, 'shape': (1,)}",
    ];
    let words = ["(", ")", "[", "]", "{", "}", ",", ":", "'", "\\", "True", "1,", "0,", "<U", "V"];
    let (device, file) = (Device::cpu()?, tempfile::NamedTempFile::new().unwrap());
    let check = |bytes: &[u8]| {
        replace(file.path(), bytes);
        if let Some(array) = modestly(|| load_npy::<i16>(&device, &file)) {
            assert!(2 * array.to_vec().unwrap().len() < bytes.len());
        }
    };
    let whole = |header: &[u8]| {
        [b"\x93NUMPY\x01\0", &(header.len() as u16).to_le_bytes()[..], header, &[1; 12]].concat()
    };
    search(&headers, &words, 3000, |header| check(&whole(header)));
    search(&[whole(headers[0].as_bytes())], &["\x02", "\x03"], 1000, check);
    Ok(())
}

#[test]
fn npz_files() -> Result<()> {
    let (device, folder) = (Device::cpu()?, tempfile::tempdir().unwrap());
    let (path, values) = (folder.path().join("x.npz"), [5u16, 6, 7]);
    let x = Array::from_slice(&device, &values)?;
    NpzWriter::create(&path)?.add("a", &x)?.compressed().add("b", &x)?.finish()?;
    let words = ["PK\x01\x02", "PK\x03\x04", "PK\x05\x06", "PK\x06\x06", "PK\x06\x07", "\x01\0"];
    search(&[fs::read(&path).unwrap()], &words, 3000, |bytes| {
        replace(&path, bytes);
        let Some(mut archive) = modestly(|| Npz::open(&path)) else { return };
        for name in archive.names() {
            let loaded = modestly(|| archive.load::<u16>(&device, &name)?.to_vec());
            assert!(loaded.is_none_or(|loaded| loaded == values));
        }
    });
    Ok(())
}
