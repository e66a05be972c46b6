use proptest::prelude::*;

use super::*;

/// A snippet from the spelling of a literal, placed at line 43, column 9.
macro_rules! snippet {
    ($text:literal) => {
        Snippet {
            text: $text,
            literal: stringify!($text),
            file: "src/main.rs",
            line: 43,
            column: 9,
        }
    };
}

fn program(snippet: Snippet) -> Program {
    let mut program = Program { name: "saxpy".into(), ..Program::default() };
    program.push("__global__ void secret() {");
    program.push_snippet(&snippet);
    program.push("secret; }");
    program
}

fn position_of_bad(snippet: Snippet) -> (usize, usize) {
    let position = locate(&snippet, snippet.text.find("bad").unwrap());
    assert!(position.quote.chars().skip(position.caret).collect::<String>().starts_with("bad"));
    (position.line, position.column)
}

#[test]
fn maps_every_spelling_of_a_literal() {
    assert_eq!(position_of_bad(snippet!("bad")), (43, 10));
    assert_eq!(position_of_bad(snippet!(r##""\n" bad"##)), (43, 18));
    assert_eq!(position_of_bad(snippet!("\t\"\x41\u{e9}é\n bad")), (43, 28));
    let spelled = |literal, text| Snippet { literal, text, ..snippet!("") };
    assert_eq!(position_of_bad(spelled("\"a \\\n\n   bad\"", "a bad")), (45, 4));
    assert_eq!(position_of_bad(spelled("r\"\r\n a\r\n  bad\"", "\n a\n  bad")), (45, 3));
    assert_eq!(position_of_bad(spelled("concat!(\"a\", b)", "a\n bad")), (43, 9));
}

#[test]
fn three_compilers_give_one_report() {
    let logs = [
        "kernelsmith_snippet_0(1): warning #177-D: unused\n  z = bad;\n  ^\n\n\
         kernelsmith_snippet_0(1): error: unknown\n  z = bad;\n      ^\n\n1 error detected",
        "kernelsmith_snippet_0: In function 'void k()':\nkernelsmith_snippet_0:1:5: error: unknown",
        "<stdin>:3:19: error: unknown\nkernelsmith_snippet_0:1:5: note: in expansion of macro 'M'",
        "a.h: In instantiation of 'f':\nkernelsmith_snippet_0:1:5:   required from here\n\
         a.h:1:49: error: unknown",
        "C:\\a.h:1:2: error: unknown\n  secret\n  ^\n\
         kernelsmith_snippet_0:1:5: note: in instantiation of 'f' requested here",
    ];
    let expected = "saxpy: the CUDA C does not compile\n\n\
                    error: unknown\n  --> src/main.rs:43:14\n   |\n\
                    43 |         \"z = bad;\"\n   |              ^^^";
    for log in logs {
        assert_eq!(explain(&program(snippet!("z = bad;")), log).to_string(), expected, "{log}");
    }
}

#[test]
fn blames_the_nearest_snippet_for_generated_code() {
    let log = "kernelsmith_generated(5): error: expected a \";\"\n  secret; }\n  ^\n";
    let report = explain(&program(snippet!("z = x")), log).to_string();
    assert!(report.contains("src/main.rs:43:15") && !report.contains("secret"), "{report}");
}

#[test]
fn follows_instantiations_back_to_the_snippet() {
    let log = "kernelsmith_generated(1): error: no\n  secret\n  ^\n          detected during:\n\
               \x20           instantiation of \"f\" at line 1\n\
               \x20           instantiation of \"g\" at line 2 of kernelsmith_snippet_0\n";
    let report = explain(&program(snippet!("a;\n g();")), log).to_string();
    assert!(report.contains("src/main.rs:43:15") && !report.contains("secret"), "{report}");
}

#[test]
fn keeps_errors_that_have_no_place() {
    for log in ["ptxas fatal   : Unresolved extern function 'u'", "Unresolved, in a new format"] {
        assert!(explain(&program(snippet!("u();")), log).to_string().contains("Unresolved"));
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_log_gives_a_report(
        log in "((kernelsmith_(snippet_[01]|generated)|é)(\\([0-9]{1,21}\\)|(:[0-9]{1,2}){1,2})\
                : (error|note|warning): .{0,5}\n( {0,9}(\\^|é| at line [0-9])\n){0,3}){0,4}"
    ) {
        let error = explain(&program(snippet!("é\u{20ac}\n\n\t€ = \"x\";")), &log);
        prop_assert_eq!(error.kind(), crate::ErrorKind::Compile);
    }
}
