// A scan of long lines that lie side by side, such as the columns of a tall matrix. A block takes a
// tile of COLUMNS neighbouring packs of lines, so that it uses whole sectors of memory, and each
// pack of lines has a look-back of its own.

namespace ks {

// Folds WIDTH lines in step.
template <class Fold, int WIDTH> struct SideBySide {
    struct ks_state {
        typename Fold::ks_state lines[WIDTH];
    };

    static KS_DEVICE ks_state ks_identity() {
        Words<ks_state> none;
        KS_UNROLL
        for (int line = 0; line < WIDTH; ++line) none.state.lines[line] = Fold::ks_identity();
        return none.state;
    }

    static KS_DEVICE ks_state ks_reduce(ks_state a, const ks_state& b) {
        KS_UNROLL
        for (int line = 0; line < WIDTH; ++line)
            a.lines[line] = Fold::ks_reduce(a.lines[line], b.lines[line]);
        return a;
    }
};

template <class Plan> struct ColumnLookback {
    typedef typename Plan::Index Index;
    static constexpr int WIDTH = Plan::WIDTH, UNROLL = Plan::UNROLL, COLUMNS = Plan::THREADS / 32;
    static constexpr int MOST_PARKED_BYTES = 128;

    Scan<Plan> scan;

    KS_DEVICE Index packs() const { return scan.lines.value / WIDTH; }

    // In a tile, each line is cut into 32 segments, and each segment belongs to one thread.
    template <class Fold, class Result, class... Operands>
    KS_DEVICE void walk(const Result& result, const Operands&... operands) const {
        typedef SideBySide<Fold, WIDTH> Lines;
        const unsigned tiles_across = unsigned((packs() + COLUMNS - 1) / COLUMNS);
        const Index tile = blockIdx.x / tiles_across;
        const Index first_pack = Index(blockIdx.x % tiles_across) * COLUMNS;
        const Index pack = first_pack + threadIdx.x % COLUMNS;
        const Index first = (tile * 32 + threadIdx.x / COLUMNS) * UNROLL;
        Place<Plan> places[UNROLL];
        scan.template spread<UNROLL>(places, scan.line(pack * WIDTH), first, 1,
                                     pack < packs() ? scan.length : 0);

        Words<typename Fold::ks_state> states[UNROLL][WIDTH];
        typename Lines::ks_state total = Lines::ks_identity();
        (prefetch(operands, tile, first_pack), ...);
        [&](auto&&... loaded) {
            KS_UNROLL
            for (int row = 0; row < UNROLL; ++row) {
                KS_UNROLL
                for (int item = 0; item < WIDTH; ++item) {
                    const typename Fold::ks_state before = total.lines[item];
                    if (places[row].inside)
                        total.lines[item] =
                            Fold::ks_reduce(before, Fold::ks_map(loaded.at(row, item)...));
                    states[row][item].state = scan.is_exclusive ? before : total.lines[item];
                }
            }
        }(operands.template load<WIDTH, UNROLL>(places)...);
        // The states wait in shared memory, so that registers do not limit the blocks that wait at once.
        constexpr bool IS_PARKED = sizeof(states) <= MOST_PARKED_BYTES;
        __shared__ Pack<unsigned, IS_PARKED ? sizeof(states[0]) / 4 : 1>
            parked[IS_PARKED ? UNROLL : 1][Plan::THREADS];
        if constexpr (IS_PARKED) {
            KS_UNROLL
            for (int row = 0; row < UNROLL; ++row) {
                Pack<unsigned, sizeof(states[0]) / 4> words;
                memcpy(&words, states[row], sizeof words);
                parked[row][threadIdx.x] = words;
            }
        }
        const auto start = state_before_segment<Lines>(total, first_pack, int(tile));

        auto results = result.template load<WIDTH, UNROLL>(places);
        KS_UNROLL
        for (int row = 0; row < UNROLL; ++row) {
            if (!places[row].inside) continue;
            if constexpr (IS_PARKED) {
                const auto words = parked[row][threadIdx.x];
                memcpy(states[row], &words, sizeof states[row]);
            }
            KS_UNROLL
            for (int item = 0; item < WIDTH; ++item) {
                const auto state = Fold::ks_reduce(start.lines[item], states[row][item].state);
                results.at(row, item) =
                    Fold::ks_finish(state, scan.length, first + row, operands...);
            }
            results.store(row, places[row]);
        }
    }

    // Has the cache fetch the tile that is `prefetch_distance` below this one, as in `Lookback`.
    template <class T>
    KS_DEVICE void prefetch(const Elements<Plan, T, READ, PACKED>& operand, Index tile,
                            Index first_pack) const {
#ifndef KERNELSMITH_CPU
        if (!operand.data || scan.prefetch_distance == 0) return;
        for (int in_tile = threadIdx.x; in_tile < 32 * UNROLL; in_tile += Plan::THREADS) {
            const Index row = (tile + scan.prefetch_distance) * (32 * UNROLL) + in_tile;
            Place<Plan> place;
            scan.template spread<1>(&place, scan.line(first_pack * WIDTH), row, 0, scan.length);
            if (place.inside)
                asm volatile("prefetch.global.L2 [%0];" ::"l"(operand.address(place)));
        }
#endif
    }

    template <class Other> KS_DEVICE void prefetch(const Other&, Index, Index) const {}

    // The segments' totals are turned, so that each warp scans those of one pack of lines.
    template <class Lines, class State>
    KS_DEVICE State state_before_segment(const State& own, Index first_pack, int tile) const {
        const int column = threadIdx.x / 32;
        State state = from_thread(own, threadIdx.x % 32 * COLUMNS + column);
        if (first_pack + column < packs()) {
            State total = state, in_tile = Warp<Lines>::before(state, total);
            state = Lines::ks_reduce(
                state_before_tile<Lines>(scan, first_pack + column, tile, total), in_tile);
        }
        return from_thread(state, threadIdx.x % COLUMNS * 32 + threadIdx.x / COLUMNS);
    }

    // A few words at a time, so that a state of any size fits in shared memory. The gaps spread
    // both turns over the banks.
    template <class State> static KS_DEVICE State from_thread(const State& state, int source) {
        constexpr int WORDS = Words<State>::COUNT, BATCH = WORDS < 4 ? WORDS : 4;
        __shared__ unsigned passed[BATCH][Plan::THREADS + COLUMNS];
        Words<State> value(state);
        KS_UNROLL
        for (int first = 0; first < WORDS; first += BATCH) {
            KS_UNROLL
            for (int word = 0; word < BATCH && first + word < WORDS; ++word)
                passed[word][threadIdx.x + threadIdx.x / 32] = value.words[first + word];
            __syncthreads();
            KS_UNROLL
            for (int word = 0; word < BATCH && first + word < WORDS; ++word)
                value.words[first + word] = passed[word][source + source / 32];
            __syncthreads();
        }
        return value.state;
    }
};

}  // namespace ks
