//! A call of a built-in that the CPU accepts for an element type must compile for a GPU too.

use kernelsmith::prelude::*;
use kernelsmith::{Module, Result};

use super::calls::expand;

const TYPES: &str = "{bool|int8_t|uint8_t|short|ushort|int|uint|long|int64_t|uint64_t|size_t|float|\
    double|ks::f16|ks::bf16|ks::complex<float>|ks::complex<double>}";

/// `x` is an element, and `p` points to one.
const CALLS: [&str; 12] = [
    "atomic{Add|Sub|Exch|And|Or|Xor|Min|Max|Inc|Dec}{|_block|_system}(p, x)",
    "atomicCAS{|_block|_system}(p, x, x)",
    "atomicAdd(p, 1)",
    "__ld{g|ca|cs|lu|cg|cv}(p)",
    "__st{wb|cs|cg|wt}(p, x)",
    "__shfl{|_up|_down|_xor}_sync(~0u, x, 1)",
    "{__match_any|__reduce_add|__reduce_min|__ballot}_sync(~0u, x)",
    "{abs|fabs|sqrt|rsqrt|exp|exp10|log|log1p|tanh|sinpi|erf|erfinv|normcdf|floor|lrint|j0}(x)",
    "{isnan|isinf|isfinite|signbit|__popc|__clz|__expf|__saturatef}(x)",
    "{min|max|fmin|pow|atan2|hypot|fmod|copysign|ldexp|__hadd}(x, {x|2|2.0f|2.0})",
    "{min|fmin|pow}({2|2.0f|2.0}, x)",
    "fma(x, x, {x|2|2.0})",
];

/// Those of the calls that the CPU accepts, with the type of `x`.
fn accepted() -> Result<Vec<(String, String)>> {
    let (types, calls) = (expand(TYPES), Vec::from_iter(CALLS.into_iter().flat_map(expand)));
    let mut source = String::new();
    for (at, call) in calls.iter().enumerate() {
        source += &format!(
            "template <class T> auto try_{at}(T* p, T x) -> decltype({call}, char());
             int try_{at}(...);\n"
        );
    }
    let pairs = || (0..calls.len()).flat_map(|at| types.iter().map(move |name| (at, name)));
    let sizes = pairs().map(|(at, name)| format!("sizeof(try_{at}(({name}*)0, *({name}*)0)),\n"));
    source += &format!(
        "const char SIZES[] = {{{}}};
         __global__ void tell(char* sizes) {{ memcpy(sizes, SIZES, sizeof SIZES); }}",
        sizes.collect::<String>()
    );
    let mut sizes = Array::<i8>::zeros(&Device::cpu()?, pairs().count())?;
    // SAFETY: there is room for each size.
    unsafe { Module::new(&source).launch("tell", Launch::new(1, 1), (&mut sizes,)) }?;
    let accepted = pairs().zip(sizes.to_vec()?).filter(|(_, size)| *size == 1);
    Ok(accepted.map(|((at, name), _)| (calls[at].clone(), name.clone())).collect())
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_accepts_the_overloads_of_the_cpu() -> Result<()> {
    let accepted = accepted()?;
    assert!(accepted.contains(&("atomicAdd(p, x)".into(), "int64_t".into())));
    assert!(!accepted.contains(&("atomicOr(p, x)".into(), "float".into())));
    // A GPU has no such instruction, and docs/cpu.md says so.
    let is_absent = |call: &str, name: &str| {
        call.contains("_system") && (name == "ushort" || name.starts_with("ks::"))
            || call.starts_with("__match") && name.contains("complex")
    };
    let lines = accepted
        .iter()
        .filter(|(call, name)| !is_absent(call, name))
        .map(|(call, name)| format!("{{ {name} *p = ({name}*)memory, x = *p; {call}; }}\n"));
    let source = format!("__global__ void all(void* memory) {{\n{}}}", lines.collect::<String>());
    Module::new(&source).kernel("all").compile_for("sm_90").map(drop)
}
