//! Text, `.npy` and `.npz` files, sound and damaged. `with_numpy` exchanges them with NumPy.

use std::fs;
use std::path::Path;

use kernelsmith::files::{Npz, NpzWriter, load_npy, load_text, save_npy, save_text};
use kernelsmith::prelude::*;
use kernelsmith::table::Reader;
use kernelsmith::{ErrorKind, Result};
use tempfile::tempdir;

use crate::draws::Draws;

fn npy(header: &str, elements: &[u8]) -> Vec<u8> {
    [b"\x93NUMPY\x01\0", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), elements]
        .concat()
}

fn assert_refused<T>(outcome: Result<T>, kind: ErrorKind, part: &str) {
    let error = outcome.map(drop).unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(part), "{error}");
}

on_every_device! {
    fn arrays_come_back_from_files(device: &Device) -> Result<()> {
        let folder = tempdir().unwrap();
        let path = folder.path().join("a b é");
        let values: Vec<i32> = (0..60_000).map(|at| at * 7 % 1000).collect();
        let x = Array::from_slice(device, &values)?.reshape([3, 20_000])?;
        save_npy(&path, &x)?;
        assert!(load_npy::<i32>(device, &path)?.to_ndarray()? == x.to_ndarray()?);

        NpzWriter::create(&path)?.add("plain", &x)?.compressed().add("é", &x)?.finish()?;
        assert!(fs::metadata(&path).unwrap().len() < 260_000);
        let mut archive = Npz::open(&path)?;
        assert_eq!(archive.names(), ["plain", "é"]);
        for name in archive.names() {
            assert!(archive.load::<i32>(device, &name)?.to_ndarray()? == x.to_ndarray()?);
        }
        Ok(())
    }
}

#[test]
fn a_bad_npy_names_its_fault() -> Result<()> {
    let (device, folder) = (Device::cpu()?, tempdir().unwrap());
    let path = folder.path().join("x.npy");
    let with = |descr: &str, shape: &str| {
        npy(&format!("{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}}}"), &[0; 8])
    };
    for (bytes, kind, part) in [
        (with("'<f4'", "(3,)"), ErrorKind::Format, "promises [3] of f32, and only 8 bytes"),
        (with("'<f4'", "(1000000, 1000000)"), ErrorKind::Format, "promises"),
        (with("'<f4'", "(4294967296, 4294967296)"), ErrorKind::Format, "promises"),
        (with("'<f4'", "(0, 9223372036854775807)"), ErrorKind::Format, "overflows"),
        (with("'<f4'", "(-1,)"), ErrorKind::Format, "damaged"),
        (with("'<f4'", "(1,1,1,1,1,1,1,1,1)"), ErrorKind::Shape, "9 axes"),
        (with("'>f8'", "(1,)"), ErrorKind::Argument, "holds f64, and f32 was asked for"),
        (with("'|O'", "(1,)"), ErrorKind::Argument, "`|O`"),
        (with(&"[".repeat(60_000), "()"), ErrorKind::Format, "damaged"),
        (b"\x93NUMPY\x02\0\xff\xff\xff\xff".to_vec(), ErrorKind::Format, "promises"),
        (b"\x93NUMPY\x04\0".to_vec(), ErrorKind::Format, "version 4"),
        (b"1,2\n3,4\n".to_vec(), ErrorKind::Format, "x.npy: this is not a .npy file"),
    ] {
        fs::write(&path, bytes).unwrap();
        assert_refused(load_npy::<f32>(&device, &path), kind, part);
    }
    fs::write(&path, npy("{'shape': (2L,), 'descr': '|b1', 'fortran_order': False}", &[0, 7]))
        .unwrap();
    assert_eq!(load_npy::<bool>(&device, &path)?.to_vec()?, [false, true]);
    assert_refused(Npz::open(&path), ErrorKind::Format, "not a .npz file");
    assert_refused(load_npy::<f32>(&device, folder.path().join("absent")), ErrorKind::Io, "absent");
    Ok(())
}

#[test]
fn advice_on_a_wrong_type_can_be_followed() -> Result<()> {
    #[derive(Clone, Copy, Element)]
    #[repr(C)]
    struct Point {
        x: f32,
    }
    let (device, folder) = (Device::cpu()?, tempdir().unwrap());
    let path = folder.path().join("x.npy");
    for (descr, part, casts) in [
        ("'<f8'", "holds f64", true),
        ("'<V2'", "holds bf16", true),
        ("'|O'", "in NumPy", false),
        ("'<U3'", "in NumPy", false),
        ("'<M8[s]'", "in NumPy", false),
        ("[('y', '<f4')]", "a struct with the file's fields", false),
    ] {
        let header = format!("{{'descr': {descr}, 'fortran_order': False, 'shape': (0,)}}");
        fs::write(&path, npy(&header, &[])).unwrap();
        let number = load_npy::<f32>(&device, &path).map(drop).unwrap_err().to_string();
        assert!(number.contains(part) && number.contains("cast") == casts, "{number}");
        let point = load_npy::<Point>(&device, &path).map(drop).unwrap_err().to_string();
        assert!(point.contains(part) && !point.contains("cast"), "{point}");
    }
    Ok(())
}

#[test]
fn a_bad_path_is_no_damaged_file() -> Result<()> {
    let device = Device::cpu()?;
    assert_refused(load_npy::<f32>(&device, "a\0b"), ErrorKind::Io, "NUL");
    assert_refused(Npz::open("a\0b"), ErrorKind::Io, "NUL");
    assert_refused(load_text::<f32>(&device, "a\0b"), ErrorKind::Io, "NUL");
    assert_refused(NpzWriter::create("a\0b"), ErrorKind::Io, "NUL");
    Ok(())
}

#[test]
fn a_damaged_npz_gives_an_error_or_the_right_elements() -> Result<()> {
    let (device, folder) = (Device::cpu()?, tempdir().unwrap());
    let (path, values) = (folder.path().join("x.npz"), [5u16, 6, 7]);
    let x = Array::from_slice(&device, &values)?;
    NpzWriter::create(&path)?.add("a", &x)?.compressed().add("b", &x)?.finish()?;
    let sound = fs::read(&path).unwrap();
    let load = |bytes: &[u8], name| {
        fs::write(&path, bytes).unwrap();
        Npz::open(&path)?.load::<u16>(&device, name)?.to_vec()
    };
    let mut draws = Draws(1);
    for at in 0..sound.len() {
        assert!(load(&sound[..at], "a").is_err());
        let mut damaged = sound.clone();
        damaged[at] ^= 1 << draws.below(8);
        for found in ["a", "b"].into_iter().flat_map(|name| load(&damaged, name)) {
            assert_eq!(found, values, "byte {at}");
        }
    }
    // The directory's 64-bit size of the last entry follows its name and four bytes.
    let size = sound.windows(5).rposition(|bytes| bytes == b"b.npy").unwrap() + 9;
    let boastful = [&sound[..size], &(1u64 << 40).to_le_bytes(), &sound[size + 8..]].concat();
    assert_refused(load(&boastful, "b"), ErrorKind::Format, "promises 1099511627776 bytes");
    assert_refused(load(&sound, "c"), ErrorKind::Argument, r#"the names are ["a", "b"]"#);
    Ok(())
}

#[test]
fn an_npz_of_many_arrays_opens_and_names_few_of_them() -> Result<()> {
    // More than the 16 bits of a zip file's first format can count.
    const ARRAYS: u32 = 66_000;
    let (device, folder) = (Device::cpu()?, tempdir().unwrap());
    let (path, name) = (folder.path().join("x.npz"), |at| format!("array_{at}"));
    let add = |writer: NpzWriter, at| writer.add(&name(at), Array::from_slice(&device, &[at])?);
    (0..ARRAYS).try_fold(NpzWriter::create(&path)?, add)?.finish()?;
    let mut archive = Npz::open(&path)?;
    assert!(archive.names().into_iter().eq((0..ARRAYS).map(name)));
    for at in (0..ARRAYS).rev().step_by(97) {
        assert_eq!(archive.load::<u32>(&device, &name(at))?.to_vec()?, [at]);
    }
    let message = archive.load::<u32>(&device, "absent").unwrap_err().to_string();
    assert!(message.len() < 600 && message.contains("and 65980 more"), "{message}");
    Ok(())
}

#[test]
fn a_failed_save_leaves_the_old_file() -> Result<()> {
    let (device, folder) = (Device::cpu()?, tempdir().unwrap());
    let (path, x) = (folder.path().join("old"), Array::<u8>::zeros(&device, [1, 1, 1])?);
    fs::write(&path, "old").unwrap();
    assert_refused(
        NpzWriter::create(&path)?.add("x", &x)?.add("x", &x),
        ErrorKind::Argument,
        "taken",
    );
    assert_refused(save_text(&path, &x, ','), ErrorKind::Shape, "more than two axes");
    assert_refused(save_npy(folder.path(), &x), ErrorKind::Io, "not a regular file");
    assert_refused(save_npy(path.join("below"), &x), ErrorKind::Io, "cannot write");
    assert_eq!(fs::read(&path).unwrap(), b"old");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    Ok(())
}

#[cfg(unix)]
#[test]
fn a_save_keeps_links_and_permissions() -> Result<()> {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempdir().unwrap();
    let (path, link) = (folder.path().join("file"), folder.path().join("link"));
    fs::write(&path, "old").unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&path, &link).unwrap();
    save_text(&link, Array::from_slice(&Device::cpu()?, &[1, 2])?, ',')?;
    assert!(link.is_symlink());
    assert_eq!(fs::read(&path).unwrap(), b"1\n2\n");
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o640);
    Ok(())
}

#[cfg(unix)]
#[test]
fn a_save_follows_links_to_a_file_that_is_not_there_yet() -> Result<()> {
    use std::os::unix::fs::symlink;
    let x = Array::from_slice(&Device::cpu()?, &[1, 2])?;
    type Saver<'a> = &'a dyn Fn(&Path) -> Result<()>;
    let savers: [Saver<'_>; 3] =
        [&|path| save_npy(path, &x), &|path| save_text(path, &x, ','), &|path| {
            NpzWriter::create(path)?.add("x", &x)?.finish()
        }];
    for save in savers {
        let folder = tempdir().unwrap();
        let at = |name| folder.path().join(name);
        fs::create_dir(at("below")).unwrap();
        let links =
            [("link", "below/link"), ("below/link", "file"), ("loop", "loop"), ("lost", "no/file")];
        links.iter().for_each(|(link, target)| symlink(target, at(link)).unwrap());
        save(&at("link"))?;
        assert!(at("below/file").is_file());
        assert_refused(save(&at("loop")), ErrorKind::Io, "loop of links");
        assert_refused(save(&at("lost")), ErrorKind::Io, "cannot write");
        assert!(links.iter().all(|(link, _)| at(link).is_symlink()));
    }
    Ok(())
}

fn text<T: Number>(path: &Path, reader: Reader, contents: &str) -> Result<String> {
    fs::write(path, contents).unwrap();
    Ok(reader.read_array::<T>(&Device::cpu()?, path)?.to_string().replace('\n', ""))
}

#[test]
fn text_is_read_as_people_save_it() -> Result<()> {
    let folder = tempdir().unwrap();
    let (path, plain) = (&folder.path().join("x.csv"), Reader::new);
    assert_eq!(text::<i32>(path, plain(), "\u{feff}1,2\n3,4")?, "[[1, 2], [3, 4]]");
    assert_eq!(text::<i32>(path, plain(), "1,2,\r\n3,4,\r\n")?, "[[1, 2], [3, 4]]");
    assert_eq!(
        text::<f32>(path, plain(), "Title\n\na;b\n0,5;\n-inf;2\n")?,
        "[[0.5, NaN], [-inf, 2]]"
    );
    assert_eq!(
        text::<u64>(path, plain(), "18446744073709551615 1.0e+03")?,
        "[[18446744073709551615, 1000]]"
    );
    assert_eq!(
        text::<u8>(path, plain().ignore("name"), "name,age\nAda,36\nBo,7\n")?,
        "[[36], [7]]"
    );
    assert_eq!(
        text::<i32>(path, plain(), "# a b\n1 2\n# so far\n3 4\n# end\n")?,
        "[[1, 2], [3, 4]]"
    );
    assert_eq!(text::<f32>(path, plain(), "nan,nan\n1,2\n")?, "[[NaN, NaN], [1, 2]]");
    for (contents, part) in [
        ("1,2\n3,256\n", "line 2: `256` in column 1 is not an integer"),
        ("1,2\n3,4.5\n", "`4.5`"),
        ("1,2\n3,\n5,6\n", "missing value"),
        ("1,2\n3,4\n5\n", "line 3"),
        ("a,b\n1,2\n3,4\n5,six\n", "`six`"),
        ("", "no rows"),
    ] {
        assert_refused(text::<u8>(path, plain(), contents), ErrorKind::Format, part);
    }
    Ok(())
}

#[test]
fn one_column_of_numbers_is_not_split_unasked() -> Result<()> {
    let folder = tempdir().unwrap();
    let (path, plain) = (&folder.path().join("x.csv"), Reader::new);
    for (contents, mark, column) in [
        ("price\n1,5\n2,25\n", ',', "[[1.5], [2.25]]"),
        ("price\n1,000\n2,500\n", '.', "[[1000], [2500]]"),
        ("price\n1,000\n2,500\n", ',', "[[1], [2.5]]"),
        ("price\n1 000\n2 500\n", '.', "[[1000], [2500]]"),
        ("Shop, 2024\n\nunit price\r\n1.000,5\r\n-2,5\r\n", ',', "[[1000.5], [-2.5]]"),
        ("price\n1\nNA\n2,5\n", ',', "[[1], [NaN], [2.5]]"),
    ] {
        for part in ["option `decimal`", "option `separator`"] {
            assert_refused(text::<f32>(path, plain(), contents), ErrorKind::Format, part);
            assert_refused(plain().read(path), ErrorKind::Format, part);
            assert_refused(plain().header(true).read(path), ErrorKind::Format, part);
        }
        assert_eq!(text::<f32>(path, plain().decimal(mark), contents)?, column);
        let table = plain().decimal(mark).read(path)?;
        assert!(matches!(table.columns(), [only] if only.name().unwrap().ends_with("price")));
    }
    let cut = text::<f32>(path, plain().rows(2), "price\n1,5\n# so far\n2,5\nSum: 4\n");
    assert_refused(cut, ErrorKind::Format, "line 1 may be");
    assert_eq!(text::<f32>(path, plain().decimal(','), "1,5\n2,25\n")?, "[[1.5], [2.25]]");
    assert_eq!(text::<i32>(path, plain(), "x\n1,\n2,\n")?, "[[1], [2]]");
    for (reader, top) in [
        (plain().separator(','), "Title\n"),
        (plain().decimal('.'), "Title\n"),
        (plain().header(false), "Title\n"),
        (plain().decimal(','), "a,b\n"),
        (plain().decimal(','), "# a,b\n"),
        (plain(), "sep=,\nTitle\n"),
        (plain(), "Title\n\n"),
        (plain(), "Title,\n,\n"),
        (plain(), "# Title\n"),
        (plain(), ""),
    ] {
        let found = text::<i32>(path, reader.clone(), &format!("{top}1,5\n2,25\n"))?;
        assert_eq!(found, "[[1, 5], [2, 25]]", "{top:?}");
        assert_eq!(reader.read(path)?.columns().len(), 2, "{top:?}");
    }
    Ok(())
}

#[test]
fn a_row_of_empty_cells_keeps_its_place() -> Result<()> {
    let folder = tempdir().unwrap();
    let (path, plain) = (&folder.path().join("x.csv"), Reader::new);
    let gapped = "[[1, 2], [NaN, NaN], [5, 6]]";
    for (contents, expected) in [
        ("1,2\n,\n5,6\n", gapped),
        ("1\t2\n\t\n5\t6\n", gapped),
        ("1 2\n\"\" \"\"\n5 6\n", gapped),
        (",\na,b\n,\n1,2\n\n,\n \n# so far\n5,6\n,\n,\n# end\n", gapped),
        ("a\n1\n\"\"\n5\n", "[[1], [NaN], [5]]"),
        ("a\n\"\"\n1\n\n\"\"\n", "[[NaN], [1], [NaN]]"),
    ] {
        assert_eq!(text::<f32>(path, plain(), contents)?, expected);
        assert_refused(text::<i32>(path, plain(), contents), ErrorKind::Format, "missing value");
    }
    assert_eq!(text::<f32>(path, plain().rows(2), "1,2\n,\n,\n5,6\n")?, "[[1, 2], [NaN, NaN]]");
    assert_eq!(text::<i32>(path, plain(), "1\t2\t3\n\t\n4\t5\t6\n")?, "[[1, 2, 3], [4, 5, 6]]");
    for (reader, contents, part) in [
        (plain(), "1,2,3\n,\n4,5,6\n", "line 2"),
        (plain(), "1,2\n3,4\n,\nThe end\n", "`rows` to 2"),
        (plain().ignore("k"), "k,v\nx,1\ny,2\n,\nTotal,3\n", "`rows` to 2"),
    ] {
        assert_refused(text::<f32>(path, reader, contents), ErrorKind::Format, part);
    }
    // The gap spans several chunks of the file.
    fs::write(path, format!("1,2\n{}5,6\n", ",\n".repeat(150_000))).unwrap();
    assert_eq!(load_text::<f32>(&Device::cpu()?, path)?.shape(), [150_002, 2]);
    Ok(())
}

#[test]
fn text_keeps_every_bit() -> Result<()> {
    let (device, folder) = (Device::cpu()?, tempdir().unwrap());
    let (path, mut draws) = (folder.path().join("x.txt"), Draws(2));
    let mut floats = vec![0.0, 1.0, 2.0, -0.0, 1.234, f64::INFINITY, 5e-324, f64::MAX, f64::NAN];
    floats.extend((0..9000).map(|_| f64::from_bits(draws.bits() & !(1 << 62))));
    let bits = |values: Vec<f64>| values.into_iter().map(f64::to_bits).collect::<Vec<_>>();
    for (separator, width) in [(',', 3), (';', 3), ('\t', 3), (' ', 3), ('|', 3), (',', 1)] {
        let shape = [floats.len() / width, width];
        save_text(&path, Array::from_slice(&device, &floats)?.reshape(shape)?, separator)?;
        let loaded = load_text::<f64>(&device, &path)?;
        assert!(
            loaded.shape() == shape && bits(loaded.to_vec()?) == bits(floats.clone()),
            "{separator:?}"
        );
    }
    // A first row of 0, 1, 2 is no header.
    let counted: Vec<i64> = (0..60).collect();
    save_text(&path, Array::from_slice(&device, &counted)?.reshape([20, 3])?, ',')?;
    assert_eq!(load_text::<i64>(&device, &path)?.to_vec()?, counted);
    Ok(())
}
