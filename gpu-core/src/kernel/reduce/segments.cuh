// Reductions by sorted key. Axis 0 has the keys, and a `column` is a place on the other axes.
//
// A few lanes fold the run of one key in one column. So that a long run costs little more than a
// short one, earlier launches build a tree: a node of level 1 is the state of FAN elements, and one
// of each higher level that of FAN nodes. Only the nodes that lie within one run are computed.

namespace ks {

// In a run, `i` starts at 0 and `n` is its length.
template <class Plan, class Index>
KS_DEVICE Counter<Plan> within(Counter<Plan> counter, Index begin, Index) {
    counter.first -= begin;
    return counter;
}

template <class Index>
KS_DEVICE Uniform<long long> within(const Uniform<long long>&, Index begin, Index end) {
    return {end - begin};
}

template <class Operand, class Index>
KS_DEVICE const Operand& within(const Operand& operand, Index, Index) {
    return operand;
}

template <class Plan> struct Segments {
    typedef typename Plan::Index Index;
    static constexpr int UNROLL = Plan::UNROLL, FAN = Plan::FAN;

    // See `keys.rs`.
    const unsigned long long* edges;
    const unsigned long long* owners;
    // The states of each level in turn.
    unsigned* nodes;
    Divisor<Index> extents[Plan::RANK], columns, lanes;
    // A launch has a task for each column of each node of `level`, or at level 0 of each key. A
    // block takes `rounds` times as many as it has room for.
    Index length, level, tasks, rounds;

    // The items from `begin` to `end`, but for the gap between `head` and `tail`.
    struct Range {
        Index begin, head, tail, end;

        KS_DEVICE Index size() const { return head - begin + (end - tail); }
        KS_DEVICE Index operator[](Index at) const {
            return begin + at < head ? begin + at : begin + at + (tail - head);
        }
    };

    template <class Fold, class Result, class... Operands>
    KS_DEVICE void walk(const Result& result, const Operands&... operands) const {
        Index lane, slot = lanes.divide(threadIdx.x, lane);
        const Index slots = Plan::THREADS >> lanes.shift;
        KS_NO_UNROLL
        for (Index round = 0; round < rounds; ++round) {
            const Index task = (Index(blockIdx.x) * rounds + round) * slots + slot;
            Index column, number = columns.divide(task, column);
            Place<Plan> place = {};
            place.template locate<1, Plan::RANK>(column, extents);

            Index begin = 0, end = 0;
            typename Fold::ks_state state = Fold::ks_identity();
            if (task < tasks) {
                const Index size = node_size(level);
                const long long key = level == 0 ? number : owners[number * (size / FAN)];
                begin = Index(edges[2 * key]);
                end = max(begin, Index(edges[2 * key + 1]));
                const Index first = level == 0 ? begin : number * size;
                const Index last = level == 0 ? end : first + size;
                if (begin <= first && last <= end)
                    fold_run<Fold>(state, first, last, place, column, lane,
                                   within(operands, begin, end)...);
            }
            if constexpr (Plan::THREADS > 1) state = combine_in_warp<Fold>(state, int(lanes.value));
            if (task >= tasks || lane != 0) continue;

            if (level > 0) {
                Words<typename Fold::ks_state> value(state);
                memcpy(node<Fold>(level, number, column), value.words, sizeof value.words);
            } else {
                place.at[0] = number;
                store_one(result, place, Fold::ks_finish(state, end - begin, operands...));
            }
        }
    }

    static KS_DEVICE Index node_size(Index level) {
        Index size = 1;
        KS_NO_UNROLL
        while (level-- > 0) size *= FAN;
        return size;
    }

    template <class Fold> KS_DEVICE unsigned* node(Index level, Index number, Index column) const {
        KS_NO_UNROLL
        for (Index count = length / FAN; --level > 0; count /= FAN) number += count;
        constexpr int WORDS = Words<typename Fold::ks_state>::COUNT;
        return nodes + ((long long)number * columns.value + column) * WORDS;
    }

    // The part of `first..last` at one level that no node of the next level covers.
    KS_DEVICE Range loose(Index first, Index last, Index at_level) const {
        const Index head = (first + FAN - 1) / FAN * FAN, tail = last / FAN * FAN;
        const bool is_top = head >= tail || at_level + 1 == level;
        return is_top ? Range{first, last, last, last} : Range{first, head, tail, last};
    }

    // One lane's share of the elements `first..last`.
    template <class Fold, class... Operands>
    KS_DEVICE void fold_run(typename Fold::ks_state& state, Index first, Index last,
                            const Place<Plan>& place, Index column, Index lane,
                            const Operands&... operands) const {
        Range range = loose(first, last, 0);
        KS_NO_UNROLL
        for (Index at = lane; at < range.size(); at += UNROLL * lanes.value) {
            Place<Plan> places[UNROLL];
            KS_UNROLL
            for (int item = 0; item < UNROLL; ++item) {
                places[item] = place;
                places[item].at[0] = range[at + item * lanes.value];
                places[item].inside = at + item * lanes.value < range.size();
            }
            fold<Fold, 1, UNROLL, 1>(&state, places, operands.template load<1, UNROLL>(places)...);
        }
        KS_NO_UNROLL
        for (Index above = 1; range.head < range.tail; ++above) {
            range = loose(range.head / FAN, range.tail / FAN, above);
            for (Index at = lane; at < range.size(); at += lanes.value) {
                Words<typename Fold::ks_state> value;
                memcpy(value.words, node<Fold>(above, range[at], column), sizeof value.words);
                state = Fold::ks_reduce(state, value.state);
            }
        }
    }
};

}  // namespace ks
