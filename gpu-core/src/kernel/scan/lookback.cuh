// A scan of long lines in one pass, by decoupled look-back (Merrill and Garland, 2016): each block
// scans a tile, and learns the state before it from what earlier blocks publish while they run.
// Blocks start in order, so none waits for ever.
//
// The tiles of a line form groups of 32. A tile publishes its total. The last of a group publishes
// the group's total, and later the state at its end. The state before a tile is then
//
//     (the end of some earlier group, and each group after it in turn) and (the tiles of its own).
//
// Ends are computed the same way, so the bits do not depend on which end a tile happened to find.

namespace ks {

// The published states of one line: an entry for each tile, then one for each group. Every 32 bits
// of a state share a 64-bit word with the entry's meaning, so no fence is needed.
template <class Fold> struct TileStatus {
    typedef typename Fold::ks_state State;
    enum Meaning : unsigned { NOTHING, TOTAL, END };
    static constexpr int WORDS = Words<State>::COUNT;

    struct Entry {
        Words<State> value;
        unsigned meaning;
    };

    unsigned long long* words;
    int tiles;

    KS_DEVICE void publish(int entry, Meaning meaning, const State& state) const {
        Words<State> value(state);
        KS_UNROLL
        for (int word = 0; word < WORDS; ++word) {
            unsigned long long* at = words + (long long)entry * WORDS + word;
            unsigned long long bits = (unsigned long long)meaning << 32 | value.words[word];
#ifdef KERNELSMITH_CPU
            __atomic_store_n(at, bits, __ATOMIC_RELAXED);
#else
            *(volatile unsigned long long*)at = bits;
#endif
        }
    }

    // An entry that is only partly written means NOTHING.
    KS_DEVICE Entry peek(int entry) const {
        Entry found;
        KS_UNROLL
        for (int word = 0; word < WORDS; ++word) {
            const unsigned long long* at = words + (long long)entry * WORDS + word;
#ifdef KERNELSMITH_CPU
            unsigned long long bits = __atomic_load_n(at, __ATOMIC_RELAXED);
#else
            unsigned long long bits = *(const volatile unsigned long long*)at;
#endif
            found.value.words[word] = unsigned(bits);
            found.meaning =
                word == 0 || found.meaning == bits >> 32 ? unsigned(bits >> 32) : NOTHING;
        }
        return found;
    }

    static KS_DEVICE void pause() {
#if defined(KERNELSMITH_CPU) || __CUDA_ARCH__ >= 700
        __nanosleep(50);
#endif
    }

    // Publishes a tile's total and returns the state before the tile. One whole warp calls it.
    KS_DEVICE State exchange(int tile, const State& total) const {
        const int lane = Warp<Fold>::lane(), group = tile / 32, member = tile % 32;
        const bool closes_group = member == 31;
        if (lane == 0) publish(tile, TOTAL, total);

        // Each lane watches one tile of this group, and one of the groups that lead up to it.
        const int near_tile = group * 32 + lane, far_group = group - 31 + lane;
        Entry near = {Words<State>(lane == member ? total : Fold::ks_identity()), TOTAL};
        Entry far = {Words<State>(Fold::ks_identity()), lane == 31 ? TOTAL : END};
        const bool watches_far = far_group >= 0 && lane < 31;
        if (lane < member) near = peek(near_tile);
        if (watches_far) far = peek(tiles + far_group);

        while (__any_sync(~0u, near.meaning == NOTHING)) {
            pause();
            if (near.meaning == NOTHING) near = peek(near_tile);
            if (far.meaning == NOTHING) far = peek(tiles + far_group);
        }
        State group_total = total;
        State in_group =
            Warp<Fold>::from_lane(Warp<Fold>::before(near.value.state, group_total), member);
        if (closes_group && lane == 0) publish(tiles + group, TOTAL, group_total);
        if (lane == 31) far.value.state = group_total;

        // Wait until the nearest end has no gap after it.
        unsigned ends;
        while ((ends = __ballot_sync(~0u, far.meaning == END)) <=
               __ballot_sync(~0u, far.meaning == NOTHING)) {
            pause();
            if (watches_far && (ends == 0 || far.meaning == NOTHING)) far = peek(tiles + far_group);
        }
        int source = 31 - __clz(ends);
        State end = Warp<Fold>::from_lane(far.value.state, source), start = end;
        KS_NO_UNROLL
        while (++source < 32) {
            start = end;
            end = Fold::ks_reduce(start, Warp<Fold>::from_lane(far.value.state, source));
        }
        if (closes_group && lane == 0) publish(tiles + group, END, end);
        return Fold::ks_reduce(start, in_group);
    }
};

// One whole warp calls this with the total of its line's tile.
template <class Fold, class Plan, class State>
KS_DEVICE State state_before_tile(const Scan<Plan>& scan, typename Plan::Index line, int tile,
                                  const State& total) {
    if (scan.span == 1) return Fold::ks_identity();
    long long entries = scan.span + scan.span / 32;
    TileStatus<Fold> status = {scan.status + line * entries * TileStatus<Fold>::WORDS,
                               int(scan.span)};
    return status.exchange(tile, total);
}

// States in shared memory, whose type may have a constructor.
template <class State, int COUNT> struct SharedStates {
    Pack<unsigned, Words<State>::COUNT> places[COUNT];

    KS_DEVICE void put(int at, const State& state) {
        memcpy(&places[at], Words<State>(state).words, sizeof places[at]);
    }

    KS_DEVICE State get(int at) const {
        Words<State> value;
        memcpy(value.words, &places[at], sizeof places[at]);
        return value.state;
    }
};

// A warp takes UNROLL rows of 32 packs, which are adjacent, so nothing is turned in shared memory.
template <class Plan> struct Lookback {
    typedef typename Plan::Index Index;
    static constexpr int WIDTH = Plan::WIDTH, UNROLL = Plan::UNROLL, WARPS = Plan::THREADS / 32,
                         ROW = 32 * WIDTH;

    Scan<Plan> scan;

    template <class Fold, class Result, class... Operands>
    KS_DEVICE void walk(const Result& result, const Operands&... operands) const {
        typedef typename Fold::ks_state State;
        Index line_number, tile = scan.lines.divide(blockIdx.x, line_number);
        const Place<Plan> line = scan.line(line_number);
        const Index first =
            (tile * WARPS + threadIdx.x / 32) * (UNROLL * ROW) + threadIdx.x % 32 * WIDTH;
        const Index packed_length = scan.length & -WIDTH;
        Place<Plan> places[UNROLL];
        scan.template spread<UNROLL>(places, line, first, ROW, packed_length);

        Words<State> states[UNROLL][WIDTH];
        State total = Fold::ks_identity();
        (prefetch(operands), ...);
        [&](auto&&... loaded) {
            KS_UNROLL
            for (int row = 0; row < UNROLL; ++row)
                Warp<Fold>::scan_packs(states[row], total, 32, scan.is_exclusive,
                                       places[row].inside, row, loaded...);
        }(operands.template load<WIDTH, UNROLL>(places)...);
        State start = state_before_warp<Fold>(total, line_number, int(tile));

        auto results = result.template load<WIDTH, UNROLL>(places);
        KS_UNROLL
        for (int row = 0; row < UNROLL; ++row) {
            if (!places[row].inside) continue;
            KS_UNROLL
            for (int item = 0; item < WIDTH; ++item) {
                State state = Fold::ks_reduce(start, states[row][item].state);
                results.at(row, item) =
                    Fold::ks_finish(state, scan.length, first + row * ROW + item, operands...);
            }
            results.store(row, places[row]);
        }

        // The line's last thread takes the elements that fill no pack.
        if (WIDTH > 1 && tile == scan.span - 1 && threadIdx.x == Plan::THREADS - 1) {
            State state = Fold::ks_reduce(start, total);
            KS_NO_UNROLL
            for (Index at = packed_length; at < scan.length; ++at)
                scan.template advance<Fold, 1>(state, line, at, result, operands...);
        }
    }

    // Has the cache fetch this warp's part of a later block's tile. While blocks wait for each
    // other the memory then stays busy, and no block's load lags far behind its neighbours'.
    template <class T, Access ACCESS>
    KS_DEVICE void prefetch(const Elements<Plan, T, READ, ACCESS>& operand) const {
#if __CUDA_ARCH__ >= 900
        Index line, tile = scan.lines.divide(blockIdx.x + scan.prefetch_distance, line);
        Index first = (tile * WARPS + threadIdx.x / 32) * (UNROLL * ROW);
        bool is_adjacent = Plan::LEADING == 1 && operand.data && operand.strides[0] == 1;
        if (!is_adjacent || scan.prefetch_distance == 0 || threadIdx.x % 32 != 0 ||
            tile >= scan.span - 1)
            return;
        Place<Plan> place;
        scan.template spread<1>(&place, scan.line(line), first, 0, scan.length);
        asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(
                         (unsigned long long)operand.address(place) & ~15ull),
                     "r"(int(UNROLL * ROW * sizeof(T))));
#endif
    }

    template <class Other> KS_DEVICE void prefetch(const Other&) const {}

    template <class Fold, class State>
    KS_DEVICE State state_before_warp(const State& warp_total, Index line, int tile) const {
        if constexpr (WARPS == 1) {
            return state_before_tile<Fold>(scan, line, tile, warp_total);
        } else {
            // Each warp's total, and then the state before it.
            __shared__ SharedStates<State, WARPS> warps;
            const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
            if (lane == 0) warps.put(warp, warp_total);
            __syncthreads();
            if (warp == 0) {
                State total = warp_total;
                State in_tile =
                    Warp<Fold>::before(lane < WARPS ? warps.get(lane) : Fold::ks_identity(), total);
                State start =
                    Fold::ks_reduce(state_before_tile<Fold>(scan, line, tile, total), in_tile);
                if (lane < WARPS) warps.put(lane, start);
            }
            __syncthreads();
            return warps.get(warp);
        }
    }
};

}  // namespace ks
