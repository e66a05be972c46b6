// `log1p`, `expm1` and `tanh` of floats, which glibc computes with branches that random data
// mispredicts. These work in double, where no float is subnormal or near overflow, and where a short
// series is good to a fiftieth of a float's last place.

namespace ks_cpu {
constexpr double LN_2 = 0.69314718055994530942;
// Adding this rounds a small number to a whole one, which the sum's low bits then hold.
constexpr double ROUNDER = 0x1.8p52;

KS_INLINE unsigned long long bits_of(double x) { return __builtin_bit_cast(unsigned long long, x); }
KS_INLINE double from_bits(unsigned long long bits) { return __builtin_bit_cast(double, bits); }

KS_INLINE double exp_less_one(double x) {
    // Beyond these bounds no float result changes. NaN passes.
    x = x > 100 ? 100 : x;
    x = x < -100 ? -100 : x;
    // e^x is `scale`, a power of two, times e^rest.
    double rounded = x * (1 / LN_2) + ROUNDER, scale = from_bits((bits_of(rounded) + 1023) << 52);
    double rest = x - (rounded - ROUNDER) * LN_2, square = rest * rest;
    double high = (1.0 / 120 + rest * (1.0 / 720)) + square * (1.0 / 5040 + rest * (1.0 / 40320));
    double series = (1 + rest * 0.5) + square * ((1.0 / 6 + rest * (1.0 / 24)) + square * high);
    return scale * rest * series - (1 - scale);
}

// For a finite x above -1.
KS_INLINE double log_of_one_plus(double x) {
    // `scale` is the power of two that brings 1 + x within a factor of the root of 2 from 1.
    unsigned long long exponent =
        (bits_of(1 + x) + (bits_of(1) - bits_of(0.70710678118654752440))) >> 52;
    double scale = from_bits((2046 - exponent) << 52),
           doublings = (ROUNDER + 1023) - from_bits(bits_of(ROUNDER) + exponent);
    // log(1 + rest) is 2 atanh(ratio).
    double rest = x * scale - (1 - scale), ratio = rest / (2 + rest), square = ratio * ratio,
           fourth = square * square;
    double high = (2.0 / 5 + square * (2.0 / 7)) + fourth * (2.0 / 9 + square * (2.0 / 11));
    return ratio * ((2 + square * (2.0 / 3)) + fourth * high) - doublings * LN_2;
}
}  // namespace ks_cpu

// Declared as the C library's are, so that one pointer can hold `sinf` or `tanhf`.
extern "C" {
KS_INLINE float expm1f(float x) noexcept { return __builtin_copysignf(ks_cpu::exp_less_one(x), x); }
KS_INLINE float tanhf(float x) noexcept {
    double grown = ks_cpu::exp_less_one(2.0 * x);
    return __builtin_copysignf(grown / (grown + 2), x);
}
KS_INLINE float log1pf(float x) noexcept {
    if ((x > -1) & (x < __builtin_inff())) return ks_cpu::log_of_one_plus(x);
    return x == -1 ? -__builtin_inff() : x < -1 ? __builtin_nanf("") : x;
}
}
