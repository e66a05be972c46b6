//! The options with which the host's compiler builds a kernel.

/// How a kernel is built.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Build {
    Plain,
    /// As the plain one, with a call at each `volatile` access.
    Lockstep,
    Checked,
}

/// Options for any compiler, for GCC alone, and for clang alone.
type Options = [&'static str; 3];

/// On a GPU signed overflow wraps, pointers are cast freely, and nothing sets `errno`.
/// `unix` and `linux` are ordinary names. A large frame touches each of its pages in turn, so that it
/// cannot step over the stack's guard. GCC plants no trap for a division by zero, and where clang
/// finds a path undefined, it plants one and does not run on into other code.
const ALWAYS: Options = [
    "-fwrapv -fno-strict-aliasing -fno-math-errno -fno-trapping-math -fno-threadsafe-statics \
     -fsigned-char -fsanitize=return -U_FORTIFY_SOURCE -Uunix -Ulinux -Wno-narrowing -w \
     -fstack-clash-protection",
    "-fno-gnu-unique -fno-isolate-erroneous-paths-dereference",
    "-fno-sanitize-link-runtime -mllvm -trap-unreachable",
];

/// Below -O3, GCC leaves the short loops of `#pragma unroll` rolled, and their arrays in memory.
/// The two passes that are turned off only multiply the code of a kernel.
const OPTIMISED: Options = ["-O3 -ffp-contract=fast", "-fno-split-paths -fno-unswitch-loops", ""];

/// A call before each access to memory.
const INSTRUMENTED: Options = [
    "-fsanitize=thread",
    "--param=tsan-distinguish-volatile=1 --param=tsan-instrument-func-entry-exit=0",
    "-mllvm -tsan-distinguish-volatile -mllvm -tsan-instrument-read-before-write \
     -mllvm -tsan-instrument-func-entry-exit=0",
];

const LOCKSTEP: Options = [
    "-DKS_LOCKSTEP",
    "",
    "-mllvm -tsan-instrument-atomics=0 -mllvm -tsan-instrument-memintrinsics=0",
];

/// Nothing may move, merge or copy an access or a barrier, nor assume that an index is in bounds.
/// GCC inlines only from -Og on.
const CHECKED: Options = [
    "-DKERNELSMITH_CHECKED -fno-builtin-memcpy -fno-builtin-memmove -fno-builtin-memset \
     -fsanitize=integer-divide-by-zero",
    "-Og -fsanitize=bounds-strict -fno-thread-jumps -fno-tree-ch -fno-tree-sink \
     -fno-aggressive-loop-optimizations",
    "-O0 -fsanitize=array-bounds,alignment",
];

const INDICES: Options = [
    "-DKS_CHECKS_INDICES -fsanitize=vla-bound -fno-sanitize-recover=bounds,vla-bound",
    "-fsanitize=bounds-strict -fno-sanitize-recover=bounds-strict",
    "-fsanitize=array-bounds",
];

impl Build {
    pub fn options(self, checks_indices: bool, is_clang: bool) -> Vec<&'static str> {
        let groups: &[Options] = match self {
            Self::Plain => &[ALWAYS, OPTIMISED],
            Self::Lockstep => &[ALWAYS, OPTIMISED, INSTRUMENTED, LOCKSTEP],
            Self::Checked => &[ALWAYS, INSTRUMENTED, CHECKED],
        };
        let indices = (checks_indices && self != Self::Checked).then_some(&INDICES);
        let chosen = groups
            .iter()
            .chain(indices)
            .flat_map(|&[any, gcc, clang]| [any, if is_clang { clang } else { gcc }]);
        chosen.flat_map(str::split_whitespace).collect()
    }
}
