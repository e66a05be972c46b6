// Counts in more bins than shared memory holds, in two steps that `partition.rs` sizes.
//
// The high bits of a bin name its *part*, and the low bits are its 16-bit *key*. `multisplit` orders
// each tile of values by part, and stores the keys. `gather` then collects the keys of one part
// from all tiles, and counts them in shared memory.

namespace histogram {

using Key = unsigned short;
constexpr u32 ALL_LANES = ~0u;
constexpr u32 PACK = 8;

// What `multisplit` writes and `gather` reads.
template <class Weight, bool READ_ONLY> struct Scratch {
    template <class T> using Array = typename Either<READ_ONLY, const T*, T*>::Type;
    // `tile` of each for every tile, in order of their parts. `tile` is a multiple of PACK.
    Array<Key> keys;
    Array<Weight> weights;
    // For each part, where it starts in every tile. One more row has the ends of the tiles.
    Array<Key> starts;
    // The number of keys in each part.
    Array<u32> sizes;
    // The last part has the spare bin, of the values that are in none.
    u32 tile;
    u32 tiles;
    u32 parts;
    u32 key_bits;
};

// The sum of `value` over the lanes up to this one.
__device__ __forceinline__ u32 sum_up_to_lane(u32 value) {
#pragma unroll
    for (u32 distance = 1; distance < 32; distance *= 2) {
        u32 earlier = __shfl_up_sync(ALL_LANES, value, distance);
        if (threadIdx.x % 32 >= distance) value += earlier;
    }
    return value;
}

// Calls `write(at, sum)` with the sum of the items before each of `count`, and returns the sum of
// all. There must be a barrier between two calls.
template <class Read, class Write>
__device__ __forceinline__ u32 scan_in_block(u32 count, u32* warp_sums, Read read, Write write) {
    // With runs of odd length, the lanes are in different banks.
    u32 run = (count + blockDim.x - 1) / blockDim.x | 1;
    u32 first = threadIdx.x * run;
    u32 last = min(first + run, count);
    u32 lane = threadIdx.x % 32;
    u32 own = 0;
    for (u32 at = first; at < last; ++at) own += read(at);
    u32 sum = sum_up_to_lane(own);
    if (lane == 31) warp_sums[threadIdx.x / 32] = sum;
    __syncthreads();
    u32 of_warp = lane < blockDim.x / 32 ? warp_sums[lane] : 0;
    u32 of_warps = sum_up_to_lane(of_warp);
    sum += __shfl_sync(ALL_LANES, of_warps - of_warp, threadIdx.x / 32) - own;
    for (u32 at = first; at < last; ++at) {
        u32 item = read(at);
        write(at, sum);
        sum += item;
    }
    return __shfl_sync(ALL_LANES, of_warps, 31);
}

// Stops the compiler from keeping what it has derived from a value, for which registers are short.
__device__ __forceinline__ u32 afresh(u32& value) {
#ifndef KERNELSMITH_CPU
    asm volatile("" : "+r"(value));
#endif
    return value;
}

// Loads every 32nd of the `left` items at `from`, and zeros after those.
template <class T, int N>
__device__ __forceinline__ void load_in_warp(T (&items)[N], const T* from, int left) {
    if (left >= 32 * N) {
#pragma unroll
        for (int k = 0; k < N; ++k) items[k] = from[32 * k];
    } else {
#pragma unroll
        for (int k = 0; k < N; ++k) items[k] = 32 * k < left ? from[32 * k] : T();
    }
}

template <class T> __device__ __forceinline__ void copy_packs(T* to, const T* from, u32 count) {
    using Words = ks::Pack<u32, 4>;
    for (u32 at = threadIdx.x; at < count * sizeof(T) / 16; at += blockDim.x)
        ((Words*)to)[at] = ((const Words*)from)[at];
}

// Orders tiles of ITEMS values a thread. Each part has 2^copy_bits counters and a lane keeps to
// one of them, so that lanes do not queue for a crowded part.
//
// Tile k of the scratch comes from tile `k * step % tiles` of the values. `step` has no factor in
// common with their number, and scatters the tiles of one part of sorted values over the scratch.
template <int ITEMS, bool WEIGHTED, class T, class Weight, class Binner>
__device__ __forceinline__ void multisplit(const T* values, const Weight* weights, u32 len,
                                           Binner bin_of, const Scratch<Weight, false> scratch,
                                           u32 copy_bits, u32 step, u64* alarm) {
    constexpr int BATCH = 15;
    extern __shared__ ks::Pack<u32, 4> multisplit_memory[];
    const u32 counters = scratch.parts << copy_bits;
    const u32 copy_mask = (1 << copy_bits) - 1;
    Key* staged_keys = (Key*)multisplit_memory;
    Weight* staged_weights = (Weight*)(staged_keys + scratch.tile);
    u32* warp_sums = (u32*)(staged_weights + (WEIGHTED ? scratch.tile : 0));
    u32* places = warp_sums + 32;
    u32* sizes = places + counters;
    u32* starts = sizes + scratch.parts;
    char* own_places = (char*)(places + (threadIdx.x & copy_mask));
    auto place_of = [&](u32 bin) {
        return (u32*)(own_places + (bin >> scratch.key_bits) * (4 << copy_bits));
    };

    for (u64 at : spread::over_block(counters)) places[at] = 0;
    for (u64 part : spread::over_block(scratch.parts)) sizes[part] = 0;
    if (threadIdx.x == 0) starts[scratch.parts] = scratch.tile;
    for (u32 tile = blockIdx.x; tile < scratch.tiles; tile += gridDim.x) {
        const u32 start = tile * scratch.tile;
        const u32 source = tile * step % scratch.tiles;
        const u32 first =
            source * scratch.tile + threadIdx.x / 32 * (32 * ITEMS) + threadIdx.x % 32;
        const int left = int(len - first);

        u32 bins[ITEMS];
#pragma unroll
        for (int batch = 0; batch < ITEMS; batch += BATCH) {
            T loaded[BATCH];
            load_in_warp(loaded, values + first + 32 * batch, left - 32 * batch);
#pragma unroll
            for (int k = 0; k < BATCH; ++k) bins[batch + k] = bin_of(loaded[k]);
        }
        // The last tile is filled up with the spare bin.
        if (source + 1 == scratch.tiles) {
#pragma unroll
            for (int k = 0; k < ITEMS; ++k)
                if (32 * k >= left) bins[k] = bin_of.bins;
        }
        __syncthreads();
#pragma unroll
        for (int k = 0; k < ITEMS; ++k) atomicAdd(place_of(bins[k]), 1u);
        Weight own_weights[ITEMS];
        if constexpr (WEIGHTED) load_in_warp(own_weights, weights + first, left);
        __syncthreads();

        scan_in_block(
            counters, warp_sums, [&](u32 at) { return places[at]; },
            [&](u32 at, u32 sum) {
                places[at] = sum;
                if ((at & copy_mask) == 0) starts[at >> copy_bits] = sum;
            });
        __syncthreads();

        // Several atomics are under way before the first place is needed.
        constexpr int GROUP = 5;
#pragma unroll
        for (int group = 0; group < ITEMS; group += GROUP) {
            u32 place[GROUP];
#pragma unroll
            for (int k = 0; k < GROUP; ++k)
                place[k] = atomicAdd(place_of(afresh(bins[group + k])), 1u);
#pragma unroll
            for (int k = 0; k < GROUP; ++k) {
                staged_keys[place[k]] = Key(bins[group + k]);
                if constexpr (WEIGHTED) staged_weights[place[k]] = own_weights[group + k];
            }
        }
        __syncthreads();

        copy_packs(scratch.keys + start, staged_keys, scratch.tile);
        if constexpr (WEIGHTED) copy_packs(scratch.weights + start, staged_weights, scratch.tile);
        for (u32 part = threadIdx.x; part <= scratch.parts; part += blockDim.x) {
            scratch.starts[part * scratch.tiles + tile] = Key(starts[part]);
            if (part < scratch.parts) sizes[part] += starts[part + 1] - starts[part];
        }
        for (u32 at = threadIdx.x; at < counters; at += blockDim.x) places[at] = 0;
    }
    for (u32 part = threadIdx.x; part < scratch.parts; part += blockDim.x)
        if (sizes[part]) atomicAdd(scratch.sizes + part, sizes[part]);
    bin_of.report(alarm);
}

// The keys that one part has in the tiles `first..last`.
template <class Weight> struct Runs {
    const Scratch<Weight, true>& scratch;
    u32 part;
    u32 first;
    u32 last;

    // Each lane looks up the run of one tile. The warp then shares the packs of all these runs
    // evenly, however their lengths differ.
    template <class Amount, class Add>
    __device__ __forceinline__ void each(u32 spare, Add add) const {
        const u32 lane = threadIdx.x % 32;
        const u32 warps = blockDim.x / 32;
        const Key* starts = scratch.starts + part * scratch.tiles;
        const Key* ends = starts + scratch.tiles;
        for (u32 tiles = first + threadIdx.x / 32; tiles < last; tiles += blockDim.x) {
            u32 tile = tiles + lane * warps;
            u32 begin = 0;
            u32 end = 0;
            if (tile < last) {
                begin = tile * scratch.tile + starts[tile];
                end = tile * scratch.tile + ends[tile];
            }
            read_runs<Amount>(begin, end, spare, add);
        }
    }

    template <class Amount, class Add>
    __device__ __forceinline__ void read_runs(u32 begin, u32 end, u32 spare, Add add) const {
        constexpr bool WEIGHTED = sizeof(Amount) == sizeof(double);
        constexpr int DEPTH = WEIGHTED ? 1 : 3;
        const u32 end_pack = (end + PACK - 1) / PACK;
        const u32 packs_so_far = sum_up_to_lane(begin < end ? end_pack - begin / PACK : 0);
        const u32 packs = __shfl_sync(ALL_LANES, packs_so_far, 31);
        const u32 mask = (1 << scratch.key_bits) - 1;
        for (u32 done = 0; done < packs; done += 32 * DEPTH) {
            ks::Pack<u32, PACK / 2> keys[DEPTH] = {};
            ks::Pack<Weight, PACK> weights[DEPTH] = {};
            // A bit for each key of the pack that is in the run.
            u32 wanted[DEPTH] = {};
#pragma unroll
            for (int k = 0; k < DEPTH; ++k) {
                u32 number = done + 32 * k + threadIdx.x % 32;
                u32 owner = 0;
#pragma unroll
                for (u32 half = 16; half > 0; half /= 2)
                    if (__shfl_sync(ALL_LANES, packs_so_far, owner + half - 1) <= number)
                        owner += half;
                u32 at = (number + __shfl_sync(ALL_LANES, end_pack - packs_so_far, owner)) * PACK;
                u32 from = max(__shfl_sync(ALL_LANES, begin, owner), at) - at;
                u32 to = min(__shfl_sync(ALL_LANES, end, owner) - at, PACK);
                if (number >= packs) continue;
                wanted[k] = (1 << to) - (1 << from);
                keys[k] = *(const ks::Pack<u32, PACK / 2>*)(scratch.keys + at);
                if constexpr (WEIGHTED)
                    weights[k] = *(const ks::Pack<Weight, PACK>*)(scratch.weights + at);
            }
#pragma unroll
            for (int k = 0; k < DEPTH; ++k) {
                if (wanted[k] == 0) continue;
                Entry<Amount> entries[PACK];
#pragma unroll
                for (int item = 0; item < PACK; ++item) {
                    u32 key = keys[k].items[item / 2] >> item % 2 * 16 & mask;
                    entries[item] = {wanted[k] >> item & 1 ? key : spare, 1};
                    if constexpr (WEIGHTED) entries[item].amount = double(weights[k].items[item]);
                }
                add(entries);
            }
        }
    }
};

// The parts' costs are laid end to end, and each block takes an equal stretch. So a crowded part
// is shared among many blocks. `slots` is for SUMS.
template <int METHOD, class Weight, class Total>
__device__ __forceinline__ void gather(const Scratch<Weight, true> scratch, u32 bins, u32 slots,
                                       Total* totals) {
    using Amount = typename Either<METHOD == SUMS, double, u32>::Type;
    extern __shared__ double gather_memory[];
    const u32 width = 1 << scratch.key_bits;
    const u32 parts = (bins - 1) / width + 1;
    u32* warp_sums = (u32*)gather_memory;
    u32* costs_before = warp_sums + 32;
    Amount* counters = (Amount*)(gather_memory + 17 + parts / 2);

    // In units of 4 keys. A part also costs something for each of its bins and each of its runs,
    // which weighs less beside the keys of the slower tables.
    auto cost_of = [&](u32 part) {
        u32 size = scratch.sizes[part];
        u32 extra = 2 * min(size, width) + 12 * min(size, scratch.tiles);
        return size ? (size + width + (METHOD == COPIES ? 2 : 1) * extra) / 4 : 0;
    };
    const u64 cost = scan_in_block(parts, warp_sums, cost_of,
                                   [&](u32 part, u32 sum) { costs_before[part] = sum; });
    if (threadIdx.x == 0) costs_before[parts] = u32(cost);
    __syncthreads();

    const u32 from = u32(cost * blockIdx.x / gridDim.x);
    const u32 to = u32(cost * (blockIdx.x + 1) / gridDim.x);
    u32 part = 0;
    for (u32 half = 1 << 15; half > 0; half /= 2)
        if (part + half < parts && costs_before[part + half] <= from) part += half;
    for (; part < parts && costs_before[part] < to; ++part) {
        const u32 before = costs_before[part];
        const u32 after = costs_before[part + 1];
        if (before == after) continue;
        auto tile_at = [&](u32 cost) {
            return u32(u64(cost - before) * scratch.tiles / (after - before));
        };
        Runs<Weight> runs{scratch, part, tile_at(max(from, before)), tile_at(min(to, after))};
        if (runs.first == runs.last) continue;
        const u32 own = min(width, bins - part * width);
        Total* out = totals + part * width;
        auto each = [&](auto add) { runs.template each<Amount>(own, add); };
        if constexpr (METHOD == SUMS)
            fill<Amount, true>(each, Sums{counters, 0, own, slots, out}, own);
        else if constexpr (METHOD == HALVES)
            fill<Amount, true>(each, Halves{counters, 0, own, out}, own);
        else
            fill<Amount, false>(each, Copies<Amount, Total>{counters, own, 1, out}, own);
        __syncthreads();
    }
}

}  // namespace histogram
