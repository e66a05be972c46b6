//! Tables as people save them.

use kernelsmith::ErrorKind;
use kernelsmith::table::{ColumnKind, Reader, Table};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const CLEAN: &str = "café,weight,count\npear,1.5,3\nfig,0.25,1200\npear,12.5,3\nfig,1.5,40\n";
const CLASSES: [[u8; 4]; 3] = [[1, 0, 1, 0], [1, 0, 2, 1], [0, 2, 0, 1]];

fn read(text: impl AsRef<[u8]>) -> Table {
    let text = text.as_ref();
    let table = Reader::new().read_from(text);
    table.unwrap_or_else(|error| panic!("{error}, in {:?}", String::from_utf8_lossy(text)))
}

fn classes(table: &Table) -> Vec<Vec<u8>> {
    table.columns().iter().map(|column| column.classes(10).unwrap()).collect()
}

fn names(table: &Table) -> Vec<Option<&str>> {
    table.columns().iter().map(|column| column.name()).collect()
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|row| line(row) + "\n").collect()
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

#[track_caller]
fn assert_refused(text: impl AsRef<[u8]>, words: &[&str]) {
    let error = Reader::new().read_from(text.as_ref()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Format, "{error}");
    assert!(words.iter().all(|word| error.to_string().contains(word)), "{error}");
}

/// The clean text with each separator, quoting, line end and clutter that needs no option.
fn dialects(clean: &str) -> Vec<String> {
    let quoted = format!("\"{}\"", clean.trim().replace(',', "\", \"").replace('\n', "\"\n\""));
    let decimal_commas = |separator| clean.replace(',', separator).replace('.', ",");
    vec![
        clean.to_owned(),
        clean.trim().to_owned(),
        clean.replace(',', ";"),
        clean.replace(',', "\t"),
        clean.replace(',', "|"),
        clean.replace(',', " \t  ").replace('\n', " \n  "),
        clean.replace(',', " , "),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.replace('\n', ",\n"),
        clean.replace('\n', ",\n").replacen(",\n", "\n", 1),
        clean.replace('\n', "\n\n  \n,,\n"),
        clean.replace("1200", "\"1,200\""),
        clean.replace("1200", "1.2e3").replace("40", "40.0"),
        quoted,
        decimal_commas(";"),
        decimal_commas("\t"),
        decimal_commas(" "),
        decimal_commas(";").replace("1200", "1.200"),
        decimal_commas(";").replace("1200", "1\u{a0}200"),
        format!("\u{feff}{clean}"),
        format!("sep=;\n{}", clean.replace(',', ";")),
        format!("Harvest\n{clean}"),
        format!("Harvest of 2024, by fruit\n\n{clean}"),
        format!("Harvest,,\n,,\n{clean}"),
        format!("The harvest of the year\n\n{}", clean.replace(',', " ")),
        format!("# Exported: today\n# From: a, b and c\n{clean}"),
    ]
}

#[test]
fn every_dialect_gives_the_clean_table() {
    let mut files: Vec<_> = dialects(CLEAN).into_iter().map(String::into_bytes).collect();
    let marked = format!("\u{feff}{CLEAN}");
    files.extend([
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        utf16(CLEAN, u16::to_le_bytes),
        CLEAN.chars().map(|c| c as u8).collect(),
        CLEAN.replace('é', "e\u{301}").into_bytes(),
        CLEAN.replacen('\n', "\n-,-,-\n", 1).into_bytes(),
        format!("# {CLEAN}").into_bytes(),
        format!("# {}", CLEAN.replace(',', " ")).into_bytes(),
    ]);
    for file in files {
        let (table, shown) = (read(&file), String::from_utf8_lossy(&file));
        assert_eq!(names(&table), [Some("café"), Some("weight"), Some("count")], "{shown:?}");
        assert_eq!(classes(&table), CLASSES, "{shown:?}");
    }
}

#[test]
fn every_dialect_gives_the_clean_table_without_a_header() {
    for file in dialects(CLEAN.split_once('\n').unwrap().1) {
        let table = read(&file);
        assert_eq!(names(&table), [None; 3], "{file:?}");
        assert_eq!(classes(&table), CLASSES, "{file:?}");
    }
    assert_eq!(classes(&read("\u{feff}1,2\n3,4")), [[0, 1], [0, 1]]);
    assert_eq!(classes(&read("1,5 2,5\n0,5 3,5\n")), [[1, 0], [0, 1]]);
    assert_eq!(classes(&read("Group 1,25\nGroup 2,17\n")), [[0, 1], [1, 0]]);
    assert_eq!(classes(&read("-1\n1\n-1\n")), [[0, 1, 0]]);
}

#[test]
fn a_header_over_words_is_told_from_data() {
    let rows = lines(12, |row| format!("{},{}", ["x", "y"][row % 2], ["p", "q", "r"][row % 3]));
    assert_eq!(names(&read(&rows)), [None, None]);
    assert_eq!(names(&read(format!("cap,odour\n{rows}"))), [Some("cap"), Some("odour")]);
    assert!(read(format!("top,nose\ncap,odour\n{rows}")).notes()[0].contains("line 2"));
}

#[test]
fn a_repeated_header_is_refused_with_its_line() {
    let few = |count| lines(count, |row| format!("{},{}", row % 3, row % 2));
    let many = lines(40, |row| format!("{row}.5,{}", row % 2));
    for rows in [few(2), few(200), few(40_000), many] {
        let count = rows.lines().count();
        for header in ["a,b\n", "\u{feff}\"a\",\"b\"\n", "# a,b\n", "Title,\na,b\n"] {
            let text = format!("{header}{rows}{}{rows}", header.replace("Title,\n", ""));
            let line = format!("line {} repeats the header", count + header.lines().count() + 1);
            assert_refused(&text, &[&line, &format!("`rows` to {count}")]);
            let error = Reader::new().header(true).read_from(text.as_bytes()).unwrap_err();
            assert!(error.to_string().contains(&line), "{error}");
            assert_eq!(Reader::new().rows(count).read_from(text.as_bytes()).unwrap().rows(), count);
        }
    }
    let column = "lost\n1\n2\nlost\n1\n";
    assert_refused(column, &["line 4 repeats", "`header`"]);
    for reader in [Reader::new().header(false), Reader::new().missing("lost")] {
        assert_eq!(reader.read_from(column.as_bytes()).unwrap().rows(), 5);
    }
}

#[test]
fn a_first_row_that_recurs_among_words_is_data() {
    let rows = lines(12, |row| format!("{},{}", ["x", "y"][row % 2], ["p", "q", "r"][row % 3]));
    for text in [&rows, &"x,p\ny,q\n".repeat(6), &"x\ny\nz\n".repeat(4), &"x,1\ny,2\n".repeat(6)] {
        let table = read(text);
        assert_eq!((table.rows(), table.notes()), (12, &[][..]), "{text}");
    }
    assert_eq!(read("5+\n2\n3\n5+\n2\n").rows(), 5);
    assert_eq!(names(&read("doors\nmore\n2\n3\nmore\n2\n3\n")), [Some("doors")]);
    // Words that come in no other row may as well be names.
    let joined = format!("cap,odour\n{rows}").repeat(2);
    for (reader, rows) in [(Reader::new(), 26), (Reader::new().header(true), 25)] {
        let table = reader.read_from(joined.as_bytes()).unwrap();
        assert_eq!(table.rows(), rows);
        assert!(matches!(table.notes(), [note] if note.contains("line 14 repeats line 1")));
    }
    assert!(Reader::new().header(false).read_from(joined.as_bytes()).unwrap().notes().is_empty());
}

#[test]
fn a_header_from_r_has_no_cell_for_the_names_of_rows() {
    let numbered = lines(20, |row| format!("\"{}\" {} \"w{}\"", row + 1, row % 3, row % 2));
    let named = lines(20, |row| format!("\"car {row}\"\t{}\t{}", row % 3, row % 2));
    let quoted = format!("\"x\" \"y\"\n{numbered}");
    for text in [quoted.replace('"', ""), quoted, format!("\"x\"\t\"y\"\n{named}")] {
        let table = read(&text);
        assert_eq!((names(&table), table.rows()), (vec![None, Some("x"), Some("y")], 20), "{text}");
    }
    let rows = lines(20, |row| format!("{},{},1", row % 3, row % 2));
    assert_refused(format!("x,y\n{rows}"), &["has 2 cells"]);
}

#[test]
fn quotes_hold_separators_quotes_and_line_ends() {
    let table = read("\"a,\"\"b\"\"\",n\n\"x\ny\",1\n\"5\" nail,2\n\"x\ny\",3\n");
    assert_eq!(names(&table), [Some("a,\"b\""), Some("n")]);
    assert_eq!(classes(&table), [[1, 0, 1], [0, 1, 2]]);
}

#[test]
fn missing_values_share_the_last_class() {
    let text = "word,number\nb,2\n,NA\n?,1\nNone,-\nn/a,#DIV/0!\nnothing,-999\n";
    let table = Reader::new().missing("-999").missing("nothing").read_from(text.as_bytes());
    assert_eq!(classes(&table.unwrap()), [[1, 2, 2, 0, 2, 2], [1, 2, 0, 2, 2, 2]]);
}

#[test]
fn words_among_a_few_numbers_are_classes() {
    let table = read("doors,seats\n2,2\n2.0,2.0\n5more,4\n2,4\n");
    assert_eq!(classes(&table), [[0, 1, 2, 0], [0, 0, 1, 1]]);
}

#[test]
fn ambiguous_files_name_the_option_that_settles_them() {
    let numbers = |count| lines(count, |row| format!("{},{}.5", row % 2, row * 3));
    let reader = Reader::new;
    for (text, words, settled, rows) in [
        ("a,b\nc,d\ne,f\n".to_owned(), ["line 1", "`header`"], reader().header(false), 3),
        (
            format!("0,1,2\n{}", "0.5,7,8\n".repeat(9)),
            ["line 1", "`header`"],
            reader().header(true),
            9,
        ),
        (
            format!(",0,1,2\n{}", lines(9, |row| format!("{row},{0},{0},{0}", row % 3))),
            ["line 1", "`header`"],
            reader().header(true),
            9,
        ),
        (
            format!("0,1,2,3,4\n{}", lines(9, |row| format!("{0},{0},{0},{0},{0}", row % 5))),
            ["line 1", "`header`"],
            reader().header(true),
            9,
        ),
        ("a;b\n1.234;1\n987;2\n".to_owned(), ["line 2", "`decimal`"], reader().decimal(','), 2),
        (
            format!("Group,Values\nx,y\n{}", numbers(4)),
            ["lines 1 and 2", "`skip`"],
            reader().skip(1),
            4,
        ),
        (format!("x,y\n{}Total,9\n", numbers(4)), ["line 6", "`rows` to 4"], reader().rows(4), 4),
        (format!("x,y\n{}1,about 3\n", numbers(40)), ["line 42", "`text`"], reader().text("y"), 41),
        (
            format!("{}1,lost\n", numbers(400)),
            ["line 401", "`missing`"],
            reader().missing("lost"),
            401,
        ),
        (
            format!("x,y\n{}", numbers(20).replace(".5", " kg")),
            ["`0 kg`", "`text`"],
            reader().text("1"),
            20,
        ),
    ] {
        assert_refused(&text, &words);
        assert_eq!(settled.read_from(text.as_bytes()).unwrap().rows(), rows);
    }
}

#[test]
fn malformed_files_are_refused_with_their_line() {
    assert_refused(
        "a,b\n1,\"x\r\ny\"\n\n2,z\n3\n4,z\n",
        &["line 6", "1 cell where the table has 2"],
    );
    assert_refused("a,b\n1,2\n3,4,5\n6,7\n", &["line 3", "3 cells"]);
    assert_refused("1\n2,3\n4,5\n", &["line 1", "1 cell"]);
    assert_refused("a,b\n1,2,3\n4,5,6\n", &["header on line 1", "2 cells"]);
    assert_refused("a,b\n1,2\n3,\"4\n5,6\n", &["line 3", "never closes"]);
    assert_refused("", &["no rows"]);
    assert_refused("a,b\n", &["no rows"]);
    assert_refused(b"PK\x03\x04", &["workbook"]);
    assert_refused(b"\xff\xfe1\0\0\xd8,\0", &["UTF-16"]);
    assert_refused("1,".repeat(100_000) + "1", &["100001 columns"]);

    let endless = Reader::new().separator(',').read_from(std::io::repeat(b'1')).unwrap_err();
    assert!(endless.to_string().contains("longer than the limit"), "{endless}");
    let absent = Reader::new().read("no such table.csv").unwrap_err();
    assert_eq!(absent.kind(), ErrorKind::Io);
    assert!(absent.to_string().starts_with("no such table.csv: "), "{absent}");
}

#[test]
fn bad_options_are_refused() {
    let new = Reader::new;
    for reader in [new().separator('"'), new().decimal(';'), new().rows(0), new().ignore("size")] {
        assert_eq!(reader.read_from(CLEAN.as_bytes()).unwrap_err().kind(), ErrorKind::Argument);
    }
    for bins in [0, 1, 256] {
        assert_eq!(read(CLEAN).columns()[1].classes(bins).unwrap_err().kind(), ErrorKind::Argument);
    }
}

#[test]
fn columns_are_found_by_name_or_number() {
    let table = Reader::new().header(true).read_from(&b"Size,0,x,x\n1,2,3,4\n"[..]).unwrap();
    assert_eq!(["Size", "size", "0", "3"].map(|column| table.find(column).unwrap()), [0, 0, 1, 3]);
    assert!(table.find("x").unwrap_err().to_string().contains("columns 2 and 3"));
    assert!(table.find("4").unwrap_err().to_string().contains("from 0 to 3"));
}

#[test]
fn a_name_is_found_with_the_mark_of_a_comment_too() {
    let text = "# of kids,v\n1,1\n2,2\n1,3\n";
    let table = Reader::new().header(true).read_from(text.as_bytes()).unwrap();
    assert_eq!(["# of kids", "# OF KIDS", "of kids"].map(|it| table.find(it).unwrap()), [0; 3]);
    assert!(table.find("# v").is_err() && read(&text[2..]).find("# of kids").is_err());
    assert_eq!(read("# a b\n1 2\n").find("# a").unwrap(), 0);
    let table = Reader::new().ignore("# of kids").read_from(text.as_bytes()).unwrap();
    assert_eq!(table.columns()[0].kind(), ColumnKind::Ignored);
}

#[test]
fn identifiers_are_flagged() {
    use ColumnKind::{Identifiers, Numbers, Text};
    for rows in [40, 400, 20_000] {
        let line = |row| format!("{row},u{row},{0},{0},w{1}", row * row, row % 20);
        let table = read(format!("row,user,order_id,paid,word\n{}", lines(rows, line)));
        let kinds: Vec<_> = table.columns().iter().map(|column| column.kind()).collect();
        assert_eq!(kinds, [Identifiers, Identifiers, Identifiers, Numbers, Text], "{rows} rows");
        assert!(matches!(table.notes(), [note] if note.contains("`paid`) rises with every row")));
    }
    let kind = |name: &str, value: fn(usize) -> usize| {
        read(format!("{name}\n{}", lines(40, |row| value(row).to_string()))).columns()[0].kind()
    };
    assert_eq!(kind("x", |row| row * 7 % 40 * 10), Identifiers);
    for name in ["ID", "userID", "PassengerNo", "Order no.", "row_key", "Index"] {
        assert_eq!(kind(name, |row| row * row), Identifiers, "{name}");
        assert_eq!(kind(name, |row| row / 2), Numbers, "{name}");
    }
    for name in ["PAID", "casino", "turkey", "größe", "x"] {
        assert_eq!(kind(name, |row| row * row), Numbers, "{name}");
    }
}

#[test]
fn issued_numbers_are_told_from_measurements_that_never_repeat() {
    let column = |values: &[usize]| {
        read(format!("x\n{}", lines(values.len(), |row| values[row].to_string())))
    };
    for seed in 0..100 {
        let mut draws = crate::draws::Draws(seed);
        let rows = 100 + draws.below(900);
        // A third of the numbers are deleted, and the rest come in two series.
        let issued = (0..3 * rows / 2).filter(|_| draws.below(3) > 0);
        let mut issued: Vec<_> = issued.map(|at| 10 * at + at / 80 % 2 * 7_000_000).collect();
        assert_eq!(column(&issued).columns()[0].kind(), ColumnKind::Identifiers, "{seed}");
        issued.sort_by_cached_key(|_| draws.bits());
        assert_eq!(column(&issued).columns()[0].kind(), ColumnKind::Identifiers, "{seed}");

        let prices: Vec<_> = (0..rows).map(|_| (1e10 * draws.fraction().exp()) as usize).collect();
        let table = column(&prices);
        assert_eq!(table.columns()[0].kind(), ColumnKind::Numbers, "{seed}");
        assert!(matches!(table.notes(), [note] if note.contains("never repeats")), "{seed}");
        assert!(column(&prices[..99]).notes().is_empty());
    }
}

#[test]
fn long_numbers_that_differ_stay_apart() {
    const LONG: usize = 1 << 60;
    let row = |at| format!("{},{},{}", LONG + at % 3, LONG + at, LONG + (at % 2) * 4096);
    let table = read(format!("account,card,amount\n{}", lines(300, row)));
    let kinds: Vec<_> = table.columns().iter().map(|column| column.kind()).collect();
    assert_eq!(kinds, [ColumnKind::Text, ColumnKind::Identifiers, ColumnKind::Numbers]);
    assert_eq!(table.columns()[0].classes(10).unwrap()[..4], [0, 1, 2, 0]);
}

#[test]
fn a_column_of_too_many_texts_is_flagged_and_spares_the_others() {
    let text = lines(900, |row| format!("w{},w{}", row % 257, row % 256));
    let table = Reader::new().header(false).read_from(text.as_bytes()).unwrap();
    let [crowded, full] = table.columns() else { panic!("{table:?}") };
    assert_eq!([crowded.kind(), full.kind()], [ColumnKind::TooManyClasses, ColumnKind::Text]);
    assert!(crowded.classes(10).unwrap_err().to_string().contains("limit of 256"));
    assert_eq!(full.classes(10).unwrap().into_iter().max(), Some(255));
}

#[test]
fn what_is_passed_over_or_suspicious_is_noted() {
    assert!(read(CLEAN).notes().is_empty());
    assert!(read(format!("Harvest\n{CLEAN}")).notes()[0].contains("title"));
    assert!(read(CLEAN.replacen("pear", "Pear", 1)).notes()[0].contains("`Pear` and `pear`"));
    assert!(read(CLEAN.replacen("pear", "ｐｅａｒ", 1)).notes()[0].contains("as two classes"));
}

#[test]
fn empty_rows_between_rows_are_dropped_with_a_note() {
    let table = read("a,b\n,\n1,2\n\n,\n3,4\n,\n5,6\n,\n");
    assert_eq!(table.rows(), 3);
    assert!(matches!(table.notes(), [note] if note.contains("2 rows") && note.contains("line 5")));
    assert!(read("a,b\n,\n1,2\n\n3,4\n,\n").notes().is_empty());
    // pandas writes the missing value of a lone column so.
    assert_eq!(classes(&read("a\n\"\"\n1\n\"\"\n5\n")), [[2, 0, 2, 1]]);
}

#[test]
fn chunks_may_end_anywhere() {
    // Each padding moves the ends of the chunks to another byte of the repeated rows.
    let rows = "\"😀\r\n\",1\r\nb,22\r\n".repeat(9000);
    for padding in 0..17 {
        let text = format!("word{},number\r\n{rows}", " ".repeat(padding));
        let expected = [[1, 0].repeat(9000), [0, 1].repeat(9000)];
        assert!(classes(&read(utf16(&text, u16::to_le_bytes))) == expected);
        assert_refused(text + "ragged", &["line 27002,"]);
    }
}

/// The definition of the binning, by sorting and counting.
fn reference_classes(values: &[Option<f64>], bins: usize) -> Vec<u8> {
    let mut sorted: Vec<_> = values.iter().flatten().copied().collect();
    sorted.sort_by(f64::total_cmp);
    let mut edges = sorted.clone();
    edges.dedup();
    if edges.len() > bins {
        edges = (1..bins).map(|k| sorted[k * sorted.len() / bins]).collect();
        edges.dedup();
    }
    let class = |value: f64| edges.iter().filter(|&&edge| edge < value).count() as u8;
    let missing = sorted.last().map_or(0, |&largest| class(largest) + 1);
    values.iter().map(|value| value.map_or(missing, class)).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn binning_follows_its_definition(
        values in prop::sample::select(vec![2, 6, 50, 10_000]).prop_flat_map(|range: i32| {
            let value = (-range..range).prop_map(|value| f64::from(value) / 4.0);
            prop::collection::vec(prop::option::weighted(0.95, value), 1..600)
        }),
        bins in prop_oneof![2..20usize, Just(255)],
    ) {
        let cell = |row: usize| values[row].map_or(String::new(), |value| value.to_string());
        let table = read(lines(values.len(), |row| format!("{},1", cell(row))));
        prop_assert_eq!(table.columns()[0].classes(bins)?, reference_classes(&values, bins));
    }

    #[test]
    fn any_text_gives_a_table_or_an_error(
        texts in prop::collection::vec("([,;\t \"#.\r\n\n1a-]|sep=|é|Total|1,234){0,30}", 20),
        header in any::<Option<bool>>(),
    ) {
        let reader = header.map_or(Reader::new(), |present| Reader::new().header(present));
        for text in texts {
            match reader.read_from(text.as_bytes()) {
                Ok(table) => prop_assert!(classes(&table).iter().all(|codes| codes.len() == table.rows())),
                Err(error) => prop_assert_eq!(error.kind(), ErrorKind::Format),
            }
        }
    }
}
