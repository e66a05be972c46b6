// libcu++'s `cuda::std::complex`.
#pragma once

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
    friend constexpr complex operator*(complex a, complex b) {
        return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};
    }
    friend constexpr complex operator*(complex a, T b) { return {a.x * b, a.y * b}; }
    friend constexpr complex operator*(T a, complex b) { return b * a; }
    friend constexpr complex operator/(complex a, T b) { return {a.x / b, a.y / b}; }
    // Scaling both first keeps the squares from overflowing.
    friend complex operator/(complex a, complex b) {
        T scale = ::fabs(b.x) + ::fabs(b.y);
        a = a / scale, b = b / scale;
        return a * complex(b.x, -b.y) / (b.x * b.x + b.y * b.y);
    }
    friend constexpr bool operator==(complex a, complex b) { return a.x == b.x && a.y == b.y; }
    friend constexpr bool operator!=(complex a, complex b) { return !(a == b); }
    template <class U> complex& operator+=(U other) { return *this = *this + other; }
    template <class U> complex& operator-=(U other) { return *this = *this - other; }
    template <class U> complex& operator*=(U other) { return *this = *this * other; }
    template <class U> complex& operator/=(U other) { return *this = *this / other; }
};

using ::abs, ::cos, ::cosh, ::exp, ::log, ::pow, ::sin, ::sinh, ::sqrt, ::tan, ::tanh;

template <class T> constexpr T real(complex<T> z) { return z.real(); }
template <class T> constexpr T imag(complex<T> z) { return z.imag(); }
template <class T> constexpr T norm(complex<T> z) {
    return z.real() * z.real() + z.imag() * z.imag();
}
template <class T> constexpr complex<T> conj(complex<T> z) { return {z.real(), -z.imag()}; }
template <class T> T abs(complex<T> z) { return ::hypot(z.real(), z.imag()); }
template <class T> T arg(complex<T> z) { return ::atan2(z.imag(), z.real()); }
template <class T> complex<T> polar(T radius, T angle = 0) {
    return {radius * cos(angle), radius * sin(angle)};
}
template <class T> complex<T> exp(complex<T> z) { return polar(exp(z.real()), z.imag()); }
template <class T> complex<T> log(complex<T> z) { return {log(abs(z)), arg(z)}; }
template <class T> complex<T> sqrt(complex<T> z) { return polar(sqrt(abs(z)), arg(z) / 2); }
template <class T, class U> complex<T> pow(complex<T> z, U power) {
    return z == T(0) ? z : exp(complex<T>(power) * log(z));
}
template <class T> complex<T> sinh(complex<T> z) {
    return {sinh(z.real()) * cos(z.imag()), cosh(z.real()) * sin(z.imag())};
}
template <class T> complex<T> cosh(complex<T> z) {
    return {cosh(z.real()) * cos(z.imag()), sinh(z.real()) * sin(z.imag())};
}
template <class T> complex<T> sin(complex<T> z) {
    return {sin(z.real()) * cosh(z.imag()), cos(z.real()) * sinh(z.imag())};
}
template <class T> complex<T> cos(complex<T> z) {
    return {cos(z.real()) * cosh(z.imag()), -sin(z.real()) * sinh(z.imag())};
}
template <class T> complex<T> tanh(complex<T> z) { return sinh(z) / cosh(z); }
template <class T> complex<T> tan(complex<T> z) { return sin(z) / cos(z); }

}  // namespace cuda::std
