//! The example from its command line to its output.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::{Device, Display, Options, Parser, Report, generated, plot, select, show};

fn parse(arguments: &[&str]) -> Result<Options, clap::Error> {
    Options::try_parse_from(["select_features"].iter().chain(arguments))
}

fn run(arguments: &[&str]) -> Result<Report, String> {
    let options = parse(arguments).unwrap();
    select(&options, options.selector(), Device::cpu, Display::none()).map_err(|it| it.to_string())
}

fn file(text: &str) -> tempfile::NamedTempFile {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    file
}

fn run_on(text: &str, arguments: &[&str]) -> Result<Report, String> {
    run(&[&[file(text).path().to_str().unwrap()], arguments].concat())
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|row| line(row) + "\n").collect()
}

fn data_file(name: &str) -> String {
    let folder = std::env::var_os("KERNELSMITH_TEST_DATA").unwrap_or("../shared/data".into());
    PathBuf::from(folder).join(name).to_str().unwrap().to_owned()
}

const DATA_SETS: [(&str, &str); 2] = [("adult.data", "14"), ("agaricus-lepiota.data", "0")];

#[test]
fn the_generated_table_shows_its_two_real_features() {
    let report = run(&[]).unwrap();
    assert_eq!((report.selected(), report.legend.rows), (vec![1, 3], generated::ROWS));
    for (at, feature) in report.found.alone.iter().enumerate() {
        let is_real = [1, 3].contains(&at);
        assert!(if is_real { feature.p_value == 1.0 / 1001.0 } else { feature.p_value > 0.01 });
    }
    let table = show::table(&report);
    assert!(table.lines().nth(3).unwrap().starts_with("     1  sugar    0."), "{table}");
    assert!(table.contains("Selected 2 of 5"), "{table}");
    assert!(table.lines().last().unwrap().starts_with("     3  colour   0."), "{table}");
}

#[test]
fn the_seed_picks_the_shuffles_and_the_devices_do_not() {
    let found = |flags: &[&str]| run(&[flags, &["--permutations", "200"]].concat()).unwrap().found;
    assert_eq!(found(&["--seed", "1"]), found(&["--seed", "1", "--devices", "cpu,cpu,cpu"]));
    assert_ne!(found(&["--seed", "1"]), found(&["--seed", "2"]));
}

#[test]
fn json_has_the_documented_shape() {
    let text =
        format!("y,\"a \"\"b\"\"\\\",\n{}", lines(40, |row| format!("{0},{0},same", row % 2)));
    let report = run_on(&text, &["--target", "y", "--permutations", "99"]).unwrap();
    let mut found: Value = serde_json::from_str(&show::json(&report)).unwrap();
    for (list, key) in [("features", "mi"), ("picks", "gain")] {
        assert!((found[list][0][key].take().as_f64().unwrap() - 2f64.ln()).abs() < 1e-12);
    }
    let expected = json!({
        "device": "CPU",
        "rows": 40,
        "features": [
            {"column": 1, "name": "a \"b\"\\", "mi": null, "p_value": 0.01},
            {"column": 2, "name": "2", "mi": 0.0, "p_value": 1.0},
        ],
        "selected": [1],
        "picks": [{"column": 1, "name": "a \"b\"\\", "gain": null, "given": [], "p_value": 0.01}],
        "stopped": "small_gain",
    });
    assert_eq!(found, expected);
}

#[test]
fn the_plot_keeps_names_as_text() {
    let rows = lines(40, |row| format!("{},{},{0}", row % 2, row % 3));
    let text = format!("<script>&\u{1}x,b,</text>\n{rows}");
    let svg = plot::svg(&run_on(&text, &["--target", "2", "--plot", "unwritten.svg"]).unwrap());
    assert!(svg.contains(">&lt;script&gt;&amp; x</text>") && svg.contains("Target &lt;/text&gt;"));
    assert_eq!(svg.matches("<text").count(), svg.matches("</text>").count());
    // The key has two dots and a hill, and each feature one of each.
    assert_eq!([svg.matches("<circle").count(), svg.matches("z\" fill").count()], [4, 3]);
    assert!(!svg.contains("NaN") && !svg.contains("inf\""), "{svg}");
}

#[test]
fn identifiers_and_crowded_columns_are_left_out_with_a_note() {
    let rows = lines(900, |row| format!("u{row},w{},{},{}", row % 300, row % 4, row % 2));
    let text = format!("user,town,x,y\n{rows}");
    let report = run_on(&text, &["--target", "y"]).unwrap();
    assert_eq!([report.selected(), report.legend.columns.clone()], [[2], [2]]);
    let notes = &report.legend.notes;
    assert!(notes[0].contains("\"user\", which holds identifiers"), "{notes:?}");
    assert!(notes[1].contains("\"town\", which is over the limit of 256"), "{notes:?}");
    let error = run_on(&text, &["--target", "town"]).unwrap_err();
    assert!(error.contains("the target") && error.contains("limit of 256"), "{error}");
}

#[test]
fn flags_reach_the_selection() {
    let text = lines(400, |row| {
        format!("{},{},{},{}", row % 5, row % 2, row / 2 % 2, (row + row / 2) % 2)
    });
    let end = |flags: &[&str]| {
        let report = run_on(&text, &[&["--target", "3"], flags].concat()).unwrap();
        (report.selected(), report.stop().0)
    };
    assert_eq!(end(&[]), (vec![], "small_gain"));
    assert_eq!(end(&["--interactions", "2"]).0, [1, 2]);
    assert_eq!(end(&["--max-features", "0"]).1, "max_features");
    assert_eq!(end(&["--interactions", "2", "--max-features", "1"]), (vec![], "max_features"));
    assert_eq!(end(&["--time-limit", "0"]).1, "time_limit");
    assert_eq!(run(&["--confidence", "0"]).unwrap().selected().len(), 5);
}

#[test]
fn a_numeric_target_is_cut_into_quantiles() {
    let text = lines(400, |row| format!("{},{}.5", row % 20, row % 20));
    for (flags, classes) in [(&[][..], 10f64), (&["--target-bins", "255"], 20.0)] {
        let report = run_on(&text, &[&["--target", "1", "--text", "0"], flags].concat()).unwrap();
        assert!((report.found.alone[0].information - classes.ln()).abs() < 0.04);
        let is_noted = report.notes().any(|note| note.contains("`--target-bins 255`"));
        assert_eq!(is_noted, flags.is_empty());
    }
}

#[test]
fn labels_come_from_a_second_file() {
    let table = format!("a,b\n{}", lines(60, |row| format!("{},{}", row % 3, row % 2)));
    let with_labels = |labels: &str, flags: &[&str]| {
        let labels = file(labels);
        run_on(&table, &[&["--labels", labels.path().to_str().unwrap()], flags].concat())
    };
    let numbers = lines(60, |row| ["-1", "1"][row % 2].to_owned());
    let words = lines(60, |row| ["no", "yes"][row % 2].to_owned());
    let wide = format!("id,y\n{}", lines(60, |row| format!("{row},{}", row % 2)));
    for (labels, flags) in [
        (numbers.clone(), &[][..]),
        (format!("y\n{numbers}"), &[]),
        (words.clone(), &[]),
        (format!("answer\n{words}"), &[]),
        (wide.clone(), &["--target", "y"]),
    ] {
        assert_eq!(with_labels(&labels, flags).unwrap().selected(), [1], "{labels}");
    }
    assert!(with_labels(&wide, &[]).unwrap_err().contains("choose one with `--target`"));
    let error = with_labels(&format!("{numbers}1\n"), &[]).unwrap_err();
    assert!(error.contains("61 labels, but the table has 60 rows"), "{error}");
    let gapped = lines(60, |row| if row == 6 { "" } else { ["-1", "1"][row % 2] }.to_owned());
    let error = with_labels(&gapped, &[]).unwrap_err();
    assert!(error.contains("line 7 is blank") && !error.contains("--header"), "{error}");
}

#[test]
fn bad_arguments_name_their_flag() {
    for (arguments, flag) in [
        (&["table.csv"][..], "--target"),
        (&["--bins", "1"], "--bins"),
        (&["--bins", "256"], "--bins"),
        (&["--permutations", "many"], "--permutations"),
        (&["--separator", "::"], "--separator"),
        (&["--header", "perhaps"], "--header"),
        (&["--confidence", "99"], "--confidence"),
        (&["--interactions", "3"], "--interactions"),
        (&["--time-limit", "nan"], "--time-limit"),
    ] {
        let error = parse(arguments).unwrap_err().to_string();
        assert!(error.lines().take(2).any(|line| line.contains(flag)), "{error}");
    }
}

#[test]
fn bad_tables_name_their_cause() {
    let absent = run(&["no such.csv", "--target", "0"]).unwrap_err();
    assert!(absent.starts_with("no such.csv: "), "{absent}");
    for (text, target, cause) in [
        ("a,b\n1,2\n", "c", "the names are `a`, `b`"),
        ("1,2\n3,4\n", "2", "from 0 to 1"),
        ("a,b\n1,2\n3\n4,5\n", "b", "line 3"),
        ("", "0", "no rows"),
        ("1:2\n1:2\n", "0", "`--separator`"),
        ("a;b\n1.234;1\n987;2\n", "b", "`--decimal`"),
    ] {
        let error = run_on(text, &["--target", target]).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn flags_reach_the_reader() {
    let text = "junk\n1.000:-9:7:a:0\n1000:NA:7.0:b:1\n1000:NA:7:c:0\n1000:-9:7.0:d:1\nragged\n";
    let flags = "--target 4 --skip 1 --rows 4 --separator : --decimal , --header no --missing -9 \
                 --text 2 --ignore 3";
    let report = run_on(text, &flags.split(' ').collect::<Vec<_>>()).unwrap();
    let informative = report.found.alone.iter().map(|feature| feature.information > 0.0);
    assert_eq!(informative.collect::<Vec<_>>(), [false, false, true]);
}

fn reference(name: &str) -> Value {
    let text = std::fs::read_to_string(data_file("reference.json")).unwrap();
    serde_json::from_str::<Value>(&text).unwrap()[name].take()
}

#[test]
#[ignore = "needs the public data sets"]
fn reference_data_gives_the_information_and_the_order_of_scikit_learn() {
    for (name, target) in DATA_SETS {
        let arguments = [&data_file(name), "--target", target, "--max-features", "8"];
        let (report, expected) = (run(&arguments).unwrap(), reference(name));
        assert_eq!(report.legend.rows, expected["rows"]);
        assert_eq!(json!(report.selected()), expected["greedy_order"]);
        assert_eq!(report.found.alone.len(), expected["mi"].as_object().unwrap().len());
        for (column, feature) in report.legend.columns.iter().zip(&report.found.alone) {
            let expected = expected["mi"][column.to_string()].as_f64().unwrap();
            assert!((feature.information - expected).abs() < 1e-9, "column {column} of {name}");
        }
    }
}

#[test]
#[ignore = "needs the public data sets"]
fn reference_data_of_madelon_gives_real_features() {
    const REAL: [usize; 20] = [
        28, 48, 64, 105, 128, 153, 241, 281, 318, 336, 338, 378, 433, 442, 451, 453, 455, 472, 475,
        493,
    ];
    let [table, labels] = ["madelon_train.data", "madelon_train.labels"].map(data_file);
    let picks = run(&[&table, "--labels", &labels]).unwrap().selected();
    let real = picks.iter().filter(|pick| REAL.contains(pick)).count();
    assert!(picks.starts_with(&[338, 475, 105]) && picks.len() >= 5, "{picks:?}");
    assert!(5 * real >= 4 * picks.len(), "{picks:?}");
}

fn assert_devices_agree(arguments: &[&str]) {
    let on = |devices| run(&[arguments, &["--devices", devices]].concat()).unwrap().found;
    let expected = on("cpu");
    assert_eq!(on("cuda"), expected);
    assert_eq!(on("cuda,cpu"), expected);
}

#[test]
#[ignore = "needs a GPU"]
fn cuda_gives_the_picks_and_p_values_of_the_cpu() {
    assert_devices_agree(&["--seed", "5", "--interactions", "2"]);
}

#[test]
#[ignore = "needs a GPU and the public data sets"]
fn cuda_gives_the_picks_and_p_values_of_the_cpu_on_reference_data() {
    for (name, target) in DATA_SETS {
        assert_devices_agree(&[&data_file(name), "--target", target]);
    }
    let [table, labels] = ["madelon_train.data", "madelon_train.labels"].map(data_file);
    assert_devices_agree(&[&table, "--labels", &labels]);
}
