//! Tables in which a row, a column or a class is easily lost.

use std::fs;

use encoding_rs::{GBK, SHIFT_JIS, WINDOWS_1251};
use kernelsmith::table::{Reader, Table};
use kernelsmith::{Array, Device, ErrorKind, Result, mutual_information};

fn read(reader: Reader, text: impl AsRef<[u8]>) -> Result<Table> {
    reader.read_from(text.as_ref())
}

fn load(reader: Reader, text: &str) -> Result<String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    Ok(reader.read_array::<f64>(&Device::cpu()?, &file)?.to_string().replace('\n', ""))
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|row| line(row) + "\n").collect()
}

fn names(table: &Table) -> Vec<&str> {
    table.columns().iter().map(|column| column.name().unwrap_or_default()).collect()
}

fn classes(table: &Table) -> Vec<Vec<u8>> {
    table.columns().iter().map(|column| column.classes(10).unwrap()).collect()
}

#[test]
fn an_empty_cell_between_tabs_keeps_its_place() -> Result<()> {
    let found = load(Reader::new(), "1\t\t3\t7\n2\t5\t\t8\n")?;
    assert_eq!(found, "[[1, NaN, 3, 7], [2, 5, NaN, 8]]");

    let rows = lines(20, |row| format!("{row},{}.5,,{}", row % 7, ["yes", "no"][row % 2]));
    let text = format!(",sugar,notes,ripe\n{rows}");
    let tabs = read(Reader::new(), text.replace(',', "\t"))?;
    assert_eq!(names(&tabs), ["", "sugar", "notes", "ripe"]);
    assert_eq!(classes(&tabs), classes(&read(Reader::new(), text)?));

    // Tabs that line up columns are mere blanks.
    assert_eq!(load(Reader::new(), "1\t\t2\n123456789\t3\n")?, "[[1, 2], [123456789, 3]]");
    Ok(())
}

#[test]
fn a_doubtful_first_row_is_neither_dropped_nor_kept_in_silence() -> Result<()> {
    for text in [
        "1.5x\n1.5\n4.0\n",
        "15x\n15\n40\n",
        "$1.50,$2.50\n1.5,2\n4.0,3\n",
        "1.5x,2\n1.5,3\n4.0,5\n",
        ",0,1\n0,1.5,2.5\n1,3.5,4.5\n2,5.5,6.5\n",
        ",0,1\n0,1,2\n1,3,4\n2,5,6\n",
        "0,1\n1.5,2.5\n3.75,4.5\n",
    ] {
        let errors =
            [load(Reader::new(), text).unwrap_err(), read(Reader::new(), text).unwrap_err()];
        for message in errors.map(|error| error.to_string()) {
            assert!(message.contains("line 1") && message.contains("`header`"), "{message}");
        }
    }
    assert_eq!(load(Reader::new().header(true), ",0\n0,1.5\n1,3.5\n")?, "[[0, 1.5], [1, 3.5]]");
    assert_eq!(load(Reader::new(), "2020_sales\n1.5\n4\n")?, "[[1.5], [4]]");
    assert_eq!(
        load(Reader::new(), "0 1\n0.1 0.99\n0.2 0.98\n")?,
        "[[0, 1], [0.1, 0.99], [0.2, 0.98]]"
    );
    Ok(())
}

#[test]
fn a_crowded_largest_value_leaves_the_others_a_class() -> Result<()> {
    let row = |row| if row < 16 { format!("{row},yes") } else { "999,no".to_owned() };
    let table = read(Reader::new(), format!("days,ripe\n{}", lines(200, row)))?;
    let (device, classes) = (Device::cpu()?, classes(&table));
    let [days, ripe] = [0, 1].map(|at| Array::from_slice(&device, &classes[at]));
    let found = mutual_information(&days?.reshape([1, 200])?, &[2], &ripe?, 2)?;
    assert!((found[0] - 0.27877).abs() < 1e-5, "{found:?}");
    Ok(())
}

#[test]
fn the_index_of_a_data_frame_gets_a_note() -> Result<()> {
    let rows = lines(60, |row| format!("{},{}.5,{}", row % 30, row % 7, ["yes", "no"][row / 30]));
    for (name, is_index) in [("", true), ("Unnamed: 0", true), ("level_0", true), ("day", false)] {
        let table = read(Reader::new(), format!("{name},v,ripe\n{rows}"))?;
        let is_noted = |note: &String| note.starts_with("column 0") && note.contains("`ignore`");
        assert_eq!(table.notes().iter().any(is_noted), is_index, "{name}: {:?}", table.notes());
    }
    Ok(())
}

#[test]
fn another_encoding_gets_a_note_and_is_read_by_its_label() -> Result<()> {
    // The second byte of 表 in Shift JIS is a backslash, and that of ポ is a bar.
    for (encoding, label, name) in
        [(WINDOWS_1251, "cp1251", "сахар"), (SHIFT_JIS, "Shift_JIS", "ポ表"), (GBK, "gbk", "重量")]
    {
        let text = format!("{name};b\n1;2\n3;4\n");
        let bytes = encoding.encode(&text).0;
        let unaided = read(Reader::new(), &bytes)?;
        assert!(unaided.notes().iter().any(|note| note.contains("option `encoding`")), "{label}");
        let told = read(Reader::new().encoding(label), &bytes)?;
        assert_eq!((names(&told), told.notes()), (vec![name, "b"], &[][..]));
    }
    let late = format!("a,b\n{}", lines(40_000, |row| format!("{},x", row % 5)));
    let table = read(Reader::new(), [late.as_bytes(), b"1,\xE9\n"].concat())?;
    assert!(table.notes()[0].starts_with("line 40002 is not UTF-8"), "{:?}", table.notes());

    let error = read(Reader::new().encoding("cyrilic"), "a\n1\n").unwrap_err();
    assert!(error.kind() == ErrorKind::Argument && error.to_string().contains("cyrilic"));
    Ok(())
}

#[test]
fn a_code_that_looks_missing_can_be_kept() -> Result<()> {
    let text = "country,size\nDE,1\nNA,NA\n,3\nZA,4\nDE,5\n";
    let unaided = read(Reader::new(), text)?;
    assert_eq!(classes(&unaided)[0], [0, 2, 2, 1, 0]);
    assert!(unaided.notes().iter().any(|note| note.contains("option `keep`")));
    assert_eq!(classes(&read(Reader::new().keep("NA"), text)?), [[0, 1, 3, 2, 0], [0, 4, 1, 2, 3]]);
    Ok(())
}
