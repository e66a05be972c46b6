//! The cases of the instructions that touch memory, or that threads do together.

use super::Case;
use super::forms::expand;
use super::scalars::inputs;
use super::values::{SPECIAL, bits, operand};
use crate::draws::Draws;

const TRIALS: usize = 768;

/// Each block has the thread's number in `id`, and the shared address of 64 bytes of its own in `mine`.
const SET_UP: &str = ".reg .b32 id, base, mine; .reg .pred p, q; mov.u32 id, %tid.x; cvta.to.shared.u64 d, cells; \
    cvt.u32.u64 base, d; mad.lo.u32 mine, id, 64, base; and.b32 x, a0, 3; setp.ne.u32 p, x, 0; mov.b32 x, 0; mov.b32 y, 0; mov.b32 z, 0;";
const PACK: &str = "mov.b64 d, {x, y};";

const MEMORY: &str = "
st.global.v2.u64 [own], {a, b}; ld.global(|.cg|.cs|.lu|.cv|.ca|.L1::no_allocate|.L2::128B).(s8|u16|s32|u64) d, [own+8];
st(|.volatile|.relaxed.gpu|.release.cta).u64 [own], a; ld(|.volatile|.relaxed.sys|.acquire.gpu).s16 d, [own+2];
st.global.u64 [own], a; st.global(|.wb|.cg|.cs|.wt).(u8|u16|u32) [own+4], b; ld.u64 d, [own];
ld.global.nc.v2.u32 {x, y}, [row+8]; ldu.global.u32 z, [row]; xor.b32 x, x, z; PACK
st.shared.v4.b32 [mine], {a0, b1, c0, a1}; ld.shared.v4.(s8|u16|b32) {z, x, _, y}, [mine]; PACK
st.shared.v4.(u8|u16) [mine], {a0, b1, c0, a1}; ld.shared.v2.s16 {x, y}, [mine]; PACK
.local .align 8 .b8 own_bytes[16]; st.local.v2.u32 [own_bytes+8], {a0, b0}; cvta.local.u64 d, own_bytes; ld.u64 d, [d+8];
isspacep.(global|shared|local|const) p, own; isspacep.shared q, cells; selp.u32 x, 1, 0, p; selp.u32 y, 1, 0, q; PACK
createpolicy.fractional.L2::evict_last.b64 b; prefetch.global.L2 [own]; st.global.L2::cache_hint.u64 [own], a, b; (membar.gl|fence.sc.cta|fence.acq_rel.sys); ld.u64 d, [own];
cp.async.(ca.shared.global [mine], [row], 4, 4|ca.shared.global [mine], [row], 8, 5|cg.shared.global [mine], [row], 16, 3|cg.shared.global [mine], [row], 16, p); cp.async.commit_group; cp.async.wait_group 0; ld.shared.u32 x, [mine]; PACK
cp.async.cg.shared.global.L2::128B [mine], [row], 16; cp.async.wait_all; ld.shared.u64 d, [mine+8];
";

const ATOMICS: &str = "(add|min|max).(u32|s32|u64) (min|max).s64 (and|or|xor|exch).(b32|b64) (inc|dec).u32 cas.(b16|b32|b64) add.(f32|f64) add.noftz.f16(|x2)";

const TOGETHER: &str = "
shfl.sync.(up|down|bfly|idx).b32 x|q, a0, b0, (31|0|0x1807|0x1800|0x101f), -1; selp.u32 y, 1, 0, q; PACK
vote.sync.(all|any|uni).pred q, (p|!p), -1; selp.u32 x, 1, 0, q; vote.sync.ballot.b32 y, p, -1; PACK
setp.lt.u32 p, id, 40; vote.sync.(all|any|uni).pred q, p, -1; selp.u32 x, 1, 0, q; PACK
and.b64 a, a, 0x300000003; and.b32 a0, a0, 3; match.any.sync.b32 x, a0, -1; match.any.sync.b64 y, a, -1; PACK
shr.u32 z, id, (4|5); match.all.sync.b32 x|q, z, -1; selp.u32 y, 1, 0, q; PACK
redux.sync.(add.s32|min.s32|max.s32|min.u32|max.u32|and.b32|or.b32|xor.b32) x, a0, -1; activemask.b32 y; PACK
mov.u32 x, %(laneid|lanemask_eq|lanemask_lt|lanemask_le|lanemask_gt|lanemask_ge|ntid.x|ctaid.x|nctaid.x|tid.y|dynamic_smem_size); mov.u32 y, WARP_SZ; PACK
(bar|barrier).red.popc.u32 x, 0, p; bar.red.(and|or).pred q, 1, 64, p; selp.u32 y, 1, 0, q; nanosleep.u32 1; PACK
st.shared.u64 [mine], a; (bar.sync 0|barrier.sync 0|bar.sync 3, 64|bar.warp.sync -1); xor.b32 z, mine, 64; ld.shared.u64 d, [z];
setp.lt.u32 q, id, 32; @q st.shared.u64 [mine], a; @q bar.arrive 2, 64; @!q bar.sync 2, 64; mov.b64 d, 0; @!q ld.shared.u64 d, [mine+-2048];
INIT st.shared.u64 [mine+8], a; mbarrier.(arrive|arrive_drop).shared.b64 b, [base]; WAIT mbarrier.test_wait.shared.b64 q, [base], b; NEXT
INIT st.shared.u64 [mine+8], a; mbarrier.arrive.shared.b64 _, [base]; WAIT mbarrier.test_wait.parity.shared.b64 q, [base], 0; NEXT
INIT cp.async.ca.shared.global [mine+8], [row], 8; cp.async.mbarrier.arrive.noinc.shared.b64 [base]; WAIT mbarrier.test_wait.parity.shared.b64 q, [base], 0; NEXT
INIT cp.async.ca.shared.global [mine+8], [row], 8; cp.async.mbarrier.arrive.shared.b64 [base]; mbarrier.arrive.shared.b64 b, [base]; WAIT mbarrier.test_wait.shared.b64 q, [base], b; NEXT
mbarrier.init.shared.b64 [mine], 9; mbarrier.arrive.noComplete.shared.b64 b, [mine], 2; mbarrier.arrive.noComplete.shared.b64 b, [mine], 3; mbarrier.pending_count.b64 x, b; mbarrier.inval.shared.b64 [mine]; PACK
st.shared.v2.u64 [mine], {a, b}; bar.sync 0; ldmatrix.sync.aligned.m8n8(|.trans).shared.b16.(x1 {x}|x2 {x, y}|x4 {z, c0, x, y}), [mine]; PACK
movmatrix.sync.aligned.m8n8.trans.b16 x, a0; PACK
stmatrix.sync.aligned.m8n8(|.trans).x4.shared.b16 [mine], {a0, a1, b0, b1}; bar.sync 0; ld.shared.v2.u64 {a, b}, [mine]; mad.lo.u64 d, a, 3, b;
";

/// Each has its shape, the types of the sum and the factors, and any last modifiers.
const PRODUCTS: &str = "m16n8k(8|16):(f16|f32):f16:f16: m16n8k(8|16):f32:bf16:bf16: m16n8k(4|8):f32:tf32:tf32: m8n8k4:f64:f64:f64: \
    m16n8k32:f32:(e4m3|e5m2):(e4m3|e5m2): (m8n8k16|m16n8k16|m16n8k32):s32:(s8:u8|u8:s8):(|.satfinite) \
    (m8n8k32|m16n8k32|m16n8k64):s32:(s4:u4|s4:s4): (m8n8k128|m16n8k128|m16n8k256):s32:b1:b1:.(xor|and).popc";

const FRAGMENTS: &str = "(m16n16k16|m32n8k16|m8n32k16):(f16:f16|f32:f16|f32:bf16|s32:s8|s32:u8):(row.col|col.row) \
    m16n16k8:f32:tf32:(row.row|col.col) m8n8k4:f64:f64:(row.col|col.row) m8n8k32:s32:(s4|u4):row.col m8n8k128:s32:b1:row.col";

pub fn cases(family: &str) -> Vec<Case> {
    let listed = |patterns: &str| -> Vec<_> {
        let codes =
            patterns.trim().lines().flat_map(|pattern| expand(&pattern.replace("x|q", "BOTH")));
        codes
            .map(|code| {
                case(
                    &code.replace("BOTH", "x|q"),
                    &code.replace("BOTH", "x|q"),
                    inputs(&[], TRIALS),
                    "u64",
                )
            })
            .collect()
    };
    let each = |patterns: &str, make: fn(&str) -> Case| {
        patterns.split_whitespace().flat_map(expand).map(|it| make(&it)).collect::<Vec<_>>()
    };
    match family {
        "memory" => {
            let atomics = ["global.", "shared.", "acq_rel.cta."].map(|place| {
                ATOMICS.split(' ').map(|it| format!("{place}{it} ")).collect::<String>()
            });
            listed(MEMORY).into_iter().chain(each(&atomics.concat(), atomic)).collect()
        }
        "together" => listed(TOGETHER),
        "products" => each(PRODUCTS, product),
        _ => each(FRAGMENTS, fragments),
    }
}

fn case(name: &str, code: &str, inputs: Vec<[u64; 3]>, result: &str) -> Case {
    let code = code
        .replace("PACK", PACK)
        .replace(
            "INIT",
            "setp.eq.u32 q, id, 0; @q mbarrier.init.shared.b64 [base], 64; bar.sync 0;",
        )
        .replace("WAIT", "again:")
        .replace(
            "NEXT",
            "@!q bra again; xor.b32 z, id, 33; mad.lo.u32 z, z, 64, base; ld.shared.u64 d, [z+8];",
        );
    Case {
        name: name.into(),
        code: format!("{SET_UP} {code}"),
        inputs,
        result: result.into(),
        tolerance: None,
    }
}

/// What an atomic leaves in memory, if it returned what was there. Where there is a `red`, that follows.
fn atomic(form: &str) -> Case {
    let kind = form.rsplit('.').next().unwrap();
    let (size, at) = (bits(kind), if form.starts_with("shared") { "[mine]" } else { "[own]" });
    let space = if form.starts_with("shared") { ".shared" } else { "" };
    let sources = if form.contains("cas") { "v1, v2" } else { "v1" };
    let has_red = !["cas", "exch", "acq_rel"].iter().any(|word| form.contains(word));
    let again = if has_red { format!("red.{form} {at}, v2;") } else { String::new() };
    // The operands pass through memory: for a shared f16x2, CUDA 13's assembler takes the wrong half
    // of one that was narrowed in a register.
    let code = format!(
        ".reg .b{size} v<4>; cvt.u{size}.u64 v0, a; st.v2.u64 [own+16], {{b, c}}; \
         ld.volatile.b{size} v1, [own+16]; ld.volatile.b{size} v2, [own+24]; st{space}.b{size} {at}, v0; \
         atom.{form} v3, {at}, {sources}; {again} setp.ne.b{size} q, v0, v3; ld{space}.u{size} d, {at}; @q mov.b64 d, 77;"
    );
    case(&format!("atom.{form}"), &code, inputs(&[kind; 3], TRIALS), kind)
}

fn sizes(shape: &str) -> [u32; 3] {
    let sizes: Vec<_> =
        shape.split(['m', 'n', 'k']).skip(1).map(|size| size.parse().unwrap()).collect();
    sizes.try_into().unwrap()
}

/// Words that are full of each type. The first warps have special values among theirs.
fn packed(kinds: [&str; 3]) -> Vec<[u64; 3]> {
    let mut draws = Draws(2);
    let mut word = |kind: &str, thread: usize| {
        (0..64).step_by(bits(kind) as usize).fold(0, |word, shift| {
            let (rare, choice) = (draws.bits() as usize % 64, draws.bits() as usize);
            let number = match thread / 128 {
                0 if rare == 0 => choice % SPECIAL,
                1 => SPECIAL + choice % 4,
                2 => SPECIAL + 3,
                _ => SPECIAL + 1,
            };
            word | if kind.contains(['f', 'e']) {
                operand(kind, number, &mut draws)
            } else {
                draws.bits() >> (64 - bits(kind))
            } << shift
        })
    };
    (0..TRIALS).map(|thread| kinds.map(|kind| word(kind, thread))).collect()
}

fn registers(name: &str, count: u32) -> String {
    format!("{{{}}}", (0..count).map(|at| format!("{name}{at}")).collect::<Vec<_>>().join(", "))
}

/// The lane gives two of its sums, by turns.
fn product(form: &str) -> Case {
    let [shape, sum, first, second, rest] = form.split(':').collect::<Vec<_>>()[..] else {
        panic!("{form}")
    };
    let [m, n, k] = sizes(shape);
    let (early, late) = if rest.contains("popc") { ("", rest) } else { (rest, "") };
    let opcode =
        format!("mma.sync.aligned.{shape}.row.col{early}.{sum}.{first}.{second}.{sum}{late}");
    if sum == "f64" {
        let code = format!("{opcode} {{a, b}}, {{a}}, {{b}}, {{c, a}}; selp.b64 d, a, b, p;");
        return case(&opcode, &code, packed([first, second, sum]), sum);
    }
    let list = |names: [&str; 4], elements: u32, kind| {
        format!("{{{}}}", names[..(elements * bits(kind) / 1024) as usize].join(", "))
    };
    let [d, c] =
        [["x", "y", "z", "c1"], ["c0", "c1", "c1", "c0"]].map(|names| list(names, m * n, sum));
    let (a, b) =
        (list(["a0", "a1", "a2", "a3"], m * k, first), list(["b0", "b1", "", ""], n * k, second));
    let choose =
        if m * n * bits(sum) == 4096 { "selp.b32 x, x, z, p; selp.b32 y, y, c1, p;" } else { "" };
    let code = format!(
        ".reg .b32 a2, a3; shfl.sync.bfly.b32 a2, a0, 5, 31, -1; shfl.sync.bfly.b32 a3, a1, 9, 31, -1; \
         {opcode} {d}, {a}, {b}, {c}; {choose} and.b32 z, b0, 16; setp.eq.u32 q, z, 0; selp.b32 x, x, y, q; cvt.u64.u32 d, x;"
    );
    case(&opcode, &code, packed([first, second, sum]), if sum == "f16" { "f16x2" } else { sum })
}

/// Each warp multiplies matrices in shared memory, and the lane gives one word of the product.
fn fragments(form: &str) -> Case {
    let [shape, sum, kind, layouts] = form.split(':').collect::<Vec<_>>()[..] else {
        panic!("{form}")
    };
    let ([m, n, k], (of_a, of_b)) = (sizes(shape), layouts.split_once('.').unwrap());
    let size = if sum == "f64" { 64 } else { 32 };
    let count = |elements: u32, kind: &str| elements * bits(kind) / 32 / size;
    let factor =
        |name, elements| registers(name, if kind == "f16" { 8 } else { count(elements, kind) });
    let (a, b, c) = (factor("i", m * k), factor("j", n * k), registers("s", count(m * n, sum)));
    let types =
        if kind == "f16" { format!("{sum}.{sum}") } else { format!("{sum}.{kind}.{kind}.{sum}") };
    let rule = if kind == "b1" { ".xor.popc" } else { "" };
    let fill = |from: &str, at: u32| {
        (0..4).map(|part| format!("st.shared.u64 [z+{}], {from}; shfl.sync.bfly.b32 x, {from}0, {}, 31, -1; mov.b64 {from}, {{{from}1, x}}; ", at + 256 * part, 3 + 7 * part)).collect::<String>()
    };
    let fill = |from: &str, at: u32| {
        if size == 64 {
            format!("st.shared.v2.u64 [y+{at}], {{{from}, {from}}};")
        } else {
            fill(from, at)
        }
    };
    let code = format!(
        ".reg .b{size} i<8>, j<8>, s<8>; shr.u32 x, id, 5; mad.lo.u32 base, x, 4096, base; and.b32 id, id, 31; \
         mad.lo.u32 z, id, 8, base; mad.lo.u32 y, id, 16, base; {} {} {} bar.sync 0; \
         wmma.load.a.sync.aligned.{of_a}.{shape}.shared.{kind} {a}, [base]; \
         wmma.load.b.sync.aligned.{of_b}.{shape}.shared.{kind} {b}, [base+1024]; \
         wmma.load.c.sync.aligned.{of_b}.{shape}.shared.{sum} {c}, [base+2048]; \
         wmma.mma{rule}.sync.aligned.{layouts}.{shape}.{types} {c}, {a}, {b}, {c}; \
         wmma.store.d.sync.aligned.row.{shape}.shared.{sum} [base+3072], {c}, {n}; bar.sync 0; \
         and.b32 x, b0, {}; mad.lo.u32 x, x, 32, id; mad.lo.u32 x, x, {}, base; ld.shared.u{size} d, [x+3072];",
        fill("a", 0),
        fill("b", 1024),
        fill("c", 2048),
        count(m * n, sum) - 1,
        size / 8
    );
    case(
        &format!("wmma {form}"),
        &code,
        packed([kind, kind, sum]),
        if sum == "f16" { "f16x2" } else { sum },
    )
}
