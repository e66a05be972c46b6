// A scan of long lines that lie side by side, such as the columns of a tall matrix. A block takes a
// tile of COLUMNS neighbouring lines, so that it uses whole sectors of memory, and each line has a
// look-back of its own.

namespace ks {

template <class Plan> struct ColumnLookback {
    typedef typename Plan::Index Index;
    static constexpr int UNROLL = Plan::UNROLL, COLUMNS = Plan::THREADS / 32;

    Scan<Plan> scan;

    // In a tile, each line is cut into 32 segments, and each segment belongs to one thread.
    template <class Fold, class Result, class... Operands>
    KS_DEVICE void walk(const Result& result, const Operands&... operands) const {
        typedef typename Fold::ks_state State;
        const unsigned tiles_across = unsigned((scan.lines.value + COLUMNS - 1) / COLUMNS);
        const Index tile = blockIdx.x / tiles_across,
                    first_line = Index(blockIdx.x % tiles_across) * COLUMNS;
        const Index line = first_line + threadIdx.x % COLUMNS,
                    first = (tile * 32 + threadIdx.x / COLUMNS) * UNROLL;
        Place<Plan> places[UNROLL];
        scan.template spread<UNROLL>(places, scan.line(line), first, 1,
                                     line < scan.lines.value ? scan.length : 0);

        Words<State> states[UNROLL];
        State total = Fold::ks_identity();
        [&](auto&&... loaded) {
            KS_UNROLL
            for (int item = 0; item < UNROLL; ++item) {
                State next = places[item].inside
                                 ? Fold::ks_reduce(total, Fold::ks_map(loaded.at(item, 0)...))
                                 : total;
                states[item].state = scan.is_exclusive ? total : next;
                total = next;
            }
        }(operands.template load<1, UNROLL>(places)...);
        State start = state_before_segment<Fold>(total, first_line, int(tile));

        KS_UNROLL
        for (int item = 0; item < UNROLL; ++item) {
            if (!places[item].inside) continue;
            *result.address(places[item]) = Fold::ks_finish(
                Fold::ks_reduce(start, states[item].state), scan.length, first + item);
        }
    }

    // The segments' totals are turned, so that each warp scans those of one line.
    template <class Fold, class State>
    KS_DEVICE State state_before_segment(const State& own, Index first_line, int tile) const {
        const int column = threadIdx.x / 32;
        State state = from_thread(own, threadIdx.x % 32 * COLUMNS + column);
        if (first_line + column < scan.lines.value) {
            State total = state, in_tile = Warp<Fold>::before(state, total);
            state = Fold::ks_reduce(state_before_tile<Fold>(scan, first_line + column, tile, total),
                                    in_tile);
        }
        return from_thread(state, threadIdx.x % COLUMNS * 32 + threadIdx.x / COLUMNS);
    }

    // One word at a time, so that a state of any size fits in shared memory.
    template <class State> static KS_DEVICE State from_thread(const State& state, int source) {
        __shared__ unsigned passed[Plan::THREADS];
        Words<State> value(state);
        KS_UNROLL
        for (int word = 0; word < value.COUNT; ++word) {
            passed[threadIdx.x] = value.words[word];
            __syncthreads();
            value.words[word] = passed[source];
            __syncthreads();
        }
        return value.state;
    }
};

}  // namespace ks
