// Finds the bin of a value. Each binner returns `bins` for a value that has none.

namespace histogram {

using spread::u32;
using spread::u64;

template <bool FIRST, class A, class B> struct Either {
    using Type = A;
};
template <class A, class B> struct Either<false, A, B> {
    using Type = B;
};

// Bin k holds the integer k, and if WRAPS also k - bins. Any other value is an error.
template <class T, bool WRAPS> struct Integers {
    // A negative value becomes a huge one, and there are fewer than 2^31 bins.
    using Unsigned = typename Either<sizeof(T) <= 4, u32, u64>::Type;
    u32 bins;
    Unsigned largest = 0;

    __device__ __forceinline__ u32 operator()(T value) {
        Unsigned bin = Unsigned(value);
        if constexpr (WRAPS) bin += value < 0 ? bins : 0;
        largest = max(largest, bin);
        return u32(min(bin, Unsigned(bins)));
    }

    __device__ __forceinline__ void report(u64* alarm) const {
        if (largest < bins) return;
        const bool has_wrapped = WRAPS && T(-1) < T(0) && largest > Unsigned(-1) / 2;
        ks::raise(alarm, T(has_wrapped ? largest - bins : largest));
    }
};

// Bin k holds edges[k] <= value < edges[k + 1], and the last bin holds its right edge too.
//
// A straight line turns a value into a guess, which never falls as the value rises. The host has
// worked out the guess at every edge, and `edges.rs` sums that up in one of two ways:
//
// - For even edges the guess is the bin, give or take `margin`. Only a value that near an edge
//   needs to look at the edges.
// - For others it is a cell of `directory`, which holds the first and last bin that meet the cell.
template <class T, class Edge, bool EVEN> struct Intervals {
    const Edge* edges;
    const ks::Pack<u32, 2>* directory;
    u32 bins;
    u32 cells;
    Edge low;
    Edge high;
    Edge origin;
    Edge scale;
    Edge margin;

    __device__ __forceinline__ u32 operator()(T element) const {
        Edge value = Edge(element);
        Edge guess = (value - origin) * scale;
        if (!(value >= low && value <= high)) return bins;
        if constexpr (EVEN) {
            u32 bin = u32(guess);
            if (fabs(guess - Edge(bin) - Edge(0.5)) < Edge(0.5) - margin) return bin;
            return search(value, max(bin, 1u) - 1, min(bin + 1, bins - 1));
        } else {
            ks::Pack<u32, 2> cell = directory[u32(fmin(fmax(guess, Edge(0)), Edge(cells - 1)))];
            return search(value, cell.items[0], cell.items[1]);
        }
    }

    // The last bin from `first` to `last` whose left edge is not above the value.
    __device__ __forceinline__ u32 search(Edge value, u32 first, u32 last) const {
#pragma unroll 1
        while (first < last) {
            u32 middle = (first + last + 1) / 2;
            if (edges[middle] <= value)
                first = middle;
            else
                last = middle - 1;
        }
        return first;
    }

    __device__ __forceinline__ void report(u64*) const {}
};

enum Rule { INTEGERS, EVEN_EDGES, UNEVEN_EDGES, INDICES };

template <class T, int RULE, class Edge>
__device__ __forceinline__ auto binner(u32 bins, const Edge* edges, const void* directory,
                                       u32 cells, double origin, double scale, double margin) {
    if constexpr (RULE == INTEGERS || RULE == INDICES)
        return Integers<T, RULE == INDICES>{bins};
    else
        return Intervals<T, Edge, RULE == EVEN_EDGES>{
            edges,        (const ks::Pack<u32, 2>*)directory,
            bins,         cells,
            edges[0],     edges[bins],
            Edge(origin), Edge(scale),
            Edge(margin)};
}

}  // namespace histogram
