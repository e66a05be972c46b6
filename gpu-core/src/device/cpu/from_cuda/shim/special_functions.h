// The maths functions that CUDA has and C lacks. The float forms work in double.

namespace ks_cpu {

constexpr double ROOT_OF_HALF = 0.70710678118654752440, SLOPE_OF_ERF = 1.12837916709551257390;

// Reduces the argument before it is scaled, so that whole and half turns are exact.
inline double sine_of_half_turns(double x, double quarter_turns) {
    x = fmod(x, 2.0);
    double nearest = rint(2 * x), rest = (x - nearest / 2) * M_PI;
    double quadrant = fmod(nearest + 4 + quarter_turns, 4.0);
    double value = quadrant == 0 || quadrant == 2 ? sin(rest) : cos(rest);
    if (value == 0) return quarter_turns ? 0 : copysign(0.0, x);
    return quadrant < 2 ? value : -value;
}

inline double scaled_erfc(double x) {
    if (x < -27) return INFINITY;
    if (x < 25) {
        const double square = x * x, rounding = fma(x, x, -square);
        return exp(square) * erfc(x) * (1 + rounding);
    }
    double fraction = x;
    for (int term = 8; term > 0; term--) fraction = x + term / 2.0 / fraction;
    return SLOPE_OF_ERF / 2 / fraction;
}

// In the lower tail, `erfc` magnifies the rounding of its argument.
inline double normal_distribution(double x) {
    constexpr double REST_OF_ROOT = -4.83364665672645651859e-17;
    const double t = -x * ROOT_OF_HALF, rounding = fma(-x, ROOT_OF_HALF, -t) - x * REST_OF_ROOT;
    return erfc(t) / 2 * (t > 1 && t < 30 ? 1 - 2 * t * rounding : 1);
}

// Newton's iteration on the logarithm of erfc from a rough start, for y <= 1.
inline double inverse_erfc(double y) {
    if (!(y > 0)) return y == 0 ? INFINITY : NAN;
    const double goal = log(y), t = sqrt(2 * (LN_2 - goal));
    double x = (t - (2.30753 + 0.27061 * t) / (1 + t * (0.99229 + 0.04481 * t))) * ROOT_OF_HALF;
    for (int step = 0; step < 3; step++) {
        const double scaled = scaled_erfc(x);
        x += (log(scaled) - fma(x, x, goal)) * scaled / SLOPE_OF_ERF;
    }
    return x;
}

inline double inverse_erf(double y) {
    double x = inverse_erfc(1 - fabs(y));
    // Near 0 the subtraction above loses digits, which a Newton step on erf restores.
    if (fabs(y) < 1e-8) x = 0;
    if (fabs(y) < 0.5) x -= (erf(x) - fabs(y)) / (SLOPE_OF_ERF * exp(-x * x));
    return copysign(x, y);
}

// The power series, whose terms are all positive, and then the asymptotic one. `order` is 0 or 1.
inline double modified_bessel(int order, double x) {
    const double size = fabs(x), sign = order ? copysign(1.0, x) : 1;
    double term = 1, sum = 1;
    if (size < 20) {
        for (int k = 1; term > 1e-17 * sum; k++) sum += term *= x * x / (4 * k * (k + order));
        return order ? x / 2 * sum : sum;
    }
    if (size == INFINITY) return sign * size;
    for (int k = 1; k < 32; k++)
        sum += term *= ((2 * k - 1) * (2 * k - 1) - 4 * order) / (8 * k * size);
    const double root = exp(size / 2);
    return sign * sum * root / 2.50662827463100050242 / sqrt(size) * root;
}

// A vector's length or its reciprocal. Scaling keeps the squares in range.
template <class T> double length(int count, const T* x, bool is_reciprocal) {
    double largest = 0, sum = 0;
    for (int at = 0; at < count; at++) largest = fmax(largest, double(fabs(x[at])));
    const double scale = largest > 0x1p400 ? 0x1p-600 : largest < 0x1p-400 ? 0x1p600 : 1;
    for (int at = 0; at < count; at++) sum += (x[at] * scale) * (x[at] * scale);
    const double root = largest == INFINITY ? largest : sqrt(sum);
    return is_reciprocal ? scale / root : root / scale;
}

template <class... T> double length_of(bool is_reciprocal, T... parts) {
    const double x[] = {parts...};
    return length(sizeof...(T), x, is_reciprocal);
}

}  // namespace ks_cpu

#define KS_EXTRA(name, ...)                                      \
    KS_INLINE double name(double x) { return __VA_ARGS__; }      \
    KS_INLINE float name##f(float x) { return name(double(x)); } \
    KS_INLINE float name(float x) { return name##f(x); }
KS_EXTRA(rsqrt, 1 / sqrt(x))
KS_EXTRA(rcbrt, 1 / cbrt(x))
KS_EXTRA(exp10, pow(10.0, x))
KS_EXTRA(sinpi, ks_cpu::sine_of_half_turns(x, 0))
KS_EXTRA(cospi, ks_cpu::sine_of_half_turns(x, 1))
KS_EXTRA(erfinv, ks_cpu::inverse_erf(x))
KS_EXTRA(erfcinv, x < 0.5 ? ks_cpu::inverse_erfc(x) : erfinv(1 - x))
KS_EXTRA(erfcx, ks_cpu::scaled_erfc(x))
KS_EXTRA(normcdf, ks_cpu::normal_distribution(x))
KS_EXTRA(normcdfinv, 0 - M_SQRT2 * erfcinv(2 * x))
KS_EXTRA(cyl_bessel_i0, ks_cpu::modified_bessel(0, x))
KS_EXTRA(cyl_bessel_i1, ks_cpu::modified_bessel(1, x))
#undef KS_EXTRA

#define KS_SEVERAL(T, f)                                                                          \
    KS_INLINE void sincos##f(T x, T* sine, T* cosine) { *sine = sin(x), *cosine = cos(x); }       \
    KS_INLINE void sincospi##f(T x, T* sine, T* cosine) { *sine = sinpi(x), *cosine = cospi(x); } \
    KS_INLINE T fdivide##f(T x, T y) { return x / y; }                                            \
    KS_INLINE T rhypot##f(T x, T y) { return ks_cpu::length_of(true, x, y); }                     \
    KS_INLINE T norm3d##f(T x, T y, T z) { return ks_cpu::length_of(false, x, y, z); }            \
    KS_INLINE T norm4d##f(T x, T y, T z, T w) { return ks_cpu::length_of(false, x, y, z, w); }    \
    KS_INLINE T rnorm3d##f(T x, T y, T z) { return ks_cpu::length_of(true, x, y, z); }            \
    KS_INLINE T rnorm4d##f(T x, T y, T z, T w) { return ks_cpu::length_of(true, x, y, z, w); }    \
    KS_INLINE T norm##f(int count, const T* x) { return ks_cpu::length(count, x, false); }        \
    KS_INLINE T rnorm##f(int count, const T* x) { return ks_cpu::length(count, x, true); }
KS_SEVERAL(float, f)
KS_SEVERAL(double, )
#undef KS_SEVERAL
KS_INLINE void sincos(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }
