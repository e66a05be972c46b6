// Scans within a warp, and with them the scan of short lines.

namespace ks {

// Scans across the lanes of a warp.
template <class Fold> struct Warp {
    typedef typename Fold::ks_state State;

    static KS_DEVICE int lane() { return threadIdx.x % 32; }

    static KS_DEVICE State from_lane(const State& state, int source) {
        Words<State> value(state);
        KS_UNROLL
        for (int word = 0; word < value.COUNT; ++word)
            value.words[word] = __shfl_sync(~0u, value.words[word], source);
        return value.state;
    }

    static KS_DEVICE State from_below(const State& state, int distance) {
        Words<State> value(state);
        KS_UNROLL
        for (int word = 0; word < value.COUNT; ++word)
            value.words[word] = __shfl_up_sync(~0u, value.words[word], distance);
        return value.state;
    }

    // The fold of the lanes before this one in its logical warp, and in `total` that of them all.
    // The warp is cut into logical warps of `lanes`, a power of two.
    static KS_DEVICE State before(State state, State& total, int lanes = 32) {
        const int member = lane() & (lanes - 1);
        KS_UNROLL
        for (int distance = 1; distance < 32; distance *= 2) {
            if (distance >= lanes) break;
            State earlier = from_below(state, distance);
            if (member >= distance) state = Fold::ks_reduce(earlier, state);
        }
        total = from_lane(state, lane() | (lanes - 1));
        state = from_below(state, 1);
        return member == 0 ? Fold::ks_identity() : state;
    }

    // Carries `running` over one pack from each lane of a logical warp.
    // `states` gets each element's.
    template <int WIDTH, class... Loaded>
    static KS_DEVICE void scan_packs(Words<State> (&states)[WIDTH], State& running, int lanes,
                                     bool is_exclusive, bool inside, int pack, Loaded&... loaded) {
        State own = Fold::ks_identity(), total = own;
        KS_UNROLL
        for (int item = 0; item < WIDTH; ++item) {
            states[item].state =
                inside ? Fold::ks_map(loaded.at(pack, item)...) : Fold::ks_identity();
            own = item == 0 ? states[item].state : Fold::ks_reduce(own, states[item].state);
        }
        State state = Fold::ks_reduce(running, before(own, total, lanes));
        running = Fold::ks_reduce(running, total);
        KS_UNROLL
        for (int item = 0; item < WIDTH; ++item) {
            State next = Fold::ks_reduce(state, states[item].state);
            states[item].state = is_exclusive ? state : next;
            state = next;
        }
    }
};

// Each line belongs to a logical warp of `span` lanes, which works on UNROLL lines at once.
template <class Plan> struct LogicalWarps {
    typedef typename Plan::Index Index;
    static constexpr int WIDTH = Plan::WIDTH, UNROLL = Plan::UNROLL;

    Scan<Plan> scan;

    template <class Fold, class Result, class... Operands>
    KS_DEVICE void walk(const Result& result, const Operands&... operands) const {
        typedef typename Fold::ks_state State;
        const int lanes = int(scan.span), shift = __ffs(lanes) - 1, warps = Plan::THREADS >> shift;
        const Index first_line = Index(blockIdx.x) * UNROLL * warps + (threadIdx.x >> shift);
        Words<State> running[UNROLL];
        KS_UNROLL
        for (int row = 0; row < UNROLL; ++row) running[row].state = Fold::ks_identity();

        KS_NO_UNROLL
        for (Index start = 0; start < scan.length; start += lanes * WIDTH) {
            const Index at = start + (threadIdx.x & (lanes - 1)) * WIDTH;
            Place<Plan> places[UNROLL];
            KS_UNROLL
            for (int row = 0; row < UNROLL; ++row) {
                Index line = first_line + row * warps;
                scan.template spread<1>(places + row, scan.line(line), at, 0,
                                        line < scan.lines.value ? scan.length : 0);
            }
            auto results = result.template load<WIDTH, UNROLL>(places);
            [&](auto&&... loaded) {
                KS_UNROLL
                for (int row = 0; row < UNROLL; ++row) {
                    Words<State> states[WIDTH];
                    Warp<Fold>::scan_packs(states, running[row].state, lanes, scan.is_exclusive,
                                           places[row].inside, row, loaded...);
                    if (!places[row].inside) continue;
                    KS_UNROLL
                    for (int item = 0; item < WIDTH; ++item)
                        results.at(row, item) = Fold::ks_finish(states[item].state, scan.length,
                                                                at + item, operands...);
                    results.store(row, places[row]);
                }
            }(operands.template load<WIDTH, UNROLL>(places)...);
        }
    }
};

}  // namespace ks
