// Makes shuffled targets, in a grid with a shuffle for each y.

namespace information {

// A shuffle deals the sorted target to the rows, so a class follows from a row's new place with
// no look at the target itself.
//
// `starts` has 2 * `half` entries for each stratum: its size, and then where classes 1, 2, …
// start, padded with the size.
template <bool STRATIFIED> class ShuffledTarget {
    shuffle::Keys keys;
    const u32 *starts, *strata, *ranks;
    u32 half, middle;
    shuffle::Permutation whole;

    // The last class that starts at or before `place`.
    __device__ __forceinline__ u32 class_at(u32 place, const u32* starts, u32 middle) const {
        u32 found = place >= middle ? half : 0;
#pragma unroll 1
        for (u32 step = half / 2; step > 0; step /= 2)
            if (place >= starts[found + step]) found += step;
        return found;
    }

public:
    __device__ __forceinline__ ShuffledTarget(Deal deal, const u32* starts, const u32* strata,
                                              const u32* ranks)
        : keys(shuffle::derive(deal.seed, deal.first_shuffle + blockIdx.y)), starts(starts),
          strata(strata), ranks(ranks), half(deal.half), middle(starts[half]),
          whole(starts[0], keys) {}

    __device__ __forceinline__ u32 operator()(u32 row) const {
        if constexpr (STRATIFIED) {
            u32 stratum = strata[row];
            const u32* own = starts + u64(stratum) * 2 * half;
            shuffle::Permutation order(own[0], keys.salted(u32(shuffle::mix(stratum))));
            return class_at(order(ranks[row]), own, own[half]);
        } else {
            return class_at(whole(row), starts, middle);
        }
    }
};

#ifdef KERNELSMITH_CPU
// The same targets as a CPU core makes them best: one row under many shuffles at once. Those share
// the row's stratum and differ only in their keys, so they fill the lanes of vector instructions.
//
// It serves a block of one thread. The blocks of LANES neighbouring shuffles pool them, and divide
// the rows instead.
template <bool STRATIFIED> class Dealer {
    static constexpr u32 LANES = 32, FEW_CLASSES = 64;
    u64 seed, first_number;
    const u32 *starts, *strata, *ranks;
    u32 half, keys[shuffle::ROUNDS][LANES];

    __device__ __forceinline__ void shuffle_place(u32 size, u32 salt, u32 place,
                                                  u32 (&places)[LANES]) const {
        shuffle::Grid grid(size);
        u32 rows[LANES], columns[LANES], last = 0;
        for (u32 lane = 0; lane < LANES; ++lane) grid.split(place, rows[lane], columns[lane]);
        for (u32 pass = 0; pass < grid.passes; ++pass) {
            u32 shift = 2 * (salt + pass * shuffle::PASS_SALT);
            for (int round = 0; round < shuffle::ROUNDS; round += 2)
#pragma GCC unroll 4
                for (u32 lane = 0; lane < LANES; ++lane)
                    grid.turn(keys[round][lane] + shift, keys[round + 1][lane] + shift, rows[lane],
                              columns[lane]);
        }
        for (u32 lane = 0; lane < LANES; ++lane) {
            places[lane] = grid.join(rows[lane], columns[lane]);
            last = max(last, places[lane]);
        }
        if (last < size) return;
        for (u32 lane = 0; lane < LANES; ++lane)
            if (places[lane] >= size)
                places[lane] = shuffle::Permutation(size, keys_of(lane).salted(salt))(places[lane]);
    }

    __device__ __forceinline__ shuffle::Keys keys_of(u32 lane) const {
        return shuffle::Keys(shuffle::derive(seed, first_number + lane));
    }

    __device__ __forceinline__ void deal(u32 row, u32 (&classes)[LANES]) const {
        u32 stratum = STRATIFIED ? strata[row] : 0, places[LANES];
        const u32* own = starts + u64(stratum) * 2 * half;
        shuffle_place(own[0], u32(shuffle::mix(stratum)), STRATIFIED ? ranks[row] : row, places);
        for (u32 lane = 0; lane < LANES; ++lane) classes[lane] = 0;
        if (2 * half <= FEW_CLASSES) {
            for (u32 next = 1; next < 2 * half; ++next)
                for (u32 lane = 0, start = own[next]; lane < LANES; ++lane)
                    classes[lane] += places[lane] >= start;
        } else {
            for (u32 step = half; step > 0; step /= 2)
                for (u32 lane = 0; lane < LANES; ++lane)
                    classes[lane] += places[lane] >= own[classes[lane] + step] ? step : 0;
        }
    }

public:
    __device__ __forceinline__ Dealer(Deal deal, const u32* starts, const u32* strata,
                                      const u32* ranks)
        : seed(deal.seed), first_number(deal.first_shuffle + blockIdx.y / LANES * LANES),
          starts(starts), strata(strata), ranks(ranks), half(deal.half) {
        for (u32 lane = 0; lane < LANES; ++lane) {
            shuffle::Keys own = keys_of(lane);
            for (int round = 0; round < shuffle::ROUNDS; ++round)
                keys[round][lane] = own.words[round];
        }
    }

    // Cuts `count` rows into runs of RUN, and calls `use(shuffle, run, class_of)` for this block's
    // runs under each of its shuffles. `class_of` takes a place in the run; past the end it is 0.
    template <u32 RUN, class Use>
    __device__ __forceinline__ void deal_runs(u32 first_row, u32 count, Use use) const {
        u32 first = blockIdx.y / LANES * LANES, shuffles = min(LANES, gridDim.y - first);
        u32 part = (blockIdx.y - first) * gridDim.x + blockIdx.x;
        u64 runs = (u64(count) + RUN - 1) / RUN;
        for (u64 run : spread::over_parts(runs, part, shuffles * gridDim.x)) {
            u32 classes[RUN][LANES], length = min(RUN, count - u32(run) * RUN);
            for (u32 at = 0; at < length; ++at) deal(first_row + u32(run) * RUN + at, classes[at]);
            for (u32 at = length; at < RUN; ++at)
                for (u32& unused : classes[at]) unused = 0;
            for (u32 lane = 0; lane < shuffles; ++lane)
                use(first + lane, u32(run), [&](u32 at) { return classes[at][lane]; });
        }
    }
};
#endif

}  // namespace information
