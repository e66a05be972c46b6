// Reads the values and adds each to its bin. `plan.rs` chooses the method and the sizes.

namespace histogram {

// Part number `part` of the `parts` that share one row.
template <class T, class Weight> struct Piece {
    const T* values;
    const Weight* weights;
    u64 len;
    u32 part;
    u32 parts;

    // Hands `add` the entries of neighbouring values and the position of the first, reading 16
    // bytes at a time between the ragged ends.
    template <class Binner, class Add>
    __device__ __forceinline__ void each(u32 one, Binner& bin_of, Add add) const {
        constexpr int WIDTH = 16 / sizeof(T);
        using Words = ks::Pack<u32, 4>;
        u64 head = min(len, u64(-size_t(values) % 16 / sizeof(T)));
        u64 packs = (len - head) / WIDTH;
        const Words* aligned = (const Words*)(values + head);
        spread::stream<4>(
            spread::over_parts(packs, part, parts), [&](u64 at) { return aligned[at]; },
            [&](u64 at, const Words& words) HOT {
                Entry<u32> entries[WIDTH];
#pragma unroll
                for (int k = 0; k < WIDTH; ++k) entries[k] = {bin_of(item(words, k)), one};
                add(entries, head + at * WIDTH);
            });
        if (part != 0) return;
        for (u64 at : spread::over_block(len - packs * WIDTH)) {
            if (at >= head) at += packs * WIDTH;
            Entry<u32> entries[] = {{bin_of(values[at]), one}};
            add(entries, at);
        }
    }

    // The same with weights. A block takes one run, in which sorted values have few bins.
    template <class Binner, class Add>
    __device__ __forceinline__ void each(double, Binner& bin_of, Add add) const {
        u64 head = min(len, u64(-(size_t(values) / sizeof(T)) % 8));
        if (size_t(weights + head) % alignof(ks::Pack<Weight, 8>) != 0) head = len;
        u64 packs = (len - head) / 8;
        u64 tail = head + 8 * packs;
        weigh<8, 1>(head, packs, bin_of, add);
#pragma unroll 1
        for (int end = 0; end < 2; ++end)
            weigh<1, 8>(end ? tail : 0, end ? len - tail : head, bin_of, add);
    }

    // Takes `packs` packs of WIDTH values, from the position `first` on.
    template <int WIDTH, int DEPTH, class Binner, class Add>
    __device__ __forceinline__ void weigh(u64 first, u64 packs, Binner& bin_of, Add add) const {
        struct Pair {
            ks::Pack<T, WIDTH> values;
            ks::Pack<Weight, WIDTH> weights;
        };
        if (packs == 0) return;
        spread::stream<DEPTH>(
            spread::over_runs(packs, part, parts),
            [&](u64 at) {
                return Pair{((const ks::Pack<T, WIDTH>*)(values + first))[at],
                            ((const ks::Pack<Weight, WIDTH>*)(weights + first))[at]};
            },
            [&](u64 at, const Pair& pair) HOT {
                Entry<double> entries[WIDTH];
#pragma unroll
                for (int k = 0; k < WIDTH; ++k)
                    entries[k] = {bin_of(pair.values.items[k]), double(pair.weights.items[k])};
                add(entries, first + at * WIDTH);
            });
    }

    static __device__ __forceinline__ T item(const ks::Pack<u32, 4>& words, int k) {
#ifndef KERNELSMITH_CPU
        // The compiler takes two instructions for this one.
        if constexpr (sizeof(T) == 1) return T(__byte_perm(words.items[k / 4], 0, 0x4440 + k % 4));
#endif
        T value;
        memcpy(&value, (const char*)&words + k * sizeof(T), sizeof(T));
        return value;
    }
};

// A byte has so few values that it pays to count those, and to find their bins afterwards.
template <class T, class Weight, class Binner>
__device__ __forceinline__ void fill_by_bytes(const Piece<T, Weight>& piece, Binner& bin_of,
                                              Copies<u32, u64> table) {
    table.clear();
    __syncthreads();
    auto byte_of = [](T value) -> u32 { return (unsigned char)value; };
    piece.each(1u, byte_of, [&](auto& entries, u64) { add_all(table, entries); });
    __syncthreads();
    for (u64 byte : spread::over_block(256)) {
        u32 count = table.sum_of(u32(byte));
        u32 bin = count ? bin_of(T(byte)) : bin_of.bins;
        if (bin < bin_of.bins) atomicAdd(table.totals + bin, u64(count));
    }
}

// Counts rows of `len` values, which lie end to end in `piece` as their bins do in `table`.
template <class Piece, class Binner, class Amount, class Total>
__device__ __forceinline__ void fill_rows(const Piece& piece, u32 len, Binner& bin_of,
                                          Whole<Amount, Total> table) {
    // This divides exactly while `piece.len * len` is at most 2^31.
    const u32 reciprocal = piece.len == len ? 0 : 0x7FFFFFFF / len + 1;
    const u32 bins = bin_of.bins;
    auto each = [&](auto add) {
        piece.each(Amount(1), bin_of, [&](auto& entries, u64 first) {
            u32 at = u32(first);
#pragma unroll
            for (auto& entry : entries) {
                u32 row = __umulhi(2 * at++, reciprocal);
                entry.bin = entry.bin < bins ? row * bins + entry.bin : table.bins;
            }
            add(entries);
        });
    };
    fill<Amount, sizeof(Amount) == sizeof(double)>(each, table, table.bins);
}

// Block (x, y, z) takes part x of every gridDim.y-th row, and slice z of the bins. For ROWS, a
// block takes whole rows instead. `span` is the bins of a slice or the rows of a block, and `size`
// is the table's copies or slots.
template <int METHOD, class T, class Weight, class Binner, class Total>
__device__ __forceinline__ void tally(const T* values, const Weight* weights, u64 rows, u64 len,
                                      Binner bin_of, u32 span, u32 size, Total* totals,
                                      u64* alarm) {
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
    } else if constexpr (METHOD == ROWS) {
        for (u64 row = u64(blockIdx.x) * span; row < rows; row += u64(gridDim.x) * span) {
            u32 count = u32(min(u64(span), rows - row));
            Piece<T, Weight> piece{values + row * len, weights + row * len, count * len, 0, 1};
            Copies<Amount, Total> table{counters, count * bins, WEIGHTED ? size : 1,
                                        totals + row * bins};
            fill_rows(piece, u32(len), bin_of, Whole<Amount, Total>{table});
            __syncthreads();
        }
    } else {
        for (u64 row = blockIdx.y; row < rows; row += gridDim.y) {
            Piece<T, Weight> piece{values + row * len, weights + row * len, len, blockIdx.x,
                                   gridDim.x};
            auto each = [&](auto add) HOT { piece.each(Amount(1), bin_of, add); };
            Total* out = totals + row * bins;
            u32 first = blockIdx.z * span;
            u32 slice = min(span, bins - first);
            if constexpr (METHOD == BYTES) {
                fill_by_bytes(piece, bin_of, {counters, 256, size, out});
            } else if constexpr (METHOD == COPIES) {
                Copies<Amount, Total> table{counters, bins, size, out};
                fill<Amount, WEIGHTED>(each, table, bins);
            } else if constexpr (METHOD == HALVES) {
                fill<Amount, true>(each, Halves{counters, first, slice, out}, bins);
            } else if constexpr (METHOD == SUMS) {
                fill<Amount, true>(each, Sums{counters, first, slice, size, out}, bins);
            } else {
                Cache<Amount, Total> table{counters, bins, size, out};
                fill<Amount, true>(each, table, bins);
            }
            __syncthreads();
        }
    }
    bin_of.report(alarm);
}

}  // namespace histogram
