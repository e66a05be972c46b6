// Random numbers from Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011).
//
// Users rely on a seed giving the same bits on every device, for good. So no maths library is
// called, each operation names its rounding, and no constant here may change.

namespace ks {

KS_DEVICE Pack<unsigned, 4> philox(Pack<unsigned, 4> counter, unsigned key_low, unsigned key_high) {
    KS_UNROLL
    for (int round = 0; round < 10; ++round, key_low += 0x9E3779B9u, key_high += 0xBB67AE85u) {
        unsigned long long first = 0xD2511F53ull * counter.items[0],
                           second = 0xCD9E8D57ull * counter.items[2];
        counter = {{unsigned(second >> 32) ^ counter.items[1] ^ key_low, unsigned(second),
                    unsigned(first >> 32) ^ counter.items[3] ^ key_high, unsigned(first)}};
    }
    return counter;
}

namespace exact {

KS_DEVICE float times(float a, float b) { return __fmul_rn(a, b); }
KS_DEVICE double times(double a, double b) { return __dmul_rn(a, b); }
KS_DEVICE float over(float a, float b) { return __fdiv_rn(a, b); }
KS_DEVICE double over(double a, double b) { return __ddiv_rn(a, b); }
KS_DEVICE float root(float a) { return __fsqrt_rn(a); }
KS_DEVICE double root(double a) { return __dsqrt_rn(a); }

// Coefficient K of each series, as a polynomial in the square of the argument.
template <int N> constexpr double FACTORIAL = N * FACTORIAL<N - 1>;
template <> constexpr double FACTORIAL<0> = 1;
template <int K> struct Atanh {
    static constexpr double value = 1.0 / (2 * K + 1);
};
template <int K> struct Sine {
    static constexpr double value = (K % 2 ? -1 : 1) / FACTORIAL<2 * K + 1>;
};
template <int K> struct Cosine {
    static constexpr double value = (K % 2 ? -1 : 1) / FACTORIAL<2 * K>;
};

// Enough terms for the precision of T, on the ranges below.
template <template <int> class Coefficient, int K = 0, class T> KS_DEVICE T series(T square) {
    constexpr T COEFFICIENT = T(Coefficient<K>::value);
    if constexpr (K == (sizeof(T) == 4 ? 5 : 10))
        return COEFFICIENT;
    else
        return fma(series<Coefficient, K + 1>(square), square, COEFFICIENT);
}

// The logarithm of a positive, normal number.
template <class T> KS_DEVICE T logarithm(T x) {
    typedef typename Choose<sizeof(T) == 4, int, long long>::type Bits;
    constexpr Bits UNIT = Bits(1) << (sizeof(T) == 4 ? 23 : 52);
    // x is `near_one` times 2^power, with `near_one` within a factor of the root of 2 from 1.
    Bits scale = (bit_cast<Bits>(x) - bit_cast<Bits>(T(0.70710678118654752))) & -UNIT;
    T near_one = bit_cast<T>(bit_cast<Bits>(x) - scale), power = T(scale / UNIT);
    T ratio = over(near_one - 1, near_one + 1);
    return fma(power, T(0.69314718055994531),
               times(times(T(2), ratio), series<Atanh>(times(ratio, ratio))));
}

}  // namespace exact

// One of the 2^64 independent streams of a seed, from its word `4 * block` on.
class Random {
    unsigned long long seed, stream, block;
    Pack<unsigned, 4> words = {};
    int left = 0;

public:
    KS_DEVICE Random(unsigned long long seed, unsigned long long stream,
                     unsigned long long block = 0)
        : seed(seed), stream(stream), block(block) {}

    KS_DEVICE unsigned bits32() {
        if (left == 0) {
            Pack<unsigned, 4> counter = {
                {unsigned(block), unsigned(block >> 32), unsigned(stream), unsigned(stream >> 32)}};
            words = philox(counter, unsigned(seed), unsigned(seed >> 32));
            ++block, left = 4;
        }
        // Shifting keeps the words in registers, which an index would not.
        unsigned word = words.items[0];
        words = {{words.items[1], words.items[2], words.items[3], 0}};
        --left;
        return word;
    }

    KS_DEVICE unsigned long long bits64() {
        unsigned long long low = bits32();
        return low | (unsigned long long)bits32() << 32;
    }

    // An integer from 0 to `last`, both included. No value is favoured by more than 2^-32 of its
    // chance for an `unsigned`, which takes two words, or by 2^-64 for 64 bits, which take four.
    template <class T> KS_DEVICE T up_to(T last) {
        unsigned long long count = last + 1ull, high = bits64();
        if constexpr (sizeof(T) <= 4) return __umul64hi(high, count);
        unsigned long long carried = __umul64hi(bits64(), count);
        return count == 0 ? high : __umul64hi(high, count) + (high * count + carried < carried);
    }

    // At least 0 and below 1. A `float` takes one word, and a `double` two.
    template <class T = float> KS_DEVICE T uniform() {
        static_assert(sizeof(T) >= 4, "draw a float or a double");
        if constexpr (sizeof(T) == 4)
            return exact::times(float(bits32() >> 8), 0x1p-24f);
        else
            return exact::times(double(bits64() >> 11), 0x1p-53);
    }

    // Two independent standard normal numbers, by the Box-Muller transform.
    template <class T = float> KS_DEVICE Pack<T, 2> normal_pair() {
        using namespace exact;
        static_assert(sizeof(T) >= 4, "draw a float or a double");
        constexpr T STEP = sizeof(T) == 4 ? 0x1p-32 : 0x1p-64;
        auto draw = [&] {
            if constexpr (sizeof(T) == 4)
                return bits32();
            else
                return bits64();
        };
        T radius = root(times(T(-2), logarithm(fma(T(draw()), STEP, STEP / 2))));

        // The top two bits pick a quadrant, and the others an angle within it.
        auto turn = draw();
        int quadrant = int(turn >> (8 * sizeof(turn) - 2));
        T angle = times(fma(T(turn << 2), STEP, T(-0.5)), T(1.5707963267948966)),
          square = times(angle, angle);
        T sine = times(angle, series<Sine>(square)), cosine = series<Cosine>(square);
        if (quadrant & 2) radius = -radius;
        return {{times(radius, quadrant & 1 ? -sine : cosine),
                 times(radius, quadrant & 1 ? cosine : sine)}};
    }

    template <class T = float> KS_DEVICE T normal() { return normal_pair<T>().items[0]; }
};

}  // namespace ks
