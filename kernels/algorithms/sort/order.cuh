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
    static constexpr bool IS_FLOAT = false;
    static constexpr Bits SIGN = T(-1) < T(0) ? Bits(1) << (8 * sizeof(T) - 1) : 0;
    // The bits of an element that nothing comes before, and of one that nothing comes after.
    static constexpr Bits FIRST = SIGN;
    static constexpr Bits LAST = Bits(~SIGN);
    static __device__ __forceinline__ Bits key(Bits bits) { return bits ^ SIGN; }
    // The bits of an element that has this key.
    static __device__ __forceinline__ Bits bits(Bits key) { return key ^ SIGN; }
};

template <class Word, Word INFINITE> struct OfFloat {
    using Bits = Word;
    static constexpr bool IS_FLOAT = true;
    static constexpr Bits SIGN = Bits(1) << (8 * sizeof(Bits) - 1);
    static constexpr Bits FIRST = SIGN | INFINITE;
    static constexpr Bits LAST = Bits(~SIGN);
    static constexpr Bits ZERO_KEY = SIGN;
    static constexpr Bits NAN_KEY = Bits(~Bits(0));
    static __device__ __forceinline__ Bits key(Bits bits) {
        Bits number = bits >= SIGN ? Bits(0 - bits) : Bits(bits + SIGN);
        return Bits(bits & ~SIGN) > INFINITE ? NAN_KEY : number;
    }
    static __device__ __forceinline__ Bits bits(Bits key) {
        return key >= SIGN ? Bits(key - SIGN) : Bits(0 - key);
    }
};

template <> struct Of<ks::f16> : OfFloat<unsigned short, 0x7C00> {};
template <> struct Of<ks::bf16> : OfFloat<unsigned short, 0x7F80> {};
template <> struct Of<float> : OfFloat<unsigned, 0x7F800000> {};
template <> struct Of<double> : OfFloat<unsigned long long, 0x7FF0000000000000> {};

// An element that sorts largest first.
template <class T> struct Reversed {
    T element;
};

template <class T> struct Of<Reversed<T>> {
    using Bits = typename Of<T>::Bits;
    static constexpr bool IS_FLOAT = Of<T>::IS_FLOAT;
    static constexpr Bits LAST = Of<T>::FIRST;
    static constexpr Bits ZERO_KEY = Bits(~Of<T>::SIGN);
    static constexpr Bits NAN_KEY = 0;
    static __device__ __forceinline__ Bits key(Bits bits) { return Bits(~Of<T>::key(bits)); }
    static __device__ __forceinline__ Bits bits(Bits key) { return Of<T>::bits(Bits(~key)); }
};

template <class T, bool DESCENDING>
using Directed = typename ks::Choose<DESCENDING, Reversed<T>, T>::type;

template <class T> using Bits = typename Of<T>::Bits;

template <class T> __device__ __forceinline__ Bits<T> key_of(T value) {
    Bits<T> bits;
    memcpy(&bits, &value, sizeof bits);
    return Of<T>::key(bits);
}

}  // namespace order
