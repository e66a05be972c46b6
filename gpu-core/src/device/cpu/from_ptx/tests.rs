use super::parse::parse;
use super::scan::Scanner;
use super::syntax::Operand;
use super::translate::translate;

const SAMPLE: &str = r#"
.version 8.0
.target sm_89, debug
.global .align 4 .b8 table[8] = {1, 0, 0, 0, 2};
.global .align 8 .u64 second = generic(table)+4;
.extern .shared .align 16 .b8 dynamic[];
.func (.param .b32 out) twice(.param .b32 in) { .reg .b32 x; ld.param.b32 x, [in]; shl.b32 x, x, 1; st.param.b32 [out+0], x; ret; }
.func unused() { wgmma.fence.sync.aligned; what is [this; }
.visible .entry k(.param .u64 .ptr .align 1 k_0) .maxntid 64, 2, 1 {
    .reg .pred %p<2>; .reg .b32 %r<9>; .reg .b64 %rd<3>; .shared .align 4 .b8 tile[64];
    .loc 1 7 3
    ld.param.u64 %rd1, [k_0]; mov.u32 %r1, %tid.x; mov.u32 %r2, tile;
again:
    .loc 2 40 1, function_name $L__info_string0, inlined_at 1 7 3
    ld.shared.u32 %r3, [%r2]; ld.shared.u32 %r4, [%r2+4]; shfl.sync.up.b32 %r5|%p1, %r3, 1, 0, -1;
    { .param .b32 a; .param .b32 b; st.param.b32 [a], %r1; call.uni (b), twice, (a); } // ;
    @!%p1 bra again;
list: .branchtargets again, end;
    brx.idx %r1, list;
end:
    mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%r1, %r2}, {%r3, %r4}, {%r5}, {%r6, %r7};
    st.global.v2.u32 [%rd1+-8], {%r1, %r2};
}
.file 1 "a.cu"
.section .debug_str { $L__info_string0: .b8 95, 0 }
"#;

#[test]
fn operands_may_be_expressions() {
    let text = "(0xf0 & 0xcc) | 0xaa, -1, 1 << 2 + 1, 017, -1.5e-3, 0f3F800000, a+-4;";
    let [lookup, all, eight, octal] = [0xea, u64::MAX, 8, 15].map(Operand::Integer);
    let rest = [
        Operand::Double(-1.5e-3),
        Operand::Single(0x3f80_0000),
        Operand::Name("a", "", -4i64 as u64),
    ];
    assert_eq!(
        Scanner::new(text).operands(";", false).unwrap(),
        [&[lookup, all, eight, octal][..], &rest].concat()
    );
}

#[test]
fn only_what_an_entry_needs_is_refused() {
    let module = parse(SAMPLE).unwrap();
    assert_eq!(module.sites.last().unwrap(), &[(2, 40), (1, 7)]);
    assert!(translate(&module, &["k"], false).unwrap().source.contains("KS_ENTRY(0, f2, 128)"));
    let refusal = translate(&module, &["unused"], false).err().unwrap();
    assert_eq!(refusal.what, "the instruction `wgmma.fence.sync.aligned`");
}

#[test]
fn mutated_modules_are_translated_or_refused() {
    let words = [
        ";",
        ",",
        "{",
        "}",
        "[",
        "]",
        "(",
        ")",
        "|",
        "-",
        "0",
        "64",
        "99999999999999999999",
        ".b8",
        ".pred",
        ".v4",
        "%r1",
        "é",
    ];
    let translated = std::cell::Cell::new(0);
    crate::compile::mutation::search(&[SAMPLE], &words, 6000, |bytes| {
        let text = String::from_utf8_lossy(bytes);
        let outcome = parse(&text).ok().and_then(|module| translate(&module, &["k"], true).ok());
        translated.set(translated.get() + usize::from(outcome.is_some()));
    });
    assert!(translated.get() > 100);
}

#[test]
fn deep_brackets_end() {
    for bracket in ["(", "[", "{", "-", "!", "a|"] {
        let text = format!(".entry k() {{ mov.b32 a, {}; }}", bracket.repeat(100_000));
        assert!(parse(&text).is_ok_and(|module| translate(&module, &["k"], false).is_err()));
    }
}
