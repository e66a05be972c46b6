// C's maths library with CUDA's overloads.

namespace ks_cpu {
// The type in which a maths function works on arguments of mixed or integer types.
float as_real(float);
double as_real(double);
double as_real(int), as_real(unsigned), as_real(long), as_real(unsigned long), as_real(long long),
    as_real(unsigned long long);
template <class... T> using Real = decltype((as_real(T()) + ...));

// A GPU's conversion. NaN gives 0, or the top bit alone if either type has 64 bits.
template <class Integer, class Real> KS_INLINE Integer saturate(Real x) {
    constexpr Integer top = 1ull << (8 * sizeof(Integer) - 1), lowest = top < 0 ? top : 0,
                      highest = ~lowest;
    if (x != x) return sizeof(Integer) == 8 || sizeof(Real) == 8 ? top : 0;
    return x <= Real(lowest) ? lowest : x >= Real(highest) ? highest : Integer(x);
}

#define KS_QUOTE(text) #text
#define KS_LABEL(prefix, name) __asm__(KS_QUOTE(prefix) name)
// The C library's, which take negative orders too.
double any_jn(int, double) noexcept KS_LABEL(__USER_LABEL_PREFIX__, "jn");
double any_yn(int, double) noexcept KS_LABEL(__USER_LABEL_PREFIX__, "yn");
}  // namespace ks_cpu

#define KS_OVERLOADS(Float, Double, name)                \
    extern "C" Double name(double) noexcept;             \
    KS_INLINE Float name(float x) { return name##f(x); } \
    template <class T, class R = ks_cpu::Real<T>> KS_INLINE auto name(T x) { return name(R(x)); }
#define KS_UNARY_TO(Float, Double, name)      \
    extern "C" Float name##f(float) noexcept; \
    KS_OVERLOADS(Float, Double, name)
#define KS_UNARY(name) KS_UNARY_TO(float, double, name)
#define KS_WHOLE(Integer, name, to_whole)                    \
    extern "C" KS_INLINE Integer name##f(float x) noexcept { \
        return ks_cpu::saturate<Integer>(to_whole(x));       \
    }                                                        \
    extern "C" KS_INLINE Integer name(double x) noexcept {   \
        return ks_cpu::saturate<Integer>(to_whole(x));       \
    }                                                        \
    KS_OVERLOADS(Integer, Integer, name)
#define KS_MIXED(name)                                                                     \
    KS_INLINE float name(float x, float y) { return name##f(x, y); }                       \
    template <class X, class Y, class R = ks_cpu::Real<X, Y>> KS_INLINE R name(X x, Y y) { \
        return name(R(x), R(y));                                                           \
    }
#define KS_BINARY(name)                              \
    extern "C" float name##f(float, float) noexcept; \
    extern "C" double name(double, double) noexcept; \
    KS_MIXED(name)
#define KS_WITH(name, FloatSecond, DoubleSecond)           \
    extern "C" float name##f(float, FloatSecond) noexcept; \
    extern "C" double name(double, DoubleSecond) noexcept; \
    KS_INLINE float name(float x, FloatSecond y) { return name##f(x, y); }

KS_UNARY(sin)
KS_UNARY(cos)
KS_UNARY(tan)
KS_UNARY(asin)
KS_UNARY(acos)
KS_UNARY(atan)
KS_UNARY(sinh)
KS_UNARY(cosh)
KS_UNARY(asinh)
KS_UNARY(acosh)
KS_UNARY(atanh)
KS_UNARY(exp)
KS_UNARY(exp2)
KS_UNARY(log)
KS_UNARY(log2)
KS_UNARY(log10)
KS_UNARY(logb)
KS_UNARY(sqrt)
KS_UNARY(cbrt)
KS_UNARY(fabs)
KS_UNARY(floor)
KS_UNARY(ceil)
KS_UNARY(trunc)
KS_UNARY(round)
KS_UNARY(rint)
KS_UNARY(nearbyint)
KS_UNARY(erf)
KS_UNARY(erfc)
KS_UNARY(tgamma)
KS_UNARY(lgamma)
KS_UNARY_TO(int, int, ilogb)
KS_WHOLE(long, lrint, rint)
KS_WHOLE(long, lround, round)
KS_WHOLE(long long, llrint, rint)
KS_WHOLE(long long, llround, round)
// Their float forms are in series.h.
KS_OVERLOADS(float, double, log1p)
KS_OVERLOADS(float, double, expm1)
KS_OVERLOADS(float, double, tanh)
KS_BINARY(pow)
KS_BINARY(atan2)
KS_BINARY(hypot)
KS_BINARY(fmod)
KS_BINARY(remainder)
KS_BINARY(copysign)
KS_BINARY(nextafter)
KS_BINARY(fdim)
KS_WITH(ldexp, int, int)
KS_WITH(scalbn, int, int)
KS_WITH(scalbln, long, long)
KS_WITH(frexp, int*, int*)
KS_WITH(modf, float*, double*)

extern "C" {
float fmaf(float, float, float) noexcept;
double fma(double, double, double) noexcept;
float remquof(float, float, int*) noexcept;
double remquo(double, double, int*) noexcept;
double j0(double) noexcept, j1(double) noexcept;
double y0(double) noexcept, y1(double) noexcept;
float nanf(const char*) noexcept;
double nan(const char*) noexcept;
}
KS_INLINE float fma(float x, float y, float z) { return fmaf(x, y, z); }
KS_INLINE double jn(int order, double x) { return order < 0 ? NAN : ks_cpu::any_jn(order, x); }
KS_INLINE double yn(int order, double x) { return order < 0 ? NAN : ks_cpu::any_yn(order, x); }
template <class = void> float j0f(float x) { return j0(x); }
template <class = void> float j1f(float x) { return j1(x); }
template <class = void> float y0f(float x) { return y0(x); }
template <class = void> float y1f(float x) { return y1(x); }
template <class = void> float jnf(int order, float x) { return jn(order, x); }
template <class = void> float ynf(int order, float x) { return yn(order, x); }
// An odd power that no float holds must stay odd.
KS_INLINE float pow(float x, int y) {
    return float(y) == double(y) ? powf(x, y) : pow(double(x), double(y));
}

// Written out, since compilers neither inline nor vectorise the library's. Equal numbers differ at
// most in the sign of a zero, where -0 counts as less.
#define KS_EXTREMES(T, Bits, f)                                                                \
    KS_INLINE T fmin##f(T x, T y) {                                                            \
        Bits least = __builtin_bit_cast(Bits, (y < x) | (x != x) ? y : x);                     \
        return __builtin_bit_cast(T, least | (__builtin_bit_cast(Bits, y) & -(Bits)(x == y))); \
    }                                                                                          \
    KS_INLINE T fmax##f(T x, T y) {                                                            \
        Bits most = __builtin_bit_cast(Bits, (y > x) | (x != x) ? y : x);                      \
        return __builtin_bit_cast(T, most & (__builtin_bit_cast(Bits, y) | -(Bits)(x != y)));  \
    }
KS_EXTREMES(float, int, f)
KS_EXTREMES(double, long long, )
#undef KS_EXTREMES
KS_MIXED(fmin)
KS_MIXED(fmax)

#define KS_CLASSIFY(name, intrinsic)                                         \
    KS_INLINE int intrinsic(double x) { return __builtin_##name(x) != 0; }   \
    KS_INLINE int intrinsic##f(float x) { return __builtin_##name(x) != 0; } \
    template <class T, class R = ks_cpu::Real<T>> KS_INLINE bool name(T x) { \
        return __builtin_##name(R(x));                                       \
    }
KS_CLASSIFY(isnan, __isnan)
KS_CLASSIFY(isinf, __isinf)
KS_CLASSIFY(isfinite, __finite)
KS_CLASSIFY(signbit, __signbit)

#define KS_ORDER(Result, X, Y)                                               \
    KS_INLINE Result min(X x, Y y) { return (Result)y < (Result)x ? y : x; } \
    KS_INLINE Result max(X x, Y y) { return (Result)y > (Result)x ? y : x; }
#define KS_INTEGER(T)                            \
    KS_ORDER(T, T, T)                            \
    KS_ORDER(unsigned T, unsigned T, unsigned T) \
    KS_ORDER(unsigned T, T, unsigned T)          \
    KS_ORDER(unsigned T, unsigned T, T)          \
    KS_INLINE T abs(T x) { return x < 0 ? -x : x; }
#define KS_REAL(Result, X, Y)                                             \
    KS_INLINE Result min(X x, Y y) { return fmin(Result(x), Result(y)); } \
    KS_INLINE Result max(X x, Y y) { return fmax(Result(x), Result(y)); }
KS_INTEGER(int)
KS_INTEGER(long)
KS_INTEGER(long long)
KS_REAL(float, float, float)
KS_REAL(double, double, double)
KS_REAL(double, float, double)
KS_REAL(double, double, float)
KS_INLINE float abs(float x) { return fabsf(x); }
KS_INLINE double abs(double x) { return fabs(x); }
KS_INLINE long labs(long x) { return abs(x); }
KS_INLINE long long llabs(long long x) { return abs(x); }
KS_INLINE unsigned umin(unsigned x, unsigned y) { return min(x, y); }
KS_INLINE unsigned umax(unsigned x, unsigned y) { return max(x, y); }
KS_INLINE long long llmin(long long x, long long y) { return min(x, y); }
KS_INLINE long long llmax(long long x, long long y) { return max(x, y); }
KS_INLINE unsigned long long ullmin(unsigned long long x, unsigned long long y) {
    return min(x, y);
}
KS_INLINE unsigned long long ullmax(unsigned long long x, unsigned long long y) {
    return max(x, y);
}

#undef KS_OVERLOADS
#undef KS_QUOTE
#undef KS_LABEL
#undef KS_WHOLE
#undef KS_UNARY_TO
#undef KS_UNARY
#undef KS_MIXED
#undef KS_BINARY
#undef KS_WITH
#undef KS_CLASSIFY
#undef KS_ORDER
#undef KS_INTEGER
#undef KS_REAL
