// The tables in which a block gathers its totals before it adds them to the result.
//
// Each has `clear()`, `add(entries)` and `flush()`, with a barrier between the stages. `Amount` is
// u32 for counts (a block sees fewer than 2^32 values) or double for weights.

namespace histogram {

// An entry whose bin is the number of bins is in none, and is ignored.
template <class Amount> struct Entry {
    u32 bin;
    Amount amount;
};

// Every bin has a power of two of counters in shared memory, and a lane keeps to one of them. With
// 32 copies no two lanes ever meet in a bank.
template <class Amount, class Total> struct Copies {
    Amount* counters;
    u32 bins, copies;
    Total* totals;

    __device__ __forceinline__ void clear() {
        for (u64 at : spread::over_block((bins + 1) * copies)) counters[at] = 0;
    }

    template <int N> __device__ __forceinline__ void add(const Entry<Amount> (&entries)[N]) {
        // In bytes, an address takes one multiply-add.
        char* mine = (char*)(counters + (threadIdx.x & (copies - 1)));
        u32 stride = copies * sizeof(Amount);
#pragma unroll
        for (auto [bin, amount] : entries)
            // A count in the spare bin is cheaper than a branch, but a sum of doubles is not.
            if (sizeof(Amount) == 4 || bin < bins)
                spread::add_in_block((Amount*)(mine + bin * stride), amount);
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

// Two 16-bit counters in each word, for the `bins` bins from `first` on.
//
// The atomic adds to a word happen in some order, and each returns the word as it was. So the one
// thread whose add makes a half wrap sees that, and books the difference in the result. After any
// adds in any order, a half plus what is booked for it equals its count modulo 2^64.
struct Halves {
    u32* words;
    u32 first, bins;
    u64* totals;

    __device__ __forceinline__ void clear() {
        for (u64 at : spread::over_block((bins + 1) / 2)) words[at] = 0;
    }

    // The adds are all under way before the first result is looked at.
    template <int N> __device__ __forceinline__ void add(const Entry<u32> (&entries)[N]) {
        u32 before[N] = {}, sums = 0;
#pragma unroll
        for (int k = 0; k < N; ++k) {
            u32 bin = entries[k].bin - first, step = (entries[k].amount & 0xFFFF) << bin % 2 * 16;
            if (bin < bins) before[k] = spread::add_in_block(words + bin / 2, step);
        }
#pragma unroll
        for (int k = 0; k < N; ++k)
            sums |= half(before[k], entries[k].bin - first) + entries[k].amount;
        if (sums <= 0xFFFF) return;
#pragma unroll
        for (int k = 0; k < N; ++k) book(entries[k].bin - first, entries[k].amount, before[k]);
    }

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
            if (u32 count = half(words[bin / 2], u32(bin))) atomicAdd(totals + first + bin, u64(count));
    }
};

// For more bins than shared memory holds. The first bin to reach a slot keeps it, and the others
// go straight to the result. Crowded bins, whose atomics would queue there, tend to come first.
template <class Amount, class Total> struct Cache {
    Amount* counters;
    u32 bins, slots;
    Total* totals;

    __device__ __forceinline__ u32* owners() const { return (u32*)(counters + slots); }

    __device__ __forceinline__ void clear() {
        for (u64 slot : spread::over_block(slots)) counters[slot] = 0, owners()[slot] = bins;
    }

    template <int N> __device__ __forceinline__ void add(const Entry<Amount> (&entries)[N]) {
#pragma unroll
        for (auto [bin, amount] : entries) {
            if (bin == bins) continue;
            u32 slot = __umulhi(bin * 0x9E3779B1u, slots);
            u32 owner = atomicCAS(owners() + slot, bins, bin);
            if (owner == bins || owner == bin)
                spread::add_in_block(counters + slot, amount);
            else
                atomicAdd(totals + bin, Total(amount));
        }
    }

    __device__ __forceinline__ void flush() {
        for (u64 slot : spread::over_block(slots))
            if (owners()[slot] != bins) atomicAdd(totals + owners()[slot], Total(counters[slot]));
    }
};

// Merges a thread's consecutive entries of one bin, for the tables in which equal bins take turns.
template <class Amount> struct Runs {
    u32 bins;
    Entry<Amount> open[1] = {{bins, 0}};

    // Replaces each entry by the run that it ends, or by one in no bin.
    template <int N> __device__ __forceinline__ void merge(Entry<Amount> (&entries)[N]) {
#pragma unroll
        for (Entry<Amount>& entry : entries) {
            Entry<Amount> run = open[0];
            bool goes_on = entry.bin == run.bin;
            open[0] = {entry.bin, goes_on ? run.amount + entry.amount : entry.amount};
            entry = {goes_on ? bins : run.bin, run.amount};
        }
    }
};

}  // namespace histogram
