use super::*;
use crate::ErrorKind;
use crate::compile::Snippet;

fn program(text: &'static str) -> Program {
    let mut program = Program { name: "k".into(), entry: "k".into(), ..Program::default() };
    program.push_snippet(&Snippet { text, literal: text, file: "k.cu", line: 1, column: 1 });
    program
}

fn ptx(text: &'static str) -> String {
    String::from_utf8(compile(&program(text), "compute_80").unwrap().image).unwrap()
}

#[test]
fn refuses_a_malformed_architecture() {
    for name in ["", "90", "sm90", "sm_", "sm_9", "sm_9x", "gfx_90"] {
        assert_eq!(compile(&program(""), name).unwrap_err().kind(), ErrorKind::Argument);
    }
}

#[test]
fn passes_over_a_library_that_is_too_new_for_the_driver() {
    let target = Target::parse("sm_90a").unwrap();
    assert!(
        target.fit(13, &[90], 12).is_err_and(|reason| reason.contains("driver is for CUDA 12"))
    );
    assert!(target.fit(12, &[90], 13).is_ok_and(|fitted| !fitted.is_ptx && fitted.suffix == "a"));
}

#[test]
fn an_unknown_card_gets_the_ptx_of_the_nearest_older_one() {
    const KNOWN_TO_12_8: [u32; 17] =
        [50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 89, 90, 100, 101, 120];
    for (card, nearest) in [("sm_103", 100), ("sm_110", 100), ("sm_121", 120), ("sm_88", 86)] {
        let fitted = Target::parse(card).unwrap().fit(12, &KNOWN_TO_12_8, 13).unwrap();
        assert_eq!((fitted.is_ptx, fitted.number), (true, nearest), "{card}");
    }
    assert!(Target::parse("sm_70").unwrap().fit(13, &[75, 80], 13).is_err());
}

#[test]
#[ignore = "needs NVRTC"]
fn lowers_the_name_of_every_entry() {
    let mut program =
        program("template <int N> __global__ void k() {} extern \"C\" __global__ void c() {}");
    (program.entry, program.siblings) = ("k<2>".into(), vec!["c".into(), "k<3>".into()]);
    let cubin = compile(&program, "sm_90").unwrap();
    assert!(cubin.image.starts_with(b"\x7fELF"));
    assert_eq!(&*cubin.entry, c"_Z1kILi2EEvv");
    assert_eq!(cubin.siblings, [c"c".to_owned(), c"_Z1kILi3EEvv".to_owned()]);
}

#[test]
#[ignore = "needs NVRTC"]
fn gives_ptx_to_a_newer_card_and_refuses_an_older_one() {
    let program = program("__global__ void k(float* x) { *x *= 0.5f; }");
    let text = String::from_utf8(compile(&program, "sm_990").unwrap().image).unwrap();
    assert!(text.contains("mul.f32") && !text.contains("ftz") && text.ends_with('\0'));
    let error = compile(&program, "sm_20").unwrap_err();
    assert!(error.to_string().contains("does not know sm_20"), "{error}");
}

#[test]
#[ignore = "needs NVRTC"]
fn knows_common_names_with_no_include() {
    let text = ptx(r"
        struct S { char a; double b; };
        static_assert(offsetof(S, b) == 8 && sizeof(uint64_t) == 8 && INT_MAX == ~0u >> 1);
        static_assert(LONG_MAX == ~0ul >> 1);
        constexpr float top = INFINITY, nothing = NAN;
        float twice(float x) { return 2 * x; }
        __global__ void k(float* x) { x[0] = top; x[1] = FLT_MAX; x[2] = twice(M_PI); x[3] = nothing; }");
    for value in [f32::INFINITY, f32::MAX, std::f32::consts::TAU, f32::NAN] {
        assert!(text.contains(&value.to_bits().to_string()), "no {value} in {text}");
    }
}

#[test]
#[ignore = "needs NVRTC"]
fn retries_for_textures_and_for_a_users_own_integers() {
    let texture = "__global__ void k(cudaTextureObject_t t, float* x) { *x = tex1D<float>(t, 0); }";
    assert!(ptx(texture).contains("tex.1d"));
    assert!(
        ptx("typedef unsigned long uint64_t; __global__ void k(uint64_t*) {}").contains("_Z1kPm")
    );
}

#[test]
#[ignore = "needs NVRTC"]
fn supplies_the_headers_of_c() {
    let text = ptx(r#"
        #include <assert.h>
        #include <cmath>
        #include <cstdint>
        #include <cuda_runtime.h>
        #include <float.h>
        #include <limits.h>
        #include <math.h>
        #include <stddef.h>
        #include <stdint.h>
        #include <stdio.h>
        #include <stdlib.h>
        #include <string.h>
        __global__ void k(float* x, std::uint8_t* n, char* s) { *x = std::sqrt(*x); *n = strlen(s); }"#);
    assert!(text.contains("sqrt.rn.f32"));
}

#[test]
#[ignore = "needs NVRTC and the toolkit's headers"]
fn finds_the_toolkits_headers() {
    let text = ptx(r"
        #include <cmath>
        #include <cooperative_groups.h>
        #include <cub/block/block_reduce.cuh>
        #include <cuda_bf16.h>
        #include <cuda_fp16.h>
        #include <limits>
        #include <mma.h>
        #include <type_traits>
        static_assert(std::is_same_v<std::int64_t, int64_t> && std::numeric_limits<int>::max() == INT_MAX);
        __global__ void k(__half* x) { x[0] = __hadd(x[1], __half(std::sqrt(INFINITY))); }");
    assert!(text.contains("add.f16"));
}

#[test]
#[ignore = "needs NVRTC and the toolkit's headers"]
fn takes_the_one_header_for_all_of_cub() {
    let text = ptx(r"
        #include <cub/cub.cuh>
        __global__ void k(int* x) {
            __shared__ cub::BlockReduce<int, 64>::TempStorage storage;
            x[0] = cub::BlockReduce<int, 64>(storage).Sum(x[threadIdx.x]);
        }");
    assert!(text.contains("bar.sync"));
}

#[test]
#[ignore = "needs NVRTC and the toolkit's headers"]
fn names_the_toolkits_header_in_which_an_error_lies() {
    let program = program("struct __half {};\n#include <cuda_fp16.h>\n__global__ void k() {}");
    let error = compile(&program, "sm_90").unwrap_err().to_string();
    assert!(error.lines().any(|it| it.contains("--> ") && it.contains("cuda_fp16")), "{error}");
}

#[test]
fn steps_aside_for_an_older_toolkits_own_headers() {
    let mut source = "#include <cmath>\n# include \"limits\" // é\n#include <math.h>\n".to_owned();
    let mut supplied = headers::in_memory();
    headers::rename_apart(&mut source, &mut supplied);
    let expected =
        "#include <kernelsmith_cmath>\n# include \"kernelsmith_limits\" // é\n#include <math.h>\n";
    assert_eq!(source, expected);
    let has = |wanted| supplied.iter().any(|(name, _)| name == wanted);
    assert!(has("kernelsmith_cmath") && has("math.h") && !has("climits"));
}

#[test]
fn says_what_to_install_for_a_missing_header() {
    let toolkit = Toolkit { folders: Vec::new(), identity: String::new() };
    let log = |name| format!("k(1): catastrophic error: cannot open source file \"{name}\"");
    assert!(toolkit.advice(&log("cuda_fp16.h"), 12).unwrap().contains("nvidia-cuda-runtime-cu12"));
    assert_eq!(toolkit.advice(&log("mine.h"), 12), None);
}

#[test]
#[ignore = "needs NVRTC"]
fn reports_an_error_at_its_column() {
    let error = compile(&program("__global__ void k() {\n\t/* é */ bad;\n}"), "sm_90").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Compile);
    assert!(error.to_string().contains("--> k.cu:2:10"), "{error}");
}
