//! Mutated sources and logs pass through all that reads them, with no panic.

use super::mutation::search;
use super::tokens::tokens;
use super::{EmbeddedHeader, Program, Snippet, diagnostics};

const SOURCES: [&str; 5] = [
    "#pragma once\n#if A\n#include \"a.h\"\n#elif B // c\n#include <b.h>\n#else\n#endif\nint x;",
    "#ifndef G\n#define G \\\n 1'0\n#include <cuda_fp16.h>\n#include <cub/cub.cuh>\n#endif /* G */",
    "extern __shared__ __align__(16) float all[], more[];\ntemplate <class T, int N = (1 > 2)>\n\
     __global__ void k(volatile T* x) { extern __shared__ T s[]; ks::Pack<T, 2> a[2][N], b[] = {{1}};\n\
     asm volatile(\"mov %0;\" : \"=r\"(x)); if (x) { char c[3] = R\"d(\")d\"; } }",
    "#include <vector>\nnamespace n { __constant__ float t[2] = {1, 2}, *u; struct S : B { int m; }; }\n\
     extern \"C\" { static __device__ int count; }\ntypedef int (*F)(int);\n\
     int main() { k<<<1, '}'>>>(); }",
    "#define S(T) extern __shared__ T s[]\n[[a]] __device__ auto f() -> int { using X = int[2]; }",
];

const WORDS: &str = "( ) [ ] { } < > <<< ; , = : :: * # \" ' \\ \\\n /* */ // R\" extern __shared__ \
    __device__ asm namespace struct template operator \n#if \n#else \n#endif \n#include \n#line";

/// Gives `check` mutants of CUDA C.
pub(crate) fn sources(check: impl Fn(&str)) {
    let words: Vec<_> = WORDS.split(' ').collect();
    search(&SOURCES, &words, 4000, |bytes| check(&String::from_utf8_lossy(bytes)));
}

const fn file(file: &'static str, text: &'static str) -> Snippet {
    Snippet { text, literal: text, file, line: 1, column: 1 }
}

#[test]
fn tokens_are_ordered_parts_of_the_source() {
    sources(|source| {
        tokens(source).fold(0, |end, token| {
            assert!(token.start >= end && &source[token.start..token.end()] == token.text);
            token.end()
        });
    });
}

#[test]
fn headers_that_include_each_other_come_to_an_end() {
    static HEADERS: [EmbeddedHeader; 3] = [
        EmbeddedHeader { includer: "k.cu", name: "a.h", content: file("a.h", "#include \"b.h\"") },
        EmbeddedHeader {
            includer: "k.cu",
            name: "b.h",
            content: file("b.h", "#pragma once\nint b;"),
        },
        EmbeddedHeader { includer: "a.h", name: "b.h", content: file("a.h", "#include \"b.h\"") },
    ];
    sources(|source| {
        let mut program = Program { headers: &HEADERS, ..Program::default() };
        program.push_snippet(&Snippet::whole_file("k.cu", source));
        assert!(program.source.len() < 1000 + 100 * source.len());
    });
}

#[test]
fn logs_give_short_reports() {
    let logs = [
        "kernelsmith_snippet_0(1): warning #177-D: unused\n  z = bad;\n  ^\n\n\
         kernelsmith_snippet_0(3): error: unknown\n  \t€ = \"x\";\n      ^\n\n1 error detected",
        "kernelsmith_generated(1): error: no\n  secret\n  ^\n          detected during:\n\
         \x20           instantiation of \"g\" at line 2 of kernelsmith_snippet_1\n",
        "a.h: In instantiation of 'f':\nkernelsmith_snippet_0:1:5:   required from here\n\
         a.h:1:49: error: unknown\n    1 | z = bad;\n      |     ^~~",
        "kernelsmith_generated:6:19: fatal error: x\nkernelsmith_snippet_1:2:2: note: in expansion",
        "ptxas fatal   : Unresolved extern function 'u'\nld: undefined reference to `u()'",
    ];
    let words = [":", "(", ")", "^", " ", "\n", "\t", "1", "2", "3", "9", ": error: ", ": note: "];
    let mut program = Program::default();
    program.push("__global__ void secret() {");
    program.push_snippet(&Snippet {
        literal: r#""é\u{20ac}\n\n\t€ = \"x\";""#,
        ..file("main.rs", "é€\n\n\t€ = \"x\";")
    });
    program.push_snippet(&file("a.h", "a;\r\n é();\n"));
    search(&logs, &words, 8000, |log| {
        let report = diagnostics::explain(&program, &String::from_utf8_lossy(log));
        assert_eq!(report.kind(), crate::ErrorKind::Compile);
        assert!(report.to_string().len() < 1000 + 20 * log.len());
    });
}
