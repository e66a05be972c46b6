// A 16-bit floating-point type and its pair, with what CUDA defines for both `half` and `bfloat16`.
// The including header names them in KS_ONE, KS_TWO, KS_RAW_ONE and KS_RAW_TWO, spells function
// names with KS_NAME, and gives KS_MANTISSA_BITS.

#ifndef KS_NARROW_FLOAT
#define KS_NARROW_FLOAT

namespace ks_cpu {

enum Rounding { ToNearest, ToZero, Down, Up };

// An inexact sum gets an odd last bit, so that rounding it again equals rounding once.
inline double sum_rounded_to_odd(double a, double b) {
    const double sum = a + b, share = sum - a, lost = (a - (sum - share)) + (b - share);
    const long long bits = __double_as_longlong(sum);
    if (!(fabs(lost) > 0) || bits % 2) return sum;
    return __longlong_as_double((lost > 0) == (sum > 0) ? bits + 1 : bits - 1);
}

template <int MANTISSA_BITS> struct NarrowFormat {
    static constexpr int LOWEST_EXPONENT = 2 - (1 << (14 - MANTISSA_BITS));
    static constexpr unsigned UNIT = 1 << MANTISSA_BITS, INFINITE = 0x8000 - UNIT;

    static float widen(unsigned bits) {
        if (MANTISSA_BITS == 7) return __uint_as_float(bits << 16);
        unsigned magnitude = bits & 0x7fff, sign = (bits & 0x8000) << 16;
        if (magnitude >= INFINITE) return __uint_as_float(sign | 0x7f800000 | magnitude << 13);
        return __uint_as_float(sign | magnitude << 13) * 0x1p112f;
    }

    // Rounds once, from a type that holds every float and every sum or product of two narrow ones.
    static unsigned short narrow(double x, Rounding rounding = ToNearest) {
        if (x != x) return 0x7fff;
        const unsigned sign = signbit(x) << 15;
        if (isinf(x)) return sign | INFINITE;
        const int exponent =
            max(int(__double_as_longlong(x) >> 52 & 0x7ff) - 1023, LOWEST_EXPONENT);
        const double units =
            fabs(x) * __longlong_as_double((1023ll + MANTISSA_BITS - exponent) << 52);
        const bool is_away = rounding == (sign ? Down : Up);
        const unsigned mantissa = rounding == ToNearest ? rint(units)
                                  : is_away             ? ceil(units)
                                                        : floor(units);
        const unsigned bits = ((exponent - LOWEST_EXPONENT) << MANTISSA_BITS) + mantissa;
        return sign | min(bits, rounding == ToNearest || is_away ? INFINITE : INFINITE - 1);
    }

    // Of the bits that a double cannot hold, it only matters whether any is set.
    template <class Integer, class = decltype(Integer() % 1)>
    static unsigned short narrow(Integer x, Rounding rounding = ToNearest) {
        unsigned long long size = x < 0 ? 0ull - x : x;
        if (size >> 53) size = (size | ((size & 0x7ff) + 0x7ff)) & ~0x7ffull;
        return narrow(x < 0 ? -double(size) : double(size), rounding);
    }
};

}  // namespace ks_cpu

#endif

#define KS_FORMAT ks_cpu::NarrowFormat<KS_MANTISSA_BITS>

struct KS_RAW_ONE {
    unsigned short x;
};
struct alignas(4) KS_RAW_TWO {
    unsigned short x, y;
};

struct KS_ONE {
    unsigned short __x;
    KS_ONE() = default;
    constexpr KS_ONE(KS_RAW_ONE raw) : __x(raw.x) {}
    template <class T, class = ks_cpu::Real<T>, class = char[__is_class(T) ? -1 : 1]>
    KS_ONE(T value) : __x(KS_FORMAT::narrow(value)) {}
    operator float() const { return KS_FORMAT::widen(__x); }
    template <class T, class = decltype(T() % 1)> explicit operator T() const {
        if constexpr (T(2) == T(1))
            return float(*this) != 0;
        else
            return ks_cpu::saturate<T>(float(*this));
    }
    operator KS_RAW_ONE() const { return {__x}; }
};

struct alignas(4) KS_TWO {
    KS_ONE
    x, y;
    KS_TWO() = default;
    constexpr KS_TWO(KS_ONE low, KS_ONE high) : x(low), y(high) {}
    constexpr KS_TWO(KS_RAW_TWO raw) : x(KS_RAW_ONE{raw.x}), y(KS_RAW_ONE{raw.y}) {}
    operator KS_RAW_TWO() const { return {x.__x, y.__x}; }
};

// Conversions.

inline KS_ONE KS_NAME(__ushort_as_, )(unsigned short bits) { return KS_RAW_ONE{bits}; }
inline KS_ONE KS_NAME(__short_as_, )(short bits) { return KS_NAME(__ushort_as_, )(bits); }
inline unsigned short KS_NAME(__, _as_ushort)(KS_ONE x) { return x.__x; }
inline short KS_NAME(__, _as_short)(KS_ONE x) { return x.__x; }
inline float KS_NAME(__, 2float)(KS_ONE x) { return x; }
inline KS_ONE KS_NAME(__float2, )(float x) { return x; }
inline KS_ONE KS_NAME(__double2, )(double x) { return x; }

#define KS_FROM(name, T, mode, rounding)                                        \
    inline KS_ONE KS_NAME(__##name##2, mode)(T x) {                             \
        return KS_NAME(__ushort_as_, )(KS_FORMAT::narrow(x, ks_cpu::rounding)); \
    }
#define KS_FROM_EACH(name, T)        \
    KS_FROM(name, T, _rn, ToNearest) \
    KS_FROM(name, T, _rz, ToZero)    \
    KS_FROM(name, T, _rd, Down)      \
    KS_FROM(name, T, _ru, Up)
#define KS_TO(name, T, mode, round) \
    inline T KS_NAME(__, 2##name##mode)(KS_ONE x) { return ks_cpu::saturate<T>(round(x)); }
#define KS_INTEGER(name, T)     \
    KS_FROM_EACH(name, T)       \
    KS_TO(name, T, _rn, rintf)  \
    KS_TO(name, T, _rz, truncf) \
    KS_TO(name, T, _rd, floorf) \
    KS_TO(name, T, _ru, ceilf)
KS_FROM_EACH(float, float)
KS_INTEGER(short, short)
KS_INTEGER(ushort, unsigned short)
KS_INTEGER(int, int)
KS_INTEGER(uint, unsigned)
KS_INTEGER(ll, long long)
KS_INTEGER(ull, unsigned long long)
KS_TO(char, signed char, _rz, truncf)
KS_TO(uchar, unsigned char, _rz, truncf)

inline KS_TWO KS_NAME(make_, 2)(KS_ONE low, KS_ONE high) { return {low, high}; }
inline KS_TWO KS_NAME(__halves2, 2)(KS_ONE low, KS_ONE high) { return {low, high}; }
inline KS_TWO KS_NAME(__floats2, 2_rn)(float low, float high) { return {low, high}; }
inline KS_TWO KS_NAME(__float2, 2_rn)(float both) { return {both, both}; }
inline KS_TWO KS_NAME(__float22, 2_rn)(float2 pair) { return {pair.x, pair.y}; }
inline float2 KS_NAME(__, 22float2)(KS_TWO pair) { return {pair.x, pair.y}; }
inline KS_ONE KS_NAME(__low2, )(KS_TWO pair) { return pair.x; }
inline KS_ONE KS_NAME(__high2, )(KS_TWO pair) { return pair.y; }
inline float __low2float(KS_TWO pair) { return pair.x; }
inline float __high2float(KS_TWO pair) { return pair.y; }
inline KS_TWO KS_NAME(__low2, 2)(KS_TWO pair) { return {pair.x, pair.x}; }
inline KS_TWO KS_NAME(__high2, 2)(KS_TWO pair) { return {pair.y, pair.y}; }
inline KS_TWO KS_NAME(__lows2, 2)(KS_TWO a, KS_TWO b) { return {a.x, b.x}; }
inline KS_TWO KS_NAME(__highs2, 2)(KS_TWO a, KS_TWO b) { return {a.y, b.y}; }
inline KS_TWO __lowhigh2highlow(KS_TWO pair) { return {pair.y, pair.x}; }

// Arithmetic.

#define KS_UNARY(one, two, ...)        \
    inline KS_ONE one(KS_ONE narrow) { \
        float x = narrow;              \
        return __VA_ARGS__;            \
    }                                  \
    inline KS_TWO two(KS_TWO pair) { return {one(pair.x), one(pair.y)}; }
#define KS_BINARY(one, two, ...)                   \
    inline KS_ONE one(KS_ONE left, KS_ONE right) { \
        double a = left, b = right;                \
        return __VA_ARGS__;                        \
    }                                              \
    inline KS_TWO two(KS_TWO a, KS_TWO b) { return {one(a.x, b.x), one(a.y, b.y)}; }
#define KS_FUSED(one, two, finish)                                       \
    inline KS_ONE one(KS_ONE a, KS_ONE b, KS_ONE c) {                    \
        double x = ks_cpu::sum_rounded_to_odd(double(a) * double(b), c); \
        return finish;                                                   \
    }                                                                    \
    inline KS_TWO two(KS_TWO a, KS_TWO b, KS_TWO c) {                    \
        return {one(a.x, b.x, c.x), one(a.y, b.y, c.y)};                 \
    }
#define KS_ARITHMETIC(name, symbol)                                                      \
    KS_BINARY(__h##name, __h##name##2, a symbol b)                                       \
    KS_BINARY(__h##name##_rn, __h##name##2_rn, a symbol b)                               \
    KS_BINARY(__h##name##_sat, __h##name##2_sat, fmin(fmax(a symbol b, 0.0), 1.0))       \
    inline KS_ONE operator symbol(KS_ONE a, KS_ONE b) { return __h##name(a, b); }        \
    inline KS_TWO operator symbol(KS_TWO a, KS_TWO b) { return __h##name##2(a, b); }     \
    inline KS_ONE& operator symbol## = (KS_ONE & a, KS_ONE b) { return a = a symbol b; } \
    inline KS_TWO& operator symbol## = (KS_TWO & a, KS_TWO b) { return a = a symbol b; }
KS_ARITHMETIC(add, +)
KS_ARITHMETIC(sub, -)
KS_ARITHMETIC(mul, *)
KS_ARITHMETIC(div, /)
inline KS_TWO __h2div(KS_TWO a, KS_TWO b) { return a / b; }
KS_FUSED(__hfma, __hfma2, x)
KS_FUSED(__hfma_sat, __hfma2_sat, fmin(fmax(x, 0.0), 1.0))
KS_FUSED(__hfma_relu, __hfma2_relu, x <= 0 ? 0.0 : x)
inline KS_TWO __hcmadd(KS_TWO a, KS_TWO b, KS_TWO c) {
    return {__hfma(-float(a.y), b.y, __hfma(a.x, b.x, c.x)),
            __hfma(a.y, b.x, __hfma(a.x, b.y, c.y))};
}
KS_BINARY(__hmin, __hmin2, fmin(a, b))
KS_BINARY(__hmin_nan, __hmin2_nan, a != a || b != b ? NAN : fmin(a, b))
KS_BINARY(__hmax, __hmax2, fmax(a, b))
KS_BINARY(__hmax_nan, __hmax2_nan, a != a || b != b ? NAN : fmax(a, b))
KS_UNARY(__hneg, __hneg2, -x)
KS_UNARY(__habs, __habs2, fabsf(x))
KS_UNARY(hrcp, h2rcp, 1 / x)
KS_UNARY(htanh_approx, h2tanh_approx, tanhf(x))

#define KS_MATHS(name) KS_UNARY(h##name, h2##name, name##f(x))
KS_MATHS(sqrt)
KS_MATHS(rsqrt)
KS_MATHS(exp)
KS_MATHS(exp2)
KS_MATHS(exp10)
KS_MATHS(log)
KS_MATHS(log2)
KS_MATHS(log10)
KS_MATHS(sin)
KS_MATHS(cos)
KS_MATHS(tanh)
KS_MATHS(floor)
KS_MATHS(ceil)
KS_MATHS(trunc)
KS_MATHS(rint)

inline KS_ONE operator+(KS_ONE x) { return x; }
inline KS_ONE operator-(KS_ONE x) { return __hneg(x); }
inline KS_TWO operator+(KS_TWO x) { return x; }
inline KS_TWO operator-(KS_TWO x) { return __hneg2(x); }

#define KS_STEP(T, symbol, ...)                                  \
    inline T& operator symbol(T& x) { return x += __VA_ARGS__; } \
    inline T operator symbol(T& x, int) {                        \
        T old = x;                                               \
        return symbol x, old;                                    \
    }
KS_STEP(KS_ONE, ++, 1)
KS_STEP(KS_ONE, --, -1)
KS_STEP(KS_TWO, ++, {1, 1})
KS_STEP(KS_TWO, --, {-1, -1})

// Comparisons. Those that end in `u` are true for NaN, and the others false.

#define KS_TEST(name, ...)                                                        \
    inline bool __h##name(KS_ONE left, KS_ONE right) {                            \
        float a = left, b = right;                                                \
        return __VA_ARGS__;                                                       \
    }                                                                             \
    inline KS_TWO __h##name##2(KS_TWO a, KS_TWO b) {                              \
        return {int(__h##name(a.x, b.x)), int(__h##name(a.y, b.y))};              \
    }                                                                             \
    inline unsigned __h##name##2_mask(KS_TWO a, KS_TWO b) {                       \
        return __h##name(a.x, b.x) * 0xffffu | __h##name(a.y, b.y) * 0xffff0000u; \
    }                                                                             \
    inline bool __hb##name##2(KS_TWO a, KS_TWO b) {                               \
        return __h##name(a.x, b.x) && __h##name(a.y, b.y);                        \
    }
#define KS_COMPARE(name, symbol, as_operator)                                          \
    KS_TEST(name, a == a && b == b && a symbol b)                                      \
    KS_TEST(name##u, a != a || b != b || a symbol b)                                   \
    inline bool operator symbol(KS_ONE a, KS_ONE b) { return __h##as_operator(a, b); } \
    inline bool operator symbol(KS_TWO a, KS_TWO b) { return __hb##as_operator##2(a, b); }
KS_COMPARE(eq, ==, eq)
KS_COMPARE(ne, !=, neu)
KS_COMPARE(lt, <, lt)
KS_COMPARE(le, <=, le)
KS_COMPARE(gt, >, gt)
KS_COMPARE(ge, >=, ge)
inline bool __hisnan(KS_ONE x) { return isnan(float(x)); }
inline KS_TWO __hisnan2(KS_TWO pair) { return {int(__hisnan(pair.x)), int(__hisnan(pair.y))}; }
inline int __hisinf(KS_ONE x) { return !isinf(float(x)) ? 0 : float(x) < 0 ? -1 : 1; }

#define KS_ATOMIC(T, Word)                                                        \
    static inline T atomicAdd(T* at, T value) {                                   \
        auto add = [=](Word old) {                                                \
            return __builtin_bit_cast(Word, __builtin_bit_cast(T, old) + value);  \
        };                                                                        \
        return __builtin_bit_cast(                                                \
            T, ks_cpu::update<ks_cpu::Access::AtomicAccumulate>((Word*)at, add)); \
    }
KS_ATOMIC(KS_ONE, unsigned short)
KS_ATOMIC(KS_TWO, unsigned)

#undef KS_FORMAT
#undef KS_FROM
#undef KS_FROM_EACH
#undef KS_TO
#undef KS_INTEGER
#undef KS_UNARY
#undef KS_BINARY
#undef KS_FUSED
#undef KS_ARITHMETIC
#undef KS_MATHS
#undef KS_STEP
#undef KS_TEST
#undef KS_COMPARE
#undef KS_ATOMIC
#undef KS_ONE
#undef KS_TWO
#undef KS_RAW_ONE
#undef KS_RAW_TWO
#undef KS_NAME
#undef KS_MANTISSA_BITS
