// Stands in for each of C's headers. NVRTC has most of their functions built in, and implicit.cuh
// has the common types and constants.
#ifndef KERNELSMITH_STANDARD
#define KERNELSMITH_STANDARD

typedef signed char int_least8_t, int_fast8_t;
typedef short int_least16_t, int_fast16_t;
typedef int int_least32_t, int_fast32_t;
typedef long long int_least64_t, int_fast64_t;
typedef unsigned char uint_least8_t, uint_fast8_t;
typedef unsigned short uint_least16_t, uint_fast16_t;
typedef unsigned int uint_least32_t, uint_fast32_t;
typedef unsigned long long uint_least64_t, uint_fast64_t;
typedef long long intmax_t;
typedef unsigned long long uintmax_t;

#define INT8_C(value) value
#define INT16_C(value) value
#define INT32_C(value) value
#define INT64_C(value) value##LL
#define UINT8_C(value) value
#define UINT16_C(value) value
#define UINT32_C(value) value##U
#define UINT64_C(value) value##ULL
#define PRId32 "d"
#define PRIu32 "u"
#define PRIx32 "x"
#define PRId64 "lld"
#define PRIu64 "llu"
#define PRIx64 "llx"
#define CHAR_MIN (char(-1) < 0 ? -128 : 0)
#define CHAR_MAX (char(-1) < 0 ? 127 : 255)
#define PTRDIFF_MIN INT64_MIN
#define PTRDIFF_MAX INT64_MAX
#define UINTPTR_MAX UINT64_MAX

#define FLT_RADIX 2
#define FLT_DIG 6
#define FLT_MANT_DIG 24
#define FLT_MIN_EXP (-125)
#define FLT_MAX_EXP 128
#define FLT_TRUE_MIN 0x1p-149f
#define DBL_DIG 15
#define DBL_MANT_DIG 53
#define DBL_MIN_EXP (-1021)
#define DBL_MAX_EXP 1024
#define DBL_TRUE_MIN 0x1p-1074

__device__ inline int memcmp(const void* ks_left, const void* ks_right, size_t ks_count) {
    auto ks_a = static_cast<const unsigned char*>(ks_left),
         ks_b = static_cast<const unsigned char*>(ks_right);
    for (size_t ks_at = 0; ks_at < ks_count; ks_at++)
        if (ks_a[ks_at] != ks_b[ks_at]) return ks_a[ks_at] - ks_b[ks_at];
    return 0;
}

__device__ inline void* memmove(void* ks_target, const void* ks_source, size_t ks_count) {
    auto ks_to = static_cast<char*>(ks_target);
    auto ks_from = static_cast<const char*>(ks_source);
    for (size_t ks_step = 0; ks_step < ks_count; ks_step++) {
        size_t ks_at = ks_to < ks_from ? ks_step : ks_count - 1 - ks_step;
        ks_to[ks_at] = ks_from[ks_at];
    }
    return ks_target;
}

__device__ inline size_t strlen(const char* ks_text) {
    size_t ks_length = 0;
    while (ks_text[ks_length]) ks_length++;
    return ks_length;
}

__device__ inline int strcmp(const char* ks_left, const char* ks_right) {
    while (*ks_left && *ks_left == *ks_right) ks_left++, ks_right++;
    return static_cast<unsigned char>(*ks_left) - static_cast<unsigned char>(*ks_right);
}

namespace std {
#ifndef KERNELSMITH_OWN_INTEGERS
using ::int8_t, ::int16_t, ::int32_t, ::int64_t, ::intptr_t, ::uint8_t, ::uint16_t, ::uint32_t,
    ::uint64_t, ::uintptr_t;
#endif
using ::size_t, ::ptrdiff_t, ::intmax_t, ::uintmax_t, ::printf, ::malloc, ::free, ::memcpy,
    ::memset, ::memcmp, ::memmove, ::strlen, ::strcmp, ::abs, ::labs, ::llabs, ::isnan, ::isinf,
    ::isfinite, ::signbit, ::acos, ::acosf, ::acosh, ::acoshf, ::asin, ::asinf, ::asinh, ::asinhf,
    ::atan, ::atanf, ::atan2, ::atan2f, ::atanh, ::atanhf, ::cbrt, ::cbrtf, ::ceil, ::ceilf,
    ::copysign, ::copysignf, ::cos, ::cosf, ::cosh, ::coshf, ::erf, ::erff, ::erfc, ::erfcf, ::exp,
    ::expf, ::exp2, ::exp2f, ::expm1, ::expm1f, ::fabs, ::fabsf, ::fdim, ::fdimf, ::floor, ::floorf,
    ::fma, ::fmaf, ::fmax, ::fmaxf, ::fmin, ::fminf, ::fmod, ::fmodf, ::frexp, ::frexpf, ::hypot,
    ::hypotf, ::ilogb, ::ilogbf, ::ldexp, ::ldexpf, ::lgamma, ::lgammaf, ::llrint, ::llrintf,
    ::llround, ::llroundf, ::log, ::logf, ::log10, ::log10f, ::log1p, ::log1pf, ::log2, ::log2f,
    ::logb, ::logbf, ::lrint, ::lrintf, ::lround, ::lroundf, ::modf, ::modff, ::nearbyint,
    ::nearbyintf, ::nextafter, ::nextafterf, ::pow, ::powf, ::remainder, ::remainderf, ::remquo,
    ::remquof, ::rint, ::rintf, ::round, ::roundf, ::scalbn, ::scalbnf, ::sin, ::sinf, ::sinh,
    ::sinhf, ::sqrt, ::sqrtf, ::tan, ::tanf, ::tanh, ::tanhf, ::tgamma, ::tgammaf, ::trunc,
    ::truncf;
}  // namespace std

#endif
