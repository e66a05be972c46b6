// Reads the two sides of a table: a feature's classes, and the shuffled target's.

namespace information {

using spread::u32;
using spread::u64;

// One feature of a group. The tables of a group are stacked, with a line for each class.
struct Member {
    u32 feature, classes, first_line;
};

template <class T> __device__ __forceinline__ bool is_below(T code, u32 classes) {
    return sizeof(T) <= 4 ? u32(code) < classes : u64(code) < classes;
}

// A feature's classes, told apart by stratum. With one stratum, `strata` is not read.
template <class T> struct Feature {
    const T* codes;
    const u32* strata;
    u32 classes, lines;

    __device__ __forceinline__ Feature(const T* features, u32 rows, Member member,
                                       const u32* strata, u32 strata_count)
        : codes(features + u64(member.feature) * rows), strata(strata), classes(member.classes),
          lines(member.classes * strata_count) {}

    // The line on which the classes of the row's stratum start.
    __device__ __forceinline__ u32 base(u64 row) const {
        return lines == classes ? 0 : strata[row] * classes;
    }
};

// A shuffle deals the sorted target to the rows, so a class follows from a row's new place with
// no look at the target itself.
//
// `starts` has 2 * `half` entries for each stratum: its size, and then where classes 1, 2, …
// start, padded with the size.
template <bool STRATIFIED> class ShuffledTarget {
    shuffle::Keys keys;
    const u32 *starts, *strata, *ranks;
    u32 half, middle;
    shuffle::Permutation whole;

    // The last class that starts at or before `place`.
    __device__ __forceinline__ u32 class_at(u32 place, const u32* starts, u32 middle) const {
        u32 found = place >= middle ? half : 0;
#pragma unroll 1
        for (u32 step = half / 2; step > 0; step /= 2)
            if (place >= starts[found + step]) found += step;
        return found;
    }

public:
    __device__ __forceinline__ ShuffledTarget(u64 seed, u64 number, const u32* starts, u32 half,
                                              const u32* strata, const u32* ranks)
        : keys(shuffle::derive(seed, number)), starts(starts), strata(strata), ranks(ranks),
          half(half), middle(starts[half]), whole(starts[0], keys) {}

    __device__ __forceinline__ u32 operator()(u32 row) const {
        if constexpr (STRATIFIED) {
            u32 stratum = strata[row];
            const u32* own = starts + u64(stratum) * 2 * half;
            shuffle::Permutation order(own[0], keys.salted(u32(shuffle::mix(stratum))));
            return class_at(order(ranks[row]), own, own[half]);
        } else {
            return class_at(whole(row), starts, middle);
        }
    }
};

}  // namespace information
