// Reductions whose fastest axis is kept: neighbouring threads have neighbouring outputs.

namespace ks {

template <class Plan> struct Columns {
    typedef typename Plan::Index Index;
    // A thread holds the states of SWEEP packs of outputs. On a CPU that is many, so that each
    // visit to a row reads whole cache lines.
    static constexpr int WIDTH = Plan::WIDTH, UNROLL = Plan::UNROLL, SWEEP = Plan::SWEEP;

    Split<Plan> split;

    template <class Fold, class Result, class... Operands>
    KS_DEVICE void walk(const Result& result, const Operands&... operands) const {
        Index group, part = split.groups.divide(blockIdx.x, group);
        Index slot, lane = split.slots.divide(threadIdx.x, slot);
        Index first = (group * split.slots.value + slot) * (SWEEP * WIDTH);
        bool working = lane < split.lanes.value && first < split.outputs;
        int packs = SWEEP == 1 ? 1 : int(min(Index(SWEEP), (split.outputs - first) / WIDTH));

        typename Fold::ks_state states[SWEEP][WIDTH];
        for (int pack = 0; pack < packs; ++pack) {
            KS_EACH_ITEM
            for (int item = 0; item < WIDTH; ++item) states[pack][item] = Fold::ks_identity();
        }
        if (working) fold_columns<Fold>(states, first, packs, part, lane, operands...);
        combine<Fold>(states[0], lane);

        if (split.splits > 1) {
            for (int pack = 0; pack < packs && working && lane == 0; ++pack) {
                KS_EACH_ITEM
                for (int item = 0; item < WIDTH; ++item)
                    split.publish(part, first + pack * WIDTH + item, states[pack][item]);
            }
            if (!split.is_last(group)) return;
            for (int pack = 0; pack < packs && working; ++pack)
                split.template gather<Fold, WIDTH>(states[pack], first + pack * WIDTH, lane);
            combine<Fold>(states[0], lane);
        }

        for (int pack = 0; pack < packs && working && lane == 0; ++pack) {
            Place<Plan> place = column(first + pack * WIDTH);
            Pack<typename Fold::ks_result, WIDTH> finished;
            KS_EACH_ITEM
            for (int item = 0; item < WIDTH; ++item)
                finished.items[item] =
                    Fold::ks_finish(states[pack][item], split.length, operands...);
            result.store(finished, place);
        }
    }

    KS_DEVICE Place<Plan> column(Index output) const {
        Place<Plan> place = {};
        place.template locate<Plan::LEADING, Plan::RANK>(output, split.extents);
        place.inside = true;
        return place;
    }

    // One lane's share of one split.
    template <class Fold, class... Operands>
    KS_DEVICE void fold_columns(typename Fold::ks_state (*states)[WIDTH], Index first, int packs,
                                Index part, Index lane, const Operands&... operands) const {
        Index begin = part * split.span, end = begin + min(split.span, split.length - begin);
        Index step = split.lanes.value, at = begin + lane;
        Place<Plan> places[UNROLL];
        Pairwise<Plan, Fold, SWEEP * WIDTH> earlier;
        auto* all = (typename Fold::ks_state*)states;
        for (;; earlier.set_aside(all, packs * WIDTH)) {
            const Index stop = earlier.end_of_run(at, UNROLL * step, end);
            KS_NO_UNROLL
            for (; at + (UNROLL - 1) * step < stop; at += UNROLL * step) {
                for (int pack = 0; pack < packs; ++pack) {
                    split.template spread<UNROLL, true>(places, column(first + pack * WIDTH), at,
                                                        step, end);
                    fold<Fold, WIDTH, UNROLL, WIDTH>(
                        states[pack], places, operands.template load<WIDTH, UNROLL>(places)...);
                }
            }
            if (stop == end) break;
        }
        for (int pack = 0; pack < packs && at < end; ++pack) {
            split.template spread<UNROLL - 1, false>(places, column(first + pack * WIDTH), at, step,
                                                     end);
            fold<Fold, WIDTH, UNROLL - 1, WIDTH>(
                states[pack], places, operands.template load<WIDTH, UNROLL - 1>(places)...);
        }
        earlier.collect(all, packs * WIDTH);
    }

    // Leaves each output's state in its first lane: the upper half of the lanes hands over to the
    // lower, until one is left.
    template <class Fold>
    KS_DEVICE void combine(typename Fold::ks_state* states, Index lane) const {
        if constexpr (Plan::THREADS > 1) {
            typedef Words<typename Fold::ks_state> Stored;
            // As many of a thread's states pass at once as fit in 64 bytes.
            constexpr int BATCH = Stored::COUNT * WIDTH <= 16 ? WIDTH : 1;
            __shared__ unsigned handed[BATCH][Stored::COUNT][Plan::THREADS / 2];
            int slots = int(split.slots.value);
            KS_NO_UNROLL
            for (int lanes = int(split.lanes.value); lanes > 1; lanes = (lanes + 1) / 2) {
                int staying = (lanes + 1) / 2;
                KS_UNROLL
                for (int first = 0; first < WIDTH; first += BATCH) {
                    KS_UNROLL
                    for (int item = 0; item < BATCH; ++item) {
                        if (lane < staying || lane >= lanes) continue;
                        Stored mine(states[first + item]);
                        KS_UNROLL
                        for (int word = 0; word < Stored::COUNT; ++word)
                            handed[item][word][threadIdx.x - staying * slots] = mine.words[word];
                    }
                    __syncthreads();
                    KS_UNROLL
                    for (int item = 0; item < BATCH; ++item) {
                        if (lane >= lanes - staying) continue;
                        Stored other;
                        KS_UNROLL
                        for (int word = 0; word < Stored::COUNT; ++word)
                            other.words[word] = handed[item][word][threadIdx.x];
                        states[first + item] = Fold::ks_reduce(states[first + item], other.state);
                    }
                    __syncthreads();
                }
            }
        }
    }
};

}  // namespace ks
