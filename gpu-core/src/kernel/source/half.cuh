// 16-bit floats that need no toolkit header. They are stored narrow and computed with as float.

namespace ks {

struct Binary16 {
    static KS_DEVICE float widen(unsigned short bits) {
#ifdef __CUDA_ARCH__
        float value;
        asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
        return value;
#else
        unsigned exponent = bits & 0x7c00, shifted = (bits & 0x7fffu) << 13;
        unsigned subnormal = bit_cast<unsigned>((bits & 0x3ff) * 0x1p-24f);
        unsigned size =
            exponent == 0 ? subnormal : shifted + (exponent == 0x7c00 ? 0x70000000 : 0x38000000);
        return bit_cast<float>((bits & 0x8000u) << 16 | size);
#endif
    }

    static KS_DEVICE unsigned short narrow(float value) {
#ifdef __CUDA_ARCH__
        unsigned short bits;
        asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
        return bits;
#else
        unsigned bits = bit_cast<unsigned>(value), size = bits & 0x7fffffff;
        // Floats near one half are 2^-24 apart, as subnormal halves are, so the addition rounds.
        unsigned subnormal = bit_cast<unsigned>(bit_cast<float>(size) + 0.5f) - 0x3f000000;
        unsigned normal = (size - 0x38000000 + 0xfff + (size >> 13 & 1)) >> 13;
        unsigned rounded = size < 0x38800000 ? subnormal : size < 0x477ff000 ? normal : 0x7c00;
        return size > 0x7f800000 ? 0x7fff : (bits >> 16 & 0x8000) | rounded;
#endif
    }
};

struct Brain16 {
    static KS_DEVICE float widen(unsigned short bits) {
        return bit_cast<float>(unsigned(bits) << 16);
    }

    static KS_DEVICE unsigned short narrow(float value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
        unsigned short bits;
        asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(value));
        return bits;
#else
        unsigned bits = bit_cast<unsigned>(value);
        return value != value ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
#endif
    }
};

// An inexact result gets an odd last bit, so that rounding it again equals rounding `value` once.
KS_DEVICE float round_to_odd(double value) {
    float nearest = float(value);
    unsigned bits = bit_cast<unsigned>(nearest);
    if (nearest == value || value != value || bits % 2) return nearest;
    return bit_cast<float>((nearest > value) == (value > 0) ? bits - 1 : bits + 1);
}

template <class Format> struct Narrow {
    unsigned short bits;

    Narrow() = default;
    KS_DEVICE Narrow(float value) : bits(Format::narrow(value)) {}
    template <class U, class = decltype(double(*(U*)0))>
    KS_DEVICE Narrow(U value)
        : Narrow(sizeof(U) <= 2 ? float(value) : round_to_odd(double(value))) {}
    KS_DEVICE operator float() const { return Format::widen(bits); }

    template <class U> KS_DEVICE Narrow& operator+=(U other) {
        return *this = float(*this) + other;
    }
    template <class U> KS_DEVICE Narrow& operator-=(U other) {
        return *this = float(*this) - other;
    }
    template <class U> KS_DEVICE Narrow& operator*=(U other) {
        return *this = float(*this) * other;
    }
    template <class U> KS_DEVICE Narrow& operator/=(U other) {
        return *this = float(*this) / other;
    }

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 700
    friend KS_DEVICE Narrow atomicAdd(Narrow* target, Narrow amount) {
        Narrow seen = Narrow(), expected;
        do {
            expected = seen;
            seen.bits =
                ::atomicCAS(&target->bits, expected.bits, Format::narrow(expected + amount));
        } while (seen.bits != expected.bits);
        return seen;
    }
#endif
};

typedef Narrow<Binary16> f16;
typedef Narrow<Brain16> bf16;

}  // namespace ks
