// libcu++'s `cuda::std::complex`.
#pragma once

#include "complex_maths.cuh"

namespace cuda::std {

template <class T> class alignas(2 * sizeof(T)) complex {
    T x, y;

public:
    using value_type = T;
    constexpr complex(T real = 0, T imaginary = 0) : x(real), y(imaginary) {}
    template <class U> constexpr complex(const complex<U>& z) : x(z.real()), y(z.imag()) {}
    constexpr T real() const { return x; }
    constexpr T imag() const { return y; }
    void real(T value) { x = value; }
    void imag(T value) { y = value; }

    friend constexpr complex operator+(complex z) { return z; }
    friend constexpr complex operator-(complex z) { return {-z.x, -z.y}; }
    friend constexpr complex operator+(complex a, complex b) { return {a.x + b.x, a.y + b.y}; }
    friend constexpr complex operator-(complex a, complex b) { return {a.x - b.x, a.y - b.y}; }
    friend constexpr complex operator+(complex a, T b) { return {a.x + b, a.y}; }
    friend constexpr complex operator+(T a, complex b) { return b + a; }
    friend constexpr complex operator-(complex a, T b) { return {a.x - b, a.y}; }
    friend constexpr complex operator-(T a, complex b) { return -b + a; }
    friend constexpr complex operator*(complex a, complex b) {
        complex plain = {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};
        return plain.x != plain.x && plain.y != plain.y ? ks::complex_maths::product(a, b) : plain;
    }
    friend constexpr complex operator*(complex a, T b) { return {a.x * b, a.y * b}; }
    friend constexpr complex operator*(T a, complex b) { return b * a; }
    friend constexpr complex operator/(complex a, T b) { return {a.x / b, a.y / b}; }
    // Scaling the divisor first keeps its square from overflowing.
    friend complex operator/(complex a, complex b) {
        using namespace ks::complex_maths;
        const T exponent = ::logb(::fmax(::fabs(b.x), ::fabs(b.y)));
        const int shift = ::isfinite(exponent) ? -int(exponent) : 0;
        auto scaled = [=](complex z) {
            return complex(::scalbn(z.x, shift), ::scalbn(z.y, shift));
        };
        const complex turn = scaled({b.x, -b.y});
        const complex plain =
            scaled(unfused_product(a, turn) / (turn.x * turn.x + turn.y * turn.y));
        if (!is_all_nan(plain)) return plain;
        if (b == complex()) return a * ::copysign(T(INFINITY), b.x);
        if (is_infinite(a) && is_finite(b))
            return unfused_product(direction(a), turn) * T(INFINITY);
        if (is_finite(a) && is_infinite(b)) return unfused_product(a, direction(turn)) * T(0);
        return plain;
    }
    friend constexpr bool operator==(complex a, complex b) { return a.x == b.x && a.y == b.y; }
    friend constexpr bool operator!=(complex a, complex b) { return !(a == b); }
    template <class U> complex& operator+=(U other) { return *this = *this + other; }
    template <class U> complex& operator-=(U other) { return *this = *this - other; }
    template <class U> complex& operator*=(U other) { return *this = *this * other; }
    template <class U> complex& operator/=(U other) { return *this = *this / other; }
};

using ::abs, ::cos, ::cosh, ::exp, ::log, ::log10, ::pow, ::sin, ::sinh, ::sqrt, ::tan, ::tanh;

template <class T> constexpr T real(complex<T> z) { return z.real(); }
template <class T> constexpr T imag(complex<T> z) { return z.imag(); }
template <class T> constexpr T norm(complex<T> z) {
    if (__builtin_isinf(z.real()) || __builtin_isinf(z.imag())) return INFINITY;
    return z.real() * z.real() + z.imag() * z.imag();
}
template <class T> constexpr complex<T> conj(complex<T> z) { return {z.real(), -z.imag()}; }
template <class T> T abs(complex<T> z) { return ::hypot(z.real(), z.imag()); }
template <class T> T arg(complex<T> z) { return ::atan2(z.imag(), z.real()); }
template <class T> complex<T> polar(T radius, T angle = 0) {
    if (::signbit(radius)) return {NAN, NAN};
    if (!::isfinite(angle)) return {::isinf(radius) ? radius : NAN, NAN};
    return {radius * cos(angle), ::isinf(radius) && angle == 0 ? 0 : radius * sin(angle)};
}

#define KS_FORWARD(name) \
    template <class T> complex<T> name(complex<T> z) { return ks::complex_maths::name(z); }
KS_FORWARD(sqrt)
KS_FORWARD(exp)
KS_FORWARD(log)
KS_FORWARD(log10)
KS_FORWARD(sin)
KS_FORWARD(cos)
KS_FORWARD(tan)
KS_FORWARD(sinh)
KS_FORWARD(cosh)
KS_FORWARD(tanh)
#undef KS_FORWARD

template <class T> complex<T> pow(complex<T> z, complex<T> power) { return exp(power * log(z)); }
template <class T, class U> complex<T> pow(complex<T> z, U power) {
    return pow(z, complex<T>(power));
}
template <class T, class U, class = ks_cpu::Real<U>> complex<T> pow(U base, complex<T> power) {
    return pow(complex<T>(base), power);
}

}  // namespace cuda::std
