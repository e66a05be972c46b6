// A seeded bijection of [0, size) that any thread can evaluate at any place, with no memory.
//
// Users rely on a seed giving the same order for good: no constant here may change.

namespace shuffle {

// The output function of SplitMix64.
__device__ __forceinline__ unsigned long long mix(unsigned long long bits) {
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9ull;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBull;
    return bits ^ bits >> 31;
}

// Number `index` of a family of seeds. Neighbouring seeds have unrelated families.
__device__ __forceinline__ unsigned long long derive(unsigned long long seed,
                                                     unsigned long long index) {
    return mix(mix(seed) + (index + 1) * 0x9E3779B97F4A7C15ull);
}

constexpr int ROUNDS = 8;

// One odd key for each round.
struct Keys {
    unsigned words[ROUNDS];

    __device__ __forceinline__ explicit Keys(unsigned long long seed) {
#pragma unroll
        for (int pair = 0; pair < ROUNDS / 2; ++pair) {
            unsigned long long bits = derive(seed, pair);
            words[2 * pair] = unsigned(bits) | 1;
            words[2 * pair + 1] = unsigned(bits >> 32) | 1;
        }
    }

    // Other keys, for much less than the cost of a new seed.
    __device__ __forceinline__ Keys salted(unsigned salt) const {
        Keys other = *this;
#pragma unroll
        for (int round = 0; round < ROUNDS; ++round) other.words[round] += 2 * salt;
        return other;
    }
};

// A Feistel network on a nearly square grid of at least `size` places. Its rounds take turns to
// rotate each column and each row by a keyed amount.
//
// The width is even, so a rotation of a row can be odd and both parities are equally likely.
struct Grid {
    unsigned size;
    unsigned width_bits;
    unsigned height;
    unsigned passes;

    // `size` is at least 1.
    __device__ __forceinline__ explicit Grid(unsigned size) : size(size) {
        unsigned last = max(size, 16u) - 1;
        width_bits = (32 - __clz(last)) / 2;
        height = (last >> width_bits) + 1;
        // Two places that share a row keep their distance with a chance of height^(-rounds / 2),
        // so a small grid needs more rounds.
        passes = size > 16384 ? 1 : size > 256 ? 2 : 4;
    }

    __device__ __forceinline__ void split(unsigned place, unsigned& row, unsigned& column) const {
        row = place >> width_bits;
        column = place & ((1u << width_bits) - 1);
    }

    __device__ __forceinline__ unsigned join(unsigned row, unsigned column) const {
        return row << width_bits | column;
    }

    // The high bits are the good ones.
    static __device__ __forceinline__ unsigned hash(unsigned value, unsigned key) {
        unsigned bits = value * 0x9E3779B1u + key;
        return (bits ^ bits >> 16) * key;
    }

    // Two rounds.
    __device__ __forceinline__ void turn(unsigned first_key, unsigned second_key, unsigned& row,
                                         unsigned& column) const {
        row += __umulhi(hash(column, first_key), height);
        row = min(row, row - height);
        column += hash(row, second_key) >> (32 - width_bits);
        column &= (1u << width_bits) - 1;
    }
};

// What sets the keys of one pass through the rounds apart from those of the one before.
constexpr unsigned PASS_SALT = 0x6A09E667u;

class Permutation {
    Keys keys;
    Grid grid;

    __device__ __forceinline__ void rotate(const Keys& by, unsigned& row, unsigned& column) const {
#pragma unroll
        for (int round = 0; round < ROUNDS; round += 2)
            grid.turn(by.words[round], by.words[round + 1], row, column);
    }

public:
    // `size` is at least 1.
    __device__ __forceinline__ Permutation(unsigned size, const Keys& keys)
        : keys(keys), grid(size) {}

    // `place` is below `size`, or lies on the way of one that is.
    __device__ __forceinline__ unsigned operator()(unsigned place) const {
        unsigned row;
        unsigned column;
        grid.split(place, row, column);
        // A place past the end moves on along its cycle, which must lead back inside.
        do {
            rotate(keys, row, column);
#pragma unroll 1
            for (unsigned pass = 1; pass < grid.passes; ++pass)
                rotate(keys.salted(pass * PASS_SALT), row, column);
            place = grid.join(row, column);
        } while (place >= grid.size);
        return place;
    }
};

}  // namespace shuffle
