// Reads a feature's classes.

namespace information {

using spread::u32;
using spread::u64;

// One feature of a group. The tables of a group are stacked, with a line for each class.
struct Member {
    u32 feature;
    u32 classes;
    u32 first_line;
};

template <class T> __device__ __forceinline__ bool is_below(T code, u32 classes) {
    return sizeof(T) <= 4 ? u32(code) < classes : u64(code) < classes;
}

// A feature's classes, told apart by stratum. With one stratum, `strata` is not read.
template <class T> struct Feature {
    const T* codes;
    const u32* strata;
    u32 classes;
    u32 lines;

    __device__ __forceinline__ Feature(const T* features, u32 rows, Member member,
                                       const u32* strata, u32 strata_count)
        : codes(features + u64(member.feature) * rows), strata(strata), classes(member.classes),
          lines(member.classes * strata_count) {}

    // The line on which the classes of the row's stratum start.
    __device__ __forceinline__ u32 base(u64 row) const {
        return lines == classes ? 0 : strata[row] * classes;
    }
};

}  // namespace information
