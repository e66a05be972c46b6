// Complex numbers with the layout of Rust's, the spelling of std::complex and the values of NumPy's.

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

    // Fused as NumPy's is, so that every device gives the same bits.
    friend KS_DEVICE complex operator*(complex z, complex w) {
        if constexpr (T(0.5) == 0)
            return {z.re * w.re - z.im * w.im, z.re * w.im + z.im * w.re};
        else
            return {::fma(z.re, w.re, -(z.im * w.im)), ::fma(z.re, w.im, z.im * w.re)};
    }

    // Smith's algorithm, in which no square can overflow.
    friend KS_DEVICE complex operator/(complex z, complex w) {
        if (w == complex(0)) return z / T(0);
        const bool is_flat = ::fabs(w.re) >= ::fabs(w.im);
        const T large = is_flat ? w.re : w.im, small = is_flat ? w.im : w.re;
        const T ratio = small / large;
        auto tilted = [=](T x) { return complex_maths::rounded_product(x, ratio); };
        const complex turned = is_flat ? complex(z.re + tilted(z.im), z.im - tilted(z.re))
                                       : complex(tilted(z.re) + z.im, tilted(z.im) - z.re);
        return turned * (1 / (large + tilted(small)));
    }

    friend KS_DEVICE T real(complex z) { return z.re; }
    friend KS_DEVICE T imag(complex z) { return z.im; }
    friend KS_DEVICE T norm(complex z) { return z.re * z.re + z.im * z.im; }
    friend KS_DEVICE T abs(complex z) { return ::hypot(z.re, z.im); }
    friend KS_DEVICE T arg(complex z) { return ::atan2(z.im, z.re); }
    friend KS_DEVICE complex conj(complex z) { return {z.re, -z.im}; }
    friend KS_DEVICE complex sqrt(complex z) { return complex_maths::sqrt(z); }
    friend KS_DEVICE complex exp(complex z) { return complex_maths::exp(z); }
    friend KS_DEVICE complex log(complex z) { return complex_maths::log(z); }
    friend KS_DEVICE complex log10(complex z) { return complex_maths::log10(z); }
    friend KS_DEVICE complex sin(complex z) { return complex_maths::sin(z); }
    friend KS_DEVICE complex cos(complex z) { return complex_maths::cos(z); }
    friend KS_DEVICE complex tan(complex z) { return complex_maths::tan(z); }
    friend KS_DEVICE complex sinh(complex z) { return complex_maths::sinh(z); }
    friend KS_DEVICE complex cosh(complex z) { return complex_maths::cosh(z); }
    friend KS_DEVICE complex tanh(complex z) { return complex_maths::tanh(z); }

    // Small whole powers are products, which are exact where they can be.
    friend KS_DEVICE complex pow(complex z, complex w) {
        using complex_maths::unfused_product;
        if (w == complex(0)) return 1;
        if (z == complex(0)) return w.re > 0 ? complex(0) : complex(NAN, NAN);
        if (w.im != 0 || !(::fabs(w.re) < 100) || w.re != int(w.re))
            return exp(complex_maths::product(w, log(z)));
        if (w.re == 1) return z;
        if (w.re == 2) return unfused_product(z, z);
        if (w.re == 3) return unfused_product(z, unfused_product(z, z));
        complex power = 1;
        for (int bits = int(::fabs(w.re)); bits; bits >>= 1, z = unfused_product(z, z))
            if (bits & 1) power = unfused_product(power, z);
        return w.re < 0 ? complex(1) / power : power;
    }
    template <class U> friend KS_DEVICE complex pow(complex z, U power) {
        return pow(z, complex(power));
    }
    template <class U> friend KS_DEVICE complex pow(U base, complex w) {
        return pow(complex(base), w);
    }

    // Each part is added atomically, though not both at once.
    friend KS_DEVICE complex atomicAdd(complex* target, complex amount) {
        return {::atomicAdd(&target->re, amount.re), ::atomicAdd(&target->im, amount.im)};
    }
};

}  // namespace ks
