// CUDA's arithmetic and conversions with a named rounding mode.

#define KS_ROUNDED(name, mode, Result, parameters, ...)   \
    KS_INLINE Result name##mode parameters {              \
        using ks_cpu::pinned;                             \
        ks_cpu::RoundingScope<ks_cpu::Round##mode> scope; \
        return pinned<Result>(__VA_ARGS__);               \
    }
#define KS_CONVERT(Real, name, Integer, mode, to_whole) \
    KS_INLINE Integer __##Real##2##name##mode(Real x) { \
        return ks_cpu::saturate<Integer>(to_whole(x));  \
    }                                                   \
    KS_ROUNDED(__##name##2##Real, mode, Real, (Integer x), pinned(x))
#define KS_ARITHMETIC(T, letter, fma_name, mode, to_whole)                  \
    KS_CONVERT(T, int, int, mode, to_whole)                                 \
    KS_CONVERT(T, uint, unsigned, mode, to_whole)                           \
    KS_CONVERT(T, ll, long long, mode, to_whole)                            \
    KS_CONVERT(T, ull, unsigned long long, mode, to_whole)                  \
    KS_ROUNDED(__##letter##add, mode, T, (T x, T y), pinned(x) + pinned(y)) \
    KS_ROUNDED(__##letter##sub, mode, T, (T x, T y), pinned(x) - pinned(y)) \
    KS_ROUNDED(__##letter##mul, mode, T, (T x, T y), pinned(x) * pinned(y)) \
    KS_ROUNDED(__##letter##div, mode, T, (T x, T y), pinned(x) / pinned(y)) \
    KS_ROUNDED(__##letter##rcp, mode, T, (T x), 1 / pinned(x))              \
    KS_ROUNDED(__##letter##sqrt, mode, T, (T x), sqrt(pinned(x)))           \
    KS_ROUNDED(fma_name, mode, T, (T x, T y, T z), fma(pinned(x), pinned(y), pinned(z)))
#define KS_MODE(mode, to_whole)                                                                    \
    KS_ARITHMETIC(float, f, __fmaf, mode, to_whole)                                                \
    KS_ARITHMETIC(double, d, __fma, mode, to_whole)                                                \
    KS_INLINE float __fmaf_ieee##mode(float x, float y, float z) { return __fmaf##mode(x, y, z); } \
    KS_ROUNDED(__double2float, mode, float, (double x), pinned(x))
KS_MODE(_rn, rint)
KS_MODE(_rz, trunc)
KS_MODE(_rd, floor)
KS_MODE(_ru, ceil)
#undef KS_ROUNDED
#undef KS_CONVERT
#undef KS_ARITHMETIC
#undef KS_MODE

KS_INLINE float __frsqrt_rn(float x) { return rsqrtf(x); }
