//! The example from its command line to its output.

use std::path::PathBuf;

use serde_json::Value;

use super::{Device, Options, Parser, Ranking, generated, options, run, show};

fn parse(arguments: &[&str]) -> Result<Options, clap::Error> {
    Options::try_parse_from(["select_features"].iter().chain(arguments))
}

fn rank(
    arguments: &[&str],
    device: fn() -> kernelsmith::Result<Device>,
) -> Result<Ranking, String> {
    run(&parse(arguments).unwrap(), device).map_err(|error| options::with_flags(&error))
}

fn rank_text(text: &str, arguments: &[&str]) -> Result<Ranking, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    rank(&[&[file.path().to_str().unwrap()], arguments].concat(), Device::cpu)
}

fn data_file(name: &str) -> String {
    let folder = std::env::var_os("KERNELSMITH_TEST_DATA").unwrap_or("../shared/data".into());
    PathBuf::from(folder).join(name).to_str().unwrap().to_owned()
}

const DATA_SETS: [(&str, &str); 2] = [("adult.data", "14"), ("agaricus-lepiota.data", "0")];

#[test]
fn the_generated_table_shows_its_two_real_features() {
    let ranking = rank(&[], Device::cpu).unwrap();
    let (real, noise) = ranking.features.split_at(2);
    assert_eq!([&real[0].name, &real[1].name], ["sugar", "colour"]);
    assert!(real.iter().all(|feature| feature.p_value == 1.0 / 1001.0), "{real:?}");
    assert!(noise.len() == 3 && noise.iter().all(|feature| feature.p_value > 0.01), "{noise:?}");
    assert_eq!(ranking.rows, generated::ROWS);
    let table = show::table(&ranking);
    assert!(table.lines().nth(3).unwrap().starts_with("     1  sugar    0."), "{table}");
}

#[test]
fn the_seed_picks_the_shuffles() {
    let features =
        |seed| rank(&["--seed", seed, "--permutations", "200"], Device::cpu).unwrap().features;
    assert_eq!(features("1"), features("1"));
    assert_ne!(features("1"), features("2"));
}

#[test]
fn json_has_the_documented_shape() {
    let rows = (0..40).map(|row| format!("{},same,{0}\n", row % 2));
    let text = format!("\"a \"\"b\"\"\\\",,y\n{}", rows.collect::<String>());
    let ranking = rank_text(&text, &["--target", "y", "--permutations", "99"]).unwrap();
    let mut found: Value = serde_json::from_str(&show::json(&ranking)).unwrap();
    let information = found["features"][0]["mi"].take().as_f64().unwrap();
    assert!((information - 2f64.ln()).abs() < 1e-12);
    let expected = serde_json::json!({"device": "CPU", "rows": 40, "features": [
        {"column": 0, "name": "a \"b\"\\", "mi": null, "p_value": 0.01},
        {"column": 1, "name": "1", "mi": 0.0, "p_value": 1.0},
    ]});
    assert_eq!(found, expected);
}

#[test]
fn identifiers_are_left_out_with_a_note() {
    let rows = (0..40).map(|row| format!("u{row},{},{}\n", row % 3, row % 2));
    let ranking = rank_text(&format!("user,x,y\n{}", rows.collect::<String>()), &["--target", "2"]);
    let Ranking { features, notes, .. } = ranking.unwrap();
    assert_eq!(features.iter().map(|feature| feature.column).collect::<Vec<_>>(), [1]);
    assert!(notes[0].contains("\"user\", which holds identifiers"), "{notes:?}");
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
    ] {
        let error = parse(arguments).unwrap_err().to_string();
        assert!(error.lines().take(2).any(|line| line.contains(flag)), "{error}");
    }
}

#[test]
fn bad_tables_name_their_cause() {
    let absent = rank(&["no such.csv", "--target", "0"], Device::cpu).unwrap_err();
    assert!(absent.starts_with("no such.csv: "), "{absent}");
    for (text, target, cause) in [
        ("a,b\n1,2\n", "c", "the names are `a`, `b`"),
        ("1,2\n3,4\n", "2", "from 0 to 1"),
        ("a,b\n1,2\n3\n4,5\n", "b", "line 3"),
        ("", "0", "no rows"),
        ("1:2\n1:2\n", "0", "`--separator`"),
        ("a;b\n1.234;1\n987;2\n", "b", "`--decimal`"),
    ] {
        let error = rank_text(text, &["--target", target]).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn flags_reach_the_reader() {
    let text = "junk\n1.000:-9:7:a:0\n1000:NA:7.0:b:1\n1000:NA:7:c:0\n1000:-9:7.0:d:1\nragged\n";
    let flags = "--target 4 --skip 1 --rows 4 --separator : --decimal , --header no --missing -9 \
                 --text 2 --ignore 3";
    let ranking = rank_text(text, &flags.split(' ').collect::<Vec<_>>()).unwrap();
    let found = ranking.features.iter().map(|feature| (feature.column, feature.information > 0.0));
    assert_eq!(found.collect::<Vec<_>>(), [(2, true), (0, false), (1, false)]);
}

#[test]
#[ignore = "needs the public data sets"]
fn reference_data_gives_the_information_of_scikit_learn() {
    let reference = std::fs::read_to_string(data_file("reference.json")).unwrap();
    let reference: Value = serde_json::from_str(&reference).unwrap();
    for (name, target) in DATA_SETS {
        let arguments = [&data_file(name), "--target", target, "--permutations", "20"];
        let (ranking, expected) = (rank(&arguments, Device::cpu).unwrap(), &reference[name]);
        assert_eq!(ranking.rows, expected["rows"]);
        assert_eq!(ranking.features.len(), expected["mi"].as_object().unwrap().len());
        assert_eq!(ranking.features[0].column, expected["greedy_order"][0]);
        for feature in &ranking.features {
            let expected = expected["mi"][feature.column.to_string()].as_f64().unwrap();
            assert!((feature.information - expected).abs() < 1e-9, "{feature:?} in {name}");
        }
    }
}

fn assert_devices_agree(arguments: &[&str]) {
    let on_gpu = rank(arguments, || Device::cuda(0)).unwrap();
    assert_eq!(on_gpu.features, rank(arguments, Device::cpu).unwrap().features);
}

#[test]
#[ignore = "needs a GPU"]
fn cuda_gives_the_p_values_of_the_cpu() {
    assert_devices_agree(&["--seed", "5"]);
}

#[test]
#[ignore = "needs a GPU and the public data sets"]
fn cuda_gives_the_p_values_of_the_cpu_on_reference_data() {
    for (name, target) in DATA_SETS {
        assert_devices_agree(&[&data_file(name), "--target", target]);
    }
}
