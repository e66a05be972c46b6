//! Every form of every instruction that works on one thread's values.

/// Expands each `(a|b|c)` of a pattern in turn.
pub fn expand(pattern: &str) -> Vec<String> {
    let Some((before, rest)) = pattern.split_once('(') else { return vec![pattern.into()] };
    let (choices, after) = rest.split_once(')').unwrap();
    choices.split('|').flat_map(|choice| expand(&format!("{before}{choice}{after}"))).collect()
}

/// Each line has a family, a pattern, the result and the sources. An operand's letter is its type:
/// `T` is the form's last type and `R` its first, `w` is twice as wide as `T`, `n` a small number, `p` a
/// predicate, and any other word a type or a constant. The families are compiled apart.
pub const FORMS: &str = "
integers (add|sub|min|max|div|rem|mul.lo|mul.hi).(s|u)(16|32|64) T T T
integers (add|sub).sat.s32 T T T
integers mul.wide.(s|u)(16|32) w T T
integers (mad.lo|mad.hi|sad).(s|u)(16|32|64) T T T T
integers mad.wide.(s|u)(16|32) w T T w
integers (mad|mad24).hi.sat.s32 T T T T
integers mul24.(lo|hi).(s|u)32 T T T
integers mad24.(lo|hi).(s|u)32 T T T T
integers (abs|neg).s(16|32|64) T T
integers (dp4a|dp2a.lo|dp2a.hi).(s|u)32.(s|u)32 u32 u32 u32 u32
bits (and|or|xor).(pred|b16|b32|b64) T T T
bits (not.pred|not.b16|not.b32|not.b64|cnot.b16|cnot.b32|cnot.b64|brev.b32|brev.b64) T T
bits (popc|clz).b(32|64) u32 T
bits bfind(|.shiftamt).(s|u)(32|64) u32 T
bits (shl.b|shr.b|shr.u|shr.s)(16|32|64) T T n
bits shf.(l|r).(clamp|wrap).b32 T T T n
bits szext.(clamp|wrap).(s|u)32 T T n
bits bmsk.(clamp|wrap).b32 T n n
bits bfe.(s|u)(32|64) T T n n
bits bfi.b(32|64) T T T n n
bits fns.b32 T T lane offset
bits prmt.b32(|.f4e|.b4e|.rc8|.ecl|.ecr|.rc16) T T T T
bits lop3.b32 T T T T 0x96
bits lop3.b32 T T T T 0xea
bits lop3.b32 T T T T 0x1b
floats (add|sub|mul|div).(rn|rz|rm|rp)(.f32|.ftz.f32|.f64) T T T
floats (add|sub|mul)(|.ftz).sat.f32 T T T
floats (fma|mad).(rn|rz|rm|rp)(.f32|.ftz.f32|.sat.f32|.f64) T T T T
floats (rcp|sqrt).(rn|rz|rm|rp)(.f32|.ftz.f32|.f64) T T
floats (abs|neg)(.f32|.ftz.f32|.f64) T T
floats (min|max)(|.ftz)(|.NaN)(|.xorsign.abs).f32 T T T
floats (min|max|copysign).f64 T T T
floats copysign.f32 T T T
floats testp.(finite|infinite|number|notanumber|normal|subnormal).f(32|64) p T
halves (add|sub|mul)(|.ftz)(|.sat).f16(|x2) T T T
halves fma.rn(|.ftz)(|.sat|.relu).f16(|x2) T T T T
halves fma.rn(|.relu).bf16(|x2) T T T T
halves (abs|neg)(.f16|.ftz.f16|.bf16)(|x2) T T
halves (min|max)(|.NaN)(|.xorsign.abs).(f16|bf16)(|x2) T T T
halves (min|max).ftz.f16(|x2) T T T
comparisons setp.(eq|ne|lt|le|gt|ge).(s16|s32|s64|u16|u32|u64) p T T
comparisons setp.(lo|ls|hi|hs).u32 p T T
comparisons setp.(eq|ne|lt|le|gt|ge|equ|neu|ltu|leu|gtu|geu|num|nan)(.f32|.ftz.f32|.f64|.f16) p T T
comparisons setp.(lt|equ).(and|or|xor).f32 p|p T T p
comparisons setp.(lt|neu)(|.ftz).f16x2 p|p T T
comparisons set.(lt|equ).(u32|s32|f32|f16).(f32|f64) R T T
comparisons set.ge.(and|xor).(u32|f32).(s32|u64) R T T p
comparisons set.(le|gtu)(.f16.f16|.u16.f16|.u32.f16|.f16x2.f16x2|.u32.f16x2) R T T
comparisons selp.(b16|u32|f32|s64|f64) T T T p
comparisons slct.(u16|f32|b64).(s32|f32) R R R T
comparisons slct.ftz.u32.f32 R R R T
to_integers cvt.(s|u)(8|16|32|64).(s|u)(8|16|32|64) R T
to_integers cvt.sat.(s8|u8|s16|u16).(s32|u32|s64|u64) R T
to_integers cvt.sat.(u32.s32|s32.u32|s32.s64|u32.s64|s32.u64|u32.u64|u64.s64|s64.u64|u64.s32) R T
to_integers cvt.(rni|rzi|rmi|rpi).(s|u)(8|16|32|64).(f16|f32|f64) R T
to_integers cvt.(rmi|rpi).ftz.s32.f32 R T
to_integers cvt.pack.sat.(s|u)16.s32 u32 T T
to_integers cvt.pack.sat.(s|u)(2|4|8).s32.b32 u32 s32 s32 u32
to_floats cvt.(rn|rz|rm|rp).(f16|f32|f64).(s8|u16|s32|u32|s64|u64) R T
to_floats cvt.(rn|rz|rm|rp)(.f16.f32|.f16.f64|.f32.f64|.ftz.f32.f64|.sat.f16.f32|.ftz.f16.f32) R T
to_floats cvt.(f32.f16|f64.f16|f64.f32|ftz.f64.f32|f32.bf16|sat.f32.f32|ftz.f32.f32|sat.f64.f64|sat.f32.f16) R T
to_floats cvt.(rni|rzi|rmi|rpi).(f16.f16|f32.f32|ftz.f32.f32|f64.f64) R T
to_floats cvt.(rn|rz)(|.relu)(|.satfinite).(f16|bf16).f32 R T
to_floats cvt.(rn|rz)(|.relu)(|.satfinite).(f16|bf16)x2.f32 R T T
to_floats cvt.rna(|.satfinite).tf32.f32 R T
to_floats cvt.rn.satfinite(|.relu).(e4m3|e5m2)x2.f32 R T T
to_floats cvt.rn.satfinite(|.relu).(e4m3|e5m2)x2.f16x2 R T
to_floats cvt.rn(|.relu).f16x2.(e4m3|e5m2)x2 R T
video (vadd|vsub|vavrg|vabsdiff|vmin|vmax)(2|4).(u32.u32.u32|s32.s32.s32)(|.sat|.add) u32 u32 u32 u32
video vset(2|4).(u32.u32|s32.s32).(eq|ne|lt|le|gt|ge)(|.add) u32 u32 u32 u32
video (vadd|vsub|vabsdiff|vmin|vmax).(u32.u32.u32|s32.s32.s32) u32 u32 u32
video (vabsdiff|vmin|vmax).(u32.u32.u32|s32.s32.s32).add u32 u32 u32 u32
video (vmin|vmax).(u32.u32.u32|s32.s32.s32).(min|max) u32 u32 u32 u32
video (vshl|vshr).u32.u32.u32.(clamp|wrap).add u32 u32 n u32
approximate (rcp|sqrt|rsqrt|lg2|ex2|sin|cos).approx(|.ftz).f32 T T
approximate tanh.approx.(f32|f16|f16x2) T T
approximate ex2.approx.f16(|x2) T T
approximate div.(approx|full)(|.ftz).f32 T T T
approximate (rcp.approx.ftz|rsqrt.approx|rsqrt.approx.ftz).f64 T T
";

/// Sequences that pass a carry or a packed value along. They read `a`, `b` and `c`, and write `d`.
pub const SEQUENCES: &str = "
add.cc.u32 x, a0, b0; addc.cc.u32 y, a1, b1; addc.u32 z, c0, 0; xor.b32 y, y, z; mov.b64 d, {x, y};
sub.cc.u32 x, a0, b0; subc.cc.u32 y, a1, b1; subc.u32 z, c0, 0; xor.b32 y, y, z; mov.b64 d, {x, y};
add.cc.u64 d, a, b; addc.u64 d, d, c;
sub.cc.s64 d, a, b; subc.s64 d, d, c;
mad.lo.cc.u32 x, a0, b0, c0; madc.hi.cc.u32 y, a0, b0, c1; madc.lo.u32 y, a1, b1, y; mov.b64 d, {x, y};
mad.hi.cc.s64 d, a, b, c; madc.hi.u64 d, a, c, d;
.reg .b16 h<4>; mov.b64 {h0, h1, h2, h3}, a; mov.b64 d, {h2, h0, h3, h1};
.reg .b8 q<4>; mov.b32 {q0, q1, q2, _}, a0; mov.b32 x, {q2, q2, q0, q1}; mov.b64 d, {x, 5};
.reg .pred p; setp.gt.s64 p, a, b; mov.b64 d, c; @!p bra skip; not.b64 d, d; skip:
and.b32 x, a0, 3; and.b32 y, b0, 7; add.u32 x, x, 0x00800000; sub.u32 y, 0x3f800000, y; mul.rn.ftz.f32 z, x, y; fma.rp.ftz.f32 x, x, y, 0f00000000; mov.b64 d, {x, z};
and.b32 x, a0, 0x30003; and.b32 y, b0, 0x70007; add.u32 x, x, 0x04000400; sub.u32 y, 0x3c003c00, y; mul.ftz.f16x2 z, x, y; mov.b64 d, {z, 0};
and.b32 x, a0, 1; all: .branchtargets one, two; mov.b64 d, b; brx.idx x, all; one: mov.b64 d, c; two:
";
