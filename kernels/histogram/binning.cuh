// Finds the bin of a value. Each binner returns `bins` for a value that has none.

namespace histogram {

using spread::u32;
using spread::u64;

template <bool FIRST, class A, class B> struct Either { using Type = A; };
template <class A, class B> struct Either<false, A, B> { using Type = B; };

// Bin k holds the integer k. Any other value is an error.
template <class T> struct Integers {
    // A negative value becomes a huge one, and there are fewer than 2^31 bins.
    using Unsigned = typename Either<sizeof(T) <= 4, u32, u64>::Type;
    u32 bins;
    Unsigned largest = 0;

    __device__ __forceinline__ u32 operator()(T value) {
        largest = max(largest, Unsigned(value));
        return u32(min(Unsigned(value), Unsigned(bins)));
    }

    __device__ __forceinline__ void report(u64* alarm) const {
        if (largest >= bins) ks::raise(alarm, (long long)T(largest));
    }
};

// Bin k holds edges[k] <= value < edges[k + 1], and the last bin holds its right edge too.
//
// A straight line through the outer edges guesses the bin. The host has measured how far that
// guess strays at any edge (`margin`, in bins), and the guess never falls as the value rises.
// So only a value that is within the margin of an edge needs to look at the edges.
template <class T, class Edge> struct Intervals {
    const Edge* edges;
    u32 bins;
    Edge low, high, scale, margin;

    __device__ __forceinline__ u32 operator()(T element) const {
        Edge value = Edge(element);
        if (!(value >= low && value <= high)) return bins;
        Edge guess = (value - low) * scale;
        if (!(margin < Edge(bins))) return search(value, 0, bins - 1);
        u32 bin = u32(guess);
        if (fabs(guess - Edge(bin) - Edge(0.5)) < Edge(0.5) - margin) return bin;
        u32 reach = u32(margin) + 1;
        return search(value, bin - min(bin, reach), min(bin + reach, bins - 1));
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

template <class T, bool INTERVALS, class Edge>
__device__ __forceinline__ auto binner(u32 bins, const Edge* edges, double scale, double margin) {
    if constexpr (INTERVALS)
        return Intervals<T, Edge>{edges, bins, edges[0], edges[bins], Edge(scale), Edge(margin)};
    else
        return Integers<T>{bins};
}

}  // namespace histogram
