// The tables in which a block gathers its totals before it adds them to the result.
//
// Each has `clear()`, `add(bin, amount)` and `flush()`, with a barrier between the stages. `add`
// ignores the bin `bins`. `Amount` is u32 for counts (a block sees fewer than 2^32 values) or
// double for weights.

namespace histogram {

// Every bin has 2^`copy_bits` counters in shared memory, and a lane keeps to one of them. With
// 32 copies no two lanes ever meet in a bank.
template <class Amount, class Total> struct Copies {
    Amount* counters;
    u32 bins, copy_bits;
    Total* totals;

    __device__ __forceinline__ void clear() {
        for (u64 at : spread::over_block((bins + 1) << copy_bits)) counters[at] = 0;
    }

    __device__ __forceinline__ void add(u32 bin, Amount amount) {
        Amount* mine = counters + (threadIdx.x & ((1u << copy_bits) - 1));
        spread::add_in_block(mine + (bin << copy_bits), amount);
    }

    __device__ __forceinline__ Amount sum_of(u32 bin) const {
        Amount sum = 0;
        u32 copies = 1u << copy_bits;
        // Each lane starts at another copy, and so in another bank.
        for (u32 k = 0; k < copies; ++k) sum += counters[bin << copy_bits | ((bin + k) & (copies - 1))];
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
// thread whose add makes a half wrap sees that, and books the difference in the result at once.
// After every add, in any order, a half plus what is booked for it equals its count modulo 2^64.
struct Halves {
    u32* words;
    u32 first, bins;
    u64* totals;

    __device__ __forceinline__ void clear() {
        for (u64 at : spread::over_block((bins + 1) / 2)) words[at] = 0;
    }

    __device__ __forceinline__ void add(u32 bin, u32 amount) {
        bin -= first;
        if (bin >= bins) return;
        u32 shift = bin % 2 * 16, step = (amount & 0xFFFF) << shift;
        u32 before = spread::add_in_block(words + bin / 2, step);
        u32 excess = ((before >> shift & 0xFFFF) + amount) & ~0xFFFFu;
        if (excess == 0) return;
        atomicAdd(totals + first + bin, u64(excess));
        if (shift != 0 || bin + 1 == bins) return;
        // A carry out of the low half has moved the high half, which must not count.
        u64 drift = u64(before >> 16) - u64((before + step) >> 16);
        atomicAdd(totals + first + bin + 1, drift);
    }

    __device__ __forceinline__ void flush() {
        for (u64 bin : spread::over_block(bins))
            if (u32 count = words[bin / 2] >> bin % 2 * 16 & 0xFFFF)
                atomicAdd(totals + first + bin, u64(count));
    }
};

// For more bins than shared memory holds. The first bin to reach a slot keeps it, and the others
// go straight to the result. Crowded bins, whose atomics would queue there, tend to come first.
template <class Amount, class Total> struct Cache {
    Amount* counters;
    u32 bins, slot_bits;
    Total* totals;

    __device__ __forceinline__ u32* owners() const { return (u32*)(counters + (1u << slot_bits)); }

    __device__ __forceinline__ void clear() {
        for (u64 slot : spread::over_block(1u << slot_bits)) counters[slot] = 0, owners()[slot] = bins;
    }

    __device__ __forceinline__ void add(u32 bin, Amount amount) {
        if (bin == bins) return;
        u32 slot = bin * 0x9E3779B1u >> (32 - slot_bits);
        u32 owner = atomicCAS(owners() + slot, bins, bin);
        if (owner == bins || owner == bin)
            spread::add_in_block(counters + slot, amount);
        else
            atomicAdd(totals + bin, Total(amount));
    }

    __device__ __forceinline__ void flush() {
        for (u64 slot : spread::over_block(1u << slot_bits))
            if (owners()[slot] != bins) atomicAdd(totals + owners()[slot], Total(counters[slot]));
    }
};

// Merges a thread's consecutive adds to one bin, for the tables in which equal bins take turns.
template <class Table, class Amount> struct Runs {
    Table table;
    u32 bin;
    Amount pending = 0;

    __device__ __forceinline__ void add(u32 next, Amount amount) {
        if (next != bin) {
            table.add(bin, pending);
            bin = next, pending = 0;
        }
        pending += amount;
    }

    __device__ __forceinline__ void finish() { table.add(bin, pending); }
};

}  // namespace histogram
