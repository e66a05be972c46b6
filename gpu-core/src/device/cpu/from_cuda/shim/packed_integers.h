// CUDA's intrinsics that treat a word as two halves or four bytes.

namespace ks_cpu {

// `combine` sees each pair of parts as `int`, and its result is cut to a part.
template <class Part, class Combine>
KS_INLINE unsigned for_parts(unsigned a, unsigned b, Combine combine) {
    constexpr int BITS = 8 * sizeof(Part);
    unsigned result = 0;
    for (int at = 0; at < 32; at += BITS)
        result |= (combine(Part(a >> at), Part(b >> at)) & ((1u << BITS) - 1)) << at;
    return result;
}

template <class Part> KS_INLINE int clamp_to(int x) {
    constexpr int SPAN = 1 << 8 * sizeof(Part), LOWEST = Part(-1) < 0 ? -SPAN / 2 : 0;
    return min(max(x, LOWEST), LOWEST + SPAN - 1);
}

}  // namespace ks_cpu

#define KS_PARTS(name, Part, ...)                                                              \
    template <class = void> unsigned name(unsigned left, unsigned right = 0) {                 \
        return ks_cpu::for_parts<Part>(left, right, [](int a, int b) { return __VA_ARGS__; }); \
    }
#define KS_COMPARE(name, Part, symbol)          \
    KS_PARTS(__vcmp##name, Part, -(a symbol b)) \
    KS_PARTS(__vset##name, Part, a symbol b)
#define KS_OF_SIGN(sign, saturating, Part)                                                     \
    KS_PARTS(__vadd##saturating, Part, ks_cpu::clamp_to<Part>(a + b))                          \
    KS_PARTS(__vsub##saturating, Part, ks_cpu::clamp_to<Part>(a - b))                          \
    KS_PARTS(__vmin##sign, Part, min(a, b))                                                    \
    KS_PARTS(__vmax##sign, Part, max(a, b))                                                    \
    KS_PARTS(__vabsdiff##sign, Part, abs(a - b))                                               \
    KS_PARTS(__vavg##sign, Part, (a + b + (a + b >= 0)) >> 1)                                  \
    KS_COMPARE(lt##sign, Part, <)                                                              \
    KS_COMPARE(le##sign, Part, <=)                                                             \
    KS_COMPARE(gt##sign, Part, >)                                                              \
    KS_COMPARE(ge##sign, Part, >=)                                                             \
    template <class = void> unsigned __vsad##sign(unsigned left, unsigned right) {             \
        unsigned sum = 0;                                                                      \
        ks_cpu::for_parts<Part>(left, right, [&](int a, int b) { return sum += abs(a - b); }); \
        return sum;                                                                            \
    }
#define KS_OF_WIDTH(count, Part)                                    \
    KS_OF_SIGN(s##count, ss##count, signed Part)                    \
    KS_OF_SIGN(u##count, us##count, unsigned Part)                  \
    KS_PARTS(__vadd##count, Part, a + b)                            \
    KS_PARTS(__vsub##count, Part, a - b)                            \
    KS_PARTS(__vneg##count, Part, -a)                               \
    KS_PARTS(__vnegss##count, Part, ks_cpu::clamp_to<Part>(-a))     \
    KS_PARTS(__vabs##count, Part, abs(a))                           \
    KS_PARTS(__vabsss##count, Part, ks_cpu::clamp_to<Part>(abs(a))) \
    KS_PARTS(__vhaddu##count, unsigned Part, (a + b) >> 1)          \
    KS_COMPARE(eq##count, Part, ==)                                 \
    KS_COMPARE(ne##count, Part, !=)
KS_OF_WIDTH(2, short)
KS_OF_WIDTH(4, char)
#undef KS_PARTS
#undef KS_COMPARE
#undef KS_OF_SIGN
#undef KS_OF_WIDTH

// The instructions for dynamic programming. `_relu` also raises a result to 0.
#define KS_OF_THREE(name, Word, Part, ...)                                  \
    template <class = void> Word name(Word x, Word y, Word z = 0) {         \
        constexpr int BITS = 8 * sizeof(Part);                              \
        unsigned result = 0;                                                \
        for (int at = 0; at < 32; at += BITS) {                             \
            const Part a = x >> at, b = y >> at, c = z >> at, sum = a + b;  \
            result |= (unsigned(__VA_ARGS__) & (~0u >> (32 - BITS))) << at; \
        }                                                                   \
        return result;                                                      \
    }
#define KS_UNSIGNED(best, kind, Word, Part)                            \
    KS_OF_THREE(__vi##best##3_##kind, Word, Part, best(best(a, b), c)) \
    KS_OF_THREE(__viadd##best##_##kind, Word, Part, best(sum, c))
#define KS_SIGNED(best, kind, Word, Part)                                             \
    KS_UNSIGNED(best, kind, Word, Part)                                               \
    KS_OF_THREE(__vi##best##_##kind##_relu, Word, Part, max(best(a, b), 0))           \
    KS_OF_THREE(__vi##best##3_##kind##_relu, Word, Part, max(best(best(a, b), c), 0)) \
    KS_OF_THREE(__viadd##best##_##kind##_relu, Word, Part, max(best(sum, c), 0))
#define KS_TELLING(best, sign, Whole, Half)                                                       \
    template <class = void> Whole __vib##best##_##sign##32(Whole a, Whole b, bool* is_first) {    \
        return *is_first = best(a, b) == a, best(a, b);                                           \
    }                                                                                             \
    template <class = void>                                                                       \
    unsigned __vib##best##_##sign##16x2(unsigned a, unsigned b, bool* high, bool* low) {          \
        unsigned result = ks_cpu::for_parts<Half>(a, b, [](int a, int b) { return best(a, b); }); \
        return *high = (result ^ a) >> 16 == 0, *low = (result ^ a) << 16 == 0, result;           \
    }
#define KS_BEST(best)                                  \
    KS_SIGNED(best, s32, int, int)                     \
    KS_SIGNED(best, s16x2, unsigned, short)            \
    KS_UNSIGNED(best, u32, unsigned, unsigned)         \
    KS_UNSIGNED(best, u16x2, unsigned, unsigned short) \
    KS_TELLING(best, s, int, short)                    \
    KS_TELLING(best, u, unsigned, unsigned short)
KS_BEST(min)
KS_BEST(max)
#undef KS_OF_THREE
#undef KS_UNSIGNED
#undef KS_SIGNED
#undef KS_TELLING
#undef KS_BEST
