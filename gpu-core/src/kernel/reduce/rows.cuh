// Reductions whose fastest axis is reduced: neighbouring threads share an output.

namespace ks {

template <class Plan> struct Rows {
    typedef typename Plan::Index Index;
    static constexpr int WIDTH = Plan::WIDTH, UNROLL = Plan::UNROLL;
    // Several running states make vector code on a CPU. On a GPU they only cost registers.
    static constexpr int STATES = Plan::THREADS > 1 ? 1 : WIDTH < 4 ? WIDTH : 4;

    Split<Plan> split;
    // A block takes `rounds` times `slots` outputs in turn. The phases say how far each row starts
    // past a pack boundary.
    Index rounds, phase, phase_strides[Plan::RANK];

    template <class Fold, class Result, class... Operands>
    KS_DEVICE void walk(const Result& result, const Operands&... operands) const {
        typedef typename Fold::ks_state State;
        Index group, part = split.groups.divide(blockIdx.x, group);
        Index lane = 0, slot = Plan::THREADS == 1 ? 0 : split.lanes.divide(threadIdx.x, lane);
        KS_NO_UNROLL
        for (Index round = 0; round < rounds; ++round) {
            Index output = (group * rounds + round) * split.slots.value + slot;
            Place<Plan> place = {};
            place.template locate<Plan::LEADING, Plan::RANK>(output, split.extents);
            place.inside = output < split.outputs;

            State state =
                place.inside ? fold_row<Fold>(place, part, lane, operands...) : Fold::ks_identity();
            state = combine<Fold>(state);
            if (split.splits > 1) {
                if (place.inside && lane == 0) split.publish(part, output, state);
                if (!split.is_last(group)) return;
                if (place.inside) split.template gather<Fold, 1>(&state, output, lane);
                state = combine<Fold>(state);
            }
            if (place.inside && lane == 0)
                store_one(result, place, Fold::ks_finish(state, split.length, operands...));
        }
    }

    // One lane's share of one split of one row.
    template <class Fold, class... Operands>
    KS_DEVICE typename Fold::ks_state fold_row(const Place<Plan>& row, Index part, Index lane,
                                               const Operands&... operands) const {
        typename Fold::ks_state states[STATES];
        KS_UNROLL
        for (int k = 0; k < STATES; ++k) states[k] = Fold::ks_identity();

        // Whole packs cover `head` to `tail`.
        Index past = phase;
        KS_UNROLL
        for (int axis = Plan::LEADING; axis < Plan::RANK; ++axis)
            past += row.at[axis] % WIDTH * phase_strides[axis];
        Index head = min(-past & (WIDTH - 1), split.length),
              tail = head + ((split.length - head) & -WIDTH);

        Index lanes = Plan::THREADS == 1 ? 1 : split.lanes.value, step = lanes * WIDTH;
        Index begin = head + part * split.span, end = begin + min(split.span, tail - begin),
              at = begin + lane * WIDTH;
        Place<Plan> places[UNROLL];
        Pairwise<Plan, Fold, STATES> earlier;
        for (;; earlier.set_aside(states)) {
            const Index stop = earlier.end_of_run(at, UNROLL * step, end);
            KS_NO_UNROLL
            for (; at + (UNROLL - 1) * step < stop; at += UNROLL * step) {
                split.template spread<UNROLL, true>(places, row, at, step, end);
                fold<Fold, WIDTH, UNROLL, STATES>(states, places,
                                                  operands.template load<WIDTH, UNROLL>(places)...);
            }
            if (stop == end) break;
        }
        if (at < end) {
            split.template spread<UNROLL - 1, false>(places, row, at, step, end);
            fold<Fold, WIDTH, UNROLL - 1, STATES>(
                states, places, operands.template load<WIDTH, UNROLL - 1>(places)...);
        }
        if (WIDTH > 1 && part == 0) {
            KS_NO_UNROLL
            for (Index loose = lane; loose < head + split.length - tail; loose += lanes) {
                split.template spread<1, true>(places, row,
                                               loose < head ? loose : loose - head + tail, 0, 0);
                fold<Fold, 1, 1, 1>(states, places, operands.template load<1, 1>(places)...);
            }
        }

        earlier.collect(states);
        KS_UNROLL
        for (int k = 1; k < STATES; ++k) states[0] = Fold::ks_reduce(states[0], states[k]);
        return states[0];
    }

    // Leaves each output's state in its first lane. The number of lanes is a power of two.
    template <class Fold>
    KS_DEVICE typename Fold::ks_state combine(typename Fold::ks_state state) const {
        if constexpr (Plan::THREADS > 1) {
            int lanes = int(split.lanes.value), warp = threadIdx.x / 32, lane = threadIdx.x % 32;
            state = combine_in_warp<Fold>(state, min(lanes, 32));
            if (lanes > 32) {
                typedef Words<typename Fold::ks_state> Stored;
                __shared__ unsigned warps[Stored::COUNT][Plan::THREADS / 32];
                Stored mine(state);
                KS_UNROLL
                for (int word = 0; word < Stored::COUNT; ++word)
                    if (lane == 0) warps[word][warp] = mine.words[word];
                __syncthreads();
                if ((threadIdx.x & (lanes - 1)) < 32) {
                    Stored other(Fold::ks_identity());
                    KS_UNROLL
                    for (int word = 0; word < Stored::COUNT; ++word)
                        if (lane < lanes / 32) other.words[word] = warps[word][warp + lane];
                    state = combine_in_warp<Fold>(other.state, lanes / 32);
                }
                __syncthreads();
            }
        }
        return state;
    }
};

}  // namespace ks
