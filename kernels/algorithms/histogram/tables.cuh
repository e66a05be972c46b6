// The tables in which a block gathers its totals before it adds them to the result.
//
// Each has `clear()`, `add(entry)` and `flush()`, with a barrier between the stages. `Amount` is
// u32 for counts (a block sees fewer than 2^32 values) or double for weights.

namespace histogram {

// As in `plan.rs`.
enum Method { BYTES, COPIES, HALVES, CACHE, DIRECT, ROWS, SUMS };

// An entry whose bin is the number of bins is in none, and is ignored.
template <class Amount> struct Entry {
    u32 bin;
    Amount amount;
};

// Every bin has a power of two of counters in shared memory, and a lane keeps to one of them. With
// 32 copies no two lanes ever meet in a bank.
template <class Amount, class Total> struct Copies {
    Amount* counters;
    u32 bins;
    u32 copies;
    Total* totals;

    __device__ __forceinline__ void clear() {
        for (u64 at : spread::over_block((bins + 1) * copies)) counters[at] = 0;
    }

    __device__ __forceinline__ void add(Entry<Amount> entry) {
        // A count in the spare bin is cheaper than a branch, but a sum of doubles is not.
        if (sizeof(Amount) == sizeof(double) && entry.bin == bins) return;
        // In bytes, the address takes one multiply-add.
        char* mine = (char*)(counters + (threadIdx.x & (copies - 1)));
        u32 stride = copies * sizeof(Amount);
        spread::add_in_block((Amount*)(mine + entry.bin * stride), entry.amount);
    }

    __device__ __forceinline__ Amount sum_of(u32 bin) const {
        Amount sum = 0;
        // Each lane starts at another copy, and so in another bank.
        for (u32 k = 0; k < copies; ++k) sum += counters[bin * copies + ((bin + k) & (copies - 1))];
        return sum;
    }

    __device__ __forceinline__ void flush() {
        for (u64 bin : spread::over_block(bins))
            if (Amount sum = sum_of(u32(bin))) atomicAdd(totals + bin, Total(sum));
    }
};

// For a block that sees all the values of its bins, and so need not add to the result.
template <class Amount, class Total> struct Whole : Copies<Amount, Total> {
    __device__ __forceinline__ void flush() {
        for (u32 bin = threadIdx.x; bin < this->bins; bin += blockDim.x)
            this->totals[bin] = this->sum_of(bin);
    }
};

__device__ __forceinline__ u32 slot_of(u32 bin, u32 slots) {
    return __umulhi(bin * 0x9E3779B1u, slots);
}

// Reads the owner of a slot, which another thread may be setting.
__device__ __forceinline__ u32 peek(const u32* owner) {
#ifdef KERNELSMITH_CPU
    return __atomic_load_n(owner, __ATOMIC_RELAXED);
#else
    return *(const volatile u32*)owner;
#endif
}

// One sum for each of the `bins` bins from `first` on, and 32 more for each of a few crowded bins.
//
// An atomic add of doubles in shared memory tries until no other thread comes between, so a
// crowded bin would hold up the whole block. The first two such bins to ask for a pair of slots
// keep them. With single slots, some block would lose one that it needs to a bin's chance repeat.
struct Sums {
    static constexpr u32 NOBODY = 0xFFFF;
    double* sums;
    u32 first;
    u32 bins;
    u32 slots;
    double* totals;

    // A word holds the owners of a pair.
    __device__ __forceinline__ u32* owners() const { return (u32*)(sums + bins + 32 * slots); }

    __device__ __forceinline__ void clear() {
        for (u64 at : spread::over_block(bins + 32 * slots)) sums[at] = 0;
        for (u64 pair : spread::over_block(slots / 2)) owners()[pair] = NOBODY << 16 | NOBODY;
    }

    __device__ __forceinline__ void make_room(u32 crowded) {
        u32 bin = crowded - first;
        u32* pair = owners() + slot_of(bin, slots / 2);
        u32 both = peek(pair);
        u32 low = both & 0xFFFF;
        if (bin >= bins || both >> 16 != NOBODY || low == bin) return;
        atomicCAS(pair, both, low == NOBODY ? NOBODY << 16 | bin : bin << 16 | low);
    }

    __device__ __forceinline__ void add(Entry<double> entry) {
        u32 bin = entry.bin - first;
        u32 pair = slot_of(bin, slots / 2);
        if (bin >= bins) return;
        u32 both = peek(owners() + pair);
        u32 crowd = bins + 64 * pair + threadIdx.x % 32;
        u32 at = (both & 0xFFFF) == bin ? crowd : both >> 16 == bin ? crowd + 32 : bin;
        spread::add_in_block(sums + at, entry.amount);
    }

    __device__ __forceinline__ void flush() {
        for (u64 bin : spread::over_block(bins))
            if (double sum = sums[bin]) atomicAdd(totals + first + bin, sum);
        Copies<double, double> crowds{sums + bins, slots, 32, nullptr};
        for (u64 slot : spread::over_block(slots)) {
            u32 bin = owners()[slot / 2] >> slot % 2 * 16 & 0xFFFF;
            if (bin != NOBODY) atomicAdd(totals + first + bin, crowds.sum_of(u32(slot)));
        }
    }
};

// Two 16-bit counters in each word, for the `bins` bins from `first` on.
//
// The atomic adds to a word happen in some order, and each returns the word as it was. So the one
// thread whose add makes a half wrap sees that, and books the difference in the result. After any
// adds in any order, a half plus what is booked for it equals its count modulo 2^64.
struct Halves {
    u32* words;
    u32 first;
    u32 bins;
    u64* totals;

    __device__ __forceinline__ void clear() {
        for (u64 at : spread::over_block((bins + 1) / 2)) words[at] = 0;
    }

    __device__ __forceinline__ void add(Entry<u32> entry) {
        u32 bin = entry.bin - first;
        u32 step = (entry.amount & 0xFFFF) * unit(bin);
        if (bin < bins) book(bin, entry.amount, spread::add_in_block(words + bin / 2, step));
    }

    // For amounts of 1. The adds are all under way before the first result is looked at.
    template <int N> __device__ __forceinline__ void add_ones(const Entry<u32> (&entries)[N]) {
        u32 before[N] = {};
        bool wrapped = false;
#pragma unroll
        for (int k = 0; k < N; ++k) {
            u32 bin = entries[k].bin - first;
            if (bin < bins) before[k] = spread::add_in_block(words + bin / 2, unit(bin));
        }
#pragma unroll
        for (int k = 0; k < N; ++k)
            wrapped |= (~before[k] & 0xFFFF * unit(entries[k].bin - first)) == 0;
        if (!wrapped) return;
#pragma unroll
        for (int k = 0; k < N; ++k) book(entries[k].bin - first, 1, before[k]);
    }

    static __device__ __forceinline__ u32 unit(u32 bin) { return bin % 2 * 0xFFFF + 1; }

    static __device__ __forceinline__ u32 half(u32 word, u32 bin) {
        return word >> bin % 2 * 16 & 0xFFFF;
    }

    __device__ __forceinline__ void book(u32 bin, u32 amount, u32 before) {
        u32 excess = (half(before, bin) + amount) & ~0xFFFFu;
        if (bin >= bins || excess == 0) return;
        atomicAdd(totals + first + bin, u64(excess));
        if (bin % 2 == 1 || bin + 1 == bins) return;
        // A carry out of the low half has moved the high half, which must not count.
        u32 after = before + (amount & 0xFFFF);
        atomicAdd(totals + first + bin + 1, u64(before >> 16) - u64(after >> 16));
    }

    __device__ __forceinline__ void flush() {
        for (u64 bin : spread::over_block(bins))
            if (u32 count = half(words[bin / 2], u32(bin)))
                atomicAdd(totals + first + bin, u64(count));
    }
};

// For more bins than shared memory holds. The first bin to reach a slot keeps it, and the others
// go straight to the result. Crowded bins, whose atomics would queue there, tend to come first.
template <class Amount, class Total> struct Cache {
    Amount* counters;
    u32 bins;
    u32 slots;
    Total* totals;

    __device__ __forceinline__ u32* owners() const { return (u32*)(counters + slots); }

    __device__ __forceinline__ void clear() {
        for (u64 slot : spread::over_block(slots)) {
            counters[slot] = 0;
            owners()[slot] = bins;
        }
    }

    __device__ __forceinline__ void add(Entry<Amount> entry) {
        if (entry.bin == bins) return;
        u32 slot = slot_of(entry.bin, slots);
        u32 owner = peek(owners() + slot);
        if (owner == bins) owner = atomicCAS(owners() + slot, bins, entry.bin);
        if (owner == bins || owner == entry.bin)
            spread::add_in_block(counters + slot, entry.amount);
        else
            atomicAdd(totals + entry.bin, Total(entry.amount));
    }

    __device__ __forceinline__ void flush() {
        for (u64 slot : spread::over_block(slots))
            if (owners()[slot] != bins) atomicAdd(totals + owners()[slot], Total(counters[slot]));
    }
};

// Adds the entries of single values.
template <class Table, class Amount, int N>
__device__ __forceinline__ void add_all(Table& table, const Entry<Amount> (&entries)[N]) {
#pragma unroll
    for (int k = 0; k < N; ++k) table.add(entries[k]);
}

template <int N>
__device__ __forceinline__ void add_all(Halves& table, const Entry<u32> (&entries)[N]) {
    table.add_ones(entries);
}

// Tells a table that a bin looks crowded.
template <class Table> __device__ __forceinline__ void make_room(Table&, u32) {}
__device__ __forceinline__ void make_room(Sums& table, u32 bin) { table.make_room(bin); }

// Keeps one crowded bin of a thread in a register, for the tables in which equal bins take turns.
// A bin looks crowded when it comes up twice within a few values.
template <class Amount> struct HotBin {
    u32 bins;
    u32 previous = bins;
    Entry<Amount> held = {bins, 0};

    // Takes the held bin's entries, and leaves them in no bin.
    template <class Table, int N>
    __device__ __forceinline__ void absorb(Table& table, Entry<Amount> (&entries)[N]) {
        u32 last = entries[N - 1].bin;
        if (last == (N > 1 ? entries[0].bin : previous) && last != held.bin) {
            release(table);
            held = {last, 0};
            make_room(table, last);
        }
        previous = last;
#pragma unroll
        for (int k = 0; k < N; ++k)
            if (entries[k].bin == held.bin) {
                held.amount += entries[k].amount;
                entries[k].bin = bins;
            }
    }

    template <class Table> __device__ __forceinline__ void release(Table& table) {
        table.add(held);
    }
};

// A host's compiler would call the lambdas of a hot loop, and so keep their table in memory.
#if defined(KERNELSMITH_CPU) && !defined(KERNELSMITH_CHECKED)
#define HOT __attribute__((always_inline))
#else
#define HOT
#endif

// Takes a table through its stages. `each(add)` calls `add` with arrays of entries, and may
// pass their position too.
template <class Amount, bool HOLDS_HOT_BIN, class Each, class Table>
__device__ __forceinline__ void fill(Each each, Table table, u32 bins) {
    table.clear();
    __syncthreads();
    HotBin<Amount> hot_bin{bins};
    each([&](auto& entries, u64 = 0) HOT {
        if constexpr (HOLDS_HOT_BIN) hot_bin.absorb(table, entries);
        add_all(table, entries);
    });
    if constexpr (HOLDS_HOT_BIN) hot_bin.release(table);
    __syncthreads();
    table.flush();
}

}  // namespace histogram
