// The elementary functions of a complex number, with the zeros, infinities and NaNs that Annex G of
// the C standard gives them. `Z` is any class that is spelled like std::complex.
#ifndef KS_COMPLEX_MATHS
#define KS_COMPLEX_MATHS

namespace ks::complex_maths {

// A product that is rounded, and never fused with the sum that it is part of.
template <class T> __device__ T rounded_product(T a, T b) {
#ifdef KERNELSMITH_CPU
    volatile T product = a * b;
#else
    T product;
    if constexpr (sizeof(T) == 4)
        asm("mul.rn.f32 %0, %1, %2;" : "=f"(product) : "f"(a), "f"(b));
    else
        asm("mul.rn.f64 %0, %1, %2;" : "=d"(product) : "d"(a), "d"(b));
#endif
    return product;
}

template <class Z> __device__ Z unfused_product(Z z, Z w) {
    return {rounded_product(z.real(), w.real()) - rounded_product(z.imag(), w.imag()),
            rounded_product(z.real(), w.imag()) + rounded_product(z.imag(), w.real())};
}

template <class Z> __device__ bool is_infinite(Z z) {
    return ::isinf(z.real()) || ::isinf(z.imag());
}
template <class Z> __device__ bool is_finite(Z z) {
    return ::isfinite(z.real()) && ::isfinite(z.imag());
}
template <class Z> __device__ bool is_all_nan(Z z) {
    return ::isnan(z.real()) && ::isnan(z.imag());
}

// A finite number that points the same way.
template <class Z> __device__ Z direction(Z z) {
    typedef typename Z::value_type T;
    auto part = [&](T x) {
        return is_infinite(z) || x != x ? ::copysign(T(::isinf(x) ? 1 : 0), x) : x;
    };
    return {part(z.real()), part(z.imag())};
}

// An infinite factor makes the product infinite, even beside a NaN.
template <class Z> __device__ Z product(Z z, Z w) {
    const Z plain = unfused_product(z, w);
    if (!is_all_nan(plain)) return plain;
    const Z turned = unfused_product(direction(z), direction(w));
    if (!is_infinite(z) && !is_infinite(w) && is_finite(turned)) return plain;
    return {INFINITY * turned.real(), INFINITY * turned.imag()};
}

// Beyond this, the exponential nears overflow.
template <class T> constexpr int STEEP = sizeof(T) == 4 ? 88 : 709;

// `factor * exp(x) * last`, where the exponential alone would overflow.
template <class T> __device__ T grown(T factor, T x, T last) {
    const T root = ::exp(x / 4);
    return factor * root * root * root * (root * last);
}

template <class Z> __device__ Z exp(Z z) {
    typedef typename Z::value_type T;
    const T x = z.real(), y = z.imag();
    if (y == 0) return {::exp(x), y};
    if (::isinf(x) && !::isfinite(y)) return x > 0 ? Z(x, NAN) : Z(0, ::copysign(T(0), y));
    const T cosine = ::cos(y), sine = ::sin(y);
    if (x > STEEP<T>) return {grown(cosine, x, T(1)), grown(sine, x, T(1))};
    const T size = ::exp(x);
    return {size * cosine, size * sine};
}

// The hyperbolic sine if ODD, and else the cosine.
template <bool ODD, class Z> __device__ Z hyperbolic(Z z) {
    typedef typename Z::value_type T;
    const T x = z.real(), y = z.imag(), sign = ::copysign(T(1), x);
    if (y == 0) return ODD ? Z(::sinh(x), y) : Z(::cosh(x), sign * y);
    if (x == 0 && !::isfinite(y)) return ODD ? Z(x, NAN) : Z(NAN, x);
    if (::isinf(x) && !::isfinite(y)) return {ODD ? x : ::fabs(x), NAN};
    const T cosine = ::cos(y), sine = ::sin(y);
    if (::fabs(x) > STEEP<T>)
        return {grown(cosine, ::fabs(x), (ODD ? sign : 1) / 2),
                grown(sine, ::fabs(x), (ODD ? 1 : sign) / 2)};
    const T even = ::cosh(x), odd = ::sinh(x);
    return {(ODD ? odd : even) * cosine, (ODD ? even : odd) * sine};
}

template <class Z> __device__ Z sinh(Z z) { return hyperbolic<true>(z); }
template <class Z> __device__ Z cosh(Z z) { return hyperbolic<false>(z); }

template <class Z> __device__ Z tanh(Z z) {
    typedef typename Z::value_type T;
    const T x = z.real(), y = z.imag(), sign = ::copysign(T(1), x);
    if (y == 0) return {::tanh(x), y};
    if (!::isfinite(y)) return ::isinf(x) ? Z(sign, ::copysign(T(0), y)) : Z(x == 0 ? x : NAN, NAN);
    const T cosine = ::cos(y), sine = ::sin(y);
    // From here on the real part rounds to 1, long before the square below overflows.
    if (::fabs(x) > 20) return {sign, 4 * sine * cosine * ::exp(-2 * ::fabs(x))};
    const T odd = ::sinh(x), divisor = odd * odd + cosine * cosine;
    return {odd * ::cosh(x) / divisor, sine * cosine / divisor};
}

template <class Z> __device__ Z times_i(Z z) { return {-z.imag(), z.real()}; }
template <class Z> __device__ Z over_i(Z z) { return {z.imag(), -z.real()}; }
template <class Z> __device__ Z sin(Z z) { return over_i(hyperbolic<true>(times_i(z))); }
template <class Z> __device__ Z cos(Z z) { return hyperbolic<false>(times_i(z)); }
template <class Z> __device__ Z tan(Z z) { return over_i(complex_maths::tanh(times_i(z))); }

// A power of two whose square brings a number away from overflow and from the subnormals.
template <class T> __device__ T root_of_scale(T size) {
    constexpr T LEAST = sizeof(T) == 4 ? 0x1p-120 : 0x1p-1016;
    return size < LEAST ? T(0x1p28) : size > 1 / LEAST ? T(0.5) : T(1);
}

template <class Z> __device__ Z log(Z z) {
    typedef typename Z::value_type T;
    const T x = ::fabs(z.real()), y = ::fabs(z.imag()), angle = ::atan2(z.imag(), z.real());
    const T large = x < y ? y : x, small = x < y ? x : y;
    // Near the unit circle, the rounded length would lose the digits that count.
    if (large > T(0.7) && large < T(1.5))
        return {::log1p((large - 1) * (large + 1) + small * small) / 2, angle};
    const T root = root_of_scale(large), scale = root * root;
    const T logarithm = ::log(::hypot(x * scale, y * scale));
    return {scale == 1 ? logarithm : logarithm - ::log(scale), angle};
}

template <class Z> __device__ Z log10(Z z) {
    const typename Z::value_type factor = 0.43429448190325182765;
    const Z natural = complex_maths::log(z);
    return {natural.real() * factor, natural.imag() * factor};
}

template <class Z> __device__ Z sqrt(Z z) {
    typedef typename Z::value_type T;
    const T x = ::fabs(z.real()), y = ::fabs(z.imag());
    if (::isinf(y) || (x == 0 && y == 0)) return {y, z.imag()};
    const T root = root_of_scale(::fmax(x, y)), scale = root * root;
    const T large = ::sqrt((::hypot(x * scale, y * scale) + x * scale) / 2) / root;
    const T small = y / (2 * large);
    return z.real() >= 0 ? Z(large, ::copysign(small, z.imag()))
                         : Z(small, ::copysign(large, z.imag()));
}

}  // namespace ks::complex_maths

#endif
