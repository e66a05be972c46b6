// Reads the values and adds each to its bin. `plan.rs` chooses the method and the sizes.

namespace histogram {

enum Method { BYTES, COPIES, HALVES, CACHE, DIRECT };

// Part number `part` of the `parts` that share one row.
template <class T, class Weight> struct Piece {
    const T* values;
    const Weight* weights;
    u64 len;
    u32 part, parts;

    // Hands `add` the entries of all values, reading 16 bytes at a time between the ragged ends.
    template <class Binner, class Add>
    __device__ __forceinline__ void each(u32 one, Binner& bin_of, Add add) const {
        constexpr int WIDTH = 16 / sizeof(T);
        using Words = ks::Pack<u32, 4>;
        u64 head = min(len, u64(-size_t(values) % 16 / sizeof(T)));
        u64 packs = (len - head) / WIDTH;
        const Words* aligned = (const Words*)(values + head);
        spread::stream<4>(
            spread::over_parts(packs, part, parts), [&](u64 at) { return aligned[at]; },
            [&](u64, const Words& words) {
                Entry<u32> entries[WIDTH];
#pragma unroll
                for (int k = 0; k < WIDTH; ++k) entries[k] = {bin_of(item(words, k)), one};
                add(entries);
            });
        if (part != 0) return;
        for (u64 at : spread::over_block(len - packs * WIDTH)) {
            Entry<u32> entries[] = {{bin_of(values[at < head ? at : at + packs * WIDTH]), one}};
            add(entries);
        }
    }

    // The same with weights, whose alignment need not be that of the values.
    template <class Binner, class Add>
    __device__ __forceinline__ void each(double, Binner& bin_of, Add add) const {
        struct Pair {
            T value;
            Weight weight;
        };
        spread::stream<8>(
            spread::over_parts(len, part, parts),
            [&](u64 at) { return Pair{values[at], weights[at]}; },
            [&](u64, const Pair& pair) {
                Entry<double> entries[] = {{bin_of(pair.value), double(pair.weight)}};
                add(entries);
            });
    }

    static __device__ __forceinline__ T item(const ks::Pack<u32, 4>& words, int k) {
#ifdef __CUDA_ARCH__
        // The compiler takes two instructions for this one.
        if constexpr (sizeof(T) == 1) return T(__byte_perm(words.items[k / 4], 0, 0x4440 + k % 4));
#endif
        T value;
        memcpy(&value, (const char*)&words + k * sizeof(T), sizeof(T));
        return value;
    }
};

template <class Amount, bool SKIM, class Piece, class Binner, class Table>
__device__ __forceinline__ void fill(const Piece& piece, Binner& bin_of, Table table) {
    table.clear();
    __syncthreads();
    Favourite<Amount> favourite{bin_of.bins};
    piece.each(Amount(1), bin_of, [&](auto& entries) {
        if constexpr (SKIM) favourite.skim(table, entries);
        add_all(table, entries);
    });
    if constexpr (SKIM) favourite.release(table);
    __syncthreads();
    table.flush();
}

// A byte has so few values that it pays to count those, and to find their bins afterwards.
template <class T, class Weight, class Binner>
__device__ __forceinline__ void fill_by_bytes(const Piece<T, Weight>& piece, Binner& bin_of,
                                              Copies<u32, u64> table) {
    table.clear();
    __syncthreads();
    auto byte_of = [](T value) -> u32 { return (unsigned char)value; };
    piece.each(1u, byte_of, [&](auto& entries) { add_all(table, entries); });
    __syncthreads();
    for (u64 byte : spread::over_block(256)) {
        u32 count = table.sum_of(u32(byte));
        u32 bin = count ? bin_of(T(byte)) : bin_of.bins;
        if (bin < bin_of.bins) atomicAdd(table.totals + bin, u64(count));
    }
}

// Block (x, y, z) takes part x of every gridDim.y-th row, and slice z of the bins. `size` is the
// table's: its copies, its slots, or the bins of a slice.
template <int METHOD, class T, class Weight, class Binner, class Total>
__device__ __forceinline__ void tally(const T* values, const Weight* weights, u64 rows, u64 len,
                                      Binner bin_of, u32 size, Total* totals, u64* alarm) {
    constexpr bool WEIGHTED = Total(0.5) != 0;
    using Amount = typename Either<WEIGHTED, double, u32>::Type;
    extern __shared__ double table_memory[];
    Amount* counters = (Amount*)table_memory;
    u32 bins = bin_of.bins;
    if constexpr (METHOD == DIRECT) {
        for (u64 at : spread::over_grid(rows * len)) {
            u32 bin = bin_of(values[at]);
            Total amount = 1;
            if constexpr (WEIGHTED) amount = double(weights[at]);
            if (bin < bins) atomicAdd(totals + at / len * bins + bin, amount);
        }
    } else {
        for (u64 row = blockIdx.y; row < rows; row += gridDim.y) {
            Piece<T, Weight> piece{values + row * len, weights + row * len, len, blockIdx.x,
                                   gridDim.x};
            Total* out = totals + row * bins;
            if constexpr (METHOD == BYTES) {
                fill_by_bytes(piece, bin_of, {counters, 256, size, out});
            } else if constexpr (METHOD == COPIES) {
                Copies<Amount, Total> table{counters, bins, size, out};
                fill<Amount, WEIGHTED>(piece, bin_of, table);
            } else if constexpr (METHOD == HALVES) {
                u32 first = blockIdx.z * size;
                Halves table{counters, first, min(size, bins - first), out};
                fill<Amount, true>(piece, bin_of, table);
            } else {
                Cache<Amount, Total> table{counters, bins, size, out};
                fill<Amount, true>(piece, bin_of, table);
            }
            __syncthreads();
        }
    }
    bin_of.report(alarm);
}

}  // namespace histogram
