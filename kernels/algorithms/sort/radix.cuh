// Onesweep: a stable radix sort that reads and writes the keys once for each of their bytes.
//
// One kernel counts every byte's digits. In each pass a block then orders one tile by one digit,
// and learns where its keys go from the counts that earlier tiles publish as they run.

namespace radix {

using order::Bits;

constexpr int DIGITS = 256;
constexpr unsigned ALL_LANES = ~0u;

// Keys are shifted so that `LAST`, which fills up a tile, has the highest digit in every byte.
template <class T> __device__ __forceinline__ unsigned digit_of(Bits<T> bits, unsigned byte) {
    using Order = order::Of<T>;
    return unsigned(Bits<T>(Order::key(bits) + ~Order::key(Order::LAST)) >> 8 * byte) % DIGITS;
}

// Adds to `totals[byte][digit]` the number of keys that have that digit in that byte.
template <class T, int THREADS, class Count>
__device__ void count_digits(const Bits<T>* keys, unsigned long long length, Count* totals) {
    constexpr int BYTES = sizeof(T);
    constexpr int BINS = BYTES * DIGITS;
    constexpr int BATCH = 8;
    // Lanes use different copies of a bin, so that fewer of them meet in one bank.
    constexpr int COPIES = THREADS == 1 ? 1 : 32 / BYTES;
    __shared__ unsigned bins[BINS * COPIES];
    for (int at = threadIdx.x; at < BINS * COPIES; at += THREADS) bins[at] = 0;
    __syncthreads();

    auto tally = [&](Bits<T> key) {
#pragma unroll
        for (int byte = 0; byte < BYTES; ++byte) {
            unsigned* bin = &bins[(byte * DIGITS + digit_of<T>(key, byte)) * COPIES];
            if constexpr (THREADS == 1)
                ++*bin;
            else
                atomicAdd(bin + threadIdx.x % COPIES, 1u);
        }
    };
    unsigned long long at = 1ull * blockIdx.x * BATCH * THREADS + threadIdx.x;
    for (; at + (BATCH - 1) * THREADS < length; at += 1ull * gridDim.x * BATCH * THREADS) {
        Bits<T> batch[BATCH];
#pragma unroll
        for (int item = 0; item < BATCH; ++item) batch[item] = keys[at + item * THREADS];
#pragma unroll
        for (int item = 0; item < BATCH; ++item) tally(batch[item]);
    }
    for (; at < length; at += THREADS) tally(keys[at]);
    __syncthreads();

    for (int bin = threadIdx.x; bin < BINS; bin += THREADS) {
        Count total = 0;
        for (int copy = 0; copy < COPIES; ++copy)
            total += bins[bin * COPIES + (copy + bin) % COPIES];
        if (total) atomicAdd(&totals[bin], total);
    }
}

// What the tiles of a pass tell each other about one digit. A word starts at zero, and holds a
// flag and a count together, so no fence is needed.
template <class Count> struct TileStatus {
    // The count is the tile's own.
    static constexpr Count OWN = Count(1) << (8 * sizeof(Count) - 2);
    // The count is where the next tile's keys with this digit start in the output.
    static constexpr Count END = OWN << 1;

    Count* words;

    __device__ __forceinline__ void publish(unsigned tile, Count word) const {
#ifdef KERNELSMITH_CPU
        __atomic_store_n(words + size_t(tile) * DIGITS, word, __ATOMIC_RELAXED);
#else
        *(volatile Count*)(words + size_t(tile) * DIGITS) = word;
#endif
    }

    __device__ __forceinline__ Count peek(unsigned tile) const {
#ifdef KERNELSMITH_CPU
        return __atomic_load_n(words + size_t(tile) * DIGITS, __ATOMIC_RELAXED);
#else
        return *(volatile Count*)(words + size_t(tile) * DIGITS);
#endif
    }

    // Where the keys of `tile` start. The first tile only ever publishes an `END`.
    //
    // A dozen tiles start in the time of one trip to memory, so a trip asks about several.
    __device__ __forceinline__ Count start_of(int tile) const {
        constexpr int WINDOW = 4;
        Count sum = 0;
        for (;; tile -= WINDOW) {
            Count window[WINDOW];
#pragma unroll
            for (int back = 0; back < WINDOW; ++back) window[back] = peek(max(tile - 1 - back, 0));
#pragma unroll
            for (int back = 0; back < WINDOW; ++back) {
                while (window[back] == 0) {
                    pause();
                    window[back] = peek(max(tile - 1 - back, 0));
                }
                sum += window[back] % OWN;
                if (window[back] >= END) return sum;
            }
        }
    }

    static __device__ __forceinline__ void pause() {
#if defined(KERNELSMITH_CPU) || __CUDA_ARCH__ >= 700
        __nanosleep(20);
#endif
    }
};

// One pass over the keys, and over their first positions if `INDEXED`.
template <class T, class Count, bool INDEXED> struct Pass {
    const Bits<T>* keys;
    const Count* positions;
    Bits<T>* keys_out;
    Count* positions_out;
    // Takes the place of both outputs in the last pass of an indexed sort.
    unsigned long long* order;
    Count length;
    unsigned byte;
    bool is_last;
    const Count* totals;
    // A row for each tile, and after them the count of the tiles that blocks have taken.
    Count* statuses;

    // Blocks may start in any order, but a tile that is taken by ticket waits only for running ones.
    __device__ __forceinline__ unsigned take_tile() const {
        return unsigned(atomicAdd(statuses + size_t(gridDim.x) * DIGITS, Count(1)));
    }

    __device__ __forceinline__ unsigned digit(Bits<T> key) const { return digit_of<T>(key, byte); }

    __device__ __forceinline__ TileStatus<Count> status(unsigned digit) const {
        return {statuses + digit};
    }

    __device__ __forceinline__ Count position(Count at) const {
        return INDEXED && byte > 0 ? positions[at] : at;
    }

    __device__ __forceinline__ void write(Count at, Bits<T> key, Count position) const {
        if (INDEXED && is_last) {
            order[at] = position;
            return;
        }
        keys_out[at] = key;
        if (INDEXED) positions_out[at] = position;
    }
};

// The lanes whose digit equals this lane's. A GPU's own instruction for this is slower than
// eight votes, unless nearly all digits are equal.
__device__ __forceinline__ unsigned lanes_with(unsigned digit) {
#ifdef KERNELSMITH_CPU
    return __match_any_sync(ALL_LANES, digit);
#else
    // The integer unit limits the sort, so the complement goes to the multiplier as `-x - 1`. The
    // assembler would undo that if it knew the factor.
    const unsigned minus_one = 0 - blockDim.y;
    auto agreeing = [&](unsigned bit) {
        unsigned lanes;
        asm volatile(
            "{ .reg .pred set; and.b32 %0, %1, %2; setp.ne.u32 set, %0, 0;"
            "  vote.sync.ballot.b32 %0, set, 0xffffffff; @!set mad.lo.s32 %0, %0, %3, %3; }"
            : "=r"(lanes)
            : "r"(digit), "r"(bit), "r"(minus_one));
        return lanes;
    };
    unsigned lanes = ALL_LANES;
#pragma unroll
    for (unsigned bit = 1; bit < DIGITS; bit *= 4) {
        unsigned low = agreeing(bit);
        unsigned high = agreeing(2 * bit);
        asm("lop3.b32 %0, %0, %1, %2, 0x80;" : "+r"(lanes) : "r"(low), "r"(high));
    }
    return lanes;
#endif
}

// A thread's digits, four to a register. Left alone, the compiler spends two registers on each.
template <int ITEMS> struct PackedDigits {
    unsigned words[(ITEMS + 3) / 4] = {};

    __device__ __forceinline__ void set(int item, unsigned digit) {
        words[item / 4] += digit << item % 4 * 8;
#ifndef KERNELSMITH_CPU
        asm volatile("" : "+r"(words[item / 4]));
#endif
    }

    __device__ __forceinline__ unsigned get(int item) const {
        return (words[item / 4] >> item % 4 * 8) % DIGITS;
    }
};

// The sum of `value` over the threads before this one. Only the first `DIGITS` threads count.
template <class Count> __device__ __forceinline__ Count sum_before(Count value, Count* warp_sums) {
    unsigned lane = threadIdx.x % 32;
    unsigned warp = threadIdx.x / 32;
    Count sum = value;
    if (threadIdx.x < DIGITS) {
#pragma unroll
        for (unsigned distance = 1; distance < 32; distance *= 2) {
            Count earlier = __shfl_up_sync(ALL_LANES, sum, distance);
            if (lane >= distance) sum += earlier;
        }
        if (lane == 31) warp_sums[warp] = sum;
    }
    __syncthreads();
#pragma unroll
    for (unsigned earlier = 0; earlier < DIGITS / 32 - 1; ++earlier) {
        if (earlier < warp) sum += warp_sums[earlier];
    }
    return sum - value;
}

// Has the cache fetch the tile that has this block's number.
template <int THREADS, int TILE, class Item, class Count>
__device__ __forceinline__ void prefetch(const Item* items, Count length) {
#ifndef KERNELSMITH_CPU
    constexpr int LINE = 128 / sizeof(Item);
#pragma unroll
    for (int first = 0; first < TILE; first += THREADS * LINE) {
        const unsigned in_tile = first + threadIdx.x * LINE;
        const Count at = Count(blockIdx.x) * TILE + in_tile;
        if (in_tile < TILE && at < length)
            asm volatile("prefetch.global.L2 [%0];" ::"l"(items + at));
    }
#endif
}

// Moves one tile with a block of threads. `staging` has room for its keys and positions.
template <int THREADS, int ITEMS, class T, class Count, bool INDEXED>
__device__ __forceinline__ void move_tile(const Pass<T, Count, INDEXED> pass, void* staging) {
    constexpr unsigned WARPS = THREADS / 32;
    constexpr unsigned TILE = THREADS * ITEMS;
    // First each warp's count of a digit, then where its next such key goes in `staged`.
    __shared__ unsigned places[WARPS][DIGITS];
    // From a place in `staged` to the place in the output.
    __shared__ Count shifts[DIGITS];
    __shared__ unsigned tile_sums[DIGITS / 32];
    __shared__ Count total_sums[DIGITS / 32];
    Count* staged_positions = static_cast<Count*>(staging);
    Bits<T>* staged = reinterpret_cast<Bits<T>*>(staged_positions + (INDEXED ? TILE : 0));

    __shared__ unsigned ticket;
    if (threadIdx.x == 0) ticket = pass.take_tile();
    // Some block gets this tile at about this time, so the wait for the ticket is not lost.
    prefetch<THREADS, TILE>(pass.keys, pass.length);
    if (INDEXED && pass.byte > 0) prefetch<THREADS, TILE>(pass.positions, pass.length);
    __syncthreads();

    const unsigned tile = ticket;
    const unsigned lane = threadIdx.x % 32;
    const unsigned warp = threadIdx.x / 32;
    const Count tile_start = Count(tile) * TILE;
    const Count left = pass.length - tile_start;
    const unsigned size = left < TILE ? left : TILE;
    const unsigned first = warp * ITEMS * 32 + lane;
    const bool owns_digit = threadIdx.x < DIGITS;
    const TileStatus<Count> status = pass.status(threadIdx.x % DIGITS);

    // Load. The last tile is filled up with keys that stay at its end.
    Bits<T> keys[ITEMS];
    Count positions[ITEMS];
    auto load = [&](bool is_full) {
        const Bits<T>* own = pass.keys + tile_start + first;
#pragma unroll
        for (int item = 0; item < ITEMS; ++item) {
            bool exists = is_full || first + item * 32 < size;
            keys[item] = exists ? own[item * 32] : order::Of<T>::LAST;
            positions[item] = exists ? pass.position(tile_start + first + item * 32) : 0;
        }
    };
    size == TILE ? load(true) : load(false);

    // Count before ranking, so that later tiles need not wait for the slower step.
#pragma unroll
    for (int digit = 0; digit < DIGITS; digit += 32) places[warp][digit + lane] = 0;
    __syncwarp();
    PackedDigits<ITEMS> digits;
#pragma unroll
    for (int item = 0; item < ITEMS; ++item) {
        unsigned digit = pass.digit(keys[item]);
        atomicAdd(&places[warp][digit], 1u);
        digits.set(item, digit);
    }
    __syncthreads();

    unsigned count = 0;
    if (owns_digit) {
#pragma unroll
        for (unsigned other = 0; other < WARPS; ++other) count += places[other][threadIdx.x];
        if (tile > 0) status.publish(tile, status.OWN | count);
    }
    Count start = 0;
    if (tile == 0) {
        start = sum_before(owns_digit ? pass.totals[threadIdx.x] : 0, total_sums);
        if (owns_digit) status.publish(tile, status.END | (start + count));
    }
    const unsigned staged_start = sum_before(count, tile_sums);
    if (owns_digit) {
        unsigned place = staged_start;
#pragma unroll
        for (unsigned other = 0; other < WARPS; ++other) {
            unsigned keys_there = places[other][threadIdx.x];
            places[other][threadIdx.x] = place;
            place += keys_there;
        }
    }
    __syncthreads();

    // Rank. Keys with equal digits keep the order of warps, then items, then lanes.
#pragma unroll
    for (int item = 0; item < ITEMS; ++item) {
        unsigned digit = digits.get(item);
        unsigned peers = lanes_with(digit);
        unsigned place = places[warp][digit] + __popc(peers & ((1u << lane) - 1));
        __syncwarp();
        if (peers >> lane == 1) places[warp][digit] = place + 1;
        __syncwarp();
        staged[place] = keys[item];
        if (INDEXED) staged_positions[place] = positions[item];
    }

    if (owns_digit) {
        if (tile > 0) {
            start = status.start_of(tile);
            status.publish(tile, status.END | (start + count));
        }
        shifts[threadIdx.x] = start - staged_start;
    }
    __syncthreads();

    // Store. Neighbours in `staged` are mostly neighbours in the output.
    auto store = [&](bool is_full) {
#pragma unroll
        for (int item = 0; item < ITEMS; ++item) {
            unsigned place = item * THREADS + threadIdx.x;
            if (!is_full && place >= size) break;
            Bits<T> key = staged[place];
            pass.write(shifts[pass.digit(key)] + place, key, INDEXED ? staged_positions[place] : 0);
        }
    };
    size == TILE ? store(true) : store(false);
}

// Moves one tile with one thread, for the CPU, where votes cost more than the sort itself.
template <int TILE, class T, class Count, bool INDEXED>
__device__ __forceinline__ void move_tile_alone(const Pass<T, Count, INDEXED> pass) {
    const unsigned tile = pass.take_tile();
    const Count first = Count(tile) * TILE;
    const Count end = pass.length - first < TILE ? pass.length : first + TILE;
    Count places[DIGITS] = {};
    for (Count at = first; at < end; ++at) ++places[pass.digit(pass.keys[at])];

    Count smaller = 0;
    for (unsigned digit = 0; digit < DIGITS; ++digit) {
        const TileStatus<Count> status = pass.status(digit);
        Count start = tile == 0 ? smaller : status.start_of(tile);
        status.publish(tile, status.END | (start + places[digit]));
        places[digit] = start;
        smaller += pass.totals[digit];
    }

    for (Count at = first; at < end; ++at) {
        Bits<T> key = pass.keys[at];
        pass.write(places[pass.digit(key)]++, key, pass.position(at));
    }
}

}  // namespace radix
