// C's maths library with CUDA's overloads and additions.

namespace ks_cpu {
// The type in which a maths function works on arguments of mixed or integer types.
float real(float);
double real(double);
double real(int), real(unsigned), real(long), real(unsigned long), real(long long),
    real(unsigned long long);
template <class... T> using Real = decltype((real(T()) + ...));
}  // namespace ks_cpu

#define KS_OVERLOADS(Float, Double, name)                \
    extern "C" Double name(double) noexcept;             \
    KS_INLINE Float name(float x) { return name##f(x); } \
    template <class T, class R = ks_cpu::Real<T>> KS_INLINE auto name(T x) { return name(R(x)); }
#define KS_UNARY_TO(Float, Double, name)      \
    extern "C" Float name##f(float) noexcept; \
    KS_OVERLOADS(Float, Double, name)
#define KS_UNARY(name) KS_UNARY_TO(float, double, name)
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
KS_UNARY_TO(long, long, lrint)
KS_UNARY_TO(long, long, lround)
KS_UNARY_TO(long long, long long, llrint)
KS_UNARY_TO(long long, long long, llround)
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
double j0(double) noexcept, j1(double) noexcept, jn(int, double) noexcept;
double y0(double) noexcept, y1(double) noexcept, yn(int, double) noexcept;
float nanf(const char*) noexcept;
double nan(const char*) noexcept;
}
KS_INLINE float fma(float x, float y, float z) { return fmaf(x, y, z); }
template <class = void> float j0f(float x) { return j0(x); }
template <class = void> float j1f(float x) { return j1(x); }
template <class = void> float y0f(float x) { return y0(x); }
template <class = void> float y1f(float x) { return y1(x); }
template <class = void> float jnf(int order, float x) { return jn(order, x); }
template <class = void> float ynf(int order, float x) { return yn(order, x); }
KS_INLINE float pow(float x, int y) { return powf(x, y); }

// Written out, since compilers neither inline nor vectorise the library's.
KS_INLINE float fminf(float x, float y) { return (y < x) | (x != x) ? y : x; }
KS_INLINE float fmaxf(float x, float y) { return (y > x) | (x != x) ? y : x; }
KS_INLINE double fmin(double x, double y) { return (y < x) | (x != x) ? y : x; }
KS_INLINE double fmax(double x, double y) { return (y > x) | (x != x) ? y : x; }
KS_MIXED(fmin)
KS_MIXED(fmax)

#define KS_CLASSIFY(name)                                                    \
    template <class T, class R = ks_cpu::Real<T>> KS_INLINE bool name(T x) { \
        return __builtin_##name(R(x));                                       \
    }
KS_CLASSIFY(isnan)
KS_CLASSIFY(isinf)
KS_CLASSIFY(isfinite)
KS_CLASSIFY(signbit)

// Functions that C lacks. The float forms work in double.
#define KS_EXTRA(name, ...)                                      \
    KS_INLINE double name(double x) { return __VA_ARGS__; }      \
    KS_INLINE float name##f(float x) { return name(double(x)); } \
    KS_INLINE float name(float x) { return name##f(x); }
KS_EXTRA(rsqrt, 1 / sqrt(x))
KS_EXTRA(rcbrt, 1 / cbrt(x))
KS_EXTRA(exp10, pow(10.0, x))
KS_EXTRA(normcdf, erfc(-x * 0.70710678118654752440) / 2)

namespace ks_cpu {
// Reduces the argument before it is scaled, so that whole and half turns are exact.
inline double sine_of_half_turns(double x, double quarter_turns) {
    double nearest = rint(2 * x), rest = (x - nearest / 2) * M_PI;
    double quadrant = fmod(fmod(nearest, 4.0) + 4 + quarter_turns, 4.0);
    double value = quadrant == 0 || quadrant == 2 ? sin(rest) : cos(rest);
    return quadrant < 2 ? value : 0 - value;
}

// Halley's iteration on erfc from a rough start, for 0 < y <= 1.
inline double inverse_erfc(double y) {
    if (!(y > 0)) return y == 0 ? INFINITY : NAN;
    double t = sqrt(-2 * log(y / 2)),
           x = (t - (2.30753 + 0.27061 * t) / (1 + t * (0.99229 + 0.04481 * t))) * 0.70711;
    for (int step = 0; step < 3; step++) {
        double error = erfc(x) - y;
        x += error / (1.12837916709551257390 * exp(-x * x) - x * error);
    }
    return x;
}

inline double inverse_erf(double y) {
    double x = inverse_erfc(1 - fabs(y));
    // Near 0 the subtraction above loses digits, which a Newton step on erf restores.
    if (fabs(y) < 1e-8) x = 0;
    if (fabs(y) < 0.5) x -= (erf(x) - fabs(y)) / (1.12837916709551257390 * exp(-x * x));
    return copysign(x, y);
}

inline double scaled_erfc(double x) {
    if (x < 25) return exp(x * x) * erfc(x);
    double fraction = x;
    for (int term = 8; term > 0; term--) fraction = x + term / 2.0 / fraction;
    return 0.56418958354775628695 / fraction;
}
}  // namespace ks_cpu

KS_EXTRA(sinpi, ks_cpu::sine_of_half_turns(x, 0))
KS_EXTRA(cospi, ks_cpu::sine_of_half_turns(x, 1))
KS_EXTRA(erfinv, ks_cpu::inverse_erf(x))
KS_EXTRA(erfcinv, x > 1 ? -ks_cpu::inverse_erfc(2 - x) : ks_cpu::inverse_erfc(x))
KS_EXTRA(erfcx, ks_cpu::scaled_erfc(x))
KS_EXTRA(normcdfinv, -1.41421356237309504880 * erfcinv(2 * x))

#define KS_SEVERAL(T, f)                                                                          \
    KS_INLINE void sincos##f(T x, T* sine, T* cosine) { *sine = sin(x), *cosine = cos(x); }       \
    KS_INLINE void sincospi##f(T x, T* sine, T* cosine) { *sine = sinpi(x), *cosine = cospi(x); } \
    KS_INLINE T rhypot##f(T x, T y) { return 1 / hypot(x, y); }                                   \
    KS_INLINE T norm3d##f(T x, T y, T z) { return hypot(hypot(x, y), z); }                        \
    KS_INLINE T norm4d##f(T x, T y, T z, T w) { return hypot(hypot(x, y), hypot(z, w)); }         \
    KS_INLINE T rnorm3d##f(T x, T y, T z) { return 1 / norm3d##f(x, y, z); }                      \
    KS_INLINE T rnorm4d##f(T x, T y, T z, T w) { return 1 / norm4d##f(x, y, z, w); }              \
    inline T norm##f(int count, const T* x) {                                                     \
        T length = 0;                                                                             \
        for (int at = 0; at < count; at++) length = hypot(length, x[at]);                         \
        return length;                                                                            \
    }                                                                                             \
    inline T rnorm##f(int count, const T* x) { return 1 / norm##f(count, x); }
KS_SEVERAL(float, f)
KS_SEVERAL(double, )
KS_INLINE void sincos(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }
KS_INLINE float fdividef(float x, float y) { return x / y; }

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
#undef KS_UNARY_TO
#undef KS_UNARY
#undef KS_MIXED
#undef KS_BINARY
#undef KS_WITH
#undef KS_CLASSIFY
#undef KS_EXTRA
#undef KS_SEVERAL
#undef KS_ORDER
#undef KS_INTEGER
#undef KS_REAL
