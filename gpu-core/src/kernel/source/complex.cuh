// Complex numbers with the layout of Rust's, and the spelling of std::complex.

namespace ks {

template <class T> struct complex {
    using value_type = T;
    T re, im;

    complex() = default;
    KS_DEVICE complex(T re, T im = 0) : re(re), im(im) {}
    template <class U> KS_DEVICE explicit complex(complex<U> z) : re(T(z.re)), im(T(z.im)) {}

    KS_DEVICE T real() const { return re; }
    KS_DEVICE T imag() const { return im; }
    KS_DEVICE void real(T value) { re = value; }
    KS_DEVICE void imag(T value) { im = value; }

    KS_DEVICE complex& operator+=(complex w) { return *this = *this + w; }
    KS_DEVICE complex& operator-=(complex w) { return *this = *this - w; }
    KS_DEVICE complex& operator*=(complex w) { return *this = *this * w; }
    KS_DEVICE complex& operator/=(complex w) { return *this = *this / w; }

    friend KS_DEVICE bool operator==(complex z, complex w) { return z.re == w.re && z.im == w.im; }
    friend KS_DEVICE bool operator!=(complex z, complex w) { return !(z == w); }
    friend KS_DEVICE complex operator-(complex z) { return {-z.re, -z.im}; }
    friend KS_DEVICE complex operator+(complex z, complex w) { return {z.re + w.re, z.im + w.im}; }
    friend KS_DEVICE complex operator-(complex z, complex w) { return {z.re - w.re, z.im - w.im}; }
    friend KS_DEVICE complex operator*(complex z, T x) { return {z.re * x, z.im * x}; }
    friend KS_DEVICE complex operator*(T x, complex z) { return z * x; }
    friend KS_DEVICE complex operator/(complex z, T x) { return {z.re / x, z.im / x}; }

    friend KS_DEVICE complex operator*(complex z, complex w) {
        return {z.re * w.re - z.im * w.im, z.re * w.im + z.im * w.re};
    }

    // Scales the divisor first, so that its square cannot overflow.
    friend KS_DEVICE complex operator/(complex z, complex w) {
        T scale = ::fmax(::fabs(w.re), ::fabs(w.im));
        if (scale == 0) return z / scale;
        complex unit = w / scale;
        return z / scale * conj(unit) / norm(unit);
    }

    friend KS_DEVICE T real(complex z) { return z.re; }
    friend KS_DEVICE T imag(complex z) { return z.im; }
    friend KS_DEVICE T norm(complex z) { return z.re * z.re + z.im * z.im; }
    friend KS_DEVICE T abs(complex z) { return ::hypot(z.re, z.im); }
    friend KS_DEVICE T arg(complex z) { return ::atan2(z.im, z.re); }
    friend KS_DEVICE complex conj(complex z) { return {z.re, -z.im}; }
    friend KS_DEVICE complex exp(complex z) {
        return ::exp(z.re) * complex(::cos(z.im), ::sin(z.im));
    }
    friend KS_DEVICE complex log(complex z) { return {::log(abs(z)), arg(z)}; }
    friend KS_DEVICE complex sin(complex z) {
        return {::sin(z.re) * ::cosh(z.im), ::cos(z.re) * ::sinh(z.im)};
    }
    friend KS_DEVICE complex cos(complex z) {
        return {::cos(z.re) * ::cosh(z.im), -::sin(z.re) * ::sinh(z.im)};
    }
    friend KS_DEVICE complex log10(complex z) { return log(z) / ::log(T(10)); }
    friend KS_DEVICE complex sinh(complex z) {
        return {::sinh(z.re) * ::cos(z.im), ::cosh(z.re) * ::sin(z.im)};
    }
    friend KS_DEVICE complex cosh(complex z) {
        return {::cosh(z.re) * ::cos(z.im), ::sinh(z.re) * ::sin(z.im)};
    }

    // The quotient of `sinh` and `cosh` would overflow long before the result does.
    friend KS_DEVICE complex tanh(complex z) {
        T along = ::tanh(z.re), across = ::tan(z.im);
        return complex(along, across) / complex(1, along * across);
    }

    friend KS_DEVICE complex tan(complex z) {
        complex turned = tanh(complex(-z.im, z.re));
        return {turned.im, -turned.re};
    }

    friend KS_DEVICE complex pow(complex z, complex w) {
        return w == complex(0) ? complex(1) : z == complex(0) ? z : exp(w * log(z));
    }
    template <class U> friend KS_DEVICE complex pow(complex z, U power) {
        return pow(z, complex(power));
    }
    template <class U> friend KS_DEVICE complex pow(U base, complex w) {
        return pow(complex(base), w);
    }

    friend KS_DEVICE complex sqrt(complex z) {
        T large = ::sqrt(abs(z) / 2 + ::fabs(z.re) / 2),
          small = large == 0 ? 0 : ::fabs(z.im) / (2 * large);
        return z.re >= 0 ? complex(large, ::copysign(small, z.im))
                         : complex(small, ::copysign(large, z.im));
    }

    // Each part is added atomically, though not both at once.
    friend KS_DEVICE complex atomicAdd(complex* target, complex amount) {
        return {::atomicAdd(&target->re, amount.re), ::atomicAdd(&target->im, amount.im)};
    }
};

}  // namespace ks
