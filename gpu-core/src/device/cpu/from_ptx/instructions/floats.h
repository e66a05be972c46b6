// Each format of float as a `double` and back, and the modifiers that all their instructions share.

namespace ks_cpu::ptx {

struct Format {
    int exponent_bits, fraction_bits;

    constexpr int least_exponent() const { return 2 - (1 << (exponent_bits - 1)); }
    constexpr u64 sign() const { return 1ull << (exponent_bits + fraction_bits); }
    // Where the finite values end. e4m3 has only a NaN there.
    constexpr u64 infinity() const {
        return exponent_bits == 4 ? 0x7f : ones(exponent_bits) << fraction_bits;
    }
};

constexpr Format FORMATS[] = {{4, 3}, {5, 2}, {5, 10}, {8, 7}, {8, 10}, {8, 23}, {11, 52}};
static KS_INLINE constexpr Format format_of(Name type) { return FORMATS[type - _e4m3]; }

// A tf32 is an f32 whose low bits are ignored.
constexpr int TF32_SHIFT = 13;

static KS_INLINE float f32(u64 bits) { return __builtin_bit_cast(float, u32(bits)); }
static KS_INLINE double f64(u64 bits) { return __builtin_bit_cast(double, bits); }
static KS_INLINE u64 bits_of(float x) { return x == x ? __builtin_bit_cast(u32, x) : 0x7fffffff; }
static KS_INLINE u64 bits_of(double x) { return __builtin_bit_cast(u64, x); }
static KS_INLINE double power_of_two(int exponent) { return f64(u64(exponent + 1023) << 52); }
static KS_INLINE int exponent_of(double x) { return int(bits_of(x) >> 52 & 0x7ff) - 1023; }

static double decode(Name type, u64 bits) {
    if (type == _f64) return f64(bits);
    if (type == _f32 || type == _tf32) return f32(type == _f32 ? bits : bits & ~ones(TF32_SHIFT));
    const Format format = format_of(type);
    const u64 size = bits & (format.sign() - 1), exponent = size >> format.fraction_bits;
    double x = __builtin_nan("");
    if (size < format.infinity()) {
        const u64 whole = (size & ones(format.fraction_bits)) | u64(exponent != 0)
                                                                    << format.fraction_bits;
        x = whole * power_of_two(exponent - (exponent != 0) + format.least_exponent() -
                                 format.fraction_bits);
    } else if (size == format.infinity() && type != _e4m3) {
        x = __builtin_inf();
    }
    return bits & format.sign() ? -x : x;
}

static KS_INLINE double to_whole(double x, Name rounding) {
    if (rounding == _rz || rounding == _rzi) return __builtin_trunc(x);
    if (rounding == _rm || rounding == _rmi) return __builtin_floor(x);
    if (rounding == _rp || rounding == _rpi) return __builtin_ceil(x);
    return rounding == _rna ? __builtin_round(x) : __builtin_rint(x);
}

static u64 encode(Name type, double x, Name rounding, bool stays_finite = false) {
    if (type == _f64) return bits_of(x);
    const Format format = format_of(type);
    const int shift = type == _tf32 ? TF32_SHIFT : 0, least = format.least_exponent();
    if (x != x) return (format.sign() - 1) << shift;
    const bool is_negative = __builtin_signbit(x);
    const int exponent = exponent_of(x) > least ? exponent_of(x) : least;
    u64 size = format.infinity();
    if (!__builtin_isinf(x)) {
        // Only its sign and that it is not 0 count for a number far below the smallest.
        if (x != 0 && exponent_of(x) < -500) x = is_negative ? -0x1p-500 : 0x1p-500;
        const double steps = to_whole(x * power_of_two(format.fraction_bits - exponent), rounding);
        size = (u64(exponent - least) << format.fraction_bits) + u64(__builtin_fabs(steps));
        stays_finite |= rounding == _rz || rounding == (is_negative ? _rp : _rm);
    }
    if (size >= format.infinity()) size = format.infinity() - stays_finite;
    return (size | (is_negative ? format.sign() : 0)) << shift;
}

// A sum whose last bit is set if it is inexact, so that rounding it again gives what one rounding would.
static double sum_to_round_again(double a, double b) {
    const double sum = a + b, of_b = sum - a, error = (a - (sum - of_b)) + (b - of_b);
    if (!(error < 0 || error > 0) || bits_of(sum) & 1) return sum;
    return f64(bits_of(sum) + ((error > 0) == (sum > 0) ? 1 : -1));
}

template <class F, Name type> static KS_INLINE u64 flushed(u64 bits) {
    constexpr Format format = format_of(type);
    if constexpr (F::template has<_ftz>)
        return bits & format.infinity() ? bits : bits & format.sign();
    return bits;
}

template <class F, class T> static KS_INLINE T clamped(T x) {
    if constexpr (F::template has<_sat>) return x > 1 ? 1 : x > 0 ? x : 0;
    if constexpr (F::template has<_relu>) return x <= 0 ? 0 : x;
    return x;
}

template <class F>
constexpr HardwareRounding HARDWARE_ROUNDING = F::rounding == _rz   ? Round_rz
                                               : F::rounding == _rm ? Round_rd
                                               : F::rounding == _rp ? Round_ru
                                                                    : Round_rn;

// Applies `work` to the operands, or to each half of them.
template <class F, class Work> static KS_INLINE u64 each_half(Work work, u64 a, u64 b, u64 c) {
    if constexpr (is_pair(F::type))
        return u16(work(a, b, c)) | work(a >> 16, b >> 16, c >> 16) << 16;
    return work(a, b, c);
}

// A narrow float, which `work` gets as a `double`.
template <class F, class Work> static KS_INLINE u64 narrow(Work work, u64 a, u64 b, u64 c) {
    constexpr Name type = single(F::type);
    return each_half<F>(
        [=](u64 a, u64 b, u64 c) __attribute__((noinline)) {
            const double x =
                work(decode(type, flushed<F, type>(a)), decode(type, flushed<F, type>(b)),
                     decode(type, flushed<F, type>(c)));
            if constexpr (F::template has<_ftz>) {
                const double least = power_of_two(format_of(type).least_exponent());
                if (__builtin_fabs(decode(type, encode(type, 2 * x, _rn))) < 2 * least)
                    return encode(type, clamped<F>(0 * x), _rn);
            }
            return encode(type, clamped<F>(x), _rn);
        },
        a, b, c);
}

// An instruction on floats. `work` takes three of any type, and rounds as the processor does.
template <class F, class Work> static KS_INLINE u64 real(Work work, u64 a, u64 b = 0, u64 c = 0) {
    if constexpr (F::type != _f32 && F::type != _f64) {
        return narrow<F>(work, a, b, c);
    } else {
        auto value = [](u64 bits) __attribute__((always_inline)) {
            if constexpr (F::type == _f32)
                return f32(flushed<F, _f32>(bits));
            else
                return f64(flushed<F, _f64>(bits));
        };
        auto result = [=](auto a, auto b, auto c, auto x) __attribute__((always_inline)) {
            // What only the coarse steps of subnormals round up to the least normal number is flushed.
            if constexpr (F::template has<_ftz> && F::type == _f32)
                if (__builtin_fabsf(x) == 0x1p-126f &&
                    __builtin_fabsf(2 * work(double(a), double(b), double(c))) < 0x1p-125f)
                    x *= 0;
            return flushed<F, F::type>(bits_of(clamped<F>(x)));
        };
        if constexpr (F::rounding == _rn) {
            return result(value(a), value(b), value(c), work(value(a), value(b), value(c)));
        } else {
            RoundingScope<HARDWARE_ROUNDING<F>> scope;
            const auto x = pinned(value(a)), y = pinned(value(b)), z = pinned(value(c));
            return pinned(result(x, y, z, pinned(work(x, y, z))));
        }
    }
}

#define KS_REAL(...) \
    [](auto a, auto b, auto c) __attribute__((always_inline)) -> decltype(a) { return __VA_ARGS__; }

}  // namespace ks_cpu::ptx
