// Makes shuffled targets, in a grid with a shuffle for each y.

namespace information {

// A shuffle permutes the sorted target, so a class follows from a row's new place with
// no look at the target itself.
//
// `starts` has 2 * `half` entries for each stratum: its size, and then where classes 1, 2, …
// start, padded with the size.
template <bool STRATIFIED> class ShuffledTarget {
    shuffle::Keys keys;
    const u32* starts;
    const u32* strata;
    const u32* ranks;
    u32 half;
    u32 middle;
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
    __device__ __forceinline__ ShuffledTarget(ShuffleBatch batch, const u32* starts,
                                              const u32* strata, const u32* ranks)
        : keys(shuffle::derive(batch.seed, batch.first_shuffle + blockIdx.y)), starts(starts),
          strata(strata), ranks(ranks), half(batch.half), middle(starts[half]),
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
// the row's stratum and differ only in their keys, so they fill the slots of a vector register.
//
// It serves a block of one thread. The blocks of WIDTH neighbouring shuffles pool them, and divide
// the rows instead.
template <bool STRATIFIED> class VectorizedTargets {
    static constexpr u32 WIDTH = 32;
    static constexpr u32 FEW_CLASSES = 64;
    u64 seed;
    u64 first_number;
    const u32* starts;
    const u32* strata;
    const u32* ranks;
    u32 half;
    u32 keys[shuffle::ROUNDS][WIDTH];

    __device__ __forceinline__ void shuffle_place(u32 size, u32 salt, u32 place,
                                                  u32 (&places)[WIDTH]) const {
        shuffle::Grid grid(size);
        u32 rows[WIDTH];
        u32 columns[WIDTH];
        u32 last = 0;
        for (u32 slot = 0; slot < WIDTH; ++slot) grid.split(place, rows[slot], columns[slot]);
        for (u32 pass = 0; pass < grid.passes; ++pass) {
            u32 shift = 2 * (salt + pass * shuffle::PASS_SALT);
            for (int round = 0; round < shuffle::ROUNDS; round += 2)
#pragma GCC unroll 4
                for (u32 slot = 0; slot < WIDTH; ++slot)
                    grid.turn(keys[round][slot] + shift, keys[round + 1][slot] + shift, rows[slot],
                              columns[slot]);
        }
        for (u32 slot = 0; slot < WIDTH; ++slot) {
            places[slot] = grid.join(rows[slot], columns[slot]);
            last = max(last, places[slot]);
        }
        if (last < size) return;
        for (u32 slot = 0; slot < WIDTH; ++slot)
            if (places[slot] >= size)
                places[slot] = shuffle::Permutation(size, keys_of(slot).salted(salt))(places[slot]);
    }

    __device__ __forceinline__ shuffle::Keys keys_of(u32 slot) const {
        return shuffle::Keys(shuffle::derive(seed, first_number + slot));
    }

    __device__ __forceinline__ void classes_of(u32 row, u32 (&classes)[WIDTH]) const {
        u32 stratum = STRATIFIED ? strata[row] : 0;
        u32 places[WIDTH];
        const u32* own = starts + u64(stratum) * 2 * half;
        shuffle_place(own[0], u32(shuffle::mix(stratum)), STRATIFIED ? ranks[row] : row, places);
        for (u32 slot = 0; slot < WIDTH; ++slot) classes[slot] = 0;
        if (2 * half <= FEW_CLASSES) {
            for (u32 next = 1; next < 2 * half; ++next)
                for (u32 slot = 0, start = own[next]; slot < WIDTH; ++slot)
                    classes[slot] += places[slot] >= start;
        } else {
            for (u32 step = half; step > 0; step /= 2)
                for (u32 slot = 0; slot < WIDTH; ++slot)
                    classes[slot] += places[slot] >= own[classes[slot] + step] ? step : 0;
        }
    }

public:
    __device__ __forceinline__ VectorizedTargets(ShuffleBatch batch, const u32* starts,
                                                 const u32* strata, const u32* ranks)
        : seed(batch.seed), first_number(batch.first_shuffle + blockIdx.y / WIDTH * WIDTH),
          starts(starts), strata(strata), ranks(ranks), half(batch.half) {
        for (u32 slot = 0; slot < WIDTH; ++slot) {
            shuffle::Keys own = keys_of(slot);
            for (int round = 0; round < shuffle::ROUNDS; ++round)
                keys[round][slot] = own.words[round];
        }
    }

    // Cuts `count` rows into runs of RUN, and calls `use(shuffle, run, class_of)` for this block's
    // runs under each of its shuffles. `class_of` takes a place in the run; past the end it is 0.
    template <u32 RUN, class Use>
    __device__ __forceinline__ void for_each_run(u32 first_row, u32 count, Use use) const {
        u32 first = blockIdx.y / WIDTH * WIDTH;
        u32 shuffles = min(WIDTH, gridDim.y - first);
        u32 part = (blockIdx.y - first) * gridDim.x + blockIdx.x;
        u64 runs = (u64(count) + RUN - 1) / RUN;
        for (u64 run : spread::over_parts(runs, part, shuffles * gridDim.x)) {
            u32 classes[RUN][WIDTH];
            u32 length = min(RUN, count - u32(run) * RUN);
            for (u32 at = 0; at < length; ++at)
                classes_of(first_row + u32(run) * RUN + at, classes[at]);
            for (u32 at = length; at < RUN; ++at)
                for (u32& unused : classes[at]) unused = 0;
            for (u32 slot = 0; slot < shuffles; ++slot)
                use(first + slot, u32(run), [&](u32 at) { return classes[at][slot]; });
        }
    }
};
#endif

}  // namespace information
