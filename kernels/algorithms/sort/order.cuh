// Maps each element to an unsigned key that orders it as NumPy's sort does: both zeros are one
// key, and all NaNs are the last.

namespace order {

template <int BYTES> struct Unsigned;
template <> struct Unsigned<1> {
    using Type = unsigned char;
};
template <> struct Unsigned<2> {
    using Type = unsigned short;
};
template <> struct Unsigned<4> {
    using Type = unsigned;
};
template <> struct Unsigned<8> {
    using Type = unsigned long long;
};

template <class T> struct Of {
    using Bits = typename Unsigned<sizeof(T)>::Type;
    static constexpr Bits SIGN = T(-1) < T(0) ? Bits(1) << (8 * sizeof(T) - 1) : 0;
    // The bits of an element that nothing comes after.
    static constexpr Bits LAST = Bits(~SIGN);
    static __device__ __forceinline__ Bits key(Bits bits) { return bits ^ SIGN; }
};

template <class Word, Word INFINITE> struct OfFloat {
    using Bits = Word;
    static constexpr Bits SIGN = Bits(1) << (8 * sizeof(Bits) - 1);
    static constexpr Bits LAST = Bits(~SIGN);
    static __device__ __forceinline__ Bits key(Bits bits) {
        Bits number = bits >= SIGN ? Bits(0 - bits) : Bits(bits + SIGN);
        return Bits(bits & ~SIGN) > INFINITE ? Bits(~Bits(0)) : number;
    }
};

template <> struct Of<ks::f16> : OfFloat<unsigned short, 0x7C00> {};
template <> struct Of<ks::bf16> : OfFloat<unsigned short, 0x7F80> {};
template <> struct Of<float> : OfFloat<unsigned, 0x7F800000> {};
template <> struct Of<double> : OfFloat<unsigned long long, 0x7FF0000000000000> {};

template <class T> using Bits = typename Of<T>::Bits;

template <class T> __device__ __forceinline__ Bits<T> key_of(T value) {
    Bits<T> bits;
    memcpy(&bits, &value, sizeof bits);
    return Of<T>::key(bits);
}

}  // namespace order
